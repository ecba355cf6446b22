"""The answer to a request."""

from typing import Any

from ...core.pending import Completion, Pending
from .requests import Request


class Result(Pending):
    """The answer to a player's request: done at once on the authority, and after a round trip on a client."""

    def __init__(self, request: Request, completion: Completion) -> None:
        super().__init__(completion)
        self.request = request
        """What was asked for."""
        self.code = ""
        """Why it was refused, for programs."""
        self.reason = ""
        """Why it was refused, for players."""
        self.value: Any = None
        """The actor, build or report that the request made. On a client it is predicted, so it is there at once."""

    @property
    def ok(self) -> bool:
        """Whether it is done and was not refused. On a client, it is False until the server has answered."""
        return self.done and not self.code

    def __repr__(self) -> str:
        outcome = "pending" if not self.done else f"{self.code}: {self.reason}" if self.code else "ok"
        return f"<Result of {type(self.request).__name__}: {outcome}>"
