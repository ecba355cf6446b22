"""Names as the packs write them. What no pack knows stays as it is, for the request itself to refuse."""

from msgspec.structs import replace

from ....builds.build import Build, WeaponBuild
from ....builds.paths import child_path, parse_path
from ....core.names import find_name
from ..transaction import Transaction
from ..values import BuildData


def name(tx: Transaction, written: str) -> str:
    return definition.id if (definition := tx.catalog.get(written)) else written


def among(names: tuple[str, ...], written: str) -> str:
    return find_name({each: each for each in names}, written) or written


def path(tx: Transaction, within: Build | None, written: str) -> str:
    if within is None or not written:
        return written
    at, holder = "", within.root
    for step in parse_path(written)[0].split("/"):
        slots = getattr(tx.catalog.get(holder), "slots", ())
        at = child_path(at, among(tuple(slot.name for slot in slots), step))
        holder = within.part_at(at) or ""
    return at


def build(tx: Transaction, data: BuildData) -> BuildData:
    tx.weigh(data)
    whole = WeaponBuild(data.weapon, data.parts)
    return replace(
        data,
        weapon=name(tx, data.weapon),
        parts={path(tx, whole, at): name(tx, part) for at, part in whole.parts.items()},
        positions={path(tx, whole, at): metres for at, metres in data.positions.items()},
        looks={path(tx, whole, at): look for at, look in data.looks.items()},
    )
