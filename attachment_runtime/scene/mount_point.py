"""Where a component is in the scene, and what it shows there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from panda3d.core import CollideMask, CollisionNode, PandaNode, RenderState, TransformState

from ..content import AttachmentDefinition, AttachmentError
from ..core.signals import Signal
from ..mesh.looks import MeshOverride
from ..mesh.restyle import Layer
from ..rig.body import body_of
from ..rig.nodes import MIRRORED, MOUNTED, Node, is_mirrored, is_off_its_parent, kept_node, place
from ..rig.sockets import Seat, Sockets, WrittenSockets, take_seat
from .applied_look import AppliedLook
from .attachment import WEAPON_KINDS, AppliedFragment, Attachment, is_build_root
from .services import FOLLOW

if TYPE_CHECKING:
    from .loader import Loader
    from .owner import Owner

COMPONENT = "attachment-component"
"""The tag on a component's nodes that holds its number."""
_UNSET = CollideMask(0x5A5A5A5A)
_numbers = count()


class MountPoint:
    """The inside of an `AttachmentComponent`, which is its `handle`. `anchor` is the component's own node."""

    owner: Owner
    loader: Loader
    parent: MountPoint | None = None
    socket: str | None = None
    attachment: Attachment | None = None
    applied_look: AppliedLook | None = None
    destroyed = False
    visible = True
    shown = True
    """Visible, and so is every mount point above it."""
    moved = False
    """Whether it has left the owner or parent that it began on."""
    _seat: Seat | None = None
    _exposed = False
    _mask_sensor: CollisionNode | None = None
    _anchor_stamp: object = None

    def __init__(self, handle: Any, tag: str, transform: TransformState) -> None:
        self.handle, self.tag, self.number = handle, tag, str(next(_numbers))
        self.children: dict[MountPoint, None] = {}
        self.on_shown: Signal[[]] = Signal()
        """`shown` has changed."""
        self.anchor: Node = Node(kept_node(tag or "attachment"))
        self.anchor.set_tag(MOUNTED, "")
        self.anchor.set_tag(COMPONENT, self.number)
        place(self.anchor, transform)

    @property
    def root(self) -> MountPoint:
        """The outermost mount point that this one is on, which is directly on the owner. It may be this one."""
        return self if self.parent is None else self.parent.root

    @property
    def fragments(self) -> Sequence[AppliedFragment]:
        return self.attachment.fragments if self.attachment else ()

    @property
    def models(self) -> list[Sockets]:
        return self.attachment.models if self.attachment else []

    @property
    def sockets(self) -> list[Sockets]:
        """All that things can be mounted on here: the definition's own sockets, then those of its models."""
        return self.written(self.attachment) + self.attachment.models if self.attachment else []

    @property
    def holder_models(self) -> list[Sockets]:
        """The models of what it is mounted on: its parent's, or else the owner's."""
        return [self.owner.sockets] if self.parent is None else self.parent.sockets

    @property
    def shows_weapon(self) -> bool:
        return self.attachment is not None and self.attachment.definition.kind in WEAPON_KINDS

    @property
    def shows_body(self) -> bool:
        return self.attachment is not None and self.attachment.definition.kind == "body"

    @property
    def awaits_socket(self) -> bool:
        """Whether it is waiting for its parent to show the socket."""
        return self.socket is not None and self._seat is None

    def written(self, attachment: Attachment) -> list[Sockets]:
        """The definition's `[sockets]`, if it has any. If it shows no model, they may be on what it is mounted on."""
        if not attachment.definition.sockets:
            return []
        root, skeletons = attachment.origin or self.anchor, self.owner.services.skeletons
        return [WrittenSockets(root, attachment.definition, skeletons, lambda: attachment.models or self.holder_models)]

    def leader(self) -> Sockets:
        """The model whose skeleton its garments follow."""
        return next((model for model in self.holder_models if model.rigs), self.owner.sockets)

    @property
    def body(self) -> str:
        """The name of the nearest body that it is on."""
        return body_of(self.holder_models) or (self.parent.body if self.parent else "")

    def override(self, request: tuple[tuple[str, ...], Layer | None], definition: AttachmentDefinition) -> MeshOverride:
        """Works out which meshes a definition that is shown here may hide or paint, when it asks for these names."""
        names, layer = request
        if layer is not None:
            return MeshOverride(names, self, self.parent, layer)
        is_worn = self.parent is not None and not (definition.kind in WEAPON_KINDS or self.root.shows_weapon)
        return MeshOverride(
            names, self, self.parent and self.root, own_first=is_build_root(definition), then_wearer=is_worn
        )

    def walk(self) -> Iterator[MountPoint]:
        """This mount point and all that are mounted on it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def join(self, owner: Owner, parent: MountPoint | None, socket: str | None) -> None:
        """Move to an owner or a parent, with all that is mounted here.

        Raises, changing nothing, if the owner lacks the socket. A parent may yet load a model that has it.
        """
        if parent is None:
            self._attach([owner.sockets], socket, owner.origin)
        before = vars(self).get("owner")
        if before is not None and (before is not owner or self.parent is not parent):
            del (self.parent.children if self.parent else before.points)[self]
            before.paths.pop(self, None)
            before.mark_changed()
        self.parent, self.socket = parent, socket
        (parent.children if parent else owner.points)[self] = None
        for point in self.walk() if before is not owner else ():
            if before is not None and before.loading.pop(point, True) is None:
                owner.loading[point] = None
            if before is not None and before.mesh_points.pop(point, True) is None:
                owner.mesh_points[point] = None
            point.owner = owner
        owner.styled |= before is not None and before.styled
        if parent is not None:
            self.try_attach()
        owner.mark_changed()
        self.update_visibility()

    def leave(self) -> None:
        """Leave the scene and the owner for good."""
        if self.applied_look is not None:
            self.applied_look.release()
        self._detach()
        (self.parent.children if self.parent else self.owner.points).pop(self, None)
        self.owner.paths.pop(self, None)
        self.owner.mesh_points.pop(self, None)
        self.owner.services.each_frame.set(FOLLOW, self._follow_node, False)

    def try_attach(self) -> AttachmentError | None:
        """Sit on the parent's socket, or wait outside the scene. It is an error only if the parent shows something."""
        assert self.parent is not None
        holder = self.parent.attachment
        try:
            if holder is None and self.socket is not None:
                self._detach()
            else:
                self._attach(self.parent.sockets, self.socket, self.parent.anchor)
        except AttachmentError as error:
            self._detach()
            return AttachmentError(holder.definition.problem(str(error), "fragments")) if holder else error
        return None

    def update_visibility(self) -> None:
        """Work out `shown` again, here and for all that is mounted here, and show or hide the nodes to match."""
        parent = self.parent
        shown = self.visible and (
            parent is None or (parent.shown and bool(parent.attachment) and self.anchor.has_parent())
        )
        changed, self.shown = shown != self.shown, shown
        if changed:
            self.anchor.show() if shown else self.anchor.hide()
        self.update_external_nodes()
        if changed:
            self.on_shown.emit()
            if self.attachment is not None and not shown:
                self.attachment.call_fragments("on_hidden")
        for child in self.children:
            child.update_visibility()

    def expose_anchor(self) -> Node:
        """The anchor, for the game. From now on the library watches for what the game does to it."""
        if not self._exposed and not self.destroyed:
            self._exposed = True
            for point in self.walk():
                point.update_external_nodes()
        return Node(self.anchor)

    def update_external_nodes(self, attachment: Attachment | None = None) -> None:
        """Copy the anchor's state, masks and tags to the nodes that are not under it, such as garments."""
        attachment = attachment or self.attachment
        for external in attachment.external_nodes if attachment else ():
            node, state, above = external.node(), RenderState.make_empty(), self._missing_above(external)
            node.adjust_draw_mask(0, 0, PandaNode.get_all_camera_mask() | PandaNode.get_overall_bit())
            for point in reversed(above):
                anchor = point.anchor.node()
                state = state.compose(anchor.get_state())
                if is_mirrored(anchor.get_transform()):
                    state = state.compose(MIRRORED)
                controlled, shown = anchor.draw_control_mask, anchor.draw_show_mask
                node.adjust_draw_mask(controlled & shown, controlled & ~shown, 0)
                if is_off_its_parent(point.anchor):
                    node.set_overall_hidden(True)
                node.copy_tags(anchor)
                point.watch_anchor()
            node.set_state(state)

    def _missing_above(self, external: Node) -> list[MountPoint]:
        """This mount point and those above it whose anchors are not ancestors of the node."""
        points, point = [], self
        while not point.anchor.is_ancestor_of(external):
            points.append(point)
            above = point.parent
            external_nodes = above.attachment.external_nodes if above and above.attachment else ()
            if above is None or any(other.is_ancestor_of(external) for other in external_nodes):
                break
            point = above
        return points

    def watch_anchor(self) -> None:
        """If the game has been given the anchor, copy its changes to the external nodes in each frame."""
        if self._exposed and self._mask_sensor is None:
            # `set_collide_mask` leaves no trace on a node that cannot collide, so the anchor gets one that can.
            self._mask_sensor = CollisionNode("")
            self._mask_sensor.into_collide_mask = _UNSET
            self.anchor.attach_new_node(self._mask_sensor)
            self.owner.services.each_frame.set(FOLLOW, self._follow_node, True)

    def _follow_node(self) -> None:
        sensor = self._mask_sensor
        if (stamp := self.anchor.node().get_bam_modified()) != self._anchor_stamp:
            self._anchor_stamp = stamp
            for point in self.walk():
                point.update_external_nodes()
            self.owner.services.covering.mark_changed(model for point in self.walk() for model in point.models)
            self.owner.services.covering.follow_changes()
        if sensor is not None and (mask := CollideMask(sensor.into_collide_mask)) != _UNSET:
            sensor.into_collide_mask = _UNSET
            for point in self.walk():
                for external in point.attachment.external_nodes if point.attachment else ():
                    external.set_collide_mask(mask)

    def _attach(self, models: list[Sockets], socket: str | None, origin: Node) -> None:
        """Put the anchor on a socket of these models, or with no socket on `origin`."""
        seat = None if socket is None else take_seat(models, socket, "The parent component")
        self._detach()
        self._seat = seat
        self.anchor.reparent_to(origin if seat is None else seat.node)

    def _detach(self) -> None:
        """Take the anchor out of the scene, and give up its socket."""
        self.anchor.detach_node()
        if self._seat is not None:
            self._seat.remove()
            self._seat = None
