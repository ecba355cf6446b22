"""Turns keys and the mouse into movement and requests."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase

from attachment_runtime import Catalog, WeaponActor

from .mouse import Mouse
from .rules import loadout
from .rules.shooter import Shooter, heading_of

Action = Callable[[], object]
HELP = (
    ("W A S D, Shift", "Walk, run"),
    ("Left click, R", "Fire, reload"),
    ("Right click, X", "Aim, other sight"),
    ("1 2 3 4 5", "Draw or holster"),
    ("V", "First or third person"),
    ("O, M, L", "Optic, muzzle, light"),
    ("F, B, Z", "Light on, fire mode, zoom"),
    ("H, J, K", "Hat, jacket, vest"),
    ("G, Tab", "Gunsmith, wardrobe"),
    ("F1, Esc", "Hide these, go back"),
)
HELD_KEYS = ("w", "a", "s", "d", "shift", "arrow_left", "arrow_right", "arrow_up", "arrow_down")
DEGREES_A_PIXEL, DEGREES_A_SECOND = 0.12, 100
UNITS = {"zoom": "×", "damage": "", "recoil": "", "spread": "°", "aim_time": " s", "loudness": " dB", "armor": ""}


class Controls(DirectObject):
    """Binds the keys that move the player and work their gear. `others` are further keys, bound along with them."""

    def __init__(
        self,
        base: ShowBase,
        shooter: Shooter,
        catalog: Catalog,
        say: Callable[[str], None],
        others: Mapping[str, Action],
    ) -> None:
        super().__init__()
        self.mouse = Mouse(base)
        self._shooter, self._me, self._catalog, self._say = shooter, shooter.player, catalog, say
        self._held: set[str] = set()
        me = self._me
        self._actions: dict[str, Action] = {
            "mouse1": lambda: me.pull_trigger() if self.mouse.captured else self.mouse.capture(True),
            "mouse1-up": me.release_trigger,
            "space": me.pull_trigger,
            "space-up": me.release_trigger,
            "mouse3": partial(self._aim, True),
            "mouse3-up": partial(self._aim, False),
            "q": lambda: self._aim(not me.character.aiming),
            "r": me.reload,
            "b": me.set_fire_mode,
            "z": me.set_zoom_level,
            "x": me.set_sight,
            "f": self._toggle,
            "o": partial(self._cycle_part, "Optic", loadout.OPTIC),
            "m": partial(self._cycle_part, "Muzzle", loadout.MUZZLE),
            "l": partial(self._cycle_part, "Light or laser", loadout.GADGET),
            "h": partial(self._cycle_garment, "Head"),
            "j": partial(self._cycle_garment, "Top"),
            "k": partial(self._cycle_garment, "Vest"),
            "meta": self._held.clear,  # While Cmd is down, macOS does not report that a key has come up.
            **{str(key): partial(self._draw, kind) for key, kind in enumerate(loadout.FIRST_WEAPONS, 1)},
            **{key: partial(self._held.add, key) for key in HELD_KEYS},
            **{f"{key}-up": partial(self._held.discard, key) for key in HELD_KEYS},
            **others,
        }

    def start(self) -> None:
        for event, action in self._actions.items():
            for modifier in ("", "shift-"):
                self.accept(modifier + event, action)
        self.mouse.capture(True)

    def stop(self) -> None:
        self.ignore_all()
        self._held.clear()
        self._me.release_trigger()
        self._aim(False)
        self.mouse.capture(False)

    def update(self, dt: float, magnification: float) -> None:
        right, down = self.mouse.moved()
        self._shooter.turn(
            (self._axis("arrow_left", "arrow_right") * DEGREES_A_SECOND * dt - right * DEGREES_A_PIXEL) / magnification,
            (self._axis("arrow_up", "arrow_down") * DEGREES_A_SECOND * dt - down * DEGREES_A_PIXEL) / magnification,
        )
        sideways, forwards = self._axis("d", "a"), self._axis("w", "s")
        course = self._shooter.heading + heading_of(sideways, forwards) if sideways or forwards else None
        self._shooter.update(dt, course, run="shift" in self._held)

    def _axis(self, positive: str, negative: str) -> int:
        return (positive in self._held) - (negative in self._held)

    def _aim(self, aiming: bool) -> None:
        if (weapon := self._me.character.active) and weapon.gameplay.capacity and aiming != self._me.character.aiming:
            self._me.aim(aiming)

    def _draw(self, kind: str) -> None:
        if weapon := loadout.carried(self._me.character, kind):
            self._me.switch(None if weapon is self._me.character.active else weapon)

    def _toggle(self) -> None:
        if (weapon := self._me.character.active) and (toggles := weapon.gameplay.toggles):
            self._switch_all(weapon, not any(toggles.values()))
        else:
            self._say("Fit a light or a laser first: press L")

    def _switch_all(self, weapon: WeaponActor, on: bool) -> None:
        for name in list(weapon.gameplay.toggles):
            self._me.toggle(name, on)

    def _cycle_part(self, label: str, slots: Sequence[str]) -> None:
        weapon = self._me.character.active
        if not (weapon and weapon.build and (path := loadout.slot_path(weapon.build, self._catalog, slots))):
            self._say(f"{label}: draw a gun that has a place for one")
            return
        part, before = loadout.next_part(weapon.build, self._catalog, path), weapon.stats
        if not self._me.set_part(path, part, weapon=weapon).code:
            self._announce(label, part, before, weapon.stats)
            if slots is loadout.GADGET:
                self._switch_all(weapon, True)

    def _cycle_garment(self, label: str) -> None:
        character, path = self._me.character, f"Garment.{label}"
        garment, before = loadout.next_part(character.outfit_build, self._catalog, path), character.stats
        if not self._me.wear(path, garment).code:
            self._announce(label, garment, before, character.stats)

    def _announce(self, label: str, name: str | None, before: Mapping[str, float], after: Mapping[str, float]) -> None:
        changes = (
            f"{stat.replace('_', ' ')} {round(after[stat], 2):g}{unit}"
            for stat, unit in UNITS.items()
            if before.get(stat) != after.get(stat)
        )
        self._say("  ·  ".join([self._catalog[name].name if name else f"{label}: none", *changes]))
