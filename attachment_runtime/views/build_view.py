"""A build as a tree of components."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from panda3d.core import TransformState

from ..builds.build import WeaponBuild
from ..builds.rules.resolve import PartRecord, ResolvedBuild, resolve_build
from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent
from ..core.names import find_name
from ..core.signals import Signal
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..scene.component import AttachmentComponent
from ..scene.requests import LoadRequest
from ..scene.subsystem import AttachmentSubsystem

WEAPON_TAG = "Slot.Weapon"


def shown_parts(resolved: ResolvedBuild) -> Iterator[tuple[PartRecord, str | None]]:
    """Each part to mount, with its socket. A part of rules alone needs none, unless it carries one that shows."""
    parts = [part for part in resolved.parts if part.shown]
    drawn = [f"{part.path}/" for part in parts if part.definition.fragments]
    for part in parts:
        needs_socket = part.definition.fragments or any(path.startswith(f"{part.path}/") for path in drawn)
        yield part, part.socket if needs_socket else None


@dataclass(slots=True)
class _Mounted:
    component: AttachmentComponent
    place: object = None
    definition: AttachmentDefinition | None = None
    request: LoadRequest | None = None


class BuildView:
    """Shows any build whose weapon is installed, usable or not, and follows changes to the catalog."""

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        owner: Node | AttachmentComponent,
        build: WeaponBuild,
        socket: str | None = None,
        *,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> None:
        self._attachments, self._catalog = attachments, attachments.catalog
        self._resolved = resolve_build(build, self._catalog)
        self.build = build
        self.on_loaded: Signal[[]] = Signal()
        """Every part that was asked for has been applied, or has failed."""
        self.on_part_loaded: Signal[[AttachmentComponent]] = Signal()
        self.root = attachments.add_component(owner, WEAPON_TAG, socket, pos=pos, hpr=hpr, scale=scale)
        self._mounted = {"": self._watch(self.root)}
        self._waiting = 0
        self._stop_following = self._catalog.on_changed.connect(self._follow_catalog)
        self._mount()

    @property
    def components(self) -> dict[str, AttachmentComponent]:
        """By slot path; the weapon's is ""."""
        return {path: mounted.component for path, mounted in self._mounted.items()}

    @property
    def loaded(self) -> bool:
        return not self._waiting

    @property
    def errors(self) -> dict[str, AttachmentError]:
        return {path: each.request.error for path, each in self._mounted.items() if each.request and each.request.error}

    @property
    def visible(self) -> bool:
        return self.root.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self.root.visible = visible

    def show(self, build: WeaponBuild) -> None:
        """Change to another build. Only the parts that differ are mounted afresh."""
        self._resolved = resolve_build(build, self._catalog)
        self.build = build
        self._mount()

    def component(self, path: str) -> AttachmentComponent | None:
        mounted = find_name(self._mounted, path)
        return mounted.component if mounted else None

    def socket_transform(self, socket: str, path: str = "", relative_to: Node | None = None) -> TransformState | None:
        """Where a socket of the part in `path` is, or None if nothing that is loaded there has it."""
        component = self.component(path)
        return component.socket_transform(socket, relative_to) if component else None

    def slot_transform(self, path: str, relative_to: Node | None = None) -> TransformState | None:
        """Where a slot is, filled or not, or None until what holds it has loaded."""
        if (state := find_name({state.path: state for state in self._resolved.slots}, path)) is None:
            return None
        place = next((record for record in self._resolved.parts if record.path == state.path), state.slot)
        if state.slot.socket is not None:
            origin = self.socket_transform(state.slot.socket, state.mount_on, relative_to)
        else:
            holder = self.component(state.mount_on)
            origin = holder.transform(relative_to) if holder and holder.definition else None
        return None if origin is None else origin.compose(offset(place.pos, place.hpr, ONE))

    def send(self, event: AttachmentEvent) -> None:
        """Broadcast an event to this weapon's components only."""
        self._attachments.broadcast(event, within=self.root)

    def destroy(self) -> None:
        self._stop_following()
        self.on_loaded.clear()
        self.root.destroy()

    def _mount(self) -> None:
        before, self._mounted = self._mounted, {"": self._mounted[""]}
        del before[""]
        self._load(self._mounted[""], self._resolved.body)
        for record, socket in shown_parts(self._resolved):
            self._mounted[record.path] = mounted = self._place(record, socket, before)
            self._load(mounted, record.definition)
        for mounted in before.values():
            mounted.component.destroy()

    def _place(self, record: PartRecord, socket: str | None, before: dict[str, _Mounted]) -> _Mounted:
        """The component for a part, which is taken out of `before` if the one there can stay."""
        parent, old = self._mounted[record.mount_on].component, before.get(record.path)
        place = socket, record.pos, record.hpr
        if (
            old
            and not old.component.destroyed
            and old.component.parent is parent
            and old.component.tag == record.slot_tag
        ):
            with suppress(AttachmentError):  # a missing socket is reported by the load of a fresh component
                if old.place != place:
                    old.component.move(parent, *place)
                old.place = place
                return before.pop(record.path)
        add = self._attachments.add_component
        mounted = self._watch(add(parent, record.slot_tag, socket, pos=record.pos, hpr=record.hpr))
        mounted.place = place
        return mounted

    def _watch(self, component: AttachmentComponent) -> _Mounted:
        component.on_loaded.connect(self.on_part_loaded.emit)
        return _Mounted(component)

    def _load(self, mounted: _Mounted, definition: AttachmentDefinition) -> None:
        if mounted.definition is not definition and mounted.definition != definition:
            mounted.definition = definition
            self._waiting += 1
            mounted.request = mounted.component.swap(definition.id)  # by name, so that a hot reload finds it
            mounted.request.on_done(self._count_done)

    def _count_done(self, request: LoadRequest) -> None:
        self._waiting -= 1
        if not self._waiting:
            self.on_loaded.emit()

    def _follow_catalog(self) -> None:
        if self.root.destroyed:
            self._stop_following()
        elif self.build.weapon in self._catalog:
            self.show(self.build)
