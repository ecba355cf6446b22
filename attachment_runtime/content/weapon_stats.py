"""The stats that the library itself plays by, and the base value that each has on a weapon that gives none."""

from collections.abc import Callable
from typing import NamedTuple

from ..core.tags import fold, matches
from .kinds import RootDefinition


class Derived(NamedTuple):
    """A default that follows from the final value of another stat, and rises with it."""

    source: str
    base: Callable[[float], float]


DEFAULTS: dict[str, float | Derived] = {
    "fire_rate": 600,
    "capacity": 30,
    "burst": 3,
    "reload_time": 2.0,
    "chamber": 0,
    "attack_time": 0.5,
    "draw_time": 0.3,
    "aim_time": 0.2,
    "loudness": 160,
    "reserve": Derived("capacity", lambda rounds: 4 * round(min(max(rounds, 0), 1e9))),
    "empty_reload_time": Derived("reload_time", lambda seconds: max(seconds, 0)),
    "volume": Derived("loudness", lambda decibels: 2 ** ((min(max(decibels, 0), 160) - 160) / 10)),
}
_OF_GUNS = ("fire_rate", "capacity", "reserve", "burst", "chamber", "reload_time", "empty_reload_time", "loudness")
"""The defaults that say nothing of a blade."""


def has_magazine(weapon: RootDefinition) -> bool:
    """Whether a weapon uses ammunition: any does, except a melee weapon with no `capacity`."""
    return "capacity" in map(fold, weapon.stats) or not any(matches(own, "Melee") for own in weapon.capabilities)


def defaults_of(root: RootDefinition) -> dict[str, float | Derived]:
    """The default stats that a weapon uses because it gives no value of its own. A body has none."""
    if root.kind != "weapon":
        return {}
    left_out = {*map(fold, root.stats), *(() if has_magazine(root) else _OF_GUNS)}
    return {name: default for name, default in DEFAULTS.items() if name not in left_out}
