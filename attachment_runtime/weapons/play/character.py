"""A character's weapons, outfit and shared values, on every machine."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

from ...core.signals import Signal
from .handling import handling_of
from .hands import Hands
from .simulation import Simulation
from .smoothing import Interpolator, Numbers
from .state import Character, Shared, Weapon
from .values import same

if TYPE_CHECKING:
    from .actor import WeaponActor

Phase = Literal["empty", "drawing", "ready", "holstering"]


class WeaponCharComponent:
    """What a player carries, wears and shares. To change any of it, ask the player's `WeaponNetComponent`."""

    def __init__(self, simulation: Simulation, id: int, actors: Mapping[str, WeaponActor], local: bool) -> None:
        self._simulation, self._actors, self.id = simulation, actors, id
        self.local = local
        """Whether its player sits at this process."""
        self.on_weapons_changed: Signal[[]] = Signal()
        """It gained or lost a weapon."""
        self.on_outfit_changed: Signal[[str, str | None]] = Signal()
        """With the slot, and the garment that is now in it or None."""
        self.on_changed: Signal[[]] = Signal()
        """Its weapons, active weapon, outfit, aim or reload changed."""
        self.on_transition: Signal[[Phase]] = Signal()
        """A phase began, or another weapon is in hand."""
        self.on_hands_moved: Signal[[]] = Signal()
        """Every frame of a draw or a holster."""
        self.on_shared: Signal[[str, Any]] = Signal()
        self._seen = self._record
        self._seen_shared = Shared(id)
        self._hands = Hands(self._seen.active, 1.0, self._draw_time) if self.active else Hands()
        self._transition = self.phase, self._hands.weapon
        self._interpolators: dict[str, Interpolator] = {}
        simulation.follow((Character, id), self._follow)
        simulation.follow((Shared, id), self._follow_shared)

    @property
    def name(self) -> str:
        return self._seen.name

    @property
    def weapons(self) -> tuple[WeaponActor, ...]:
        return tuple(self._actors[guid] for guid in self._record.weapons if guid in self._actors)

    @property
    def active(self) -> WeaponActor | None:
        """The weapon that the character holds, or is about to."""
        return self._actors.get(self._record.active or "")

    @property
    def outfit(self) -> Mapping[str, str]:
        return MappingProxyType(self._record.outfit)

    @property
    def aiming(self) -> bool:
        return self._record.aiming

    @property
    def reloading(self) -> bool:
        return self._record.reloading

    @property
    def in_hand(self) -> WeaponActor | None:
        """The weapon that is being drawn, held or put away."""
        return self._actors.get(self._hands.weapon or "")

    @property
    def raised(self) -> float:
        """How far `in_hand` is from its holster, 0, to ready, 1."""
        return self._hands.raised

    @property
    def phase(self) -> Phase:
        if self._hands.weapon is None:
            return "empty"
        if self._hands.weapon != self._record.active:
            return "holstering"
        return "ready" if self._hands.raised == 1 else "drawing"

    @property
    def shared(self) -> dict[str, Any]:
        """The latest of each value that its player passed to `share`."""
        return {key: value for key, (_, value) in self._shared.values.items()}

    def smoothed(self, key: str) -> Numbers | None:
        """A shared tuple of numbers, interpolated and a tenth of a second behind."""
        interpolator = self._interpolators.get(key)
        return interpolator.at(self._simulation.uptime) if interpolator else None

    @property
    def _record(self) -> Character:
        return self._simulation.state.latest(Character, self.id) or Character(self.id)

    @property
    def _shared(self) -> Shared:
        return self._simulation.state.latest(Shared, self.id) or Shared(self.id)

    @property
    def _draw_time(self) -> float:
        return handling_of(active.build if (active := self.active) else None, self._simulation.catalog).draw_time

    def _follow(self) -> None:
        if (new := self._simulation.state.get(Character, self.id)) is None or (old := self._seen) == new:
            return
        self._seen = new
        if self._hands.weapon not in new.weapons:
            self._hands = Hands()
        if (old.active, old.aiming, old.reloading) != (new.active, new.aiming, new.reloading):
            for guid in dict.fromkeys((old.active, new.active)):
                if followers := self._simulation.followers.get((Weapon, guid or "")):
                    followers.emit()
        if old.weapons != new.weapons:
            self.on_weapons_changed.emit()
        if self._move_hands(0.0):
            self._simulation.keep_ticking(self._move_hands)
        if old.outfit is not new.outfit:
            for slot in old.outfit | new.outfit:
                if old.outfit.get(slot) != new.outfit.get(slot):
                    self.on_outfit_changed.emit(slot, self.outfit.get(slot))
        self.on_changed.emit()

    def _follow_shared(self) -> None:
        old, self._seen_shared = self._seen_shared.values, self._shared
        new = self._seen_shared.values
        for key in old.keys() - new.keys():
            self._interpolators.pop(key, None)
            self.on_shared.emit(key, None)
        for key, (sent, value) in new.items():
            if key not in old or not same(old[key][1], value):
                if isinstance(value, tuple):
                    self._interpolators.setdefault(key, Interpolator()).add(sent, value, self._simulation.uptime)
                else:
                    self._interpolators.pop(key, None)
                self.on_shared.emit(key, value)

    def _move_hands(self, dt: float) -> bool:
        before, self._hands = self._hands, self._hands.after(dt, self._record.active, self._draw_time)
        if self._hands != before:
            self.on_hands_moved.emit()
        if self._transition != (transition := (self.phase, self._hands.weapon)):
            self._transition = transition
            self.on_transition.emit(self.phase)
        return self.phase in ("drawing", "holstering")

    def __repr__(self) -> str:
        return f"<WeaponCharComponent {self.id} {self.name!r}>"
