"""First-person arms, cut from whatever a body shows: its own meshes, sleeves and gloves, in their present looks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from panda3d.core import (
    Geom,
    GeomNode,
    GeomVertexData,
    LMatrix4,
    LVector3,
    OmniBoundingVolume,
    SliderTable,
    SparseArray,
    TransformBlendTable,
    invert,
)

from ..anim.figure import Figure, Palm
from ..anim.limb import solve_two_bones
from ..anim.pose import JointOverrides
from ..assets.columns import edited_column, primitive_of, read_column, triangles_of
from ..core.roles import SIDES
from ..core.steps import Steps
from ..rig.nodes import FOLLOWS_JOINT, Node
from ..rig.skeleton import Rig, unhidden
from ..rig.skin import moved_blends
from ..rig.transforms import look_along, safe_inverse, unscaled

_BUDGET = 0.002
"""Seconds of a frame for cutting out new sleeves."""
_REACH = 0.54
"""The length of a person's arm, in metres."""
_LENGTH, _GIRTH = 0.27, 0.055
"""In metres: the least length of an upper arm or a forearm, and its greatest radius. Stubby arms are reshaped."""
_EXTENSION = 0.98
"""How far the wrist is from the shoulder, as a share of the arm's length."""


class _Arm:
    """Poses one arm in the camera's space. The hand goes exactly to its goal, and the unseen shoulder follows it.

    `palm` is where the hand holds things in the rest pose, and `unit` the length of a metre on the body.
    """

    def __init__(self, figure: Figure, side: str, palm: LMatrix4, unit: float, overrides: JointOverrides) -> None:
        self._chain, self._overrides, self._unit = figure.arms[side], overrides, unit
        skeleton, rest = figure.skeleton, [figure.rest(joint) for joint in self._chain]
        shoulder, elbow, wrist = (matrix.get_row3(3) for matrix in rest)
        thumb = figure.fists[side].get_row3(2)
        self._lengths = (elbow - shoulder).length(), (wrist - elbow).length()
        outward = 1 if side == "right" else -1
        self._wrist, self._thumb = safe_inverse(palm).xform_point(wrist), safe_inverse(palm).xform_vec(thumb)
        bones = look_along(shoulder, elbow - shoulder, thumb), look_along(elbow, wrist - elbow, thumb), palm
        self._on_bone = [joint * safe_inverse(bone) for joint, bone in zip(rest, bones, strict=True)]
        self._to_parent = [
            above * safe_inverse(figure.rest(skeleton.parents[joint] or 0))
            for joint, above in zip(self._chain, (figure.to_body, *bones), strict=False)
        ]
        """From the space of the bone above each joint to that of its parent, which may be a twist joint."""
        self._anchor, self._pole = LVector3(0.3 * outward, -0.22, -0.5), LVector3(0.8 * outward, 0, -1)
        """The arm comes from low at the side, and its elbow points down and out."""
        self._forearm, curls = LMatrix4(), figure.curls(side)
        self.joints = skeleton.subtree(self._chain[0])
        for joint, local in enumerate(skeleton.local):
            if skeleton.subtree_masks[joint] >> self._chain[2] & 1:
                overrides.set(joint, unhidden(local))
            elif joint in self.joints:
                overrides.set(joint, curls.get(joint, LMatrix4.ident_mat()) * local)

    def resize(self, slim: float) -> None:
        """Scale the hand, and the thickness of the arm. Call before `pose`."""
        self._size = size = slim / self._unit
        self._spans = [max(length * size, _LENGTH) for length in self._lengths]
        stretches = (span / length for span, length in zip(self._spans, self._lengths, strict=True))
        self._scales = [LMatrix4.scale_mat(size, along, size) for along in (*stretches, size)]
        undone = LMatrix4.ident_mat(), *map(safe_inverse, self._scales)
        self._links = [
            (joint, self._on_bone[bone] * self._scales[bone], undone[bone] * self._to_parent[bone])
            for bone, joint in enumerate(self._chain)
        ]

    def pose(self, palm: LMatrix4) -> None:
        """Put the hand on `palm`, which has no scale."""
        (a, b), to_wrist = self._spans, palm.xform_vec(self._wrist) * self._size
        wrist, thumb = to_wrist + palm.get_row3(3), palm.xform_vec(self._thumb)
        aim = LVector3(wrist - self._anchor).normalized()
        pole = self._pole + to_wrist.normalized() * 0.5  # a little away from the fingers
        upper, lower, _ = solve_two_bones(a, b, aim, _EXTENSION * (a + b), pole)
        upper_arm = look_along(wrist - lower - upper, upper, thumb)
        self._forearm = look_along(wrist - lower, lower, thumb)
        bones = upper_arm, self._forearm * invert(upper_arm), palm * invert(self._forearm)
        for (joint, before, after), bone in zip(self._links, bones, strict=True):
            self._overrides.set(joint, before * bone * after)

    def girth(self, points: Any) -> float:
        """The radius of the forearm in metres, measured from some vertices as they are posed now."""
        local = np.c_[points, np.ones(len(points))] @ np.array(safe_inverse(self._scales[1] * self._forearm))
        radii = np.hypot(local[:, 0], local[:, 2])
        radii = radii[(local[:, 1] > 0) & (local[:, 1] < self._lengths[1]) & (radii < 2 * self._lengths[1])]
        return float(np.percentile(radii, 60)) / self._unit if len(radii) else 0.0


class Arms:
    """A copy of the triangles on a body's arms, skinned to a copy of its skeleton. `root` is in metres.

    `palms` are the main hand's and the other's, or none if the game does not put weapons in a hand.
    """

    def __init__(self, figure: Figure, rig: Rig, palms: Sequence[Palm], hand_scale: float) -> None:
        self.root: Node = Node("arms")
        self.unit = hand_scale if 0.6 < figure.reach / _REACH / hand_scale < 1.5 else figure.reach / _REACH
        """How long a metre is on the body."""
        self.sides = [palm.side for palm in palms] or list(SIDES[::-1])
        grips = [palm.at_rest for palm in palms]
        if not palms or figure.is_at_wrist(self.sides[0], grips[0]):  # a bare wrist says nothing of the grip
            grips = [figure.fists[side] for side in self.sides]
        self._rig, self._overrides = rig, JointOverrides(rig.copy())
        self._arms = [_Arm(figure, *hand, self.unit, self._overrides) for hand in zip(self.sides, grips, strict=True)]
        self._joints = {joint for arm in self._arms for joint in arm.joints}
        self._resize(1.0)
        self._followers: dict[int, Node] = {}
        self._shown: list[Node] = []
        self._seen: list[tuple[Any, ...]] | None = None
        self._cuts: dict[object, tuple[list[Geom], list[Geom | None]]] = {}
        """By a mesh's contents: its geoms, held so that no others get their addresses, and what is left of each."""
        self._work: Iterator[None] | None = None

    @property
    def busy(self) -> bool:
        """Whether `follow` has more to do."""
        return self._work is not None

    def pose(self, palms: Sequence[LMatrix4]) -> None:
        """Put the main hand and the other on these places, in the space of `root`."""
        for arm, palm in zip(self._arms, palms, strict=True):
            arm.pose(unscaled(palm))
        self._overrides.flush()

    def follow(self, body: Node, weapons: set[Node]) -> None:
        """Copy any change to the body's meshes, except under `weapons`. Panda3D reports none, so call this often."""
        if self._work is None:
            meshes: list[Node] = [
                mesh
                for mesh in body.find_all_matches("**/+GeomNode")
                if weapons.isdisjoint(mesh.ancestors)
                and (not (hidden := mesh.get_hidden_ancestor()) or hidden.is_ancestor_of(body))
            ]
            seen = [(mesh, mesh.get_state(body), *_contents(mesh.node())) for mesh in meshes]
            if seen != self._seen:
                self._seen, self._work = seen, self._copy(seen)
        deadline = perf_counter() + _BUDGET
        while self._work and (not self._shown or perf_counter() < deadline):
            if next(self._work, True):
                self._work = None

    def _copy(self, seen: list[tuple[Any, ...]]) -> Steps[None]:
        """Replace what is shown, all at once when it is ready. Meshes that have not changed are not cut again."""
        before, self._cuts, made = self._cuts, {}, []
        tables: dict[object, list[Any]] = {}  # geoms often share a table of blends
        for mesh, state, geoms, states, key in seen:
            node = GeomNode(mesh.name)
            node.set_state(state)
            node.set_bounds(OmniBoundingVolume())  # its own would be those of the rest pose
            node.set_final(True)
            node.set_into_collide_mask(0)
            if (parent := self._parent_for(mesh, node)) is self.root:
                self._cuts[key] = before.get(key) or (geoms, (yield from self._cut_mesh(geoms, tables)))
            for geom, geom_state in zip(self._cuts[key][1] if parent is self.root else geoms, states, strict=False):
                if geom:
                    node.add_geom(geom.make_copy(), geom_state)
            if parent is not None and node.get_num_geoms():
                made.append((parent, node))
        for old in self._shown:
            old.remove_node()
        self._shown = [parent.attach_new_node(node) for parent, node in made]
        self._resize(1.0)  # to measure the forearm, with the arms straight out and far apart
        self.pose([look_along(LVector3(0, 9 * y, 0), LVector3(0, y, 0), LVector3.up()) for y in (1, -1)])
        cuts = (cut for _, cuts in self._cuts.values() for cut in cuts if cut)
        posed = [read_column(cut.get_animated_vertex_data(True), "vertex")[:, :3] for cut in cuts]
        self._resize(_GIRTH / max(_GIRTH, self._arms[0].girth(np.vstack(posed)) if posed else 0.0))

    def _resize(self, slim: float) -> None:
        self.slim = slim
        """Below 1 for a cartoon's arms, which at their own size would hide the weapon."""
        for arm in self._arms:
            arm.resize(slim)

    def _parent_for(self, mesh: Node, copy: GeomNode) -> Node | None:
        """`root` for a skinned mesh. A rigid one, such as a watch, follows its joint; None if that is on no arm."""
        follower = next((above for above in mesh.ancestors if above.has_effect(FOLLOWS_JOINT)), None)
        if follower is None or (joint := self._rig.joint_behind(follower)) is None:
            return self.root
        if joint in self._joints and joint not in self._followers:
            self._followers[joint] = self.root.attach_new_node("joint")
            self._overrides.rig.joints[joint].add_net_transform(self._followers[joint].node())
        Node(copy).set_mat(mesh.get_mat(follower))
        return self._followers.get(joint)

    def _cut_mesh(self, geoms: list[Geom], tables: dict[object, list[Any]]) -> Steps[list[Geom | None]]:
        """For each geom, the triangles whose corners all have half their weight on the arms, or None if none do."""
        cuts = []
        for geom in [geom.make_copy() for geom in geoms]:  # the game may change the mesh between two steps
            if (table := geom.get_vertex_data().get_transform_blend_table()) and table not in tables:
                tables[table] = yield from moved_blends(table, self._rig, self._overrides.rig, self._joints)
            cuts.append(_cut(geom, tables[table]) if table and geom.get_primitive_type() == Geom.PT_polygons else None)
        return cuts


def _cut(whole: Geom, blends: Sequence[Any]) -> Geom | None:
    """The triangles that have one of `blends` at each corner, with only their own vertices."""
    source, triangles = whole.get_vertex_data(), triangles_of(whole).reshape(-1, 3)
    blend_of_row = read_column(source, "transform_blend")[:, 0]
    on_arm = np.array([blend is not None for blend in blends])[blend_of_row]
    rows, corners = np.unique(triangles[on_arm[triangles].all(axis=1)], return_inverse=True)
    if not len(rows):
        return None
    data, table, everything = GeomVertexData(source), TransformBlendTable(), SparseArray.lower_on(len(rows))
    used, numbers = np.unique(blend_of_row[rows], return_inverse=True)
    for index, array in enumerate(source.get_arrays()):
        values = np.frombuffer(array.get_handle().get_data(), f"V{array.get_array_format().get_stride()}")
        data.modify_array_handle(index).set_data(values[rows].tobytes())
    with edited_column(data, "transform_blend") as column:
        column[:] = np.array([table.add_blend(blends[blend]) for blend in used])[numbers.reshape(-1, 1)]
    table.set_rows(everything)
    data.set_transform_blend_table(table)
    if morphs := source.get_slider_table():
        sliders = SliderTable()
        for slider in morphs.get_sliders():
            sliders.add_slider(slider, everything)
        data.set_slider_table(SliderTable.register_table(sliders))
    (geom := Geom(data)).add_primitive(primitive_of(corners.reshape(-1, 3)))
    return geom


def _contents(node: GeomNode) -> tuple[list[Geom], list[object], object]:
    """A mesh's geoms, their states, and a key that changes whenever a geom does."""
    geoms: list[Any] = list(node.get_geoms())
    return geoms, list(node.get_geom_states()), tuple((geom.this, geom.get_modified().seq) for geom in geoms)
