"""Barrels, and what screws on to them."""

from ..glb import Model
from ..mesh import Mesh, join
from ..palette import BLACK, BRASS, CHARCOAL, GUNMETAL, ORANGE, SAND, SILVER, STEEL, rgb, shade
from ..shapes import beam, box, disc, lathe, polygon
from .details import HOLE, assemble, slit


def barrel(length: float, radius: float, extra: Mesh) -> Model:
    profile = [(0, radius + 3), (length - 50, radius + 1), (length - 48, radius), (length, radius)]
    return assemble({"barrel": lathe(profile, [GUNMETAL, STEEL, GUNMETAL]) + extra}, thread=(0, length - 6, 0))


def gas_block(y: float) -> Mesh:
    return box((24, 20, 34), CHARCOAL, (0, y, 4), 3)


def short_barrel() -> Model:
    return barrel(232, 8.5, Mesh())


def standard_barrel() -> Model:
    return barrel(320, 8.5, gas_block(240))


def long_barrel() -> Model:
    flutes = join(slit(310, -2, 110, 4, 22.4).rotated(r=angle) for angle in (0, 45, 90, 135))
    return barrel(480, 10, flutes + lathe([(284, 14.5), (298, 14.5)], STEEL))


def heavy_barrel() -> Model:
    fins = lathe([(0, 17), (6, 17)], CHARCOAL).moved(y=226).repeated(7, (0, 13, 0))
    return barrel(380, 11, fins)


def device(body: Mesh, length: float, bore: float = 5) -> Model:
    return assemble({"device": body + disc(bore, HOLE, 8).rotated(h=180).moved(y=length + 0.5)}, muzzle=(0, length, 0))


def thread_cap() -> Model:
    return device(lathe([(0, 9.5), (11, 9.5), (14, 7.5)], [CHARCOAL, STEEL]), 14)


def flash_hider() -> Model:
    cage = lathe([(0, 10), (12, 10), (16, 12.5), (50, 12.5), (54, 10.5)], [STEEL, GUNMETAL, CHARCOAL, GUNMETAL])
    return device(cage + join(slit(22, -2, 25, 4, 23).rotated(r=angle) for angle in (0, 45, 90, 135)), 54, 7)


def muzzle_brake() -> Model:
    block = beam(
        [(0, 21, 21), (12, 21, 21), (18, 38, 27), (68, 38, 27), (76, 26, 21)], [CHARCOAL, STEEL, STEEL, SILVER]
    )
    return device(block + slit(24, -6, 9, 12, 38).repeated(3, (0, 14, 0)), 76)


def compensator() -> Model:
    block = box((26, 42, 27), shade(BRASS, 0.8), (0, 21, 0), 4)
    ports = box((13, 6, 1), HOLE, (0, 11, 13.6)).repeated(3, (0, 10, 0))
    return device(block + ports + slit(10, -3, 18, 6, 26, HOLE, 4), 42)


def suppressor() -> Model:
    profile = [(0, 12), (8, 19), (30, 19), (32, 21), (136, 21), (138, 19), (146, 19), (168, 19), (176, 13)]
    paints = [STEEL, CHARCOAL, SAND, SAND, SAND, ORANGE, CHARCOAL, GUNMETAL]
    straps = lathe([(0, 21.8), (8, 21.8)], shade(SAND, 0.55), 10).moved(y=48).repeated(2, (0, 64, 0))
    return device(lathe(profile, paints, 10) + straps, 176)


def box_suppressor() -> Model:
    can = beam([(0, 22, 26, -3), (6, 30, 40, -7), (118, 30, 40, -7), (126, 24, 32, -6)], [STEEL, CHARCOAL, GUNMETAL])
    return device(
        can + slit(20, -17, 5, 20, 30, BLACK, 6).repeated(5, (0, 12, 0)) + slit(92, -9, 16, 4, 30, ORANGE), 126
    )


def muzzle_flash() -> Model:
    """Crossed petals along the bore, and a star across it."""
    fire, core = rgb("#ff9a30", 0.8), rgb("#fff0b0", 0.95)
    outline = [(0, 0), (45, -34), (70, -16), (110, -24), (210, 0), (110, 24), (70, 16), (45, 34)]
    petals = join(polygon([(0, y, z) for y, z in outline], fire).rotated(r=angle) for angle in (0, 60, 120))
    ray = polygon([(0, 24, 0), (13, 24, 22), (0, 24, 72), (-13, 24, 22)], fire)
    star = join(ray.rotated(r=angle) for angle in range(0, 360, 72))
    return assemble({"flame": lathe([(0, 4), (34, 17), (110, 0)], core, 5) + petals + star})


MODELS = [
    *(short_barrel, standard_barrel, long_barrel, heavy_barrel),
    *(thread_cap, flash_hider, muzzle_brake, compensator, suppressor, box_suppressor, muzzle_flash),
]
