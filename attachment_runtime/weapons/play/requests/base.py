"""What all requests have in common."""

from collections.abc import Hashable
from typing import Self

from ..transaction import Transaction
from ..values import Message


class Request(Message, frozen=True):
    """Its `tag` is its number on the wire: changing one changes the protocol's version."""

    @property
    def slider(self) -> Hashable | None:
        """What it sets, if a player drags that. A client sends only the latest of a quick run with one slider."""
        return None

    def spelled(self, tx: Transaction) -> Self:
        """With each name as the packs write it, which is how a game's hook sees it."""
        return self

    def apply(self, tx: Transaction) -> None:
        """Write the effect into the transaction, or raise `Refused`."""
        raise NotImplementedError


class Order(Request, frozen=True):
    """What the game does to a player on the authority. It never crosses the wire, and no hook is asked."""
