"""A weapon's trigger, rounds and switches, and the attachment events that tell its parts about them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...content import AttachmentEvent, Catalog
from ...core.signals import Signal
from ...core.tags import fold
from .controller import Controller
from .handling import Handling, handling_of
from .requests import Fire
from .requests.combat import ROUNDING
from .simulation import Simulation
from .state import Item, Weapon
from .transaction import Fired
from .values import Vector

if TYPE_CHECKING:
    from .actor import WeaponActor
    from .character import WeaponCharComponent


@dataclass(frozen=True, slots=True)
class Shot:
    """One round fired. What it hits is up to the game."""

    weapon: WeaponActor
    character: WeaponCharComponent | None
    time: float
    """When it was fired, on the server's clock."""
    origin: Vector | None
    """As the shooter gave it, like `direction`."""
    direction: Vector | None


class WeaponGameplayComponent:
    """A weapon's trigger, rounds, fire mode and toggles, as `actor.gameplay`."""

    def __init__(self, simulation: Simulation, actor: WeaponActor, controllers: Mapping[int, Controller]) -> None:
        self._simulation, self._controllers, self.actor = simulation, controllers, actor
        self.on_shot: Signal[[Shot]] = Signal()
        self.on_empty: Signal[[]] = Signal()
        """The trigger was pulled on an empty magazine. Only the shooter's machine hears it."""
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        self._told_aim: int | None = None
        self._told_toggles: dict[str, bool] = {}
        self._reload_began: float | None = None
        self._held = False
        self._pulled_at, self._pulled_in = 0.0, ""
        self._shots_this_pull = 0
        self._shots_wanted: float = 0
        simulation.follow((Weapon, actor.guid), self._follow)

    @property
    def magazine(self) -> int | None:
        """The rounds ready to fire. Like `reserve`, a client knows them only for its own weapons."""
        return item.magazine if (item := self._item) else None

    @property
    def reserve(self) -> int | None:
        return item.reserve if (item := self._item) else None

    @property
    def capacity(self) -> int:
        return self._handling.capacity

    @property
    def fire_modes(self) -> tuple[str, ...]:
        return self._handling.fire_modes

    @property
    def fire_mode(self) -> str:
        chosen, modes = self._record.fire_mode, self.fire_modes
        return chosen if chosen in modes else modes[0]

    @property
    def toggles(self) -> dict[str, bool]:
        record = self._record
        return {
            name: name in record.switched_on for name in handling_of(record.build, self._simulation.catalog).toggles
        }

    @property
    def zoom_levels(self) -> int:
        return self._handling.zoom_levels

    @property
    def zoom_level(self) -> int:
        return self._record.zoom_level % self.zoom_levels

    @property
    def aiming(self) -> bool:
        return (wielder := self._wielder) is not None and wielder.aiming

    @property
    def reloading(self) -> bool:
        return (wielder := self._wielder) is not None and wielder.reloading

    @property
    def reload_progress(self) -> float:
        """From 0 to 1 during a reload, else 0."""
        if self._reload_began is None:
            return 0.0
        elapsed = self._simulation.uptime - self._reload_began
        return min(1.0, elapsed / max(self._handling.reload_time, ROUNDING))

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
        """For the game's own rules, on the authority. Rounds past the capacity go to the reserve."""
        if not self._simulation.is_authority:
            raise RuntimeError("Only the server can set ammunition.")
        if (item := self._simulation.state.get(Item, self.actor.build_id)) is None or item.build is None:
            raise RuntimeError("This weapon has no build to hold ammunition. Equip one first.")
        magazine = item.magazine if magazine is None else magazine
        reserve = item.reserve if reserve is None else reserve
        if not all(isinstance(rounds, int) and 0 <= rounds <= 10**15 for rounds in (magazine, reserve)):
            raise ValueError(f"Rounds are whole numbers from 0 to 10**15, not {magazine} and {reserve}.")
        loaded = item.holding(magazine, reserve, self.capacity)
        self._simulation.commit({(Item, item.build.guid): loaded})

    def _follow(self) -> None:
        """Send an event for whatever changed since the last call."""
        told, self._told_toggles = self._told_toggles, self.toggles
        events = [
            _toggle_event(self.actor, name, on) for name, on in self._told_toggles.items() if told.get(name) != on
        ]
        wielder = self._wielder
        if self._told_aim != (aim := self.zoom_level if wielder and wielder.aiming else None):
            self._told_aim = aim
            events.append(_aim_event(self.actor, self._handling))
        if not (wielder and wielder.reloading):
            self._reload_began = None
        elif self._reload_began is None:
            self._reload_began = self._simulation.uptime
            events.append(_event(self.actor, "Event.Reload", Time=self._handling.reload_time))
        if wielder is None:
            self._held, self._shots_wanted = False, 0
        elif self._shots_wanted and self._pulled_in != self.fire_mode:
            self._shots_wanted = 0
        for event in events:
            self.on_event.emit(event)

    def _shoot(self, dt: float) -> bool:
        """Fire each shot that fell due in the last `dt`, at its exact time. Says whether more may follow."""
        now = self._simulation.time
        self._pulled_at = min(self._pulled_at, now)  # a client's clock may have been set back
        while self._shots_this_pull < self._shots_wanted and (player := self._shooter):
            player.finish_reload(dt)
            if self.reloading and not self._held:
                break
            if self.reloading or (due := max(player.private.ready_at, self._pulled_at, now - dt)) > now + ROUNDING:
                return True
            if not self.magazine:
                self._shots_wanted = 0
                self.on_event.emit(_event(self.actor, "Event.Empty"))
                self.on_empty.emit()
                return False
            self._shots_this_pull += 1
            if player.ask(Fire(self.actor.guid, *player.aim_ray()), due).code:
                break
        self._shots_wanted = 0
        return False

    @property
    def _record(self) -> Weapon:
        return self._simulation.state.latest(Weapon, self.actor.guid) or Weapon(0)

    @property
    def _handling(self) -> Handling:
        return handling_of(self.actor.build, self._simulation.catalog)

    @property
    def _item(self) -> Item | None:
        state = self._simulation.state
        return (state.get if state.get(Weapon, self.actor.guid) else state.latest)(Item, self.actor.build_id)

    @property
    def _wielder(self) -> WeaponCharComponent | None:
        character = self.actor.character
        return character if character and character.active is self.actor else None

    @property
    def _shooter(self) -> Controller | None:
        return self._controllers.get(wielder.id) if (wielder := self._wielder) and wielder.local else None


def show_shot(actor: WeaponActor, fired: Fired, catalog: Catalog, everyone: Signal[[Shot]]) -> None:
    shot, gameplay = Shot(actor, actor.character, fired.time, fired.origin, fired.direction), actor.gameplay
    if gameplay.on_event:
        gameplay.on_event.emit(_event(actor, "Event.Fire", Volume=handling_of(actor.build, catalog).volume))
    gameplay.on_shot.emit(shot)
    everyone.emit(shot)


def standing_events(actor: WeaponActor, catalog: Catalog) -> list[AttachmentEvent]:
    """What a part that was mounted just now has missed."""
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
