"""NumPy arrays as the tables of Panda3D's animation channels, for converted and retargeted clips alike."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from panda3d.core import AnimChannelMatrixXfmTable, AnimGroup, CPTA_float, PTA_float

from ..geometry.arrays import Array

TABLES = "ijkabchprxyz"
"""Panda3D's letters for a joint's twelve tables: three each of scale, shear, HPR and position."""
_DEFAULTS = np.array([1.0] * 3 + [0.0] * 9)


def table_of(values: ArrayLike) -> CPTA_float:
    """A value for each frame, or a single one for all."""
    return CPTA_float(PTA_float(np.array(values, np.float32, ndmin=1)))  # type: ignore[call-overload]


def joint_channel(parent: AnimGroup, name: str, rows: Array) -> AnimGroup:
    """The animation of one joint, from a row for each of `TABLES` with a value for each frame."""
    channel: Any = AnimChannelMatrixXfmTable(parent, name)
    # A table needs no value if it stays at its default, and one if it never changes.
    moving = np.ptp(rows, axis=1) > 1e-6
    for table in np.flatnonzero(moving | (abs(rows[:, 0] - _DEFAULTS) > 1e-6)).tolist():
        channel.set_table(TABLES[table].encode(), table_of(rows[table, : None if moving[table] else 1]))
    return channel  # type: ignore[no-any-return]
