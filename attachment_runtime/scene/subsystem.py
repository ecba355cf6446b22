"""The coordinator of one world's attachments."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from types import coroutine
from typing import TYPE_CHECKING, Protocol

from panda3d.core import CollisionEntry, LPoint3, NodePath, TransformState

from ..anim.pose import PoseModifier
from ..assets import AssetCache
from ..content import AttachmentDefinition, AttachmentError, AttachmentEvent, BodyDefinition, Catalog, ModelFile
from ..content.look import Look
from ..core.signals import Signal
from ..core.steps import finish
from ..core.tags import matches
from ..rig.actor_internals import AnimatedModel
from ..rig.body import set_body, set_file
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..rig.root_motion import keep_in_place
from ..rig.sockets import Sockets, find_seat
from .applied_look import AppliedLook
from .component import AttachmentComponent
from .hold import Fingers, Hold
from .mount_point import COMPONENT, MountPoint
from .owner import Owner
from .requests import Load, LoadRequest, Preload
from .stats import total_stats
from .tracking import OwnerRef
from .world import World, is_alive
from .zoom import Zoom

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase


class SocketSource(Protocol):
    """A view that knows which of its components has a socket: a `BuildView` or a `FirstPerson`."""

    def locate(self, socket: str, relative_to: Node | None = None) -> TransformState | None: ...


class AttachmentSubsystem:
    """Loads, mounts and batches attachments, and routes events to them.

    `batching` merges meshes. `detail` is the error on screen, in pixels, that levels of detail may have; 0 turns them
    off. `reach` overrides the measured distance from its origin within which a character's gear stays.
    """

    def __init__(
        self,
        base: ShowBase,
        catalog: Catalog | None = None,
        *,
        frame_budget: float = 0.002,
        batching: bool = True,
        detail: float = 1.0,
        reach: float | None = None,
        cache_folder: Path | None = None,
    ) -> None:
        if not 0 <= detail < inf:
            raise ValueError(f"detail is the error to allow on screen, in pixels, and cannot be {detail}.")
        self.base = base
        """The game's ShowBase."""
        self.assets: AssetCache = AssetCache(base, cache_folder)
        """The cache of loaded files. Its `colors`, a `SceneColors`, converts colours of your own for the scene."""
        self.zoom: Zoom = Zoom(base)
        """What `zoom` fragments narrow, and by how much at present."""
        self.on_event: Signal[[AttachmentEvent]] = Signal()
        """With every event that is broadcast, before the components hear it."""
        self.on_destroyed: Signal[[]] = Signal()
        """The subsystem has been destroyed, by the game or along with its ShowBase."""
        self.raycast: Callable[[LPoint3, LPoint3], tuple[Triple, Triple] | None] | None = None
        """Set it to tell lasers the first point and normal between two points. By default they test the scene."""
        self._world = World(base, Catalog() if catalog is None else catalog, self.assets, batching, detail, reach)
        self._styled: dict[Owner, OwnerRef] = {}
        self._destroyed = False
        self.frame_budget = frame_budget
        base.finalExitCallbacks.append(self.destroy)

    @property
    def catalog(self) -> Catalog:
        """Where definitions are looked up by name."""
        return self._world.services.catalog

    @catalog.setter
    def catalog(self, catalog: Catalog) -> None:
        self._world.services.catalog = catalog

    @property
    def frame_budget(self) -> float:
        """The seconds in each frame for putting gear on and merging it. It grows after a slow frame."""
        return self._world.frame_budget

    @frame_budget.setter
    def frame_budget(self, seconds: float) -> None:
        self._world.frame_budget = seconds

    def add_component(
        self,
        owner: Node | AttachmentComponent,
        tag: str = "",
        socket: str | None = None,
        definition: str | AttachmentDefinition | None = None,
        *,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        scale: float | Triple = ONE,
    ) -> AttachmentComponent:
        """Add a mount point to an Actor, a NodePath or another component, and start loading `definition`."""
        if self._destroyed:
            raise AttachmentError("This AttachmentSubsystem has been destroyed.")
        component = AttachmentComponent(self, self._world, owner, tag, socket, offset(pos, hpr, scale))
        if definition is not None:
            component.swap(definition)
        return component

    def components(self, tag: str = "", within: Node | AttachmentComponent | None = None) -> list[AttachmentComponent]:
        """The components with this tag or a descendant of it; all of them by default."""
        return [point.handle for point in self._points(tag, within)]

    def component_of(self, hit: Node | CollisionEntry) -> AttachmentComponent | None:
        """The component that a node belongs to, or that a collision went into. None for the owner's own meshes."""
        node = hit.get_into_node_path() if isinstance(hit, CollisionEntry) else hit
        point = self._world.points.get(node.get_net_tag(COMPONENT))
        return point.handle if point else None

    def destroy_components(self, under: Node) -> None:
        """Destroy the components of every owner at or below a node, at once."""
        for owner in [owner for owner in self._world.owners.values() if under.is_ancestor_of(owner.node)]:
            for point in list(owner.points):
                point.handle.destroy()

    def track(self, owner: Node) -> OwnerRef:
        """Refer to an owner without keeping it, or its level, from being freed."""
        return OwnerRef(self._world.owner_of(owner), owner)

    def set_body(self, owner: Node | AttachmentComponent, body: str | BodyDefinition) -> None:
        """Say which body a character is: its `joints` then correct the roles, and gear takes its `bodies` entry.

        An outfit does this by itself.
        """
        definition = self.catalog[body] if isinstance(body, str) else body
        if not isinstance(definition, BodyDefinition):
            raise AttachmentError(f'{definition.id} is not a body. Give it kind = "body".')
        if any(set_body(model, definition) for model in self._characters(owner)[:1]):
            for point in self._points("", owner):
                if point.handle is not owner:
                    point.loader.follow_owner()

    def joint_roles(self, owner: Node | AttachmentComponent) -> dict[str, str]:
        """The names of a character's joints by role, such as "left_hand". It is empty if that is no humanoid."""
        return {r: n for model in self._characters(owner) for rig in model.rigs for r, n in rig.humanoid.named.items()}

    def set_look(self, owner: Node, look: Look | None) -> None:
        """Give an owner's own meshes colours, textures and morph values. None or `Look()` takes them off."""
        styled = self._world.owner_of(owner)
        if look and styled not in self._styled:
            styled.applied_look = applied_look = AppliedLook(self._world.services, styled.mark_changed)
            tracked = self._styled[styled] = self.track(owner)
            tracked.on_released.connect(applied_look.release)
            tracked.on_released.connect(lambda: self._styled.pop(styled))
        if look and styled.applied_look:
            styled.applied_look.set(look, self._world.preload)
        elif styled in self._styled:
            self._styled[styled].release()

    def add_pose_modifier(self, owner: Node, modifier: PoseModifier) -> Callable[[], None]:
        """Call `modifier(pose)` after an Actor's animation and before its sockets, in each frame that shows it.

        Returns a function that removes the modifier.
        """
        modified, tracked = self._world.owner_of(owner), self.track(owner)
        modified.add_modifier(modifier)
        tracked.on_released.connect(lambda: modified.remove_modifier(modifier))
        return tracked.release

    def hold(
        self,
        actor: Node,
        joint: str,
        component: AttachmentComponent,
        socket: str | None = None,
        *,
        pos: Triple = ZERO,
        hpr: Triple = ZERO,
        turn: bool = True,
        fingers: Fingers | None = None,
        blend: float = 0.15,
    ) -> Hold:
        """Keep a hand, or a prop bone beyond it, on a component's socket by bending the arm, until `release()`.

        The joint takes the socket's place and, with `turn`, its axes, offset by `pos` and `hpr`. `fingers` is a clip
        of the Actor whose first frame poses them, or the hpr of each finger joint from rest. The hand takes `blend`
        seconds to get there and back. It is free for as long as the component is hidden or lacks the socket.
        """
        point, owner, grip = self._world.point_of(component), self._world.owner_of(actor), offset(pos, hpr, ONE)
        return Hold(owner, actor, joint, point, socket, grip, turn, fingers, blend)

    def broadcast(self, event: AttachmentEvent, within: Node | AttachmentComponent | None = None) -> None:
        """Send an event to the global listeners, then to the components under its target, or only one owner's."""
        self.on_event.emit(event)
        for point in self._points(event.target, within):
            point.handle.send(event)

    def preload(self, *definitions: str | AttachmentDefinition) -> Preload:
        """Load the files of definitions ahead of need, and keep them until the result is released."""
        loads = [Load(None if self._destroyed else wanted, self.catalog, self.assets) for wanted in definitions]
        for load in loads:
            load.completion.finish() if self._destroyed else self._world.preload(load)
        return Preload(loads)

    def wait_until_loaded(self) -> None:
        """Block until every request has been applied or has failed."""
        self._world.finish_loading()

    def socket_transform(
        self, owner: Node | AttachmentComponent | SocketSource, socket: str, relative_to: Node | None = None
    ) -> TransformState | None:
        """Where a socket of an Actor, a NodePath, a component, a `BuildView` or a `FirstPerson` is.

        It is measured in the present pose, whether or not that has been drawn, and in the world unless `relative_to`
        is given. The result is None if there is no such socket, or if the model that has it has not loaded yet.
        """
        if not isinstance(owner, NodePath | AttachmentComponent):
            return owner.locate(socket, relative_to)
        if known := self._known(owner):
            (known.owner if isinstance(known, MountPoint) else known).pose()
        seat = find_seat(known.sockets if isinstance(known, MountPoint) else self._characters(owner), socket)
        return None if seat is None else seat.measure(relative_to)

    def stats(self, owner: Node | AttachmentComponent, base: Mapping[str, float] | None = None) -> dict[str, float]:
        """The owner's stats: those of the outfit that it wears, if any, changed by its other `stat` fragments.

        `base` gives base values, in place of the body's or of zero.
        """
        return total_stats(self, owner, self._points("", owner), base or {}, self.catalog)

    def load_model(self, path: str | os.PathLike[str], *, in_place: bool = False) -> Node:
        """Load a model of the game's own through the cache, blocking: `Actor(attachments.load_model(path))`.

        With `in_place`, its clips play on the spot instead of travelling.
        """
        return finish(self._load_model(path, in_place, self.assets.wait))

    @coroutine
    def load_model_async(self, path: str | os.PathLike[str], *, in_place: bool = False) -> Generator[None, None, Node]:
        """Load a model of the game's own while frames go on. Await it in a Panda3D task."""
        return (yield from self._load_model(path, in_place, self.assets.poll))

    def refresh(self, changed_files: Iterable[str] = ()) -> list[LoadRequest]:
        """Load again whatever shows a definition that the catalog has since replaced, or one of these files."""
        stale = self.assets.forget(changed_files)
        requests = []
        for point in self._world.tagged(""):
            latest = point.loader.latest
            if latest is None or latest.wanted is None or not point.handle.follows_files:
                continue
            request = latest.request
            now = self.catalog.get(latest.wanted) if isinstance(latest.wanted, str) else latest.wanted
            replaced = now is not request.definition and now != request.definition
            if request.error or now is None or replaced or not stale.isdisjoint(now.soft_refs):
                requests.append(point.loader.submit(latest.wanted))
        return requests

    def destroy(self) -> None:
        """Remove every attachment, and free every file, task and process. `base.destroy()` does this too."""
        if self._destroyed:
            return
        self._destroyed = True
        with suppress(ValueError):
            self.base.finalExitCallbacks.remove(self.destroy)
        self.on_destroyed.emit()
        self._world.close()
        self.zoom.reset()
        self.on_event.clear()
        self.assets.destroy()

    def _points(self, tag: str, within: Node | AttachmentComponent | None) -> list[MountPoint]:
        if within is None:
            return self._world.tagged(tag)
        found = list(known.walk()) if (known := self._known(within)) else []
        return [point for point in found if (not tag or matches(point.tag, tag)) and is_alive(point)]

    def _known(self, owner: Node | AttachmentComponent) -> MountPoint | Owner | None:
        """What the library keeps for a component or a node, without making anything."""
        world = self._world
        return world.points.get(owner) if isinstance(owner, AttachmentComponent) else world.owners.get(owner.get_key())

    def _characters(self, owner: Node | AttachmentComponent) -> list[Sockets]:
        if isinstance(known := self._known(owner), Owner):
            return [known.sockets]
        if isinstance(owner, AttachmentComponent):
            return [model for model in known.models if model.rigs] if known else []
        return [Sockets(owner, f'"{owner.name}"', self._world.services.skeletons)]

    def _load_model(
        self, path: str | os.PathLike[str], in_place: bool, advance: Callable[[], object]
    ) -> Generator[None, None, Node]:
        handle = self.assets.acquire(ModelFile.at(path))
        try:
            while not handle.done:
                yield
                advance()
            if handle.error is not None:
                raise AttachmentError(handle.error)
            self.assets.linger(handle)
            copy: Node = handle.value.copy_to(NodePath())
            set_file(copy, handle.asset)
        finally:
            self.assets.release(handle)
        if in_place:
            keep_in_place(copy)
        return AnimatedModel(copy) if copy.find("**/+AnimBundleNode") else copy
