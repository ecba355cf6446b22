"""Drills against the clock. Each suits a different build. They run on the player's machine, not on a server."""

from dataclasses import dataclass
from math import hypot, inf

from attachment_runtime import LightFragment, Shot, WeaponActor

from .field import FIELD, PAD, Area, Hit, first_hit
from .shooter import Shooter

TIME_LIMIT = 60.0
QUIET_ENOUGH = 135  # Decibels.
STANDS_AGAIN = 2.5  # Seconds, in practice.
MEDALS = {"Gold": 1.0, "Silver": 1.35, "Bronze": 1.9}  # Times a course's par.


@dataclass(frozen=True)
class Course:
    """The layout and the rules of one drill."""

    title: str
    task: str
    advice: str
    area: Area
    targets: int
    depth: tuple[float, float]
    """The y of the nearest target and of the farthest."""
    width: float = 13
    par: float = inf
    toughness: float = 35
    size: float = 1.0
    notice: float = inf
    """A target stands up when the player comes this near."""
    dark: bool = False
    """Whether it is night. A weapon's light then also raises the targets that it reaches."""
    miss_cost: float = 0.0
    noise_cost: float = 0.0
    """Seconds for each decibel by which a shot is too loud."""

    def medal(self, score: float) -> str:
        return next((medal for medal, times in MEDALS.items() if score <= self.par * times), "")


PRACTICE = Course("Practice", "", "", PAD, 9, (8, 35), toughness=1)
CLOSE = Course(
    "Close and quick",
    "Run down the field, holding Shift. Targets stand up as you come near.",
    "Travel light, and fire from the hip with something handy.",
    *(FIELD, 12, (8, 37)),
    width=7,
    par=15,
    size=0.7,
    notice=7,
)
FAR = Course(
    "Far and precise",
    "Fell the small targets by the far wall. A miss costs a second.",
    "Take a strong scope and a heavy round.",
    *(PAD, 6, (34, 39)),
    par=14,
    toughness=55,
    size=0.35,
    miss_cost=1,
)
DARK = Course(
    "In the dark",
    "Targets stand up only in your beam, or when you all but touch them.",
    "L fits a light and F switches it. The torch in the ring mount reaches farthest.",
    *(FIELD, 8, (12, 36)),
    par=11,
    notice=2,
    dark=True,
)
QUIET = Course(
    "Without a sound",
    f"Fell the sentries. Each shot over {QUIET_ENOUGH} dB costs time: the louder, the more.",
    "M changes the muzzle. A blade makes no noise at all.",
    *(FIELD, 8, (9, 26)),
    par=13,
    noise_cost=0.06,
)
COURSES = CLOSE, FAR, DARK, QUIET


@dataclass(eq=False)
class Target:
    """One target of a drill, and the state that it is in."""

    x: float
    y: float
    health: float
    standing: bool = False
    fell_at: float = inf


def beam_of(weapon: WeaponActor | None, shooter: Shooter) -> float:
    """How many metres the weapon's light reaches, if it is on."""
    if not (weapon and weapon.gameplay.toggles.get("Light")):
        return 0
    fragments = (child for part in weapon.parts for mesh in part.definition.fragments for child in mesh.children)
    return max(each.range for each in fragments if isinstance(each, LightFragment) and not each.flash)


class Drill:
    """One attempt. A course's targets are always in the same places, so that times compare."""

    def __init__(self, course: Course, shooter: Shooter) -> None:
        self.course, self._shooter = course, shooter
        self.clock = self.penalty = 0.0
        self.shots = self.hits = 0
        (near, far), last = course.depth, course.targets - 1
        self.targets = [  # Each is five lanes from the last, so that none hides another.
            Target(
                course.width * (number * 5 % course.targets / last - 0.5),
                near + (far - near) * number / last,
                course.toughness,
            )
            for number in range(course.targets)
        ]

    @property
    def left(self) -> list[Target]:
        """The targets that have yet to fall, nearest first."""
        return sorted((target for target in self.targets if target.health > 0), key=self.distance_to)

    @property
    def score(self) -> float:
        """In seconds: the lower, the better."""
        return self.clock + self.penalty

    @property
    def over(self) -> bool:
        return self.course is not PRACTICE and (self.clock >= TIME_LIMIT or not self.left)

    def distance_to(self, target: Target) -> float:
        return hypot(target.x - self._shooter.x, target.y - self._shooter.y)

    def update(self, dt: float) -> None:
        if self.over:
            return
        self.clock += dt
        beam = beam_of(self._shooter.character.active, self._shooter) if self.course.dark else 0
        for target in self.targets:
            if self.course is PRACTICE and self.clock > target.fell_at + STANDS_AGAIN:
                target.health, target.fell_at = PRACTICE.toughness, inf
            if target.health > 0 and not target.standing:
                lit = abs(self._shooter.bearing(target.x, target.y, 1)[0]) < 12
                target.standing = self.distance_to(target) < max(self.course.notice, beam * lit)

    def judge(self, shot: Shot) -> Hit[Target] | None:
        """In practice anyone's shots count, and in a drill only the player's."""
        course = self.course
        if self.over or not (course is PRACTICE or shot.character is self._shooter.character):
            return None
        hit = first_hit(shot, {each: (each.x, each.y, course.size) for each in self.targets if each.standing}, FIELD)
        self.shots, self.hits = self.shots + 1, self.hits + bool(hit)
        self.penalty += course.noise_cost * max(0, shot.weapon.stats.get("loudness", 0) - QUIET_ENOUGH)
        if hit is None:
            self.penalty += course.miss_cost
            return None
        hit.struck.health -= hit.damage
        if hit.struck.health <= 0:
            hit.struck.standing, hit.struck.fell_at = False, self.clock
        return hit
