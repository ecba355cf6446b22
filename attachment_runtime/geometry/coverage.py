"""What the worker is asked about a garment and a mesh near it, and what it answers."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from .arrays import Array


class Triangles(msgspec.Struct, array_like=True):
    """One Geom at one level of detail."""

    points: Array
    indices: Array
    blend_of_point: Array


class SkinnedGeom(msgspec.Struct, array_like=True):
    """One skinned Geom."""

    levels: dict[float, Triangles]
    """By their error. The authored triangles are at 0."""
    influences: Array
    """A row for each blend, with indices into `matrices` and `joints`. `weights` has the same shape."""
    weights: Array
    matrices: Array
    """For each influence, what takes a point to the wearer's rest pose."""
    joints: list[int]
    """For each influence, the wearer's joint, or -1."""

    def triangles(self, level: float = 0.0) -> int:
        """How many triangles it has at a level of detail."""
        return len(self.levels[level].indices) // 3 if self.levels else 0


class CoverageQuery(msgspec.Struct, array_like=True):
    """A garment, one mesh that it may cover, and the skeleton of their wearer."""

    garment: list[SkinnedGeom]
    mesh: list[SkinnedGeom]
    parents: list[int]
    """Of the wearer's joints, each of which comes after its parent. A root has -1."""
    origins: Array
    """Where each joint rests."""


class Coverage(msgspec.Struct, array_like=True, eq=False):
    """What a garment hides of one mesh. Areas are given as shares of the garment's area."""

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
        """For each triangle of one Geom at one level of detail, whether it is hidden."""
        if level not in self.bits:
            return np.zeros(triangles, bool)
        return np.unpackbits(np.frombuffer(self.bits[level][geom], np.uint8), count=triangles).view(bool)
