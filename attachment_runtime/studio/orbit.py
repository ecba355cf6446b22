"""A camera that circles what it shows."""

import math

from panda3d.core import Camera, LPoint2, LPoint3, LVector3, PerspectiveLens

from ..rig.nodes import Node

Bounds = tuple[LPoint3, LPoint3]


class OrbitCamera:
    """Keeps `bounds` in view from `heading` and `pitch`. Set what you want, and `update` eases the camera there."""

    def __init__(self, parent: Node, fov: float = 18) -> None:
        self.lens: PerspectiveLens = PerspectiveLens()
        """Its lens, which `update` sets."""
        self.node: Node = parent.attach_new_node(Camera("stage", self.lens))
        """The camera's node, which `update` places."""
        self.bounds: Bounds = (LPoint3(-0.1), LPoint3(0.1))
        """The lowest and highest corner of what it keeps in view, as `get_tight_bounds` gives them."""
        self.margin: tuple[float, float] = (0.0, 0.0)
        """The shares of the view's width and height that `bounds` leaves free."""
        self.heading = 0.0
        """The direction in which it looks, in degrees."""
        self.pitch = 0.0
        """How far it looks up, in degrees."""
        self.zoom = 1.0
        """At 1 the bounds just fit, and at 2 they look twice as large."""
        self.zoom_range: tuple[float, float] = (0.7, 3.0)
        """The least and the greatest zoom that `dolly` reaches."""
        self.aspect = 1.0
        """The view's width over its height."""
        self.distance = 1.0
        """How far it is now from the centre of the bounds."""
        self.moving = False
        """Whether the last `update` moved it."""
        self._half_height = math.tan(math.radians(fov / 2))
        self._pose: list[float] = []

    @property
    def radius(self) -> float:
        """Half the diagonal of the bounds."""
        return (self.bounds[1] - self.bounds[0]).length() / 2 or 1.0

    def cut_to(self, heading: float, pitch: float) -> None:
        """Start afresh from this direction, with no easing."""
        self.heading, self.pitch, self.zoom = heading, pitch, 1.0
        self._pose = []

    def turn(self, right: float, down: float) -> None:
        """Circle the model by degrees, as if it were dragged."""
        self.heading -= right
        self.pitch = max(-85, min(85, self.pitch - down))

    def pan(self, right: float, down: float) -> None:
        """Move sideways and up by shares of the view's height, as if the model were dragged."""
        step = self.node.get_quat().xform(LVector3(-right, 0, down) * (2 * self.distance * self._half_height))
        self.bounds = LPoint3(self.bounds[0] + step), LPoint3(self.bounds[1] + step)

    def dolly(self, notches: int) -> None:
        """Back away by notches of a mouse wheel."""
        self.zoom = max(self.zoom_range[0], min(self.zoom_range[1], self.zoom * 0.87**notches))

    def update(self, seconds: float = math.inf) -> None:
        """Ease towards what has been set, for this many seconds. With no argument, go there at once."""
        low, high = self.bounds
        half = (high - low) / 2
        wide, tall = half.xy.length() / (self.aspect * (1 - self.margin[0])), half.z / (1 - self.margin[1])
        distance = (max(wide, tall) or 1.0) / self._half_height * 1.06 / self.zoom
        goal = [*(low + half), distance, self.heading, self.pitch, self.aspect]
        self.moving = goal != self._pose
        if self.moving:
            ease = 1 - math.exp(-14 * seconds)
            pairs = zip(self._pose or goal, goal, strict=True)
            self._pose = [end if abs(end - now) < 0.002 else now + (end - now) * ease for now, end in pairs]
            x, y, z, self.distance, heading, pitch, _ = self._pose
            self.node.set_pos_hpr((x, y, z), (heading, pitch, 0))
            self.node.set_y(self.node, -self.distance)
            self.lens.set_film_size(2 * self._half_height * self.aspect, 2 * self._half_height)
            self.lens.set_focal_length(1)
            self.lens.set_near_far(self.distance / 100, self.distance + 40 * self.radius)

    def project(self, point: LPoint3) -> tuple[float, float]:
        """Where a point of the stage is drawn, from 0 to 1 across and down. Out of view it is beyond those."""
        on_film, seen = LPoint2(), self.node.get_relative_point(self.node.get_parent(), point)
        self.lens.project(seen, on_film)
        return ((1 + on_film.x) / 2, (1 - on_film.y) / 2) if seen.y > 0 else (-1, -1)
