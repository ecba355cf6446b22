"""Shows a weapon or an outfit in the scene, and keeps that in step with the build and the catalog."""

from __future__ import annotations

from typing import Generic, cast

from direct.actor.Actor import Actor
from panda3d.core import ModelRoot, TransformState

from ..builds.build import B
from ..builds.rules.resolve import ResolvedBuild, resolve_build
from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent, BodyDefinition
from ..content.definition import walk_fragments
from ..content.look import NO_LOOK, Look
from ..core.names import find_name
from ..core.signals import Signal, log
from ..core.tags import fold
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..scene.component import AttachmentComponent
from ..scene.requests import LoadRequest
from ..scene.stats import Dressed, count_outfit
from ..scene.subsystem import AttachmentSubsystem
from .assembler import Assembler, MountedPart, Parent
from .socket import Socket, on_character
from .standalone import MODELS, muted, without_carrier_sockets, without_models

WEAPON_TAG, BODY_TAG = "Slot.Weapon", "Slot.Body"
EYE, SUPPORT_HAND, RELOAD_HAND = "eye", "support_hand", "reload_hand"


def has_model(definition: AttachmentDefinition) -> bool:
    """Whether any of its fragments, at any depth, shows a static or a skeletal mesh."""
    return any(fragment.provides in MODELS for _, fragment in walk_fragments(definition.fragments))


def _is_character(owner: Parent) -> bool:
    """Whether the owner has a skeleton of its own, which an outfit can dress."""
    if isinstance(owner, AttachmentComponent):
        return any(mount.actor for mount in owner.mounts)
    return isinstance(owner, Actor) or (isinstance(owner.node(), ModelRoot) and bool(owner.find("**/+Character")))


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
        self._strips_sockets = build.kind == "weapon" and (socket is not None or not _is_character(owner))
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
        self.root.on_loaded.connect(self.on_part_loaded.emit)
        self._assembler = Assembler(self.root, self._add, self._load)
        self._unplaced: dict[str, AttachmentError] = {}
        """By slot path: the parts that have no component, since the owner has no place for them."""
        self._waiting = 0
        if build.kind == "body":
            self.root.on_destroyed.connect(count_outfit(attachments, self.root, self._dressed))
        stop_following = self._catalog.on_changed.connect(self._follow_catalog)
        self.root.on_destroyed.connect(lambda _: stop_following())
        self._mount()

    @property
    def components(self) -> dict[str, AttachmentComponent]:
        """The component of each part, by slot path. The weapon's or the body's is at ""."""
        return {path: mounted.component for path, mounted in self._assembler.parts.items()}

    @property
    def loaded(self) -> bool:
        """Whether every part has been applied, or has failed."""
        return not self._waiting

    @property
    def errors(self) -> dict[str, AttachmentError]:
        """By slot path, why each part that failed to load did so."""
        requests = {path: each.request for path, each in self._assembler.parts.items() if each.request}
        return {path: request.error for path, request in requests.items() if request.error} | self._unplaced

    @property
    def visible(self) -> bool:
        """Set it to hide or show the build, with its lights and sounds."""
        return self.root.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        for component in self._top_components():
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
        same_parts = build.parts.placements == self.build.parts.placements and build.positions == self.build.positions
        if same_parts and not any(part.component.destroyed for part in self._assembler.parts.values()):
            self.build = build
            self._restyle()
        else:
            self._resolved = self._resolve(build)
            self.build = build
            self._mount()

    def component(self, path: str) -> AttachmentComponent | None:
        """The component of the part at a slot path, or None if that slot is empty. "" is the root's."""
        return find_name(self.components, path)

    def socket_transform(self, socket: str, path: str = "", relative_to: Node | None = None) -> TransformState | None:
        """As `locate`, but asks only the part at the slot path `path`: by default, the weapon or the body itself."""
        if path or not self._on_owner:
            component = self.component(path)
            return component.socket_transform(socket, relative_to) if component else None
        place = on_character(Socket(socket), self._resolved.body)
        if place.name is None:
            origin: TransformState | None = self.root.transform(relative_to)
        else:
            origin = self._attachments.socket_transform(self._owner, place.name, relative_to)
        return None if origin is None else origin.compose(place.offset)

    def provider(self, socket: str) -> AttachmentComponent | None:
        """The loaded part that answers for a socket. Of several, the farthest out: a suppressor before its barrel."""
        components = self.components
        paths = sorted(components, key=lambda path: (not path, -path.count("/")))
        if self.sight in components and fold(socket) == EYE:
            paths.insert(0, self.sight)
        return next((components[path] for path in paths if fold(socket) in map(fold, components[path].sockets)), None)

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
        for top in self._top_components()[1:]:
            for component in self._attachments.components(event.target, within=top):
                component.send(event)

    def destroy(self) -> None:
        """Remove all that it shows, and give a dressed owner its own look back."""
        self.on_loaded.clear()
        self._style_owner(NO_LOOK)
        for component in self._top_components():
            component.destroy()

    @property
    def _on_owner(self) -> bool:
        """Whether the owner takes the place of the body's model, so that parts are mounted directly on it."""
        return self._is_character or (self.build.kind == "body" and not has_model(self._resolved.body))

    @property
    def _owner(self) -> Parent:
        return self.root.parent or self.root.owner

    def _resolve(self, build: B) -> ResolvedBuild:
        return resolve_build(build, self._catalog)

    def _dressed(self) -> Dressed:
        return Dressed(self.build, self._catalog, (), self.components.values())

    def _top_components(self) -> list[AttachmentComponent]:
        """The root, and the parts that are mounted on the owner beside it."""
        return [component for component in self.components.values() if component.parent is self.root.parent]

    def _is_gone(self) -> bool:
        """Whether the view or its owner has been removed. Components notice a removed Actor only in a later tick."""
        return self.root.destroyed or (self._on_owner and self.root.owner.is_empty())

    def _restyle(self) -> None:
        self._assembler.apply_looks(self.build, self._resolved)
        self._style_owner(self.build.look_at() if self._on_owner else NO_LOOK)

    def _style_owner(self, look: Look) -> None:
        """Put the body's look, such as a skin colour, on the game's own character."""
        if look != self._owner_look and not self._is_gone():
            self._owner_look, owner = look, self._owner
            owner.set_look(look) if isinstance(owner, AttachmentComponent) else self._attachments.set_look(owner, look)

    def _mount(self) -> None:
        """Load the root, and bring the parts and looks into line with the resolved build."""
        body = self._resolved.body
        if self._is_character:
            try:
                self._attachments.set_body(self._owner, cast(BodyDefinition, body))
            except AttachmentError as error:  # the outfit is still shown, with the roles that were guessed
                log.error("%s", error)
        if self._strips_sockets:
            body = without_carrier_sockets(body)
        by_name = not self._on_owner and body is self._catalog.get(body.id)
        self._load(self._assembler.parts[""], without_models(body) if self._on_owner else body, by_name)
        reported = set(map(str, self._unplaced.values()))
        self._unplaced = self._assembler.assemble(self._resolved, self._owner if self._on_owner else None)
        for fault in map(str, self._unplaced.values()):
            if fault not in reported:
                log.error("%s", fault)
        self._restyle()

    def _add(self, parent: Parent, tag: str, place: Socket) -> AttachmentComponent:
        pos, hpr, scale = place.pos, place.hpr, place.scale
        component = self._attachments.add_component(parent, tag, place.name, pos=pos, hpr=hpr, scale=scale)
        component.on_loaded.connect(self.on_part_loaded.emit)
        if component.parent is self.root.parent:  # beside the root, so not hidden along with it
            component.visible = self.visible
        return component

    def _load(self, part: MountedPart, definition: AttachmentDefinition, by_name: bool = True) -> None:
        """A definition that is exactly the catalog's is asked for by name, so that a hot reload follows it."""
        if self._muted and (quiet := muted(definition)) is not definition:
            definition, by_name = quiet, False
        if part.definition is not definition and part.definition != definition:
            part.definition = definition
            self._waiting += 1
            part.request = part.component.swap(definition.id if by_name else definition)
            part.request.on_done(self._count_done)

    def _count_done(self, request: LoadRequest) -> None:
        self._waiting -= 1
        if not self._waiting:
            self.on_loaded.emit()

    def _follow_catalog(self) -> None:
        if not self._is_gone() and (root := self._catalog.get(self.build.root)) and root.kind == self.build.kind:
            self._resolved = self._resolve(self.build)
            self._mount()
