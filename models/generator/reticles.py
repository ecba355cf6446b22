"""The aiming marks of the optics: drawn large, then reduced to smooth their edges."""

import io
from collections.abc import Callable, Iterator

from PIL import Image, ImageDraw

CANVAS = 2048
RED, AMBER, INK = (255, 48, 36), (255, 150, 30), (10, 12, 14)
Ink = tuple[int, int, int]


class Reticle:
    """A square from -1 to 1, with +Y up."""

    def __init__(self, edge: Ink) -> None:
        self.image = Image.new("RGBA", (CANVAS, CANVAS), (*edge, 0))
        self._draw = ImageDraw.Draw(self.image)

    def line(self, ink: Ink, width: float, *points: tuple[float, float]) -> None:
        pixels = [((1 + x) * CANVAS / 2, (1 - y) * CANVAS / 2) for x, y in points]
        self._draw.line(pixels, ink, round(width * CANVAS / 2), joint="curve")

    def arms(self, ink: Ink, width: float, inner: float, outer: float, *, top: bool = True) -> None:
        for x, y in [(1, 0), (-1, 0), (0, -1), (0, 1)][: 3 + top]:
            self.line(ink, width, (x * inner, y * inner), (x * outer, y * outer))

    def ring(self, ink: Ink, radius: float, width: float) -> None:
        self._draw.circle((CANVAS / 2, CANVAS / 2), radius * CANVAS / 2, None, ink, round(width * CANVAS / 2))

    def dot(self, ink: Ink, radius: float) -> None:
        self._draw.circle((CANVAS / 2, CANVAS / 2), radius * CANVAS / 2, ink)

    def ladder(self, step: float, halves: list[float]) -> None:
        """Marks for the bullet's drop."""
        for rung, half in enumerate(halves, 1):
            self.line(INK, 0.005, (-half, -rung * step), (half, -rung * step))


def dot() -> Reticle:
    reticle = Reticle(RED)
    reticle.dot(RED, 0.8)
    reticle.dot((255, 170, 150), 0.35)
    return reticle


def holo() -> Reticle:
    reticle = Reticle(RED)
    reticle.ring(RED, 0.78, 0.08)
    reticle.arms(RED, 0.08, 0.6, 0.96)
    reticle.dot(RED, 0.1)
    return reticle


def chevron() -> Reticle:
    reticle = Reticle(INK)
    reticle.arms(INK, 0.005, 0.1, 1, top=False)
    reticle.arms(INK, 0.018, 0.55, 1, top=False)
    reticle.ladder(0.1, [0.06, 0.048, 0.036, 0.024])
    reticle.line(AMBER, 0.014, (-0.045, -0.06), (0, -0.006), (0.045, -0.06))
    return reticle


def duplex() -> Reticle:
    reticle = Reticle(INK)
    reticle.arms(INK, 0.005, 0.03, 1)
    reticle.arms(INK, 0.02, 0.45, 1)
    reticle.ladder(0.09, [0.025] * 4)
    reticle.ring(RED, 0.09, 0.007)
    reticle.dot(RED, 0.009)
    return reticle


def mil_dot() -> Reticle:
    reticle = Reticle(INK)
    reticle.arms(INK, 0.01, 0.04, 0.98)
    reticle.arms(INK, 0.04, 0.64, 0.98)
    for mark in (0.16, 0.32, 0.48):
        reticle.arms(INK, 0.06, mark - 0.006, mark + 0.006)
    reticle.dot(RED, 0.016)
    return reticle


SIZES: dict[Callable[[], Reticle], int] = {dot: 32, holo: 128, chevron: 1024, duplex: 1024, mil_dot: 512}


def files() -> Iterator[tuple[str, bytes]]:
    for draw, size in SIZES.items():
        large = draw().image
        # Band by band, so that clear pixels keep their colour and filtering leaves no dark fringe.
        image = Image.merge("RGBA", [band.reduce(CANVAS // size) for band in large.split()])
        image.save(png := io.BytesIO(), "PNG", optimize=True)
        yield f"parts/optics/{draw.__name__}.png", png.getvalue()
