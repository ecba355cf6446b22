"""Two-bone inverse kinematics: an arm, or a leg, that puts its last joint on a goal."""

from __future__ import annotations

from itertools import pairwise
from math import sqrt
from typing import Any

from panda3d.core import LMatrix4, LQuaternion, LVector3, look_at

from ..content import AttachmentError
from ..core.roles import ARM, LEG
from ..rig.skeleton import Rig
from ..rig.transforms import safe_inverse
from .blending import mix
from .pose import Pose

_ORIGIN, _Y, _Z = LVector3(), LVector3(0, 1, 0), LVector3(0, 0, 1)
_SAG = 0.6
"""How much an elbow hangs down as the arm swings away from its animation."""


class Limb:
    """The shoulder, elbow and wrist above a joint. `to_model` takes the character's space to one with +Z up.

    What reaches the goal is the joint `end`, or a place at `offset` from it, such as the middle of a fist.
    """

    def __init__(self, rig: Rig, end: int, to_model: LMatrix4, offset: LMatrix4 | None = None) -> None:
        self.end, self._offset = end, offset
        self.shoulder, self.elbow, self.wrist = _find_joints(rig, end)
        humanoid, rest, from_model = rig.humanoid, rig.skeleton.shown_rest, safe_inverse(to_model)
        forward, up = -from_model.xform_vec(_Y).normalized(), from_model.xform_vec(_Z).normalized()  # as glTF stands
        if humanoid.axes is not None:
            forward, up = LVector3(*humanoid.axes[1]), LVector3(*humanoid.axes[2])
        shoulder, elbow, wrist = (rest[joint].get_row3(3) for joint in (self.shoulder, self.elbow, self.wrist))
        is_leg = humanoid.roles.get(self.elbow, "").endswith("leg")
        bend = (elbow - shoulder).normalized() - (wrist - elbow).normalized() + forward * (0.05 if is_leg else -0.05)
        self._rest_pole = safe_inverse(rest[self.shoulder]).xform_vec(bend)
        """The way that the elbow points at rest, in the shoulder's space. A straight limb does not show that."""
        self._sag = up * (0 if is_leg else -_SAG)

    def reach(self, pose: Pose, goal: LMatrix4, weight: float, turn: bool) -> None:
        """Bend the limb so that its end goes to `goal`, which is in the character's space.

        `weight` blends from the animation, at 0, to the goal, at 1. With `turn`, the end takes the goal's axes too.
        """
        net, local = pose.net, pose.local
        upper, lower, hand, end = net(self.shoulder), net(self.elbow), net(self.wrist), net(self.end)
        if self._offset is not None:
            end = self._offset * end
        if not turn:
            hand = end  # the wrist keeps its animation, so the forearm reaches as far as this
        shoulder, elbow, place = upper.get_row3(3), lower.get_row3(3), goal.get_row3(3)
        first, second = LVector3(elbow - shoulder), LVector3(hand.get_row3(3) - elbow)
        a, b = first.length(), second.length()
        wanted = LMatrix4(hand)
        wanted.set_row(3, hand.get_row3(3) - end.get_row3(3))  # measured from the end, so that it turns about that
        if turn:
            wanted *= _rotation_between(end.xform_vec(_Y), end.xform_vec(_Z), goal.xform_vec(_Y), goal.xform_vec(_Z))
        if turn and self.end != self.wrist and (wanted.get_row3(3) + place - shoulder).length() > a + b:
            wanted *= _turn_into_reach(LVector3(wanted.get_row3(3)), LVector3(shoulder - place), a + b)
        wanted.set_row(3, wanted.get_row3(3) + place)
        if weight < 1:
            wanted = mix(hand, wanted, weight)

        aim, was = LVector3(wanted.get_row3(3) - shoulder), first + second
        distance = aim.length()
        if not (a and b and aim.normalize() and was.normalize()):
            return

        # The elbow keeps the side that the animator gave it, carried along with the swing of the arm.
        side = first - was * first.dot(was)
        if (straight := 0.05 - side.length() / a) > 0:
            side += upper.xform_vec(self._rest_pole).normalized() * (a * straight * 2)
            side -= was * side.dot(was)
        side.normalize()
        hinge, alike = side.cross(was), was.dot(aim)
        side -= (was + aim) * (side.dot(aim) / (1.0001 + alike))
        side += self._sag * min(1.0, 2 - 2 * alike)
        new_first, new_second, new_hinge = solve_two_bones(a, b, aim, distance, side)

        swing = _rotation_between(first, hinge, new_first, new_hinge)
        bend = _rotation_between(second, hinge, new_second, new_hinge)
        changes = (
            (self.shoulder, _reoriented(local(self.shoulder), upper * swing, upper)),
            (self.elbow, _reoriented(local(self.elbow), lower * bend, lower * swing)),
            (self.wrist, _reoriented(local(self.wrist), wanted, hand * bend)),
        )
        for joint, matrix in changes if turn else changes[:2]:
            pose.set_local(joint, matrix)


def solve_two_bones(a: float, b: float, aim: Any, distance: float, pole: Any) -> tuple[LVector3, LVector3, LVector3]:
    """The IK solver. Two bones of lengths `a` and `b` reach as near as they can to `distance` along the unit `aim`.

    The joint between them bends towards `pole`. Returns each bone as a vector, and the axis of that joint.
    """
    distance = min(max(distance, abs(a - b) + 1e-4 * a), a + b)
    hinge = pole.cross(aim).normalized()
    along = (a * a - b * b + distance * distance) / (2 * distance)
    first = aim * along + aim.cross(hinge) * sqrt(max(0.0, a * a - along * along))
    return first, aim * distance - first, hinge


def _turn_into_reach(wrist: LVector3, shoulder: LVector3, reach: float) -> LMatrix4:
    """The least rotation of a hand about its prop bone that brings the wrist within `reach` of the shoulder.

    Both vectors start at the prop bone. A weapon's position matters more than its angle.
    """
    hand, far, axis = wrist.length(), shoulder.length(), wrist.cross(shoulder)
    if not axis.normalize():
        return LMatrix4.ident_mat()
    cosine = max(-1.0, min(1.0, (hand * hand + far * far - reach * reach) / (2 * hand * far)))
    return _rotation_between(wrist, axis, shoulder * cosine + shoulder.cross(axis) * sqrt(1 - cosine * cosine), axis)


def _reoriented(local: LMatrix4, wanted: LMatrix4, present: LMatrix4) -> LMatrix4:
    """The local transform that gives a joint other net axes. It needs no parent, so twist joints may lie between."""
    change = wanted * safe_inverse(present)
    change.set_row(3, _ORIGIN)
    return change * local


def _rotation_between(direction: Any, axis: Any, new_direction: Any, new_axis: Any) -> LMatrix4:
    """The rotation that takes one direction, and an axis across it, to another pair."""
    before, after = LQuaternion(), LQuaternion()  # `look_at` is four times as quick with these as with matrices
    look_at(before, direction, axis)
    look_at(after, new_direction, new_axis)
    (before.conjugate() * after).extract_to_matrix(turn := LMatrix4())
    return turn


def _find_joints(rig: Rig, end: int) -> tuple[int, int, int]:
    """The shoulder, elbow and wrist above `end`.

    A humanoid's are found by role, which skips twist joints. On any other creature, the nearest two long bones do.
    """
    skeleton, chain = rig.skeleton, [end]
    while (parent := skeleton.parents[chain[-1]]) is not None:
        chain.append(parent)
    if len(chain) < 3:
        raise AttachmentError(f'"{skeleton.names[end]}" cannot hold: it needs an elbow and a shoulder above it.')
    roles = {rig.humanoid.roles.get(joint, "").partition("_")[2]: joint for joint in chain}
    for upper, lower, last in ARM[1:], LEG[:3]:
        if upper in roles and roles.get(lower, end) != end:
            return roles[upper], roles[lower], roles.get(last, end)
    places = [skeleton.shown_rest[joint].get_row3(3) for joint in chain[:6]]
    pairs = list(map(min, pairwise((above - below).length() for below, above in pairwise(places))))
    wrist = next(step for step, length in enumerate(pairs) if length >= 0.6 * max(pairs))
    return chain[wrist + 2], chain[wrist + 1], chain[wrist]
