"""The coordinator of one world's attachments."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from time import perf_counter
from types import coroutine
from typing import TYPE_CHECKING, Any

from panda3d.core import NodePath, TransformState

from ..assets import AssetCache, AssetHandle
from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent, Catalog, ModelFile
from ..content.stats import StatChange, combine
from ..core.signals import Signal
from ..core.tags import fold, matches
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..rig.skeleton import Rigging
from ..rig.sockets import take_seat
from .attachment import Attachment
from .batching import Batcher
from .component import AttachmentComponent
from .pipeline import Pipeline
from .registry import TagRegistry, is_alive
from .requests import LoadRequest, Preload
from .site import Site
from .zoom import Zoom

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

TICK_SORT = 48  # after the game's tasks, intervals and collisions; just before the frame is drawn, at 50
SWEEP_SECONDS = 0.5


class AttachmentSubsystem:
    """Loads, mounts and batches attachments, and routes events to them. It runs a task only while it has work."""

    def __init__(
        self,
        base: ShowBase,
        catalog: Catalog | None = None,
        *,
        frame_budget: float = 0.002,
        batching: bool = True,
        reach: float = inf,
        cache_folder: Path | None = None,
    ) -> None:
        self.base = base
        self.catalog = Catalog() if catalog is None else catalog
        self.frame_budget = frame_budget
        """The seconds of a frame after which further applying is left to the next one."""
        self.assets = AssetCache(base, cache_folder)
        self.zoom = Zoom(base)
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        """Hears every broadcast, before the components do."""
        self._registry = TagRegistry()
        self._pipeline = Pipeline(self)
        self._batcher = Batcher(enabled=batching)
        self._rigging = Rigging(reach)
        self._sites: dict[int, Site] = {}
        self._touched: dict[Site, None] = {}
        self._lit: set[Attachment] = set()
        self._tick_task: Any = None
        self._sweep_task: Any = None
        self._destroyed = False

    def add_component(
        self,
        owner: Node | AttachmentComponent,
        tag: str = "",
        socket: str | None = None,
        definition: str | AttachmentDefinition | None = None,
        *,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> AttachmentComponent:
        """Add a mount point to an Actor, a NodePath or another component, and start loading `definition`."""
        if self._destroyed:
            raise AttachmentError("This AttachmentSubsystem has been destroyed.")
        component = AttachmentComponent(self, owner, tag, socket, offset(pos, hpr, scale))
        self._registry.add(component)
        if self._sweep_task is None:
            self._sweep_task = self.base.task_mgr.do_method_later(SWEEP_SECONDS, self._sweep, "attachment-sweep")
        if definition is not None:
            component.swap(definition)
        return component

    def components(self, tag: str = "", within: Node | AttachmentComponent | None = None) -> list[AttachmentComponent]:
        """The components with this tag or a descendant of it; all of them by default."""
        if within is None:
            return self._registry.find(tag)
        group = within if isinstance(within, AttachmentComponent) else self._sites.get(within.get_key())
        found = list(group.walk()) if group else []
        return [component for component in found if (not tag or matches(component.tag, tag)) and is_alive(component)]

    def destroy_components(self, under: Node) -> None:
        """Destroy the components of every owner at or below a node, such as a level that is about to be removed."""
        for site in [site for site in self._sites.values() if under.is_ancestor_of(site.node)]:
            for component in list(site.components):
                component.destroy()

    def broadcast(self, event: AttachmentEvent, within: Node | AttachmentComponent | None = None) -> None:
        """Send an event to the global listeners, then to the components under its target, or only one owner's."""
        self.on_event.emit(event)
        for component in self.components(event.target, within):
            component.send(event)

    def preload(self, *definitions: str | AttachmentDefinition) -> Preload:
        """Load the files of definitions ahead of need, and keep them until the result is released."""
        return Preload([self._pipeline.preload(definition) for definition in definitions])

    def wait_until_loaded(self) -> None:
        """Block until every request has been applied or has failed."""
        if self._pipeline.applying:
            raise AttachmentError("wait_until_loaded() cannot be called while a fragment is being applied or removed.")
        self._work(inf)
        while self._pipeline.busy:
            if not self._work(inf):
                with suppress(AttachmentError):  # each request reports it
                    self.catalog.wait()
                self.assets.wait()

    def socket_transform(
        self, owner: Node | AttachmentComponent, socket: str, relative_to: Node | None = None
    ) -> TransformState:
        """Where a socket is in the present pose, whether or not that has been drawn; in the world by default."""
        if isinstance(owner, AttachmentComponent):
            site, models = owner._site, owner._models
        else:
            site = self._sites.get(owner.get_key()) or Site(owner, self._rigging)
            models = [site.sockets]
        return site.measure(take_seat(models, socket, "The component")[1], relative_to)

    def stats(self, owner: Node | AttachmentComponent, base: Mapping[str, float] | None = None) -> dict[str, float]:
        """The owner's stats: `base`, or zero, changed by every stat fragment mounted on it."""
        changes: dict[str, list[StatChange]] = {}
        for component in self.components(within=owner):
            for mount in component._attachment.mounts if component._attachment else ():
                if isinstance(mount.fragment, StatChange):
                    changes.setdefault(fold(mount.fragment.stat), []).append(mount.fragment)
        base = base or {}
        declared = {fold(name): declaration for name, declaration in self.catalog.stats.items()}
        spellings = (*(found[0].stat for found in changes.values()), *self.catalog.stats, *base)
        names = {fold(name): name for name in spellings}
        return {
            name: combine(base.get(name, 0), changes.get(key, ()), declared.get(key)) for key, name in names.items()
        }

    def load_model(self, path: str | os.PathLike[str]) -> Node:
        """Load a model of the game's own through the cache, blocking: `Actor(attachments.load_model(path))`."""
        handle = self.assets.acquire(ModelFile.at(path))
        try:
            while not handle.done:
                self.assets.wait()
            return self._copy_of(handle)
        finally:
            self.assets.release(handle)

    @coroutine
    def load_model_async(self, path: str | os.PathLike[str]) -> Generator[None, None, Node]:
        """`load_model`, to await in a Panda3D task while frames go on."""
        handle = self.assets.acquire(ModelFile.at(path))
        try:
            while not handle.done:
                yield
                self.assets.poll()
            return self._copy_of(handle)
        finally:
            self.assets.release(handle)

    def refresh(self, changed_files: Iterable[str] = ()) -> list[LoadRequest]:
        """Load again whatever shows a definition that the catalog has since replaced, or one of these files."""
        stale = self.assets.forget(changed_files)
        requests = []
        for component in self.components():
            latest = component._latest
            if latest is None or latest.wanted is None:
                continue
            now = self.catalog.get(latest.wanted) if isinstance(latest.wanted, str) else latest.wanted
            replaced = now is not latest.definition and now != latest.definition
            if latest.error or now is None or replaced or not stale.isdisjoint(now.soft_refs):
                requests.append(component.swap(latest.wanted))
        return requests

    def destroy(self) -> None:
        """Remove every attachment, and free every file, task and process."""
        if self._destroyed:
            return
        self._destroyed = True
        for component in self.components():
            component.destroy()
        self._pipeline.drop_preloads()
        self.wait_until_loaded()
        for task in (self._tick_task, self._sweep_task):
            if task is not None:
                task.remove()
        self.zoom.reset()
        self.on_event.clear()
        self.assets.destroy()
        self._pipeline.closed = True

    def _site_of(self, owner: Node) -> Site:
        if owner.is_empty():
            raise AttachmentError("The owner is an empty NodePath. It was removed, or a search found nothing.")
        site = self._sites.get(owner.get_key())
        if site is None:
            site = Site(owner, self._rigging)
            self._sites[site.key] = site
        self._touch(site)
        return site

    def _touch(self, site: Site) -> None:
        """Call before changing anything that is mounted on the site."""
        if site not in self._touched:
            self._touched[site] = None
            self._batcher.dissolve(site)
            self._wake()

    def _wake(self) -> None:
        if self._tick_task is None and not self._destroyed:
            self._tick_task = self.base.task_mgr.add(self._tick, "attachment-tick", sort=TICK_SORT)

    def _tick(self, task: Any) -> Any:
        deadline = perf_counter() + self.frame_budget
        self._work(deadline)
        self._batcher.tick(deadline)
        if self._pipeline.busy or self._touched or self._batcher.busy:
            return task.cont
        self._tick_task = None
        return task.done

    def _work(self, deadline: float) -> bool:
        self.assets.poll()
        progressed = self._pipeline.apply_ready(deadline)
        while self._touched:
            site, _ = self._touched.popitem()
            if site.hiding is not None:
                site.hiding.update()
            if site.components:
                self._batcher.schedule(site)
            elif self._sites.get(site.key) is site:
                del self._sites[site.key]
        self._pipeline.announce()
        return progressed

    def _sweep(self, task: Any) -> Any:
        self._registry.sweep()
        for attachment in self._lit:
            attachment.follow_scene()
        if self._registry:
            return task.again
        self._sweep_task = None
        return task.done

    def _copy_of(self, handle: AssetHandle) -> Node:
        if handle.error is not None:
            raise AttachmentError(handle.error)
        self.assets.linger(handle)
        copy: Node = handle.value.copy_to(NodePath())
        return copy
