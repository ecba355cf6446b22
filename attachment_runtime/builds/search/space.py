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
from ..rules.rails import Span, find_order, make_room

MAX_SIZE = 500_000_000
"""Choices times the tokens that rules mention. A choice's masks have a bit a token, so this bounds memory."""
_COUNTER_BITS = 10
_FULL = (1 << _COUNTER_BITS) - 1
"""Counters are fields of one integer, each wide enough for every member of a build."""


@dataclass(eq=False)
class Pin:
    """What a slot must hold, as a tree. With no part, any that has the slots named below will do."""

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
    """A part, an empty slot, or a guess as to whether a conditional modifier applies."""

    part: PartRules | None = None
    offers: int = 0
    excludes: int = 0
    needs: tuple[int, ...] = ()
    terms: tuple[tuple[int, Any], ...] = ()
    decisions: tuple[Decision, ...] = ()
    member: int = 0
    """A bit shared by the choices that clash with the same others."""
    clashes: int = 0
    tally: int = 0
    """What it adds to the counters."""
    bounds: tuple[tuple[int, int, int], ...] = ()
    """As (shift, least, most): what some counters must then be."""


class RailRole(NamedTuple):
    """A slot's place among those that share its rail, which are settled one after another."""

    first: bool
    last: bool


@dataclass(eq=False, slots=True)
class Decision:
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
    """A stack of decisions. Equal stacks are one object, so they are quick to compare and to remember things by."""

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
        agenda = self
        for decision in reversed(decisions):
            agenda = agenda._pushed.get(decision) or agenda._pushed.setdefault(decision, Agenda(decision, agenda))
        return agenda


class PartialBuild(NamedTuple):
    agenda: Agenda
    forbidden: int
    """Members that clash with an earlier choice."""
    offered: int
    pending: frozenset[int]
    """Needs that a later choice has to meet."""
    tally: int = 0
    """The counters that a later choice reads."""
    rails: tuple[tuple[Span, ...], ...] = ()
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
            span = choice.part and Span.of(decision.slot, choice.part)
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
    pins: Pin = field(default_factory=Pin)
    anywhere: Sequence[PartRules] = ()
    banned: Collection[PartRules] = ()
    columns: Collection[int] = ()
    """The stat columns that matter. Modifiers of the others are ignored."""
    stock: Mapping[str, int] | None = None
    """By id, how many of each part there are."""
    held: Sequence[PartRules] = ()


def spaces(weapon: PartRules, index: RuleIndex, constraints: Constraints, tick: Callable[[], None]) -> list[Space]:
    """Builds that keep the weapon's tags and builds that replace them obey different rules, so each is a space."""
    plain = Space(weapon, index, constraints, tick, converted=False)
    return [plain, Space(weapon, index, constraints, tick, converted=True)] if plain.met_a_kit else [plain]


class Space:
    def __init__(
        self, weapon: PartRules, index: RuleIndex, constraints: Constraints, tick: Callable[[], None], converted: bool
    ) -> None:
        self.weapon = weapon
        self.met_a_kit = False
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
        """Each after those that it leads to. The last holds the weapon."""
        root = self._choice(weapon, 0 if converted else weapon.weapon_tags, 0, constraints.pins)
        if root:
            root.decisions = (*self._in_hand(), *root.decisions, *map(self._award, self._bonuses))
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
        """A token of this space's own."""
        return 1 << 2 * self._shift + self._extra_tokens.setdefault(meaning, len(self._extra_tokens))

    def _counter(self, meaning: object) -> int:
        """A counter's shift."""
        return _COUNTER_BITS * self._counters.setdefault(meaning, len(self._counters))

    def _allowed(self, slot: SlotRules) -> list[PartRules]:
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
        """`depth` is 0 once the limit on nesting is out of reach, so that all such depths share their decisions."""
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
        if (key := (part, extra, depth, pin)) in self._known_choices:
            return self._known_choices[key]
        pins, needs = pin.below if pin else {}, part.needs
        if part.offers & NEW_TAGS:  # the kit alone still sees the weapon's own tags
            self.met_a_kit = True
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
        decisions += [self._guess(condition, tuple(terms)) for condition, terms in guesses.items()]
        choice = self._known_choices[key] = self._member(part)
        choice.part, choice.needs, choice.decisions = part, needs, tuple(decisions)
        choice.offers |= extra
        if (stock := self._constraints.stock) is not None and 0 < stock.get(part.definition.id, 0) < MAX_PARTS:
            choice.tally += 1 << self._counter(part)
            choice.bounds = ((self._counter(part), 0, stock[part.definition.id]),)
        return choice

    def _member(self, part: PartRules) -> Choice:
        """What a part, or a weapon in hand, brings to the rest of the build."""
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

    def _in_hand(self) -> list[Decision]:
        """The weapons in hand as one choice, since they have no quarrel with each other."""
        if not (held := [self._member(weapon) for weapon in self._constraints.held]):
            return []
        offers, excludes = union(each.offers for each in held), union(each.excludes for each in held)
        terms, tally = tuple(term for each in held for term in each.terms), sum(each.tally for each in held)
        return [self._add(None, [Choice(None, offers, excludes, terms=terms, tally=tally)])]

    def _guess(self, condition: Condition, terms: tuple[tuple[int, Any], ...]) -> Decision:
        """The filter holds, or fails in one of its ways. The usual rules then hold the build to the guess."""
        holds = Choice(excludes=condition.excludes, needs=condition.needs, terms=terms)
        fails = [Choice(excludes=need) for need in condition.needs]
        return self._add(None, [holds, *fails, Choice(needs=(condition.excludes,))])

    def _award(self, bonus: Bonus) -> Decision:
        """A guess that also needs a carrier and enough pieces. It comes last, when they have all been counted."""
        needs = (*bonus.condition.needs, self._token(bonus), *(self._token(tag) for tag, _ in bonus.counts))
        decision = self._guess(Condition(needs, bonus.condition.excludes), (bonus.term,))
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


def bare_build(root: PartRules) -> Build:
    return BUILDS[root.definition.kind](root.definition.id)


def _offers(choice: Choice) -> int:
    return choice.offers | union(below.offers for below in choice.decisions)


def fewest_parts(choice: Choice) -> float:
    return (choice.part is not None) + sum(decision.fewest for decision in choice.decisions)
