"""Easing, and blending between two transforms."""

from panda3d.core import LMatrix4, LQuaternion, LVecBase3, compose_matrix, decompose_matrix


def ease(share: float) -> float:
    share = min(1.0, max(0.0, share))
    return share * share * (3 - 2 * share)


def mix(start: LMatrix4, end: LMatrix4, share: float) -> LMatrix4:
    """A transform between two others, turning the short way."""
    (scale, shear, hpr, pos), (end_scale, _, end_hpr, end_pos) = _parts(start), _parts(end)
    first, last, result = LQuaternion(), LQuaternion(), LMatrix4()
    first.set_hpr(hpr)
    last.set_hpr(end_hpr)
    turned = LQuaternion(first * (1 - share) + last * (share if first.dot(last) >= 0 else -share))
    turned.normalize()
    compose_matrix(result, scale + (end_scale - scale) * share, shear, turned.get_hpr(), pos + (end_pos - pos) * share)
    return result


def _parts(matrix: LMatrix4) -> tuple[LVecBase3, LVecBase3, LVecBase3, LVecBase3]:
    scale, shear, hpr, pos = LVecBase3(), LVecBase3(), LVecBase3(), LVecBase3()
    decompose_matrix(matrix, scale, shear, hpr, pos)
    return scale, shear, hpr, pos
