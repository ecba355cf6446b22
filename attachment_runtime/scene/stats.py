"""An owner's stats, which the rules compute from its outfit and from the other `stat` fragments on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from panda3d.core import NodePath

from ..builds.build import Build
from ..builds.rules.stats import stats_with
from ..content import Catalog
from ..content.stats import StatChange
from .mount_point import MountPoint


class Dressed(NamedTuple):
    """What a view reports that an owner wears and holds, and the catalog by which to work out its stats."""

    outfit: Build | None
    rules: Catalog
    held: Iterable[Build]
    components: Iterable[object]
    """The components that show the outfit and the weapons. Their `stat` fragments must not be counted twice."""


_OUTFITS: dict[tuple[object, object], Callable[[], Dressed]] = {}
"""By subsystem and wearer. Each view takes its entry out when it ends."""


def count_outfit(subsystem: object, wearer: object, dressed: Callable[[], Dressed]) -> Callable[..., None]:
    """Count an outfit in the stats of an owner, or of whichever owner has a component. Returns what ends that."""
    _OUTFITS[key := _key(subsystem, wearer)] = dressed

    def remove(*_: object) -> None:
        if _OUTFITS.get(key) is dressed:
            del _OUTFITS[key]

    return remove


def total_stats(
    subsystem: object, owner: object, points: Sequence[MountPoint], base: Mapping[str, float], rules: Catalog
) -> dict[str, float]:
    """The stats of an owner, given all of its mount `points`."""
    keys = (_key(subsystem, wearer) for wearer in (owner, *(point.handle for point in points)))
    dressed = next((_OUTFITS[key]() for key in keys if key in _OUTFITS), Dressed(None, rules, (), ()))
    counted = set(dressed.components)
    others: list[object] = [
        each.fragment for point in points if point.handle not in counted for each in point.fragments
    ]
    changes = [fragment for fragment in others if isinstance(fragment, StatChange)]
    return stats_with(changes, base, dressed.rules, dressed.outfit, dressed.held)


def _key(subsystem: object, wearer: object) -> tuple[object, object]:
    return subsystem, wearer.get_key() if isinstance(wearer, NodePath) else wearer
