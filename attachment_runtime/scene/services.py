"""What all the owners of one subsystem share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..assets import AssetCache
from ..content import Catalog
from ..core.signals import log
from ..mesh.batcher import Batcher
from ..mesh.covering import Covering
from ..rig.bounds import BoundsWatch
from ..rig.skeleton import SkeletonCache

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

TICK_SORT = 48
"""After the game's tasks, intervals and collisions. The frame is drawn at 50."""
POSE, FOLLOW, BOUNDS = range(3)
"""The phases of `EachFrame`: pose modifiers, then what follows sockets and the game's nodes, then culling."""


class EachFrame:
    """Calls things just before each frame is drawn. Its task exists only while there are some."""

    def __init__(self, base: ShowBase) -> None:
        self._base = base
        self._phases: list[dict[Callable[[], object], None]] = [{}, {}, {}]
        self._task: Any = None

    def set(self, phase: int, action: Callable[[], object], wanted: bool) -> None:
        if wanted:
            self._phases[phase][action] = None
            self._task = self._task or self._base.task_mgr.add(self._run, "attachment-frame", sort=TICK_SORT + 1)
        elif self._phases[phase].pop(action, True) is None and not any(self._phases):
            self._task.remove()
            self._task = None

    def _run(self, task: Any) -> Any:
        for phase in self._phases:
            for action in tuple(phase):
                try:
                    if action in phase:
                        action()
                except Exception:
                    log.exception("%r raised", action)
        return task.cont


@dataclass
class Services:
    base: ShowBase
    catalog: Catalog
    assets: AssetCache
    batcher: Batcher
    covering: Covering
    reach: float | None
    each_frame: EachFrame
    skeletons: SkeletonCache = field(default_factory=SkeletonCache)
    bounds: BoundsWatch = field(default_factory=BoundsWatch)
    notices: list[Callable[[], object]] = field(default_factory=list)
    """What to tell listeners once the scene is consistent."""
