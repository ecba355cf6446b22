"""The one owner of a lens's magnification, so that two optics can never leave it zoomed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from panda3d.core import ClockObject, Lens

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase


class Zoom:
    """Magnifies `lens` by the factor of whoever asked last, and restores it when nobody does."""

    def __init__(self, base: ShowBase) -> None:
        self.lens: Lens | None = base.camLens
        """The main camera's by default. Set it, while not zoomed, to magnify another view."""
        self.magnification = 1.0
        """The present factor, part-way through an ease."""
        self._base = base
        self._holders: dict[object, float] = {}
        self._unzoomed_fov = 0.0
        self._ease: Any = None

    def hold(self, holder: object, magnification: float, seconds: float = 0.0) -> None:
        if not 0 < magnification < math.inf:
            raise ValueError(f"A magnification must be above zero, not {magnification}.")
        self._holders.pop(holder, None)
        self._holders[holder] = magnification
        self._go_to(magnification, seconds)

    def release(self, holder: object, seconds: float = 0.0) -> None:
        if self._holders.pop(holder, None) is not None:
            self._go_to(next(reversed(self._holders.values()), 1.0), seconds)

    def reset(self) -> None:
        self._holders.clear()
        self._go_to(1.0, 0.0)

    def _go_to(self, target: float, seconds: float) -> None:
        if self._ease is not None:
            self._ease.remove()
            self._ease = None
        if seconds <= 0:
            self._set(target)
            return
        clock = ClockObject.get_global_clock()
        start, start_time = self.magnification, clock.frame_time

        def ease(task: Any) -> Any:
            done = (clock.frame_time - start_time) / seconds
            self._set(target if done >= 1 else start * (target / start) ** (done * done * (3 - 2 * done)))
            return task.done if done >= 1 else task.cont

        self._ease = self._base.task_mgr.add(ease, "attachment-zoom")

    def _set(self, magnification: float) -> None:
        if self.lens is not None and magnification != self.magnification:
            if self.magnification == 1:
                self._unzoomed_fov = self.lens.get_hfov()
            width = math.tan(math.radians(self._unzoomed_fov / 2)) / magnification
            across, up = (2 * math.degrees(math.atan(half)) for half in (width, width / self.lens.get_aspect_ratio()))
            self.lens.set_fov(across, up)
        self.magnification = magnification
