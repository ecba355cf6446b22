"""A build with its names looked up, for whatever shows it or plays with it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from ...content import AttachmentDefinition, AttachmentError, Catalog, Fragment, Slot, WeaponMaster, WeaponPart
from ...content.definition import walk_fragments
from ...content.kinds import RootDefinition
from ...content.model import Vector
from ...core.tags import matches
from ..paths import parent_path
from .assembly import Assembly, BuildLike, assemble, blocker_of, rail_position, walk_slots, with_held
from .index import NEW_MESH, RuleIndex
from .relations import unknown_root


@dataclass(frozen=True, slots=True)
class PartRecord:
    """A fitted part."""

    path: str
    """The slot path that it is at, such as "handguard/under"."""
    parent: str
    """The id of the weapon or part that holds it."""
    definition: AttachmentDefinition
    """The part's definition."""
    slot: Slot
    """The slot that it is in."""
    position: float
    """Metres along the rail."""
    mount_on: str
    """The path of the part whose model has its socket; "" for the root, or for a kit that is shown instead."""
    shown: bool
    """False for a kit that replaces the weapon's mesh, which is shown at the root instead of in its slot."""

    @property
    def part(self) -> str:
        """The part's name."""
        return self.definition.id

    @property
    def parent_path(self) -> str:
        """The slot path of whatever holds it; "" for the weapon or the body."""
        return parent_path(self.path)

    @property
    def socket(self) -> str | None:
        """The node or joint that its slot is on, or None for the parent's origin."""
        return self.slot.socket

    @property
    def slot_tag(self) -> str:
        """The tag of its slot, by which events reach it."""
        return self.slot.tag

    @property
    def pos(self) -> Vector:
        """The offset from the socket, with the slide along the rail."""
        x, y, z = self.slot.pos
        return x, y + self.position, z

    @property
    def hpr(self) -> Vector:
        """The part's turn from its socket, in degrees."""
        return self.slot.hpr

    @property
    def scale(self) -> Vector:
        """The scale that its slot gives it."""
        return self.slot.scale


@dataclass(frozen=True, slots=True)
class SlotState:
    """A slot that the build has, filled or not."""

    path: str
    """Its path in the build, such as "handguard/under"."""
    slot: Slot
    """The slot as its owner defines it."""
    owner: AttachmentDefinition
    """The weapon, body or part that has this slot."""
    mount_on: str
    """The path of the part whose model has the slot's socket; "" for the root."""
    part: AttachmentDefinition | None
    """The part that is in it, or None."""
    blocked_by: str | None
    """The path of the part that forces this slot to stay empty, or None."""


@dataclass(frozen=True, slots=True)
class ResolvedBuild:
    """A build with each of its names looked up in a catalog, from `resolve_build`."""

    root: RootDefinition
    """The weapon, or the body of an outfit."""
    body: AttachmentDefinition
    """What to show at the root: the weapon, or the kit that replaces its mesh."""
    parts: tuple[PartRecord, ...]
    """A record of each installed part that sits in a slot, parents first."""
    slots: tuple[SlotState, ...]
    """Every slot of the root and of its parts, filled or not."""

    @property
    def weapon(self) -> WeaponMaster:
        """The `root` of a weapon's build."""
        return cast(WeaponMaster, self.root)

    @property
    def tags(self) -> tuple[str, ...]:
        """The tags of the root and of all its parts, as tag filters see them: a kit may replace the root's."""
        parts = [record.definition for record in self.parts]
        kits = [kit.replaces_tags for kit in parts if isinstance(kit, WeaponPart) and kit.replaces_tags is not None]
        groups = [*(kits or [self.root.tags]), *(part.tags for part in parts)]
        return tuple(dict.fromkeys(tag for tags in groups for tag in tags))

    @property
    def capabilities(self) -> tuple[str, ...]:
        """The capabilities of the root and of all its parts, each once."""
        definitions = (self.root, *(record.definition for record in self.parts))
        return tuple(dict.fromkeys(tag for definition in definitions for tag in definition.capabilities))

    def can(self, capability: str) -> bool:
        """Whether the root or any part has this capability or a descendant of it, as in `can("FireMode.Auto")`."""
        return any(matches(own, capability) for own in self.capabilities)

    @property
    def fragments(self) -> tuple[tuple[str, Fragment], ...]:
        """Every fragment that is shown, nested ones too, with the path of its part."""
        shown = [("", self.body), *((record.path, record.definition) for record in self.parts if record.shown)]
        return tuple((path, item) for path, definition in shown for _, item in walk_fragments(definition.fragments))


def assemble_known(build: BuildLike, index: RuleIndex) -> Assembly:
    """As `assemble`, but an unknown root is an error."""
    if not (assembly := assemble(build, index)):
        raise AttachmentError(unknown_root(build.root, build.kind, index).message)
    return assembly


def resolve_build(build: BuildLike, catalog: Catalog, *, held: Iterable[BuildLike] = ()) -> ResolvedBuild:
    """Look up a build's names in a catalog, to list its slots, parts, tags and capabilities.

    Parts that are not installed, or have no slot to sit in, are left out. `held` weapons can block slots.
    """
    index = catalog.derived(RuleIndex)
    assembly = with_held(assemble_known(build, index), held, index)
    body = next((path for path, placed in assembly.items() if placed.offers & NEW_MESH), "")
    parts, slots = [], []
    for path, rules in walk_slots(build, assembly):
        above, slot = parent_path(path), rules.slot
        owner, mount_on = assembly[above].part.definition, "" if above == body else above
        part = assembly[path].part.definition if path in assembly else None
        blocker = blocker_of(assembly, path, rules)
        slots.append(SlotState(path, slot, owner, mount_on, part, blocker))
        if part is not None:
            position = rail_position(slot, build.positions.get(path, 0.0))
            parts.append(PartRecord(path, owner.id, part, slot, position, mount_on, shown=path != body))
    root = cast(RootDefinition, assembly[""].part.definition)
    return ResolvedBuild(root, assembly[body].part.definition, tuple(parts), tuple(slots))
