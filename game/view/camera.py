"""The camera: over the shoulder, and at the eye of whichever sight is fitted while aiming."""

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LPoint3, LVector3

from attachment_runtime import BuildView

from ..rules.walker import clamp
from .avatar import Avatar
from .scenery import Scenery

FIELD_OF_VIEW = 48  # Degrees, from top to bottom.
SHOULDER_HEIGHT, TO_THE_RIGHT = 1.36, 0.72
BOOM = LVector3(0, -3.25, 0)
CLEARANCE = 0.2


class Camera:
    def __init__(self, base: ShowBase, scenery: Scenery) -> None:
        self.sighted = 0.0
        """How far the camera has come from the shoulder, 0, to the sights, 1."""
        self._node, self._lens = base.camera, base.camLens
        self._scenery = scenery
        self._lens.set_min_fov(FIELD_OF_VIEW)

    def update(self, dt: float, avatar: Avatar, view: BuildView | None, heading: float, pitch: float) -> None:
        character = avatar.character
        weapon = character.in_hand
        aiming = character.aiming and not character.reloading and character.phase == "ready"
        aim_time = weapon.stats.get("aim_time", 0.2) if weapon else 0.2
        self.sighted = clamp(self.sighted + (dt if aiming else -dt) / aim_time, 0, 1)
        avatar.hide_head(self.sighted > 0.6)

        self._node.set_hpr(heading, pitch, 0)
        right = self._node.get_quat().get_right() * TO_THE_RIGHT
        position = self._behind(avatar.actor.get_pos() + LVector3.up() * SHOULDER_HEIGHT + right)
        eye = view.locate("eye") if view and self.sighted else None
        if eye:
            share = self.sighted**2 * (3 - 2 * self.sighted)
            position += (eye.get_pos() - position) * share
            if self.sighted == 1:
                self._node.set_quat(eye.get_norm_quat())
        self._node.set_pos(position)
        self._lens.set_near_far(0.02 if self.sighted else 0.1, 500)

    def _behind(self, pivot: LPoint3) -> LPoint3:
        wanted = LPoint3(pivot + self._node.get_quat().xform(BOOM))
        obstacle = self._scenery.trace(pivot, wanted)
        return LPoint3(obstacle.point + obstacle.normal * CLEARANCE) if obstacle else wanted
