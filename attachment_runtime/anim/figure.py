"""A humanoid's arms and palms, measured once. It holds no node, so it keeps no level alive."""

from __future__ import annotations

from typing import NamedTuple

from panda3d.core import LMatrix4, LVecBase3, LVector3

from ..core.roles import FINGERS, SIDES
from ..rig.nodes import Node
from ..rig.skeleton import Rig
from ..rig.transforms import look_along, relative_mat, safe_inverse, unscaled
from .limb import Limb

_ARM = ("upper_arm", "lower_arm", "hand")
_CURL = (55, 70, 40)
"""Degrees by which each joint of a finger bends round a grip."""
_MIRROR = LMatrix4.scale_mat(-1, 1, 1)


class Palm(NamedTuple):
    """Where one hand holds things."""

    side: str
    at_rest: LMatrix4
    """Its place in the rest pose, in the body's space."""
    joint: int
    """What carries it: the wrist, or a prop bone beyond."""
    to_joint: LMatrix4
    """That joint's place in the space of the palm."""
    limb: Limb


class Figure:
    """The rest pose of a humanoid's arms, in the space of the body's own node. A side is "left" or "right"."""

    def __init__(self, rig: Rig, body: Node) -> None:
        self.skeleton, self.humanoid = rig.skeleton, rig.humanoid
        self.to_body = relative_mat(rig.character, body)
        self.arms = {side: [self.humanoid.joints[f"{side}_{role}"] for role in _ARM] for side in SIDES}
        """The shoulder, elbow and wrist."""
        fists = {side: rig.role_socket(f"role:{side}_hand") for side in SIDES}
        self.fists = {side: unscaled(at[1] * self.rest(at[0])) for side, at in fists.items() if at}
        """Where the grip of a weapon goes, by the shape of the hand."""
        shoulder, elbow, wrist = (self.rest(joint).get_row3(3) for joint in self.arms["right"])
        self.reach = (elbow - shoulder).length() + (wrist - elbow).length()
        """The length of an arm."""

    @classmethod
    def of(cls, rig: Rig | None, body: Node) -> Figure | None:
        """The figure of a rig, or None unless it is a humanoid with two arms."""
        if rig and rig.humanoid and all(f"{side}_{role}" in rig.humanoid.joints for side in SIDES for role in _ARM):
            return cls(rig, body)
        return None

    def rest(self, joint: int) -> LMatrix4:
        """A joint's transform in the rest pose."""
        return self.skeleton.shown_rest[joint] * self.to_body

    def is_at_wrist(self, side: str, palm: LMatrix4) -> bool:
        """Whether a hand's socket is simply its wrist joint, and so says nothing about where the fist is."""
        return (self.rest(self.arms[side][2]).get_row3(3) - palm.get_row3(3)).length() < 0.001 * self.reach

    def mirrored(self, palm: LMatrix4) -> LMatrix4:
        """The same place in the other hand."""
        left, right = (self.rest(self.arms[side][0]).get_row3(3) for side in SIDES)
        plane = look_along((left + right) / 2, right - left, LVector3(0, 0, 1))
        return _MIRROR * palm * safe_inverse(plane) * LMatrix4.scale_mat(1, -1, 1) * plane

    def curls(self, side: str) -> dict[int, LMatrix4]:
        """For each finger joint, the turn from rest that closes it round a grip."""
        (back, along, thumbward), joints = (self.fists[side].get_row3(row) for row in range(3)), self.humanoid.joints
        outward = 1 if side == "right" else -1
        swings: dict[int, tuple[float, LVecBase3]] = {}
        for finger, roles in FINGERS.items():
            chain = [joints[f"{side}_{role}"] for role in roles if f"{side}_{role}" in joints]
            if finger != "thumb":
                swings |= {joint: (angle, thumbward * outward) for joint, angle in zip(chain, _CURL, strict=False)}
            elif chain[1:]:  # it lies forward along the grip, below the line of sight
                now = LVector3(self.rest(chain[-1]).get_row3(3) - self.rest(chain[0]).get_row3(3)).normalized()
                wanted = LVector3(along - back * (0.6 * outward) + thumbward * 0.2).normalized()
                swings[chain[0]] = now.angle_deg(wanted), now.cross(wanted)
        return {
            joint: LMatrix4.rotate_mat(angle, safe_inverse(self.rest(joint)).xform_vec(LVector3(axis)))
            for joint, (angle, axis) in swings.items()
            if axis.length()
        }
