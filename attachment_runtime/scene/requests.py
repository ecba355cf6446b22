"""Requests to show a definition, and their first two phases: finding the definition and loading its files."""

from __future__ import annotations

from collections.abc import Iterator

from ..assets import AssetCache, AssetHandle
from ..content import Asset, AttachmentDefinition, AttachmentError, Catalog
from ..content.definition import walk_fragments
from ..core.pending import Completion, Pending

Wanted = str | AttachmentDefinition | None


class LoadRequest(Pending):
    """The outcome of a swap, load or unload. A request that a later one overtook is done, with no error."""

    applied = False
    """Whether it took effect."""
    error: AttachmentError | None = None
    """Why it failed, or None. A failed request leaves the old attachment in place."""
    definition: AttachmentDefinition | None = None
    """What it asks for, once that has been found."""
    files: frozenset[str] = frozenset()
    """The files that were read or looked for on its behalf, buffers and textures included."""


class Load:
    """The inside of a `LoadRequest`: it finds the definition, and holds its files until `release`."""

    waited = False
    """True if applying it has failed once for lack of a mesh that another component, still loading, may bring."""
    preparing: Iterator[bool | None] | None = None
    """What is left to run of its fragments' `prepare`."""

    def __init__(self, wanted: Wanted, catalog: Catalog, assets: AssetCache) -> None:
        self.wanted = wanted
        self.completion = Completion()
        self.request = LoadRequest(self.completion)
        self.handles: dict[Asset, AssetHandle] = {}
        self._assets = assets
        self._catalog: Catalog | None = catalog  # None once the definition has been looked up
        self._start()

    def is_ready(self) -> bool:
        """Whether everything is loaded, or has failed."""
        self._start()
        if self._catalog is not None or not all(handle.done for handle in self.handles.values()):
            return False
        self.request.files = self.request.files.union(*[handle.files for handle in self.handles.values()])
        if any(handle.error is not None for handle in self.handles.values()):
            self.request.error = self._load_error()
        return True

    def release(self) -> None:
        self._catalog = self.preparing = None
        while self.handles:
            self._assets.release(self.handles.popitem()[1])

    def _start(self) -> None:
        """Look the definition up and ask for its files, unless that is done or the catalog is still loading."""
        catalog, wanted, request = self._catalog, self.wanted, self.request
        if catalog is None or (isinstance(wanted, str) and not catalog.ready):
            return
        self._catalog = None
        try:
            request.definition = catalog[wanted] if isinstance(wanted, str) else wanted
            for asset in request.definition.soft_refs if request.definition else ():
                self.handles[asset] = self._assets.acquire(asset)
        except AttachmentError as error:
            request.error = error
        except Exception as error:  # a custom fragment's soft_refs
            if request.definition is None:
                raise
            fault = f"listing its files raised {error!r}"
            request.error = AttachmentError(request.definition.problem(fault, "fragments"))

    def _load_error(self) -> AttachmentError:
        definition, problems = self.request.definition, {}
        assert definition is not None
        for location, fragment in walk_fragments(definition.fragments):
            for asset in fragment.soft_refs():
                if (fault := self.handles[asset].error) and asset not in problems:
                    key = [name for name, value in fragment if value == asset][:1]
                    problems[asset] = definition.problem(fault, *location, *key)
        return AttachmentError(problems.values())


class Preload(Pending):
    """Keeps the files of some definitions loaded, so that swapping to them takes no waiting."""

    def __init__(self, loads: list[Load]) -> None:
        super().__init__(completion := Completion())
        self._loads, waiting = loads, {load.request for load in loads}

        def count(request: LoadRequest | None) -> None:
            waiting.discard(request)
            if not waiting:
                completion.finish()

        count(None)
        for load in loads:
            load.request.on_done(count)

    @property
    def errors(self) -> list[AttachmentError]:
        """One for each definition that could not be loaded."""
        return [load.request.error for load in self._loads if load.request.error]

    def release(self) -> None:
        """Let the files go, once nothing else uses them."""
        for load in self._loads:
            load.release()
