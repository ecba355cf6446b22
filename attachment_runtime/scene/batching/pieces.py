"""Meshes taken apart into arrays that can be joined end to end."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomVertexArrayFormat,
    GeomVertexColumn,
    GeomVertexData,
    GeomVertexFormat,
    InternalName,
    RenderState,
    TransparencyAttrib,
)

from ...rig.skin import Blend, Link, Skin

TANGENT = InternalName.get_tangent()
_BLEND = InternalName.get_transform_blend()
_NUMBER_TYPES = {
    Geom.NT_uint8: np.uint8,
    Geom.NT_uint16: np.uint16,
    Geom.NT_uint32: np.uint32,
    Geom.NT_int8: np.int8,
    Geom.NT_float32: np.float32,
}
_TRANSPARENCY = TransparencyAttrib.get_class_slot()


@dataclass(eq=False)
class Piece:
    """One Geom. Pieces of one `format` can merge, if they are drawn with one state."""

    format: GeomVertexFormat
    """A single array, with no skinning column."""
    rows: NDArray[np.void]
    indices: NDArray[np.uint32]
    blend_of_row: NDArray[np.uint32] | None
    blends: list[Blend]

    @cached_property
    def links(self) -> frozenset[Link]:
        return frozenset(link for blend in self.blends for link, _ in blend)

    @property
    def has_own_tangents(self) -> bool:
        """A normal-mapped glTF mesh: its tangents carry a handedness, so Panda3D will neither turn nor skin them."""
        tangent = self.format.get_column(TANGENT)
        return tangent is not None and tangent.get_contents() == Geom.C_other and self.format.has_column("binormal")


def take_apart(geom: Geom, skin: Skin | None) -> Piece | None:
    """None for what merging would change: morph targets, lines and points."""
    source = geom.get_vertex_data()
    if (
        geom.get_primitive_type() != Geom.PT_polygons
        or source.get_slider_table()
        or (skin is None and source.get_format().get_animation().get_animation_type() != Geom.AT_none)
    ):
        return None
    columns = _pack_columns(column for column in source.get_format().get_columns() if column.get_name() != _BLEND)
    plain = GeomVertexFormat.register_format(columns)
    data = GeomVertexData(source)
    data.set_format(plain)
    rows = np.frombuffer(data.get_array(0).get_handle().get_data(), f"V{plain.get_array(0).get_stride()}")
    used, indices = np.unique(_triangles(geom), return_inverse=True)  # Geoms often share one large vertex array
    if not len(used):
        return None
    blend_of_row, blends = None, []
    if skin is not None:
        array = source.get_array(source.get_format().get_array_with(_BLEND))
        numbers = column_view(array.get_handle().get_data(), array.get_array_format(), _BLEND)
        used_blends, blend_of_row = np.unique(numbers[used, 0], return_inverse=True)
        blends = [skin.blends[index] for index in used_blends]
    return Piece(plain, rows[used], indices.astype(np.uint32), blend_of_row, blends)  # type: ignore[arg-type]


def _pack_columns(columns: Iterable[GeomVertexColumn]) -> GeomVertexArrayFormat:
    layout = GeomVertexArrayFormat()
    for column in columns:
        layout.add_column(
            column.get_name(), column.get_num_components(), column.get_numeric_type(), column.get_contents()
        )
    return layout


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
            parts.append(np.frombuffer(data, _NUMBER_TYPES[primitive.get_index_type()]))
        else:
            parts.append(np.arange(primitive.get_num_vertices(), dtype=np.uint32) + primitive.get_first_vertex())
    return np.concatenate(parts)


def column_view(rows: bytes | bytearray, layout: GeomVertexArrayFormat, name: InternalName) -> NDArray[Any]:
    column = layout.get_column(name)
    kind = np.dtype(_NUMBER_TYPES[column.get_numeric_type()])
    shape = len(rows) // layout.get_stride(), column.get_num_components()
    return np.ndarray(shape, kind, rows, column.get_start(), (layout.get_stride(), kind.itemsize))
