"""Binds the garments of a distant crowd with few weights, and exactly once somebody looks closer.

Panda3D spends 450 bytes and 2 µs on each distinct set of weights, for each wearer.
"""

from __future__ import annotations

from math import floor, log2
from typing import Any

import numpy as np
from panda3d.core import GeomNode, GeomVertexData

from ..assets.columns import edited_column, holds_only_blends, read_column
from ..core.steps import Steps, slices
from .skeleton import Rig, Skeleton
from .skin import Skin
from .weights import fewer_blends

ROUGH_SHARE = 1 / 128
"""Of a skeleton's size, the most that rough weights move a vertex: 8 mm on a person."""
_MANY_BLENDS = 64


def rough_level(skeleton: Skeleton) -> int:
    """The finest level of detail at which rough weights do not show."""
    if (level := skeleton.derived.get(rough_level)) is None:
        size = np.ptp(np.array(skeleton.rest)[:, 3, :3], axis=0).max()
        level = skeleton.derived[rough_level] = floor(log2(max(size, 1e-9) * ROUGH_SHARE))
    return int(level)


def roughened(data: GeomVertexData, skin: Skin, skeleton: Skeleton) -> Steps[tuple[GeomVertexData, Skin]]:
    """The same vertices with fewer weights, if that is worth it."""
    array = data.get_format().get_array_with("transform_blend")
    alone = holds_only_blends(data.get_format().get_array(array))
    if skin.armature is None or len(skin.blends) < _MANY_BLENDS or data.get_slider_table() or not alone:
        return data, skin
    if skin.rough is None:
        tolerance = 2.0 ** rough_level(skeleton) / skin.armature.scale
        points = read_column(data, "vertex")[:, :3]
        blends, numbers = fewer_blends(skin.blends, skin.blend_of_row, points, skin.armature, tolerance)
        rough = Skin(len(numbers))
        for run in slices(blends):
            yield
            for index in run:
                rough.add(blends[index])
        skin.rough = _renumbered(data, numbers), rough
    return skin.rough


def refine(mesh: GeomNode, skins: dict[int, Skin | None], rig: Rig) -> Steps[dict[int, GeomVertexData]]:
    """Exactly bound vertices for those of a garment's geoms that are roughly bound."""
    refined: dict[int, GeomVertexData] = {}
    by_source: dict[int, GeomVertexData] = {}
    sources: list[Any] = [geom.get_vertex_data() for geom in mesh.get_geoms()]
    for index, data in enumerate(sources):
        skin, table = skins.get(index), data.get_transform_blend_table()
        if skin and skin.rough and table and table.get_num_blends() == len(skin.rough[1].blends) < len(skin.blends):
            if data.this not in by_source and data.get_num_rows() == len(skin.blend_of_row):
                by_source[data.this] = exact = _renumbered(data, skin.blend_of_row)
                exact.set_transform_blend_table((yield from skin.bind(rig)))
            refined[index] = by_source.get(data.this, data)
    return refined


def _renumbered(source: GeomVertexData, blend_of_row: Any) -> GeomVertexData:
    with edited_column(data := GeomVertexData(source), "transform_blend") as numbers:
        numbers[:, 0] = blend_of_row
    return data
