"""Makes a model's levels of detail."""

import numpy as np

from .arrays import Array
from .collapse import EdgeCollapser
from .levels import GeomLevel, Level
from .surface import Surface

_TOLERANCES = [2.0**power for power in range(-10, 1)]
"""Errors, as shares of a node's size. The last drops it whole."""
_WORTHWHILE = 0.85
"""A level has at most this share of the vertices and triangles of the one before."""


def simplify(surface: Surface, starts: list[int], nodes: list[tuple[Array, float, range]]) -> list[list[Level]]:
    """For each node, its levels of detail, from the finest to the one that is empty.

    `starts` holds the first row of each Geom, and then the number of rows. `nodes` holds the centre and scale that undo
    each node's fit to the unit sphere, and the numbers of its Geoms.
    """
    levels: list[list[Level]] = [[] for _ in nodes]
    mesh, count = EdgeCollapser(surface), len(levels)
    costs = np.bincount(surface.node, minlength=count) + np.bincount(
        surface.node[surface.triangles[:, 0]], minlength=count
    )
    for tolerance in _TOLERANCES:
        mesh.coarsen(tolerance)
        vertices, rows = mesh.corners(tolerance)
        geom = surface.geom[rows[:, 0]]
        order = np.argsort(geom, kind="stable")
        of_geoms = np.split(order, np.searchsorted(geom[order], np.arange(1, len(starts) - 1)))
        for node, (centre, scale, geoms) in enumerate(nodes):
            kept = [
                _geom_level(vertices[of_geoms[n]], rows[of_geoms[n]] - starts[n], mesh.points, centre, scale)
                for n in geoms
            ]
            cost = sum(len(each.rows) + len(each.triangles) for each in kept)
            if costs[node] and cost <= _WORTHWHILE * costs[node]:
                costs[node] = cost
                levels[node].append(Level(tolerance * scale, kept))
    return levels


def _geom_level(vertices: Array, rows: Array, points: Array, centre: Array, scale: float) -> GeomLevel:
    keys, triangles = np.unique(rows * len(points) + vertices, return_inverse=True)
    rows, vertices = np.divmod(keys, len(points))
    positions = (points[vertices] * scale + centre).astype(np.float32)
    return GeomLevel(rows.astype(np.uint32), positions, triangles.reshape(-1, 3).astype(np.uint32))
