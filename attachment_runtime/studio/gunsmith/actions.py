"""The commands of the bottom bar. Whatever may take time runs in a thread, and reports back in a later frame."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import copykitten

from ...content import AttachmentError
from ...weapons import Build, Optimum
from ..theme import ACCENT
from .editing.selection import Selection
from .editing.stats import Goal, stat_goals, stat_ranges
from .panels.popups import MenuItem

T = TypeVar("T")

SAVES = 6


class Actions:
    """Each command raises AttachmentError with a sentence for the player; so may `update`."""

    def __init__(
        self,
        selection: Selection,
        adopt: Callable[[Build], None],
        say: Callable[..., None],
        ask: Callable[[str, Sequence[MenuItem]], None],
        folder: str | os.PathLike[str] | None,
        goals: Sequence[Goal],
    ) -> None:
        self._selection, self._apply, self._say, self._ask = selection, adopt, say, ask
        self._folder, self._goals, self._text = Path(folder or ""), goals, selection.bench.text
        self._workers = ThreadPoolExecutor(2, "gunsmith")
        self._jobs: list[tuple[Future[Any], Callable[[Any], object]]] = []

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def update(self) -> None:
        for job in [job for job in self._jobs if job[0].done()]:
            self._jobs.remove(job)
            job[1](job[0].result())

    def forget(self) -> None:
        """Results still to come are dropped. A save still completes."""
        self._jobs.clear()

    def destroy(self) -> None:
        self._workers.shutdown(wait=False)

    def undo(self) -> None:
        self._selection.bench.undo()

    def randomise(self) -> None:
        self._selection.bench.randomise()

    def optimise(self) -> None:
        """Offers the game's goals that weigh only stats of this build, or else the pack's."""
        root, rules, text = self._selection.bench.build.root, self._selection.bench.catalog, self._text
        goals = [goal for goal in self._goals if goal.weights.keys() <= stat_ranges(root, rules).keys()]
        if not (goals := goals or stat_goals(root, rules)):
            raise AttachmentError("No part changes a stat.")
        items = [
            MenuItem(text.title(goal.title), text(goal.description), partial(self._optimise, goal)) for goal in goals
        ]
        self._ask(text("Optimise for"), items)

    def save(self) -> None:
        items = [self._describe(path)._replace(command=partial(self._save, path)) for path in self._saves]
        self._ask(self._text("Save to"), items)

    def load(self) -> None:
        self._ask(self._text("Load"), [self._describe(path) for path in self._saves])

    def copy(self) -> None:
        code = self._selection.bench.build.to_share_code()

        def work() -> None:
            try:
                copykitten.copy(code)
            except copykitten.CopykittenError:
                raise AttachmentError(self._text("There is no clipboard. The share code is {}", code)) from None

        self._start(work, lambda _: self._say(self._text("Copied {}", code)))

    def paste(self) -> None:
        def work() -> Build:
            try:
                return Build.from_share_code(copykitten.paste())
            except copykitten.CopykittenError:
                raise AttachmentError("The clipboard holds no text. Copy a share code first.") from None

        self._start(work, partial(self._adopt, self._text("Pasted.")))

    @property
    def _saves(self) -> list[Path]:
        return [self._folder / f"{self._selection.bench.tab}-{number}.json" for number in range(1, SAVES + 1)]

    def _describe(self, path: Path) -> MenuItem:
        number = path.stem.rpartition("-")[2]
        if not path.exists():
            return MenuItem(f"{number}   {self._text('Empty')}", "", None)
        try:
            build = Build.load(path)
        except AttachmentError as error:
            return MenuItem(f"{number}   {self._text('Damaged file')}", error.problems[0].message, None)
        rules = self._selection.bench.catalog
        weapon, *parts = (
            self._text(found.title) if (found := rules.get(name)) else name
            for name in (build.root, *build.parts.values())
        )
        load = partial(self._adopt, self._text("Loaded slot {}.", number), build)
        return MenuItem(f"{number}   {weapon}", ", ".join(parts), load)

    def _save(self, path: Path) -> None:
        self._start(partial(self._selection.bench.build.save, path), lambda _: self._say(self._text("Saved.")))

    def _optimise(self, goal: Goal) -> None:
        bench, key = self._selection.bench, self._selection.bench.key

        def finish(best: Optimum) -> None:
            if key in bench.builds and bench.builds[key].root == best.build.root:  # the player may have moved on
                verdict = "{}: the best there is." if best.proven else "{}: the best found in the time allowed."
                self._say(self._text(verdict, self._text.title(goal.title)))
                bench.turn_to(key)
                bench.refit(best.build)

        self._say(self._text("Searching…"), ACCENT)
        self._start(bench.search(goal), finish)

    def _adopt(self, message: str, build: Build) -> None:
        self._say(message)  # First, so that a refusal replaces it.
        self._apply(build)

    def _start(self, work: Callable[[], T], finish: Callable[[T], object]) -> None:
        self._jobs.append((self._workers.submit(work), finish))
