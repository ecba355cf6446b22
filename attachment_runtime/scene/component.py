"""A place on a character or an object that shows one definition at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from panda3d.core import NodePath, TransformState

from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent, Fragment
from ..content.look import NO_LOOK, Look
from ..core.signals import Signal
from ..rig.garment import Garment
from ..rig.nodes import ONE, ZERO, Node, Triple, offset, own_meshes, place
from ..rig.sockets import take_seat
from ..rig.transforms import posed_transform
from .applied_look import AppliedLook
from .attachment import AppliedFragment
from .loader import Loader
from .mount import Mount
from .mount_point import MountPoint
from .requests import Load, LoadRequest
from .world import World

if TYPE_CHECKING:
    from .subsystem import AttachmentSubsystem

T = TypeVar("T")


class AttachmentComponent:
    """Shows one definition at a time. Make one with `AttachmentSubsystem.add_component`.

    Loading, unloading and destroying take effect in the subsystem's next tick, before that frame is drawn, so
    they are safe to ask for from anywhere.
    """

    def __init__(
        self,
        subsystem: AttachmentSubsystem,
        world: World,
        owner: Node | AttachmentComponent,
        tag: str,
        socket: str | None,
        transform: TransformState,
    ) -> None:
        self.subsystem = subsystem
        """The subsystem that it belongs to."""
        self.on_loaded: Signal[[AttachmentComponent]] = Signal()
        """With this component, once a definition has been applied."""
        self.on_failed: Signal[[AttachmentComponent, AttachmentError]] = Signal()
        """With this component and the error, when a load fails. With no listener, the error is logged."""
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        """With each event that reaches it, after its fragments have heard that."""
        self.on_destroyed: Signal[[AttachmentComponent]] = Signal()
        """With this component, when it is destroyed: by the game, with its parent, or because its owner is gone."""
        self.follows_files = True
        """Set it to False to keep the component out of hot reloads."""
        self._world = world
        self._wanted: str | AttachmentDefinition | None = None
        self._point = point = MountPoint(self, tag, transform)
        point.loader = Loader(point, partial(Mount, world, point))
        self._join(owner, socket)
        world.add(point)

    @property
    def tag(self) -> str:
        """What events and `attachments.components` find it by."""
        return self._point.tag

    @property
    def socket(self) -> str | None:
        """The joint or node of its owner that it sits on."""
        return self._point.socket

    @property
    def parent(self) -> AttachmentComponent | None:
        """The component that this one is mounted on, if its owner is one."""
        return self._point.parent.handle if self._point.parent else None

    @property
    def owner(self) -> Node:
        """The Actor or NodePath that carries this, directly or through other components."""
        point = self._point
        return point.owner.paths.get(point.root, NodePath())

    @property
    def destroyed(self) -> bool:
        """Whether it has gone for good."""
        return self._point.destroyed

    @property
    def definition(self) -> AttachmentDefinition | None:
        """What is shown now."""
        return self._point.attachment.definition if self._point.attachment else None

    @property
    def loading(self) -> bool:
        """Whether a request is pending."""
        return self._point.loader.pending is not None

    @property
    def node(self) -> Node:
        """The component's own node, on its socket. A game may move it, style it, and parent things to it."""
        return self._point.expose_anchor()

    @property
    def mounts(self) -> list[Mount]:
        """One for each fragment that is shown, parents before children."""
        return [applied.mount for applied in self._point.fragments]

    @property
    def sockets(self) -> list[str]:
        """The joints, nodes and `[sockets]` of what is shown, on which other components can be mounted."""
        return list(dict.fromkeys(name for model in self._point.sockets for name in model.names()))

    @property
    def visible(self) -> bool:
        """Set it to hide the meshes and switch off the lights and sounds, here and on all that is mounted here."""
        return self._point.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        point = self._point
        if visible != point.visible:
            point.visible = visible
            point.owner.mark_changed()
            point.update_visibility()

    def swap(self, definition: str | AttachmentDefinition | None) -> LoadRequest:
        """Show another definition. The old one stays until the new one is ready, and the latest request wins."""
        if self.destroyed:
            raise AttachmentError(f"{self!r} has been destroyed.")
        self._wanted = definition or self._wanted
        return self._point.loader.submit(definition)

    def load(self, definition: str | AttachmentDefinition | None = None) -> LoadRequest:
        """Show a definition; by default, the one last asked for."""
        return self.swap(definition or self._wanted)

    def unload(self) -> LoadRequest:
        """Show nothing, and drop any load under way."""
        if not self._world.closed:
            return self._point.loader.submit(None)
        load = Load(None, self.subsystem.catalog, self.subsystem.assets)
        load.completion.finish()
        return load.request

    def destroy(self) -> None:
        """Unload and leave the owner, along with the components that are mounted on this one."""
        for point in reversed(list(self._point.walk())):
            if not point.destroyed:
                point.destroyed = True
                self._world.remove(point)
                point.loader.submit(None)
                point.handle.on_destroyed.emit(point.handle)

    def move(
        self,
        owner: Node | AttachmentComponent | None = None,
        socket: str | None = None,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> None:
        """Go, at once and with all that is mounted, to another place on this owner or on another."""
        point, present = self._point, self.parent or self.owner
        owner = present if owner is None else owner
        if self.destroyed or (isinstance(owner, AttachmentComponent) and owner in self.walk()):
            raise AttachmentError(f"{self!r} cannot move once destroyed, nor onto itself.")
        before, transform = (point.owner, point.parent), offset(pos, hpr, scale)
        if owner is not present or socket != point.socket:
            if isinstance(owner, AttachmentComponent) and owner.definition and not owner.loading and socket is not None:
                take_seat(self._world.point_of(owner).sockets, socket, repr(owner)).remove()  # raises if it lacks it
            self._join(owner, socket)
        place(point.anchor, transform)
        if before != (point.owner, point.parent):
            for each in point.walk():
                each.moved = True
                each.loader.follow_owner()

    def set_look(self, look: Look | None) -> None:
        """Give what it shows, now and after any swap, its own colours, textures and morph values.

        It does not reach the components that are mounted on this one. None or `Look()` takes it off.
        """
        point = self._point
        if not point.destroyed and (look or point.applied_look):
            point.owner.styled, point.owner.mesh_points[point] = True, None
            services = self._world.services
            point.applied_look = point.applied_look or AppliedLook(services, lambda: point.owner.mark_changed())
            point.applied_look.set(look or NO_LOOK, self._world.preload)

    def transform(self, relative_to: Node | None = None) -> TransformState:
        """Where the component is in its owner's present pose; in the world by default."""
        self._point.owner.pose()
        return posed_transform(self._point.anchor, relative_to)

    def socket_transform(self, socket: str, relative_to: Node | None = None) -> TransformState | None:
        """Short for `attachments.socket_transform(component, socket, relative_to)`."""
        return self.subsystem.socket_transform(self, socket, relative_to)

    def fragment(self, tag: str) -> Fragment | None:
        """The fragment with this tag. An exact tag wins over a descendant."""
        return next((applied.fragment for applied in self._find(tag)), None)

    def mesh(self, tag: str) -> Node | None:
        """The mesh, static or skeletal, that the fragment with this tag shows."""
        return next((a.mount.node for a in self._find(tag) if a.model or (a.node and own_meshes(a.node))), None)

    def static_mesh(self, tag: str) -> Node | None:
        """The rigid model that the fragment with this tag shows."""
        return next((a.mount.node for a in self._find(tag) if a.model and not _is_skeletal(a)), None)

    def skeletal_mesh(self, tag: str) -> Node | None:
        """An Actor if the fragment plays its own animations; a plain NodePath if it follows a leader."""
        return next((applied.mount.node for applied in self._find(tag) if _is_skeletal(applied)), None)

    def spawned(self, tag: str, kind: type[T] = object) -> T | Node | None:  # type: ignore[assignment]
        """The first thing of a class that the fragment made. A node class, such as Spotlight, gives its NodePath."""
        for applied in self._find(tag):
            for thing in applied.spawned:
                if isinstance(thing, NodePath) and thing and any(isinstance(it, kind) for it in (thing, thing.node())):
                    return applied.mount.node if thing == applied.node else thing
                if isinstance(thing, kind):
                    return thing
        return None

    def send(self, event: AttachmentEvent) -> None:
        """Deliver an event to this component's fragments and then its listeners, whatever its target."""
        point = self._point
        if point.attachment is not None and not point.destroyed:
            point.attachment.call_fragments("on_event", event)
        if not point.destroyed:
            self.on_event.emit(event)

    def walk(self) -> Iterator[AttachmentComponent]:
        """This component and all that are mounted on it, parents first."""
        return (point.handle for point in self._point.walk())

    def __repr__(self) -> str:
        return f"<AttachmentComponent {self.tag!r} showing {self.definition.id if self.definition else None!r}>"

    def _find(self, tag: str) -> list[AppliedFragment]:
        return self._point.attachment.find(tag) if self._point.attachment else []

    def _join(self, owner: Node | AttachmentComponent, socket: str | None) -> None:
        if isinstance(owner, AttachmentComponent):
            parent = self._world.point_of(owner)
            self._point.join(parent.owner, parent, socket)
        else:
            self._point.join(self._world.owner_of(owner), None, socket)
            self._point.owner.paths[self._point] = owner


def _is_skeletal(applied: AppliedFragment) -> bool:
    return applied.mount.actor is not None or isinstance(applied.model, Garment)
