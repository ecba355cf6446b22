"""Keeps the model on the stage, the camera and the markers in step with the selection."""

import math

from panda3d.core import Point3, Vec3

from ...builds.build import Build
from ..orbit import OrbitCamera
from ..viewport import Viewport
from .editing.selection import Selection
from .panels.markers import Markers
from .turntable import Turntable


class Showroom:
    """One model's time on the stage. It stays hidden until it is whole, so that no part pops in."""

    def __init__(self, camera: OrbitCamera, model: Turntable) -> None:
        self.model, self._camera = model, camera
        self._marked: object = None
        self._measured: object = None
        self._path = ""
        self._anchors: dict[str, Point3] = {}
        self._settling, self._presented = True, False

    @property
    def ready(self) -> bool:
        return not self._settling

    def update(self, selection: Selection, viewport: Viewport, markers: Markers, seconds: float) -> None:
        camera, model, view = self._camera, self.model, self.model.view
        if selection.changed and (shown := selection.shown) != view.build:
            self._settling = True
            model.show(shown)
        elif model.loaded and (self._settling or selection.changed):
            self._settling = False
            self._measure(selection, view.build)
            viewport.redraw()
        if self._settling or model.figure:
            viewport.redraw()
        marks = (markers, selection.slots, selection.path, self._anchors)
        if remark := marks != self._marked:
            self._marked = marks
            heights = {path: anchor.z for path, anchor in self._anchors.items()}
            markers.set(list(selection.slots.values()), heights, selection.path, model.upright)
            camera.margin = markers.margin(model.upright)
        if selection.path != self._path and selection.path in self._anchors:
            self._path = selection.path
            self._reveal(self._anchors[self._path])
        viewport.conceal(not self._presented)
        viewport.update(seconds)
        if camera.moving or remark:
            markers.place({path: camera.project(anchor) for path, anchor in self._anchors.items()})

    def _reveal(self, point: Point3) -> None:
        """Go round to the other side if the point is on it. A figure is otherwise seen from its front."""
        camera, model = self._camera, self.model
        side, clearly = model.across.dot(point), camera.radius * (0.12 if model.figure else 0.03)
        if model.figure and abs(side) <= clearly:
            side = model.across.dot(_towards(model.heading))
        if abs(side) > clearly * (not model.figure) and side * model.across.dot(_towards(camera.heading)) < 0:
            camera.heading += 180

    def _measure(self, selection: Selection, shown: Build) -> None:
        """A part that is only being tried on leaves the markers alone, and can only widen the view."""
        camera, model = self._camera, self.model
        if self._measured == (state := (shown.parts, shown.positions, selection.build.parts, selection.rules.revision)):
            return
        self._measured = state
        low, high = bounds = model.bounds() or camera.bounds
        if shown.parts != selection.build.parts and self._anchors and selection.slots.keys() == self._anchors.keys():
            camera.bounds = Point3(low.fmin(camera.bounds[0])), Point3(high.fmax(camera.bounds[1]))
            return
        if not self._presented:
            self._presented = True
            model.face(bounds)
            camera.cut_to(model.heading, -9)
        self._anchors, camera.bounds = model.anchors(selection.slots, bounds), bounds
        selection.follow(model.surfaces())


def _towards(heading: float) -> Vec3:
    """From the model to a camera that has this heading."""
    return Vec3(math.sin(math.radians(heading)), -math.cos(math.radians(heading)), 0)
