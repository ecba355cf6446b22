"""Alters a garment that was made for one humanoid to fit another: joints by role, and axes by rest pose."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
from panda3d.core import JointVertexTransform, LMatrix4

from ..assets.columns import read_column
from ..assets.humanoid import Array, Humanoid
from ..core.roles import PARENTS, TORSO
from ..core.steps import Steps, slices
from .nodes import Node, own_meshes
from .skeleton import Rig

_TRUNK = (*TORSO, "neck", "left_shoulder", "right_shoulder")
_EASE = 0.15  # the room that is left inside a garment that is let out, as a share of its width, so layers stay apart
_DISTORTED = 1.5
_FEW_POINTS = 8
_BANDS = 3
_AROUND = np.array([np.cos(_ANGLES := np.arange(8) * np.pi / 4), np.sin(_ANGLES)])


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
                more, further = (_over_head if part == "head" else _around)(outer, inner, axis)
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
        return factor if (factor := float(max(scales) / min(scales))) > _DISTORTED else None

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


def _around(cloth: Array, skin: Array, axis: int) -> tuple[Array, Array]:
    """The scale and shift that take a sleeve round a limb. What lies on one side, as a pack does, is left alone."""
    scale, shift, across = np.ones(3), np.zeros(3), np.arange(3) != axis
    if len(cloth) >= _FEW_POINTS:
        ends = np.linspace(cloth[:, axis].min(), cloth[:, axis].max(), _BANDS + 1)
        skin = skin[(skin[:, axis] >= ends[0]) & (skin[:, axis] <= ends[-1])]
        low, high = _extent(cloth[:, across])
        width = high - low
        if len(skin) >= _FEW_POINTS and (np.minimum(-low, high) > 0.1 * width).all():
            least, most = _extent(skin[:, across])
            least, most = np.minimum(low, least), np.maximum(high, most)
            # Each now fills a unit box, but a waist or a square corner may still show through.
            outer, inner = (cloth[:, across] - low) / width - 0.5, (skin[:, across] - least) / (most - least) - 0.5
            need = 0.0
            for start, end in pairwise(ends):
                rings = [p[(q[:, axis] >= start) & (q[:, axis] <= end)] for p, q in ((outer, cloth), (inner, skin))]
                if min(map(len, rings)) >= _FEW_POINTS:
                    room, taken = (_extent(ring @ _AROUND)[1] for ring in rings)
                    need = max(need, (taken / room.clip(0.1))[room > 0.25].max(initial=0))
            scale[across] = (most - least) / width * max(1, min(need, _DISTORTED - _EASE * 2) + _EASE / 2)
            shift[across] = (least + most - (low + high) * scale[across]) / 2
    return scale, shift


def _over_head(cloth: Array, skin: Array, axis: int) -> tuple[Array, Array]:
    """A hat keeps its shape, and is enlarged until its band goes round a larger head, and raised to the crown."""
    if min(len(cloth), len(skin)) >= _FEW_POINTS:
        (low, high), (least, most) = _extent(cloth), _extent(skin)
        middle = (low + high) / 2
        sides = abs(cloth[(cloth[:, axis] <= middle[axis]) & (abs(cloth[:, 0]) > abs(cloth[:, 1] - middle[1])), 0])
        if (low[:2] < 0).all() and (high[:2] > 0).all() and len(sides):
            is_whole = low[axis] < high[axis] / 4  # such as a hood, a helmet or another head
            band = 2 * np.percentile(sides, 90 if is_whole else 25)
            scale = max(1.0, (most[0] - least[0]) / band)
            skull, crown = (p[p[:, axis] >= _extent(p)[:, axis].mean(), 1] for p in (skin, cloth))
            forward = _extent(skull).mean() - np.median(crown) * scale
            up = skin[:, axis].max() + band * scale * _EASE / 2 - high[axis] * scale
            if high[axis] * scale < 0.75 * most[axis]:  # goggles or a headband, which are not meant to reach the crown
                up = 0
            return np.full(3, scale), np.array([0, forward, max(up, 0 if is_whole else high[axis] * (1 - scale))])
    return np.ones(3), np.zeros(3)


def _extent(points: Array) -> Array:
    """The least and the most in each column, but for a few strays."""
    extent: Array = np.percentile(points, (2, 98), axis=0)
    return extent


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
