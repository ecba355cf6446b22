"""One client, as a game on the server sees it."""

from typing import Protocol, runtime_checkable

from ..weapons.play import WeaponNetComponent


@runtime_checkable
class Peer(Protocol):
    """A client of an `Authority`. The transport calls `receive` for each message, and `close` when the link ends."""

    address: str | None
    """Where the client connects from, as the limits on one address count it, or None."""
    player: WeaponNetComponent | None
    """None until it has joined."""
    closed: str | None
    """Why it ended, once it has."""

    @property
    def allowance(self) -> float:
        """How many requests it could make now."""

    def receive(self, data: bytes) -> None:
        """Take one message from the client. Whatever it holds, this never raises."""

    def close(self, reason: str = "The connection was closed.") -> None:
        """Tell the client why, if it can still hear, and remove its player."""
