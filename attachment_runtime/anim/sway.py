"""The sway, bob and recoil of a first-person weapon."""

from math import cos, exp, sin

from panda3d.core import LVector3, TransformState

from ..rig.nodes import Triple


class Sway:
    """Watches how the camera moves, and gives each hand a small offset. Hand 0 is the main one, and 1 the other."""

    def __init__(self) -> None:
        self._camera: TransformState | None = None
        self._lag, self._kicks = LVector3(), [0.0, 0.0]
        self._speed = self._stride = 0.0

    def kick(self, hand: int, recoil: float) -> None:
        """Call for each shot."""
        self._kicks[hand] = min(self._kicks[hand] + recoil / 50, 3.0)

    def recover(self, dt: float) -> None:
        """Call after a frame's offsets have been used, so that each kick is shown at its full size first."""
        self._kicks = [kick * exp(-14 * dt) for kick in self._kicks]

    def advance(self, dt: float, camera: TransformState, weight: float) -> None:
        """`camera` is in the world, scaled to the body. A weapon of more `weight` lags farther behind a turn."""
        moved, self._camera = (self._camera or camera).invert_compose(camera), camera
        if dt > 0 and not moved.is_invalid():  # as it is if the body is scaled to next to nothing
            inertia = min(0.04 + 0.015 * weight, 0.25)
            lag = LVector3(*(max(-8.0, min(8.0, -0.25 * inertia * turn / dt)) for turn in moved.get_hpr()))
            self._lag += (lag - self._lag) * (1 - exp(-dt / inertia))
            self._speed += (min(moved.get_pos().length() / dt, 6.0) - self._speed) * (1 - exp(-8 * dt))
            self._stride += dt * (3 + self._speed)

    def offset(self, hand: int, strength: float) -> tuple[Triple, Triple]:
        """A position in metres, and a heading, pitch and roll in degrees."""
        kick, bob = self._kicks[hand] * strength, 0.002 * self._speed * strength
        heading, pitch, _ = self._lag * strength
        x, z = bob * sin(self._stride) - 0.002 * heading, bob * cos(2 * self._stride) / 2 + 0.002 * pitch
        return (x, -0.03 * kick, z), (heading / 2, pitch / 2 + 2.5 * kick, -heading / 2)
