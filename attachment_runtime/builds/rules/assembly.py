"""A build's names, looked up: which definition sits in which slot."""

from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Protocol

from ...content import Slot
from ...core.tags import fold
from ..paths import PartTable, child_path, parent_path, slot_name
from .index import NEW_MESH, NEW_TAGS, PARTS, PartRules, Placement, RuleIndex, SlotRules, union


class BuildLike(Protocol):
    """The fields of a `Build` that the rules read. It lets `build.py` import the rules without a cycle."""

    kind: ClassVar[str]
    root: str
    parts: PartTable
    positions: Mapping[str, float]


Assembly = dict[str, Placement]
"""A build's placements by slot path, parents first, with the root at "". Empty if the root is unknown."""

HAND = "/hand"
"""The weapons in hand join an outfit at "/hand1", "/hand2" and so on, which no slot's path can be."""


def assemble(build: BuildLike, index: RuleIndex) -> Assembly:
    """Look up each part of a build. One that is not installed or has no slot is left out, with its children."""
    placements = index.placements
    try:
        return {path: placements[key] for path, key in build.parts.placements}
    except KeyError:
        pass
    if (root := index.root(build.root, *(("weapon", *PARTS) if build.kind == "item" else (build.kind,)))) is None:
        return {}
    assembly = {"": index.place(build.parts.placements[0][1], root, None)}
    for path, key in build.parts.placements[1:]:
        parent = assembly.get(parent_path(path))
        if parent and (slot := parent.part.slots.get(key[1])) and (part := index.part(key[2])):
            assembly[path] = placements.get(key) or index.place(key, part, slot)
    return assembly


def with_held(assembly: Assembly, held: Iterable[BuildLike], index: RuleIndex) -> Assembly:
    """Add each held weapon to an outfit's assembly, in place, as a single part. Returns the assembly."""
    if assembly:
        for number, weapon in enumerate(held_rules(held, index), 1):
            assembly[f"{HAND}{number}"] = Placement.of(weapon, None)
    return assembly


def held_rules(held: Iterable[BuildLike], index: RuleIndex) -> Iterator[PartRules]:
    """Each held weapon with its parts, merged into the rules of one part of its holder's outfit.

    The holder sees their tags, names, conflicts and `stat` fragments, and their blocks on slots that the weapon itself
    does not have.
    """
    for weapon in filter(None, (assemble(build, index) for build in held if build is not None)):
        members = [placed.part for placed in weapon.values()]
        own_slots = union(slot.offers for member in members for slot in member.slots.values())
        yield PartRules(
            members[0].definition,
            tags=frozenset().union(*(member.tags for member in members)),
            offers=offered_by(weapon) & ~(index.slot_tokens | NEW_TAGS | NEW_MESH),
            excludes=union(member.excludes for member in members) & ~(own_slots | NEW_TAGS | NEW_MESH),
            wearer_terms=tuple(term for member in members for term in member.wearer_terms),
            wearer_stats=union(member.wearer_stats for member in members),
            members=tuple(member.definition for member in members),
        )


def slot_at(assembly: Assembly, path: str) -> SlotRules | None:
    """The slot at a path, or None if its parent is missing or has no such slot."""
    parent = assembly.get(parent_path(path))
    return None if parent is None else parent.part.slots.get(fold(slot_name(path)))


def offered_by(assembly: Assembly) -> int:
    """The mask of every token that the build offers."""
    offered = 0
    for placed in assembly.values():
        offered |= placed.offers
    return offered if offered & NEW_TAGS else offered | assembly[""].part.weapon_tags


def blocker_of(assembly: Assembly, path: str, slot: SlotRules) -> str | None:
    """The path of a part that blocks this slot, or None."""
    if not slot.offers:
        return None
    return next((at for at, placed in assembly.items() if placed.part.excludes & slot.offers and at != path), None)


def walk_slots(build: BuildLike, assembly: Assembly) -> Iterator[tuple[str, SlotRules]]:
    """Every slot, filled or not, depth first in declared order."""
    spelled = {(parent_path(path), key[1]): path for path, key in build.parts.placements}

    def walk(owner: str) -> Iterator[tuple[str, SlotRules]]:
        for name, slot in assembly[owner].part.slots.items():
            path = spelled.get((owner, name)) or child_path(owner, slot.slot.name)
            yield path, slot
            if path in assembly:
                yield from walk(path)

    return walk("")


def rail_position(slot: Slot, position: float) -> float:
    """The nearest position that the slot allows, in the 0.1 mm steps that builds keep."""
    low, high = slot.rail or (0.0, 0.0)
    return min(max(position, round(low, 4)), round(high, 4))
