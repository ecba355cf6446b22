"""Branch and bound over a space of builds."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterator
from itertools import count
from operator import ge
from typing import Any, NamedTuple

from ..paths import MAX_PARTS
from .space import Agenda, Choice, Decision, PartialBuild, Space, Trail

TOLERANCE = 1e-9
_CHILDREN_PER_STEP = 4
"""Choices to look at in one go, so that a slot which accepts a thousand parts costs no more than a small one."""


class OutOfTime(Exception):
    """Raised by `Search.tick` to stop the search, when its time or its steps are used up."""


class Relaxation:
    """An upper bound on what decisions can gain, found by ignoring the rules between choices not yet made."""

    def __init__(self, gain: Callable[[Decision, Choice], float]) -> None:
        self.gain = gain
        self._ranked: dict[Decision, list[tuple[float, float, Choice]]] = {}
        self._most: dict[tuple[Decision | Agenda, int], float] = {}

    def ranked(self, decision: Decision) -> list[tuple[float, float, Choice]]:
        """A decision's choices, best first, as (best gain with the slots that it opens, own gain, choice)."""
        if (ranked := self._ranked.get(decision)) is None:
            ranked = []
            for choice in decision.choices:
                most = gain = self.gain(decision, choice)
                for below in choice.decisions:
                    most += self._most_of(below, 0)
                ranked.append((most, gain, choice))
            ranked.sort(key=lambda entry: -entry[0])
            self._ranked[decision] = ranked
        return ranked

    def most(self, agenda: Agenda, forbidden: int) -> float:
        """The most that an agenda can gain without the choices whose `member` bits are in `forbidden`."""
        unknown = []
        total: float | None = 0.0
        while agenda.first and (total := self._most.get(key := (agenda, forbidden & agenda.members))) is None:
            unknown.append((key, agenda.first))
            agenda = agenda.rest
        total = total or 0.0
        for key, decision in reversed(unknown):
            total = self._most[key] = total + self._most_of(decision, forbidden)
        return total

    def _most_of(self, decision: Decision, forbidden: int) -> float:
        if (best := self._most.get(key := (decision, forbidden & decision.members))) is None:
            best = -math.inf
            for most, gain, choice in self.ranked(decision):
                if most <= best:
                    break
                if not choice.member & forbidden:
                    for below in choice.decisions:
                        gain += self._most_of(below, forbidden)
                    best = max(best, gain)
            self._most[key] = best
        return best


class SearchGoal:
    """What a search maximises: here, the sum of the choices' gains.

    A subclass can score builds some other way, and use the gains only to bound that score.
    """

    start: Any = None
    """The running totals before any choice is made. Their form is up to the subclass."""
    offset = 0.0
    """No build scores more than its gains plus this."""

    def __init__(self, relaxation: Relaxation) -> None:
        self.relaxation = relaxation

    def advance(self, totals: Any, choice: Choice) -> Any:
        """The running totals after one more choice."""
        return totals

    def bound(self, totals: Any, agenda: Agenda, most: float) -> float:
        """An upper bound on the score of every build from this point, given that its gains come to at most `most`."""
        return most

    def dominance(self, totals: Any, gained: float) -> tuple[Hashable, tuple[float, ...]]:
        """A kind and some numbers, for pruning.

        Of two equal partial builds of the same kind, one with no higher number cannot end better, so it is dropped.
        """
        return None, (gained,)


class _SearchNode(NamedTuple):
    """A partial build in the search's priority queue."""

    priority: float
    """Its bound, negated for the heap."""
    order: int
    state: PartialBuild
    gained: float
    totals: Any
    parts: int
    trail: Trail
    tried: int
    """How many of its choices have been looked at."""


class Search:
    """A best-first search, which keeps the best build over several calls of `run`."""

    def __init__(self, clock: Callable[[], float], deadline: float) -> None:
        """The `clock` is read once at each step, so it may count steps as well as seconds."""
        self._clock, self._deadline = clock, deadline
        self.to_beat = -math.inf
        self.best: tuple[Space, Trail] | None = None
        self.exhaustive = True
        """False once a branch was given up for holding more parts than a build may."""
        self._order = count(1)

    def tick(self) -> None:
        """Count one step, and raise `OutOfTime` if the deadline has passed."""
        if self._clock() > self._deadline:
            raise OutOfTime

    def run(self, space: Space, goal: SearchGoal, judge: Callable[[Trail, float], float | None]) -> None:
        """Search one space. It takes the most promising node and dives from it, so that good builds turn up early.

        `judge` is given a finished build's choices and their gain. It returns the score, or None to reject the build.
        """
        fronts: dict[Hashable, list[tuple[float, ...]]] = {}
        waiting = [_SearchNode(-math.inf, 0, space.start(), 0.0, goal.start, 0, None, 0)]
        diving = None
        while diving or (waiting and -waiting[0].priority > self.to_beat):
            node, diving = diving or heapq.heappop(waiting), None
            self.tick()
            if node.state.agenda.first is None:
                if (score := judge(node.trail, node.gained)) is not None and score > self.to_beat:
                    self.best, self.to_beat = (space, node.trail), score + TOLERANCE * max(1.0, abs(score))
                continue
            if not node.tried:
                kind, dominance = goal.dominance(node.totals, node.gained)
                front = fronts.setdefault((node.state, kind), [])
                if any(all(map(ge, other, dominance)) for other in front):
                    continue
                front.append(dominance)
            for child in self._children(node, node.state.agenda.first, goal):
                if not child.tried and (diving is None or child.priority < diving.priority - TOLERANCE):
                    diving, child = child, diving or child
                if child is not diving:
                    heapq.heappush(waiting, child)

    def _children(self, node: _SearchNode, decision: Decision, goal: SearchGoal) -> Iterator[_SearchNode]:
        """The next few choices that could still win, then the node itself again if there may be more."""
        priority, _, state, gained, totals, parts, trail, tried = node
        relaxation, ranked, found = goal.relaxation, goal.relaxation.ranked(decision), 0
        elsewhere = gained + relaxation.most(state.agenda.rest, state.forbidden) + goal.offset
        for rank in range(tried, len(ranked)):
            most, gain, choice = ranked[rank]
            if elsewhere + most <= self.to_beat:
                return
            if found == _CHILDREN_PER_STEP:
                yield node._replace(priority=max(priority, -elsewhere - most), order=next(self._order), tried=rank)
                return
            if (after := state.after(choice)) is None:
                continue
            if (fitted := parts + (choice.part is not None)) + after.agenda.fewest > MAX_PARTS + 1:
                self.exhaustive = False
                continue
            most = gained + gain + relaxation.most(after.agenda, after.forbidden)
            if most + goal.offset > self.to_beat:
                sums = goal.advance(totals, choice)
                if (bound := goal.bound(sums, after.agenda, most)) > self.to_beat:
                    found += 1
                    yield _SearchNode(-bound, next(self._order), after, gained + gain, sums, fitted, (choice, trail), 0)
