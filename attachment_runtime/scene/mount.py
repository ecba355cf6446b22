"""The interface through which a fragment changes the scene."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from direct.actor.Actor import Actor
from panda3d.core import LMatrix4, NodePath, Texture, TransformState

from ..anim.chains import SpringSpec
from ..assets import AssetHandle
from ..assets.tasks import Task
from ..content import Asset, AttachmentError, BodyDefinition, Fragment, Problem
from ..mesh.restyle import Layer, Paint
from ..rig.actor_internals import AnimatedModel
from ..rig.body import set_body
from ..rig.garment import Garment
from ..rig.nodes import MOUNTED, ONE, ZERO, Node, Triple, offset, place
from ..rig.prototypes import Prototype, mirror_tangents, prototype
from ..rig.sockets import CopySockets, Sockets, is_reversed
from ..rig.transforms import posed_transform
from .attachment import WEAPON_KINDS, AppliedFragment, is_build_root
from .emitters import scene_showing
from .mount_point import MountPoint
from .placing import carry_sockets, parent_node, safe_for_physics, wear
from .services import FOLLOW
from .swinging import swing
from .tracking import STANDS_FOR
from .world import World

if TYPE_CHECKING:
    from .component import AttachmentComponent
    from .subsystem import AttachmentSubsystem

T = TypeVar("T")


class Mount:
    """One use of one fragment. Everything done through a mount is undone when the fragment is removed."""

    # Defaults on the class keep a mount cheap to make.
    state: Any = None
    """Free for the fragment to keep anything in that belongs to this use of it."""
    actor: Actor | None = None
    """The Actor that `show_actor` made."""
    _timer: Task | None = None
    _running: dict[object, Callable[[], object]] | None = None  # with what stops each

    def __init__(self, world: World, point: MountPoint, applied: AppliedFragment) -> None:
        self.component: AttachmentComponent = point.handle
        """The component that shows the fragment."""
        self._world, self._point, self._attachment, self._applied = world, point, applied.attachment, applied

    @property
    def fragment(self) -> Fragment:
        """The fragment that this mount belongs to."""
        return self._applied.fragment

    @property
    def subsystem(self) -> AttachmentSubsystem:
        """The subsystem that the component belongs to."""
        return self.component.subsystem

    @property
    def node(self) -> Node | None:
        """The first node that the fragment attached, showed or wore, which is what its children are given."""
        applied = self._applied
        applied.names = None  # the game may now rearrange it
        return None if applied.node is None else self.actor or Node(applied.node)

    @property
    def parent(self) -> Node:
        """The mesh of the nearest ancestor fragment that has one; at the top level, the component's node."""
        parent: Node = self._applied.parent.mount.node if self._applied.parent else self.component.node
        return parent

    @property
    def owner(self) -> Node:
        """The Actor or NodePath that the component is on."""
        self._attachment.uses_owner = True
        return self.component.owner

    @property
    def body(self) -> str:
        """The name of the body definition that wears or carries the component, or "" if there is none."""
        self._attachment.uses_owner = True
        return self._point.body

    @property
    def shown(self) -> bool:
        """Whether the component is visible, and so is each one above it."""
        return self._point.shown

    @property
    def carrier(self) -> Node:
        """Who carries the gear, and so is not hit by its laser or blade.

        That is the owner, or for a first-person view model its body. If the owner is the top of a scene, it is the node
        of the outermost component.
        """
        owner = self._point.owner.node
        if (body := owner.get_net_python_tag(STANDS_FOR)) and body.node:
            return Node(body.node)
        return owner if owner.has_parent() else Node(self._point.root.anchor)

    def parent_model(self, whole: bool = False) -> Sockets:
        """The model of the nearest ancestor fragment that shows one, for a fragment that moves a part of it.

        Pass `whole` to move all of it: the definition's `[sockets]` then move with it.
        """
        if (parent := self._applied.model_parent) is None or parent.model is None:
            raise AttachmentError("it needs a model to move. Make it a child of a static_mesh or a skeletal_mesh.")
        if whole:
            carry_sockets(self._point, self._attachment, parent.model.root)
        return parent.model

    def transform(self, node: Node, relative_to: Node | None = None) -> TransformState:
        """Where one of the fragment's nodes is in the present pose; in the world by default."""
        self._point.owner.pose()
        return posed_transform(node, relative_to)

    def asset(self, asset: Asset) -> Any:
        """A loaded soft reference: a Texture, a sound to `make()`, or a model to copy. Others share it."""
        value = self._handle(asset).value
        return AnimatedModel(value) if isinstance(value, NodePath) and value.find("**/+AnimBundleNode") else value

    def on_remove(self, undo: Callable[[], object]) -> None:
        """Call `undo` when the fragment is removed or rolled back."""
        self._applied.undo.append(undo)

    def own(self, thing: T) -> T:
        """Register an object so that `component.spawned` can find it, and return it."""
        self._applied.spawned += (thing,)
        return thing

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        """Call `action` later, unless this is called again first or the fragment is removed."""
        if self._timer is None:
            self._timer = Task("timer", lambda: self._due())
            self.on_remove(self._timer.stop)
        self._due = action
        self._timer.restart(seconds, once=True)

    def each_frame(self, action: Callable[[], object], wanted: bool = True) -> None:
        """Start or stop calling `action` just before each frame is drawn, when the pose is final."""
        self._switch(action, wanted, partial(self._world.services.each_frame.add, FOLLOW, action))

    def attach(
        self, node: Node, socket: str | None = None, pos: Triple = ZERO, hpr: Triple = ZERO, scale: float | Triple = ONE
    ) -> Node:
        """Put a node on the parent's mesh, or on one of its sockets. The first one is what children are given."""
        parent = parent_node(self._point, self._applied, socket)
        node.set_tag(MOUNTED, "")
        node.detach_node()
        place(node, offset(pos, hpr, scale).compose(node.get_transform()))
        node.reparent_to(safe_for_physics(self._point, self._applied, node, parent))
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
        source = prototype(self._handle(model), meshes, still=True)
        node = source.copy_to(parent_node(self._point, self._applied, socket))
        place(node, offset(pos, hpr, scale))
        if source.normal_mapped and is_reversed(node.get_state(self._point.owner.node)):
            mirror_tangents(node)
        found = node, source.label, self._world.services.skeletons
        sockets = CopySockets(*found, source.sockets) if source.rigid else self._jointed(node, source.label, scale)
        self._show(sockets, source, meshes)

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
        original = prototype(self._handle(model), meshes, animated=True)
        source = original.copy_to(Node())
        if not source.find("**/+Character"):
            raise AttachmentError(f"{model.name} has no joints or animations. Mount it as a static_mesh.")
        if isinstance(body := self._attachment.definition, BodyDefinition) and not any(
            applied.model and applied.model.rigs for applied in self._attachment.fragments
        ):
            set_body(Sockets(source, model.name, self._world.services.skeletons), body)
        clips = {name: original.clip(source, self._handle(file), name) for name, file in (animations or {}).items()}
        self.actor = actor = original.make_actor(source, clips)
        self.on_remove(actor.cleanup)
        self._applied.model = self._jointed(Node(actor), model.name, scale)
        self._point.owner.mesh_points[self._point] = None
        self.attach(actor, socket, pos, hpr, scale)
        return actor

    def wear_model(
        self, model: Asset, meshes: Sequence[str] = (), covers: bool = False, swinging: Sequence[str] = ()
    ) -> Garment:
        """Show a skinned model that follows the pose of the parent's mesh, or else of the owner.

        With `covers`, it removes the triangles that it covers from the body, and from garments beneath it.
        `swinging` names the joints of its own that `swing` may be given.
        """
        source = prototype(self._handle(model), meshes)
        garment = wear(self._point, self._applied, source, covers, swinging)
        self._show(garment, source)
        return garment

    def swing(self, wish: SpringSpec | None = None, distance: float = 25.0) -> None:
        """Let joints or nodes swing, in the fragment's own model, or else its parent's, or else the owner.

        With no `wish`, the springs that the model's file defines are used.
        """
        swing(self._point, self._applied, wish, distance)

    def garment_problems(self, garment: Garment) -> list[Problem]:
        """What `check` should report about a model that `wear_model` showed."""
        return [*garment.problems(), *self._world.services.covering.problems(garment)]

    def hide(self, meshes: Sequence[str], optional: bool = False) -> None:
        """Hide named meshes of the owner and of its other attachments, or a weapon's or a body's own."""
        is_root = is_build_root(self._attachment.definition)  # its model and its parts are not there yet
        self._attachment.unchecked_hides += meshes if is_root and not optional else ()
        self._override(meshes, None, optional or is_root)

    def restyle(self, meshes: Sequence[str], color: Sequence[float] | None, texture: Texture | None) -> None:
        """Tint or re-texture the parent's meshes, or at the top level the owner's, but nothing that they carry."""
        parent, owner = self._applied.parent, self._point.owner
        paint = Paint(color, texture, self.subsystem.assets.colors.from_linear)
        if parent is None or parent.node is None:
            self._override(meshes, paint, optional=False)
        else:
            owner.mark_changed()
            self._applied.undo += owner.looks.restyler.paint(parent.node, meshes, paint)

    def shine(self, light: Node, on: bool) -> None:
        """Let a light shine on the scene while its node is shown, or stop it."""
        shine = partial(self._world.lighting.shine, Node(light))
        self._switch(Node(light), on, partial(self._world.emitters.watch, light, shine, self._point.on_shown))

    def use_color(self, color: Sequence[float], setter: Callable[[Any], object]) -> None:
        """Call `setter` with a pack's linear colour in the form that the scene needs, and again if that changes."""
        colors = self.subsystem.assets.colors
        setter(colors.from_linear(color))
        self.on_remove(colors.on_changed.connect(lambda: setter(colors.from_linear(color))))

    def is_in_scene(self, node: Node) -> bool:
        """Whether a node is in a camera's scene, and neither it nor anything above it is hidden or stashed."""
        return self.shown and scene_showing(node, self.subsystem.base.render) is not None

    def while_in_scene(self, node: Node, listener: Callable[[bool], object]) -> None:
        """Call `listener` with `is_in_scene(node)` now if that is true, and then whenever it changes."""
        self.on_remove(self._world.emitters.watch(node, lambda top: listener(top is not None), self._point.on_shown))

    def _jointed(self, root: Node, label: str, scale: float | Triple) -> Sockets:
        """The sockets of a model with joints.

        A weapon's `scale` brings it to metres, which its parts already are in, so they do not inherit it. A body's does
        scale its gear.
        """
        sockets = Sockets(root, label, self._world.services.skeletons)
        if self._attachment.definition.kind in WEAPON_KINDS:
            sockets.scaled_by = LMatrix4(offset(ZERO, ZERO, scale).get_mat())
        return sockets

    def _switch(self, key: object, on: bool, start: Callable[[], Callable[[], object]]) -> None:
        """Start or stop something that must not outlast the fragment. `start` returns the function that stops it."""
        if (running := self._running) is None:
            running = self._running = {}
            self.on_remove(lambda: [running.pop(each)() for each in list(running)])
        if on and key not in running:
            running[key] = start()
        elif not on and key in running:
            running.pop(key)()

    def _override(self, meshes: Sequence[str], layer: Layer | None, optional: bool) -> None:
        """Hide the owner's meshes of these names, or with a `layer` paint them."""
        point, request = self._point, (tuple(meshes), layer)
        point.owner.mark_changed()
        point.owner.styled, point.owner.mesh_points[point] = True, None
        point.owner.looks.forget(meshes)
        if meshes and not (optional or point.moved):
            point.owner.looks.require(point.override(request, self._attachment.definition), point.owner.draw_items())
        self._attachment.overrides.append(request)

    def _handle(self, asset: Asset) -> AssetHandle:
        if (handle := self._attachment.handles.get(asset)) is None:
            raise AttachmentError(f"{asset} was not loaded, because soft_refs() does not name it.")
        return handle

    def _adopt(self, node: Node) -> Node:
        """Take a node as the fragment's, to be detached when the fragment is removed."""
        applied, ours = self._applied, Node(node)  # the game may empty the path that it is given
        applied.undo.append(ours.detach_node)
        applied.spawned += (node,)
        if applied.node is None:
            applied.node = ours
        return node

    def _show(self, model: Sockets, source: Prototype, meshes: Sequence[str] = ()) -> None:
        self._point.owner.mesh_points[self._point] = None
        if self._applied.node is None:
            self._applied.model, self._applied.names, self._applied.meshes = model, source.names, meshes
        self._adopt(Node(model.root))
