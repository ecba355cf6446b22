"""Searching a model's nodes, without mistaking what is mounted on it for its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from panda3d.core import (
    BoundingSphere,
    CallbackNode,
    CharacterJointEffect,
    CullFaceAttrib,
    GeomNode,
    LPoint3,
    MaterialAttrib,
    ModelNode,
    NodePath,
    PandaNode,
    RenderState,
    TransformState,
)

from ..assets.conventions import KEY_MARK, source_material
from ..content import AttachmentError
from ..core.problems import suggest
from ..core.tags import fold

if TYPE_CHECKING:
    Node: TypeAlias = NodePath[Any]
else:
    Node = NodePath

MOUNTED = "attachment-runtime"
"""The tag on each node that the runtime adds to somebody else's."""

FOLLOWS_JOINT = CharacterJointEffect.get_class_type()
ACTOR_PART = "__Actor_"
"""How an Actor names its Character nodes."""
MIRRORED = RenderState.make(CullFaceAttrib.make_reverse())
"""A mirror turns triangles inside out, and this turns them back. Twice cancels."""

Triple = Sequence[float]
ZERO = (0.0, 0.0, 0.0)
ONE = (1.0, 1.0, 1.0)


def add_node(parent: Node, added: PandaNode) -> Node:
    """Attach a node of ours to one of the game's, tagged so that searches of that model skip it."""
    node = parent.attach_new_node(added)
    node.set_tag(MOUNTED, "")
    return node


def kept_node(name: str = "") -> ModelNode:
    """A node that a flatten of the owner leaves alone, with all that is under it."""
    node = ModelNode(name)
    node.set_preserve_transform(ModelNode.PT_no_touch)
    return node


def tight_bounds(node: Node, space: Node) -> tuple[LPoint3, LPoint3] | None:
    """As `get_tight_bounds`, which leaks its two corners when there is nothing to measure."""
    low, high = LPoint3(), LPoint3()
    return (low, high) if node.calc_tight_bounds(low, high, space) else None


def callback_node(name: str = "") -> CallbackNode:
    """A `CallbackNode` with empty bounds, in place of the infinite ones that it starts with."""
    node = CallbackNode(name)
    node.set_bounds(BoundingSphere())
    return node


def offset(pos: Triple, hpr: Triple, scale: float | Triple) -> TransformState:
    """A position, rotation and scale as one transform."""
    scale = (scale,) * 3 if isinstance(scale, int | float) else scale
    return _offset(tuple(pos), tuple(hpr), tuple(scale))


@lru_cache(maxsize=1024)
def _offset(pos: Any, hpr: Any, scale: Any) -> TransformState:
    return TransformState.make_pos_hpr_scale(pos, hpr, scale)


def is_mirrored(transform: TransformState) -> bool:
    return not transform.is_identity() and transform.get_mat().get_upper_3().determinant() < 0


def place(node: Node, transform: TransformState) -> None:
    """Set a node's transform, keeping its faces outward under a mirror."""
    if is_mirrored(transform) != is_mirrored(node.get_transform()):
        node.set_state(node.get_state().compose(MIRRORED))
    node.set_transform(transform)


def actors_in(root: Node) -> set[Node]:
    """The top nodes of the Actors at or under `root`."""
    actors = set()
    for part in own_nodes(root, f"**/{ACTOR_PART}*;+s"):
        top = part.get_parent()
        if top.has_parent() and top.get_parent().node().is_lod_node():
            top = top.get_parent().get_parent()
        if not top.has_effect(FOLLOWS_JOINT):  # else it is a part that hangs on another part's joint
            actors.add(top)
    return actors


def riders_in(root: Node) -> set[Node]:
    """The Actors under `root` that another Actor carries. Their joints and meshes are their own."""
    actors = actors_in(root)
    return {actor for actor in actors if not actors.isdisjoint(list(actor.ancestors)[1:])}


def own_nodes(root: Node, pattern: str = "**") -> list[Node]:
    """The matches under `root`, nearest first, that were not mounted there."""
    boundary = root.find_net_tag(MOUNTED)
    return [node for node in root.find_all_matches(pattern) if node.find_net_tag(MOUNTED) == boundary]


def own_of_type(root: Node, node_type: type[PandaNode]) -> list[Node]:
    """`own_nodes` of one class, with `root` itself if that is one."""
    below = own_nodes(root, f"**/+{node_type.__name__};+s")
    return [root, *below] if isinstance(root.node(), node_type) else below


def own_meshes(root: Node) -> list[Node]:
    return own_of_type(root, GeomNode)


def is_off_its_parent(node: Node) -> bool:
    """True if this very node is detached or stashed, whatever is done to those above it."""
    return not node.has_parent() or node.get_parent().node().find_stashed(node.node()) >= 0


def is_skinned(mesh: Node) -> bool:
    return any(geom.get_vertex_data().get_transform_blend_table() for geom in mesh.node().get_geoms())


@lru_cache(maxsize=1024)
def name_pattern(name: str) -> str:
    """A search that finds at least every node of that name. Panda3D's own syntax must not apply to a name."""
    return f"**/{_glob(name)};+i+s"


def path_pattern(names: Iterable[str]) -> str:
    """A search that finds at least the node that is reached through children of these names."""
    return "/".join(_glob(name) or "*" for name in names) + ";+s"


def _glob(name: str) -> str:
    return re.sub("[^A-Za-z0-9_]+", "*", name) if name.isascii() else "*"


def called(name: str, nodes: Iterable[Node]) -> list[Node]:
    """The nodes of that name in any letter case, or only the exact matches if there are some."""
    wanted = fold(name)
    alike = [node for node in nodes if fold(node.name) == wanted]
    return [node for node in alike if node.name == name] or alike


def picked_material(name: str) -> str | None:
    """The case-folded material name in a name such as "material:Hair", or None for any other name."""
    kind, colon, material = fold(name).partition(":")
    return material.strip() if colon and kind == "material" else None


def material_name(node: GeomNode, index: int) -> str:
    """The name that a geom's material has in the model's file."""
    if source := source_material(node, index):
        return source.name
    attrib: Any = node.get_state().compose(node.get_geom_state(index)).get_attrib(MaterialAttrib)
    return attrib.material.name.partition(KEY_MARK)[0].strip() if attrib and attrib.material else ""


def material_names(mesh: Node) -> list[str]:
    return [material_name(mesh.node(), index) for index in range(mesh.node().get_num_geoms())]


def mesh_groups(root: Node, name: str) -> list[Node]:
    """Candidates for a name: nodes that have meshes at or under them, or the meshes with the material it picks."""
    if (material := picked_material(name)) is not None:
        return [mesh for mesh in own_meshes(root) if material in map(fold, material_names(mesh))]
    return [node for node in own_nodes(root, name_pattern(name)) if node.node().is_geom_node() or own_meshes(node)]


def find_meshes(root: Node, name: str, owner: str) -> list[Node]:
    """The meshes that one name in a fragment's `meshes` picks."""
    if not (groups := mesh_groups(root, name)) or picked_material(name) is None:
        groups = [mesh for group in called(name, groups) for mesh in own_meshes(group)]
    if not groups:
        raise no_such_mesh(name, own_meshes(root), owner)
    return groups


class MissingMeshError(AttachmentError):
    """A mesh was named that is not there. It may belong to an attachment that is still on its way."""


def no_such_mesh(name: str, meshes: Iterable[Node], owner: str) -> MissingMeshError:
    """The error for a name that picks none of these meshes, with suggestions."""
    if picked_material(name) is not None:
        materials = (f"material:{material}" for mesh in meshes for material in material_names(mesh) if material)
        return MissingMeshError(f'{owner} has no "{name}".' + suggest(name, materials, "It has"), "meshes")
    names = (mesh.name for mesh in meshes if mesh.name)
    return MissingMeshError(f'{owner} has no mesh "{name}".' + suggest(name, names, "Its meshes"), "meshes")
