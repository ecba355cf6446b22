"""Bevelled low-poly solids, in Panda3D's axes and in metres. Every one is a loft of rings."""

from collections.abc import Sequence

import numpy as np
from panda3d.core import Triangulator3

from .mesh import Array, Mesh, Vector, matrix, unit
from .palette import BLACK, Color, shade

Paint = Color | list[Color]
EDGE_HIGHLIGHT = 1.45  # Bevels are a little lighter, like worn edges, so shapes read even in flat light.


def loft(rings: Sequence[Sequence[Vector] | Array], color: Paint, *, caps: bool = True, smooth: bool = False) -> Mesh:
    """Skins rings of equally many points, facing outwards. A list of colours gives one to each band."""
    grid = np.array(rings, dtype=float)
    paints = color if isinstance(color, list) else [color] * (len(grid) - 1)
    following = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], following[:-1], following[1:], grid[1:]], axis=2)
    facing = unit(np.cross(quads[:, :, 2] - quads[:, :, 0], quads[:, :, 3] - quads[:, :, 1]))
    left, right = (unit(facing + np.roll(facing, shift, axis=1)) if smooth else facing for shift in (1, -1))
    halves = [0, 1, 2, 0, 2, 3]
    sides = Mesh(
        quads[:, :, halves].reshape(-1, 3),
        np.stack([left, right, right, left], axis=2)[:, :, halves].reshape(-1, 3),
        np.repeat(np.array(paints), grid.shape[1] * 6, axis=0),
    )
    closed = sides + polygon(grid[0][::-1], paints[0]) + polygon(grid[-1], paints[-1])
    if np.linalg.det(closed.points.reshape(-1, 3, 3)).sum() < -1e-15:  # A negative volume: it is inside out.
        return loft(list(grid[:, ::-1]), color, caps=caps, smooth=smooth)
    mesh = closed if caps else sides
    a, b, c = mesh.points.reshape(-1, 3, 3).transpose(1, 0, 2)
    keep = np.repeat(np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-11, 3)
    return Mesh(mesh.points[keep], mesh.normals[keep], mesh.colors[keep])


def polygon(outline: Sequence[Vector] | Array, color: Color) -> Mesh:
    """One flat face, concave or not, seen from the side where its outline runs anticlockwise."""
    points = np.array(outline, dtype=float)
    normal = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)
    if np.linalg.norm(normal) < 1e-11:
        return Mesh()
    cutter = Triangulator3()
    for x, y, z in points * 1000:  # In millimetres, well above the triangulator's tolerance.
        cutter.add_polygon_vertex(cutter.add_vertex(x, y, z))
    cutter.triangulate()
    corners = (cutter.get_triangle_v0, cutter.get_triangle_v1, cutter.get_triangle_v2)
    faces = points[[[corner(n) for corner in corners] for n in range(cutter.get_num_triangles())]]
    backwards = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]) @ normal < 0
    faces[backwards] = faces[backwards, ::-1]
    count = len(faces) * 3
    return Mesh(faces.reshape(-1, 3), np.tile(unit(normal), (count, 1)), np.tile(color, (count, 1)))


def chamfered(width: float, depth: float, corner: float) -> list[tuple[float, float]]:
    """A rectangle about the origin with its corners cut: eight points, of which pairs meet if `corner` is 0."""
    x, y = width / 2, depth / 2
    half = [(x, corner - y), (x, y - corner), (x - corner, y), (corner - x, y)]
    return half + [(-u, -v) for u, v in half]


def box(size: Vector, color: Color, at: Vector = (0, 0, 0), bevel: float = 0) -> Mesh:
    """A box centred on `at`: 12 triangles, or 44 with a bevel."""
    width, depth, height = size
    if not bevel:
        corners = [(depth / 2 * y, height / 2 * z) for y, z in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        return extrude(corners, width, color).moved(*at)
    end = chamfered(width - 2 * bevel, depth - 2 * bevel, 0)
    middle = chamfered(width, depth, bevel)
    levels = ((end, -height / 2), (middle, bevel - height / 2), (middle, height / 2 - bevel), (end, height / 2))
    rings = [np.array([(x, y, z) for x, y in outline]) for outline, z in levels]
    edge = shade(color, EDGE_HIGHLIGHT)
    lids = polygon(rings[0][::-2], color) + polygon(rings[-1][::2], color)
    return (loft(rings, [edge, color, edge], caps=False) + lids).moved(*at)


def column(sections: Sequence[Vector], color: Paint, corner: float = 0.28, *, caps: bool = True) -> Mesh:
    """A tapered, eight-sided loft along Z. A section is (z, width, depth) or (z, width, depth, x, y).

    `corner` is the share of the narrower side that each corner loses: 0.29 makes a regular octagon.
    """
    rings = []
    for section in sections:
        z, width, depth, x, y = (*section, 0, 0)[:5]
        rings.append([(x + u, y + v, z) for u, v in chamfered(width, depth, corner * min(width, depth))])
    return loft(rings, color, caps=caps)


def beam(sections: Sequence[Vector], color: Paint, corner: float = 0.22) -> Mesh:
    """A `column` along Y. A section is (y, width, height) or (y, width, height, z)."""
    upright = [(*section[:3], 0, -(*section, 0)[3]) for section in sections]
    return column(upright, color, corner).rotated(p=-90)


def extrude(profile: Sequence[Vector], width: float, color: Color, bevel: float = 0, x: float = 0) -> Mesh:
    """A side view of (y, z) points, concave or not, given a width across X and bevelled edges."""
    outline = np.array(profile, dtype=float)
    edges = unit(np.roll(outline, -1, axis=0) - outline)
    area = np.linalg.det(np.stack([outline, np.roll(outline, -1, axis=0)], axis=1)).sum()
    inward = edges[:, ::-1] * (-1, 1) * np.sign(area)
    mitre = unit(inward + np.roll(inward, 1, axis=0))
    inset = outline + mitre * bevel / np.maximum((mitre * inward).sum(axis=1, keepdims=True), 0.5)
    levels = ((inset, -width / 2), (outline, bevel - width / 2), (outline, width / 2 - bevel), (inset, width / 2))
    rings = [np.array([(x + across, y, z) for y, z in points]) for points, across in levels]
    if area < 0:
        rings = [ring[::-1] for ring in rings]
    edge = shade(color, EDGE_HIGHLIGHT)
    return loft(rings, [edge, color, edge], caps=False) + polygon(rings[0][::-1], color) + polygon(rings[-1], color)


def circle(radius: float, y: float, sides: int) -> Array:
    """A ring around the Y axis with a flat side at the bottom, anticlockwise when seen from behind."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.stack([radius * np.sin(angles), np.full(sides, y), -radius * np.cos(angles)], axis=1)


def lathe(profile: Sequence[Vector], color: Paint, sides: int = 8, *, caps: bool = True, smooth: bool = False) -> Mesh:
    """Turns (y, radius) points around the Y axis."""
    return loft([circle(radius, y, sides) for y, radius in profile], color, caps=caps, smooth=smooth)


def tube(profile: Sequence[Vector], wall: float, color: Paint, sides: int = 12) -> Mesh:
    """A `lathe` that can be seen through, dark inside."""
    paints = color if isinstance(color, list) else [color] * (len(profile) - 1)
    waist = min(radius for _, radius in profile)
    inside = [
        (y, radius - wall) for y, radius in profile[::-1] if radius == waist or y in (profile[0][0], profile[-1][0])
    ]
    lining = [
        shade(paints[-1], EDGE_HIGHLIGHT),
        *[shade(BLACK, 0.4)] * (len(inside) - 1),
        shade(paints[0], EDGE_HIGHLIGHT),
    ]
    return lathe([*profile, *inside, profile[0]], paints + lining, sides, caps=False)


def disc(radius: float, color: Color, sides: int = 12) -> Mesh:
    """A round face at the origin, facing -Y."""
    return polygon(circle(radius, 0, sides), color)


def rod(start: Vector, end: Vector, radius: float, color: Color, sides: int = 6) -> Mesh:
    """A cylinder between two points."""
    x, y, z = np.subtract(end, start)
    aim = (np.degrees(np.arctan2(-x, y)), np.degrees(np.arctan2(z, np.hypot(x, y))), 0)
    return lathe([(0, radius), (np.hypot(np.hypot(x, y), z), radius)], color, sides).transformed(matrix(start, aim))


def ball(radius: float, color: Color, at: Vector = (0, 0, 0), sides: int = 8) -> Mesh:
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    profile = [(radius * np.cos(angle), radius * np.sin(angle)) for angle in angles]
    return lathe(profile, color, sides).rotated(p=90).moved(*at)
