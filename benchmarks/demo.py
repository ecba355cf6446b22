"""The demo as a player meets it: how soon it starts, and how fast it draws at 960x540.

Times are by the wall clock, since a software renderer draws on several threads. The window is a real one
under Xvfb where that is installed, and an offscreen buffer where it is not.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .harness import Row

ROOT = Path(__file__).parents[1]
CROWD = 100


def run() -> Iterable[Row]:
    xvfb = ["xvfb-run", "-a", "-s", "-screen 0 960x540x24"] if shutil.which("xvfb-run") else []
    with TemporaryDirectory() as cache:

        def output_of(*command: str) -> str:
            variables = os.environ | {"ATTACHMENT_RUNTIME_CACHE": cache, "ALSOFT_DRIVERS": "null"}
            return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=True).stdout

        def seconds_for(*arguments: str) -> float:
            start = time.perf_counter()
            output_of(sys.executable, "main.py", *arguments)
            return time.perf_counter() - start

        one_frame = ("--offscreen", "--frames", "1")
        yield Row(
            "Demo: start, draw and quit, the first time", seconds_for(*one_frame), "s", note="converts the models"
        )
        yield Row("Demo: start, draw and quit, later", median(seconds_for(*one_frame) for _ in range(3)), "s")
        yield Row("Demo: --help", median(seconds_for("--help") for _ in range(3)), "s")
        output = output_of(*xvfb, sys.executable, "-m", __name__, "window" if xvfb else "offscreen")

    for line in output.splitlines():
        work, rate, note, target = json.loads(line)
        yield Row(f"Demo: {work}", rate, "fps", at_least=target, note=note)


def _time_scenes(offscreen: bool) -> None:
    from game.app import Game
    from game.rules.session import Session
    from game.view.crowd import Crowd
    from game.view.window import open_window

    session = Session(print)
    session.enter("Player")
    base, look = open_window("auto", (960, 540), offscreen)
    assert base.win is not None
    renderer = (
        f"{base.win.get_gsg().driver_renderer.split(' (')[0]}, {look} look, {'offscreen' if offscreen else 'Xvfb'}"
    )

    def time_scene(work: str, *keys: str, frames: int = 60, target: float | None = None) -> None:
        for key in keys:
            base.messenger.send(key)
        settled = time.perf_counter() + 1.5
        while time.perf_counter() < settled:
            game.run(1)
        wall, cpu = time.perf_counter(), time.process_time()
        game.run(frames)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(json.dumps([work, frames / wall, f"{cpu / frames * 1000:.0f} ms of CPU a frame; {renderer}", target]))

    with closing(Game(base, session, look)) as game:
        time_scene("the normal scene", target=30)
        time_scene("walking and firing", "s", "space", frames=30, target=30)
        assert session.me.character.weapons[0].gameplay.magazine != session.me.character.weapons[0].gameplay.capacity
        time_scene("through the picture-in-picture scope", "s-up", "space-up", "2", "mouse3")
        assert any(window.name == "scope" and window.active for window in base.graphics_engine.windows)
        session.add_bots(4)
        time_scene("with four bots", "mouse3-up", frames=30)
        for bot in session.bots:
            session.weapons.remove_player(bot.player)
        session.bots.clear()
        game.crowd = Crowd(game.attachments, game.bodies, game.look, CROWD)
        game.attachments.wait_until_loaded()
        time_scene(f"a crowd of {CROWD}", frames=15)


if __name__ == "__main__":
    _time_scenes(offscreen=sys.argv[1] == "offscreen")
