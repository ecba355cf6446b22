"""The inside of an `AttachmentSubsystem`: its owners, and the order of work in a frame."""

from __future__ import annotations

from functools import partial
from math import inf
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
from .cameras import culls_on_a_thread, main_view, view_priority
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
_SLOW_FRAME = 0.025
"""Seconds. After a frame that took the game longer than this, the budget grows."""


class World:
    """Keeps a subsystem's owners and mount points, and spends each frame's budget on their requests."""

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
        self._applying = self.closed = False
        self.owners: dict[int, Owner] = {}
        self.points: dict[object, MountPoint] = {}
        """Those that have not been destroyed, by handle and by number."""
        # A point is filed under its tag and each ancestor of it, down to "", so that a lookup never searches.
        self._by_tag: dict[str, dict[MountPoint, None]] = {}
        self._preloads: list[Load] = []
        self._loading: dict[Owner, bool] = {}  # with whether each is out of sight
        self._ordered_until = 0.0
        self._waiting_since = 0.0  # when the last tick ended, or else when there came to be work
        self._spawned = 0  # new owners, since the last tick
        self._changed: dict[Owner, None] = {}
        self._unmeasured: dict[Owner, None] = {}
        self._tick_task = Task("tick", self._tick, TICK_SORT)
        self._sweep_task = Task("sweep", self._sweep)

    @property
    def busy(self) -> bool:
        """Whether a request has yet to end, or a garment has yet to cut what it covers."""
        return bool(self._loading or self._preloads or self.services.notifications or self.services.covering.busy)

    def owner_of(self, node: Node) -> Owner:
        """The owner for a node of the game's. It is made on first use."""
        if node.is_empty():
            raise AttachmentError("The owner is an empty NodePath. It was removed, or a search found nothing.")
        if (owner := self.owners.get(node.get_key())) is None:
            owner = Owner(node, self.services, self.owners, self.mark_changed, self.queue)
            self.owners[node.get_key()] = owner
            self._spawned += 1
            owner.mark_changed()
            self._sweep_task.start(SWEEP_SECONDS)
        return owner

    def point_of(self, component: object) -> MountPoint:
        if (point := self.points.get(component)) is None:
            raise AttachmentError(f"{component!r} has been destroyed, or belongs to another subsystem.")
        return point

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
        """The live mount points with this tag or a descendant of it."""
        return list(filter(is_alive, tuple(self._by_tag.get(fold(tag), ()))))

    def preload(self, load: Load) -> None:
        self._preloads.append(load)
        self._wake()

    def finish_loading(self) -> None:
        """Block until every request has ended."""
        if self._applying:
            raise AttachmentError("wait_until_loaded() cannot be called while a fragment is being applied or removed.")
        catalog, assets = self.services.catalog, self.services.assets
        while True:
            assets.poll()
            self._apply(inf, inf)
            self._hide_and_paint(inf)
            progressed = self._tell_listeners()
            if not (self.busy or self._changed):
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
            _release_owner(owner)
        for load in self._preloads:
            load.release()
        self.finish_loading()
        self.closed = True
        self._tick_task.stop()
        self._sweep_task.stop()

    def _tick(self) -> None:
        """One frame's work, within the budget."""
        services, start = self.services, self.services.clock()
        overrun = max(0.0, (start - self._waiting_since) / _SLOW_FRAME - 1)

        def deadline(shares: int) -> float:
            """The budget, plus shares of what a slow frame earns.

            Under a fixed budget, a crowd would appear undressed, and the merging that makes frames quick again would
            take minutes. So work that shows gets one share, and dressing gets one for each owner that was just spawned.
            """
            return start + self.frame_budget * (1 + overrun * shares)

        services.assets.poll()
        if len(self._loading) > 1 and start > self._ordered_until:
            self._order()
        self._apply(in_view=deadline(max(1, self._spawned)), out_of_view=deadline(0))
        self._hide_and_paint(deadline(1))
        self._tell_listeners()
        self._build_stand_ins(deadline(1))
        self._spawned, self._waiting_since = 0, services.clock()
        if not (self.busy or self._changed or services.batcher.busy):
            self._tick_task.stop()

    def _apply(self, in_view: float, out_of_view: float) -> None:
        """Carry out the requests whose files have loaded, until the deadline for their owner. One always advances."""
        ready = dict.fromkeys(filter(Load.is_ready, self._preloads))
        self._preloads = [load for load in self._preloads if load not in ready]
        self.services.notifications += [partial(_finish_preload, load) for load in ready]
        self._applying = True
        try:
            for owner, unseen in list(self._loading.items()):
                deadline = out_of_view if unseen else in_view
                for point in list(owner.loading):
                    is_alive(point)
                    if point.loader.advance(deadline) and self.services.clock() > deadline:
                        return
        finally:
            self._applying = False

    def _hide_and_paint(self, deadline: float) -> None:
        """Bring the looks of each changed owner up to date, and close those that have nothing left on them."""
        while self._changed:
            owner = self._changed.popitem()[0]
            owner.update_looks()
            if owner.loading:  # a component may have moved here with its request
                self.queue(owner)
            else:
                self._loading.pop(owner, None)
            if owner.points or owner.paths:
                self._unmeasured[owner] = None
            elif self.owners.get(owner.key) is owner:
                del self.owners[owner.key]
                self._unmeasured.pop(owner, None)
                owner.close()
        self.services.covering.work(lambda: self.services.clock() > deadline)

    def _tell_listeners(self) -> bool:
        """Returns whether any request has ended."""
        due, self.services.notifications = self.services.notifications, []
        for notify in due:
            notify()
        return bool(due)

    def _build_stand_ins(self, deadline: float) -> None:
        """Update the bounds of the owners that have changed, and merge meshes with what is left of the budget."""
        batcher = self.services.batcher
        batcher.next_frame()
        while self._unmeasured:
            owner = self._unmeasured.popitem()[0]
            owner.update_bounds()
            if not owner.loading:
                batcher.schedule(owner.carriers)
        batcher.work(lambda: self.services.clock() > deadline)

    def _follow_colors(self) -> None:
        """Paint and merge everything again, since the scene has switched between linear and sRGB colours."""
        self.services.batcher.start_over()
        for owner in self.owners.values():
            owner.looks.restyler.refresh()
        for top in {owner.node.get_top() for owner in self.owners.values()} - {self.services.base.render}:
            skin_again(top)  # it may be in no camera's scene at present

    def mark_changed(self, owner: Owner) -> None:
        self._changed[owner] = None
        self._wake()

    def queue(self, owner: Owner) -> None:
        if owner not in self._loading:
            self._loading[owner], self._ordered_until = False, 0.0
            self._wake()

    def _wake(self) -> None:
        if not (self._tick_task.running or self.closed):
            self._waiting_since = self.services.clock()
            self._tick_task.start()

    def _order(self) -> None:
        """Sort the owners that have requests. The longer that takes, the less often it is done."""
        priority, start = view_priority(self.services.base), self.services.clock()
        priorities = {owner: priority(owner.node) for owner in self._loading}
        self._loading = {owner: priorities[owner][0] for owner in sorted(priorities, key=priorities.__getitem__)}
        self._ordered_until = start + max(_ORDER_SECONDS, 50 * (self.services.clock() - start))

    def _sweep(self) -> None:
        """Poll for owners that the game has dropped, which Panda3D does not report."""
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
                _release_owner(owner)
        self.services.batcher.sweep()
        if not self.owners:
            self._sweep_task.stop()


def is_alive(point: MountPoint) -> bool:
    """Whether a component still exists. If the game has removed its owner's node, this destroys it first."""
    root = point.root
    if not root.destroyed and root.owner.paths[root].is_empty():
        root.handle.destroy()
    return not point.destroyed


def _release_owner(owner: Owner) -> None:
    """Release every reference to an owner, and destroy its components."""
    owner.on_lost.emit()
    for point in list(owner.points):
        point.handle.destroy()


def _finish_preload(load: Load) -> None:
    if load.request.error:
        log.error("%s", load.request.error)
    load.completion.finish()
