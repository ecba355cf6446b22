"""Works out each pair of a garment and a mesh once, a little in each frame, for all who wear them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ..assets import AssetCache
from ..core.signals import log
from ..core.steps import Job, Steps, finished, sleep_briefly
from ..geometry.coverage import Coverage, CoverageQuery, SkinnedGeom
from ..geometry.packing import pack, unpack
from ..rig.skeleton import Rig
from .cutting import Cut, UncutMesh, rest_origins

T = TypeVar("T")
Cloth = Sequence[tuple[UncutMesh, tuple[int, ...]]]
"""A garment's meshes, each with those of its geoms that nothing can be seen through."""

_PAIRS, _MESHES = 256, 8
"""How many of each stay in memory for one kind of skeleton, beyond those in use."""


class Coverages:
    """For one kind of skeleton. With `levels`, a mesh's levels of detail are worked out along with it."""

    def __init__(self, assets: AssetCache, levels: bool) -> None:
        self._assets, self._levels = assets, levels
        self._known: WeakValueDictionary[object, Any] = WeakValueDictionary()
        self._recent: deque[Job[Coverage]] = deque(maxlen=_PAIRS)
        self._recently_read: deque[Job[list[SkinnedGeom]]] = deque(maxlen=_MESHES)

    def pair(self, cloth: Cloth, mesh: UncutMesh, rig: Rig, label: str) -> Job[Coverage]:
        key = tuple((whole.key, geoms) for whole, geoms in cloth), mesh.key
        return self._once(key, lambda: Job(self._work_out(key, cloth, mesh, rig, label)))

    def cut(self, mesh: UncutMesh, coverages: Sequence[Coverage]) -> Cut:
        return self._once((mesh.key, frozenset(coverages)), partial(Cut, mesh, coverages))

    def _once(self, key: object, make: Callable[[], T]) -> T:
        found: T | None = self._known.get(key)
        if found is None:
            found = self._known[key] = make()
        return found

    def _read(self, mesh: UncutMesh, rig: Rig, levels: bool) -> Job[list[SkinnedGeom]]:
        def steps() -> Steps[list[SkinnedGeom]]:
            while levels and mesh.info and not self._assets.has_levels(mesh.info):
                yield sleep_briefly
            try:
                return (yield from mesh.read(rig, mesh.info.levels if levels and mesh.info else ()))
            except Exception:  # a mesh of the game's own making may be anything. It is left whole.
                log.exception('"%s" could not be read', mesh.node.name)
                return []

        return self._once((mesh.key, levels), lambda: Job(steps()))

    def _work_out(self, key: object, cloth: Cloth, mesh: UncutMesh, rig: Rig, label: str) -> Steps[Coverage]:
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
        pair = CoverageQuery(garment, beneath.result, parents, rest_origins(rig.skeleton))
        try:
            coverage = yield from _fetch_coverage(pair, self._assets)
        except (OSError, ValueError) as error:
            coverage = Coverage(error=f"{error}.")
        if coverage.error:
            coverage.error = f'{label} removes nothing from "{mesh.node.name}": {coverage.error}'
            log.warning("%s", coverage.error)
        self._recent.append(self._known[key])
        return coverage


def _fetch_coverage(pair: CoverageQuery, assets: AssetCache) -> Steps[Coverage]:
    """The pair goes by way of a file, so the cache knows it by its content, as it does a model."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "pair")
        writer = Thread(target=lambda: path.write_bytes(pack(pair)), name="cover order")
        writer.start()
        while writer.is_alive():
            yield sleep_briefly
        outcome = yield from assets.fetch("cover", str(path))
    return Coverage(error=outcome.error) if outcome.error else unpack(Path(outcome.entry).read_bytes(), Coverage)
