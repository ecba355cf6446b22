"""Which slot or look is open and which choice is being considered. It draws nothing: the screen follows `changed`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import dist
from typing import Any, NamedTuple

from ....builds.build import Build
from ....builds.rules.looks import TOLERANCE
from ....content import AttachmentDefinition, AttachmentError
from ....content.look import ALL_MATERIALS
from ....weapons import BuildProblem, Candidate, SlotState, compute_stats, explain_stats, resolve_build, validate_build
from .bench import Bench
from .looks import LookOption, Surfaces, look_options
from .stats import changes_of, effect, stat_ranges, with_unit


@dataclass(frozen=True)
class LookChoice:
    """One value for a look, with as much of a `Candidate` as a card needs."""

    value: Any
    build: Build
    problems: tuple[BuildProblem, ...]
    stats: dict[str, float]
    part: AttachmentDefinition | None
    """The texture."""
    dropped: tuple[str, ...] = ()


Choice = Candidate[Build] | LookChoice


class Slider(NamedTuple):
    low: float
    high: float
    step: float
    """How far a key moves it."""


class Selection:
    """`path` is the open slot. While looks are edited, `option` is the open look and `path` the part that it is for."""

    def __init__(self, bench: Bench) -> None:
        self.changed, self.text = True, bench.text
        self.explanation = ""
        self.option: LookOption | None = None
        self.focus: int | None = None
        self._slid: float | None = None
        self._options: list[LookOption] | None = None
        self._surfaces = Surfaces()
        self.turn_to(bench)

    def turn_to(self, bench: Bench) -> None:
        self.bench, self.path, self.option = bench, "", None
        self._read()

    def follow(self, surfaces: Surfaces | None = None) -> None:
        """Catch up with the build, which an edit, the server or a reloaded pack may have changed."""
        self._surfaces = surfaces or self._surfaces
        if self._state() != self._seen:
            focus, row = self.focus, self.row
            self._read()
            if self.row == row:
                self.point_at(focus)

    @property
    def row(self) -> str:
        """Tells the open slot or look from the others."""
        return self.option.key if self.option else self.path

    @property
    def options(self) -> list[LookOption]:
        if self._options is None:
            self._options = list(look_options(self.build, self._resolved, self._surfaces, self.rules))
        return self._options

    @property
    def focused(self) -> Choice | None:
        return None if self.focus is None else self.choices[self.focus]

    @property
    def shown(self) -> Build:
        """The build with the change that is being considered."""
        if self._slid is None:
            return choice.build if (choice := self._new_choice) and not choice.problems else self.build
        if self.option:
            return self.option.slid(self.build, self._slid)
        return self.build.with_position(self.path, self._slid)

    @property
    def shown_stats(self) -> dict[str, float]:
        return choice.stats if (choice := self._new_choice) else self.stats

    @property
    def trail(self) -> list[str]:
        """The titles of the open slot's ancestors, then its own."""
        if self.option:
            return [self.text(self.option.owner.title), self.option_title(self.option)]
        above = (state for path, state in self.slots.items() if f"{self.path}/".startswith(f"{path}/"))
        return [self.text.title(state.slot.title) for state in above]

    @property
    def slider(self) -> Slider | None:
        if self.option:
            return Slider(0, 1, 0.05) if self.option.slides else None
        state = self.slots.get(self.path)
        rail = state.slot.rail if state and state.part else None
        return Slider(*rail, 0.005) if rail and rail[0] < rail[1] else None

    @property
    def position(self) -> float:
        if self._slid is not None:
            return self._slid
        if self.option:
            return self.option.position(self.shown)
        return next((part.position for part in self._resolved.parts if part.path == self.path), 0.0)

    @property
    def effects(self) -> Iterator[tuple[str, str]]:
        """Each fitted part's title, and what it does to the stats."""
        for part in self._resolved.parts:
            changes = changes_of(part.definition, worn=self.build.kind == "body")
            yield self.text(part.definition.title), "   ".join(effect(change, self.rules) for change in changes)

    def titles(self, paths: Iterable[str]) -> list[str]:
        return [self.text(part.title) for path in paths if path in self.slots and (part := self.slots[path].part)]

    def option_title(self, option: LookOption) -> str:
        """Materials' names are seldom meant for players, so they are shown only where they tell looks apart."""
        if option.table == "morphs":
            return self.text.title(option.name)
        kind = self.text("Colour" if option.table == "colors" else "Pattern")
        alike = [other for other in self.options if other.table == option.table]
        alone = sum(other.path == option.path for other in alike) == 1
        if option.table == "colors" and not option.path and self.build.kind == "body":  # such as "Skin"
            alone = not option.owner.dyes and len({other.name for other in alike}) == 1
        if alone or option.name == ALL_MATERIALS:
            return kind
        return self.text.title(option.name) if option.table == "colors" else f"{kind}: {self.text.title(option.name)}"

    def open(self, path: str) -> None:
        state = self.slots.get(path)
        choices, part = self.bench.choices(state) if state else [], state.part if state else None
        self._offer(path, None, choices, next((n for n, choice in enumerate(choices) if choice.part is part), None))

    def open_look(self, option: LookOption) -> None:
        choices, now = [self._look_choice(option, value) for value in option.values], option.value_in(self.build)
        fitted = next((index for index, value in enumerate(option.values) if _same(value, now)), None)
        self._offer(option.path, option, choices, fitted)

    def pick(self, path: str) -> None:
        """Open a slot or, while looks are edited, its part's first look if it has one."""
        option = next((option for option in self.options if option.path == path), None) if self.option else None
        self.open_look(option) if option else self.open(path)

    def toggle_looks(self) -> None:
        if self.option:
            self.open(self.path or next(iter(self.slots), ""))
        elif self.options:
            self.open_look(self.options[0])
        else:
            raise AttachmentError("This has no looks to change.")

    def step_row(self, by: int) -> None:
        if self.option:
            self.open_look(self.options[(self.options.index(self.option) + by) % len(self.options)])
        elif paths := list(self.slots):
            self.open(paths[(paths.index(self.path) + by) % len(paths)])

    def point_at(self, index: int | None) -> None:
        self.focus, self.changed = index if index is not None and index < len(self.choices) else None, True

    def step_choice(self, by: int) -> None:
        if self.choices:
            self.point_at((((self.fitted or 0) if self.focus is None else self.focus) + by) % len(self.choices))

    def slide(self, position: float) -> None:
        if (ends := self.slider) and (position := max(ends.low, min(ends.high, round(position, 3)))) != self._slid:
            self._slid, self.changed = position, True

    def nudge(self, by: int) -> None:
        if self.slider:
            self.slide(self.position + by * self.slider.step)
            self.commit()

    def commit(self) -> None:
        """Make the change that is being considered. Raises AttachmentError if the rules refuse it."""
        if self._slid is not None:
            build, self._slid, self.focus, self.changed = self.shown, None, None, True
            self.bench.apply(build)
        elif choice := self._new_choice:
            if choice.problems:
                raise AttachmentError(choice.problems[0].message)
            self.bench.fit(choice.build)

    def empty(self) -> None:
        self.point_at(None)
        if self.option:
            self.bench.apply(self.option.set_in(self.build, None))
        elif self.path in self.slots:
            self.bench.apply(self.build.without_part(self.path))

    def explain(self, stat: str | None) -> None:
        """Say which parts made a stat what it is."""
        self.explanation, self.changed = "", True
        if breakdown := explain_stats(self.build, self.rules, held=self.bench.held).get(stat or ""):
            assert stat
            applied = (item for item in breakdown.contributions if item.applied)
            terms = [f"{self.text(item.part.title)} {effect(item.modifier, self.rules)}" for item in applied]
            bare = self.text("{} bare", with_unit(stat, breakdown.base, self.rules))
            self.explanation = "  ·  ".join([f"{self.text.title(stat)}: {bare}", *terms])

    @property
    def _new_choice(self) -> Choice | None:
        return None if self.focus == self.fitted else self.focused

    def _offer(self, path: str, option: LookOption | None, choices: Sequence[Choice], fitted: int | None) -> None:
        self.path, self.option, self.choices, self.fitted, self.changed = path, option, choices, fitted, True
        self.focus = self._slid = None

    def _look_choice(self, option: LookOption, value: Any) -> LookChoice:
        build = option.set_in(self.build, value)
        problems = tuple(each for each in validate_build(build, self.rules).problems if each.code == "look")
        return LookChoice(value, build, problems, self.stats, self.rules[value] if isinstance(value, str) else None)

    def _state(self) -> tuple[object, ...]:
        bench = self.bench
        return bench.key, bench.build, bench.catalog, bench.catalog.revision, bench.spare, bench.held, self._surfaces

    def _read(self) -> None:
        bench, self._seen = self.bench, self._state()
        self.build, self.rules, self.spare = bench.build, bench.catalog, bench.spare
        self._resolved = resolve_build(self.build, self.rules, held=bench.held)
        self._options = None
        stats = compute_stats(self.build, self.rules, held=bench.held)
        self.title = self.text(self._resolved.root.title)
        self.stats = {stat: stats.get(stat, 0) for stat in stat_ranges(self.build.root, self.rules)}
        self.slots: dict[str, SlotState] = {state.path: state for state in self._resolved.slots}
        if self.option and self.options:
            self.open_look(next((each for each in self.options if each.key == self.row), self.options[0]))
        else:
            self.open(self.path if self.path in self.slots else next(iter(self.slots), ""))


def _same(value: Any, other: Any) -> bool:
    if isinstance(value, tuple) and isinstance(other, tuple):
        return dist(value[:3], other[:3]) <= TOLERANCE
    return bool(value == other)
