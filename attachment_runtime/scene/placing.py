"""Finds the place in the scene graph for the nodes that fragments make, garments included."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..anim.chains import reserve_spring_joints
from ..content import AttachmentError, WeaponMaster, WeaponPart
from ..rig.garment import Garment
from ..rig.nodes import Node, add_node, kept_node, place
from ..rig.prototypes import Prototype
from ..rig.sockets import Sockets, take_seat
from ..rig.transforms import posed_transform
from .attachment import AppliedFragment, Attachment
from .mount_point import COMPONENT, MountPoint
from .services import FOLLOW

WEAPON_FOLLOWS_OWNER = (
    "a weapon cannot follow its carrier's pose, since it would stay in the hand when it is holstered or dropped."
    " Remove leader_pose, and export it with its grip at the origin."
)


def parent_node(point: MountPoint, applied: AppliedFragment, socket: str | None) -> Node:
    """The node under which a fragment puts something: its parent's mesh, the component's node, or a socket."""
    parent = applied.parent
    point.owner.mark_changed()
    if parent is not None and parent.node is not None:
        if socket is None:
            return parent.node
        model = parent.model or Sockets(parent.node, f'"{parent.node.name}"', point.owner.services.skeletons)
        models = [*point.written(applied.attachment), model]
    elif socket is None:
        return point.anchor
    else:
        models, applied.attachment.uses_owner = point.holder_models + point.written(applied.attachment), True
    seat = take_seat(models, socket, "The owner")
    applied.undo.append(seat.remove)
    node = seat.own_node()
    if any(above.is_ancestor_of(node) for above in (point.anchor, *applied.attachment.external_nodes)):
        return node
    return add_external_node(point, applied, node.attach_new_node(kept_node()))


def wear(
    point: MountPoint, applied: AppliedFragment, source: Prototype, covers: bool, swinging: Sequence[str]
) -> Garment:
    """Bind a copy of `source` to the skeleton that it is to follow. See `Mount.wear_model`."""
    parent = applied.parent
    leader = parent.model if parent else None
    if leader is None or not leader.rigs:
        leader, applied.attachment.uses_owner = point.leader(), True
    if leader is point.owner.sockets and _is_on_weapon(point, applied.attachment):
        raise AttachmentError(WEAPON_FOLLOWS_OWNER, "leader_pose")
    reserve_spring_joints(source, swinging)
    garment = Garment(source, leader)
    applied.undo.append(garment.remove)
    is_body = applied.attachment.definition.kind == "body"
    services = point.owner.services
    applied.undo.append(services.covering.wear(garment, point, covers, is_body))
    if covers:
        listener = services.covering.edit_listener(garment, lambda: point.owner.mark_changed())
        applied.undo.append(services.watch(garment.rig.space, listener))
    add_external_node(point, applied, garment.top)
    applied.garment, point.owner.styled = source, True
    return garment


def _is_on_weapon(point: MountPoint, attachment: Attachment) -> bool:
    """Whether the outermost component shows a weapon, or is about to."""
    root = point.root
    holder = attachment if root is point else root.attachment
    definition = holder and holder.definition
    return isinstance(definition, WeaponMaster) or (isinstance(definition, WeaponPart) and definition.replaces_mesh)


def add_external_node(point: MountPoint, applied: AppliedFragment, node: Node) -> Node:
    """Count a node as the component's, although it is not under the component's own node."""
    node.set_tag(COMPONENT, point.number)
    point.owner.mark_changed()
    applied.attachment.external_nodes.append(node)
    point.update_external_nodes(applied.attachment)
    return node


def safe_for_physics(point: MountPoint, applied: AppliedFragment, node: Node, parent: Node) -> Node:
    """`parent`, or for a node with a Bullet body, one directly under the owner that follows `parent` in each frame.

    Moving a Bullet body that is beneath a joint deadlocks Panda3D.
    """
    bullet = sys.modules.get("panda3d.bullet")
    if not (bullet and (isinstance(node.node(), bullet.BulletBodyNode) or node.find("**/+BulletBodyNode"))):
        return parent
    owner, applied.attachment.uses_owner = point.owner, True
    holder = add_external_node(point, applied, add_node(owner.node, kept_node()))

    def follow() -> None:
        holder.set_transform(posed_transform(parent, owner.node))

    follow()
    applied.undo += holder.detach_node, owner.services.each_frame.add(FOLLOW, follow)
    return holder


def carry_sockets(point: MountPoint, attachment: Attachment, model: Node) -> None:
    """Make the sockets that a definition writes move with its model, which is about to be moved as a whole."""
    if attachment.origin is None and model.get_parent() == point.anchor:
        attachment.origin = add_node(model, kept_node())
        place(attachment.origin, model.get_transform().get_inverse())
