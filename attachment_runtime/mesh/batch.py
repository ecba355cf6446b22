"""Draws a stand-in for the meshes under one node, for as long as the game leaves them alone.

The meshes stay in the scene graph, where searches, collisions and edits reach them. They are moved under a gate, which
only keeps them from being drawn. The stand-in is the private scene of a RigidBodyCombiner beside the gate: it inherits
what they inherit, and nothing but drawing can reach it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Any
from weakref import WeakValueDictionary

from panda3d.core import (
    BoundingSphere,
    ColorAttrib,
    Geom,
    GeomNode,
    GeomVertexData,
    LMatrix4,
    LPoint3,
    PandaNode,
    RenderState,
    RigidBodyCombiner,
)

from ..core.steps import Steps, finish
from ..rig.fitting import SKINS
from ..rig.nodes import Node, callback_node, kept_node
from ..rig.rough import refine, rough_level
from ..rig.skeleton import Rig
from .branches import Branch, BranchMesh, Watch
from .detail import EXACT, View, Views
from .merge import Merged
from .stand_in import StandIn, depends_on_order

_KEPT_LEVELS = 3
_STRIKES = 3
"""A branch that changes this often in quick succession is left out, so that the rest need not be merged again."""
_CALM_SWEEPS = 10
_MAX_NODES = 4096
"""With more, as under a whole level, looking for changes would cost more than culling saves."""
_INSPECTED_A_FRAME = 8
"""With more batches than this in view they take turns at being inspected, and each gets a glance in between."""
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
        self._gate: Node | None = None
        self._branches: list[Branch] = []
        self._watch: Watch | None = None
        self._levels: dict[int, StandIn | None] = {}
        self._bound: dict[Merged, Geom] = {}
        self._shown: StandIn | None = None
        self._strikes: Counter[PandaNode] = Counter()
        self._restless: dict[PandaNode, int] = {}
        self._frame, self._finest, self._finest_before = -1, 0, 0
        self._state, self._in_any_order = RenderState.make_empty(), True
        self._posed = False
        self._glances = id(self) // 16  # so that a crowd's turns are spread out

    def holds(self, node: Node) -> bool:
        return self._gate is not None and self._gate.is_ancestor_of(node)

    def plan(self) -> None:
        """Put under the gate whatever a stand-in can be made for. Call `release` first."""
        children = self.parent.children if self.parent.count_num_descendants() <= _MAX_NODES else ()
        tops = (top for top in children if top.node() not in self._restless and _may_draw(top.node()))
        branches = [branch for top in tops if (branch := Branch(top, self._rig)).plain]
        meshes = [mesh for branch in branches for mesh in branch.meshes]
        if self._pays(meshes):
            self._close(branches)
            self.meshes, self._posed = meshes, True
            self._take_stamps()
        if self._rig is not None:  # nothing would notice a camera come near the rest
            gated = {mesh.original for mesh in self.meshes}
            for path in self.parent.find_all_matches("**/+GeomNode;+s"):
                if (mesh := path.node()) not in gated:
                    _replace_vertices([mesh], finish(self._refine(mesh)))

    def release(self) -> None:
        """Put everything back. What was bound to the joints is kept, since a change seldom concerns it all."""
        self._forget()
        self._open()

    def remove(self) -> None:
        self.release()
        self._bound = {}

    def level_for(self, view: View, to_camera: LMatrix4) -> int:
        return view.level(to_camera, *(self._rig.sphere if self._rig else self._sphere))

    def build(self) -> Steps[None]:
        """Make the stand-in for the level that is wanted. Drop these steps if the batch is planned again."""
        level, self.wanted = self.wanted, None
        if self._posed and self._shown is not None and self._unchanged(glance=False):
            self._free_last_pose()
            yield
        if level is None or level in self._levels or not self.meshes:
            return
        stand_in, settings, meshes = StandIn(self._rig), self._settings, self.meshes
        if self._rig is not None and level < rough_level(self._rig.skeleton):
            for mesh in meshes:
                if (exact := (yield from self._refine(mesh.copy))) and self._unchanged(glance=False):
                    _replace_vertices([mesh.original, mesh.copy], exact)
                    self._take_stamps()
        tolerance = 0.0 if level == EXACT else 2.0**level
        yield from stand_in.build(meshes, tolerance, settings.merging, settings.merged, self._bound)
        if meshes is self.meshes and self._unchanged(glance=False):
            self._levels[level] = stand_in if stand_in.saves_work else None
            for unlikely in sorted(self._levels, key=lambda other: abs(other - level))[_KEPT_LEVELS:]:
                del self._levels[unlikely]
            self._bound = {key: geom for kept in self._levels.values() if kept for key, geom in kept.geoms.items()}

    def calm_down(self) -> bool:
        """Called now and then. Returns whether a restless branch is due another chance."""
        self._strikes -= Counter(self._strikes.keys())
        before = len(self._restless)
        self._restless = {node: sweeps - 1 for node, sweeps in self._restless.items() if sweeps}
        return len(self._restless) < before

    @property
    def calm(self) -> bool:
        return not (self._strikes or self._restless)

    def _refine(self, mesh: Any) -> Steps[dict[int, GeomVertexData]]:
        skins = mesh.get_python_tag(SKINS)
        return (yield from refine(mesh, skins, self._rig)) if skins and self._rig else {}

    def _pays(self, meshes: list[BranchMesh]) -> bool:
        known = [mesh for mesh in meshes if mesh.info]
        whole = (mesh.state.compose(state) for mesh in known for state in mesh.copy.get_geom_states())
        states = [state.remove_attrib(ColorAttrib) for state in whole]  # a stand-in has dyes in its vertices
        if self._settings.merging and len(states) - len(set(states)) >= _SAVED_DRAW_CALLS:
            return True
        heavy = _RIGID_TRIANGLES if self._rig is None else _SKINNED_TRIANGLES
        return bool(self._settings.views.pixels) and sum(m.info.triangles for m in known if m.info) >= heavy

    def _close(self, branches: list[Branch]) -> None:
        self._order = {top: place for place, top in enumerate(self.parent.children)}
        self._top = holder = self.parent.attach_new_node(PandaNode(""))
        holder.node().set_final(True)  # so that the gate and the stand-in are culled as one
        self._gate = holder.attach_new_node(gate := callback_node("gate"))
        self._gate_id = gate.this  # type: ignore[attr-defined]
        gate.set_cull_callback(self._cull)
        for branch in branches:
            branch.top.reparent_to(self._gate, branch.top.get_sort())
        combiner = RigidBodyCombiner("stand-in")
        combiner.add_child(callback_node(""))  # Panda3D does not visit a node with nothing to draw beneath it
        self._display = holder.attach_new_node(kept_node())
        self._display.attach_new_node(combiner)
        self._scene = combiner.get_internal_scene().node()
        self._branches = branches
        if self._rig is None:
            bounds = gate.get_bounds()
            finite = isinstance(bounds, BoundingSphere) and not (bounds.is_empty() or bounds.is_infinite())
            self._sphere = (LPoint3(bounds.center), bounds.radius) if finite else (LPoint3(), 0.0)  # type: ignore[attr-defined]

    def _open(self) -> None:
        if (gate := self._gate) is not None:
            self._gate = None
            gate.node().clear_cull_callback()
            if self._top.has_parent():  # else the game has stripped its owner, and the meshes went too
                stashed, order = list(gate.stashed_children), self._order
                everything = sorted((*self.parent.children, *gate.children), key=lambda top: order.get(top, len(order)))
                for child in dropwhile(
                    lambda top: top.get_parent() != gate, everything
                ):  # some bins draw in this order
                    child.reparent_to(self.parent, child.get_sort())
                for child in stashed:
                    child.stash_to(self.parent)
            self._top.detach_node()

    def _forget(self) -> None:
        self._show(None)
        self.meshes, self._branches, self._levels, self.wanted = [], [], {}, None
        self._watch = None

    def _take_stamps(self) -> None:
        assert self._gate is not None
        self._gate.get_parent().get_bounds()  # working out stale bounds would stamp the meshes
        self._watch = Watch(self._branches, [self._gate.node().get_num_children, self._display.node().get_bam_modified])

    def _unchanged(self, glance: bool) -> bool:
        if (watch := self._watch) is None:
            return False
        if watch.glance() if glance else watch.inspect():
            return True
        for branch in watch.suspects():
            self._strikes[node := branch.top.node()] += 1
            if self._strikes[node] >= _STRIKES:
                self._restless[node] = _CALM_SWEEPS
        self._forget()
        self._settings.on_changed(self)
        return False

    def _cull(self, culling: Any) -> None:
        """Runs whenever the gate is in a camera's view, just before Panda3D comes to the stand-in."""
        data, traverser, views, stand_in = culling.get_data(), culling.get_trav(), self._settings.views, None
        path, view = data.node_path, views.culling(traverser.get_scene())
        self._glances = (self._glances + 1) % (views.crowd // _INSPECTED_A_FRAME + 1)
        # A copy of the owner has this callback too, and draws its own meshes.
        if path.node().this == self._gate_id and self._unchanged(self._glances > 0):
            if (state := path.get_net_state()) != self._state:
                self._state, self._in_any_order = state, not depends_on_order(state)
            stand_in = self._choose(self.level_for(view, data.get_internal_transform(traverser).get_mat()))
            if not self._in_any_order or (view.tag_key and path.find(f"**/={view.tag_key}")):
                stand_in = None
        if stand_in is not self._shown:
            self._show(stand_in)
        if stand_in is None:
            culling.upcall()
        elif self._posed:
            self._settings.on_level_wanted(self)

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
        if self._shown is not None:
            self._shown.follow_joints(False)
            self._scene.remove_all_children()
        self._shown = stand_in
        if stand_in is not None:
            stand_in.follow_joints(True)
            self._scene.add_child(stand_in.root)

    def _free_last_pose(self) -> None:
        """Panda3D keeps a skinned copy of whatever it has drawn, and a buffer on the graphics card for that."""
        self._posed = False
        fresh: dict[int, GeomVertexData] = {}
        for mesh in self.meshes:
            posed: Any = enumerate(geom.get_vertex_data() for geom in mesh.original.get_geoms())
            unposed = {
                i: fresh.setdefault(d.this, GeomVertexData(d)) for i, d in posed if d.get_transform_blend_table()
            }
            _replace_vertices([mesh.original, mesh.copy], unposed)
        self._take_stamps()
        for data in fresh.values():
            data.clear_animated_vertices()  # measuring their bounds has skinned them again


def _replace_vertices(copies: list[Any], vertices: dict[int, GeomVertexData]) -> None:
    for index, data in vertices.items():
        geom = copies[0].get_geom(index).make_copy()
        geom.set_vertex_data(data)
        for node in copies:
            node.set_geom(index, geom)


def _may_draw(node: PandaNode) -> bool:
    """A quick way past a character's many clips."""
    return isinstance(node, GeomNode) or bool(node.get_num_children())
