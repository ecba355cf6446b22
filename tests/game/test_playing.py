"""One game, offscreen, played through the events that keys would send."""

import numpy as np
import pytest

from tests.game.driver import OFFSCREEN, Demo


@pytest.fixture(scope="module")
def running():
    with Demo(*OFFSCREEN) as demo:
        yield demo


@pytest.fixture
def demo(running):
    running.press("mouse3-up", "space-up")
    running.draw("1", "Carbine")
    running.until("game.camera.sighted == 0")
    return running


def aim(demo):
    demo.press("mouse3")
    demo.until("game.camera.sighted == 1")


def test_the_camera_is_at_the_eye_of_every_optic_and_zooms_by_its_stat(demo):
    aim(demo)
    first = demo("shown(me, 'optic')")
    for count in range(1, 20):
        demo.press("o")
        demo.until("game.scene.view(me.active).loaded")
        optic = demo("shown(me, 'optic')")
        path = "optic" if optic else ""
        eye = f"game.scene.view(me.active).socket_transform('eye', {path!r}, game.base.cam)"
        assert demo(f"[*{eye}.get_pos(), *{eye}.get_hpr()]") == pytest.approx([0] * 6, abs=0.01), optic
        zoom = 1 if optic == "SniperScope" else demo("me.active.stats['zoom']")
        demo.until(f"abs(game.attachments.zoom.magnification - {zoom}) < 0.001")
        if optic == first:
            assert count > 3
            return
    pytest.fail("the optics never came round again")


def test_the_sniper_scope_magnifies_inside_its_lens_only(demo, tmp_path):
    demo.draw("2", "Marksman")
    aim(demo)
    demo.look_at("popper_5")
    assert demo("game.attachments.zoom.magnification") == 1
    red, green, _ = demo.screenshot(tmp_path / "scope.png")[65:115, 135:185].reshape(-1, 3).T
    assert (red > 1.9 * green).sum() > 200  # Unmagnified, the bull's-eye is three pixels across.


def test_a_shot_fells_the_target_in_the_sights_and_kicks(demo):
    aim(demo)
    demo.look_at("popper_1")
    rounds, pitch = demo("me.active.gameplay.magazine"), demo("game.controls.pitch")
    demo("send('space'), send('space-up')")
    assert demo("me.active.gameplay.magazine") == rounds - 1
    assert demo("game.controls.pitch") > pitch + 0.1
    demo.until("game.scenery.targets['popper_1'].node.get_p() < -80")
    assert demo("game.hits") == 1
    demo.press("r")
    depth = "game.scene.view(me.active).locate('reload_hand', game.scene.view(me.active).root.node).get_pos().z"
    demo.until(f"{depth} < -0.15")
    demo.until(f"me.active.gameplay.magazine == {rounds}")
    demo.until(f"{depth} > -0.05")


def test_shots_scatter_within_the_spread_and_less_when_aimed(demo):
    def widest():
        forward = "game.base.camera.get_quat().get_forward()"
        ahead, rays, spread = demo(f"({forward}, [game.session.me.ray()[1] for _ in range(200)], game.controls.spread)")
        angle = np.degrees(np.linalg.norm(np.cross(rays, ahead), axis=1)).max() * 2
        assert 0.8 * spread < angle < 1.01 * spread
        return angle

    from_the_hip = widest()
    aim(demo)
    assert widest() < from_the_hip / 3


def test_a_crowd_is_dressed_and_armed_and_its_frames_are_timed():
    with Demo(*OFFSCREEN, "--crowd", 5) as demo:
        extras = "for extra in game.crowd.extras"
        assert demo(f"[extra.weapon.loaded and not extra.weapon.errors {extras}]") == [True] * 5
        gear = (
            f"[(extra.weapon.build.to_share_code(), [each.definition.id for each in extra.garments.values()]) {extras}]"
        )
        before = demo(gear)
        assert len({code for code, _ in before}) == 5
        demo.until(f"[list(each) for each in {gear}] != {before}")
        demo.until("'Crowd of 5' in (text := game.hud.status.text) and 'ms a frame' in text")
