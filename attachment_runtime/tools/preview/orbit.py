"""A camera that circles a point."""

import math

from panda3d.core import LPoint3, LVector3, PerspectiveLens

from ...rig.nodes import Node

_FOV = 30.0


class Orbit:
    def __init__(self, camera: Node) -> None:
        self.camera = camera
        self.lens = PerspectiveLens()
        self.lens.set_min_fov(_FOV)
        camera.node().set_lens(self.lens)
        self.target = LPoint3()
        self.azimuth = self.elevation = 0.0
        self.radius = self.distance = 1.0

    def frame(self, box: tuple[LPoint3, LPoint3] | None) -> None:
        if box is not None:
            self.target, self.radius = LPoint3(box[0] + box[1]) / 2, (box[1] - box[0]).length() / 2 or 1.0
        self.distance = 1.1 * self.radius / math.sin(math.radians(_FOV / 2))
        self._place()

    def turn(self, right: float, down: float) -> None:
        """By pixels that the mouse has moved."""
        self.azimuth += right * 0.4
        self.elevation = max(-89.0, min(89.0, self.elevation + down * 0.4))
        self._place()

    def pan(self, right: float, down: float) -> None:
        """By fractions of the view's height."""
        height = 2 * self.distance * math.tan(math.radians(self.lens.get_vfov() / 2))
        self.target += self.camera.get_quat().xform(LVector3(-right, 0, down) * height)
        self._place()

    def zoom(self, factor: float) -> None:
        self.distance = max(self.radius / 50, min(self.radius * 100, self.distance * factor))
        self._place()

    def _place(self) -> None:
        self.camera.set_pos_hpr(self.target, (180 - self.azimuth, -self.elevation, 0))
        self.camera.set_y(self.camera, -self.distance)
        self.lens.set_near_far(self.distance / 100, self.distance + 40 * self.radius)
