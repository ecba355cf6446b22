"""The library's only way to run in a Panda3D task, and to tell the time.

Python cannot collect a cycle that passes through a Panda3D object. Whatever kept a task whose function is its own
method would live for ever, so nothing but `Task` keeps one, and only while it runs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from panda3d.core import AsyncTask, AsyncTaskManager, ClockObject, PythonTask

from ..core.signals import log

_PREFIX = "attachment-"
_LONGEST_STEP = 86400.0
"""A longer jump of the clock counts as this, so that the frames after it still add up."""


class Task:
    """Calls `action` in every frame, or every so many seconds, from `start` until `stop`.

    Tasks run by rising `sort`, then by falling `priority`. What an action raises is logged, and the game goes on.
    """

    def __init__(self, name: str, action: Callable[[], object], sort: int = 0, priority: int = 0) -> None:
        self._name, self._action, self._sort, self._priority = _PREFIX + name, action, sort, priority
        self._task: PythonTask | None = None

    @property
    def running(self) -> bool:
        return self._task is not None

    def start(self, seconds: float | None = None, *, once: bool = False) -> None:
        """Wait `seconds` before each call, or call in every frame. It does nothing to a task that is running."""
        now()
        if self._task is None:
            self._task = task = PythonTask(partial(self._run, once), self._name)
            task.sort, task.priority = self._sort, self._priority
            # The game may remove it too, as `base.destroy()` does.
            task.set_upon_death(self._forget)  # type: ignore[arg-type]
            if seconds is not None:
                task.set_delay(seconds)
            AsyncTaskManager.get_global_ptr().add(task)

    def restart(self, seconds: float | None = None, *, once: bool = False) -> None:
        self.stop()
        self.start(seconds, once=once)

    def stop(self) -> None:
        if (task := self._task) is not None:
            self._task = None
            task.remove()

    def _run(self, once: bool, task: PythonTask) -> int:
        now()  # a reset shows only against a recent time
        if once:
            self.stop()
        try:
            self._action()
        except Exception:
            log.exception("%r raised", self._action)
        return AsyncTask.DS_again if task.has_delay() else AsyncTask.DS_cont

    def _forget(self, task: PythonTask) -> None:
        if self._task is not None and self._task.id == task.id:
            self._task = None


class _SteadyClock:
    """Follows Panda3D's global clock, but only forwards."""

    def __init__(self) -> None:
        self._clock = ClockObject.get_global_clock()
        self._frame_time = self._seconds = 0.0

    def now(self) -> float:
        """Seconds of game time, as of this frame. It never goes back, even if the game resets Panda3D's clock."""
        if (frame_time := self._clock.frame_time) != self._frame_time:
            step, self._frame_time = frame_time - self._frame_time, frame_time
            if step > 0:
                self._seconds += min(step, _LONGEST_STEP)
            else:  # sleeping tasks would wait until the clock was back where it had been
                for task in AsyncTaskManager.get_global_ptr().find_tasks_matching(f"{_PREFIX}*"):
                    task.recalc_wake_time()
        return self._seconds


now = _SteadyClock().now
