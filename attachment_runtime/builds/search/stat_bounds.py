"""What one stat can still become, part of the way through a search."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ...content import StatDeclaration
from ...content.stats import ADD, MULTIPLY, PERCENT
from ..rules.index import Stat
from .space import Agenda, Choice, Decision, Space

# Sums are kept as integers, exact as in the formula, so that a build which just meets a limit is never lost.
_SCALE = 2.0**80
_MAX_MARGIN = 1e-6
_HUGE = 1e100
_MAX_TOTALS = 256

Override = tuple[int, float]


class Totals(NamedTuple):
    """One stat's modifiers so far, combined: the sums of `add` and `percent`, the product, and the winning `set`."""

    add: int = 0
    percent: int = 0
    factor: float = 1.0
    override: Override | None = None

    def plus(self, other: Totals) -> Totals:
        overrides = self[3] and other[3]
        override = max(self[3], other[3]) if overrides else self[3] or other[3]  # type: ignore[type-var]
        return Totals(self[0] + other[0], self[1] + other[1], _finite(self[2] * other[2]), override)


class TotalsRange(NamedTuple):
    """The lowest and highest that each field of `Totals` can come to, and the overrides that may occur."""

    add: tuple[float, float] = (0.0, 0.0)
    percent: tuple[float, float] = (0.0, 0.0)
    factor: tuple[float, float] = (1.0, 1.0)
    overrides: frozenset[Override] = frozenset()

    @classmethod
    def of(cls, totals: Totals) -> TotalsRange:
        add, percent, factor = totals.add / _SCALE, totals.percent / _SCALE, totals.factor
        return cls((add, add), (percent, percent), (factor, factor), frozenset(filter(None, [totals.override])))

    @classmethod
    def either(cls, spans: Sequence[TotalsRange]) -> TotalsRange:
        """The range that covers any one of these alternatives."""
        if not spans:
            return cls()
        adds, percents, factors, overrides = zip(*spans, strict=True)
        return cls(_hull(adds), _hull(percents), _hull(factors), frozenset().union(*overrides))

    def plus(self, other: TotalsRange) -> TotalsRange:
        """The range when both this and the other apply."""
        factors = [_finite(mine * theirs) for mine in self.factor for theirs in other.factor]
        return TotalsRange(
            (self.add[0] + other.add[0], self.add[1] + other.add[1]),
            (self.percent[0] + other.percent[0], self.percent[1] + other.percent[1]),
            (min(factors), max(factors)),
            self.overrides | other.overrides,
        )


class StatBounds:
    """Upper and lower bounds on one stat, for any point in the search of a space.

    Its *raw* value is the formula's, before clamping and rounding. Its *line* is a linear estimate of that.
    """

    def __init__(self, stat: Stat, weight: float, allowed: tuple[float, float], space: Space, base: float = 0) -> None:
        """`allowed` is the range that the limits leave. `base` is the base value of a derived stat."""
        self.weight = weight
        self.allowed = allowed
        self.declaration = declaration = stat.declaration or StatDeclaration()
        self.floor = -math.inf if declaration.min is None else declaration.min
        self.ceiling = math.inf if declaration.max is None else declaration.max
        self.effects: dict[Choice, Totals] = {}
        self._spans: dict[Decision | Choice | Agenda, TotalsRange] = {}
        for decision in space.decisions:
            for choice in decision.choices:
                if choice not in self._spans:
                    self._measure(choice, stat.column, base if decision is space.root else 0)
            self._spans[decision] = TotalsRange.either([self._spans[choice] for choice in decision.choices])
        self.whole = whole = self._spans[space.root]
        add, scale, factor = sum(whole.add) / 2, 1 + sum(whole.percent) / 200, sum(whole.factor) / 2
        self._slopes = scale * factor, add * factor / 100
        self.line_at_zero = -self._slopes[1] * sum(whole.percent) / 2
        fixed = [low == high for low, high in (whole.add, whole.percent, whole.factor)]
        self.linear = fixed[2] and any(fixed[:2]) and not whole.overrides
        if self.linear and whole.percent[0] < -100:  # where the line goes on below zero, the formula stays there
            self.linear = fixed[0] and add * factor > 0 and self.ceiling >= 0
            self.floor = max(self.floor, 0.0) if self.linear else self.floor
        self.low, self.high, _ = self._raw_range(Totals(), whole, 0.0)
        steps = [self.line_at_zero, *map(self.step, self.effects), *filter(math.isfinite, (self.floor, self.ceiling))]
        self.rounding = 0.5 + 2e-9 if declaration.integer and not (self.linear and _all_whole(steps)) else 0.0
        margin = _margin(self.low, self.high)
        self._can_fall_short = self.value(self.low - margin) < allowed[0]
        self._can_exceed = self.value(self.high + margin) > allowed[1]
        self._constrained = (
            self._can_fall_short or self._can_exceed or self.low < self.floor or self.high > self.ceiling
        )

    def step(self, choice: Choice) -> float:
        """How far a choice moves the line."""
        if (effect := self.effects.get(choice)) is None:
            return 0.0
        return (self._slopes[0] * effect.add + self._slopes[1] * effect.percent) / _SCALE

    @property
    def plain(self) -> bool:
        """Whether its share of the score is just its weight times its line."""
        return self.linear and not self._constrained and not self.rounding

    @property
    def tunable(self) -> bool:
        """Whether a price other than its weight may give a tighter bound, as a limit or a clamp affects it."""
        return self._constrained and self.low < self.high and not self.whole.overrides

    @property
    def worst(self) -> float:
        """The lowest share of the score that it can have."""
        return min(self.weight * self.value(raw) for raw in (self.low, self.high))

    def domains(self) -> list[tuple[float, float]]:
        """The raw ranges to search: what the limits allow, split at a clamp that one line would bound badly."""
        low, high = self.allowed
        margin = (0.5 if self.declaration.integer else 0.0) + 2e-9
        low = low - margin - _margin(low, low) if self._can_fall_short else -math.inf
        high = high + margin + _margin(high, high) if self._can_exceed else math.inf
        bend = self.floor if self.weight > 0 else self.ceiling
        if self.weight and max(low, self.low) < bend < min(high, self.high):
            return [(bend, high), (low, bend)] if self.weight > 0 else [(low, bend), (bend, high)]
        return [(low, high)]

    def bound(
        self, totals: Totals, span: TotalsRange, price: float, domain: tuple[float, float]
    ) -> tuple[float, float, float]:
        """Bounds for the builds that have `totals` so far and `span` to come, or -inf if none meets the limits.

        Returns the stat's highest share of the score, the most that this share can exceed `price` times its line, and
        the raw value at which the latter occurs.
        """
        low, high, error = self._raw_range(totals, span, price)
        # Rails that take rails put one end astronomically far, and that must not blur the other.
        margin = min(_margin(low, high), _MAX_MARGIN * max(1.0, min(abs(low), abs(high))))
        low, high = max(low - margin, domain[0]), min(high + margin, domain[1])
        least, most = self.value(low), self.value(high)
        if low > high or least > self.allowed[1] or most < self.allowed[0]:
            return -math.inf, -math.inf, low
        weight, floor, ceiling = self.weight, self.floor, self.ceiling
        best, where = -math.inf, low
        for raw in (low, high, floor, ceiling):
            if low <= raw <= high:
                net = weight * (floor if raw < floor else ceiling if raw > ceiling else raw) - price * raw
                if net > best:
                    best, where = net, raw
        share = weight * (min(most, self.allowed[1]) if weight > 0 else max(least, self.allowed[0]))
        return share, best + error + abs(weight) * self.rounding, where

    def remaining(self, agenda: Agenda) -> TotalsRange:
        """The range of what the decisions on an agenda can still add."""
        unknown = []
        while agenda.first and agenda not in self._spans:
            unknown.append((agenda, agenda.first))
            agenda = agenda.rest
        span = self._spans.get(agenda) or TotalsRange()
        for agenda, first in reversed(unknown):
            span = self._spans[agenda] = span.plus(self._spans[first])
        return span

    @cached_property
    def directions(self) -> tuple[int, int, int]:
        """For the sum, the percentages and the factor: 1 if more is never worse, -1 if never better, else 0."""
        more = self.weight > 0 or self._can_fall_short
        less = self.weight < 0 or self._can_exceed
        wanted = 0 if any(effect.factor < 0 for effect in self.effects.values()) else more - less
        return (wanted, wanted, wanted) if self.whole.add[0] >= 0 else (wanted, 0, 0)

    def may_profit_from(self, choice: Choice) -> bool:
        """False if neither the choice nor anything below it can be good for this stat."""
        span = self._spans[choice]
        return bool(span.overrides) or any(
            (direction >= 0 and high > neutral) or (direction <= 0 and low < neutral)
            for (low, high), neutral, direction in zip(span[:3], (0, 0, 1), self.directions, strict=True)
        )

    def value(self, raw: float) -> float:
        """The stat's final value for a raw one: clamped, and rounded if it is a whole number."""
        return self.declaration.normalize(raw if raw > self.floor else self.floor)

    def values(self, space: Space, tick: Callable[[], None]) -> tuple[list[float], bool]:
        """The values that the stat can take, in rising order, and whether that is all of them or only a sample."""
        reach: dict[Decision, set[Totals]] = {}
        complete = True
        for decision in space.decisions:
            reach[decision] = set()
            for choice in decision.choices:
                sums = {self.effects.get(choice, Totals())}
                for below in choice.decisions:
                    tick()
                    sums = {one.plus(other) for one in sums for other in reach[below]}
                    if len(sums) > _MAX_TOTALS:
                        *rest, last = sorted(sums, key=_raw)
                        sums, complete = {*rest[:: len(rest) // _MAX_TOTALS + 1], last}, False
                reach[decision] |= sums
        values = (self.value(_raw(totals)) for totals in reach[space.root])
        return sorted({f"{value:.13g}": value for value in values}.values()), complete

    def _raw_range(self, totals: Totals, span: TotalsRange, price: float) -> tuple[float, float, float]:
        """The lowest and highest raw value, and the most of `price` times its distance from the line."""
        add, percent = totals.add / _SCALE, totals.percent / _SCALE
        per_add, per_percent = self._slopes
        if self.linear:
            line = self.line_at_zero + per_add * add + per_percent * percent
            one = line + per_add * span.add[0] + per_percent * span.percent[0]
            other = line + per_add * span.add[1] + per_percent * span.percent[1]
            return (one, other, 0.0) if one < other else (other, one, 0.0)
        percents = [percent + span.percent[0], percent + span.percent[1]]
        if percents[0] < -100 < percents[1]:
            percents.append(-100)
        raws, error = [], -math.inf
        for more in span.add:  # the formula is linear in each argument, so its extremes lie at the corners
            for points in percents:
                line = self.line_at_zero + per_add * (add + more) + per_percent * points
                scaled = (add + more) * max(0.0, 1 + points / 100) * totals.factor
                for factor in span.factor:
                    raws.append(raw := scaled * factor)
                    error = max(error, price * (raw - line))
        if totals.override:
            raws = [max(totals.override, other)[1] for other in (totals.override, *span.overrides)]
        else:
            raws += [value for _, value in span.overrides]
        return min(raws), max(raws), error

    def _measure(self, choice: Choice, column: int, base: float) -> None:
        """Record a choice's own effect on the stat, and its range with the decisions that it opens."""
        totals = Totals()
        for at, amount in (*choice.terms, (column, base)) if base else choice.terms:
            if 0 <= at - column < 4:
                totals = self.effects[choice] = totals.plus(_as_totals(at - column, amount))
        span = TotalsRange.of(totals)
        for decision in choice.decisions:
            span = span.plus(self._spans[decision])
        self._spans[choice] = span


def _raw(totals: Totals) -> float:
    if totals.override:
        return totals.override[1]
    return totals.add / _SCALE * max(0.0, 1 + totals.percent / _SCALE / 100) * totals.factor


def _as_totals(operation: int, amount: Any) -> Totals:
    if operation == ADD:
        return Totals(add=round(amount * _SCALE))
    if operation == PERCENT:
        return Totals(percent=round(amount * _SCALE))
    return Totals(factor=amount) if operation == MULTIPLY else Totals(override=amount)


def _margin(low: float, high: float) -> float:
    """An amount larger than any rounding error between an estimate here and the formula's own result."""
    return 1e-12 * max(1.0, -low, high)


def _hull(ranges: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The smallest range that contains all of these."""
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)


def _finite(factor: float) -> float:
    return factor if -_HUGE < factor < _HUGE else math.copysign(_HUGE, factor)


def _all_whole(numbers: Iterable[float]) -> bool:
    return all(number == round(number) for number in numbers)
