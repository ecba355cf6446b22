"""Sights. Each can be seen through, and has the sockets "eye" and "reticle" on its sight line."""

from ..glb import Model
from ..mesh import Mesh
from ..palette import BLACK, BLUE, CHARCOAL, GLASS, GUNMETAL, ORANGE, RED, SAND, STEEL, TAN, Color, shade
from ..shapes import box, chamfered, disc, extrude, lathe, loft, polygon, tube
from .details import ABOVE_RAIL, assemble, clamp, pin, slit


def sight(body: Mesh, eye: float, reticle: float, height: float = ABOVE_RAIL, **glass: Mesh) -> Model:
    panes = {name: pane.moved(z=height) for name, pane in glass.items()}
    return assemble({"sight": body, **panes}, eye=(0, eye, height), reticle=(0, reticle, height))


def turrets(y: float, radius: float, size: float, cap: Color) -> Mesh:
    knob = lathe([(radius - 1, size), (radius + size, size), (radius + size + 2, size - 2)], [CHARCOAL, cap])
    return (knob.rotated(p=90) + knob.rotated(h=-90)).moved(y=y)


def objective(y: float, radius: float) -> Mesh:
    """Coated glass that shows from the front only, and so never tints the shooter's view."""
    return disc(radius, (*BLUE[:3], 0.7), 16).rotated(h=180).moved(y=y)


def ring(y: float, radius: float) -> Mesh:
    band = tube([(y - 7, radius + 3), (y + 7, radius + 3)], 2.5, GUNMETAL, 8).moved(z=ABOVE_RAIL)
    return band + box((16, 14, ABOVE_RAIL - radius - 4), GUNMETAL, (0, y, (ABOVE_RAIL - radius + 2) / 2))


def hood(width: float, height: float, rear: float, front: float, wall: float, color: Color) -> Mesh:
    """A see-through rectangular frame around the Y axis."""
    outer, inner = chamfered(width, height, width / 6), chamfered(width - 2 * wall, height - 2 * wall, width / 8)
    levels = ((outer, rear), (outer, front), (inner, front), (inner, rear), (outer, rear))
    rings = [[(x, y, z) for x, z in outline] for outline, y in levels]
    return loft(rings, [color, shade(color, 1.4), BLACK, shade(color, 1.4)], caps=False)


def pane(width: float, height: float, y: float) -> Mesh:
    return polygon([(x, y, z) for x, z in chamfered(width, height, width / 8)], GLASS)


def red_dot() -> Model:
    housing = tube([(-26, 18), (-18, 18), (-16, 17), (18, 17), (20, 19), (30, 19)], 2, [BLACK] + [CHARCOAL] * 3 + [RED])
    riser = extrude([(-20, 5), (22, 5), (15, 22), (-15, 22)], 18, CHARCOAL, 2) + slit(-8, 10, 17, 6, 18)
    body = (housing + turrets(0, 17, 7, STEEL)).moved(z=ABOVE_RAIL) + riser + clamp(46)
    return sight(body, -230, 20, glass=disc(16, GLASS).moved(y=22))


def holographic() -> Model:
    base = extrude([(-42, 5), (50, 5), (50, 16), (42, 23), (-42, 23)], 34, CHARCOAL, 3)
    buttons = box((9, 3, 7), ORANGE, (7, -43, 14)).symmetric() + pin(32, 14, 34, 6, GUNMETAL)
    cover = hood(44, 36, -34, 10, 3, SAND).moved(z=ABOVE_RAIL + 1) + slit(-26, 31, 28, 4, 44, TAN).repeated(
        2, (0, 0, 9)
    )
    return sight(base + buttons + cover + clamp(70), -250, 0, glass=pane(38, 30, 2).moved(z=1))


def mini_dot() -> Model:
    body = box((24, 42, 8), CHARCOAL, (0, 0, 4), 2) + pin(-8, 4, 24, 2.5, RED)
    cover = hood(27, 22, 6, 18, 2, CHARCOAL).moved(z=18)
    return sight(body + cover, -280, 11, 18, glass=pane(23, 18, 12))


def canted_dot() -> Model:
    """A small sight at 45 degrees, beside the main one: the shooter rolls the weapon to use it."""
    arm = box((30, 24, 6), CHARCOAL, (0, 0, -2), 1.5) + box((24, 30, 7), CHARCOAL, (0, 0, 4), 2)
    body, glass = arm + hood(27, 22, 0, 12, 2, CHARCOAL).moved(z=18), pane(23, 18, 6).moved(z=18)
    body, glass = (mesh.rotated(r=45).moved(x=26) for mesh in (body, glass))
    model = assemble({"sight": body + clamp(24) + box((14, 24, 7), CHARCOAL, (15, 0, 3), 1.5), "glass": glass})
    for name, y in ("eye", -0.3), ("reticle", 0.005):
        model.empty(name, (0.026 + 0.018 * 0.5**0.5, y, 0.018 * 0.5**0.5), (0, 0, 45))
    return model


def scope_4x() -> Model:
    profile = [(-58, 18), (-42, 18), (-38, 19), (22, 19), (44, 24), (58, 24), (68, 24)]
    housing = tube(profile, 2.5, [BLACK, TAN, SAND, SAND, SAND, CHARCOAL], 16) + turrets(-6, 19, 8, STEEL)
    fibre = box((4, 36, 4), ORANGE, (0, 24, 22)).rotated(p=7, about=(0, 24, 22))
    foot = extrude([(-34, 5), (34, 5), (26, 20), (-30, 20)], 22, TAN, 2)
    return sight((housing + fibre).moved(z=ABOVE_RAIL) + foot + clamp(72), -105, 58, glass=objective(62, 22))


def variable_scope() -> Model:
    profile = [(-104, 20), (-92, 20), (-66, 20), (-54, 20), (-46, 16), (58, 16), (84, 23), (106, 23)]
    housing = tube(profile, 1.5, [BLACK, CHARCOAL, STEEL, CHARCOAL, CHARCOAL, CHARCOAL, GUNMETAL], 16)
    lever = box((5, 8, 14), ORANGE, (0, -60, 26)).rotated(r=-35)
    body = (housing + lever + turrets(4, 16, 10, ORANGE)).moved(z=ABOVE_RAIL) + ring(-28, 17) + ring(38, 17)
    # The eye is inside the tube, from where the objective's rim frames a wide picture.
    return sight(body + clamp(86, 5), -26, -100, glass=objective(100, 22))


def sniper_scope() -> Model:
    profile = [(-118, 25), (-106, 25), (-74, 23), (-54, 15), (62, 15), (104, 28), (140, 28), (146, 28), (166, 28)]
    housing = tube(profile, 2, [BLACK, *[CHARCOAL] * 5, ORANGE, BLACK], 16)
    dials = turrets(4, 15, 13, STEEL) + lathe([(14, 15), (25, 15), (27, 12)], [BLACK, STEEL]).rotated(h=90).moved(y=4)
    body = (housing + dials).moved(z=ABOVE_RAIL) + ring(-34, 16) + ring(42, 16) + clamp(96, 4)
    return sight(body, -185, -115, lens=disc(23.2, GLASS, 16).moved(y=-114), glass=objective(150, 26.5))


MODELS = [red_dot, holographic, mini_dot, canted_dot, scope_4x, variable_scope, sniper_scope]
