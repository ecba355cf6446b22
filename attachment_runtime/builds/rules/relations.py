"""The rules between the parts of a build: conflicts, blocked slots and requirements."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from ...content import AttachmentDefinition
from ...core.problems import printable, suggest, with_article
from ...core.tags import fold
from .assembly import HAND, Assembly
from .index import NEW_TAGS, Placement, RuleIndex, bits_of

MAX_CLASHES = 1024
"""Parts can clash in pairs, so a hostile build could otherwise ask for a hundred thousand sentences."""

Code = Literal[
    "unknown_weapon",
    "unknown_body",
    "unknown_part",
    "unknown_slot",
    "no_parent",
    "not_accepted",
    "conflict",
    "blocked",
    "requirement",
    "missing_required",
    "position",
    "overlap",
    "look",
    "not_owned",
]


@dataclass(frozen=True, slots=True)
class BuildProblem:
    """One rule that a build breaks."""

    code: Code
    """The kind of problem, for programs, such as "conflict" or "missing_required"."""
    path: str
    """The slot at fault; "" for the weapon or the body itself."""
    message: str
    """A sentence for a player."""
    other: str | None = None
    """The slot of the other party to a conflict, or of the part that blocks; "/hand1" for a weapon in hand."""

    def __str__(self) -> str:
        return printable(self.message)


def relation_problems(assembly: Assembly, index: RuleIndex) -> list[BuildProblem]:
    """The conflicts, blocked slots and unmet requirements of a build. A quick test of masks clears most builds."""
    offered, excluded, has_needs = assembly[""].part.weapon_tags, 0, False
    for placed in assembly.values():
        part = placed.part
        offered |= placed.offers
        if part.excludes:
            excluded |= part.excludes
        if part.needs:
            has_needs = True
    return list(islice(_describe_relations(assembly, index), MAX_CLASHES)) if has_needs or offered & excluded else []


def _describe_relations(assembly: Assembly, index: RuleIndex) -> Iterator[BuildProblem]:
    """Test each part against the rest of the build without it, so that a kit still sees the tags that it replaces."""
    once = twice = 0
    for placed in assembly.values():
        twice |= once & placed.offers
        once |= placed.offers
    reported = set()
    for path, placed in sorted(assembly.items()):
        part = placed.part
        if not part.excludes and not part.needs:
            continue
        rest = once & ~placed.offers | twice
        weapon_tags = assembly[""].part.weapon_tags if path and not rest & NEW_TAGS else 0
        rest |= weapon_tags
        if rest & part.excludes:
            for at, other in assembly.items():
                apart = at != path and not (at.startswith(HAND) and path.startswith(HAND))
                if apart and (clash := part.excludes & (other.offers if at else other.offers | weapon_tags)):
                    problem = _clash(path, placed, at, other, clash)
                    if (problem.code, problem.other, problem.path) not in reported:
                        reported.add((problem.code, problem.path, problem.other))
                        yield problem
        for need in part.needs:
            if not rest & need:
                message = f"{part.definition.title} needs {describe_need(part.definition, need, index)}."
                yield BuildProblem("requirement", path, message)


def _clash(path: str, placed: Placement, at: str, other: Placement, clash: int) -> BuildProblem:
    """The problem for a part that excludes the tokens `clash`, which the part at `at` offers."""
    title, other_title = placed.part.definition.title, other.part.definition.title
    if other.slot and clash & other.slot.offers:
        message = f"{title} blocks the {other.slot.slot.title} slot, which holds {other_title}."
        return BuildProblem("blocked", at, message, path)
    if not path or path.startswith(HAND):
        return BuildProblem("conflict", at, f"{other_title} cannot be used with {title}.", path)
    return BuildProblem("conflict", path, f"{title} cannot be used with {other_title}.", at)


def describe_need(definition: AttachmentDefinition, need: int, index: RuleIndex) -> str:
    """Words for what would meet one of a definition's requirements, such as "a part tagged Part.Optic"."""
    tokens = [index.tokens[bit] for bit in bits_of(need)]
    if tokens[0][0] == "name":
        found = index.catalog.get(tokens[0][1])
        return f'"{tokens[0][1]}", which is not installed' if found is None else found.title
    written = definition.requires.all + definition.requires.any if definition.requires else ()
    tags = [tag for tag in dict.fromkeys(written) if ("tag", fold(tag)) in tokens]
    examples = [name for tag in tags for name in index.parts_by_tag.get(fold(tag), ())[:2] if name != definition.id]
    if examples:
        return f"a part tagged {' or '.join(tags)}, such as {index.catalog[examples[0]].title}"
    return f"a weapon tagged {' or '.join(tags)}"


def not_accepted(path: str, placed: Placement, owner: Placement) -> BuildProblem:
    assert placed.slot is not None
    place = f"the {placed.slot.slot.title} slot of {owner.part.definition.title}"
    return BuildProblem("not_accepted", path, f"{placed.part.definition.title} does not fit {place}.")


def unknown_root(name: str, kind: str, index: RuleIndex, hint: bool = True) -> BuildProblem:
    known = name in index.catalog
    message = f'"{name}" is not {with_article(kind)}.' if known else f'The {kind} "{name}" is not installed.'
    if hint:
        message += suggest(name, index.names(kind), "Bodies" if kind == "body" else "Weapons")
    return BuildProblem("unknown_body" if kind == "body" else "unknown_weapon", "", message)
