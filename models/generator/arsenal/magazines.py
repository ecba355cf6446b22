"""Magazines, hanging from the mouth of the well."""

import numpy as np

from ..glb import Model
from ..mesh import Mesh, join
from ..palette import BLACK, BRASS, CHARCOAL, FOREST, GUNMETAL, OLIVE, ORANGE, SAND, STEEL, Color, shade
from ..shapes import box, extrude, lathe
from .details import assemble, inlay, pin, slit


def curved(length: float, depth: float, width: float, bend: float, color: Color, plate: Color = BLACK) -> Mesh:
    """A box magazine that sweeps forward through `bend` degrees, with ribs, a floor plate and a top round."""
    radius = length / np.radians(bend)

    def at(down: float, forward: float) -> tuple[float, float]:
        angle = down / radius
        return radius - (radius - forward) * np.cos(angle), -(radius - forward) * np.sin(angle)

    def strip(top: float, bottom: float, rear: float, front: float, steps: int = 2) -> list[tuple[float, float]]:
        downs = np.linspace(top, bottom, steps)
        return [at(down, rear) for down in downs] + [at(down, front) for down in downs[::-1]]

    half = depth / 2
    body = extrude(strip(-24, length, -half, half, 5), width, color, 2.5)
    floor = extrude(strip(length - 3, length + 7, -half - 2, half + 4), width + 4, plate, 2)
    ribs = join(
        inlay(strip(down, down + 4, 7 - half, half - 7), width, shade(color, 0.5))
        for down in range(26, int(length) - 10, 18)
    )
    cartridge = lathe([(6 - half, 4.5), (half * 0.3, 4.5), (half - 3, 1)], BRASS, 6).moved(z=26)
    return body + floor + ribs + cartridge


def rifle_magazine() -> Model:
    return assemble({"magazine": curved(132, 62, 25, 20, SAND)})


def short_magazine() -> Model:
    loop = extrude([(-14, -78), (-10, -102), (26, -98), (26, -74)], 10, ORANGE, 2)
    return assemble({"magazine": curved(72, 62, 25, 8, GUNMETAL) + loop})


def drum(radius: float, depth: float, color: Color) -> Mesh:
    half = depth / 2
    profile = [
        (-half - 3, 0),
        (-half - 3, radius * 0.3),
        (-half, radius * 0.36),
        (-half, radius - 7),
        (6 - half, radius),
    ]
    paints = [ORANGE, STEEL, color, shade(color, 1.5)]
    whole = profile + [(-y, r) for y, r in profile[::-1]]
    hoop = lathe([(-5, radius + 1.5), (5, radius + 1.5)], BLACK, 12)
    return lathe(whole, [*paints, color, *paints[::-1]], 12) + hoop


def drum_magazine() -> Model:
    return assemble({"magazine": curved(44, 62, 25, 3, CHARCOAL) + drum(58, 76, GUNMETAL).moved(0, 3, -86)})


def belt_box() -> Model:
    tin = box((84, 86, 92), OLIVE, (0, 4, -72), 6) + box((90, 92, 16), FOREST, (0, 4, -30), 3)
    label = slit(-22, -78, 52, 9, 84, SAND) + slit(-22, -92, 30, 5, 84, SAND) + box((94, 14, 24), STEEL, (0, 4, -42), 2)
    return assemble({"magazine": curved(30, 62, 25, 1, CHARCOAL) + tin + label})


def marksman_magazine() -> Model:
    return assemble({"magazine": curved(54, 66, 28, 4, GUNMETAL)})


def long_marksman_magazine() -> Model:
    return assemble({"magazine": curved(112, 66, 28, 8, CHARCOAL, OLIVE)})


def stick_magazine() -> Model:
    return assemble({"magazine": curved(128, 36, 23, 12, GUNMETAL, ORANGE)})


def snail_magazine() -> Model:
    return assemble({"magazine": curved(50, 36, 23, 2, GUNMETAL) + drum(50, 46, CHARCOAL).moved(0, 2, -84)})


def pistol_feed(below: float, plate: Color) -> Model:
    """It leans back with the grip, and shows `below` millimetres under it."""
    lean = below * 0.24
    body = extrude([(-17 - lean, -below), (17 - lean, -below), (37, 86), (5, 86)], 20, GUNMETAL, 2)
    floor = box((30, 52, 9), plate, (0, -lean, -below - 4), 2.5)
    holes = pin(-4, 10, 20, 1.8, BRASS).repeated(4, (0, 3.8, 16))
    return assemble({"magazine": body + floor + holes})


def pistol_magazine() -> Model:
    return pistol_feed(0, CHARCOAL)


def long_pistol_magazine() -> Model:
    return pistol_feed(52, ORANGE)


MODELS = [
    *(rifle_magazine, short_magazine, drum_magazine, belt_box, marksman_magazine, long_marksman_magazine),
    *(stick_magazine, snail_magazine, pistol_magazine, long_pistol_magazine),
]
