"""What players start with, and stepping through the other things that they could carry or wear."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from attachment_runtime import Build, Catalog, Outfit, WeaponActor, WeaponCharComponent, WeaponNetComponent
from attachment_runtime.weapons import (
    Loot,
    WeaponBuild,
    candidates,
    default_build,
    random_build,
    resolve_build,
    validate_build,
)

PACK = Path(__file__).parents[2] / "models"
FIRST_OUTFIT = Outfit(
    "Soldier",
    {
        "Garment.Head": "Helmet",
        "Garment.Top": "FieldJacket",
        "Garment.Vest": "ChestRig",
        "Garment.Legs": "CargoTrousers",
    },
)
FIRST_WEAPONS: dict[str, dict[str, str]] = {
    "Carbine": {"optic": "Holographic", "backup": "CantedDot", "handguard/under": "VerticalGrip", "charm": "DiceCharm"},
    "Marksman": {},
    "Viper": {"optic": "RedDot"},
    "Pistol": {},
    "Machete": {},
}
GUNS = ("Carbine", "Marksman", "Viper", "Pistol")
PATTERNS = {"Carbine": "Woodland", "Marksman": "Arctic"}
# The slots that a key steps through, by their last name: the first that the weapon has.
OPTIC, MUZZLE, GADGET = ("optic",), ("muzzle",), ("left", "under")


def weapon_build(weapon: str, parts: dict[str, str], catalog: Catalog) -> WeaponBuild:
    build: WeaponBuild = default_build(weapon, catalog)
    for path, part in parts.items():
        build = build.with_part(path, part, catalog)
    return build.with_texture("", "paint", PATTERNS.get(weapon))


def carried(character: WeaponCharComponent, kind: str) -> WeaponActor | None:
    return next((weapon for weapon in character.weapons if weapon.build and weapon.build.weapon == kind), None)


def arm(player: WeaponNetComponent, catalog: Catalog, builds: Sequence[WeaponBuild] = ()) -> None:
    """One weapon of each kind: from `builds` if that has a usable one."""
    for build in (*builds, *(weapon_build(weapon, parts, catalog) for weapon, parts in FIRST_WEAPONS.items())):
        if not carried(player.character, build.weapon):
            player.give(build)


def random_gear(catalog: Catalog, random: Random) -> tuple[Outfit, WeaponBuild]:
    """An outfit with at least a top and trousers, and a gun."""
    outfit = Outfit("Soldier")
    for slot in ("Head", "Top", "Vest", "Legs", "Back"):
        if slot in ("Top", "Legs") or random.random() < 0.6:
            names = sorted(garment.id for garment in catalog.tagged(f"Garment.{slot}"))
            outfit = outfit.with_part(f"Garment.{slot}", random.choice(names), catalog)
    gun = random_build(random.choice(GUNS), catalog, seed=random.randrange(2**32))
    return outfit, gun.with_texture("", "paint", random.choice([None, "Woodland", "Desert", "Arctic"]))


def arm_at_random(player: WeaponNetComponent, catalog: Catalog, random: Random) -> None:
    outfit, gun = random_gear(catalog, random)
    player.set_outfit(outfit)
    player.give(gun)


def take(player: WeaponNetComponent, thing: WeaponActor | Loot, catalog: Catalog) -> None:
    """Picks something up and uses it. A weapon takes the place of the one of its kind."""
    if isinstance(thing, Loot):
        slot = next((tag for tag in catalog[thing.item.root].tags if tag.startswith("Garment.")), None)
        player.pick_up(thing).on_done(lambda result: result.ok and slot and player.wear(slot, thing.item))
    elif thing.build and thing.place:
        own, place = carried(player.character, thing.build.weapon), thing.place
        player.pick_up(thing).on_done(lambda result: result.ok and own and player.drop(own, *place))
        player.switch(thing)


def slot_path(build: Build, catalog: Catalog, names: Sequence[str]) -> str | None:
    slots = resolve_build(build, catalog).slots
    return next((slot.path for name in names for slot in slots if slot.slot.name == name), None)


def next_part(build: Build, catalog: Catalog, path: str) -> str | None:
    """The part or garment after the present one that leaves the build usable; None stands for an empty slot."""
    fitting = sorted(choice.part.id for choice in candidates(build, path, catalog) if choice.fits and choice.part)
    parts: list[str | None] = [part for part in fitting if "Part.Rail" not in catalog[part].tags]  # a rail does nothing
    if validate_build(build.without_part(path), catalog).usable:
        parts.append(None)
    present = build.part_at(path)
    return parts[(parts.index(present) + 1) % len(parts)] if present in parts else next(iter(parts), present)
