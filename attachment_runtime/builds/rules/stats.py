"""A build's stats, and which parts made them what they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ...content import AttachmentDefinition, Catalog, Modifier
from ...content.stats import StatChange, formula
from ...core.names import find_name
from ...core.tags import fold
from ..build import Build
from .assembly import Assembly, assemble, holding, offered_by
from .index import Bonus, RuleIndex, Stat

T = TypeVar("T")
Columns = defaultdict[int, list[Any]]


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
    """One modifier of a stat, and the part that it comes from."""

    path: str
    """That definition's slot path; "" for the weapon or the body."""
    part: AttachmentDefinition
    """The definition that has the modifier."""
    modifier: Modifier
    """The change that it asks for."""
    applied: bool
    """False if its tag filter fails, or a `set` overrides it."""


@dataclass(frozen=True, slots=True)
class StatBreakdown:
    """How one stat of a build comes about, from `explain_stats`."""

    base: float
    """The value before any modifier."""
    value: float
    """The final value, as `compute_stats` gives it."""
    contributions: tuple[Contribution, ...]
    """Every modifier that names the stat, applied or not."""


def compute_stats(build: Build, catalog: Catalog, *, held: Iterable[Build] = ()) -> dict[str, float]:
    """The stats of a weapon's build or of an outfit, by name.

    The build need not be usable: every installed part that sits in a slot counts. An unknown root has no stats.

    `held` are the builds of the weapons in an outfit's hands.
    """
    index = catalog.derived(RuleIndex)
    assembly = assemble(build, index)
    return stats_of(holding(assembly, held, index) if held else assembly, index)


def stats_of(assembly: Assembly, index: RuleIndex) -> dict[str, float]:
    if not assembly:
        return ByStat()
    columns: Columns = defaultdict(list)
    touched, offered = 0, None
    bonuses: set[Bonus] = set()
    for placed in assembly.values():
        part = placed.part
        touched |= part.stats
        for column, amount in part.terms:
            columns[column].append(amount)
        if part.conditional or part.bonuses:
            offered = offered_by(assembly) if offered is None else offered
            for condition, column, amount in part.conditional:
                if condition.holds(offered):
                    columns[column].append(amount)
            bonuses.update(part.bonuses)
    for bonus in bonuses:
        if _earned(bonus, assembly):
            columns[bonus.term[0]].append(bonus.term[1])
    if assembly[""].part.definition.kind == "body":
        for placed in assembly.values():
            touched |= placed.part.wearer_stats
            for column, amount in placed.part.wearer_terms:
                columns[column].append(amount)
    return _evaluate(index.sheet(touched), columns)


def stats_with(changes: Iterable[StatChange], base: Mapping[str, float], catalog: Catalog) -> dict[str, float]:
    """The stats of something that is no build, such as a node with `stat` fragments mounted on it."""
    changes = list(changes)
    spellings = {fold(name): name for name in (*(change.stat for change in reversed(changes)), *catalog.stats, *base)}
    declared = {fold(name): declaration for name, declaration in catalog.stats.items()}
    sheet = {key: Stat(name, 4 * at, declared.get(key)) for at, (key, name) in enumerate(spellings.items())}
    columns: Columns = defaultdict(list, {stat.column: [base.get(stat.name, 0)] for stat in sheet.values()})
    for change in changes:
        operation, amount = change.term
        columns[sheet[fold(change.stat)].column + operation].append(amount)
    return _evaluate(sheet.values(), columns)


def _evaluate(sheet: Iterable[Stat], columns: Columns) -> dict[str, float]:
    stats: ByStat[float] = ByStat()
    get = columns.get
    for name, at, declaration in sheet:
        stats[name] = formula(get(at, ()), get(at + 1, ()), get(at + 2, ()), get(at + 3, ()), declaration)
    return stats


def _earned(bonus: Bonus, assembly: Assembly) -> bool:
    return bonus.condition.holds(offered_by(assembly)) and all(
        sum(tag in placed.part.tags for placed in assembly.values()) >= least for tag, least in bonus.counts
    )


def explain_stats(build: Build, catalog: Catalog, *, held: Iterable[Build] = ()) -> dict[str, StatBreakdown]:
    """Each stat's base, its value, and every modifier that names it. An outfit lists `stat` fragments as modifiers."""
    index = catalog.derived(RuleIndex)
    if not (assembly := holding(assemble(build, index), held, index)):
        return {}
    named = defaultdict(list)
    for found in _contributions(assembly, index):
        named[fold(found.modifier.stat)].append(found)
    bases: dict[str, float] = getattr(assembly[""].part.definition, "stats", {})
    breakdowns: ByStat[StatBreakdown] = ByStat()
    for name, value in stats_of(assembly, index).items():
        entries = named[fold(name)]
        if overrides := [each.modifier.term[1] for each in entries if each.applied and each.modifier.set is not None]:
            winner = max(overrides)
            entries = [replace(each, applied=each.applied and each.modifier.term[1] == winner) for each in entries]
        breakdowns[name] = StatBreakdown(find_name(bases, name) or 0.0, value, tuple(entries))
    return breakdowns


def _contributions(assembly: Assembly, index: RuleIndex) -> Iterator[Contribution]:
    offered, seen = offered_by(assembly), set()
    for path, placed in assembly.items():
        definition = placed.part.definition
        for modifier in () if placed.part.members else definition.modifiers:
            if modifier.when and modifier.when.count and (term := index.term(modifier)):
                if (bonus := index.bonus(modifier.when, term)) not in seen:
                    seen.add(bonus)
                    yield Contribution(path, definition, modifier, _earned(bonus, assembly))
            else:
                holds = modifier.when is None or index.condition(modifier.when).holds(offered)
                yield Contribution(path, definition, modifier, holds)
        if assembly[""].part.definition.kind == "body":
            for member in placed.part.members or (definition,):
                for change in member.stat_fragments.values():
                    fields = {key: getattr(change, key) for key in StatChange.model_fields}
                    yield Contribution(path, member, Modifier(**fields), True)
