"""The node hierarchy of a glTF file, in its rest pose."""

import numpy as np

from ...geometry.arrays import Array
from .. import limits
from ..conventions import HIDDEN_SCALE
from .document import Document, damaged, pick
from .schema import Gltf
from .transforms import from_gltf_matrices, from_gltf_parts


class NodeTree:
    """Each node's parent and its `local` and `world` matrices. Cycles and shared children are refused."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.nodes = nodes = document.gltf.nodes
        self.parents: dict[int, int] = {}
        for index, node in enumerate(nodes):
            for child in node.children:
                pick(nodes, child, "node")
                if child in self.parents:
                    raise damaged(f"node {child} has two parents")
                self.parents[child] = index
        self.local = from_gltf_parts(
            np.array([node.translation for node in nodes]).reshape(-1, 3),
            np.array([node.rotation for node in nodes]).reshape(-1, 4),
            np.array([node.scale for node in nodes]).reshape(-1, 3),
        )
        self.world = self.local.copy()
        self.order: list[int] = []
        """The nodes of the scene that is shown, each after its parent."""
        stack = [(root, 0) for root in reversed(self._roots(document.gltf))]
        while stack:
            index, depth = stack.pop()
            limits.check(depth, limits.DEPTH, "levels of nodes or more")
            if nodes[index].matrix is not None:
                matrix = self.local[index] = from_gltf_matrices(np.array(nodes[index].matrix))[0]
                if not matrix[:3, :3].any():
                    self.local[index, :3, :3] = np.eye(3) * HIDDEN_SCALE
            self.world[index] = self.local[index] @ self.world_of(self.parents.get(index))
            self.order.append(index)
            stack += [(child, depth + 1) for child in reversed(nodes[index].children)]
        if not (abs(self.world) < 1e18).all():
            raise damaged("a node's transform is too large to draw")

    def name(self, index: int) -> str:
        return self.nodes[index].name or f"bone{index}"  # as panda3d-gltf names joints, so that garments match

    def world_of(self, index: int | None) -> Array:
        return np.eye(4) if index is None else self.world[index]

    def ancestors(self, index: int) -> list[int]:
        """Nearest first."""
        found: list[int] = []
        while index in self.parents:
            index = self.parents[index]
            found.append(index)
            if len(found) > limits.DEPTH:
                if index in found[:-1]:
                    raise damaged(f"node {index} is its own ancestor")
                limits.check(len(found), limits.DEPTH, "levels of nodes or more")
        return found

    def _roots(self, gltf: Gltf) -> list[int]:
        """The tops of the default scene, and of any skeleton that a skin keeps outside every scene."""
        shown = pick(gltf.scenes, gltf.scene, "scene").nodes if gltf.scenes else list(range(len(self.nodes)))
        joints = dict.fromkeys(joint for skin in gltf.skins for joint in skin.joints)
        elsewhere = {root for scene in gltf.scenes for root in scene.nodes} - set(shown)
        tops: dict[int, None] = {}
        for index in [*shown, *joints]:
            pick(self.nodes, index, "node")
            tops[[index, *self.ancestors(index)][-1]] = None
        return [top for top in tops if top not in elsewhere]
