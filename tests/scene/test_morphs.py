"""Meshes with morph targets are merged while their weights are still, and show each change at once."""

import pytest

from attachment_runtime import AttachmentSubsystem, Look
from attachment_runtime.mesh import pieces
from tests.support.gear import JOINTS, drawn, garment, jacket, mount, settle, spawn
from tests.support.gltf_builder import RED, Gltf
from tests.support.offscreen import screenshot, step


@pytest.fixture
def twins(base, attachments, tmp_path):
    """A batched character and a plain one, in one place. Its face has a solid geom and a see-through one."""
    model = Gltf().rig(JOINTS).box("Face", 0.3, RED, (0, 0, 2), "head", {"Jaw": (0, 0, -0.3), "Fat": (0.2, 0, 0)})
    model.box("Lashes", 0.1, (0, 1, 1, 0.5), (-0.4, 0, 2), "head", {"Jaw": (0, 0, 0.3), "Fat": (0, 0, 0)})
    lashes = model.json["nodes"][model.index["Lashes"]]
    del lashes["skin"]
    model.json["meshes"][0]["primitives"] += model.json["meshes"].pop(lashes.pop("mesh"))["primitives"]
    model.box("Body", 0.3, at=(0, 0, 1.2), weights="hips").box("Legs", 0.3, at=(0, 0, 0.7), weights="hips")
    model.animation("Talk", {"Face": {"weights": [(0, 0), (1, 0)]}}).write(path := tmp_path / "talker.glb")
    coat = garment("Coat", jacket(morphs={"Fat": (0, 0, -0.4)}).write(tmp_path / "coat.glb"))
    base.camera.set_pos(0.3, -5, 1.4)
    plain = AttachmentSubsystem(base, batching=False, detail=0)
    actors = {which: spawn(which, path) for which in (attachments, plain)}
    yield [(which, actor, mount(which, actor, coat)) for which, actor in actors.items()]
    plain.destroy()


def shown_alone(twins, number):
    for index, (_, actor, _) in enumerate(twins):
        actor.show() if index == number else actor.hide()


def come_to_rest(base, twins, frames=10):
    shown_alone(twins, 0)
    settle(twins[0][0])
    step(base, frames)
    settle(twins[0][0])


def by_look(attachments, actor, coat):
    return lambda weight: attachments.set_look(actor, Look(morphs={"Jaw": weight, "Fat": weight}))


def by_garments_look(attachments, actor, coat):
    return lambda weight: coat.set_look(Look(morphs={"Fat": weight}))


def by_control_joint(attachments, actor, coat):
    return actor.control_joint(None, "modelRoot", "Fat").set_x


def by_clip(attachments, actor, coat):
    return lambda weight: actor.pose("Talk", round(20 * weight))


@pytest.mark.parametrize("driver", [by_look, by_garments_look, by_control_joint, by_clip])
def test_a_changed_weight_shows_in_that_frame_and_is_merged_once_still(base, twins, driver):
    setters = [driver(*twin) for twin in twins]
    shown_alone(twins, 1)
    step(base, 2)  # Panda3D reads a newly controlled slider one frame late
    come_to_rest(base, twins)
    for weight, wait in ((0.8, 10), (0, 200)):
        assert len(drawn(base)) == 2  # the lashes, and all the rest
        pictures = [screenshot(base)]
        for number, set_weight in reversed(list(enumerate(setters))):
            shown_alone(twins, number)
            set_weight(weight)
            pictures.append(screenshot(base))
        come_to_rest(base, twins, wait)
        before, expected, *ours = *pictures, screenshot(base)
        differing = [(abs(picture - expected).max(axis=2) > 8).sum() for picture in (before, *ours)]
        assert differing[0] > 100 and max(differing[1:]) <= 6
    assert len(drawn(base)) == 2


@pytest.mark.parametrize("pause", [0, 40])
def test_a_face_that_talks_or_blinks_is_soon_left_alone_and_the_rest_stays_merged(base, twins, monkeypatch, pause):
    attachments, actor, _ = twins[0]
    jaw = actor.control_joint(None, "modelRoot", "Jaw")
    come_to_rest(base, twins)
    for turn in range(16):
        if turn == 10:
            settle(attachments)
            monkeypatch.setattr(pieces.MeshLevels, "at", None)  # so that any more building is an error
        jaw.set_x(0.3 + turn / 20)
        step(base, 1 + pause)
    assert not base.task_mgr.hasTaskNamed("attachment-tick")
    assert len(drawn(base)) == 3  # the face's two geoms, and all the rest
