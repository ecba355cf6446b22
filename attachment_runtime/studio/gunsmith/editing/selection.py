"""Which slot or look is open, and which choice is being previewed. It draws nothing: panels redraw on `changed`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import dist
from typing import Any, NamedTuple

from ....builds.build import Build
from ....builds.rules.looks import TOLERANCE
from ....content import AttachmentDefinition, AttachmentError
from ....content.look import ALL_MATERIALS
from ....weapons import BuildProblem, Candidate, SlotState, compute_stats, explain_stats, resolve_build, validate_build
from .editor import BuildEditor
from .looks import LookOption, Surfaces, look_options
from .stats import effect, stat_changes, stat_ranges, with_unit


@dataclass(frozen=True)
class LookChoice:
    """One value for a look. It has those fields of a part's `Candidate` that a card shows."""

    value: Any
    build: Build
    problems: tuple[BuildProblem, ...]
    stats: dict[str, float]
    part: AttachmentDefinition | None
    """The texture."""
    dropped: tuple[str, ...] = ()


Choice = Candidate[Build] | LookChoice


class SliderRange(NamedTuple):
    """The ends of the slider, in metres along a rail or from 0 to 1 for a look."""

    low: float
    high: float
    step: float
    """How far a key moves it."""

    def clamp(self, position: float) -> float:
        return max(self.low, min(self.high, position))


class Selection:
    """The player's place in the screen.

    `path` is the open slot. While looks are edited, `option` is the open look and `path` the part that it is for.
    `choices` are the cards on offer; `fitted` is the index of the one in use, and `focus` of the one under the cursor.
    """

    def __init__(self, editor: BuildEditor) -> None:
        self.changed, self.text = True, editor.text
        self.explanation = ""
        self.option: LookOption | None = None
        self.focus: int | None = None
        self._dragged_to: float | None = None
        self._options: list[LookOption] | None = None
        self._surfaces = Surfaces()
        self.switch_to(editor)

    def switch_to(self, editor: BuildEditor) -> None:
        self.editor, self.path, self.option = editor, "", None
        self._reload()

    def sync(self, surfaces: Surfaces | None = None) -> None:
        """Catch up with the build, which an edit, the server or a reloaded pack may have changed."""
        self._surfaces = surfaces or self._surfaces
        if self._state() != self._last_state:
            focus, row = self.focus, self.row
            self._reload()
            if self.row == row:
                self.set_focus(focus)

    @property
    def row(self) -> str:
        """A key for the open slot or look, which changes when another is opened."""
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
    def previewed(self) -> Build:
        """The build as it would be with the focused choice, or with the slider where it is being dragged."""
        if self._dragged_to is None:
            return choice.build if (choice := self._new_choice) and not choice.problems else self.build
        if self.option:
            return self.option.with_slider_at(self.build, self._dragged_to)
        return self.build.with_position(self.path, self._dragged_to)

    @property
    def previewed_stats(self) -> dict[str, float]:
        return choice.stats if (choice := self._new_choice) else self.stats

    @property
    def breadcrumb(self) -> list[str]:
        """The titles of the open slot's ancestors, then its own."""
        if self.option:
            return [self.text(self.option.owner.title), self.option_title(self.option)]
        above = (state for path, state in self.slots.items() if f"{self.path}/".startswith(f"{path}/"))
        return [self.text.title(state.slot.title) for state in above]

    @property
    def slider(self) -> SliderRange | None:
        if self.option:
            return SliderRange(0, 1, 0.05) if self.option.slides else None
        state = self.slots.get(self.path)
        rail = state.slot.rail if state and state.part else None
        return SliderRange(*rail, 0.005) if rail and rail[0] < rail[1] else None

    @property
    def position(self) -> float:
        if self._dragged_to is not None:
            return self._dragged_to
        if self.option:
            return self.option.position(self.previewed)
        return next((part.position for part in self._resolved.parts if part.path == self.path), 0.0)

    @property
    def effects(self) -> Iterator[tuple[str, str]]:
        """Each fitted part's title, and what it does to the stats."""
        for part in self._resolved.parts:
            changes = stat_changes(part.definition, worn=self.build.kind == "body")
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
        choices, part = self.editor.choices(state) if state else [], state.part if state else None
        fitted = next((index for index, choice in enumerate(choices) if choice.part is part), None)
        self._set_choices(path, None, choices, fitted)

    def open_look(self, option: LookOption) -> None:
        choices, now = [self._look_choice(option, value) for value in option.values], option.value_in(self.build)
        fitted = next((index for index, value in enumerate(option.values) if _same(value, now)), None)
        self._set_choices(option.path, option, choices, fitted)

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
        """Open the next slot or look, or with -1 the previous."""
        if self.option:
            self.open_look(self.options[(self.options.index(self.option) + by) % len(self.options)])
        elif paths := list(self.slots):
            self.open(paths[(paths.index(self.path) + by) % len(paths)])

    def set_focus(self, index: int | None) -> None:
        self.focus, self.changed = index if index is not None and index < len(self.choices) else None, True

    def step_choice(self, by: int) -> None:
        if self.choices:
            self.set_focus((((self.fitted or 0) if self.focus is None else self.focus) + by) % len(self.choices))

    def slide(self, position: float) -> None:
        """Preview a slider position, until `commit`."""
        if (ends := self.slider) and (position := ends.clamp(round(position, 3))) != self._dragged_to:
            self._dragged_to, self.changed = position, True

    def nudge(self, by: int) -> None:
        """Move the slider by steps, and apply that at once."""
        if self.slider:
            self.slide(self.position + by * self.slider.step)
            self.commit()

    def commit(self) -> None:
        """Apply the previewed change. Raises an `AttachmentError` if the rules refuse it."""
        if self._dragged_to is not None:
            build, self._dragged_to, self.focus, self.changed = self.previewed, None, None, True
            self.editor.apply(build)
        elif choice := self._new_choice:
            if choice.problems:
                raise AttachmentError(choice.problems[0].message)
            self.editor.fit(choice.build)

    def remove(self) -> None:
        """Empty the open slot, or reset the open look."""
        self.set_focus(None)
        if self.option:
            self.editor.apply(self.option.set_in(self.build, None))
        elif self.path in self.slots:
            self.editor.apply(self.build.without_part(self.path))

    def explain(self, stat: str | None) -> None:
        """Say which parts made a stat what it is."""
        self.explanation, self.changed = "", True
        if breakdown := explain_stats(self.build, self.rules, held=self.editor.held).get(stat or ""):
            assert stat
            applied = (item for item in breakdown.contributions if item.applied)
            terms = [f"{self.text(item.part.title)} {effect(item.modifier, self.rules)}" for item in applied]
            bare = self.text("{} bare", with_unit(stat, breakdown.base, self.rules))
            self.explanation = "  ·  ".join([f"{self.text.title(stat)}: {bare}", *terms])

    @property
    def _new_choice(self) -> Choice | None:
        """The focused choice, unless that is in use already."""
        return None if self.focus == self.fitted else self.focused

    def _set_choices(self, path: str, option: LookOption | None, choices: Sequence[Choice], fitted: int | None) -> None:
        self.path, self.option, self.choices, self.fitted, self.changed = path, option, choices, fitted, True
        self.focus = self._dragged_to = None

    def _look_choice(self, option: LookOption, value: Any) -> LookChoice:
        build = option.set_in(self.build, value)
        problems = tuple(each for each in validate_build(build, self.rules).problems if each.code == "look")
        return LookChoice(value, build, problems, self.stats, self.rules[value] if isinstance(value, str) else None)

    def _state(self) -> tuple[object, ...]:
        """Everything that the choices depend on."""
        editor, catalog = self.editor, self.editor.catalog
        return editor.key, editor.build, catalog, catalog.revision, editor.spare, editor.held, self._surfaces

    def _reload(self) -> None:
        editor, self._last_state = self.editor, self._state()
        self.build, self.rules, self.spare = editor.build, editor.catalog, editor.spare
        self._resolved = resolve_build(self.build, self.rules, held=editor.held)
        self._options = None
        stats = compute_stats(self.build, self.rules, held=editor.held)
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
