"""Turns a supersampled frame into an image. Averaging in linear light keeps edges free of dark fringes."""

import numpy as np
from PIL import Image

from ..assets.srgb import to_srgb
from .stage import SRGB_TO_LINEAR

_BYTES = np.arange(256, dtype=np.float32) / 255


def downsample(
    pixels: memoryview, frame_size: tuple[int, int], size: tuple[int, int], samples: int, encoded: bool
) -> Image.Image:
    """`pixels` is BGRA with premultiplied alpha, bottom row first; `encoded` says whether it is sRGB or linear."""
    frame = np.frombuffer(pixels, np.uint8).reshape(frame_size[1], frame_size[0], 4)
    frame = frame[: size[1] * samples, : size[0] * samples][::-1]

    def averaged(channel: int, table: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(table.take(frame[..., channel])).reduce(samples))

    alpha = averaged(3, _BYTES)
    result = np.empty((size[1], size[0], 4), np.uint8)
    result[..., 3] = alpha * 255 + 0.5
    for channel in range(3):
        linear = (averaged(2 - channel, SRGB_TO_LINEAR if encoded else _BYTES) / np.maximum(alpha, 1e-6)).clip(0, 1)
        result[..., channel] = to_srgb(linear) * 255 + 0.5
    return Image.fromarray(result)
