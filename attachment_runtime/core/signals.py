"""Lists of listeners: the delegates of the runtime."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")
log = logging.getLogger("attachment_runtime")


class Signal(Generic[P]):
    """Calls its listeners in order. One that raises is logged, and the rest still run."""

    __slots__ = ("_listeners",)

    def __init__(self) -> None:
        # Replaced, never changed, so that a listener may connect and disconnect during an emit.
        self._listeners: tuple[Callable[P, object], ...] = ()

    def connect(self, listener: Callable[P, object]) -> Callable[[], None]:
        """Add a listener, and return a function that removes it."""
        self._listeners += (listener,)
        return lambda: self.disconnect(listener)

    def disconnect(self, listener: Callable[P, object]) -> None:
        """Remove a listener, if it is connected."""
        self._listeners = tuple(other for other in self._listeners if other != listener)

    def clear(self) -> None:
        """Remove every listener."""
        self._listeners = ()

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call each listener with these arguments."""
        for listener in self._listeners:
            try:
                listener(*args, **kwargs)
            except Exception:
                log.exception("The listener %r raised", listener)

    def __len__(self) -> int:
        return len(self._listeners)
