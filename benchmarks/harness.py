"""What every benchmark shares: a row of the table, fair timing, and a tiny offscreen window."""

import builtins
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self) -> bool | None:
        """Whether the target is met, or None where there is no target."""
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least


def interleaved(sides: Mapping[str, Callable[[], object]], rounds: int = 15, calls: int = 1) -> dict[str, float]:
    """The median CPU seconds of one call of each side. Sides take turns, so that drift hits them alike."""
    samples: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            start = time.thread_time()
            for _ in range(calls):
                side()
            samples[name].append((time.thread_time() - start) / calls)
    return {name: statistics.median(times) for name, times in samples.items()}


def cpu_seconds(work: Callable[[], object], rounds: int = 15, calls: int = 1) -> float:
    return interleaved({"work": work}, rounds, calls)["work"]


def tiny_base() -> Any:
    """The process's ShowBase, drawing into 64x64 pixels so that rasterising does not drown the result."""
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import load_prc_file_data

    from tests.support.offscreen import OFFSCREEN_CONFIG

    if not hasattr(builtins, "base"):
        load_prc_file_data("benchmarks", OFFSCREEN_CONFIG + "win-size 64 64")
        ShowBase().disable_mouse()
    return vars(builtins)["base"]


def rows_of(name: str) -> list[Row]:
    return list(import_module(f"benchmarks.{name}").run())
