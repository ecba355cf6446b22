"""Turns keys and the mouse into movement and requests."""

from collections.abc import Callable, Sequence
from functools import partial
from math import cos, radians, sin, sqrt, tau
from random import Random

from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase
from panda3d.core import LVector3

from attachment_runtime import WeaponActor

from .mouse import Mouse
from .rules import loadout
from .rules.session import Session
from .rules.walker import PITCH_LIMIT, RUN_SPEED, WALK_SPEED, Walker, approach, clamp, heading_of, turn_between

HELP = (
    ("W A S D", "Walk"),
    ("Shift", "Run"),
    ("Mouse, arrows", "Look"),
    ("Left click, Space", "Fire"),
    ("Right click, Q", "Aim"),
    ("R", "Reload"),
    ("1 2 3 4, H", "Weapon, holster"),
    ("B, Z", "Fire mode, zoom"),
    None,
    ("O", "Optic"),
    ("M", "Muzzle"),
    ("L, T", "Light or laser, on/off"),
    ("5 6 7 8 9", "Head, top, vest, legs, back"),
    ("G, Tab", "Gunsmith, wardrobe"),
    None,
    ("F1", "Hide this help"),
    ("Esc", "Free the mouse, then quit"),
)
HELD_KEYS = ("w", "a", "s", "d", "shift", "arrow_left", "arrow_right", "arrow_up", "arrow_down")
DEGREES_A_PIXEL, DEGREES_A_SECOND = 0.12, 100
KICK = 0.022  # Degrees of climb for each point of recoil.
HIP_SPREAD, AIMED_SPREAD = 2.0, 0.3  # Times the weapon's spread.
SLOWING = 0.011  # The share of speed that each kilogram costs.
SHOULDERED_SECONDS = 1.6
Ray = tuple[tuple[float, float, float], tuple[float, float, float]]


class Controls(DirectObject):
    def __init__(self, base: ShowBase, session: Session, say: Callable[[str], None]) -> None:
        super().__init__()
        self.mouse = Mouse(base)
        # Each player who joins starts in a lane of their own, turned to show their gear.
        self.walker = Walker((len(session.weapons.characters) - len(session.bots) + 3) % 9 * 2 - 8, -2.6, heading=-118)
        self.heading, self._pitch = 0.0, -2.0
        self._base, self._me, self._catalog, self._say = base, session.me, session.catalog, say
        self._held: set[str] = set()
        self._climb = self._shouldered_for = 0.0
        self._last_drawn = 0
        self._random = Random()
        self._me.ray = self._ray

    @property
    def pitch(self) -> float:
        return clamp(self._pitch + self._climb, -PITCH_LIMIT, PITCH_LIMIT)

    @property
    def spread(self) -> float:
        """The width of the cone that a shot falls in, in degrees."""
        character = self._me.character
        spread = character.active.stats["spread"] if character.active else 0
        return spread * (AIMED_SPREAD if character.aiming else HIP_SPREAD + self._climb / 2)

    def start(self) -> None:
        me = self._me
        actions: dict[str, Callable[[], object]] = {
            "mouse1": lambda: self._pull_trigger() if self.mouse.captured else self.mouse.capture(True),
            "mouse1-up": me.release_trigger,
            "space": self._pull_trigger,
            "space-up": me.release_trigger,
            "mouse3": partial(self._aim, True),
            "mouse3-up": partial(self._aim, False),
            "q": lambda: self._aim(not me.character.aiming),
            "r": me.reload,
            "h": lambda: self._switch(None if me.character.active else self._last_drawn),
            "b": me.set_fire_mode,
            "z": me.set_zoom_level,
            "t": self._toggle,
            "o": partial(self._cycle_part, "Optic", loadout.OPTIC),
            "m": partial(self._cycle_part, "Muzzle", loadout.MUZZLE),
            "l": partial(self._cycle_part, "Light or laser", loadout.GADGET),
        }
        actions |= {str(index + 1): partial(self._switch, index) for index in range(len(loadout.FIRST_WEAPONS))}
        actions |= {str(key): partial(self._cycle_garment, slot) for key, slot in enumerate(loadout.GARMENT_SLOTS, 5)}
        for key in HELD_KEYS:
            actions |= {key: partial(self._held.add, key), f"{key}-up": partial(self._held.discard, key)}
        for event, action in actions.items():
            for modifier in ("", "shift-"):
                self.accept(modifier + event, action)
        self.mouse.capture(True)

    def stop(self) -> None:
        self.ignore_all()
        self._held.clear()
        self._me.release_trigger()
        self._aim(False)
        self.mouse.capture(False)

    def update(self, dt: float, magnification: float, weight: float) -> None:
        right, down = self.mouse.moved()
        self.heading += (
            self._axis("arrow_left", "arrow_right") * DEGREES_A_SECOND * dt - right * DEGREES_A_PIXEL
        ) / magnification
        self._pitch += (
            self._axis("arrow_up", "arrow_down") * DEGREES_A_SECOND * dt - down * DEGREES_A_PIXEL
        ) / magnification
        self._pitch = clamp(self._pitch, -PITCH_LIMIT, PITCH_LIMIT)
        self._climb = approach(self._climb, 0, 4, dt)
        self._shouldered_for -= dt

        sideways, forwards = self._axis("d", "a"), self._axis("w", "s")
        moving, shouldered = bool(sideways or forwards), self._me.character.aiming or self._shouldered_for > 0
        speed = RUN_SPEED if "shift" in self._held and not shouldered else WALK_SPEED
        course = self.heading + heading_of(sideways, forwards)
        self.walker.step(dt, course, moving * speed * (1 - SLOWING * weight), self.heading if shouldered else None)
        if shouldered and abs(lag := turn_between(self.walker.heading, self.heading)) < 10:
            self.walker.heading += lag  # Once turned round, the weapon follows the mouse with no delay.
        self.walker.pitch, self.walker.shouldered = self.pitch, shouldered
        self.walker.publish(self._me)

    def recoil(self, weapon: WeaponActor) -> None:
        """Most of the kick settles by itself; the rest has to be pulled back."""
        kick = weapon.stats["recoil"] * KICK
        self._climb += kick * 0.8
        self._pitch += kick * 0.2
        self.heading += self._random.uniform(-0.25, 0.25) * kick
        self._shouldered_for = SHOULDERED_SECONDS

    def _axis(self, positive: str, negative: str) -> int:
        return (positive in self._held) - (negative in self._held)

    def _ray(self) -> Ray:
        camera = self._base.camera
        off_centre, angle = radians(self.spread / 2) * sqrt(self._random.random()), self._random.uniform(0, tau)
        direction = camera.get_quat().xform(LVector3(off_centre * cos(angle), 1, off_centre * sin(angle)))
        # From level with the player, so that nothing between them and the camera is hit.
        origin = camera.get_pos() + direction * self.walker.distance_to(camera.get_x(), camera.get_y())
        return (origin.x, origin.y, origin.z), (direction.x, direction.y, direction.z)

    def _pull_trigger(self) -> None:
        if self._me.character.active:
            self._shouldered_for = SHOULDERED_SECONDS
            self._me.pull_trigger()

    def _aim(self, aiming: bool) -> None:
        if self._me.character.active and aiming != self._me.character.aiming:
            self._me.aim(aiming)

    def _switch(self, index: int | None) -> None:
        weapons = self._me.character.weapons
        self._shouldered_for = 0
        self._last_drawn = self._last_drawn if index is None else index
        self._me.switch(None if index is None or index >= len(weapons) else weapons[index])

    def _toggle(self) -> None:
        weapon = self._me.character.active
        toggles = dict(weapon.gameplay.toggles) if weapon else {}
        on = not any(toggles.values())
        for name in toggles:
            self._me.toggle(name, on)
        self._say(
            f"{' and '.join(toggles)} {'on' if on else 'off'}" if toggles else "Fit a light or a laser first: press L"
        )

    def _cycle_part(self, label: str, slots: Sequence[str]) -> None:
        weapon = self._me.character.active
        if weapon is None or weapon.build is None:
            self._say("Draw a weapon first: press 1, 2, 3 or 4")
        elif path := loadout.slot_path(weapon.build, self._catalog, slots):
            part = loadout.next_part(weapon.build, self._catalog, path)
            self._announce(label, part)
            self._me.set_part(path, part, weapon=weapon)
        else:
            self._say(f"This weapon has no place for a {label.lower()}")

    def _cycle_garment(self, slot: str) -> None:
        tag = loadout.GARMENT_SLOTS[slot]
        garment = loadout.next_garment(self._me, self._catalog, tag)
        self._announce(slot.title(), garment)
        self._me.wear(tag, garment)

    def _announce(self, label: str, name: str | None) -> None:
        self._say(f"{label}: {self._catalog[name].name if name else 'none'}")
