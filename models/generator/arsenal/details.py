"""Measures and small features that weapons and parts share, in millimetres."""

from collections.abc import Sequence

from ..glb import Model
from ..mesh import Mesh, Vector
from ..palette import BLACK, CHARCOAL, ORANGE, STEEL, Color, shade
from ..shapes import box, disc, extrude, polygon, tube

BORE = 85
RAIL_TOP = 122
SIGHT_LINE = 160
ABOVE_RAIL = SIGHT_LINE - RAIL_TOP
RECEIVER_FRONT = 170
HOLE = shade(BLACK, 0.5)
# A side rail's socket has +Z pointing away from the rail, so one device fits either side.
ROLLS = {"left": -90, "right": 90}
MATERIALS = {"glass": "glass", "lens": "glass", "flame": "flame", "glow": "glow"}
MATERIALS |= dict.fromkeys(("receiver", "frame", "handguard", "stock"), "paint")


def assemble(meshes: dict[str, Mesh], **sockets: Vector) -> Model:
    """A model in metres, from meshes and sockets in millimetres. The sights ride on a "slide", if there is one."""
    model, parents = Model(), {"irons": "slide", "optic": "slide"} if "slide" in meshes else {}
    for name, mesh in meshes.items():
        model.mesh(name, mesh.scaled(0.001, 0.001, 0.001), MATERIALS.get(name, "palette"), parents.get(name))
    for name, position in sockets.items():
        model.empty(name, [axis / 1000 for axis in position], (0, 0, ROLLS.get(name, 0)), parents.get(name))
    return model


def inlay(profile: Sequence[Vector], width: float, color: Color) -> Mesh:
    """A flat (y, z) shape, drawn anticlockwise, on both sides of a body of this width."""
    return polygon([(width / 2 + 0.5, y, z) for y, z in profile], color).symmetric()


def slit(y: float, z: float, length: float, height: float, width: float, color: Color = HOLE, lean: float = 0) -> Mesh:
    """A rectangular `inlay` from its lower rear corner, its top edge shifted forward by `lean`."""
    return inlay([(y, z), (y + length, z), (y + length + lean, z + height), (y + lean, z + height)], width, color)


def pin(y: float, z: float, width: float, radius: float = 3, color: Color = STEEL) -> Mesh:
    return disc(radius, color, 6).rotated(h=90).moved(width / 2 + 0.9, y, z).symmetric()


def rail(start: float, end: float, top: float = 0) -> Mesh:
    """A toothed rail whose upper face is at `top`."""
    count = int((end - start + 8) // 20)
    first = (start + end) / 2 - (count - 1) * 10
    teeth = box((21, 12, 4), shade(CHARCOAL, 1.25), (0, first, top - 2)).repeated(count, (0, 20, 0))
    return box((17, end - start, 6), BLACK, (0, (start + end) / 2, top - 7)) + teeth


def side_rails(start: float, end: float, reach: float, z: float = 0) -> Mesh:
    return rail(start, end, reach).rotated(r=90).moved(z=z).symmetric()


def clamp(length: float, y: float = 0) -> Mesh:
    """The foot by which a part grips a rail."""
    return box((28, length, 11), CHARCOAL, (0, y, 1.5), 2) + pin(y, 1.5, 28)


def rear_sight(y: float) -> Mesh:
    ring = tube([(-2, 7.5), (2, 7.5)], 2, CHARCOAL, 10).moved(0, y, SIGHT_LINE)
    tower = extrude([(-9, 5), (11, 5), (3, 31), (-3, 31)], 11, CHARCOAL, 1.5)
    return (clamp(26) + tower).moved(0, y, RAIL_TOP) + ring


def front_sight(y: float, rail_top: float) -> Mesh:
    tower = extrude([(-11, 5), (9, 5), (4, 26), (-4, 26)], 15, CHARCOAL, 1.5)
    ears = extrude([(-4, 24), (4, 24), (2, 42), (-2, 42)], 2, CHARCOAL, x=8).symmetric()
    post = box((2.6, 3, 13), ORANGE, (0, 0, ABOVE_RAIL - 6.5))
    return (clamp(26) + tower + ears + post).moved(0, y, rail_top)


def trigger_group(color: Color, front: float = 78, top: float = 46) -> Mesh:
    guard = [(16, -26), (30, -33), (front - 8, -33), (front, -24), (front, 0), (front - 4, 0)]
    guard += [(front - 4, -22), (front - 10, -29), (31, -29), (18, -22)]
    trigger = [(38, 0), (39, -12), (47, -23), (50, -22), (45, -11), (46, 0)]
    return (extrude(guard, 13, color) + extrude(trigger, 6, STEEL)).moved(z=top)
