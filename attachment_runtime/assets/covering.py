"""What the worker is asked about a garment and a mesh near it, and what it answers."""

from collections.abc import Callable, Generator
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TypeAlias, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from .fetcher import Fetch

T = TypeVar("T")
Waiting: TypeAlias = Generator[bool | None, None, T]
"""Steps that yield True where they can do no more in this frame."""


class Triangles(msgspec.Struct, array_like=True):
    """One Geom at one level of detail. All arrays here are little-endian, and 32 bits wide."""

    points: bytes
    indices: bytes
    blend_of_point: bytes


class Patch(msgspec.Struct, array_like=True):
    """One skinned Geom."""

    levels: dict[float, Triangles]
    """By their error. The authored triangles are at 0."""
    width: int
    """How many influences each blend has."""
    influences: bytes
    weights: bytes
    matrices: bytes
    """For each influence, what takes a point to the wearer's rest pose."""
    joints: list[int]
    """For each influence, the wearer's joint, or -1."""


class Pair(msgspec.Struct, array_like=True):
    garment: list[Patch]
    mesh: list[Patch]
    parents: list[int]
    """Of the wearer's joints, each of which comes after its parent. A root has -1."""
    origins: bytes
    """Where each joint rests."""


class Coverage(msgspec.Struct, array_like=True, eq=False):
    """Areas are shares of the garment's."""

    bits: dict[float, list[bytes]] = {}
    """By level of detail and Geom, the triangles to remove. It is empty if there are none."""
    under: float = 0.0
    """The area that lies close to the garment and nearer the bones."""
    over: float = 0.0
    pokes: dict[int, float] = {}
    """By the joint that moves it, the area that stays, and stands out through the garment at rest."""
    slips: dict[int, float] = {}
    """Likewise, what is hidden at rest, and stays because the garment does not move with it."""
    error: str | None = None

    def removed(self, level: float, geom: int, triangles: int) -> NDArray[np.bool_]:
        if level not in self.bits:
            return np.zeros(triangles, bool)
        return np.unpackbits(np.frombuffer(self.bits[level][geom], np.uint8), count=triangles).view(bool)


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
