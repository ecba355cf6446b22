"""Builds made for the player: the default one, a completed one, a random one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from random import Random
from typing import Any

from ...content import AttachmentError, Catalog
from ...content.definition import Named, name_of
from ...core.frozen import FrozenDict
from ...core.problems import quoted, suggest
from ..build import B, Build, bare_build
from ..paths import MAX_PARTS
from ..rules.assembly import assemble, held_rules
from ..rules.candidates import candidates
from ..rules.fitting import default_assembly
from ..rules.index import PARTS, PartRules, RuleIndex
from ..rules.relations import unknown_root
from ..rules.validation import validate_build
from .best_first import OutOfTime, Relaxation, Search, SearchGoal
from .space import Choice, Constraints, Decision, PartialBuild, Pin, Space, Trail, fewest_parts, spaces, spread_out

MAX_STEPS = 200_000
"""A count rather than a time, so that the outcome is the same on every machine."""
_RESTART_STEPS = 2000
_ENOUGH_PARTS = 48
"""Once a random build has this many parts it fills only required slots, so rails on rails come to an end."""
_UNUSUAL_CHANCE = 0.25
"""How often a random build prefers a kit that replaces tags, or tries to leave a required slot blocked."""
_CACHED_WEAPONS = 256

_Moves = Iterator[tuple[Choice, PartialBuild]]


def default_build(weapon: Named, catalog: Catalog) -> Any:
    """A weapon's `WeaponBuild`, or a body's `Outfit`, with its slots' default parts.

    `complete_build` fills any required slot that has none.
    """
    index = catalog.derived(RuleIndex)
    bare = bare_build(find_root(weapon, index).definition)
    parts = {path: placed.part.definition.id for path, placed in default_assembly(bare, index).items() if path}
    return spread_out(bare.replace(parts=parts), parts, index)


def complete_build(
    build: B, catalog: Catalog, *, inventory: Mapping[str, int] | None = None, held: Iterable[Build] = ()
) -> B:
    """Add what makes the build usable: defaults where they can, else as few parts as possible. Nothing is removed.

    With an `inventory` of spare parts, only those are added. Raises an `AttachmentError` that says why, if no parts
    can do that.
    """
    index, held = catalog.derived(RuleIndex), list(held)
    if not (problems := validate_build(build, catalog, held=held).problems):
        return build
    search = Search(count().__next__, MAX_STEPS)
    if all(problem.code in ("missing_required", "requirement", "conflict", "overlap") for problem in problems):
        assembly = assemble(build, index)
        fitted = {path: placed.part for path, placed in assembly.items() if path}
        own = Counter(part.definition.id for part in fitted.values())
        stock = None if inventory is None else index.stock(inventory) + own
        constraints = Constraints(Pin.tree(fitted), stock=stock, held=list(held_rules(held, index)))
        try:
            for space in spaces(assembly[""].part, index, constraints, search.tick):
                search.run(space, SearchGoal(Relaxation(_costs(index))), lambda trail, gained: gained)
        except OutOfTime:
            search.exhaustive = False
    if search.best is not None:
        space, trail = search.best
        added = {path: name for path, name in space.build(trail).parts.items() if not build.part_at(path)}
        build = build.replace(parts={**build.parts, **added})
        overlapping = [problem.path for problem in problems if problem.code == "overlap"]
        build = spread_out(build, [*map(build.spelled, added), *overlapping], index)
        if not build.looks or validate_build(build, catalog, held=held):
            return build
    raise AttachmentError(_why_incomplete(build, catalog, search.exhaustive, inventory, held))


def random_build(
    weapon: Named | None,
    catalog: Catalog,
    seed: int | str | None = None,
    fill: float = 0.7,
    banned: Iterable[Named] = (),
    *,
    inventory: Mapping[str, int] | None = None,
    held: Iterable[Build] = (),
) -> Any:
    """A usable `WeaponBuild`, or for a body an `Outfit`: the same for the same seed and rules, but with a fresh GUID.

    `fill` is the chance that an optional slot gets a part. With no weapon named, one is drawn. With an `inventory`,
    no part is used more often than it is counted there. `held` are the weapons in an outfit's hands.
    """
    index, random = catalog.derived(RuleIndex), Random(seed).random  # only random() is stable across Python versions
    if not 0 <= fill <= 1:
        raise AttachmentError(f"fill is a chance from 0 to 1, not {fill}.")
    excluded, held = frozenset(find_part(name, index) for name in as_names(banned)), list(held)
    stock = None if inventory is None else FrozenDict(index.stock(inventory))
    if weapon is None:
        names = [name for name in sorted(index.names("weapon")) if stock is None or stock.get(name)]
        names.sort(key=lambda _: random())
    else:
        names = [name_of(weapon)]
    known, exhaustive = catalog.derived(_space_cache), True
    for name in names:
        key = (root := find_root(name, index)), excluded, stock, tuple(held)
        tick = Search(count().__next__, MAX_STEPS).tick
        try:
            if (found := known.get(key)) is None:
                if len(known) >= _CACHED_WEAPONS:
                    known.clear()
                constraints = Constraints(banned=excluded, stock=stock, held=list(held_rules(held, index)))
                found = known[key] = spaces(root, index, constraints, lambda: None)
            for space in reversed(found) if random() < fill * _UNUSUAL_CHANCE else found:
                if trail := _random_search(space, random, fill, tick):
                    return space.build(trail)
        except OutOfTime:
            exhaustive = False
    if weapon is None:
        raise AttachmentError(f"No weapon in the {'catalog' if stock is None else 'inventory'} has a usable build.")
    if excluded and exhaustive:
        raise AttachmentError(f"{catalog[name_of(weapon)].title} has no usable build without the banned parts.")
    raise AttachmentError(_why_incomplete(bare_build(root.definition), catalog, exhaustive, inventory, held))


def find_root(named: Named, index: RuleIndex) -> PartRules:
    """The rules of a weapon or a body. Raises an `AttachmentError`, with the nearest names, if there is none."""
    if (weapon := index.root(name := name_of(named))) is None:
        if not (bodies := index.names("body")):
            raise AttachmentError(unknown_root(name, "weapon", index).message)
        hint = suggest(name, [*index.names("weapon"), *bodies], "Weapons and bodies")
        fault = "is not a weapon or a body" if name in index.catalog else "is not installed"
        raise AttachmentError(f"{quoted(name)} {fault}.{hint}")
    return weapon


def find_part(named: Named, index: RuleIndex) -> PartRules:
    """The rules of a part. Raises an `AttachmentError`, with the nearest names, if there is none."""
    if (part := index.part(name := name_of(named))) is None:
        raise AttachmentError(f"There is no part {quoted(name)}." + suggest(name, index.names(*PARTS), "Parts"))
    return part


def as_names(items: Iterable[Named]) -> list[str]:
    """Names or definitions as a list of names. A single one counts as a list of one, not of its letters or fields."""
    return [name_of(items)] if isinstance(items, Named) else list(map(name_of, items))


def _space_cache(catalog: Catalog) -> dict[object, list[Space]]:
    """An empty cache, for `catalog.derived` to keep until the catalog changes."""
    return {}


def _costs(index: RuleIndex) -> Callable[[Decision, Choice], float]:
    """The gains for `complete_build`: each added part costs 1, and a slot's default next to nothing."""

    def gain(decision: Decision, choice: Choice) -> float:
        if decision.pinned or decision.slot is None:
            return 0.0
        if choice.part is None:  # blocking a required slot, rather than filling it, is the last resort
            return -MAX_PARTS if decision.slot.slot.required else 0.0
        default = decision.slot.slot.default
        return -1 / MAX_PARTS if default and index.part(default) is choice.part else -1.0

    return gain


def _random_search(space: Space, random: Callable[[], float], fill: float, tick: Callable[[], None]) -> Trail:
    """Find a valid build depth first, in random order, or return None.

    Dead ends are remembered, and a search that goes on for long restarts from the root.
    """

    def moves(state: PartialBuild, parts: int) -> _Moves:
        decision, sparing = state.agenda.first, parts >= _ENOUGH_PARTS
        assert decision is not None
        if decision.slot and decision.slot.slot.required:
            empty_first = random() < fill * _UNUSUAL_CHANCE
        else:
            empty_first = random() >= fill or sparing
        for choice in sorted(
            decision.choices,
            key=lambda choice: ((choice.part is None) != empty_first, sparing and fewest_parts(choice), random()),
        ):
            after = state.after(choice)
            if after and after not in dead and parts + (choice.part is not None) + after.agenda.fewest <= MAX_PARTS + 1:
                yield choice, after

    dead: set[PartialBuild] = set()
    start = space.start()
    while start not in dead:
        stack: list[tuple[PartialBuild, int, Trail, _Moves]] = [(start, 0, None, moves(start, 0))]
        for _ in range(_RESTART_STEPS + len(dead)):
            tick()
            _, parts, trail, remaining = stack[-1]
            if move := next(remaining, None):
                choice, after = move
                if after.agenda.first is None:
                    return choice, trail
                parts += choice.part is not None
                stack.append((after, parts, (choice, trail), moves(after, parts)))
            else:
                dead.add(stack.pop()[0])
                if not stack:
                    break
    return None


def _why_incomplete(
    build: Build, catalog: Catalog, exhaustive: bool, inventory: Mapping[str, int] | None, held: list[Build]
) -> str:
    """The error message for a build that could not be completed, with the most specific cause that is known."""
    opening = f"This {build.root} cannot be completed."
    problems = validate_build(build, catalog, held=held).problems
    if fixed := [problem.message for problem in problems if problem.code not in ("missing_required", "requirement")]:
        return " ".join([opening, *fixed[:5]])
    if not exhaustive:
        return f"The search for parts to complete this {build.root} gave up after {MAX_STEPS:,} steps."
    for problem in problems:
        if problem.code == "missing_required":
            options = candidates(build, problem.path, catalog, inventory=inventory, held=held)
            if not options:
                which = "installed" if inventory is None else "owned"
                return f"{opening} {problem.message} No {which} part fits there."
            if not any(option.fits for option in options):
                return " ".join([opening, problem.message, *(option.problems[0].message for option in options[:5])])
    wants = " ".join(problem.message for problem in problems[:5])
    return f"{opening} {wants} Every choice of parts for that breaks another rule or leaves a required slot empty."
