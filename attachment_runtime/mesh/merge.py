"""Joins pieces into one mesh, which every character with the same gear shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    ColorAttrib,
    Geom,
    GeomVertexAnimationSpec,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    LMatrix4,
    RenderState,
)

from ..assets.columns import add_column, edited_column, narrowed, primitive_of
from ..core.steps import Steps, slices
from ..rig.skeleton import Rig
from ..rig.skin import Blend, Influence, Skin
from .pieces import Piece

Color = tuple[float, ...] | None

_MOVING = (Geom.C_point, Geom.C_vector, Geom.C_normal)


class Placed(NamedTuple):
    """A piece with its place in a merged mesh. Equal gear gives equal values, so a tuple of them is the mesh's cache
    key.
    """

    piece: Piece
    matrix: tuple[float, ...] | None = None
    joint: int | None = None
    """The joint that a rigid piece rides in a skinned mesh."""


@dataclass(eq=False)
class Merged:
    """A merged mesh that is not yet bound to a rig. `part_of_row` says which piece each vertex came from."""

    template: Geom
    skin: Skin | None
    part_of_row: NDArray[np.uint16]

    def geom(self, rig: Rig | None) -> Steps[Geom]:
        """The mesh, bound to a rig's joints if it is skinned."""
        if self.skin is None or rig is None:
            return self.template
        data = GeomVertexData(self.template.get_vertex_data())
        data.set_transform_blend_table((yield from self.skin.bind(rig)))
        return _with_data(self.template, data)

    def dyed(self, geom: Geom, colors: Sequence[Color]) -> Geom:
        """With a flat colour in the vertices of some parts, so that they need no draw calls of their own."""
        if not any(colors):
            return geom
        data = GeomVertexData(geom.get_vertex_data())
        with edited_column(data, "color") as column:
            for part, color in enumerate(colors):
                if color is not None:
                    column[self.part_of_row == part] = np.rint(np.multiply(color, 65535))
        return _with_data(geom, data)


def merge(parts: Sequence[Placed], skinned: bool) -> Steps[Merged]:
    """Join pieces of one vertex format into one geom."""
    plain, sizes = parts[0].piece.format, [len(part.piece.rows) for part in parts]
    starts = np.cumsum([0, *sizes]).tolist()
    data = GeomVertexData("batch", plain, Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(b"".join(part.piece.rows.tobytes() for part in parts))
    for part, start, end in zip(parts, starts, starts[1:], strict=False):
        if part.matrix is not None:
            data.transform_vertices(LMatrix4(*part.matrix), start, end)
    indices = np.concatenate([part.piece.indices + start for part, start in zip(parts, starts, strict=False)])
    part_of_row, skin = np.repeat(np.arange(len(parts), dtype=np.uint16), sizes), None
    if skinned:
        yield
        blend_of_row, skin = yield from _blends(parts)
        # Panda3D skins each run of vertices with one blend in a single call, so sorting by blend is much faster.
        order = np.argsort(blend_of_row, kind="stable")
        rows = np.frombuffer(data.get_array(0).get_handle().get_data(), parts[0].piece.rows.dtype)[order]
        yield
        data = _skinned(plain, rows, blend_of_row[order])
        moved_to = np.empty_like(order)
        moved_to[order] = np.arange(len(order))
        indices, part_of_row = moved_to[indices], part_of_row[order]
    yield
    geom = Geom(data)
    geom.add_primitive(primitive_of(indices.reshape(-1, 3)))
    return Merged(geom, skin, part_of_row)


def _with_data(geom: Geom, data: GeomVertexData) -> Geom:
    copy = geom.make_copy()
    copy.set_vertex_data(data)
    return copy


def _blends(parts: Sequence[Placed]) -> Steps[tuple[NDArray[np.uint32], Skin]]:
    """The index of each vertex's set of weights, and the skin that holds each distinct set once."""
    numbers: dict[Blend, int] = {}
    of_rows = []
    for piece, _, joint in parts:
        blends, renumbered = piece.blends or [((Influence(joint), 1.0),)], []
        for run in slices(blends):
            renumbered += [numbers.setdefault(blends[index], len(numbers)) for index in run]
            yield
        rows = np.zeros(len(piece.rows), np.intp) if piece.blend_of_row is None else piece.blend_of_row
        of_rows.append(np.array(renumbered, np.uint32)[rows])
    skin = Skin(len(blend_of_row := np.concatenate(of_rows)))
    skin.blends += numbers
    return blend_of_row, skin


def _skinned(plain: GeomVertexFormat, rows: NDArray[np.void], blend_of_row: NDArray[np.uint32]) -> GeomVertexData:
    numbers = narrowed(blend_of_row[:, None])
    layout, cells = _skinned_format(plain, numbers.dtype), rows.view(np.uint8).reshape(len(rows), -1)
    data = GeomVertexData("batch", layout, Geom.UH_static)
    for index, array in enumerate(layout.get_arrays()[:-1]):
        content = np.zeros((len(rows), array.get_stride()), np.uint8)
        for column in array.get_columns():
            start, source, size = column.get_start(), plain.get_column(column.get_name()), column.get_total_bytes()
            content[:, start : start + size] = cells[:, source.get_start() : source.get_start() + size]
        data.modify_array_handle(index).copy_data_from(content.tobytes())
    data.modify_array_handle(layout.get_num_arrays() - 1).copy_data_from(numbers.tobytes())
    return data


@cache
def _skinned_format(plain: GeomVertexFormat, index_type: np.dtype[Any]) -> GeomVertexFormat:
    """What joints move has an array of its own, since Panda3D copies and uploads that one in every frame."""
    moving, still, index = (GeomVertexArrayFormat() for _ in range(3))
    for column in plain.get_columns():
        kind = column.get_num_components(), column.get_numeric_type(), column.get_contents()
        (moving if column.get_contents() in _MOVING else still).add_column(column.get_name(), *kind)
    add_column(index, "transform_blend", np.zeros((0, 1), index_type), Geom.C_index)
    layout, animation = GeomVertexFormat(), GeomVertexAnimationSpec()
    for array in moving, still, index:
        if array.get_num_columns():
            layout.add_array(array)
    animation.set_panda()
    layout.set_animation(animation)
    return GeomVertexFormat.register_format(layout)


def without_flat_color(state: RenderState, layout: GeomVertexFormat) -> tuple[RenderState, Color]:
    """Take a dye out of a state if it can go into the vertices, where it needs no draw call of its own."""
    flat: Any = state.get_attrib(ColorAttrib)
    column = layout.get_column("color")
    dyeable = column is not None and column.get_numeric_type() == Geom.NT_uint16 and column.get_num_components() == 4
    if flat and flat.color_type == ColorAttrib.T_flat and dyeable and all(0 <= each <= 1 for each in flat.color):
        return state.set_attrib(ColorAttrib.make_vertex(), state.get_override(ColorAttrib)).get_unique(), (*flat.color,)
    return state.get_unique(), None
