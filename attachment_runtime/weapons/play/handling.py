"""What gameplay reads from a build's stats and capabilities, with the default of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from types import MappingProxyType

from ...builds.build import WeaponBuild
from ...builds.rules.resolve import resolve_build
from ...builds.rules.stats import compute_stats
from ...content import Catalog, WeaponMaster
from ...core.tags import fold

_LARGEST = 1e9


@dataclass(frozen=True, slots=True)
class Handling:
    stats: Mapping[str, float] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    capacity: int = 0
    reserve: int = 0
    burst: int = 0
    shot_time: float = 0.0
    reload_time: float = 0.0
    draw_time: float = 0.0
    aim_time: float = 0.0
    volume: float = 1.0
    fire_modes: tuple[str, ...] = ("Semi",)
    toggles: tuple[str, ...] = ()
    zoom_levels: int = 1


_NOTHING = Handling()


def handling_of(build: WeaponBuild | None, catalog: Catalog) -> Handling:
    return _NOTHING if build is None else catalog.derived(_remembering)(build)


def _remembering(catalog: Catalog) -> Callable[[WeaponBuild], Handling]:
    return lru_cache(maxsize=4096)(partial(_read, catalog))


def _read(catalog: Catalog, build: WeaponBuild) -> Handling:
    if not isinstance(catalog.get(build.weapon), WeaponMaster):
        return _NOTHING
    stats = compute_stats(build, catalog)
    folded = {fold(name): value for name, value in stats.items()}

    def stat(name: str, default: float, least: float = 0.0, most: float = _LARGEST) -> float:
        return min(most, max(least, folded.get(name, default)))

    capabilities: dict[str, dict[str, str]] = {"firemode": {}, "toggle": {}, "zoom": {}}
    resolved = resolve_build(build, catalog)
    for capability in resolved.capabilities:
        group, _, name = capability.partition(".")
        if name and fold(group) in capabilities:
            capabilities[fold(group)].setdefault(fold(name), name)
    capacity = round(stat("capacity", 30))
    return Handling(
        stats=MappingProxyType(stats),
        tags=resolved.tags,
        capacity=capacity,
        reserve=round(stat("reserve", 4 * capacity)),
        burst=round(stat("burst", 3, least=1)),
        shot_time=60 / stat("fire_rate", 600, least=1, most=60_000),
        reload_time=stat("reload_time", 2.0),
        draw_time=stat("draw_time", 0.3),
        aim_time=stat("aim_time", 0.2),
        volume=stat("volume", 2 ** ((stat("loudness", 160, most=160) - 160) / 10), most=1),
        fire_modes=tuple(capabilities["firemode"].values()) or _NOTHING.fire_modes,
        toggles=tuple(capabilities["toggle"].values()),
        zoom_levels=1 + len(capabilities["zoom"]),
    )
