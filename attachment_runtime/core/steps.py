"""Long work written as a generator, which yields wherever it may pause until the next frame."""

from collections.abc import Generator, Iterator, Sequence
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Steps: TypeAlias = Generator[None, None, T]
Waiting: TypeAlias = Generator[bool | None, None, T]
"""Steps that yield True where they can do no more in this frame."""

_SLICE = 128


def finish(steps: Steps[T]) -> T:
    """Run to the end without pausing."""
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        result: T = stop.value
        return result


def slices(items: Sequence[object]) -> Iterator[range]:
    """The indices of `items`, in runs short enough to handle between two pauses."""
    return (range(start, min(start + _SLICE, len(items))) for start in range(0, len(items), _SLICE))
