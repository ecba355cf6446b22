"""Joints that turn after other joints, as VRM 1.0's node constraints have them: twist bones and sleeves."""

from contextlib import suppress
from math import atan2

import msgspec
from panda3d.core import LMatrix4, LPoint3, LQuaternion, LVector3, TransformState

from ..assets.conventions import Constraint
from ..rig.skeleton import Skeleton
from ..rig.transforms import safe_inverse
from .pose import Pose


class JointConstraints:
    """A pose modifier that follows a Character's constraints tag."""

    def __init__(self, skeleton: Skeleton, tag: str) -> None:
        self._skeleton, index = skeleton, skeleton.index
        found: list[Constraint] = []
        with suppress(msgspec.MsgspecError):  # any file can carry the tag
            found = msgspec.json.decode(tag, type=list[Constraint])
        self._constraints = [
            (each, index[each.joint], index[each.source]) for each in found if {each.joint, each.source} <= index.keys()
        ]
        joints = {joint for _, *pair in self._constraints for joint in pair}
        self._rest = {joint: _rotation(skeleton.local[joint]) for joint in joints}

    def __call__(self, pose: Pose) -> None:
        for constraint, joint, source in self._constraints:
            rest, axis = self._rest[joint], LVector3(*constraint.axis)
            local = TransformState.make_mat(pose.local(joint)).set_quat(rest)
            if constraint.kind == "aim":
                parent = self._skeleton.parents[joint]
                net = local.get_mat() * (self._skeleton.root if parent is None else pose.net(parent))
                aim = LVector3(safe_inverse(net).xform_point(LPoint3(pose.net(source).get_row3(3)))).normalized()
                turn = LQuaternion(1 + axis.dot(aim), axis.cross(aim))
            elif constraint.kind == "roll":
                whole = rest * self._rest[source].conjugate() * _rotation(pose.local(source)) * rest.conjugate()
                turn = LQuaternion(whole[0], axis * axis.dot(LVector3(whole[1], whole[2], whole[3])))
            else:
                turn = _rotation(pose.local(source)) * self._rest[source].conjugate()
            pose.set_local(joint, local.set_quat(_part_of(turn, constraint.weight) * rest))


def _rotation(matrix: LMatrix4) -> LQuaternion:
    return LQuaternion(TransformState.make_mat(matrix).get_norm_quat())


def _part_of(turn: LQuaternion, share: float) -> LQuaternion:
    """A share of a rotation, the short way round. `turn` may have any length."""
    axis, part = LVector3(turn[1], turn[2], turn[3]), LQuaternion(LQuaternion.ident_quat())
    angle = 2 * atan2(axis.length(), abs(turn[0]))
    if axis.normalize():
        part.set_from_axis_angle_rad(angle * share, -axis if turn[0] < 0 else axis)
    return part
