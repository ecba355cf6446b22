"""What the worker is asked about a garment and a mesh near it, and what it answers."""

import msgspec
import numpy as np
from numpy.typing import NDArray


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

    def triangles(self, level: float = 0.0) -> int:
        """How many triangles it has at a level of detail."""
        return len(self.levels[level].indices) // 12 if self.levels else 0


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
