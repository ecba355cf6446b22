"""Turns a clip that was made for one humanoid into one for another: joints by role, and axes by rest pose."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from panda3d.core import CharacterJoint, JointVertexTransform, LMatrix4

from .conventions import ROLES_TAG
from .humanoid import Array, Humanoid, read_roles

TABLES = "ijkabchprxyz"
_SAME_BONE = 0.02  # of its length


class Joints:
    """The joints of a Character's bundle or the channels of a clip, with parents before their children."""

    def __init__(self, bundle: Any, kind: type) -> None:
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
        mean: Array = _sampled(part, self._bundle.get_num_frames()).mean(axis=0)
        left, _, right = np.linalg.svd(mean[:3, :3])
        mean[:3, :3] = left @ right
        return mean

    @property
    def root(self) -> Array:
        return np.eye(4) if self._is_clip else np.array(self._bundle.get_root_xform(), float)

    def stacked(self, local: list[Array]) -> list[Array]:
        net: list[Array] = []
        for matrix, parent in zip(local, self.parents, strict=True):
            net.append(matrix @ (self.root if parent is None else net[parent]))
        return net

    def humanoid(self, holder: Any) -> Humanoid:
        """`holder` is the node that may have a `ROLES_TAG`."""
        if self._is_clip:
            pose = self.stacked([self.rest(joint) for joint in range(len(self.parts))])
        else:
            pose = [_bind(joint) for joint in self.parts]
        return Humanoid(self.names, self.parents, np.reshape(pose, (-1, 4, 4)), read_roles(holder.get_tag(ROLES_TAG)))

    def has_bone(self, joint: int, other: Joints, twin: int | None) -> bool:
        """Whether a joint lies where another skeleton's does, as their parents see it."""
        if twin is None or self._is_clip or other._is_clip:
            return twin is not None
        here, there = (part.get_default_value().get_row3(3) for part in (self.parts[joint], other.parts[twin]))
        return bool((here - there).length() <= _SAME_BONE * here.length() + 1e-6)


def retargeted(
    source: Joints, maker: Humanoid, target: Joints, player: Humanoid, channels: Mapping[str, Any], frames: int
) -> dict[str, Array]:
    """For each joint that has a role or carries one that has, a row of values for each of `TABLES`."""
    assert maker.axes is not None and player.axes is not None
    posed = source.stacked(
        [
            _sampled(channels[name], frames) if name in channels else np.tile(source.rest(joint), (frames, 1, 1))
            for joint, name in enumerate(source.names)
        ]
    )
    turn, pairs = maker.axes.T @ player.axes, player.pairs_with(maker)
    moves: dict[str, Array] = {}  # for each role, from the player's bind pose to its pose in each frame
    for role in player.joints:
        above, place = moves.get(player.parent(role) or ""), player.at(role)
        if role not in pairs:
            moves[role] = np.tile(np.eye(4), (frames, 1, 1)) if above is None else above
            continue
        joint = maker.joints[pairs[role]]
        bent = np.linalg.inv(_unscaled(maker.pose[joint])) @ _unscaled(posed[joint])
        move = moves[role] = np.tile(np.eye(4), (frames, 1, 1))
        move[:, :3, :3] = player.frames[role].T @ maker.frames[pairs[role]] @ bent @ turn
        if above is None:
            stride = player.ratio(maker, "leg") or player.size_against(maker)
            now = place + (posed[joint][:, 3, :3] - maker.pose[joint, 3, :3]) @ turn * stride
        else:
            now = place @ above[:, :3, :3] + above[:, 3, :3]
        move[:, 3, :3] = now - place @ move[:, :3, :3]
    net: dict[int | None, Array] = {None: target.root}
    tables = {}
    for joint in sorted({above for below in player.roles for above in player.line(below)}):
        parent = net[target.parents[joint]]
        if joint in player.roles:
            net[joint] = player.pose[joint] @ moves[player.roles[joint]]
            local = net[joint] @ np.linalg.inv(parent)
        else:
            local = target.rest(joint)[None]
            net[joint] = local @ parent
        tables[target.names[joint]] = _decomposed(local)
    return tables


def _bind(joint: CharacterJoint) -> Array:
    net, skinning = LMatrix4(), LMatrix4()
    joint.get_net_transform(net)
    JointVertexTransform(joint).get_matrix(skinning)
    bind: Array = np.array(net, float) @ np.linalg.pinv(np.array(skinning, float))
    return bind


def _unscaled(matrices: Array) -> Array:
    rows = matrices[..., :3, :3]
    turns: Array = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)
    return turns


def _sampled(channel: Any, frames: int) -> Array:
    """A channel's matrix in each frame, without shear."""
    values = np.zeros((len(TABLES), frames))
    values[:3] = 1
    for row, table in zip(values, TABLES, strict=True):
        if channel.has_table(table.encode()):
            row[:] = np.resize(np.asarray(channel.get_table(table.encode())), frames)
    (sh, sp, sr), (ch, cp, cr) = np.sin(np.radians(values[6:9])), np.cos(np.radians(values[6:9]))
    rows = [
        [cr * ch - sr * sp * sh, cr * sh + sr * sp * ch, -sr * cp],
        [-cp * sh, cp * ch, sp],
        [sr * ch + cr * sp * sh, sr * sh - cr * sp * ch, cr * cp],
    ]
    matrices = np.tile(np.eye(4), (frames, 1, 1))
    matrices[:, :3, :3] = np.moveaxis(np.array(rows) * values[:3, None], -1, 0)
    matrices[:, 3, :3] = values[9:].T
    return matrices


def _decomposed(matrices: Array) -> Array:
    scale = np.linalg.norm(matrices[:, :3, :3], axis=-1).T
    scale[2] *= np.sign(np.linalg.det(matrices))
    (xx, xy, xz), (yx, yy, yz) = np.moveaxis(_unscaled(matrices)[:, :2], 0, -1)
    heading, pitch = np.arctan2(-yx, yy), np.arctan2(yz, np.hypot(yx, yy))
    sh, ch = np.sin(heading), np.cos(heading)
    roll = np.arctan2(np.sin(pitch) * (xy * ch - xx * sh) - np.cos(pitch) * xz, xx * ch + xy * sh)
    return np.array([*scale, *np.zeros_like(scale), *np.degrees([heading, pitch, roll]), *matrices[:, 3, :3].T])
