"""Turns a clip that was made for one humanoid into one for another: joints by role, and axes by rest pose."""

from __future__ import annotations

from functools import cached_property
from types import UnionType
from typing import Any

import numpy as np
from panda3d.core import AnimChannelMatrixXfmTable, CharacterJoint, PTA_LMatrix4f

from ..assets.anim_tables import TABLES
from ..assets.conventions import ROLES_TAG
from ..core.roles import TORSO
from ..geometry.arrays import Array, decompose, length, unit
from .humanoid import Humanoid, read_roles, swing
from .recognition import ancestors, no_skin
from .rest_pose import mean_pose
from .skeleton import Skeleton
from .skin_points import skin_reader

_SAME_BONE = 0.02  # of its length
_APART = 1.5  # times its length
_SAME_PLACE, _ON_THE_GROUND = 0.02, 0.25  # of the hips' height


class Joints:
    """The joints of a Character's bundle or the channels of a clip, with parents before their children."""

    def __init__(self, bundle: Any, kind: type | UnionType) -> None:
        self.parts: list[Any] = []
        self.parents: list[int | None] = []
        groups: list[tuple[Any, int | None]] = [(bundle, None)]
        for group, parent in groups:
            if isinstance(group, kind):
                self.parts.append(group)
                self.parents.append(parent)
                parent = len(self.parts) - 1
            groups += [(child, parent) for child in group.get_children()]
        self.names: list[str] = [part.name for part in self.parts]
        self._bundle, self._is_clip = bundle, kind is not CharacterJoint

    def rest(self, joint: int) -> Array:
        """In the space of its parent. An egg's clip comes with no skeleton, so its mean pose stands for one."""
        part = self.parts[joint]
        if not self._is_clip:
            return np.array(part.get_default_value(), float)
        return mean_pose(sampled([part], self._bundle.get_num_frames())[0])

    @property
    def root(self) -> Array:
        return np.eye(4) if self._is_clip else np.array(self._bundle.get_root_xform(), float)

    def stacked(self, local: list[Array]) -> list[Array]:
        """Each joint's matrix in the model's space, from the matrices in their parents' spaces."""
        net: list[Array] = []
        for matrix, parent in zip(local, self.parents, strict=True):
            net.append(matrix @ (self.root if parent is None else net[parent]))
        return net

    @cached_property
    def bind(self) -> Array:
        """Each joint's matrix in the model's space, in the pose that the meshes were skinned in."""
        if self._is_clip:
            return np.array(self.stacked(list(map(self.rest, range(len(self.parts)))))).reshape(-1, 4, 4)
        bind = PTA_LMatrix4f(Skeleton(self._bundle, self.parts).bind)  # type: ignore[arg-type]
        return np.array(bind, np.float64).reshape(-1, 4, 4)

    def posed(self, clip: Any) -> Array:
        """Each joint's matrix in the model's space, in each frame of a clip of this skeleton."""
        channels, frames = Joints(clip, AnimChannelMatrixXfmTable), clip.get_num_frames()
        keyed = dict(zip(channels.names, sampled(channels.parts, frames), strict=True))
        local = [keyed[name] if name in keyed else self.rest(joint) for joint, name in enumerate(self.names)]
        return np.array(self.stacked([np.broadcast_to(matrix, (frames, 4, 4)) for matrix in local]))

    def humanoid(self, holder: Any) -> Humanoid:
        """`holder` is the node that may have a `ROLES_TAG`."""
        skin = no_skin if self._is_clip else skin_reader(holder, self.parts, self.bind)
        return Humanoid(self.names, self.parents, self.bind, read_roles(holder.get_tag(ROLES_TAG)), skin)

    def has_bone(self, joint: int, other: Joints, twin: int | None) -> bool:
        """Whether a joint has the same offset from its parent as its namesake `twin` in another skeleton."""
        if twin is None or self._is_clip or other._is_clip:
            return twin is not None
        here, there = (part.get_default_value().get_row3(3) for part in (self.parts[joint], other.parts[twin]))
        return bool((here - there).length() <= _SAME_BONE * here.length() + 1e-6)


def retargeted(posed: Array, maker: Humanoid, target: Joints, player: Humanoid) -> dict[str, Array]:
    """Convert the frames that `Joints.posed` gave for `maker` to the skeleton `target`, which `player` is.

    For each target joint that has to move, it returns a row of values by frame for each of `TABLES`.
    """
    assert maker.axes is not None and player.axes is not None
    turn, pairs, frames = maker.axes.T @ player.axes, player.pairs_with(maker), posed.shape[1]
    pairs |= {role: upper for role in player.joints if (upper := maker.whole_limb(role))}  # such a limb is straight
    moves: dict[str, Array] = {}  # for each role, from the player's bind pose to its pose in each frame
    for role in player.joints:
        above, place = moves.get(player.parent(role) or ""), player.at(role)
        if role not in pairs:
            moves[role] = np.tile(np.eye(4), (frames, 1, 1)) if above is None else above
            continue
        joint = maker.joints[pairs[role]]
        grip = maker.socket(pairs[role])[0]  # a palm between the wrist and the grip turns the hand too
        turning = joint if grip == joint else ancestors(maker.parents, grip)[0]
        bent = np.linalg.inv(unit(maker.pose[turning, :3, :3])) @ unit(posed[turning][:, :3, :3])
        if player.whole_limb(role):
            bent = bent @ _straightened(posed, maker, role)
        move = moves[role] = np.tile(np.eye(4), (frames, 1, 1))
        move[:, :3, :3] = player.frames[role].T @ maker.frames[pairs[role]] @ bent @ turn
        if above is None:
            stride = player.ratio(maker, "leg") or player.size_against(maker)
            now = place + (posed[joint][:, 3, :3] - maker.pose[joint, 3, :3]) @ turn * stride
        else:
            now = _joined(target, player, player.joints[role]) @ above[:, :3, :3] + above[:, 3, :3]
        move[:, 3, :3] = now - place @ move[:, :3, :3]
    placed = {joint: player.pose[joint] @ moves[role] for role, joint in player.joints.items()}
    placed |= _followers(target, player, placed)
    net: dict[int | None, Array] = {None: target.root}
    local: dict[str, Array] = {}
    for joint in sorted({*placed}.union(*(ancestors(player.parents, below) for below in placed))):
        parent = net[target.parents[joint]]
        if joint in placed:
            net[joint] = placed[joint]
            local[target.names[joint]] = net[joint] @ np.linalg.inv(parent)
        else:
            local[target.names[joint]] = rest = np.tile(target.rest(joint), (frames, 1, 1))
            net[joint] = rest @ parent
    return dict(zip(local, decompose(np.array(list(local.values()))).transpose(0, 2, 1), strict=True))


def _joined(target: Joints, player: Humanoid, joint: int) -> Array:
    """A joint's place in the bind pose. A limb that was bound apart from the body is put where its node holds it."""
    bound: Array = player.pose[joint, 3, :3]
    if (parent := target.parents[joint]) is None or player.roles.get(parent) != player.parent(player.roles[joint]):
        return bound
    held: Array = (target.rest(joint)[3] @ player.pose[parent])[:3]
    origin = player.pose[parent, 3, :3]
    return held if length(bound - origin) > _APART * length(held - origin) else bound


def _straightened(posed: Array, maker: Humanoid, upper: str) -> Array:
    """For each frame, the turn that points an upper arm at its hand, or a thigh at its foot."""
    limb = upper, upper.replace("upper", "lower"), upper.replace("upper_arm", "hand").replace("upper_leg", "foot")
    if not maker.joints.keys() >= set(limb):
        return np.eye(3)
    root, middle, end = (posed[maker.joints[role], :, 3, :3] for role in limb)
    return np.array(list(map(swing, middle - root, end - root)))


def _followers(target: Joints, player: Humanoid, placed: dict[int, Array]) -> dict[int, Array]:
    """The frames of the joints above and beside the hips, which no joint with a role carries.

    One that lies on such a joint follows it, as an IK target does. A root on the ground travels with the hips, and
    anything else is carried by the nearest joint of the trunk.
    """
    assert player.axes is not None
    rest = np.array(target.stacked(list(map(target.rest, range(len(target.names))))))
    roles, up = list(placed), player.axes[2]
    trunk = [joint for joint in roles if player.roles[joint] in (*TORSO, "head")] or roles
    heights = player.pose[:, 3, :3] @ up
    ground = heights[roles].min()
    tall = heights[roles[0]] - ground or np.ptp(heights[roles])
    step = placed[roles[0]][:, 3, :3] - player.pose[roles[0], 3, :3]
    above = {None, *(joint for role in roles for joint in ancestors(target.parents, role))}
    found: dict[int, Array] = {}
    carried: set[int | None] = set(roles)
    for joint, parent in enumerate(target.parents):
        if joint in carried or parent in carried:
            carried.add(joint)
            continue
        gaps = length(rest[:, 3, :3] - rest[joint, 3, :3])
        leader = roles[gaps[roles].argmin()]
        if gaps[leader] > _SAME_PLACE * tall:
            if parent not in above:
                continue
            if rest[joint, 3, :3] @ up - ground < _ON_THE_GROUND * tall:
                found[joint] = np.tile(rest[joint], (len(step), 1, 1))
                found[joint][:, 3, :3] += step - np.outer(step @ up, up)
                continue
            leader = trunk[gaps[trunk].argmin()]
        found[joint] = rest[joint] @ np.linalg.inv(rest[leader]) @ placed[leader]
    return found


def sampled(channels: list[Any], frames: int, only: list[int] | None = None) -> Array:
    """Each channel's matrix in each frame, or `only` in some, without shear."""
    values = np.zeros((len(TABLES), len(channels), frames))
    values[:3] = 1
    for row, table in enumerate(map(str.encode, TABLES)):
        for column, channel in enumerate(channels):
            if channel.has_table(table):
                keys = np.asarray(channel.get_table(table))
                values[row, column] = keys if len(keys) in (1, frames) else np.resize(keys, frames)
    values = values if only is None else values[..., only]
    (sh, sp, sr), (ch, cp, cr) = np.sin(np.radians(values[6:9])), np.cos(np.radians(values[6:9]))
    rows = [
        [cr * ch - sr * sp * sh, cr * sh + sr * sp * ch, -sr * cp],
        [-cp * sh, cp * ch, sp],
        [sr * ch + cr * sp * sh, sr * sh - cr * sp * ch, cr * cp],
    ]
    matrices = np.tile(np.eye(4), (*values.shape[1:], 1, 1))
    matrices[..., :3, :3] = (np.array(rows) * values[:3, None]).transpose(2, 3, 0, 1)
    matrices[..., 3, :3] = values[9:].transpose(1, 2, 0)
    return matrices
