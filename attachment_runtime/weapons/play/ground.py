"""What lies in the world, and what becomes of it when its last carrier leaves."""

from __future__ import annotations

from itertools import islice
from uuid import uuid4

from msgspec.structs import replace

from ...builds.build import WeaponBuild
from ...builds.rules.validation import validate_build
from ...content import AttachmentError, Catalog
from .handling import handling_of
from .item import Item, converted
from .state import WORLD, GameState, Lying, Registration, Weapon, Writes
from .values import Vector


class Loot:
    """Items on the ground. `pick_up` moves them to an inventory."""

    def __init__(self, guid: str, item: Item, count: int, place: tuple[Vector, Vector]) -> None:
        self.guid = guid
        """Identifies it on every machine, and is its key in `weapons.loot`."""
        self.item = item
        """What lies there."""
        self.count = count
        """How many of it."""
        self.place = place
        """Its position, and its heading, pitch and roll."""

    def __repr__(self) -> str:
        return f"<Loot {self.guid[:8]} {self.count} of {self.item.name}>"


def spawned(guid: str, item: Item, count: int, place: tuple[Vector, Vector], catalog: Catalog) -> Writes:
    """One weapon lies there as an actor with its rounds, just as if it had been dropped."""
    if count > 1 or getattr(catalog.get(item.root), "kind", None) != "weapon":
        return {(Lying, guid): Lying(WORLD, item.with_guid(guid), count, place)}
    if not (report := validate_build(converted(item, WeaponBuild, uuid4().hex), catalog)).usable:
        raise AttachmentError(" ".join(problem.message for problem in report.problems))
    handling = handling_of(build := report.build, catalog)
    return {
        (Weapon, guid): Weapon(WORLD, build=build, place=place),
        (Registration, build.guid): Registration(WORLD, build, guid, handling.capacity, handling.reserve),
    }


def left_behind(state: GameState, player: int) -> Writes:
    """Everything of a player's goes, except what they dropped, which passes to the world."""
    owned = state.owned(player)
    writes: Writes = dict.fromkeys(owned)
    for address, record in owned.items():
        if isinstance(record, Weapon | Lying) and record.place:
            writes[address] = replace(record, owner=WORLD)
            if isinstance(record, Weapon) and record.build:
                entry = Registration, record.build.guid
                writes[entry] = replace(owned[entry], owner=WORLD)
    return writes


def cleared(state: GameState, guid: str) -> Writes:
    """Removes one thing, if it lies on the ground."""
    if (weapon := state.get(Weapon, guid)) and weapon.place and weapon.build:
        return {(Weapon, guid): None, (Registration, weapon.build.guid): None}
    return {(Lying, guid): None} if state.get(Lying, guid) else {}


def overflow(state: GameState, limit: int) -> Writes:
    """Removes what has been nobody's for longest, down to the limit."""
    things = (str(key) for kind, key in state.owned(WORLD) if kind is not Registration)
    surplus = max(0, state.unowned.total() - state.unowned[Registration] - limit)
    return {address: None for guid in islice(things, surplus) for address in cleared(state, guid)}
