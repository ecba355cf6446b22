"""What only the game's own code, on the authority, does to a player's inventory."""

from .. import stock
from ..item import Item
from ..transaction import Refused, Transaction
from .base import Order, apply_request


class AddItem(Order, frozen=True):
    item: Item
    count: int


@apply_request.register
def _apply_add_item(request: AddItem, tx: Transaction) -> None:
    tx.weigh(request.item)
    stock.put(tx, request.item, request.count)
    stock.require_room(tx)


class RemoveItem(Order, frozen=True):
    """By the key of one stack, or else by name from any."""

    name: str
    key: str | None
    count: int


@apply_request.register
def _apply_remove_item(request: RemoveItem, tx: Transaction) -> None:
    left = request.count
    if request.key:
        stock.take_stack(tx, request.key, left)
        return
    while left:
        if (found := stock.find(tx, request.name)) is None:
            raise Refused("not_found", f'You have {request.count - left} of "{request.name}", not {request.count}.')
        stack, item, path = found
        stock.take(tx, item, path, count := min(left, stack.count))
        left -= count
