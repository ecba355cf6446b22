"""NumPy arrays as Panda3D's vertex columns, for converted and merged meshes alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import Geom, GeomVertexArrayFormat, InternalName

NUMERIC_TYPES: dict[str, Any] = {
    "int8": Geom.NT_int8,
    "float32": Geom.NT_float32,
    "uint16": Geom.NT_uint16,
    "uint32": Geom.NT_uint32,
}


def narrowed(indices: NDArray[Any]) -> NDArray[Any]:
    return indices.astype(np.uint16 if indices.max() < 65535 else np.uint32)


def add_column(layout: GeomVertexArrayFormat, name: str, rows: NDArray[Any], contents: Any) -> None:
    alignment = rows.itemsize if contents == Geom.C_index else 0  # unpadded 16-bit indices skin fastest
    layout.add_column(InternalName.make(name), rows.shape[1], NUMERIC_TYPES[rows.dtype.name], contents, -1, alignment)
