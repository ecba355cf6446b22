"""The bottom bar's slow commands: optimise, save, load, copy and paste. They run in threads, and finish in `update`."""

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
    """A command that cannot be done raises an `AttachmentError` with a sentence for the player, at once or in `update`.

    `adopt` applies a whole build, `say` shows a message, and `folder` holds the saves.
    """

    def __init__(
        self,
        selection: Selection,
        adopt: Callable[[Build], None],
        say: Callable[..., None],
        show_menu: Callable[[str, Sequence[MenuItem]], None],
        folder: str | os.PathLike[str] | None,
        goals: Sequence[Goal],
    ) -> None:
        self._selection, self._apply, self._say, self._show_menu = selection, adopt, say, show_menu
        self._folder, self._goals, self._text = Path(folder or ""), goals, selection.editor.text
        self._workers = ThreadPoolExecutor(2, "gunsmith")
        self._jobs: list[tuple[Future[Any], Callable[[Any], object]]] = []

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def update(self) -> None:
        """Apply the results of the threads that have finished. Call it in each frame."""
        for job in [job for job in self._jobs if job[0].done()]:
            self._jobs.remove(job)
            job[1](job[0].result())

    def forget(self) -> None:
        """Drop the results that are still to come. A save that has begun is still written."""
        self._jobs.clear()

    def destroy(self) -> None:
        self._workers.shutdown(wait=False)

    def optimise(self) -> None:
        """Show a menu of the game's goals that apply to this build's stats, or else of one goal for each stat."""
        root, rules, text = self._selection.editor.build.root, self._selection.editor.catalog, self._text
        goals = [goal for goal in self._goals if goal.weights.keys() <= stat_ranges(root, rules).keys()]
        if not (goals := goals or stat_goals(root, rules)):
            raise AttachmentError("No part changes a stat.")
        items = [
            MenuItem(text.title(goal.title), text(goal.description), partial(self._optimise, goal)) for goal in goals
        ]
        self._show_menu(text("Optimise for"), items)

    def save(self) -> None:
        items = [self._describe(path)._replace(command=partial(self._save, path)) for path in self._saves]
        self._show_menu(self._text("Save to"), items)

    def load(self) -> None:
        self._show_menu(self._text("Load"), [self._describe(path) for path in self._saves])

    def copy(self) -> None:
        code = self._selection.editor.build.to_share_code()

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
        return [self._folder / f"{self._selection.editor.tab}-{number}.json" for number in range(1, SAVES + 1)]

    def _describe(self, path: Path) -> MenuItem:
        """The menu item that loads a save slot, which may be empty or damaged."""
        number = path.stem.rpartition("-")[2]
        if not path.exists():
            return MenuItem(f"{number}   {self._text('Empty')}", "", None)
        try:
            build = Build.load(path)
        except AttachmentError as error:
            return MenuItem(f"{number}   {self._text('Damaged file')}", error.problems[0].message, None)
        rules = self._selection.editor.catalog
        weapon, *parts = (
            self._text(found.title) if (found := rules.get(name)) else name
            for name in (build.root, *build.parts.values())
        )
        load = partial(self._adopt, self._text("Loaded slot {}.", number), build)
        return MenuItem(f"{number}   {weapon}", ", ".join(parts), load)

    def _save(self, path: Path) -> None:
        self._start(partial(self._selection.editor.build.save, path), lambda _: self._say(self._text("Saved.")))

    def _optimise(self, goal: Goal) -> None:
        editor, key = self._selection.editor, self._selection.editor.key

        def finish(best: Optimum) -> None:
            if key in editor.builds and editor.builds[key].root == best.build.root:  # the player may have moved on
                verdict = "{}: the best there is." if best.proven else "{}: the best found in the time allowed."
                self._say(self._text(verdict, self._text.title(goal.title)))
                editor.switch_to(key)
                editor.apply_parts(best.build)

        self._say(self._text("Searching…"), ACCENT)
        self._start(editor.search(goal), finish)

    def _adopt(self, message: str, build: Build) -> None:
        self._say(message)  # First, so that a refusal replaces it.
        self._apply(build)

    def _start(self, work: Callable[[], T], finish: Callable[[T], object]) -> None:
        """Run `work` in a thread, and pass its result to `finish` in a later frame."""
        self._jobs.append((self._workers.submit(work), finish))
