"""The firing range and its targets. Shooters stand on the pad, at y < 0, and fire along +Y."""

from collections.abc import Iterator
from dataclasses import replace
from math import cos, radians, sin
from random import Random

import numpy as np

from .glb import Model
from .mesh import Mesh, join
from .palette import (
    BROWN,
    CHARCOAL,
    CONCRETE,
    GRASS,
    OLIVE,
    ORANGE,
    RED,
    SAND,
    STEEL,
    TAN,
    TEAL,
    WHITE,
    WOOD,
    YELLOW,
    Color,
    rgb,
    shade,
)
from .shapes import ball, beam, box, column, extrude, lathe, polygon, rod

PINE, HILL, PEAK, DIRT = rgb("#3f7a55"), rgb("#76a078"), rgb("#93aec2"), rgb("#c9ab7c")
HAZE, ZENITH = rgb("#d6e8f2"), rgb("#5b9fe0")
TIMBER = rgb("#b98a58")


def _upright(profile: list[tuple[float, float]], color: Color | list[Color], sides: int) -> Mesh:
    """Turns (z, radius) points around Z."""
    return lathe(profile, color, sides).rotated(p=90)


def _tile(x: float, y: float, width: float, depth: float, color: Color, z: float = 0) -> Mesh:
    return polygon([(x, y, z), (x + width, y, z), (x + width, y + depth, z), (x, y + depth, z)], color)


def _ground(random: Random) -> Mesh:
    """Level, and in tiles: a torch lights it by the vertex on a software renderer."""
    tiles = []
    for x in range(-16, 16, 2):
        for y in range(-16, 44, 2):
            if -10 <= x < 10 and -10 <= y < 2:
                tiles.append(_tile(x, y, 2, 2, shade(CONCRETE, random.uniform(1.0, 1.14))))
                continue
            color = DIRT if -10 <= x < 10 and y >= 2 else GRASS
            a, b, c, d = (x, y, 0), (x + 2, y, 0), (x + 2, y + 2, 0), (x, y + 2, 0)
            halves = ((a, b, c), (a, c, d)) if random.random() < 0.5 else ((a, b, d), (b, c, d))
            tiles += [polygon(half, shade(color, random.uniform(0.94, 1.05))) for half in halves]
    meadow = [(-160, -160, 144, 320), (16, -160, 144, 320), (-16, -160, 32, 144), (-16, 44, 32, 116)]
    line = _tile(-10, -0.2, 20, 0.14, YELLOW, 0.004)
    lanes = _tile(-8.04, -2.4, 0.08, 2.2, WHITE, 0.004).repeated(5, (4, 0, 0))
    return join(tiles) + join(_tile(*patch, GRASS) for patch in meadow) + line + lanes


def _pine(random: Random) -> Mesh:
    color = shade(PINE, random.uniform(0.7, 1.4))
    tiers = join(
        _upright([(z, r), (z + r * 1.7, 0)], shade(color, 0.8 + z / 8), 6)
        for z, r in ((0.9, 1.5), (2.1, 1.15), (3.2, 0.8))
    )
    size = random.uniform(0.9, 1.7)
    return (tiers + _upright([(0, 0.2), (1, 0.16)], BROWN, 4)).scaled(size, size, size).rotated(h=random.uniform(0, 60))


def _crate(color: Color) -> Mesh:
    bands = box((0.07, 0.74, 0.62), shade(color, 0.5), (0.3, 0, 0.31)).symmetric()
    return box((1, 0.7, 0.6), color, (0, 0, 0.3), bevel=0.03) + bands + box((0.26, 0.71, 0.12), WHITE, (0, 0, 0.36))


def _drum(color: Color) -> Mesh:
    return _upright(
        [(0, 0.3), (0.3, 0.3), (0.6, 0.3), (0.88, 0.3), (0.9, 0.27)], [color, WHITE, color, shade(color, 0.7)], 10
    )


def _sandbags(random: Random) -> Mesh:
    sack = [(-0.29, 0.2, 0.09), (-0.2, 0.34, 0.2), (0.2, 0.34, 0.2), (0.29, 0.2, 0.09)]
    return join(
        beam(sack, shade(SAND, random.uniform(0.7, 1)), 0.3)
        .rotated(h=90 + random.uniform(-7, 7))
        .moved((place - (3 - row) / 2) * 0.54, 0, 0.09 + row * 0.17)
        for row in range(3)
        for place in range(4 - row)
    )


def _bench() -> Mesh:
    top = box((1.9, 0.21, 0.06), TIMBER, (0, -0.22, 0.78), bevel=0.012).repeated(3, (0, 0.22, 0))
    trestle = box((0.08, 0.08, 0.75), CHARCOAL, (0.8, -0.22, 0.375)).repeated(2, (0, 0.44, 0)).symmetric()
    tin = box((0.3, 0.15, 0.17), OLIVE, (0.55, 0.05, 0.895), 0.012) + box(
        (0.14, 0.155, 0.04), YELLOW, (0.55, 0.05, 0.9)
    )
    return top + trestle + tin


def _container(color: Color) -> Mesh:
    ribs = box((2.5, 0.16, 2.2), shade(color, 0.78), (0, -2.5, 1.25)).repeated(11, (0, 0.5, 0))
    bars = box((0.05, 6.1, 2.2), STEEL, (0.25, 0, 1.25)).symmetric()
    return box((2.4, 6, 2.5), color, (0, 0, 1.25), bevel=0.05) + ribs + bars


def _tower() -> Mesh:
    leg = rod((1.2, 1.2, 0), (0.9, 0.9, 5.6), 0.09, BROWN, 4) + rod((1.2, 1.2, 0.3), (-1, 1, 3.4), 0.05, TIMBER, 4)
    wall = box((2.3, 0.07, 0.9), TIMBER, (0, 1.12, 4.05))
    roof = column([(5.5, 3, 3), (5.6, 3, 3), (6.4, 0.2, 0.2)], RED, 0.02)
    return (
        join((leg + wall).rotated(h=90 * side) for side in range(4)) + box((2.4, 2.4, 0.14), BROWN, (0, 0, 3.55)) + roof
    )


def _fence(length: int) -> Mesh:
    """Along +Y from the origin."""
    rails = box((0.05, length, 0.12), TIMBER, (0, length / 2, 0.45)).repeated(2, (0, 0, 0.42))
    return box((0.13, 0.13, 1.1), BROWN, (0, 0, 0.55)).repeated(length // 2 + 1, (0, 2, 0)) + rails


def _flag() -> Mesh:
    pennant = extrude([(0, 4.9), (0, 4.2), (1.4, 4.5)], 0.02, RED).rotated(h=-70)
    return rod((0, 0, 0), (0, 0, 5), 0.04, WHITE) + pennant


def _props(random: Random) -> list[Mesh]:
    """Each is a mesh of its own, so that a shot is tested only against those near its path."""
    firing_line = [_bench().moved(x, 0.75) for x in (-6, 6)] + [
        _sandbags(random).moved(x, 0.6) for x in (-8.7, -2.6, 2.6, 8.7)
    ]
    backstop = [
        box((2, 0.3, 3 + 0.12 * (x % 4)), shade(TIMBER, random.uniform(0.6, 0.85)), (x, 40.2, 1.5))
        for x in range(-11, 12, 2)
    ]
    fences = [_fence(20).rotated(h=90).moved(10, -10.2), _fence(12).moved(10.2, -10.2), _fence(34).moved(11.5, 6)]
    yard = [
        _container(TEAL).rotated(h=8).moved(-13.4, 3),
        _container(ORANGE).rotated(h=82).moved(5, -13),
        _tower().moved(13.6, 5),
        (_crate(OLIVE) + _crate(OLIVE).rotated(h=6).moved(1.1) + _crate(TAN).rotated(h=-12).moved(0.5, 0, 0.6)).moved(
            -9, 4.5
        ),
        (_crate(WOOD) + _crate(OLIVE).rotated(h=20).moved(0, 0, 0.6)).moved(-4, -11.4),
        _crate(OLIVE).rotated(h=-25).moved(8.6, 15),
        *(
            _drum(color).moved(x, y)
            for color, x, y in ((RED, 8.4, 5), (TEAL, 9.1, 5.4), (RED, -8.8, 14), (TEAL, -2.5, -11.2))
        ),
        *(_flag().moved(x, 27) for x in (-10.6, 10.6)),
    ]
    return [*firing_line, join(backstop), *fences, *(fence.mirrored() for fence in fences[1:]), *yard]


def _woods(random: Random) -> Mesh:
    spots = [
        (side * random.uniform(16.5, 27), y + random.uniform(-2, 2)) for side in (-1, 1) for y in range(-18, 52, 4)
    ]
    spots += [(x + random.uniform(-1, 1), y + random.uniform(-3, 3)) for y in (-20, 50) for x in range(-14, 15, 4)]
    rocks = [
        ball(random.uniform(0.3, 0.8), shade(STEEL, random.uniform(0.8, 1.2)), sides=5)
        .scaled(1.3, 1, 0.8)
        .rotated(h=y * 40)
        .moved(side * random.uniform(12.5, 15.5), y)
        for side in (-1, 1)
        for y in (-7, 11, 19, 30, 37)
    ]
    return join([_pine(random).moved(x, y) for x, y in spots] + rocks)


def _horizon(random: Random) -> Mesh:
    hills = []
    for step in range(0, 360, 20):
        x, y = sin(radians(step + random.uniform(-6, 6))), cos(radians(step))
        height = random.uniform(5, 11)
        mound = _upright([(0, 26), (height * 0.7, 14), (height, 3)], shade(HILL, random.uniform(0.85, 1.1)), 7)
        height = random.uniform(22, 44)
        mountain = _upright([(0, 44), (height * 0.75, 10), (height, 0)], [PEAK, WHITE if height > 33 else PEAK], 5)
        hills += [
            mound.rotated(h=step).moved(x * 85, y * 85 + 12),
            mountain.rotated(h=step * 7).moved(x * 150, y * 150).rotated(h=10),
        ]
    return join(hills)


def _sky(random: Random) -> Mesh:
    """A dome seen from inside, and clouds. It is drawn unlit, so the shading is in the colours."""
    dome = _upright([(-10, 300), (25, 300), (70, 290), (170, 240), (300, 0)], HAZE, 12)
    points = dome.points[::-1]
    clouds = join(
        ball(random.uniform(9, 15) - abs(puff) * 2.5, WHITE, (puff * 13, 235, 0), 6)
        .scaled(1.3, 1, 0.5)
        .moved(z=height)
        .rotated(h=heading)
        for heading, height in ((step + random.uniform(-9, 9), random.uniform(52, 105)) for step in range(8, 360, 27))
        for puff in (-1.6, -0.6, 0.4, 1.4)
    )
    blend = np.clip(points[:, 2:] / 150, 0, 1) ** 0.6
    underside = np.clip(-clouds.normals[:, 2:], 0, 1) * 0.7
    return Mesh(points, -dome.normals[::-1], np.array(HAZE) * (1 - blend) + np.array(ZENITH) * blend) + replace(
        clouds, colors=1 - underside + np.array(HAZE) * underside
    )


def _rings(radius: float, colors: list[Color]) -> Mesh:
    """A bull's-eye facing -Y. Its rings do not overlap, or they would flicker from afar."""
    edges = [(0.0, radius * (1 - ring / len(colors))) for ring in range(len(colors) + 1)]
    return lathe([(0.02, radius), *edges], [colors[0], *colors], 14, caps=False)


def _popper() -> Mesh:
    """A person's outline, which turns about its origin."""
    half = [(0.19, 0), (0.2, 0.7), (0.28, 0.8), (0.3, 1.42), (0.1, 1.52), (0.14, 1.6), (0.13, 1.73), (0.07, 1.79)]
    plate = extrude(half + [(-x, z) for x, z in half[::-1]], 0.04, WHITE, bevel=0.01).rotated(h=90)
    return plate + _rings(0.24, [RED, WHITE, RED]).moved(0, -0.04, 1.12)


def _cover() -> Mesh:
    """A cubic metre, which the game stretches."""
    planks = join(box((0.98, 0.98, 0.2), shade(TIMBER, 1 - row % 2 / 5), (0, 0, 0.1 + row / 5)) for row in range(5))
    return planks + box((0.06, 0.06, 1.01), BROWN, (0.475, -0.475, 0.505)).repeated(2, (0, 0.95, 0)).symmetric()


def files() -> Iterator[tuple[str, Model]]:
    random = Random(7)
    model = Model(ground=_ground(random), woods=_woods(random), horizon=_horizon(random), sky=_sky(Random(3)))
    for number, prop in enumerate(_props(random)):
        model.mesh(f"prop_{number}", prop)
    yield "range/range.glb", model
    yield "range/popper.glb", Model(popper=_popper())
    yield "range/crate.glb", Model(crate=_cover())
