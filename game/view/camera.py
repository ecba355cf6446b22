"""The camera: at the eye, or over the shoulder. Aiming always goes to the eye, since that is where sights work."""

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LPoint3

from attachment_runtime import FirstPerson

from ..rules.shooter import Shooter, approach
from ..rules.skirmish import is_down
from .avatar import Avatar
from .scenery import Scenery

FIELD_OF_VIEW = 52  # Degrees, from top to bottom.
BESIDE, BEHIND, CLOSE_UP = 0.8, 2.0, 1.25  # Metres from the head.
CLEARANCE = 0.2
SHOWING_OFFSET, SHOWING_TURN = (-0.05, 0.1, -0.01), (48, 6, -8)


class Camera:
    """Places Panda3D's camera for first or third person, and keeps it out of walls."""

    def __init__(self, base: ShowBase, scenery: Scenery, shooter: Shooter, first_person: FirstPerson) -> None:
        self.first_person, self.third_person = first_person, False
        self._node, self._scenery, self._shooter = base.camera, scenery, shooter
        self._out = 0.0
        """From 0 in first person to 1 over the shoulder."""
        base.camLens.set_min_fov(FIELD_OF_VIEW)
        base.camLens.set_near_far(0.1, 500)

    @property
    def needs_crosshair(self) -> bool:
        return self._shooter.character.active is not None and self.first_person.aim < 0.5

    def toggle(self) -> None:
        self.third_person = not self.third_person

    def update(self, dt: float, avatar: Avatar) -> None:
        shooter, first_person = self._shooter, self.first_person
        if down := is_down(shooter.character):  # Look at where you lie.
            shooter.pitch = approach(shooter.pitch, -55, 5, dt)
        outside = down or (self.third_person and not shooter.character.aiming)
        self._out = approach(self._out, outside, 16, dt) if abs(self._out - outside) > 0.01 else outside
        if first_person.enabled != (inside := self._out < (0.2 if outside else 0.5)):
            first_person.enabled = inside
        # While a part goes on, the weapon is turned side on and brought nearer.
        showing = avatar.showing * (1 - first_person.aim)
        first_person.offset, first_person.turn = (
            (x * showing, y * showing, z * showing) for x, y, z in (SHOWING_OFFSET, SHOWING_TURN)
        )

        shooter.beside = BESIDE * self._out
        self._node.set_hpr(shooter.heading, shooter.pose.pitch, 0)
        behind = (BEHIND + (CLOSE_UP - BEHIND) * avatar.showing) * self._out
        eye = LPoint3(*shooter.eye)
        wanted = LPoint3(eye - self._node.get_quat().get_forward() * behind - (0, 0, 0.25 * showing * self._out))
        obstacle = self._scenery.trace(LPoint3(shooter.x, shooter.y, eye.z), wanted)
        self._node.set_pos(obstacle.point + obstacle.normal * CLEARANCE if obstacle else wanted)
