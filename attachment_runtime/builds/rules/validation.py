"""Validation: finding every rule that a build breaks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Generic

from ...content import Catalog
from ...core.problems import suggest
from ..build import B, Build, marked_validated
from ..paths import parent_path, slot_name
from .assembly import Assembly, assemble, blocker_of, rail_position, slot_at, walk_slots, with_held
from .index import RuleIndex, SlotRules
from .looks import look_problems
from .rails import overlaps
from .relations import BuildProblem, not_accepted, relation_problems, unknown_root

_HINTS = 8
"""Finding the nearest name is slow, so only this many unknown names in a build get one."""


class BuildReport(Generic[B]):
    """What `validate_build` found. It is true if the build is usable."""

    __slots__ = ("_build", "problems", "usable")

    def __init__(self, build: B, problems: tuple[BuildProblem, ...]) -> None:
        self._build = build
        self.problems = problems
        """Every rule that the build breaks."""
        self.usable: bool = not problems
        """Whether it breaks none."""

    @property
    def build(self) -> B:
        """The build that was checked, with its `validated` and `usable` flags set."""
        return marked_validated(self._build, self.usable)

    def __bool__(self) -> bool:
        return self.usable

    def __repr__(self) -> str:
        return f"BuildReport(usable={self.usable}, problems={self.problems})"


def validate_build(build: B, catalog: Catalog, *, hints: bool = True, held: Iterable[Build] = ()) -> BuildReport[B]:
    """Check a build against the rules. Its own flags count for nothing.

    `hints` adds the nearest valid names to messages, which takes milliseconds that a server may not want to spend.
    `held` are the builds of the weapons in an outfit's hands.
    """
    index = catalog.derived(RuleIndex)
    if not (assembly := assemble(build, index)):
        return BuildReport(build, (unknown_root(build.root, build.kind, index, hints),))
    whole = len(assembly) == len(build.parts.placements)
    problems = relation_problems(with_held(assembly, held, index) if held else assembly, index)
    unfilled = 0
    for path, placed in assembly.items():
        unfilled += placed.unfilled
        if not placed.accepted:
            problems.append(not_accepted(path, placed, assembly[parent_path(path)]))
    if not whole:
        problems += _unplaced(build, assembly, index, _HINTS * hints)
    if unfilled:
        problems += _missing(build, assembly)
    if build.positions:
        problems += _off_rail(build, assembly)
    if index.has_footprints:
        problems += overlaps(assembly, build.positions)
    if build.looks:
        problems += look_problems(assembly, build.looks, catalog)
    if problems:
        problems.sort(key=lambda problem: problem.path.split("/"))
    return BuildReport(build, tuple(problems))


def unknown_part(path: str, name: str, slot: SlotRules | None, index: RuleIndex) -> BuildProblem:
    """The problem for a name that is not an installed part. Given the slot, it suggests the parts that fit there."""
    message = f'"{name}" is not a part.' if name in index.catalog else f'The part "{name}" is not installed.'
    if slot:
        message += suggest(name, [part.definition.id for part in index.accepted(slot)], "Parts for this slot")
    return BuildProblem("unknown_part", path, message)


def no_such_slot(path: str, assembly: Assembly, hint: bool = True) -> BuildProblem:
    """The problem for a path whose parent is missing, or has no slot of that name."""
    if (owner := assembly.get(parent_path(path))) is None:
        return BuildProblem("no_parent", path, f'There is no part in "{parent_path(path)}" to hold "{path}".')
    definition = owner.part.definition
    message = f'{definition.title} has no slot "{slot_name(path)}".'
    if hint:
        message += suggest(slot_name(path), [slot.name for slot in definition.slots], "Its slots")
    return BuildProblem("unknown_slot", path, message)


def _unplaced(build: Build, assembly: Assembly, index: RuleIndex, hints: int) -> list[BuildProblem]:
    """Why parts are missing from the assembly. One that is only missing because its parent is gets no problem."""
    problems: list[BuildProblem] = []
    for path, name in build.parts.items():
        if path in assembly:
            continue
        slot, hint = slot_at(assembly, path), len(problems) < hints
        if slot is None and (parent_path(path) in assembly or parent_path(path) not in build.parts):
            problems.append(no_such_slot(path, assembly, hint))
        if index.part(name) is None:
            problems.append(unknown_part(path, name, slot if hint else None, index))
    return problems


def _missing(build: Build, assembly: Assembly) -> Iterator[BuildProblem]:
    """A problem for each required slot that is empty and not blocked."""
    for path, slot in walk_slots(build, assembly):
        if slot.slot.required and path not in build.parts and blocker_of(assembly, path, slot) is None:
            owner = assembly[parent_path(path)].part.definition
            yield BuildProblem("missing_required", path, f"{owner.title} needs a part in its {slot.slot.title} slot.")


def _off_rail(build: Build, assembly: Assembly) -> Iterator[BuildProblem]:
    """A problem for each part that is slid beyond its rail, or in a slot that has none."""
    for path, position in build.positions.items():
        placed = assembly.get(path)
        if placed and placed.slot and rail_position(slot := placed.slot.slot, position) != position:
            title = placed.part.definition.title
            if slot.rail is None:
                yield BuildProblem("position", path, f"{title} cannot slide: the {slot.title} slot has no rail.")
            else:
                reach = f"from {slot.rail[0] * 1000:g} to {slot.rail[1] * 1000:g} mm"
                yield BuildProblem("position", path, f"{title} is at {position * 1000:g} mm; its rail runs {reach}.")
