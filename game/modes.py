"""What the player is doing: practice, a drill, a skirmish or a walk in the town. Each says what goes on the screen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import dist
from statistics import median
from typing import Any

from attachment_runtime import WeaponActor, WeaponSubsystem
from attachment_runtime.weapons import Loot

from .rules import loadout
from .rules.drills import COURSES, MEDALS, PRACTICE, TIME_LIMIT, Course, Drill
from .rules.field import FIELD, PAD, Point
from .rules.saves import Saves
from .rules.shooter import Shooter
from .rules.skirmish import KILLS_TO_WIN, PICK_UP_REACH, is_down, is_fighting, on_the_ground

Row = tuple[str, ...]
"""A key and what it does, and perhaps a figure on the right. One text alone spans the row."""
SKIRMISH = "Skirmish"
TOWNSFOLK, MOST_TOWNSFOLK = 200, 2000
COURSE_KEYS = dict(zip("6789", COURSES, strict=True))


@dataclass
class Screen:
    """The texts that a mode wants the HUD to show in this frame."""

    status: str = ""
    corner: Sequence[Row] = ()
    card: Sequence[Row] = ()
    signs: dict[object, tuple[str, Point]] = field(default_factory=dict)
    """Texts that float in the world."""


class Mode:
    """One of the things that the player can be doing. Exactly one is active."""

    drill: Drill | None = None
    """The drill whose targets are on the field, if any."""
    busy = False
    """Whether a clock is running, so that no other mode or screen may open."""
    people = 0
    """How many townsfolk walk the field."""

    def update(self, dt: float) -> Screen:
        raise NotImplementedError

    def confirm(self) -> None:
        """The player has pressed Enter."""

    def take(self) -> None:
        """The player has pressed E."""

    def leave(self) -> None:
        """Another mode is about to begin."""


class Practice(Mode):
    """Free shooting on the range, with no clock."""

    drill: Drill

    def __init__(self, shooter: Shooter, saves: Saves) -> None:
        self.drill, self._shooter, self._saves = Drill(PRACTICE, shooter), shooter, saves

    def update(self, dt: float) -> Screen:
        if self._shooter.area is not PAD:
            self._shooter.enter(PAD)
        self.drill.update(dt)
        rows: list[Row] = [("Win gold in every drill",)]
        for key, course in COURSE_KEYS.items():
            best = self._saves.best.get(course.title)
            rows.append((key, course.title, "" if best is None else f"{course.medal(best)}  {best:.1f} s"))
        won = self._saves.best.get(SKIRMISH)
        return Screen(corner=[*rows, ("0", SKIRMISH, "" if won is None else f"Won in {won:.0f} s"), ("T", "The town")])


class Trial(Mode):
    """A briefing, the drill itself, and the result, which is the briefing for another try."""

    drill: Drill

    def __init__(self, course: Course, shooter: Shooter, saves: Saves) -> None:
        self._course, self._shooter, self._saves = course, shooter, saves
        self._card: list[Row] = [(course.title,), (course.task,), (course.advice,)]
        self._reset()

    def confirm(self) -> None:
        self._reset()
        self.busy = True
        self._shooter.player.send("resupply")

    def update(self, dt: float) -> Screen:
        drill, course = self.drill, self._course
        if self.busy:
            drill.update(dt)
            if drill.over:
                self._finish()
        if not self.busy:
            medals = "  ·  ".join(f"{medal} {course.par * times:.0f} s" for medal, times in MEDALS.items())
            best = f"  ·  Your best {self._saves.best[course.title]:.1f} s" if course.title in self._saves.best else ""
            keys = [("Enter", "Start"), ("G", "Gunsmith"), ("Esc", "Back to practice")]
            return Screen(card=[*self._card, (medals + best,), *keys])
        penalty, left = f" + {drill.penalty:.1f}" if drill.penalty else "", drill.left
        above = left[0].x, left[0].y, course.size * (2 if left[0].standing else 0.5) + 0.02 * drill.distance_to(left[0])
        screen = Screen(f"{drill.clock:.1f}{penalty} s  ·  {len(left)} left")
        if self._shooter.zoom < 2:  # It would not line up with a scope's picture.
            screen.signs["next"] = "▼", above
        return screen

    def _reset(self) -> None:
        self._shooter.enter(self._course.area)
        self.drill = Drill(self._course, self._shooter)

    def _finish(self) -> None:
        drill, course, self.busy = self.drill, self._course, False
        verdict = f"Out of time after {TIME_LIMIT:.0f} s"
        if not drill.left:
            record = "Your best yet" * self._saves.keep_time(course.title, round(drill.score, 2))
            verdict = "  ·  ".join(filter(None, (f"{drill.score:.1f} s", course.medal(drill.score), record)))
        tally = f"{course.title}: {drill.hits} of {drill.shots} shots hit, with {drill.penalty:.1f} s of penalties."
        self._card = [(verdict,), (tally,), (course.advice,)]


class Fight(Mode):
    """The player's side of a skirmish. The server says when they are in it, and when it is won."""

    def __init__(self, shooter: Shooter, weapons: WeaponSubsystem, saves: Saves) -> None:
        self._shooter, self._me, self._weapons, self._saves = shooter, shooter.player, weapons, saves
        self._clock, self._title = 0.0, SKIRMISH
        self._stop_hearing = self._me.on_told.connect(self._hear)

    def confirm(self) -> None:
        if not self.busy:
            self._saves.keep_loadout(self._me)
            self._clock, self.busy = 0.0, True
            self._me.send("skirmish", True)

    def leave(self) -> None:
        self._stop_hearing()
        self._me.send("skirmish", False)

    def take(self) -> None:
        if thing := self._within_reach():
            loadout.take(self._me, thing, self._weapons.catalog)

    def update(self, dt: float) -> Screen:
        if not self.busy:
            task = f"Everyone against everyone: the first to fell {KILLS_TO_WIN} wins."
            advice = "Armour softens every hit, but slows you. The fallen drop their gear: E takes it."
            keys = [("Enter", "Join"), ("Tab", "Wardrobe"), ("Esc", "Back to practice")]
            return Screen(card=[(self._title,), (task,), (advice,), *keys])
        self._clock += dt
        fighters = sorted(
            filter(is_fighting, self._weapons.characters.values()), key=lambda each: -each.shared["kills"]
        )
        scores = [("▶" * (each.id == self._me.id), each.name, str(each.shared["kills"])) for each in fighters[:8]]
        screen = Screen(f"{self._clock:.0f} s", [(f"First to {KILLS_TO_WIN}",), *scores])
        if is_down(self._me.character):
            screen.card = [("You are down",), ("You will be back in a moment, with the gear that you came with.",)]
            return screen
        within_reach = self._within_reach()
        for thing, (x, y, _) in on_the_ground(self._weapons).items():
            name = thing.item.root if isinstance(thing, Loot) else thing.build.weapon if thing.build else ""
            if thing is within_reach:
                screen.status += f"  ·  E takes the {self._weapons.catalog[name].name}"
            elif dist((x, y), (self._shooter.x, self._shooter.y)) < 8:
                screen.signs[thing] = "▼", (x, y, 0.4)
        return screen

    def _within_reach(self) -> WeaponActor | Loot | None:
        here = self._shooter.x, self._shooter.y
        near = {thing: dist(at[:2], here) for thing, at in on_the_ground(self._weapons).items()}
        return min((thing for thing in near if near[thing] < PICK_UP_REACH), key=near.__getitem__, default=None)

    def _hear(self, kind: str, value: Any) -> None:
        if kind == "won":
            self.busy, self._title = False, f"{value[1]} has won"
            if value[0] == self._me.id:
                record = "  ·  Your best yet" * self._saves.keep_time(SKIRMISH, round(self._clock, 2))
                self._title = f"You have won, in {self._clock:.0f} s{record}"
            self._shooter.enter(PAD)


class Town(Mode):
    """A walk through a crowd of dressed characters, with the frame time on screen."""

    def __init__(self, shooter: Shooter, frame_times: Sequence[float], people: int = TOWNSFOLK) -> None:
        self.people, self._frame_times = people, frame_times
        self._screen, self._shown_for = Screen(), 1.0
        shooter.enter(FIELD)

    def confirm(self) -> None:
        self.people = min(2 * self.people, MOST_TOWNSFOLK)

    def update(self, dt: float) -> Screen:
        self._shown_for += dt
        if self._shown_for > 0.5 and self._frame_times:  # slowly enough to read
            typical, worst = median(self._frame_times), max(self._frame_times)
            rows = [
                ("The town",),
                ("People", "", str(self.people)),
                ("A frame", "", f"{typical * 1000:.1f} ms, {1 / typical:.0f} fps"),
                ("Worst", "", f"{worst * 1000:.1f} ms"),
                ("Enter", "Twice as many"),
                ("Esc", "Back to practice"),
            ]
            self._screen, self._shown_for = Screen(corner=rows), 0.0
        return self._screen
