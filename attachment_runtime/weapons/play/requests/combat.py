"""Requests that use a weapon. In each, a `weapon` of None means the active one.

They are judged at the time that the player made them, not when they arrive, so neither frame rate nor jitter
changes the outcome.
"""

from ....core.names import find_name
from ... import WeaponBuild
from ..state import Item
from ..turn import Fired, Refused, Turn
from ..values import Count, Guid, Text, Vector
from .base import Request

ROUNDING = 1e-6
"""Times that are this close count as equal, since each is a sum of frame times."""


class Fire(Request, frozen=True, tag=40):
    weapon: Guid | None
    origin: Vector | None
    direction: Vector | None

    def apply(self, turn: Turn) -> None:
        guid, build, item = _in_hand(turn, self.weapon)
        if turn.character.reloading:
            raise Refused("reloading", "You are reloading.")
        if not item.magazine:
            raise Refused("empty", "The magazine is empty.")
        private = turn.private
        if turn.at < private.ready_at - ROUNDING:
            raise Refused("not_ready", "The weapon is not ready to fire.")
        turn.put(build.guid, item, magazine=item.magazine - 1)
        turn.put(turn.player, private, cooled_at=max(turn.at, private.ready_at) + turn.handling(build).shot_time)
        turn.fired = Fired(guid, turn.at, self.origin, self.direction)
        turn.load = 0.0  # the weapon's own rate of fire bounds these


class Reload(Request, frozen=True, tag=41):
    weapon: Guid | None

    def apply(self, turn: Turn) -> None:
        _, build, item = _in_hand(turn, self.weapon)
        handling, private = turn.handling(build), turn.private
        if turn.character.reloading:
            raise Refused("reloading", "You are already reloading.")
        if item.magazine >= handling.capacity:
            raise Refused("full", "The magazine is full.")
        if not item.reserve:
            raise Refused("no_reserve", "You have no spare rounds.")
        turn.put(turn.player, turn.character, reloading=True)
        turn.put(turn.player, private, reloaded_at=max(turn.at, private.ready_at) + handling.reload_time)


class FinishReload(Request, frozen=True, tag=42):
    """Sent by the runtime when the time is up, so that the owner fires on without waiting. Never vetoed."""

    def apply(self, turn: Turn) -> None:
        _, build, item = _in_hand(turn, None)
        private = turn.private
        if not turn.character.reloading or turn.at < private.reloaded_at - ROUNDING:
            raise Refused("not_ready", "No reload is due.")
        moved = max(0, min(item.reserve, turn.handling(build).capacity - item.magazine))
        turn.put(build.guid, item, magazine=item.magazine + moved, reserve=item.reserve - moved)
        turn.put(turn.player, turn.character, reloading=False)
        turn.put(turn.player, private, cooled_at=private.reloaded_at)


class Aim(Request, frozen=True, tag=43):
    active: bool

    def apply(self, turn: Turn) -> None:
        if self.active:
            turn.equipped(None)
        turn.put(turn.player, turn.character, aiming=self.active)


class Toggle(Request, frozen=True, tag=44):
    weapon: Guid | None
    name: Text
    on: bool | None

    def apply(self, turn: Turn) -> None:
        guid, weapon, build = turn.equipped(self.weapon)
        toggles = turn.handling(build).toggles
        name = _capability(self.name, toggles)
        on = name not in weapon.switched_on if self.on is None else self.on
        switched_on = tuple(other for other in toggles if (on if other == name else other in weapon.switched_on))
        turn.put(guid, weapon, switched_on=switched_on)


class SetFireMode(Request, frozen=True, tag=45):
    weapon: Guid | None
    mode: Text | None

    def apply(self, turn: Turn) -> None:
        guid, weapon, build = turn.equipped(self.weapon)
        modes = turn.handling(build).fire_modes
        if self.mode is None:
            current = modes.index(weapon.fire_mode) if weapon.fire_mode in modes else 0
            turn.put(guid, weapon, fire_mode=modes[(current + 1) % len(modes)])
        else:
            turn.put(guid, weapon, fire_mode=_capability(self.mode, modes))


class SetZoomLevel(Request, frozen=True, tag=46):
    weapon: Guid | None
    level: Count | None

    def apply(self, turn: Turn) -> None:
        guid, weapon, build = turn.equipped(self.weapon)
        levels = turn.handling(build).zoom_levels
        level = (weapon.zoom_level + 1) % levels if self.level is None else self.level
        if level >= levels:
            raise Refused("no_capability", f"This weapon's zoom levels are 0 to {levels - 1}.")
        turn.put(guid, weapon, zoom_level=level)


def _in_hand(turn: Turn, weapon: str | None) -> tuple[str, WeaponBuild, Item]:
    guid, _, build = turn.equipped(weapon)
    if guid != turn.character.active:
        raise Refused("not_active", "That weapon is not in your hands.")
    return guid, build, turn.get(Item, build.guid, "build")


def _capability(wanted: str, names: tuple[str, ...]) -> str:
    if (name := find_name({name: name for name in names}, wanted)) is None:
        raise Refused("no_capability", f'This weapon has no "{wanted}". It has: {", ".join(names) or "none"}.')
    return name
