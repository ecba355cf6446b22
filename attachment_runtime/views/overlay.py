"""A layer that is drawn over a camera's picture with a lens and a depth of its own, and that no other camera sees."""

from __future__ import annotations

from typing import Any

from panda3d.core import (
    Camera,
    ColorWriteAttrib,
    DepthWriteAttrib,
    DisplayRegion,
    DisplayRegionCullCallbackData,
    PandaNode,
    PerspectiveLens,
    PythonCallbackObject,
    RenderState,
    TransformState,
)

from ..assets.tasks import Task
from ..rig.nodes import Node
from ..scene.services import TICK_SORT
from ..scene.tracking import STANDS_FOR, OwnerRef

_KEY, _TOP_PRIORITY = "first-person", 2**20
_INVISIBLE = RenderState.make(
    ColorWriteAttrib.make(ColorWriteAttrib.C_off), DepthWriteAttrib.make(DepthWriteAttrib.M_off), _TOP_PRIORITY
)


class ViewModelOverlay:
    """`root` is where the camera is, in the same scene, so that the scene's lights and shadows fall on it.

    The body is hidden by a tag state. Draw masks would not do, since a game's lights and cameras share their bits.

    The camera's place is on the parent of `root`, which Panda3D takes for the origin as it culls. On `root` itself it
    would be added to each part and taken off again, and far from the origin the rounding shows. That takes a callback,
    which a cull on another thread, `threaded`, must do without.
    """

    def __init__(self, camera: Node, owner: OwnerRef, threaded: bool) -> None:
        self._camera, self._game_camera, self._body, body = camera, camera.node(), owner, owner.node
        self._holder: Node = camera.get_top().attach_new_node("first-person")
        self._holder.hide(PandaNode.get_all_camera_mask())  # our own camera starts below this
        self.root = self._holder.attach_new_node("view model")
        self.root.set_python_tag(STANDS_FOR, owner)
        self._threaded = threaded
        self.place = TransformState.make_identity()
        """The transform of `root` in the world."""
        self.lens = PerspectiveLens()
        self.lens.set_near_far(0.01, 20)
        self._own_camera = self.root.attach_new_node(Camera("view model", self.lens))
        self._own_camera.node().set_scene(self.root)
        self._regions: dict[DisplayRegion, DisplayRegion] = {}
        self._key = self._game_camera.tag_state_key = self._game_camera.tag_state_key or _KEY
        self._tag, self._games_tag = f"{_KEY}-{body.get_key()}", body.get_tag(self._key)
        self._game_camera.set_tag_state(self._tag, _INVISIBLE)
        body.set_tag(self._key, self._tag)
        self._task = Task("overlay", self._copy_camera_settings, TICK_SORT + 1, priority=-1)
        self._task.start()

    def follow(self, height: float, unit: float) -> None:
        """Go to the camera. `height` is what the lens is to see at a distance of 1, and `unit` a metre of the body."""
        if self._holder.get_parent() != (top := self._camera.get_top()):
            self._holder.reparent_to(top)
        place, size = self._camera.get_transform(top), self._body.node.get_sz(top) * unit or unit
        self.place = TransformState.make_pos_quat_scale(place.get_pos(), place.get_norm_quat(), (size, size, size))
        (self.root if self._threaded else self._holder).set_transform(self.place)
        self.lens.set_film_size(height * self._game_camera.get_lens().get_aspect_ratio(), height)
        self.lens.set_focal_length(1)

    def destroy(self) -> None:
        self._task.stop()
        self._match_regions([])
        self.root.clear_python_tag(STANDS_FOR)
        self._own_camera.node().set_scene(Node())  # else the camera and the root above it would keep each other
        self._holder.remove_node()
        self._game_camera.clear_tag_state(self._tag)
        if body := self._body.node:
            body.set_tag(self._key, self._games_tag) if self._games_tag else body.clear_tag(self._key)

    def _copy_camera_settings(self) -> None:
        """Runs last before a frame is drawn, when the game's lights and shader inputs are all set."""
        own, game_camera, body = self._own_camera.node(), self._game_camera, self._body.node
        if body:
            own.initial_state = game_camera.initial_state.compose(body.get_net_state())
        own.active, own.camera_mask = game_camera.active and bool(body), game_camera.camera_mask
        self._match_regions(list(game_camera.display_regions))

    def _match_regions(self, regions: list[Any]) -> None:
        """Keep one display region of ours over each of the camera's. simplepbr, for one, may move those at any time."""
        for gone in [region for region in self._regions if region not in regions]:
            if (ours := self._regions.pop(gone)).window:
                ours.window.remove_display_region(ours)
        for region in (region for region in regions if region.window):
            if region not in self._regions:
                self._regions[region] = made = region.window.make_display_region()
                made.camera, made.sort = self._own_camera, region.sort + 1
                made.set_clear_depth_active(True)
                if not self._threaded:
                    made.set_cull_callback(PythonCallbackObject(_cull))
            ours = self._regions[region]
            ours.active, ours.dimensions = region.active, region.dimensions


def _cull(data: DisplayRegionCullCallbackData) -> None:
    """Once each part has its place before the camera, shadows and shaders get the camera's true place in the world."""
    data.upcall()
    scene = data.get_scene_setup()
    place = scene.get_camera_path().get_net_transform()
    scene.set_camera_transform(place)
    scene.set_world_transform(place.get_inverse())
