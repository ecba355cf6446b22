"""Sockets that a definition's file writes are as good as empties."""

import numpy as np
import pytest

from attachment_runtime import BuildView, Catalog
from attachment_runtime.tools.checking.models import check_models
from attachment_runtime.weapons import default_build
from tests.support.gear import failure, mount
from tests.support.gltf_builder import Gltf, matrix

GUN = """
kind = "weapon"
fragments = [{ type = "static_mesh", model = "gun.glb", children = [{ type = "laser", tag = "Beam", socket = "tip" }] }]
slots = [{ name = "grip", socket = "under", accepts_parts = ["Grip"], default = "Grip", scale = 2 }]

[sockets]
under = { on = "Body", pos = [0, 0.2, 0], hpr = [90, 0, 0] }
muzzle = { pos = [0, 1, 0] }
tip = { on = "Muzzle", pos = [0, 0.5, 0] }
rail = { on = "rail", pos = [0, 0, 0.1] }
"""
GRIP = 'kind = "part"\nsockets.support_hand.pos = [0.1, 0, 0]'


@pytest.fixture
def load(attachments, write_pack):
    def load(**files):
        model = Gltf().box("Body", 0.001, pos=(0, 0, 1), scale=100).node("rail", pos=(1, 0, 0)).glb()
        files = {f"{name}.toml": text for name, text in {"Gun": GUN, "Grip": GRIP, **files}.items()}
        attachments.catalog = Catalog.load(write_pack({"gun.glb": model, **files}))

    return load


def test_they_serve_lookups_children_and_components(base, attachments, load):
    load()
    gun = mount(attachments, base.render, "Gun")
    assert {"under", "muzzle", "Body"} <= set(gun.sockets)
    under = matrix((0, 0.2, 1), (90, 0, 0))
    assert np.allclose(gun.socket_transform("UNDER").get_mat(), under, atol=1e-5)
    assert np.allclose(mount(attachments, gun, "Grip", socket="under").transform().get_mat(), under, atol=1e-5)
    assert gun.spawned("Beam").get_pos(base.render).almost_equal((0, 1.5, 0), 1e-5)
    assert gun.socket_transform("rail").get_pos().almost_equal((1, 0, 0.1), 1e-5)


def test_a_part_with_no_model_has_them_and_takes_its_slots_scale(base, attachments, load):
    load()
    view = BuildView(attachments, base.render, default_build("Gun", attachments.catalog))
    attachments.wait_until_loaded()
    expected = matrix((0.1, 0, 0)) @ matrix((0, 0.2, 1), (90, 0, 0), 2)
    assert np.allclose(view.socket_transform("support_hand", "grip").get_mat(), expected, atol=1e-5)
    assert check_models(attachments) == []


def test_with_no_model_they_may_be_on_the_owners_joints(attachments, actor, load):
    load(Belt='sockets.hook = { on = "hand", pos = [0, 0, 0.2], hpr = [0, 0, 15] }')
    actor.pose("Wave", 12)
    hook, grip = mount(attachments, actor, "Belt").socket_transform("hook"), attachments.socket_transform(actor, "grip")
    assert np.allclose(hook.get_mat(), grip.get_mat(), atol=1e-4)


def test_a_wrong_node_is_reported_at_its_line(base, attachments, load):
    load(Gun=GUN.replace('on = "Body"', 'on = "Bodi"'))
    message = failure(attachments, attachments.add_component(base.render), "Gun")
    assert 'Gun.toml:6: gun.glb has no socket "Bodi". Did you mean "Body"?' in message
    assert [problem.line for problem in check_models(attachments)] == [6]
