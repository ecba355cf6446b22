"""Assembles a glTF file's scene graph. docs/loading.md describes the result."""

import numpy as np
from panda3d.core import ModelNode, ModelRoot, PandaNode, TransformState

from ...geometry.arrays import Array
from ..conventions import HIDDEN_SCALE, WARNINGS_TAG
from .animation import build_animation
from .character import CharacterBuilder, SkinBinding, choose_joints
from .curves import sample_clips
from .document import Document, damaged, pick
from .images import Images
from .meshes import Meshes
from .morphs import Morphs
from .transforms import to_panda
from .tree import NodeTree
from .vrm import VrmAvatar

_WARNINGS = 8
_SMALLEST_SCALE = 0.005
"""Panda3D cannot invert a tiny scale, such as quantised meshes have, so one under this goes into the vertices."""


def build_scene(document: Document, images: Images) -> PandaNode:
    """The whole model: its nodes and meshes, and its Character and animations if it has any."""
    avatar = VrmAvatar(document)
    tree = NodeTree(document)
    clips = sample_clips(document)
    joints, top = choose_joints(tree, clips, avatar.nodes)
    morphs = Morphs(tree, clips)
    root, armature = ModelRoot("model"), None
    if joints or morphs.defaults:
        # An Actor keeps only the Character and what is under it, so everything goes there.
        armature = CharacterBuilder(tree, joints, top, morphs.defaults)
        root.add_child(armature.character)
    _SceneBuilder(tree, images, morphs, armature, armature.character if armature else root).run()
    if armature:
        avatar.tag(tree, armature)
        for clip in clips:
            armature.character.add_child(build_animation(tree, armature, clip, morphs.tracks[clip.name]))
        armature.bundle.sort_descendants()
        armature.character.force_update()
    if warnings := list(document.warnings):
        more = [f"And {len(warnings) - _WARNINGS} more."] if warnings[_WARNINGS:] else []
        root.set_tag(WARNINGS_TAG, " ".join(warnings[:_WARNINGS] + more))
    return root


class _SceneBuilder:
    """Makes a Panda3D node for each glTF node that needs one, and puts it under its parent or its joint."""

    def __init__(
        self, tree: NodeTree, images: Images, morphs: Morphs, armature: CharacterBuilder | None, top: PandaNode
    ) -> None:
        self._tree, self._morphs, self._armature, self._top = tree, morphs, armature, top
        self._meshes = Meshes(tree, armature.sliders if armature else {}, images)
        self._parents: dict[int | None, tuple[PandaNode, Array]] = {
            None: (top, armature.from_world if armature else np.eye(4))
        }
        """For each glTF node: the node that its children go under, and their transform's way into it."""

    def run(self) -> None:
        tree, armature = self._tree, self._armature
        folded = [] if armature is None or armature.node is None else [armature.node, *tree.ancestors(armature.node)]
        for index in tree.order:
            binding = self._binding(index)
            rigid = tree.nodes[index].mesh is not None and binding is None
            scale = self._baked_scale(index) if rigid and not (armature and index in armature.joints) else 1.0
            node = self._node(index, binding, scale)
            if binding is not None:  # glTF ignores the transform of a skinned mesh's node
                self._top.add_child(node)
            if armature and index in armature.joints:
                if rigid or (binding is None and node.has_tags()):
                    self._expose(index, node)
                continue
            parent, into = self._parent(tree.parents.get(index))
            matrix = tree.local[index] @ into
            if binding is not None or (index in folded and not rigid):
                self._parents[index] = parent, matrix
                if binding is None:
                    self._top.copy_tags(node)
                continue
            baked = np.diag([scale, scale, scale, 1])
            matrix = np.linalg.inv(baked) @ matrix
            if not np.allclose(matrix, np.eye(4), rtol=0, atol=1e-9):
                node.set_transform(TransformState.make_mat(to_panda(matrix)))
            parent.add_child(node)
            self._parents[index] = node, baked

    def _baked_scale(self, index: int) -> float:
        scales = np.linalg.norm(self._tree.local[index, :3, :3], axis=1)
        hidden = np.isclose(scales, HIDDEN_SCALE, rtol=1e-9, atol=0).any()
        return 1.0 if hidden or not 0 < scales.max() < _SMALLEST_SCALE else float(scales.max())

    def _binding(self, index: int) -> SkinBinding | None:
        source, gltf = self._tree.nodes[index], self._tree.document.gltf
        if source.mesh is None or source.skin is None:
            return None
        pick(gltf.skins, source.skin, "skin")
        mesh = pick(gltf.meshes, source.mesh, "mesh")
        if not any("JOINTS_0" in primitive.attributes for primitive in mesh.primitives):
            return None
        if self._armature is None or source.skin not in self._armature.bindings:
            raise damaged(f'the joints of "{self._tree.name(index)}" are in another scene')
        return self._armature.bindings[source.skin]

    def _node(self, index: int, binding: SkinBinding | None, scale: float) -> PandaNode:
        tree, source = self._tree, self._tree.nodes[index]
        node: PandaNode = PandaNode(tree.name(index))
        if source.mesh is not None:
            node = self._meshes.node(index, self._morphs.sliders[index], binding, scale)
            node.name = source.name or tree.document.gltf.meshes[source.mesh].name or tree.name(index)
        for key, value in source.extras.items() if isinstance(source.extras, dict) else ():
            node.set_tag(key, str(value))
        return node

    def _parent(self, index: int | None) -> tuple[PandaNode, Array]:
        if index is not None and index not in self._parents:  # a joint, which gets a node once it carries something
            assert self._armature
            self._expose(index, ModelNode(self._armature.joints[index].name))
        return self._parents[index]

    def _expose(self, index: int, node: PandaNode) -> None:
        """Make a node follow a joint, and hold that joint's children."""
        assert self._armature
        self._top.add_child(node)
        self._armature.joints[index].add_net_transform(node)
        self._parents[index] = node, np.eye(4)
