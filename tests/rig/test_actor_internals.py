"""These fail if a new Panda3D changes what rig/actor_internals.py relies on."""

import pytest
from direct.actor.Actor import Actor

from attachment_runtime.rig import actor_internals
from tests.assets.test_clips import TURN, body


@pytest.fixture
def model(attachments, tmp_path):
    path = body().animation("Turn", {"arm": TURN}).write(tmp_path / "body.glb")
    return lambda: attachments.load_model(path)


@pytest.mark.parametrize("mode", ["play", "loop", "pingpong"])
def test_an_anim_control_prints_how_it_was_started(model, mode):
    actor = Actor(model())
    getattr(actor, mode)("Turn")
    assert actor_internals.play_mode(actor.get_anim_control("Turn")) == mode


def test_an_actor_that_takes_an_animation_shows_its_skeleton_and_the_name(model, monkeypatch):
    calls, fit_clip = [], actor_internals.fit_clip
    monkeypatch.setattr(actor_internals, "fit_clip", lambda *args: calls.append(args) or fit_clip(*args))
    actor = Actor(model(), {"wave": model()})
    assert [(skeleton, name) for _, skeleton, _, name in calls] == [(actor.get_part_bundle("modelRoot"), "wave")]
