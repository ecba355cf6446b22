"""The commands of the bottom bar. Whatever may take time runs in a thread, and reports back in a later frame."""

import random
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import copykitten

from attachment_runtime import AttachmentError
from attachment_runtime.studio import theme
from attachment_runtime.studio.theme import Color
from attachment_runtime.weapons import Build, random_build

from .bench import Bench, Goal
from .popups import MENU_ROWS, Item

T = TypeVar("T")


class Host(Protocol):
    @property
    def bench(self) -> Bench: ...
    def adopt(self, build: Build) -> None: ...
    def say(self, text: str, color: Color = ...) -> None: ...
    def ask(self, title: str, items: Sequence[Item]) -> None: ...


class Actions:
    """Each command raises AttachmentError with a sentence for the player; so may `update`."""

    def __init__(self, host: Host, folder: Path) -> None:
        self._host, self._folder = host, folder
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
        self._host.bench.undo()

    def randomise(self) -> None:
        bench = self._host.bench
        bench.apply(random_build(bench.build.root, bench.catalog, random.getrandbits(32)))

    def optimise(self) -> None:
        goals = self._host.bench.goals
        self._host.ask(
            "Optimise for", [Item(goal.title, goal.description, partial(self._optimise, goal)) for goal in goals]
        )

    def save(self) -> None:
        items = [self._describe(path)._replace(command=partial(self._save, path)) for path in self._saves]
        self._host.ask("Save to", items)

    def load(self) -> None:
        self._host.ask("Load", [self._describe(path) for path in self._saves])

    def copy(self) -> None:
        code = self._host.bench.build.to_share_code()

        def work() -> None:
            try:
                copykitten.copy(code)
            except copykitten.CopykittenError:
                raise AttachmentError(f"There is no clipboard. The share code is {code}") from None

        self._start(work, lambda _: self._host.say(f"Copied {code}"))

    def paste(self) -> None:
        def work() -> Build:
            try:
                return Build.from_share_code(copykitten.paste())
            except copykitten.CopykittenError:
                raise AttachmentError("The clipboard holds no text. Copy a share code first.") from None

        self._start(work, partial(self._adopt, "Pasted."))

    @property
    def _saves(self) -> list[Path]:
        return [self._folder / f"{self._host.bench.name}-{number}.json" for number in range(1, MENU_ROWS + 1)]

    def _describe(self, path: Path) -> Item:
        number = path.stem.rpartition("-")[2]
        if not path.exists():
            return Item(f"{number}   Empty", "", None)
        try:
            build = Build.load(path)
        except AttachmentError as error:
            return Item(f"{number}   Damaged file", error.problems[0].message, None)
        rules = self._host.bench.catalog
        weapon, *parts = (
            found.title if (found := rules.get(name)) else name for name in (build.root, *build.parts.values())
        )
        return Item(f"{number}   {weapon}", ", ".join(parts), partial(self._adopt, f"Loaded slot {number}.", build))

    def _save(self, path: Path) -> None:
        self._start(partial(self._host.bench.build.save, path), lambda _: self._host.say("Saved."))

    def _optimise(self, goal: Goal) -> None:
        def finish(result: tuple[Build, bool]) -> None:
            build, proven = result
            self._adopt(f"{goal.title}: the best {'there is' if proven else 'found in the time allowed'}.", build)

        bench = self._host.bench
        self._host.say("Searching…", theme.ACCENT)
        self._start(partial(goal.best, bench.build.root, bench.catalog), finish)

    def _adopt(self, message: str, build: Build) -> None:
        self._host.say(message)  # First, so that a refusal replaces it.
        self._host.adopt(build)

    def _start(self, work: Callable[[], T], finish: Callable[[T], object]) -> None:
        self._jobs.append((self._workers.submit(work), finish))
