"""Matrices as Panda3D has them: for row vectors, with Z up. Every function takes any number at once."""

import numpy as np
from panda3d.core import LMatrix4

from ...geometry.arrays import Array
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


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return scaled


def decompose(matrices: Array) -> Array:
    """Twelve numbers a matrix, in the order of an animation's tables: scale, shear, HPR, position."""
    row_x, row_y, row_z, position = np.moveaxis(matrices[..., :3], -2, 0)

    def dot(a: Array, b: Array) -> Array:
        products: Array = (a * b).sum(-1)
        return products

    y = unit(row_y)
    x = unit(row_x - dot(row_x, y)[..., None] * y)
    z = np.cross(x, y)
    scale_x, scale_y, scale_z = dot(row_x, x), dot(row_y, y), dot(row_z, z)
    heading = np.arctan2(-y[..., 0], y[..., 1])
    pitch = np.arctan2(y[..., 2], np.hypot(y[..., 0], y[..., 1]))
    level_x = np.stack([np.cos(heading), np.sin(heading), np.zeros_like(heading)], -1)
    roll = np.arctan2(-dot(x, np.cross(level_x, y)), dot(x, level_x))
    with np.errstate(all="ignore"):
        shear = np.nan_to_num([dot(row_x, y) / scale_x, dot(row_z, x) / scale_z, dot(row_z, y) / scale_z])
    angles = np.degrees([heading, pitch, roll])
    return np.stack([scale_x, scale_y, scale_z, *shear, *angles, *np.moveaxis(position, -1, 0)], -1)


def to_panda(matrix: Array) -> LMatrix4:
    return LMatrix4(*matrix.ravel().tolist())
