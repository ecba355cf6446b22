"""A weapon's trigger, rounds and switches, and the attachment events that tell its parts about them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...content import AttachmentEvent
from ...core.signals import Signal
from ...core.tags import fold
from .requests import Fire
from .requests.combat import ROUNDING
from .state import Item
from .turn import Fired
from .values import Vector

if TYPE_CHECKING:
    from .actor import WeaponActor
    from .character import WeaponCharComponent
    from .player import WeaponNetComponent


@dataclass(frozen=True, slots=True)
class Shot:
    weapon: WeaponActor
    character: WeaponCharComponent | None
    time: float
    """When it was fired, on the server's clock."""
    origin: Vector | None
    """As the shooter gave it, like `direction`."""
    direction: Vector | None


class WeaponGameplayComponent:
    def __init__(self, actor: WeaponActor) -> None:
        self.actor = actor
        self.on_shot: Signal[[Shot]] = Signal()
        self.on_empty: Signal[[]] = Signal()
        """The trigger was pulled on an empty magazine. Only the shooter's machine hears it."""
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        self._subsystem = actor.subsystem
        self._told_aim: int | None = None
        self._told_toggles: dict[str, bool] = {}
        self._reload_began: float | None = None
        self._held = False
        self._pulled_at, self._pulled_in = 0.0, ""
        self._shots_this_pull = 0
        self._shots_wanted: float = 0

    @property
    def magazine(self) -> int | None:
        """The rounds ready to fire. Like `reserve`, a client knows them only for its own weapons."""
        return item.magazine if (item := self._item) else None

    @property
    def reserve(self) -> int | None:
        return item.reserve if (item := self._item) else None

    @property
    def capacity(self) -> int:
        return self.actor.handling.capacity

    @property
    def fire_modes(self) -> tuple[str, ...]:
        return self.actor.handling.fire_modes

    @property
    def fire_mode(self) -> str:
        chosen, modes = self.actor.record.fire_mode, self.fire_modes
        return chosen if chosen in modes else modes[0]

    @property
    def toggles(self) -> dict[str, bool]:
        switched_on = self.actor.record.switched_on
        return {name: name in switched_on for name in self.actor.handling.toggles}

    @property
    def zoom_levels(self) -> int:
        return self.actor.handling.zoom_levels

    @property
    def zoom_level(self) -> int:
        return self.actor.record.zoom_level % self.zoom_levels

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
        elapsed = self._subsystem.time - self._reload_began
        return min(1.0, max(0.0, elapsed) / max(self.actor.handling.reload_time, ROUNDING))

    def pull_trigger(self) -> None:
        """Fire as the mode says, as soon as the weapon is ready. Does nothing unless a local player wields it."""
        if self._shooter is None:
            return
        was_held, self._held = self._held, True
        if not was_held and self._shots_this_pull >= self._shots_wanted:
            self._shots_wanted = {"auto": math.inf, "burst": self.actor.handling.burst}.get(fold(self.fire_mode), 1)
            self._shots_this_pull, self._pulled_at, self._pulled_in = 0, self._subsystem.time, self.fire_mode
            if self._shoot(0.0):
                self._subsystem.keep_ticking(self._shoot)

    def release_trigger(self) -> None:
        """Stop firing. A burst that has begun is finished."""
        self._held = False
        if self._shots_wanted == math.inf or not self._shots_this_pull:
            self._shots_wanted = 0

    def set_ammo(self, magazine: int | None = None, reserve: int | None = None) -> None:
        """For the game's own rules, on the authority. Rounds past the capacity go to the reserve."""
        if not self._subsystem.is_authority:
            raise RuntimeError("Only the server can set ammunition.")
        if (item := self._item) is None or item.build is None:
            raise RuntimeError("This weapon has no build to hold ammunition. Equip one first.")
        magazine = item.magazine if magazine is None else magazine
        reserve = item.reserve if reserve is None else reserve
        if not all(isinstance(rounds, int) and 0 <= rounds <= 10**15 for rounds in (magazine, reserve)):
            raise ValueError(f"Rounds are whole numbers from 0 to 10**15, not {magazine} and {reserve}.")
        loaded = item.holding(magazine, reserve, self.capacity)
        self._subsystem.commit({(Item, item.build.guid): loaded})

    def standing_events(self) -> list[AttachmentEvent]:
        """What a part that was mounted just now has missed."""
        events = [self._toggle_event(name, on) for name, on in self.toggles.items()]
        return [*events, self._aim_event()] if self.aiming else events

    def follow(self) -> None:
        """Send an event for whatever changed since the last call."""
        told, self._told_toggles = self._told_toggles, self.toggles
        events = [self._toggle_event(name, on) for name, on in self._told_toggles.items() if told.get(name) != on]
        if self._told_aim != (aim := self.zoom_level if self.aiming else None):
            self._told_aim = aim
            events.append(self._aim_event())
        if not self.reloading:
            self._reload_began = None
        elif self._reload_began is None:
            self._reload_began = self._subsystem.time
            events.append(self._event("Event.Reload", Time=self.actor.handling.reload_time))
        if self._wielder is None:
            self._held, self._shots_wanted = False, 0
        elif self._shots_wanted and self._pulled_in != self.fire_mode:
            self._shots_wanted = 0
        for event in events:
            self.on_event.emit(event)

    def show_shot(self, fired: Fired) -> None:
        shot = Shot(self.actor, self.actor.character, fired.time, fired.origin, fired.direction)
        if self.on_event:
            self.on_event.emit(self._event("Event.Fire", Volume=self.actor.handling.volume))
        self.on_shot.emit(shot)
        self._subsystem.on_shot.emit(shot)

    def _shoot(self, dt: float) -> bool:
        """Fire each shot that fell due in the last `dt`, at its exact time. Says whether more may follow."""
        now = self._subsystem.time
        while self._shots_this_pull < self._shots_wanted and (player := self._shooter):
            player.finish_reload(dt)
            if self.reloading and not self._held:
                break
            if self.reloading or (due := max(player.private.ready_at, self._pulled_at, now - dt)) > now + ROUNDING:
                return True
            if not self.magazine:
                self._shots_wanted = 0
                self.on_event.emit(self._event("Event.Empty"))
                self.on_empty.emit()
                return False
            self._shots_this_pull += 1
            if player.request(Fire(self.actor.guid, *player.aim_ray()), due).code:
                break
        self._shots_wanted = 0
        return False

    @property
    def _item(self) -> Item | None:
        return self._subsystem.state.get(Item, self.actor.build_id)

    @property
    def _wielder(self) -> WeaponCharComponent | None:
        character = self.actor.character
        return character if character and character.active is self.actor else None

    @property
    def _shooter(self) -> WeaponNetComponent | None:
        return self._subsystem.players[wielder.id] if (wielder := self._wielder) and wielder.local else None

    def _aim_event(self) -> AttachmentEvent:
        return self._event("Event.Aim", Active=self.aiming, Level=self.zoom_level, Time=self.actor.handling.aim_time)

    def _toggle_event(self, name: str, on: bool) -> AttachmentEvent:
        return self._event(f"Event.Toggle.{name}", Active=on)

    def _event(self, tag: str, **values: float) -> AttachmentEvent:
        named = {f"Value.{name}": float(value) for name, value in values.items()}
        return AttachmentEvent(tag, values=named, instigator=self.actor)
