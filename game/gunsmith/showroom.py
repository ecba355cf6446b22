"""Keeps the model on the stage, the camera and the markers in step with the selection."""

from panda3d.core import Point3

from attachment_runtime.weapons import WeaponBuild

from .exhibits import Exhibit
from .markers import Markers
from .selection import Selection
from .stage import Stage


class Showroom:
    """One exhibit's time on the stage. It stays hidden until it is whole, so that no part pops in."""

    def __init__(self, stage: Stage, exhibit: Exhibit, weapon: str) -> None:
        self.exhibit, self.weapon = exhibit, weapon
        stage.conceal()
        self._stage = stage
        self._shown: WeaponBuild | None = None
        self._marked: object = None
        self._path = ""
        self._anchors: dict[str, Point3] = {}
        self._settling = True

    @property
    def ready(self) -> bool:
        return not self._settling

    def update(self, selection: Selection, markers: Markers, seconds: float) -> None:
        stage, exhibit = self._stage, self.exhibit
        if selection.changed and (shown := selection.shown) != self._shown:
            self._shown, self._settling = shown, True
            exhibit.show(shown)
        elif self._settling and exhibit.loaded:
            self._settling = False
            self._measure(selection)
            stage.redraw()
        if self._settling or exhibit.upright:
            stage.redraw()
        marks = (markers, selection.slots, selection.path, self._anchors)
        if remark := marks != self._marked:
            self._marked = marks
            heights = {path: anchor.z for path, anchor in self._anchors.items()}
            markers.set(list(selection.slots.values()), heights, selection.path, exhibit.upright)
            stage.margin = markers.margin(exhibit.upright)
        if selection.path != self._path and selection.path in self._anchors:
            self._path = selection.path
            stage.reveal(exhibit, self._anchors[self._path])
        stage.update(seconds)
        if stage.moving or remark:
            markers.place({path: stage.project(anchor) for path, anchor in self._anchors.items()})

    def _measure(self, selection: Selection) -> None:
        """A part that is only being tried on leaves the markers alone, and can only widen the view."""
        stage = self._stage
        low, high = self.exhibit.bounds() or stage.bounds
        trying_on = self._shown is not None and self._shown.parts != selection.build.parts
        if trying_on and self._anchors and selection.slots.keys() == self._anchors.keys():
            stage.bounds = Point3(low.fmin(stage.bounds[0])), Point3(high.fmax(stage.bounds[1]))
            return
        if not self._anchors:
            stage.present(self.exhibit)
        self._anchors, stage.bounds = self.exhibit.anchors(selection.slots), (low, high)
