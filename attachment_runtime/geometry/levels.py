"""Levels of detail: coarser versions of a mesh, which the worker makes and the cache keeps."""

from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class GeomLevel:
    """What is left of one Geom, which may be nothing."""

    rows: NDArray[np.uint32]
    """For each vertex, the row of the Geom's vertex data that has all but its position. A row may serve several."""
    positions: NDArray[np.float32]
    triangles: NDArray[np.uint32]
    """Three indices into `rows` each."""


@dataclass(frozen=True, eq=False)
class Level:
    """A coarser version of one GeomNode."""

    error: float
    """The greatest visible displacement, in the units of the node's vertices. A power of two."""
    geoms: list[GeomLevel]
    """One for each Geom of the node."""


_Stored = list[list[tuple[float, list[tuple[bytes, bytes, bytes]]]]]


def encode(levels: list[list[Level]]) -> bytes:
    """The levels of each of a model's GeomNodes, as MessagePack."""
    return msgspec.msgpack.encode(
        [[(level.error, [_packed(geom) for geom in level.geoms]) for level in node] for node in levels]
    )


def decode(data: bytes) -> list[list[Level]]:
    """The reverse of `encode`, with read-only arrays. Raises ValueError if the data is damaged."""
    try:
        stored = msgspec.msgpack.decode(data, type=_Stored)
        return [[Level(error, [_unpacked(*geom) for geom in geoms]) for error, geoms in node] for node in stored]
    except (msgspec.DecodeError, ValueError) as error:
        raise ValueError(f"damaged levels of detail: {error}") from error


def _packed(geom: GeomLevel) -> tuple[bytes, bytes, bytes]:
    rows, positions, triangles = geom.rows.astype("<u4"), geom.positions.astype("<f4"), geom.triangles.astype("<u4")
    return rows.tobytes(), positions.tobytes(), triangles.tobytes()


def _unpacked(rows: bytes, positions: bytes, triangles: bytes) -> GeomLevel:
    geom = GeomLevel(
        np.frombuffer(rows, "<u4"),
        np.frombuffer(positions, "<f4").reshape(len(rows) // 4, 3),
        np.frombuffer(triangles, "<u4").reshape(-1, 3),
    )
    if (geom.triangles >= len(geom.rows)).any():
        raise ValueError(f"a triangle names vertex {geom.triangles.max()} of {len(geom.rows)}")
    return geom
