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
from .state import WORLD, GameState, LootState, Registration, WeaponState, Writes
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
    """The writes that put an item on the ground. One weapon lies there as a loaded actor, as if dropped."""
    if count > 1 or getattr(catalog.get(item.root), "kind", None) != "weapon":
        return {(LootState, guid): LootState(WORLD, item.with_guid(guid), count, place)}
    if not (report := validate_build(converted(item, WeaponBuild, uuid4().hex), catalog)).usable:
        raise AttachmentError(" ".join(problem.message for problem in report.problems))
    handling = handling_of(build := report.build, catalog)
    return {
        (WeaponState, guid): WeaponState(WORLD, build=build, place=place),
        (Registration, build.guid): Registration(WORLD, build, guid, handling.capacity, handling.reserve),
    }


def left_behind(state: GameState, player: int) -> Writes:
    """The writes that remove a player. What they dropped stays, and passes to the world."""
    owned = state.owned(player)
    writes: Writes = dict.fromkeys(owned)
    for address, record in owned.items():
        if isinstance(record, WeaponState | LootState) and record.place:
            writes[address] = replace(record, owner=WORLD)
            if isinstance(record, WeaponState) and record.build:
                entry = Registration, record.build.guid
                writes[entry] = replace(owned[entry], owner=WORLD)
    return writes


def cleared(state: GameState, guid: str) -> Writes:
    """The writes that remove one thing, if it lies on the ground."""
    if (weapon := state.get(WeaponState, guid)) and weapon.place and weapon.build:
        return {(WeaponState, guid): None, (Registration, weapon.build.guid): None}
    return {(LootState, guid): None} if state.get(LootState, guid) else {}


def overflow(state: GameState, limit: int) -> Writes:
    """The writes that remove the world's oldest things, down to the limit."""
    things = (str(key) for kind, key in state.owned(WORLD) if kind is not Registration)
    surplus = max(0, state.unowned.total() - state.unowned[Registration] - limit)
    return {address: None for guid in islice(things, surplus) for address in cleared(state, guid)}
