"""Coarser skin weights for distant meshes. Panda3D skins and binds by the distinct set of weights."""

from collections.abc import Sequence

import numpy as np

from ..geometry.arrays import Array
from ..geometry.weights import coarsen
from .skin import Blend, SourceArmature


def fewer_blends(
    blends: Sequence[Blend], blend_of_row: Array, points: Array, armature: SourceArmature, tolerance: float
) -> tuple[tuple[Blend, ...], Array]:
    """`coarsen` for a mesh's blends, and the number of each vertex's."""
    number = {influence: joint for joint, influence in reversed(list(enumerate(armature.influences)))}
    if not {influence for blend in blends for influence, _ in blend} <= number.keys():
        return tuple(blends), blend_of_row
    width, skeleton = max(map(len, blends)), armature.skeleton
    table = np.array([[(number[i], w) for i, w in blend] + [(0, 0)] * (width - len(blend)) for blend in blends])
    table, origins = table[blend_of_row], np.array(skeleton.bind)[:, 3, :3]
    joints, weights = coarsen(
        table[..., 0].astype(np.intp), table[..., 1], points, skeleton.parents, origins, tolerance
    )
    sets = np.ascontiguousarray(np.hstack([joints, weights]), np.float32)
    _, first, blend_of_row = np.unique(sets.view(f"V{sets.strides[0]}")[:, 0], True, True)
    fewer = tuple(
        tuple((armature.influences[joint], weight) for joint, weight in zip(*pair, strict=True) if weight)
        for pair in zip(joints[first].tolist(), weights[first].tolist(), strict=True)
    )
    return fewer, blend_of_row
