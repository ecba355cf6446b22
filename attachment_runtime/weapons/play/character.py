"""A character's weapons, outfit and shared values, on every machine."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

from ...core.signals import Signal
from .hands import Hands
from .state import Character, Shared
from .trail import Numbers, Trail
from .values import same

if TYPE_CHECKING:
    from .actor import WeaponActor
    from .subsystem import WeaponSubsystem

Phase = Literal["empty", "drawing", "ready", "holstering"]


class WeaponCharComponent:
    """Follows the state. To change anything, ask the player's `WeaponNetComponent`."""

    def __init__(self, subsystem: WeaponSubsystem, id: int) -> None:
        self.subsystem, self.id = subsystem, id
        self.on_changed: Signal[[]] = Signal()
        self.on_transition: Signal[[Phase]] = Signal()
        """A phase began, or another weapon is in hand."""
        self.on_hands_moved: Signal[[]] = Signal()
        """Every frame of a draw or a holster."""
        self.on_shared: Signal[[str, Any]] = Signal()
        self._seen = self._record
        self._seen_shared = Shared(id)
        self._hands = Hands(self._seen.active, 1.0, self._draw_time) if self.active else Hands()
        self._transition = self.phase, self._hands.weapon
        self._trails: dict[str, Trail] = {}

    @property
    def name(self) -> str:
        return self._seen.name

    @property
    def local(self) -> bool:
        """Whether its player sits at this process."""
        player = self.subsystem.players.get(self.id)
        return player is not None and player.local

    @property
    def weapons(self) -> tuple[WeaponActor, ...]:
        actors = self.subsystem.actors
        return tuple(actors[guid] for guid in self._record.weapons if guid in actors)

    @property
    def active(self) -> WeaponActor | None:
        """The weapon that the character holds, or is about to."""
        return self.subsystem.actors.get(self._record.active or "")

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
        return self.subsystem.actors.get(self._hands.weapon or "")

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
        trail = self._trails.get(key)
        return trail.at(self.subsystem.time) if trail else None

    @property
    def _record(self) -> Character:
        return self.subsystem.state.get(Character, self.id) or Character(self.id)

    @property
    def _shared(self) -> Shared:
        return self.subsystem.state.get(Shared, self.id) or Shared(self.id)

    @property
    def _draw_time(self) -> float:
        return active.handling.draw_time if (active := self.active) else 0.0

    def follow(self) -> None:
        """Tell listeners what changed since the last call."""
        if (old := self._seen) == (new := self._record) or self.id not in self.subsystem.characters:
            return
        self._seen = new
        if self._hands.weapon not in new.weapons:
            self._hands = Hands()
        for guid in (old.active, new.active):
            if actor := self.subsystem.actors.get(guid or ""):
                actor.gameplay.follow()
        if self._move_hands(0.0):
            self.subsystem.keep_ticking(self._move_hands)
        self.on_changed.emit()

    def follow_shared(self) -> None:
        old, self._seen_shared = self._seen_shared.values, self._shared
        new = self._seen_shared.values
        for key in old.keys() - new.keys():
            self._trails.pop(key, None)
            self.on_shared.emit(key, None)
        for key, (sent, value) in new.items():
            if key not in old or not same(old[key][1], value):
                if isinstance(value, tuple):
                    self._trails.setdefault(key, Trail()).add(sent, value, self.subsystem.time)
                else:
                    self._trails.pop(key, None)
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
