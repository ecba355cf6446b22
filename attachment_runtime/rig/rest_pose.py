"""Finds a standing pose for a clip's skeleton when its file has none, and its nodes hold one of its frames."""

from __future__ import annotations

import numpy as np

from ..core.roles import SIDES, TORSO
from ..geometry.arrays import Array, length, unit
from .humanoid import Humanoid, swing

_ALONG_AN_AXIS = 0.9  # the cosine of about 25 degrees


def is_at_rest(figure: Humanoid, frames: Array) -> bool:
    """Whether its left limbs mirror its right ones. They may do so loosely, unless its pose is one of the `frames`."""
    if figure.axes is None:
        return False
    leg = figure.length("leg")
    spans = [figure.span(role, role.replace("left", "right")) for role in figure.joints if role.startswith("left")]
    askew = max((length(figure.axes[1:] @ span) for span in spans if span is not None), default=0)
    is_a_frame = length(frames[:, :, 3] - figure.pose[:, None, 3]).max(axis=0).min() < 0.01 * leg
    return bool(askew <= (0.02 if is_a_frame else 0.2) * leg)


def standing(figure: Humanoid, frames: Array) -> Humanoid | None:
    """The figure upright at the origin, if it has legs. `frames` has each joint's matrix in each frame.

    Limbs can be read from any pose, but not the trunk and feet. So the trunk's joints are squared up by their own
    axes, and each foot is turned as it is when it is lowest. All else is as on average.
    """
    joints, up = figure.joints, np.array([0, 0, 1.0])
    if not figure or not figure.length("pelvis") or not figure.length("leg"):
        return None
    pose = np.empty_like(figure.pose)
    for joint, parent in enumerate(figure.parents):
        if parent is None:
            pose[joint] = mean_pose(frames[joint])
        else:
            pose[joint] = mean_pose(frames[joint] @ np.linalg.inv(frames[parent])) @ pose[parent]

    def at(role: str) -> Array:
        return np.array(pose[joints[role], 3, :3])

    def turn(role: str, rotation: Array) -> None:
        """Rotate a joint about itself, with all that it carries."""
        move, carried = np.eye(4), {joints[role]}
        move[:3, :3], move[3, :3] = rotation, at(role) - at(role) @ rotation
        for joint, parent in enumerate(figure.parents):
            if parent in carried or joints.get(figure.parent(figure.roles.get(joint, "")) or "") in carried:
                carried.add(joint)
        pose[list(carried)] = pose[list(carried)] @ move

    thighs = [f"{side}_upper_leg" for side in SIDES]
    right = _nearest_axis((frames[joints[thighs[1]], 0, 3, :3] - frames[joints[thighs[0]], 0, 3, :3]) * (1, 1, 0))
    trunk = [role for role in (*TORSO, "neck", "head") if role in joints]
    across = at(thighs[1]) - at(thighs[0])
    for role, above in zip(trunk, [*trunk[1:], None], strict=True):
        axes = unit(pose[joints[role], :3, :3])
        bone = unit(at(above) - at(role)) if above else up
        along, across = (_nearest_axis(axes @ line) @ axes for line in (bone, across))
        if abs(along @ across) < 0.1 and along @ bone > (_ALONG_AN_AXIS if above else 0):
            turn(role, np.array([across, np.cross(along, across), along]).T @ [right, np.cross(up, right), up])
        across = right
    lift = 0.0
    for side in SIDES:
        if (foot := f"{side}_foot") in joints:
            for role, below in (f"{side}_upper_leg", f"{side}_lower_leg"), (f"{side}_lower_leg", foot):
                if role in joints and below in joints:
                    turn(role, swing(at(below) - at(role), -up))
            ankle, toes = frames[joints[foot]], frames[joints.get(f"{side}_toes", joints[foot])]
            planted = ankle[(ankle[:, 3, 2] + toes[:, 3, 2]).argmin()]
            turn(foot, unit(pose[joints[foot], :3, :3]).T @ unit(planted[:3, :3]))
            lift = planted[3, 2] - at(foot)[2]
    pose[:, 3, :3] += *-at(trunk[0])[:2], lift
    return Humanoid(figure.names, figure.parents, pose, figure.named)


def mean_pose(matrices: Array) -> Array:
    """The average of one joint's matrices, with no shear."""
    mean: Array = matrices.mean(axis=0)
    left, _, right = np.linalg.svd(mean[:3, :3])
    mean[:3, :3] = left @ right * length(matrices[0, :3, :3])[:, None]
    return mean


def _nearest_axis(direction: Array) -> Array:
    axis: Array = np.eye(3)[abs(direction).argmax()] * np.sign(direction)
    return axis
