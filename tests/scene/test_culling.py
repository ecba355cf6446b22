"""With nothing set, what is out of view is not drawn, and what is in view always is."""

import pytest
from panda3d.core import Camera, NodePath

from attachment_runtime import SkeletalMeshFragment
from attachment_runtime.rig import bounds
from attachment_runtime.rig.nodes import FOLLOWS_JOINT
from attachment_runtime.rig.skeleton import Rig, SkeletonCache
from tests.support.gear import JOINTS, body, define, draw_calls, mount, settle, spawn, static
from tests.support.gltf_builder import RED, Gltf
from tests.support.offscreen import colored, screenshot, step

FAR = 20.5
"""Where the hand is at the end of "Reach"."""


@pytest.fixture
def dressed(attachments, actor):
    mount(attachments, actor, "Jacket")
    mount(attachments, actor, "Red", socket="hand")
    actor.pose("Wave", 0)
    settle(attachments)
    return actor


def sees(base, x, channel):
    base.camera.set_x(x)
    return colored(screenshot(base), channel).any()


def test_a_character_out_of_view_is_not_drawn_or_even_posed(base, attachments, dressed):
    hand = dressed.expose_joint(None, "modelRoot", "hand")
    assert draw_calls(base) and not dressed.get_bounds().is_infinite()
    base.camera.set_x(60)
    drawn_at = hand.get_mat().get_row3(3)
    dressed.pose("Wave", 29)
    assert draw_calls(base) == 0
    hand.node().clear_effect(hand.node().get_effects().get_effect(0).type)  # else asking would pose it
    assert hand.get_pos().almost_equal(drawn_at, 1e-4)


@pytest.mark.parametrize("late", [False, True])
def test_a_clip_that_carries_gear_far_away(base, attachments, actor, late):
    if not late:
        actor.pose("Reach", 29)
    mount(attachments, actor, "Jacket")
    mount(attachments, actor, "Red", socket="hand", pos=(0, -0.3, 0))
    settle(attachments)
    base.camera.set_x(FAR)
    step(base)
    actor.pose("Reach", 29)
    assert sees(base, FAR, 0) and sees(base, FAR, 1)


def test_root_motion_from_a_file_added_later(base, attachments, dressed, tmp_path):
    clip = body().animation("Leap", {"hips": {"pos": [(0, 0, 1), (-30, 0, 1)]}}).write(tmp_path / "leap.glb")
    leap = [n for n in attachments.load_model(clip).find_all_matches("**/+AnimBundleNode") if "Leap" in str(n.node())]
    assert not sees(base, -29, 1)
    dressed.load_anims({"leap": leap[0]})
    dressed.pose("leap", 30)
    assert sees(base, -29, 1)


def test_a_long_weapon(base, attachments, dressed, tmp_path):
    lance = Gltf().box("Lance", (15, 0.2, 0.2), RED, at=(7.5, 0, 0)).write(tmp_path / "lance.glb")
    assert not sees(base, 14, 0)
    mount(attachments, dressed, static("Lance", lance), socket="hips")
    assert sees(base, 14, 0)
    settle(attachments)
    assert sees(base, 14, 0)


@pytest.mark.parametrize("joint", ["hips", "arm"])
def test_a_ragdoll_far_from_its_origin(base, dressed, joint):
    handle = dressed.control_joint(None, "modelRoot", joint)
    for x in (40, -60):
        handle.set_x(x)
        assert sees(base, x + 0.8, 1)


def test_another_camera_sees_what_the_main_one_does_not(base, attachments, models):
    actor = spawn(attachments, models / "body.glb", x=50)
    mount(attachments, actor, "Jacket")
    settle(attachments)
    assert not colored(screenshot(base), 1).any()
    region, camera = base.win.make_display_region(), NodePath(Camera("sun"))
    camera.reparent_to(base.render)
    camera.set_pos(50.5, -5, 1.6)
    region.camera, region.sort = camera, 5
    try:
        assert colored(screenshot(base), 1).any()
    finally:
        base.win.remove_display_region(region)


def test_those_in_view_are_dressed_first(base, attachments, models, clock):
    places = [(x, -30, 0) for x in range(20)] + [(0, 5, 0)]
    mount(attachments, spawn(attachments, models / "body.glb", y=-50), "Jacket")
    clock.step, attachments.frame_budget, dressed = 1e-6, 0, []
    for place in places:
        jacket = attachments.add_component(spawn(attachments, models / "body.glb", pos=place), definition="Jacket")
        jacket.on_loaded.connect(lambda _, place=place: dressed.append(place))
    settle(attachments)
    assert dressed[0] == places[-1] and len(dressed) == len(places)


@pytest.fixture
def many_clips(tmp_path):
    model = body()
    for number in range(30):
        model.animation(f"Clip{number}", {"head": {"hpr": [(0, 0, 0), (number, 0, 0)]}})
    return model.write(tmp_path / "many.glb")


@pytest.fixture
def measured(monkeypatch):
    """A list that grows with each joint of each clip that is measured."""
    calls, include = [], bounds._JointRanges.include
    monkeypatch.setattr(bounds._JointRanges, "include", lambda *given: calls.append(include(*given)))
    return calls


def test_a_mounted_model_measures_only_the_clips_that_it_plays(base, attachments, owner, many_clips, measured):
    puppet = mount(attachments, owner, define(SkeletalMeshFragment(tag="Mesh", model=many_clips, loop="Wave")))
    mount(attachments, puppet, "Red", socket="hand")
    settle(attachments)
    actor = puppet.skeletal_mesh("Mesh")
    assert len(measured) == len(JOINTS)
    assert len(actor.get_anim_names()) == len(actor.find_all_matches("**/+AnimBundleNode")) == 33
    actor.pose("Reach", 29)
    base.camera.set_z(3)
    assert sees(base, FAR, 0)


def test_many_clips_are_measured_over_frames_and_nothing_is_culled_meanwhile(base, attachments, many_clips, measured):
    actor = spawn(attachments, many_clips)
    attachments.add_component(actor, socket="hand")
    step(base)
    assert 0 < len(measured) <= 6 * len(JOINTS) and actor.get_bounds().is_infinite()
    for _ in range(12):
        step(base)
    assert len(measured) == 33 * len(JOINTS) and not actor.get_bounds().is_infinite()


@pytest.mark.parametrize("way", ["gear", "socket", "scaled", "added", "garment", "garment's root"])
def test_what_the_game_moves_from_a_body_out_of_view_is_drawn_in_that_frame(base, attachments, actor, models, way):
    mount(attachments, actor, "Jacket")
    mount(attachments, actor, "Red", socket="hand", pos=(0, -0.3, 0))
    actor.pose("Reach", 0)
    settle(attachments)
    sleeve = actor.find("**/Sleeve")
    follower = next(n for n in actor.find_all_matches("**") if n.has_effect(FOLLOWS_JOINT) and n.find("**/+GeomNode"))
    gear = follower.find("**/+GeomNode")
    assert not sees(base, 60 + FAR, 0)
    actor.pose("Reach", 29)
    holder = gear.get_parent()
    {
        "gear": lambda: gear.set_x(60),
        "socket": lambda: follower.get_parent().set_x(60),
        "scaled": lambda: (gear.set_x(1), holder.set_sx(60)),
        "added": lambda: gear.copy_to(follower).set_pos(60, -0.3, 0),
        "garment": lambda: sleeve.set_x(60),
        "garment's root": lambda: sleeve.get_parent().set_x(60),
    }[way]()
    assert sees(base, 60 + FAR, 1 if "garment" in way else 0)


def test_a_fixed_reach_holds_along_every_axis_of_a_stretched_character(actor):
    character = actor.find("**/+Character")
    character.set_sx(50)
    bounds.RigBounds(rig := Rig(character, SkeletonCache()), 3).update()
    assert rig.sphere[1] == pytest.approx(3)
