"""What only the game's own code, on the authority, does to a player's inventory."""

from .. import stock
from ..item import Item
from ..transaction import Refused, Transaction
from .base import Order


class AddItem(Order, frozen=True):
    item: Item
    count: int

    def apply(self, tx: Transaction) -> None:
        tx.weigh(self.item)
        stock.put(tx, self.item, self.count)
        stock.require_room(tx)


class RemoveItem(Order, frozen=True):
    """By the key of one stack, or else by name from any."""

    name: str
    key: str | None
    count: int

    def apply(self, tx: Transaction) -> None:
        left = self.count
        if self.key:
            stock.take_stack(tx, self.key, left)
            return
        while left:
            if (found := stock.find(tx, self.name)) is None:
                raise Refused("not_found", f'You have {self.count - left} of "{self.name}", not {self.count}.')
            stack, item, path = found
            stock.take(tx, item, path, count := min(left, stack.count))
            left -= count
