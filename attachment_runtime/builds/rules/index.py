"""A catalog's rules, in the form that is quick to evaluate.

Every rule between parts is about tokens. A fitted part *offers* its tags, its name and the slot that it occupies; it
*excludes* some tokens from the rest of the build and *needs* others. Each token that some rule mentions is one bit of
an integer, so a whole build is checked with a few ORs. Definitions are compiled when first used.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce
from operator import or_
from typing import Any, Literal, NamedTuple

from ...content import AttachmentDefinition, AttachmentError, Catalog, Slot, StatDeclaration, WeaponPart
from ...content.catalog import definitions_by_tag
from ...content.kinds import RootDefinition
from ...content.stats import StatChange, When, term_of
from ...content.weapon_stats import DEFAULTS, Derived, defaults_of
from ...core.frozen import EMPTY
from ...core.problems import quoted
from ...core.tags import TagFilter, expand, fold, lineage
from ..paths import PlacementKey

Kind = Literal["tag", "name", "slot tag", "slot name", "kit"]
Token = tuple[Kind, str]

NEW_TAGS, NEW_MESH = 1, 2
"""What a conversion kit offers and excludes, so that a build has at most one of each."""
MAX_CACHED = 100_000
ROOTS = ("weapon", "body")
PARTS = ("part", "attachment")


class Condition(NamedTuple):
    """A compiled tag filter. It holds if a build offers a bit of each mask in `needs`, and no bit of `excludes`."""

    needs: tuple[int, ...]
    excludes: int

    def holds(self, offered: int) -> bool:
        return not offered & self.excludes and all(offered & need for need in self.needs)


class Bonus(NamedTuple):
    """A set bonus: a modifier that needs a number of matching parts. Equal ones apply once, whoever carries them."""

    condition: Condition
    counts: tuple[tuple[str, int], ...]
    """For each case-folded tag, the least number of parts that must have it."""
    term: tuple[int, Any]


class Stat(NamedTuple):
    """A stat, and where its modifiers are collected."""

    name: str
    column: int
    """The first of its four columns, which collect its `add`, `percent`, `multiply` and `set` amounts."""
    declaration: StatDeclaration | None

    @property
    def bit(self) -> int:
        """Its bit in a mask of stats."""
        return 1 << self.column // 4


class DerivedStat(NamedTuple):
    """A stat whose base value is computed from the final value of another stat, `source`."""

    stat: Stat
    source: Stat
    base: Callable[[float], float]


@dataclass(eq=False, slots=True)
class SlotRules:
    """A slot's compiled rules. Definitions that declare an equal slot share one of these."""

    slot: Slot
    tags: frozenset[str]
    """The case-folded tags that it accepts."""
    names: frozenset[str]
    """The ids of the parts that it accepts by name."""
    offers: int
    """The tokens for its tag and name, which a part in it offers, and which other parts can block."""
    rail: str | None
    """The socket of its rail, or None if it has no rail. Slots of one definition with the same value share it."""

    def accepts(self, part: PartRules) -> bool:
        return part.definition.id in self.names or not self.tags.isdisjoint(part.tags)


@dataclass(eq=False, slots=True)
class PartRules:
    """The compiled rules of a part, a weapon or a body."""

    definition: AttachmentDefinition
    tags: frozenset[str]
    slots: Mapping[str, SlotRules] = EMPTY
    """Its slots, by case-folded name."""
    required: int = 0
    """How many of its slots are required."""
    offers: int = 0
    weapon_tags: int = 0
    """For a root, the tokens of its own tags. It offers them unless a conversion kit replaces them."""
    excludes: int = 0
    needs: tuple[int, ...] = ()
    """Masks of tokens. The rest of the build must offer at least one bit of each."""
    terms: tuple[tuple[int, Any], ...] = ()
    """Base values and unconditional modifiers, as (column, amount)."""
    conditional: tuple[tuple[Condition, int, Any], ...] = ()
    """Modifiers with a `when` filter, as (condition, column, amount)."""
    bonuses: tuple[Bonus, ...] = ()
    stats: int = 0
    """A bit for each stat that it gives or changes."""
    wearer_terms: tuple[tuple[int, Any], ...] = ()
    """Its `stat` fragments, which count for an outfit and not for a weapon."""
    wearer_stats: int = 0
    members: tuple[AttachmentDefinition, ...] = ()
    """Only for a held weapon, which joins an outfit as a single part: the definitions of it and its parts."""
    derived: tuple[DerivedStat, ...] = ()
    """For a weapon: its default stats that depend on other stats, and so cannot be among its `terms`."""


@dataclass(eq=False, slots=True)
class Placement:
    """A part in a particular slot, or the root, which has no slot."""

    part: PartRules
    slot: SlotRules | None
    offers: int
    accepted: bool
    unfilled: int
    """Its own required slots, less one if it fills a required slot. A complete build's sum is zero."""

    @classmethod
    def of(cls, part: PartRules, slot: SlotRules | None) -> Placement:
        if slot is None:
            return cls(part, None, part.offers, True, part.required)
        return cls(part, slot, part.offers | slot.offers, slot.accepts(part), part.required - slot.slot.required)


class RuleIndex:
    """A catalog's compiled rules.

    Get it with `catalog.derived(RuleIndex)`, which is redone when the catalog changes.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.definitions = list(catalog)
        self.placements: dict[PlacementKey, Placement] = {}
        """A cache of the placements whose slots accept their parts."""
        self.stats: dict[str, Stat] = {}
        """Every stat, by case-folded name."""
        self._bits: dict[Token, int] = {("kit", "tags"): 0, ("kit", "mesh"): 1}
        self._parts: dict[str, PartRules] = {}
        self.slot = cache(self._compile_slot)
        self.accepted = cache(self._find_accepted)
        self.sheet = lru_cache(MAX_CACHED)(self._make_sheet)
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
        """The case-folded names of the stats that a pack declares or a root has.

        The rest are only in `stat` fragments.
        """
        for definition in self.definitions:
            for change in definition.stat_fragments.values() if definition.fragments else ():
                self._declare(change.stat, None)
        self.tokens = list(self._bits)
        self.slot_tokens = self.mask(token for token in self.tokens if token[0].startswith("slot"))
        self.has_footprints = any(definition.footprint for definition in self.definitions)

    def root(self, name: str, *kinds: str) -> PartRules | None:
        """The rules of a weapon or a body, or None if there is none of that name. `kinds` narrows what counts."""
        return self._lookup(name, kinds or ROOTS)

    def part(self, name: str) -> PartRules | None:
        return self._lookup(name, PARTS)

    def names(self, *kinds: str) -> list[str]:
        return [definition.id for definition in self.definitions if definition.kind in kinds]

    def stock(self, inventory: Mapping[str, int]) -> Counter[str]:
        """Check an inventory's counts, and key them by definition id. An unknown name is kept, and matches no part."""
        stock: Counter[str] = Counter()
        for name, count in inventory.items():
            if isinstance(count, bool) or not isinstance(count, int) or count < 0:
                raise AttachmentError(
                    f"The count of {quoted(name)} must be a whole number from 0, not {quoted(count)}."
                )
            stock[self.id_of(name)] += count
        return stock

    def place(self, key: PlacementKey, part: PartRules, slot: SlotRules | None) -> Placement:
        """Make the placement of a part in a slot, and cache it if the slot accepts the part."""
        placed = Placement.of(part, slot)
        if placed.accepted:
            if len(self.placements) >= MAX_CACHED:
                self.placements.clear()
            self.placements[key] = placed
        return placed

    def default(self, slot: SlotRules) -> Placement | None:
        """The slot's default part, if it has one and accepts it."""
        part = self.part(slot.slot.default) if slot.slot.default else None
        return Placement.of(part, slot) if part and slot.accepts(part) else None

    def _find_accepted(self, slot: SlotRules) -> list[PartRules]:
        """Every part that the slot accepts, sorted by id."""
        names = slot.names.union(*(self.parts_by_tag.get(tag, ()) for tag in slot.tags))
        return list(filter(None, map(self.part, sorted(names))))

    @cached_property
    def parts_by_tag(self) -> dict[str, list[str]]:
        """Part ids by every folded tag that they match."""
        tagged = self.catalog.derived(definitions_by_tag).items()
        return {tag: ids for tag, found in tagged if (ids := [each.id for each in found if each.kind in PARTS])}

    @cached_property
    def counted_tags(self) -> frozenset[str]:
        """The case-folded tags whose parts some set bonus counts."""
        filters = [modifier.when for definition in self.definitions for modifier in definition.modifiers]
        return frozenset(fold(tag) for when in filters if when for tag in when.count)

    def _make_sheet(self, touched: int) -> tuple[Stat, ...]:
        """The stats that a build lists: every declared one, and those whose bits are in `touched`."""
        return tuple(stat for stat in self.stats.values() if (touched | self._declared) & stat.bit)

    def condition(self, tags: TagFilter) -> Condition:
        needs = [self.mask(_tokens("tag", [tag])) for tag in tags.all]
        if tags.any:
            needs.append(self.mask(_tokens("tag", tags.any)))
        return Condition(tuple(needs), self.mask(_tokens("tag", tags.none)))

    def bonus(self, when: When, term: tuple[int, Any]) -> Bonus:
        return Bonus(self.condition(when), tuple(sorted((fold(tag), n) for tag, n in when.count.items())), term)

    def mask(self, tokens: Iterable[Token]) -> int:
        """The bits of these tokens. A token that no rule mentions has none."""
        mask = 0
        for token in tokens:
            if token in self._bits:
                mask |= 1 << self._bits[token]
        return mask

    def id_of(self, name: str) -> str:
        """The id of the definition with this name, or the name itself if there is none."""
        found = self.catalog.get(name)
        return name if found is None else found.id

    def _declare(self, name: str, declaration: StatDeclaration | None) -> None:
        if fold(name) not in self.stats:
            self.stats[fold(name)] = Stat(name, 4 * len(self.stats), declaration)

    def _declare_defaults(self) -> int:
        """Declare the built-in weapon stats that some modifier changes, and return their bits."""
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
        """The tokens that a definition's rules refer to, each of which needs a bit."""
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
        """A definition's rules, which are compiled on first use."""
        return self._parts.get(definition.id) or self._parts.setdefault(definition.id, self._compile(definition))

    def _compile(self, definition: AttachmentDefinition) -> PartRules:
        tags = expand(definition.tags)
        offers, weapon_tags, kit = self.mask(_tokens("tag", tags)), 0, 0
        terms: list[tuple[int, Any]] = []
        defaults: dict[Stat, float | Derived] = {}
        if isinstance(definition, RootDefinition):
            built_in = defaults_of(definition).items()
            defaults = {self.stats[key]: base for key, base in built_in if key in self.known_stats}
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
        """A modifier as (column, amount), or None if its stat is unknown."""
        stat = self.stats.get(fold(modifier.stat))
        operation, amount = term_of(modifier)
        return None if stat is None else (stat.column + operation, amount)

    def _compile_slot(self, slot: Slot) -> SlotRules:
        offers = self.mask([*_tokens("slot tag", lineage(slot.tag)), ("slot name", fold(slot.name))])
        tags, names = frozenset(map(fold, slot.accepts)), frozenset(map(self.id_of, slot.accepts_parts))
        return SlotRules(slot, tags, names, offers, rail=fold(slot.socket or "") if slot.rail else None)


def _tokens(kind: Kind, names: Iterable[str]) -> list[Token]:
    return [(kind, fold(name)) for name in names]


def bits_of(mask: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def union(masks: Iterable[int]) -> int:
    """The bitwise OR of the masks."""
    return reduce(or_, masks, 0)
