"""Every definition that a game can mount, by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from ..core.problems import AttachmentError, suggest
from ..core.signals import Signal
from ..core.tags import expand, fold
from .definition import AttachmentDefinition
from .generated_body import GENERATED_BODY, generated_body
from .pack import Pack, link, read_pack
from .stats import StatDeclaration

T = TypeVar("T")
Folder = str | os.PathLike[str]


class Catalog:
    """All the definitions that a game knows, by name: `catalog["Scope4x"]`. Make one with `Catalog.load(folder)`.

    Later packs add to earlier ones, or replace their definitions. What Python adds comes after all packs.
    """

    def __init__(
        self, definitions: Iterable[AttachmentDefinition] = (), stats: Mapping[str, StatDeclaration] | None = None
    ) -> None:
        self.revision = 0
        """Grows with every change."""
        self.on_changed: Signal[[]] = Signal()
        """Definitions were added, replaced or reloaded."""
        self._added = Pack("", "", stats=dict(stats or {}))
        self._loading: Future[list[Pack]] | None = None
        self._derived: dict[Callable[[Catalog], Any], Any] = {}
        self._install([])
        self.add(*definitions)

    @classmethod
    def load(cls, *packs: Folder) -> Self:
        """Read packs. Raises an `AttachmentError` that lists every problem in them."""
        catalog = cls()
        catalog._install(_without_errors(map(read_pack, packs)))
        return catalog

    @classmethod
    def load_in_background(cls, *packs: Folder) -> Self:
        """Start reading packs on a thread.

        Return at once. Components wait for the catalog without blocking; any other use blocks until `ready`.
        """
        catalog = cls()
        executor = ThreadPoolExecutor(1, "attachment-catalog")
        catalog._loading = executor.submit(_without_errors, map(read_pack, packs))  # lazy, so the thread reads
        executor.shutdown(wait=False)
        return catalog

    @property
    def ready(self) -> bool:
        """False while `load_in_background` is still reading."""
        return self._loading is None or self._loading.done()

    def wait(self) -> None:
        """Block until a background load has finished, and raise its error if it had one."""
        if self._loading is not None:
            packs, self._loading = self._loading.result(), None
            self._install(packs)

    def reload(self, packs: Iterable[Pack] | None = None) -> None:
        """Read the packs again, or take ones that `read_pack` has read. If that raises, the catalog stays as it was."""
        self._install(_without_errors([read_pack(pack.folder) for pack in self.packs] if packs is None else packs))

    def add(self, *definitions: AttachmentDefinition) -> None:
        """Add or replace definitions made in Python."""
        self.wait()
        if not all(definition.id for definition in definitions):
            raise AttachmentError('A definition needs an id to be in a catalog: AttachmentDefinition(id="Lantern").')
        added = {definition.id: definition for definition in definitions}
        self._added.definitions.update(added)
        self._overlay(added)
        self._changed()

    @property
    def packs(self) -> tuple[Pack, ...]:
        """The packs that it was loaded from, in order. Each has a `name`, a `folder` and its `definitions`."""
        self.wait()
        return self._packs

    @property
    def stats(self) -> Mapping[str, StatDeclaration]:
        """The stats that the packs declare in `pack.toml`, by name."""
        self.wait()
        return self._stats

    def get(self, name: str) -> AttachmentDefinition | None:
        """The definition of that name or primary id, in any letter case; an exact match wins."""
        if self._loading is not None:
            self.wait()
        found = self._exact.get(name) or self._folded.get(fold(name))
        if found is None and name == GENERATED_BODY:
            return self.derived(generated_body)
        if found is None and ":" in name:
            kind, _, name = name.rpartition(":")
            found = self.get(name)
            return found if any(fold(base.__name__) == fold(kind) for base in type(found).__mro__) else None
        return found

    def tagged(self, tag: str) -> list[AttachmentDefinition]:
        """The definitions that carry `tag` or one of its descendants."""
        return list(self.derived(definitions_by_tag).get(fold(tag), ()))

    def derived(self, compute: Callable[[Catalog], T]) -> T:
        """The result of `compute(catalog)`, which is remembered until the catalog changes."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result

    def __getitem__(self, name: str) -> AttachmentDefinition:
        if (found := self.get(name)) is None:
            where = " in " + ", ".join(pack.folder for pack in self._packs) if self._packs else ""
            raise AttachmentError(f'There is no definition "{name}"{where}.' + suggest(name, self._exact, "Known"))
        return found

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __iter__(self) -> Iterator[AttachmentDefinition]:
        self.wait()
        return iter(self._exact.values())

    def __len__(self) -> int:
        self.wait()
        return len(self._exact)

    def _install(self, packs: list[Pack]) -> None:
        self._packs = tuple(packs)
        self._exact: dict[str, AttachmentDefinition] = {}
        self._folded: dict[str, AttachmentDefinition] = {}
        stats: dict[str, tuple[str, StatDeclaration]] = {}
        for pack in (*packs, self._added):
            self._overlay(pack.definitions)
            for name, declaration in pack.stats.items():  # a stat keeps the spelling of its first declaration
                stats[fold(name)] = (stats.get(fold(name), (name,))[0], declaration)
        self._stats = dict(stats.values())
        self._changed()

    def _overlay(self, definitions: Mapping[str, AttachmentDefinition]) -> None:
        for name in definitions:
            if name not in self._exact and (replaced := self._folded.get(fold(name))):
                self._exact.pop(replaced.id, None)
        self._exact.update(definitions)
        self._folded.update((fold(name), definition) for name, definition in definitions.items())

    def _changed(self) -> None:
        self.revision += 1
        self._derived.clear()
        self.on_changed.emit()


class PartialCatalog(Catalog):
    """A catalog of whatever was readable in packs that `read_pack` returned. Each pack keeps its `problems`."""

    def __init__(self, packs: Iterable[Pack]) -> None:
        super().__init__()
        self._install(link(packs))


def _without_errors(packs: Iterable[Pack]) -> list[Pack]:
    packs = link(packs)
    if errors := [problem for pack in packs for problem in pack.problems if problem.severity == "error"]:
        raise AttachmentError(errors)
    return packs


def definitions_by_tag(catalog: Catalog) -> dict[str, list[AttachmentDefinition]]:
    """The definitions that match each case-folded tag, for `catalog.derived` to keep."""
    found: dict[str, list[AttachmentDefinition]] = {}
    for definition in catalog:
        for query in expand(definition.tags):
            found.setdefault(query, []).append(definition)
    return found
