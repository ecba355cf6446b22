"""Requests that use a weapon. In each, a `weapon` of None means the active one.

They are judged at the time that the player made them, not when they arrive, so neither frame rate nor jitter
changes the outcome.
"""

from msgspec.structs import replace

from ....builds.build import WeaponBuild
from ....builds.paths import parse_path
from ....core.names import find_name
from .. import stock
from ..action import ActionKind
from ..handling import Handling
from ..smoothing import MAX_REWIND
from ..state import Registration, Stack
from ..transaction import Refused, ShotRecord, Transaction
from ..values import Count, Guid, Path, Real, Text, Vector
from . import actions
from .actions import ROUNDING
from .base import Request, apply_request


class _Use(Request, frozen=True):
    """Does something with one weapon."""

    weapon: Guid | None
    """The actor's GUID, or None for the active weapon."""


class _Strike(_Use, frozen=True):
    origin: Vector | None
    """Where the player says that it began."""
    direction: Vector | None
    """Which way the player says that it went."""
    seen_at: Real | None = None
    """The moment at which the player's screen showed the others."""


class Fire(_Strike, frozen=True, tag=40):
    """Fire one round."""


@apply_request.register
def _apply_fire(request: Fire, tx: Transaction) -> None:
    guid, build, entry = _in_hand(tx, request.weapon)
    handling = _with_magazine(tx, build)
    if (reload := tx.character.reload) and not (reload.shell and entry.magazine):
        raise Refused("reloading", "You are reloading.")
    if not entry.magazine:
        raise Refused("empty", "The magazine is empty.")
    tx.put(build.guid, entry, magazine=entry.magazine - 1)
    _strike(request, tx, guid, "fire", handling.shot_time)


class Attack(_Strike, frozen=True, tag=47):
    """Begin a melee attack."""


@apply_request.register
def _apply_attack(request: Attack, tx: Transaction) -> None:
    guid, build, _ = _in_hand(tx, request.weapon)
    if not (handling := tx.handling(build)).melee:
        raise Refused("no_capability", "This weapon has no melee attack.")
    _strike(request, tx, guid, "attack", handling.attack_time)


class Reload(_Use, frozen=True, tag=41):
    """Start reloading."""


@apply_request.register
def _apply_reload(request: Reload, tx: Transaction) -> None:
    guid, build, entry = _in_hand(tx, request.weapon)
    handling = _with_magazine(tx, build)
    if tx.character.reload:
        raise Refused("reloading", "You are already reloading.")
    if entry.magazine >= handling.most_loaded:
        raise Refused("full", "The magazine is full.")
    if not _spare(tx, entry, handling):
        raise Refused("no_reserve", "You have no spare rounds.")
    actions.begin_reload(tx, guid, entry.magazine, tx.at)


class FinishReload(Request, frozen=True, tag=42):
    """Sent by the runtime when the time is up, so that the owner fires on without waiting. Never vetoed."""


@apply_request.register
def _apply_finish_reload(request: FinishReload, tx: Transaction) -> None:
    private, reload = tx.private, tx.character.reload
    if reload is None or tx.at < (due := private.action("reload").ends) - ROUNDING:
        raise Refused("not_ready", "No reload is due.")
    guid, build, entry = _in_hand(tx, reload.weapon)
    handling = tx.handling(build)
    room = (handling.most_loaded if entry.magazine else handling.capacity) - entry.magazine
    wanted = min(1, room) if reload.shell or handling.by_shell else room
    moved = max(0, min(_spare(tx, entry, handling), wanted))
    if moved > (own := min(moved, entry.reserve)):
        stock.take_stack(tx, stock.rounds_key(tx.player, handling.ammo), moved - own)
    entry = replace(entry, magazine=entry.magazine + moved, reserve=entry.reserve - own)
    tx.put(build.guid, entry)
    tx.put(tx.player, tx.character, reloaded=reload.number)
    actions.start(tx, "load", due, max(0.0, private.action("weapon").ends - due))
    if handling.by_shell and entry.magazine < handling.most_loaded and _spare(tx, entry, handling):
        actions.begin_reload(tx, guid, entry.magazine, due)


class CancelReload(Request, frozen=True, tag=48):
    """Stop reloading."""


@apply_request.register
def _apply_cancel_reload(request: CancelReload, tx: Transaction) -> None:
    actions.end_reload(tx)


class Aim(Request, frozen=True, tag=43):
    """Start or stop aiming."""

    active: bool
    """True to start."""


@apply_request.register
def _apply_aim(request: Aim, tx: Transaction) -> None:
    if request.active:
        tx.equipped(None)
    tx.put(tx.player, tx.character, aiming=request.active)


class Toggle(_Use, frozen=True, tag=44):
    """Switch something such as a light on or off."""

    name: Text
    """What follows "Toggle." in its capability."""
    on: bool | None
    """Whether it is to be on, or None to flip it."""


@apply_request.register
def _apply_toggle(request: Toggle, tx: Transaction) -> None:
    guid, weapon, build = tx.equipped(request.weapon)
    toggles = tx.handling(build).toggles
    name = _capability(request.name, toggles)
    on = name not in weapon.switched_on if request.on is None else request.on
    switched_on = tuple(other for other in toggles if (on if other == name else other in weapon.switched_on))
    tx.put(guid, weapon, switched_on=switched_on)


class SetFireMode(_Use, frozen=True, tag=45):
    """Choose a fire mode."""

    mode: Text | None
    """Its name, or None for the next one."""


@apply_request.register
def _apply_set_fire_mode(request: SetFireMode, tx: Transaction) -> None:
    guid, weapon, build = tx.equipped(request.weapon)
    modes = tx.handling(build).fire_modes
    mode = _next(modes, weapon.fire_mode) if request.mode is None else _capability(request.mode, modes)
    tx.put(guid, weapon, fire_mode=mode)


class SetZoomLevel(_Use, frozen=True, tag=46):
    """Choose a zoom level."""

    level: Count | None
    """The level, counted from 0, or None for the next one."""


@apply_request.register
def _apply_set_zoom_level(request: SetZoomLevel, tx: Transaction) -> None:
    guid, weapon, build = tx.equipped(request.weapon)
    handling = tx.handling(build)
    levels = handling.zoom_levels[handling.sight(weapon.sight)]
    level = (weapon.zoom_level + 1) % levels if request.level is None else request.level
    if level >= levels:
        raise Refused("no_capability", f"This weapon's zoom levels are 0 to {levels - 1}.")
    tx.put(guid, weapon, zoom_level=level)


class SetSight(_Use, frozen=True, tag=49):
    """Choose the sight to aim through."""

    path: Path | None
    """The sight's slot path, or None for the next one."""


@apply_request.register
def _apply_set_sight(request: SetSight, tx: Transaction) -> None:
    guid, weapon, build = tx.equipped(request.weapon)
    handling = tx.handling(build)
    if request.path is not None:
        sight = _capability(request.path and parse_path(request.path)[0], handling.sights)
    elif (current := handling.sight(weapon.sight)) is not None:
        sight = _next(handling.sights, current)
    else:
        raise Refused("no_capability", "This weapon has no sight.")
    if sight != handling.sight(weapon.sight):
        tx.put(guid, weapon, sight=sight, zoom_level=0)


def _strike(request: _Strike, tx: Transaction, guid: str, kind: ActionKind, seconds: float) -> None:
    """Start a shot or a melee attack, and record it for listeners."""
    actions.start(tx, kind, tx.at, seconds)
    seen_at = None if request.seen_at is None else min(max(request.seen_at, tx.at - MAX_REWIND), tx.at)
    tx.fired = ShotRecord(guid, tx.at, request.origin, request.direction, kind == "attack", seen_at)
    tx.cost = 0.0  # the weapon's own rate bounds these


def _spare(tx: Transaction, entry: Registration, handling: Handling) -> int:
    """The rounds that a reload can draw on: the weapon's own reserve, and the inventory's."""
    stack = tx.find(Stack, stock.rounds_key(tx.player, handling.ammo)) if handling.ammo else None
    return entry.reserve + (stack.count if stack else 0)


def _with_magazine(tx: Transaction, build: WeaponBuild) -> Handling:
    if not (handling := tx.handling(build)).has_magazine:
        raise Refused("no_capability", "This weapon has no magazine.")
    return handling


def _in_hand(tx: Transaction, weapon: str | None) -> tuple[str, WeaponBuild, Registration]:
    """The GUID, build and registration of a weapon in either hand. Any other is refused."""
    guid, _, build = tx.equipped(weapon)
    if guid not in (tx.character.active, tx.character.off_hand):
        raise Refused("not_active", "That weapon is not in your hands.")
    return guid, build, tx.get(Registration, build.guid, "build")


def _next(names: tuple[str, ...], current: str) -> str:
    """The name after the current one, going round. One that the weapon does not have counts as the first."""
    return names[(names.index(current) + 1 if current in names else 1) % len(names)]


def _capability(wanted: str, names: tuple[str, ...]) -> str:
    if (name := find_name({name: name for name in names}, wanted)) is None:
        raise Refused("no_capability", f'This weapon has no "{wanted}". It has: {", ".join(names) or "none"}.')
    return name
