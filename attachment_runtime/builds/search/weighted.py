"""A weighted sum of stats under limits, as a goal for the search.

Each stat gets a *price*, and a choice gains the price of what it adds to each. The score is at most those gains plus,
for each stat, the most that its real share can exceed its priced one. Any prices give a true bound (a Lagrangian
relaxation); they start at the weights, and are tuned where a limit or a clamp makes a stat dearer or cheaper.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from operator import mul

from .best_first import Relaxation, Search, SearchGoal
from .space import Agenda, Choice, Space
from .stat_bounds import StatBounds, Totals

_MAX_SPLIT_STATS = 4
_TUNING_STEPS = 20
_REACH = 3
"""Prices are tuned up to the value at which one stat outweighs the whole score this many times."""
_CLOSE_ENOUGH = 3e-4

Sums = tuple[float, tuple[Totals, ...]]
"""The score from plain stats, and the totals of each of the others."""


def goals(space: Space, stats: Sequence[StatBounds], search: Search) -> Iterator[WeightedGoal]:
    """Goals that between them cover every build in the space."""
    plain, tracked = [stat for stat in stats if stat.plain], [stat for stat in stats if not stat.plain]
    choices = {choice for stat in stats for choice in stat.effects}
    steps = {
        choice: (sum(stat.weight * stat.step(choice) for stat in plain), [stat.step(choice) for stat in tracked])
        for choice in choices
    }
    splits = [stat.domains() for stat in tracked]
    for domains in [domains for domains in splits if len(domains) > 1][_MAX_SPLIT_STATS:]:
        domains[:] = [(min(domains)[0], max(domains)[1])]
    score_range = sum(abs(stat.weight) * (stat.high - stat.low) for stat in stats) or 1.0
    for case in product(*splits):
        prices = [0.0 if stat.whole.overrides else stat.weight for stat in tracked]
        yield _tune(WeightedGoal(space, plain, tracked, steps, case, prices), score_range, search)


def _tune(goal: WeightedGoal, score_range: float, search: Search) -> WeightedGoal:
    """The goal with the prices that give the lowest ceiling.

    That is convex in them, so the ellipsoid method finds it.
    """
    radii = [_REACH * score_range / (stat.high - stat.low) if stat.tunable else 0.0 for stat in goal.tracked]
    shape = [[radius * radius * (i == j) for j in range(len(radii))] for i, radius in enumerate(radii)]
    dimensions = sum(map(bool, radii))
    best, n = goal, max(dimensions, 2)
    for _ in range(_TUNING_STEPS * min(dimensions, 3)):
        search.tick()
        if best.ceiling <= search.to_beat:
            break
        slopes = [goal.slope(number) if radius else 0.0 for number, radius in enumerate(radii)]
        axis = [sum(map(mul, row, slopes)) for row in shape]
        room = math.sqrt(max(sum(map(mul, axis, slopes)), 0.0))  # no price in the ellipsoid gains more than this
        if not room - (goal.ceiling - best.ceiling) > score_range * _CLOSE_ENOUGH:
            break
        depth = (goal.ceiling - best.ceiling) / room
        step = (1 + n * depth) / (n + 1)
        flatten, swell = 2 * step / (1 + depth) / (room * room), n * n * (1 - depth * depth) / (n * n - 1)
        shape = [[swell * (x - flatten * axis[i] * axis[j]) for j, x in enumerate(row)] for i, row in enumerate(shape)]
        goal = replace(goal, prices=[was - step * along / room for was, along in zip(goal.prices, axis, strict=True)])
        best = goal if goal.ceiling < best.ceiling else best
    return best


@dataclass(eq=False)
class WeightedGoal(SearchGoal):
    """Maximises the weighted stats, with each tracked stat confined to one domain and given one price."""

    space: Space
    plain: Sequence[StatBounds]
    """The stats whose share of the score is simply linear in the choices."""
    tracked: Sequence[StatBounds]
    """The other stats, whose totals are carried along the search."""
    steps: dict[Choice, tuple[float, list[float]]]
    """For each choice, the score that it adds through plain stats, and how far it moves each tracked stat's line."""
    domains: Sequence[tuple[float, float]]
    prices: Sequence[float]

    def __post_init__(self) -> None:
        plain, tracked, steps, prices = self.plain, self.tracked, self.steps, self.prices
        gains = {
            choice: score + sum(price * step for price, step in zip(prices, own, strict=True))
            for choice, (score, own) in steps.items()
        }
        super().__init__(Relaxation(lambda _, choice: gains.get(choice, 0.0)))
        self.start: Sums = (0.0, (Totals(),) * len(tracked))
        self._plain_base = sum(stat.weight * stat.line_at_zero for stat in plain)
        self._base = self._plain_base + sum(p * stat.line_at_zero for p, stat in zip(prices, tracked, strict=True))
        self._plain_only = Relaxation(lambda _, choice: steps[choice][0] if choice in steps else 0.0)
        self._terms = list(zip(tracked, prices, self.domains, strict=True))
        excess = [stat.bound(Totals(), stat.whole, price, domain)[1] for stat, price, domain in self._terms]
        self.offset = self._base + sum(excess)
        self.ceiling = self.offset + self.relaxation.most(self.space.start().agenda, 0)
        """No build in the goal's domains scores more."""

    def slope(self, number: int) -> float:
        """How the ceiling moves with one price; 0 where neither direction lowers it."""
        stat, price, domain = self._terms[number]
        totals: dict[object, float] = {}
        for decision in self.space.decisions:
            ranked = self.relaxation.ranked(decision)
            choice = ranked[0][2] if ranked else Choice()
            totals[decision] = stat.step(choice) + sum(totals[below] for below in choice.decisions)
        line, nudge = stat.line_at_zero + totals[self.space.root], 1e-9 * (1 + abs(price))
        up, down = (line - stat.bound(Totals(), stat.whole, price + step, domain)[2] for step in (nudge, -nudge))
        return down if down > 0 else min(up, 0.0)

    def advance(self, totals: Sums, choice: Choice) -> Sums:
        if (step := self.steps.get(choice)) is None:
            return totals
        sums = [
            own.plus(stat.effects[choice]) if choice in stat.effects else own
            for stat, own in zip(self.tracked, totals[1], strict=True)
        ]
        return totals[0] + step[0], tuple(sums)

    def bound(self, totals: Sums, agenda: Agenda, most: float) -> float:
        """The lower of the priced bound and one that lets every stat reach its own best."""
        priced = most + self._base
        apart = totals[0] + self._plain_base + self._plain_only.most(agenda, 0)
        for (stat, price, domain), own in zip(self._terms, totals[1], strict=True):
            share, excess, _ = stat.bound(own, stat.remaining(agenda), price, domain)
            apart += share
            priced += excess
        return min(priced, apart)

    def dominance(self, totals: Sums, gained: float) -> tuple[Hashable, tuple[float, ...]]:
        kind: list[object] = []
        dominance = [round(totals[0], 11)]
        for own, stat in zip(totals[1], self.tracked, strict=True):
            kind.append(own.override)
            if own.override is None:
                for amount, direction, (low, high) in zip(own[:3], stat.directions, stat.whole[:3], strict=True):
                    if not direction:
                        kind.append(amount)
                    elif low < high:
                        dominance.append(amount * direction)
        return tuple(kind), tuple(dominance)
