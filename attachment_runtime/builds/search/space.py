"""The valid builds of one weapon or body, as a sequence of decisions.

A *decision* is a slot to settle, and a *choice* one answer, which may open further slots. A *partial build* is the
agenda of decisions that are left, plus what earlier choices mean for them. Two equal ones have the same futures.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...content import AttachmentError
from ..build import BUILDS, B, Build
from ..paths import MAX_DEPTH, MAX_PARTS, child_path, parse_path
from ..rules.assembly import assemble
from ..rules.index import NEW_TAGS, Bonus, Condition, PartRules, RuleIndex, SlotRules, bits_of, union
from ..rules.rails import RailSpan, find_order, make_room

MAX_SIZE = 500_000_000
"""The limit on choices times tokens. Each choice has masks with a bit for every token, so this bounds memory."""
_COUNTER_BITS = 10
_FULL = (1 << _COUNTER_BITS) - 1
"""Counters are fields of one integer, each wide enough for every member of a build."""


@dataclass(eq=False)
class Pin:
    """The part that a slot must hold, with the pins on that part's slots.

    With no part, any that has those slots will do.
    """

    part: PartRules | None = None
    below: dict[str, Pin] = field(default_factory=dict)

    @classmethod
    def tree(cls, parts: Mapping[str, PartRules]) -> Pin:
        root = cls()
        for path, part in parts.items():
            pin = root
            for name in parse_path(path)[1]:
                pin = pin.below.setdefault(name, cls())
            pin.part = part
        return root


@dataclass(eq=False, slots=True)
class Choice:
    """One way to settle a decision: a part, an empty slot, or an assumption about whether a conditional modifier
    applies.
    """

    part: PartRules | None = None
    offers: int = 0
    excludes: int = 0
    needs: tuple[int, ...] = ()
    terms: tuple[tuple[int, Any], ...] = ()
    decisions: tuple[Decision, ...] = ()
    """The further decisions that it opens, such as the part's own slots."""
    member: int = 0
    """The bit of its conflict group: the choices that clash with the same others. 0 if it clashes with none."""
    clashes: int = 0
    """The `member` bits of the choices that cannot be in a build with it."""
    tally: int = 0
    """What it adds to the packed counters, which count parts in stock and pieces of sets."""
    bounds: tuple[tuple[int, int, int], ...] = ()
    """The ranges that counters must be in once it is chosen, as (shift, least, most)."""


class RailRole(NamedTuple):
    """A slot's place among those that share its rail, which are settled one after another."""

    first: bool
    last: bool


@dataclass(eq=False, slots=True)
class Decision:
    """A slot to fill, or with no slot an assumption to make, and the choices for it."""

    slot: SlotRules | None
    choices: list[Choice]
    pinned: bool = False
    rail: RailRole | None = None
    # What any choice here or below can bring:
    members: int = 0
    offers: int = 0
    needs: int = 0
    counters: int = 0
    fewest: float = 0
    """The least number of parts that settles it."""


class Agenda:
    """A stack of the decisions still to make, with the union of their masks.

    Equal stacks are one object, so they are quick to compare and to use as keys.
    """

    __slots__ = ("_pushed", "counters", "fewest", "first", "members", "needs", "offers", "rest")

    def __init__(self, first: Decision | None = None, rest: Agenda | None = None) -> None:
        self.first = first
        self.rest: Agenda = rest or self
        self.members: int = first.members | rest.members if first and rest else 0
        self.offers: int = first.offers | rest.offers if first and rest else 0
        self.needs: int = first.needs | rest.needs if first and rest else 0
        self.counters: int = first.counters | rest.counters if first and rest else 0
        self.fewest: float = first.fewest + rest.fewest if first and rest else 0
        self._pushed: dict[Decision, Agenda] = {}

    def push(self, decisions: Sequence[Decision]) -> Agenda:
        """The agenda with these decisions on top, the first of them uppermost."""
        agenda = self
        for decision in reversed(decisions):
            agenda = agenda._pushed.get(decision) or agenda._pushed.setdefault(decision, Agenda(decision, agenda))
        return agenda


class PartialBuild(NamedTuple):
    """A state of the search: the decisions that are left, and what the choices so far demand of them."""

    agenda: Agenda
    forbidden: int
    """The `member` bits of the choices that clash with an earlier choice."""
    offered: int
    """The tokens offered so far that a later choice may need."""
    pending: frozenset[int]
    """Needs that a later choice has to meet."""
    tally: int = 0
    """The counters that a later choice reads."""
    rails: tuple[tuple[RailSpan, ...], ...] = ()
    """What is on each shared rail that has slots still to settle, innermost last."""

    def after(self, choice: Choice) -> PartialBuild | None:
        """The state once the first decision is settled, or None if that leads nowhere."""
        agenda, forbidden, offered, pending, tally, rails = self
        if choice.member & forbidden:
            return None
        tally += choice.tally
        if choice.bounds and not all(least <= tally >> at & _FULL <= most for at, least, most in choice.bounds):
            return None
        if (decision := agenda.first) and decision.rail and decision.slot:
            rails, spans = (rails, ()) if decision.rail.first else (rails[:-1], rails[-1])
            span = choice.part and RailSpan.of(decision.slot, choice.part)
            if span and find_order(spans := tuple(sorted((*spans, span)))) is None:
                return None
            rails = rails if decision.rail.last else (*rails, spans)
        agenda = agenda.rest.push(choice.decisions) if choice.decisions else agenda.rest
        if pending or choice.needs:
            unmet = [need for need in pending if not need & choice.offers]
            pending = frozenset(unmet + [need for need in choice.needs if not need & offered])
            if not all(need & agenda.offers for need in pending):
                return None
        forbidden, offered = (forbidden | choice.clashes) & agenda.members, (offered | choice.offers) & agenda.needs
        return PartialBuild(agenda, forbidden, offered, pending, tally & agenda.counters, rails)


Trail = tuple[Choice, "Trail"] | None
"""The choices so far, latest first."""


@dataclass(frozen=True)
class Constraints:
    """What the caller demands of a build, beyond the catalog's rules."""

    pins: Pin = field(default_factory=Pin)
    anywhere: Sequence[PartRules] = ()
    """Parts that it must have, in any slot."""
    banned: Collection[PartRules] = ()
    columns: Collection[int] = ()
    """The stat columns that matter. Modifiers of the others are ignored."""
    stock: Mapping[str, int] | None = None
    """By id, how many of each part there are."""
    held: Sequence[PartRules] = ()


def spaces(weapon: PartRules, index: RuleIndex, constraints: Constraints, tick: Callable[[], None]) -> list[Space]:
    """A weapon's search spaces: one for builds that keep its tags and, if a kit can replace them, one for those."""
    plain = Space(weapon, index, constraints, tick, converted=False)
    return [plain, Space(weapon, index, constraints, tick, converted=True)] if plain.has_tag_kit else [plain]


class Space:
    """The graph of decisions and choices for one weapon or body. With `converted`, its tags are replaced by a kit."""

    def __init__(
        self, weapon: PartRules, index: RuleIndex, constraints: Constraints, tick: Callable[[], None], converted: bool
    ) -> None:
        self.weapon = weapon
        self.has_tag_kit = False
        self._index, self._constraints, self._tick, self._converted = index, constraints, tick, converted
        # Above the index's tokens, a part offers a copy of the slots that it blocks, which is how they are excused.
        self._shift = len(index.tokens)
        self._extra_tokens: dict[object, int] = {}
        self._counters: dict[object, int] = {}
        self._wanted = {part: self._token(part) for part in constraints.anywhere}
        self._bonuses: dict[Bonus, None] = {}
        self._counted = index.counted_tags if constraints.columns else frozenset()
        self._met: set[PartRules] = set()
        self._heights: dict[SlotRules, float] = {}
        self._known_decisions: dict[object, Decision] = {}
        self._known_choices: dict[object, Choice | None] = {}
        self.decisions: list[Decision] = []
        """Every decision, each after those that it leads to. The last is `root`, whose one choice is the weapon."""
        root = self._choice(weapon, 0 if converted else weapon.weapon_tags, 0, constraints.pins)
        if root:
            root.decisions = (*self._held_decision(), *root.decisions, *map(self._bonus_decision, self._bonuses))
            root.needs += (*self._wanted.values(), *((NEW_TAGS,) if converted else ()))
        self.root = self._add(None, [root], pinned=True)
        self._summarize()

    def start(self) -> PartialBuild:
        return PartialBuild(Agenda().push([self.root]), 0, 0, frozenset())

    def keep_only(self, useful: Callable[[Choice], bool]) -> None:
        """Where a slot may stay empty, drop the parts that are not useful and bring nothing that another needs."""
        for decision in self.decisions:
            if decision.slot and any(not choice.part and not choice.needs for choice in decision.choices):
                decision.choices = [
                    choice
                    for choice in decision.choices
                    if not choice.part or _offers(choice) & self.root.needs or useful(choice)
                ]
        reached = {self.root}
        for decision in reversed(self.decisions):
            if decision in reached:
                reached.update(below for choice in decision.choices for below in choice.decisions)
        self.decisions = [decision for decision in self.decisions if decision in reached]
        self._summarize()

    def build(self, trail: Trail) -> Build:
        """The build that a finished sequence of choices describes."""
        choices = []
        while trail:
            choice, trail = trail
            choices.append(choice)
        parts, agenda = {}, [("", self.root)]
        for choice in reversed(choices):
            owner, decision = agenda.pop()
            path = child_path(owner, decision.slot.slot.name) if decision.slot else owner
            if choice.part and path:
                parts[path] = choice.part.definition.id
            agenda += [(path, below) for below in reversed(choice.decisions)]
        build = BUILDS[self.weapon.definition.kind](self.weapon.definition.id, parts)
        return spread_out(build, parts, self._index)

    def _token(self, meaning: object) -> int:
        """A mask of one bit, above those of the index, that stands for `meaning` in this space only."""
        return 1 << 2 * self._shift + self._extra_tokens.setdefault(meaning, len(self._extra_tokens))

    def _counter(self, meaning: object) -> int:
        """The bit offset of the counter for `meaning`, within the integer that packs all counters."""
        return _COUNTER_BITS * self._counters.setdefault(meaning, len(self._counters))

    def _allowed(self, slot: SlotRules) -> list[PartRules]:
        """The parts that a slot accepts, less those that are banned or out of stock."""
        parts = [part for part in self._index.accepted(slot) if part not in self._constraints.banned]
        if (stock := self._constraints.stock) is not None:
            parts = [part for part in parts if stock.get(part.definition.id)]
        self._met.update(parts)
        if max(len(self._met), len(self._known_choices)) * len(self._index.tokens) > MAX_SIZE:
            raise AttachmentError(
                f"{self.weapon.definition.title} has too many parts to search, given the {len(self._index.tokens):,} "
                "names and tags that rules mention. Ban some parts, or write conflicts by tag instead of by name."
            )
        return parts

    def _height(self, slot: SlotRules, depth: int) -> float:
        """How deep parts can nest from here; infinite where a part can hold its own kind."""
        if slot not in self._heights:
            self._tick()
            self._heights[slot] = math.inf
            if depth <= MAX_DEPTH:
                below = dict.fromkeys(own for part in self._allowed(slot) for own in part.slots.values())
                self._heights[slot] = 1 + max([self._height(own, depth + 1) for own in below], default=0)
        return self._heights[slot]

    def _decision(self, slot: SlotRules, depth: int, pin: Pin | None, rail: RailRole | None) -> Decision:
        """The decision for a slot. `depth` is 0 where the nesting limit cannot be reached, so that those are shared."""
        if depth and not pin and depth + self._height(slot, depth) <= MAX_DEPTH:
            depth = 0
        if (known := self._known_decisions.get(key := (slot, depth, pin, rail))) is None:
            self._tick()
            choices: list[Choice | None] = []
            if pin is None:
                choices.append(Choice(needs=(slot.offers << self._shift,) if slot.slot.required else ()))
            for part in self._allowed(slot) if depth <= MAX_DEPTH else ():
                if pin is None or pin.part in (None, part):
                    choices.append(self._choice(part, slot.offers, depth, pin))
            known = self._known_decisions[key] = self._add(slot, choices, pinned=pin is not None)
            known.rail = rail
        return known

    def _choice(self, part: PartRules, extra: int, depth: int, pin: Pin | None) -> Choice | None:
        """The choice of a part, with decisions for its slots, or None if it is ruled out. It also offers `extra`."""
        if (key := (part, extra, depth, pin)) in self._known_choices:
            return self._known_choices[key]
        pins, needs = pin.below if pin else {}, part.needs
        if part.offers & NEW_TAGS:  # the kit alone still sees the weapon's own tags
            self.has_tag_kit = True
            if not self._converted or part.excludes & self.weapon.weapon_tags:
                return None
            needs = tuple(need for need in needs if not need & self.weapon.weapon_tags)
        if not pins.keys() <= part.slots.keys():
            return None
        deeper = depth + 1 if depth or part is self.weapon else 0
        decisions = [self._decision(slot, deeper, pins.get(name), rail) for name, slot, rail in self._slots(part)]
        guesses = defaultdict(list)
        for condition, column, amount in part.conditional:
            if column in self._constraints.columns:
                guesses[condition].append((column, amount))
        decisions += [self._condition_decision(condition, tuple(terms)) for condition, terms in guesses.items()]
        choice = self._known_choices[key] = self._base_choice(part)
        choice.part, choice.needs, choice.decisions = part, needs, tuple(decisions)
        choice.offers |= extra
        if (stock := self._constraints.stock) is not None and 0 < stock.get(part.definition.id, 0) < MAX_PARTS:
            choice.tally += 1 << self._counter(part)
            choice.bounds = ((self._counter(part), 0, stock[part.definition.id]),)
        return choice

    def _base_choice(self, part: PartRules) -> Choice:
        """A choice with the tokens, terms and counts of a part or a held weapon, but none of its slots."""
        worn = part.wearer_terms if self.weapon.definition.kind == "body" else ()
        terms = tuple(term for term in part.terms + worn if term[0] in self._constraints.columns)
        offers = part.offers | (part.excludes & self._index.slot_tokens) << self._shift | self._wanted.get(part, 0)
        choice = Choice(None, offers, part.excludes, terms=terms)
        for bonus in part.bonuses:
            if bonus.term[0] in self._constraints.columns:
                self._bonuses[bonus] = None
                choice.offers |= self._token(bonus)
        for tag in sorted(part.tags & self._counted):
            choice.offers |= self._token(tag)
            choice.tally += 1 << self._counter(tag)
        return choice

    def _slots(self, part: PartRules) -> Iterator[tuple[str, SlotRules, RailRole | None]]:
        """A part's slots, with those in which footprints share a rail brought together."""
        groups: defaultdict[object, list[tuple[str, SlotRules]]] = defaultdict(list)
        for name, slot in part.slots.items():
            shares = self._index.has_footprints and slot.rail is not None
            shares = shares and any(each.definition.footprint for each in self._index.accepted(slot))
            groups[slot.rail if shares else slot].append((name, slot))
        for group in groups.values():
            for at, (name, slot) in enumerate(group):
                yield name, slot, RailRole(at == 0, at == len(group) - 1) if len(group) > 1 else None

    def _held_decision(self) -> list[Decision]:
        """The held weapons as a single forced choice, since they never conflict with each other. Empty if none."""
        if not (held := [self._base_choice(weapon) for weapon in self._constraints.held]):
            return []
        offers, excludes = union(each.offers for each in held), union(each.excludes for each in held)
        terms, tally = tuple(term for each in held for term in each.terms), sum(each.tally for each in held)
        return [self._add(None, [Choice(None, offers, excludes, terms=terms, tally=tally)])]

    def _condition_decision(self, condition: Condition, terms: tuple[tuple[int, Any], ...]) -> Decision:
        """A decision that assumes a filter holds, or fails in one of its ways.

        Each choice needs or excludes tokens, so the usual rules make the rest of the build agree with the assumption.
        """
        holds = Choice(excludes=condition.excludes, needs=condition.needs, terms=terms)
        fails = [Choice(excludes=need) for need in condition.needs]
        return self._add(None, [holds, *fails, Choice(needs=(condition.excludes,))])

    def _bonus_decision(self, bonus: Bonus) -> Decision:
        """A decision on whether a set bonus applies. It comes last, when all the pieces have been counted."""
        needs = (*bonus.condition.needs, self._token(bonus), *(self._token(tag) for tag, _ in bonus.counts))
        decision = self._condition_decision(Condition(needs, bonus.condition.excludes), (bonus.term,))
        decision.choices += [Choice(bounds=((self._counter(tag), 0, least - 1),)) for tag, least in bonus.counts]
        for choice in decision.choices:
            if choice.terms:
                choice.bounds = tuple((self._counter(tag), least, _FULL) for tag, least in bonus.counts)
        return decision

    def _add(self, slot: SlotRules | None, choices: Sequence[Choice | None], pinned: bool = False) -> Decision:
        decision = Decision(slot, [choice for choice in choices if choice and all(choice.needs)], pinned)
        self.decisions.append(decision)
        return decision

    def _summarize(self) -> None:
        """Make exclusion symmetric, as one mask of clashes for each choice, and sum up each decision."""
        choices = dict.fromkeys(choice for decision in self.decisions for choice in decision.choices)
        offered, excluded = union(c.offers for c in choices), union(c.excludes for c in choices)
        members: dict[tuple[int, int], int] = {}
        offerers, excluders = defaultdict[int, int](int), defaultdict[int, int](int)
        for choice in choices:
            kind = choice.offers & excluded, choice.excludes & offered
            choice.member = members.setdefault(kind, 1 << len(members)) if any(kind) else 0
        for (offers, excludes), member in members.items():
            for table, tokens in ((offerers, offers), (excluders, excludes)):
                for token in bits_of(tokens):
                    table[token] |= member
        for choice in choices:
            choice.clashes = union(excluders[token] for token in bits_of(choice.offers & excluded))
            choice.clashes |= union(offerers[token] for token in bits_of(choice.excludes & offered))
        for decision in self.decisions:
            self._tick()
            sizes = {choice: size for choice in decision.choices if (size := fewest_parts(choice)) <= MAX_PARTS + 1}
            decision.choices = [choice for choice in sizes if all(need & offered for need in choice.needs)]
            decision.fewest = min(map(sizes.__getitem__, decision.choices), default=math.inf)
            decision.offers = decision.members = decision.needs = decision.counters = 0
            for choice in decision.choices:
                decision.offers |= _offers(choice)
                decision.members |= choice.member | union(below.members for below in choice.decisions)
                decision.needs |= union(choice.needs) | union(below.needs for below in choice.decisions)
                if self._counters:
                    decision.counters |= union(_FULL << shift for shift, _, _ in choice.bounds)
                    decision.counters |= union(below.counters for below in choice.decisions)


def spread_out(build: B, new: Collection[str], index: RuleIndex) -> B:
    """The build with its `new` parts slid clear of the others on their rails."""
    if not index.has_footprints:
        return build
    return build.replace(positions=make_room(assemble(build, index), build.positions, new))


def _offers(choice: Choice) -> int:
    return choice.offers | union(below.offers for below in choice.decisions)


def fewest_parts(choice: Choice) -> float:
    """The least number of parts that a choice adds, with those that its slots require."""
    return (choice.part is not None) + sum(decision.fewest for decision in choice.decisions)
