"""The sRGB transfer function, for numbers or arrays of them from 0 to 1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def to_srgb(linear: ArrayLike) -> NDArray[Any]:
    values = np.asarray(linear, float)
    return np.asarray(np.where(values <= 0.0031308, values * 12.92, 1.055 * values.clip(0) ** (1 / 2.4) - 0.055))


def to_linear(srgb: ArrayLike) -> NDArray[Any]:
    values = np.asarray(srgb, float)
    return np.asarray(np.where(values <= 0.04045, values / 12.92, ((values.clip(0) + 0.055) / 1.055) ** 2.4))
