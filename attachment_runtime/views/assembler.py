"""Turns a build into a tree of components, for a `BuildView` and for the studio's pictures alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from ..builds.build import Build
from ..builds.rules.resolve import PartRecord, ResolvedBuild
from ..content import AttachmentDefinition, AttachmentError
from ..content.look import NO_LOOK, Look
from ..rig.nodes import Node
from ..scene.component import AttachmentComponent
from ..scene.requests import LoadRequest
from .socket import Socket, on_character

Parent = Node | AttachmentComponent


@dataclass(slots=True)
class MountedPart:
    """The component at one slot path, and what it was last given, so that only changes are applied again."""

    component: AttachmentComponent
    path: str = ""
    place: Socket | None = None
    definition: AttachmentDefinition | None = None
    request: LoadRequest | None = None
    look: Look = NO_LOOK


class Assembler:
    """Keeps one component for each part of a build, each mounted on the component of the part that holds it.

    `root` is the component of the weapon or body itself, if there is one. `add(parent, tag, place)` makes the component
    for a part, and `load(part, definition)` makes that show a definition.
    """

    def __init__(
        self,
        root: AttachmentComponent | None,
        add: Callable[[Parent, str, Socket], AttachmentComponent],
        load: Callable[[MountedPart, AttachmentDefinition], object],
    ) -> None:
        self._add, self._load = add, load
        self.parts: dict[str, MountedPart] = {"": MountedPart(root)} if root else {}
        """By slot path, parents first. The root's path is ""."""

    def assemble(self, resolved: ResolvedBuild, owner: Parent | None = None) -> dict[str, AttachmentError]:
        """Add, move and remove components to match a build. Returns, by slot path, why any part could not be placed.

        `owner` is a character that takes the place of the build's body: the top parts go on it, not on the root.
        """
        before, errors = self.parts, {}
        self.parts = {"": before.pop("")} if "" in before else {}
        for record, place in _placements(resolved, owner is not None):
            if record.mount_on and record.mount_on not in self.parts:  # its parent could not be placed
                continue
            parent = self.parts[record.mount_on].component if record.mount_on or owner is None else owner
            try:
                self.parts[record.path] = part = self._place(record, parent, place, before)
            except AttachmentError as cause:
                fault = f'{record.part} cannot be shown in the slot "{record.path}": {cause}'
                errors[record.path] = AttachmentError(fault)
            else:
                self._load(part, record.definition)
        for part in before.values():
            part.component.destroy()
        return errors

    def apply_looks(self, build: Build, resolved: ResolvedBuild) -> None:
        """Give each component its look. The root takes that of the conversion kit, if one replaces its model."""
        kit = next((record.path for record in resolved.parts if not record.shown), "")
        for path, part in self.parts.items():
            if (look := build.look_at(path or kit)) != part.look:
                part.look = look
                part.component.set_look(look)

    def _place(self, record: PartRecord, parent: Parent, place: Socket, before: dict[str, MountedPart]) -> MountedPart:
        """Reuse the component that the slot had, taking it out of `before`, or else make a new one."""
        old, holder = before.get(record.path), parent if isinstance(parent, AttachmentComponent) else None
        reusable = old and not old.component.destroyed and old.component.parent is holder
        if old and reusable and old.component.tag == record.slot_tag:
            with suppress(AttachmentError):  # a missing socket is reported by the load of a fresh component
                if old.place != place:
                    old.component.move(parent, place.name, place.pos, place.hpr, place.scale)
                old.place = place
                return before.pop(record.path)
        return MountedPart(self._add(parent, record.slot_tag, place), record.path, place)


def _placements(resolved: ResolvedBuild, on_owner: bool) -> Iterator[tuple[PartRecord, Socket]]:
    """Each part to mount, and where. A part that has only rules needs no socket, unless it carries a visible part."""
    parts = [part for part in resolved.parts if part.shown]
    drawn = [f"{part.path}/" for part in parts if part.definition.fragments or part.definition.sockets]
    for part in parts:
        needs_socket = any(path.startswith(f"{part.path}/") for path in drawn)
        place = Socket(part.socket if needs_socket else None, part.pos, part.hpr, part.scale)
        yield part, on_character(place, resolved.body) if on_owner and not part.mount_on else place
