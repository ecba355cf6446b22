"""A catalog's rules, in the form that is quick to evaluate.

Every rule between parts is about tokens. A fitted part *offers* its tags, its name and the slot that it occupies; it
*excludes* some tokens from the rest of the build and *needs* others. Each token that some rule mentions is one bit of
an integer, so a whole build is checked with a few ORs. Definitions are compiled when first used.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any, Literal, NamedTuple

from ...content import AttachmentDefinition, AttachmentError, Catalog, Slot, StatDeclaration, WeaponPart
from ...content.kinds import RootDefinition
from ...content.stats import StatChange, When
from ...content.weapon_stats import DEFAULTS, Derived, defaults_of
from ...core.problems import quoted
from ...core.tags import TagFilter, expand, fold, lineage

Kind = Literal["tag", "name", "slot tag", "slot name", "kit"]
Token = tuple[Kind, str]
PlacementKey = tuple[str | None, str, str]
"""The parent's name (None if missing), the folded slot name, and the part's name. A root has "" and its kind."""

NEW_TAGS, NEW_MESH = 1, 2
"""What a conversion kit offers and excludes, so that a build has at most one of each."""
MAX_REMEMBERED = 100_000
ROOTS = ("weapon", "body")
PARTS = ("part", "attachment")


class Condition(NamedTuple):
    """A tag filter: a bit of each mask in `needs`, and no bit of `excludes`."""

    needs: tuple[int, ...]
    excludes: int

    def holds(self, offered: int) -> bool:
        return not offered & self.excludes and all(offered & need for need in self.needs)


class Bonus(NamedTuple):
    """A modifier that counts, such as for three pieces of a set. Equal ones apply once, whoever carries them."""

    condition: Condition
    counts: tuple[tuple[str, int], ...]
    """The least number of members for each folded tag."""
    term: tuple[int, Any]


class Stat(NamedTuple):
    name: str
    column: int
    """Its addends go in this column, and the formula's other arguments in the three that follow."""
    declaration: StatDeclaration | None

    @property
    def bit(self) -> int:
        return 1 << self.column // 4


class DerivedStat(NamedTuple):
    """A stat whose base is a function of the value of `source`."""

    stat: Stat
    source: Stat
    base: Callable[[float], float]


@dataclass(eq=False, slots=True)
class SlotRules:
    """Shared by every definition that declares the same slot."""

    slot: Slot
    tags: frozenset[str]
    names: frozenset[str]
    offers: int
    rail: str | None
    """Slots of one definition share a rail if this is the same."""

    def accepts(self, part: PartRules) -> bool:
        return part.definition.id in self.names or not self.tags.isdisjoint(part.tags)


@dataclass(eq=False, slots=True)
class PartRules:
    """A part, a weapon or a body."""

    definition: AttachmentDefinition
    tags: frozenset[str]
    slots: dict[str, SlotRules]
    """By folded name."""
    required: int
    """How many of them are."""
    offers: int
    weapon_tags: int
    """A weapon offers these unless a kit replaces them."""
    excludes: int
    needs: tuple[int, ...]
    terms: tuple[tuple[int, Any], ...]
    """Base values and unconditional modifiers, as (column, amount)."""
    conditional: tuple[tuple[Condition, int, Any], ...]
    bonuses: tuple[Bonus, ...]
    stats: int
    """A bit for each stat that it gives or changes."""
    wearer_terms: tuple[tuple[int, Any], ...]
    """Its `stat` fragments, which count for an outfit and not for a weapon."""
    wearer_stats: int
    members: tuple[AttachmentDefinition, ...] = ()
    """For a weapon in hand, which stands in an outfit as one: itself and its parts."""
    derived: tuple[DerivedStat, ...] = ()
    """For a weapon: the defaults that it relies on and that are not among its `terms`, since they vary."""


@dataclass(eq=False, slots=True)
class Placement:
    """A part in a slot, or a weapon in none."""

    part: PartRules
    slot: SlotRules | None
    offers: int
    accepted: bool
    unfilled: int
    """The required slots that it brings, less the one that it fills."""

    @classmethod
    def of(cls, part: PartRules, slot: SlotRules | None) -> Placement:
        if slot is None:
            return cls(part, None, part.offers, True, part.required)
        return cls(part, slot, part.offers | slot.offers, slot.accepts(part), part.required - slot.slot.required)


class RuleIndex:
    """Get it with `catalog.derived(RuleIndex)`, which makes a new one whenever the catalog changes."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.definitions = list(catalog)
        self.placements: dict[PlacementKey, Placement] = {}
        """Placements that were found acceptable."""
        self.stats: dict[str, Stat] = {}
        """By folded name."""
        self._bits: dict[Token, int] = {("kit", "tags"): 0, ("kit", "mesh"): 1}
        self._parts: dict[str, PartRules] = {}
        self._slots: dict[Slot, SlotRules] = {}
        self._accepted: dict[SlotRules, list[PartRules]] = {}
        self._sheets: dict[int, tuple[Stat, ...]] = {}
        for name, declaration in catalog.stats.items():
            self._declare(name, declaration)
        self._declared = (1 << len(self.stats)) - 1
        for definition in self.definitions:
            for token in self._mentioned(definition):
                self._bits.setdefault(token, len(self._bits))
            for name in definition.stats if definition.kind in ROOTS else ():  # type: ignore[attr-defined]
                self._declare(name, None)
        self._changed_defaults = self._declare_defaults()
        self.known_stats = frozenset(self.stats)
        """Folded. Only `stat` fragments name the others."""
        for definition in self.definitions:
            for change in definition.stat_fragments.values() if definition.fragments else ():
                self._declare(change.stat, None)
        self.tokens = list(self._bits)
        self.slot_tokens = self.mask(token for token in self.tokens if token[0].startswith("slot"))
        self.has_footprints = any(definition.footprint for definition in self.definitions)

    def root(self, name: str, *kinds: str) -> PartRules | None:
        """A weapon or a body; only of these kinds, if any are given."""
        return self._lookup(name, kinds or ROOTS)

    def part(self, name: str) -> PartRules | None:
        return self._lookup(name, PARTS)

    def names(self, *kinds: str) -> list[str]:
        return [definition.id for definition in self.definitions if definition.kind in kinds]

    def stock(self, inventory: Mapping[str, int]) -> Counter[str]:
        """An inventory by id. What is not installed is passed over."""
        stock: Counter[str] = Counter()
        for name, count in inventory.items():
            if isinstance(count, bool) or not isinstance(count, int) or count < 0:
                raise AttachmentError(
                    f"The count of {quoted(name)} must be a whole number from 0, not {quoted(count)}."
                )
            stock[self.id_of(name)] += count
        return stock

    def place(self, key: PlacementKey, part: PartRules, slot: SlotRules | None) -> Placement:
        placed = Placement.of(part, slot)
        if placed.accepted:
            if len(self.placements) >= MAX_REMEMBERED:
                self.placements.clear()
            self.placements[key] = placed
        return placed

    def default(self, slot: SlotRules) -> Placement | None:
        """The slot's default part, if it has one and accepts it."""
        part = self.part(slot.slot.default) if slot.slot.default else None
        return Placement.of(part, slot) if part and slot.accepts(part) else None

    def accepted(self, slot: SlotRules) -> list[PartRules]:
        """Every part that the slot accepts, sorted by id."""
        if slot not in self._accepted:
            names = slot.names.union(*(self.parts_by_tag.get(tag, ()) for tag in slot.tags))
            self._accepted[slot] = list(filter(None, map(self.part, sorted(names))))
        return self._accepted[slot]

    @cached_property
    def parts_by_tag(self) -> dict[str, list[str]]:
        """Part ids by every folded tag that they match."""
        found = defaultdict(list)
        for definition in self.definitions:
            if definition.kind in PARTS:
                for tag in expand(definition.tags):
                    found[tag].append(definition.id)
        return dict(found)

    @cached_property
    def counted_tags(self) -> frozenset[str]:
        """The folded tags that some modifier counts."""
        filters = [modifier.when for definition in self.definitions for modifier in definition.modifiers]
        return frozenset(fold(tag) for when in filters if when for tag in when.count)

    def sheet(self, touched: int) -> tuple[Stat, ...]:
        """The stats of a build: those that are declared, and those that its definitions give or change."""
        if (sheet := self._sheets.get(touched)) is None:
            if len(self._sheets) >= MAX_REMEMBERED:
                self._sheets.clear()
            shown = touched | self._declared
            sheet = self._sheets[touched] = tuple(stat for stat in self.stats.values() if shown & stat.bit)
        return sheet

    def condition(self, tags: TagFilter) -> Condition:
        needs = [self.mask(_tokens("tag", [tag])) for tag in tags.all]
        if tags.any:
            needs.append(self.mask(_tokens("tag", tags.any)))
        return Condition(tuple(needs), self.mask(_tokens("tag", tags.none)))

    def bonus(self, when: When, term: tuple[int, Any]) -> Bonus:
        return Bonus(self.condition(when), tuple(sorted((fold(tag), n) for tag, n in when.count.items())), term)

    def mask(self, tokens: Iterable[Token]) -> int:
        mask = 0
        for token in tokens:
            if token in self._bits:
                mask |= 1 << self._bits[token]
        return mask

    def id_of(self, name: str) -> str:
        found = self.catalog.get(name)
        return name if found is None else found.id

    def _declare(self, name: str, declaration: StatDeclaration | None) -> None:
        if fold(name) not in self.stats:
            self.stats[fold(name)] = Stat(name, 4 * len(self.stats), declaration)

    def _declare_defaults(self) -> int:
        """A stat with a default needs no declaration. Returns a bit for each of those that some modifier changes."""
        names = [each.stat for item in self.definitions for each in item.modifiers if fold(each.stat) in DEFAULTS]
        for name in names:
            self._declare(name, None)
        for name, default in DEFAULTS.items():
            if isinstance(default, Derived) and name in self.stats:
                self._declare(default.source, None)
        return union(self.stats[fold(name)].bit for name in names)

    def _named(self, names: Iterable[str]) -> list[Token]:
        return [("name", self.id_of(name)) for name in names]

    def _excluded(self, definition: AttachmentDefinition) -> list[Token]:
        return [
            *_tokens("tag", definition.conflicts),
            *_tokens("slot tag", definition.blocks),
            *_tokens("slot name", definition.blocks_slots),
            *self._named(definition.conflicts_parts),
        ]

    def _mentioned(self, definition: AttachmentDefinition) -> Iterator[Token]:
        if definition.conflicts or definition.conflicts_parts or definition.blocks or definition.blocks_slots:
            yield from self._excluded(definition)
        if definition.requires_parts:
            yield from self._named(definition.requires_parts)
        for tags in (definition.requires, *[modifier.when for modifier in definition.modifiers]):
            if tags is not None:
                yield from _tokens("tag", tags.all + tags.any + tags.none)

    def _lookup(self, name: str, kinds: tuple[str, ...]) -> PartRules | None:
        definition = self.catalog.get(name)
        return self.compiled(definition) if definition and definition.kind in kinds else None

    def compiled(self, definition: AttachmentDefinition) -> PartRules:
        return self._parts.get(definition.id) or self._parts.setdefault(definition.id, self._compile(definition))

    def _compile(self, definition: AttachmentDefinition) -> PartRules:
        tags = expand(definition.tags)
        offers, weapon_tags, kit = self.mask(_tokens("tag", tags)), 0, 0
        terms: list[tuple[int, Any]] = []
        defaults: dict[Stat, float | Derived] = {}
        if isinstance(definition, RootDefinition):
            defaults = {
                self.stats[key]: base for key, base in defaults_of(definition).items() if key in self.known_stats
            }
            offers, weapon_tags = 0, offers
            terms += [(self.stats[fold(name)].column, base) for name, base in definition.stats.items()]
        elif isinstance(definition, WeaponPart):
            kit = NEW_TAGS * (definition.replaces_tags is not None) | NEW_MESH * definition.replaces_mesh
            offers |= self.mask(_tokens("tag", expand(definition.replaces_tags or ())))
        conditional, bonuses = [], []
        for modifier in definition.modifiers:
            if (term := self.term(modifier)) is None:
                continue
            if modifier.when is None:
                terms.append(term)
            elif modifier.when.count:
                bonuses.append(self.bonus(modifier.when, term))
            else:
                conditional.append((self.condition(modifier.when), *term))
        requires = self.condition(definition.requires) if definition.requires else Condition((), 0)
        worn = [term for change in definition.stat_fragments.values() if (term := self.term(change))]
        changed = [*terms, *(entry[1:] for entry in conditional), *(bonus.term for bonus in bonuses)]
        derived = []
        for stat, default in defaults.items():
            if isinstance(default, Derived):
                derived.append(DerivedStat(stat, self.stats[default.source], default.base))
            else:
                terms.insert(0, (stat.column, default))
        shown = union(stat.bit for stat in defaults) & self._changed_defaults  # so that no part seems to bring the base
        return PartRules(
            definition,
            tags,
            slots={fold(slot.name): self.slot(slot) for slot in definition.slots},
            required=sum(slot.required for slot in definition.slots),
            offers=offers | kit | self.mask([("name", definition.id)]),
            weapon_tags=weapon_tags,
            excludes=kit | requires.excludes | self.mask(self._excluded(definition)),
            needs=(*requires.needs, *(self.mask([token]) for token in self._named(definition.requires_parts))),
            terms=tuple(terms),
            conditional=tuple(conditional),
            bonuses=tuple(bonuses),
            stats=shown | union(1 << column // 4 for column, _ in changed),
            wearer_terms=tuple(worn),
            wearer_stats=union(1 << column // 4 for column, _ in worn),
            derived=tuple(derived),
        )

    def term(self, modifier: StatChange) -> tuple[int, Any] | None:
        stat = self.stats.get(fold(modifier.stat))
        operation, amount = modifier.term
        return None if stat is None else (stat.column + operation, amount)

    def slot(self, slot: Slot) -> SlotRules:
        if (found := self._slots.get(slot)) is None:
            offers = self.mask([*_tokens("slot tag", lineage(slot.tag)), ("slot name", fold(slot.name))])
            names = frozenset(map(self.id_of, slot.accepts_parts))
            tags, rail = frozenset(map(fold, slot.accepts)), fold(slot.socket or "") if slot.rail else None
            found = self._slots.setdefault(slot, SlotRules(slot, tags, names, offers, rail))
        return found


def _tokens(kind: Kind, names: Iterable[str]) -> list[Token]:
    return [(kind, fold(name)) for name in names]


def bits_of(mask: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)
