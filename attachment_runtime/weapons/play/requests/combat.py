"""Requests that use a weapon. In each, a `weapon` of None means the active one.

They are judged at the time that the player made them, not when they arrive, so neither frame rate nor jitter
changes the outcome.
"""

from ....builds.build import WeaponBuild
from ....core.names import find_name
from ..state import Item
from ..transaction import Fired, Refused, Transaction
from ..values import Count, Guid, Text, Vector
from .base import Request

ROUNDING = 1e-6
"""Times that are this close count as equal, since each is a sum of frame times."""


class Fire(Request, frozen=True, tag=40):
    weapon: Guid | None
    origin: Vector | None
    direction: Vector | None

    def apply(self, tx: Transaction) -> None:
        guid, build, item = _in_hand(tx, self.weapon)
        if tx.character.reloading:
            raise Refused("reloading", "You are reloading.")
        if not item.magazine:
            raise Refused("empty", "The magazine is empty.")
        private = tx.private
        if tx.at < private.ready_at - ROUNDING:
            raise Refused("not_ready", "The weapon is not ready to fire.")
        tx.put(build.guid, item, magazine=item.magazine - 1)
        at = max(tx.at, private.ready_at)
        tx.put(tx.player, private, used_at=at, cooled_at=at + tx.handling(build).shot_time)
        tx.fired = Fired(guid, tx.at, self.origin, self.direction)
        tx.load = 0.0  # the weapon's own rate of fire bounds these


class Reload(Request, frozen=True, tag=41):
    weapon: Guid | None

    def apply(self, tx: Transaction) -> None:
        _, build, item = _in_hand(tx, self.weapon)
        handling, private = tx.handling(build), tx.private
        if tx.character.reloading:
            raise Refused("reloading", "You are already reloading.")
        if item.magazine >= handling.capacity:
            raise Refused("full", "The magazine is full.")
        if not item.reserve:
            raise Refused("no_reserve", "You have no spare rounds.")
        tx.put(tx.player, tx.character, reloading=True)
        at = max(tx.at, private.ready_at)
        tx.put(tx.player, private, reload_began=at, reloaded_at=at + handling.reload_time)


class FinishReload(Request, frozen=True, tag=42):
    """Sent by the runtime when the time is up, so that the owner fires on without waiting. Never vetoed."""

    def apply(self, tx: Transaction) -> None:
        _, build, item = _in_hand(tx, None)
        private = tx.private
        if not tx.character.reloading or tx.at < private.reloaded_at - ROUNDING:
            raise Refused("not_ready", "No reload is due.")
        moved = max(0, min(item.reserve, tx.handling(build).capacity - item.magazine))
        tx.put(build.guid, item, magazine=item.magazine + moved, reserve=item.reserve - moved)
        tx.put(tx.player, tx.character, reloading=False)
        tx.put(tx.player, private, used_at=private.reloaded_at, cooled_at=max(private.cooled_at, private.reloaded_at))


class Aim(Request, frozen=True, tag=43):
    active: bool

    def apply(self, tx: Transaction) -> None:
        if self.active:
            tx.equipped(None)
        tx.put(tx.player, tx.character, aiming=self.active)


class Toggle(Request, frozen=True, tag=44):
    weapon: Guid | None
    name: Text
    on: bool | None

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        toggles = tx.handling(build).toggles
        name = _capability(self.name, toggles)
        on = name not in weapon.switched_on if self.on is None else self.on
        switched_on = tuple(other for other in toggles if (on if other == name else other in weapon.switched_on))
        tx.put(guid, weapon, switched_on=switched_on)


class SetFireMode(Request, frozen=True, tag=45):
    weapon: Guid | None
    mode: Text | None

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        modes = tx.handling(build).fire_modes
        if self.mode is None:
            current = modes.index(weapon.fire_mode) if weapon.fire_mode in modes else 0
            tx.put(guid, weapon, fire_mode=modes[(current + 1) % len(modes)])
        else:
            tx.put(guid, weapon, fire_mode=_capability(self.mode, modes))


class SetZoomLevel(Request, frozen=True, tag=46):
    weapon: Guid | None
    level: Count | None

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        levels = tx.handling(build).zoom_levels
        level = (weapon.zoom_level + 1) % levels if self.level is None else self.level
        if level >= levels:
            raise Refused("no_capability", f"This weapon's zoom levels are 0 to {levels - 1}.")
        tx.put(guid, weapon, zoom_level=level)


def _in_hand(tx: Transaction, weapon: str | None) -> tuple[str, WeaponBuild, Item]:
    guid, _, build = tx.equipped(weapon)
    if guid != tx.character.active:
        raise Refused("not_active", "That weapon is not in your hands.")
    return guid, build, tx.get(Item, build.guid, "build")


def _capability(wanted: str, names: tuple[str, ...]) -> str:
    if (name := find_name({name: name for name in names}, wanted)) is None:
        raise Refused("no_capability", f'This weapon has no "{wanted}". It has: {", ".join(names) or "none"}.')
    return name
