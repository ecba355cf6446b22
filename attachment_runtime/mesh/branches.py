"""Reads what a part of the scene graph draws, and how to tell later that it has changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from panda3d.core import (
    AnimBundleNode,
    GeomNode,
    LightLensNode,
    LightNode,
    ModelNode,
    ModelRoot,
    PandaNode,
    RenderState,
    TransformState,
)

from ..assets.mesh_info import MeshInfo
from ..rig.nodes import FOLLOWS_JOINT, MOUNTED, Node
from ..rig.skeleton import Rig

_PLAIN = {PandaNode, GeomNode, ModelNode, ModelRoot, AnimBundleNode}
_OVERALL = PandaNode.get_overall_bit()


@dataclass(eq=False, slots=True)
class BranchMesh:
    """A mesh as it is drawn, relative to the joint that carries it or else to the branch's parent."""

    original: GeomNode
    copy: GeomNode
    """As it was when the branch was read."""
    info: MeshInfo | None
    state: RenderState
    transform: TransformState
    joint: int | None


class Branch:
    """A node and all below it. Unless it is `plain`, it draws something that only the node itself can."""

    def __init__(self, top: Node, rig: Rig | None) -> None:
        self.top, self._rig = top, rig
        self.meshes: list[BranchMesh] = []
        self.probes: list[Callable[[], object]] = []
        """Each gives something else once the game has changed the branch, but for the geoms in its meshes."""
        self._followers = 0
        plain = self._read(top.node(), RenderState.make_empty(), TransformState.make_identity(), None, False)
        ours = top.has_tag(MOUNTED) or all(mesh.info for mesh in self.meshes)
        self.plain = plain and ours and bool(self.meshes)

    def _read(
        self, node: PandaNode, state: RenderState, transform: TransformState, joint: int | None, hidden: bool
    ) -> bool:
        if mask := node.draw_control_mask:
            if mask != _OVERALL or not node.is_overall_hidden():  # it shows to some cameras only
                return False
            hidden = True
        if not (hidden or type(node) in _PLAIN or isinstance(node, LightNode | LightLensNode)):
            return False
        effects = node.get_effects()
        followers = self._followers
        if follows := node.has_effect(FOLLOWS_JOINT) and len(effects) == 1:
            if self._rig is None or joint is not None or not transform.is_identity():
                return False
            if (joint := self._rig.joint_behind(Node(node))) is None:
                return False
            self._followers += 1
        elif effects.is_empty():
            transform = transform.compose(node.get_transform())
        else:
            return False
        state = state.compose(node.get_state())
        if isinstance(node, GeomNode) and not hidden:
            self.probes.append(node.get_num_geoms)
            if node.get_num_geoms():
                copy: Any = node.make_copy()
                self.meshes.append(BranchMesh(node, copy, MeshInfo.of(node), state, transform, joint))
        plain = all(self._read(child, state, transform, joint, hidden) for child in node.get_children())
        if self._followers == followers:
            self.probes.append(node.get_bam_modified)
        else:  # a joint restamps what it moves, and all above that, in every frame
            self.probes += [*moving_probes(node), *[node.get_transform] * (not follows)]
        return plain


def moving_probes(node: PandaNode) -> list[Callable[[], object]]:
    return [node.get_num_children, node.get_draw_show_mask, node.get_state]


def geom_probes(branches: list[Branch]) -> tuple[list[GeomNode], list[int]]:
    """Each geom of some branches, as its node and its index. Panda3D does not stamp a change to these."""
    meshes = [mesh.original for branch in branches for mesh in branch.meshes]
    geoms = [(mesh, index) for mesh in meshes for index in range(mesh.get_num_geoms())]
    return [mesh for mesh, _ in geoms], [index for _, index in geoms]
