"""Which parts can end up on which weapons, going by slots alone."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from ...content import AttachmentDefinition, Catalog, Slot
from ...core.tags import expand, fold
from .index import PARTS, ROOTS, RuleIndex, Token


class Reachability:
    """For each part, the weapons and bodies that some chain of slots leads from, as a mask with one bit for each.

    The graph goes from slots to tags and from tags to parts, which keeps its size linear in that of the catalog.
    """

    def __init__(self, catalog: Catalog, assumed: Iterable[str] = ()) -> None:
        """Parts named in `assumed` are taken to fit every weapon."""
        self.index = index = catalog.derived(RuleIndex)
        self.definitions = {definition.id: definition for definition in index.definitions}
        self.roots = {name: 1 << bit for bit, name in enumerate(index.names(*ROOTS))}
        """The bit of each weapon and body, by id."""
        everywhere = (1 << len(self.roots)) - 1 or 1
        seeds = dict.fromkeys(assumed, everywhere) | self.roots
        self._holders: dict[Token, int] = {("name", name): roots for name, roots in seeds.items()}
        waiting = OrderedDict.fromkeys(self._holders)  # a queue that holds each node at most once
        while waiting:
            node, _ = waiting.popitem(last=False)
            roots = self._holders[node]
            for following in self._following(node):
                if roots & ~(known := self._holders.get(following, 0)):
                    self._holders[following] = known | roots
                    waiting[following] = None

    def holders(self, name: str) -> int:
        """The weapons and bodies whose builds can include this definition. For a root, that is its own bit."""
        return self._holders.get(("name", name), 0)

    def entries(self, slot: Slot) -> Iterator[Token]:
        """The tags and the part names that a slot accepts, as nodes of the graph."""
        yield from (("tag", fold(tag)) for tag in slot.accepts)
        for name in slot.accepts_parts:
            if (part := self.index.catalog.get(name)) and part.kind in PARTS:
                yield "name", part.id

    def accepted(self, slot: Slot) -> Iterator[str]:
        """The ids of the parts that a slot accepts, perhaps with repeats."""
        for kind, name in self.entries(slot):
            yield from self.index.parts_by_tag.get(name, ()) if kind == "tag" else (name,)

    def endless_slots(self) -> list[tuple[AttachmentDefinition, int]]:
        """Required slots that no finite build fills, as every part for them has another such slot.

        Each is given as its owner and its index there.
        """
        open_slots: dict[str, set[int]] = {name: set() for name in self.definitions}
        waiting: defaultdict[Token, list[tuple[str, int]]] = defaultdict(list)
        blocked = {fold(name) for item in self.index.definitions for name in (*item.blocks, *item.blocks_slots)}
        for name, definition in self.definitions.items():
            for number, slot in enumerate(definition.slots):
                if slot.required and any(self.accepted(slot)) and blocked.isdisjoint(expand([slot.tag, slot.name])):
                    open_slots[name].add(number)
                    for entry in self.entries(slot):
                        waiting[entry].append((name, number))
        finished = [name for name, slots in open_slots.items() if not slots]
        for name in finished:
            if name not in self.roots:
                by_tag = (waiting.pop(("tag", tag), ()) for tag in expand(self.definitions[name].tags))
                for owner, number in chain(waiting.pop(("name", name), ()), *by_tag):
                    if number in open_slots[owner]:
                        open_slots[owner].remove(number)
                        if not open_slots[owner]:
                            finished.append(owner)
        return [(self.definitions[name], number) for name, slots in open_slots.items() for number in sorted(slots)]

    def _following(self, node: Token) -> Iterable[Token]:
        kind, name = node
        if kind == "tag":
            return (("name", part) for part in self.index.parts_by_tag.get(name, ()))
        return (entry for slot in self.definitions[name].slots for entry in self.entries(slot))


def reachable_parts(weapon: str, catalog: Catalog) -> list[AttachmentDefinition]:
    """Every part that some chain of slots leads to from this weapon or body."""
    reach = catalog.derived(Reachability)
    bit = reach.roots.get(catalog[weapon].id, 0)
    return [item for item in reach.index.definitions if item.kind in PARTS and reach.holders(item.id) & bit]
