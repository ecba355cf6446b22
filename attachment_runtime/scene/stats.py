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
    outfit: Build | None
    rules: Catalog
    held: Iterable[Build]
    components: Iterable[object]
    """Those that show the outfit and the weapons, whose fragments must not be counted again."""


class OwnerStats:
    def __init__(self) -> None:
        self._outfits: dict[object, Callable[[], Dressed]] = {}

    def add(self, wearer: object, dressed: Callable[[], Dressed]) -> Callable[..., None]:
        """Count an outfit for an owner, or for whichever owner has a component. Returns a function that ends that."""
        key = _key(wearer)
        self._outfits[key] = dressed

        def remove(*_: object) -> None:
            if self._outfits.get(key) is dressed:
                del self._outfits[key]

        return remove

    def total(
        self, owner: object, points: Sequence[MountPoint], base: Mapping[str, float], rules: Catalog
    ) -> dict[str, float]:
        """`points` are all those on the owner."""
        found = next(filter(None, map(self._outfits.get, (_key(owner), *(point.handle for point in points)))), None)
        dressed = found() if found else Dressed(None, rules, (), ())
        counted = set(dressed.components)
        others: list[object] = [
            each.fragment for point in points if point.handle not in counted for each in point.fragments
        ]
        changes = [fragment for fragment in others if isinstance(fragment, StatChange)]
        return stats_with(changes, base, dressed.rules, dressed.outfit, dressed.held)


def _key(owner: object) -> object:
    return owner.get_key() if isinstance(owner, NodePath) else owner
