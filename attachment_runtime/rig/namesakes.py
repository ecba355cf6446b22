"""Matches the joints of two skeletons by name, whatever exporters have put before the names."""

from __future__ import annotations

from collections import Counter
from typing import Protocol

from ..core.tags import fold

_LONGEST_PREFIX = 64


class Named(Protocol):
    names: list[str]
    parents: list[int | None]


def bare(name: str) -> str:
    """Case-folded, and without a namespace such as `mixamorig:`."""
    return fold(name.rpartition(":")[2])


def namesakes(ours: Named, theirs: Named) -> list[int | None]:
    """For each of our joints, theirs of the same name. Failing that, a namespace or a common prefix is ignored."""
    exact = {name: joint for joint, name in reversed(list(enumerate(theirs.names)))}
    if exact.keys() >= set(ours.names):
        return [exact[name] for name in ours.names]
    here, there = _bones(ours), _bones(theirs)
    shared = {(a, b): len(here[a] & there[b]) for a in here for b in there}
    own, other = max(shared, key=shared.__getitem__, default=("", ""))
    if 2 * shared.get((own, other), 0) <= min(len(ours.names), len(theirs.names)):
        own = other = ""
    loose = {bare(name).removeprefix(other): joint for name, joint in exact.items()}
    return [exact.get(name, loose.get(bare(name).removeprefix(own))) for name in ours.names]


def _bones(skeleton: Named) -> dict[str, set[tuple[str, str]]]:
    """By each prefix that most of its names have, the names of its joints and their parents without that."""
    names = list(map(bare, skeleton.names))
    starts = Counter(name[:end] for name in names for end in range(min(len(name), _LONGEST_PREFIX)))
    pairs = [(name, names[up]) for name, up in zip(names, skeleton.parents, strict=True) if up is not None]
    return {
        start: {(name.removeprefix(start), parent.removeprefix(start)) for name, parent in pairs}
        for start, count in starts.items()
        if 2 * count > len(names)
    }
