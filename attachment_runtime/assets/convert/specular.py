"""Turns a specular-glossiness surface into a metallic-roughness one that reflects as much."""

import numpy as np

from ...geometry.arrays import Array

_DIELECTRIC = 0.04


def to_metallic(diffuse: Array, specular: Array) -> tuple[Array, Array]:
    """From linear RGB, in the last axis, to the base colour and how metallic it is."""
    matte = diffuse * (1 - specular.max(axis=-1, keepdims=True)) / (1 - _DIELECTRIC)
    # Solves matte = base * (1 - metallic) and specular = mix(_DIELECTRIC, base, metallic) for brightness.
    shine = np.maximum(_brightness(specular), _DIELECTRIC)
    b, c = _brightness(matte) + shine - 2 * _DIELECTRIC, _DIELECTRIC - shine
    metallic = ((np.sqrt(b * b - 4 * _DIELECTRIC * c) - b) / (2 * _DIELECTRIC)).clip(0, 1)
    as_paint = matte / np.maximum(1 - metallic, 1e-4)
    as_metal = (specular - _DIELECTRIC * (1 - metallic)) / np.maximum(metallic, 1e-4)
    return (as_paint + (as_metal - as_paint) * metallic**2).clip(0, 1), metallic


def _brightness(colors: Array) -> Array:
    brightness: Array = np.sqrt((colors**2 * (0.299, 0.587, 0.114)).sum(axis=-1, keepdims=True))
    return brightness
