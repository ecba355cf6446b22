"""The inside of an `AttachmentSubsystem`: its owners, and the order of work in a frame."""

from __future__ import annotations

from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from ..assets import AssetCache
from ..assets.colors import skin_again
from ..assets.tasks import Task
from ..content import AttachmentError, Catalog
from ..core.signals import log
from ..core.tags import fold, lineage
from ..mesh.batcher import Batcher
from ..mesh.covering import Covering
from ..rig.nodes import Node
from .abandonment import is_abandoned
from .cameras import Need, culls_on_a_thread, main_view
from .emitters import Emitters
from .lighting import Lighting
from .mount_point import MountPoint
from .owner import Owner
from .requests import Load
from .services import TICK_SORT, EachFrame, Services

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

SWEEP_SECONDS = 0.5
_ORDER_SECONDS = 0.25
"""How long an order of owners is kept while the camera moves."""
_STALL_SECONDS, _LOADING_OWNERS = 0.05, 32
"""A game that spends this long in one frame on so many owners is loading. Those in view may take ten times that."""
_SLOW_FRAME, _SLOWEST_FRAME = 0.025, 0.5
"""Between these the budget grows with the frame, or the work that would make frames quick again would take minutes."""
_MEASURED_A_SWEEP = 16


class World:
    def __init__(
        self, base: ShowBase, catalog: Catalog, assets: AssetCache, batching: bool, detail: float, reach: float | None
    ) -> None:
        # Batching runs Python while Panda3D culls.
        merging, pixels = (False, 0.0) if culls_on_a_thread(base) else (batching, detail)
        batcher = Batcher(merging, pixels, self._wake, assets.has_levels, partial(main_view, base))
        self.services = Services(base, catalog, assets, batcher, Covering(assets, bool(pixels)), reach, EachFrame())
        self.emitters, self.lighting = Emitters(self.services), Lighting(self.services.each_frame)
        assets.colors.on_changed.connect(self._follow_colors)
        self.frame_budget = 0.0
        self.applying = self.closed = False
        self.owners: dict[int, Owner] = {}
        self.points: dict[object, MountPoint] = {}
        """Those that have not been destroyed, by handle and by number."""
        # A point is filed under its tag and each ancestor of it, down to "", so that a lookup never searches.
        self._by_tag: dict[str, dict[MountPoint, None]] = {}
        self._preloads: list[Load] = []
        self._loading: dict[Owner, bool] = {}  # with whether each is out of sight
        self._ordered_until = 0.0
        self._last_tick = inf  # when it ended, if it left work to do
        self._asked: list[float] = []  # when each owner was queued, since the last tick
        self._touched: dict[Owner, None] = {}
        self._unmeasured: dict[Owner, None] = {}
        self._sweeps = 0
        self._tick_task = Task("tick", self._tick, TICK_SORT)
        self._sweep_task = Task("sweep", self._sweep)

    @property
    def busy(self) -> bool:
        return bool(self._loading or self._preloads or self.services.notices or self.services.covering.busy)

    def owner_of(self, node: Node) -> Owner:
        if node.is_empty():
            raise AttachmentError("The owner is an empty NodePath. It was removed, or a search found nothing.")
        if (owner := self.owners.get(node.get_key())) is None:
            owner = Owner(node, self.services, self.owners, self._touch, self._queue)
            self.owners[owner.key] = owner
            owner.touch()
            self._sweep_task.start(SWEEP_SECONDS)
        return owner

    def add(self, point: MountPoint) -> None:
        self.points[point.handle] = self.points[point.number] = point
        for query in ("", *lineage(point.tag)):
            self._by_tag.setdefault(query, {})[point] = None

    def remove(self, point: MountPoint) -> None:
        del self.points[point.handle], self.points[point.number]
        for query in ("", *lineage(point.tag)):
            del (filed := self._by_tag[query])[point]
            if not filed:
                del self._by_tag[query]

    def tagged(self, tag: str) -> list[MountPoint]:
        return list(filter(is_alive, tuple(self._by_tag.get(fold(tag), ()))))

    def preload(self, load: Load) -> None:
        self._preloads.append(load)
        self._wake()

    def work(self, deadline: float = inf, seen_only: bool = False) -> bool:
        """Apply what is loaded, stopping after the deadline. Returns whether any request has ended."""
        notices = self.services.notices
        if self._preloads:
            ready = dict.fromkeys(filter(Load.is_ready, self._preloads))
            self._preloads = [load for load in self._preloads if load not in ready]
            notices += [partial(_finish_preload, load) for load in ready]
        self.applying = True
        try:
            self._apply(deadline, seen_only)
        finally:
            self.applying = False
        while self._touched:
            self._settle(self._touched.popitem()[0])
        self.services.covering.work(deadline)
        due, notices[:] = notices[:], ()
        for notice in due:
            notice()
        return bool(due)

    def finish_loading(self) -> None:
        """Block until every request has ended."""
        if self.applying:
            raise AttachmentError("wait_until_loaded() cannot be called while a fragment is being applied or removed.")
        catalog, assets = self.services.catalog, self.services.assets
        while True:
            assets.poll()
            progressed = self.work()
            if not (self.busy or self._touched):
                break
            if not progressed:
                try:
                    catalog.wait()
                except AttachmentError:  # each request reports it
                    continue
                assets.wait()
                self.services.covering.wait()
        self.lighting.update()

    def close(self) -> None:
        for owner in list(self.owners.values()):
            _lose(owner)
        for load in self._preloads:
            load.release()
        self.finish_loading()
        self.closed = True
        self._tick_task.stop()
        self._sweep_task.stop()

    def _apply(self, deadline: float, seen_only: bool) -> None:
        for owner, unseen in list(self._loading.items()):
            if unseen and seen_only:
                return
            late = False
            for point in list(owner.loading):
                is_alive(point)
                if late := point.loader.advance(deadline) and perf_counter() > deadline:
                    break
            if not owner.loading:
                del self._loading[owner]
            if late:
                return

    def _settle(self, owner: Owner) -> None:
        owner.update_looks()
        if owner.points or owner.paths:
            self._unmeasured[owner] = None
            if owner.loading and owner not in self._loading:  # a component has moved here with a request
                self._queue(owner)
        elif self.owners.get(owner.key) is owner:
            del self.owners[owner.key]
            self._unmeasured.pop(owner, None)
            owner.close()

    def _follow_colors(self) -> None:
        self.services.batcher.start_over()
        for owner in self.owners.values():
            owner.looks.restyler.refresh()
        for top in {owner.node.get_top() for owner in self.owners.values()} - {self.services.base.render}:
            skin_again(top)  # it may be in no camera's scene at present

    def _touch(self, owner: Owner) -> None:
        self._touched[owner] = None
        self._wake()

    def _queue(self, owner: Owner) -> None:
        if owner not in self._loading:
            self._loading[owner], self._ordered_until = False, 0.0
            self._asked.append(perf_counter())
            self._wake()

    def _wake(self) -> None:
        if not (self._tick_task.running or self.closed):
            self._tick_task.start()

    def _tick(self) -> None:
        """What is seen is dressed first, then it is made quick to draw, and then the rest is dressed."""
        services, start = self.services, perf_counter()
        budget = self.frame_budget * min(max(start - self._last_tick, _SLOW_FRAME), _SLOWEST_FRAME) / _SLOW_FRAME
        batcher, deadline = services.batcher, start + budget
        services.assets.poll()
        if len(self._loading) > 1 and start > self._ordered_until:
            self._order()
        batcher.next_frame()
        asked, self._asked = self._asked, []
        if asked and (stall := asked[-1] - asked[0]) > _STALL_SECONDS and len(asked) > _LOADING_OWNERS:
            self.work(start + 10 * stall, seen_only=True)
        batcher.work(start + budget / 2)
        self.work(deadline, seen_only=not all(self._loading.values()))
        while self._unmeasured:
            owner = self._unmeasured.popitem()[0]
            owner.update_bounds()
            if not owner.loading:
                batcher.schedule(owner.carriers)
        batcher.work(deadline)
        if self._loading and perf_counter() < deadline:
            self.work(deadline)
            for owner in self._unmeasured:
                owner.update_bounds()
        if self.busy or self._touched or self._unmeasured or batcher.busy:
            self._last_tick = perf_counter()
        else:
            self._last_tick = inf
            self._tick_task.stop()

    def _order(self) -> None:
        need, start = Need(self.services.base), perf_counter()
        needs = {owner: need(owner.node) for owner in self._loading}
        self._loading = {owner: needs[owner][0] for owner in sorted(needs, key=needs.__getitem__)}
        self._ordered_until = start + max(_ORDER_SECONDS, 50 * (perf_counter() - start))

    def _sweep(self) -> None:
        """Notices what Panda3D gives no notice of: owners that are gone, and gear that the game has moved."""
        main, outside = self.services.base.render, {}  # type: ignore[var-annotated]
        for owner in list(self.owners.values()):
            if not all(owner.paths.values()):  # an empty NodePath is false
                for point in list(owner.points):
                    is_alive(point)
                owner.on_emptied.emit()
            elif not main.is_ancestor_of(owner.node):
                outside.setdefault(owner.node.get_top().get_key(), []).append(owner)
        for owners in outside.values():
            abandoned = is_abandoned(owners)
            for owner in owners:
                del self.owners[owner.key]
                owner.key = owner.node.get_key()
                self.owners[owner.key] = owner
            for owner in owners if abandoned else ():
                _lose(owner)
        lent = [owner for owner in self.owners.values() if owner.lent]
        self._sweeps += 1
        for owner in lent[self._sweeps % (len(lent) // _MEASURED_A_SWEEP + 1) :: len(lent) // _MEASURED_A_SWEEP + 1]:
            owner.update_bounds()
        self.services.batcher.sweep()
        if not self.owners:
            self._sweep_task.stop()


def is_alive(point: MountPoint) -> bool:
    """Destroys the component if the game has removed its owner."""
    root = point.root
    if not root.destroyed and root.owner.paths[root].is_empty():
        root.handle.destroy()
    return not point.destroyed


def _lose(owner: Owner) -> None:
    owner.on_lost.emit()
    for point in list(owner.points):
        point.handle.destroy()


def _finish_preload(load: Load) -> None:
    if load.request.error:
        log.error("%s", load.request.error)
    load.completion.finish()
