"""Bounds that hold a character and its gear in every pose that it can take. Panda3D's own hold only the rest pose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import islice, takewhile
from math import inf
from operator import call, mul
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    AnimBundle,
    AnimChannelMatrixXfmTable,
    BoundingSphere,
    BoundingVolume,
    CharacterJoint,
    FiniteBoundingVolume,
    LMatrix4,
    LPoint3,
    OmniBoundingVolume,
    PandaNode,
)

from ..core.steps import Steps
from .nodes import MOUNTED, Node, is_skinned, kept_node
from .skeleton import Rig, Skeleton
from .transforms import axis_scales, max_scale

Floats = NDArray[np.float64]

_SLACK = 1.05  # for morph targets
_CONTROL_SLACK = 0.25
"""Room around a controlled joint, as a share of its offset, so that a ragdoll is not measured in every frame."""
_RIGS_A_FRAME = 12
_CLIPS_AT_ONCE = 3
"""A character with more to measure is never culled until a later frame has done the rest."""


@dataclass(eq=False)
class _JointRanges:
    """For each joint, over some clips: the box that it stays in within its parent, its top scale, and if it turns."""

    low: Floats
    high: Floats
    scale: Floats
    turns: NDArray[np.bool_]
    keep_alive: object = None
    """Keeps alive whatever this is looked up by."""
    spheres: tuple[Floats, Floats, Floats] | None = None

    @classmethod
    def at_rest(cls, skeleton: Skeleton) -> _JointRanges:
        matrices = np.array(skeleton.local, float).reshape(-1, 4, 4)
        places, scale = matrices[:, 3, :3], np.linalg.norm(matrices[:, :3, :3], axis=2).max(axis=1, initial=0)
        return cls(places, places.copy(), scale, np.zeros(len(scale), bool))

    @classmethod
    def of_all(cls, each: list[_JointRanges]) -> _JointRanges:
        low, high, scale, turns = zip(*((m.low, m.high, m.scale, m.turns) for m in each), strict=True)
        return cls(np.min(low, 0), np.max(high, 0), np.max(scale, 0), np.any(turns, 0), each)

    def include(self, joint: int, channel: Any, rest: LMatrix4) -> None:
        """Take one joint's range from its channel in a clip."""
        channel.get_value(0, first := LMatrix4())
        low = high = tuple(first.get_row3(3))
        scale = max_scale(first)
        turns = not first.get_upper_3().almost_equal(rest.get_upper_3(), 1e-4 * scale)
        if isinstance(channel, AnimChannelMatrixXfmTable):
            tables: dict[str, Any] = {name: channel.get_table(name) for name in "xyzijkhpr"}
            keys = {name: memoryview(table) for name, table in tables.items() if len(table) > 1}
            axes = [keys.get(name, (value,)) for name, value in zip("xyz", low, strict=True)]
            low, high = tuple(map(min, axes)), tuple(map(max, axes))
            scale = max([scale, *(max(map(abs, keys[name])) for name in "ijk" if name in keys)])
            turns = turns or not keys.keys() <= set("xyz")
        self.low[joint], self.high[joint] = low, high
        self.scale[joint], self.turns[joint] = scale, turns


def _spheres(ranges: _JointRanges, skeleton: Skeleton) -> tuple[Floats, Floats, Floats]:
    """For each joint, a sphere that it cannot leave and its greatest scale.

    Below a joint that turns, any angle is allowed for. So these also hold for blends of clips, and for pose modifiers.
    """
    count = len(skeleton.parents)
    centres, radii, scales = np.zeros((count + 1, 3)), np.zeros(count + 1), np.ones(count + 1)
    root = np.array(skeleton.root, float)
    centres[-1], scales[-1] = root[3, :3], np.linalg.norm(root[:3, :3], axis=1).max()
    fixed = {-1: root[:3, :3]}  # the axes of the joints that never turn
    middle, spread = (ranges.low + ranges.high) / 2, np.linalg.norm(ranges.high - ranges.low, axis=1) / 2
    length = np.linalg.norm(np.maximum(-ranges.low, ranges.high), axis=1)
    for joint, above in enumerate(skeleton.parents):
        parent = -1 if above is None else above
        axes = fixed.get(parent)
        centres[joint] = centres[parent] if axes is None else centres[parent] + middle[joint] @ axes
        radii[joint] = radii[parent] + scales[parent] * (length if axes is None else spread)[joint]
        scales[joint] = scales[parent] * ranges.scale[joint]
        if axes is not None and not ranges.turns[joint]:
            fixed[joint] = np.array(skeleton.rest[joint], float)[:3, :3]
    return centres[:-1], radii[:-1], scales[:-1]


def measure_clips(rig: Rig) -> Steps[_JointRanges]:
    """The joint ranges over every clip that is bound to a rig. Characters with the same clips share the work."""
    skeleton, joints = rig.skeleton, rig.joints
    known = skeleton.derived.setdefault(_JointRanges, WeakValueDictionary())
    clips = {}
    for slot in range(joints[0].get_max_bound() if joints else 0):
        # A clip that is bound to part of the skeleton has no channel on the rest.
        first = joints[0].get_bound(slot)
        channels: list[Any] = [first] if first else [joint.get_bound(slot) for joint in joints]
        clips[tuple([channel and channel.this for channel in channels])] = slot, channels
    ranges: _JointRanges | None = known.get(everything := frozenset(clips))
    if ranges is None:
        each = [_JointRanges.at_rest(skeleton)]
        for key, (slot, keep_alive) in clips.items():
            if (clip := known.get(key)) is None:
                clip = _JointRanges.at_rest(skeleton)
                for index, joint in enumerate(joints):
                    if channel := joint.get_bound(slot):
                        clip.include(index, channel, skeleton.local[index])
                clip.keep_alive, known[key] = keep_alive, clip
                yield
            each.append(clip)
        ranges = known[everything] = _JointRanges.of_all(each)
    return ranges


def measure_ahead(rig: Rig, clip: AnimBundle | None) -> Steps[object]:
    """Do the slow part of `RigBounds` for copies of a rig that will play one clip. Keep the result to benefit."""
    control = clip and rig.bundle.bind_anim(clip, -1)  # despite any mismatch, as an Actor does
    ranges = yield from measure_clips(rig)
    del control  # which unbinds it
    ranges.spheres = ranges.spheres or _spheres(ranges, rig.skeleton)
    return rig.model, ranges


class _Sphere:
    """A node that draws nothing, and adds a sphere to the bounds of each of its parents."""

    def __init__(self) -> None:
        self._node = kept_node()
        self._node.set_tag(MOUNTED, "")
        self._sphere = LPoint3(), -1.0

    def resize(self, centre: LPoint3, radius: float) -> None:
        if (centre, radius) != self._sphere:
            self._sphere = centre, radius
            self._node.set_bounds(BoundingSphere(centre, radius) if radius < inf else OmniBoundingVolume())

    def put_under(self, parents: list[PandaNode]) -> None:
        for parent in parents:
            if parent.find_child(self._node) < 0:
                parent.add_child(self._node)

    def remove(self) -> None:
        for parent in self._node.get_parents():
            parent.remove_child(self._node)


class RigBounds:
    """Makes a character one thing to cull: wholly drawn if its sphere is in view, and else not even posed.

    Each skinned mesh has a sphere too, which Panda3D carries along wherever the game moves that mesh.
    """

    def __init__(self, rig: Rig, reach: float | None) -> None:
        self.rig, self._reach = rig, reach
        self.controlled: dict[int, tuple[LMatrix4, float]] = {}
        """The joints that the game moves: the transform of each when it was measured, and its margin."""
        self.free: list[CharacterJoint] = []
        """The joints that nothing controlled when it was measured."""
        self.clips = -1
        """How many clips were bound when it was measured."""
        self._ranges: _JointRanges | None = None
        self._measuring: Steps[None] | None = None
        self._space = rig.space
        self._was_final = self._space.node().is_final()
        self._space.node().set_final(True)
        self._skin, self._whole = _Sphere(), _Sphere()  # two, so that gear which moves does not stamp the meshes
        self._probes: list[Callable[[], object]] = []
        self._probed: list[object] = []

    def remove(self) -> None:
        self._space.node().set_final(self._was_final)
        self._skin.remove()
        self._whole.remove()
        self._measuring = None

    def update(self) -> None:
        """Compute the sphere again, after a change to the gear, the clips or the controlled joints."""
        rig, space = self.rig, self._space
        probes: list[Callable[[], object]] = [space.node().get_num_children]
        carried = []
        for joint, followers in enumerate(map(CharacterJoint.get_net_transforms, rig.joints)):
            for follower in followers or ():
                above = list(takewhile(space.__ne__, follower.ancestors))[1:] if space.is_ancestor_of(follower) else []
                moved = reduce(mul, (path.get_mat() for path in above), LMatrix4.ident_mat())
                probes += [follower.node().get_num_children, *(path.node().get_transform for path in above)]
                for node in follower.node().get_children():
                    carried.append((joint, _farthest(node.get_bounds()), moved))
                    probes.append(node.get_bam_modified)
        centre, skin, whole = np.zeros(3), inf, inf
        if self._reach is not None:
            skin = whole = self._reach / (min(axis_scales(rig.character.get_mat())) or 1.0)
        elif rig.joints and self._measure_some_clips():
            centres, radii, scales = self._joint_spheres()
            extents = np.max([np.zeros(len(rig.joints)), *rig.extents.values()], axis=0)
            centre = centres[(radii + scales * extents).argmax()]
            radii = radii + np.linalg.norm(centres - centre, axis=1)
            skin = float((radii + scales * extents).max())
            point = LPoint3(*centre)
            gear = [
                (moved.xform_point(point) - point).length() + max_scale(moved) * float(radii[j] + scales[j] * size)
                for j, size, moved in carried
            ]
            skin, whole = _SLACK * skin, _SLACK * max([skin, *gear])
        rig.sphere = LPoint3(*centre), whole
        self._skin.resize(rig.sphere[0], skin)
        self._skin.put_under(_skinned_meshes(space))
        self._whole.resize(*rig.sphere)
        self._whole.put_under([space.node()])
        self._probes, self._probed = probes, list(map(call, probes))

    def follow_gear(self) -> None:
        """Update if what a joint carries has changed. Panda3D's bounds have that only in the pose last drawn."""
        if list(map(call, self._probes)) != self._probed:
            self.update()

    def needs_update(self) -> bool:
        """Whether a joint that the game controls has moved beyond the margin that it was given, or is released."""
        now = LMatrix4()
        for joint, (then, room) in self.controlled.items():
            channel: Any = self.rig.joints[joint].get_forced_channel()
            if channel is None:
                return True
            channel.get_value(0, now)
            moved = (now.get_row3(3) - then.get_row3(3)).length()
            if moved > room or max_scale(now) > max_scale(then) * (1 + _CONTROL_SLACK):
                return True
        return False

    def _measure_some_clips(self) -> bool:
        """Measure a few of the clips that have been bound, and say whether that was all of them."""
        self._measuring = self._measuring or self._measure()
        if len(list(islice(self._measuring, _CLIPS_AT_ONCE))) < _CLIPS_AT_ONCE:
            self._measuring = None
        return self._measuring is None

    def _measure(self) -> Steps[None]:
        while (clips := self.rig.joints[0].get_max_bound()) != self.clips:
            self._ranges, self.clips = (yield from measure_clips(self.rig)), clips

    def _joint_spheres(self) -> tuple[Floats, Floats, Floats]:
        rig, ranges = self.rig, self._ranges
        assert ranges is not None
        self.controlled, self.free = {}, rig.joints
        turned = {joint for joints in rig.turned.values() for joint in joints}
        if any(channels := list(map(CharacterJoint.get_forced_channel, rig.joints))) or turned:
            ranges = _JointRanges.of_all([ranges])
            ranges.turns[list(turned)] = True
            self.free = [rig.joints[j] for j, channel in enumerate(channels) if channel is None and j not in turned]
            for joint, channel in enumerate(channels):
                if channel is not None and joint not in turned:
                    channel.get_value(0, matrix := LMatrix4())  # type: ignore[attr-defined]
                    place = np.array(matrix.get_row3(3))
                    self.controlled[joint] = matrix, (room := _CONTROL_SLACK * matrix.get_row3(3).length())
                    ranges.low[joint], ranges.high[joint] = place - room, place + room
                    ranges.scale[joint], ranges.turns[joint] = max_scale(matrix) * (1 + _CONTROL_SLACK), True
        ranges.spheres = ranges.spheres or _spheres(ranges, rig.skeleton)
        return ranges.spheres


def _skinned_meshes(space: Node) -> list[PandaNode]:
    """Those below a rig's space, but not those of a character that it carries."""
    meshes = set(space.find_all_matches("**/+GeomNode;+s"))
    for other in space.find_all_matches("**/+Character;+s"):
        meshes -= set(other.find_all_matches("**/+GeomNode;+s"))
    return [mesh.node() for mesh in meshes if is_skinned(mesh)]


def _farthest(volume: BoundingVolume) -> float:
    """How far a bounding volume reaches from the origin."""
    if volume.is_empty():
        return 0.0
    if isinstance(volume, BoundingSphere) and not volume.is_infinite():
        return volume.center.length() + volume.radius
    if isinstance(volume, FiniteBoundingVolume) and not volume.is_infinite():
        return volume.min.fmax(-volume.min).fmax(volume.max).length()
    return inf


class BoundsWatch:
    """Panda3D gives no notice of a clip being bound or a joint being controlled, so this looks, once in each frame.

    Clips and the joints that carry most of a body are seen at once. In a crowd, the other joints take turns.
    """

    def __init__(self) -> None:
        self._all: dict[RigBounds, list[int]] = {}
        self._turn = 0
        self._lists: tuple[list[CharacterJoint], list[int], list[CharacterJoint], list[RigBounds]] | None = None

    def __bool__(self) -> bool:
        return bool(self._all)

    def add(self, bounds: RigBounds) -> None:
        """Also to be called after its `update`."""
        if bounds.rig.joints:
            self._all[bounds], self._lists = _trunk(bounds.rig.skeleton), None

    def discard(self, bounds: RigBounds) -> None:
        if self._all.pop(bounds, None) is not None:
            self._lists = None

    def look(self) -> None:
        """Update the bounds of each rig that has gained a clip or a controlled joint."""
        if self._lists is None:
            self._lists = (
                [bounds.rig.joints[0] for bounds in self._all],
                [bounds.clips for bounds in self._all],
                [b.rig.joints[joint] for b, trunk in self._all.items() for joint in trunk if joint not in b.controlled],
                [bounds for bounds in self._all if bounds.controlled],
            )
        roots, clips, trunks, controlled = self._lists
        forced = CharacterJoint.get_forced_channel
        self._turn = self._turn + _RIGS_A_FRAME if self._turn + _RIGS_A_FRAME < len(roots) else 0
        everyone = any(map(forced, trunks)) or list(map(CharacterJoint.get_max_bound, roots)) != clips
        due = self._all if everyone else islice(self._all, self._turn, self._turn + _RIGS_A_FRAME)
        changed = [b for b in due if any(map(forced, b.free)) or b.rig.joints[0].get_max_bound() != b.clips]
        for bounds in (*changed, *filter(RigBounds.needs_update, controlled)):
            before = bounds.clips, list(bounds.controlled)
            bounds.update()
            if before != (bounds.clips, list(bounds.controlled)):
                self._lists = None


def _trunk(skeleton: Skeleton) -> list[int]:
    """The first three joints that have more than half of the skeleton below them."""
    masks = skeleton.subtree_masks
    return [joint for joint, mask in enumerate(masks) if 2 * mask.bit_count() > len(masks)][:3]
