"""Which slot is open and which part is being considered. It draws nothing: the screen follows `changed`."""

from collections.abc import Iterable, Iterator

from attachment_runtime.weapons import Build, Candidate, SlotState, compute_stats, explain_stats, resolve_build

from .bench import Bench
from .stat_scale import changes_of, effect, stat_title, with_unit


class Selection:
    def __init__(self, bench: Bench) -> None:
        self.changed = True
        self.explanation = ""
        self.turn_to(bench)

    def turn_to(self, bench: Bench) -> None:
        self.bench, self.path = bench, ""
        self._read(bench.build)

    def follow(self) -> None:
        """Catch up with the player's state, which an edit, the server or a reloaded pack may have changed."""
        if (build := self.bench.build) != self.build or self.bench.catalog.revision != self._revision:
            focus, path = self.focus, self.path
            self._read(build)
            if self.path == path:
                self.point_at(focus)

    @property
    def focused(self) -> Candidate | None:
        return None if self.focus is None else self.choices[self.focus]

    @property
    def shown(self) -> Build:
        """The build with the change that is being considered."""
        if self._slid is not None:
            return self.build.with_position(self.path, self._slid)
        return choice.build if (choice := self._new_choice) and choice.fits else self.build

    @property
    def shown_stats(self) -> dict[str, float]:
        return choice.stats if (choice := self._new_choice) else self.stats

    @property
    def trail(self) -> list[str]:
        """The titles of the open slot's ancestors, then its own."""
        return [state.slot.title for path, state in self.slots.items() if f"{self.path}/".startswith(f"{path}/")]

    @property
    def rail(self) -> tuple[float, float] | None:
        state = self.slots.get(self.path)
        rail = state.slot.rail if state and state.part else None
        return rail if rail and rail[0] < rail[1] else None

    @property
    def position(self) -> float:
        return self._positions.get(self.path, 0.0) if self._slid is None else self._slid

    @property
    def inventory(self) -> Iterator[tuple[str, str]]:
        """Each fitted part's title, and what it does to the stats."""
        for state in self.slots.values():
            if part := state.part:
                changes = changes_of(part, worn=self.build.kind == "body")
                yield part.title, "   ".join(effect(change, self.bench.catalog) for change in changes)

    def titles(self, paths: Iterable[str]) -> list[str]:
        return [part.title for path in paths if path in self.slots and (part := self.slots[path].part)]

    def open(self, path: str) -> None:
        state = self.slots.get(path)
        self.path, self.changed = path, True
        self.focus: int | None = None
        self._slid: float | None = None
        self.choices = self.bench.choices(state) if state else []
        part = state.part if state else None
        self.fitted = next((index for index, choice in enumerate(self.choices) if choice.part is part), 0)

    def step_slot(self, by: int) -> None:
        if paths := list(self.slots):
            self.open(paths[(paths.index(self.path) + by) % len(paths)])

    def point_at(self, index: int | None) -> None:
        self.focus, self.changed = index if index is not None and index < len(self.choices) else None, True

    def step_part(self, by: int) -> None:
        if self.choices:
            self.point_at(((self.fitted if self.focus is None else self.focus) + by) % len(self.choices))

    def slide(self, metres: float) -> None:
        if (rail := self.rail) and (position := max(rail[0], min(rail[1], round(metres, 3)))) != self._slid:
            self._slid, self.changed = position, True

    def commit(self) -> None:
        """Make the change that is being considered. Raises AttachmentError if the rules refuse it."""
        if self._slid is not None:
            build, self._slid, self.changed = self.shown, None, True
            self.bench.apply(build)
        elif choice := self._new_choice:
            self.bench.choose(choice)

    def empty(self) -> None:
        if self.path in self.slots:
            self.bench.empty(self.slots[self.path])

    def explain(self, stat: str | None) -> None:
        """Say which parts made a stat what it is."""
        self.explanation, self.changed = "", True
        if stat in self.stats:
            breakdown = explain_stats(self.build, self.bench.catalog)[stat]
            terms = [
                f"{item.part.title} {effect(item.modifier, self.bench.catalog)}"
                for item in breakdown.contributions
                if item.applied
            ]
            start = f"{stat_title(stat)}: {with_unit(stat, breakdown.base, self.bench.catalog)} bare"
            self.explanation = "  ·  ".join([start, *terms])

    @property
    def _new_choice(self) -> Candidate | None:
        return None if self.focus == self.fitted else self.focused

    def _read(self, build: Build) -> None:
        rules = self.bench.catalog
        resolved = resolve_build(build, rules)
        stats = compute_stats(build, rules)
        self.build, self.title, self._revision = build, resolved.root.title, self.bench.catalog.revision
        self.stats = {stat: stats[stat] for stat in resolved.root.stats}
        self.slots: dict[str, SlotState] = {state.path: state for state in resolved.slots}
        self._positions = {record.path: record.position for record in resolved.parts}
        self.open(self.path if self.path in self.slots else next(iter(self.slots), ""))
