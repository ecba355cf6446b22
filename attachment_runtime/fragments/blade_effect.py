"""The surface that a blade's edge has crossed since the last frame, for hit tests."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, cos, sin

from panda3d.core import ClockObject, CollideMask, CollisionEntry, CollisionNode, LPoint3

from ..rig.nodes import Node, Triple
from ..scene.mount import Mount
from .rays import Segment, collide

_GAP, _MOST = 0.04, 128
"""How far apart the positions of a sweep are at most, in metres, and how many there may be."""
_TELEPORT = 5.0
"""Metres. A blade that has moved this far in one frame was teleported, and has crossed nothing."""


@dataclass(frozen=True)
class Sweep:
    """The surface that a blade has crossed, in the world."""

    positions: list[Segment]
    """The blade's foot and tip, from the last frame to this one, along the arc between them."""
    carrier: Node
    """Whoever carries the blade. `hits` leaves out its collision nodes."""

    @property
    def segments(self) -> list[Segment]:
        """`positions`, then the path of the tip: the rays to cast in a physics engine."""
        return [*self.positions, *pairwise(tip for _, tip in self.positions)]

    def touches(self, centre: Triple, radius: float) -> bool:
        """Whether it has crossed a sphere."""
        point = LPoint3(*centre)
        for start, end in self.segments:
            along = end - start
            share = min(1.0, max(0.0, along.dot(point - start) / (along.length_squared() or 1.0)))
            if (start + along * share - point).length() <= radius:
                return True
        return False

    def hits(self, root: Node, mask: CollideMask | None = None) -> list[CollisionEntry]:
        """One entry for each collision node under `root` that it has crossed, but for its carrier's own."""
        mask = CollisionNode.get_default_collide_mask() if mask is None else mask
        found: dict[Node, CollisionEntry] = {}
        for entry in collide(self.segments, root, mask, self.carrier):
            found.setdefault(entry.get_into_node_path(), entry)
        return list(found.values())


class Blade:
    """What `component.spawned(tag, Blade)` gives for a `blade` fragment. It costs nothing until it is asked."""

    def __init__(self, mount: Mount, foot: Node, tip: Triple) -> None:
        self._mount, self._foot, self._tip = mount, foot, LPoint3(*tip)
        self._seen: dict[int, Segment] = {}

    def sweep(self) -> Sweep:
        """The arc that the edge has crossed since the last frame, to test for hits. Call it in each frame of an attack:
        the first call has only the present position.
        """
        frame, to_world = ClockObject.get_global_clock().frame_count, self._mount.transform(self._foot).get_mat()
        now = LPoint3(to_world.get_row3(3)), LPoint3(to_world.xform_point(self._tip))
        before = self._seen.get(frame - 1, now)
        self._seen = {frame - 1: before, frame: now}
        return Sweep(_between(before if (now[0] - before[0]).length() < _TELEPORT else now, now), self._mount.carrier)


def _between(before: Segment, now: Segment) -> list[Segment]:
    """Positions of the edge along the arc from `before` to `now`, a few centimetres apart."""
    first, last = before[1] - before[0], now[1] - now[0]
    angle = first.normalized().angle_rad(last.normalized())
    steps = min(_MOST, ceil(((now[0] - before[0]).length() + angle * last.length()) / _GAP - 1e-3))
    axis = first.cross(last).normalized()
    positions = []
    for step in range(steps):
        share = step / steps
        foot = before[0] + (now[0] - before[0]) * share
        edge = first * cos(angle * share) + axis.cross(first) * sin(angle * share)
        positions.append((foot, foot + edge.normalized() * (first.length() * (1 - share) + last.length() * share)))
    return [*positions, now]
