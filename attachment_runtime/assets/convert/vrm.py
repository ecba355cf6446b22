"""What a VRM file adds to glTF: the roles of its joints, and its springs. Version 0.x is read as 1.0."""

from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from .. import limits
from ..conventions import ROLES_TAG, SPRINGS_TAG, Collider, Spring
from .character import CharacterBuilder
from .document import damaged, pick
from .schema import Gltf, GltfNode, GltfScene, Index, Vec3
from .transforms import z_up

_OLD_TIP = 0.07
"""Metres. Version 0.x swings a chain's last joint too, as if its bone went on this far."""


class _VrmJoint(Struct, rename="camel"):
    node: Index
    stiffness: float = 1.0
    drag_force: float = 0.5
    gravity_power: float = 0.0
    gravity_dir: Vec3 = (0.0, -1.0, 0.0)
    hit_radius: float = 0.0


class _VrmChain(Struct, rename="camel"):
    joints: list[_VrmJoint]
    collider_groups: list[Index] = []


class _VrmShape(Struct):
    offset: Vec3 = (0.0, 0.0, 0.0)
    tail: Vec3 | None = None
    radius: float = 0.0


class _VrmCollider(Struct):
    node: Index
    shape: dict[str, _VrmShape]


class _VrmColliderGroup(Struct):
    colliders: list[Index] = []


class _VrmSprings(Struct, rename="camel"):
    springs: list[_VrmChain] = []
    colliders: list[_VrmCollider] = []
    collider_groups: list[_VrmColliderGroup] = []


class VrmAvatar:
    """The humanoid roles and spring bones of a VRM file. It is empty for any other glTF file.

    Make it before reading the node tree, since it adds a node that turns a version 0.x avatar round.
    """

    def __init__(self, gltf: Gltf) -> None:
        extensions = gltf.extensions
        if "VRM" in extensions and "VRMC_vrm" not in extensions:
            extensions = _upgraded(gltf, extensions["VRM"])
            _turn_round(gltf)
        bones = extensions.get("VRMC_vrm", {}).get("humanoid", {}).get("humanBones", {})
        self._roles = {role: bone.node for role, bone in msgspec.convert(bones, dict[str, _VrmJoint]).items()}
        self._springs = msgspec.convert(extensions.get("VRMC_springBone", {}), _VrmSprings)
        swinging = [joint for chain in self._springs.springs for joint in chain.joints]
        limits.check(len(swinging) + len(self._springs.colliders), limits.JOINTS, "spring joints and colliders")
        self.nodes = {*self._roles.values(), *(each.node for each in swinging)}
        """Those that must become joints."""
        self.nodes |= {collider.node for collider in self._springs.colliders}
        for index in self.nodes:
            pick(gltf.nodes, index, "node")

    def tag(self, armature: CharacterBuilder) -> None:
        names = {index: joint.name for index, joint in armature.joints.items()}
        if not self.nodes <= names.keys():
            raise damaged("its avatar has joints in another scene")
        roles = {role: names[node] for role, node in self._roles.items()}
        springs = [self._spring(chain, names) for chain in self._springs.springs if chain.joints[1:]]
        for tag, value in (ROLES_TAG, roles), (SPRINGS_TAG, springs):
            if value:
                armature.character.set_tag(tag, msgspec.json.encode(value).decode())

    def _spring(self, chain: _VrmChain, names: dict[int, str]) -> Spring:
        groups = [pick(self._springs.collider_groups, index, "collider group") for index in set(chain.collider_groups)]
        wanted = sorted({index for group in groups for index in group.colliders})
        colliders = [
            Collider(names[collider.node], _vector(shape.offset), _vector(shape.tail or shape.offset), shape.radius)
            for collider in (pick(self._springs.colliders, index, "collider") for index in wanted)
            for shape in collider.shape.values()
        ]
        numbers = [
            (each.stiffness, each.drag_force, each.hit_radius, *np.multiply(each.gravity_dir, each.gravity_power))
            for each in chain.joints[:-1]
        ]
        stiffness, drag, radius, *gravity = np.mean(numbers, axis=0).tolist()
        return Spring([names[each.node] for each in chain.joints], stiffness, drag, _vector(gravity), radius, colliders)


def _vector(numbers: Any) -> Vec3:
    x, y, z = (z_up(np.array(numbers, float)) + 0.0).tolist()
    return x, y, z


def _turn_round(gltf: Gltf) -> None:
    """Version 0.x faces -Z, where glTF faces +Z."""
    children = {child for node in gltf.nodes for child in node.children}
    shown = pick(gltf.scenes, gltf.scene, "scene").nodes if gltf.scenes else range(len(gltf.nodes))
    roots = dict.fromkeys([*shown, *(joint for skin in gltf.skins for joint in skin.joints)])
    gltf.nodes.append(GltfNode(name="Avatar", children=[i for i in roots if i not in children], rotation=(0, 1, 0, 0)))
    gltf.scene, gltf.scenes = 0, [GltfScene(nodes=[len(gltf.nodes) - 1])]


def _upgraded(gltf: Gltf, old: Any) -> dict[str, Any]:
    """The extension of VRM 0.x in the form of 1.0. The old vectors are Unity's, with Z reversed, and node -1 means
    none.
    """

    def mirrored(vector: Any, *signs: int) -> list[float]:
        return [vector.get(axis, 0) * sign for axis, sign in zip("xyz", signs, strict=True)]

    bones = {
        bone["bone"].replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal"): bone
        for bone in old.get("humanoid", {}).get("humanBones", [])
        if bone.get("node", -1) >= 0
    }
    for material, unity in zip(gltf.materials, old.get("materialProperties", []), strict=False):
        if str(unity.get("shader")).startswith(("VRM/MToon", "VRM/Unlit")):
            material.extensions["KHR_materials_unlit"] = {}
    motion = old.get("secondaryAnimation", {})
    colliders: list[Any] = []
    groups, springs = [], []
    for group in motion.get("colliderGroups", []):
        first = len(colliders)
        for sphere in group.get("colliders", []) if group.get("node", -1) >= 0 else ():
            shape = {**sphere, "offset": mirrored(sphere.get("offset", {}), 1, 1, -1)}
            colliders.append({"node": group["node"], "shape": {"sphere": shape}})
        groups.append({"colliders": list(range(first, len(colliders)))})
    taken: set[int] = set()
    for group in motion.get("boneGroups", []):
        joint = {**group, "stiffness": group.get("stiffiness", 1)}  # as the format spells it
        joint["gravityDir"] = mirrored(group.get("gravityDir", {"y": -1}), -1, 1, 1)  # once it is turned round
        roots = [root for root in group.get("bones", []) if root >= 0]
        for root in roots:  # all beneath it swings, and each further branch is a chain of its own
            if chain := _chain(gltf, root, roots, taken):
                joints = [{**joint, "node": node} for node in chain]
                springs.append({"joints": joints, "colliderGroups": group.get("colliderGroups", [])})
    return {
        "VRMC_vrm": {"humanoid": {"humanBones": bones}},
        "VRMC_springBone": {"springs": springs, "colliders": colliders, "colliderGroups": groups},
    }


def _chain(gltf: Gltf, index: int, branches: list[int], taken: set[int]) -> list[int]:
    """Follows first children, adds the others to `branches`, and gives the last joint a tip."""
    chain = []
    while index not in taken:
        taken.add(index)
        chain.append(index)
        node = pick(gltf.nodes, index, "node")
        if node.children:
            index, *others = node.children
            branches += others
        elif length := float(np.linalg.norm(node.translation)):
            x, y, z = (part * _OLD_TIP / length for part in node.translation)
            node.children = [len(gltf.nodes)]
            gltf.nodes.append(GltfNode(name=f"{node.name or index}_end", translation=(x, y, z)))
            taken.update(node.children)
            chain += node.children
    return chain
