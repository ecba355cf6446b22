"""Levels of detail: coarser versions of a mesh, which the worker makes and the cache keeps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .packing import unpack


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


def decode(data: bytes) -> list[list[Level]]:
    """Unpack the levels of each of a model's GeomNodes. Raises a ValueError if the data is damaged."""
    levels = unpack(data, list[list[Level]])
    for geom in (geom for node in levels for level in node for geom in level.geoms):
        if len(geom.positions) != len(geom.rows) or (geom.triangles >= len(geom.rows)).any():
            raise ValueError("damaged data: a level of detail uses vertices that it lacks")
    return levels
