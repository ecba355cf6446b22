"""The one kind of thing that a game waits for."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Self

from .signals import Signal


class Completion(Signal[[]]):
    """What the code that does the work keeps of a `Pending`, to end it. `finish` calls the listeners once."""

    done = False

    def finish(self) -> None:
        self.done = True
        self.emit()
        self.clear()


class Pending:
    """Something that ends later. Await it in a Panda3D task, pass a listener to `on_done`, or poll `done`."""

    def __init__(self, completion: Completion) -> None:
        self._completion = completion

    @property
    def done(self) -> bool:
        """Whether it has ended, in whatever way."""
        return self._completion.done

    def on_done(self, listener: Callable[[Self], object]) -> Self:
        """Call `listener` with this object once it is done, which may be now."""
        if self.done:
            late = Completion()  # so that a listener that raises is logged either way
            late.connect(partial(listener, self))
            late.finish()
        else:
            self._completion.connect(partial(listener, self))
        return self

    def __await__(self) -> Generator[None, None, Self]:
        while not self.done:
            yield
        return self
