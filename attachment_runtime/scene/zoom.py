"""Magnifies a lens on top of whatever field of view the game gives it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from panda3d.core import Lens

from ..assets.tasks import Task, now
from .services import TICK_SORT

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase


class Zoom:
    """Magnifies `lens` by the greatest factor that anything asks for, and restores it when nothing does."""

    def __init__(self, base: ShowBase) -> None:
        self.lens: Lens | None = base.camLens
        """The main camera's by default. Set it to magnify another view."""
        self._held: dict[object, _ZoomedLens] = {}
        self._last: _ZoomedLens | None = None

    @property
    def magnification(self) -> float:
        """The present factor, part-way through an ease."""
        return self._last.magnification if self._last else 1.0

    def hold(self, holder: object, magnification: float, seconds: float = 0.0) -> None:
        """Ask for a magnification until `release(holder)`, easing into it over some seconds."""
        if not 0 < magnification < math.inf:
            raise ValueError(f"A magnification must be above zero, not {magnification}.")
        key = self.lens.this if self.lens else self  # type: ignore[attr-defined]
        zoomed = self._held.get(holder) or _ZOOMED.get(key) or _ZoomedLens(self.lens)
        self._held[holder] = self._last = _ZOOMED[zoomed.lens.this if zoomed.lens else self] = zoomed  # type: ignore[attr-defined]
        zoomed.factors[self, holder] = magnification
        zoomed.ease(seconds)

    def release(self, holder: object, seconds: float = 0.0) -> None:
        """Withdraw what `holder` asked for."""
        if zoomed := self._held.pop(holder, None):
            del zoomed.factors[self, holder]
            zoomed.ease(seconds)

    def reset(self) -> None:
        """Withdraw everything, at once."""
        for holder in list(self._held):
            self.release(holder)
        if self._last:
            self._last.ease(0.0)


class _ZoomedLens:
    """One lens, the magnifications that are asked of it, and the ease towards the greatest."""

    def __init__(self, lens: Lens | None) -> None:
        self.lens, self.magnification = lens, 1.0
        self.factors: dict[object, float] = {}
        self._task = Task("zoom", self._follow, TICK_SORT)
        self._start = self._start_time = self._seconds = 0.0
        self._unzoomed_fov, self._by_min_fov = 0.0, True
        self._as_left: float | None = None

    def ease(self, seconds: float) -> None:
        self._start, self._start_time, self._seconds = self.magnification, now(), seconds
        self._follow()

    def _follow(self) -> None:
        target = max(self.factors.values(), default=1.0)
        done = (now() - self._start_time) / self._seconds if self._seconds > 0 else 1.0
        self._set(target if done >= 1 else self._start * (target / self._start) ** (done * done * (3 - 2 * done)))
        if done >= 1 and target == 1:
            self._task.stop()
        else:
            self._task.start()

    def _set(self, magnification: float) -> None:
        lens, before, self.magnification = self.lens, self.magnification, magnification
        if lens is None or not lens.is_perspective() or before == magnification == 1:
            return
        if before == 1 or self._as_left is None or not math.isclose(self._fov(lens), self._as_left, rel_tol=1e-4):
            self._by_min_fov = _keeps_min_fov(lens)  # this field of view is the game's
            self._unzoomed_fov = self._fov(lens)
        elif before == magnification:
            return
        half = math.tan(math.radians(self._unzoomed_fov / 2)) / magnification
        if self._by_min_fov:
            lens.set_min_fov(_degrees(half))
        else:
            lens.set_fov(_degrees(half), _degrees(half / lens.get_aspect_ratio()))
        self._as_left = self._fov(lens)

    def _fov(self, lens: Lens) -> float:
        return lens.get_min_fov() if self._by_min_fov else lens.get_hfov()


_ZOOMED: WeakValueDictionary[object, _ZoomedLens] = WeakValueDictionary()
"""By lens, since two subsystems that each restored it would undo each other."""


def _degrees(half_width: float) -> float:
    return 2 * math.degrees(math.atan(half_width))


def _keeps_min_fov(lens: Lens) -> bool:
    """Whether a lens keeps its narrower angle, not its horizontal one, when the window changes shape.

    Zooming must set the same angle, or it would change that behaviour.
    """
    wider = lens.make_copy()
    wider.set_aspect_ratio(lens.get_aspect_ratio() * 2)
    return not math.isclose(wider.get_hfov(), lens.get_hfov(), rel_tol=1e-3)
