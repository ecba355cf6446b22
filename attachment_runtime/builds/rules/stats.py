"""A build's stats, and which parts made them what they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from ...content import AttachmentDefinition, Catalog, Modifier
from ...content.kinds import RootDefinition
from ...content.stats import StatChange, formula, term_of
from ...content.weapon_stats import defaults_of
from ...core.names import find_name
from ...core.tags import fold
from ..build import Build
from .assembly import Assembly, assemble, offered_by, with_held
from .index import Bonus, RuleIndex, Stat

T = TypeVar("T")
Columns = defaultdict[int, list[Any]]
"""The amounts of a build's modifiers, by column. See `Stat.column`."""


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
    """The value before any modifier: the weapon's or the body's own, or else the stat's default."""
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
    return stats_of(with_held(assembly, held, index) if held else assembly, index)


def stats_of(assembly: Assembly, index: RuleIndex, also: int = 0) -> dict[str, float]:
    """An assembly's stats by name. `also` has a bit for each stat to include even if the build would not list it."""
    if not assembly:
        return ByStat()
    columns, touched = _columns(assembly)
    return _evaluate(index.sheet(touched | also), columns)


def _columns(assembly: Assembly) -> tuple[Columns, int]:
    """Collect the amounts of every modifier that applies, base values first. Also returns the stats that they touch."""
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
        if _bonus_applies(bonus, assembly):
            columns[bonus.term[0]].append(bonus.term[1])
    if assembly[""].part.definition.kind == "body":
        for placed in assembly.values():
            touched |= placed.part.wearer_stats
            for column, amount in placed.part.wearer_terms:
                columns[column].append(amount)
    for stat, source, base in assembly[""].part.derived:
        columns[stat.column].insert(0, base(_evaluate([source], columns)[source.name]))
    return columns, touched


def _bases(assembly: Assembly, index: RuleIndex) -> dict[str, float]:
    """The root's base values by case-folded name: its own, and the built-in defaults that it relies on."""
    root, columns = cast(RootDefinition, assembly[""].part.definition), _columns(assembly)[0]
    names = [*map(fold, root.stats), *(name for name in defaults_of(root) if name in index.known_stats)]
    return {name: columns[index.stats[name].column][0] for name in names}


def stats_with(
    changes: Iterable[StatChange],
    base: Mapping[str, float],
    catalog: Catalog,
    build: Build | None = None,
    held: Iterable[Build] = (),
) -> dict[str, float]:
    """The stats of a build, if one is given, after further changes. `base` replaces the build's own base values."""
    index, changes = catalog.derived(RuleIndex), list(changes)
    assembly = with_held(assemble(build, index), held, index) if build else {}
    columns, touched = _columns(assembly) if assembly else (Columns(list), 0)
    for name in _bases(assembly, index).keys() & map(fold, base) if assembly else ():
        del columns[index.stats[name].column][0]
    sheet = {fold(stat.name): stat for stat in index.sheet(touched)}
    for name in (*base, *(change.stat for change in changes)):
        if (key := fold(name)) not in sheet:
            sheet[key] = index.stats.get(key) or Stat(name, 4 * (len(index.stats) + len(sheet)), None)
    for name, value in base.items():
        sheet[fold(name)] = stat = sheet[fold(name)]._replace(name=name)
        columns[stat.column].append(value)
    for change in changes:
        operation, amount = term_of(change)
        columns[sheet[fold(change.stat)].column + operation].append(amount)
    return _evaluate(sheet.values(), columns)


def _evaluate(sheet: Iterable[Stat], columns: Columns) -> dict[str, float]:
    stats: ByStat[float] = ByStat()
    get = columns.get
    for name, at, declaration in sheet:
        stats[name] = formula(get(at, ()), get(at + 1, ()), get(at + 2, ()), get(at + 3, ()), declaration)
    return stats


def _bonus_applies(bonus: Bonus, assembly: Assembly) -> bool:
    return bonus.condition.holds(offered_by(assembly)) and all(
        sum(tag in placed.part.tags for placed in assembly.values()) >= least for tag, least in bonus.counts
    )


def explain_stats(build: Build, catalog: Catalog, *, held: Iterable[Build] = ()) -> dict[str, StatBreakdown]:
    """Each stat's base, its value, and every modifier that names it. An outfit lists `stat` fragments as modifiers."""
    index = catalog.derived(RuleIndex)
    if not (assembly := with_held(assemble(build, index), held, index)):
        return {}
    named = defaultdict(list)
    for found in _contributions(assembly, index):
        named[fold(found.modifier.stat)].append(found)
    bases = _bases(assembly, index)
    breakdowns: ByStat[StatBreakdown] = ByStat()
    for name, value in stats_of(assembly, index).items():
        entries = named[fold(name)]
        if overrides := [
            term_of(each.modifier)[1] for each in entries if each.applied and each.modifier.set is not None
        ]:
            winner = max(overrides)
            entries = [replace(each, applied=each.applied and term_of(each.modifier)[1] == winner) for each in entries]
        breakdowns[name] = StatBreakdown(bases.get(fold(name), 0.0), value, tuple(entries))
    return breakdowns


def _contributions(assembly: Assembly, index: RuleIndex) -> Iterator[Contribution]:
    """Every modifier in the build, with whether its filter holds. A set bonus is listed once."""
    offered, seen = offered_by(assembly), set()
    for path, placed in assembly.items():
        definition = placed.part.definition
        for modifier in () if placed.part.members else definition.modifiers:
            if modifier.when and modifier.when.count and (term := index.term(modifier)):
                if (bonus := index.bonus(modifier.when, term)) not in seen:
                    seen.add(bonus)
                    yield Contribution(path, definition, modifier, _bonus_applies(bonus, assembly))
            else:
                holds = modifier.when is None or index.condition(modifier.when).holds(offered)
                yield Contribution(path, definition, modifier, holds)
        if assembly[""].part.definition.kind == "body":
            for member in placed.part.members or (definition,):
                for change in member.stat_fragments.values():
                    fields = {key: getattr(change, key) for key in StatChange.model_fields}
                    yield Contribution(path, member, Modifier(**fields), True)
