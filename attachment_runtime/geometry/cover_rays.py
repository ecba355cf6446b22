"""Casts many parallel lines through triangles at once."""

from collections.abc import Iterator

import numpy as np

from .arrays import Array, runs

_CELLS_A_TRIANGLE = 8
_TESTS_AT_ONCE = 200_000
_EDGE = 1e-4
"""Triangles are taken to be this much larger, so that no line slips between two of them."""


def axes(count: int) -> Array:
    """Unit vectors that, with their opposites, lie evenly over a sphere."""
    steps = np.arange(count) + 0.5
    height, turn = steps / count, steps * np.pi * (3 - 5**0.5)
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), height]).astype(np.float32)


def cast(points: Array, corners: Array, axis: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Wherever a line through one of the points meets a triangle. `corners` is indexed by corner, then triangle.

    Hits come in batches of four arrays: the point, the triangle, the distance along the axis (negative behind the
    point), and 1 where the triangle's front faces along the axis, else -1.
    """
    side = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    side /= np.linalg.norm(side)
    view = np.array([side, np.cross(axis, side), axis], np.float32)
    x, y, z = view @ points.T
    a, b, c = (view @ corner.T for corner in corners)
    first, second = b - a, c - a
    area = first[0] * second[1] - first[1] * second[0]
    scale = 1 / np.where(np.abs(area) > 1e-14, area, np.nan)  # one that is seen edge on is never hit
    ux, uy, vx, vy = second[1] * scale, -second[0] * scale, -first[1] * scale, first[0] * scale
    low, high = np.minimum(np.minimum(a, b), c)[:2], np.maximum(np.maximum(a, b), c)[:2]
    for point, triangle in _candidates(np.array([x, y]), low, high):
        dx, dy = x[point] - a[0][triangle], y[point] - a[1][triangle]
        u, v = dx * ux[triangle] + dy * uy[triangle], dx * vx[triangle] + dy * vy[triangle]
        hit = np.flatnonzero((u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE))
        point, triangle = point[hit], triangle[hit]
        depth = a[2][triangle] + u[hit] * first[2][triangle] + v[hit] * second[2][triangle]
        yield point, triangle, depth - z[point], np.sign(area[triangle])


def _candidates(points: Array, low: Array, high: Array) -> Iterator[tuple[Array, Array]]:
    """Pairs of a point and a box that share a cell of a grid in the plane."""
    cell = max(float((high - low).mean()) / 2, 1e-5)
    origin = low.min(axis=1, keepdims=True)
    while True:
        start, end = ((low - origin) / cell).astype(np.intp), ((high - origin) / cell).astype(np.intp) + 1
        (width, height), size = end - start, end.max(axis=1)
        if max((width * height).sum(), size.prod() // 16) <= _CELLS_A_TRIANGLE * len(width) + 4096:
            break
        cell *= 1.3
    box, place = runs(width * height)
    row, column = np.divmod(place, width[box])
    cells = (start[1][box] + row) * size[0] + start[0][box] + column
    box, filled = np.sort(cells << 32 | box) & 0xFFFFFFFF, np.bincount(cells, minlength=size.prod())
    firsts = np.cumsum(filled) - filled
    at = np.floor((points - origin) / cell).astype(np.intp)
    inside = np.flatnonzero(((at >= 0) & (at < size[:, None])).all(axis=0))
    own = at[1][inside] * size[0] + at[0][inside]
    cuts = np.flatnonzero(np.diff(np.cumsum(filled[own]) // _TESTS_AT_ONCE)) + 1
    for some, their in zip(np.split(inside, cuts), np.split(own, cuts), strict=True):
        point, place = runs(filled[their])
        yield some[point], box[firsts[their][point] + place]
