"""What clamps to a rail. Side gear stands on +Z; gear for under the barrel hangs from its origin."""

from ..glb import Model
from ..mesh import Mesh
from ..palette import BLACK, CHARCOAL, GUNMETAL, OLIVE, ORANGE, RED, SAND, SILVER, STEEL, TAN, WHITE, Color, rgb
from ..shapes import box, column, disc, extrude, lathe, rod, tube
from .details import HOLE, assemble, clamp, inlay, pin, rail, slit


def emitter(body: Mesh, y: float, z: float, radius: float, color: Color) -> Model:
    """A body with a window at its front. The mesh "glow" covers the window while it is lit."""
    window = disc(radius, color, 8).rotated(h=180)
    return assemble(
        {"body": body + window.moved(0, y + 0.5, z), "glow": window.painted(WHITE).moved(y=1)}, beam=(0, y, z)
    )


def torch_body(color: Color, head: float) -> Mesh:
    profile = [(-50, 6), (-46, 11), (-32, 11), (-30, 10), (22, 10), (34, head), (54, head), (58, head - 1.5)]
    return lathe(profile, [ORANGE, BLACK, color, color, color, CHARCOAL, STEEL])


def flashlight() -> Model:
    return emitter(torch_body(TAN, 14).moved(z=17) + clamp(34), 58, 17, 11, SILVER)


def torch() -> Model:
    fins = lathe([(0, 20), (3, 20)], GUNMETAL).moved(y=35).repeated(3, (0, 6, 0))
    return emitter(torch_body(OLIVE, 18) + fins, 58, 0, 15, SILVER)


def laser() -> Model:
    body = box((34, 66, 20), SAND, (0, 0, 16), 4) + rod((0, 32, 16), (0, 40, 16), 7, BLACK, 8)
    dial = rod((0, -12, 25), (0, -12, 30), 8, CHARCOAL, 8) + box((14, 12, 2), RED, (0, 14, 26))
    return emitter(body + dial + clamp(40) + slit(-20, 13, 30, 6, 34, TAN), 40, 16, 4, RED)


def compact_light() -> Model:
    body = box((26, 44, 24), CHARCOAL, (0, -6, -13), 4) + slit(-24, -17, 9, 8, 26, ORANGE)
    head = lathe([(14, 10), (20, 13), (36, 13), (38, 11.5)], [CHARCOAL, GUNMETAL, STEEL]).moved(z=-15)
    return emitter(body + head, 38, -15, 10, SILVER)


def compact_laser() -> Model:
    body = extrude([(-26, 1), (-26, -12), (-12, -21), (28, -21), (30, 1)], 24, CHARCOAL, 3)
    return emitter(body + slit(-12, -12, 28, 4, 24, rgb("#4be36b")), 30, -11, 4, rgb("#4be36b"))


def rail_section() -> Model:
    return assemble({"rail": rail(-38, 38, 10)}, top=(0, 0, 10))


def ring_mount() -> Model:
    band = tube([(-9, 14), (9, 14)], 3.5, GUNMETAL, 8).moved(z=24)
    return assemble({"mount": clamp(28) + box((14, 18, 8), GUNMETAL, (0, 0, 9)) + band}, ring=(0, 0, 24))


def hanging(mesh: Mesh, length: float) -> Model:
    return assemble({"body": mesh + clamp(length).rotated(r=180)})


def vertical_grip() -> Model:
    sections = [(-6, 26, 34), (-20, 25, 28), (-30, 29, 32), (-72, 29, 32), (-76, 32, 35), (-84, 30, 33)]
    grooves = column([(0, 30, 33), (-3, 30, 33)], BLACK).moved(z=-38).repeated(3, (0, 0, -11))
    return hanging(column(sections, [CHARCOAL] * 3 + [TAN] * 2) + grooves, 38)


def angled_grip() -> Model:
    wedge = extrude([(-42, -4), (-42, -12), (14, -44), (28, -44), (30, -16), (42, -12), (42, -4)], 26, TAN, 4)
    return hanging(wedge + inlay([(-16, -14), (18, -33), (19, -14)], 26, HOLE), 60)


def bipod() -> Model:
    hinge = box((44, 26, 18), GUNMETAL, (0, 0, -14), 4) + pin(0, -14, 44, 5, ORANGE)
    leg = rod((16, 4, -17), (20, 96, -17), 7, CHARCOAL) + rod((20, 96, -17), (22, 146, -17), 4.5, STEEL)
    return hanging(hinge + (leg + rod((22, 144, -17), (23, 160, -17), 8, BLACK)).symmetric(), 36)


def charm() -> Model:
    """It hangs from its origin."""
    die = box((15, 15, 15), RED, (0, 0, -46), 2) + pin(-3.5, -42.5, 15, 1.6, WHITE).repeated(3, (0, 3.5, -3.5))
    return assemble({"charm": rod((0, 0, 0), (0, 0, -40), 1, SILVER, 4) + box((8, 6, 6), STEEL, (1, 0, 0), 1) + die})


MODELS = [
    *(flashlight, torch, laser, compact_light, compact_laser),
    *(rail_section, ring_mount, vertical_grip, angled_grip, bipod, charm),
]
