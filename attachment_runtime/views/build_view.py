"""A build as a tree of components."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, NamedTuple, cast

from direct.actor.Actor import Actor
from panda3d.core import ModelRoot, TransformState

from ..builds.build import B, Build, Outfit
from ..builds.rules.resolve import PartRecord, ResolvedBuild, resolve_build
from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent, BodyDefinition, Catalog
from ..content.definition import walk_fragments
from ..content.look import NO_LOOK, Look
from ..core.frozen import EMPTY
from ..core.names import find_name
from ..core.signals import Signal, log
from ..core.tags import fold
from ..fragments.common import MeshFragment
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..scene.component import AttachmentComponent
from ..scene.requests import LoadRequest
from ..scene.stats import Dressed
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play.wearing import rules_for
from .keep_meshes import KeepMeshes
from .standalone import muted, off_the_carrier

WEAPON_TAG, BODY_TAG = "Slot.Weapon", "Slot.Body"
EYE, SUPPORT_HAND, RELOAD_HAND = "eye", "support_hand", "reload_hand"
_MODELS = ("model", "skeleton")


class Place(NamedTuple):
    socket: str | None
    pos: Triple
    hpr: Triple
    scale: Triple

    def on_owner(self, body: AttachmentDefinition) -> Place:
        """The same place on a game's own character, which lacks the sockets that the body's file adds."""
        if self.socket is None or (added := find_name(body.sockets, self.socket)) is None:
            return self
        total = offset(added.pos, added.hpr, added.scale).compose(offset(self.pos, self.hpr, self.scale))
        return Place(added.on, tuple(total.get_pos()), tuple(total.get_hpr()), tuple(total.get_scale()))


def shown_parts(resolved: ResolvedBuild, on_owner: bool = False) -> Iterator[tuple[PartRecord, Place]]:
    """Each part to mount, and where. A part of rules alone needs no socket, unless it carries one that shows.

    `on_owner` says that the root is not shown, since the owner stands for it.
    """
    parts = [part for part in resolved.parts if part.shown]
    drawn = [f"{part.path}/" for part in parts if part.definition.fragments or part.definition.sockets]
    for part in parts:
        needs_socket = any(path.startswith(f"{part.path}/") for path in drawn)
        place = Place(part.socket if needs_socket else None, part.pos, part.hpr, part.scale)
        yield part, place.on_owner(resolved.body) if on_owner and not part.mount_on else place


def has_model(definition: AttachmentDefinition) -> bool:
    return any(fragment.provides in _MODELS for _, fragment in walk_fragments(definition.fragments))


def _without_models(body: AttachmentDefinition) -> AttachmentDefinition:
    fragments = tuple(fragment for fragment in body.fragments if fragment.provides not in _MODELS)
    models = [fragment for fragment in body.fragments if isinstance(fragment, MeshFragment)]
    if models and all(model.meshes for model in models):
        fragments += (KeepMeshes(meshes=tuple(name for model in models for name in model.meshes)),)
    return body.model_copy(update={"fragments": fragments, "sockets": EMPTY})


def _is_character(owner: Node | AttachmentComponent) -> bool:
    if isinstance(owner, AttachmentComponent):
        return any(mount.actor for mount in owner.mounts)
    return isinstance(owner, Actor) or (isinstance(owner.node(), ModelRoot) and bool(owner.find("**/+Character")))


@dataclass(slots=True)
class _Mounted:
    component: AttachmentComponent
    place: object = None
    definition: AttachmentDefinition | None = None
    request: LoadRequest | None = None
    look: Look = NO_LOOK


class BuildView(Generic[B]):
    """Shows a weapon or an outfit with its looks, usable or not, and follows changes to the catalog.

    An outfit dresses the owner if that is a character, such as an Actor. On a plain node it shows its body's model.
    """

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        owner: Node | AttachmentComponent,
        build: B,
        socket: str | None = None,
        *,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> None:
        self._attachments, self._catalog = attachments, attachments.catalog
        self._resolved = self._resolve(build)
        self.build: B = build
        """The build that it shows. Call `show` to change it."""
        self._is_character = build.kind == "body" and _is_character(owner)
        self._places_root = build.kind == "weapon" and (socket is not None or not _is_character(owner))
        self._owner_look, self._muted = NO_LOOK, False
        self.sight: str | None = None
        """The slot path of the sight in use, which provides the "eye" if it has one."""
        self.on_loaded: Signal[[]] = Signal()
        """Every part that was asked for has been applied, or has failed."""
        self.on_part_loaded: Signal[[AttachmentComponent]] = Signal()
        """With a part's component, each time that one has been applied."""
        tag = BODY_TAG if build.kind == "body" else WEAPON_TAG
        self.root: AttachmentComponent = attachments.add_component(owner, tag, socket, pos=pos, hpr=hpr, scale=scale)
        """The component of the weapon or the body. Call its `move` to put the whole build elsewhere."""
        self._mounted = {"": self._watch(self.root)}
        self._refused: dict[str, AttachmentError] = {}
        """By slot path: the parts that have no component, since the owner has no place for them."""
        self._waiting = 0
        if build.kind == "body":
            self.root.on_destroyed.connect(attachments.owner_stats.add(self.root, self._dressed))
        self._stop_following = self._catalog.on_changed.connect(self._follow_catalog)
        self.root.on_destroyed.connect(lambda _: self._stop_following())  # as when the game removes the owner
        self._mount()

    @property
    def components(self) -> dict[str, AttachmentComponent]:
        """The component of each part, by slot path. The weapon's or the body's is at ""."""
        return {path: mounted.component for path, mounted in self._mounted.items()}

    @property
    def loaded(self) -> bool:
        """Whether every part has been applied, or has failed."""
        return not self._waiting

    @property
    def errors(self) -> dict[str, AttachmentError]:
        """By slot path, why each part that failed to load did so."""
        requests = {path: each.request for path, each in self._mounted.items() if each.request}
        return {path: request.error for path, request in requests.items() if request.error} | self._refused

    @property
    def visible(self) -> bool:
        """Set it to hide or show the build, with its lights and sounds."""
        return self.root.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        for component in self._tops():
            component.visible = visible

    @property
    def muted(self) -> bool:
        """Set it to leave out lights, lasers and sounds, while another view of the same build has them."""
        return self._muted

    @muted.setter
    def muted(self, muted: bool) -> None:
        if muted != self._muted and not self._is_gone():
            self._muted = muted
            self._mount()

    def show(self, build: B) -> None:
        """Change to another build. Only the parts that differ are mounted afresh, and a new look mounts nothing.

        A part that cannot be shown is logged and listed in `errors`. If this raises, the view is as it was.
        """
        if self._is_gone():
            raise AttachmentError(f"The view of {self.build.root} has been destroyed, or its owner removed.")
        if build.kind != self.build.kind and {build.kind, self.build.kind} & {"body"}:
            raise AttachmentError(f"The view of {self.build.root} cannot show {build.root}, which is a {build.kind}.")
        same_parts = build.parts.placements == self.build.parts.placements
        if same_parts and build.positions == self.build.positions and self._is_whole():
            self.build = build
            self._restyle()
        else:
            self._resolved = self._resolve(build)
            self.build = build
            self._mount()

    def component(self, path: str) -> AttachmentComponent | None:
        """The component of the part at a slot path, or None if that slot is empty. "" is the root's."""
        mounted = find_name(self._mounted, path)
        return mounted.component if mounted else None

    def socket_transform(self, socket: str, path: str = "", relative_to: Node | None = None) -> TransformState | None:
        """As `locate`, but asks only the part at the slot path `path`: by default, the weapon or the body itself."""
        if path or not self._on_owner:
            component = self.component(path)
            return component.socket_transform(socket, relative_to) if component else None
        place = Place(socket, ZERO, ZERO, (1, 1, 1)).on_owner(self._resolved.body)
        if place.socket is None:
            origin: TransformState | None = self.root.transform(relative_to)
        else:
            origin = self._attachments.socket_transform(self._owner, place.socket, relative_to)
        return None if origin is None else origin.compose(offset(place.pos, place.hpr, place.scale))

    def provider(self, socket: str) -> AttachmentComponent | None:
        """The loaded part that answers for a socket. Of several, the farthest out: a suppressor before its barrel."""
        paths = sorted(self._mounted, key=lambda path: (not path, -path.count("/")))
        if self.sight in self._mounted and fold(socket) == EYE:
            paths.insert(0, self.sight)
        components = (self._mounted[path].component for path in paths)
        return next((each for each in components if fold(socket) in map(fold, each.sockets)), None)

    def locate(self, socket: str, relative_to: Node | None = None) -> TransformState | None:
        """Where the build's "muzzle", "eye", "support_hand" or other socket is now, whichever part provides it.

        `attachments.socket_transform(view, socket)` gives the same.
        """
        if component := self.provider(socket):
            return component.socket_transform(socket, relative_to)
        return self.socket_transform(socket, "", relative_to) if self.build.kind == "body" else None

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
        return None if origin is None else origin.compose(offset(place.pos, place.hpr, state.slot.scale))

    def send(self, event: AttachmentEvent) -> None:
        """Broadcast an event to this build's components only."""
        self._attachments.broadcast(event, within=self.root)
        for top in self._tops()[1:]:
            for component in self._attachments.components(event.target, within=top):
                component.send(event)

    def destroy(self) -> None:
        """Remove all that it shows, and give a dressed owner its own look back."""
        self._stop_following()
        self.on_loaded.clear()
        self._style_owner(NO_LOOK)
        for component in self._tops():
            component.destroy()

    @property
    def _on_owner(self) -> bool:
        """Whether the owner stands for the body. Parts then hang on it directly, as a game's own components do."""
        return self._is_character or (self.build.kind == "body" and not has_model(self._resolved.body))

    @property
    def _owner(self) -> Node | AttachmentComponent:
        return self.root.parent or self.root.owner

    def _resolve(self, build: B) -> ResolvedBuild:
        return resolve_build(build, self._rules(build))

    def _rules(self, build: Build) -> Catalog:
        """An outfit may be that of a pack with no body."""
        return rules_for(build, self._catalog) if isinstance(build, Outfit) else self._catalog

    def _dressed(self) -> Dressed:
        return Dressed(self.build, self._rules(self.build), (), self.components.values())

    def _tops(self) -> list[AttachmentComponent]:
        """The root, and the parts that hang beside it."""
        components = (mounted.component for mounted in self._mounted.values())
        return [component for component in components if component.parent is self.root.parent]

    def _is_gone(self) -> bool:
        """A game may remove its Actor first, and components notice that only later."""
        return self.root.destroyed or (self._on_owner and self.root.owner.is_empty())

    def _is_whole(self) -> bool:
        return not any(mounted.component.destroyed for mounted in self._mounted.values())

    def _restyle(self) -> None:
        kit = next((record.path for record in self._resolved.parts if not record.shown), "")
        for path, mounted in self._mounted.items():
            if (look := self.build.look_at(path or kit)) != mounted.look:
                mounted.look = look
                mounted.component.set_look(look)
        self._style_owner(self.build.look_at() if self._on_owner else NO_LOOK)

    def _style_owner(self, look: Look) -> None:
        if look != self._owner_look and not self._is_gone():
            self._owner_look, owner = look, self._owner
            owner.set_look(look) if isinstance(owner, AttachmentComponent) else self._attachments.set_look(owner, look)

    def _mount(self) -> None:
        before, self._mounted = self._mounted, {"": self._mounted[""]}
        del before[""]
        body = self._resolved.body
        if self._is_character:
            try:
                self._attachments.set_body(self._owner, cast(BodyDefinition, body))
            except AttachmentError as error:  # the outfit is still shown, with the roles that were guessed
                log.error("%s", error)
        if self._places_root:
            body = off_the_carrier(body)
        by_name = not self._on_owner and body is self._catalog.get(body.id)
        self._load(self._mounted[""], _without_models(body) if self._on_owner else body, by_name)
        reported, self._refused = self._refused, {}
        for record, place in shown_parts(self._resolved, self._on_owner):
            if record.mount_on not in self._mounted:  # it hangs on a part that was refused
                continue
            try:
                self._mounted[record.path] = mounted = self._place(record, place, before)
            except AttachmentError as cause:
                fault = f'{record.part} cannot be shown in the slot "{record.path}": {cause}'
                self._refused[record.path] = AttachmentError(fault)
                if fault != str(reported.get(record.path)):
                    log.error("%s", fault)
            else:
                self._load(mounted, record.definition)
        for mounted in before.values():
            mounted.component.destroy()
        self._restyle()

    def _place(self, record: PartRecord, place: Place, before: dict[str, _Mounted]) -> _Mounted:
        """The component for a part, which is taken out of `before` if the one there can stay."""
        beside_root, old = self._on_owner and not record.mount_on, before.get(record.path)
        parent = self._owner if beside_root else self._mounted[record.mount_on].component
        if (
            old
            and not old.component.destroyed
            and old.component.parent is (self.root.parent if beside_root else parent)
            and old.component.tag == record.slot_tag
        ):
            with suppress(AttachmentError):  # a missing socket is reported by the load of a fresh component
                if old.place != place:
                    old.component.move(parent, *place)
                old.place = place
                return before.pop(record.path)
        add = self._attachments.add_component
        mounted = self._watch(
            add(parent, record.slot_tag, place.socket, pos=place.pos, hpr=place.hpr, scale=place.scale)
        )
        if beside_root:
            mounted.component.visible = self.visible
        mounted.place = place
        return mounted

    def _watch(self, component: AttachmentComponent) -> _Mounted:
        component.on_loaded.connect(self.on_part_loaded.emit)
        return _Mounted(component)

    def _load(self, mounted: _Mounted, definition: AttachmentDefinition, by_name: bool = True) -> None:
        if self._muted and (quiet := muted(definition)) is not definition:
            definition, by_name = quiet, False
        if mounted.definition is not definition and mounted.definition != definition:
            mounted.definition = definition
            self._waiting += 1
            mounted.request = mounted.component.swap(
                definition.id if by_name else definition
            )  # a hot reload follows names
            mounted.request.on_done(self._count_done)

    def _count_done(self, request: LoadRequest) -> None:
        self._waiting -= 1
        if not self._waiting:
            self.on_loaded.emit()

    def _follow_catalog(self) -> None:
        if self._is_gone():
            self._stop_following()
        elif (root := self._catalog.get(self.build.root)) and root.kind == self.build.kind:
            self._resolved = self._resolve(self.build)
            self._mount()
