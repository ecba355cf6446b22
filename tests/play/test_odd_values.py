"""No value that Panda3D lets a game give a clock, a lens or a transform upsets the gear, then or afterwards."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import ClockObject, LMatrix4, MatrixLens, OrthographicLens

from attachment_runtime import Catalog, WeaponScene, WeaponSubsystem, default_build
from tests.play.test_first_person import arm_vertices, start
from tests.support.clock import fixed_clock
from tests.support.offscreen import screenshot, step

PACK = Path(__file__).parents[2] / "models"
CLOCK = ClockObject.get_global_clock()
PARTS = {"handguard": "QuadHandguard", "handguard/left": "Laser", "handguard/right": "Flashlight", "charm": "DiceCharm"}


def matrix_lens(game):
    lens = MatrixLens()
    lens.set_user_mat(game.base.camLens.get_projection_mat())
    game.base.camNode.set_lens(lens)


ODD = {
    "a reset clock": lambda game: CLOCK.reset(),
    "a clock set back": lambda game: CLOCK.set_frame_time(-1e9),
    "a clock set forward": lambda game: CLOCK.set_frame_time(1e9),
    "a stopped clock": lambda game: CLOCK.set_dt(1e-30),
    "an hour in a frame": lambda game: CLOCK.set_dt(3600),
    "an orthographic lens": lambda game: game.base.camNode.set_lens(OrthographicLens()),
    "a matrix lens": matrix_lens,
    "no lens in use": lambda game: game.base.camNode.set_lens_active(0, False),
    "a very wide lens": lambda game: game.base.camLens.set_fov(179.99),
    "a very narrow lens": lambda game: game.base.camLens.set_fov(0.001),
    "no far plane": lambda game: game.base.camLens.set_far(float("inf")),
    "no near plane": lambda game: game.base.camLens.set_near(0),
    "a mirrored lens": lambda game: game.base.camLens.set_film_size(-1, 1),
    "a scaled camera": lambda game: game.base.camera.set_scale(100, 0.01, 1),
    "a camera far away": lambda game: game.base.camera.set_pos(1e15, 0, 0),
    "a camera out of the scene": lambda game: game.base.camera.detach_node(),
    "a body of no size": lambda game: game.body.set_scale(0),
    "a tiny body": lambda game: game.body.set_scale(1e-5),
    "a flat body": lambda game: game.body.set_sz(0),
    "a huge body": lambda game: game.body.set_scale(1e9),
    "a mirrored body": lambda game: game.body.set_sx(-1),
    "a sheared body": lambda game: game.body.set_shear(1, 2, 3),
    "a body far away": lambda game: game.body.set_pos(1e15, 0, 0),
    "a body flattened to a shadow": lambda game: game.body.set_mat(LMatrix4(*np.diag([1, 1, 0, 1]).flat)),
    "a joint of no size": lambda game: game.body.control_joint(None, "modelRoot", "lowerarm_l").set_scale(0),
    "a weapon of no size": lambda game: game.shown.root.node.set_scale(0),
}


def play(game, frames):
    for _ in range(frames):
        game.weapons.update(0.05)
        game.attachments.wait_until_loaded()
        step(game.base)


@pytest.fixture(scope="module")
def pack():
    return Catalog.load(PACK)


@pytest.fixture
def game(base, attachments, pack):
    attachments.catalog, weapons, lens = pack, WeaponSubsystem(pack), base.camLens.make_copy()
    body = Actor(attachments.load_model(PACK / "character/character.glb"))
    body.reparent_to(base.render)
    body.pose("ready_rifle", 0)
    me, scene = weapons.add_player("Ann"), WeaponScene(attachments, weapons)
    scene.embody(me.character, body, "grip")
    assert me.wear("Garment.Back", "Cape").ok
    with fixed_clock(20):
        yield SimpleNamespace(base=base, attachments=attachments, weapons=weapons, body=body, me=me, scene=scene)
        attachments.zoom.reset()
    base.camNode.set_lens(lens)
    base.camLens = lens


def arm(game, optic):
    build = default_build("Carbine", game.attachments.catalog)
    for path, part in {"optic": optic, **PARTS}.items():
        build = build.with_part(path, part, game.attachments.catalog)
    game.rifle = game.me.give(build).value
    play(game, 15)
    assert game.me.toggle("Laser").ok and game.me.toggle("Light").ok and game.me.aim().ok


@pytest.mark.parametrize(("first_person", "optic"), [(True, "SniperScope"), (False, "Scope4x")])
def test_nothing_is_raised_or_logged(game, caplog, first_person, optic):
    base, failed = game.base, {}
    base.camera.set_pos(0, 0 if first_person else -3, 1.65)
    place, lens = base.camera.get_transform(), base.camLens.make_copy()
    seen_by = game.scene.first_person(game.me.character) if first_person else game.scene
    arm(game, optic)
    game.shown = seen_by.view(game.rifle)
    for name, change in ODD.items():
        game.me.aim(False)
        play(game, 1)
        change(game)
        for act in game.me.aim, game.me.fire, game.me.reload:
            act()
            play(game, 2)
        game.me.cancel_reload()
        CLOCK.set_dt(1 / 20)
        base.camNode.set_lens(lens.make_copy())
        base.camNode.set_lens_active(0, True)
        game.attachments.zoom.lens = base.camLens = base.camNode.get_lens()
        base.camera.reparent_to(base.render)
        base.camera.set_transform(place)
        game.body.clear_transform()
        game.body.release_joint("modelRoot", "lowerarm_l")
        game.shown.root.node.set_scale(1)
        play(game, 1)
        failed |= {name: [each.exc_text or each.message for each in caplog.records]} if caplog.text else {}
        caplog.clear()
    assert not failed, "\n".join(f"{name}: {text}" for name, texts in failed.items() for text in dict.fromkeys(texts))
    assert screenshot(base).any()


def test_a_reset_clock_neither_stalls_nor_repeats_what_is_timed(game):
    CLOCK.set_frame_time(5000)
    game.base.camera.set_pos(0, -3, 1)
    arm(game, "Scope4x")
    play(game, 2)
    assert 1 < game.attachments.zoom.magnification < 4
    CLOCK.reset()
    play(game, 10)
    assert game.attachments.zoom.magnification == 4
    assert max(task.wake_time for task in game.base.task_mgr.getDoLaters()) < 100


@pytest.mark.parametrize("first_person", [False, True])
def test_a_body_that_is_armed_at_no_size_grows_into_the_usual_picture(game, first_person):
    game.base.camera.set_pos(0, 0 if first_person else -3, 1.5)
    pictures = []
    for size in 1, 0:
        game.body.set_scale(size)
        game.scene.embody(game.me.character, game.body, "grip")
        if first_person:
            game.scene.first_person(game.me.character)
        game.me.character.weapons or game.me.give(default_build("Carbine", game.attachments.catalog))
        play(game, 15)
        game.body.set_scale(1)
        play(game, 20)
        pictures.append(screenshot(game.base))
    assert pictures[0].any() and (abs(pictures[0] - pictures[1]).max(axis=2) > 30).mean() < 0.003


@pytest.mark.parametrize("scale", [0, 1e-20, (0, 1, 1), (1, 1, 0)])
@pytest.mark.parametrize("scaled", ["camera", "body"])
def test_the_view_model_outlasts_a_scale_of_nothing(attachments, base, scaled, scale):
    game = start(attachments, Catalog.load(PACK), PACK / "character/character.glb")
    game.scene.embody(game.me.character, game.body, "grip")
    game.scene.first_person(game.me.character), game.give("Pistol")
    node = base.camera if scaled == "camera" else game.body
    with fixed_clock(20):
        game.play()
        before = arm_vertices(base)
        node.set_scale(scale)
        try:
            game.play(0.15)
        finally:
            node.set_scale(1)
        game.play()
    assert np.abs(arm_vertices(base) - before).max() < 0.002
