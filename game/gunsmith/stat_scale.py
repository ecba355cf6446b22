"""How stats are named, written and measured against each other."""

from collections import defaultdict
from typing import NamedTuple

from attachment_runtime import AttachmentDefinition, BodyDefinition, Catalog, WeaponMaster
from attachment_runtime.content import StatChange


class Range(NamedTuple):
    low: float
    span: float

    def share(self, value: float) -> float:
        return min(1.0, max(0.0, (value - self.low) / self.span))


def stat_ranges(root: str, rules: Catalog) -> dict[str, Range]:
    """The ends of each stat's bar: about what a heavy build of this catalog reaches, of the same kind as `root`."""
    return rules.derived(_both_ranges)[rules[root].kind]


def changes_of(definition: AttachmentDefinition, worn: bool) -> list[StatChange]:
    return [*definition.modifiers, *(definition.stat_fragments.values() if worn else ())]


def _both_ranges(rules: Catalog) -> dict[str, dict[str, Range]]:
    return {"weapon": _ranges(rules, "weapon", "part"), "body": _ranges(rules, "body", "attachment")}


def _ranges(rules: Catalog, root_kind: str, part_kind: str) -> dict[str, Range]:
    bases: defaultdict[str, float] = defaultdict(float)
    adds: defaultdict[str, float] = defaultdict(float)
    for definition in rules:
        if isinstance(definition, WeaponMaster | BodyDefinition) and definition.kind == root_kind:
            for stat, value in definition.stats.items():
                bases[stat] = max(bases[stat], value)
        elif definition.kind == part_kind:
            for modifier in changes_of(definition, worn=root_kind == "body"):
                bases[modifier.stat] = max(bases[modifier.stat], modifier.set or 0)
                adds[modifier.stat] = max(adds[modifier.stat], modifier.add or 0)
    ranges = {}
    for stat, base in bases.items():
        declared = rules.stats.get(stat)
        low, high = (declared and declared.min) or 0, max(1.15 * base, base + 3 * adds[stat])
        high = high if declared is None or declared.max is None else min(high, declared.max)
        ranges[stat] = Range(low, high - low if high > low else 1)
    return ranges


def stat_title(stat: str) -> str:
    return stat.replace("_", " ").capitalize()


def number(value: float, sign: str = "") -> str:
    return f"{value:{sign}.{0 if abs(value) >= 100 else 2}f}".removesuffix(".00").replace("-", "−")


def with_unit(stat: str, value: float, rules: Catalog, sign: str = "") -> str:
    unit = declared.unit if (declared := rules.stats.get(stat)) else ""
    return number(value, sign) + (f" {unit}" if unit[:1].isalpha() else unit)


def improves(stat: str, change: float, rules: Catalog) -> bool:
    declared = rules.stats.get(stat)
    return change < 0 if declared and declared.better == "lower" else change > 0


def effect(modifier: StatChange, rules: Catalog) -> str:
    if modifier.add is not None:
        return with_unit(modifier.stat, modifier.add, rules, "+")
    if modifier.percent is not None:
        return number(modifier.percent, "+") + "%"
    return f"× {number(modifier.multiply)}" if modifier.multiply is not None else f"= {number(modifier.set or 0)}"
