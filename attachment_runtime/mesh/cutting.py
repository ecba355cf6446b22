"""Reads a skinned mesh for the worker, and takes triangles out of one owner's copy of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import Geom, GeomNode, GeomPrimitive, GeomTriangles

from ..assets.columns import primitive_of, read_column, triangles_of
from ..assets.mesh_info import MeshInfo
from ..core.steps import Steps, slices
from ..geometry.coverage import Coverage, SkinnedGeom, Triangles
from ..geometry.levels import GeomLevel, Level
from ..rig.fitting import SKINS
from ..rig.skeleton import Rig, Skeleton
from ..rig.skin import Influence, Skin, correction_of, read_own_skin

_NOTHING = np.zeros((0, 1), np.float32)
_BITS = 10
"""What is kept of a matrix. A skeleton's last digits depend on its pose when it was measured; a cache key must not."""


class UncutMesh:
    """A copy of a mesh as it was before any triangles were removed."""

    def __init__(self, node: GeomNode) -> None:
        self.node: Any = node.make_copy()
        self.info = MeshInfo.of(node)
        vertices = (geom.get_vertex_data().get_array(0).get_modified().seq for geom in node.get_geoms())
        skins = node.get_python_tag(SKINS) or {}
        self.key = *vertices, *map(_stamp, _primitives(node)), *map(id, skins.values())
        """Equal for all copies of the mesh that are fitted alike."""

    def read(self, rig: Rig, levels: Sequence[Level]) -> Steps[list[SkinnedGeom]]:
        """A patch for each geom. What the rig does not move has no triangles."""
        skins: dict[int, Skin | None] | None = self.node.get_python_tag(SKINS)
        read: dict[int, tuple[Skin | None, tuple[Any, ...]]] = {}
        patches = []
        for index, geom in enumerate(self.node.get_geoms()):
            if (data := geom.get_vertex_data()).this not in read:
                skin = skins[index] if skins else (yield from read_own_skin(data, rig))
                read[data.this] = skin, (yield from _weights(skin, rig.skeleton)) if skin else ()
            skin, weights = read[data.this]
            if skin is None or geom.get_primitive_type() != Geom.PT_polygons:
                patches.append(SkinnedGeom({}, _NOTHING, _NOTHING, _NOTHING, []))
                continue
            blends = skin.blend_of_row
            found = {0.0: _packed(read_column(data, "vertex")[:, :3], triangles_of(geom), blends)}
            for level in levels:
                yield
                coarse = level.geoms[index]
                found[level.error] = _packed(coarse.positions, coarse.triangles, blends[coarse.rows])
            patches.append(SkinnedGeom(found, *weights))
            yield
        return patches


class Cut:
    """What is left of a mesh under some garments. Owners who wear the same share this, and so share their batches."""

    def __init__(self, whole: UncutMesh, coverages: Sequence[Coverage]) -> None:
        node = whole.node.make_copy()
        for index, geom in enumerate(whole.node.get_geoms()):
            triangles = triangles_of(geom).reshape(-1, 3)
            if not (kept := _kept(coverages, 0.0, index, len(triangles))).all():
                left = primitive_of(triangles.compress(kept, axis=0)) if kept.any() else GeomTriangles(Geom.UH_static)
                _set_primitives(node, index, [left])
        self._coverages = coverages
        if whole.info is not None:  # the new info keeps this alive, for as long as a crowd's costume has the mesh
            whole.info.derive(node, lambda level: _cut_level(level, self._coverages))
        self._primitives, self._info = _primitives(node), MeshInfo.of(node)

    def apply(self, node: GeomNode, whole: UncutMesh) -> None:
        _exchange(node, _primitives(whole.node), self._primitives, self._info)

    def undo(self, node: GeomNode, whole: UncutMesh) -> None:
        _exchange(node, self._primitives, _primitives(whole.node), whole.info)


def rest_origins(skeleton: Skeleton) -> NDArray[np.float32]:
    """Where each joint is in the rest pose."""
    return np.array([matrix.get_row3(3) for matrix in skeleton.shown_rest], "<f4")


def _weights(skin: Skin, skeleton: Skeleton) -> Steps[tuple[Any, ...]]:
    """The fields of a `SkinnedGeom` after its triangles. Panda3D orders a blend by address, so these are sorted."""
    used: set[Influence] = set()
    for run in slices(skin.blends):
        used.update(influence for index in run for influence, _ in skin.blends[index])
        yield
    influences = sorted(used, key=lambda each: (-1 if each.joint is None else each.joint, each.correction or ()))
    number, width = {influence: at for at, influence in enumerate(influences)}, max(map(len, skin.blends), default=1)
    table = np.zeros((len(skin.blends), width, 2), np.float32)
    for run in slices(skin.blends):
        rows = (sorted((number[influence], weight) for influence, weight in skin.blends[index]) for index in run)
        table[run.start : run.stop] = [row + [(0, 0)] * (width - len(row)) for row in rows]
        yield
    matrices: NDArray[Any] = np.zeros((len(influences), 4, 4))
    for at, influence in enumerate(influences):
        matrix, joint = correction_of(influence), influence.joint
        matrices[at] = matrix if joint is None else matrix * skeleton.inverse_bind[joint] * skeleton.shown_rest[joint]
        yield
    for part, size in (matrices[:, :3], matrices[:, :3]), (matrices[:, 3, :3], rest_origins(skeleton)):
        step = 2.0 ** (np.round(np.log2(np.abs(size).max(initial=0) or 1)) - _BITS)
        part[:] = np.rint(part / step) * step + 0.0  # adding turns -0.0 into 0.0
    joints = [-1 if each.joint is None else each.joint for each in influences]
    return table[..., 0].astype(np.uint32), table[..., 1], matrices.astype(np.float32), joints


def _packed(points: Any, indices: Any, blends: Any) -> Triangles:
    return Triangles(
        np.asarray(points, np.float32), np.asarray(indices, np.uint32).ravel(), np.asarray(blends, np.uint32)
    )


def _kept(coverages: Sequence[Coverage], level: float, geom: int, triangles: int) -> NDArray[np.bool_]:
    """For each triangle of a geom at a level of detail, whether no garment covers it."""
    return ~np.logical_or.reduce([coverage.removed(level, geom, triangles) for coverage in coverages])  # type: ignore[no-any-return]


def _cut_level(level: Level, coverages: Sequence[Coverage]) -> Level:
    geoms = []
    for index, geom in enumerate(level.geoms):
        triangles = geom.triangles.compress(_kept(coverages, level.error, index, len(geom.triangles)), axis=0)
        used = np.zeros(len(geom.rows), bool)
        used[triangles] = True
        renumbered = (used.cumsum(dtype=np.uint32) - 1).take(triangles)
        geoms.append(GeomLevel(geom.rows[used], geom.positions.compress(used, axis=0), renumbered))
    return Level(level.error, geoms)


def _primitives(node: GeomNode) -> list[Sequence[GeomPrimitive]]:
    return [geom.get_primitives() for geom in node.get_geoms()]


def _stamp(primitives: Sequence[GeomPrimitive]) -> tuple[int, ...]:
    return tuple(primitive.get_modified().seq for primitive in primitives)


def _exchange(node: GeomNode, old: list[Any], new: list[Any], info: MeshInfo | None) -> None:
    """Replace a node's `old` triangles by the `new`. Morph values stay, as do the game's own changes."""
    successors = {(_stamp(before), index): after for index, (before, after) in enumerate(zip(old, new, strict=True))}
    for index, now in enumerate(map(_stamp, _primitives(node))):
        if (after := successors.get((now, index))) is not None and _stamp(after) != now:
            _set_primitives(node, index, after)
    if info is not None:
        info.hang_on(node)


def _set_primitives(node: GeomNode, index: int, primitives: Sequence[GeomPrimitive]) -> None:
    geom = node.modify_geom(index)  # which gives this node a Geom of its own, and tells its batch
    geom.clear_primitives()
    for primitive in primitives:
        geom.add_primitive(primitive)
