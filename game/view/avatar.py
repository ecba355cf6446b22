"""A player's body, moved and animated from their character's state alone: yours and others' alike."""

from math import hypot
from typing import Any

from panda3d.core import LMatrix4, LVector3

from attachment_runtime import AttachmentSubsystem, BuildView, WeaponActor, WeaponCharComponent, WeaponScene

from ..rules.shooter import PITCH_LIMIT, RUN_SPEED, WALK_SPEED, Pose, approach, heading_of, turn_between
from ..rules.skirmish import is_down
from .body import Bodies, Layer, grip_style
from .look import Look
from .shapes import Node, show

WALKS = ("walk", "walk_left", "walk_back", "walk_right")  # A quarter turn apart.
WALK_CYCLE, RUN_CYCLE = 1.3, 3.0  # The metres that the clips cover, so that feet do not slide.
FITTING_SECONDS, LIFT = 1.3, 0.11
PART_COMES_FROM = {"muzzle": (0, 1, 0), "left": (-1, 0, 0), "under": (0, 0, -1)}  # By slot. Others, from above.
SHOULDERED_SECONDS = 1.0
SIDE_ON = -38  # Degrees by which your own hips turn, and your chest again, for a camera behind to see the weapon.


class Avatar:
    """One character's Actor and shadow, with separate clips for the legs and the upper body."""

    def __init__(
        self,
        character: WeaponCharComponent,
        attachments: AttachmentSubsystem,
        scene: WeaponScene,
        bodies: Bodies,
        look: Look,
        mine: bool,
    ) -> None:
        self.character, self._scene, self._bodies, self._mine = character, scene, bodies, mine
        self.actor = bodies.make()
        self.showing = 0.0
        """Rises from 0 to 1 while a new part slides on, so that the camera can show it off."""
        self._shadow = look.cast_shadow(self.actor)
        self._legs, self._torso = (Layer(self.actor, bodies.clips, upper) for upper in (False, True))
        self._speed = self._course = self._stride = self._time = self._turned = self._fallen = 0.0
        self._parts: tuple[WeaponActor | None, dict[str, str]] = None, {}
        self._fitting, self._fitted_for = "", FITTING_SECONDS
        self._lifted: list[Node] = []
        self._shouldered_for = 0.0
        if mine:
            attachments.add_pose_modifier(self.actor, self._twist)
        scene.embody(character, self.actor, animate=False, camera=mine)  # The layers play its action clips.

    def update(self, dt: float, pose: Pose, view_model: BuildView[Any] | None) -> None:
        self._time += dt
        character, weapon = self.character, self.character.in_hand
        self._animate_new_part(dt, weapon, [view for view in (weapon and self._scene.view(weapon), view_model) if view])
        show(self._shadow, not view_model)  # The camera would not see it, but would still pay for it.
        self._shouldered_for -= dt
        shouldered = character.aiming or self._shouldered_for > 0
        shouldered &= not character.reloading
        self._turned = approach(self._turned, SIDE_ON * bool(self._mine and weapon and not shouldered), 18, dt)
        self._fallen = approach(self._fallen, 88, 7, dt) if is_down(character) else 0
        heading = pose.heading + self._turned
        east, north = pose.x - self.actor.get_x(), pose.y - self.actor.get_y()
        if dt and hypot(east, north) < 2:  # a longer step is a teleport
            self._speed = approach(self._speed, min(hypot(east, north) / dt, RUN_SPEED), 16, dt)
            self._course = turn_between(heading, heading_of(east, north)) if east or north else self._course
        self.actor.set_pos_hpr(pose.x, pose.y, self._fallen / 600, heading, -self._fallen, 0)
        gait = self._leg_clip(dt)
        self._legs.pose(*gait, dt)
        pitch = pose.pitch if shouldered else None
        self._torso.pose(*(self._upper_body_clip(weapon, pitch) if weapon and weapon.definition else gait), dt)

    def shoulder(self) -> None:
        """Brings the weapon up for a while, as after a shot."""
        self._shouldered_for = SHOULDERED_SECONDS

    def destroy(self) -> None:
        self._shadow.remove_node()
        self.actor.delete()

    def _twist(self, joints: Any) -> None:
        for joint, turn in (("spine", self._turned), ("head", -1.4 * self._turned)):
            joints.set_local(joint, LMatrix4.rotate_mat(turn, LVector3.up()) * joints.local(joint))

    def _animate_new_part(self, dt: float, weapon: WeaponActor | None, views: list[BuildView[Any]]) -> None:
        """A newly fitted part appears a little way from its slot, and then slides into place."""
        (held, before), parts = self._parts, dict(weapon.build.parts) if weapon and weapon.build else {}
        self._parts = weapon, parts
        if held is not weapon:
            self._fitted_for = FITTING_SECONDS
        elif parts != before:
            self._fitting = min(path for path, _ in parts.items() ^ before.items())
            self._fitted_for = self._shouldered_for = 0.0
        while self._lifted:
            self._lifted.pop().set_pos(0, 0, 0)
        self._fitted_for += dt
        if (lift := min(1, 2.2 - 3 * self._fitted_for / FITTING_SECONDS)) > 0:
            fitted = filter(None, (view.component(self._fitting) for view in views))
            self._lifted = [mesh for part in fitted for mesh in part.node.children]
            for mesh in self._lifted:
                mesh.set_pos(LVector3(PART_COMES_FROM.get(self._fitting.split("/")[-1], (0, 0, 1))) * LIFT * lift**2)
        self.showing = approach(self.showing, self._fitted_for < FITTING_SECONDS, 10, dt)

    def _leg_clip(self, dt: float) -> tuple[str, float]:
        if self._speed < 0.25:
            return "idle", self._time / 3 % 1
        running = self._speed > WALK_SPEED * 1.2 and abs(self._course) < 50
        self._stride = (self._stride + self._speed * dt / (RUN_CYCLE if running else WALK_CYCLE)) % 1
        return "run" if running else WALKS[round(self._course / 100) % 4], self._stride

    def _upper_body_clip(self, weapon: WeaponActor, pitch: float | None) -> tuple[str, float]:
        assert weapon.definition is not None
        character, tags, clip = self.character, weapon.definition.tags, self._bodies.action_clip
        hold = grip_style(tags)
        if hold == "blade":
            swing = weapon.gameplay.attack_progress
            return ("ready_blade", self._time / 3 % 1) if swing is None else (clip("attack", tags), swing)
        if character.phase == "drawing":
            return clip("draw", tags), character.raised
        if character.phase == "holstering":
            return clip("holster", tags), 1 - character.raised
        if character.reloading:
            return clip("reload", tags), weapon.gameplay.reload_progress
        if pitch is None:
            return f"ready_{hold}", self._time / 3 % 1
        return f"aim_{hold}", (pitch / PITCH_LIMIT + 1) / 2
