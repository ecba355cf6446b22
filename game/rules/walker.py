"""Moving about the pad. Each player moves themself, and shares where they are."""

from dataclasses import dataclass
from math import atan2, cos, degrees, exp, hypot, radians, sin

from attachment_runtime import WeaponCharComponent, WeaponNetComponent

WALK_SPEED, RUN_SPEED = 1.9, 5.0
PAD_X, PAD_Y = (-9.5, 9.5), (-9.5, -0.3)
PITCH_LIMIT = 60.0
EYE_HEIGHT = 1.58


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def approach(value: float, goal: float, rate: float, dt: float) -> float:
    """Closes the gap by the same share each second, at any frame rate."""
    return goal + (value - goal) * exp(-rate * dt)


def turn_between(start: float, end: float) -> float:
    return (end - start + 180) % 360 - 180


def heading_of(x: float, y: float) -> float:
    return degrees(atan2(-x, y))


def direction_of(heading: float, pitch: float = 0.0) -> tuple[float, float, float]:
    level = cos(radians(pitch))
    return -sin(radians(heading)) * level, cos(radians(heading)) * level, sin(radians(pitch))


@dataclass
class Walker:
    x: float
    y: float
    heading: float = 0.0
    """Never wrapped, so that it can be interpolated."""
    pitch: float = 0.0
    shouldered: bool = False
    _velocity: tuple[float, float] = (0.0, 0.0)

    def step(self, dt: float, course: float, speed: float, facing: float | None = None) -> None:
        """Moves along the heading `course`, turning to `facing` or, without one, the way it goes."""
        east, north, _ = direction_of(course)
        self._velocity = (
            approach(self._velocity[0], east * speed, 12, dt),
            approach(self._velocity[1], north * speed, 12, dt),
        )
        self.x = clamp(self.x + self._velocity[0] * dt, *PAD_X)
        self.y = clamp(self.y + self._velocity[1] * dt, *PAD_Y)
        if facing is not None or speed:
            turn = turn_between(self.heading, course if facing is None else facing)
            self.heading += approach(0, turn, 12 if facing is None else 30, dt)

    def distance_to(self, x: float, y: float) -> float:
        return hypot(x - self.x, y - self.y)

    @classmethod
    def seen(cls, character: WeaponCharComponent) -> "Walker":
        """Where someone else is, smoothed. Another program may have shared anything at all."""
        match character.smoothed("pose"):
            case (x, y, heading, pitch):
                pitch, shouldered = clamp(pitch, -PITCH_LIMIT, PITCH_LIMIT), bool(character.shared.get("shouldered"))
                return cls(clamp(x, *PAD_X), clamp(y, *PAD_Y), heading % 360, pitch, shouldered)
        return cls(0, PAD_Y[0])

    def publish(self, player: WeaponNetComponent) -> None:
        pose = tuple(round(value, 3) for value in (self.x, self.y, self.heading, self.pitch))
        player.share(pose=pose, shouldered=self.shouldered)
