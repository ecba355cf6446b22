"""What a player owns and is not using."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from ...builds.build import Build
from ...content.definition import Named
from ...core.names import find_name
from ...core.signals import Signal
from ...core.tags import fold
from . import stock
from .controller import Controller
from .item import Item, chosen, item_of, members, name_key
from .result import Result
from .simulation import Simulation
from .state import PrivateState, Stack
from .transaction import Refused, Transaction


class Inventory(Mapping[str, int]):
    """A player's spare items and rounds, as counts by name. Parts that are on stored items count too.

    Only its owner and the server know it. `inventory["Scope4x"]` is 0 for what it lacks.
    """

    def __init__(self, simulation: Simulation, controller: Controller) -> None:
        self._simulation, self._controller = simulation, controller
        self.on_changed: Signal[[]] = Signal()
        """Its contents have changed."""
        self._seen: dict[Item, int] = {}
        self._counts: Counter[str] = Counter()
        self._read: list[object] = []
        simulation.follow((Stack, controller.id), self._on_state_changed)

    @property
    def stacks(self) -> dict[Item, int]:
        """The count of each distinct item. Pass one to `set_part`, `wear`, `give` or `drop` to use that one."""
        records = self._controller.records.values()
        return {each.item: each.count for each in records if isinstance(each, Stack) and each.item}

    @property
    def enforced(self) -> bool:
        """Whether the player gains only what is here. True for a remote player, unless the game has set `may_use`."""
        return self._controller.private.enforced

    @enforced.setter
    def enforced(self, enforced: bool) -> None:
        self._simulation.require_authority("Only the server decides whether an inventory is enforced.")
        if self._controller.present:
            private = replace(self._controller.private, enforced=bool(enforced))
            self._simulation.commit({(PrivateState, self._controller.id): private})

    def find(self, name: str) -> Item | None:
        """A loose item of that name: the plainest, if they differ."""
        catalog = self._simulation.catalog
        alike = (item for item in self.stacks if name_key(item.root, catalog) == name_key(name, catalog))
        return min(alike, key=lambda item: (len(item.parts), bool(item.looks), bool(item.data)), default=None)

    def add(self, item: Named | Build, count: int = 1) -> Result:
        """On the authority: add by name, with default parts, or an `Item` or a `WeaponBuild` as it is."""
        return self._controller.command(partial(_add, item_of(item, self._simulation.catalog), checked_count(count)))

    def remove(self, item: Named | Build, count: int = 1) -> Result:
        """On the authority: destroy items, with whatever is on them. Refused whole if there are too few."""
        return self._controller.command(partial(_remove, *chosen(self._controller.id, item), checked_count(count)))

    def __getitem__(self, name: str) -> int:
        definition = self._simulation.catalog.get(name)
        return find_name(self._count(), definition.id if definition else name) or 0

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self[name] > 0

    def __iter__(self) -> Iterator[str]:
        return iter(self._count())

    def __len__(self) -> int:
        return len(self._count())

    def __repr__(self) -> str:
        return f"<Inventory {dict(self._count())}>"

    def _count(self) -> Counter[str]:
        if (read := [stacks := self.stacks, self._simulation.catalog.revision]) != self._read:
            self._read, self._counts, spelled = read, Counter(), dict[str, str]()
            for item, count in stacks.items():
                for name in members(item).values():
                    known = getattr(self._simulation.catalog.get(name), "id", name)
                    self._counts[spelled.setdefault(fold(known), known)] += count
        return self._counts

    def _on_state_changed(self) -> None:
        if self._seen != (stacks := self.stacks):
            self._seen = stacks
            self.on_changed.emit()


def checked_count(count: int) -> int:
    if isinstance(count, bool) or not isinstance(count, int) or not 0 <= count <= stock.MAX_COUNT:
        raise ValueError(f"A count is a whole number from 0 to {stock.MAX_COUNT:,}, not {count!r}.")
    return count


def _add(item: Item, count: int, tx: Transaction) -> None:
    tx.check_size(item)
    stock.put(tx, item, count)
    stock.require_room(tx)


def _remove(name: str, key: str | None, count: int, tx: Transaction) -> None:
    """Destroy items: those of the stack `key`, or with no key any of that name."""
    if key:
        stock.take_stack(tx, key, count)
        return
    left = count
    while left:
        if (found := stock.find(tx, name)) is None:
            raise Refused("not_found", f'You have {count - left} of "{name}", not {count}.')
        stack, item, path = found
        stock.take(tx, item, path, taken := min(left, stack.count))
        left -= taken
