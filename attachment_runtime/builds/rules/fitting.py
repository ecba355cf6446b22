"""What putting a part in a slot does to the parts below it: some children stay, and defaults arrive."""

from collections import Counter

from ...content import Catalog
from ...core.tags import fold
from ..paths import MAX_DEPTH, MAX_PARTS, MAX_PATH_LENGTH, child_path, is_within, parent_path, slot_name
from .assembly import Assembly, BuildLike, assemble, rail_position, slot_at
from .index import Placement, RuleIndex
from .rails import make_room, overfull_rails
from .relations import BuildProblem, relation_problems


class SlotSwap:
    """Works out what a build becomes when one slot is given another part. It can be reused for many parts."""

    def __init__(
        self, build: BuildLike, assembly: Assembly, path: str, index: RuleIndex, stock: Counter[str] | None = None
    ) -> None:
        """If a `stock` of spare parts is given, a default part is added only if it is in stock."""
        self.index, self.stock = index, stock
        self.path = path
        self.before = assembly
        self._build_paths = build.parts.keys()
        self.rest = {at: placed for at, placed in assembly.items() if not is_within(at, path)}
        """The assembly without the slot's part and its children."""
        self.child_paths = tuple(at for at in build.parts if at != path and is_within(at, path))
        self._children = [
            (at, parent_path(at), fold(slot_name(at)), index.part(build.parts[at])) for at in self.child_paths
        ]

    def fit(self, placed: Placement) -> tuple[Assembly, tuple[str, ...]]:
        """The assembly with `placed` in the slot, and the paths of the children that had to go."""
        if (current := self.before.get(self.path)) and current.part is placed.part:
            return self.before, ()
        assembly = {**self.rest, self.path: placed}
        if not placed.part.slots:
            return assembly, self.child_paths
        kept = []
        uninstalled: dict[str, str] = {}
        for at, parent, name, part in self._children:
            owner = assembly.get(parent)
            slot = owner.part.slots.get(name) if owner else None
            if (slot and part is None) or parent in uninstalled:
                uninstalled[at] = uninstalled.get(parent, parent)  # nothing says that it misfits
            elif part and slot and slot.accepts(part):
                assembly[at] = Placement.of(part, slot)
                kept.append(at)
        drop_misfits(assembly, kept, self.index)
        staying = [at for at, anchor in uninstalled.items() if anchor in assembly]
        dropped = tuple(at for at in self.child_paths if at not in assembly and at not in staying)
        if any(slot.default for slot in placed.part.definition.slots):
            spare = None if self.stock is None else self.stock - Counter([placed.part.definition.id])
            add_defaults(assembly, self.path, self.index, {*self._build_paths, *assembly}.difference(dropped), spare)
        return assembly, dropped


def add_defaults(
    assembly: Assembly, path: str, index: RuleIndex, occupied: set[str], spare: Counter[str] | None = None
) -> None:
    """Give the part at `path` its default parts, and them theirs, where they break no rule."""
    taken = {(parent_path(at), fold(slot_name(at))) for at in occupied}
    room = MAX_PARTS + 1 - len(occupied | assembly.keys())
    added: list[str] = []

    def fill(owner: str, ancestors: tuple[Placement, ...]) -> None:
        for name, slot in assembly[owner].part.slots.items():
            at = child_path(owner, slot.slot.name)
            placed = index.default(slot)
            if placed is None or (owner, name) in taken or any(placed.part is above.part for above in ancestors):
                continue
            if spare is not None:
                if not spare[placed.part.definition.id]:
                    continue
                spare[placed.part.definition.id] -= 1
            if len(added) < room and len(at) <= MAX_PATH_LENGTH and at.count("/") < MAX_DEPTH:
                assembly[at] = placed
                added.append(at)
                fill(at, (*ancestors, placed))

    fill(path, (assembly[path],))
    drop_misfits(assembly, added, index)


def default_assembly(bare: BuildLike, index: RuleIndex) -> Assembly:
    """The assembly of a build with no parts, once its slots have been given their defaults."""
    assembly = assemble(bare, index)
    add_defaults(assembly, "", index, set())
    return assembly


def misfits(assembly: Assembly, index: RuleIndex) -> list[BuildProblem]:
    """The problems between parts that cannot be solved by sliding them along their rails."""
    problems = relation_problems(assembly, index)
    return [*problems, *overfull_rails(assembly)] if index.has_footprints else problems


def drop_misfits(assembly: Assembly, optional: list[str], index: RuleIndex) -> None:
    """Remove the parts at the `optional` paths that break a rule. Of two that conflict, the later one goes."""
    while optional:
        problems = misfits(assembly, index)
        blamed = {at for problem in problems for at in (problem.path, problem.other)}
        if (misfit := next((at for at in reversed(optional) if at in blamed), None)) is None:
            return
        optional = [at for at in optional if not is_within(at, misfit)]
        for at in [at for at in assembly if is_within(at, misfit)]:
            del assembly[at]


def after_fitting(build: BuildLike, path: str, name: str, catalog: Catalog) -> tuple[dict[str, str], dict[str, float]]:
    """The parts and positions of the build once `name` is in the slot."""
    index = catalog.derived(RuleIndex)
    before = assemble(build, index)
    slot, part = slot_at(before, path), index.part(name)
    if slot is None or part is None:
        return {**build.parts, path: name}, dict(build.positions)
    return fitted(build, path, *SlotSwap(build, before, path, index).fit(Placement.of(part, slot)))


def fitted(
    build: BuildLike, path: str, after: Assembly, dropped: tuple[str, ...]
) -> tuple[dict[str, str], dict[str, float]]:
    """Turn the result of `SlotSwap.fit` into a build's parts and positions, with new parts slid to free places."""
    parts = {at: own for at, own in build.parts.items() if at not in dropped}
    positions = {at: metres for at, metres in build.positions.items() if at in parts}
    for at, placed in after.items():
        if is_within(at, path):
            parts[at] = placed.part.definition.id
            if at != path and at in positions and placed.slot:
                positions[at] = rail_position(placed.slot.slot, positions[at])
    return parts, make_room(after, positions, [at for at in after if is_within(at, path)])
