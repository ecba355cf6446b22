"""One figure, rigged in the manner of each well-known tool, with any pose, axes, units and facing."""

import numpy as np
from panda3d.core import LMatrix4, TransformState

from attachment_runtime.rig.skeleton import Rig, SkeletonCache
from tests.support.gltf_builder import Gltf, matrix

TRUNK = {"hips": 1.0, "spine": 1.1, "chest": 1.22, "upper_chest": 1.35, "neck": 1.5, "head": 1.6}
SIDE = {  # the right one, in a T-pose that faces +Y
    "shoulder": ("upper_chest", (0.05, 0, 1.45)),
    "upper_arm": ("shoulder", (0.2, 0, 1.45)),
    "lower_arm": ("upper_arm", (0.5, 0, 1.45)),
    "hand": ("lower_arm", (0.75, 0, 1.45)),
    "index_proximal": ("hand", (0.85, 0.03, 1.45)),
    "index_intermediate": ("index_proximal", (0.89, 0.03, 1.45)),
    "little_proximal": ("hand", (0.85, -0.03, 1.45)),
    "upper_leg": ("hips", (0.1, 0, 0.95)),
    "lower_leg": ("upper_leg", (0.1, 0, 0.5)),
    "foot": ("lower_leg", (0.1, 0, 0.08)),
    "toes": ("foot", (0.1, 0.12, 0.02)),
}
STYLES = {
    "mixamo": (
        "Hips Spine Spine1 Spine2 Neck Head",
        "Shoulder Arm ForeArm Hand HandIndex1 HandIndex2 HandPinky1 UpLeg Leg Foot ToeBase",
        "{Side}{name}",
    ),
    "unreal": (
        "pelvis spine_01 spine_02 spine_03 neck_01 head",
        "clavicle upperarm lowerarm hand index_01 index_02 pinky_01 thigh calf foot ball",
        "{name}_{s}",
    ),
    "rigify": (
        "spine spine.001 spine.002 spine.003 spine.004 spine.006",
        "shoulder upper_arm forearm hand f_index.01 f_index.02 f_pinky.01 thigh shin foot toe",
        "{name}.{S}",
    ),
    "vroid": (
        "C_Hips C_Spine C_Chest C_UpperChest C_Neck C_Head",
        "Shoulder UpperArm LowerArm Hand Index1 Index2 Little1 UpperLeg LowerLeg Foot ToeBase",
        "{S}_{name}",
    ),
    "nameless": ("a b c d e f", "g h i k m n o p q t u", "{name}{s}{s}"),
}


class Figure:
    """`names` and `places` are by role. `droop` lowers the arms from a T-pose, and `arms` and `legs` lengthen them."""

    def __init__(self, style, prefix="", droop=0, arms=1, legs=1, size=1, heading=0, units=1, seed=None):
        trunk, side_names, pattern = STYLES[style]
        self.names = {role: prefix + name for role, name in zip(TRUNK, trunk.split(), strict=True)}
        self.parents = dict(zip(TRUNK, (None, *TRUNK), strict=False))
        places = {role: np.array([0, 0, height]) for role, height in TRUNK.items()}
        self.turns = dict.fromkeys(TRUNK, np.eye(4))
        for side, sign in ("left", -1), ("right", 1):
            for (part, (parent, place)), name in zip(SIDE.items(), side_names.split(), strict=True):
                role, place, turn = f"{side}_{part}", np.array(place) * (sign, 1, 1), np.eye(4)
                spelt = pattern.format(name=name, Side=side.title(), s=side[0], S=side[0].upper())
                self.names[role] = prefix + spelt
                self.parents[role] = parent if parent in TRUNK else f"{side}_{parent}"
                if abs(place[0]) >= 0.2:
                    pivot, turn = np.array([0.2 * sign, 0, 1.45]), matrix(hpr=(0, 0, droop * sign))
                    place = pivot + (place - pivot) * (arms, 1, 1) @ turn[:3, :3]
                elif place[2] < 0.9:
                    place[2] -= (0.95 - max(place[2], 0.08)) * (legs - 1)
                places[role], self.turns[role] = place, turn
        self.facing = matrix(hpr=(heading, 0, 0))
        self.places = {
            role: np.add(place, (0, 0, 0.87 * (legs - 1))) * size @ self.facing[:3, :3]
            for role, place in places.items()
        }
        chance = np.random.default_rng(seed)
        self.units, self.size = units, size
        self.world = {
            role: matrix(place, (0, 0, 0) if seed is None else chance.uniform(-180, 180, 3), units)
            for role, place in self.places.items()
        }

    def gltf(self):
        joints = {}
        for role, world in self.world.items():
            joints[self.names[role]] = self.names.get(self.parents[role]), *self._local(role, world, self.world)
        return Gltf().rig(joints, scale=self.units)

    def body(self):
        return self.gltf().box("Torso", 0.2, at=self.places["chest"], weights=self.names["chest"])

    def posed(self, bends, step=(0, 0, 0)):
        """Each joint's matrix, when `bends` ({role: hpr}, in the axes of a figure that faces +Y) bend the T-pose."""
        turned, world = {None: np.eye(4)}, {}
        for role, rest in self.world.items():
            parent = self.parents[role]
            turned[role] = matrix(hpr=bends.get(role, (0, 0, 0))) @ turned[parent]
            world[role] = rest @ self.facing.T @ self.turns[role].T @ turned[role] @ self.facing
            if parent is None:
                world[role][3, :3] = self.places[role] + step @ self.facing[:3, :3]
            else:
                world[role][3] = rest[3] @ np.linalg.inv(self.world[parent]) @ world[parent]
        return world

    def tracks(self, *poses):
        """For `Gltf.animation`."""
        keys = {role: [self._local(role, pose[role], pose) for pose in poses] for role in self.world}
        return {
            self.names[role]: {"pos": [k[0] for k in key], "hpr": [k[1] for k in key]} for role, key in keys.items()
        }

    def _local(self, role, world, pose):
        above = pose.get(self.parents[role], matrix(scale=self.units))
        local = TransformState.make_mat(LMatrix4(*(world @ np.linalg.inv(above)).flat))
        return tuple(local.pos), tuple(local.hpr)


def rig_of(model):
    return Rig(model.find("**/+Character"), SkeletonCache())
