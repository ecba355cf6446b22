"""Requests that use a weapon. In each, a `weapon` of None means the active one.

They are judged at the time that the player made them, not when they arrive, so neither frame rate nor jitter
changes the outcome.
"""

from typing import Self

from msgspec.structs import replace

from ....builds.build import WeaponBuild
from ....builds.paths import parse_path
from ....core.names import find_name
from .. import stock
from ..handling import Handling
from ..smoothing import MAX_REWIND
from ..state import Registration, Reloading, Stack
from ..transaction import Fired, Refused, Transaction
from ..values import Count, Guid, Path, Real, Text, Vector
from . import spelling
from .base import Request

ROUNDING = 1e-6
"""Times that are this close count as equal, since each is a sum of frame times."""


class _Strike(Request, frozen=True):
    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""
    origin: Vector | None
    """Where the player says that it began."""
    direction: Vector | None
    """Which way the player says that it went."""
    seen_at: Real | None = None
    """The moment at which the player's screen showed the others."""

    def strike(self, tx: Transaction, guid: str, seconds: float, melee: bool) -> None:
        """Internal: check the timing, and record the shot or the attack."""
        private = tx.private
        if tx.at < private.ready_at - ROUNDING:
            raise Refused("not_ready", "The weapon is not ready.")
        at = max(tx.at, private.ready_at)
        tx.put(tx.player, private, used_at=at, cooled_at=at + seconds)
        seen_at = None if self.seen_at is None else min(max(self.seen_at, tx.at - MAX_REWIND), tx.at)
        tx.fired = Fired(guid, tx.at, self.origin, self.direction, melee, seen_at)
        tx.load = 0.0  # the weapon's own rate bounds these


class Fire(_Strike, frozen=True, tag=40):
    """Fire one round."""

    def apply(self, tx: Transaction) -> None:
        guid, build, entry = _in_hand(tx, self.weapon)
        handling = _with_magazine(tx, build)
        if reload := tx.character.reload:
            if not (reload.shell and entry.magazine):
                raise Refused("reloading", "You are reloading.")
            CancelReload().apply(tx)
        if not entry.magazine:
            raise Refused("empty", "The magazine is empty.")
        tx.put(build.guid, entry, magazine=entry.magazine - 1)
        self.strike(tx, guid, handling.shot_time, melee=False)


class Attack(_Strike, frozen=True, tag=47):
    """Begin a melee attack."""

    def apply(self, tx: Transaction) -> None:
        guid, build, _ = _in_hand(tx, self.weapon)
        if not (handling := tx.handling(build)).melee:
            raise Refused("no_capability", "This weapon has no melee attack.")
        if tx.character.reload:
            CancelReload().apply(tx)
        self.strike(tx, guid, handling.attack_time, melee=True)


class Reload(Request, frozen=True, tag=41):
    """Start reloading."""

    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""

    def apply(self, tx: Transaction) -> None:
        guid, build, entry = _in_hand(tx, self.weapon)
        handling = _with_magazine(tx, build)
        if tx.character.reload:
            raise Refused("reloading", "You are already reloading.")
        if entry.magazine >= handling.most_loaded:
            raise Refused("full", "The magazine is full.")
        if not _spare(tx, entry, handling):
            raise Refused("no_reserve", "You have no spare rounds.")
        _begin_reload(tx, guid, entry.magazine, max(tx.at, tx.private.ready_at))


class FinishReload(Request, frozen=True, tag=42):
    """Sent by the runtime when the time is up, so that the owner fires on without waiting. Never vetoed."""

    def apply(self, tx: Transaction) -> None:
        private, reload = tx.private, tx.character.reload
        if reload is None or tx.at < (due := private.reloaded_at) - ROUNDING:
            raise Refused("not_ready", "No reload is due.")
        guid, build, entry = _in_hand(tx, reload.weapon)
        handling = tx.handling(build)
        most = entry.magazine + 1 if reload.shell else handling.most_loaded
        wanted = min(most, handling.reload_from(entry.magazine)[1]) - entry.magazine
        moved = max(0, min(_spare(tx, entry, handling), wanted))
        if moved > (own := min(moved, entry.reserve)):
            stock.take_stack(tx, stock.rounds_key(tx.player, handling.ammo), moved - own)
        entry = replace(entry, magazine=entry.magazine + moved, reserve=entry.reserve - own)
        tx.put(build.guid, entry)
        tx.put(tx.player, tx.character, reload=None, reloaded=reload.number)
        tx.put(tx.player, private, used_at=due, cooled_at=max(private.cooled_at, due))
        if handling.by_shell and entry.magazine < handling.most_loaded and _spare(tx, entry, handling):
            _begin_reload(tx, guid, entry.magazine, due)


class CancelReload(Request, frozen=True, tag=48):
    """Stop reloading."""

    def apply(self, tx: Transaction) -> None:
        tx.put(tx.player, tx.character, reload=None)


class Aim(Request, frozen=True, tag=43):
    """Start or stop aiming."""

    active: bool
    """True to start."""

    def apply(self, tx: Transaction) -> None:
        if self.active:
            tx.equipped(None)
        tx.put(tx.player, tx.character, aiming=self.active)


class Toggle(Request, frozen=True, tag=44):
    """Switch something such as a light on or off."""

    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""
    name: Text
    """What follows "Toggle." in its capability."""
    on: bool | None
    """Whether it is to be on, or None to flip it."""

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, name=spelling.among(tx.handling(tx.equipped(self.weapon)[2]).toggles, self.name))

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        toggles = tx.handling(build).toggles
        name = _capability(self.name, toggles)
        on = name not in weapon.switched_on if self.on is None else self.on
        switched_on = tuple(other for other in toggles if (on if other == name else other in weapon.switched_on))
        tx.put(guid, weapon, switched_on=switched_on)


class SetFireMode(Request, frozen=True, tag=45):
    """Choose a fire mode."""

    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""
    mode: Text | None
    """Its name, or None for the next one."""

    def spelled(self, tx: Transaction) -> Self:
        modes = tx.handling(tx.equipped(self.weapon)[2]).fire_modes
        return replace(self, mode=self.mode and spelling.among(modes, self.mode))

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        modes = tx.handling(build).fire_modes
        if self.mode is None:
            current = modes.index(weapon.fire_mode) if weapon.fire_mode in modes else 0
            tx.put(guid, weapon, fire_mode=modes[(current + 1) % len(modes)])
        else:
            tx.put(guid, weapon, fire_mode=_capability(self.mode, modes))


class SetZoomLevel(Request, frozen=True, tag=46):
    """Choose a zoom level."""

    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""
    level: Count | None
    """The level, counted from 0, or None for the next one."""

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        handling = tx.handling(build)
        levels = handling.zoom_levels[handling.sight(weapon.sight)]
        level = (weapon.zoom_level + 1) % levels if self.level is None else self.level
        if level >= levels:
            raise Refused("no_capability", f"This weapon's zoom levels are 0 to {levels - 1}.")
        tx.put(guid, weapon, zoom_level=level)


class SetSight(Request, frozen=True, tag=49):
    """Choose the sight to aim through."""

    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""
    path: Path | None
    """The sight's slot path, or None for the next one."""

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, path=self.path and spelling.path(tx, tx.equipped(self.weapon)[2], self.path))

    def apply(self, tx: Transaction) -> None:
        guid, weapon, build = tx.equipped(self.weapon)
        handling = tx.handling(build)
        sights = tuple(path for path in handling.zoom_levels if path is not None)
        if self.path is not None:
            sight = _capability(self.path and parse_path(self.path)[0], sights)
        elif (current := handling.sight(weapon.sight)) is not None:
            sight = sights[(sights.index(current) + 1) % len(sights)]
        else:
            raise Refused("no_capability", "This weapon has no sight.")
        if sight != handling.sight(weapon.sight):
            tx.put(guid, weapon, sight=sight, zoom_level=0)


def _begin_reload(tx: Transaction, guid: str, loaded: int, at: float) -> None:
    handling, number = tx.handling_of(guid), tx.private.reloads + 1
    seconds = handling.reload_from(loaded)[0]
    tx.put(tx.player, tx.character, reload=Reloading(number, guid, seconds, not loaded, handling.by_shell))
    tx.put(tx.player, tx.private, reloads=number, reload_began=at, reloaded_at=at + seconds)


def _spare(tx: Transaction, entry: Registration, handling: Handling) -> int:
    stack = tx.find(Stack, stock.rounds_key(tx.player, handling.ammo)) if handling.ammo else None
    return entry.reserve + (stack.count if stack else 0)


def _with_magazine(tx: Transaction, build: WeaponBuild) -> Handling:
    if not (handling := tx.handling(build)).has_magazine:
        raise Refused("no_capability", "This weapon has no magazine.")
    return handling


def _in_hand(tx: Transaction, weapon: str | None) -> tuple[str, WeaponBuild, Registration]:
    guid, _, build = tx.equipped(weapon)
    if guid not in (tx.character.active, tx.character.off_hand):
        raise Refused("not_active", "That weapon is not in your hands.")
    return guid, build, tx.get(Registration, build.guid, "build")


def _capability(wanted: str, names: tuple[str, ...]) -> str:
    if (name := find_name({name: name for name in names}, wanted)) is None:
        raise Refused("no_capability", f'This weapon has no "{wanted}". It has: {", ".join(names) or "none"}.')
    return name
