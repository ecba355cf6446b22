"""Puts the game together, and runs its frames."""

from collections import deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import click
from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, LPoint3, LVector3
from PIL import Image
from platformdirs import user_data_path

from attachment_runtime import AttachmentSubsystem, Shot, WeaponCharComponent, WeaponScene
from attachment_runtime.studio.gunsmith import Gunsmith

from .controls import HELP, Controls
from .rules.session import Session
from .rules.walker import Walker
from .view.avatar import Avatar
from .view.body import Bodies
from .view.camera import Camera
from .view.crowd import Crowd
from .view.hud import Hud
from .view.look import Look
from .view.scenery import Scenery
from .view.shots import Shots

LONGEST_STEP = 0.25  # After a stall, movement goes on from where it was.
READOUT_SECONDS = 0.25


class Game(DirectObject):
    def __init__(self, base: ShowBase, session: Session, look: str, crowd: int = 0) -> None:
        super().__init__()
        self.base, self.session = base, session
        self.attachments = AttachmentSubsystem(base, session.catalog)
        self.scene = WeaponScene(self.attachments, session.weapons)
        self.look = Look(base, look)
        self.scenery = Scenery(self.attachments, self.look)
        self.bodies = Bodies(self.attachments)
        self.crowd = Crowd(self.attachments, self.bodies, self.look, crowd)
        self.shots = Shots(base.render, self.scenery, self.look)
        self.camera = Camera(base, self.scenery)
        self.hud = Hud(base, HELP)
        self.controls = Controls(base, session, self.hud.say)
        self.avatars: dict[WeaponCharComponent, Avatar] = {}
        self.gunsmith = Gunsmith(self.attachments, session.me, saves=user_data_path("attachment-demo") / "builds")
        self.gunsmith.on_closed.connect(self._play)
        self.hits = 0
        self._running = True
        self._frame_times: deque[float] = deque(maxlen=60)

        weapons = session.weapons
        for character in weapons.characters.values():
            self._appear(character)
        weapons.on_character_added.connect(self._appear)
        weapons.on_character_removed.connect(lambda character: self.avatars.pop(character).destroy())
        weapons.on_shot.connect(self._shoot)
        session.me.on_refused.connect(lambda result: self.hud.say(result.reason))
        self._play()
        self._settle()
        base.task_mgr.add(self._update, "game", sort=30)
        base.task_mgr.do_method_later(READOUT_SECONDS, self._read_out, "readout")

    def run(self, frames: int | None = None, screenshot: Path | None = None) -> None:
        """Plays until the player quits, or for a number of frames."""
        with suppress(KeyboardInterrupt):
            for _ in range(frames) if frames else count():
                start = perf_counter()
                self.base.task_mgr.step()
                self._frame_times.append(perf_counter() - start)
                if self.session.ended:
                    raise click.ClickException(self.session.ended)
                if not self._running:
                    break
        if screenshot and self.base.win:
            self.save_screenshot(screenshot)

    def quit(self) -> None:
        self._running = False

    def close(self) -> None:
        self.gunsmith.destroy()
        self.scene.destroy()
        self.attachments.destroy()

    def _settle(self) -> None:
        """Makes the very first frame whole: the others on the server have arrived, and every weapon is drawn."""
        for _ in range(10):
            self.controls.update(LONGEST_STEP, 1, 0)
            self.session.update(0.05)
            self._move_avatars(LONGEST_STEP)
        self.attachments.wait_until_loaded()
        self._read_out()

    def _play(self) -> None:
        self.controls.start()
        self.hud.set_visible(True)
        self.accept(
            "escape", lambda: self.controls.mouse.capture(False) if self.controls.mouse.captured else self.quit()
        )
        self.accept("f1", self.hud.toggle_help)
        self.accept("g", self._open_gunsmith, ["weapon"])
        self.accept("tab", self._open_gunsmith, ["wardrobe"])

    def _open_gunsmith(self, tab: str) -> None:
        self.ignore_all()
        self.controls.stop()
        self.hud.set_visible(False)
        self.gunsmith.open(tab=tab)

    def _appear(self, character: WeaponCharComponent) -> None:
        mine = character is self.session.me.character
        self.avatars[character] = Avatar(character, self.scene, self.bodies, self.look, self.base.render, mine)

    def _shoot(self, shot: Shot) -> None:
        if shot.origin is None or shot.direction is None:
            return
        view = self.scene.view(shot.weapon)
        target = self.shots.fire(LPoint3(*shot.origin), LVector3(*shot.direction), shot.weapon.stats["damage"], view)
        if shot.character is self.session.me.character:
            self.controls.recoil(shot.weapon)
            if target:
                self.hits += 1
                self.hud.mark_hit()

    def _update(self, task: Any) -> Any:
        elapsed = ClockObject.get_global_clock().dt
        dt = min(elapsed, LONGEST_STEP)
        me = self.session.me.character
        weapon = me.active
        load = self.session.me.character.stats["weight"] + (weapon.stats["weight"] if weapon else 0)
        magnification = weapon.stats["zoom"] if weapon else 1
        steadying = max(magnification if self.camera.sighted == 1 else 1, self.attachments.zoom.magnification)
        self.controls.update(dt, steadying, load)
        self.shots.update(dt)
        self.scenery.update(dt)
        self.session.update(elapsed)
        if me not in self.avatars:  # The server has gone.
            return task.done
        self.crowd.update(dt)
        self._move_avatars(dt)

        view = self.scene.view(me.in_hand) if me.in_hand else None
        self.camera.update(dt, self.avatars[me], view, self.controls.heading, self.controls.pitch)
        sighted = self.camera.sighted >= 0.5
        spread = self.controls.spread if weapon and not sighted else None
        self.hud.update(
            dt, spread, sighted, magnified=self.camera.sighted == 1 and self.attachments.zoom.magnification > 2
        )
        self.hud.show_gear(weapon, max(magnification, steadying), self.session.me.character.stats["armor"], load)
        self.hud.show_names(avatar for character, avatar in self.avatars.items() if character is not me)
        return task.cont

    def _move_avatars(self, dt: float) -> None:
        for character, avatar in self.avatars.items():
            avatar.update(
                dt, self.controls.walker if character is self.session.me.character else Walker.seen(character)
            )

    def _read_out(self, task: Any = None) -> Any:
        parts = [f"Hits {self.hits}"]
        if len(self.avatars) > 1:
            parts.append(f"{len(self.avatars)} players")
        if self.crowd.extras:
            parts = [f"Crowd of {len(self.crowd.extras)}"]
            if self._frame_times:
                typical, worst = median(self._frame_times), max(self._frame_times)
                parts += [f"{typical * 1000:.1f} ms a frame ({1 / typical:.0f} fps)", f"worst {worst * 1000:.1f} ms"]
        self.hud.show_status("  ·  ".join(parts))
        return task and task.again

    def save_screenshot(self, path: Path) -> None:
        assert self.base.win is not None
        self.attachments.wait_until_loaded()
        self._read_out()
        self.base.graphics_engine.render_frame()
        frame = self.base.win.get_screenshot()
        image = Image.frombytes("RGB", (frame.x_size, frame.y_size), bytes(frame.get_ram_image_as("RGB")))
        try:
            image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)
        except OSError as error:
            raise click.ClickException(f"Could not save the screenshot as {path}: {error}") from None
