"""Matrices as Panda3D has them: for row vectors, with Z up. Every function takes any number at once."""

import numpy as np
from panda3d.core import LMatrix4

from ...geometry.arrays import Array, unit
from ..conventions import HIDDEN_SCALE

_AXES = [0, 2, 1]
_SIGNS = np.array([1.0, -1.0, 1.0])
_ZERO = 1e-12


def z_up(vectors: Array) -> Array:
    """glTF's (x, y, z) is Panda3D's (x, -z, y)."""
    turned: Array = vectors[..., _AXES] * _SIGNS
    return turned


def from_gltf_matrices(numbers: Array) -> Array:
    order, signs = [*_AXES, 3], np.append(_SIGNS, 1.0)
    matrices: Array = numbers.reshape(-1, 4, 4)[:, order][:, :, order] * np.outer(signs, signs)
    matrices[:, :, 3] = 0, 0, 0, 1
    return matrices


def from_gltf_parts(translation: Array, rotation: Array, scale: Array) -> Array:
    """Each argument has one row a matrix."""
    x, y, z, w = unit(rotation).T
    matrices = np.zeros((len(translation), 4, 4))
    matrices[:, :3, :3] = np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
            [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
            [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
        ]
    ).transpose(2, 0, 1)
    matrices[:, :3, :3] *= np.where(abs(scale) < _ZERO, HIDDEN_SCALE, scale)[:, :, None]
    matrices[:, 3, :3] = translation
    return from_gltf_matrices(matrices)


def to_panda(matrix: Array) -> LMatrix4:
    return LMatrix4(*matrix.ravel().tolist())
