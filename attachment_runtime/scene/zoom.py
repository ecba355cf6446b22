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
        self._unzoomed_fov, self._by_min_fov = 0.0, True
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
        lens = self.lens
        if lens is not None and magnification != self.magnification:
            if self.magnification == 1:
                self._by_min_fov = _keeps_min_fov(lens)
                self._unzoomed_fov = lens.get_min_fov() if self._by_min_fov else lens.get_hfov()
            half = math.tan(math.radians(self._unzoomed_fov / 2)) / magnification
            if self._by_min_fov:
                lens.set_min_fov(_degrees(half))
            else:
                lens.set_fov(_degrees(half), _degrees(half / lens.get_aspect_ratio()))
        self.magnification = magnification


def _degrees(half_width: float) -> float:
    return 2 * math.degrees(math.atan(half_width))


def _keeps_min_fov(lens: Lens) -> bool:
    """A lens holds either its narrower or its horizontal angle when the window changes shape, and must go on so."""
    wider = lens.make_copy()
    wider.set_aspect_ratio(lens.get_aspect_ratio() * 2)
    return not math.isclose(wider.get_hfov(), lens.get_hfov(), rel_tol=1e-3)
