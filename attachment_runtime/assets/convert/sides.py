"""Which way a mesh's triangles face: mirror images, and the backs of double-sided materials."""

import numpy as np

from ...geometry.arrays import Array, connected, distinct, facing
from .primitives import MeshArrays

_WORTH_LOOKING = 400
"""Triangles in an open shell. A smaller one gets all its backs."""
_VIEWS = 96


def mirror(part: MeshArrays, vertices: Array) -> None:
    """Turns over the triangles of the flagged vertices, which a transform will draw as a mirror image."""
    turned = vertices[part.indices[:, 0]]
    part.indices[turned] = part.indices[turned, ::-1]
    part.columns["tangent"][vertices, 3] *= -1


def faces_its_normals(part: MeshArrays) -> bool:
    if part.indices.shape[1] != 3:
        return True
    a, b, c = part.columns["vertex"][part.indices.T]
    return bool((np.cross(b - a, c - a) * part.columns["normal"][part.indices[:, 0]]).sum() >= 0)


def with_backs(part: MeshArrays, wanted: Array) -> MeshArrays:
    """Adds the flagged triangles reversed, since simplepbr and most shaders light a back by its front's normal."""
    fronts = part.indices[wanted]
    copies = np.ones(len(part.columns["vertex"]), int)
    copies[fronts] = 2
    # Each copy follows its original, since Panda3D skins a run of equal weights in one call.
    first = np.cumsum(copies) - copies
    columns = {name: rows.repeat(copies, axis=0) for name, rows in part.columns.items()}
    for name, rows in columns.items():
        if name.partition(".")[0] in ("normal", "tangent", "binormal"):
            rows[first[copies == 2] + 1] *= -1
    return MeshArrays(columns, np.vstack([first[part.indices], first[fronts[:, ::-1]] + 1]))


def visible_backs(parts: list[MeshArrays], room: float) -> list[Array]:
    """For each triangle of a mesh's opaque parts, whether its back can be seen.

    Each shell, a connected surface, hides only its own inside, since another may move away. One that is `room`
    across in every direction may have the camera in it.
    """
    triangles = np.vstack([part.columns["vertex"][part.indices] for part in parts])
    _, welded = distinct(triangles.reshape(-1, 3))
    corners, count = welded.reshape(-1, 3), int(welded.max()) + 1
    starts, ends = welded, np.roll(corners, -1, axis=1).ravel()
    shells = connected(starts, ends, count)[corners[:, 0]]
    on_rim: Array = (~np.isin(starts * count + ends, ends * count + starts)).reshape(-1, 3).max(axis=1)
    volumes = np.bincount(shells, (np.cross(triangles[:, 0], triangles[:, 1]) * triangles[:, 2]).sum(axis=1), count)
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    np.minimum.at(low, shells, triangles.min(axis=1))
    np.maximum.at(high, shells, triangles.max(axis=1))
    roomy, is_open = (high - low).min(axis=1) >= room, np.bincount(shells, on_rim, count) > 0
    seen: Array = roomy[shells] | is_open[shells] | (volumes[shells] <= 0)
    sizes, in_order = np.bincount(shells, minlength=count), np.argsort(shells)
    stops = sizes.cumsum()
    for shell in np.flatnonzero(is_open & ~roomy & (sizes >= _WORTH_LOOKING)):
        members = in_order[stops[shell] - sizes[shell] : stops[shell]]
        seen[members] = _seen_from_behind(triangles[members]) | on_rim[members]
    for _ in range(2):  # a margin, for what falls between views or shows as joints bend
        reached = np.zeros(count, bool)
        reached[corners[seen]] = True
        seen = reached[corners].max(axis=1)
    return np.split(seen, np.cumsum([len(part.indices) for part in parts])[:-1])


def _seen_from_behind(triangles: Array) -> Array:
    """Draws points of a surface into a depth buffer from all round, and notes the backs that no front hides."""
    triangles = triangles - (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
    radius = min(2 * np.sqrt(len(triangles)), 100)  # in pixels
    triangles *= radius / (np.linalg.norm(triangles, axis=2).max() or 1)
    normals, areas = facing(triangles)
    if areas.sum() > 40 * radius**2:  # crumpled, and too costly to draw
        return np.ones(len(triangles), bool)
    random = np.random.default_rng(0)
    owners = np.arange(len(triangles)).repeat(np.ceil(areas + 0.01).astype(int))
    points = np.einsum("ni,nij->nj", random.dirichlet((1, 1, 1), len(owners)), triangles[owners]).astype(np.float32)
    side, seen = int(2 * radius) + 5, np.zeros(len(triangles), bool)
    for view in np.linalg.qr(random.normal(size=(_VIEWS // 2, 3, 3)))[0].astype(np.float32):
        x, y, z = view @ points.T
        pixels = (x + side / 2).astype(int) * side + (y + side / 2).astype(int)
        away = (normals @ view[2] > 0)[owners]
        for depths, backs in (z, away), (-z, ~away):
            fronts = np.full(side * side, np.inf, np.float32)
            np.minimum.at(fronts, pixels[~backs], depths[~backs])
            for step in 1, side:  # closes the gaps between points
                fronts = np.minimum.reduce([fronts, np.roll(fronts, step), np.roll(fronts, -step)])
            seen[owners[backs & (depths < fronts[pixels] - 1)]] = True
    return seen
