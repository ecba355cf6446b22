"""Alters a garment that was made for one humanoid to fit another: joints by role, and axes by rest pose."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from panda3d.core import JointVertexTransform, LMatrix4

from ..assets.columns import read_column
from ..core.roles import PARENTS, TORSO
from ..core.steps import Steps, slices
from ..geometry.arrays import Array
from ..geometry.fitting import MAX_DISTORTION, fit_around_limb, fit_over_head
from .humanoid import Humanoid
from .nodes import Node, own_meshes
from .skeleton import Rig

_TRUNK = (*TORSO, "neck", "left_shoulder", "right_shoulder")


class Tailoring:
    """For each joint of the garment, the wearer's joint that it rides and a matrix from one bind pose to the other.

    The trunk is altered as one part, and so is each bone of a limb. A part is stretched to the wearer's length, and
    then let out wherever the wearer's own mesh is thicker.
    """

    def __init__(self, own: Humanoid, wearer: Humanoid) -> None:
        self._own, self._wearer = own, wearer
        self._size = wearer.size_against(own)
        self._pairs = own.pairs_with(wearer)
        self._roles = own.inherited(self._pairs)
        self._parts = [_part(role, self._pairs) for role in self._roles]
        self._frames = {
            part: (own.trunk_frame(wearer), wearer.trunk_frame(own))
            if part == "trunk"
            else (own.frame(part), wearer.frame(part))
            for part in self._parts
        }
        self._changes = {part: self._stretch(part) for part in self._frames}
        """From the garment's frame for each part to the wearer's: a scale for each axis, and a shift."""

    def let_out(self, garment: Node, rig: Rig, wearer: Rig) -> Steps[None]:
        """`rig` is the garment's own."""
        cloth, sewn_to = yield from _skin_points(garment, rig)
        skin, grown_on = yield from _skin_points(wearer.character, wearer)
        roles = self._wearer.inherited(self._pairs.values())
        theirs = np.array([_part(role, self._pairs) for role in roles])[grown_on]
        ours = np.array(self._parts)[sewn_to]
        for part, (scale, shift) in self._changes.items():
            if (axis := _axis(part)) is not None:
                yield
                outer = _within(self._frames[part][0], cloth[ours == part]) * scale + shift
                inner = _within(self._frames[part][1], skin[theirs == part])
                more, further = (fit_over_head if part == "head" else fit_around_limb)(outer, inner, axis)
                self._changes[part] = scale * more, shift * more + further

    def joint(self, index: int) -> int:
        """A joint with no role, such as a twist bone, rides its namesake if that hangs from the same joint."""
        own, wearer = self._own, self._wearer
        name, parent = own.names[index], own.parents[index]
        if own.roles.get(index) in self._pairs or parent is None:
            return wearer.joints[self._pairs[self._roles[index]]]
        above, twin = self.joint(parent), wearer.index.get(name)
        if twin is not None and twin not in wearer.roles and wearer.parents[twin] == above:
            return twin
        return wearer.joints[self._pairs[self._roles[index]]] if index in own.roles else above

    def lacks(self, index: int) -> bool:
        """Whether a joint loses its movement. Any trunk can stand for any other."""
        role = self._own.roles.get(index)
        if role is None:
            return self._wearer.names[self.joint(index)] != self._own.names[index]
        return role not in self._pairs and role not in _TRUNK

    def correction(self, index: int) -> LMatrix4:
        return LMatrix4(*self._matrix(index, self._changes[self._parts[index]][0]).flat)

    def rigid_correction(self, index: int) -> LMatrix4:
        """For what must keep its shape, such as a buckle: it moves as the joint does."""
        scale = self._changes[self._parts[index]][0]
        matrix = self._matrix(index, np.full(3, np.median(scale)))
        place = self._own.pose[index, 3]
        matrix[3] += place @ self._matrix(index, scale) - place @ matrix
        return LMatrix4(*matrix.flat)

    def distortion(self, index: int) -> float | None:
        """The factor by which a joint's part is put out of shape, if that is enough to be ugly."""
        scales = self._changes[self._parts[index]][0]
        return factor if (factor := float(max(scales) / min(scales))) > MAX_DISTORTION else None

    def _matrix(self, index: int, scale: Array) -> Array:
        part = self._parts[index]
        change = np.diag([*scale, 1.0])
        change[3, :3] = self._changes[part][1]
        matrix: Array = np.linalg.inv(self._frames[part][0]) @ change @ self._frames[part][1]
        return matrix

    def _stretch(self, part: str) -> tuple[Array, Array]:
        own, wearer = self._own, self._wearer
        scale, shift = np.full(3, self._size), np.zeros(3)
        if part == "trunk":
            if (height := wearer.ratio(own, "trunk")) is not None:
                scale[2] = height
            if (width := wearer.ratio(own, "shoulders") or wearer.ratio(own, "pelvis")) is not None:
                scale[0] = np.sqrt(width * self._size)  # rigs put these joints at any depth under the skin
        elif part.endswith("foot"):  # the sole stays on the ground, wherever each rig has its ankle
            shift[2] = np.clip(
                own.height(part) * self._size - wearer.height(part),
                *wearer.length("left_lower_leg") * np.array([-0.3, 0.3]),
            )
        elif (length := wearer.ratio(own, part)) is not None:
            scale[2 if part.endswith("leg") else 0] = length
        return scale, shift


def _part(role: str, shared: Collection[str]) -> str:
    if role.endswith(("jaw", "eye", "toes")) and PARENTS[role] in shared:
        return PARENTS[role]
    return "trunk" if role in _TRUNK else role


def _axis(part: str) -> int | None:
    """That along which a part runs, if it can be let out."""
    return 0 if part.endswith("arm") else 2 if part.endswith(("leg", "trunk", "head")) else None


def _within(frame: Array, points: Array) -> Array:
    local: Array = (points - frame[3, :3]) @ frame[:3, :3].T
    return local


def _skin_points(root: Node, rig: Rig) -> Steps[tuple[Array, Any]]:
    """The vertices that a rig moves, in its bind pose, and for each the joint that moves it most."""
    index = {joint.this: number for number, joint in enumerate(rig.joints)}  # type: ignore[attr-defined]
    datas = (geom.get_vertex_data() for mesh in own_meshes(root) for geom in mesh.node().get_geoms())
    points, joints = [np.zeros((0, 3))], [np.zeros(0, int)]
    for data in {data.this: data for data in datas}.values():
        if (table := data.get_transform_blend_table()) is not None:
            heaviest = np.full(table.get_num_blends(), -1)
            for run in slices(range(len(heaviest))):
                yield
                for number in run:
                    blend = table.get_blend(number)
                    if count := blend.get_num_transforms():
                        moves = blend.get_transform(max(range(count), key=blend.get_weight))
                        if isinstance(moves, JointVertexTransform):
                            heaviest[number] = index.get(moves.get_joint().this, -1)  # type: ignore[attr-defined]
            moved_by = heaviest[read_column(data, "transform_blend")[:, 0]]
            points.append(read_column(data, "vertex")[moved_by >= 0, :3])
            joints.append(moved_by[moved_by >= 0])
    return np.concatenate(points), np.concatenate(joints)
