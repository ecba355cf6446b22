"""Chains of bones that swing, simulated in the space of whatever carries them."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, cos
from typing import Any, NamedTuple

from panda3d.core import LMatrix4, LPoint3, LQuaternion, LVector3

from ..rig.transforms import inverse, safe_inverse
from .blending import mix

_RATE, _MAX_STEPS = 60, 6
"""The fewest steps in a second, and the most in a frame. In a longer frame than that allows, springs slow down."""
_JUMP, _MAX_SPEED, _SNAP, _MAX_SPIN = 0.5, 30.0, 0.8, 10.0
"""An anchor has teleported if it moves more than `_JUMP` metres plus `_MAX_SPEED` a second in one frame, or turns more
than `_SNAP` radians plus `_MAX_SPIN` a second. Its springs then go with it without swinging."""


class Capsule(NamedTuple):
    """A collider: all that is within `radius` of a line segment."""

    start: LPoint3
    end: LPoint3
    radius: float

    def nearest(self, point: LPoint3) -> LPoint3:
        """The point of its segment that is nearest to another."""
        along = self.end - self.start
        share = along.dot(point - self.start) / (along.length_squared() or 1.0)
        return self.start if share <= 0 else self.end if share >= 1 else self.start + along * share


class SpringParams(NamedTuple):
    """How a bone swings, in VRM's terms.

    `stiffness` and `gravity` are accelerations divided by 60. `drag` is the share of its speed that it loses in a
    sixtieth of a second, and `radius` how far it keeps from colliders.
    """

    stiffness: float
    drag: float
    gravity: tuple[float, float, float]
    radius: float


class SpringBone:
    """One swinging bone. `head` and `tail` are its ends at rest; it turns about its head, which its parent carries."""

    def __init__(self, head: LPoint3, tail: LPoint3, parent: SpringBone | None, params: SpringParams) -> None:
        self.rest_head, self.rest_tail, self.parent, self.params = head, tail, parent, params
        self.direction, self.length = (tail - head).normalized(), (tail - head).length()
        self.offset = head - parent.rest_head if parent else LVector3()
        self.reach: float = self.length + (parent.reach - parent.length + self.offset.length() if parent else 0.0)
        self.root: SpringBone = parent.root if parent else self
        self.obstacles: list[tuple[int, float, float]] = []
        """For each collider that it avoids: its index, a factor on its radius, and how far along the bone to test."""
        self.outward: LVector3 | None = None
        """If it lies against something, the one side that it can swing to."""
        self.rest()

    def rest(self) -> None:
        self.head, self.tail = self.rest_head, self.rest_tail
        self.speed, self.turn = LVector3(), LQuaternion.ident_quat()

    @property
    def change(self) -> LMatrix4:
        """The transform from its rest position to its current one."""
        self.turn.extract_to_matrix(matrix := LMatrix4())
        matrix.set_row(3, self.head - self.turn.xform(self.rest_head))
        return matrix


class SpringSolver:
    """Simulates the bones that hang from one anchor. `bones` lists parents before their children."""

    def __init__(self) -> None:
        self.bones: list[SpringBone] = []
        self._to_center: LMatrix4 | None = None

    def rest(self) -> None:
        self._to_center = None
        for bone in self.bones:
            bone.rest()

    def step(
        self, to_world: LMatrix4, seconds: float, capsules: Sequence[Capsule], center: LMatrix4 | None = None
    ) -> None:
        """`to_world` is where the anchor is now, and the capsules are in the world.

        If there is a `center`, also in the world, only the anchor's motion relative to that makes the bones swing.
        """
        before, self._to_center = self._to_center, to_world if center is None else to_world * safe_inverse(center)
        before = to_world if before is None else before if center is None else before * center
        if (from_world := inverse(to_world)) is None:
            return
        units = from_world.get_row3(0).length()
        steps = max(1, min(_MAX_STEPS, ceil(seconds * _RATE - 0.05)))
        step = min(seconds / steps, 1.05 / _RATE)
        carry = LMatrix4.ident_mat() if _is_teleport(before, to_world, min(seconds, 0.1)) else before * from_world
        if steps > 1:
            carry = mix(LMatrix4.ident_mat(), carry, step / seconds)
        point = from_world.xform_point
        near = [Capsule(LPoint3(point(a)), LPoint3(point(b)), radius * units) for a, b, radius in capsules]
        forces = {
            params: (
                (1 - params.drag) ** (step * _RATE),
                params.stiffness * units * _RATE * step,
                LVector3(from_world.xform_vec(params.gravity)) * (_RATE * step),
            )
            for params in {bone.params for bone in self.bones}
        }
        roots = (bone for bone in self.bones if bone.parent is None)
        gaps = {root: [(each.nearest(root.head) - root.head).length() for each in near] for root in roots}
        for _ in range(steps):
            for bone in self.bones:
                gap, margin = gaps[bone.root], bone.params.radius * units
                within = [
                    (near[number], radius, bone.length * along)
                    for number, share, along in bone.obstacles
                    if gap[number] < bone.reach + (radius := (near[number].radius + margin) * share)
                ]
                _advance(bone, carry, step, *forces[bone.params], within)


def _is_teleport(before: LMatrix4, now: LMatrix4, seconds: float) -> bool:
    alike = min(before.get_row3(axis).normalized().dot(now.get_row3(axis).normalized()) for axis in range(3))
    way = (now.get_row3(3) - before.get_row3(3)).length()
    return way > _JUMP + _MAX_SPEED * seconds or alike < cos(_SNAP + _MAX_SPIN * seconds)


def _advance(
    bone: SpringBone,
    carry: LMatrix4,
    step: float,
    damping: float,
    pull: float,
    fall: LVector3,
    obstacles: list[tuple[Capsule, float, float]],
) -> None:
    """Move a bone by one step, and push it out of its obstacles.

    `carry` takes the anchor's space of the last step to that of this one, which is what gives the bone inertia.
    """
    parent: Any = bone.parent  # Panda3D's stubs lose the class of a vector that is turned
    aim = bone.direction
    if parent is not None:
        bone.head, aim = parent.head + parent.turn.xform(bone.offset), parent.turn.xform(aim)
    head, was = bone.head, LPoint3(carry.xform_point(bone.tail))
    direction = was + (LVector3(carry.xform_vec(bone.speed)) * damping + aim * pull + fall) * step - head
    if not direction.normalize():
        direction = aim
    bone.speed, free = (head + direction * bone.length - was) / step, direction
    if bone.outward is not None and (inward := bone.outward.dot(direction - aim)) < 0:
        direction = (direction - bone.outward * inward).normalized()
    for capsule, radius, along in obstacles:
        for _ in range(3):  # keeping its length may take it a little way back in
            point = head + direction * along
            away = point - (axis := capsule.nearest(point))
            if away.length() >= radius * 0.995 or not away.normalize():
                break
            direction = (axis + away * radius - head).normalized()
    if direction is not free:  # it stops against what it met, and does not bounce
        pushed = (direction - free).normalized()
        bone.speed -= pushed * min(0.0, pushed.dot(bone.speed))
    bone.tail = head + direction * bone.length
    turn = LQuaternion(1 + aim.dot(direction), aim.cross(direction))
    if turn.normalize():
        bone.turn = turn if parent is None else parent.turn * turn
