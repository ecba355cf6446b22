import os
import subprocess
import sys

import pytest

from attachment_runtime import Catalog, HotReload, WeaponSubsystem
from attachment_runtime.weapons import default_build
from tests.support import gear
from tests.support.gltf_builder import BLUE, GREEN, WHITE, Gltf, png
from tests.support.offscreen import colored, run_until, screenshot, step


@pytest.fixture
def game(attachments, base, pack):
    """A scope in view, in a game that follows its files."""

    class Game:
        def __init__(self):
            attachments.catalog = Catalog.load(pack)
            self.scope = gear.mount(attachments, base.render, "Scope", pos=(0, 2, 0))
            self.reloader, self.outcomes = HotReload(attachments), []
            self.reloader.on_reloaded.connect(lambda: self.outcomes.append(None))
            self.reloader.on_failed.connect(lambda error: self.outcomes.append(str(error)))

        def save(self, name, content):
            """As editors do, by way of another file. Returns the error, if there is one."""
            self.outcomes.clear()
            (pack / ".draft").write_bytes(content.encode() if isinstance(content, str) else content)
            (pack / ".draft").replace(pack / name)
            run_until(base, lambda: self.outcomes)
            return self.outcomes[-1]

        def edit(self, name, old, new):
            return self.save(name, (pack / name).read_text().replace(old, new))

        def color(self):
            image = screenshot(base)
            return [channel for channel in range(3) if colored(image, channel).any()]

    game = Game()
    yield game
    game.reloader.destroy()


def test_definitions_models_and_textures_follow_their_files(game, pack):
    assert game.color() == [0]
    assert game.edit("Scope.toml", "red", "green") is None and game.color() == [1]
    assert game.save("green.glb", Gltf().box("Cube", 0.25, BLUE).glb()) is None and game.color() == [2]
    game.save("paint.png", png(GREEN))
    assert game.save("green.glb", Gltf().box("Cube", 0.25, WHITE, texture="paint.png").glb()) is None
    assert game.color() == [1]
    assert game.save("paint.png", png(BLUE)) is None and game.color() == [2]


def test_a_broken_save_keeps_the_last_good_state_until_it_is_mended(caplog, game, pack):
    assert "Scope.toml:8" in game.edit("Scope.toml", '"red.glb"', '"green.glb') and game.color() == [0]
    assert "Scope.toml:8" in game.edit("Hat.toml", "head", "hand")
    assert game.edit("Scope.toml", '"green.glb', '"green.glb"') is None and game.color() == [1]
    assert game.scope.subsystem.catalog["Hat"].fragments[0].socket == "hand"
    blue = Gltf().box("Cube", 0.25, BLUE).glb()
    assert "green.glb" in game.save("green.glb", blue[:-200]) and game.color() == [1]
    assert game.save("green.glb", blue) is None and game.color() == [2]
    assert ["cut short" in record.message for record in caplog.records] == [True]  # by the component


def test_a_folders_own_change_reloads_nothing_in_it(game, pack):
    mesh = game.scope.mesh("Mesh.Scope")
    pack.chmod(0o750)
    os.utime(pack)
    assert game.save("New.toml", 'name = "Fresh"') is None
    assert game.scope.mesh("Mesh.Scope") == mesh


def test_only_what_changed_is_read_and_mounted_again(game, attachments):
    catalog, mesh = attachments.catalog, game.scope.mesh("Mesh.Scope")
    rifle = catalog["Rifle"]
    assert game.save("New.toml", 'name = "Fresh"') is None
    assert catalog["New"].name == "Fresh" and catalog["Rifle"] is rifle and game.scope.mesh("Mesh.Scope") == mesh
    revision = catalog.revision
    game.save("notes.txt", "nothing of the catalog's")
    assert catalog.revision == revision


def test_weapon_stats_follow(game, attachments):
    weapons = WeaponSubsystem(attachments.catalog)
    rifle = weapons.add_player("Ann").give(default_build("Rifle", attachments.catalog)).value
    game.edit("Scope.toml", "-10", "-25")
    weapons.update(0.01)
    assert rifle.stats["recoil"] == 75


def test_an_error_is_logged_when_nobody_listens(game, base, pack, caplog):
    game.reloader.on_failed.clear()
    (pack / "Hat.toml").write_text("name =")
    run_until(base, lambda: caplog.records)
    assert "Hat.toml:1" in caplog.text


def test_it_ends_with_its_subsystem(game, attachments, base):
    attachments.destroy()
    run_until(base, lambda: not base.task_mgr.hasTaskNamed("attachment-hot-reload"))
    assert not any(thread.is_alive() for thread in game.reloader._threads)


def test_it_waits_for_a_catalog_that_loads_in_the_background(attachments, base, pack):
    attachments.catalog = Catalog.load_in_background(pack)
    HotReload(attachments)

    def followed():
        (pack / "New.toml").write_text("")
        step(base, 50)
        return "New" in attachments.catalog

    run_until(base, followed)


def test_a_game_that_never_destroys_it_exits_cleanly(pack):
    code = f"""
from direct.showbase.ShowBase import ShowBase
from attachment_runtime import *
HotReload(AttachmentSubsystem(ShowBase(windowType="none"), Catalog.load({str(pack)!r})))
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
