"""A mount point: one slot on an owner."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from panda3d.core import NodePath, TransformState

from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent, Fragment
from ..core.signals import Signal
from ..rig.garment import Garment
from ..rig.nodes import MOUNTED, ONE, ZERO, Node, Triple, kept_node, offset, own_meshes
from ..rig.sockets import Seat, Sockets, take_seat
from .attachment import Attachment
from .mount import Mount
from .requests import LoadRequest
from .site import Site

if TYPE_CHECKING:
    from .subsystem import AttachmentSubsystem

T = TypeVar("T")


class AttachmentComponent:
    """Shows one definition at a time. Make one with `AttachmentSubsystem.add_component`.

    Loading, unloading and destroying take effect in the subsystem's next tick, before that frame is drawn, so
    they are safe to ask for from anywhere.
    """

    _owner: Node
    _site: Site

    def __init__(
        self,
        subsystem: AttachmentSubsystem,
        owner: Node | AttachmentComponent,
        tag: str,
        socket: str | None,
        transform: TransformState,
    ) -> None:
        self.subsystem = subsystem
        self.destroyed = False
        self.parent: AttachmentComponent | None = None
        """The component that this one is mounted on, if its owner is one."""
        self.on_loaded: Signal[[AttachmentComponent]] = Signal()
        """A definition has been applied."""
        self.on_failed: Signal[[AttachmentComponent, AttachmentError]] = Signal()
        """A load failed, and what was shown before still is. With no listener, the error is logged."""
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        self.on_destroyed: Signal[[AttachmentComponent]] = Signal()
        """It was destroyed: by the game, with its parent, or because its owner is gone."""
        self._tag = tag
        self._children: dict[AttachmentComponent, None] = {}
        self._wanted: str | AttachmentDefinition | None = None
        self._request: LoadRequest | None = None  # not yet applied
        self._latest: LoadRequest | None = None  # applied, failed or pending
        self._loaded: LoadRequest | None = None  # holds the files of `_attachment`
        self._attachment: Attachment | None = None
        self._seat: Seat | None = None
        self._carrier: Sockets | None = None  # the model that has the socket
        self._exposed = False  # `_anchor` may move at any time, so batching must keep its meshes under it
        self._lent = False  # game code holds `_anchor`
        self._visible = True
        self._shown = True  # visible, and so is every component above it
        self._anchor: Node = NodePath(kept_node(tag or "attachment"))
        self._anchor.set_tag(MOUNTED, "")
        self._anchor.set_transform(transform)
        self._join(owner, socket)

    @property
    def tag(self) -> str:
        return self._tag

    @property
    def socket(self) -> str | None:
        return self._socket

    @property
    def owner(self) -> Node:
        """The Actor or NodePath that carries this, directly or through other components."""
        return self._owner if self.parent is None else self.parent.owner

    @property
    def definition(self) -> AttachmentDefinition | None:
        """What is shown now."""
        return self._attachment.definition if self._attachment else None

    @property
    def loading(self) -> bool:
        return self._request is not None

    @property
    def node(self) -> Node:
        """The component's own node, on its socket. A game may move it, and parent things to it."""
        if not self._lent:
            self._lent = self._exposed = True
            self.subsystem._touch(self._site)
        return NodePath(self._anchor)

    @property
    def visible(self) -> bool:
        return self._visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        if visible != self._visible:
            self._visible = visible
            self.subsystem._touch(self._site)
            self._update_visibility()

    def swap(self, definition: str | AttachmentDefinition | None) -> LoadRequest:
        """Show another definition. The old one stays until the new one is ready, and the latest request wins."""
        if self.destroyed:
            raise AttachmentError(f"{self!r} has been destroyed.")
        self._wanted = definition or self._wanted
        return self.subsystem._pipeline.submit(self, definition)

    def load(self, definition: str | AttachmentDefinition | None = None) -> LoadRequest:
        """Show a definition; by default, the one last asked for."""
        return self.swap(definition or self._wanted)

    def unload(self) -> LoadRequest:
        """Show nothing, and drop any load under way."""
        return self.subsystem._pipeline.submit(self, None)

    def destroy(self) -> None:
        """Unload, and leave the owner and the registry, along with the components mounted on this one."""
        for component in reversed(list(self.walk())):
            if not component.destroyed:
                component.destroyed = True
                self.subsystem._registry.remove(component)
                component.unload()
                component.on_destroyed.emit(component)

    def move(
        self,
        owner: Node | AttachmentComponent | None = None,
        socket: str | None = None,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> None:
        """Go, at once and with all that is mounted, to another place on this owner or on another."""
        owner = (self.parent or self._owner) if owner is None else owner
        if self.destroyed or (isinstance(owner, AttachmentComponent) and owner in self.walk()):
            raise AttachmentError(f"{self!r} cannot move once destroyed, nor onto itself.")
        site, parent, transform = self._site, self.parent, offset(pos, hpr, scale)
        if owner is (parent or self._owner) and socket == self._socket:
            if not self._exposed:  # it is likely to move in every frame
                self._exposed = True
                self.subsystem._touch(site)
            self._anchor.set_transform(transform)
            return
        if isinstance(owner, AttachmentComponent) and owner.definition and not owner.loading and socket is not None:
            take_seat(owner._models, socket, repr(owner))[1].remove()  # raises before anything has changed
        self.subsystem._touch(site)
        self._join(owner, socket)
        self._anchor.set_transform(transform)
        if self.parent is not parent or self._site is not site:
            (parent._children if parent else site.components).pop(self)
            for component in self.walk():
                component._site = self._site
                component._follow_owner()

    def transform(self, relative_to: Node | None = None) -> TransformState:
        """Where the component is in its owner's present pose; in the world by default."""
        return self._site.posed(self._anchor, relative_to)

    def fragment(self, tag: str) -> Fragment | None:
        return next((mount.fragment for mount in self._find(tag)), None)

    def mesh(self, tag: str) -> Node | None:
        """The mesh, static or skeletal, that the fragment with this tag shows."""
        meshes = (m for m in self._find(tag) if m._model or (m._node is not None and own_meshes(m._node)))
        return next((mount._expose() for mount in meshes), None)

    def static_mesh(self, tag: str) -> Node | None:
        return next((mount._expose() for mount in self._find(tag) if mount._model and not _is_skeletal(mount)), None)

    def skeletal_mesh(self, tag: str) -> Node | None:
        """An Actor if the fragment plays its own animations; a plain NodePath if it follows a leader."""
        return next((mount._expose() for mount in self._find(tag) if _is_skeletal(mount)), None)

    def spawned(self, tag: str, kind: type[T] = object) -> T | Node | None:  # type: ignore[assignment]
        """The first thing of a class that the fragment made. A node class, such as Spotlight, gives its NodePath."""
        for mount in self._find(tag):
            for thing in mount._spawned:
                if (
                    isinstance(thing, NodePath)
                    and thing
                    and (isinstance(thing, kind) or isinstance(thing.node(), kind))
                ):
                    mount._expose()
                    return thing
                if isinstance(thing, kind):
                    return thing
        return None

    def send(self, event: AttachmentEvent) -> None:
        """Deliver an event to this component's fragments and then its listeners, whatever its target."""
        if self._attachment is not None and not self.destroyed:
            self._attachment.tell("on_event", event)
        if not self.destroyed:
            self.on_event.emit(event)

    def walk(self) -> Iterator[AttachmentComponent]:
        """This component and all that are mounted on it, parents first."""
        yield self
        for child in self._children:
            yield from child.walk()

    def __repr__(self) -> str:
        return f"<AttachmentComponent {self._tag!r} showing {self.definition.id if self.definition else None!r}>"

    @property
    def _models(self) -> list[Sockets]:
        return [mount._model for mount in self._attachment.mounts if mount._model] if self._attachment else []

    @property
    def _owner_models(self) -> list[Sockets]:
        return [self._site.sockets] if self.parent is None else self.parent._models

    @property
    def _leader(self) -> Sockets:
        return next((model for model in self._owner_models if model.rigs), self._site.sockets)

    def _find(self, tag: str) -> list[Mount]:
        return self._attachment.find(tag) if self._attachment else []

    def _join(self, owner: Node | AttachmentComponent, socket: str | None) -> None:
        """Raises, changing nothing, if the owner lacks the socket. A component may yet load a model that has it."""
        if isinstance(owner, AttachmentComponent):
            if owner.destroyed or owner.subsystem is not self.subsystem:
                raise AttachmentError(f"{owner!r} has been destroyed, or belongs to another subsystem.")
            site = owner._site
            self.subsystem._touch(site)
            self.parent, self._socket = owner, socket
            self._try_seat()
            owner._children[self] = None
        else:
            site = self.subsystem._site_of(owner)
            self._sit([site.sockets], socket, site.node)
            self.parent, self._socket = None, socket
            site.components[self] = None
        self._site = site
        self.subsystem._registry.watch(self, owner)
        if not isinstance(owner, AttachmentComponent):
            self._owner = owner
        self._update_visibility()

    def _sit(self, models: list[Sockets], socket: str | None, origin: Node) -> None:
        carrier, seat = (None, None) if socket is None else take_seat(models, socket, "The parent component")
        self._stand()
        self._carrier, self._seat = carrier, seat
        self._anchor.reparent_to(origin if seat is None else seat.node)

    def _stand(self) -> None:
        self._anchor.detach_node()
        if self._seat is not None:
            self._seat.remove()
            self._carrier = self._seat = None

    def _try_seat(self) -> AttachmentError | None:
        """Sit on the parent's socket, or wait outside the scene. It is an error only if the parent shows something."""
        assert self.parent is not None
        try:
            if self.parent._attachment is None and self._socket is not None:
                self._stand()
            else:
                self._sit(self.parent._models, self._socket, self.parent._anchor)
        except AttachmentError as error:
            self._stand()
            shown = self.parent.definition
            return AttachmentError(shown.problem(str(error), "fragments")) if shown else error
        return None

    def _update_visibility(self) -> None:
        parent = self.parent
        shown = self._visible and (
            parent is None or (parent._shown and bool(parent._attachment) and self._anchor.has_parent())
        )
        if shown != self._shown:
            self._shown = shown
            self._anchor.show() if shown else self._anchor.hide()
            if self._attachment is not None and not shown:
                self._attachment.tell("on_hidden")
        if self._attachment is not None:
            self._attachment.update_visibility()
        for child in self._children:
            child._update_visibility()

    def _follow_owner(self) -> None:
        """Apply afresh whatever was bound to the meshes of an owner that has changed."""
        if self._attachment and self._attachment.uses_owner and self._loaded:
            self._attachment.stale = True
            if self._request is None:
                self.subsystem._pipeline.submit(self, self._loaded.wanted)


def _is_skeletal(mount: Mount) -> bool:
    model: Any = mount._model
    return mount.actor is not None or isinstance(model, Garment)
