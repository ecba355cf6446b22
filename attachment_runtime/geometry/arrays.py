"""Geometry and grouping for many things at once, one to a row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TINY = 1e-30


def dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("...i,...i->...", a, b)
    return products


def squared_length(vectors: Array) -> Array:
    return dot(vectors, vectors)


def length(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Each vector scaled to a length of 1. A zero vector stays zero."""
    scaled: Array = vectors / np.maximum(length(vectors), TINY)[..., None]
    return scaled


def facing(corners: Array) -> tuple[Array, Array]:
    """Each triangle's unit normal, and twice its area."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = length(normals)
    return normals / (areas[:, None] + TINY), areas


def barycentric(points: Array, corners: Array, inside: bool = True) -> Array:
    """The barycentric weights of the nearest point on each triangle, or on its plane if not `inside`."""
    ab, ac, ap = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], points - corners[:, 0]
    bb, bc, cc, pb, pc = (dot(*two).astype(float) for two in ((ab, ab), (ab, ac), (ac, ac), (ap, ab), (ap, ac)))
    determinant = np.maximum(bb * cc - bc * bc, 1e-7 * bb * cc) + TINY
    b, c = (cc * pb - bc * pc) / determinant, (bb * pc - bc * pb) / determinant
    if inside:
        nearest = np.where(
            (b >= 0) & (c >= 0) & (b + c <= 1), b * (b * bb - 2 * pb + 2 * c * bc) + c * (c * cc - 2 * pc), np.inf
        )
        across = ((pc - pb + bb - bc) / (abs(bb - 2 * bc + cc) + TINY)).clip(0, 1)
        for s, t in (((pb / (bb + TINY)).clip(0, 1), 0), (0, (pc / (cc + TINY)).clip(0, 1)), (1 - across, across)):
            distance = s * (s * bb - 2 * pb + 2 * t * bc) + t * (t * cc - 2 * pc)
            nearer = distance < nearest
            b, c, nearest = np.where(nearer, s, b), np.where(nearer, t, c), np.minimum(distance, nearest)
    return np.stack([1 - b - c, b, c], axis=1).astype(np.float32)


def mixed(shares: Array, corners: Array) -> Array:
    """Interpolate the values at each triangle's corners by barycentric weights."""
    values: Array = np.einsum("ni,nij->nj", shares, corners)
    return values


def sums(groups: Array, values: Array, count: int) -> Array:
    """The sum of each group's rows."""
    return np.stack([np.bincount(groups, column, count) for column in values.T], axis=1)


def greatest(groups: Array, values: Array, count: int) -> Array:
    """The greatest of each group's values, and at least zero."""
    found = np.zeros(count, values.dtype)
    np.maximum.at(found, groups, values)
    return found


def least(groups: Array, values: Array) -> Array:
    """The index of each group's least value. The groups are sorted."""
    starts = np.diff(groups, prepend=-1) != 0
    best = np.flatnonzero(values == np.minimum.reduceat(values, np.flatnonzero(starts))[starts.cumsum() - 1])
    return best.compress(np.diff(groups[best], prepend=-1) != 0)


def runs(counts: Array) -> tuple[Array, Array]:
    """For runs of these lengths laid end to end: each item's run, and its place in that."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def places(groups: Array) -> Array:
    """Each item's position within its group, from 0. The groups are sorted."""
    return runs(np.bincount(groups))[1]


def pairs(wanted: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """Every (i, j) where `wanted[i] == groups[j]`, in order. The groups are sorted, and below `count`."""
    sizes = np.bincount(groups, minlength=count)
    first, place = runs(sizes[wanted])
    return first, (sizes.cumsum() - sizes)[wanted][first] + place


def among(values: Array, others: Array) -> Array:
    """As `np.isin` for natural numbers, at a fraction of its cost."""
    others = np.sort(np.append(others, -1))
    found: Array = others.take(np.searchsorted(others, values), mode="clip") == values
    return found


def distinct(rows: Array) -> tuple[Array, Array]:
    """The index of the first of each distinct row, and for each row which of those it equals."""
    rows = np.ascontiguousarray(rows + 0)  # which makes -0.0 zero
    _, first, which = np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), True, True)
    return first, which


def connected(a: Array, b: Array, count: int) -> Array:
    """Connected components: for each vertex, the lowest vertex that the edges from `a` to `b` join it to."""
    root = np.arange(count)
    while (apart := root[a] != root[b]).any():
        a, b = root[a[apart]], root[b[apart]]
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while (root[root] != root).any():
            root = root[root]
    return root


def diameters(groups: Array, points: Array, count: int) -> Array:
    """The diameter of a bounding sphere of each group's points."""
    low, high = np.full((count, 3), 1e30, points.dtype), np.full((count, 3), -1e30, points.dtype)
    for axis in range(3):
        np.minimum.at(low[:, axis], groups, points[:, axis])
        np.maximum.at(high[:, axis], groups, points[:, axis])
    return 2 * greatest(groups, length(points - (low + high)[groups] / 2), count)


def decompose(matrices: Array) -> Array:
    """Twelve numbers a matrix, in the order of an animation's tables: scale, shear, HPR, position."""
    row_x, row_y, row_z, position = np.moveaxis(matrices[..., :3], -2, 0)

    y = unit(row_y)
    x = unit(row_x - dot(row_x, y)[..., None] * y)
    z = np.cross(x, y)
    scale_x, scale_y, scale_z = dot(row_x, x), dot(row_y, y), dot(row_z, z)
    heading = np.arctan2(-y[..., 0], y[..., 1])
    pitch = np.arctan2(y[..., 2], np.hypot(y[..., 0], y[..., 1]))
    level_x = np.stack([np.cos(heading), np.sin(heading), np.zeros_like(heading)], -1)
    roll = np.arctan2(-dot(x, np.cross(level_x, y)), dot(x, level_x))
    with np.errstate(all="ignore"):
        shear = np.nan_to_num([dot(row_x, y) / scale_x, dot(row_z, x) / scale_z, dot(row_z, y) / scale_z])
    angles = np.degrees([heading, pitch, roll])
    return np.stack([scale_x, scale_y, scale_z, *shear, *angles, *np.moveaxis(position, -1, 0)], -1)
