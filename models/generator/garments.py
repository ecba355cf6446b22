"""Clothes and armour: each its own file, skinned to the character's skeleton and with no animation."""

from collections.abc import Iterator

import numpy as np

from .character import FACE_Y, PELVIS, SLEEVE, TORSO, TROUSER, arms, eased, girth, legs, shoes
from .glb import Model
from .mesh import Array, Mesh, Weights
from .palette import (
    BLACK,
    BLUE,
    BRASS,
    BROWN,
    CHARCOAL,
    FOREST,
    GUNMETAL,
    NAVY,
    OLIVE,
    ORANGE,
    RED,
    SAND,
    SILVER,
    TAN,
    TEAL,
    WHITE,
    WOOD,
    YELLOW,
    Color,
    shade,
)
from .rig import ARM, HIP_X, LEG, SHOULDER_X, TRUNK, skeleton
from .shapes import ball, box, column, extrude, lathe, loft, rod


def _pouch(width: float, height: float, color: Color, depth: float = 0.04) -> Mesh:
    """Centred on the origin, with its flap towards +Y."""
    flap = box((width + 0.004, depth + 0.008, height * 0.36), shade(color, 0.72), (0, 0.002, height * 0.34), 0.005)
    return box((width, depth, height), color, bevel=0.007) + flap


def _straps(color: Color, x: float = 0.105, width: float = 0.05) -> Mesh:
    outer = [(0.146, 1.3), (0.14, 1.39), (0.105, 1.475), (0.04, 1.512), (-0.06, 1.512), (-0.122, 1.47), (-0.136, 1.3)]
    inner = [(y * 0.8, z - 0.03) for y, z in outer[::-1]]
    return extrude(outer + inner, width, color, bevel=0.004, x=x).symmetric()


def helmet() -> Mesh:
    shell = [
        (1.705, 0.244, 0.268),
        (1.722, 0.238, 0.262),
        (1.775, 0.228, 0.252),
        (1.82, 0.17, 0.19),
        (1.838, 0.08, 0.1),
    ]
    skirt = column([(1.63, 0.21, 0.11, 0, -0.07), (1.71, 0.24, 0.15, 0, -0.058)], shade(SAND, 0.8))
    earcup = box((0.034, 0.07, 0.085), CHARCOAL, (0.113, 0.004, 1.655), bevel=0.012)
    strap = rod((0.097, 0.03, 1.63), (0.082, 0.04, 1.572), 0.006, BLACK, 4)
    strap += rod((0.082, 0.04, 1.572), (0.04, 0.06, 1.529), 0.006, BLACK, 4)
    lens = box((0.066, 0.02, 0.036), ORANGE, (0.038, 0.135, 1.757), bevel=0.007)
    goggles = box((0.16, 0.03, 0.052), BLACK, (0, 0.122, 1.757), 0.01) + column(
        [(1.742, 0.242, 0.266), (1.766, 0.238, 0.262)], CHARCOAL
    )
    dome = column(shell, [shade(SAND, 0.7), SAND, SAND, SAND])
    return (dome + skirt + goggles + (earcup + strap + lens).symmetric()).bound("head")


def cap() -> Mesh:
    crown = [(1.715, 0.208, 0.232, 0, 0.004), (1.77, 0.2, 0.222, 0, 0.004), (1.805, 0.13, 0.15), (1.812, 0.03, 0.03)]
    peak = column([(0, 0.17, 0.16), (0.012, 0.17, 0.16)], WHITE, 0.25).rotated(p=-8).moved(0, 0.135, 1.716)
    badge = box((0.05, 0.008, 0.028), WHITE, (0, FACE_Y + 0.006, 1.752))
    return (column(crown, RED, 0.22) + peak + badge).bound("head")


def beanie() -> Mesh:
    band = column([(1.706, 0.218, 0.24, 0, 0.004), (1.752, 0.22, 0.242, 0, 0.004)], shade(YELLOW, 0.75), 0.22)
    crown = column([(1.75, 0.206, 0.228), (1.8, 0.18, 0.2, 0, -0.004), (1.835, 0.09, 0.1, 0, -0.01)], YELLOW, 0.25)
    return (band + crown + ball(0.03, WHITE, (0, -0.012, 1.852), 6)).bound("head")


def bush_hat() -> Mesh:
    profile = [(1.712, 0.19), (1.72, 0.19), (1.738, 0.126), (1.762, 0.122), (1.815, 0.108), (1.825, 0.08)]
    hat = lathe(profile, [OLIVE, OLIVE, BROWN, OLIVE, OLIVE], 10).rotated(p=90).scaled(y=1.08)
    return hat.bound("head")


def _coat(body: Color, sleeve: Color, trim: Color) -> Mesh:
    hem = [(0.93, 0.368, 0.254, 0, -0.004), (0.975, 0.362, 0.25, 0, 0)]
    trunk = column(hem + eased(TORSO[1:], 0.012), [trim] + [body] * 5).bound(TRUNK)
    cuff = [(0.888, 0.078, 0.088, 0, 0), (0.92, 0.084, 0.092, 0, 0)]
    return trunk + arms(cuff + eased(SLEEVE[1:], 0.011), [trim] + [sleeve] * 7)


def _collar(color: Color) -> Mesh:
    return column([(1.475, 0.19, 0.17, 0, -0.008), (1.535, 0.16, 0.15, 0, -0.018)], color).bound("chest")


def _zip(color: Color) -> Mesh:
    fronts = [(0.935, 0.123), (0.975, 0.125)] + [(z, y + depth / 2) for z, _, depth, _, y in eased(TORSO[1:], 0.012)]
    return column([(z, 0.016, 0.008, 0, y) for z, y in fronts], color, 0).bound(TRUNK)


def field_jacket() -> Mesh:
    pockets = _pouch(0.08, 0.085, TEAL, 0.02).moved(0.072, 0.136, 1.32) + _pouch(0.08, 0.09, TEAL, 0.02).moved(
        0.07, 0.118, 1.03
    )
    patch = box((0.012, 0.056, 0.06), ORANGE, (SHOULDER_X + 0.066, 0, 1.335), bevel=0.004).bound(ARM)
    dark = shade(TEAL, 0.5)
    return _coat(TEAL, TEAL, dark) + _collar(dark) + _zip(dark) + (pockets.bound(TRUNK) + patch).symmetric()


def hoodie() -> Mesh:
    dark = shade(ORANGE, 0.62)
    hood = column([(1.41, 0.12, 0.05, 0, -0.12), (1.49, 0.25, 0.2, 0, -0.045), (1.55, 0.21, 0.15, 0, -0.06)], dark)
    pocket = column([(0.99, 0.2, 0.03, 0, 0.112), (1.11, 0.14, 0.024, 0, 0.11)], dark)
    cord = rod((0.035, 0.1, 1.475), (0.04, 0.146, 1.33), 0.005, WHITE, 4).symmetric()
    return _coat(ORANGE, ORANGE, dark) + (hood + pocket + cord).bound(TRUNK)


def flight_jacket() -> Mesh:
    fleece = column([(1.46, 0.27, 0.215, 0, -0.008), (1.5, 0.25, 0.2, 0, -0.012), (1.54, 0.17, 0.15, 0, -0.022)], WHITE)
    wings = box((0.06, 0.008, 0.016), BRASS, (-0.075, 0.14, 1.34))
    return _coat(WOOD, shade(WOOD, 0.8), BROWN) + _zip(BRASS) + (fleece + wings).bound("chest")


def plate_carrier() -> Mesh:
    plate = column([(1.12, 0.25, 0.05), (1.33, 0.28, 0.056, 0, 0.012), (1.41, 0.19, 0.04, 0, 0.002)], TAN, 0.3)
    girdle = column([(1.09, 0.345, 0.25, 0, 0.004), (1.22, 0.375, 0.265, 0, 0.008)], shade(TAN, 0.7))
    pouches = _pouch(0.07, 0.115, SAND).moved(-0.078, 0.17, 1.17).repeated(3, (0.078, 0, 0))
    badge = box((0.08, 0.008, 0.036), CHARCOAL, (0, 0.173, 1.325))
    plates = plate.moved(y=0.132) + plate.rotated(h=180).moved(y=-0.11)
    return (plates + girdle + pouches + badge + _straps(shade(TAN, 0.7), width=0.058)).bound(TRUNK)


def chest_rig() -> Mesh:
    band = column([(1.14, 0.345, 0.243, 0, 0.005), (1.22, 0.368, 0.256, 0, 0.008)], CHARCOAL)
    pouches = _pouch(0.062, 0.12, FOREST).moved(-0.102, 0.15, 1.2).repeated(4, (0.068, 0, 0))
    radio = box((0.04, 0.03, 0.075), BLACK, (-0.105, 0.158, 1.36), 0.006) + rod(
        (-0.115, 0.158, 1.39), (-0.125, 0.15, 1.5), 0.004, BLACK, 4
    )
    risers = box((0.034, 0.3, 0.12), CHARCOAL, (0.095, 0.004, 1.26)).scaled(y=0.93).symmetric()
    return (band + pouches + radio + risers + _straps(CHARCOAL, 0.095, 0.034)).bound(TRUNK)


def _trousers(color: Color, belt: Color, lowest: int) -> Mesh:
    waistband = column([(0.955, 0.336, 0.22), (1.0, 0.33, 0.216)], belt) + box(
        (0.05, 0.012, 0.034), SILVER, (0, 0.106, 0.985)
    )
    return (column(eased(PELVIS, 0.004), color) + waistband).bound(TRUNK) + legs(eased(TROUSER[lowest:], 0.01), color)


def cargo_trousers() -> Mesh:
    pocket = _pouch(0.1, 0.13, shade(FOREST, 1.3), 0.03).rotated(h=-90).moved(HIP_X + 0.09, 0, 0.7)
    kneepad = box((0.092, 0.04, 0.115), CHARCOAL, (HIP_X, 0.068, 0.51), bevel=0.016)
    boots = legs([(0.11, 0.1, 0.112, 0, -0.002), (0.245, 0.118, 0.128, 0, -0.002)], BROWN) + shoes(BROWN, BLACK)
    return _trousers(FOREST, BLACK, 1) + (pocket + kneepad).bound(LEG).symmetric() + boots


def jeans() -> Mesh:
    denim = shade(BLUE, 0.5)
    turnups = legs([(0.125, 0.11, 0.12, 0, 0), (0.165, 0.112, 0.122, 0, 0)], shade(BLUE, 1.2))
    pocket = box((0.075, 0.012, 0.075), NAVY, (0.075, -0.116, 0.89)).symmetric().bound("hips")
    return _trousers(denim, BROWN, 0) + turnups + pocket + shoes(RED, WHITE)


def desert_trousers() -> Mesh:
    gaiters = legs([(0.11, 0.102, 0.114, 0, 0), (0.22, 0.114, 0.124, 0, -0.002), (0.34, 0.142, 0.156, 0, -0.008)], TAN)
    band = legs([(0.68, 0.174, 0.194, 0, 0.003), (0.71, 0.18, 0.2, 0, 0.002)], GUNMETAL)
    return _trousers(SAND, GUNMETAL, 1) + gaiters + band + shoes(TAN, BROWN)


def backpack() -> Mesh:
    bag = column([(1.08, 0.17, 0.13), (1.13, 0.2, 0.17), (1.36, 0.2, 0.17), (1.42, 0.16, 0.12)], OLIVE, 0.2)
    pocket = _pouch(0.13, 0.15, shade(OLIVE, 1.3)).rotated(h=180).moved(0, -0.095, 1.22)
    bands = [(-0.13, 0.05), (-0.075, 0.05), (-0.055, 0.05), (0.055, 0.05), (0.075, 0.05), (0.13, 0.05)]
    bedroll = lathe(bands, [RED, BROWN, RED, BROWN, RED]).rotated(h=90).moved(0, -0.02, 1.46)
    return ((bag + pocket + bedroll).moved(y=-0.215) + _straps(BROWN, 0.138, 0.03)).bound("chest")


def radio_pack() -> Mesh:
    case = box((0.18, 0.12, 0.27), GUNMETAL, (0, 0, 1.28), bevel=0.016)
    panel = box((0.12, 0.012, 0.06), YELLOW, (0, -0.062, 1.35)) + box(
        (0.12, 0.012, 0.012), BLACK, (0, -0.062, 1.2)
    ).repeated(3, (0, 0, 0.03))
    aerial = rod((-0.06, 0, 1.41), (-0.08, -0.05, 1.92), 0.005, BLACK, 4) + rod(
        (-0.06, 0, 1.4), (-0.062, -0.006, 1.47), 0.014, CHARCOAL
    )
    return ((case + panel + aerial).moved(y=-0.195) + _straps(BLACK, 0.138, 0.03)).bound("chest")


def cape() -> Model:
    """It hangs on three chains of joints that only it has."""
    model, rows = skeleton(), ((1.46, -0.125, 0.3), (1.22, -0.165, 0.42), (0.98, -0.19, 0.48), (0.74, -0.21, 0.54))
    chains = {"cape_left": -0.4, "cape_middle": 0.0, "cape_right": 0.4}
    for chain, across in chains.items():
        for row, (z, y, width) in enumerate(rows):
            model.joint(f"{chain}_{row}", (across * width, y, z), parent=f"{chain}_{row - 1}" if row else "chest")

    def weights(point: Array) -> Weights:
        row = min(range(len(rows)), key=lambda row: abs(rows[row][0] - point[2]))
        shares = (np.interp(point[0] / rows[row][2], list(chains.values()), own) for own in np.eye(3))
        return {f"{chain}_{row}": float(share) for chain, share in zip(chains, shares, strict=True)}

    folds = (-0.5, 0.035), (-0.33, -0.01), (-0.16, 0.006), (0, -0.018), (0.16, 0.006), (0.33, -0.01), (0.5, 0.035)
    outline = [*folds, *((across, depth + 0.008) for across, depth in folds[::-1])]
    cloth = loft([[(across * width, y + depth, z) for across, depth in outline] for z, y, width in rows], RED)
    mantle = column([(1.44, 0.36, 0.25, 0, -0.012), (1.52, 0.2, 0.17, 0, -0.014)], shade(RED, 0.7))
    clasp = ball(0.018, BRASS, (0, 0.1, 1.46), 6)
    return model.mesh("cape", cloth.bound(weights) + (mantle + clasp).bound("chest"), cloth=RED)


GARMENTS = (
    *(helmet, cap, beanie, bush_hat),
    *(field_jacket, hoodie, flight_jacket),
    *(plate_carrier, chest_rig),
    *(cargo_trousers, jeans, desert_trousers),
    *(backpack, radio_pack),
)
CLOTH = {helmet: SAND, cap: RED, field_jacket: TEAL, cargo_trousers: FOREST}


def files() -> Iterator[tuple[str, Model]]:
    for garment in GARMENTS:
        morphs = {"Girth": girth} if garment in (field_jacket, hoodie, flight_jacket, plate_carrier, chest_rig) else {}
        yield (
            f"garments/{garment.__name__}.glb",
            skeleton().mesh(garment.__name__, garment(), morphs=morphs, cloth=CLOTH.get(garment)),
        )
    yield "garments/cape.glb", cape()
