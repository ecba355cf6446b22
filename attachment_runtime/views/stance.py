"""Where first-person hands are, in the camera's space. It is all worked out from the state, so it needs no clips."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from panda3d.core import LMatrix4, TransformState

from ..anim.blending import Crossfade, approach, ease, mix
from ..anim.sway import Sway
from ..content import Catalog
from ..rig.nodes import ONE, ZERO, Node, Triple, offset, tight_bounds
from ..rig.transforms import safe_inverse, unscaled
from ..weapons.play import WeaponActor, WeaponCharComponent
from ..weapons.play.handling import handling_of
from .build_view import EYE, RELOAD_HAND, SUPPORT_HAND, BuildView

PosHpr = tuple[Triple, Triple]
"""A position in metres, and a heading, pitch and roll, for a right hand."""
_HIP: PosHpr = (0.14, 0.4, -0.06), (2, 0, 0)
"""Where the top of a gun goes, above its grip, while it is not aimed."""
_BLADE: PosHpr = (0.26, 0.54, -0.2), (15, -22, -10)
_LOWERED: PosHpr = (0.24, 0.22, -0.52), (20, -55, 0)
_RELOADING: PosHpr = (-0.01, 0.05, 0.09), (16, 14, 28)
_SWING: dict[float, PosHpr] = {
    0: (ZERO, ZERO),
    0.25: ((0.02, 0, 0.12), (-20, 25, 35)),
    0.45: ((-0.16, 0.1, 0.06), (10, -50, 40)),
    0.65: ((-0.42, 0, -0.08), (70, -60, 30)),
    1: (ZERO, ZERO),
}
"""The keys of a melee attack, by its progress."""
_EYE_RELIEF = 0.2
"""Metres from the eye to a sight that has no eye socket."""
_CHANGE_GRIP, _CHANGE_SIGHT, _EMPTY_AIM_TIME = 0.2, 0.15, 0.2
"""Seconds."""


class Stance:
    """Works out where a character's hands and weapons go in front of the camera, in metres."""

    def __init__(self, character: WeaponCharComponent, catalog: Catalog, left_handed: bool) -> None:
        self._character, self._catalog, self._sides = character, catalog, (-1, 1) if left_handed else (1, -1)
        self.aim = 0.0
        """How far the sight has come to the eye, from 0 to 1."""
        self._dt = self._reload = self._strength = 0.0
        self._sway, self._sight, self._grip = Sway(), Crossfade(_CHANGE_SIGHT), Crossfade(_CHANGE_GRIP)
        self._measured = lru_cache(maxsize=None)(self._measure)
        self.length = lru_cache(maxsize=None)(_length)

    def measure_again(self) -> None:
        """Call when a weapon's parts have changed."""
        self._measured.cache_clear()
        self.length.cache_clear()

    def kick(self, weapon: WeaponActor) -> None:
        """Call when a weapon fires."""
        self._sway.kick(int(weapon is self._character.off_hand), handling_of(weapon.build, self._catalog).recoil)

    def advance(self, dt: float, camera: TransformState, strength: float) -> None:
        """Move on by one frame. `strength` multiplies sway, bob and kick."""
        weapon, _, phase = self._character.hands[0]
        self._dt, self._strength = dt, strength
        reloading = bool(weapon and weapon.gameplay.reloading)
        handling = handling_of(weapon.build if weapon else None, self._catalog)
        aiming = self._character.aiming and phase == "ready" and not reloading
        self.aim = approach(self.aim, aiming, dt / max(handling.aim_time if weapon else _EMPTY_AIM_TIME, 1e-6))
        self._reload = approach(self._reload, reloading, dt / 0.25)
        self._sway.advance(dt, camera, handling.weight)

    def palms(self, views: Sequence[BuildView[Any] | None], holders: Sequence[Node], shift: PosHpr) -> list[LMatrix4]:
        """Put each hand's holder in its place, and return the place of each palm."""
        palms = [self._hand(hand, views[hand], holders[hand], shift) for hand in (0, 1)]
        for holder, palm in zip(holders, palms, strict=True):
            holder.set_mat(palm)
        self._sway.recover(self._dt)
        (weapon, raised, _), view, grip = self._character.hands[0], views[0], None
        if weapon and view and not views[1]:
            if not weapon.gameplay.reloading:
                grip = self._measured(view, holders[0], SUPPORT_HAND, None)
            elif place := view.locate(RELOAD_HAND, holders[0]):
                grip = unscaled(place.get_mat())
        goal = palms[1] * safe_inverse(palms[0]) if grip is None else grip
        name = grip is not None and (self._character.reloading, view and view.build.parts.placements)
        return [palms[0], self._grip.follow(name, goal, self._dt, at_once=raised < 0.2) * palms[0]]

    def _hand(self, hand: int, view: BuildView[Any] | None, holder: Node, shift: PosHpr) -> LMatrix4:
        """Where one hand holds its weapon: at the hip, then aimed, reloading, swinging, swaying and lowered."""
        (weapon, raised, _), side = self._character.hands[hand], self._sides[hand]
        lowered = _matrix(_LOWERED, side)
        if weapon is None or view is None:
            return lowered
        gameplay, aim = weapon.gameplay, ease(self.aim) * (hand == 0)
        if gameplay.capacity:
            place, top = _matrix(_HIP, side), self._measured(view, holder, EYE, "")
            place *= LMatrix4.translate_mat(0, 0, -top.get_cell(3, 2)) if top else LMatrix4.ident_mat()
        else:
            place, aim = _matrix(_BLADE, side), 0.0
        place = _moved(place, _matrix(shift, 1))
        if hand == 0 and (eye := self._measured(view, holder, EYE, gameplay.sight)):
            aimed = self._sight.follow((weapon, gameplay.sight), safe_inverse(eye), self._dt, at_once=not aim)
            place = aimed if aim == 1 else mix(place, aimed, aim) if aim else place
        if hand == 0 and self._reload:
            place = _moved(place, mix(LMatrix4.ident_mat(), _matrix(_RELOADING, side), ease(self._reload)))
        elif gameplay.reloading and hand:
            raised = abs(1 - 2 * gameplay.reload_progress)
        if (progress := gameplay.attack_progress) is not None:
            start, end = next(pair for pair in pairwise(_SWING) if progress <= pair[1])
            keys = (_matrix(_SWING[time], side) for time in (start, end))
            place = _moved(place, mix(next(keys), next(keys), (progress - start) / (end - start)))
        place = _moved(place, _matrix(self._sway.offset(hand, self._strength * (1 - 0.75 * aim)), 1))
        return place if raised == 1 else mix(lowered, place, ease(raised))

    def _measure(self, view: BuildView[Any], holder: Node, socket: str, path: str | None) -> LMatrix4 | None:
        """A socket of the part at `path`, or with None of the whole build. A missing eye socket is estimated."""
        place = view.locate(socket, holder) if path is None else view.socket_transform(socket, path, holder)
        part = view.component(path or "") if place is None and socket == EYE else None
        if part and (bounds := tight_bounds(part.node, holder)):
            low, high = bounds
            if path:  # behind the upper half of a sight, or else over the top of the weapon
                place = offset(((low.x + high.x) / 2, low.y - _EYE_RELIEF, (low.z + 2 * high.z) / 3), ZERO, ONE)
            else:
                place = offset((0, -_EYE_RELIEF, high.z + 0.01), ZERO, ONE)
        return None if place is None else unscaled(place.get_mat())


def _matrix(pose: PosHpr, side: int) -> LMatrix4:
    """A pose as a matrix. A `side` of -1 mirrors it for the left hand."""
    (x, y, z), (h, p, r) = pose
    return LMatrix4(TransformState.make_pos_hpr((x * side, y, z), (h * side, p, r * side)).get_mat())


def _length(view: BuildView[Any]) -> float:
    """The longest side of a weapon's bounding box."""
    bounds = tight_bounds(view.root.node, view.root.node)
    return max(bounds[1] - bounds[0]) if bounds else 0.0


def _moved(place: LMatrix4, by: LMatrix4) -> LMatrix4:
    """Turned about its own origin, and shifted along the camera's axes."""
    moved = by * place
    moved.set_row(3, place.get_row3(3) + by.get_row3(3))
    return moved
