"""One Character for a whole glTF file: its joints, bind matrices and morph sliders."""

from dataclasses import dataclass

import numpy as np
from panda3d.core import (
    Character,
    CharacterJoint,
    CharacterSlider,
    CharacterVertexSlider,
    JointVertexTransform,
    LMatrix4,
    PartGroup,
    TransformState,
)

from ...geometry.arrays import Array
from .. import limits
from .bind_pose import bind_space, placeholders
from .curves import Clip, same
from .document import damaged
from .transforms import from_gltf_matrices, to_panda
from .tree import NodeTree


@dataclass
class SkinBinding:
    """How one glTF skin's vertices and joint numbers map to the Character."""

    to_character: Array
    transforms: list[JointVertexTransform]
    mirrored: Array
    """For each joint, whether it draws its vertices as a mirror image."""


def choose_joints(tree: NodeTree, clips: list[Clip], named: set[int]) -> tuple[list[int], int | None]:
    """The nodes that become joints, each after its parent, and the armature: the lowest node above them all.

    The `named` ones are joints even if no skin has them.
    """
    shown = set(tree.order)
    bones = named.union(*(skin.joints for skin in tree.document.gltf.skins)) & shown
    chosen = set(bones)
    for clip in clips:
        for (index, path), track in clip.tracks.items():
            if path == "weights" or index in chosen or index not in shown:
                continue
            # Exporters key the armature and the meshes too, without moving them.
            still = len(track) == 1 and same(track[0], np.array(getattr(tree.nodes[index], path)), path)
            if not (bones and still):
                chosen.add(index)
    armature = None
    if lines := [tree.ancestors(index) for index in bones or chosen]:
        common = set(lines[0]).intersection(*lines)
        armature = next((index for index in lines[0] if index in common), None)
    for index in list(chosen):  # whatever lies between two joints is one
        line = tree.ancestors(index)
        chosen.update(line[: max((place for place, above in enumerate(line) if above in chosen), default=0)])
    limits.check(len(chosen), limits.JOINTS, "joints")
    return [index for index in tree.order if index in chosen], armature


class CharacterBuilder:
    """Builds the Character, which stands for the glTF node `node`."""

    def __init__(self, tree: NodeTree, joints: list[int], node: int | None, sliders: dict[str, float]) -> None:
        self._tree = tree
        self.node = node
        self.character = Character("Armature" if node is None else tree.name(node))
        self.character.set_transform(TransformState.make_mat(to_panda(tree.world_of(node))))
        self.from_world = np.linalg.inv(tree.world_of(node))
        self.bundle = self.character.get_bundle(0)
        self.bundle.frame_blend_flag = True
        self.skeleton = PartGroup(self.bundle, "<skeleton>")
        self.joints: dict[int, CharacterJoint] = {}
        self.above: dict[int, Array] = {}
        """For each topmost joint, the transform of the nodes between it and the Character."""
        group = PartGroup(self.bundle, "morph")
        self.sliders = {
            name: CharacterVertexSlider(CharacterSlider(group, name, rest)) for name, rest in sliders.items()
        }
        self.bindings: dict[int, SkinBinding] = {}
        self._add_joints(joints)

    def _add_joints(self, joints: list[int]) -> None:
        tree, gltf = self._tree, self._tree.document.gltf
        inverse_bind: dict[int, Array] = {}
        skins = {}
        for number, skin in enumerate(gltf.skins):
            if set(skin.joints) <= set(joints):
                skins[number] = self._fit_skin(number, inverse_bind)
        names: set[str] = set()
        for index in joints:
            name = f"{tree.name(index)}#{index}" if tree.name(index) in names else tree.name(index)
            names.add(name)
            parent = tree.parents[index] if tree.parents.get(index) in self.joints else None
            rest = tree.local[index]
            if parent is None:
                self.above[index] = tree.world_of(tree.parents.get(index)) @ self.from_world
                rest = rest @ self.above[index]
            if index not in inverse_bind:
                inverse_bind[index] = self._implied_bind(index, inverse_bind)
            self.joints[index] = self._make_joint(parent, name, rest, inverse_bind[index])
        transforms = {index: JointVertexTransform(joint) for index, joint in self.joints.items()}
        extra = 0
        for number, (to_character, wanted, unused) in skins.items():
            at_rest = to_character @ wanted @ tree.world[gltf.skins[number].joints]
            binding = self.bindings[number] = SkinBinding(to_character, [], np.linalg.det(at_rest) < 0)
            for index, matrix, idle in zip(gltf.skins[number].joints, wanted, unused, strict=True):
                transform = transforms[index]
                # A joint has one bind matrix, so a skin that wants another gets a joint of its own.
                if not idle and not _close(matrix, inverse_bind[index]):
                    limits.check(len(joints) + (extra := extra + 1), limits.JOINTS, "joints")
                    twin = self._make_joint(index, f"{self.joints[index].name}#bind{number}", np.eye(4), matrix)
                    transform = JointVertexTransform(twin)
                binding.transforms.append(transform)
        for joint in self.joints.values():  # twins stay held: Panda3D collapses a joint that a clip leaves out
            joint.clear_forced_channel()
        self.bundle.set_root_xform(LMatrix4.ident_mat())
        self.bundle.force_update()

    def _implied_bind(self, index: int, inverse_bind: dict[int, Array]) -> Array:
        """The inverse bind matrix of a joint that has none: it rests on a child that has, or else on its parent."""
        tree = self._tree
        near = (*tree.nodes[index].children, tree.parents.get(index))
        other = next((joint for joint in near if joint in inverse_bind), None)
        into = tree.world_of(self.node) if other is None else inverse_bind[other] @ tree.world[other]
        matrix: Array = into @ np.linalg.inv(tree.world[index])
        return matrix

    def _fit_skin(self, number: int, inverse_bind: dict[int, Array]) -> tuple[Array, Array, Array]:
        """Splits a skin's inverse bind matrices into one move to the Character's space, and the rest for each joint.

        Skins that differ only by where their meshes lay then share their joints. The third result marks `placeholders`.
        """
        document = self._tree.document
        skin = document.gltf.skins[number]
        matrices = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        if skin.inverse_bind_matrices is not None:
            matrices = from_gltf_matrices(document.accessor(skin.inverse_bind_matrices, 16))[: len(skin.joints)]
        if len(matrices) < len(skin.joints) or not np.linalg.det(matrices).all():
            raise damaged(f"skin {number} lacks a usable inverse bind matrix for some joint")
        unused = placeholders(self._tree, number, matrices)
        real = sorted(np.flatnonzero(~unused), key=lambda place: len(self._tree.ancestors(skin.joints[place])))
        joints = [skin.joints[place] for place in real]
        if known := [place for place in real if skin.joints[place] in inverse_bind]:
            to_character = matrices[known[0]] @ np.linalg.inv(inverse_bind[skin.joints[known[0]]])
        else:
            to_character = bind_space(self._tree, number, joints, matrices[real], self.node) @ self.from_world
        wanted = np.linalg.inv(to_character) @ matrices
        for index, matrix in zip(joints, wanted[real], strict=True):
            inverse_bind.setdefault(index, matrix)
        return to_character, wanted, unused

    def _make_joint(self, parent: int | None, name: str, rest: Array, inverse_bind: Array) -> CharacterJoint:
        """Panda3D binds a joint where it stands when it is made, but glTF's rest pose need not be its bind pose.

        So the joints above it are held at the origin, and the origin is put wherever gives it its bind pose.
        """
        origin = np.linalg.inv(inverse_bind @ rest)
        origin[:, 3] = 0, 0, 0, 1
        self.bundle.set_root_xform(to_panda(origin))
        self.bundle.force_update()
        group = self.skeleton if parent is None else self.joints[parent]
        joint = CharacterJoint(self.character, self.bundle, group, name, to_panda(rest))
        joint.apply_freeze(TransformState.make_identity())
        return joint


def _close(a: Array, b: Array) -> bool:
    return bool((abs(a - b) <= 2e-5 * np.maximum(abs(b).max(axis=1, keepdims=True), abs(b[:3, :3]).max())).all())
