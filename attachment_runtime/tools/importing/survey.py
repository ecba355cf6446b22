"""Measures a loaded model: its skeleton, its clips, and where on a figure each of its meshes lies."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from panda3d.core import AnimBundleNode, AnimChannelMatrixXfmTable, Geom, GeomNode, JointVertexTransform, TransformState

from ...assets import AssetHandle
from ...assets.columns import read_column
from ...content import AttachmentError, Problem
from ...rig.nodes import Node, own_meshes, own_of_type
from ...rig.prototypes import Prototype
from ...rig.skeleton import Rig, SkeletonCache
from ...rig.sockets import Sockets, take_seat
from ...studio.exhibit import MAX_REACH, MIN_SIZE

Areas = defaultdict[str, float]

_REGIONS = {
    "head": "head|jaw|eye",
    "torso": "neck|spine|chest|shoulder",
    "thighs": "hips|upper_leg",
    "shins": "lower_leg",
    "feet": "foot|toes",
    "upper arms": "upper_arm",
    "forearms": "lower_arm",
    "hands": "",
}
_HOLDER = re.compile(r"slot|socket|handle|weapon|equip|prop|attach|hold|grip", re.IGNORECASE)


@dataclass
class MeshGroup:
    """The meshes that have one name, with those parented to them: a garment, a prop or the skin."""

    name: str
    coverage: Areas = field(default_factory=lambda: defaultdict(float))
    """If it is skinned: the share of its surface on each region of a figure."""
    side: str = ""
    """"left" or "right", if it lies on one only."""
    joint: str | None = None
    """If it is rigid: the joint that carries it."""
    region: str = ""
    """If it is rigid: the region of the body that its joint is in."""
    offset: TransformState = field(default_factory=TransformState.make_identity)
    """If it is rigid: the transform, from that joint, at which the whole model puts these meshes in their place."""


@dataclass
class Survey:
    """The measurements of one model file, from which `import` guesses what it is."""

    path: str
    """Relative to the pack."""
    pieces: list[MeshGroup] = field(default_factory=list)
    clips: list[str] = field(default_factory=list)
    joints: set[str] = field(default_factory=set)
    """Its joints' names, without namespaces such as `mixamorig:`."""
    roles: dict[str, str] = field(default_factory=dict)
    """Joint names by humanoid role. Empty unless it is a humanoid."""
    holders: dict[str, str] = field(default_factory=dict)
    """For "head", "left_hand" and "right_hand": a joint or empty that its artist made to carry things there."""
    head: float = 0.0
    """The height of its head joint."""
    box: Any = None
    """Its lowest and highest corner, if it has a mesh."""
    top: Any = None
    """For a prop, the lowest and highest corner of its upper third, where a gun's parts go."""


def survey(handle: AssetHandle, path: str) -> Survey:
    """Measure a loaded model. Raises an `AttachmentError` that names the file if it failed to load or to measure."""
    if handle.error:
        raise AttachmentError(Problem(handle.error))
    root = Prototype(handle, (), animated=True).root
    meshes = own_meshes(root)
    with np.errstate(all="ignore"):
        points = np.vstack([np.empty((0, 3)), *map(_points, meshes)])
    if fault := _why_unmeasurable(points):
        raise AttachmentError(Problem(f"{fault} Mend it in a modelling program, and import again.", str(handle.asset)))
    model = Sockets(root, root.name, SkeletonCache())
    bundles = [node.node().bundle for node in own_of_type(root, AnimBundleNode)]
    found = Survey(path, clips=sorted(bundle.name for bundle in bundles))
    if box := root.get_tight_bounds():
        found.box = np.array(box, float)
    channels: list[Any] = bundles[:1]  # a file of clips may have no skeleton
    for channel in channels:
        channels += channel.get_children()
    names = [channel.name for channel in channels if isinstance(channel, AnimChannelMatrixXfmTable)]
    pieces = {mesh.name: MeshGroup(mesh.name) for mesh in meshes}
    if rig := max(model.rigs, key=lambda rig: len(rig.joints), default=None):
        names = rig.skeleton.names
        if rig.humanoid:
            found.roles = {role: names[joint] for role, joint in rig.humanoid.joints.items()}
            pieces = _pieces(model, rig, meshes)
            found.head = _place(model, found.roles["head"]).z if "head" in found.roles else 0.0
            found.holders = _holders(model, rig, set(pieces))
    elif box:
        upper = points[points[:, 2] >= points[:, 2].max() - np.ptp(points[:, 2]) / 3]
        found.top = np.array([upper.min(axis=0), upper.max(axis=0)])
    found.pieces, found.joints = list(pieces.values()), {name.rpartition(":")[2] for name in names}
    return found


def _why_unmeasurable(points: Any) -> str | None:
    if not np.isfinite(points).all():
        return "a vertex is at NaN or infinity."
    if (reach := np.abs(points).max(initial=0)) > MAX_REACH:
        return f"a vertex is {reach:.3g} units from the origin, and the most is {MAX_REACH:,.0f}."
    if len(points) and (size := np.ptp(points, axis=0).max()) < MIN_SIZE:
        return f"it is {size:.3g} units across, and the least is {MIN_SIZE:f}."
    return None


def _points(mesh: Node) -> Any:
    """A mesh's vertices in the model's space."""
    rows = [read_column(geom.get_vertex_data(), "vertex")[:, :3] for geom in mesh.node().get_geoms()]
    matrix = np.array(mesh.get_net_transform().get_mat(), float)
    return np.vstack([np.empty((0, 3)), *rows]) @ matrix[:3, :3] + matrix[3, :3]


def _roles_above(rig: Rig) -> list[str]:
    """For each joint, its role or that of its nearest ancestor with one."""
    roles: list[str] = []
    for joint, parent in enumerate(rig.skeleton.parents):
        roles.append(rig.humanoid.roles.get(joint) or ("" if parent is None else roles[parent]))
    return roles


def _region(role: str) -> str:
    return role and next(region for region, pattern in _REGIONS.items() if re.search(pattern, role))


def _pieces(model: Sockets, rig: Rig, meshes: list[Node]) -> dict[str, MeshGroup]:
    roles, holders = _roles_above(rig), {name: role for role, name in _holders(model, rig, set()).items()}
    role_of = {joint.this: role for joint, role in zip(rig.joints, roles, strict=True)}  # type: ignore[attr-defined]
    pieces: dict[str, MeshGroup] = {}
    areas: defaultdict[str, Areas] = defaultdict(lambda: defaultdict(float))
    for mesh in meshes:
        top = [node for node in mesh.ancestors if node.node().is_geom_node()][-1]
        piece = pieces.setdefault(top.name, MeshGroup(top.name))
        _add_areas(areas[top.name], mesh.node(), role_of)
        carriers = (rig.joint_behind(node) for node in top.ancestors)
        if not areas[top.name] and (joint := next((each for each in carriers if each is not None), None)) is not None:
            piece.joint = rig.skeleton.names[joint]
            role = holders.get(piece.joint, roles[joint])
            piece.region, piece.side = _region(role), _side([role])
            piece.offset = take_seat([model], piece.joint, model.label).measure(None).get_inverse()
    for name, by_role in areas.items():
        shares = {role: area / sum(by_role.values()) for role, area in by_role.items()}
        for role, share in shares.items():
            pieces[name].coverage[_region(role)] += share
            pieces[name].side = _side([role for role in shares if shares[role] > 0.1])
    return pieces


def _side(roles: list[str]) -> str:
    """ "left" or "right" if these roles are on only that side of the body, or else ""."""
    sides = {role.partition("_")[0] for role in roles} & {"left", "right"}
    return sides.pop() if len(sides) == 1 else ""


def _add_areas(areas: Areas, node: GeomNode, role_of: dict[int, str]) -> None:
    """How much of a skinned mesh's surface each role moves. A count of vertices would overrate faces and fingers."""
    for geom in node.get_geoms():
        data = geom.get_vertex_data()
        if (table := data.get_transform_blend_table()) is None or geom.primitive_type != Geom.PT_polygons:
            continue
        indices = [index for part in geom.decompose().get_primitives() for index in part.get_vertex_list()]
        a, b, c = read_column(data, "vertex")[indices, :3].astype(float).reshape(-1, 3, 3).swapaxes(0, 1)
        sizes = np.linalg.norm(np.cross(b - a, c - a), axis=1).repeat(3)
        for number, area in enumerate(np.bincount(read_column(data, "transform_blend")[indices, 0], sizes).tolist()):
            blend = table.get_blend(number)
            for index, transform in enumerate(blend.get_transforms() if area else ()):
                if isinstance(transform, JointVertexTransform):
                    areas[role_of.get(transform.get_joint().this, "")] += area * blend.get_weight(index)  # type: ignore[attr-defined]


def _place(model: Sockets, socket: str) -> Any:
    return take_seat([model], socket, model.label).measure(None).get_pos()


def _holders(model: Sockets, rig: Rig, meshes: set[str]) -> dict[str, str]:
    """The joints or empties that the artist made for carrying things, by "head", "left_hand" and "right_hand".

    They are found by name and told apart by position, since they may be parented to a hand, a forearm or nothing.
    """
    places = {role: _place(model, rig.skeleton.names[joint]) for role, joint in rig.humanoid.joints.items()}
    found: dict[str, str] = {}
    for name in filter(_HOLDER.search, dict.fromkeys(model.names())):
        if name not in meshes:
            at = _place(model, name)
            role = min(places, key=lambda role: (places[role] - at).length())
            if re.search(r"(?i)(?<![a-z])(hat|head|helmet)", name):
                found.setdefault("head", name)
            elif _region(role) == "hands":
                found.setdefault(f"{_side([role])}_hand", name)
    return found
