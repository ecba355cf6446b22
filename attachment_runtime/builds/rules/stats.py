"""A build's stats, and which parts made them what they are."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TypeVar

from ...content import AttachmentDefinition, Catalog, Modifier
from ...content.stats import formula
from ...core.names import find_name
from ...core.tags import fold
from ..build import Build
from .assembly import Assembly, assemble, offered_by
from .index import RuleIndex

T = TypeVar("T")


class ByStat(dict[str, T]):
    """A dictionary whose `[name]`, `get` and `in` also find a stat written in another letter case."""

    __slots__ = ()

    def __missing__(self, name: str) -> T:
        if (found := find_name(dict(self), name)) is None:
            raise KeyError(name)
        return found

    def get(self, name: str, default: Any = None, /) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) is not None


@dataclass(frozen=True, slots=True)
class Contribution:
    path: str
    part: AttachmentDefinition
    modifier: Modifier
    applied: bool
    """False if its tag filter fails, or a `set` overrides it."""


@dataclass(frozen=True, slots=True)
class StatBreakdown:
    base: float
    value: float
    contributions: tuple[Contribution, ...]


def compute_stats(build: Build, catalog: Catalog) -> dict[str, float]:
    """The build need not be usable: every installed part that sits in a slot counts. An unknown weapon has no stats."""
    index = catalog.derived(RuleIndex)
    return stats_of(assemble(build, index), index)


def stats_of(assembly: Assembly, index: RuleIndex) -> dict[str, float]:
    columns: defaultdict[int, list[Any]] = defaultdict(list)
    touched, offered = 0, None
    for placed in assembly.values():
        part = placed.part
        touched |= part.stats
        for column, amount in part.terms:
            columns[column].append(amount)
        if part.conditional:
            offered = offered_by(assembly) if offered is None else offered
            for condition, column, amount in part.conditional:
                if condition.holds(offered):
                    columns[column].append(amount)
    stats: ByStat[float] = ByStat()
    if assembly:
        if assembly[""].part.definition.kind == "body":
            for placed in assembly.values():
                touched |= placed.part.wearer_stats
                for column, amount in placed.part.wearer_terms:
                    columns[column].append(amount)
        get = columns.get
        for name, at, declaration in index.sheet(touched):
            stats[name] = formula(get(at, ()), get(at + 1, ()), get(at + 2, ()), get(at + 3, ()), declaration)
    return stats


def explain_stats(build: Build, catalog: Catalog) -> dict[str, StatBreakdown]:
    """Each stat's base, its value, and every modifier that names it."""
    index = catalog.derived(RuleIndex)
    if not (assembly := assemble(build, index)):
        return {}
    offered = offered_by(assembly)
    named = defaultdict(list)
    for path, placed in assembly.items():
        for modifier in placed.part.definition.modifiers:
            holds = modifier.when is None or index.condition(modifier.when).holds(offered)
            named[fold(modifier.stat)].append((path, placed.part.definition, modifier, holds))
    bases: dict[str, float] = getattr(assembly[""].part.definition, "stats", {})
    breakdowns: ByStat[StatBreakdown] = ByStat()
    for name, value in stats_of(assembly, index).items():
        entries = named[fold(name)]
        winner = max((m.term[1] for _, _, m, holds in entries if holds and m.set is not None), default=None)
        contributions = tuple(
            Contribution(path, part, modifier, holds and winner in (None, modifier.term[1]))
            for path, part, modifier, holds in entries
        )
        breakdowns[name] = StatBreakdown(find_name(bases, name) or 0.0, value, contributions)
    return breakdowns
