"""Easing, and blending between two transforms."""

from panda3d.core import LMatrix4, LQuaternion, LVecBase3, compose_matrix, decompose_matrix


def ease(share: float) -> float:
    """Smoothstep: 0 to 1, starting and ending slowly. What lies outside that range is clamped."""
    share = min(1.0, max(0.0, share))
    return share * share * (3 - 2 * share)


def approach(weight: float, rising: bool, step: float) -> float:
    """A weight that has moved one step towards 1 if `rising`, and otherwise towards 0."""
    return min(1.0, weight + step) if rising else max(0.0, weight - step)


def mix(start: LMatrix4, end: LMatrix4, share: float) -> LMatrix4:
    """Interpolate from one transform to another, turning the short way. A `share` of 0 gives `start`."""
    (scale, shear, hpr, pos), (end_scale, _, end_hpr, end_pos) = _decompose(start), _decompose(end)
    first, last, result = LQuaternion(), LQuaternion(), LMatrix4()
    first.set_hpr(hpr)
    last.set_hpr(end_hpr)
    turned = LQuaternion(first * (1 - share) + last * (share if first.dot(last) >= 0 else -share))
    turned.normalize()
    compose_matrix(result, scale + (end_scale - scale) * share, shear, turned.get_hpr(), pos + (end_pos - pos) * share)
    return result


def _decompose(matrix: LMatrix4) -> tuple[LVecBase3, LVecBase3, LVecBase3, LVecBase3]:
    scale, shear, hpr, pos = LVecBase3(), LVecBase3(), LVecBase3(), LVecBase3()
    decompose_matrix(matrix, scale, shear, hpr, pos)
    return scale, shear, hpr, pos


class Crossfade:
    """Follows a moving goal exactly, but blends for some seconds when one goal is replaced by another."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._progress = seconds, 1.0
        self._key: object = None
        self._start = self._current = LMatrix4()

    def follow(self, key: object, goal: LMatrix4, dt: float, at_once: bool) -> LMatrix4:
        """The transform for this frame. A `key` that differs from the last marks a new goal."""
        if key != self._key:
            self._start, self._progress, self._key = self._current, float(self._key is None), key
        self._progress += 1 if at_once else dt / self._seconds
        self._current = goal if self._progress >= 1 else mix(self._start, goal, ease(self._progress))
        return self._current
