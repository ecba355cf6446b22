"""A node of the game's, with all that is mounted on it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from direct.actor.Actor import Actor

from ..anim.constraints import JointConstraints
from ..anim.pose import ModifierStack, PoseModifier
from ..core.signals import Signal, log
from ..core.steps import Steps
from ..mesh.looks import DrawItem, Looks, MeshOverride
from ..rig.bounds import RigBounds, measure_clips
from ..rig.garment import Garment
from ..rig.lod import LodFollower
from ..rig.nodes import MOUNTED, MissingMeshError, Node, actors_in, callback_node, riders_in
from ..rig.skeleton import Rig
from ..rig.sockets import Sockets
from .applied_look import AppliedLook
from .cameras import culls_on_a_thread, is_seen
from .services import BOUNDS, POSE, Services

if TYPE_CHECKING:
    from .attachment import Attachment
    from .mount_point import MountPoint

_FIRST = -(2**30)


class Owner:
    """Has the rigs, mount points, looks and pose modifiers of one node."""

    def __init__(
        self,
        node: Node,
        services: Services,
        others: Container[int],
        mark_changed: Callable[[Owner], None],
        queue: Callable[[Owner], None],
    ) -> None:
        self.node: Node = Node(node)
        """Our own path to it: the game's becomes empty when it removes the node."""
        self.key, self.services, self._others = node.get_key(), services, others
        self.mark_changed = partial(mark_changed, self)
        """Call after changing anything that is mounted here, so that looks, bounds and batches are updated."""
        self.queue = partial(queue, self)
        """Call after adding to `loading`."""
        self.sockets = Sockets(self.node, f'"{node.name}"', self.services.skeletons)
        self.points: dict[MountPoint, None] = {}
        """The mount points that are directly on it."""
        self.loading: dict[MountPoint, None] = {}
        """The mount points, at any depth, that have a request to carry out."""
        self.mesh_points: dict[MountPoint, None] = {}
        """Mount points at any depth that have had a model, a body, a look or an override. Looks visit no others."""
        self.paths: dict[object, Node] = {}
        """The game's NodePaths or Actors, by the mount point or `OwnerRef` that holds each. They keep it open."""
        self.on_emptied: Signal[[]] = Signal()
        """The game has called `remove_node` on one of `paths`."""
        self.on_lost: Signal[[]] = Signal()
        """The game has let go of it, or the subsystem is being destroyed."""
        self.applied_look: AppliedLook | None = None
        self.styled = False
        """Whether any of its gear has had a look or a garment, or hidden or painted a mesh. If not, none is visited."""
        self._is_actor = isinstance(node, Actor)
        self._has_levels = isinstance(node, Actor) and node.hasLOD()
        self._measured: object = None
        self._bounds: dict[Rig, RigBounds] = {}
        self._unwatch: dict[Rig, Callable[[], None]] = {}
        self._modifiers: dict[Rig, ModifierStack] = {}
        self._posing = False
        self._triggers: list[Node] = []

    @cached_property
    def looks(self) -> Looks:
        return Looks(self.node, self.sockets.label, self._own)

    @property
    def origin(self) -> Node:
        """Where what names no socket goes: a node that is drawn whenever the body is."""
        lod = next(iter(self._lods()), None) if self._has_levels else None
        return lod.node if lod and lod.node.get_transform(self.node).is_identity() else self.node

    def walk(self) -> Iterator[MountPoint]:
        for point in self.points:
            yield from point.walk()

    def draw_items(self) -> list[DrawItem]:
        """Every model that is mounted here."""
        points = self._ordered_mesh_points()
        has_outfit = any(point.parent is None and point.shows_body for point in points)
        return [
            DrawItem(applied.model.root, point, root, garment, applied.names, garment or in_outfit)
            for point in points
            for root in [point.root]
            for in_outfit in [has_outfit and not root.shows_weapon]
            for applied in point.fragments
            if applied.model
            for garment in [isinstance(applied.model, Garment)]
        ]

    def update_looks(self) -> None:
        """Hide, paint and morph the meshes as the looks and fragments that are shown now ask."""
        overrides, points = [], self._ordered_mesh_points() if self.styled else []
        for point in (None, *points):
            if applied_look := (point or self).applied_look:
                applied_look.apply(point.models if point else [self.sockets])
                overrides += [MeshOverride((), point, point, applied_look.dye)] if applied_look.dye else []
            if point and point.shown and point.attachment:
                overrides += [
                    point.override(request, point.attachment.definition) for request in point.attachment.overrides
                ]
                if point.attachment.unchecked_hides and not self.loading:
                    self._report_missing(point, point.attachment)
        if overrides or vars(self).get("looks"):
            self.looks.update(self.draw_items() if overrides else (), overrides)
        self.services.covering.mark_changed(model for point in points for model in point.models)

    def prepare(self) -> Steps[None]:
        """Measure an Actor's clips, so that `update_bounds` is quick."""
        if self._measured is None and self._is_actor and self.services.reach is None:
            measured = []
            for rig in self.sockets.rigs:
                measured.append((yield from measure_clips(rig)))
            self._measured = measured

    def update_bounds(self) -> None:
        """Fit the culling bounds of each rig to what it carries now."""
        services, rigs = self.services, self._rigs()
        for rig in self._bounds.keys() - rigs:
            services.bounds.discard(bounds := self._bounds.pop(rig))
            bounds.remove()
            self._unwatch.pop(rig)()
        for rig in rigs:
            if rig not in self._bounds:
                self._bounds[rig] = RigBounds(rig, services.reach)
                self._unwatch[rig] = services.watch(rig.space, self._bounds[rig].follow_gear)
            (bounds := self._bounds[rig]).update()
            if services.reach is None:
                services.bounds.add(bounds)
        services.each_frame.set(BOUNDS, services.bounds.look, bool(services.bounds))
        services.each_frame.set(BOUNDS, self._follow_levels, any(rig.lod for rig in rigs))

    def carriers(self) -> list[Rig | Node]:
        """The roots of its batches: each rig with all that is on it, then each tree of components that is left over."""
        return [*self._bounds, *(point.anchor for point in self.points if point.attachment)]

    def add_modifier(self, modifier: PoseModifier, rig: Rig | None = None) -> None:
        """`rig` may be that of something mounted here. By default it is the node's first."""
        for posed in [rig] if rig else self.sockets.rigs[:1]:
            modifiers = self._modifiers.setdefault(posed, ModifierStack(posed)).modifiers
            modifiers.append(modifier)
            modifiers.sort(key=lambda each: isinstance(each, JointConstraints))  # a sleeve follows an arm that IK moved
            self.services.each_frame.set(POSE, self._pose_if_seen, True)
        self.mark_changed()

    def remove_modifier(self, modifier: PoseModifier) -> None:
        for rig, stack in list(self._modifiers.items()):
            if modifier in stack.modifiers:
                stack.modifiers.remove(modifier)
            if not stack.modifiers:
                self._modifiers.pop(rig).run()  # which gives its joints back to the animation
        self.services.each_frame.set(POSE, self._pose_if_seen, bool(self._modifiers))
        self._remove_triggers()
        self.mark_changed()

    def pose(self) -> None:
        """Run the pose modifiers on the present animation."""
        if self._modifiers and not self._posing:  # a modifier may ask for a socket, and two owners hold each other
            self._posing = True
            try:
                for stack in tuple(self._modifiers.values()):
                    stack.run()
            finally:
                self._posing = False

    def close(self) -> None:
        """Leave the node as it was found. Nothing is mounted by now."""
        self.services.batcher.remove(self.carriers)
        self.update_bounds()
        for lod in self._lods() if self._has_levels else ():
            lod.remove()
        # Destroyed components still refer to this, in cycles that may wait minutes for Python's collector.
        self.node = Node(self.node.name)
        self.sockets = Sockets(self.node, self.sockets.label, self.services.skeletons)
        vars(self).pop("looks", None)

    def _ordered_mesh_points(self) -> list[MountPoint]:
        """In the order of their making, so that the result does not depend on which one loaded first."""
        return sorted(self.mesh_points, key=lambda point: int(point.number))

    def _report_missing(self, point: MountPoint, attachment: Attachment) -> None:
        """Warn of missing meshes. It is no error: a weapon that hides its carrier's hands may lie on a bench."""
        while attachment.unchecked_hides:
            override = point.override(((attachment.unchecked_hides.pop(),), None), attachment.definition)
            try:
                self.looks.require(override, self.draw_items())
            except MissingMeshError as error:
                message = f"{error.problems[0].message} Or set optional = true."
                log.warning("%s", attachment.definition.problem(message, "fragments"))

    def _rigs(self) -> list[Rig]:
        """The rigs whose bounds the library keeps: the node's own where that is needed, and those of mounted models."""
        if not (self.points or self._modifiers):
            return []
        whole = self._is_actor or self._modifiers
        own = self.sockets.rigs if whole else self.sockets.known_rigs
        own = [rig for rig in own if whole or rig.lod or rig.character.find(f"**/={MOUNTED}")]
        mounted = (rig for point in self.walk() for model in point.models for rig in model.rigs)
        return list(dict.fromkeys((*own, *mounted)))

    def _lods(self) -> list[LodFollower]:
        return [rig.lod for rig in self.sockets.rigs if rig.lod]

    def _follow_levels(self) -> None:
        for rig in self._bounds:
            if rig.lod:
                rig.lod.follow()

    def _pose_if_seen(self) -> None:
        """Out of view, wait at no cost for Panda3D to cull a rig: after its animation, and before what it carries.

        That cannot work with no window, under a threaded cull or with levels of detail. Then each frame looks again.
        """
        self._remove_triggers()
        base, rigs = self.services.base, self._bounds
        if any(is_seen(base, rig.space, *rig.sphere) for rig in rigs):
            self.pose()
        elif rigs and base.win and not (culls_on_a_thread(base) or any(rig.lod for rig in rigs)):
            self.services.each_frame.set(POSE, self._pose_if_seen, False)
            self._triggers = [rig.character.attach_new_node(callback_node(), _FIRST) for rig in rigs]
            for trigger in self._triggers:
                trigger.node().set_cull_callback(lambda _: self._come_into_view())

    def _remove_triggers(self) -> None:
        while self._triggers:
            self._triggers[-1].node().clear_cull_callback()
            self._triggers.pop().detach_node()

    def _come_into_view(self) -> None:
        self.services.each_frame.set(POSE, self._pose_if_seen, bool(self._modifiers))
        try:
            self.pose()
        except Exception:  # it must not end the frame that is being drawn
            log.exception("A pose modifier raised")

    def _own(self, nodes: list[Node]) -> list[Node]:
        """Those of these nodes that are this owner's.

        Left out are those of an Actor that rides on it, of any Actor if it is the top of a scene, and of other owners.
        """
        if not nodes:
            return nodes
        is_scene = not self.node.has_parent() and self.node.find("**/-Camera")
        actors, depth = (actors_in if is_scene else riders_in)(self.node), self.node.get_num_nodes()
        return [
            node
            for node in nodes
            for between in [list(node.ancestors)[1 : node.get_num_nodes() - depth]]
            if not any(above in actors or above.get_key() in self._others for above in between)
        ]
