"""One client, as a game on the server sees it."""

from ..weapons.play import WeaponNetComponent
from .connection import Connection


class Peer:
    """A client of an `Authority`. The transport calls `receive` for each message, and `close` when the link ends."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.address: str | None = connection.address
        """Where the client connects from, as the limits on one address count it, or None."""

    @property
    def player(self) -> WeaponNetComponent | None:
        """None until it has joined."""
        return self._connection.player

    @property
    def closed(self) -> str | None:
        """Why it ended, once it has."""
        return self._connection.closed

    @property
    def allowance(self) -> float:
        """How many requests it could make now."""
        return self._connection.allowance

    def receive(self, data: bytes) -> None:
        """Take one message from the client. Whatever it holds, this never raises."""
        self._connection.receive(data)

    def close(self, reason: str = "The connection was closed.") -> None:
        """Tell the client why, if it can still hear, and remove its player."""
        self._connection.close(reason)
