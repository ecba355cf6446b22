"""The character's skeleton, and a puppet that poses it with two-bone inverse kinematics.

At rest the figure faces +Y with its arms hanging, and no joint is rotated, so every limb points along -Z.
"""

from collections.abc import Callable

import numpy as np
from panda3d.core import Mat4, TransformState

from .glb import Model, Pose
from .mesh import Array, Vector, Weights, matrix, unit

SIDES = {"r": 1, "l": -1}
SHOULDER_X, HIP_X = 0.215, 0.095
JOINTS: dict[str, tuple[str | None, Vector]] = {
    "hips": (None, (0, 0, 0.96)),
    "waist": ("hips", (0, 0, 1.0)),  # Undoes the sway of the hips, so that a walk does not spoil the aim.
    "spine": ("waist", (0, 0, 1.06)),
    "chest": ("spine", (0, 0, 1.24)),
    "neck": ("chest", (0, 0, 1.48)),
    "head": ("neck", (0, 0, 1.55)),
}
for side, sign in SIDES.items():
    JOINTS |= {
        f"arm_{side}": ("chest", (sign * SHOULDER_X, 0, 1.41)),
        f"forearm_{side}": (f"arm_{side}", (sign * SHOULDER_X, 0, 1.13)),
        f"hand_{side}": (f"forearm_{side}", (sign * SHOULDER_X, 0, 0.87)),
        f"thigh_{side}": ("hips", (sign * HIP_X, 0, 0.92)),
        f"shin_{side}": (f"thigh_{side}", (sign * HIP_X, 0, 0.51)),
        f"foot_{side}": (f"shin_{side}", (sign * HIP_X, 0, 0.1)),
    }

# What each fist closes around, relative to its wrist. The right one is also the frame of a weapon.
PALMS = {"r": matrix((-0.012, 0, -0.075), (0, -90, 0)), "l": matrix((0.03, 0, -0.07))}
HOLSTERS: dict[str, tuple[str, Vector, Vector]] = {
    "holster_back_r": ("chest", (0.075, -0.185, 1.2), (-90, -86, 0)),
    "holster_back_l": ("chest", (-0.075, -0.185, 1.2), (90, -86, 0)),
    "holster_hip_r": ("hips", (0.203, -0.05, 0.95), (0, -86, 0)),
    "holster_hip_l": ("hips", (-0.225, -0.09, 0.84), (0, -78, 0)),
    "holster_blade": ("hips", (-0.19, 0.09, 1.04), (0, 150, -8)),
}


def skeleton() -> Model:
    model = Model()
    for name, (parent, position) in JOINTS.items():
        model.joint(name, position, parent=parent)
    return model


def by_height(*stops: tuple[float, str]) -> Callable[[Array], Weights]:
    """Skin weights that pass from joint to joint between the given heights, lowest first."""
    heights = [height for height, _ in stops]

    def weights(point: Array) -> Weights:
        joints = dict.fromkeys(joint for _, joint in stops)
        return {joint: float(np.interp(point[2], heights, [joint == own for _, own in stops])) for joint in joints}

    return weights


TRUNK = by_height((0.98, "hips"), (1.1, "spine"), (1.16, "spine"), (1.28, "chest"))
NECK = by_height((1.47, "chest"), (1.52, "neck"), (1.58, "head"))
ARM = by_height(
    (0.85, "hand_r"), (0.89, "forearm_r"), (1.09, "forearm_r"), (1.17, "arm_r"), (1.4, "arm_r"), (1.7, "chest")
)
LEG = by_height(
    (0.09, "foot_r"), (0.17, "shin_r"), (0.46, "shin_r"), (0.56, "thigh_r"), (0.82, "thigh_r"), (1.0, "hips")
)


class Puppet:
    """One pose in the making. Everything is given in the model's space; pose parents before their children."""

    def __init__(self) -> None:
        self._local = {
            name: matrix(np.subtract(at, JOINTS[up][1] if up else 0).tolist()) for name, (up, at) in JOINTS.items()
        }

    def world(self, joint: str | None) -> Array:
        return self._local[joint] @ self.world(JOINTS[joint][0]) if joint else np.eye(4)

    def carried(self, joint: str, at_rest: Array) -> Array:
        """Where something fixed to a joint is now."""
        return at_rest @ np.linalg.inv(matrix(JOINTS[joint][1])) @ self.world(joint)

    def turn(self, joint: str, hpr: Vector, *, lean: float = 0, shift: Vector = (0, 0, 0)) -> None:
        """Faces a joint along `hpr`, then tips it back by `lean` degrees about the model's own X axis."""
        self._orient(joint, matrix(hpr=hpr) @ matrix(hpr=(0, lean, 0)))
        self._local[joint][3, :3] += shift

    def place_hand(self, side: str, palm: Array, elbow: Vector) -> None:
        """Puts a palm on a frame, with the elbow pointing as near to a direction as it can."""
        wrist = np.linalg.inv(PALMS[side]) @ palm
        self._reach((f"arm_{side}", f"forearm_{side}", f"hand_{side}"), wrist, elbow, front=-1)

    def place_foot(self, side: str, ankle: Array) -> None:
        knee = (*ankle[1, :2], 0.0)
        self._reach((f"thigh_{side}", f"shin_{side}", f"foot_{side}"), ankle, knee, front=1)

    def pose(self) -> Pose:
        return {name: TransformState.make_mat(Mat4(*local.ravel())) for name, local in self._local.items()}

    def _orient(self, joint: str, frame: Array) -> None:
        self._local[joint][:3, :3] = frame[:3, :3] @ self.world(JOINTS[joint][0])[:3, :3].T

    def _reach(self, limb: tuple[str, str, str], goal: Array, pole: Vector, front: int) -> None:
        """`front` is 1 for a limb whose middle joint points forwards (a knee) and -1 for an elbow."""
        upper, lower = (float(np.linalg.norm(self._local[joint][3, :3])) for joint in limb[1:])
        start = self.world(limb[0])[3, :3]
        line = unit(goal[3, :3] - start)
        span = min(float(np.linalg.norm(goal[3, :3] - start)), (upper + lower) * 0.999)
        bend = unit(np.array(pole) - line * (line @ pole))
        along = (span**2 + upper**2 - lower**2) / (2 * span)
        middle = start + line * along + bend * np.sqrt(upper**2 - along**2)
        hinge = np.cross(line, bend) * front
        for joint, up in ((limb[0], unit(start - middle)), (limb[1], unit(middle - start - line * span))):
            self._orient(joint, np.array([hinge, np.cross(up, hinge), up]))
        self._orient(limb[2], goal)
