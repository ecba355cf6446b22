"""The demo as a player meets it: how soon it starts, and how fast it draws at 960x540.

Times are by the wall clock, since a software renderer draws on several threads. The window is a real one
under Xvfb where that is installed, and an offscreen buffer where it is not.
"""

import gc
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


def run() -> Iterable[Row]:
    xvfb = ["xvfb-run", "-a", "-s", "-screen 0 960x540x24"] if shutil.which("xvfb-run") else []
    with TemporaryDirectory() as cache:

        def output_of(*command: str) -> str:
            variables = os.environ | {
                "ATTACHMENT_RUNTIME_CACHE": cache,
                "ATTACHMENT_DEMO_SAVES": cache,
                "ALSOFT_DRIVERS": "null",
            }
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
    from attachment_runtime import ScopePicture
    from game.app import Game
    from game.rules.saves import Saves
    from game.rules.session import Session
    from game.view.window import open_window

    session = Session(seed=1)
    shooter = session.enter("Player")
    base, look = open_window("auto", (960, 540), offscreen)
    assert base.win is not None
    renderer = (
        f"{base.win.get_gsg().driver_renderer.split(' (')[0]}, {look} look, {'offscreen' if offscreen else 'Xvfb'}"
    )

    def time_scene(work: str, *keys: str, frames: int = 45, target: float | None = 30) -> None:
        for key in keys:
            base.messenger.send(key)
            game.run(1)
        game.run(90)
        game.crowd.crowd.wait_until_loaded()
        game.attachments.wait_until_loaded()
        wall, cpu = time.perf_counter(), time.process_time()
        game.run(frames)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(json.dumps([work, frames / wall, f"{cpu / frames * 1000:.0f} ms of CPU a frame; {renderer}", target]))

    # Each frame is a thirtieth of a second of play, so that every machine draws the same scenes.
    base.clock.mode, base.clock.dt = base.clock.M_non_real_time, 1 / 30
    me, saves = shooter.character, Saves(Path(os.environ["ATTACHMENT_DEMO_SAVES"]))
    with closing(Game(base, session, shooter, saves, look)) as game:
        gc.freeze()
        time_scene("practice, in first person")
        time_scene("practice, in third person", "v")
        assert not game.camera.first_person.enabled
        time_scene("the drill in the dark, with a light", "v", "8", "l", "enter")
        assert game.mode.busy
        assert me.active.gameplay.toggles["Light"]
        time_scene("through the picture-in-picture scope", "escape", "2", "mouse3")
        optic = game.camera.first_person.view(me.active).component("optic")
        assert optic.spawned("Zoom.Scope", ScopePicture).magnification == 8
        shots = []
        session.weapons.on_shot.connect(shots.append)
        time_scene("a skirmish with three bots, walking and firing", "mouse3-up", "1", "0", "enter", "w", "space")
        assert len(game.avatars) == 4
        assert len(shots) > 20
        time_scene("the town, with 200 people", "w-up", "space-up", "escape", "t", target=None)
        assert len(game.crowd.people) == 200
        time_scene("the town, with 800", "enter", "enter", frames=15, target=None)
        assert len(game.crowd.people) == 800


if __name__ == "__main__":
    _time_scenes(offscreen=sys.argv[1] == "offscreen")
