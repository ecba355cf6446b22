"""What all requests have in common."""

from ..turn import Turn
from ..values import Message


class Request(Message, frozen=True):
    """Its `tag` is its number on the wire: changing one changes the protocol's version."""

    def apply(self, turn: Turn) -> None:
        """Write the effect into the turn, or raise `Refused`."""
        raise NotImplementedError
