"""Players run by the computer. They make the same requests as a person at the keyboard."""

from collections.abc import Iterator
from random import Random

from attachment_runtime import Catalog, WeaponNetComponent

from . import loadout
from .walker import EYE_HEIGHT, PAD_X, RUN_SPEED, WALK_SPEED, Walker, approach, direction_of, heading_of

Script = Iterator[None]  # Yields once a frame.


class Bot:
    """Over and over: walks to the firing line, shoots, steps back, and changes an optic and a garment."""

    def __init__(self, player: WeaponNetComponent, catalog: Catalog, seed: int) -> None:
        self.player = player
        self._catalog = catalog
        self._random = Random(seed)
        self._walker = Walker((1 if seed % 2 else -1) * (2 + seed * 0.9 % 7), self._random.uniform(-2.5, -0.6))
        self._dt = 0.0
        self._script = self._live()
        player.ray = self._ray
        loadout.arm(player, catalog)
        for slot, garment in loadout.random_outfit(catalog, self._random).items():
            player.wear(slot, garment)
        self.update(0)

    def update(self, dt: float) -> None:
        self._dt = dt
        next(self._script)
        self._walker.publish(self.player)

    def _live(self) -> Script:
        random = self._random
        while True:
            yield from self._go_to(self._walker.x + random.uniform(-2, 2), -0.6, WALK_SPEED)
            yield from self._shoot()
            self._change_gear()
            yield from self._go_to(
                random.uniform(*PAD_X), random.uniform(-6, -2), random.choice([WALK_SPEED, RUN_SPEED])
            )
            if self.player.character.weapons:
                self.player.switch(random.choice(self.player.character.weapons))
            yield from self._stand(1)

    def _go_to(self, x: float, y: float, speed: float) -> Script:
        walker, x = self._walker, min(max(x, PAD_X[0]), PAD_X[1])
        while walker.distance_to(x, y) > 0.15 + speed * self._dt:
            walker.step(self._dt, heading_of(x - walker.x, y - walker.y), speed)
            yield

    def _stand(self, seconds: float, facing: float | None = None, pitch: float = 0) -> Script:
        while seconds > 0:
            self._walker.step(self._dt, 0, 0, facing)
            self._walker.pitch = approach(self._walker.pitch, pitch, 8, self._dt)
            seconds -= self._dt
            yield

    def _shoot(self) -> Script:
        self.player.aim(True)
        for _ in range(3):
            facing = heading_of(self._random.uniform(-7, 7) - self._walker.x, 20)
            pitch = self._random.uniform(-3, 0)
            yield from self._stand(self._random.uniform(0.5, 0.9), facing, pitch)
            self.player.pull_trigger()
            yield from self._stand(0.2, facing, pitch)
            self.player.release_trigger()
        self.player.aim(False)
        weapon = self.player.character.active
        if weapon and (weapon.gameplay.magazine or 0) < weapon.gameplay.capacity / 2:
            self.player.reload()

    def _change_gear(self) -> None:
        tag = self._random.choice(list(loadout.GARMENT_SLOTS.values()))
        self.player.wear(tag, loadout.next_garment(self.player, self._catalog, tag))
        weapon = self.player.character.active
        if weapon and weapon.build:
            self.player.set_part("optic", loadout.next_part(weapon.build, self._catalog, "optic"), weapon=weapon)

    def _ray(self) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
        walker, gauss = self._walker, self._random.gauss
        return (walker.x, walker.y, EYE_HEIGHT), direction_of(gauss(walker.heading, 0.5), gauss(walker.pitch, 0.5))
