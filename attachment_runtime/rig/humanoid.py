"""A skeleton seen as a human figure: its joints by role, and axes for each that mean the same on every rig."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..core.names import find_name
from ..core.roles import ARM, FINGERS, LEG, PARENTS, SIDES, TORSO, find_role
from ..geometry.arrays import Array, length, unit
from .recognition import SkinReader, no_skin, recognise

_NEXT = {parent: role for role, parent in PARENTS.items() if parent.startswith(SIDES) and "hand" not in parent}
_SPANS = {
    "shoulders": ("left_upper_arm", "right_upper_arm"),
    "pelvis": ("left_upper_leg", "right_upper_leg"),
    "leg": ("left_upper_leg", "left_foot"),
    **{f"{side}_hand": (f"{side}_hand", f"{side}_index_proximal") for side in SIDES},
    **{role: (role, after) for role, after in _NEXT.items()},
}
_MEASURES = ("trunk", "shoulders", "pelvis", "left_upper_arm", "left_lower_arm", "left_upper_leg", "left_lower_leg")
_UPRIGHT = 0.85  # the cosine of about 30 degrees
_BODY = ("head", "left_upper_arm", "left_upper_leg")
_WRIST = 0.85  # how far along a limb's last piece its wrist or ankle would be


def read_roles(tag: str) -> dict[str, str]:
    """The joint names in a `ROLES_TAG`. Any file can carry one, so what makes no sense in it is left out."""
    try:
        pairs = json.loads(tag).items()
    except (ValueError, AttributeError, RecursionError):
        return {}
    return {role: joint for name, joint in pairs if (role := find_role(name)) and isinstance(joint, str)}


class Humanoid:
    """A skeleton with its joints recognised by role. It is false if too few were recognised.

    `pose` has each joint's matrix in the space of its model, for row vectors. `known` gives joint names by role.
    """

    def __init__(
        self,
        names: Sequence[str],
        parents: Sequence[int | None],
        pose: Array,
        known: Mapping[str, str],
        skin: SkinReader = no_skin,
    ) -> None:
        self.names, self.parents, self.pose = names, parents, pose
        self.index = index = {name: joint for joint, name in enumerate(names)}
        given = {role: joint for role, name in known.items() if (joint := find_name(index, name)) is not None}
        self.joints = recognise(names, parents, pose[:, 3, :3].tolist(), given, skin)
        """The index of the joint that has each role."""
        self.roles = {joint: role for role, joint in self.joints.items()}
        self.places: dict[str, Array] = {role: pose[joint, 3, :3] for role, joint in self.joints.items()}
        """The position of each role, and where a limb of fewer joints would have its elbow, hand, knee or foot."""
        for side in SIDES:
            for limb in ARM[1:], LEG[:3]:
                self._complete([f"{side}_{part}" for part in limb], skin)

    def _complete(self, limb: list[str], skin: SkinReader) -> None:
        """Add the `places` that a limb lacks, along the skin of its last joint."""
        upper, lower, end = limb
        if upper not in self.joints:
            return
        if end not in self.joints:
            last = lower if lower in self.joints else upper
            points, movers = skin()
            if len(piece := points[movers == self.joints[last]] - self.at(last)):
                reach, bone = _far_end(piece), self.length("trunk" if last == upper else upper)
                is_body = all(self.joints.get(role, -1) in movers for role in _BODY)
                if length(reach) > (0.3 if is_body else 0.7) * bone > 0:  # a garment may have only a limb's stump
                    self.places[end] = self.at(last) + reach * _WRIST
        if lower not in self.joints and end in self.places:
            self.places[lower] = (self.at(upper) + self.at(end)) / 2

    def __bool__(self) -> bool:
        """Whether enough was recognised to tell which way it faces."""
        return self.axes is not None

    @property
    def named(self) -> dict[str, str]:
        """The names of its joints by role. It is empty if this is no humanoid."""
        return {role: self.names[joint] for role, joint in self.joints.items()} if self else {}

    def at(self, role: str) -> Array:
        """The position of a role."""
        return self.places[role]

    def span(self, first: str, second: str) -> Array | None:
        """From one joint to another, if it has both and they lie apart."""
        if first in self.places and second in self.places and (step := self.at(second) - self.at(first)).any():
            return step
        return None

    @cached_property
    def axes(self) -> Array | None:
        """Its right, forward and up directions, or None if it is no upright humanoid."""
        pairs = (self.span(f"left_{role}", f"right_{role}") for role in ("upper_leg", "upper_arm"))
        least = 0.01 * self.length("leg")  # some rigs start both legs at one point
        right = next((pair for pair in pairs if pair is not None and np.linalg.norm(pair) > least), None)
        trunk = [role for role in (*TORSO, "neck", "head") if role in self.joints]
        ends = {side: f"{side}_foot" if f"{side}_foot" in self.places else f"{side}_lower_leg" for side in SIDES}
        legs = [span for side, end in ends.items() if (span := self.span(end, f"{side}_upper_leg")) is not None]
        leg = unit(np.sum(legs, axis=0)) if legs else None
        up = self.span(trunk[0], trunk[-1]) if trunk[1:] else leg
        if trunk[1:] and (pelvis := self._middle("pelvis")) is not None:
            rise = self.at(trunk[-1]) - pelvis
            up = rise if up is None or up @ up < rise @ rise / 4 else up  # a block of a body may hang from its neck
        if right is None or up is None or not trunk:
            return None
        back = self.span(trunk[0], "neck")
        if leg is not None and (leg @ unit(up) < 0.7 or (back is not None and leg @ unit(back) < 0.5)):
            return None  # an animal on four legs, however high it holds its head
        up = unit(up)
        if abs(up).max() > _UPRIGHT:  # it stands on one of the model's planes, however it stoops
            up = np.round(up / abs(up).max() * 0.51)
        forward = unit(np.cross(up, right))
        return np.array([np.cross(forward, up), forward, up]) if forward.any() else None

    def parent(self, role: str) -> str | None:
        """The nearest of its roles that carries this one in a body."""
        above = PARENTS.get(role)
        return above if above is None or above in self.joints else self.parent(above)

    def pairs_with(self, other: Humanoid) -> dict[str, str]:
        """For each role, the other's that stands for it. The two joints from which the arms hang always pair up."""
        ours, theirs = (
            [role for role in (*TORSO, "neck", "head") if role in figure.joints] for figure in (self, other)
        )
        pairs = {role: role for role in self.joints if role in other.joints}
        if pairs.keys().isdisjoint(ours):
            pairs[ours[0]] = theirs[0]
        top, their_top = self.parent("left_shoulder"), other.parent("left_shoulder")
        if top and their_top and top != ours[0] and self.length("trunk") and other.length("trunk"):
            pairs[top] = their_top
        return pairs

    def inherited(self, roles: Collection[str]) -> list[str]:
        """For each joint, the nearest of these roles that carries it, or else the first."""
        found: list[str] = []
        first = next(role for role in self.joints if role in roles)
        for joint, parent in enumerate(self.parents):
            role = self.roles.get(joint) or (None if parent is None else found[parent])
            while role and role not in roles:
                role = self.parent(role)
            found.append(role or first)
        return found

    def length(self, measure: str) -> float:
        """That of a role's bone, or of the "trunk", "shoulders", "pelvis" or "leg". It is 0 if a joint is lacking."""
        if measure == "trunk":
            ends = [self._middle(pair) for pair in ("pelvis", "shoulders")]
            span = None if ends[0] is None or ends[1] is None else ends[1] - ends[0]
        else:
            span = self.span(*_SPANS.get(measure, ("", "")))
        if span is not None and measure.endswith("hand"):  # the knuckle lies to one side
            span = span @ self.frames[measure][:1].T
        return 0.0 if span is None else float(np.linalg.norm(span))

    def ratio(self, other: Humanoid, measure: str) -> float | None:
        """One of its `length`s divided by the other's, or None if either lacks it."""
        ours, theirs = self.length(measure), other.length(measure)
        return ours / theirs if ours and theirs else None

    def size_against(self, other: Humanoid) -> float:
        """How many times larger it is on the whole."""
        return float(np.median([ratio for measure in _MEASURES if (ratio := self.ratio(other, measure))] or 1.0))

    def height(self, role: str) -> float:
        """How far a role's joint is above the model's origin."""
        assert self.axes is not None
        return float(self.at(role) @ self.axes[2])

    def frame(self, role: str) -> Array:
        """A matrix with a role's rotation from `frames`, and its joint's position."""
        return _placed(self.frames[role], self.at(role))

    def trunk_frame(self, other: Humanoid) -> Array:
        """Its own axes, at a point that means the same on both: between the thighs, or else the shoulders."""
        assert self.axes is not None
        places = [self._middle(pair) for pair in ("pelvis", "shoulders") if self.ratio(other, pair)]
        return _placed(self.axes, places[0] if places else self.at(next(iter(self.joints))))

    def socket(self, role: str) -> tuple[int, Array]:
        """The joint that carries a role's socket, and where that is. A hand's is in the fist, with Z past the thumb."""
        joint, side = self.joints[role if role in self.joints else self.parent(role) or ""], role.partition("_")[0]
        if not role.endswith("hand"):
            return joint, self.frame(role)
        right, forward, up = self.frames[role]
        along = right if side == "right" else -right
        place = self.at(role) + (0.8 * along - 0.25 * up) * self.length(role)
        if role not in self.joints:
            place = self.at(role) + along * 0.1 * self.length(f"{side}_lower_arm")
        elif not self.length(role):  # with no fingers, what hangs from the wrist is the artist's own grip
            while len(below := [child for child, parent in enumerate(self.parents) if parent == joint]) == 1:
                joint = below[0]
            place = self.pose[joint, 3, :3] + along * 0.28 * self.length(f"{side}_lower_arm") * (joint in self.roles)
        return joint, _placed(np.array([np.cross(along, forward), along, forward]), place)

    def _middle(self, pair: str) -> Any:
        span = self.span(*_SPANS[pair])
        return None if span is None else self.at(_SPANS[pair][0]) + span / 2

    def whole_limb(self, role: str) -> str | None:
        """The role of the limb that an upper or lower arm or leg is part of, if that limb is of one piece."""
        upper, lower = role.replace("lower", "upper"), role.replace("upper", "lower")
        return upper if upper != lower and lower in self.places and lower not in self.joints else None

    def bone(self, role: str) -> Array | None:
        """The vector from a limb's joint to the next one."""
        return self.span(role, _NEXT.get(role, ""))

    @cached_property
    def frames(self) -> dict[str, Array]:
        """For each role, the rotation from a standard figure to this one, as it stands.

        The standard figure faces +Y in a T-pose, with straight limbs and its palms down. The trunk, the shoulders
        and the feet are taken to be at ease in any rest pose, since rigs put those joints in all sorts of places.
        """
        assert self.axes is not None
        frames = dict.fromkeys(self.places, self.axes)
        for side, outward in zip(SIDES, (-1.0, 1.0), strict=True):
            self._follow(frames, [f"{side}_upper_leg", f"{side}_lower_leg"], self.axes, np.array([0, 0, -1.0]))
            out = np.array([outward, 0, 0])
            hand = self._follow(frames, [f"{side}_upper_arm", f"{side}_lower_arm"], self.axes, out)
            frames[f"{side}_hand"] = hand = self._hand(side, hand, out)
            for finger, roles in FINGERS.items():
                along = unit(np.add(out, (0, 0.8, -0.4))) if finger == "thumb" else out
                self._follow(frames, [f"{side}_{role}" for role in roles], hand, along)
        return {role: frames[role] for role in self.places}

    def _follow(self, frames: dict[str, Array], chain: list[str], frame: Array, along: Array) -> Array:
        """Bends each joint of a chain as little as brings it in line with its bone."""
        for role in chain:
            if (bone := self.bone(role)) is not None:
                frame = frame @ swing(along @ frame, bone)
            frames[role] = frame
        return frame

    def _hand(self, side: str, forearm: Array, out: Array) -> Array:
        knuckles = [role for finger in list(FINGERS.values())[1:] if (role := f"{side}_{finger[0]}") in self.joints]
        if not knuckles or f"{side}_hand" not in self.joints:
            return forearm
        along = unit(np.mean([self.at(role) for role in knuckles], axis=0) - self.at(f"{side}_hand"))
        across = self.span(knuckles[-1], knuckles[0])
        if across is None or not (up := unit(np.cross(along * out[0], across))).any():
            return forearm @ swing(out @ forearm, along)
        return np.array([along * out[0], np.cross(up, along * out[0]), up])


def _far_end(piece: Array) -> Array:
    """The middle of the far end of some points round the origin. A block that lies nearly along an axis lies on it."""
    along = unit(piece.min(axis=0) + piece.max(axis=0))
    if abs(along).max() > _UPRIGHT + 0.05:
        along = np.round(along / abs(along).max() * 0.51)
    end: Array = along * (piece @ along).max()
    return end


def _placed(rotation: Array, place: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[3, :3] = rotation, place
    return matrix


def swing(start: Array, end: Array) -> Array:
    """The least rotation that turns one direction into another, for row vectors."""
    start, end = unit(start), unit(end)
    halfway = start + end
    if halfway @ halfway < 1e-12:
        halfway = np.cross(start, np.eye(3)[abs(start).argmin()])
    halfway = unit(halfway)
    rotation: Array = (np.eye(3) - 2 * np.outer(start, start)) @ (np.eye(3) - 2 * np.outer(halfway, halfway))
    return rotation
