"""Keeps the model on the stage, the camera and the markers in step with the selection."""

import math

from panda3d.core import Point3, Vec3

from attachment_runtime.studio.orbit import OrbitCamera
from attachment_runtime.studio.viewport import Viewport
from attachment_runtime.weapons import Build

from .exhibits import Exhibit
from .markers import Markers
from .selection import Selection


class Showroom:
    """One exhibit's time on the stage. It stays hidden until it is whole, so that no part pops in."""

    def __init__(self, camera: OrbitCamera, exhibit: Exhibit, root: str) -> None:
        self.exhibit, self.root = exhibit, root
        self._camera = camera
        self._shown: Build | None = None
        self._marked: object = None
        self._path = ""
        self._anchors: dict[str, Point3] = {}
        self._settling, self._presented = True, False

    @property
    def ready(self) -> bool:
        return not self._settling

    def update(self, selection: Selection, viewport: Viewport, markers: Markers, seconds: float) -> None:
        camera, exhibit = self._camera, self.exhibit
        if selection.changed and (shown := selection.shown) != self._shown:
            self._shown, self._settling = shown, True
            exhibit.show(shown)
        elif self._settling and exhibit.loaded:
            self._settling = False
            self._measure(selection)
            viewport.redraw()
        if self._settling or exhibit.upright:
            viewport.redraw()
        marks = (markers, selection.slots, selection.path, self._anchors)
        if remark := marks != self._marked:
            self._marked = marks
            heights = {path: anchor.z for path, anchor in self._anchors.items()}
            markers.set(list(selection.slots.values()), heights, selection.path, exhibit.upright)
            camera.margin = markers.margin(exhibit.upright)
        if selection.path != self._path and selection.path in self._anchors:
            self._path = selection.path
            self._reveal(self._anchors[self._path])
        viewport.conceal(not self._presented)
        viewport.update(seconds)
        if camera.moving or remark:
            markers.place({path: camera.project(anchor) for path, anchor in self._anchors.items()})

    def _reveal(self, point: Point3) -> None:
        """Go round to the other side if the point is on it."""
        heading, across = math.radians(self._camera.heading), self.exhibit.across
        side = across.dot(point)
        if abs(side) > 0.015 and side * across.dot(Vec3(math.sin(heading), -math.cos(heading), 0)) < 0:
            self._camera.heading += 180

    def _measure(self, selection: Selection) -> None:
        """A part that is only being tried on leaves the markers alone, and can only widen the view."""
        camera = self._camera
        low, high = self.exhibit.bounds() or camera.bounds
        trying_on = self._shown is not None and self._shown.parts != selection.build.parts
        if trying_on and self._anchors and selection.slots.keys() == self._anchors.keys():
            camera.bounds = Point3(low.fmin(camera.bounds[0])), Point3(high.fmax(camera.bounds[1]))
            return
        if not self._presented:
            self._presented = True
            camera.cut_to(self.exhibit.heading, -9)
        self._anchors, camera.bounds = self.exhibit.anchors(selection.slots), (low, high)
