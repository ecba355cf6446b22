"""Joins pieces into one mesh, which every character with the same gear shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomVertexAnimationSpec,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    LMatrix4,
)

from ..assets.columns import add_column, narrowed, primitive_of
from ..core.steps import Steps, slices
from ..rig.skeleton import Rig
from ..rig.skin import Blend, Influence, Skin
from .pieces import Piece


class Placed(NamedTuple):
    """A piece in a merged mesh. Equal for equal gear, so that a tuple of them names the mesh."""

    piece: Piece
    matrix: tuple[float, ...] | None = None
    joint: int | None = None
    """The joint that a rigid piece rides in a skinned mesh."""


@dataclass(eq=False)
class Merged:
    template: Geom
    skin: Skin | None

    def geom(self, rig: Rig | None) -> Steps[Geom]:
        if self.skin is None or rig is None:
            return self.template
        data = GeomVertexData(self.template.get_vertex_data())
        data.set_transform_blend_table((yield from self.skin.bind(rig)))
        geom = self.template.make_copy()
        geom.set_vertex_data(data)
        return geom


def merge(parts: Sequence[Placed], skinned: bool) -> Steps[Merged]:
    plain = parts[0].piece.format
    starts = np.cumsum([0, *(len(part.piece.rows) for part in parts)]).tolist()
    data = GeomVertexData("batch", plain, Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(b"".join(part.piece.rows.tobytes() for part in parts))
    for part, start, end in zip(parts, starts, starts[1:], strict=False):
        if part.matrix is not None:
            data.transform_vertices(LMatrix4(*part.matrix), start, end)
    indices = np.concatenate([part.piece.indices + start for part, start in zip(parts, starts, strict=False)])
    skin = None
    if skinned:
        yield
        blend_of_row, skin = yield from _blends(parts, starts)
        # Panda3D skins each run of vertices with one blend in a single call, so sorting by blend is much faster.
        order = np.argsort(blend_of_row, kind="stable")
        rows = np.frombuffer(data.get_array(0).get_handle().get_data(), parts[0].piece.rows.dtype)[order]
        yield
        data = _skinned(plain, rows, blend_of_row[order])
        moved_to = np.empty_like(order)
        moved_to[order] = np.arange(len(order))
        indices = moved_to[indices]
    yield
    geom = Geom(data)
    geom.add_primitive(primitive_of(indices.reshape(-1, 3)))
    return Merged(geom, skin)


def _blends(parts: Sequence[Placed], starts: list[int]) -> Steps[tuple[NDArray[np.uint32], Skin]]:
    skin = Skin(starts[-1])
    numbers: dict[Blend, int] = {}
    blend_of_row = np.empty(starts[-1], np.uint32)
    for part, start, end in zip(parts, starts, starts[1:], strict=False):
        blends = part.piece.blends or [((Influence(part.joint), 1.0),)]
        renumbered = np.empty(len(blends), np.uint32)
        for run in slices(blends):
            for index in run:
                renumbered[index] = number = numbers.setdefault(blends[index], len(numbers))
                if number == len(skin.blends):
                    skin.add(blends[index])
            yield
        blend_of_row[start:end] = renumbered[0 if part.piece.blend_of_row is None else part.piece.blend_of_row]
    return blend_of_row, skin


def _skinned(plain: GeomVertexFormat, rows: NDArray[np.void], blend_of_row: NDArray[np.uint32]) -> GeomVertexData:
    """Panda3D copies and uploads each array in every frame, so the vertices stay in one."""
    numbers, index = narrowed(blend_of_row[:, None]), GeomVertexArrayFormat()
    add_column(index, "transform_blend", numbers, Geom.C_index)
    skinned = GeomVertexFormat(plain)
    skinned.add_array(index)
    animation = GeomVertexAnimationSpec()
    animation.set_panda()
    skinned.set_animation(animation)
    data = GeomVertexData("batch", GeomVertexFormat.register_format(skinned), Geom.UH_static)
    for array, content in enumerate((rows, numbers)):
        data.modify_array_handle(array).copy_data_from(content.tobytes())
    return data
