"""Moving and aiming, and what a build's stats do to both. People and bots go through the same code."""

from math import atan2, cos, degrees, exp, hypot, radians, sin, sqrt, tau
from random import Random
from typing import Any, NamedTuple

from attachment_runtime import Shot, WeaponCharComponent, WeaponNetComponent, WeaponSubsystem

from .field import ARENA, FIELD, PAD, Area, Point, clamp

WALK_SPEED, RUN_SPEED = 2.4, 5.6
PITCH_LIMIT = 60.0
EYE_HEIGHT = 1.66
SLOWING = 0.015  # The share of speed that each kilogram costs.
KICK = 0.022  # Degrees of climb for each point of recoil.
AIMED_SPREAD = 0.3  # Times the weapon's spread.
UNWIELDY = 16  # From the hip, degrees of spread for each second of aim time.


def approach(value: float, goal: float, rate: float, dt: float) -> float:
    """Closes the gap by the same share each second, at any frame rate."""
    return goal + (value - goal) * exp(-rate * dt)


def turn_between(start: float, end: float) -> float:
    return (end - start + 180) % 360 - 180


def heading_of(x: float, y: float) -> float:
    return degrees(atan2(-x, y))


def direction_of(heading: float, pitch: float = 0.0) -> Point:
    level = cos(radians(pitch))
    return -sin(radians(heading)) * level, cos(radians(heading)) * level, sin(radians(pitch))


class Pose(NamedTuple):
    x: float
    y: float
    heading: float = 0.0
    """Never wrapped, so that it can be interpolated."""
    pitch: float = 0.0

    @classmethod
    def seen(cls, character: WeaponCharComponent, at: float | None = None) -> "Pose":
        """Where someone is on screen, or was at a shot's `seen_at`. Another program may have shared anything at all."""
        match character.smoothed("pose", at):
            case (x, y, heading, pitch):
                y, pitch = clamp(y, PAD.y[0], FIELD.y[1]), clamp(pitch, -PITCH_LIMIT, PITCH_LIMIT)
                return cls(clamp(x, *PAD.x), y, heading % 360, pitch)
        return cls(0, PAD.y[0])


class Shooter:
    """A player's own movement and aim. Each moves themself, and shares where they are."""

    def __init__(self, player: WeaponNetComponent, weapons: WeaponSubsystem, random: Random) -> None:
        self.player, self.character, self.random = player, player.character, random
        self.heading = self.pitch = 0.0
        self.aimed = 0.0
        """From 0 at the hip to 1 at the sights."""
        self.beside = 0.0
        """How far to the right of the head the line of sight passes, for a camera over the shoulder."""
        self.enter(PAD)
        player.ray = self._ray
        player.on_told.connect(self._hear)
        self.stop = weapons.on_shot.connect(self._recoil)

    @property
    def pose(self) -> Pose:
        return Pose(self.x, self.y, self.heading, clamp(self.pitch + self._climb, -PITCH_LIMIT, PITCH_LIMIT))

    @property
    def eye(self) -> Point:
        east, north, _ = direction_of(self.heading - 90)
        return self.x + east * self.beside, self.y + north * self.beside, EYE_HEIGHT

    @property
    def load(self) -> float:
        """The kilograms that are worn and held."""
        return self.character.stats["weight"] + self._stat("weight")

    @property
    def spread(self) -> float:
        """The width of the cone that a shot falls in, in degrees."""
        from_the_hip = self._stat("spread") + UNWIELDY * self._stat("aim_time") + self._climb / 2
        return from_the_hip + (AIMED_SPREAD * self._stat("spread") - from_the_hip) * self.aimed

    @property
    def zoom(self) -> float:
        weapon = self.character.active
        return 1 + (self._stat("zoom") - 1) * self.aimed if weapon and weapon.gameplay.sight == "optic" else 1

    def enter(self, area: Area, at: tuple[float, float] | None = None, heading: float = 0) -> None:
        self.area, (self.x, self.y) = area, at or area.start
        self.heading += turn_between(self.heading, heading)
        self.pitch = self._climb = self._east = self._north = 0.0

    def turn(self, left: float, up: float) -> None:
        self.heading += left
        self.pitch = clamp(self.pitch + up, -PITCH_LIMIT, PITCH_LIMIT)

    def bearing(self, x: float, y: float, z: float) -> tuple[float, float]:
        """The turn to the left and up that would bring a point into the sights."""
        east, north = x - self.eye[0], y - self.eye[1]
        pitch = degrees(atan2(z - EYE_HEIGHT, hypot(east, north)))
        return turn_between(self.heading, heading_of(east, north)), pitch - self.pose.pitch

    def update(self, dt: float, course: float | None = None, run: bool = False) -> None:
        """`course` is the heading to move along, or None to stand."""
        character = self.character
        aiming = character.aiming and character.phase == "ready" and not character.reloading
        self.aimed = clamp(self.aimed + (dt if aiming else -dt) / (self._stat("aim_time") or 0.2), 0, 1)
        self._climb = approach(self._climb, 0, 4, dt)

        speed = RUN_SPEED if run and not (character.aiming or character.reloading) else WALK_SPEED
        speed *= (1 - SLOWING * self.load) * (course is not None and character.shared.get("health") != 0)
        east, north, _ = direction_of(course or 0)
        self._east, self._north = (
            approach(self._east, east * speed, 12, dt),
            approach(self._north, north * speed, 12, dt),
        )
        if self.area.allows(x := self.x + self._east * dt, self.y):  # one axis at a time, to slide along a wall
            self.x = x
        if self.area.allows(self.x, y := self.y + self._north * dt):
            self.y = y
        self.player.share(pose=tuple(round(float(value), 3) for value in self.pose))

    def _stat(self, name: str) -> float:
        return weapon.stats.get(name, 0) if (weapon := self.character.active) else 0

    def _ray(self) -> tuple[Point, Point]:
        off_centre, angle = self.spread / 2 * sqrt(self.random.random()), self.random.uniform(0, tau)
        return self.eye, direction_of(self.heading + off_centre * cos(angle), self.pose.pitch + off_centre * sin(angle))

    def _recoil(self, shot: Shot) -> None:
        """Most of the kick settles by itself; the rest has to be pulled back."""
        if shot.character is self.character:
            kick = shot.weapon.stats["recoil"] * KICK
            self._climb += kick * 0.8
            self.turn(self.random.uniform(-0.25, 0.25) * kick, kick * 0.2)

    def _hear(self, kind: str, value: Any) -> None:
        if kind == "spawn":
            self.enter(ARENA, (value[0], value[1]), heading_of(-value[0], 20 - value[1]))
