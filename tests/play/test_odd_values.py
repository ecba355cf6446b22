"""Values that a game may well set, and that arithmetic does not like."""

import numpy as np
import pytest

from attachment_runtime import Catalog
from tests.play.test_first_person import PACK, arm_vertices, start
from tests.support.clock import fixed_clock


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
