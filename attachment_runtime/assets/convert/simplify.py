"""Makes a model's levels of detail."""

from typing import Any

import numpy as np
from panda3d.core import NodePath

from ..levels import GeomLevel, Level
from .collapse import Mesh
from .document import Array
from .surface import SurfaceReader

_LADDER = [2.0**power for power in range(-10, 1)]
"""Errors, as shares of a node's size. The last drops it whole."""
_WORTHWHILE = 0.85
"""A level has at most this share of the vertices and triangles of the one before."""
_TRIANGLES = 1_200_000
"""Nodes past this many in one model get no levels, so that the worker stays within its time."""


def levels_of(model: NodePath) -> list[list[Level]]:
    """For each of `model.find_all_matches("**/+GeomNode")`, its levels from the finest to the one that is empty.

    A mesh with morph targets, lines or points has none.
    """
    reader, budget = SurfaceReader(model), _TRIANGLES
    levels: list[list[Level]] = []
    ladders: list[list[Level]] = []
    for path in model.find_all_matches("**/+GeomNode"):
        levels.append([])
        meshes: Any = path.node()
        size = sum(primitive.get_num_faces() for geom in meshes.get_geoms() for primitive in geom.get_primitives())
        if size <= budget and reader.add(path):
            budget -= size
            ladders.append(levels[-1])
    if not ladders:
        return levels
    surface = reader.surface()
    mesh, count = Mesh(surface), len(ladders)
    costs = np.bincount(surface.node, minlength=count) + np.bincount(
        surface.node[surface.triangles[:, 0]], minlength=count
    )
    for tolerance in _LADDER:
        mesh.coarsen(tolerance)
        vertices, rows = mesh.corners(tolerance)
        geom = surface.geom[rows[:, 0]]
        order = np.argsort(geom, kind="stable")
        of_geoms = np.split(order, np.searchsorted(geom[order], np.arange(1, len(reader.starts) - 1)))
        for node, (centre, scale, geoms) in enumerate(reader.nodes):
            kept = [
                _geom_level(vertices[of_geoms[n]], rows[of_geoms[n]] - reader.starts[n], mesh.points, centre, scale)
                for n in geoms
            ]
            cost = sum(len(each.rows) + len(each.triangles) for each in kept)
            if costs[node] and cost <= _WORTHWHILE * costs[node]:
                costs[node] = cost
                ladders[node].append(Level(tolerance * scale, kept))
    return levels


def _geom_level(vertices: Array, rows: Array, points: Array, centre: Array, scale: float) -> GeomLevel:
    keys, triangles = np.unique(rows * len(points) + vertices, return_inverse=True)
    rows, vertices = np.divmod(keys, len(points))
    positions = (points[vertices] * scale + centre).astype(np.float32)
    return GeomLevel(rows.astype(np.uint32), positions, triangles.reshape(-1, 3).astype(np.uint32))
