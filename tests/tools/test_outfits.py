"""Outfits on screen and on the command line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from direct.actor.Actor import Actor
from PIL import Image

from attachment_runtime import BuildView, Catalog, HotReload, Outfit
from tests.support import gear
from tests.support.offscreen import colored, run_until, screenshot

ROOT = Path(__file__).parents[2]
HUMAN = """kind = "body"
stats = { armor = 1 }
fragments = [{ type = "skeletal_mesh", model = "body.glb" }]
sockets.crown = { on = "head", pos = [0, 0, 0.25] }
slots = [
    { name = "torso", accepts_parts = ["Jacket"] },
    { name = "head", socket = "head", scale = 2, accepts_parts = ["Gem"] },
    { name = "crown", socket = "crown", accepts_parts = ["Gem"] },
]
"""
GEM = 'fragments = [{ type = "static_mesh", model = "red.glb" }, { type = "stat", stat = "armor", add = 2 }]'
DRESSED = Outfit("Human", {"torso": "Jacket", "head": "Gem"})


@pytest.fixture
def pack(pack):
    gear.body().write(pack / "body.glb")
    (pack / "Human.toml").write_text(HUMAN)
    (pack / "Gem.toml").write_text(GEM)
    return pack


@pytest.fixture
def people(shared, tmp_path):
    """The example's pack, with the models that it is for."""
    shutil.copytree(ROOT / "examples/character_creator_pack", tmp_path / "people")
    return shutil.copytree(shared / "assets/quaternius", tmp_path / "people", dirs_exist_ok=True)


@pytest.fixture
def stand(base, attachments, pack):
    attachments.catalog = Catalog.load(pack)
    stand = base.render.attach_new_node("stand")
    stand.set_pos(0, 6, -1.5)
    return stand


@pytest.mark.parametrize("own_actor", [True, False])
def test_a_view_dresses_an_actor_or_the_bodys_own_model(base, attachments, pack, stand, own_actor):
    owner = Actor(attachments.load_model(pack / "body.glb")) if own_actor else stand.attach_new_node("plain")
    owner.reparent_to(stand)
    view = BuildView(attachments, owner, DRESSED)
    attachments.wait_until_loaded()
    assert view.loaded and not view.errors and bool(view.root.mounts) != own_actor
    assert tuple(view.component("head").transform(stand).get_scale()) == pytest.approx((2, 2, 2))
    assert view.slot_transform("head", stand).get_mat().almost_equal(view.component("head").transform(stand).get_mat())
    assert attachments.stats(owner)["armor"] == 3
    assert colored(picture := screenshot(base), 1).any() and colored(picture, 0).any()
    view.visible = False
    assert not colored(screenshot(base), 1).any()
    view.destroy()
    assert attachments.components() == []


def test_a_bodys_sockets_hold_on_the_games_own_actor(attachments, pack, stand):
    actor = Actor(attachments.load_model(pack / "body.glb"))
    view = BuildView(attachments, actor, Outfit("Human", {"crown": "Gem"}))
    attachments.wait_until_loaded()
    above = view.component("crown").transform().get_pos() - attachments.socket_transform(actor, "head").get_pos()
    assert above.length() == pytest.approx(0.25)
    assert attachments.socket_transform(view, "head").get_pos() == attachments.socket_transform(actor, "head").get_pos()
    assert all(attachments.socket_transform(each, "nowhere") is None for each in (actor, view, view.component("crown")))
    assert view.slot_transform("crown").get_pos().almost_equal(view.component("crown").transform().get_pos())


@pytest.mark.parametrize("own_actor", [True, False])
def test_a_new_look_shows_and_mounts_nothing(base, attachments, people, own_actor):
    attachments.catalog = Catalog.load(people)
    owner = Actor(attachments.load_model(people / "Worker.glb")) if own_actor else base.render.attach_new_node("plain")
    owner.reparent_to(base.render)
    owner.set_pos_hpr((0, 4, -1), (180, 0, 0))
    outfit = Outfit("Human", {} if own_actor else {"head": "WitchHead", "torso": "WorkerBody"})
    view = BuildView(attachments, owner, outfit)
    attachments.wait_until_loaded()
    assert not colored(screenshot(base), 1).any()
    loads = []
    view.on_part_loaded.connect(loads.append)
    view.show(outfit.with_color("", "Skin", (0, 1, 0)))
    assert colored(screenshot(base, 3), 1).any() and not loads
    view.destroy()
    assert not colored(screenshot(base, 3), 1).any()


def test_a_view_outlasts_its_actor(attachments, pack, stand):
    actor = Actor(attachments.load_model(pack / "body.glb"))
    view = BuildView(attachments, actor, DRESSED.with_morph("", "Fat", 1))
    attachments.wait_until_loaded()
    actor.cleanup()
    actor.remove_node()
    attachments.catalog.reload()
    view.destroy()
    assert all(component.destroyed for component in view.components.values())


def test_hot_reload_follows_a_base(base, attachments, pack, stand):
    (pack / "Ruby.toml").write_text('extends = "Gem"')
    attachments.catalog = Catalog.load(pack)
    attachments.add_component(stand, definition="Ruby")
    reloader = HotReload(attachments)
    (pack / "Gem.toml").write_text(GEM.replace("add = 2", "add = 7"))
    run_until(base, lambda: attachments.stats(stand).get("armor") == 7, 20)
    reloader.destroy()


def test_the_commands_take_an_outfit(command, pack, tmp_path):
    DRESSED.save(tmp_path / "mine.json")
    assert json.loads(command("stats", DRESSED.to_share_code(), "--pack", pack, "--json").stdout)["stats"] == {
        "armor": 3
    }
    best = json.loads(command("optimize", "Human", "--pack", pack, "--maximize", "armor", "--json").stdout)
    assert (best["build"]["body"], best["score"]) == ("Human", 5)
    for rig in ([], ["--rig", "body.glb"]):
        command("render", "mine.json", "--pack", pack, "-o", "out.png", *rig)
        picture = np.asarray(Image.open(tmp_path / "out.png").convert("RGB")).astype(int)
        assert colored(picture, 0).any() and colored(picture, 1).any()
    command("preview", "mine.json", "--pack", pack, "--screenshot", "shot.png")


def test_check_tries_garments_on_the_body_that_takes_them(command, pack):
    (pack / "Human.toml").write_text(HUMAN.replace('socket = "crown"', 'socket = "hed"'))
    (pack / "Gem.toml").write_text(GEM.replace("}]", '}, { type = "hide", meshes = ["Hare"] }]'))
    problems = json.loads(command("check", pack, "--json", status=1).stdout)["problems"]
    assert [(Path(each["file"]).name, each["line"]) for each in problems] == [("Gem.toml", 1), ("Human.toml", 8)]
    assert 'Did you mean "Hair"' in problems[0]["message"] and 'Did you mean "head"' in problems[1]["message"]


def test_inspect_lists_materials(command, shared):
    facts = json.loads(command("inspect", shared / "assets/quaternius/witch_legs.glb", "--json").stdout)
    assert sorted(facts["materials"]) == ["Brown", "Brown2", "Gold", "Purple"]


@pytest.mark.parametrize("quaternius", [False, True])
def test_the_character_creator_runs(request, tmp_path, quaternius):
    pack = request.getfixturevalue("people") if quaternius else "models"
    keys = ["enter", "arrow_down", "arrow_down", "arrow_right", "d", "enter", "r"]
    (program := tmp_path / "play.py").write_text(
        f"import runpy\ncreator = runpy.run_path('examples/character_creator.py')['Creator']({str(pack)!r})\n"
        f"for key in {keys}: creator.messenger.send(key)\ncreator.run()"
    )
    run = [sys.executable, "-m", "tests.support.run_program", program]
    result = subprocess.run(run, cwd=ROOT, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    before, after = (Outfit.from_share_code(line) for line in result.stdout.splitlines()[:2])
    assert before.parts != after.parts and (after.looks or not quaternius)
