"""Sets, rails, inventories and weapons in hand, against brute force on seeded catalogs."""

from collections import Counter
from functools import cache
from itertools import combinations, product
from random import Random

import pytest

from attachment_runtime import AttachmentDefinition, AttachmentError, BodyDefinition, Catalog, Outfit, WeaponMaster
from attachment_runtime.weapons import (
    WeaponBuild,
    candidates,
    complete_build,
    compute_stats,
    explain_stats,
    optimize,
    random_build,
    validate_build,
)

SEEDS = range(40)
ITEMS = ["I0", "I1", "I2", "Bar"]
SWORD = [WeaponBuild("Sword")]


def make_catalog(random):
    """Lengths are whole metres, so that trying every whole position finds any arrangement that exists."""
    bonus = {"stat": "armor", "add": random.choice([-9, 12]), "when": {"count": {"Set": random.randint(2, 3)}}}
    armed = {"stat": "armor", "add": 3, "when": {"all": ["Blade"]}}

    def slot(name, accepts):
        low, socket = random.randint(-2, 0), random.choice(["rail", "Rail", "RAIL", "other"])
        rail = {"rail": [low, low + random.randint(0, 3)], "socket": socket, "pos": [0, random.randint(0, 1), 0]}
        return {"name": name, "accepts_parts": accepts, "required": random.random() < 0.15, **rail}

    items = [
        AttachmentDefinition(
            id=name,
            tags=["Set.Iron"] if random.random() < 0.6 else [],
            footprint=[-random.randint(0, 1), random.randint(1, 2)] if random.random() < 0.8 else None,
            modifiers=[m for m in (bonus, armed) if random.random() < 0.5],
            fragments=[{"type": "stat", "stat": "armor", "add": random.randint(-3, 5)}],
            conflicts=["Blade"] if random.random() < 0.15 else [],
            slots=[slot(own, ITEMS[:2]) for own in "xy"] if name == "Bar" else [],
        )
        for name in ITEMS
    ]
    body = BodyDefinition(id="Body", stats={"armor": 1}, slots=[slot(own, random.sample(ITEMS, 3)) for own in "abc"])
    sword = WeaponMaster(
        id="Sword",
        tags=["Blade", *["Set"][: random.randint(0, 1)]],
        blocks_slots=random.choice([[], ["c"]]),
        fragments=[{"type": "stat", "stat": "armor", "add": 2}],
        modifiers=[{"stat": "armor", "add": 100}],
    )
    return Catalog([body, sword, *items])


def fillings(catalog, owner, prefix=""):
    options = [
        [{}]
        + [
            {prefix + slot.name: name, **below}
            for name in slot.accepts_parts
            for below in fillings(catalog, name, f"{prefix}{slot.name}/")
        ]
        for slot in catalog[owner].slots
    ]
    return [{path: name for parts in chosen for path, name in parts.items()} for chosen in product(*options)]


def slots_of(catalog, parts):
    owners = {"": "Body", **parts}
    return {f"{at}/{slot.name}".lstrip("/"): slot for at, name in owners.items() for slot in catalog[name].slots}


def is_clear(catalog, parts, positions):
    slots, taken = slots_of(catalog, parts), []
    for path, name in parts.items():
        if footprint := catalog[name].footprint:
            slot = slots[path]
            at = slot.pos[1] + min(max(positions.get(path, 0), slot.rail[0]), slot.rail[1])
            taken.append(((path[:-1], slot.socket.lower()), at + footprint[0], at + footprint[1]))
    return all(a[0] != b[0] or a[2] <= b[1] or b[2] <= a[1] for a, b in combinations(taken, 2))


def has_room(catalog, parts):
    slots = slots_of(catalog, parts)
    for owner in {path[:-1] for path in parts}:
        paths = [path for path in parts if path[:-1] == owner]
        places = product(*(range(int(slots[path].rail[0]), int(slots[path].rail[1]) + 1) for path in paths))
        others = {path: name for path, name in parts.items() if path in paths or path + "/" == owner}
        if not any(is_clear(catalog, others, dict(zip(paths, each, strict=True))) for each in places):
            return False
    return True


def is_possible(catalog, parts, held):
    blocked = catalog["Sword"].blocks_slots if held else ()
    for path, slot in slots_of(catalog, parts).items():
        if (path in blocked) if path in parts else (slot.required and path not in blocked):
            return False
    return not (held and any(catalog[name].conflicts for name in parts.values())) and has_room(catalog, parts)


def armor(catalog, parts, held):
    worn = [catalog[name] for name in parts.values()]
    members = worn + [catalog["Sword"]] * bool(held)
    pieces = sum(any(tag.startswith("Set") for tag in member.tags) for member in members)
    modifiers = [modifier for item in worn for modifier in item.modifiers]
    bonuses = {modifier.add for modifier in modifiers if pieces >= modifier.when.count.get("Set", 99)}
    armed = [modifier.add for modifier in modifiers if modifier.when.all and held]
    return 1 + sum(member.fragments[0].add for member in members) + sum(bonuses) + sum(armed)


@cache
def world(seed):
    random = Random(seed)
    catalog, held = make_catalog(random), SWORD * (seed % 2)
    inventory = {name.lower(): random.randint(0, 2) for name in ITEMS} if seed % 3 else None
    return catalog, held, inventory, fillings(catalog, "Body")


def is_owned(parts, inventory):
    return inventory is None or all(inventory[name.lower()] >= n for name, n in Counter(parts.values()).items())


def test_stats_and_overlaps_are_as_stated():
    outcomes = set()
    for seed in SEEDS:
        catalog, held, _, builds = world(seed)
        for parts in Random(seed).sample(builds, 25):
            outfit = Outfit("Body", parts)
            assert compute_stats(outfit, catalog, held=held)["armor"] == armor(catalog, parts, held), (seed, parts)
            told = explain_stats(outfit, catalog, held=held)["armor"]
            assert told.base + sum(each.modifier.add for each in told.contributions if each.applied) == told.value
            report, clear = validate_build(outfit, catalog, held=held), is_clear(catalog, parts, {})
            assert clear == all(problem.code != "overlap" for problem in report.problems), (seed, parts)
            assert report.usable == (clear and is_possible(catalog, parts, held)), (seed, parts)
            outcomes.add((clear, report.usable))
    assert len(outcomes) == 3


def test_the_searches_equal_brute_force():
    answered = 0
    for seed in SEEDS:
        catalog, held, inventory, builds = world(seed)
        owned = [parts for parts in builds if is_owned(parts, inventory)]
        possible = [parts for parts in owned if is_possible(catalog, parts, held)]
        options = {"inventory": inventory, "held": held}
        if not possible:
            with pytest.raises(AttachmentError):
                random_build("Body", catalog, seed, **options)
            continue
        found = [random_build("Body", catalog, n, **options) for n in range(5)]
        found.append(complete_build(Outfit("Body"), catalog, **options))
        for sign in (1, -1):
            best = optimize("Body", catalog, {"armor": sign}, time_limit=60, **options)
            assert best.proven and best.score == max(sign * armor(catalog, parts, held) for parts in possible), seed
            found.append(best.build)
        for outfit in found:
            assert outfit.parts in possible and is_clear(catalog, outfit.parts, outfit.positions), (seed, outfit)
            assert validate_build(outfit, catalog, held=held).usable
        answered += 1
    assert answered > 30


def test_a_candidate_fits_exactly_when_there_is_room_and_then_overlaps_nothing():
    outcomes = set()
    for seed in SEEDS:
        catalog, *_ = world(seed)
        for outfit in (random_build("Body", catalog, n) for n in range(3) if seed % 2 == 0):
            for path in slots_of(catalog, outfit.parts):
                for choice in candidates(outfit, path, catalog):
                    after = choice.build
                    assert after == outfit.with_part(path, choice.part.id, catalog)
                    assert choice.fits == has_room(catalog, after.parts), (seed, outfit, path)
                    assert choice.fits == is_clear(catalog, after.parts, after.positions), (seed, outfit, path)
                    outcomes.add(choice.fits)
    assert outcomes == {True, False}
