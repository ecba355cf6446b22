"""The best valid build of a weapon or a body for weighted stats."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise, product
from time import monotonic
from typing import Any

from ...content import AttachmentError, Catalog
from ...content.definition import Named, name_of
from ...content.stats import MAX_AMOUNT
from ...core.problems import quoted, suggest
from ...core.tags import fold
from ..build import BUILDS, Build
from ..rules.assembly import assemble, held_rules, with_held
from ..rules.index import DerivedStat, RuleIndex, Stat, union
from ..rules.stats import compute_stats, stats_of
from ..rules.validation import validate_build
from .best_first import OutOfTime, Relaxation, Search, SearchGoal
from .generate import as_names, complete_build, find_part, find_root
from .space import Constraints, Pin, Space, Trail, spaces
from .stat_bounds import StatBounds
from .weighted import goals

_GRACE = 0.05
"""Seconds past the time limit in which to settle on an answer."""
_ROUNDING = 1e-11
"""How far, relatively, a stat may miss a limit and still meet it: in binary, 0.1 + 0.2 is a little over 0.3."""
_BANDS = 32
Band = tuple[float, float]
"""The lowest and highest value that a stat is confined to during one search."""
_COMPARISON = re.compile("([<>=]=?|[≤≥])")


@dataclass(frozen=True)
class Optimum:
    """The best build that `optimize` found."""

    build: Any
    """A `WeaponBuild`, or for a body an `Outfit`."""
    stats: dict[str, float]
    """All the stats of the build."""
    score: float
    """The sum of each stat times its weight."""
    proven: bool
    """False if the search stopped early, so that a better build may exist."""


@dataclass(frozen=True)
class _Limit:
    """A bound on a stat, such as "weight <= 4"."""

    stat: Stat
    sign: str
    value: float

    @classmethod
    def parse(cls, text: str, index: RuleIndex) -> _Limit:
        name, *rest = _COMPARISON.split(text)
        with suppress(ValueError):
            sign, number = rest
            if math.isfinite(value := float(number)):
                return cls(_find_stat(name.strip(), index), sign, value)
        raise AttachmentError(f'{quoted(text)} is not a limit. Write a stat, a comparison and a number: "weight <= 4".')

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and highest value that it allows. A value that differs only by rounding counts as equal."""
        slack = _ROUNDING * max(1.0, abs(self.value))
        slack = -slack if self.sign in ("<", ">") else slack
        below, above = self.sign[0] in "<≤", self.sign[0] in ">≥"
        return -math.inf if below else self.value - slack, math.inf if above else self.value + slack


def optimize(
    weapon: Named,
    catalog: Catalog,
    weights: Mapping[str, float],
    limits: Iterable[str] = (),
    pinned: Mapping[str, Named] | Iterable[Named] = (),
    banned: Iterable[Named] = (),
    time_limit: float = 2.0,
    *,
    inventory: Mapping[str, int] | None = None,
    held: Iterable[Build] = (),
) -> Optimum:
    """Find the best usable build of a weapon or a body.

    Maximise the sum of each stat times its weight, so a negative weight asks for less.

    A limit reads like "weight <= 4". `pinned` maps slot paths to parts, or lists "path=Part" and, for a part that may
    go anywhere, "Part". With an `inventory`, no part is used more often than it is counted there. `held` are the
    weapons in an outfit's hands.

    Raises an `AttachmentError` if no build qualifies, or none is found in `time_limit` seconds.
    """
    if not time_limit > 0:
        raise AttachmentError(f"The time limit must be above 0 seconds, not {time_limit}.")
    deadline = monotonic() + time_limit

    optimizer = _Optimizer(weapon, catalog, weights, limits, pinned, banned, inventory, list(held))
    search = Search(monotonic, deadline)
    found: list[Space] = []
    try:
        for space in (found := spaces(optimizer.weapon, optimizer.index, optimizer.constraints, search.tick)):
            optimizer.explore(space, search)
    except OutOfTime:
        search.exhaustive = False
        search.best = search.best or optimizer.smallest(found, deadline + _GRACE)
    if search.best is None:
        raise AttachmentError(optimizer.why_none(search.exhaustive, time_limit))
    space, trail = search.best
    build = optimizer.trimmed(space.build(trail), deadline + _GRACE)
    score = optimizer.score(build)
    assert score is not None
    return Optimum(build, compute_stats(build, catalog, held=optimizer.held), score, search.exhaustive)


def _find_stat(name: str, index: RuleIndex) -> Stat:
    if (stat := index.stats.get(fold(name))) is None:
        names = [stat.name for stat in index.stats.values()]
        raise AttachmentError(f"There is no stat {quoted(name)}." + suggest(name, names, "Stats"))
    return stat


class _Optimizer:
    """The checked arguments of one call of `optimize`, and the steps of its search."""

    def __init__(
        self,
        weapon: Named,
        catalog: Catalog,
        weights: Mapping[str, float],
        limits: Iterable[str],
        pinned: Mapping[str, Named] | Iterable[Named],
        banned: Iterable[Named],
        inventory: Mapping[str, int] | None,
        held: list[Build],
    ) -> None:
        self.held = held
        self.index = index = catalog.derived(RuleIndex)
        self.weapon = find_root(weapon, index)
        self.limits = [_Limit.parse(text, index) for text in as_names(limits)]
        self.weights = {limit.stat: 0.0 for limit in self.limits}
        for name, weight in weights.items():
            if not abs(weight) <= MAX_AMOUNT:
                raise AttachmentError(f'The weight of "{name}" must be an ordinary number, not {weight}.')
            stat = _find_stat(name, index)
            self.weights[stat] = self.weights.get(stat, 0.0) + weight
        self.derived = [each for each in self.weapon.derived if each.stat in self.weights]
        for each in self.derived:
            self.weights.setdefault(each.source, 0.0)
        pairs = (
            pinned.items() if isinstance(pinned, Mapping) else [pin.rpartition("=")[::2] for pin in as_names(pinned)]
        )
        if empty := [path for path, name in pairs if name is None]:
            raise AttachmentError(f"{quoted(empty[0])} is pinned to None. To keep a slot empty, ban its parts.")
        pins = [(path, find_part(name_of(name).strip(), index)) for path, name in pairs]
        placed = {path: part for path, part in pins if path}
        if any(path and placed[path] is not part for path, part in pins):
            raise AttachmentError("Two parts are pinned to one slot. Keep one.")
        root = self.weapon.definition
        self.pinned = BUILDS[root.kind](root.id, {path: part.definition.id for path, part in placed.items()})
        self.constraints = Constraints(
            Pin.tree(placed),
            anywhere=list(dict.fromkeys(part for path, part in pins if not path)),
            banned={find_part(name, index) for name in as_names(banned)},
            columns={stat.column + operation for stat in self.weights for operation in range(4)},
            stock=None if inventory is None else index.stock(inventory),
            held=list(held_rules(held, index)),
        )
        for _, part in pins:
            if part in self.constraints.banned:
                raise AttachmentError(f'"{part.definition.id}" is both pinned and banned.')
        self.ranges: dict[Stat, list[float]] = {stat: [] for stat in self.weights}

    def explore(self, space: Space, search: Search) -> None:
        """Search one space for a build that beats the best so far."""

        def judge(trail: Trail, gained: float) -> float | None:
            try:
                return self.score(space.build(trail))
            except AttachmentError:  # its paths are longer than a build's may be
                search.exhaustive = False
                return None

        if not space.root.choices:
            return
        bands = [self.bands_of(each, space, search) for each in self.derived]
        if not all(bands):
            return
        ends = dict.fromkeys(tuple(pick(each) for each in bands) for pick in (min, max))
        extremes = [self.bounds(space, search, sources) for sources in ends]
        for stats in extremes:
            for stat, bounds in zip(self.weights, stats, strict=True):
                self.ranges[stat] += map(bounds.value, (bounds.low, bounds.high))
        space.keep_only(lambda choice: any(bounds.may_profit_from(choice) for stats in extremes for bounds in stats))
        for sources in product(*bands):
            stats = self.bounds(space, search, sources)
            if search.best is None:  # a bound below the worst possible score proves that the limits cannot be met
                worst = sum(bounds.worst for bounds in stats)
                search.to_beat = worst - 1 - abs(worst) / 1000
            for goal in goals(space, stats, search):
                search.run(space, goal, judge)

    def bands_of(self, derived: DerivedStat, space: Space, search: Search) -> list[Band]:
        """The bands for a derived stat's source, the most promising first. Each fixes the base, and is searched in
        turn.

        A band is a single value. Only if there are too many values is it a range, whose base is an estimate.
        """
        values, complete = StatBounds(derived.source, 0, (-math.inf, math.inf), space).values(space, search.tick)
        search.exhaustive &= complete
        if complete or not values:
            bands = [(value, value) for value in values]
        else:
            bands = list(pairwise(values[0] + (values[-1] - values[0]) * step / _BANDS for step in range(_BANDS + 1)))
        return bands[::-1] if self.weights[derived.stat] > 0 else bands

    def smallest(self, found: list[Space], deadline: float) -> tuple[Space, Trail] | None:
        """A build of few parts that meets the limits, for when the time ran out before any good one turned up."""
        search = Search(monotonic, deadline)
        goal = SearchGoal(Relaxation(lambda _, choice: -float(choice.part is not None)))

        def judge(space: Space, trail: Trail, gained: float) -> float | None:
            return None if self.score(space.build(trail)) is None else gained

        with suppress(OutOfTime, AttachmentError):
            for space in found:
                search.run(space, goal, partial(judge, space))
        return search.best

    def bounds(self, space: Space, search: Search, sources: tuple[Band, ...]) -> list[StatBounds]:
        """The bounds of each weighted or limited stat. `sources` has a band for the source of each derived stat."""
        fixed = list(zip(self.derived, sources, strict=True))
        held = (_Limit(each.source, *end) for each, band in fixed for end in zip((">=", "<="), band, strict=True))
        limits = [*self.limits, *held]
        bases = {each.stat: each.base(sum(band) / 2) for each, band in fixed}
        stats = []
        for stat, weight in self.weights.items():
            search.tick()
            spans = [(-math.inf, math.inf), *(limit.span for limit in limits if limit.stat == stat)]
            allowed = max(spans)[0], min(high for _, high in spans)
            stats.append(StatBounds(stat, weight, allowed, space, bases.get(stat, 0)))
        return stats

    def score(self, build: Build) -> float | None:
        """The sum of each stat times its weight, or None if the build breaks a limit."""
        assembly = with_held(assemble(build, self.index), self.held, self.index)
        stats = stats_of(assembly, self.index, also=union(stat.bit for stat in self.weights))
        if all(limit.span[0] <= stats[limit.stat.name] <= limit.span[1] for limit in self.limits):
            return math.fsum(weight * stats[stat.name] for stat, weight in self.weights.items())
        return None

    def trimmed(self, build: Build, deadline: float) -> Build:
        """The build without the parts that neither change its score nor are needed."""
        score = self.score(build)
        for path in reversed(list(build.parts)):
            if monotonic() > deadline:
                break
            lighter = build.without_part(path)
            names = set(lighter.parts.values())
            if (
                self.score(lighter) == score
                and all(lighter.part_at(pinned) for pinned in self.pinned.parts)
                and all(part.definition.id in names for part in self.constraints.anywhere)
                and validate_build(lighter, self.index.catalog, held=self.held).usable
            ):
                build = lighter
        return build

    def why_none(self, exhaustive: bool, time_limit: float) -> str:
        """The error message for when no build qualifies, with the most specific cause that is known."""
        title = self.weapon.definition.title
        if not exhaustive:
            return (
                f"No build of {title} that qualifies was found in {time_limit:g} s. Allow more time, or ask for less."
            )
        for limit in self.limits:
            if (values := self.ranges[limit.stat]) and (max(values) < limit.span[0] or min(values) > limit.span[1]):
                reach = f"it stays between {min(values):g} and {max(values):g}"
                return f"No build of {title} has {limit.stat.name} {limit.sign} {limit.value:g}: {reach}."
        for problem in validate_build(self.pinned, self.index.catalog, held=self.held).problems:
            if problem.code in ("unknown_slot", "not_accepted", "conflict", "blocked"):
                return f"No build of {title} holds the pinned parts. {problem.message}"
        asked = {"limits": self.limits, "pinned parts": self.pinned.parts or self.constraints.anywhere}
        given = [name for name, items in (*asked.items(), ("banned parts", self.constraints.banned)) if items]
        if self.constraints.stock is not None:
            given.append("owned parts")
        if not given:
            complete_build(self.pinned, self.index.catalog, held=self.held)
        return f"No valid build of {title} is possible with these {' and '.join(given)}."
