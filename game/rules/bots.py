"""Players run by the computer. They make the same requests as a person at the keyboard."""

from collections.abc import Iterable
from math import atan, degrees, dist, hypot

from attachment_runtime import WeaponCharComponent

from .field import Point
from .shooter import Pose, Shooter, approach, heading_of

CHEST = 1.1
SIGHT = 20.0
REACTION, BURST = 1.2, 0.4  # It waits and fires by turns, for these many seconds.


class Bot:
    """Moves and fires for one player. `tremor` is its aim error in degrees, which a scope's zoom reduces."""

    def __init__(self, shooter: Shooter, tremor: float = 5.0) -> None:
        self.shooter, self._tremor = shooter, tremor
        self._stray = self._goal = (0.0, 0.0)
        self._strays_for = self._walks_for = self._watched_for = 0.0

    def fight(self, dt: float, enemies: Iterable[WeaponCharComponent]) -> None:
        """Closes in on the nearest enemy with pauses, and fires in bursts at whoever it sees."""
        shooter, random = self.shooter, self.shooter.random
        places = sorted(((*Pose.seen(enemy)[:2], CHEST) for enemy in enemies), key=lambda at: dist(at, shooter.eye))
        self._walks_for -= dt
        if self._walks_for < 0 and places:
            self._walks_for = random.uniform(1, 2.5)
            self._goal = places[0][0] + random.uniform(-7, 7), places[0][1] + random.uniform(-7, 7)
        east, north = self._goal[0] - shooter.x, self._goal[1] - shooter.y
        course = heading_of(east, north) if hypot(east, north) > 0.5 else None
        seen = next((place for place in places if self._sees(place)), None)
        self._watched_for = self._watched_for + dt if seen else 0
        if seen:
            self.shoot_at(dt, seen, 0.9, hold_fire=self._watched_for % (REACTION + BURST) < REACTION)
        else:
            shooter.player.aim(False)
            shooter.turn(*(approach(0, turn, 5, dt) for turn in shooter.bearing(*self._goal, 1.6)))
        shooter.update(dt, course, run=not seen)

    def shoot_at(self, dt: float, point: Point, radius: float, hold_fire: bool = False) -> None:
        """Turns to a point, aims if that is too far for the hip, and fires once it believes itself on target."""
        shooter, player, weapon = self.shooter, self.shooter.player, self.shooter.character.active
        self._strays_for -= dt
        if self._strays_for < 0:
            self._strays_for = 0.3
            self._stray = shooter.random.gauss(0, self._tremor), shooter.random.gauss(0, self._tremor)
        left, up = (
            turn + stray / shooter.zoom for turn, stray in zip(shooter.bearing(*point), self._stray, strict=True)
        )
        shooter.turn(approach(0, left, 9, dt), approach(0, up, 9, dt))
        distance = dist(point, shooter.eye)
        player.aim(far := distance > 9)
        on_target = hypot(left, up) < degrees(atan(radius / distance)) and shooter.aimed == far
        if weapon and weapon.gameplay.magazine == 0 and not shooter.character.reloading:
            player.reload()
        elif on_target and not hold_fire:
            player.fire()

    def _sees(self, point: Point) -> bool:
        x, y, z = eye = self.shooter.eye
        line = point[0] - x, point[1] - y, point[2] - z
        return 0 < hypot(*line) < SIGHT and self.shooter.area.clear_for(eye, line) > 1
