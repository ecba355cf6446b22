"""A player's body, moved and animated from their character's state alone: yours and others' alike."""

from math import hypot

from panda3d.core import TransformState

from attachment_runtime import WeaponActor, WeaponCharComponent, WeaponScene

from ..rules.walker import (
    PITCH_LIMIT,
    RUN_SPEED,
    WALK_SPEED,
    Walker,
    approach,
    heading_of,
    turn_between,
)
from .body import HAND, HOLSTERS, Bodies, Layer, joints_of
from .look import Look
from .shapes import Node

WALKS = ("walk", "walk_left", "walk_back", "walk_right")  # A quarter turn apart.
WALK_CYCLE, RUN_CYCLE = 1.3, 3.0  # The metres that the clips cover, so that feet do not slide.


def hold_of(tags: tuple[str, ...]) -> str:
    return "pistol" if "Weapon.Pistol" in tags else "rifle"


class Avatar:
    def __init__(
        self, character: WeaponCharComponent, scene: WeaponScene, bodies: Bodies, look: Look, parent: Node, mine: bool
    ) -> None:
        self.character = character
        self.actor = bodies.make()
        self.actor.reparent_to(parent)
        self._shadow = look.cast_shadow(self.actor)
        self._legs, self._torso = (Layer(self.actor, bodies.clips, upper) for upper in (False, True))
        self._speed = self._course = self._stride = self._time = 0.0
        self._placed = self._headless = False
        scene.embody(character, self.actor, hand=HAND, holsters=HOLSTERS, camera=mine)

    def update(self, dt: float, walker: Walker) -> None:
        self._time += dt
        x, y, heading = walker.x, walker.y, walker.heading
        if self._placed and dt:
            east, north = x - self.actor.get_x(), y - self.actor.get_y()
            self._speed = approach(self._speed, min(hypot(east, north) / dt, RUN_SPEED), 16, dt)
            if east or north:
                self._course = turn_between(heading, heading_of(east, north))
        self._placed = True
        self.actor.set_pos_hpr(x, y, 0, heading, 0, 0)
        gait = self._gait(dt)
        self._legs.pose(*gait, dt)
        weapon = self.character.in_hand
        self._torso.pose(*(self._handling(weapon, walker) if weapon and weapon.definition else gait), dt)

    def hide_head(self, hidden: bool) -> None:
        """For a camera at the weapon's sights. Shrinking the joint takes any hat along."""
        if hidden != self._headless:
            self._headless = hidden
            bundle = joints_of(self.actor)
            bundle.freeze_joint("head", TransformState.make_scale(0.01)) if hidden else bundle.release_joint("head")

    def destroy(self) -> None:
        self._shadow.remove_node()
        self.actor.delete()

    def _gait(self, dt: float) -> tuple[str, float]:
        if self._speed < 0.25:
            return "idle", self._time / 3 % 1
        running = self._speed > WALK_SPEED * 1.3
        self._stride = (self._stride + self._speed * dt / (RUN_CYCLE if running else WALK_CYCLE)) % 1
        return "run" if running else WALKS[round(self._course / 100) % 4], self._stride

    def _handling(self, weapon: WeaponActor, walker: Walker) -> tuple[str, float]:
        assert weapon.definition is not None
        character, hold = self.character, hold_of(weapon.definition.tags)
        if character.phase == "drawing":
            return f"draw_{hold}", character.raised
        if character.phase == "holstering":
            return f"holster_{hold}", 1 - character.raised
        if character.reloading:
            return f"reload_{hold}", weapon.gameplay.reload_progress
        if character.aiming or walker.shouldered:
            return f"aim_{hold}", (walker.pitch / PITCH_LIMIT + 1) / 2
        return f"ready_{hold}", self._time / 3 % 1
