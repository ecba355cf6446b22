"""Signals: lists of listeners that are called when something happens."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")
log = logging.getLogger("attachment_runtime")


class Signal(Generic[P]):
    """Calls its listeners in order. One that raises is logged, and the rest still run."""

    __slots__ = ("_listeners",)

    def __init__(self) -> None:
        # By connection, so that thousands can leave one by one without a search for each.
        self._listeners: dict[object, Callable[P, object]] = {}

    def connect(self, listener: Callable[P, object]) -> Callable[[], None]:
        """Add a listener, and return a function that removes it."""
        self._listeners[connection := object()] = listener

        def disconnect() -> None:
            self._listeners.pop(connection, None)

        return disconnect

    def disconnect(self, listener: Callable[P, object]) -> None:
        """Remove a listener, if it is connected."""
        self._listeners = {key: other for key, other in self._listeners.items() if other != listener}

    def clear(self) -> None:
        """Remove every listener."""
        self._listeners.clear()

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call each listener with these arguments."""
        for listener in tuple(self._listeners.values()):  # one may connect or disconnect meanwhile
            try:
                listener(*args, **kwargs)
            except Exception:
                log.exception("The listener %r raised", listener)

    def __len__(self) -> int:
        return len(self._listeners)
