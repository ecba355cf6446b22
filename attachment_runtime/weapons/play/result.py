"""The answer to a request."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from ...core.signals import Signal
from .requests import Request
from .turn import Refused


class Result:
    """Done at once on the authority, and after a round trip on a client. It can be awaited in a task."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.done = False
        self.code = ""
        """Why it was refused, for programs."""
        self.reason = ""
        """Why it was refused, for players."""
        self.value: Any = None
        """The actor, build or report that the request made. On a client it is predicted, so it is there at once."""
        self._on_done: Signal[[Result]] = Signal()

    @property
    def ok(self) -> bool:
        return self.done and not self.code

    def on_done(self, listener: Callable[[Result], object]) -> Result:
        """Call `listener(result)` when the answer is in, which may be now."""
        self._on_done.connect(listener)
        if self.done:
            self._notify()
        return self

    def finish(self, refusal: Refused | None) -> None:
        self.done = True
        if refusal:
            self.code, self.reason = refusal.code, refusal.reason
        self._notify()

    def _notify(self) -> None:
        listeners, self._on_done = self._on_done, Signal()
        listeners.emit(self)

    def __await__(self) -> Generator[None, None, Result]:
        while not self.done:
            yield
        return self

    def __repr__(self) -> str:
        outcome = "pending" if not self.done else f"{self.code}: {self.reason}" if self.code else "ok"
        return f"<Result of {type(self.request).__name__}: {outcome}>"
