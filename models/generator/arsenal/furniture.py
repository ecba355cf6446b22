"""What the shooter holds: handguards, stocks and pistol grips."""

from ..glb import Model
from ..mesh import Mesh
from ..palette import BLACK, BROWN, CHARCOAL, FOREST, GUNMETAL, OLIVE, ORANGE, SAND, STEEL, TAN, WOOD, Color, shade
from ..shapes import beam, box, extrude, lathe, rod
from .details import BORE, HOLE, RAIL_TOP, assemble, front_sight, inlay, pin, rail, side_rails, slit

TOP = RAIL_TOP - BORE
BUTT = -210


def quad_handguard() -> Model:
    shell = beam([(0, 46, 52), (14, 46, 52), (16, 44, 54), (208, 44, 54), (216, 36, 46)], [CHARCOAL] * 2 + [SAND] * 2)
    vents = slit(26, -7, 9, 14, 44, HOLE, 6).repeated(5, (0, 17, 0))
    rails = rail(2, 212, TOP) + side_rails(122, 206, 31) + rail(134, 206, 35).rotated(r=180)
    return assemble(
        {"handguard": shell + vents + rails + pin(7, 0, 46), "irons": front_sight(196, TOP)},
        left=(-31, 164, 0),
        right=(31, 164, 0),
        under=(0, 172, -35),
    )


def slim_handguard() -> Model:
    profile = [(0, 28), (0, -30), (26, -30), (34, -26), (196, -26), (222, 6), (222, 28)]
    slots = slit(40, -5, 30, 8, 40).repeated(4, (0, 42, 0)) + slit(30, 13, 8, 8, 40, HOLE, 6).repeated(10, (0, 17, 0))
    body = extrude(profile, 40, GUNMETAL, 6) + slots + slit(8, -18, 5, 36, 40, ORANGE) + rail(2, 220, TOP)
    return assemble(
        {"handguard": body, "irons": front_sight(204, TOP)}, left=(-20, 160, 0), right=(20, 160, 0), under=(0, 166, -26)
    )


def wood_handguard() -> Model:
    forend = beam([(0, 46, 44, -10), (40, 48, 42, -9), (200, 44, 38, -8), (262, 38, 30, -5)], WOOD, 0.26)
    cover = beam([(0, 34, 26, 15), (262, 30, 24, 15)], CHARCOAL, 0.3)
    band = beam([(262, 40, 52, 3), (278, 38, 50, 3)], GUNMETAL) + rail(240, 278, TOP)
    groove = beam([(50, 48.6, 7, -8), (190, 45.4, 7, -8)], BROWN, 0.1)
    vents = slit(30, 14, 22, 5, 33.4).repeated(6, (0, 36, 0))
    return assemble(
        {"handguard": forend + cover + band + groove + vents, "irons": front_sight(262, TOP)}, under=(0, 196, -27)
    )


def butt_pad(top: float, bottom: float, width: float = 38) -> Mesh:
    return box((width, 16, top - bottom), BLACK, (0, BUTT + 8, (top + bottom) / 2), 4)


def buffer_tube() -> Mesh:
    return lathe([(0, 18), (-12, 18), (-12, 14), (-150, 14)], [GUNMETAL, GUNMETAL, CHARCOAL])


def carbine_stock() -> Model:
    body = [(-66, 19), (-66, -16), (-84, -26), (-128, -30), (-176, -92), (-196, -92), (-196, 22), (-90, 22)]
    window = inlay([(-182, -30), (-182, -70), (-176, -70), (-146, -30)], 36, shade(TAN, 0.35))
    cheek = beam([(-194, 43, 24, 12), (-110, 43, 24, 12), (-84, 36, 18, 12)], TAN, 0.3)
    lever = extrude([(-80, -24), (-86, -37), (-132, -40), (-128, -28)], 18, CHARCOAL, 2)
    stock = buffer_tube() + extrude(body, 36, SAND, 5) + window + cheek + lever + pin(-170, -15, 36, 5, CHARCOAL)
    return assemble({"stock": stock + butt_pad(25, -96)})


def wire_stock() -> Model:
    hinge = box((40, 22, 46), CHARCOAL, (0, -11, 0), 4) + pin(-11, 0, 40, 5, ORANGE)
    struts = rod((0, -20, 10), (0, -198, 10), 6, STEEL) + rod((0, -20, -12), (0, -110, -20), 5, STEEL)
    struts += rod((0, -108, -19), (0, -198, -66), 5, STEEL)
    return assemble({"stock": hinge + struts + box((26, 70, 20), CHARCOAL, (0, -150, 12), 5) + butt_pad(24, -80, 30)})


def precision_stock() -> Model:
    body = [(0, 16), (0, -24), (-50, -28), (-96, -44), (-120, -86), (-180, -86), (-180, 16), (-164, 16), (-160, 0)]
    body += [(-64, 0), (-56, 16)]
    window = inlay([(-166, -22), (-166, -68), (-132, -68), (-108, -22)], 34, shade(FOREST, 0.35))
    posts = rod((0, -90, 0), (0, -90, 20), 4, STEEL).repeated(2, (0, -46, 0))
    posts += rod((0, -178, 0), (0, -196, 0), 4, STEEL).repeated(2, (0, 0, -62))
    cheek = box((40, 92, 22), CHARCOAL, (0, -112, 23), 6)
    foot = rod((0, -150, -84), (0, -150, -106), 4, STEEL) + rod((0, -150, -96), (0, -150, -104), 11, BLACK, 8)
    dial = pin(-84, -14, 34, 8, BLACK) + pin(-84, -14, 35, 3, ORANGE)
    return assemble({"stock": extrude(body, 34, OLIVE, 4) + window + posts + cheek + foot + dial + butt_pad(24, -94)})


def wood_stock() -> Model:
    body = [(-10, 14), (-10, -26), (-58, -34), (-196, -102), (-196, 14), (-96, 18), (-70, 6), (-44, 6)]
    cheek = beam([(-176, 44, 40, 1), (-104, 44, 36, 3)], BROWN, 0.25)
    collar = box((42, 14, 48), GUNMETAL, (0, -7, -5), 3) + box((39, 3, 118), SAND, (0, -194, -44))
    return assemble({"stock": extrude(body, 38, WOOD, 7) + cheek + collar + butt_pad(16, -105, 40)})


def grip(front: list[tuple[int, int]], color: Color, panel: Color, extra: Mesh) -> Model:
    """`front` runs from the heel's front corner up to the trigger guard."""
    outline = [(-38, 0), (-22, -12), (-22, -26), (-46, -88), (-42, -98), *front, (22, -22), (24, 0)]
    panels = extrude([(-35, -86), (-8, -88), (10, -32), (-14, -32)], 33, panel, 1.5)
    return assemble({"grip": extrude(outline, 30, color, 5) + panels + extra})


def standard_grip() -> Model:
    return grip([(0, -102), (2, -90)], CHARCOAL, BLACK, Mesh())


def rubber_grip() -> Model:
    fingers = [(4, -102), (2, -88), (11, -78), (8, -66), (18, -56), (15, -44)]
    return grip(fingers, SAND, shade(TAN, 0.6), Mesh())


def target_grip() -> Model:
    shelf = box((46, 62, 12), BROWN, (0, -19, -100), 4)
    return grip([(2, -100), (12, -64)], WOOD, BROWN, shelf + pin(-12, -60, 33))


MODELS = [
    *(quad_handguard, slim_handguard, wood_handguard),
    *(carbine_stock, wire_stock, precision_stock, wood_stock),
    *(standard_grip, rubber_grip, target_grip),
]
