"""NumPy arrays as Panda3D's vertex columns and indices, for converted and merged meshes alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import Geom, GeomLines, GeomPoints, GeomPrimitive, GeomTriangles, GeomVertexArrayFormat, InternalName

_NUMERIC_TYPES: dict[str, Any] = {
    "int8": Geom.NT_int8,
    "float32": Geom.NT_float32,
    "uint16": Geom.NT_uint16,
    "uint32": Geom.NT_uint32,
}
_PRIMITIVES = {1: GeomPoints, 2: GeomLines, 3: GeomTriangles}


def narrowed(indices: NDArray[Any]) -> NDArray[Any]:
    return indices.astype(np.uint16 if indices.max() < 65535 else np.uint32)


def primitive_of(indices: NDArray[Any]) -> GeomPrimitive:
    """From a row for each point, line or triangle."""
    primitive: GeomPrimitive = _PRIMITIVES[indices.shape[1]](Geom.UH_static)
    indices = narrowed(indices)
    primitive.set_index_type(_NUMERIC_TYPES[indices.dtype.name])
    primitive.modify_vertices().modify_handle().set_data(indices.tobytes())
    return primitive


def add_column(layout: GeomVertexArrayFormat, name: str, rows: NDArray[Any], contents: Any) -> None:
    alignment = rows.itemsize if contents == Geom.C_index else 0  # unpadded 16-bit indices skin fastest
    layout.add_column(InternalName.make(name), rows.shape[1], _NUMERIC_TYPES[rows.dtype.name], contents, -1, alignment)
