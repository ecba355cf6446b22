"""Starts the demo in a process of its own, and asks it questions while it plays."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
LOOK = ["--look", "tiny"] if os.environ.get("TEST_DISPLAY") == "p3tinydisplay" else []
OFFSCREEN = ["--offscreen", "--size", "320x180", *LOOK]
PATIENCE = 30
SAVES = TemporaryDirectory()


def environment(**extra):
    """Each run has a folder of its own for what it saves, so the user's is never touched."""
    own = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    return own | {"ATTACHMENT_DEMO_SAVES": mkdtemp(dir=SAVES.name)} | extra


def run_demo(*arguments, **variables):
    command = [sys.executable, ROOT / "main.py", *map(str, arguments)]
    return subprocess.run(command, env=environment(**variables), capture_output=True, text=True, timeout=180)


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


class Demo:
    def __init__(self, *arguments, **variables):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.game.probe", *map(str, arguments)],
            cwd=ROOT,
            env=environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __call__(self, expression):
        """Its value at the end of the next frame."""
        print(f"[{expression}]", file=self.process.stdin, flush=True)
        answer = next((line for line in self.process.stdout if line.startswith("[")), None)
        assert answer, f"the demo ended with {self.process.wait()}"
        return json.loads(answer)[0]

    def until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not (value := self(expression)):
            assert time.monotonic() < deadline, f"never true: {expression}"
        return value

    def press(self, *events):
        for event in events:
            self(f"send({event!r})")

    def draw(self, key, weapon):
        self.press(key)
        self.until(f"me.phase == 'ready' and me.in_hand.definition.id == {weapon!r}")

    def look_at(self, place):
        self(f"game.shooter.turn(*game.shooter.bearing(*{place}))")

    def screenshot(self, path):
        self(f"game.save_screenshot(Path({str(path)!r}))")
        return pixels(path)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
