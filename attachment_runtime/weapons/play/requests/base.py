"""What all requests have in common."""

from collections.abc import Hashable
from typing import Self

from ..transaction import Transaction
from ..values import Message


# A request's `tag` is its number on the wire: changing one changes the protocol's version.
class Request(Message, frozen=True):
    """Something that a player asks for. Each method of a player makes one, and `weapons.veto` is shown it."""

    @property
    def slider(self) -> Hashable | None:
        """Internal: what it sets, if a player drags that. A client sends only the latest of a quick run with one
        slider.
        """
        return None

    def spelled(self, tx: Transaction) -> Self:
        """Internal: a copy with each name as the packs write it, which is how a game's hook sees it."""
        return self

    def apply(self, tx: Transaction) -> None:
        """Internal: write the effect into the transaction, or raise `Refused`."""
        raise NotImplementedError


class Order(Request, frozen=True):
    """What the game does to a player on the authority. It never crosses the wire, and no hook is asked."""
