"""A character's weapons, outfit and shared values, on every machine."""

from __future__ import annotations

from collections.abc import Mapping
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...builds.build import Outfit
from ...core.signals import Signal
from .handling import handling_of
from .hands import HandState
from .simulation import Simulation
from .smoothing import Interpolator, Numbers
from .state import CharacterState, SharedState, WeaponState
from .values import same
from .wearing import GarmentsBySlot, outfit_stats, starting_outfit

if TYPE_CHECKING:
    from .actor import WeaponActor

Phase = Literal["empty", "drawing", "ready", "holstering"]


class Hand(NamedTuple):
    """What one of a character's hands is doing now."""

    weapon: WeaponActor | None
    """The weapon that is being drawn, held or put away."""
    raised: float
    """How far that is from its holster, 0, to ready, 1."""
    phase: Phase
    """One of "empty", "drawing", "ready" and "holstering"."""


class WeaponCharComponent:
    """What a player carries, wears and shares. To change any of it, ask the player's `WeaponNetComponent`."""

    def __init__(self, simulation: Simulation, id: int, actors: Mapping[str, WeaponActor], local: bool) -> None:
        self.id = id
        """Its player's id, and its key in `weapons.characters`."""
        self._simulation, self._actors = simulation, actors
        self.local = local
        """Whether its player sits at this process."""
        self.on_weapons_changed: Signal[[]] = Signal()
        """It gained or lost a weapon."""
        self.on_outfit_changed: Signal[[str, str | None]] = Signal()
        """With the slot, and the garment that is now in it or None."""
        self.on_outfit_build_changed: Signal[[Outfit]] = Signal()
        """With the new `Outfit`, once for each change of garments, looks or data."""
        self.on_changed: Signal[[]] = Signal()
        """Its weapons, active weapon, outfit, aim or reload changed."""
        self.on_transition: Signal[[Phase]] = Signal()
        """With the main hand's `phase`, when that begins or another weapon is in the hand."""
        self.on_hands_moved: Signal[[]] = Signal()
        """Every frame of a draw or a holster, by either hand."""
        self.on_shared: Signal[[str, Any]] = Signal()
        """With the key and the new value, when one of `shared` changes. The value is None for a key that was
        removed."""
        self._seen = self._record
        self._seen_shared = SharedState(id)
        self._hands = [
            HandState(guid, 1.0, self._draw_time(guid)) if guid in actors else HandState() for guid in self._wanted
        ]
        self._transition = self.phase, self._hands[0].weapon
        self._interpolators: dict[str, Interpolator] = {}
        simulation.follow((CharacterState, id), self._on_state_changed)
        simulation.follow((SharedState, id), self._on_shared_changed)

    @property
    def name(self) -> str:
        """Its player's name."""
        return self._seen.name

    @property
    def weapons(self) -> tuple[WeaponActor, ...]:
        """Every weapon that it carries, in hand or holstered."""
        return tuple(self._actors[guid] for guid in self._record.weapons if guid in self._actors)

    @property
    def active(self) -> WeaponActor | None:
        """The weapon that the character holds, or is about to."""
        return self._actors.get(self._record.active or "")

    @property
    def off_hand(self) -> WeaponActor | None:
        """The weapon that the other hand holds, or is about to."""
        return self._actors.get(self._record.off_hand or "")

    @property
    def hands(self) -> tuple[Hand, Hand]:
        """The main hand, then the off hand."""
        main, off = (
            Hand(self._actors.get(hand.weapon or ""), hand.raised, _phase(hand, wanted))
            for hand, wanted in zip(self._hands, self._wanted, strict=True)
        )
        return main, off

    @property
    def outfit(self) -> Mapping[str, str]:
        """The name of each garment, by its slot path."""
        return GarmentsBySlot(self.outfit_build, self._simulation.catalog)

    @property
    def outfit_build(self) -> Outfit:
        """The body and all that it wears, with their looks and data."""
        return self._record.outfit or self._simulation.catalog.derived(starting_outfit)

    @property
    def stats(self) -> Mapping[str, float]:
        """The stats of its outfit, with what is in hand. They need no mesh, so a dedicated server has them too."""
        held = tuple(actor.build for actor in (self.active, self.off_hand) if actor and actor.build)
        return outfit_stats(self.outfit_build, held, self._simulation.catalog)

    @property
    def aiming(self) -> bool:
        """Whether it is aiming."""
        return self._record.aiming

    @property
    def reloading(self) -> bool:
        """Whether it is reloading."""
        return self._record.reload is not None

    @property
    def in_hand(self) -> WeaponActor | None:
        """The weapon that is being drawn, held or put away."""
        return self._actors.get(self._hands[0].weapon or "")

    @property
    def raised(self) -> float:
        """How far `in_hand` is from its holster, 0, to ready, 1."""
        return self._hands[0].raised

    @property
    def phase(self) -> Phase:
        """What the main hand is doing: "empty", "drawing", "ready" or "holstering"."""
        return _phase(self._hands[0], self._record.active)

    @property
    def shared(self) -> dict[str, Any]:
        """The latest of each value that its player passed to `share`."""
        return {key: value for key, (_, value) in self._shared.values.items()}

    def smoothed(self, key: str, at: float | None = None) -> Numbers | None:
        """A shared tuple of numbers, interpolated and a tenth of a second behind, or as of `at=shot.seen_at`."""
        if (interpolator := self._interpolators.get(key)) is None:
            return None
        return interpolator.at(self._simulation.playback.show(self._simulation.server_time) if at is None else at)

    @property
    def _record(self) -> CharacterState:
        return self._simulation.state.latest(CharacterState, self.id) or CharacterState(self.id)

    @property
    def _shared(self) -> SharedState:
        return self._simulation.state.latest(SharedState, self.id) or SharedState(self.id)

    @property
    def _wanted(self) -> tuple[str | None, str | None]:
        return (record := self._record).active, record.off_hand

    def _draw_time(self, guid: str | None) -> float:
        actor = self._actors.get(guid or "")
        return handling_of(actor.build if actor else None, self._simulation.catalog).draw_time

    def _on_state_changed(self) -> None:
        if (new := self._simulation.state.get(CharacterState, self.id)) is None or (old := self._seen) == new:
            return
        self._seen = new
        moved = _carrying(old) != _carrying(new)
        for side, other in enumerate((new.off_hand, new.active)) if moved else ():
            if (held := self._hands[side].weapon) not in new.weapons or held == other:
                self._hands[side] = HandState()
        if _wielding(old) != _wielding(new):
            for guid in dict.fromkeys((old.active, new.active, old.off_hand, new.off_hand)):
                if guid and (followers := self._simulation.followers.get((WeaponState, guid))):
                    followers.emit()
        if old.weapons != new.weapons:
            self.on_weapons_changed.emit()
        if moved and self._move_hands(0.0):
            self._simulation.keep_ticking(self._move_hands)
        if old.outfit is not new.outfit:
            before, after = (old.outfit or self._simulation.catalog.derived(starting_outfit)), self.outfit_build
            if before != after:
                self.on_outfit_build_changed.emit(after)
            for slot in {**before.parts, **after.parts}:
                if before.parts.get(slot) != after.parts.get(slot):
                    self.on_outfit_changed.emit(slot, self.outfit_build.parts.get(slot))
        self.on_changed.emit()

    def _on_shared_changed(self) -> None:
        old, self._seen_shared = self._seen_shared.values, self._shared
        new, simulation = self._seen_shared.values, self._simulation
        for key in old.keys() - new.keys():
            self._interpolators.pop(key, None)
            self.on_shared.emit(key, None)
        for key, (sent, value) in new.items():
            if key not in old or not same(old[key][1], value):
                if isinstance(value, tuple):
                    if self.local:  # its own values are timed by its own clock
                        sent += simulation.server_time - simulation.time
                    elif not simulation.is_authority:
                        simulation.playback.newest = max(simulation.playback.newest, sent)
                        if key in old:  # a first value may be of any age
                            simulation.playback.hear(sent, simulation.uptime)
                    self._interpolators.setdefault(key, Interpolator()).add(sent, value)
                else:
                    self._interpolators.pop(key, None)
                self.on_shared.emit(key, value)

    def _move_hands(self, dt: float) -> bool:
        before, wanted = self._hands, self._wanted
        self._hands = [
            hand.after(dt, guid, self._draw_time(guid)) if guid or hand.weapon else hand
            for hand, guid in zip(before, wanted, strict=True)
        ]
        if self._hands != before:
            self.on_hands_moved.emit()
        if self._transition != (transition := (self.phase, self._hands[0].weapon)):
            self._transition = transition
            self.on_transition.emit(self.phase)
        return not {"empty", "ready"}.issuperset(map(_phase, self._hands, self._wanted))

    def __repr__(self) -> str:
        return f"<WeaponCharComponent {self.id} {self.name!r}>"


_carrying = attrgetter("weapons", "active", "off_hand")
_wielding = attrgetter("active", "off_hand", "aiming", "reload")


def _phase(hand: HandState, wanted: str | None) -> Phase:
    if hand.weapon is None:
        return "empty"
    if hand.weapon != wanted:
        return "holstering"
    return "ready" if hand.raised == 1 else "drawing"
