"""The one way to spread work over frames: write it as a generator, and let its caller decide when to go on.

A bare `yield` marks a place where the work may pause if the frame's time is used up. Yielding a `Wait` says that it
can do no more in this frame, because it needs a thread, the worker process or the renderer.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from time import sleep
from typing import Any, Generic, TypeAlias, TypeVar

T = TypeVar("T")
Wait: TypeAlias = Callable[[], object]
"""What a caller that blocks, and so has no next frame to wait for, calls before it goes on."""
Steps: TypeAlias = Generator[Any, None, T]
"""Work that returns a T. It yields None or a `Wait`; mypy would refuse a bare `yield` if that were spelled out."""

_SLICE = 128


def sleep_briefly() -> None:
    """The `Wait` for anything that makes progress by itself."""
    sleep(0.0005)


class Job(Generic[T]):
    """Steps in progress, and then their `result`. Several callers may share one, and any of them may advance it."""

    result: T

    def __init__(self, steps: Steps[T]) -> None:
        self.steps, self.done = steps, False

    def step(self) -> Wait | None:
        """Take the next step of a job that is not done, and return what it then has to wait for, if anything."""
        try:
            wait: Wait | None = next(self.steps)
        except StopIteration as stop:
            self.result, self.done = stop.value, True
            return None
        return wait

    def advance(self) -> Wait | None:
        """Take steps until the job has to wait, and return for what. None means that it is done."""
        while not self.done:
            if wait := self.step():
                return wait
        return None


def finish(steps: Steps[T]) -> T:
    """Run to the end now, blocking wherever the work has to wait."""
    job = Job(steps)
    while wait := job.advance():
        wait()
    return job.result


def finished(jobs: Iterable[Job[Any]]) -> Steps[None]:
    """Steps that take several jobs to their end. While one has to wait, the others go on."""
    while jobs := [job for job in jobs if not job.done]:
        for job in jobs:
            while not job.done and not job.step():
                yield None
        yield None if all(job.done for job in jobs) else sleep_briefly


def slices(items: Sequence[object]) -> Iterator[range]:
    """The indices of `items`, in runs short enough to handle between two pauses."""
    return (range(start, min(start + _SLICE, len(items))) for start in range(0, len(items), _SLICE))
