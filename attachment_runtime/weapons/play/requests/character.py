"""Requests that carry the game's own values and messages."""

from typing import Annotated

from msgspec import Meta

from ..state import SharedState
from ..transaction import Refused, Transaction
from ..values import MAX_SHARED_KEYS, Key, Note, SharedValue
from .base import Request, apply_request


class Share(Request, frozen=True, tag=61):
    """Show the game's own values to other players."""

    values: Annotated[dict[Key, SharedValue | None], Meta(max_length=2 * MAX_SHARED_KEYS)]
    """Those that changed, by key. None removes a key."""


@apply_request.register
def _apply_share(request: Share, tx: Transaction) -> None:
    shared = tx.get(SharedState, tx.player)
    values = dict(shared.values)
    server_keys = tx.policy.server_keys
    for key, value in request.values.items():
        if key in server_keys and not tx.policy.authority:
            tx.refusal = Refused("not_allowed", f'Only the server sets "{key}".')  # not raised: the others count
        elif value is None:
            values.pop(key, None)
        else:
            values[key] = tx.at, value
    if sum(key not in server_keys for key in values) > MAX_SHARED_KEYS and len(values) > len(shared.values):
        raise Refused("too_many_keys", f"A character may share {MAX_SHARED_KEYS} values.")
    tx.put(tx.player, shared, values=values)


class Send(Request, frozen=True, tag=62):
    """Send one of the game's own messages to the authority."""

    note: Note
    """Its kind and its value."""


@apply_request.register
def _apply_send(request: Send, tx: Transaction) -> None:
    tx.note = request.note
