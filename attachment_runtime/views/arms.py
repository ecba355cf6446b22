"""First-person arms, cut from whatever a body shows: its own meshes, sleeves and gloves, in their present looks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from panda3d.core import Geom, GeomNode, LMatrix4, LVector3, OmniBoundingVolume, SliderTable, SparseArray

from ..anim.figure import Figure, Palm
from ..anim.limb import solve_two_bones
from ..anim.pose import JointOverrides
from ..assets.columns import read_column
from ..core.roles import SIDES
from ..core.steps import Steps, slices
from ..mesh.merge import Placed, merge
from ..mesh.pieces import Piece, read_pieces
from ..rig.nodes import FOLLOWS_JOINT, Node
from ..rig.skeleton import Rig, unhidden
from ..rig.skin import Blend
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
        self._outward = 1 if side == "right" else -1
        self._wrist, self._thumb = safe_inverse(palm).xform_point(wrist), safe_inverse(palm).xform_vec(thumb)
        bones = look_along(shoulder, elbow - shoulder, thumb), look_along(elbow, wrist - elbow, thumb), palm
        self._on_bone = [joint * safe_inverse(bone) for joint, bone in zip(rest, bones, strict=True)]
        self._to_parent = [
            above * safe_inverse(figure.rest(skeleton.parents[joint] or 0))
            for joint, above in zip(self._chain, (figure.to_body, *bones), strict=False)
        ]
        """From the space of the bone above each joint to that of its parent, which may be a twist joint."""
        self._forearm, curls = LMatrix4(), figure.curls(side)
        self.joints = skeleton.subtree(self._chain[0])
        for joint, local in enumerate(skeleton.local):
            if skeleton.subtree_masks[joint] >> self._chain[2] & 1:
                overrides.set(joint, unhidden(local))
            elif joint in self.joints:
                overrides.set(joint, curls.get(joint, LMatrix4.ident_mat()) * local)

    def pose(self, palm: LMatrix4, slim: float) -> None:
        """Put the hand on `palm`. `slim` scales the hand, and the thickness of the arm."""
        size, scale = slim / self._unit, LMatrix4.scale_mat
        hand = scale(size) * palm
        wrist, thumb = hand.xform_point(self._wrist), palm.xform_vec(self._thumb)
        a, b = (max(length * size, _LENGTH) for length in self._lengths)
        # The arm comes from low at the side. Its elbow points down and out, and a little away from the fingers.
        aim = LVector3(wrist - LVector3(0.3 * self._outward, -0.22, -0.5)).normalized()
        pole = LVector3(0.8 * self._outward, 0, -1) - LVector3(palm.get_row3(3) - wrist).normalized() * 0.5
        upper, lower, _ = solve_two_bones(a, b, aim, _EXTENSION * (a + b), pole)
        upper_arm = scale(size, a / self._lengths[0], size) * look_along(wrist - lower - upper, upper, thumb)
        self._forearm = scale(size, b / self._lengths[1], size) * look_along(wrist - lower, lower, thumb)
        bones = upper_arm, self._forearm * safe_inverse(upper_arm), hand * safe_inverse(self._forearm)
        for joint, on_bone, bone, to_parent in zip(self._chain, self._on_bone, bones, self._to_parent, strict=True):
            self._overrides.set(joint, on_bone * bone * to_parent)

    def girth(self, points: Any) -> float:
        """The radius of the forearm in metres, measured from some vertices as they are posed now."""
        local = np.c_[points, np.ones(len(points))] @ np.array(safe_inverse(self._forearm))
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
        self.slim = 1.0
        """Below 1 for a cartoon's arms, which at their own size would hide the weapon."""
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
            arm.pose(unscaled(palm), self.slim)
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
        for mesh, state, geoms, states, key in seen:
            node = GeomNode(mesh.name)
            node.set_state(state)
            node.set_bounds(OmniBoundingVolume())  # its own would be those of the rest pose
            node.set_final(True)
            node.set_into_collide_mask(0)
            if (parent := self._parent_for(mesh, node)) is self.root:
                self._cuts[key] = before.get(key) or (geoms, (yield from self._cut_mesh(mesh)))
            for geom, geom_state in zip(self._cuts[key][1] if parent is self.root else geoms, states, strict=False):
                if geom:
                    node.add_geom(geom.make_copy(), geom_state)
            if parent is not None and node.get_num_geoms():
                made.append((parent, node))
        for old in self._shown:
            old.remove_node()
        self._shown = [parent.attach_new_node(node) for parent, node in made]
        self.slim = 1.0  # to measure the forearm, with the arms straight out and far apart
        self.pose([look_along(LVector3(0, 9 * y, 0), LVector3(0, y, 0), LVector3.up()) for y in (1, -1)])
        cuts = (cut for _, cuts in self._cuts.values() for cut in cuts if cut)
        posed = [read_column(cut.get_animated_vertex_data(True), "vertex")[:, :3] for cut in cuts]
        self.slim = _GIRTH / max(_GIRTH, self._arms[0].girth(np.vstack(posed)) if posed else 0.0)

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

    def _cut_mesh(self, mesh: Node) -> Steps[list[Geom | None]]:
        """For each geom of a mesh, its triangles that are on the arms, or None if there are none."""
        cuts, node = [], mesh.node().make_copy()  # the game may change the mesh between two steps
        for geom, piece in zip(node.get_geoms(), (yield from read_pieces(node, self._rig)), strict=True):
            cut = (yield from self._cut(piece)) if piece else None
            if cut and (morphs := geom.get_vertex_data().get_slider_table()):
                sliders, data = SliderTable(), cut.modify_vertex_data()
                for slider in morphs.get_sliders():
                    sliders.add_slider(slider, SparseArray.lower_on(data.get_num_rows()))
                data.set_slider_table(SliderTable.register_table(sliders))
            cuts.append(cut)
        return cuts

    def _cut(self, piece: Piece) -> Steps[Geom | None]:
        """The triangles whose corners all have at least half their weight on the arms, bound to our skeleton."""
        if piece.blend_of_row is None:
            return None
        blends: list[Blend] = []
        for run in slices(piece.blends):
            yield
            for blend in piece.blends[run.start : run.stop]:
                kept = [(influence, weight) for influence, weight in blend if influence.joint in self._joints]
                share = sum(weight for _, weight in kept)
                blends.append(tuple((influence, weight / share) for influence, weight in kept) if share >= 0.5 else ())
        on_arm, triangles = np.array(list(map(bool, blends)))[piece.blend_of_row], piece.indices.reshape(-1, 3)
        if not len(triangles := triangles[on_arm[triangles].all(axis=1)]):
            return None
        arm = replace(piece, indices=triangles.ravel(), blends=tuple(blends)).thinned(None)
        merged = yield from merge([Placed(arm)], skinned=True)
        return (yield from merged.geom(self._overrides.rig))


def _contents(node: GeomNode) -> tuple[list[Geom], list[object], object]:
    """A mesh's geoms, their states, and a key that changes whenever a geom does."""
    geoms: list[Any] = list(node.get_geoms())
    return geoms, list(node.get_geom_states()), tuple((geom.this, geom.get_modified().seq) for geom in geoms)
