"""Alters a garment that was made for one humanoid to fit another: joints by role, and axes by rest pose."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from panda3d.core import LMatrix4

from ..core.roles import PARENTS, TORSO
from ..core.steps import Steps
from ..geometry.arrays import Array
from ..geometry.fitting import MAX_DISTORTION, fit_around_limb, fit_over_head
from .humanoid import Humanoid
from .nodes import Node
from .skeleton import Rig
from .skin_points import skin_points

_RINGS = 4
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
        shaped = {*self._pairs, *(role for role in own.joints if role in wearer.places)}
        self._parts = [_part(role, shaped) for role in own.inherited(shaped)]
        self._frames = {
            part: (own.trunk_frame(wearer), wearer.trunk_frame(own))
            if part == "trunk"
            else (own.frame(part), wearer.frame(part))
            for part in self._parts
        }
        self._changes = {part: self._stretch(part) for part in self._frames}
        """From the garment's frame for each part to the wearer's: a scale for each axis, and a shift."""

    def let_out(self, garment: Node, rig: Rig, wearer: Rig) -> Steps[None]:
        """Widen each part of the garment wherever the wearer's mesh is thicker. `rig` is the garment's own."""
        cloth, sewn_to = yield from skin_points(garment, rig.joints, self._own.pose)
        skin, grown_on = yield from skin_points(wearer.character, wearer.joints, self._wearer.pose)
        roles = self._wearer.inherited(self._pairs.values())
        theirs = np.array([_part(role, self._pairs) for role in roles])[grown_on]
        ours = np.array(self._parts)[sewn_to]
        for part, (scale, shift) in self._changes.items():
            if (axis := _axis(part)) is not None:
                yield
                outer = _within(self._frames[part][0], cloth[ours == part]) * scale + shift
                if len(outer) and (piece := self._wearer.whole_limb(part)):  # a block has vertices only at its ends
                    ring = _within(self._frames[part][1], skin[theirs == piece])
                    inner = np.tile(ring, (_RINGS, 1))
                    inner[:, axis] = np.linspace(outer[:, axis].min(), outer[:, axis].max(), _RINGS).repeat(len(ring))
                else:
                    inner = _within(self._frames[part][1], skin[theirs == part])
                more, further = (fit_over_head if part == "head" else fit_around_limb)(outer, inner, axis)
                self._changes[part] = scale * more, shift * more + further

    def joint(self, index: int) -> int:
        """The wearer's joint that one of the garment's follows.

        A joint with no role, such as a twist bone, follows the one of the same name if that has the same parent.
        """
        own, wearer = self._own, self._wearer
        name, parent = own.names[index], own.parents[index]
        if own.roles.get(index) in self._pairs or parent is None:
            return wearer.joints[self._pairs[self._roles[index]]]
        above, twin = self.joint(parent), wearer.index.get(name)
        if twin is not None and twin not in wearer.roles and wearer.parents[twin] == above:
            return twin
        return wearer.joints[self._pairs[self._roles[index]]] if index in own.roles else above

    def lacks(self, index: int) -> bool:
        """Whether the wearer has no joint that moves as this one would. Any joint of the trunk can replace another."""
        role = self._own.roles.get(index)
        if role is None:
            return self._wearer.names[self.joint(index)] != self._own.names[index]
        return role not in self._pairs and role not in _TRUNK

    def correction(self, index: int) -> LMatrix4:
        """The matrix that takes a joint's vertices from the garment's bind pose to the wearer's."""
        return LMatrix4(*self._matrix(index, self._changes[self._parts[index]][0]).flat)

    def rigid_correction(self, index: int) -> LMatrix4:
        """As `correction` with a uniform scale, for what must keep its shape, such as a buckle."""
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
        """The scale and shift that give a part the wearer's proportions, judged by the two skeletons alone."""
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
    """The body part that a role is altered with. `shared` are the roles that both skeletons have."""
    if role.endswith(("jaw", "eye", "toes")) and PARENTS[role] in shared:
        return PARENTS[role]
    return "trunk" if role in _TRUNK else role


def _axis(part: str) -> int | None:
    """The axis along which a part runs, or None if it is never widened."""
    return 0 if part.endswith("arm") else 2 if part.endswith(("leg", "trunk", "head")) else None


def _within(frame: Array, points: Array) -> Array:
    """Points in the space of an unscaled frame."""
    local: Array = (points - frame[3, :3]) @ frame[:3, :3].T
    return local
