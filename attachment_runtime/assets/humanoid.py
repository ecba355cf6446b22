"""A skeleton seen as a human figure: its joints by role, and axes for each that mean the same on every rig."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.names import find_name
from ..core.roles import ARM, FINGERS, LEG, SIDES, TORSO, find_role
from .recognition import recognise

Array = NDArray[np.float64]

LIMBS = [tuple(f"{side}_{role}" for role in limb) for side in SIDES for limb in (ARM, LEG)]
DIGITS = [tuple(f"{side}_{role}" for role in finger) for side in SIDES for finger in FINGERS.values()]
_NEXT = {role: after for chain in (*LIMBS, *DIGITS) for role, after in pairwise(chain)}
_UPRIGHT = 0.85  # the cosine of about 30 degrees


def read_roles(tag: str) -> dict[str, str]:
    """The joint names in a `ROLES_TAG`. Any file can carry one, so what makes no sense in it is left out."""
    try:
        pairs = json.loads(tag).items()
    except (ValueError, AttributeError, RecursionError):
        return {}
    return {role: joint for name, joint in pairs if (role := find_role(name)) and isinstance(joint, str)}


class Humanoid:
    """`pose` has each joint's matrix in the space of its model, for row vectors. `known` is joint names by role."""

    def __init__(
        self, names: Sequence[str], parents: Sequence[int | None], pose: Array, known: Mapping[str, str]
    ) -> None:
        self.names, self.parents, self.pose = names, parents, pose
        index = {name: joint for joint, name in enumerate(names)}
        given = {role: joint for role, name in known.items() if (joint := find_name(index, name)) is not None}
        self.joints = recognise(names, parents, pose[:, 3, :3].tolist(), given)
        """The index of the joint that has each role."""
        self.roles = {joint: role for role, joint in self.joints.items()}

    def __bool__(self) -> bool:
        """Whether enough was recognised to tell which way it faces."""
        return self.axes is not None

    @property
    def named(self) -> dict[str, str]:
        """The names of its joints by role. It is empty if this is no humanoid."""
        return {role: self.names[joint] for role, joint in self.joints.items()} if self else {}

    def at(self, role: str) -> Array:
        place: Array = self.pose[self.joints[role], 3, :3]
        return place

    def span(self, first: str, second: str) -> Array | None:
        """From one joint to another, if it has both and they lie apart."""
        if first in self.joints and second in self.joints and (step := self.at(second) - self.at(first)).any():
            return step
        return None

    @cached_property
    def axes(self) -> Array | None:
        """Its right, forward and up."""
        pairs = (self.span(f"left_{role}", f"right_{role}") for role in ("upper_leg", "upper_arm"))
        right = next((pair for pair in pairs if pair is not None), None)
        trunk = [role for role in (*TORSO, "neck", "head") if role in self.joints]
        leg = self.span("left_lower_leg", "left_upper_leg")
        up = self.span(trunk[0], trunk[-1]) if trunk[1:] else leg
        if right is None or up is None or not trunk or (leg is not None and unit(leg) @ unit(up) < 0.5):
            return None  # the last is an animal on four legs
        up = unit(up)
        if abs(up).max() > _UPRIGHT:  # it stands on one of the model's planes, however it stoops
            up = np.round(up / abs(up).max() * 0.51)
        forward = unit(np.cross(up, right))
        return np.array([np.cross(forward, up), forward, up]) if forward.any() else None

    def bone(self, role: str) -> Array | None:
        """From a limb's joint to the next."""
        return self.span(role, _NEXT.get(role, ""))

    @cached_property
    def frames(self) -> dict[str, Array]:
        """For each role, the rotation from a standard figure to this one, as it stands.

        The standard figure faces +Y in a T-pose, with straight limbs and its palms down. The trunk, the shoulders
        and the feet are taken to be at ease in any rest pose, since rigs put those joints in all sorts of places.
        """
        assert self.axes is not None
        frames = dict.fromkeys(self.joints, self.axes)
        for side, outward in zip(SIDES, (-1.0, 1.0), strict=True):
            self._follow(frames, [f"{side}_upper_leg", f"{side}_lower_leg"], self.axes, np.array([0, 0, -1.0]))
            out = np.array([outward, 0, 0])
            hand = self._follow(frames, [f"{side}_upper_arm", f"{side}_lower_arm"], self.axes, out)
            frames[f"{side}_hand"] = hand = self._hand(side, hand, out)
            for finger, roles in FINGERS.items():
                along = unit(np.add(out, (0, 0.8, -0.4))) if finger == "thumb" else out
                self._follow(frames, [f"{side}_{role}" for role in roles], hand, along)
        return {role: frames[role] for role in self.joints}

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


def unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1.0)


def swing(start: Array, end: Array) -> Array:
    """The least rotation that turns one direction into another, for row vectors."""
    start, end = unit(start), unit(end)
    halfway = start + end
    if halfway @ halfway < 1e-12:
        halfway = np.cross(start, np.eye(3)[abs(start).argmin()])
    halfway = unit(halfway)
    return (np.eye(3) - 2 * np.outer(start, start)) @ (np.eye(3) - 2 * np.outer(halfway, halfway))
