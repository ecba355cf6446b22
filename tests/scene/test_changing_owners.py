"""Owners that are swapped, rebuilt, flattened or loaded by other means, and what is left on them."""

from contextlib import suppress

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import Filename

from attachment_runtime import (
    AttachmentError,
    SkeletalMeshFragment,
    StatFragment,
)
from tests.support.gear import JOINTS, body, define, draw_calls, garment, jacket, mount, settle, spawn
from tests.support.gltf_builder import Gltf
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.offscreen import centre, colored, project, screenshot, step


def followers(actor):
    return sum(len(joint.get_net_transforms()) for joint in actor.get_joints() if joint.is_character_joint())


def two_parts(attachments, tmp_path):
    legs = Gltf().rig({"pelvis": (None, (0, 0, 0.5))}).box("Legs", 0.1, weights="pelvis").write(tmp_path / "legs.glb")
    actor = Actor()
    actor.load_model(attachments.load_model(legs), "legs")
    actor.reparent_to(attachments.base.render)
    return actor


def test_a_move_to_a_missing_socket_of_a_component_changes_nothing(base, attachments, owner):
    rifle = mount(attachments, owner, "Rifle")
    scope = mount(attachments, rifle, "Red", socket="rail")
    with pytest.raises(AttachmentError, match="rail"):
        scope.move(rifle, "rial")
    assert scope.socket == "rail" and colored(screenshot(base), 0).any()


@pytest.mark.parametrize("why", ["no joints there", "a pending swap fails"])
def test_a_moved_garment_does_not_stay_on_its_old_wearer(base, attachments, actor, owner, models, why, caplog):
    torso = mount(attachments, actor, "Jacket")
    owner.set_x(50)
    if why == "a pending swap fails":
        owner = spawn(attachments, models / "body.glb", x=50)
        torso.swap("Missing")
    with suppress(AttachmentError):
        torso.move(owner)
    attachments.wait_until_loaded()
    assert colored(screenshot(base), 1).any() == (torso.owner == actor)
    assert ("has no joints" if why == "no joints there" else "missing.glb") in caplog.text


def test_a_bad_offset_does_not_half_move(attachments, actor, owner):
    sword = mount(attachments, actor, "Red", socket="hand")
    with pytest.raises(TypeError):
        sword.move(owner, pos=(1, 2))
    assert sword.owner == actor and not attachments.components(within=owner)


@pytest.mark.parametrize("use", [lambda c: c.unload(), lambda c: setattr(c, "visible", False), lambda c: c.node])
def test_touching_a_destroyed_component_does_not_orphan_the_living(attachments, actor, use):
    old = mount(attachments, actor, "Red")
    old.destroy()
    attachments.wait_until_loaded()
    mount(attachments, actor, define(StatFragment(stat="armor", add=5)))
    use(old)
    attachments.wait_until_loaded()
    assert attachments.stats(actor) == {"armor": 5}


def test_an_empty_is_a_socket_at_every_level_of_detail(base, attachments, models):
    actor = Actor()
    actor.setLODNode()
    for name, limits in (("0", (6, 0)), ("1", (100, 6))):
        actor.addLOD(name, *limits)
        actor.load_model(attachments.load_model(models / "body.glb"), lodName=name)
    actor.reparent_to(base.render)
    mount(attachments, actor, "Red", socket="grip")
    seen = []
    for y in (-4, -9):
        base.camera.set_y(y)
        seen.append(bool(colored(screenshot(base), 0).any()))
    assert seen == [True, True]


def test_a_part_loaded_later_offers_its_joints(attachments, models, tmp_path):
    actor = two_parts(attachments, tmp_path)
    mount(attachments, actor, "Red", socket="pelvis")
    actor.load_model(attachments.load_model(models / "body.glb"), "torso")
    assert mount(attachments, actor, "Green", socket="head").transform().pos.z == pytest.approx(1.9)


def test_gear_goes_on_a_body_that_replaced_another(base, attachments, actor, models):
    torso = mount(attachments, actor, "Jacket")
    actor.remove_part("modelRoot")
    actor.load_model(attachments.load_model(models / "body.glb"))
    request = torso.load()
    mount(attachments, actor, "Red", socket="hand")
    image = screenshot(base)
    assert request.applied and colored(image, 0).any() and colored(image, 1).any()


def test_a_flattened_multi_part_actor_offers_every_parts_joints(attachments, models, tmp_path):
    actor = two_parts(attachments, tmp_path)
    actor.load_model(attachments.load_model(models / "body.glb"), "torso")
    for node in actor.find_all_matches("**/+AnimBundleNode"):
        node.detach_node()
    actor.flatten_strong()
    actor.post_flatten()
    mount(attachments, actor, "Red", socket="pelvis")
    assert mount(attachments, actor, "Green", socket="head").transform().pos.z == pytest.approx(1.9)


def test_flattening_a_level_keeps_its_mount_points(base, attachments):
    level = base.render.attach_new_node("level")
    post = level.attach_new_node("post")
    post.set_pos(0.5, 0, 1.6)
    lamp = mount(attachments, post, "Red", pos=(0.5, 0, 0))
    level.flatten_strong()
    lamp.swap("Green")
    attachments.wait_until_loaded()
    image = screenshot(base)
    assert not colored(image, 0).any()
    assert centre(colored(image, 1)) == pytest.approx(project(base, (1, 0, 1.6)), abs=3)


def test_flattening_a_dressed_actor_keeps_its_offsets(attachments, actor):
    sword = mount(attachments, actor, "Red", socket="hand", pos=(0, 0, 0.4))
    before = drawn_vertices(sword.mesh("Mesh"))
    actor.flatten_light()
    sword.load()
    attachments.wait_until_loaded()
    assert distance(drawn_vertices(sword.mesh("Mesh")), before) < 1e-3


def test_a_bone_parented_empty_of_a_stock_actor_is_where_the_file_puts_it(base, attachments, models):
    stock = Actor(Filename.from_os_specific(str(models / "body.glb")))
    found = attachments.socket_transform(stock, "grip").mat
    assert np.allclose(found, Oracle(models / "body.glb").pose()["grip"], atol=1e-4)


def test_a_file_can_be_worn_by_its_stock_self_with_unnamed_joints(base, attachments, shared):
    path = shared / "assets/khronos/CesiumMan.glb"
    suit = mount(attachments, Actor(Filename.from_os_specific(str(path))), garment("Suit", path))
    assert len(drawn_vertices(suit.mesh("Mesh"))) > 3000


def test_reading_a_garments_own_joint_leaves_nothing(attachments, actor, tmp_path):
    cape = jacket({**JOINTS, "cape": ("spine", (0, -0.2, 0))}).write(tmp_path / "cape.glb")
    torso = mount(attachments, actor, garment("Cape", cape))
    before = followers(actor)
    for _ in range(200):
        attachments.socket_transform(torso, "cape")
    assert followers(actor) == before


def test_dropping_a_batched_weapon_leaves_nothing_on_the_joint(attachments, actor, owner):
    mount(attachments, actor, "Jacket")
    before = followers(actor)
    sword = mount(attachments, owner, "Red")
    for _ in range(20):
        sword.move(actor, "hand")
        settle(attachments)
        sword.move(owner)
    assert followers(actor) == before


def test_dead_enemies_bodies_are_freed_while_the_player_lives(attachments, actor, models, tmp_path):
    mount(attachments, actor, "Jacket")
    enemy_file = body().box("Horn", 0.1, weights="head").write(tmp_path / "enemy.glb")
    for _ in range(50):
        enemy = spawn(attachments, enemy_file)
        hat = mount(attachments, enemy, "Red", socket="head")
        hat.destroy()
        enemy.cleanup()
        settle(attachments)
    assert len(attachments._world.services.skeletons) < 10


def test_prepared_skins_do_not_pile_up_on_the_wearer(attachments, actor, models):
    coat = SkeletalMeshFragment(model=models / "jacket.glb", leader_pose=True)
    pet = define(SkeletalMeshFragment(model=models / "body.glb", scale=0.3, children=[coat]))
    slot = attachments.add_component(actor, socket="head")
    for _ in range(20):
        for wanted in (pet, None):
            slot.swap(wanted)
            settle(attachments)
    assert len(slot._point.owner.sockets.rigs[0].bound_ahead) <= 1


def test_a_request_after_the_subsystem_is_gone_ends(base, attachments, owner):
    slot = mount(attachments, owner, "Red")
    attachments.destroy()
    request = slot.unload()
    step(base, 3)
    assert request.done


def test_parts_on_one_empty_still_come_off_one_by_one_after_a_flatten(base, attachments, actor):
    parts = [mount(attachments, actor, name, socket="grip") for name in ("Red", "Green")]
    actor.flatten_strong()
    flattened = draw_calls(base)
    for gone, part in enumerate(parts, 1):
        part.destroy()
        attachments.wait_until_loaded()
        assert draw_calls(base) == flattened - gone
