"""Keeps the model on the stage, the camera and the markers in step with the selection."""

import math

from panda3d.core import Point3, Vec3

from ...builds.build import Build
from ..orbit import OrbitCamera
from ..viewport import Viewport
from .editing.selection import Selection
from .panels.markers import Markers
from .turntable import Turntable


class ModelPresenter:
    """Shows the previewed build on a turntable, frames it, and puts the slot markers on it.

    A new model is hidden until all of it has loaded, so that no part pops in.
    """

    def __init__(self, camera: OrbitCamera, model: Turntable) -> None:
        self.model, self._camera = model, camera
        self._marker_state: object = None
        self._measured_state: object = None
        self._path = ""
        self._anchors: dict[str, Point3] = {}
        self._presented, self.loading = False, True
        """Whether the model is still loading the build that it was last given."""

    def update(self, selection: Selection, viewport: Viewport, markers: Markers, seconds: float) -> None:
        camera, model, view = self._camera, self.model, self.model.view
        if selection.changed and (shown := selection.previewed) != view.build:
            self.loading = True
            model.show(shown)
        elif model.loaded and (self.loading or selection.changed):
            self.loading = False
            self._measure(selection, view.build)
            viewport.redraw()
        if self.loading or model.figure:
            viewport.redraw()
        marks = (markers, selection.slots, selection.path, self._anchors)
        if markers_changed := marks != self._marker_state:
            self._marker_state = marks
            heights = {path: anchor.z for path, anchor in self._anchors.items()}
            markers.set(list(selection.slots.values()), heights, selection.path, model.upright)
            camera.margin = markers.margin(model.upright)
        if selection.path != self._path and selection.path in self._anchors:
            self._path = selection.path
            self._reveal(self._anchors[self._path])
        viewport.conceal(not self._presented)
        viewport.update(seconds)
        if camera.moving or markers_changed:
            markers.place({path: camera.project(anchor) for path, anchor in self._anchors.items()})

    def _reveal(self, point: Point3) -> None:
        """Turn the camera round if the point is on the model's far side. A figure is otherwise seen from its front."""
        camera, model = self._camera, self.model
        side, clearly = model.thin_axis.dot(point), camera.radius * (0.12 if model.figure else 0.03)
        if model.figure and abs(side) <= clearly:
            side = model.thin_axis.dot(_direction_to_camera(model.heading))
        on_far_side = side * model.thin_axis.dot(_direction_to_camera(camera.heading)) < 0
        if on_far_side and (model.figure or abs(side) > clearly):
            camera.heading += 180

    def _measure(self, selection: Selection, shown: Build) -> None:
        """Frame the loaded model and find its slots. A part that is only previewed can widen the view, but moves no
        marker.
        """
        camera, model = self._camera, self.model
        state = shown.parts, shown.positions, selection.build.parts, selection.rules.revision
        if self._measured_state == state:
            return
        self._measured_state = state
        low, high = bounds = model.bounds() or camera.bounds
        if shown.parts != selection.build.parts and self._anchors and selection.slots.keys() == self._anchors.keys():
            camera.bounds = Point3(low.fmin(camera.bounds[0])), Point3(high.fmax(camera.bounds[1]))
            return
        if not self._presented:
            self._presented = True
            model.face(bounds)
            camera.cut_to(model.heading, -9)
        self._anchors, camera.bounds = model.anchors(selection.slots, bounds), bounds
        selection.sync(model.surfaces())


def _direction_to_camera(heading: float) -> Vec3:
    """From the model to a camera that has this heading."""
    return Vec3(math.sin(math.radians(heading)), -math.cos(math.radians(heading)), 0)
