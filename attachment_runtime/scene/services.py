"""What all the owners of one subsystem share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING

from ..assets import AssetCache
from ..assets.tasks import Task
from ..content import Catalog
from ..core.signals import log
from ..mesh.batcher import Batcher
from ..mesh.covering import Covering
from ..rig.bounds import BoundsWatch
from ..rig.edits import EditWatch
from ..rig.nodes import Node
from ..rig.skeleton import SkeletonCache

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

TICK_SORT = 48
"""After the game's tasks, intervals and collisions. The frame is drawn at 50."""
POSE, FOLLOW, BOUNDS = range(3)
"""The phases of `EachFrame`: pose modifiers, then what follows sockets and the game's nodes, then culling."""


class EachFrame:
    """Calls things just before each frame is drawn. Its task exists only while there are some."""

    def __init__(self) -> None:
        self._phases: list[dict[Callable[[], object], None]] = [{}, {}, {}]
        self._task = Task("frame", self._run, TICK_SORT + 1)

    def add(self, phase: int, action: Callable[[], object]) -> Callable[[], None]:
        """Start calling `action`, and return the function that stops that."""
        self.set(phase, action, True)
        return lambda: self.set(phase, action, False)

    def set(self, phase: int, action: Callable[[], object], wanted: bool) -> None:
        """Start or stop calling `action` in a phase. Asking twice is the same as asking once."""
        if wanted:
            self._phases[phase][action] = None
            self._task.start()
        elif self._phases[phase].pop(action, True) is None and not any(self._phases):
            self._task.stop()

    def _run(self) -> None:
        for phase in self._phases:
            for action in tuple(phase):
                try:
                    if action in phase:
                        action()
                except Exception:
                    log.exception("%r raised", action)


@dataclass
class Services:
    """The objects and settings that all the owners of one subsystem share."""

    base: ShowBase
    catalog: Catalog
    assets: AssetCache
    batcher: Batcher
    covering: Covering
    reach: float | None
    each_frame: EachFrame
    skeletons: SkeletonCache = field(default_factory=SkeletonCache)
    bounds: BoundsWatch = field(default_factory=BoundsWatch)
    edits: EditWatch = field(default_factory=EditWatch)
    notifications: list[Callable[[], object]] = field(default_factory=list)
    """Calls to the game's listeners, put off until the scene is consistent."""
    clock: Callable[[], float] = perf_counter
    """Real seconds, by which the frame budget is spent. Tests put their own in its place."""

    def watch(self, top: Node, listener: Callable[[], object]) -> Callable[[], None]:
        """Call `listener` before each frame in which something below `top` has changed. Returns what stops that."""
        node = top.node()

        def stop() -> None:
            self.edits.remove(node, listener)
            self.each_frame.set(BOUNDS, self.edits.poll, bool(self.edits))

        self.edits.add(node, listener)
        self.each_frame.set(BOUNDS, self.edits.poll, True)
        return stop
