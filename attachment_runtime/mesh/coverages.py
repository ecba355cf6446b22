"""Works out each pair of a garment and a mesh once, a little in each frame, for all who wear them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec

from ..assets import AssetCache
from ..assets.fetcher import Fetch
from ..core.signals import log
from ..core.steps import Waiting
from ..geometry.coverage import Coverage, Pair, Patch
from ..rig.skeleton import Rig
from .cutting import Cut, Whole, rest_origins

T = TypeVar("T")
Cloth = Sequence[tuple[Whole, tuple[int, ...]]]
"""A garment's meshes, each with those of its geoms that nothing can be seen through."""

_PAIRS, _MESHES = 256, 8
"""How many of each stay in memory for one kind of skeleton, beyond those in use."""


class Job(Generic[T]):
    """Steps that whoever needs their result may take."""

    result: T

    def __init__(self, steps: Waiting[T]) -> None:
        self._steps: Waiting[T] | None = steps

    @property
    def done(self) -> bool:
        return self._steps is None

    def advance(self) -> Waiting[None]:
        """Go on until it is done, or has to wait."""
        try:
            while self._steps is not None and not next(self._steps):
                yield None
        except StopIteration as stop:
            self.result, self._steps = stop.value, None


def finished(jobs: Iterable[Job[Any]]) -> Waiting[None]:
    """Take jobs to their end side by side."""
    while jobs := [job for job in jobs if not job.done]:
        for job in jobs:
            yield from job.advance()
        yield not all(job.done for job in jobs)


class Coverages:
    """For one kind of skeleton. With `levels`, a mesh's levels of detail are worked out along with it."""

    def __init__(self, assets: AssetCache, levels: bool) -> None:
        self._assets, self._levels = assets, levels
        self._known: WeakValueDictionary[object, Any] = WeakValueDictionary()
        self._recent: deque[Job[Coverage]] = deque(maxlen=_PAIRS)
        self._recently_read: deque[Job[list[Patch]]] = deque(maxlen=_MESHES)

    def pair(self, cloth: Cloth, mesh: Whole, rig: Rig, label: str) -> Job[Coverage]:
        key = tuple((whole.key, geoms) for whole, geoms in cloth), mesh.key
        return self._once(key, lambda: Job(self._work_out(key, cloth, mesh, rig, label)))

    def cut(self, mesh: Whole, coverages: Sequence[Coverage]) -> Cut:
        return self._once((mesh.key, frozenset(coverages)), partial(Cut, mesh, coverages))

    def _once(self, key: object, make: Callable[[], T]) -> T:
        found: T | None = self._known.get(key)
        if found is None:
            found = self._known[key] = make()
        return found

    def _read(self, mesh: Whole, rig: Rig, levels: bool) -> Job[list[Patch]]:
        def steps() -> Waiting[list[Patch]]:
            while levels and mesh.info and not self._assets.has_levels(mesh.info):
                yield True
            try:
                return (yield from mesh.read(rig, mesh.info.levels if levels and mesh.info else ()))
            except Exception:  # a mesh of the game's own making may be anything. It is left whole.
                log.exception('"%s" could not be read', mesh.node.name)
                return []

        return self._once((mesh.key, levels), lambda: Job(steps()))

    def _work_out(self, key: object, cloth: Cloth, mesh: Whole, rig: Rig, label: str) -> Waiting[Coverage]:
        reads = [self._read(whole, rig, False) for whole, _ in cloth]
        yield from finished([beneath := self._read(mesh, rig, self._levels), *reads])
        self._recently_read.append(beneath)  # the next garment goes on the same body
        garment = [
            patch
            for read, (_, geoms) in zip(reads, cloth, strict=True)
            for index, patch in enumerate(read.result)
            if index in geoms
        ]
        parents = [-1 if parent is None else parent for parent in rig.skeleton.parents]
        pair = Pair(garment, beneath.result, parents, rest_origins(rig.skeleton).tobytes())
        try:
            coverage = yield from fetch_coverage(pair, partial(self._assets.fetch, "cover"))
        except (OSError, ValueError) as error:
            coverage = Coverage(error=f"{error}.")
        if coverage.error:
            coverage.error = f'{label} removes nothing from "{mesh.node.name}": {coverage.error}'
            log.warning("%s", coverage.error)
        self._recent.append(self._known[key])
        return coverage


def fetch_coverage(pair: Pair, fetch: Callable[[str], Fetch]) -> Waiting[Coverage]:
    """The pair goes by way of a file, so the cache knows it by its content, as it does a model."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "pair")
        writer = Thread(target=lambda: path.write_bytes(msgspec.msgpack.encode(pair)), name="cover order")
        writer.start()
        while writer.is_alive():
            yield True
        fetching = fetch(str(path))
        try:
            while fetching.outcome is None:
                yield True
        finally:
            fetching.cancelled = True
    if fetching.outcome.error:
        return Coverage(error=fetching.outcome.error)
    return msgspec.msgpack.decode(Path(fetching.outcome.entry).read_bytes(), type=Coverage)
