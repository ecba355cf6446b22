"""Meshes taken apart into arrays that can be joined end to end."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    InternalName,
    RenderState,
    TransparencyAttrib,
)

from ..skin import Blend, Skin

_BLEND = InternalName.get_transform_blend()
_INDEX_TYPES = {Geom.NT_uint8: np.uint8, Geom.NT_uint16: np.uint16, Geom.NT_uint32: np.uint32}
_TRANSPARENCY = TransparencyAttrib.get_class_slot()


@dataclass(eq=False, slots=True)
class Piece:
    """One Geom. Pieces of one `format` and state can merge."""

    state: RenderState
    format: GeomVertexFormat
    """A single array, with no skinning column."""
    rows: NDArray[np.void]
    indices: NDArray[np.uint32]
    blend_of_row: NDArray[np.uint32] | None
    blends: list[Blend]


def take_apart(geom: Geom, state: RenderState, skin: Skin | None) -> Piece | None:
    """None for what merging would change: morph targets, lines, points, and tangents, which Panda3D cannot turn."""
    source = geom.get_vertex_data()
    if (
        geom.get_primitive_type() != Geom.PT_polygons
        or source.get_slider_table()
        or source.has_column("tangent")
        or (skin is None and source.get_format().get_animation().get_animation_type() != Geom.AT_none)
    ):
        return None
    columns = GeomVertexArrayFormat()
    for column in source.get_format().get_columns():
        if column.get_name() != _BLEND:
            columns.add_column(
                column.get_name(), column.get_num_components(), column.get_numeric_type(), column.get_contents()
            )
    plain = GeomVertexFormat.register_format(columns)
    data = GeomVertexData(source)
    data.set_format(plain)
    rows = np.frombuffer(data.get_array(0).get_handle().get_data(), f"V{plain.get_array(0).get_stride()}")
    used, indices = np.unique(_triangles(geom), return_inverse=True)  # Geoms often share one large vertex array
    if not len(used):
        return None
    blend_of_row, blends = None, []
    if skin is not None:
        used_blends, blend_of_row = np.unique(_blend_column(source)[used], return_inverse=True)
        blends = [skin.blends[index] for index in used_blends]
    return Piece(state, plain, rows[used], indices.astype(np.uint32), blend_of_row, blends)  # type: ignore[arg-type]


def is_blended(state: RenderState) -> bool:
    """See-through meshes are sorted one by one, so they stay apart."""
    attrib = state.get_attrib(_TRANSPARENCY)
    opaque = (TransparencyAttrib.M_none, TransparencyAttrib.M_binary)
    return isinstance(attrib, TransparencyAttrib) and attrib.mode not in opaque


def _triangles(geom: Geom) -> NDArray[np.uint32]:
    parts = [np.empty(0, np.uint32)]
    for strips in geom.get_primitives():
        primitive = strips.decompose()
        if primitive.is_indexed():
            data = primitive.get_vertices().get_handle().get_data()
            parts.append(np.frombuffer(data, _INDEX_TYPES[primitive.get_index_type()]))
        else:
            parts.append(np.arange(primitive.get_num_vertices(), dtype=np.uint32) + primitive.get_first_vertex())
    return np.concatenate(parts)


def _blend_column(data: GeomVertexData) -> NDArray[np.uint32]:
    array = data.get_array(data.get_format().get_array_with(_BLEND))
    column = array.get_array_format().get_column(_BLEND)
    kind = _INDEX_TYPES[column.get_numeric_type()]
    stride = array.get_array_format().get_stride()
    return np.ndarray(data.get_num_rows(), kind, array.get_handle().get_data(), column.get_start(), (stride,))
