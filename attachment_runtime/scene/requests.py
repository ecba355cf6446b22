"""A request to show a definition, and its first two phases: finding the definition and loading its files."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import Self

from ..assets import AssetCache, AssetHandle
from ..content import Asset, AttachmentDefinition, AttachmentError, Catalog
from ..content.definition import walk_fragments
from ..core.signals import Signal


class LoadRequest:
    """Await it in a Panda3D task, or poll `done`. A request that a later one overtook is done, with no error."""

    done = False
    applied = False
    """Whether it took effect."""
    error: AttachmentError | None = None
    definition: AttachmentDefinition | None = None
    _held_back = False  # it failed once, perhaps only for want of a neighbour that was still loading
    _preparing: Iterator[None] | None = None
    _on_done: Signal[[LoadRequest]] | None = None

    def __init__(self, wanted: str | AttachmentDefinition | None, catalog: Catalog, assets: AssetCache) -> None:
        self.wanted = wanted
        self._assets = assets
        self._catalog: Catalog | None = catalog  # None once the definition has been looked up
        self._handles: dict[Asset, AssetHandle] = {}
        self._start()

    def on_done(self, listener: Callable[[LoadRequest], object]) -> None:
        """Call `listener` with this request once it is done, which may be now."""
        if self.done:
            listener(self)
        else:
            if self._on_done is None:
                self._on_done = Signal()
            self._on_done.connect(listener)

    def __await__(self) -> Generator[None, None, Self]:
        while not self.done:
            yield
        return self

    def _start(self) -> None:
        catalog, wanted = self._catalog, self.wanted
        if catalog is None or (isinstance(wanted, str) and not catalog.ready):
            return
        self._catalog = None
        try:
            self.definition = catalog[wanted] if isinstance(wanted, str) else wanted
            for asset in self.definition.soft_refs if self.definition else ():
                self._handles[asset] = self._assets.acquire(asset)
        except AttachmentError as error:
            self.error = error
        except Exception as error:  # a custom fragment's soft_refs
            if self.definition is None:
                raise
            self.error = AttachmentError(self.definition.problem(f"listing its files raised {error!r}", "fragments"))

    def _is_ready(self) -> bool:
        """Whether everything is loaded, or has failed."""
        if self._catalog is not None:
            self._start()
            if self._catalog is not None:
                return False
        failed = False
        for handle in self._handles.values():
            if not handle.done:
                return False
            failed = failed or handle.error is not None
        if failed:
            self.error = self._load_error()
        return True

    def _load_error(self) -> AttachmentError:
        assert self.definition is not None
        problems = {}
        for location, fragment in walk_fragments(self.definition.fragments):
            for asset in fragment.soft_refs():
                if (fault := self._handles[asset].error) and asset not in problems:
                    key = [name for name, value in fragment if value == asset][:1]
                    problems[asset] = self.definition.problem(fault, *location, *key)
        return AttachmentError(problems.values())

    def _release(self) -> None:
        self._catalog = self._preparing = None
        while self._handles:
            self._assets.release(self._handles.popitem()[1])

    def _finish(self) -> None:
        self.done = True
        if self._on_done is not None:
            listeners, self._on_done = self._on_done, None
            listeners.emit(self)


class Preload:
    """Keeps the files of some definitions loaded, so that swapping to them takes no waiting."""

    def __init__(self, requests: list[LoadRequest]) -> None:
        self._requests = requests

    @property
    def done(self) -> bool:
        return all(request.done for request in self._requests)

    @property
    def errors(self) -> list[AttachmentError]:
        return [request.error for request in self._requests if request.error]

    def release(self) -> None:
        for request in self._requests:
            request._release()

    def __await__(self) -> Generator[None, None, Self]:
        while not self.done:
            yield
        return self
