"""Which stats a build shows, how they are written and measured against each other, and what to optimise for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....builds.build import BUILDS
from ....builds.rules.index import RuleIndex
from ....builds.rules.reach import reachable_parts
from ....builds.rules.stats import explain_stats
from ....content import AttachmentDefinition, Catalog
from ....content.kinds import RootDefinition
from ....content.stats import StatChange
from ....core.names import find_name
from ....core.tags import fold


@dataclass(frozen=True)
class Goal:
    """An entry of the Optimise menu: `Goal("Patrol", "Armour within 5 kg", {"armor": 1}, ["weight <= 5"])`.

    Weights are for stats measured as shares of their bars, and a negative one asks for less.
    """

    title: str
    """The entry's name in the menu."""
    description: str
    """A line of text under the title."""
    weights: Mapping[str, float]
    """By stat, how much more of it is worth."""
    limits: Sequence[str] = ()
    """Bounds that the build must keep to, such as "weight <= 5"."""


class StatRange(NamedTuple):
    """The values at the ends of a stat's bar: `low`, and `low + span`."""

    low: float
    span: float
    adjustable: bool
    """Whether any part changes the stat."""

    def share(self, value: float) -> float:
        """How much of the bar a value fills, from 0 to 1."""
        return min(1.0, max(0.0, (value - self.low) / self.span))


def stat_changes(definition: AttachmentDefinition, worn: bool) -> list[StatChange]:
    """A part's modifiers and, if it is worn, its `stat` fragments."""
    return [*definition.modifiers, *(definition.stat_fragments.values() if worn else ())]


def stat_ranges(root: str, rules: Catalog) -> dict[str, StatRange]:
    """The stats that a weapon or a body has or can gain. A full bar is about the most that parts can give."""
    known = rules.derived(_known_ranges)
    if root not in known:
        known[root] = _ranges(rules[root], rules)
    return known[root]


def _known_ranges(rules: Catalog) -> dict[str, dict[str, StatRange]]:
    """An empty cache, which `Catalog.derived` keeps until the catalog changes."""
    return {}


def _ranges(root: AttachmentDefinition, rules: Catalog) -> dict[str, StatRange]:
    assert isinstance(root, RootDefinition)
    index, own = rules.derived(RuleIndex), explain_stats(BUILDS[root.kind](root.id), rules)
    bases, adds = (
        {index.stats[fold(name)].name: base for name, base in root.stats.items()},
        defaultdict[str, float](float),
    )
    for definition in (root, *reachable_parts(root.id, rules)):
        for change in stat_changes(definition, worn=root.kind == "body"):
            if known := index.stats.get(fold(change.stat)):
                stat = known.name
                bases[stat] = max(bases.get(stat, own[stat].base if stat in own else 0), change.set or 0)
                adds[stat] = max(adds[stat], change.add or 0)
    rivals = [each.stats for each in rules if isinstance(each, RootDefinition) and each.kind == root.kind]
    ranges = {}
    for stat, base in bases.items():
        base, declared = max([base, *(find_name(rival, stat) or 0 for rival in rivals)]), rules.stats.get(stat)
        low, high = (declared and declared.min) or 0, max(1.15 * base, base + 3 * adds.get(stat, 0))
        high = high if declared is None or declared.max is None else min(high, declared.max)
        ranges[stat] = StatRange(low, high - low if high > low else 1, stat in adds)
    return ranges


def directions(root: str, rules: Catalog) -> dict[str, float]:
    """For each stat that parts change: 1 if more is better, or else -1."""
    stats = (stat for stat, scale in stat_ranges(root, rules).items() if scale.adjustable)
    return {stat: 1 if improves(stat, 1, rules) else -1 for stat in stats}


def stat_goals(root: str, rules: Catalog) -> list[Goal]:
    """One for each stat that parts change, and one for them all."""
    signs = directions(root, rules)
    goals = [
        Goal(stat, "As high as it goes" if sign > 0 else "As low as it goes", {stat: sign})
        for stat, sign in signs.items()
    ]
    return [Goal("All-round", "A little of everything", signs), *goals] if len(goals) > 1 else goals


def number(value: float, sign: str = "") -> str:
    """A value as it is shown: to two places, or to none from 100. `sign="+"` marks gains."""
    return f"{value:{sign}.{0 if abs(value) >= 100 else 2}f}".removesuffix(".00").replace("-", "−")


def with_unit(stat: str, value: float, rules: Catalog, sign: str = "") -> str:
    unit = declared.unit if (declared := find_name(rules.stats, stat)) else ""
    return number(value, sign) + (f" {unit}" if unit[:1].isalpha() else unit)


def improves(stat: str, change: float, rules: Catalog) -> bool:
    declared = find_name(rules.stats, stat)
    return change < 0 if declared and declared.better == "lower" else change > 0


def effect(modifier: StatChange, rules: Catalog) -> str:
    """A modifier as it is shown, such as +2 kg or −10%."""
    if modifier.add is not None:
        return with_unit(modifier.stat, modifier.add, rules, "+")
    if modifier.percent is not None:
        return number(modifier.percent, "+") + "%"
    return f"× {number(modifier.multiply)}" if modifier.multiply is not None else f"= {number(modifier.set or 0)}"
