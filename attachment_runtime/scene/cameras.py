"""What the game's cameras see, for the work that is done before Panda3D culls."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, Any

from panda3d.core import BoundingSphere, LMatrix4, LPoint3

from ..mesh.detail import View, Views
from ..rig.nodes import Node
from ..rig.transforms import relative_mat

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_OWNER_RADIUS = 3.0
"""A guess at what a bare owner will fill once it is dressed. It decides only who is dressed first."""


def culls_on_a_thread(base: ShowBase) -> bool:
    """Whether Panda3D culls on another thread, where a Python callback could deadlock with the game."""
    return bool(base.win) and base.win.get_gsg().get_threading_model().get_cull_stage() != 0


def is_seen(base: ShowBase, space: Node, centre: LPoint3, radius: float) -> bool:
    """Whether a sphere is in view of any camera that is drawing."""
    for window in base.graphics_engine.get_windows():
        for region in window.get_active_display_regions() if window.is_active() else ():
            camera: Any = region.get_camera()
            if camera and camera.is_same_graph(space):
                if radius == inf:
                    return True
                sphere = BoundingSphere(centre, radius)
                sphere.xform(relative_mat(space, camera))
                if camera.node().get_lens().make_bounds().contains(sphere):
                    return True
    return False


def main_view(base: ShowBase, views: Views, node: Node) -> tuple[View, LMatrix4] | None:
    """How the main camera would see a node of its scene, and the node's matrix in the camera's space."""
    camera: Any = base.cam
    if not (camera and base.win and camera.is_same_graph(node)):
        return None
    return views.of(camera.node(), camera.node().get_lens(), base.win.get_y_size()), relative_mat(node, camera)


def view_priority(base: ShowBase) -> Callable[[Node], tuple[bool, float]]:
    """A sort key for owners: whether one is out of the main camera's view, and then how far away it is."""
    camera: Any = base.cam
    frustum = camera and camera.node().get_lens().make_bounds()

    def priority(node: Node) -> tuple[bool, float]:
        if not (frustum and camera.is_same_graph(node)):
            return False, 0.0  # another camera may show it, such as a menu's
        place = LPoint3(relative_mat(node, camera).get_row3(3))
        return not frustum.contains(BoundingSphere(place, _OWNER_RADIUS)), place.length()

    return priority
