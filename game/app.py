"""Puts the game together, and runs its frames."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

import click
from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject
from PIL import Image

from attachment_runtime import AttachmentSubsystem, Gunsmith, Shot, WeaponCharComponent, WeaponScene

from .controls import HELP, Action, Controls
from .modes import COURSE_KEYS, Fight, Mode, Practice, Screen, Town, Trial
from .rules.field import ARENA
from .rules.saves import Saves
from .rules.session import Session
from .rules.shooter import Pose, Shooter
from .rules.skirmish import is_down, is_fighting
from .view.avatar import Avatar
from .view.body import Bodies
from .view.camera import Camera
from .view.hud import Hud
from .view.look import Look
from .view.scenery import Scenery
from .view.shots import Shots
from .view.town import Townsfolk

LONGEST_STEP = 0.25  # After a stall, movement goes on from where it was.


class Game(DirectObject):
    """The window's side of the demo: it draws a `Session`, and passes the player's input on to it."""

    def __init__(
        self, base: ShowBase, session: Session, shooter: Shooter, saves: Saves, look: str, crowd: int | None = None
    ) -> None:
        super().__init__()
        self.base, self.session, self.shooter, self.saves = base, session, shooter, saves
        self.me, weapons = shooter.player, session.weapons
        saves.equip(self.me, session.catalog)
        self.attachments = AttachmentSubsystem(base, session.catalog)
        self.scene = WeaponScene(self.attachments, weapons)
        self.look = Look(base, look)
        self.scenery = Scenery(self.attachments, self.look)
        self.bodies = Bodies(self.attachments)
        self.crowd = Townsfolk(self.attachments, self.look)
        self.shots = Shots(base.render, self.scenery, self.look)
        self.hud = Hud(base, HELP)
        self.frame_times: deque[float] = deque(maxlen=60)
        self.avatars: dict[WeaponCharComponent, Avatar] = {}
        for character in weapons.characters.values():
            self._add_avatar(character)
        self.camera = Camera(base, self.scenery, shooter, self.scene.first_person(self.me.character))
        self.controls = Controls(base, shooter, session.catalog, self.hud.say, self._keys())
        self.gunsmith = Gunsmith(self.attachments, self.me, saves=saves.folder / "builds")
        self._running = True
        # Each player who joins starts in a lane of their own.
        shooter.enter(shooter.area, ((len(weapons.characters) + 3) % 9 * 2 - 8, -2))
        self.mode: Mode = Town(shooter, self.frame_times, crowd) if crowd else Practice(shooter, saves)

        weapons.on_character_added.connect(self._add_avatar)
        weapons.on_character_removed.connect(lambda character: self.avatars.pop(character).destroy())
        weapons.on_shot.connect(self._shoot)
        weapons.on_attack.connect(self._shoot)
        self.me.on_refused.connect(lambda result: None if is_down(self.me.character) else self.hud.say(result.reason))
        self.me.on_told.connect(self._hear)
        self.gunsmith.on_closed.connect(self._resume_play)
        for event in ("meta-q", "meta-w", "control-q"):  # Panda3D calls Cmd "meta".
            self.accept(event, self.quit)
        self._resume_play()
        self._prepare_first_frame()
        base.task_mgr.add(self._update, "game", sort=30)

    def run(self, frames: int | None = None, screenshot: Path | None = None) -> None:
        """Plays until the player quits, or for a number of frames."""
        with suppress(KeyboardInterrupt):
            for _ in range(frames) if frames else count():
                start = perf_counter()
                self.base.task_mgr.step()
                self.frame_times.append(perf_counter() - start)
                if not self._running:
                    break
        if screenshot and self.base.win:
            self.save_screenshot(screenshot)
        if self.session.ended:
            raise click.ClickException(self.session.ended)

    def quit(self) -> None:
        self._running = False

    def close(self) -> None:
        self._keep_loadout()
        self.gunsmith.destroy()
        self.scene.destroy()
        self.attachments.destroy()

    def save_screenshot(self, path: Path) -> None:
        assert self.base.win is not None
        self.attachments.wait_until_loaded()
        self.base.graphics_engine.render_frame()
        frame = self.base.win.get_screenshot()
        image = Image.frombytes("RGB", (frame.x_size, frame.y_size), bytes(frame.get_ram_image_as("RGB")))
        try:
            image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)
        except OSError as error:
            raise click.ClickException(f"Could not save the screenshot as {path}: {error}") from None

    def _keys(self) -> dict[str, Action]:
        shooter, saves = self.shooter, self.saves
        modes: dict[str, Callable[[], Mode]] = {
            "0": partial(Fight, shooter, self.session.weapons, saves),
            "t": partial(Town, shooter, self.frame_times),
        }
        modes |= {key: partial(Trial, course, shooter, saves) for key, course in COURSE_KEYS.items()}
        return {
            **{key: partial(self._begin, make) for key, make in modes.items()},
            "enter": lambda: self.mode.confirm(),
            "e": lambda: self.mode.take(),
            "escape": self._back,
            "v": self.camera.toggle,
            "f1": self.hud.toggle_help,
            "g": partial(self._open_gunsmith, "weapon"),
            "tab": partial(self._open_gunsmith, "wardrobe"),
        }

    def _is_free(self) -> bool:
        if self.mode.busy:
            self.hud.say("Not while the clock runs. Esc gives up.")
        return not self.mode.busy

    def _begin(self, make: Callable[[], Mode]) -> None:
        if self._is_free():
            self.mode.leave()
            self.mode = make()

    def _back(self) -> None:
        if not isinstance(self.mode, Practice):
            self.mode.leave()
            self.mode = Practice(self.shooter, self.saves)
        elif self.controls.mouse.captured:
            self.controls.mouse.capture(False)
            self.hud.say("Esc again quits. Click to play on.")
        else:
            self.quit()

    def _keep_loadout(self) -> None:
        if not (self.mode.busy or is_fighting(self.me.character)):  # What a skirmish gives and takes does not last.
            self.saves.keep_loadout(self.me)

    def _open_gunsmith(self, tab: str) -> None:
        if self._is_free():
            self.controls.stop()
            self.hud.set_visible(False)
            self.gunsmith.open(tab=tab)

    def _resume_play(self) -> None:
        self._keep_loadout()
        self.controls.start()
        self.hud.set_visible(True)

    def _prepare_first_frame(self) -> None:
        """Makes the very first frame whole: every weapon is loaded and drawn, and any town is full."""
        self.crowd.update(0, self.mode.people, at_once=True)
        for _ in range(10):
            self._step(0.05)
        self.attachments.wait_until_loaded()

    def _add_avatar(self, character: WeaponCharComponent) -> None:
        mine = character is self.me.character
        self.avatars[character] = Avatar(character, self.attachments, self.scene, self.bodies, self.look, mine)

    def _shoot(self, shot: Shot) -> None:
        mine = shot.character is self.me.character
        hit = self.mode.drill.judge(shot) if self.mode.drill else None
        if shot.character in self.avatars:
            self.avatars[shot.character].shoulder()
        if hit and mine:
            self.hud.mark_hit()
        if shot.weapon.gameplay.capacity:
            views = (self.camera.first_person if mine else None, self.scene.view(shot.weapon))
            muzzle = next((place.get_pos() for view in views if view and (place := view.locate("muzzle"))), None)
            self.shots.fire(shot, muzzle, hit.distance if hit else None)

    def _hear(self, kind: str, value: Any) -> None:
        if kind == "hit":
            self.hud.mark_hit()
        elif kind == "hurt":
            self.hud.mark_hurt(self.shooter.bearing(value[0], value[1], 0)[0])
        elif kind == "felled":
            self.hud.say(f"{value[0]} felled {value[1]}")

    def _update(self, task: Any) -> Any:
        self._step(ClockObject.get_global_clock().dt)
        return task.cont

    def _step(self, elapsed: float) -> None:
        dt, me = min(elapsed, LONGEST_STEP), self.me.character
        if not self.session.ended:
            self.controls.update(dt, max(self.shooter.zoom, self.attachments.zoom.magnification))
            self.session.update(elapsed)
        if self.session.ended:
            self._show_lost_connection(dt, self.session.ended)
            return
        screen, drill = self.mode.update(dt), self.mode.drill
        fighters = [each for each in self.avatars if is_fighting(each)]
        in_arena = self.shooter.area is ARENA or (bool(fighters) and isinstance(self.mode, Practice))
        self.look.set_night(bool(drill and drill.course.dark))
        if self.scenery.cover.is_hidden() == in_arena:
            self.shots.clear()
        self.scenery.update(dt, None if in_arena else drill, in_arena)
        self.shots.update(dt)
        self.crowd.update(dt, self.mode.people)
        for character, avatar in self.avatars.items():
            pose = self.shooter.pose if character is me else Pose.seen(character)
            avatar.update(dt, pose, self.camera.first_person.view(character.in_hand) if character is me else None)
            if character is not me and not is_down(character):
                health = f"  {character.shared['health']}" if character in fighters else ""
                screen.signs[character] = character.name + health, (pose.x, pose.y, 2.0)
        self.camera.update(dt, self.avatars[me])
        if self.saves.problems:
            self.hud.say(self.saves.problems.pop())
        self.hud.show_gear(self.shooter)
        self.hud.update(dt, screen, self.shooter.spread if self.camera.needs_crosshair else None, not self.mode.busy)

    def _show_lost_connection(self, dt: float, reason: str) -> None:
        self.gunsmith.close()
        self.controls.ignore_all()
        self.controls.mouse.capture(False)
        self.accept("escape", self.quit)
        self.hud.say("")
        self.hud.update(dt, Screen(card=[("The connection is lost",), (reason,), ("Esc", "Quit")]), None, False)
