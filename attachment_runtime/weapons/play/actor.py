"""One weapon in the world, on every machine."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...content import WeaponMaster
from ...core.signals import Signal
from .. import PartRecord, WeaponBuild
from .gameplay import WeaponGameplayComponent
from .handling import Handling, handling_of
from .state import Weapon
from .values import Vector, same

if TYPE_CHECKING:
    from .character import WeaponCharComponent
    from .subsystem import WeaponSubsystem

_GONE = Weapon(0)


class WeaponActor:
    """Follows the state, and has no meshes of its own: a `WeaponScene` shows it."""

    def __init__(self, subsystem: WeaponSubsystem, guid: str) -> None:
        self.subsystem, self.guid = subsystem, guid
        self.on_changed: Signal[[]] = Signal()
        self.on_build_complete: Signal[[Mapping[str, float]]] = Signal()
        """With the stats, after each change of build. Where a scene shows it, once its parts are mounted."""
        self._seen = _GONE
        self._seen_stats: Mapping[str, float] = {}
        self.gameplay = WeaponGameplayComponent(self)

    @property
    def record(self) -> Weapon:
        return self.subsystem.state.get(Weapon, self.guid) or _GONE

    @property
    def build(self) -> WeaponBuild | None:
        return self.record.build

    @property
    def build_id(self) -> str | None:
        return build.guid if (build := self.build) else None

    @property
    def definition(self) -> WeaponMaster | None:
        found = self.subsystem.catalog.get(build.weapon) if (build := self.build) else None
        return found if isinstance(found, WeaponMaster) else None

    @property
    def parts(self) -> tuple[PartRecord, ...]:
        return build.records(self.subsystem.catalog) if (build := self.build) and self.definition else ()

    @property
    def handling(self) -> Handling:
        return handling_of(self.build, self.subsystem.catalog)

    @property
    def stats(self) -> Mapping[str, float]:
        return self.handling.stats

    @property
    def character(self) -> WeaponCharComponent | None:
        """Who carries it, or None while it is unequipped or dropped."""
        record = self.record
        return self.subsystem.characters.get(record.owner) if record.build and not record.place else None

    @property
    def place(self) -> tuple[Vector, Vector] | None:
        """Its position and its heading, pitch and roll, while it lies where it was dropped."""
        return self.record.place

    @property
    def in_pool(self) -> bool:
        return self.record.in_pool

    def follow(self) -> None:
        """Tell listeners what changed since the last call."""
        old, new, stats = self._seen, self.record, self.stats
        rebuilt = not same(old.build, new.build) or stats != self._seen_stats
        self._seen, self._seen_stats = new, stats
        self.gameplay.follow()
        if rebuilt or old != new:
            self.on_changed.emit()
        if rebuilt and new.build:
            self.subsystem.when_assembled(self, self._announce_build)

    def _announce_build(self) -> None:
        if self.build:
            self.on_build_complete.emit(self.stats)

    def __repr__(self) -> str:
        return f"<WeaponActor {self.guid[:8]} {build.weapon if (build := self.build) else 'unequipped'}>"
