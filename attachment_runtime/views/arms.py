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
    JointVertexTransform,
    LMatrix4,
    LVector3,
    NodeVertexTransform,
    OmniBoundingVolume,
    SliderTable,
    SparseArray,
    TransformBlend,
    TransformBlendTable,
    UserVertexTransform,
    VertexTransform,
)

from ..anim.figure import Figure, Palm
from ..assets.columns import column_view, primitive_of, read_column
from ..core.roles import SIDES
from ..core.steps import Steps, slices
from ..rig.nodes import FOLLOWS_JOINT, Node
from ..rig.skeleton import Rig, cells
from ..rig.transforms import look_along, safe_inverse, unscaled

_BUDGET = 0.002
"""Seconds of a frame for cutting out new sleeves."""
_REACH = 0.54
"""The length of a person's arm, in metres."""
_LENGTH, _GIRTH = 0.27, 0.055
"""In metres: the least length of an upper arm or a forearm, and its greatest radius. Stubby arms are reshaped."""


class _Arm:
    """Three rigid segments. The hand goes exactly where it is wanted, and the shoulder, out of sight, gives way."""

    def __init__(self, figure: Figure, side: str, palm: LMatrix4, unit: float) -> None:
        skeleton, chain = figure.skeleton, figure.arms[side]
        shoulder, elbow, wrist = (figure.rest(joint).get_row3(3) for joint in chain)
        self._lengths = (elbow - shoulder).length(), (wrist - elbow).length()
        self._wrist, self._outward = safe_inverse(palm).xform_point(wrist), 1 if side == "right" else -1
        thumb = LVector3(figure.fists[side].get_row3(2))
        self._thumb = safe_inverse(palm).xform_vec(thumb)
        segments = (
            look_along(shoulder, elbow - shoulder, thumb),
            look_along(elbow, wrist - elbow, thumb),
            palm,
        )
        self.joints: dict[int, tuple[int, LMatrix4]] = {}
        """Each joint's segment, and its place there."""
        fist = figure.curls(side)
        for joint in skeleton.subtree(chain[0]):
            if joint in chain:
                self.joints[joint] = (
                    (segment := chain.index(joint)),
                    figure.rest(joint) * safe_inverse(segments[segment]),
                )
            else:
                segment, parent = self.joints[skeleton.parents[joint] or 0]
                self.joints[joint] = segment, fist.get(joint, LMatrix4.ident_mat()) * skeleton.local[joint] * parent
        self._inverse_bind = skeleton.inverse_bind
        self._skinning: dict[object, tuple[UserVertexTransform, int, LMatrix4]] = {}
        self.segments = [Node("segment") for _ in segments]
        self._unit = unit

    def transform(self, joint: int, correction: LMatrix4) -> VertexTransform:
        """What skins to a joint. A garment that was made on another rig has a correction."""
        if (key := (joint, cells(correction))) not in self._skinning:
            segment, place = self.joints[joint]
            self._skinning[key] = UserVertexTransform("arm"), segment, correction * self._inverse_bind[joint] * place
        return self._skinning[key][0]

    def pose(self, palm: LMatrix4, slim: float) -> None:
        size, scale = slim / self._unit, LMatrix4.scale_mat
        hand = scale(size) * palm
        wrist, thumb = hand.xform_point(self._wrist), palm.xform_vec(self._thumb)
        first, second = (max(length * size, _LENGTH) for length in self._lengths)
        # The forearm comes from low at the side, and turns a little towards the line of the hand.
        forearm = LVector3(wrist - LVector3(0.3 * self._outward, 0.03, -0.46)).normalized()
        forearm = (forearm + LVector3(palm.get_row3(3) - wrist).normalized() * 0.25).normalized()
        elbow = wrist - forearm * second
        upper = LVector3(elbow - LVector3(0.3 * self._outward, -0.3, -0.5)).normalized()
        placed = (
            scale(size, first / self._lengths[0], size) * look_along(elbow - upper * first, upper, thumb),
            scale(size, second / self._lengths[1], size) * look_along(elbow, forearm, thumb),
            hand,
        )
        for transform, segment, to_segment in self._skinning.values():
            transform.set_matrix(to_segment * placed[segment])
        for node, matrix in zip(self.segments, placed, strict=True):
            node.set_mat(matrix)

    def girth(self, points: Any) -> float:
        """The radius of the forearm in metres, by some vertices as they are posed now."""
        local = np.c_[points, np.ones(len(points))] @ np.array(safe_inverse(self.segments[1].get_mat()))
        radii = np.hypot(local[:, 0], local[:, 2])
        radii = radii[(local[:, 1] > 0) & (local[:, 1] < self._lengths[1]) & (radii < 2 * self._lengths[1])]
        return float(np.percentile(radii, 60)) / self._unit if len(radii) else 0.0


class Arms:
    """They are posed in metres. `palms` are the main hand's and the other's, if the game has weapons in a hand."""

    def __init__(self, figure: Figure, rig: Rig, palms: Sequence[Palm], hand_scale: float) -> None:
        self.root: Node = Node("arms")
        self.unit = hand_scale if 0.6 < figure.reach / _REACH / hand_scale < 1.5 else figure.reach / _REACH
        """How long a metre is on the body."""
        self.sides = [palm.side for palm in palms] or list(SIDES[::-1])
        grips = [palm.at_rest for palm in palms]
        if not palms or figure.is_at_wrist(self.sides[0], grips[0]):  # a bare wrist says nothing of the grip
            grips = [figure.fists[side] for side in self.sides]
        self._rig = rig
        self._arms = [_Arm(figure, side, grip, self.unit) for side, grip in zip(self.sides, grips, strict=True)]
        self.slim = 1.0
        """Below 1 for a cartoon's arms, which at their own size would hide the weapon."""
        self._by_joint = {rig.joints[joint].this: (arm, joint) for arm in self._arms for joint in arm.joints}  # type: ignore[attr-defined]
        self._shown: list[Node] = []
        self._seen: list[tuple[Any, ...]] | None = None
        self._cuts: dict[object, tuple[Geom, Geom | None]] = {}
        self._work: Iterator[None] | None = None
        for arm in self._arms:
            for segment in arm.segments:
                segment.reparent_to(self.root)

    @property
    def busy(self) -> bool:
        """Whether `follow` has more to do."""
        return self._work is not None

    def pose(self, palms: Sequence[LMatrix4]) -> None:
        for arm, palm in zip(self._arms, palms, strict=True):
            arm.pose(unscaled(palm), self.slim)

    def follow(self, body: Node, weapons: set[Node]) -> None:
        """Take up any change to the body's meshes. Panda3D gives no notice of one, so call this often."""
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
        before, self._cuts, made = self._cuts, {}, []
        tables: dict[int, Any] = {}
        for mesh, state, geoms, states, keys in seen:
            node = GeomNode(mesh.name)
            node.set_state(state)
            node.set_bounds(OmniBoundingVolume())  # its own would be those of the rest pose
            node.set_final(True)
            node.set_into_collide_mask(0)
            parent = self._carrier(mesh, node)
            for geom, geom_state, key in zip(geoms, states, keys, strict=True):
                if parent is self.root:
                    self._cuts[key] = before.get(key) or (geom, (yield from self._cut(geom, tables)))
                if cut := self._cuts[key][1] if parent is self.root else geom.make_copy():
                    node.add_geom(cut, geom_state)
            if parent is not None and node.get_num_geoms():
                made.append((parent, node))
        for old in self._shown:
            old.remove_node()
        self._shown = [parent.attach_new_node(node) for parent, node in made]
        for arm, side in zip(self._arms, (1, -1), strict=True):  # straight out, and far apart
            arm.pose(look_along(LVector3(0, 9 * side, 0), LVector3(0, side, 0), LVector3.up()), 1.0)
        posed = [
            read_column(cut.get_animated_vertex_data(True), "vertex")[:, :3] for _, cut in self._cuts.values() if cut
        ]
        self.slim = _GIRTH / max(_GIRTH, self._arms[0].girth(np.vstack(posed)) if posed else 0.0)

    def _carrier(self, mesh: Node, copy: GeomNode) -> Node | None:
        """What is rigid, such as a shield or a watch, rides on its segment. None if that is on no arm."""
        follower = next((above for above in mesh.ancestors if above.has_effect(FOLLOWS_JOINT)), None)
        if follower is None or (joint := self._rig.joint_behind(follower)) is None:
            return self.root
        for arm in self._arms:
            if joint in arm.joints:
                segment, place = arm.joints[joint]
                Node(copy).set_mat(mesh.get_mat(follower) * place)
                return arm.segments[segment]
        return None

    def _cut(self, geom: Geom, tables: dict[int, list[TransformBlend | None]]) -> Steps[Geom | None]:
        """The triangles that the arms move most."""
        data = geom.get_vertex_data()
        if (table := data.get_transform_blend_table()) is None or geom.get_primitive_type() != Geom.PT_polygons:
            return None
        if (key := table.this) not in tables:  # type: ignore[attr-defined]
            tables[key] = yield from self._rebind(table)
        on_arm = np.array([blend is not None for blend in tables[key]])[read_column(data, "transform_blend")[:, 0]]
        if not on_arm.any():
            return None
        corners = np.concatenate([each.decompose().get_vertex_list() for each in geom.get_primitives()]).reshape(-1, 3)
        rows, corners = np.unique(corners[on_arm[corners].all(axis=1)], return_inverse=True)
        if not len(rows):
            return None
        cut = Geom(_rows_of(data, rows, tables[key]))
        cut.add_primitive(primitive_of(corners.reshape(-1, 3)))
        return cut

    def _rebind(self, table: TransformBlendTable) -> Steps[list[TransformBlend | None]]:
        """Each blend on our own transforms, or None if the arms have less than half of it."""
        known: dict[int, VertexTransform | None] = {}
        blends: list[TransformBlend | None] = []
        for run in slices(range(table.get_num_blends())):
            yield
            for theirs in map(table.get_blend, run):
                blend, share = TransformBlend(), 0.0
                for place, transform in enumerate(theirs.get_transforms()):
                    if (key := transform.this) not in known:  # type: ignore[attr-defined]
                        known[key] = self._ours(transform)
                    if moving := known[key]:
                        blend.add_transform(moving, weight := theirs.get_weight(place))
                        share += weight
                blend.normalize_weights()
                blends.append(blend if share >= 0.5 else None)
        return blends

    def _ours(self, theirs: VertexTransform) -> VertexTransform | None:
        correction = LMatrix4.ident_mat()
        if isinstance(theirs, NodeVertexTransform):
            correction, theirs = theirs.node.get_transform().get_mat(), theirs.prev
        found = isinstance(theirs, JointVertexTransform) and self._by_joint.get(theirs.get_joint().this)  # type: ignore[attr-defined]
        return found[0].transform(found[1], correction) if found else None


def _rows_of(data: GeomVertexData, rows: Any, blends: Sequence[Any]) -> GeomVertexData:
    """Only some vertices, so that no others are skinned."""
    kept, table, everything = GeomVertexData(data), TransformBlendTable(), SparseArray.lower_on(len(rows))
    used, numbers = np.unique(read_column(data, "transform_blend")[rows], return_inverse=True)
    numbers = np.array([table.add_blend(blends[blend]) for blend in used])[numbers.reshape(-1, 1)]
    for index, array in enumerate(data.get_arrays()):
        layout = array.get_array_format()
        values = bytearray(np.frombuffer(array.get_handle().get_data(), f"V{layout.get_stride()}")[rows].tobytes())
        if layout.has_column("transform_blend"):
            column_view(values, layout, "transform_blend")[:] = numbers
        kept.modify_array_handle(index).set_data(bytes(values))
    table.set_rows(everything)
    kept.set_transform_blend_table(table)
    if morphs := data.get_slider_table():
        sliders = SliderTable()
        for slider in morphs.get_sliders():
            sliders.add_slider(slider, everything)
        kept.set_slider_table(SliderTable.register_table(sliders))
    return kept


def _contents(node: GeomNode) -> tuple[list[Geom], list[object], list[object]]:
    geoms = list(node.get_geoms())
    return geoms, list(node.get_geom_states()), [(geom.this, geom.get_modified().seq) for geom in geoms]  # type: ignore[attr-defined]
