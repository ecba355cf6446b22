"""Opens an FBX file with ufbx, in glTF's axes and in metres."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import ufbx

from ...geometry.arrays import Array
from .. import limits
from ..limits import LoadError
from .document import damaged


@contextmanager
def open_scene(data: bytes) -> Iterator[ufbx.Scene]:
    """No other file is opened. Nothing that the scene gives may be used after the block."""
    data, axis = data.removeprefix(b"\xef\xbb\xbf"), ufbx.CoordinateAxis
    if not data.startswith(b"Kaydara FBX Binary") and b"FBXHeaderExtension" not in data[:4096]:
        raise damaged("it does not start as an FBX file does")
    # Blender scales its objects by 100 to write centimetres, and others write them into the vertices. Undoing
    # whichever was done leaves nodes and joints at a scale of 1.
    spaces = ufbx.SpaceConversion
    try:
        scene = ufbx.load_memory(
            data,
            file_format=ufbx.FileFormat.FBX,
            target_axes=ufbx.CoordinateAxes(axis.POSITIVE_X, axis.POSITIVE_Y, axis.POSITIVE_Z),
            target_unit_meters=1.0,
            space_conversion=spaces.ADJUST_TRANSFORMS if b"Blender (" in data[:4096] else spaces.MODIFY_GEOMETRY,
            geometry_transform_handling=ufbx.GeometryTransformHandling.MODIFY_GEOMETRY,
            inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,
            clean_skin_weights=True,
            node_depth_limit=limits.DEPTH,
        )
    except ufbx.UfbxError as error:
        raise LoadError(f"it cannot be read ({str(error)[:300] or type(error).__name__}). Export it again.") from None
    _mend(scene)
    with scene:
        yield scene


def _mend(scene: ufbx.Scene) -> None:
    """Keeps two faults of the binding, version 0.0.5, from crashing the process. Its small wrappers are never freed."""
    # It returns the one wrapper of an element without counting the new reference, so each use takes one away.
    # NumPy raises the count, which is an object's first field, since a frozen Linux game cannot import ctypes.
    for element in scene.elements:
        count = {"version": 3, "shape": (1,), "typestr": np.dtype(np.intp).str, "data": (id(element), False)}
        np.asarray(SimpleNamespace(__array_interface__=count))[0] += 2**28
    # Once the scene is freed, it would lead the garbage collector through a null pointer.
    gc.collect()
    gc.freeze()


def matrix_of(matrix: ufbx.Matrix) -> Array:
    """For row vectors."""
    return np.column_stack([np.array(matrix), (0, 0, 0, 1)])


def array_of(items: Iterable[object]) -> Array:
    """One of the scene's lists. NumPy must not be given it directly, since releasing its buffer frees the list."""
    return np.array(list(items))
