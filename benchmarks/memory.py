"""Whether resident memory stays flat: over 5,000 respawns, and over half an hour of the demo.

Each runs in a process of its own with a fixed time step, and draws no pixels. Memory is read from /proc with no forced
collection, as a player would see it. Growth is the median of the last fifth of the readings less that of the second
fifth; the first fifth loads the files and fills the caches.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, tiny_base
from benchmarks.support.town_kits import ASSETS
from tests.support.census import resident_bytes

RESPAWNS, SECONDS, FPS = 5000, 1800, 5
NO_OP = {"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"}
"""With its thread, that driver itself leaks about 200 bytes for each draw call, in any program."""
NO_PIXELS = {"LP_NO_RAST": "1"}
"""Slower, but the no-op driver never frees a texture or a vertex buffer, and the demo keeps loading new ones."""
FLAT = 3.0
"""The megabytes of growth that still count as flat."""


def run() -> Iterable[Row]:
    works = {"demo": ("half an hour of the demo", NO_PIXELS)}
    if ASSETS.is_dir():
        works = {"respawns": (f"{RESPAWNS:,} respawns of an armed and dressed knight", NO_OP)} | works
    for name, (work, driver) in works.items():
        command, variables = [sys.executable, "-m", __name__, name], os.environ | driver
        ended = subprocess.run(
            command, cwd=Path(__file__).parents[1], env=variables, stdout=subprocess.PIPE, check=True
        )
        readings = [json.loads(line) for line in ended.stdout.splitlines()]
        fifths = [median(readings[n * len(readings) // 5 : (n + 1) * len(readings) // 5]) for n in range(5)]
        note = "MB in each fifth: " + ", ".join(f"{each:.1f}" for each in fifths)
        yield Row(f"Memory: growth over {work}", fifths[4] - fifths[1], "MB", at_most=FLAT, note=note)


def respawns(folder: Path) -> Iterator[None]:
    """Four players live at a time. Each is dressed, draws a rifle of four parts, fires it, and is removed."""
    from direct.actor.Actor import Actor

    from attachment_runtime import AttachmentSubsystem, Catalog, Outfit, WeaponScene, WeaponSubsystem, default_build

    base = tiny_base()
    base.clock.mode, base.clock.dt = base.clock.M_non_real_time, 0.1
    base.camera.set_pos(0, -12, 1)
    catalog = Catalog.load(_write_knights_gear(folder))
    attachments, weapons = AttachmentSubsystem(base, catalog), WeaponSubsystem(catalog)
    scene, body = WeaponScene(attachments, weapons), attachments.load_model(ASSETS / "kaykit/Knight.glb")
    living = []
    for number in range(RESPAWNS):
        player, actor = weapons.add_player(f"Knight {number}"), Actor(body)
        actor.reparent_to(base.render)
        actor.set_x(number % 4 * 1.5 - 2)
        actor.loop("Walking_A")
        player.set_outfit(Outfit("Knight", {"top": "Tunic", "head": "Hood"}))
        player.give(default_build("Rifle", catalog))
        scene.embody(player.character, actor, "handslot.r")
        living.append((player, actor))
        attachments.wait_until_loaded()
        for _ in range(2):
            weapons.update(0.1)
            base.task_mgr.step()
        if len(living) == 4:
            player, actor = living.pop(0)
            assert player.fire().ok
            assert sum(each.definition is not None for each in attachments.components(within=actor)) >= 6
            weapons.remove_player(player)
            actor.delete()
        if number % 50 == 0:
            yield


def _write_knights_gear(folder: Path) -> Path:
    def mesh(kind: str, file: str, more: str = "") -> str:
        (folder / Path(file).name).write_bytes((ASSETS / file).read_bytes())
        return f'[[fragments]]\ntype = "{kind}_mesh"\nmodel = "{Path(file).name}"\n{more}\n'

    def slots(**parts: str) -> str:
        each = '[[slots]]\nname = "{0}"\naccepts_parts = ["{1}"]\ndefault = "{1}"\n'
        return "".join(each.format(*slot) for slot in parts.items())

    def garment(name: str) -> str:
        hide = f'[[fragments]]\ntype = "hide"\nmeshes = ["Knight_{name}"]\n'
        return mesh("skeletal", "kaykit-rogue/Rogue.glb", f'leader_pose = true\nmeshes = ["Rogue_{name}"]') + hide

    files = {
        "Knight": 'kind = "body"\n' + slots(top="Tunic", head="Hood"),
        "Tunic": garment("Body"),
        "Hood": garment("Head"),
        "Rifle": 'kind = "weapon"\n'
        + mesh("static", "quaternius/Body_AR_1.glb")
        + slots(barrel="Barrel", stock="Stock", optic="Scope"),
        "Barrel": 'kind = "part"\n' + mesh("static", "quaternius/Barrel_AR_1.glb", "pos = [0.7, 0, 0]"),
        "Stock": 'kind = "part"\n' + mesh("static", "quaternius/Stock_AR_1.glb", "pos = [-0.5, 0, 0]"),
        "Scope": 'kind = "part"\n' + mesh("static", "quaternius/Scope_1.glb", "pos = [0, 0, 0.12]"),
    }
    for name, text in files.items():
        (folder / f"{name}.toml").write_text(text)
    return folder


def demo(folder: Path) -> Iterator[None]:
    """Rounds of two minutes: practice, the gunsmith and wardrobe, a drill, a skirmish and the town."""
    from game.app import Game
    from game.rules.saves import Saves
    from game.rules.session import Session
    from game.view.window import open_window

    session, random, told = Session(seed=1), Random(1), []
    shooter = session.enter("Player")
    shooter.player.on_told.connect(lambda kind, value: kind == "felled" and told.append(value[1]))
    base, look = open_window("auto", (640, 360), True)
    base.clock.mode, base.clock.dt = base.clock.M_non_real_time, 1 / FPS

    def play(seconds: int, *keys: str) -> None:
        for key in keys:
            base.messenger.send(key)
            game.run(1)
        game.run(seconds * FPS - len(keys))

    with closing(Game(base, session, shooter, Saves(folder), look)) as game:
        for _, drill in zip(range(SECONDS // 120), cycle("6789")):
            for weapon in "12345":
                play(4, weapon, *random.sample("omlhjk", 3), "v", "mouse3", "space", "f", "space-up", "mouse3-up", "r")
            for screen in ("g", "tab"):
                play(9, screen, *random.choices(["arrow_down", "arrow_right", "enter"], k=20))
                assert game.gunsmith.is_open
                game.gunsmith.close()
                play(1)
            yield
            play(10, drill, "enter", "1", "space")
            assert game.mode.busy
            yield
            play(25, "space-up", "escape", "0", "enter", "space")
            assert len(game.avatars) == 4
            yield
            play(30, "v", "space-up")
            yield
            play(14, "escape", "t", "enter")
            assert len(game.crowd.people) == 400
            play(1, "escape")
            yield
    assert "Player" in told
    print(f"{len(told)} deaths, {told.count('Player')} of them the player's", file=sys.stderr)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        for _ in {"respawns": respawns, "demo": demo}[sys.argv[1]](Path(temporary)):
            print(resident_bytes() / 1e6, flush=True)
