"""The weapons themselves, and the conversion kit's replacement receiver."""

from ..glb import Model
from ..mesh import Mesh, Vector
from ..palette import BLACK, BRASS, CHARCOAL, FOREST, GUNMETAL, NAVY, OLIVE, ORANGE, SAND, SILVER, STEEL, WHITE, shade
from ..shapes import ball, beam, box, extrude, lathe, rod
from .details import (
    BORE,
    HOLE,
    RAIL_TOP,
    RECEIVER_FRONT,
    SIGHT_LINE,
    assemble,
    front_sight,
    inlay,
    pin,
    rail,
    rear_sight,
    side_rails,
    slit,
    trigger_group,
)


def long_gun(body: Mesh, bolt: Mesh, irons: Mesh | None = None, **sockets: Vector) -> Model:
    shared: dict[str, Vector] = {
        "optic": (0, 50, RAIL_TOP),
        "eye": (0, -190, SIGHT_LINE),
        "barrel": (0, RECEIVER_FRONT, BORE),
        "stock": (0, -60, BORE),
        "grip": (0, 0, 46),
        "magazine": (0, 114, 20),
        "kit": (0, 70, 75),
    }
    meshes = {"receiver": body + rail(-56, 168, RAIL_TOP), "bolt": bolt, "irons": rear_sight(-42) + (irons or Mesh())}
    return assemble(meshes, **(shared | sockets))


def selector(width: float) -> Mesh:
    lever = inlay([(-8, 56), (10, 51), (11, 55), (-6, 61)], width + 0.4, ORANGE)
    return lever + pin(-7, 58, width, 4.5)


def carbine() -> Model:
    upper = beam([(-60, 30, 40, 90), (-52, 38, 46, 90), (160, 38, 46, 90), (170, 42, 48, 88)], GUNMETAL)
    lower = [(-60, 74), (-56, 58), (-34, 44), (76, 44), (78, 6), (150, 16), (153, 56), (166, 64), (166, 74)]
    well = extrude([(74, 0), (154, 11), (154, 20), (74, 10)], 39, CHARCOAL, 2)
    port = slit(62, 82, 66, 17, 38) + slit(60, 78, 70, 3, 38, STEEL)
    bolt = slit(92, 85, 34, 11, 38.6, SILVER) + box((52, 7, 6), STEEL, (0, 118, 90), 1.5)
    handle = box((46, 12, 7), BLACK, (0, -63, 106), 2)
    assist = rod((20, 20, 94), (27, -14, 94), 6.5, CHARCOAL)
    marks = (
        slit(92, 30, 7, 22, 34, ORANGE, 8) + slit(104, 30, 7, 22, 34, WHITE, 8) + pin(156, 64, 34) + pin(-44, 64, 34)
    )
    release = box((39, 10, 12), BLACK, (0, 70, 56), 2)
    body = upper + extrude(lower, 34, shade(GUNMETAL, 0.72), 3) + well + port + handle + assist + marks + release
    return long_gun(body + selector(34) + trigger_group(CHARCOAL), bolt)


def support_receiver() -> Model:
    shell = [(-62, 104), (-62, 60), (-36, 44), (76, 44), (76, 6), (154, 10), (158, 46), (172, 56), (172, 104)]
    cover = beam([(-62, 40, 18, 102), (-48, 52, 24, 101), (150, 52, 24, 101), (172, 44, 20, 102)], SAND)
    feed = box((58, 62, 26), CHARCOAL, (0, 112, 72), 3)
    rounds = rod((-33, 90, 72), (33, 90, 72), 4.5, BRASS).repeated(5, (0, 11, 0))
    ribs = slit(-40, 68, 9, 17, 46, HOLE, 6).repeated(6, (0, 17, 0))
    carry = rod((24, 150, 100), (52, 150, 128), 3.5, STEEL) + rod((52, 156, 128), (52, 76, 128), 8, BLACK)
    marks = slit(-36, 96, 60, 5, 52, ORANGE) + pin(140, 101, 52, 4) + pin(140, 30, 46)
    body = extrude(shell, 46, FOREST, 4) + cover + feed + rounds + ribs + carry + marks
    return long_gun(body + selector(46) + trigger_group(CHARCOAL), box((66, 10, 8), STEEL, (0, 66, 84), 2))


def marksman() -> Model:
    action = beam([(-66, 22, 24, 92), (-50, 36, 40, 93), (170, 36, 40, 93)], CHARCOAL, 0.28)
    chassis = [(-62, 88), (-62, 62), (-34, 44), (74, 44), (78, 18), (152, 22), (162, 50), (172, 54), (172, 88)]
    chassis += [(130, 88), (122, 80), (30, 80), (22, 88)]
    port = slit(38, 86, 78, 16, 36)
    bolt = rod((16, 46, 94), (44, 36, 82), 3.5, SILVER) + ball(9, BLACK, (47, 35, 81), 6)
    bolt += slit(58, 89, 56, 10, 36.6, SILVER)
    cuts = slit(88, 34, 10, 32, 44, shade(FOREST, 0.6), 8).repeated(3, (0, 18, 0))
    marks = slit(22, 66, 44, 4, 44, SAND, 3) + pin(158, 72, 44, 4) + pin(-46, 74, 44, 4)
    body = action + extrude(chassis, 44, OLIVE, 4) + port + cuts + marks
    return long_gun(body + selector(44) + trigger_group(FOREST), bolt)


def viper() -> Model:
    shell = [(-62, 106), (-62, 66), (190, 66), (204, 56), (330, 56), (356, 76), (356, 102), (346, 113), (-54, 113)]
    lower = [(-58, 70), (-36, 44), (76, 44), (84, -8), (136, -8), (150, 26), (206, 58), (206, 70)]
    vents = slit(206, 92, 9, 14, 42, HOLE, 7).repeated(4, (0, 16, 0))
    track = slit(20, 94, 150, 7, 42)
    stripe = inlay([(-54, 74), (150, 74), (158, 81), (-54, 81)], 42, WHITE) + slit(157, 74, 14, 7, 42, ORANGE, 8)
    cut = inlay([(146, 38), (184, 59), (146, 59)], 36, HOLE) + slit(92, 2, 36, 4, 36, BLACK).repeated(3, (0, 0, 9))
    nose = lathe([(356, 13), (366, 13), (366, 8.5), (384, 8.5)], [CHARCOAL, CHARCOAL, STEEL]).moved(z=BORE)
    rails = rail(172, 344, RAIL_TOP) + side_rails(284, 346, 30, BORE) + rail(300, 336).rotated(r=180).moved(z=48)
    body = extrude(shell, 42, shade(NAVY, 1.5), 5) + extrude(lower, 36, CHARCOAL, 3) + vents + track + stripe + cut
    return long_gun(
        body + nose + rails + selector(36) + trigger_group(CHARCOAL, 80) + pin(-44, 96, 42),
        box((60, 12, 9), STEEL, (0, 156, 97), 2),
        front_sight(328, RAIL_TOP),
        magazine=(0, 110, -4),
        thread=(0, 380, BORE),
        left=(-30, 316, BORE),
        right=(30, 316, BORE),
        under=(0, 322, 48),
    )


def pistol() -> Model:
    slide = beam([(-34, 23, 25, 63), (-29, 27, 30, 64), (146, 27, 30, 64), (156, 22, 26, 63)], STEEL, 0.2)
    frame = [(-44, 44), (-26, 34), (-24, 20), (-44, -50), (-40, -58), (8, -58), (10, -48), (24, 14), (30, 30)]
    frame += [(146, 32), (150, 38), (150, 52), (-34, 52)]
    panel = extrude([(-34, -48), (1, -48), (15, 14), (-16, 14)], 33, CHARCOAL, 2)
    serrations = slit(-24, 55, 3, 18, 27, CHARCOAL, 4).repeated(5, (0, 7, 0))
    serrations += slit(112, 55, 3, 18, 27, CHARCOAL, 4).repeated(4, (0, 7, 0))
    port = slit(44, 63, 36, 10, 27) + slit(47, 65, 30, 8, 27.6, BRASS)
    controls = slit(4, 41, 26, 5, 29, BLACK, 2) + pin(52, 42, 29, 2.5) + pin(18, 24, 29, 3.5, ORANGE)
    controls += slit(98, 34, 5, 5, 29, CHARCOAL).repeated(4, (0, 11, 0))
    barrel = lathe([(110, 7), (168, 7)], BRASS).moved(z=62)
    body = extrude(frame, 29, SAND, 3.5) + panel + controls + barrel
    irons = box((5, 6, 10), BLACK, (5.5, -24, 83)).symmetric() + box((3, 8, 10), ORANGE, (0, 142, 83))
    return assemble(
        {"frame": body + trigger_group(SAND, 80, 34), "slide": slide + serrations + port, "irons": irons},
        optic=(0, 6, 79),
        eye=(0, -380, 88),
        thread=(0, 160, 62),
        under=(0, 118, 32),
        magazine=(0, -16, -58),
    )


def machete() -> Model:
    """Like a gun's, its grip stands along Z. The edge faces +Y."""
    outline = [(-14, 66), (20, 66), (24, 300), (36, 450), (26, 510), (-8, 556), (-16, 470), (-14, 300)]
    edge = inlay(
        [(14, 80), (20, 80), (24, 300), (36, 450), (26, 510), (-8, 556), (16, 500), (25, 448), (15, 300)], 5, SILVER
    )
    handle = [(-16, -62), (22, -66), (24, -54), (14, -46), (17, 0), (14, 58), (-14, 58), (-18, 0)]
    guard = box((24, 66, 10), CHARCOAL, (0, 4, 62), 3) + pin(0, -34, 26, 4, BRASS).repeated(3, (0, 0, 34))
    meshes = {"blade": extrude(outline, 5, GUNMETAL, 1) + edge, "frame": extrude(handle, 26, OLIVE, 5) + guard}
    return assemble(meshes)


MODELS = [carbine, support_receiver, marksman, viper, pistol, machete]
