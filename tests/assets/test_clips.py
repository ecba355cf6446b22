"""Animations from other files, and how animations begin and end."""

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import ClockObject

from attachment_runtime import AttachmentError
from attachment_runtime.rig.clips import clip_for, play_looped, play_once
from tests.support.gltf_builder import Gltf
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices

TURN = {"hpr": [(0, 0, 0), (90, 40, 0)]}


def body(arm=1.0):
    joints = {"hips": (None, (0, 0, 1), (10, 20, 30)), "arm": ("hips", (arm, 0, 0), (5, 0, 0), (1, 2, 1))}
    joints["hand"] = "arm", (arm, 0, 0), (0, 90, 0), (-1, 1, 1)
    return Gltf().rig(joints).box("Sleeve", at=(1, 0, 1), weights={"arm": 0.3, "hand": 0.7})


def bare_skeleton(prefix=""):
    """No skin, and another rest pose than any body's."""
    gltf = Gltf().node("Armature").node(f"{prefix}hips", "Armature", (0, 0, 7))
    return gltf.node(f"{prefix}arm", f"{prefix}hips", (5, 5, 5)).node(f"{prefix}hand", f"{prefix}arm", (3, 0, 0))


@pytest.mark.parametrize("prefix", ["", "mixamorig:"])
def test_what_a_clip_does_not_key_stays_at_each_bodys_own_rest(attachments, tmp_path, prefix):
    file = bare_skeleton(prefix).animation("Take 1", {f"{prefix}arm": TURN}).write(tmp_path / "clip.glb")
    clip = attachments.load_model(file)
    models = {arm: attachments.load_model(body(arm).write(tmp_path / f"{arm}.glb")) for arm in (1, 2)}
    first, second = Actor(models[1], {"turn": clip}), Actor(models[2])
    second.load_anims({"turn": clip})
    for arm, actor in (1, first), (2, second):
        actor.pose("turn", 11)
        oracle = Oracle(body(arm).animation("Turn", {"arm": TURN}).write(tmp_path / "both.glb"))
        assert distance(oracle.vertices(None, "Turn", 11), drawn_vertices(actor)) < 1e-4


def test_a_file_of_several_clips_gives_the_one_of_that_name(load, tmp_path):
    gltf = bare_skeleton().animation("Idle", {"arm": TURN}, 1).animation("Rig|Jump", {"arm": TURN}, 2)
    model, file = load(body().write(tmp_path / "body.glb")), load(gltf.write(tmp_path / "Poses.glb"))
    frames = [clip_for(model, file, name).node().get_bundle().get_num_frames() for name in ("idle", "Jump")]
    assert frames == [31, 61]
    with pytest.raises(AttachmentError, match=r'Poses.glb has several animations, and none is "Sit".*Idle'):
        clip_for(model, file, "Sit")


def test_a_clip_of_another_skeleton_is_an_error(load, tmp_path):
    file = load(Gltf().node("tail").animation("Wag", {"tail": TURN}).write(tmp_path / "clip.glb"))
    with pytest.raises(AttachmentError, match=r'"wag" shares no joint.*tail.*hips, arm'):
        Actor(load(body().write(tmp_path / "body.glb")), {"wag": file})


@pytest.fixture
def slider(load, tmp_path):
    """Makes an Actor whose one part takes these places along X, and a function that gives its place after a time."""
    clock = ClockObject.get_global_clock()
    mode = clock.mode
    clock.mode = ClockObject.M_slave

    def make(places, seconds, start=0.0):
        gltf = (
            Gltf().box("Slide").animation("Move", {"Slide": {"pos": [(x, 0, 0) for x in places]}}, seconds, start=start)
        )
        actor = Actor(load(gltf.write(tmp_path / "slide.glb")))

        def after(wait):
            clock.frame_time += wait
            return drawn_vertices(actor)[:, 0].mean()

        return actor, after

    yield make
    clock.mode = mode


@pytest.mark.parametrize(("places", "seconds"), [((0, 1, 0), 0.1), ((0, 1, 0), 0.2), ((0, 1, 0.6, 0.3, 0), 1)])
def test_a_round_trip_rests_on_its_last_key(slider, places, seconds):
    actor, after = slider(places, seconds)
    actor.play("Move")
    assert after(seconds / 3) > 0.5
    assert after(5) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("seconds", [0.2, 1])
def test_gear_both_rests_and_loops_exactly_whatever_a_clip_was_taken_for(slider, seconds):
    actor, after = slider((0, 1, 0), seconds)
    play_once(actor, "Move")
    assert after(5) == pytest.approx(0, abs=1e-5)
    play_looped(actor, "Move")
    assert after(seconds * 3.5) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("closed", [True, False], ids=["last key repeats the first", "last key leads to the first"])
@pytest.mark.parametrize(("rate", "period"), [(30, 20), (24, 24), (24, 17), (60, 44)])
def test_a_cycle_keyed_from_frame_1_loops_evenly(slider, rate, period, closed):
    keys = np.arange(period + closed)
    actor, after = slider(np.sin(keys / period * 2 * np.pi), keys[-1] / rate, start=1 / rate)
    actor.loop("Move")
    places = [after(0.01) for _ in range(300)]
    assert np.allclose(places, np.sin(np.arange(1, 301) * 0.01 * rate / period * 2 * np.pi), atol=0.03)
