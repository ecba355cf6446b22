"""Where shots land: a tracer, a puff of dust and a hole, or a target that answers."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from panda3d.core import LPoint3, LVector3

from attachment_runtime import Shot

from .look import SHADOW_CAMERA, Look
from .scenery import Scenery, Surface
from .shapes import Color, Node, card, disc, unlit

REACH = 120.0
TRACER_SPEED, TRACER_LENGTH = 160.0, 2.5
HOLES = 64
TRACER: Color = (1, 0.9, 0.55, 0.9)
DUST: Color = (0.9, 0.84, 0.72, 0.8)
SPARK: Color = (1, 0.85, 0.3, 0.95)
HOLE: Color = (0.2, 0.17, 0.15, 1)


@dataclass
class Effect:
    """A short-lived piece of a shot's effect, such as a tracer or a puff of dust."""

    node: Node
    seconds: float
    animate: Callable[[float], object]
    age: float = 0.0


class Shots:
    """Draws each shot's tracer and impact."""

    def __init__(self, render: Node, scenery: Scenery, look: Look) -> None:
        self._scenery, self._look = scenery, look
        self._root = render.attach_new_node("shots")
        self._root.hide(SHADOW_CAMERA)
        self._root.set_depth_write(False)
        self._root.set_two_sided(True)
        self._effects: list[Effect] = []
        self._holes: deque[Node] = deque()
        self._streak = unlit(self._root.attach_new_node("streak"), look.color(TRACER))
        for roll in (0, 90):
            strip = card(0, 1, -0.008, 0.008)
            strip.reparent_to(self._streak)
            strip.set_hpr(90, roll, 0)
        self._streak.flatten_strong()
        self._streak.detach_node()

    def fire(self, shot: Shot, muzzle: LPoint3 | None, target_at: float | None) -> None:
        """The shot follows the shooter's line of sight; only its tracer leaves the muzzle."""
        if shot.origin is None or shot.direction is None:
            return
        origin, direction = LPoint3(*shot.origin), LVector3(*shot.direction).normalized()
        end = origin + direction * (target_at or REACH)
        if target_at:
            self._puff(Surface(end, -direction), SPARK, 0.15)
        elif surface := self._scenery.trace(origin, end):
            end = surface.point
            self._puff(surface, DUST, 0.4)
            self._mark(surface)
        self._trace(muzzle or origin, end)

    def clear(self) -> None:
        """Remove the bullet holes, which would hang in the air once the scenery changes."""
        while self._holes:
            self._holes.pop().remove_node()

    def update(self, dt: float) -> None:
        for effect in self._effects:
            effect.age += dt
            effect.animate(effect.age / effect.seconds) if effect.age < effect.seconds else effect.node.remove_node()
        self._effects = [effect for effect in self._effects if effect.age < effect.seconds]

    def _trace(self, start: LPoint3, end: LPoint3) -> None:
        flight = (end - start).length() - TRACER_LENGTH
        if 0 < flight < 2 * REACH:  # Another program may claim to shoot from anywhere.
            streak = self._streak.copy_to(self._root)
            streak.set_pos(start)
            streak.look_at(end)
            streak.set_sy(TRACER_LENGTH)
            path = (end - start).normalized() * flight
            self._effects.append(
                Effect(streak, flight / TRACER_SPEED, lambda done: streak.set_pos(start + path * done))
            )

    def _puff(self, hit: Surface, color: Color, seconds: float) -> None:
        puff = unlit(disc(1, 7), self._look.color(color))
        puff.reparent_to(self._root)
        puff.set_pos(hit.point + hit.normal * 0.1)
        puff.set_billboard_point_eye()

        def billow(done: float) -> None:
            puff.set_scale(0.04 + 0.2 * done**0.5)
            puff.set_alpha_scale(1 - done)

        billow(0)
        self._effects.append(Effect(puff, seconds, billow))

    def _mark(self, hit: Surface) -> None:
        hole = self._holes.popleft() if len(self._holes) == HOLES else unlit(disc(0.03, 6), self._look.color(HOLE))
        hole.reparent_to(self._root)
        hole.set_pos(hit.point + hit.normal * 0.015)
        hole.look_at(hit.point)
        hole.set_depth_write(True)
        self._holes.append(hole)
