"""A laser's beam, and its dot on what it hits."""

from __future__ import annotations

from time import perf_counter
from weakref import WeakKeyDictionary

from panda3d.core import ClockObject, CollideMask, CollisionNode, GeomNode, LPoint3, LVector3

from ..mesh.glow import glowing_beam, glowing_disc
from ..rig.nodes import Node
from ..scene.cameras import is_seen
from ..scene.mount import Mount
from .common import attach_empty
from .laser import LaserFragment
from .rays import collide
from .sight_effects import eye_of, view_width

_SOLID = CollisionNode.get_default_collide_mask() | GeomNode.get_default_collide_mask()
_SECONDS_A_FRAME = 0.0005
"""The time for the raycasts of all beams together. Between its casts, a dot slides over the plane that it last hit."""
_SMALLEST_DOT = 0.003
"""A dot's least radius, as a share of the view's width, so that it shows at any distance."""
_ROUNDING = 3e-7
"""How far a place in the world may be drawn from where it is, as a share of its distance from the origin."""
_UNNOTICED = 5e-4
"""An error that cannot be seen, in radians: about half a pixel."""
_LONGEST_IN_VIEW_MODEL = 10.0


class _RaycastQueue:
    """Shares out the time for raycasts among the beams of one subsystem."""

    def __init__(self) -> None:
        self.free_from = 0.0
        """The frame by which the casts so far are paid for."""
        self.waiting: dict[Beam, None] = {}


_QUEUES: WeakKeyDictionary[object, _RaycastQueue] = WeakKeyDictionary()


class Beam:
    """The line and the dot of one laser.

    They are drawn under the top of the scene, so that they are no part of the carrier's bounds, batch or shadow.
    """

    def __init__(self, fragment: LaserFragment, mount: Mount) -> None:
        self._mount, self._length, self._dot_size = mount, fragment.length, fragment.dot
        self._source: Node = attach_empty(fragment, mount, "laser")
        self.root: Node = Node("laser beam")
        self._line, self._dot = glowing_beam(fragment.width), glowing_disc("laser dot")
        for shape in self._line, self._dot:
            shape.reparent_to(self.root)
        self._dot.set_two_sided(True)
        self._dot.set_depth_offset(2)
        self.root.set_collide_mask(CollideMask())
        self._in_view_model: Node = Node("laser beam in view model")
        self._near_line = self._line.copy_to(self._in_view_model)
        self._hit: tuple[LPoint3, LVector3] | None = None
        self._queue = _QUEUES.setdefault(mount.subsystem, _RaycastQueue())
        mount.on_remove(self._hide)
        mount.use_color(fragment.color, self._set_color)
        self.switch(fragment.on)

    def _set_color(self, color: tuple[float, float, float, float]) -> None:
        self._line.set_color(color)
        self._near_line.set_color(color)
        self._dot.set_color(color[0], color[1], color[2], 1)

    @property
    def on(self) -> bool:
        return not self._source.node().is_overall_hidden()

    def switch(self, on: bool) -> None:
        self._source.show() if on else self._source.hide()
        self._mount.each_frame(self._follow, on)
        if not on:
            self._hide()

    def _hide(self) -> None:
        """Stop drawing, and leave the queue for raycasts."""
        self.root.detach_node()
        self._in_view_model.detach_node()
        self._queue.waiting.pop(self, None)

    def _follow(self) -> None:
        """Place the line and the dot for this frame."""
        base, source, top = self._mount.subsystem.base, self._source, self._source.get_top()
        seen = self._mount.shown and not (source.is_hidden() or source.is_stashed())
        if not (seen and is_seen(base, source, LPoint3(0, self._length / 2, 0), self._length / 2)):
            return self._hide()
        to_top = source.get_mat(top)
        start, along = LPoint3(to_top.get_row3(3)), LVector3(to_top.get_row3(1))
        length, size = self._length * along.length(), along.length()
        along.normalize()
        self._cast(top, start, start + along * length)
        reach = self._reach(start, along)
        end = start + along * (reach if 0 < reach <= length else length)
        eye, camera = eye_of(base, source), base.cam
        if eye and camera and eye != camera:
            start = self._leave_view_model(eye, camera, end, size)
        else:
            self._in_view_model.detach_node()
        if self.root.get_parent() != top:
            self.root.reparent_to(top)
        _stretch(self._line, start, end, size)
        self._dot.show() if self._dot_size and 0 < reach <= length else self._dot.hide()
        if self._hit and not self._dot.is_hidden():
            has_camera = camera and camera.is_same_graph(top)
            far = (camera.get_pos(top) - end).length() * view_width(camera) if has_camera else 0.0
            normal = self._hit[1]
            self._dot.set_pos(0, 0, 0)
            self._dot.look_at(LPoint3(-normal))
            self._dot.set_pos(end + normal * (0.002 + _ROUNDING * end.length()))
            self._dot.set_scale(max(self._dot_size * size / 2, far * _SMALLEST_DOT))
        return None

    def _reach(self, start: LPoint3, along: LVector3) -> float:
        """How far it is to the plane that was last hit, or 0."""
        if self._hit is None:
            return 0.0
        point, normal = self._hit
        return (point - start).dot(normal) / facing if (facing := normal.dot(along)) < -1e-4 else 0.0

    def _leave_view_model(self, eye: Node, camera: Node, end: LPoint3, size: float) -> LPoint3:
        """Draw the start of a first-person beam in the view model, and return the point where the world takes over.

        A view model has a lens of its own, and the beam must seem to leave the weapon. Far from the origin, rounding
        would also make the stretch near the eye shake by whole pixels if the world drew it.
        """
        top, wider = camera.get_top(), view_width(camera) / view_width(eye)
        x, y, z = self._source.get_pos(eye)
        start = LPoint3(x * wider, y, z * wider)
        way = camera.get_relative_point(top, end) - start
        shaky = min(_ROUNDING * end.length() / _UNNOTICED, _LONGEST_IN_VIEW_MODEL, way.length())
        joint = start + way.normalized() * shaky
        if self._in_view_model.get_parent() != eye:
            self._in_view_model.reparent_to(eye)
        self._in_view_model.set_scale(1 / wider, 1, 1 / wider)
        _stretch(self._near_line, start, joint, size)
        return top.get_relative_point(camera, joint)

    def _cast(self, top: Node, start: LPoint3, end: LPoint3) -> None:
        """Find what the beam hits, if it is this beam's turn and there is time."""
        queue, frame = self._queue, ClockObject.get_global_clock().frame_count
        queue.waiting[self] = None
        if queue.free_from < frame + 1 and next(iter(queue.waiting)) is self:
            del queue.waiting[self]
            began, game = perf_counter(), self._mount.subsystem.raycast
            hit = game(start, end) if game else self._nearest(top, start, end)
            self._hit = (LPoint3(*hit[0]), LVector3(*hit[1]).normalized()) if hit else None
            queue.free_from = max(queue.free_from, frame) + min(8.0, (perf_counter() - began) / _SECONDS_A_FRAME)

    def _nearest(self, top: Node, start: LPoint3, end: LPoint3) -> tuple[LPoint3, LVector3] | None:
        """The first point that the beam hits in the scene graph, and the normal there."""
        for entry in collide([(start, end)], top, _SOLID, self._mount.carrier):
            into, point = entry.get_into_node_path(), entry.get_surface_point(top)
            solid = entry.get_into().tangible if isinstance(into.node(), CollisionNode) else not into.is_hidden()
            # A solid that the beam starts in, such as a player's, is not in its way.
            if solid and (point - start).length() > 0.01:
                normal = entry.get_surface_normal(top)
                return point, normal if normal.dot(end - start) < 0 else -normal
        return None


def _stretch(line: Node, start: LPoint3, end: LPoint3, width: float) -> None:
    line.set_pos(start)
    line.look_at(end)
    line.set_scale(width, max((end - start).length(), 1e-4), width)
