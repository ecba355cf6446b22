"""One game, offscreen, played through the events that keys would send."""

import json
from pathlib import Path

import pytest

from tests.game.driver import OFFSCREEN, Demo

NEAREST = "(target := game.mode.drill.left[0]).x, target.y, 1.1 * game.mode.drill.course.size"


@pytest.fixture(scope="module")
def running():
    with Demo(*OFFSCREEN, "--crowd", 2) as demo:
        assert demo("len(game.crowd.people)") == 2
        demo("setattr(game.base.clock, 'mode', game.base.clock.M_non_real_time), game.base.clock.set_dt(0.1)")
        yield demo


@pytest.fixture
def demo(running):
    running.press("mouse3-up", "space-up", "t", "escape")
    if running("me.active.build.weapon") != "Carbine":
        running.draw("1", "Carbine")
    return running


def aim(demo):
    demo.press("mouse3")
    demo.until("game.camera.first_person.aim == 1 == game.shooter.aimed")


def test_the_town_is_dressed_and_armed_and_its_frames_are_timed(demo):
    assert demo("len(game.crowd.people)") == 0
    demo.press("t")
    demo.until("len(game.crowd.people) == 200 and not game.crowd.crowd.wait_until_loaded()")
    gear = "[each.held[0].to_share_code() + each.outfit.to_share_code() for each in game.crowd.people]"
    before = demo(gear)
    assert len(set(before)) >= 48
    demo.until(f"{gear} != {before} and 'People  200' in text('corner') and 'fps' in text('corner')")


def test_a_new_optic_is_seen_to_slide_home_in_both_views(demo):
    for view in ("fitted()", "game.scene.view(me.active)"):
        demo.press("o")
        demo("game.attachments.wait_until_loaded()")
        assert demo("game.avatars[me].showing") > 0.6
        mesh = f"{view}.component('optic').mesh('Mesh.Sight')"
        height = f"{mesh}.get_z({view}.component('optic').node)"
        assert demo(height) > 0.02
        assert demo(f"game.base.cam.node().is_in_view({mesh}.get_pos(game.base.cam))")
        demo.until(f"abs({height}) < 1e-6")
        demo.press("v")
    assert demo("shown(me, 'optic')") == "RedDot"

    demo.press("o")  # put away half way, it is in place all the same
    demo("game.attachments.wait_until_loaded()")
    demo.draw("4", "Pistol")
    assert demo("game.scene.view(me.weapons[0]).component('optic').mesh('Mesh.Sight').get_z()") == 0


def test_a_drill_is_played_through_the_scope_and_its_time_is_kept(demo, tmp_path):
    demo.draw("2", "Marksman")
    demo.press("7")
    assert "Far and precise" in demo("text('card')")
    demo.press("enter", "g")
    assert not demo("game.gunsmith.is_open")
    aim(demo)
    demo.look_at(f"({NEAREST})")
    red, green, _ = demo.screenshot(tmp_path / "scope.png")[75:105, 145:175].reshape(-1, 3).T
    assert (red > 1.5 * green).sum() > 10  # Unmagnified, the bull's-eye is less than a pixel across.
    while demo("game.mode.busy"):
        demo(f"game.mode.busy and (game.shooter.turn(*game.shooter.bearing({NEAREST})), game.me.fire()) and None")
    assert "Your best yet" in demo("text('card')")
    score, folder = demo("(game.mode.drill.score, str(game.saves.folder))")
    assert json.loads(Path(folder, "best-times.json").read_text()) == {"Far and precise": round(score, 2)}
    demo.press("escape")
    assert f"{round(score, 2):.1f} s" in demo("text('corner')")


def test_the_dark_is_dark_until_a_light_is_fitted(demo, tmp_path):
    def brightness():
        return demo.screenshot(tmp_path / "dark.png")[100:120, 140:165].mean()

    by_day = brightness()
    demo.press("8", "enter")
    assert brightness() < by_day / 3
    assert not demo("any(target.standing for target in game.mode.drill.targets)")
    demo.press("l")
    demo.until("any(target.standing for target in game.mode.drill.targets)")
    demo.press("escape")


def test_the_loadout_is_saved_when_the_window_is_closed(tmp_path):
    with Demo(*OFFSCREEN, "--saves", tmp_path) as demo:
        demo.press("o")
        demo("game.base.task_mgr.do_method_later(0, game.base.userExit, 'close', extraArgs=[]) and None")
        assert demo.process.wait(30) == 0
    assert json.loads((tmp_path / "loadout.json").read_text())["weapons"][0]["build"]["parts"]["optic"] == "MiniDot"


def test_the_loadout_is_saved_on_quitting_but_not_what_a_skirmish_did_to_it(tmp_path):
    with Demo(*OFFSCREEN, "--saves", tmp_path, "--bots", 0) as demo:
        demo.press("j", "0", "enter")
        demo("game.me.release(me.active) and None")
        demo.press("meta-q")
        assert demo.process.wait(30) == 0
    saved = json.loads((tmp_path / "loadout.json").read_text())
    assert (len(saved["weapons"]), saved["outfit"]["parts"]["Garment.Top"]) == (5, "FlightJacket")
