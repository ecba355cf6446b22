"""What `inspect` and `new` need to know of a model file: its sockets, joints, meshes, materials and animations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from panda3d.core import AnimBundleNode, CharacterSlider, Geom

from ..assets.conventions import added_backs
from ..content import AttachmentError, Catalog, ModelFile
from ..rig.nodes import Node, material_names, own_meshes, own_nodes, own_of_type
from ..rig.prototypes import prototype
from ..rig.skeleton import SkeletonCache
from ..rig.sockets import Sockets, take_seat
from .engine import load_in_turn, running
from .terminal import spinner


@dataclass(frozen=True)
class SocketFacts:
    name: str
    kind: str
    """"joint", "mesh" or "node"."""
    parent: str | None
    position: list[float]
    """At rest, in the model's space."""


@dataclass(frozen=True)
class ModelFacts:
    """The contents of a model file, as the runtime sees them. `inspect --json` prints these fields."""

    size: list[float]
    bounds: list[list[float]]
    """Its lowest and its highest corner. Each mesh has its own too."""
    triangles: int
    sockets: list[SocketFacts]
    """Every name that `socket` accepts."""
    joints: list[dict[str, Any]]
    meshes: list[dict[str, Any]]
    animations: list[dict[str, Any]]
    materials: list[str]
    """The names that a look's colours and textures go by."""
    morph_targets: list[str]
    files: list[str]
    """The model, and the buffers and textures that it refers to."""


def read_model(path: str) -> ModelFacts:
    with running(Catalog()) as attachments, spinner("Loading"):
        [handle] = next(load_in_turn(attachments, [[ModelFile.at(path)]]))
        if handle.error is not None:
            raise AttachmentError(handle.error)
        return _describe(prototype(handle, (), animated=True).root, sorted(handle.files))


def _describe(root: Node, files: list[str]) -> ModelFacts:
    model = Sockets(root, root.name, SkeletonCache())
    joints: list[dict[str, Any]] = [
        {
            "name": rig.skeleton.names[joint],
            "parent": None if parent is None else rig.skeleton.names[parent],
            "role": rig.humanoid.roles.get(joint) if rig.humanoid else None,
        }
        for rig in model.rigs
        for joint, parent in enumerate(rig.skeleton.parents)
    ]
    meshes = [_mesh(mesh, root) for mesh in own_meshes(root)]
    bundles = [node.node().bundle for node in own_of_type(root, AnimBundleNode)]
    animations = [{"name": clip.name, "frames": clip.num_frames, "fps": clip.base_frame_rate} for clip in bundles]
    parts: list[Any] = [rig.character.node().get_bundle(0) for rig in model.rigs]
    for part in parts:
        parts += part.get_children()
    box = root.get_tight_bounds()
    return ModelFacts(
        size=rounded(box[1] - box[0] if box else (0, 0, 0)),
        bounds=_bounds(root, root),
        triangles=sum(mesh["triangles"] for mesh in meshes),
        sockets=_sockets(model, {joint["name"]: joint["parent"] for joint in joints}),
        joints=joints,
        meshes=meshes,
        animations=animations,
        materials=list(dict.fromkeys(name for mesh in meshes for name in mesh["materials"])),
        morph_targets=[part.name for part in parts if isinstance(part, CharacterSlider)],
        files=files,
    )


def _sockets(model: Sockets, joints: dict[str, str | None]) -> list[SocketFacts]:
    names = dict.fromkeys(model.names())
    nodes = {node.name: node for node in reversed(own_nodes(model.root))}
    sockets = []
    for name in names:
        if name in joints:
            kind, parent = "joint", joints[name]
        else:
            kind = "mesh" if nodes[name].node().is_geom_node() else "node"
            parent = next((above.name for above in list(nodes[name].ancestors)[1:] if above.name in names), None)
        place = take_seat([model], name, model.label).measure(None)
        sockets.append(SocketFacts(name, kind, parent, rounded(place.get_mat().get_row3(3))))
    return sockets


def _mesh(mesh: Node, root: Node) -> dict[str, Any]:
    geoms = mesh.node().get_geoms()
    solid = [geom for geom in geoms if geom.primitive_type == Geom.PT_polygons]
    faces = sum(primitive.get_num_faces() for geom in solid for primitive in geom.get_primitives())
    return {
        "name": mesh.name,
        "triangles": faces - added_backs(mesh.node()),
        "skinned": any(geom.get_vertex_data().get_transform_blend_table() for geom in geoms),
        "materials": list(dict.fromkeys(filter(None, material_names(mesh)))),
        "bounds": _bounds(mesh, root),
    }


def _bounds(node: Node, space: Node) -> list[list[float]]:
    return [rounded(corner) for corner in node.get_tight_bounds(space) or [(0, 0, 0)] * 2]


def rounded(vector: Any, digits: int = 4) -> list[float]:
    """A vector as plain numbers for a file, with no negative zero."""
    return [round(float(value), digits) + 0.0 for value in vector]
