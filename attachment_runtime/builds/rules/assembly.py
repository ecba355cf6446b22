"""A build's names, looked up: which definition sits in which slot."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.tags import fold
from ..paths import child_path, parent_path, slot_name
from .index import NEW_TAGS, Link, RuleIndex, SlotRules

if TYPE_CHECKING:
    from ..build import WeaponBuild

Assembly = dict[str, Link]
"""By path, parents first. Empty if the weapon is unknown."""


def assemble(build: WeaponBuild, index: RuleIndex) -> Assembly:
    """Leaves out a part that is not installed or has no slot to sit in, and whatever hangs on it."""
    links = index.links
    try:
        return {path: links[key] for path, key in build.links}
    except KeyError:
        pass
    if (weapon := index.weapon(build.weapon)) is None:
        return {}
    assembly = {"": index.link(build.links[0][1], weapon, None)}
    for path, key in build.links[1:]:
        parent = assembly.get(parent_path(path))
        if parent and (slot := parent.part.slots.get(key[1])) and (part := index.part(key[2])):
            assembly[path] = links.get(key) or index.link(key, part, slot)
    return assembly


def slot_at(assembly: Assembly, path: str) -> SlotRules | None:
    parent = assembly.get(parent_path(path))
    return None if parent is None else parent.part.slots.get(fold(slot_name(path)))


def offered_by(assembly: Assembly) -> int:
    """Every token of the build."""
    offered = 0
    for link in assembly.values():
        offered |= link.offers
    return offered if offered & NEW_TAGS else offered | assembly[""].part.weapon_tags


def blocker_of(assembly: Assembly, path: str, slot: SlotRules) -> str | None:
    """The path of a part that keeps this slot empty."""
    if not slot.offers:
        return None
    return next((at for at, link in assembly.items() if link.part.excludes & slot.offers and at != path), None)


def walk_slots(build: WeaponBuild, assembly: Assembly) -> Iterator[tuple[str, SlotRules]]:
    """Every slot, filled or not, depth first in declared order."""
    spelled = {(parent_path(path), key[1]): path for path, key in build.links}

    def walk(owner: str) -> Iterator[tuple[str, SlotRules]]:
        for name, slot in assembly[owner].part.slots.items():
            path = spelled.get((owner, name)) or child_path(owner, slot.slot.name)
            yield path, slot
            if path in assembly:
                yield from walk(path)

    return walk("")
