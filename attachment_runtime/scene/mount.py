"""What a fragment acts through."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from direct.actor.Actor import Actor
from panda3d.core import LMatrix4, Texture, TransformState

from ..anim.chains import Wish, find_chains, has_springs, loosen
from ..assets import AssetHandle
from ..assets.conventions import SPRINGS_TAG
from ..assets.tasks import Task
from ..content import Asset, AttachmentError, BodyDefinition, Fragment, Problem, WeaponMaster, WeaponPart
from ..mesh.restyle import Layer, Paint, narrowed
from ..rig.body import set_body
from ..rig.garment import Garment
from ..rig.nodes import (
    MOUNTED,
    ONE,
    ZERO,
    Node,
    Triple,
    add_node,
    find_meshes,
    kept_node,
    offset,
    own_meshes,
    picked_material,
    place,
)
from ..rig.prototypes import Prototype, mirror_tangents, prototype
from ..rig.sockets import CopySockets, Sockets, is_reversed, take_seat
from ..rig.transforms import posed_transform
from .attachment import WEAPON_KINDS, Applied, Attachment, is_build_root
from .emitters import Listener, scene_showing
from .mount_point import COMPONENT, MountPoint
from .services import FOLLOW
from .swinging import Swinging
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
    """The fragment's own notes about this use."""
    actor: Actor | None = None
    """The Actor that `show_actor` made."""
    _timer: Task | None = None
    _each_frame: tuple[object, ...] = ()
    _lamps: dict[Node, Callable[[], None]] | None = None

    def __init__(
        self, component: AttachmentComponent, world: World, point: MountPoint, attachment: Attachment, applied: Applied
    ) -> None:
        self.component = component
        """The component that shows the fragment."""
        self._world, self._point, self._attachment, self._applied = world, point, attachment, applied

    @property
    def fragment(self) -> Fragment:
        """What this is a use of."""
        return self._applied.fragment

    @property
    def subsystem(self) -> AttachmentSubsystem:
        """The subsystem that the component belongs to."""
        return self.component.subsystem

    @property
    def node(self) -> Node | None:
        """The first node that the fragment attached, showed or wore, which is what its children are given."""
        applied = self._applied
        applied.names, self._point.owner.lent = None, True  # the game may now rearrange it
        self._world.services.covering.expose(applied.model)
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
        """The name of the body definition that wears or carries the component, or else an empty one."""
        self._attachment.uses_owner = True
        return self._point.body

    @property
    def shown(self) -> bool:
        """Whether the component is visible, and so is each one above it."""
        return self._point.shown

    @property
    def carrier(self) -> Node:
        """The owner, or the body whose view model that is; in a bare scene, the topmost component that this is on."""
        owner = self._point.owner.node
        if (body := owner.get_net_python_tag(STANDS_FOR)) and body.node:
            return Node(body.node)
        return owner if owner.has_parent() else Node(self._point.root.anchor)

    def parent_model(self, whole: bool = False) -> Sockets:
        """The model of the nearest ancestor fragment that shows one, to move a part of it or the `whole`."""
        if (parent := self._modelled_parent()) is None or parent.model is None:
            raise AttachmentError("it needs a model to move. Make it a child of a static_mesh or a skeletal_mesh.")
        self._point.owner.lent = True  # so that its bounds follow
        root, anchor, attachment = parent.model.root, self._point.anchor, self._attachment
        if whole and attachment.origin is None and root.get_parent() == anchor:
            attachment.origin = add_node(root, kept_node())
            place(attachment.origin, root.get_transform().get_inverse())
        return parent.model

    def transform(self, node: Node, relative_to: Node | None = None) -> TransformState:
        """Where one of the fragment's nodes is in the present pose; in the world by default."""
        self._point.owner.pose()
        return posed_transform(node, relative_to)

    def asset(self, asset: Asset) -> Any:
        """A loaded soft reference: a Texture, a sound to `make()`, or a model to copy. Others share it."""
        return self._handle(asset).value

    def on_remove(self, undo: Callable[[], object]) -> None:
        """Call `undo` when the fragment is removed or rolled back."""
        self._applied.undo.append(undo)

    def own(self, thing: T) -> T:
        """Let `component.spawned` find something."""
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
        each_frame = self._world.services.each_frame
        if wanted and action not in self._each_frame:
            self._each_frame += (action,)
            self.on_remove(partial(each_frame.set, FOLLOW, action, False))
        each_frame.set(FOLLOW, action, wanted)

    def attach(
        self, node: Node, socket: str | None = None, pos: Triple = ZERO, hpr: Triple = ZERO, scale: float | Triple = ONE
    ) -> Node:
        """Put a node on the parent's mesh, or on one of its sockets. The first one is what children are given."""
        parent = self._place(socket)
        node.set_tag(MOUNTED, "")
        node.detach_node()
        place(node, offset(pos, hpr, scale).compose(node.get_transform()))
        node.reparent_to(self._beside_owner(parent) if _has_physics(node) else parent)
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
        node = source.copy_to(self._place(socket))
        place(node, offset(pos, hpr, scale))
        if source.normal_mapped and is_reversed(node.get_state(self._point.owner.node)):
            mirror_tangents(node)
        found = node, source.label, self._world.services.skeletons
        self._show(
            CopySockets(*found, source.sockets) if source.rigid else self._jointed(node, source.label, scale), source
        )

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
        self.attach(actor, socket, pos, hpr, scale)
        return actor

    def wear_model(
        self, model: Asset, meshes: Sequence[str] = (), covers: bool = False, swinging: Sequence[str] = ()
    ) -> Garment:
        """Show a skinned model that follows the pose of the parent's mesh, or else of the owner.

        With `covers`, it removes the triangles that it covers from the body, and from garments beneath it.
        `swinging` names the joints of its own that `swing` may be given.
        """
        point, parent = self._point, self._applied.parent
        leader = parent.model if parent else None
        if leader is None or not leader.rigs:
            leader, self._attachment.uses_owner = point.leader(), True
        if leader is point.owner.sockets and self._is_on_weapon():
            raise AttachmentError(WEAPON_FOLLOWS_OWNER, "leader_pose")
        source = prototype(self._handle(model), meshes)
        loosen(source, swinging)
        garment = Garment(source, leader, point.owner.is_distant)
        self.on_remove(garment.remove)
        is_body = self._attachment.definition.kind == "body"
        covering, each_frame = self._world.services.covering, self._world.services.each_frame
        self.on_remove(lambda: each_frame.set(FOLLOW, covering.notice_edits, covering.watching))
        self.on_remove(covering.wear(garment, point, covers, is_body, lambda: point.owner.touch()))
        each_frame.set(FOLLOW, covering.notice_edits, covering.watching)
        self._add_outlier(garment.top)
        self._applied.garment, point.owner.styled = source, True
        self._show(garment, source)
        return garment

    def swing(self, wish: Wish | None = None, distance: float = 25.0) -> None:
        """Let joints or nodes swing, in the fragment's own model, or else its parent's, or else the owner.

        With no `wish`, those swing that the model's file says should.
        """
        shown, owner = self._applied if self._applied.model else self._modelled_parent(), self._point.owner
        model, source = (shown.model, shown.garment) if shown and shown.model else (owner.sockets, None)
        if wish is None and not (has_springs(source) if source else model.root.find(f"**/={SPRINGS_TAG}")):
            return
        self._attachment.uses_owner = True
        picked: Sequence[str] = getattr(shown and shown.fragment, "meshes", ())
        is_rigid_piece = len(picked) == 1 and not (source or model.rigs or picked_material(picked[0]))
        if wish and not wish.names and is_rigid_piece:  # the file's origin is at the character's feet
            wish = Wish(tuple(picked), wish.feel)
        if chains := find_chains(model, source, wish or Wish()):
            rigs = (*model.rigs, *self._point.leader().rigs, *self._point.root.leader().rigs)
            body = next((rig for rig in rigs if rig.humanoid), None)
            worn = model is owner.sockets or body in model.rigs
            self.on_remove(Swinging(self._world.services, model.root, chains, body, distance, worn).remove)

    def garment_problems(self, garment: Garment) -> list[Problem]:
        """What `check` should report about a model that `wear_model` showed."""
        return [*garment.problems(), *self._world.services.covering.problems(garment)]

    def hide(self, meshes: Sequence[str], optional: bool = False) -> None:
        """Hide named meshes of the owner and of its other attachments, or a weapon's or a body's own."""
        is_root = is_build_root(self._attachment.definition)  # its model and its parts are not there yet
        self._attachment.expected += meshes if is_root and not optional else ()
        self._cover(meshes, None, optional or is_root)

    def restyle(self, meshes: Sequence[str], color: Sequence[float] | None, texture: Texture | None) -> None:
        """Tint or re-texture the parent's meshes, or at the top level the owner's, but nothing that they carry."""
        parent, owner = self._applied.parent, self._point.owner
        paint = Paint(color, texture, self.subsystem.assets.colors.from_linear)
        if parent is None or parent.node is None:
            self._cover(meshes, paint, optional=False)
        else:
            owner.touch()
            picked = [(mesh, name) for name in meshes for mesh in find_meshes(parent.node, name, parent.node.name)]
            picked = picked or [(mesh, "") for mesh in own_meshes(parent.node)]
            for mesh, layer in dict.fromkeys((mesh, narrowed(paint, name)) for mesh, name in picked):
                self.on_remove(owner.looks.restyler.add(mesh, layer))

    def shine(self, light: Node, on: bool) -> None:
        """Let a light shine on the scene while its node is shown, or stop it."""
        if self._lamps is None:
            lamps: dict[Node, Callable[[], None]] = {}
            self._lamps = lamps
            self.on_remove(lambda: [stop() for stop in lamps.values()])
        if on and light not in self._lamps:
            self._lamps[Node(light)] = self._watch(partial(self._world.lighting.shine, Node(light)), light)
        elif not on and light in self._lamps:
            self._lamps.pop(light)()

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
        self.on_remove(self._watch(lambda scene: listener(scene is not None), node))

    def _jointed(self, root: Node, label: str, scale: float | Triple) -> Sockets:
        """A weapon is scaled to bring it to metres, which its parts already are in. A body is scaled with its gear."""
        sockets = Sockets(root, label, self._world.services.skeletons)
        if self._attachment.definition.kind in WEAPON_KINDS:
            sockets.scaled_by = LMatrix4(offset(ZERO, ZERO, scale).get_mat())
        return sockets

    def _modelled_parent(self) -> Applied | None:
        parent = self._applied.parent
        while parent is not None and parent.model is None:
            parent = parent.parent
        return parent

    def _watch(self, listener: Listener, node: Node) -> Callable[[], None]:
        emitters = self._world.emitters
        disconnect = self._point.on_shown.connect(partial(emitters.check, listener))
        emitters.add(listener, node)

        def stop() -> None:
            disconnect()
            emitters.remove(listener)

        return stop

    def _cover(self, meshes: Sequence[str], layer: Layer | None, optional: bool) -> None:
        point, wish = self._point, (tuple(meshes), layer)
        point.owner.touch()
        point.owner.styled = True
        point.owner.looks.forget(meshes)
        if meshes and not (optional or point.moved):
            point.owner.looks.require(point.cover(wish, self._attachment.definition), point.owner.draw_items())
        self._attachment.covers.append(wish)

    def _is_on_weapon(self) -> bool:
        root = self._point.root
        holder = self._attachment if root is self._point else root.attachment
        definition = holder and holder.definition
        return isinstance(definition, WeaponMaster) or (isinstance(definition, WeaponPart) and definition.replaces_mesh)

    def _handle(self, asset: Asset) -> AssetHandle:
        if (handle := self._attachment.handles.get(asset)) is None:
            raise AttachmentError(f"{asset} was not loaded, because soft_refs() does not name it.")
        return handle

    def _place(self, socket: str | None) -> Node:
        point, parent = self._point, self._applied.parent
        point.owner.touch()
        if parent is not None and parent.node is not None:
            if socket is None:
                return parent.node
            model = parent.model or Sockets(parent.node, f'"{parent.node.name}"', self._world.services.skeletons)
            models = [*point.written(self._attachment), model]
        elif socket is None:
            return point.anchor
        else:
            models, self._attachment.uses_owner = point.holder_models + point.written(self._attachment), True
        seat = take_seat(models, socket, "The owner")
        self.on_remove(seat.remove)
        node = seat.own_node()
        if any(above.is_ancestor_of(node) for above in (point.anchor, *self._attachment.outliers)):
            return node
        return self._add_outlier(node.attach_new_node(kept_node()))

    def _add_outlier(self, node: Node) -> Node:
        node.set_tag(COMPONENT, self._point.number)
        self._point.owner.touch()
        self._attachment.outliers.append(node)
        self._point.update_outliers(self._attachment)
        return node

    def _beside_owner(self, parent: Node) -> Node:
        """A node that goes where `parent` does. Moving a Bullet node that is beneath a joint deadlocks Panda3D."""
        owner, self._attachment.uses_owner = self._point.owner, True
        holder = self._add_outlier(add_node(owner.node, kept_node()))

        def follow() -> None:
            holder.set_transform(posed_transform(parent, owner.node))

        follow()
        owner.services.each_frame.set(FOLLOW, follow, True)
        self.on_remove(holder.detach_node)
        self.on_remove(partial(owner.services.each_frame.set, FOLLOW, follow, False))
        return holder

    def _adopt(self, node: Node) -> Node:
        applied, ours = self._applied, Node(node)  # the game may empty the path that it is given
        applied.undo.append(ours.detach_node)
        applied.spawned += (node,)
        if applied.node is None:
            applied.node = ours
        return node

    def _show(self, model: Sockets, source: Prototype) -> None:
        if self._applied.node is None:
            self._applied.model, self._applied.names = model, source.names
        self._adopt(Node(model.root))


WEAPON_FOLLOWS_OWNER = (
    "a weapon cannot follow its carrier's pose, since it would stay in the hand when it is holstered or dropped."
    " Remove leader_pose, and export it with its grip at the origin."
)


def _has_physics(node: Node) -> bool:
    bullet = sys.modules.get("panda3d.bullet")
    return bool(bullet and (isinstance(node.node(), bullet.BulletBodyNode) or node.find("**/+BulletBodyNode")))
