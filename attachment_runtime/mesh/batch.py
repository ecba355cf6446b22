"""Draws a stand-in for the meshes under one node, for as long as the game leaves them alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from panda3d.core import BoundingSphere, ColorAttrib, Geom, LMatrix4, LPoint3, PandaNode, RenderState

from ..core.steps import Steps
from ..rig.nodes import Node
from ..rig.skeleton import Rig
from .branches import Branch, BranchMesh, Watch
from .detail import EXACT, View, Views
from .gate import Gate
from .merge import Merged
from .model_space import reads_model_space
from .stand_in import StandIn, depends_on_order

_KEPT_LEVELS = 3
_STRIKES = 3
"""A branch that changes this often in quick succession is left out, so that the rest need not be merged again."""
_CALM_SWEEPS = 10
_MAX_NODES = 4096
"""With more, as under a whole level, looking for changes would cost more than culling saves."""
_SAVED_DRAW_CALLS = 2
_SKINNED_TRIANGLES, _RIGID_TRIANGLES = 300, 5000
"""Below these, neither merging nor a level of detail repays the gate."""


@dataclass
class BatchSettings:
    """What all the batches of one subsystem share."""

    merging: bool
    views: Views
    on_changed: Callable[[Batch], object]
    on_level_wanted: Callable[[Batch], object]
    merged: MutableMapping[object, Merged] = field(default_factory=WeakValueDictionary)


class Batch:
    """For the children of `parent`, which is a rig's space or any node that the runtime owns."""

    def __init__(self, parent: Node, rig: Rig | None, settings: BatchSettings) -> None:
        self.parent, self._rig, self._settings = parent, rig, settings
        self.meshes: list[BranchMesh] = []
        """Those that the gate holds. There are none while a stand-in would be out of date."""
        self.wanted: int | None = None
        """The level to build next."""
        self.strikes: Counter[PandaNode] = Counter()
        """How often each branch has changed of late."""
        self._gate: Gate | None = None
        self._tops: set[Node] = set()
        self._watch: Watch | None = None
        self._levels: dict[int, StandIn | None] = {}
        self._bound: dict[Merged, Geom] = {}
        self._shown: StandIn | None = None
        self._frame, self._finest, self._finest_before = -1, 0, 0
        self._state: RenderState | None = None
        self._in_any_order, self._shaded = True, False

    def holds(self, node: Node) -> bool:
        return any(top.is_ancestor_of(node) for top in self._tops)

    def plan(self) -> None:
        """Put a gate round whatever a stand-in can be made for. Call `release` first."""
        parent = self.parent
        if parent.count_num_descendants() > _MAX_NODES or Gate.stands_in(parent):
            return
        calm = (top for top in parent.children if self.strikes[top.node()] < _STRIKES)
        branches = [branch for top in calm if (branch := Branch.at(top, self._rig))]
        meshes = [mesh for branch in branches for mesh in branch.meshes]
        if self._pays(meshes):
            self.meshes, self._tops = meshes, {branch.top for branch in branches}
            self._state, self._shaded = None, reads_model_space(parent.get_net_state())
            self._gate = Gate(parent, self._tops, self._replaces)
            self._sphere = _sphere_round(parent)  # which also renews stale bounds, and so the stamps
            self._watch = Watch(branches, self._gate)

    def release(self) -> None:
        """Take the gate away. What was bound to the joints is kept, since a change seldom concerns it all."""
        self._forget()
        if self._gate is not None:
            self._gate.remove()
        self._gate, self._tops = None, set()

    def remove(self) -> None:
        self.release()
        self._bound = {}

    def level_for(self, view: View, to_camera: LMatrix4) -> int:
        return view.level(to_camera, *(self._rig.sphere if self._rig else self._sphere))

    def build(self) -> Steps[None]:
        """Make the stand-in for the level that is wanted. Drop these steps if the batch is planned again."""
        level, self.wanted = self.wanted, None
        if level is None or level in self._levels or not self.meshes:
            return
        stand_in, settings, levels = StandIn(self._rig, self._shaded), self._settings, self._levels
        tolerance = 0.0 if level == EXACT else 2.0**level
        yield from stand_in.build(self.meshes, tolerance, settings.merging, settings.merged, self._bound)
        if levels is self._levels and self._unchanged():
            levels[level] = stand_in if stand_in.saves_work else None
            for unlikely in sorted(levels, key=lambda other: abs(other - level))[_KEPT_LEVELS:]:
                del levels[unlikely]
            self._bound = {key: geom for kept in levels.values() if kept for key, geom in kept.geoms.items()}
            for garment in self._rig.vertices.values() if self._rig else ():
                for data in garment:  # Panda3D keeps a skinned copy of what it has drawn or measured
                    data.clear_animated_vertices()

    def calm_down(self) -> bool:
        """Called now and then. Returns whether a branch that was left out is due another chance."""
        due = [node for node, strikes in self.strikes.items() if strikes == _STRIKES]
        self.strikes -= Counter([*self.strikes, *due * _STRIKES])
        return bool(due)

    def _pays(self, meshes: list[BranchMesh]) -> bool:
        known = [mesh for mesh in meshes if mesh.info]
        whole = (mesh.state.compose(state) for mesh in known for state in mesh.copy.get_geom_states())
        states = [state.remove_attrib(ColorAttrib) for state in whole]  # a stand-in has dyes in its vertices
        if self._settings.merging and len(states) - len(set(states)) >= _SAVED_DRAW_CALLS:
            return True
        heavy = _RIGID_TRIANGLES if self._rig is None else _SKINNED_TRIANGLES
        return bool(self._settings.views.pixels) and sum(m.info.triangles for m in known if m.info) >= heavy

    def _forget(self) -> None:
        self._show(None)
        self.meshes, self._levels, self.wanted, self._watch = [], {}, None, None

    def _unchanged(self) -> bool:
        if self._watch is None:
            return False
        if self._watch.unchanged():
            return True
        for top in self._watch.suspects():
            self.strikes[top] += _CALM_SWEEPS if self.strikes[top] == _STRIKES - 1 else 1
        self._forget()
        self._settings.on_changed(self)
        return False

    def _replaces(self, data: Any, traverser: Any) -> bool:
        """Whether the camera that has come to the gate gets a stand-in, which is then put in the gate's scene."""
        if not self._unchanged():
            return False
        path, view = data.node_path, self._settings.views.culling(traverser.get_scene())
        if (state := view.state.compose(path.get_net_state())) != self._state:
            self._state, self._in_any_order = state, not depends_on_order(state)
            if reads_model_space(state) and not self._shaded:
                self._shaded, self._levels = True, {}
        if not self._in_any_order or ((key := view.tag_key) and (path.has_net_tag(key) or self._has_tag(key))):
            return False
        stand_in = self._choose(self.level_for(view, data.get_internal_transform(traverser).get_mat()))
        if stand_in is not self._shown:
            self._show(stand_in)
        return stand_in is not None

    def _has_tag(self, key: str) -> bool:
        return bool(self.parent.find(f"**/={key}"))

    def _choose(self, level: int) -> StandIn | None:
        # All cameras get the level that the most demanding one needs, so that a character is skinned only once and
        # fits its own shadow.
        if (frame := self._settings.views.frame) != self._frame:
            self._finest_before = self._finest if frame == self._frame + 1 else level
            self._frame, self._finest = frame, level
        self._finest = min(self._finest, level)
        level = min(self._finest, self._finest_before)
        if level not in self._levels:
            self.wanted = level
            self._settings.on_level_wanted(self)
            level = max((finer for finer in self._levels if finer < level), default=EXACT)
        return self._levels.get(level)

    def _show(self, stand_in: StandIn | None) -> None:
        if self._gate and self._shown:
            self._shown.follow_joints(False)
            self._gate.scene.remove_all_children()
        self._shown = stand_in
        if self._gate and stand_in:
            stand_in.follow_joints(True)
            self._gate.scene.add_child(stand_in.root)


def _sphere_round(node: Node) -> tuple[LPoint3, float]:
    """The centre and radius of what is under a node, in its own space."""
    sphere = BoundingSphere()
    for child in node.children:
        bounds: Any = child.node().get_bounds()
        sphere.extend_by(bounds)
    return (LPoint3(), 0.0) if sphere.is_empty() or sphere.is_infinite() else (LPoint3(sphere.center), sphere.radius)
