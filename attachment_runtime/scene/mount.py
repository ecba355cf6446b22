"""One use of one fragment."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from direct.actor.Actor import Actor
from panda3d.core import Texture

from ..assets import AssetHandle
from ..assets.clips import clip_for
from ..content import Asset, AttachmentError, Fragment
from ..core.signals import log
from ..rig.garment import Garment
from ..rig.nodes import MOUNTED, ONE, ZERO, Node, Triple, find_meshes, offset
from ..rig.prototypes import Prototype, prototype
from ..rig.sockets import CopySockets, Seat, Sockets, take_seat
from .hiding import Hiding
from .restyle import paint

if TYPE_CHECKING:
    from .attachment import Attachment
    from .component import AttachmentComponent
    from .site import Site
    from .subsystem import AttachmentSubsystem

T = TypeVar("T")


class Mount:
    """What a fragment acts through. Everything done through a mount is undone when the fragment is removed."""

    # Defaults on the class keep a mount cheap to make.
    state: Any = None
    """The fragment's own notes about this use."""
    actor: Actor | None = None
    """The Actor that `show_actor` made."""
    _node: Node | None = None
    _model: Sockets | None = None
    _prototype: Prototype | None = None
    _seat: Seat | None = None
    _carrier: Sockets | None = None  # the model that has the socket
    _exposed = False  # game code holds `_node`, so batching must leave it alone
    _timer: Any = None
    _removed = False
    _spawned: tuple[object, ...] = ()

    def __init__(self, fragment: Fragment, attachment: Attachment, parent: Mount | None) -> None:
        self.fragment = fragment
        self.component: AttachmentComponent = attachment.component
        self._attachment = attachment
        self._parent: Mount | None = parent if parent is None or parent._node is not None else parent._parent
        self._undo: list[Callable[[], object]] = []

    @property
    def subsystem(self) -> AttachmentSubsystem:
        return self.component.subsystem

    @property
    def parent(self) -> Node:
        """The mesh of the nearest ancestor fragment that has one; at the top level, the component's node."""
        return self.component.node if self._parent is None else self._parent._expose()

    @property
    def owner(self) -> Node:
        """The Actor or NodePath that the component is on."""
        self._attachment.uses_owner = True
        return self.component.owner

    @property
    def shown(self) -> bool:
        """Whether the component is visible, and so is each one above it."""
        return self.component._shown

    def asset(self, asset: Asset) -> Any:
        """A loaded soft reference: a Texture, a sound to `make()`, or a model to copy. Others share it."""
        return self._handle(asset).value

    def on_remove(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def own(self, thing: T) -> T:
        """Let `component.spawned` find something."""
        self._spawned += (thing,)
        return thing

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        """Call `action` later, unless this is called again first or the fragment is removed."""

        def fire(task: object) -> None:
            try:
                action()
            except Exception:
                log.exception("A timer of %r raised", self.fragment)

        if self._timer is not None:
            self._timer.remove()
        self._timer = self.subsystem.base.task_mgr.do_method_later(seconds, fire, "attachment-timer")

    def attach(
        self, node: Node, socket: str | None = None, pos: Triple = ZERO, hpr: Triple = ZERO, scale: float | Triple = ONE
    ) -> Node:
        """Put a node on the parent's mesh, or on one of its sockets. The first one is what children are given."""
        node.set_tag(MOUNTED, "")
        node.reparent_to(self._place(socket))
        node.set_transform(offset(pos, hpr, scale).compose(node.get_transform()))
        return self._adopt(node)

    def show_model(
        self,
        model: Asset,
        meshes: Sequence[str] = (),
        socket: str | None = None,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> None:
        """Show a copy of a model. Its sockets serve children and child components."""
        source = prototype(self._handle(model), meshes)
        node = source.copy_to(self._place(socket))
        node.set_transform(offset(pos, hpr, scale))
        found = node, source.label, self.subsystem._rigging
        self._show(CopySockets(*found, source.routes) if source.rigid else Sockets(*found), source)

    def show_actor(
        self,
        model: Asset,
        meshes: Sequence[str] = (),
        animations: Mapping[str, Asset] | None = None,
        socket: str | None = None,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> Actor:
        """Show a model as an Actor that plays its own animations."""
        source = prototype(self._handle(model), meshes, animated=True).copy_to(Node())
        if not source.find("**/+Character"):
            raise AttachmentError(f"{model.name} has no joints or animations. Mount it as a static_mesh.")
        clips: Any = {name: clip_for(source, self.asset(file), name) for name, file in (animations or {}).items()}
        self.actor = actor = Actor(source, clips, copy=False)
        self.on_remove(actor.cleanup)
        for node in actor.find_all_matches("**/+GeomNode"):
            node.node().set_bounds(self.subsystem._rigging.bounds(1 / node.get_sx(actor)))
            node.node().set_final(True)
        self._model = Sockets(Node(actor), model.name, self.subsystem._rigging)
        self.attach(actor, socket, pos, hpr, scale)
        return actor

    def wear_model(self, model: Asset, meshes: Sequence[str] = ()) -> None:
        """Show a skinned model that follows the pose of the parent's mesh, or else of the owner."""
        self._touch()
        leader = self._parent._model if self._parent else None
        if leader is None or not leader.rigs:
            leader, self._attachment.uses_owner = self.component._leader, True
        source = prototype(self._handle(model), meshes)
        garment = Garment(source, leader)
        self._carrier = leader
        self.on_remove(garment.remove)
        self._attachment.add_outlier(garment.root)
        self._show(garment, source)

    def hide(self, meshes: Sequence[str], optional: bool = False) -> None:
        """Hide named meshes of the owner and of its other attachments."""
        site = self._touch()
        self._attachment.uses_owner = True
        hiding = site.hiding = site.hiding or Hiding(site)
        hiding.ask(self, meshes, optional)
        self.on_remove(lambda: hiding.withdraw(self))

    def restyle(self, meshes: Sequence[str], color: Sequence[float] | None, texture: Texture | None) -> None:
        """Tint or re-texture the parent's meshes, or at the top level the owner's, but nothing mounted on them."""
        site = self._touch()
        if self._parent is not None and self._parent._node is not None:
            roots, label = [self._parent._node], self._parent._node.name
        else:
            models = self._owner_models()
            roots, label = [model.root for model in models], models[0].label if models else "The owner"
        for mesh in find_meshes(roots, meshes, label):
            self.on_remove(site.restyler.add(mesh, paint(mesh, color, texture)))

    def shine(self, light: Node, on: bool) -> None:
        """Let a light shine on the scene while the component is shown, or stop it."""
        self._attachment.switch_light(light, on)

    def _touch(self) -> Site:
        component = self.component
        component.subsystem._touch(component._site)
        return component._site

    def _handle(self, asset: Asset) -> AssetHandle:
        if (handle := self._attachment.handles.get(asset)) is None:
            raise AttachmentError(f"{asset} was not loaded, because soft_refs() does not name it.")
        return handle

    def _owner_models(self) -> list[Sockets]:
        self._attachment.uses_owner = True
        return self.component._owner_models

    def _place(self, socket: str | None) -> Node:
        self._touch()
        parent = self._parent
        if socket is None:
            return self.component._anchor if parent is None or parent._node is None else parent._node
        if parent is None or parent._node is None:
            models = self._owner_models()
        else:
            models = [parent._model or Sockets(parent._node, f'"{parent._node.name}"', self.subsystem._rigging)]
        carrier, seat = take_seat(models, socket, "The owner")
        if self._node is None:
            self._carrier, self._seat = carrier, seat
        self.on_remove(seat.remove)
        node = seat.own_node()
        self._attachment.add_outlier(node)
        return node

    def _adopt(self, node: Node) -> Node:
        ours = Node(node)  # the game may empty the path that it is given
        self._undo.append(ours.detach_node)
        self._spawned += (node,)
        if self._node is None:
            self._node = node if node is self.actor else ours
        return node

    def _show(self, model: Sockets, source: Prototype) -> None:
        if self._node is None:
            self._model, self._prototype = model, source
        self._adopt(Node(model.root))

    def _expose(self) -> Node:
        assert self._node is not None
        if not self._exposed:
            self._exposed = True
            if isinstance(self._model, CopySockets):
                self._model.routes = None
            self._touch()
        return Node(self._node) if self.actor is None else self._node

    def _remove(self, applied: bool = True) -> None:
        self._removed = True
        steps = self._undo[::-1]
        if applied:
            steps.insert(0, lambda: self.fragment.remove(self))
        for step in steps:
            try:
                step()
            except Exception:
                log.exception("Removing %r raised", self.fragment)
        if self._timer is not None:
            self._timer.remove()
        self._undo.clear()
        self._spawned = ()
        self._node = self._model = self._prototype = self._seat = self._carrier = self.state = self.actor = None
