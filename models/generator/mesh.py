"""Coloured triangles as an immutable value: add meshes together, move them, bind them to joints."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from panda3d.core import TransformState

from .palette import Color

Vector = Sequence[float]
Array = NDArray[np.float64]
Weights = Mapping[str, float]


def matrix(pos: Vector = (0, 0, 0), hpr: Vector = (0, 0, 0), scale: Vector = (1, 1, 1)) -> Array:
    """A 4x4 transform of row vectors, as Panda3D composes it."""
    x, y, z = pos
    h, p, r = hpr
    sx, sy, sz = scale
    return np.array(TransformState.make_pos_hpr_scale((x, y, z), (h, p, r), (sx, sy, sz)).get_mat(), dtype=float)


def unit(vectors: Array) -> Array:
    normalised: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return normalised


@dataclass(frozen=True, eq=False)
class Mesh:
    """One row a corner, three corners a triangle, anticlockwise from outside. `Mesh()` is empty."""

    points: Array = field(default_factory=lambda: np.empty((0, 3)))
    normals: Array = field(default_factory=lambda: np.empty((0, 3)))
    colors: Array = field(default_factory=lambda: np.empty((0, 4)))
    weights: tuple[Weights, ...] = ()

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(
            np.vstack([self.points, other.points]),
            np.vstack([self.normals, other.normals]),
            np.vstack([self.colors, other.colors]),
            self.weights + other.weights,
        )

    @property
    def triangles(self) -> int:
        return len(self.points) // 3

    def transformed(self, transform: Array) -> "Mesh":
        linear = transform[:3, :3]
        order = np.arange(len(self.points))
        if np.linalg.det(linear) < 0:  # A reflection turns triangles inside out.
            order = order.reshape(-1, 3)[:, ::-1].ravel()
        return Mesh(
            (self.points @ linear + transform[3, :3])[order],
            unit(self.normals @ np.linalg.inv(linear).T)[order],
            self.colors[order],
            tuple(self.weights[corner] for corner in order) if self.weights else (),
        )

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> "Mesh":
        return self.transformed(matrix(pos=(x, y, z)))

    def rotated(self, h: float = 0, p: float = 0, r: float = 0, about: Vector = (0, 0, 0)) -> "Mesh":
        return self.moved(*(-axis for axis in about)).transformed(matrix(about, (h, p, r)))

    def scaled(self, x: float = 1, y: float = 1, z: float = 1) -> "Mesh":
        return self.transformed(np.diag([x, y, z, 1.0]))

    def mirrored(self) -> "Mesh":
        """The reflection in X. Weights of joints that end in _l and _r change sides."""
        other_side = {"_l": "_r", "_r": "_l"}
        mirror = self.scaled(x=-1)
        weights = tuple(
            {joint[:-2] + other_side.get(joint[-2:], joint[-2:]): share for joint, share in corner.items()}
            for corner in mirror.weights
        )
        return replace(mirror, weights=weights)

    def symmetric(self) -> "Mesh":
        return self + self.mirrored()

    def repeated(self, count: int, step: Vector) -> "Mesh":
        return join(self.moved(*(axis * copy for axis in step)) for copy in range(count))

    def only(self, corners: NDArray[np.bool_]) -> "Mesh":
        """Some of its triangles."""
        weights = tuple(compress(self.weights, corners))
        return Mesh(self.points[corners], self.normals[corners], self.colors[corners], weights)

    def painted(self, color: Color) -> "Mesh":
        return replace(self, colors=np.tile(color, (len(self.points), 1)))

    def bound(self, joints: str | Weights | Callable[[Array], Weights]) -> "Mesh":
        """Skins the mesh to one joint, to a fixed mix, or to the mix that a function gives for each point."""
        if callable(joints):
            return replace(self, weights=tuple(joints(point) for point in self.points))
        return replace(self, weights=({joints: 1.0} if isinstance(joints, str) else joints,) * len(self.points))


def join(meshes: Iterable[Mesh]) -> Mesh:
    return sum(meshes, Mesh())
