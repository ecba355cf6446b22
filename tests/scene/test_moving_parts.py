"""Motions and clips last as long as their action, and stop with it."""

import numpy as np
import pytest
from panda3d.core import LMatrix4

from attachment_runtime import AttachmentDefinition, AttachmentEvent, SkeletalMeshFragment, StaticMeshFragment
from attachment_runtime.fragments import MotionFragment
from tests.support.clock import fixed_clock
from tests.support.gear import define, failure, mount, settle
from tests.support.gltf_builder import BLUE, RED, Gltf, matrix
from tests.support.gltf_oracle import Oracle
from tests.support.offscreen import centre, colored, project, screenshot, step

RELOAD, CANCEL = AttachmentEvent("Event.Reload", values={"Value.Duration": 2}), AttachmentEvent("Event.ReloadCancelled")


@pytest.fixture(autouse=True)
def ten_frames_a_second(base):
    with fixed_clock(10):
        yield


def gun(jointed):
    """Its bolt is at (0.3, 0, 0), under a parent that is turned and scaled."""
    model = Gltf().box("Body", 0.1, BLUE)
    if jointed:
        model.rig({"Frame": (None, (0, 0, 0), (90, 0, 0), 10), "Bolt": ("Frame", (0, -0.03, 0))})
        model.box("Knob", 0.1, RED, (0.3, 0, 0), "Bolt")
    else:
        model.node("Frame", hpr=(90, 0, 0), scale=10).box("Bolt", 0.01, RED, parent="Frame", pos=(0, -0.03, 0))
    for number in range(3):  # enough for a batch
        model.box(f"Pin{number}", 0.02, BLUE)
    return model


def moving(model, keys, node="Bolt", **fields):
    motion = MotionFragment(event="Event.Reload", node=node, keys=keys, **fields)
    return define(StaticMeshFragment(model=model, children=[motion]))


@pytest.mark.parametrize("jointed", [False, True])
@pytest.mark.parametrize("node", ["Bolt", None])
def test_a_part_goes_through_its_keys_in_the_actions_time(base, attachments, owner, tmp_path, jointed, node):
    model = gun(jointed).write(tmp_path / "gun.glb")
    component = mount(attachments, owner, moving(model, [{"at": 0.25, "pos": (0, 0, 0.6)}], node))
    settle(attachments)
    component.send(RELOAD)
    step(base, 4)
    for frames, height in (2, 0.6), (15, 0), (5, 0):
        image = screenshot(base, frames)
        assert centre(colored(image, 0)) == pytest.approx(project(base, (0.8, 0, 1.6 + height)), abs=2)
    assert not base.task_mgr.hasTaskNamed("attachment-motion")
    component.send(RELOAD)
    step(base, 4)
    assert component.socket_transform("Bolt", owner).get_pos().z > 0.3
    component.send(CANCEL)
    assert component.socket_transform("Bolt", owner).get_pos().almost_equal((0.3, 0, 0), 1e-5)


@pytest.mark.parametrize("node", ["Bolt", None])
def test_keys_are_in_metres_however_the_fragment_turns_and_scales_the_model(base, attachments, owner, tmp_path, node):
    motion = MotionFragment(event="Event.Reload", node=node, keys=[{"at": at, "pos": (0, 0, -0.2)} for at in (0, 1)])
    model = gun(False).write(tmp_path / "gun.glb")
    mesh = StaticMeshFragment(model=model, pos=(0, 1, 0), hpr=(90, 0, 90), scale=0.25, children=[motion])
    component = mount(attachments, owner, define(mesh))
    rest = component.socket_transform("Bolt", owner)
    component.send(RELOAD)
    step(base, 4)
    moved = component.socket_transform("Bolt", owner)
    assert np.allclose(moved.get_mat(), rest.set_pos(rest.get_pos() - (0, 0, 0.2)).get_mat(), atol=1e-4)


def test_a_magazine_travels_with_a_hand(base, attachments, actor, owner, models):
    keys = [{"at": at, "socket": "hand", "pos": (0, 0.1, 0)} for at in (0.1, 0.9)]
    magazine = mount(attachments, actor, moving(models / "red.glb", keys, None), socket="head", hpr=(10, 20, 30))
    loose = mount(attachments, owner, moving(models / "red.glb", keys, None))
    attachments.broadcast(RELOAD)
    step(base, 3)
    for frame in 3, 20, 11:
        actor.pose("Wave", frame)
        step(base)
        hand = matrix((0, 0.1, 0)) @ Oracle(models / "body.glb").pose("Wave", frame)["hand"]
        assert np.allclose(magazine.socket_transform("Cube").get_mat(), hand, atol=1e-3)
        assert loose.socket_transform("Cube", owner).get_pos().length() < 1e-6


@pytest.mark.parametrize("loop", [None, "Idle"])
def test_a_clip_is_stretched_over_the_action_and_stops_with_it(base, attachments, owner, tmp_path, loop):
    model = gun(True).animation("Out", {"Bolt": {"pos": [(0, -0.03, 0), (0, -0.03, 0.1)]}})
    model = model.animation("Idle", {"Bolt": {"pos": [(0, -0.03, 0)] * 2}}).write(tmp_path / "gun.glb")
    component = mount(
        attachments, owner, define(SkeletalMeshFragment(model=model, loop=loop, play_on={"Event.Reload": "Out"}))
    )
    height = lambda: component.socket_transform("Bolt", owner).get_pos().z  # noqa: E731
    component.send(RELOAD)
    step(base, 15)
    assert height() == pytest.approx(0.75, abs=0.06)
    component.send(CANCEL)
    step(base)
    assert height() == pytest.approx(0, abs=1e-4)
    component.send(AttachmentEvent("Event.Reload"))
    step(base, 5)
    assert height() == pytest.approx(0.5, abs=0.11)


def test_mistakes_are_named(attachments, owner, models):
    component, keys = attachments.add_component(owner), [{"at": 0.5}]
    assert 'no node or joint "Cub". Did you mean "Cube"?' in failure(
        attachments, component, moving(models / "red.glb", keys, "Cub")
    )
    assert "child of a static_mesh" in failure(attachments, component, define(MotionFragment(event="E", keys=keys)))
    with pytest.raises(ValueError, match="in order"):
        MotionFragment(event="E", keys=[{"at": 0.5}, {"at": 0.2}])


def test_a_hand_follows_a_written_socket_on_a_moving_model_with_no_lag(base, attachments, actor, models):
    motion = MotionFragment(event="Event.Reload", keys=[{"at": 0.5, "pos": (0, 0, -0.2)}])
    mesh = StaticMeshFragment(model=models / "red.glb", scale=2, children=[motion])
    definition = AttachmentDefinition(fragments=[mesh], sockets={"grab": {"pos": (0.6, -0.3, 1.5)}})
    magazine = mount(attachments, actor, definition)
    attachments.hold(actor, "hand", magazine, "grab", blend=0)
    magazine.send(RELOAD)
    step(base, 6)
    actor.get_joints(jointName="hand")[0].get_net_transform(drawn := LMatrix4())
    assert drawn.get_row3(3).almost_equal(magazine.socket_transform("grab").get_pos(), 1e-3)
    assert 1.35 < drawn.get_row3(3).z < 1.45
