"""Parts that share a rail: which overlap, and where each can go. Lengths are whole steps of 0.1 mm, as builds keep."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from ..paths import parent_path
from .assembly import Assembly
from .index import PartRules, SlotRules
from .relations import BuildProblem

STEPS = 10_000
"""Steps in a metre."""
MAX_TRIES = 2000
"""Packing is NP-hard, so a rail on which this many partial orders fail counts as full."""


class RailSpan(NamedTuple):
    """The length of rail that a part occupies. It may start anywhere from `earliest` to `latest`."""

    latest: int
    earliest: int
    length: int
    origin: int
    """Where it starts at position 0."""

    @classmethod
    def of(cls, slot: SlotRules, part: PartRules) -> "RailSpan | None":
        """The span of a part in a slot, or None unless the slot has a rail and the part a footprint."""
        rail, footprint = slot.slot.rail, part.definition.footprint
        if rail is None or footprint is None:
            return None
        low, high = sorted(round(end * slot.slot.scale[1] * STEPS) for end in footprint)
        origin = round(slot.slot.pos[1] * STEPS) + low
        first, last = (round(round(end, 4) * STEPS) for end in rail)
        return cls(origin + last, origin + first, high - low, origin)

    def start(self, position: float) -> int:
        """Where the span starts when the part is slid to this position, in metres."""
        return min(max(self.origin + round(position * STEPS), self.earliest), self.latest)


@lru_cache(maxsize=4096)
def find_order(spans: tuple[RailSpan, ...]) -> tuple[RailSpan, ...] | None:
    """An order in which the sorted spans all fit, or None."""
    failed: dict[tuple[RailSpan, ...], int] = {}
    tries = 0

    def place(left: tuple[RailSpan, ...], end: int) -> tuple[RailSpan, ...] | None:
        nonlocal tries
        if not left:
            return ()
        if end > left[0].latest or failed.get(left, end + 1) <= end or (tries := tries + 1) > MAX_TRIES:
            return None
        if end + sum(span.length for span in left) <= max(span.latest + span.length for span in left):
            for at, span in enumerate(left):
                if not at or span != left[at - 1]:
                    rest = place(left[:at] + left[at + 1 :], max(end, span.earliest) + span.length)
                    if rest is not None:
                        return span, *rest
        failed[left] = end
        return None

    return place(spans, min(span.earliest for span in spans))


def overlaps(assembly: Assembly, positions: Mapping[str, float]) -> Iterator[BuildProblem]:
    """One problem for each part that overlaps an earlier one on its rail."""
    for rail in _shared_rails(assembly):
        starts = {path: span.start(positions.get(path, 0.0)) for path, span in rail.items()}
        for path, other in {path: other for other, path in _collisions(rail, starts)}.items():
            title, other_title = (assembly[at].part.definition.title for at in (path, other))
            yield BuildProblem("overlap", path, f"{title} overlaps {other_title} on their rail.", other)


def overfull_rails(assembly: Assembly) -> Iterator[BuildProblem]:
    """A problem for each part on a rail that is too short for them all, however they slide."""
    for rail in _shared_rails(assembly):
        if find_order(tuple(sorted(rail.values()))) is None:
            for path in rail:
                other = next(at for at in rail if at != path)
                title, other_title = (assembly[at].part.definition.title for at in (path, other))
                yield BuildProblem("overlap", path, f"There is no room for {title} beside {other_title}.", other)


def make_room(assembly: Assembly, positions: Mapping[str, float], new: Collection[str]) -> dict[str, float]:
    """The positions once each `new` part is in the nearest free place. The others move only if there is none."""
    positions = dict(positions)
    for rail in _shared_rails(assembly):
        wanted = {path: span.start(positions.get(path, 0.0)) for path, span in rail.items()}
        if any(path in new or other in new for path, other in _collisions(rail, wanted)):
            starts = _in_gaps(rail, wanted, new) or _rearranged(rail, wanted)
            positions |= {at: (start - rail[at].origin) / STEPS for at, start in starts.items() if start != wanted[at]}
    return positions


def _shared_rails(assembly: Assembly) -> list[dict[str, RailSpan]]:
    """For each rail that holds more than one part, their spans by path."""
    rails: defaultdict[tuple[str, str | None], dict[str, RailSpan]] = defaultdict(dict)
    for path, placed in assembly.items():
        if placed.slot and (span := RailSpan.of(placed.slot, placed.part)):
            rails[parent_path(path), placed.slot.rail][path] = span
    return [dict(sorted(rail.items())) for rail in rails.values() if len(rail) > 1]


def _collisions(rail: Mapping[str, RailSpan], starts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    for one, other in combinations(starts, 2):
        if starts[one] < starts[other] + rail[other].length and starts[other] < starts[one] + rail[one].length:
            yield one, other


def _in_gaps(rail: Mapping[str, RailSpan], wanted: Mapping[str, int], new: Collection[str]) -> dict[str, int]:
    """The starts with each new part in the nearest gap, and the others unmoved. Empty if a new part finds no gap."""
    starts = {path: start for path, start in wanted.items() if path not in new}
    for path in sorted(rail.keys() - starts.keys()):
        span, taken = rail[path], [(start, start + rail[at].length) for at, start in starts.items()]
        edges = {wanted[path], *(end for _, end in taken), *(start - span.length for start, _ in taken)}
        for edge in sorted(edges, key=lambda edge: (abs(edge - wanted[path]), -edge)):
            if span.earliest <= edge <= span.latest and _is_free(edge, edge + span.length, taken):
                starts[path] = edge
                break
        else:
            return {}
    return starts


def _is_free(start: int, end: int, taken: Sequence[tuple[int, int]]) -> bool:
    return all(end <= other_start or other_end <= start for other_start, other_end in taken)


def _rearranged(rail: Mapping[str, RailSpan], wanted: Mapping[str, int]) -> dict[str, int]:
    """The starts when any part may move, each as near as it can be to where it was. Empty if they cannot all fit."""
    waiting = sorted(rail, key=wanted.__getitem__)
    order = find_order(tuple(sorted(rail.values()))) or ()
    paths = [waiting.pop([rail[path] for path in waiting].index(span)) for span in order]
    latest: list[int] = []
    for span in reversed(order):
        latest.append(min(span.latest, latest[-1] - span.length) if latest else span.latest)
    starts, end = {}, min(span.earliest for span in rail.values())
    for path, limit in zip(paths, reversed(latest), strict=True):
        starts[path] = min(max(wanted[path], end), limit)
        end = starts[path] + rail[path].length
    return starts
