"""The shape of the range: where one may walk, what stops a bullet, and what a shot strikes."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import hypot, inf
from typing import Generic, NamedTuple, TypeVar

from attachment_runtime import Shot

T = TypeVar("T")
Point = tuple[float, float, float]
Figure = tuple[float, float, float]
"""A person or a target: x, y, and its size, of which a person's is 1."""

BODY_RADIUS, ARMS_LENGTH = 0.35, 2.2
ZONES = ((0.75, 0.2, 0.7), (1.5, 0.3, 1.0), (1.82, 0.14, 2.0))
"""Legs, body and head: the height of each one's top, half its width, and what it multiplies damage by."""


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class Wall(NamedTuple):
    """A box that stops players and bullets."""

    x: float
    y: float
    width: float
    depth: float
    height: float

    def blocks(self, x: float, y: float) -> bool:
        return abs(x - self.x) < self.width / 2 + BODY_RADIUS and abs(y - self.y) < self.depth / 2 + BODY_RADIUS

    def distance(self, origin: Point, direction: Point) -> float:
        """How many times `direction` a ray goes before it enters, or infinity."""
        enters, leaves = 0.0, inf
        middle, size = (self.x, self.y, self.height / 2), (self.width, self.depth, self.height)
        for start, step, centre, side in zip(origin, direction, middle, size, strict=True):
            near, far = sorted((centre + half - start) / (step or 1e-12) for half in (-side / 2, side / 2))
            enters, leaves = max(enters, near), min(leaves, far)
        return enters if enters <= leaves else inf


@dataclass(frozen=True)
class Area:
    """A part of the range that a player may walk in."""

    x: tuple[float, float]
    y: tuple[float, float]
    start: tuple[float, float] = (0, 0)
    walls: tuple[Wall, ...] = ()

    def allows(self, x: float, y: float) -> bool:
        inside = self.x[0] <= x <= self.x[1] and self.y[0] <= y <= self.y[1]
        return inside and not any(wall.blocks(x, y) for wall in self.walls)

    def clear_for(self, origin: Point, direction: Point) -> float:
        return min((wall.distance(origin, direction) for wall in self.walls), default=inf)


PAD = Area((-9.5, 9.5), (-9.5, -0.3), start=(0, -2))
FIELD = Area((-7.6, 7.6), (2.5, 38), start=(0, 2.5))
_COVER = ((-4, 8, 3, 1, 2), (3.5, 10, 1, 3, 2), (-0.5, 14, 2, 1, 1.1), (-5.5, 16, 1, 2, 1.1), (5.5, 17, 2, 1, 2))
ARENA = Area(  # Each half mirrors the other.
    FIELD.x,
    FIELD.y,
    walls=(
        Wall(0, 20, 3, 2, 2),
        *(Wall(*wall) for wall in _COVER),
        *(Wall(-x, 40 - y, *size) for x, y, *size in _COVER),
    ),
)


@dataclass(frozen=True)
class Hit(Generic[T]):
    """What a shot struck, and how far away."""

    struck: T
    distance: float
    damage: float


def first_hit(shot: Shot, figures: Mapping[T, Figure], area: Area) -> Hit[T] | None:
    """The nearest figure that a shot or a blow strikes before it meets a wall."""
    if not (shot.origin and shot.direction and hypot(*shot.direction[:2]) > 1e-6):
        return None
    length, melee = hypot(*shot.direction), not shot.weapon.gameplay.capacity
    (x, y, z), (east, north, up) = shot.origin, (axis / length for axis in shot.direction)
    reach = min(area.clear_for(shot.origin, (east, north, up)), ARMS_LENGTH if melee else inf)
    hits = []
    for name, (at_x, at_y, size) in figures.items():
        distance = ((at_x - x) * east + (at_y - y) * north) / (east**2 + north**2)
        aside, height = hypot(x + east * distance - at_x, y + north * distance - at_y), z + up * distance
        zone = next((zone for zone in ZONES if 0 <= height < zone[0] * size), None)
        if zone and 0 < distance < reach and aside < zone[1] * size + 0.5 * melee:  # a blade sweeps wide
            hits.append(Hit(name, distance, shot.weapon.stats["damage"] * zone[2]))
    return min(hits, key=lambda hit: hit.distance, default=None)
