"""A skinned mesh in its wearer's rest pose, and points spread over it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, connected, distinct, facing, runs, unit
from .coverage import SkinnedGeom

_WELD = 1e-5
_SAMPLES = 200_000
"""How many more than one for each triangle."""


@dataclass
class Samples:
    """Points on a surface, each with its triangle and the area that it stands for."""

    points: Array
    triangle: Array
    area: Array

    def __getitem__(self, which: Array) -> Samples:
        return Samples(self.points[which], self.triangle[which], self.area[which])

    def __add__(self, more: Samples) -> Samples:
        return Samples(
            np.r_[self.points, more.points], np.r_[self.triangle, more.triangle], np.r_[self.area, more.area]
        )


@dataclass
class RestSurface:
    """The triangles of skinned meshes in their wearer's rest pose, with their skin weights."""

    corners: Array
    """By corner, then triangle."""
    joints: Array
    """For each triangle, the joints of its three corners."""
    weights: Array

    def __post_init__(self) -> None:
        self.normals, doubled = facing(self.corners.swapaxes(0, 1))
        self.areas = doubled / 2

    @classmethod
    def of(cls, patches: list[SkinnedGeom], level: float = 0.0) -> RestSurface:
        width = max(patch.weights.shape[1] for patch in patches)
        posed = (_posed(patch, level, width) for patch in patches if patch.levels)
        corners, joints, weights = map(np.concatenate, zip(*posed, strict=True))
        return cls(corners.transpose(1, 0, 2).copy(), joints.reshape(-1, 3 * width), weights.reshape(-1, 3 * width) / 3)

    def within(self, low: Array, size: float) -> RestSurface:
        """Scaled, so that the cube of that corner and size becomes the unit cube."""
        return RestSurface((self.corners - low) / size, self.joints, self.weights)

    def one_sided(self) -> tuple[RestSurface, Array]:
        """Without the backs that follow a double-sided material's triangles; and what stands for each triangle."""
        first, which = distinct(np.sort(self.vertices.T, axis=1))
        return RestSurface(self.corners[:, first], self.joints[first], self.weights[first]), which

    @cached_property
    def vertices(self) -> Array:
        """By corner and triangle, a number that is equal for equal places."""
        return cells_of(self.corners.reshape(-1, 3), _WELD)[1].reshape(3, -1)

    def samples(self, spacing: float) -> Samples:
        """Rows of points along each triangle's longest side, or just its centre if it is small."""
        lengths = np.linalg.norm(np.roll(self.corners, -1, axis=0) - self.corners, axis=2)
        longest, length, every = lengths.argmax(axis=0), lengths.max(axis=0), np.arange(len(self.areas))
        a, b, apex = (self.corners[(longest + turn) % 3, every] for turn in range(3))
        while True:
            along = np.maximum(np.ceil(length / spacing), 1).astype(np.intp)
            across = np.maximum(np.ceil(2 * self.areas / np.maximum(length, 1e-20) / spacing), 1).astype(np.intp)
            if (along * across - 1).sum() <= _SAMPLES:
                break
            spacing *= 1.5
        triangle, place = runs(along * across)
        row, column = np.divmod(place, along[triangle])
        u, v = ((column + 0.5) / along[triangle])[:, None], ((row + 1 / 3) / across[triangle])[:, None]
        points = (a[triangle] * (1 - u) + b[triangle] * u) * (1 - v) + apex[triangle] * v
        return Samples(points.astype(np.float32), triangle, (self.areas / (along * across))[triangle])

    def beyond_edges(self, distance: float) -> Samples:
        """Where the surface would be if it went on past its open edges, as a wrist does into a hand's own mesh."""
        starts, ends = self.corners.reshape(-1, 3), np.roll(self.corners, -1, axis=0).reshape(-1, 3)
        vertex, following = self.vertices, np.roll(self.vertices, -1, axis=0)
        edges = (np.minimum(vertex, following) * vertex.size + np.maximum(vertex, following)).ravel()
        _, edge, uses = np.unique(edges, return_index=True, return_counts=True)
        edge = edge[uses == 1]
        triangle = edge % len(self.areas)
        outward = distance * unit(np.cross(ends[edge] - starts[edge], self.normals[triangle]))
        return Samples((starts[edge] + ends[edge]) / 2 + outward, triangle, np.zeros(len(edge)))

    def islands(self, triangles: Array) -> Array:
        """For each of some triangles, a number that is equal for those that touch, directly or by way of others."""
        a, b, c = self.vertices[:, triangles]
        found: Array = connected(np.r_[a, b], np.r_[b, c], self.vertices.size)[a]
        return found

    def carried_by(self, triangles: Array, parents: list[int]) -> Array:
        """By joint, the share of each triangle that turns with it: its own weight, and that of all beneath it."""
        shares = np.zeros((len(parents) + 1, len(triangles)), np.float32)
        for joints, weights in zip(self.joints[triangles].T, self.weights[triangles].T, strict=True):
            shares[joints, np.arange(len(triangles))] += weights
        for joint, parent in reversed(list(enumerate(parents))):
            shares[parent] += shares[joint]
        return shares[:-1]


def cells_of(points: Array, side: float) -> tuple[Array, Array]:
    """One point's index for each cube of a grid that has any, and each point's cube."""
    cubes = np.round(points / side).astype(np.int64) & 0x1FFFFF
    _, first, cube = np.unique(cubes @ [1, 1 << 21, 1 << 42], return_index=True, return_inverse=True)
    return first, cube


def _posed(patch: SkinnedGeom, level: float, width: int) -> tuple[Array, Array, Array]:
    source = patch.levels[level]
    padding = (0, 0), (0, width - patch.weights.shape[1])
    influences, weights = (np.pad(rows, padding)[source.blend_of_point] for rows in (patch.influences, patch.weights))
    matrices, points = patch.matrices[:, :, :3], np.pad(source.points, ((0, 0), (0, 1)), constant_values=1)
    posed = np.zeros((len(points), 3), np.float32)
    for influence, weight in zip(influences.T, weights.T, strict=True):
        posed += weight[:, None] * np.einsum("ni,nij->nj", points, matrices[influence])
    triangles = source.indices.reshape(-1, 3)
    mirrored = (np.linalg.det(matrices[:, :3])[influences] * weights).sum(axis=1)[triangles[:, 0]] < 0
    triangles = np.where(mirrored[:, None], triangles[:, ::-1], triangles)
    return np.nan_to_num(posed)[triangles], np.array(patch.joints)[influences][triangles], weights[triangles]
