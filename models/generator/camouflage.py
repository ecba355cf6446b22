"""Patterns that tile, for the "paint" material of weapons."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

SIZE = 128
PATTERNS = {
    "woodland": ("#6d7a48", "#3e5236", "#7b6340", "#262c24"),
    "desert": ("#d2b988", "#b0925f", "#e6d9b4", "#77593a"),
    "arctic": ("#e8ebee", "#aab4bf", "#cdd4db", "#5d6875"),
}


def files() -> Iterator[tuple[str, bytes]]:
    x, y = np.mgrid[:SIZE, :SIZE] * 2 * np.pi / SIZE
    for seed, (name, colors) in enumerate(PATTERNS.items()):
        random, layers = np.random.RandomState(seed), np.zeros((SIZE, SIZE), np.uint8)
        for layer in range(1, len(colors)):  # Whole waves, so that the edges meet.
            waves = zip(*random.randint(-6, 7, (2, 16)), random.rand(16) * 2 * np.pi, strict=True)
            layers[sum(np.sin(u * x + v * y + phase) for u, v, phase in waves) > 0.9 * layer] = layer
        palette = np.array([list(bytes.fromhex(color[1:])) for color in colors], np.uint8)
        Image.fromarray(palette[layers]).save(png := io.BytesIO(), "PNG", optimize=True)
        yield f"camouflage/{name}.png", png.getvalue()
