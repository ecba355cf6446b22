"""A server or a client in a process of its own. It reads commands and answers each, one JSON value a line."""

import json
import os
import queue
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import msgspec

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.net import connect, host
from attachment_runtime.weapons import WeaponBuild
from attachment_runtime.weapons.play.registry import simulation_of
from tests.support.multiplayer import RIFLE, TICK, act_at_random


class Process:
    """The test's end. Calling it runs the `Program` method of that name."""

    def __init__(self, pack, prefix=()):
        command = [*prefix, sys.executable, "-m", __name__, str(pack)]
        root = Path(__file__).parents[2]
        self.popen = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=root)

    def __call__(self, *command):
        print(json.dumps(command), file=self.popen.stdin, flush=True)
        return json.loads(self.popen.stdout.readline())

    def until(self, expected, *command, timeout=60):
        """Repeats a command until it gives what `expected()` does."""
        deadline = time.monotonic() + timeout
        while (answer := self(*command)) != expected() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert answer == expected()

    def close(self):
        self.popen.kill()
        self.popen.communicate()


class Program:
    def __init__(self, pack):
        self.weapons = WeaponSubsystem(Catalog.load(pack))
        self.script, self.results = iter(()), []

    def serve(self, address):
        self.weapons.may_use = lambda player, definition: True
        self.server = host(self.weapons, 0, address)
        return self.server.port

    def join(self, address):
        self.client = connect(self.weapons, address, timeout=60)
        self.me = self.client.wait(60)
        return self.me.id

    def closed(self):
        return self.client.closed

    def has_panda3d(self):
        return "panda3d" in sys.modules

    def fit(self, optic):
        rifle = self.me.character.active or self.me.give(RIFLE).value
        self.me.set_part("optic", optic, weapon=rifle)

    def act(self, seed, count):
        chance = random.Random(seed)
        self.script = (act_at_random(self.weapons, self.me, chance) for _ in range(count))

    def busy(self):
        if getattr(self.script, "gi_frame", None):
            return True
        self.me.release_trigger()
        return not all(result.done for result in self.results)

    def accepted(self):
        return sum(result.ok for result in self.results)

    def round_trip(self):
        start, result = time.monotonic(), self.me.aim(False)
        while not result.done:
            self.weapons.update(0)
            time.sleep(0.001)
        return time.monotonic() - start

    def state(self, viewer):
        records = simulation_of(self.weapons).state.records.items()
        known = {f"{kind.__name__} {key}": it for (kind, key), it in records if it.owner == viewer or not it.private}
        return msgspec.to_builtins(known, enc_hook=WeaponBuild.to_dict)

    def open_window(self):
        from direct.showbase.ShowBase import ShowBase
        from panda3d.core import load_prc_file_data

        from attachment_runtime import AttachmentSubsystem, WeaponScene
        from tests.support.offscreen import OFFSCREEN_CONFIG

        load_prc_file_data("", OFFSCREEN_CONFIG + "win-size 128 128")
        self.base = ShowBase()
        self.base.set_background_color(0, 0, 0)
        scene = WeaponScene(AttachmentSubsystem(self.base, self.weapons.catalog), self.weapons)
        stand = self.base.render.attach_new_node("stand")
        stand.set_y(3)
        self.weapons.on_character_added.connect(lambda character: scene.embody(character, stand))

    def color_on_the_rail(self):
        from tests.support.offscreen import project, screenshot

        column, row = project(self.base, (0, 3, 0.4)).astype(int)
        return [bool(channel > 128) for channel in screenshot(self.base)[row, column]]

    def run(self):
        commands, last = queue.Queue(), time.monotonic()

        def read():
            for line in sys.stdin:
                commands.put(json.loads(line))
            os._exit(0)

        threading.Thread(target=read, daemon=True).start()
        while True:
            if result := next(self.script, None):
                self.results.append(result)
            dt, last = (now := time.monotonic()) - last, now
            self.weapons.update(dt)
            try:
                name, *arguments = commands.get(timeout=TICK)
            except queue.Empty:
                continue
            print(json.dumps(getattr(self, name)(*arguments)), flush=True)


if __name__ == "__main__":
    Program(sys.argv[1]).run()
