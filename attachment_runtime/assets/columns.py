"""NumPy arrays as Panda3D's vertex columns and indices, for converted and merged meshes alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomLines,
    GeomPoints,
    GeomPrimitive,
    GeomTriangles,
    GeomVertexArrayFormat,
    GeomVertexData,
    InternalName,
)

_NUMERIC_TYPES: dict[str, Any] = {
    "int8": Geom.NT_int8,
    "uint8": Geom.NT_uint8,
    "float64": Geom.NT_float64,
    "float32": Geom.NT_float32,
    "uint16": Geom.NT_uint16,
    "uint32": Geom.NT_uint32,
}
_PRIMITIVES = {1: GeomPoints, 2: GeomLines, 3: GeomTriangles}


def narrowed(indices: NDArray[Any]) -> NDArray[Any]:
    """Indices as 16-bit integers if they fit, and else as 32-bit ones."""
    return indices.astype(np.uint16 if indices.max() < 65535 else np.uint32)


def primitive_of(indices: NDArray[Any]) -> GeomPrimitive:
    """A primitive made from an array with a row of indices for each point, line or triangle."""
    primitive: GeomPrimitive = _PRIMITIVES[indices.shape[1]](Geom.UH_static)
    indices = narrowed(indices)
    primitive.set_index_type(_NUMERIC_TYPES[indices.dtype.name])
    primitive.modify_vertices().modify_handle().set_data(indices.tobytes())
    return primitive


def add_column(layout: GeomVertexArrayFormat, name: str, rows: NDArray[Any], contents: Any) -> None:
    alignment = rows.itemsize if contents == Geom.C_index else 0  # unpadded 16-bit indices skin fastest
    layout.add_column(InternalName.make(name), rows.shape[1], _NUMERIC_TYPES[rows.dtype.name], contents, -1, alignment)


def column_view(rows: bytes | bytearray, layout: GeomVertexArrayFormat, name: InternalName | str) -> NDArray[Any]:
    """One column of an array's bytes, a row for each vertex."""
    column = layout.get_column(name)
    kind = np.dtype(dtype_of(column.get_numeric_type()))
    shape = len(rows) // layout.get_stride(), column.get_num_components()
    return np.ndarray(shape, kind, rows, column.get_start() if rows else 0, (layout.get_stride(), kind.itemsize))


def read_column(data: GeomVertexData, name: str) -> NDArray[Any]:
    array = data.get_array(data.get_format().get_array_with(name))
    return column_view(array.get_handle().get_data(), array.get_array_format(), name)


@contextmanager
def edited_column(data: GeomVertexData, name: str) -> Iterator[NDArray[Any]]:
    """A column to change in place. Whatever shares its array keeps the old one."""
    index = data.get_format().get_array_with(name)
    rows = bytearray(data.get_array(index).get_handle().get_data())
    yield column_view(rows, data.get_format().get_array(index), name)
    data.modify_array_handle(index).copy_data_from(rows)


def holds_only_blends(layout: GeomVertexArrayFormat) -> bool:
    """Whether a vertex array has no column but the index into the table of skin weights."""
    return layout.get_num_columns() == 1 and layout.has_column(InternalName.get_transform_blend())


def dtype_of(numeric_type: int) -> str:
    return next(name for name, number in _NUMERIC_TYPES.items() if number == numeric_type)


def count_faces(node: Any) -> int:
    """How many triangles, lines and points a GeomNode draws."""
    return sum(primitive.get_num_faces() for geom in node.get_geoms() for primitive in geom.get_primitives())


def triangles_of(geom: Geom) -> NDArray[np.uint32]:
    """A Geom's vertex indices in one row, three for each triangle, with strips and fans taken apart."""
    parts = [np.empty(0, np.uint32)]
    for strips in geom.get_primitives():
        primitive = strips.decompose()
        if primitive.is_indexed():
            data = primitive.get_vertices().get_handle().get_data()
            parts.append(np.frombuffer(data, dtype_of(primitive.get_index_type())))
        else:
            parts.append(np.arange(primitive.get_num_vertices(), dtype=np.uint32) + primitive.get_first_vertex())
    return np.concatenate(parts)
