"""Scales and shifts a part of a garment, as points, so that it clears the body beneath it."""

from itertools import pairwise

import numpy as np

from .arrays import Array

_EASE = 0.15  # the room that is left inside a garment that is let out, as a share of its width, so layers stay apart
MAX_DISTORTION = 1.5
_FEW_POINTS = 8
_BANDS = 3
_AROUND = np.array([np.cos(_ANGLES := np.arange(8) * np.pi / 4), np.sin(_ANGLES)])


def fit_around_limb(cloth: Array, skin: Array, axis: int) -> tuple[Array, Array]:
    """The scale and shift that take a sleeve round a limb. What lies on one side, as a pack does, is left alone."""
    scale, shift, across = np.ones(3), np.zeros(3), np.arange(3) != axis
    if len(cloth) >= _FEW_POINTS:
        ends = np.linspace(cloth[:, axis].min(), cloth[:, axis].max(), _BANDS + 1)
        skin = skin[(skin[:, axis] >= ends[0]) & (skin[:, axis] <= ends[-1])]
        low, high = _extent(cloth[:, across])
        width = high - low
        if len(skin) >= _FEW_POINTS and (np.minimum(-low, high) > 0.1 * width).all():
            least, most = _extent(skin[:, across])
            least, most = np.minimum(low, least), np.maximum(high, most)
            # Each now fills a unit box, but a waist or a square corner may still show through.
            outer, inner = (cloth[:, across] - low) / width - 0.5, (skin[:, across] - least) / (most - least) - 0.5
            need = 0.0
            for start, end in pairwise(ends):
                rings = [p[(q[:, axis] >= start) & (q[:, axis] <= end)] for p, q in ((outer, cloth), (inner, skin))]
                if min(map(len, rings)) >= _FEW_POINTS:
                    room, taken = (_extent(ring @ _AROUND)[1] for ring in rings)
                    need = max(need, (taken / room.clip(0.1))[room > 0.25].max(initial=0))
            scale[across] = (most - least) / width * max(1, min(need, MAX_DISTORTION - _EASE * 2) + _EASE / 2)
            shift[across] = (least + most - (low + high) * scale[across]) / 2
    return scale, shift


def fit_over_head(cloth: Array, skin: Array, axis: int) -> tuple[Array, Array]:
    """A hat keeps its shape, and is enlarged until its band goes round a larger head, and raised to the crown."""
    if min(len(cloth), len(skin)) >= _FEW_POINTS:
        (low, high), (least, most) = _extent(cloth), _extent(skin)
        middle = (low + high) / 2
        sides = abs(cloth[(cloth[:, axis] <= middle[axis]) & (abs(cloth[:, 0]) > abs(cloth[:, 1] - middle[1])), 0])
        if (low[:2] < 0).all() and (high[:2] > 0).all() and len(sides):
            is_whole = low[axis] < high[axis] / 4  # such as a hood, a helmet or another head
            band = 2 * np.percentile(sides, 90 if is_whole else 25)
            scale = max(1.0, (most[0] - least[0]) / band)
            skull, crown = (p[p[:, axis] >= _extent(p)[:, axis].mean(), 1] for p in (skin, cloth))
            forward = _extent(skull).mean() - np.median(crown) * scale
            up = skin[:, axis].max() + band * scale * _EASE / 2 - high[axis] * scale
            if high[axis] * scale < 0.75 * most[axis]:  # goggles or a headband, which are not meant to reach the crown
                up = 0
            return np.full(3, scale), np.array([0, forward, max(up, 0 if is_whole else high[axis] * (1 - scale))])
    return np.ones(3), np.zeros(3)


def _extent(points: Array) -> Array:
    """The least and the most in each column, but for a few strays."""
    extent: Array = np.percentile(points, (2, 98), axis=0)
    return extent
