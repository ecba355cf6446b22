"""Plans batches once their owners have settled, and builds their stand-ins a little in each frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from panda3d.core import LMatrix4, PandaNode

from ..assets.mesh_info import MeshInfo
from ..core.signals import log
from ..rig.nodes import Node
from ..rig.skeleton import Rig
from .batch import Batch, BatchSettings
from .detail import View, Views

SETTLE_FRAMES = 3
"""What changes more often than this is never batched, so that merging is not done only to be undone."""
_MAX_CARRIERS = 256

Carriers = Callable[[], Sequence[Rig | Node]]
"""Lists the rigs and nodes of one owner whose children may be batched, outer ones first."""


class Batcher:
    """`has_levels` says whether a mesh's levels of detail have arrived, and asks for them if not.

    `main_view` says how the main camera sees a node, if it is in that camera's scene, in view or not.
    """

    def __init__(
        self,
        merging: bool,
        pixels: float,
        wake: Callable[[], object],
        has_levels: Callable[[MeshInfo], bool],
        main_view: Callable[[Views, Node], tuple[View, LMatrix4] | None],
    ) -> None:
        self.settings = BatchSettings(merging, Views(pixels), self._plan_again, self._want)
        self._wake, self._has_levels, self._main_view = wake, has_levels, main_view
        self._frame, self._idle = 0, True
        self._batches: dict[Carriers, dict[PandaNode, Batch]] = {}
        self._owners: dict[Batch, Carriers] = {}
        self._due: dict[Carriers, int] = {}  # in the order of their frames
        self._seen: dict[Batch, None] = {}  # in view, and short of a level
        self._unseen: dict[Batch, None] = {}
        self._building: tuple[Batch, Iterator[None]] | None = None
        self._disturbed: set[Batch] = set()

    @property
    def busy(self) -> bool:
        return bool(self._due or self._seen or self._unseen or self._building)

    def schedule(self, owner: Carriers) -> None:
        if self.settings.merging or self.settings.views.pixels:
            self._due.pop(owner, None)
            self._due[owner] = self._frame + SETTLE_FRAMES
            self._wake()

    def remove(self, owner: Carriers) -> None:
        self._due.pop(owner, None)
        for batch in self._batches.pop(owner, {}).values():
            self._drop(batch)

    def start_over(self) -> None:
        """The meshes' shared vertices have been rewritten."""
        self._building = None
        for batch, owner in self._owners.items():
            batch.remove()
            self.schedule(owner)

    def next_frame(self) -> None:
        self._frame, self._idle = self._frame + 1, True

    def work(self, is_late: Callable[[], bool]) -> None:
        """However short the time, the first call in a frame takes a step."""
        waiting: list[Batch] = []
        while self._idle or not is_late():
            self._idle = False
            try:
                if not self._step(waiting):
                    break
            except Exception:  # what has no stand-in is still drawn, so the game need not stop
                log.exception("Some meshes could not be batched")
                if self._building is not None:
                    self._building[0].remove()
                    self._building = None
        self._unseen.update(dict.fromkeys(waiting))

    def sweep(self) -> None:
        """Called now and then, to take back the branches that have stopped changing."""
        for batch in list(self._disturbed):
            if batch.calm_down():
                self.schedule(self._owners[batch])
            if not batch.strikes:
                self._disturbed.remove(batch)

    def _step(self, waiting: list[Batch]) -> bool:
        if self._building is not None:
            if next(self._building[1], True):
                self._building = None
        elif self._seen:
            self._start(self._seen, waiting)
        elif self._due and next(iter(self._due.values())) <= self._frame:
            del self._due[owner := next(iter(self._due))]
            self._plan(owner)
        elif self._unseen and not waiting:
            self._start(self._unseen, waiting)
        else:
            return False
        return True

    def _start(self, queue: dict[Batch, None], waiting: list[Batch]) -> None:
        del queue[batch := next(iter(queue))]
        infos = [mesh.info for mesh in batch.meshes if mesh.info and self.settings.views.pixels]
        if not all(list(map(self._has_levels, infos))):  # which sends for them all at once
            waiting.append(batch)
        else:
            self._building = batch, batch.build()

    def _plan(self, owner: Carriers) -> None:
        before = self._batches.get(owner, {})
        now: dict[PandaNode, Batch] = {}
        carriers = owner()
        if self._building and self._owners[self._building[0]] == owner:
            self._building = None
        for batch in before.values():
            batch.release()
        for carrier in carriers if len(carriers) <= _MAX_CARRIERS else ():
            rig, node = (carrier, carrier.space) if isinstance(carrier, Rig) else (None, carrier)
            if node.node() not in now and not any(batch.holds(node) for batch in now.values()):
                batch = before.pop(node.node()) if node.node() in before else Batch(node, rig, self.settings)
                now[node.node()] = batch
                self._owners[batch] = owner
                batch.plan()
                if batch.meshes and (seen_as := self._main_view(self.settings.views, node)):
                    batch.wanted, self._unseen[batch] = batch.level_for(*seen_as), None
        for batch in before.values():
            self._drop(batch)
        self._batches[owner] = now

    def _drop(self, batch: Batch) -> None:
        batch.remove()
        for known in self._owners, self._seen, self._unseen:
            known.pop(batch, None)
        self._disturbed.discard(batch)
        if self._building and self._building[0] is batch:
            self._building = None

    def _plan_again(self, batch: Batch) -> None:
        self._disturbed.add(batch)
        self.schedule(self._owners[batch])

    def _want(self, batch: Batch) -> None:
        self._seen[batch] = None
        self._wake()
