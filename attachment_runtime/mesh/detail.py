"""Chooses levels of detail by their error on screen."""

from __future__ import annotations

from math import floor, inf, log2, radians, tan
from typing import NamedTuple

from panda3d.core import Camera, ClockObject, Lens, LMatrix4, LPoint3, RenderState, SceneSetup

EXACT = -1000
"""The level that is the authored mesh. Level n may be wrong by 2 ** n, in the units of the node that carries it."""
_FINEST = 2.0**-9
"""Of a thing's radius. A finer level would save nothing."""


class View(NamedTuple):
    """How large an error one camera cannot see: `near` plus `far` for each unit of distance."""

    near: float
    far: float
    tag_key: str
    """The tag by which the camera gives nodes a state of its own, if it does."""
    state: RenderState
    """What the camera gives the whole scene."""

    def level(self, to_camera: LMatrix4, centre: LPoint3, radius: float) -> int:
        """For a sphere in the space of a node, which has that matrix in the camera's."""
        distance, axis = to_camera.xform_point(centre).length(), to_camera.get_row3
        scale = max(axis(0).length(), axis(1).length(), axis(2).length())
        error = (self.near + self.far * (distance - radius * scale)) / scale if scale else inf
        return floor(log2(min(error, radius))) if radius and error > _FINEST * radius else EXACT


class Views:
    """The cameras that draw the present frame."""

    def __init__(self, pixels: float) -> None:
        self.pixels = pixels
        self.frame = -1
        self._frame_count = ClockObject.get_global_clock().get_frame_count
        self._views: dict[int, View] = {}

    def culling(self, scene: SceneSetup) -> View:
        if (frame := self._frame_count()) != self.frame:
            self.frame, self._views = frame, {}
        if (view := self._views.get(key := scene.this)) is None:  # type: ignore[attr-defined]
            view = self._views[key] = self.of(scene.get_camera_node(), scene.get_lens(), scene.get_viewport_height())
        return view

    def of(self, camera: Camera, lens: Lens, height: int) -> View:
        share = self.pixels * 2**0.5 / max(height, 1)  # levels lie an octave apart, so this centres them on `pixels`
        near = share * abs(lens.get_film_size().y) if lens.is_orthographic() else 0.0
        far = share * 2 * tan(radians(lens.get_vfov() / 2)) if lens.is_perspective() else 0.0
        return View(near, far, camera.tag_state_key, camera.get_initial_state())
