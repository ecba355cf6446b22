"""Puts garments on their leader's skeleton, and makes the loose parts of any model swing."""

from __future__ import annotations

from collections.abc import Sequence

from ..anim.chains import SpringSpec, find_chains, reserve_spring_joints
from ..assets.conventions import SPRINGS_TAG
from ..content import AttachmentError, WeaponMaster, WeaponPart
from ..rig.garment import Garment
from ..rig.nodes import picked_material
from ..rig.prototypes import Prototype
from .attachment import AppliedFragment, Attachment
from .mount_point import MountPoint
from .placing import add_external_node
from .services import FOLLOW
from .swinging import SpringRunner

WEAPON_FOLLOWS_OWNER = (
    "a weapon cannot follow its carrier's pose, since it would stay in the hand when it is holstered or dropped."
    " Remove leader_pose, and export it with its grip at the origin."
)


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
    garment = Garment(source, leader, point.owner.is_distant)
    applied.undo.append(garment.remove)
    is_body = applied.attachment.definition.kind == "body"
    covering, each_frame = point.owner.services.covering, point.owner.services.each_frame
    applied.undo.append(lambda: each_frame.set(FOLLOW, covering.poll_edits, covering.watching))
    applied.undo.append(covering.wear(garment, point, covers, is_body, lambda: point.owner.mark_changed()))
    each_frame.set(FOLLOW, covering.poll_edits, covering.watching)
    add_external_node(point, applied, garment.top)
    applied.garment, point.owner.styled = source, True
    return garment


def swing(point: MountPoint, applied: AppliedFragment, wish: SpringSpec | None, distance: float) -> None:
    """Start the spring chains that a fragment asks for. See `Mount.swing`."""
    shown, owner = applied if applied.model else applied.model_parent, point.owner
    model, source = (shown.model, shown.garment) if shown and shown.model else (owner.sockets, None)
    if wish is None and not (source.has_springs if source else model.root.find(f"**/={SPRINGS_TAG}")):
        return
    applied.attachment.uses_owner = True
    picked = shown.meshes if shown else ()
    is_rigid_piece = len(picked) == 1 and not (source or model.rigs or picked_material(picked[0]))
    if wish and not wish.names and is_rigid_piece:  # the file's origin is at the character's feet
        wish = SpringSpec(tuple(picked), wish.params)
    if chains := find_chains(model, source, wish or SpringSpec()):
        rigs = (*model.rigs, *point.leader().rigs, *point.root.leader().rigs)
        body = next((rig for rig in rigs if rig.humanoid), None)
        worn = model is owner.sockets or body in model.rigs
        applied.undo.append(SpringRunner(point.owner.services, model.root, chains, body, distance, worn).remove)


def _is_on_weapon(point: MountPoint, attachment: Attachment) -> bool:
    """Whether the outermost component shows a weapon, or is about to."""
    root = point.root
    holder = attachment if root is point else root.attachment
    definition = holder and holder.definition
    return isinstance(definition, WeaponMaster) or (isinstance(definition, WeaponPart) and definition.replaces_mesh)
