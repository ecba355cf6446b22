"""Reads what a part of the scene graph draws, and how to tell later that it has changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import call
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
        self.quick_probes: list[Callable[[], object]] = []
        """Fewer, which miss only an effect on a single node, and changes to the nameless nodes of a socket."""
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
            if (joint := self._rig.joint_behind(Node.any_path(node))) is None:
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
        below = len(self.quick_probes)
        plain = all(self._read(child, state, transform, joint, hidden) for child in node.get_children())
        if self._followers == followers:
            self.probes.append(stamp := node.get_bam_modified)
            self.quick_probes[below:] = [stamp]  # most changes make bounds stale, and renewing those stamps all above
        else:  # a joint restamps what it moves, and all above that, in every frame
            own: list[Any] = [node.get_num_children, node.get_draw_show_mask, node.get_state]
            own += [node.get_transform] * (not follows)
            self.probes += own
            self.quick_probes += own if node.name else ()
        return plain


class Watch:
    """Tells which of some branches the game has changed. `probes` are further things that must stay as they are."""

    def __init__(self, branches: list[Branch], probes: list[Callable[[], object]]) -> None:
        self._branches, self._turn = branches, 0
        meshes = [mesh.original for branch in branches for mesh in branch.meshes]
        # Panda3D stamps no node when a geom's state is set, or the geom replaced.
        self._geoms = [(mesh, index) for mesh in meshes for index in range(mesh.get_num_geoms())]
        self._edits = [mesh.get_geom(index).get_modified() for mesh, index in self._geoms]
        states = [partial(mesh.get_geom_state, index) for mesh, index in self._geoms]
        one_of_each = {state().get_unique(): state for state in states}.values()
        self._all = [probe for branch in branches for probe in branch.probes] + probes + states
        self._quick = [probe for branch in branches for probe in branch.quick_probes] + probes
        self._quick += [meshes[0].get_bam_modified, *one_of_each]
        self._stamps, self._quick_stamps = list(map(call, self._all)), list(map(call, self._quick))

    def glance(self) -> bool:
        """Whether nothing was done to all the meshes, to all users of a material, or to what a node shows."""
        return list(map(call, self._quick)) == self._quick_stamps

    def inspect(self) -> bool:
        """Whether nothing at all has changed. Replacing a geom is rare enough for geoms to take turns."""
        self._turn = (self._turn + 1) % len(self._geoms)
        mesh, index = self._geoms[self._turn]
        same = list(map(call, self._all)) == self._stamps
        return same and mesh.get_geom(index).get_modified() == self._edits[self._turn]

    def suspects(self) -> list[Branch]:
        pairs = zip(self._all, self._stamps, strict=True)
        changed = [[probe() != then for probe, then in islice(pairs, len(branch.probes))] for branch in self._branches]
        return [branch for branch, probes in zip(self._branches, changed, strict=True) if any(probes)] or self._branches
