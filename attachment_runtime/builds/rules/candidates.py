"""What fits a slot now, why the rest does not, and what each choice would do to the stats."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic

from ...content import AttachmentDefinition, AttachmentError, Catalog
from ...content.definition import Named, name_of
from ..build import B, Build
from ..paths import is_within, parent_path
from .assembly import Assembly, slot_at, with_held
from .fitting import SlotSwap, fitted, misfits
from .index import PartRules, Placement, RuleIndex
from .looks import look_problems
from .relations import BuildProblem, not_accepted
from .resolve import assemble_known
from .stats import ByStat, stats_of
from .validation import no_such_slot, unknown_part


@dataclass(slots=True)
class Candidate(Generic[B]):
    """The outcome of one choice for a slot."""

    part: AttachmentDefinition | None
    """The part that was tried, or None for emptying the slot."""
    problems: tuple[BuildProblem, ...]
    """The rules that this choice would break. Leaving a required slot empty is not counted as one."""
    stats: dict[str, float]
    """All the stats of the build after this choice."""
    changes: dict[str, float]
    """New value less old, for the stats that would differ."""
    dropped: tuple[str, ...]
    """The paths of the children that would be lost."""
    _trial: _SlotTrial[B] = field(repr=False, compare=False)

    @property
    def fits(self) -> bool:
        """Whether the choice breaks no rule."""
        return not self.problems

    @property
    def build(self) -> B:
        """The build after this choice."""
        return self._trial.build_with(self.part)


def candidates(
    build: B,
    path: str,
    catalog: Catalog,
    everything: bool = False,
    *,
    inventory: Mapping[str, int] | None = None,
    held: Iterable[Build] = (),
) -> list[Candidate[B]]:
    """What could go in a slot, and what each choice would do: the rows of a menu.

    Each part that the slot accepts, by id, even if the rest of the build refuses it; or every part there is.

    With an `inventory` of spare parts, only those and the fitted one. `held` are the weapons in an outfit's hands.
    """
    trial = _SlotTrial(build, path, catalog, inventory, held)
    accepted = trial.index.accepted(trial.slot)
    if everything:
        own_kind = trial.index.names("part" if build.kind == "weapon" else "attachment")
        return [trial.by_name(name) for name in sorted({*own_kind, *(part.definition.id for part in accepted)})]
    if inventory is not None:
        accepted = [part for part in accepted if trial.owns(part)]
    return [trial.outcome(Placement.of(part, trial.slot)) for part in accepted]


def preview(
    build: B,
    path: str,
    part: Named | None,
    catalog: Catalog,
    *,
    inventory: Mapping[str, int] | None = None,
    held: Iterable[Build] = (),
) -> Candidate[B]:
    """The outcome of fitting one part, or with None of emptying the slot."""
    trial = _SlotTrial(build, path, catalog, inventory, held)
    return trial.outcome(None) if part is None else trial.by_name(name_of(part))


class _SlotTrial(Generic[B]):
    """Tries parts in one slot of a build. It holds the work that all candidates for that slot share."""

    def __init__(
        self, build: B, path: str, catalog: Catalog, inventory: Mapping[str, int] | None, held: Iterable[Build]
    ) -> None:
        self.build: B = build
        self.path = path = build.spelled(path)
        self.index = index = catalog.derived(RuleIndex)
        self.before = assembly = with_held(assemble_known(build, index), held, index)
        if (slot := slot_at(assembly, path)) is None:
            raise AttachmentError(no_such_slot(path, assembly).message)
        self.slot = slot
        self.stock = None if inventory is None else index.stock(inventory)
        self.swap = SlotSwap(build, assembly, path, index, self.stock)
        self.stats = dict(stats_of(assembly, index))  # a plain one is quicker to ask
        self.unrelated_problems = {
            problem
            for problem in misfits(assembly, index)
            if not is_within(problem.path, path) and not is_within(problem.other or "", path)
        }

    def owns(self, part: PartRules) -> bool:
        """Whether the part is in stock or already in the slot. With no inventory, every part is owned."""
        current = self.before.get(self.path)
        return self.stock is None or self.stock[part.definition.id] > 0 or bool(current and current.part is part)

    def by_name(self, name: str) -> Candidate[B]:
        if (part := self.index.part(name)) is None:
            raise AttachmentError(unknown_part(self.path, name, self.slot, self.index).message)
        return self.outcome(Placement.of(part, self.slot))

    def build_with(self, part: AttachmentDefinition | None) -> B:
        if part is None:
            return self.build.without_part(self.path)
        placed = Placement.of(self.index.compiled(part), self.slot)
        return self.build.with_parts(*fitted(self.build, self.path, *self.swap.fit(placed)))

    def outcome(self, placed: Placement | None) -> Candidate[B]:
        """The candidate for putting a part in the slot, or with None for emptying it."""
        if placed is None:
            assembly, dropped = self.swap.rest, self.swap.child_paths
        else:
            assembly, dropped = self.swap.fit(placed)
        problems = misfits(assembly, self.index)
        if problems:
            problems = [
                problem
                for problem in problems
                if problem not in self.unrelated_problems
                and (problem.code != "overlap" or is_within(problem.path, self.path))
            ]
        if placed and not placed.accepted:
            problems.insert(0, not_accepted(self.path, placed, assembly[parent_path(self.path)]))
        if placed and self.stock is not None and not self.owns(placed.part):
            problems.append(BuildProblem("not_owned", self.path, f"You have no {placed.part.definition.title}."))
        if self.build.looks:
            problems += self.look_problems(assembly)
        stats, before = stats_of(assembly, self.index), self.stats
        changes: ByStat[float] = ByStat()
        for name, value in stats.items():
            if change := value - before.get(name, 0):
                changes[name] = change
        if lost := before.keys() - stats.keys():
            changes.update({name: -value for name, value in before.items() if value and name in lost})
        return Candidate(placed.part.definition if placed else None, tuple(problems), stats, changes, dropped, self)

    def look_problems(self, assembly: Assembly) -> list[BuildProblem]:
        """Problems with the looks in and below the slot: a new part may refuse a colour that it would inherit."""
        same = {at for at, placed in self.before.items() if at in assembly and assembly[at].part is placed.part}
        looks = {at: look for at, look in self.build.looks.items() if at in same}
        problems = look_problems(assembly, looks, self.index.catalog)
        return [problem for problem in problems if is_within(problem.path, self.path)]
