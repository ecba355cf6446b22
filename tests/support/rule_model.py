"""Seeded small catalogs that use every kind of rule, and the rules stated again in the slowest, plainest way."""

import math
from fractions import Fraction
from itertools import product
from random import Random

from attachment_runtime import Catalog, WeaponMaster, WeaponPart
from attachment_runtime.content import StatDeclaration

TAGS = ["A", "A.One", "A.Two", "B", "B.One", "C"]
WEAPON_TAGS = ["W", "W.Rifle", "W.Smg"]
STATS = ["aim", "kick", "mass"]


def small_catalog(seed):
    """One weapon, "Gun", and parts on three levels. A slot accepts parts of the next level only."""
    random = Random(seed)
    levels = [[f"P{level}{n}" for n in range(size)] for level, size in enumerate((5, 3, 2))]
    names = [name for level in levels for name in level]

    def some(items, chance, most=1):
        return random.sample(items, random.randint(1, most)) if random.random() < chance else []

    def tag_filter():
        return {key: some(TAGS + WEAPON_TAGS, 0.45, 1 + (key == "any")) for key in ("all", "any", "none")}

    def modifier():
        operation = random.choice(operations)
        amounts = {
            "add": [-7, -3, -1, 0.1, 0.2, 0.3, 2, 4.5, 9],
            "percent": [-70, -30, -12.5, 10, 25, 60],
            "multiply": [0, 0.5, 0.8, 1.1, 1.5, 2, -1],
            "set": [0, 5, 12, 30],
        }
        when = tag_filter() if random.random() < 0.25 else None
        change = {operation: random.choice(amounts[operation]), "priority": random.randint(0, 1)}
        return {"stat": random.choice(STATS), "when": when, **change}

    def slots(level, count):
        made = []
        for name in random.sample(["top", "side", "front"], count):
            parts = some(levels[level], 1, 2)
            made.append(
                {
                    "name": name,
                    "tag": random.choice(["Slot", "Slot.X", "Slot.X.Y", "Slot.Z"]),
                    "accepts": some([f"Level{level}.Odd", f"level{level}.even"], 0.4),
                    "accepts_parts": parts,
                    "required": random.random() < 0.3,
                    "default": parts[0] if random.random() < 0.3 else None,
                    "rail": (-0.02, 0.05) if random.random() < 0.3 else None,
                }
            )
        return made

    def rules(chance):
        return {
            "requires": tag_filter() if random.random() < chance else None,
            "requires_parts": some(names, chance / 3),
            "conflicts": some(TAGS + WEAPON_TAGS, chance),
            "conflicts_parts": some([*names, "Gun"], chance),
            "blocks": some(["Slot.X", "Slot.Z"], chance / 2),
            "blocks_slots": some(["top", "SIDE"], chance / 2),
            "modifiers": [modifier() for _ in range(random.randint(0, 3))],
        }

    operations = random.choice([["add"], ["add", "percent"], ["add", "add", "percent", "multiply", "set"]])
    bases = {stat: random.choice([-4, 0, 3, 10, 20]) for stat in STATS}
    definitions = [WeaponMaster(id="Gun", tags=["W.Rifle"], stats=bases, slots=slots(0, 3), **rules(0.05))]
    for level, members in enumerate(levels):
        for number, name in enumerate(members):
            part = WeaponPart(
                id=name,
                tags=[f"Level{level}.{'Odd' if number % 2 else 'Even'}", *some(TAGS, 0.8, 2)],
                slots=slots(level + 1, random.choice([0, 0, 1, 1, 2 - level])) if level < 2 else [],
                replaces_tags=some(["W.Smg"], 0.8) if random.random() < 0.12 else None,
                replaces_mesh=random.random() < 0.08,
                **rules(0.17),
            )
            definitions.append(part)
    declared = {
        stat: StatDeclaration(
            min=random.choice([None, 0, 2]), max=random.choice([None, 12, 25.5]), integer=random.random() < 0.3
        )
        for stat in STATS[:2]
    }
    return Catalog(definitions, declared)


def has(tags, query):
    return any(f"{tag.lower()}.".startswith(f"{query.lower()}.") for tag in tags)


def passes(tags, condition):
    return condition is None or (
        all(has(tags, query) for query in condition.all)
        and (not condition.any or any(has(tags, query) for query in condition.any))
        and not any(has(tags, query) for query in condition.none)
    )


def accepts(slot, part):
    return part.id in slot.accepts_parts or any(has(part.tags, query) for query in slot.accepts)


def tags_of(fitted):
    kits = [item.replaces_tags for path, item in fitted.items() if path and item.replaces_tags is not None]
    return [tag for path, item in fitted.items() if path or not kits for tag in item.tags] + [*sum(kits, ())]


def is_usable(parts, catalog, positions=()):
    fitted = {"": catalog["Gun"]} | {path: catalog.get(name) for path, name in parts.items()}
    if None in fitted.values():
        return False
    slots = {f"{path}/{slot.name}".lstrip("/"): slot for path, item in fitted.items() for slot in item.slots}
    if not all(path in slots and accepts(slots[path], fitted[path]) for path in parts):
        return False
    for path, slot in slots.items():
        blocked = any(
            slot.name in map(str.lower, item.blocks_slots) or any(has([slot.tag], query) for query in item.blocks)
            for at, item in fitted.items()
            if at != path
        )
        if blocked if path in parts else slot.required and not blocked:
            return False
    for path, item in fitted.items():
        rest = {at: other for at, other in fitted.items() if at != path}
        tags, names = tags_of(rest), {other.id for other in rest.values()}
        if not passes(tags, item.requires) or any(has(tags, query) for query in item.conflicts):
            return False
        if names & set(item.conflicts_parts) or not names >= set(item.requires_parts):
            return False
    for path in positions:
        low, high = slots[path].rail or (0, 0)
        if not low <= positions[path] <= high:
            return False
    kits = [fitted[path] for path in parts]
    return sum(kit.replaces_mesh for kit in kits) < 2 and sum(kit.replaces_tags is not None for kit in kits) < 2


def exact_stats(parts, catalog):
    fitted = {"": catalog["Gun"]} | {path: catalog[name] for path, name in parts.items()}
    active = [m for item in fitted.values() for m in item.modifiers if passes(tags_of(fitted), m.when)]
    stats = {}
    for stat, base in fitted[""].stats.items():
        own = [m for m in active if m.stat == stat]
        value = Fraction(base) + sum(Fraction(str(m.add or 0)) for m in own)
        value *= max(0, 1 + Fraction(sum(m.percent or 0 for m in own)) / 100)
        value *= math.prod(Fraction(str(m.multiply)) for m in own if m.multiply is not None)
        if sets := sorted((m.priority, m.set) for m in own if m.set is not None):
            value = Fraction(sets[-1][1])
        if declared := catalog.stats.get(stat):
            value = value if declared.min is None else max(value, declared.min)
            value = value if declared.max is None else min(value, declared.max)
            if declared.integer:
                value = math.floor(abs(value) + Fraction(1, 2)) * (1 if value > 0 else -1)
        stats[stat] = float(value)
    return stats


def every_build(catalog, owner="Gun", prefix=""):
    """Each way to fill the slots with parts that they accept, usable or not."""
    choices = [
        [{}]
        + [
            {prefix + slot.name: part.id, **below}
            for part in catalog
            if part.kind == "part" and accepts(slot, part)
            for below in every_build(catalog, part.id, f"{prefix}{slot.name}/")
        ]
        for slot in catalog[owner].slots
    ]
    return [{path: name for parts in chosen for path, name in parts.items()} for chosen in product(*choices)]
