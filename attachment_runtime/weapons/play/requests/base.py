"""What all requests have in common: they are plain data, and `apply_request` finds the rule for each."""

from collections.abc import Callable
from functools import singledispatch

from ..transaction import Transaction
from ..values import Message


# A request's `tag` is its number on the wire: changing one changes the protocol's version.
class Request(Message, frozen=True):
    """Something that a player asks for. Each method of a player makes one, and `weapons.veto` is shown it."""


class ServerCommand(Request, frozen=True):
    """What the game does to a player on the authority. It never crosses the wire, and no hook is asked."""

    rule: Callable[[Transaction], None]
    """Writes its effect, or raises `Refused`."""


@singledispatch
def apply_request(request: Request, tx: Transaction) -> None:
    """Write a request's effect into the transaction, or raise `Refused`. Each kind's rule follows its class."""
    assert isinstance(request, ServerCommand)  # the one kind that brings its own rule
    request.rule(tx)
