"""Runs spring chains while they are near the camera and in view."""

from __future__ import annotations

from functools import partial
from typing import Any

from panda3d.core import LPoint3

from ..anim.chains import SpringChain, SpringSpec, find_chains
from ..anim.colliders import JointCapsule, assign_colliders
from ..anim.constraints import JointConstraints
from ..assets.conventions import CONSTRAINTS_TAG, SPRINGS_TAG
from ..assets.tasks import Task, now
from ..rig.nodes import Node, picked_material
from ..rig.skeleton import Rig
from ..rig.transforms import max_scale, relative_mat
from .attachment import AppliedFragment
from .cameras import is_seen
from .mount_point import MountPoint
from .services import FOLLOW, TICK_SORT, Services

_CHECK_SECONDS = 0.25
_VIEW_RADIUS = 2.5
"""The springs run while any of the sphere of this many metres around their model's origin is in view."""
_SHORTEST_STEP = 0.001


def swing(point: MountPoint, applied: AppliedFragment, wish: SpringSpec | None, distance: float) -> None:
    """Start the spring chains that a fragment asks for, and the constraints of the model's file. See `Mount.swing`."""
    shown, owner = applied if applied.model else applied.model_parent, point.owner
    model, source = (shown.model, shown.garment) if shown and shown.model else (owner.sockets, None)
    for rig in () if source else model.rigs:
        if tag := rig.character.get_tag(CONSTRAINTS_TAG):
            applied.attachment.uses_owner = True
            owner.add_modifier(constraints := JointConstraints(rig.skeleton, tag), rig)
            applied.undo.append(partial(owner.remove_modifier, constraints))
    if wish is None and not (source.has_springs if source else model.root.find(f"**/={SPRINGS_TAG}")):
        return
    applied.attachment.uses_owner = True
    picked = shown.meshes if shown else ()
    is_rigid_piece = len(picked) == 1 and not (source or model.rigs or picked_material(picked[0]))
    if wish and not wish.names and is_rigid_piece:  # the file's origin is at the character's feet
        wish = SpringSpec(tuple(picked), wish.params)
    if chains := find_chains(model, source, wish or SpringSpec()):
        rigs = (*model.rigs, *point.leader().rigs, *point.root.leader().rigs)
        body = next((rig for rig in rigs if rig.humanoid), None)
        worn = model is owner.sockets or body in model.rigs
        applied.undo.append(SpringRunner(point.owner.services, model.root, chains, body, distance, worn).remove)


class SpringRunner:
    """Steps some chains in each frame while `node`, which shows them, is in view and within `distance` of the camera.

    `body` is the humanoid that they must not pass through, if any. `worn` is whether they are part of it or its outfit.
    """

    def __init__(
        self, services: Services, node: Node, chains: list[SpringChain], body: Rig | None, distance: float, worn: bool
    ) -> None:
        self._services, self._node, self._chains, self._distance = services, node, chains, distance
        self._body, self._worn = body, worn
        self._moved = {chain.rig for chain in chains if chain.rig}
        self._colliders: list[JointCapsule] | None = None
        self._time, self._awake = 0.0, False
        for rig in self._moved:
            rig.turned[self] = [joint for chain in chains if chain.rig is rig for joint in chain.turned]
        self._timer = Task("springs", self._check_view, TICK_SORT + 1)
        self._timer.start(_CHECK_SECONDS)
        services.each_frame.set(FOLLOW, self._check_view, True)  # once, so that it need not wait for the timer

    def remove(self) -> None:
        self._timer.stop()
        self._services.each_frame.set(FOLLOW, self._check_view, False)
        self._set_awake(False)
        for rig in self._moved:
            del rig.turned[self]

    def _check_view(self) -> None:
        self._set_awake(self._is_watched())
        self._services.each_frame.set(FOLLOW, self._check_view, False)

    def _is_watched(self) -> bool:
        base, node = self._services.base, self._node
        camera: Any = base.cam
        if not node or node.is_hidden():
            return False
        if camera and camera.is_same_graph(node) and relative_mat(node, camera).get_row3(3).length() > self._distance:
            return False
        return is_seen(base, node, LPoint3(), _VIEW_RADIUS / (max_scale(node.get_net_transform().get_mat()) or 1.0))

    def _set_awake(self, awake: bool) -> None:
        if awake != self._awake:
            self._awake, self._time = awake, now() - 1 / 60
            self._services.each_frame.set(FOLLOW, self._step, awake)
            for chain in self._chains:
                chain.rest()
            self._show()

    def _step(self) -> None:
        if (seconds := now() - self._time) < _SHORTEST_STEP:
            return
        self._time = now()
        for rig in filter(None, {self._body, *self._moved}):
            rig.character.node().update()
        if self._colliders is None:
            self._colliders = assign_colliders(self._chains, self._body, self._worn)
        capsules = [collider.in_world() for collider in self._colliders]
        for chain in self._chains:
            chain.step(chain.anchor(), seconds, capsules, chain.center() if chain.center else None)
        self._show()

    def _show(self) -> None:
        for chain in self._chains:
            for move in chain.movers:
                move()
            if chain.overrides and chain.turned and not self._awake:
                chain.overrides.release()
        for rig in self._moved:
            rig.character.node().force_update()
