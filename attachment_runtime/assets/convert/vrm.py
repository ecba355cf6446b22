"""What a VRM file adds to glTF: the roles of its joints, springs and constraints. Version 0.x is read as 1.0."""

from collections.abc import Container
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import Struct

from .. import limits
from ..conventions import CONSTRAINTS_TAG, ROLES_TAG, SPRINGS_TAG, Collider, Spring
from .character import CharacterBuilder
from .constraints import NodeConstraints
from .document import Document, damaged, pick
from .schema import Gltf, GltfNode, GltfScene, Vec3
from .transforms import z_up
from .tree import NodeTree

T = TypeVar("T")

_OLD_TIP = 0.07
"""Metres. Version 0.x swings a chain's last joint too, as if its bone went on this far."""


class _VrmJoint(Struct, rename="camel"):
    node: int
    stiffness: float = 1.0
    drag_force: float = 0.5
    gravity_power: float = 0.0
    gravity_dir: Vec3 = (0.0, -1.0, 0.0)
    hit_radius: float = 0.0


class _VrmChain(Struct, rename="camel"):
    joints: list[_VrmJoint]
    collider_groups: list[int] = []
    center: int = -1


class _VrmShape(Struct):
    offset: Vec3 = (0.0, 0.0, 0.0)
    tail: Vec3 | None = None
    radius: float = 0.0


class _VrmCollider(Struct):
    node: int = -1
    shape: dict[str, _VrmShape] = {}


class _VrmColliderGroup(Struct):
    colliders: list[int] = []


class _VrmSprings(Struct, rename="camel"):
    springs: list[_VrmChain] = []
    colliders: list[_VrmCollider] = []
    collider_groups: list[_VrmColliderGroup] = []


class VrmAvatar:
    """The humanoid roles, spring bones and constraints of a VRM file. It is empty for any other glTF file.

    Make it before reading the node tree, since it adds a node that turns a version 0.x avatar round.
    """

    def __init__(self, document: Document) -> None:
        self._document, gltf = document, document.gltf
        extensions = gltf.extensions
        if "VRM" in extensions and "VRMC_vrm" not in extensions:
            extensions = _upgraded(document, extensions["VRM"])
            _turn_round(gltf)
        bones = extensions.get("VRMC_vrm", {}).get("humanoid", {}).get("humanBones", {})
        self._roles = {role: bone.node for role, bone in msgspec.convert(bones, dict[str, _VrmJoint]).items()}
        for index in self._roles.values():
            pick(gltf.nodes, index, "node")
        self._springs = msgspec.convert(extensions.get("VRMC_springBone", {}), _VrmSprings)
        self._constraints = NodeConstraints(document)
        swinging = [joint.node for chain in self._springs.springs for joint in chain.joints]
        colliding = [collider.node for collider in self._springs.colliders]
        limits.check(len(swinging) + len(colliding), limits.JOINTS, "spring joints and colliders")
        self.nodes = {*self._roles.values(), *swinging, *colliding, *self._constraints.nodes}
        """Those that must become joints, if they are there."""

    def tag(self, tree: NodeTree, armature: CharacterBuilder) -> None:
        names = {index: joint.name for index, joint in armature.joints.items()}
        if not names.keys() >= set(self._roles.values()):
            raise damaged("its avatar has joints in another scene")
        roles = {role: names[node] for role, node in self._roles.items()}
        for chain in self._springs.springs:
            chain.joints = [each for each in chain.joints if _is_there(self._document, "node", each.node, names)]
        springs = [self._spring(chain, tree, names) for chain in self._springs.springs if chain.joints[1:]]
        constraints = self._constraints.in_order(tree, names)
        for tag, value in (ROLES_TAG, roles), (SPRINGS_TAG, springs), (CONSTRAINTS_TAG, constraints):
            if value:
                armature.character.set_tag(tag, msgspec.json.encode(value).decode())

    def _spring(self, chain: _VrmChain, tree: NodeTree, names: dict[int, str]) -> Spring:
        def those(indices: list[int], items: list[T], what: str) -> list[T]:
            return [items[i] for i in sorted(set(indices)) if _is_there(self._document, what, i, range(len(items)))]

        groups = those(chain.collider_groups, self._springs.collider_groups, "collider group")
        wanted = [index for group in groups for index in group.colliders]
        colliders = [
            Collider(names[collider.node], _vector(shape.offset), _vector(shape.tail or shape.offset), shape.radius)
            for collider in those(wanted, self._springs.colliders, "collider")
            if _is_there(self._document, "a collider on node", collider.node, names)
            for shape in collider.shape.values()
        ]
        center = None
        if chain.center >= 0 and _is_there(self._document, "node", chain.center, range(len(tree.nodes))):
            # A node that is not a joint moves with the nearest one above it.
            center = next((names[node] for node in (chain.center, *tree.ancestors(chain.center)) if node in names), "")
        numbers = [
            (each.stiffness, each.drag_force, each.hit_radius, *np.multiply(each.gravity_dir, each.gravity_power))
            for each in chain.joints[:-1]
        ]
        stiffness, drag, radius, *gravity = np.mean(numbers, axis=0).tolist()
        joints = [names[each.node] for each in chain.joints]
        return Spring(joints, stiffness, drag, _vector(gravity), radius, colliders, center)


def _is_there(document: Document, what: str, index: int, present: Container[int]) -> bool:
    if index not in present:
        document.warn(f"its springs do without {what} {index}, which is not there.")
    return index in present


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


def _upgraded(document: Document, old: Any) -> dict[str, Any]:
    """The extension of VRM 0.x in the form of 1.0. The old vectors are Unity's, with Z reversed, and node -1 means
    none.
    """

    def mirrored(vector: Any, *signs: int) -> list[float]:
        return [vector.get(axis, 0) * sign for axis, sign in zip("xyz", signs, strict=True)]

    gltf = document.gltf
    nodes = range(len(gltf.nodes))  # before any is added

    def is_node(index: int) -> bool:
        return index >= 0 and _is_there(document, "node", index, nodes)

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
        for sphere in group.get("colliders", []) if is_node(group.get("node", -1)) else ():
            shape = {**sphere, "offset": mirrored(sphere.get("offset", {}), 1, 1, -1)}
            colliders.append({"node": group["node"], "shape": {"sphere": shape}})
        groups.append({"colliders": list(range(first, len(colliders)))})
    taken: set[int] = set()
    for group in motion.get("boneGroups", []):
        joint = {**group, "stiffness": group.get("stiffiness", 1)}  # as the format spells it
        joint["gravityDir"] = mirrored(group.get("gravityDir", {"y": -1}), -1, 1, 1)  # once it is turned round
        roots = list(filter(is_node, group.get("bones", [])))
        for root in roots:  # all beneath it swings, and each further branch is a chain of its own
            if chain := _chain(gltf, root, roots, taken):
                joints = [{**joint, "node": node} for node in chain]
                springs.append({**group, "joints": joints})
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
