"""Reads what a part of the scene graph draws, and tells later whether that has changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from operator import call
from typing import Any

from panda3d.core import (
    AnimBundleNode,
    Geom,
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
from .gate import GATE_BIT, Gate
from .morphs import MorphWatch, MorphWeights

_PLAIN = {PandaNode, GeomNode, ModelNode, ModelRoot, AnimBundleNode}
_OVERALL = PandaNode.get_overall_bit()

Probe = tuple[Callable[[Any], object], object]
"""A getter and its argument. It gives something else once the game has made some change."""


@dataclass(eq=False, slots=True)
class BranchMesh:
    """A mesh as it is drawn, relative to the joint that carries it or else to the branch's parent."""

    copy: GeomNode
    """As it was when the branch was read."""
    info: MeshInfo | None
    state: RenderState
    transform: TransformState
    joint: int | None
    weights: MorphWeights | None
    """None while its morph targets are moving."""


class Branch:
    """A node and all below it."""

    def __init__(self, top: Node, rig: Rig | None) -> None:
        self.top, self._rig = top, rig
        self.meshes: list[BranchMesh] = []
        self.probes: list[Probe] = []
        self._followers = 0

    @staticmethod
    def at(top: Node, rig: Rig | None) -> Branch | None:
        """None if a stand-in cannot draw all that it does, or if it is the game's own."""
        node, mounted = top.node(), top.has_tag(MOUNTED)
        if not (mounted or node.is_geom_node() or node.get_num_children()) or top.get_sort():
            return None
        branch = Branch(top, rig)
        plain = branch._read(node, RenderState.make_empty(), TransformState.make_identity(), None, False)
        return branch if plain and (mounted or (branch.meshes and all(mesh.info for mesh in branch.meshes))) else None

    def _read(
        self, node: PandaNode, state: RenderState, transform: TransformState, joint: int | None, hidden: bool
    ) -> bool:
        if mask := node.draw_control_mask & (node.draw_show_mask | ~GATE_BIT):
            if mask != _OVERALL or not node.is_overall_hidden():  # it shows to some cameras only
                return False
            hidden = True
        if not (hidden or type(node) in _PLAIN or isinstance(node, LightNode | LightLensNode)):
            return False
        effects, followers, meshes = node.get_effects(), self._followers, len(self.meshes)
        if follows := node.has_effect(FOLLOWS_JOINT) and len(effects) == 1:
            if self._rig is None or joint is not None or not transform.is_identity():
                return False
            if (joint := self._rig.joint_behind(Node.any_path(node))) is None:
                return False
            self._followers += 1
        elif effects.is_empty():
            transform = transform.compose(node.get_transform())
        else:
            return False
        state = state.compose(node.get_state())
        if isinstance(node, GeomNode) and not hidden and node.get_num_geoms():
            self._read_mesh(node, state, transform, joint)
        children, probes = node.get_children(), len(self.probes)
        if not all(self._read(child, state, transform, joint, hidden) for child in children):
            return False
        if self._followers > followers:  # a joint restamps what it moves, and all above that, in every frame
            self.probes += [(_outline, node)] + [(PandaNode.get_transform, node)] * (not follows)
        else:
            if len(self.meshes) == meshes:  # any change that could make it draw stales its bounds, which stamps it
                del self.probes[probes:]
            self.probes.append((PandaNode.get_bam_modified, node))
        return True

    def _read_mesh(self, node: GeomNode, state: RenderState, transform: TransformState, joint: int | None) -> None:
        copy: Any = node.make_copy()
        info, morphs = MeshInfo.of(node), MorphWatch.of(node)
        self.meshes.append(BranchMesh(copy, info, state, transform, joint, morphs() if morphs else ()))
        # Panda3D stamps no node when a geom's state is set, or when the game writes to a geom that it has kept.
        self.probes.append((GeomNode.get_geom_states, node))
        self.probes += [(_contents, geom) for geom in node.get_geoms() if not (info and geom in info.rigid_geoms)]
        if morphs:
            self.probes.append((call, morphs))


def _outline(node: PandaNode) -> object:
    return node.get_num_children(), node.get_state(), node.get_effects(), node.draw_show_mask, node.draw_control_mask


def _contents(geom: Geom) -> object:
    return geom.get_num_primitives(), geom.get_modified(), geom.get_vertex_data().get_modified()


class Watch:
    """Tells whether the game has changed some branches, or the gate round them."""

    def __init__(self, branches: list[Branch], gate: Gate) -> None:
        probes: list[Probe] = [probe for branch in branches for probe in branch.probes]
        probes += [(Gate.layout, gate), *((PandaNode.get_bam_modified, marker) for marker in gate.markers)]
        self._tops = [branch.top.node() for branch in branches for _ in branch.probes]
        self._getters, self._subjects = zip(*probes, strict=True)
        self._stamps = self._read()

    def unchanged(self) -> bool:
        return self._read() == self._stamps

    def suspects(self) -> set[PandaNode]:
        """The tops of the branches that have changed, or of all if it was the gate."""
        probes = zip(self._tops, self._subjects, self._read(), self._stamps, strict=False)
        changed = [(top, subject) for top, subject, now, then in probes if now != then]
        # A morph watch backs off by itself, and for one mesh alone.
        return {top for top, subject in changed if not isinstance(subject, MorphWatch)} if changed else set(self._tops)

    def _read(self) -> list[object]:
        return list(map(call, self._getters, self._subjects))
