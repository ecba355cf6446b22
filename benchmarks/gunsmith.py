"""The gunsmith screen, with the demo's catalog and with 5,000 more parts, 1,000 of them for the open slot."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from attachment_runtime import AttachmentSubsystem, Catalog, WeaponSubsystem
from attachment_runtime.studio.gunsmith import Gunsmith
from benchmarks.harness import Row, cpu_seconds, tiny_base
from tests.gunsmith.driver import Driver
from tests.gunsmith.player import PACK, arm

COPIED = ("RedDot", "WireStock", "RubberGrip", "ShortMagazine", "Compensator")
FRAME_MS = 1000 / 30


def run() -> Iterable[Row]:
    base = tiny_base()
    for copies in (0, 1000):
        catalog = Catalog.load(PACK)
        catalog.add(*(catalog[name].model_copy(update={"id": f"{name}{n}"}) for name in COPIED for n in range(copies)))
        attachments = AttachmentSubsystem(base, catalog)
        player = arm(WeaponSubsystem(catalog).add_player("Ann"), catalog)
        yield from _measure(Driver(base, attachments, Gunsmith(attachments, player)), f"{len(catalog):,} definitions")
        attachments.destroy()


def _measure(ui: Any, size: str) -> Iterator[Row]:
    base, screen = ui.base, ui.screen

    def row(work: str, seconds: float, note: str = "", at_most: float | None = FRAME_MS) -> Row:
        return Row(f"Gunsmith, {size}: {work}", seconds * 1000, "ms", at_most=at_most, note=note)

    def frames(action: Callable[[], object], clock: Callable[[], float] = time.thread_time) -> list[float]:
        """The length of each frame, from the one with the action until nothing is on its way."""
        marks = [clock()]
        action()
        while len(marks) < 3 or screen.busy:
            base.task_mgr.step()
            marks.append(clock())
        return [end - start for start, end in itertools.pairwise(marks)]

    def longest(action: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
        samples = []
        for _ in range(9):
            before()
            samples.append(max(frames(action)))
        return statistics.median(samples)

    first = frames(screen.open)
    yield row("first opening, its frame", first[0])
    yield row("first opening, longest later frame", max(first[1:]), "models and icons arrive")
    yield row("opening again, longest frame", longest(screen.open, screen.close))
    yield row("idle frame", cpu_seconds(base.task_mgr.step))

    hover = longest(lambda: ui.send("arrow_right"))
    assert ui.changes, "hovering changed no stat"
    yield row("hovering a part, longest frame", hover, "stats, cards and the part on the model")
    back = partial(ui.press, "arrow_down")
    yield row("opening a slot, longest frame", longest(lambda: ui.send("arrow_up"), back))

    ui.press("l")
    yield row("opening the looks, longest frame", longest(lambda: ui.send("l"), partial(ui.press, "l")))
    hues, slider = itertools.count(0.1, 0.1), ui.slider
    yield row("dragging a hue, longest frame", longest(lambda: ui.grab(slider, next(hues))))
    ui.press("enter")
    assert screen.builds[0].looks, "the slider dyed nothing"
    ui.press("z", "l")

    before = screen.builds[0]
    ui.press("o")
    searching = frames(lambda: ui.send("enter"), time.perf_counter)
    assert screen.builds[0] != before, "the optimiser changed nothing"
    yield row("median frame while optimising", statistics.median(searching), "wall time, as the threads share the GIL")
    yield row("optimising, until the build is fitted", sum(searching), ui.said, at_most=None)
