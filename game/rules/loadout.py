"""What players start with, and stepping through the other things that they could carry or wear."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import TypeVar

from attachment_runtime import Catalog, WeaponNetComponent
from attachment_runtime.weapons import WeaponBuild, candidates, default_build, resolve_build, validate_build

T = TypeVar("T")

PACK = Path(__file__).parents[2] / "models"
GARMENT_SLOTS = {slot.lower(): f"Garment.{slot}" for slot in ("Head", "Top", "Vest", "Legs", "Back")}
FIRST_OUTFIT = {"head": "Helmet", "top": "FieldJacket", "vest": "PlateCarrier", "legs": "CargoTrousers"}
FIRST_WEAPONS: dict[str, dict[str, str]] = {
    "Carbine": {"optic": "Holographic", "barrel/muzzle": "Suppressor", "handguard/right": "Laser"},
    "Marksman": {},
    "Pistol": {},
    "Viper": {"optic": "RedDot"},
}
# The slots that a key steps through, by their last name: the first that the weapon has.
OPTIC, MUZZLE, GADGET = ("optic",), ("muzzle",), ("right", "under")


def arm(player: WeaponNetComponent, catalog: Catalog) -> None:
    for weapon, parts in FIRST_WEAPONS.items():
        build = default_build(weapon, catalog)
        for path, part in parts.items():
            build = build.with_part(path, part, catalog)
        player.give(build)


def garments(catalog: Catalog, tag: str) -> list[str]:
    return _in_order(definition.id for definition in catalog.tagged(tag))


def random_outfit(catalog: Catalog, random: Random) -> dict[str, str]:
    """Garments by slot tag: always a top and trousers, and usually more."""
    worn = (tag for slot, tag in GARMENT_SLOTS.items() if slot in ("top", "legs") or random.random() < 0.7)
    return {tag: random.choice(garments(catalog, tag)) for tag in worn}


def next_garment(player: WeaponNetComponent, catalog: Catalog, tag: str) -> str | None:
    return _after(player.character.outfit.get(tag), [*garments(catalog, tag), None])


def slot_path(build: WeaponBuild, catalog: Catalog, names: Sequence[str]) -> str | None:
    slots = resolve_build(build, catalog).slots
    return next((slot.path for name in names for slot in slots if slot.slot.name == name), None)


def next_part(build: WeaponBuild, catalog: Catalog, path: str) -> str | None:
    """The part after the present one that leaves the weapon usable; None stands for an empty slot."""
    fitting = [choice.part.id for choice in candidates(build, path, catalog) if choice.fits and choice.part]
    # A bare rail or mount does nothing by itself: those are for the gunsmith.
    parts = [part for part in _in_order(fitting) if not getattr(catalog[part], "slots", ())]
    can_be_empty = validate_build(build.without_part(path), catalog).usable
    return _after(build.part_at(path), [*parts, None] if can_be_empty else parts or [build.part_at(path)])


def _in_order(names: Iterable[str]) -> list[str]:
    """Starting gear first, so that a key's first press shows something else rather than nothing."""
    starting = {*FIRST_OUTFIT.values(), *FIRST_WEAPONS["Carbine"].values()}
    return sorted(names, key=lambda name: (name not in starting, name))


def _after(present: T, choices: Sequence[T]) -> T:
    return choices[(choices.index(present) + 1) % len(choices)] if present in choices else choices[0]
