"""What gameplay reads from a build's stats and capabilities, with the default of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from types import MappingProxyType

from ...builds.build import WeaponBuild
from ...builds.rules.resolve import ResolvedBuild, resolve_build
from ...builds.rules.stats import compute_stats, stats_with
from ...content import Catalog, WeaponMaster
from ...content.definition import walk_fragments
from ...content.weapon_stats import DEFAULTS, Derived, has_magazine
from ...core.names import find_name
from ...core.tags import fold, matches

_LARGEST = 1e9
_TYPICAL = {"recoil": 50.0, "weight": 3.0}
"""What first person moves by on a weapon that gives no base. They are the game's own stats, in its own units."""


@dataclass(frozen=True, slots=True)
class Handling:
    """The numbers that a weapon plays and moves by. Times are in seconds."""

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
    zoom_levels: Mapping[str | None, int] = field(default_factory=lambda: {None: 1})
    """By the path of each sight, the default first; by None if there is no sight."""
    chamber: int = 0
    empty_reload_time: float = 0.0
    by_shell: bool = False
    melee: bool = False
    attack_time: float = 0.0
    has_magazine: bool = True
    off_hand: bool = False
    two_handed: bool = False
    ammo: str = ""
    recoil: float = _TYPICAL["recoil"]
    weight: float = _TYPICAL["weight"]

    @property
    def most_loaded(self) -> int:
        """A full magazine, and the round in the chamber if it holds one."""
        return self.capacity + self.chamber

    @property
    def sights(self) -> tuple[str, ...]:
        return tuple(path for path in self.zoom_levels if path is not None)

    def sight(self, chosen: str | None) -> str | None:
        """The chosen sight's path if the weapon still has that sight, and otherwise the default one's."""
        return chosen if chosen in self.zoom_levels else next(iter(self.zoom_levels))


_NOTHING = Handling()


def handling_of(build: WeaponBuild | None, catalog: Catalog) -> Handling:
    """A build's handling, cached until the catalog changes. None stands for empty hands."""
    return _NOTHING if build is None else catalog.derived(_handling_cache)(build)


def _handling_cache(catalog: Catalog) -> Callable[[WeaponBuild], Handling]:
    return lru_cache(maxsize=4096)(partial(_read, catalog))


def _read(catalog: Catalog, build: WeaponBuild) -> Handling:
    if not isinstance(weapon := catalog.get(build.weapon), WeaponMaster):
        return _NOTHING
    stats = compute_stats(build, catalog)
    folded = {fold(name): value for name, value in stats.items()}

    for name, default in DEFAULTS.items():
        if name not in folded:
            folded[name] = default.base(folded[default.source]) if isinstance(default, Derived) else default
    for name, typical in _TYPICAL.items():
        if find_name(weapon.stats, name) is None:
            folded[name] = stats_with((), {name: typical}, catalog, build)[name] if name in folded else typical

    def stat(name: str, least: float = 0.0, most: float = _LARGEST) -> float:
        return min(most, max(least, folded[name]))

    capabilities: dict[str, dict[str, str]] = {"firemode": {}, "toggle": {}, "ammo": {}}
    resolved = resolve_build(build, catalog)
    for capability in resolved.capabilities:
        group, _, name = capability.partition(".")
        if name and fold(group) in capabilities:
            capabilities[fold(group)].setdefault(fold(name), name)
    magazine = has_magazine(weapon)
    capacity = round(stat("capacity")) if magazine else 0
    return Handling(
        stats=MappingProxyType(stats),
        tags=resolved.tags,
        capacity=capacity,
        reserve=round(stat("reserve")) if magazine else 0,
        burst=round(stat("burst", least=1)),
        shot_time=60 / stat("fire_rate", least=1, most=60_000),
        reload_time=stat("reload_time"),
        draw_time=stat("draw_time"),
        aim_time=stat("aim_time"),
        volume=stat("volume", most=1),
        fire_modes=tuple(capabilities["firemode"].values()) or _NOTHING.fire_modes,
        toggles=tuple(capabilities["toggle"].values()),
        zoom_levels=_zoom_levels(resolved),
        chamber=round(stat("chamber", most=1)) if capacity else 0,
        empty_reload_time=stat("empty_reload_time"),
        by_shell=resolved.can("Reload.Shell"),
        melee=resolved.can("Melee"),
        attack_time=stat("attack_time", least=0.01),
        has_magazine=magazine,
        off_hand=resolved.can("OffHand"),
        two_handed=resolved.can("TwoHanded"),
        ammo="Ammo." + next(iter(capabilities["ammo"].values()), resolved.weapon.id),
        recoil=stat("recoil"),
        weight=stat("weight"),
    )


def _zoom_levels(resolved: ResolvedBuild) -> dict[str | None, int]:
    """How many zoom levels each sight has: its own, and those of parts that are not sights.

    The weapon's own sight comes last.
    """
    common: set[str] = set()
    sights: dict[str | None, set[str]] = {}
    for path, definition in (*((part.path, part.definition) for part in resolved.parts), ("", resolved.weapon)):
        levels = {name for name in map(fold, definition.capabilities) if name.startswith("zoom.")}
        zooms = any(each.type_name in ("zoom", "scope") for _, each in walk_fragments(definition.fragments))
        if zooms or any(matches(own, "Sight") for own in definition.capabilities):
            sights[path] = levels
        else:
            common |= levels
    return {path: 1 + len(own | common) for path, own in sights.items()} or {None: 1 + len(common)}
