"""One weapon in the world, on every machine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...builds.build import WeaponBuild
from ...builds.rules.resolve import PartRecord
from ...content import WeaponMaster
from ...core.pending import Pending
from ...core.signals import Signal
from .controller import Controller
from .gameplay import WeaponGameplayComponent
from .handling import handling_of
from .simulation import Simulation
from .state import WeaponState
from .values import Vector, same

if TYPE_CHECKING:
    from .character import WeaponCharComponent

_GONE = WeaponState(0)


@dataclass(eq=False)
class BuildChange:
    """What `actor.on_build_changed` passes when a weapon's build or stats have changed."""

    build: WeaponBuild | None
    """The weapon's new build, or None if it was unequipped."""
    loading: list[Pending] = field(default_factory=list)
    """Whoever shows the weapon adds here what it has yet to load, and `on_build_complete` waits for those."""


class WeaponActor:
    """One weapon in the world. It follows the state, and has no meshes of its own: a `WeaponScene` shows it."""

    def __init__(
        self,
        simulation: Simulation,
        guid: str,
        characters: Mapping[int, WeaponCharComponent],
        controllers: Mapping[int, Controller],
    ) -> None:
        self.guid = guid
        """Identifies the actor on every machine, and is its key in `weapons.actors`."""
        self._simulation, self._characters = simulation, characters
        self.on_build_changed: Signal[[BuildChange]] = Signal()
        """With a `BuildChange`, at once after each change of build, and when it is unequipped."""
        self.on_build_complete: Signal[[Mapping[str, float]]] = Signal()
        """With the stats, after each change of build. Where a scene shows it, once its parts are mounted."""
        self.on_moved: Signal[[]] = Signal()
        """Its `character` or its `place` changed."""
        self.on_changed: Signal[[]] = Signal()
        """Anything about it changed."""
        self._seen = _GONE
        self._seen_stats: Mapping[str, float] = {}
        self._change: BuildChange | None = None
        self.gameplay: WeaponGameplayComponent = WeaponGameplayComponent(simulation, self, controllers)
        """Its trigger, rounds, fire mode and toggles."""
        simulation.follow((WeaponState, guid), self._on_state_changed)

    @property
    def build(self) -> WeaponBuild | None:
        """The build that is equipped on it, or None."""
        return self._record.build

    @property
    def build_id(self) -> str | None:
        """The GUID under which its build is registered, or None."""
        return build.guid if (build := self.build) else None

    @property
    def definition(self) -> WeaponMaster | None:
        """The definition of its build's weapon. None with no build, or if that is no longer installed."""
        found = self._simulation.catalog.get(build.weapon) if (build := self.build) else None
        return found if isinstance(found, WeaponMaster) else None

    @property
    def parts(self) -> tuple[PartRecord, ...]:
        """A record of each part that is fitted."""
        return build.records(self._simulation.catalog) if (build := self.build) and self.definition else ()

    @property
    def stats(self) -> Mapping[str, float]:
        """Its stats by name, with its parts' modifiers applied."""
        return handling_of(self.build, self._simulation.catalog).stats

    @property
    def character(self) -> WeaponCharComponent | None:
        """Who carries it, or None while it is unequipped or dropped."""
        record = self._record
        return self._characters.get(record.owner) if record.build and not record.place else None

    @property
    def place(self) -> tuple[Vector, Vector] | None:
        """Its position and its heading, pitch and roll, while it lies where it was dropped."""
        return self._record.place

    @property
    def in_pool(self) -> bool:
        """Whether it waits, with no build, for its player to `acquire` it again."""
        return self._record.in_pool

    @property
    def _record(self) -> WeaponState:
        return self._simulation.state.latest(WeaponState, self.guid) or _GONE

    def _on_state_changed(self) -> None:
        old, new = self._seen, self._record
        stats = self.stats
        rebuilt = not same(old.build, new.build) or (stats is not self._seen_stats and stats != self._seen_stats)
        self._seen, self._seen_stats = new, stats
        if rebuilt:
            self._change = change = BuildChange(new.build)
            self.on_build_changed.emit(change)
        if (old.owner, old.place, old.build is None) != (new.owner, new.place, new.build is None):
            self.on_moved.emit()
        if rebuilt or old != new:
            self.on_changed.emit()
        if rebuilt:
            self._complete(change)

    def _complete(self, change: BuildChange) -> None:
        """Emit `on_build_complete` once a change has loaded, unless a later change has replaced it."""
        if change.loading:
            change.loading.pop().on_done(lambda _: self._complete(change))
        elif change is self._change and self.build and self._simulation.state.get(WeaponState, self.guid):
            self.on_build_complete.emit(self.stats)

    def __repr__(self) -> str:
        return f"<WeaponActor {self.guid[:8]} {build.weapon if (build := self.build) else 'unequipped'}>"
