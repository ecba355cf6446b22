"""Where first-person hands are, in the camera's space. It is all worked out from the state, so it needs no clips."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import cos, exp, sin
from typing import Any

from panda3d.core import LMatrix4, LVector3, TransformState

from ..anim.blending import ease, mix
from ..rig.nodes import ONE, ZERO, Node, Triple, offset, tight_bounds
from ..rig.transforms import safe_inverse, unscaled
from ..weapons.play import WeaponActor, WeaponCharComponent
from ..weapons.play.handling import Handling
from .build_view import EYE, RELOAD_HAND, SUPPORT_HAND, BuildView

Pose = tuple[Triple, Triple]
_EMPTY_HANDS = Handling(aim_time=0.2)
_AT_EASE: Pose = (0.14, 0.4, -0.06), (2, 0, 0)
"""Of the top of a gun, over its grip."""
_BLADE: Pose = (0.26, 0.54, -0.2), (15, -22, -10)
_LOWERED: Pose = (0.24, 0.22, -0.52), (20, -55, 0)
_RELOADING: Pose = (-0.01, 0.05, 0.09), (16, 14, 28)
_SWING: dict[float, Pose] = {
    0: (ZERO, ZERO),
    0.25: ((0.02, 0, 0.12), (-20, 25, 35)),
    0.45: ((-0.16, 0.1, 0.06), (10, -50, 40)),
    0.65: ((-0.42, 0, -0.08), (70, -60, 30)),
    1: (ZERO, ZERO),
}
_EYE_RELIEF = 0.2
_CHANGE_GRIP, _CHANGE_SIGHT = 0.2, 0.15


class _Glide:
    """Follows a goal exactly, but takes some seconds to pass from one goal to the next."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._elapsed = seconds, seconds
        self._name: object = None
        self._start = self._now = LMatrix4()

    def to(self, name: object, goal: LMatrix4, dt: float, at_once: bool) -> LMatrix4:
        if name != self._name:
            self._start, self._elapsed = self._now, self._seconds if self._name is None else 0.0
            self._name = name
        self._elapsed += self._seconds if at_once else dt
        self._now = (
            goal if self._elapsed >= self._seconds else mix(self._start, goal, ease(self._elapsed / self._seconds))
        )
        return self._now


class Stance:
    """Lengths are in metres."""

    def __init__(self, character: WeaponCharComponent, left_handed: bool) -> None:
        self._character, self._sides = character, (-1, 1) if left_handed else (1, -1)
        self.aim = 0.0
        self._dt = self._reload = self._stride = self._pace = self._strength = 0.0
        self._lag, self._kicks = LVector3(), [0.0, 0.0]
        self._camera: TransformState | None = None
        self._sight, self._grip = _Glide(_CHANGE_SIGHT), _Glide(_CHANGE_GRIP)
        self._measured = lru_cache(maxsize=None)(self._measure)
        self.length = lru_cache(maxsize=None)(_length)

    def measure_again(self) -> None:
        """Call when a weapon's parts have changed."""
        self._measured.cache_clear()
        self.length.cache_clear()

    def kick(self, weapon: WeaponActor) -> None:
        hand = int(weapon is self._character.off_hand)
        self._kicks[hand] = min(self._kicks[hand] + weapon.handling.recoil / 50, 3.0)

    def advance(self, dt: float, camera: TransformState, strength: float) -> None:
        character, before = self._character, self._camera or camera
        weapon, _, phase = character.hands[0]
        self._dt, self._camera, self._strength = dt, camera, strength
        reloading = bool(weapon and weapon.gameplay.reloading)
        handling = weapon.handling if weapon else _EMPTY_HANDS
        aiming = character.aiming and phase == "ready" and not reloading
        self.aim = _approach(self.aim, aiming, dt / max(handling.aim_time, 1e-6))
        self._reload = _approach(self._reload, reloading, dt / 0.25)
        if dt > 0:
            turns = before.invert_compose(camera).get_hpr()
            # A heavier weapon trails farther behind a turn, and for longer.
            inertia = min(0.04 + 0.015 * handling.weight, 0.25)
            trail = LVector3(*(max(-8.0, min(8.0, -0.25 * inertia * turn / dt)) for turn in turns))
            self._lag += (trail - self._lag) * (1 - exp(-dt / inertia))
            speed = min((camera.get_pos() - before.get_pos()).length() / abs(camera.get_scale().x) / dt, 6.0)
            self._pace += (speed - self._pace) * (1 - exp(-8 * dt))
            self._stride += dt * (3 + self._pace)

    def palms(self, views: Sequence[BuildView[Any] | None], holders: Sequence[Node], shift: Pose) -> list[LMatrix4]:
        """Put each hand's holder in its place, and return the place of each palm."""
        palms = [self._hand(hand, views[hand], holders[hand], shift) for hand in (0, 1)]
        for holder, palm in zip(holders, palms, strict=True):
            holder.set_mat(palm)
        self._kicks = [kick * exp(-14 * self._dt) for kick in self._kicks]
        (weapon, raised, _), view, grip = self._character.hands[0], views[0], None
        if weapon and view and not views[1]:
            if not weapon.gameplay.reloading:
                grip = self._measured(view, holders[0], SUPPORT_HAND, None)
            elif place := view.locate(RELOAD_HAND, holders[0]):
                grip = unscaled(place.get_mat())
        goal = palms[1] * safe_inverse(palms[0]) if grip is None else grip
        name = grip is not None and (self._character.reloading, view and view.build.parts.placements)
        return [palms[0], self._grip.to(name, goal, self._dt, at_once=raised < 0.2) * palms[0]]

    def _hand(self, hand: int, view: BuildView[Any] | None, holder: Node, shift: Pose) -> LMatrix4:
        (weapon, raised, _), side = self._character.hands[hand], self._sides[hand]
        lowered = _matrix(_LOWERED, side)
        if weapon is None or view is None:
            return lowered
        gameplay, aim = weapon.gameplay, ease(self.aim) * (hand == 0)
        if gameplay.capacity:
            place, top = _matrix(_AT_EASE, side), self._measured(view, holder, EYE, "")
            place *= LMatrix4.translate_mat(0, 0, -top.get_cell(3, 2)) if top else LMatrix4.ident_mat()
        else:
            place, aim = _matrix(_BLADE, side), 0.0
        place = _moved(place, _matrix(shift, 1))
        if hand == 0 and (eye := self._measured(view, holder, EYE, gameplay.sight)):
            aimed = self._sight.to((weapon, gameplay.sight), safe_inverse(eye), self._dt, at_once=not aim)
            place = aimed if aim == 1 else mix(place, aimed, aim) if aim else place
        if hand == 0 and self._reload:
            place = _moved(place, mix(LMatrix4.ident_mat(), _matrix(_RELOADING, side), ease(self._reload)))
        elif gameplay.reloading and hand:
            raised = abs(1 - 2 * gameplay.reload_progress)
        if (progress := gameplay.attack_progress) is not None:
            start, end = next(pair for pair in pairwise(_SWING) if progress <= pair[1])
            keys = (_matrix(_SWING[time], side) for time in (start, end))
            place = _moved(place, mix(next(keys), next(keys), (progress - start) / (end - start)))
        place = _moved(place, _matrix(self._shake(hand, self._strength * (1 - 0.75 * aim)), 1))
        return place if raised == 1 else mix(lowered, place, ease(raised))

    def _shake(self, hand: int, size: float) -> Pose:
        kick, bob, (heading, pitch, _) = self._kicks[hand] * size, 0.002 * self._pace * size, self._lag * size
        x, z = bob * sin(self._stride) - 0.002 * heading, bob * cos(2 * self._stride) / 2 + 0.002 * pitch
        return (x, -0.03 * kick, z), (heading / 2, pitch / 2 + 2.5 * kick, -heading / 2)

    def _measure(self, view: BuildView[Any], holder: Node, socket: str, path: str | None) -> LMatrix4 | None:
        """A socket as the part in `path` has it, or with None the whole build. A missing eye is made up."""
        place = view.locate(socket, holder) if path is None else view.socket_transform(socket, path, holder)
        part = view.component(path or "") if place is None and socket == EYE else None
        if part and (bounds := tight_bounds(part.node, holder)):
            low, high = bounds
            if path:  # behind the upper half of a sight, or else over the top of the weapon
                place = offset(((low.x + high.x) / 2, low.y - _EYE_RELIEF, (low.z + 2 * high.z) / 3), ZERO, ONE)
            else:
                place = offset((0, -_EYE_RELIEF, high.z + 0.01), ZERO, ONE)
        return None if place is None else unscaled(place.get_mat())


def _matrix(pose: Pose, side: int) -> LMatrix4:
    (x, y, z), (h, p, r) = pose
    return LMatrix4(TransformState.make_pos_hpr((x * side, y, z), (h * side, p, r * side)).get_mat())


def _length(view: BuildView[Any]) -> float:
    bounds = tight_bounds(view.root.node, view.root.node)
    return max(bounds[1] - bounds[0]) if bounds else 0.0


def _moved(place: LMatrix4, by: LMatrix4) -> LMatrix4:
    """Turned about its own origin, and shifted along the camera's axes."""
    moved = by * place
    moved.set_row(3, place.get_row3(3) + by.get_row3(3))
    return moved


def _approach(value: float, rising: bool, step: float) -> float:
    return min(1.0, value + step) if rising else max(0.0, value - step)
