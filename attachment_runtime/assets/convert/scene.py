"""Assembles a glTF file's scene graph. docs/loading.md describes the result."""

import numpy as np
from panda3d.core import ModelNode, ModelRoot, PandaNode, TransformState

from .animation import build_animation
from .curves import sample_clips
from .document import Array, Document, damaged, pick
from .meshes import Meshes
from .rig import Binding, Rig, choose_joints, morph_targets
from .transforms import to_panda
from .tree import Tree


def build_scene(document: Document, software: bool) -> PandaNode:
    tree = Tree(document.gltf)
    clips = sample_clips(document)
    joints, armature = choose_joints(document, tree, clips)
    root, rig = ModelRoot("model"), None
    if joints or any(morph_targets(document, tree, index) for index in tree.order):
        # An Actor keeps only the Character and what is under it, so everything goes there.
        rig = Rig(document, tree, joints, armature)
        root.add_child(rig.character)
    meshes = Meshes(document, rig.sliders if rig else {}, software)
    _Assembly(document, tree, meshes, rig, rig.character if rig else root).run()
    if rig:
        for clip in clips:
            rig.character.add_child(build_animation(document, tree, rig, clip))
        rig.bundle.sort_descendants()
        rig.character.force_update()
    return root


class _Assembly:
    def __init__(self, document: Document, tree: Tree, meshes: Meshes, rig: Rig | None, top: PandaNode) -> None:
        self._document, self._tree, self._rig, self._top = document, tree, rig, top
        self._meshes = meshes
        self._built: dict[tuple[object, ...], PandaNode] = {}
        self._holders: dict[int | None, tuple[PandaNode, Array]] = {None: (top, rig.from_world if rig else np.eye(4))}
        """For each glTF node: the node that its children go under, and their transform's way into it."""

    def run(self) -> None:
        tree, rig = self._tree, self._rig
        folded = [] if rig is None or rig.armature is None else [rig.armature, *tree.ancestors(rig.armature)]
        for index in tree.order:
            binding = self._binding(index)
            node = self._node(index, binding)
            rigid = tree.nodes[index].mesh is not None and binding is None
            if binding is not None:  # glTF ignores the transform of a skinned mesh's node
                self._top.add_child(node)
            if rig and index in rig.joints:
                if rigid or (binding is None and node.has_tags()):
                    self._expose(index, node)
                continue
            holder, into = self._holder(tree.parents.get(index))
            matrix = tree.local[index] @ into
            if binding is not None or (index in folded and not rigid):
                self._holders[index] = holder, matrix
                if binding is None:
                    self._top.copy_tags(node)
                continue
            if not np.allclose(matrix, np.eye(4), rtol=0, atol=1e-9):
                node.set_transform(TransformState.make_mat(to_panda(matrix)))
            holder.add_child(node)
            self._holders[index] = node, np.eye(4)

    def _binding(self, index: int) -> Binding | None:
        source, gltf = self._tree.nodes[index], self._document.gltf
        if source.mesh is None or source.skin is None:
            return None
        pick(gltf.skins, source.skin, "skin")
        if not any(
            "JOINTS_0" in primitive.attributes for primitive in pick(gltf.meshes, source.mesh, "mesh").primitives
        ):
            return None
        if self._rig is None or source.skin not in self._rig.bindings:
            raise damaged(f'the joints of "{self._tree.name(index)}" are in another scene')
        return self._rig.bindings[source.skin]

    def _node(self, index: int, binding: Binding | None) -> PandaNode:
        tree, source = self._tree, self._tree.nodes[index]
        node: PandaNode = PandaNode(tree.name(index))
        if source.mesh is not None:
            mesh = pick(self._document.gltf.meshes, source.mesh, "mesh")
            targets = list(morph_targets(self._document, tree, index))
            mirrored = binding is None and bool(np.linalg.det(tree.world[index]) < 0)
            key = (source.mesh, id(binding), mirrored, *targets)
            if key not in self._built:
                self._built[key] = self._meshes.build(mesh.name or node.name, mesh, targets, binding, mirrored)
            node = self._built[key].make_copy()  # which shares the vertices
            node.name = source.name or mesh.name or tree.name(index)
        for key, value in source.extras.items() if isinstance(source.extras, dict) else ():
            node.set_tag(key, str(value))
        return node

    def _holder(self, index: int | None) -> tuple[PandaNode, Array]:
        if index is not None and index not in self._holders:  # a joint, which gets a node once it carries something
            assert self._rig
            self._expose(index, ModelNode(self._rig.joints[index].name))
        return self._holders[index]

    def _expose(self, index: int, node: PandaNode) -> None:
        assert self._rig
        self._top.add_child(node)
        self._rig.joints[index].add_net_transform(node)
        self._holders[index] = node, np.eye(4)
