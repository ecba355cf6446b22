"""What fits a slot now, why the rest does not, and what each choice would do to the stats."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic

from ...content import AttachmentDefinition, AttachmentError, Catalog
from ..build import B
from ..paths import is_within, parent_path
from .assembly import slot_at
from .fitting import Refit
from .index import Placement, RuleIndex
from .relations import BuildProblem, not_accepted, relation_problems
from .resolve import assemble_known
from .stats import ByStat, stats_of
from .validation import no_such_slot, unknown_part


@dataclass(slots=True)
class Candidate(Generic[B]):
    """The outcome of one choice for a slot."""

    part: AttachmentDefinition | None
    problems: tuple[BuildProblem, ...]
    """The rules that this choice would break. A required slot left empty is work to do, not a refusal."""
    stats: dict[str, float]
    changes: dict[str, float]
    """New value less old, for the stats that would differ."""
    dropped: tuple[str, ...]
    """The paths of the children that would be lost."""
    _trial: _Trial[B] = field(repr=False, compare=False)

    @property
    def fits(self) -> bool:
        return not self.problems

    @property
    def build(self) -> B:
        """The build after this choice."""
        build, path = self._trial.build, self._trial.path
        if self.part is None:
            return build.without_part(path)
        return build.with_part(path, self.part.id, self._trial.index.catalog)


def candidates(build: B, path: str, catalog: Catalog, everything: bool = False) -> list[Candidate[B]]:
    """Each part that the slot accepts, by id, even if the rest of the build refuses it; or every part there is."""
    trial = _Trial(build, path, catalog)
    if everything:
        own_kind = trial.index.names("part" if build.kind == "weapon" else "attachment")
        accepted = (part.definition.id for part in trial.index.accepted(trial.slot))
        return [trial.by_name(name) for name in sorted({*own_kind, *accepted})]
    return [trial.outcome(Placement.of(part, trial.slot)) for part in trial.index.accepted(trial.slot)]


def preview(build: B, path: str, part: str | None, catalog: Catalog) -> Candidate[B]:
    """The outcome of fitting one part, or with None of emptying the slot."""
    trial = _Trial(build, path, catalog)
    return trial.outcome(None) if part is None else trial.by_name(part)


class _Trial(Generic[B]):
    """The work that all candidates for one slot share."""

    def __init__(self, build: B, path: str, catalog: Catalog) -> None:
        self.build: B = build
        self.path = path = build.spelled(path)
        self.index = index = catalog.derived(RuleIndex)
        assembly = assemble_known(build, index)
        if (slot := slot_at(assembly, path)) is None:
            raise AttachmentError(no_such_slot(path, assembly).message)
        self.slot = slot
        self.refit = Refit(build, assembly, path, index)
        self.stats = dict(stats_of(assembly, index))  # a plain one is quicker to ask
        self.not_ours = {
            problem
            for problem in relation_problems(assembly, index)
            if not is_within(problem.path, path) and not is_within(problem.other or "", path)
        }

    def by_name(self, name: str) -> Candidate[B]:
        if (part := self.index.part(name)) is None:
            raise AttachmentError(unknown_part(self.path, name, self.slot, self.index).message)
        return self.outcome(Placement.of(part, self.slot))

    def outcome(self, placed: Placement | None) -> Candidate[B]:
        if placed is None:
            assembly, dropped = self.refit.rest, self.refit.child_paths
        else:
            assembly, dropped = self.refit.fit(placed)
        problems = relation_problems(assembly, self.index)
        if self.not_ours:
            problems = [problem for problem in problems if problem not in self.not_ours]
        if placed and not placed.accepted:
            problems.insert(0, not_accepted(self.path, placed, assembly[parent_path(self.path)]))
        stats, before = stats_of(assembly, self.index), self.stats
        changes: ByStat[float] = ByStat()
        for name, value in stats.items():
            if change := value - before.get(name, 0):
                changes[name] = change
        if lost := before.keys() - stats.keys():
            changes.update({name: -value for name, value in before.items() if value and name in lost})
        part = placed.part.definition if placed else None
        return Candidate(part, tuple(problems), stats, changes, dropped, self)
