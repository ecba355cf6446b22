"""A weapon's trigger, rounds and switches, and the attachment events that tell its parts about them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...content import AttachmentEvent, Catalog
from ...core.signals import Signal
from ...core.tags import fold
from .controller import Controller
from .handling import Handling, handling_of
from .requests import Attack, Fire
from .requests.actions import ROUNDING
from .simulation import Simulation
from .smoothing import DELAY
from .state import CharacterState, Registration, Reloading, Stack, WeaponState
from .stock import MAX_COUNT, rounds_key
from .transaction import ShotRecord
from .values import Vector

if TYPE_CHECKING:
    from .actor import WeaponActor
    from .character import WeaponCharComponent


@dataclass(frozen=True, slots=True)
class Shot:
    """One round fired, or the start of a melee attack. What it hits is up to the game."""

    weapon: WeaponActor
    """The weapon that was used."""
    character: WeaponCharComponent | None
    """Who fired or struck."""
    time: float
    """When it was fired, on the server's clock."""
    origin: Vector | None
    """Where it began, as the shooter gave it through `player.ray`, `fire` or `attack`; else None."""
    direction: Vector | None
    """Which way it went, as the shooter gave it through `player.ray`, `fire` or `attack`; else None."""
    seen_at: float
    """On the authority, the moment at which the shooter saw the others: `target.smoothed("pose", shot.seen_at)`."""


class WeaponGameplayComponent:
    """A weapon's trigger, rounds, fire mode and toggles, as `actor.gameplay`."""

    def __init__(self, simulation: Simulation, actor: WeaponActor, controllers: Mapping[int, Controller]) -> None:
        self.actor = actor
        """The weapon that it belongs to."""
        self._simulation, self._controllers = simulation, controllers
        self.on_shot: Signal[[Shot]] = Signal()
        """With the `Shot`, for each round that this weapon fires."""
        self.on_attack: Signal[[Shot]] = Signal()
        """With a `Shot`, when a melee attack begins. The attack lasts for `attack_time`."""
        self.on_empty: Signal[[]] = Signal()
        """The trigger was pulled on an empty magazine. Only the shooter's machine hears it."""
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        """With each `AttachmentEvent` that is meant for the weapon's parts, such as "Event.Fire"."""
        self._last_aim: tuple[str | None, int] | None = None
        self._last_toggles: dict[str, bool] = {}
        self._last_reload: Reloading | None = None
        self._reload_began, self._attack_began = 0.0, -math.inf
        self.on_attack.connect(self._begin_attack)
        self._held = False
        self._pulled_at, self._pulled_in = 0.0, ""
        self._shots_this_pull = 0
        self._shots_wanted: float = 0
        simulation.follow((WeaponState, actor.guid), self._on_state_changed)

    @property
    def magazine(self) -> int | None:
        """The rounds ready to fire. Like `reserve`, a client knows them only for its own weapons.

        None for a melee weapon.
        """
        return entry.magazine if (entry := self._registration) and self._handling.has_magazine else None

    @property
    def reserve(self) -> int | None:
        """The weapon's own spare rounds, and those of its kind in its carrier's inventory."""
        if (entry := self._registration) is None or not (handling := self._handling).has_magazine:
            return None
        carried = handling.ammo and not self.actor.place
        stack = self._simulation.state.get(Stack, rounds_key(entry.owner, handling.ammo)) if carried else None
        return entry.reserve + (stack.count if stack else 0)

    @property
    def ammo(self) -> str:
        """The name of its rounds in an inventory."""
        return self._handling.ammo

    @property
    def capacity(self) -> int:
        """The rounds that its magazine holds."""
        return self._handling.capacity

    @property
    def fire_modes(self) -> tuple[str, ...]:
        """The modes that its build has, such as "Auto" and "Semi". The first is the default."""
        return self._handling.fire_modes

    @property
    def fire_mode(self) -> str:
        """The one of `fire_modes` that is chosen."""
        chosen, modes = self._record.fire_mode, self.fire_modes
        return chosen if chosen in modes else modes[0]

    @property
    def toggles(self) -> dict[str, bool]:
        """Whether each of its switches is on, by name, such as "Light"."""
        switched_on = self._record.switched_on
        return {name: name in switched_on for name in self._handling.toggles}

    @property
    def zoom_levels(self) -> int:
        """How many zoom levels the chosen sight has."""
        return self._handling.zoom_levels[self.sight]

    @property
    def sights(self) -> tuple[str, ...]:
        """The slot path of each sight, with "" for the weapon's own."""
        return self._handling.sights

    @property
    def sight(self) -> str | None:
        """The one of `sights` that its wielder aims through."""
        return self._handling.sight(self._record.sight)

    @property
    def attack_time(self) -> float:
        """The seconds that a melee attack takes."""
        return self._handling.attack_time

    @property
    def attack_progress(self) -> float | None:
        """From 0 to 1 during a melee attack, else None."""
        elapsed = self._simulation.uptime - self._attack_began
        return elapsed / self.attack_time if elapsed < self.attack_time and self._wielder else None

    @property
    def zoom_level(self) -> int:
        """The zoom level that is chosen, counted from 0."""
        return self._record.zoom_level % self.zoom_levels

    @property
    def aiming(self) -> bool:
        """Whether its wielder is aiming with it."""
        return (wielder := self._wielder) is not None and wielder.aiming and wielder.active is self.actor

    @property
    def reloading(self) -> bool:
        """Whether it is being reloaded."""
        return self._reload is not None

    @property
    def reload_progress(self) -> float:
        """From 0 to 1 during a reload, else 0."""
        if self._last_reload is None:
            return 0.0
        elapsed = self._simulation.uptime - self._reload_began
        return min(1.0, elapsed / max(self._last_reload.seconds, ROUNDING))

    def pull_trigger(self) -> None:
        """Fire as the mode says, as soon as the weapon is ready. Does nothing unless a local player wields it."""
        if self._shooter is None:
            return
        was_held, self._held = self._held, True
        if not was_held and self._shots_this_pull >= self._shots_wanted:
            self._shots_wanted = {"auto": math.inf, "burst": self._handling.burst}.get(fold(self.fire_mode), 1)
            self._shots_this_pull, self._pulled_at, self._pulled_in = 0, self._simulation.time, self.fire_mode
            if self._shoot(0.0):
                self._simulation.keep_ticking(self._shoot)

    def release_trigger(self) -> None:
        """Stop firing. A burst that has begun is finished."""
        self._held = False
        if self._shots_wanted == math.inf or not self._shots_this_pull:
            self._shots_wanted = 0

    def set_ammo(self, magazine: int | None = None, reserve: int | None = None) -> None:
        """On the authority: set its rounds, as at a supply crate. Those past the capacity go to the reserve."""
        self._simulation.require_authority("Only the server can set ammunition.")
        if (entry := self._simulation.state.get(Registration, self.actor.build_id)) is None or entry.build is None:
            raise RuntimeError("This weapon has no build to hold ammunition. Equip one first.")
        magazine = entry.magazine if magazine is None else magazine
        reserve = entry.reserve if reserve is None else reserve
        if not all(isinstance(n, int) and n >= 0 for n in (magazine, reserve)) or magazine + reserve > MAX_COUNT:
            raise ValueError(f"Rounds are whole numbers, 0 to {MAX_COUNT:,} in all, not {magazine} and {reserve}.")
        loaded = entry.holding(magazine, reserve, self._handling.most_loaded)
        self._simulation.commit({(Registration, entry.build.guid): loaded})

    def _on_state_changed(self) -> None:
        """Send an event for whatever changed since the last call."""
        told, self._last_toggles = self._last_toggles, self.toggles
        events = [
            _toggle_event(self.actor, name, on) for name, on in self._last_toggles.items() if told.get(name) != on
        ]
        wielder = self._wielder
        aim = (self.sight, self.zoom_level) if wielder and wielder.aiming and self.aiming else None
        if self._last_aim != aim:
            self._last_aim = aim
            events.append(_aim_event(self.actor, self._handling))
        if self._last_reload or (wielder and wielder.reloading):
            events += self._reload_events()
        if wielder is None:
            self._held, self._shots_wanted = False, 0
            if self._simulation.uptime < self._attack_began + self.attack_time:
                self._attack_began = -math.inf
                events.append(_event(self.actor, "Event.AttackCancelled"))
        elif self._shots_wanted and self._pulled_in != self.fire_mode:
            self._shots_wanted = 0
        for event in events:
            self.on_event.emit(event)

    def _reload_events(self) -> Iterator[AttachmentEvent]:
        old, self._last_reload = self._last_reload, (new := self._reload)
        if (old and old.number) == (new and new.number):
            return
        if old:
            carrier = self._simulation.state.latest(CharacterState, self._record.owner)
            finished = carrier is not None and carrier.reloaded >= old.number and self._wielder is not None
            yield _event(self.actor, "Event.ReloadFinished" if finished else "Event.ReloadCancelled")
        if new:
            self._reload_began = self._simulation.uptime
            seconds = new.seconds
            yield _event(self.actor, "Event.Reload", Duration=seconds, Time=seconds, Empty=new.empty, Shell=new.shell)

    def _begin_attack(self, attack: Shot) -> None:
        self._attack_began = self._simulation.uptime

    def _shoot(self, dt: float) -> bool:
        """Fire each shot that fell due in the last `dt`, at its exact time. Says whether more may follow."""
        now = self._simulation.time
        self._pulled_at = min(self._pulled_at, now)  # a client's clock may have been set back
        while self._shots_this_pull < self._shots_wanted and (player := self._shooter):
            player.finish_reload(dt)
            reload, melee = self._any_reload, not self._handling.has_magazine
            busy = reload is not None and not (melee or (reload.shell and self.magazine))
            if busy and not self._held:
                break
            if busy or (due := max(player.private.ready_at, self._pulled_at, now - dt)) > now + ROUNDING:
                return True
            if not (melee or self.magazine):
                self._shots_wanted = 0
                self.on_event.emit(_event(self.actor, "Event.Empty"))
                self.on_empty.emit()
                return False
            self._shots_this_pull += 1
            if player.ask((Attack if melee else Fire)(self.actor.guid, *player.aim()), due).code:
                break
        self._shots_wanted = 0
        return False

    @property
    def _record(self) -> WeaponState:
        return self._simulation.state.latest(WeaponState, self.actor.guid) or WeaponState(0)

    @property
    def _handling(self) -> Handling:
        return handling_of(self.actor.build, self._simulation.catalog)

    @property
    def _registration(self) -> Registration | None:
        state = self._simulation.state
        find = state.get if state.get(WeaponState, self.actor.guid) else state.latest
        return find(Registration, self.actor.build_id)

    @property
    def _wielder(self) -> WeaponCharComponent | None:
        character = self.actor.character
        return character if character and (character.active is self.actor or character.off_hand is self.actor) else None

    @property
    def _any_reload(self) -> Reloading | None:
        """The wielder's, in either hand."""
        record = (wielder := self._wielder) and self._simulation.state.latest(CharacterState, wielder.id)
        return record.reload if record else None

    @property
    def _reload(self) -> Reloading | None:
        return reload if (reload := self._any_reload) and reload.weapon == self.actor.guid else None

    @property
    def _shooter(self) -> Controller | None:
        return self._controllers.get(wielder.id) if (wielder := self._wielder) and wielder.local else None


def show_shot(actor: WeaponActor, fired: ShotRecord, catalog: Catalog, everyone: Signal[[Shot]]) -> None:
    """Tell the weapon's parts, its listeners and then `everyone` of a shot or an attack."""
    seen_at = fired.time - DELAY if fired.seen_at is None else fired.seen_at
    shot, gameplay = Shot(actor, actor.character, fired.time, fired.origin, fired.direction, seen_at), actor.gameplay
    if gameplay.on_event:
        handling = handling_of(actor.build, catalog)
        if fired.melee:
            gameplay.on_event.emit(_event(actor, "Event.Attack", Duration=handling.attack_time))
        else:
            gameplay.on_event.emit(_event(actor, "Event.Fire", Duration=handling.shot_time, Volume=handling.volume))
    (gameplay.on_attack if fired.melee else gameplay.on_shot).emit(shot)
    everyone.emit(shot)


def standing_events(actor: WeaponActor, catalog: Catalog) -> list[AttachmentEvent]:
    """The events that bring a newly mounted part up to date: each toggle's state, and aiming."""
    events = [_toggle_event(actor, name, on) for name, on in actor.gameplay.toggles.items()]
    return [*events, _aim_event(actor, handling_of(actor.build, catalog))] if actor.gameplay.aiming else events


def _aim_event(actor: WeaponActor, handling: Handling) -> AttachmentEvent:
    gameplay = actor.gameplay
    return _event(actor, "Event.Aim", Active=gameplay.aiming, Level=gameplay.zoom_level, Time=handling.aim_time)


def _toggle_event(actor: WeaponActor, name: str, on: bool) -> AttachmentEvent:
    return _event(actor, f"Event.Toggle.{name}", Active=on)


def _event(actor: WeaponActor, tag: str, **values: float) -> AttachmentEvent:
    named = {f"Value.{name}": float(value) for name, value in values.items()}
    return AttachmentEvent(tag, values=named, instigator=actor)
