import os
import subprocess
import sys

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import Filename, NodePath

from attachment_runtime import (
    AttachmentDefinition,
    AttachmentError,
    SkeletalMeshFragment,
    StaticMeshFragment,
    WeaponMaster,
)
from tests.support.gear import body, failure, mount, outline, spawn, static
from tests.support.gltf_builder import RED, Gltf, matrix
from tests.support.gltf_oracle import Oracle
from tests.support.offscreen import centre, colored, project, screenshot


def assert_drawn_at(base, point):
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, point), abs=1.5)


@pytest.mark.parametrize("socket", ["hand", "grip", "HAND"])
def test_a_part_is_drawn_on_its_socket_in_every_frame(base, attachments, actor, models, socket):
    mount(attachments, actor, "Red", socket=socket)
    for frame in (20, 0, 29, 10):
        actor.pose("Wave", frame)
        assert_drawn_at(base, Oracle(models / "body.glb").pose("Wave", frame)[socket.lower()][3, :3])


def test_a_socket_reads_the_pose_before_it_is_drawn(attachments, actor, models):
    actor.set_pos_hpr((1, 2, 3), (40, 0, 0))
    hand = attachments.add_component(actor, socket="grip", pos=(0, 0.1, 0), hpr=(0, 30, 0))
    for frame in (5, 25):
        actor.pose("Wave", frame)
        grip = Oracle(models / "body.glb").pose("Wave", frame)["grip"]
        assert np.allclose(attachments.socket_transform(actor, "grip", actor).mat, grip, atol=1e-4)
        world = matrix((0, 0.1, 0), (0, 30, 0)) @ grip @ matrix((1, 2, 3), (40, 0, 0))
        assert np.allclose(hand.transform().mat, world, atol=1e-4)


def test_a_controlled_joint_carries_its_part_even_after_a_read_in_the_same_frame(base, attachments, actor):
    hand = mount(attachments, actor, "Red", socket="hand")
    arm = actor.control_joint(None, "modelRoot", "arm")
    screenshot(base)
    hand.transform()
    arm.set_hpr(0, 0, 90)
    assert_drawn_at(base, (0.3, 0, 0.7))


def test_blended_animations(base, attachments, actor):
    mount(attachments, actor, "Red", socket="hand")
    actor.enable_blend()
    for name, frame in (("Wave", 0), ("Reach", 1)):
        actor.set_control_effect(name, 0.5)
        actor.pose(name, frame)
    assert_drawn_at(base, (1.1 + 19.7 / 30 / 2, 0, 1.5))


def test_a_socket_in_a_nested_skeletal_mesh(base, attachments, actor, models):
    child = StaticMeshFragment(model=models / "red.glb", socket="hand", scale=2)
    puppet = SkeletalMeshFragment(tag="Puppet", model=models / "body.glb", scale=0.4, children=[child])
    component = mount(attachments, actor, AttachmentDefinition(fragments=[puppet]), socket="hand")
    oracle = Oracle(models / "body.glb")
    for outer, inner in ((25, 3), (12, 28)):
        actor.pose("Wave", outer)
        component.skeletal_mesh("Puppet").pose("Wave", inner)
        world = oracle.pose("Wave", inner)["hand"] @ matrix(scale=0.4) @ oracle.pose("Wave", outer)["hand"]
        assert_drawn_at(base, world[3, :3])


@pytest.mark.parametrize("socket", ["hand", "grip"])
def test_gear_is_drawn_while_its_owner_is_off_screen(base, attachments, actor, models, socket):
    mount(attachments, actor, "Red", socket=socket)
    base.camera.set_x(20)
    assert not colored(screenshot(base), 0).any()
    actor.pose("Reach", 29)
    assert_drawn_at(base, Oracle(models / "body.glb").pose("Reach", 29)[socket][3, :3])


def test_a_moved_character_node(base, attachments, actor):
    actor.find("**/+Character").set_z(0.5)
    mount(attachments, actor, "Red", socket="hand")
    assert_drawn_at(base, (1.1, 0, 2))


@pytest.mark.parametrize("socket", ["hand", "grip"])
@pytest.mark.parametrize("make", [Actor, lambda model: model], ids=["actor", "model"])
def test_a_part_keeps_its_size_on_a_scaled_armature_yet_scales_with_its_owner(attachments, tmp_path, socket, make):
    owner = make(attachments.load_model(body(0.01).write(tmp_path / "mixamo.glb")))
    owner.set_scale(3)
    hand = attachments.add_component(owner, socket=socket)
    assert list(hand.transform().scale) == pytest.approx([3] * 3, rel=1e-4)


def test_an_animated_bone_scale_applies_once_even_if_mounted_mid_animation(attachments, tmp_path):
    actor = spawn(attachments, body(0.01).write(tmp_path / "mixamo.glb"))
    actor.pose("Grow", 15)
    actor.update(force=True)
    for socket in ("hand", "grip"):
        assert list(attachments.add_component(actor, socket=socket).transform().scale) == pytest.approx([1.5] * 3, 1e-4)


def test_an_empty_under_a_scaled_node_of_a_static_model(attachments, owner, tmp_path):
    path = Gltf().box("Gun", 0.01, scale=100).node("rail", "Gun", pos=(0, 0, 0.01)).write(tmp_path / "gun.glb")
    gun = mount(attachments, owner, static("Gun", path, scale=2))
    rail = attachments.socket_transform(gun, "rail", owner)
    assert [*rail.pos, *rail.scale] == pytest.approx([0, 0, 2, 2, 2, 2], abs=1e-4)


@pytest.mark.parametrize("mesh", [StaticMeshFragment, SkeletalMeshFragment])
@pytest.mark.parametrize("socket", ["hand", "on_hand", "written"])
def test_a_part_keeps_its_size_on_a_joint_of_a_scaled_weapon(attachments, owner, models, mesh, socket):
    sockets = {"written": {"pos": (0.099, 0, 0.135)}, "on_hand": {"on": "hand"}}
    gun = WeaponMaster(id="Gun", fragments=[mesh(model=models / "body.glb", scale=0.09)], sockets=sockets)
    part = mount(attachments, mount(attachments, owner, gun), "Red", socket=socket).transform(owner)
    assert [*part.pos, *part.scale] == pytest.approx([0.099, 0, 0.135, 1, 1, 1], abs=1e-4)


def test_a_name_is_never_a_search_pattern_and_an_exact_one_wins(attachments, owner):
    for x, name in enumerate(["a/b*[1]", "Rail", "rail", "Schiene Ä"]):
        owner.attach_new_node(name).set_x(x)
    found = [
        attachments.socket_transform(owner, name, owner).pos.x for name in ("A/B*[1]", "Rail", "rail", "schiene ä")
    ]
    assert found == [0, 1, 2, 3]
    assert attachments.socket_transform(owner, "*") is None


def test_an_unknown_socket_lists_the_real_ones_and_leaves_nothing(attachments, actor):
    mount(attachments, actor, "Rifle", socket="hand")
    before = outline(actor)
    with pytest.raises(AttachmentError, match=r'no socket "hands". Did you mean "hand"\? Its sockets: .*grip'):
        attachments.add_component(actor, socket="hands")
    for name in ("Fat", "rail"):  # a morph target, and a socket of what the owner holds
        with pytest.raises(AttachmentError, match=f'no socket "{name}"'):
            attachments.add_component(actor, socket=name)
    assert outline(actor) == before
    assert len(attachments.components()) == 1


def test_a_fragments_unknown_socket_names_its_file_and_line(attachments, owner, write_pack, models):
    text = """
        [[fragments]]
        type = "static_mesh"
        model = "rifle.glb"
        [[fragments.children]]
        type = "laser"
        socket = "rails"
    """
    pack = write_pack({"Gun.toml": text, "rifle.glb": (models / "rifle.glb").read_bytes()})
    attachments.catalog = attachments.catalog.load(pack)
    assert failure(attachments, attachments.add_component(owner), "Gun") == (
        f'{pack / "Gun.toml"}:6: rifle.glb has no socket "rails". Did you mean "rail"?'
        " Its sockets: Irons, Receiver, rail."
    )


@pytest.mark.parametrize("merge", [True, False])
def test_gear_shows_at_every_level_of_detail(base, attachments, models, merge):
    levels = {name: attachments.load_model(models / "body.glb") for name in ("0", "1")}
    actor = Actor(mergeLODBundles=merge)
    actor.setLODNode()
    for (name, model), limits in zip(levels.items(), [(6, 0), (100, 6)], strict=True):
        actor.addLOD(name, *limits)
        actor.load_model(model, lodName=name)
    wave = next(
        clip for clip in levels["0"].find_all_matches("**/+AnimBundleNode") if clip.node().bundle.name == "Wave"
    )
    actor.load_anims({"Wave": wave}, lodName="all")
    actor.reparent_to(base.render)
    mount(attachments, actor, "Red", socket="hand")
    mount(attachments, actor, "Jacket")
    for distance, frame in ((4, 10), (9, 25)):
        base.camera.set_y(-distance)
        actor.pose("Wave", frame)
        hand = Oracle(models / "body.glb").pose("Wave", frame)["hand"][3, :3]
        image = screenshot(base)
        assert centre(colored(image, 0)) == pytest.approx(project(base, hand), abs=6)  # the sleeve covers some of it
        assert colored(image, 1).any()


def test_each_part_of_a_multi_part_actor_offers_sockets_and_leads(base, attachments, models, tmp_path):
    legs = Gltf().rig({"pelvis": (None, (0, 0, 0.5))}).box("Legs", 0.1, weights="pelvis").write(tmp_path / "legs.glb")
    actor = Actor()
    actor.load_model(attachments.load_model(legs), "legs")
    actor.load_model(attachments.load_model(models / "body.glb"), "torso")
    actor.expose_joint(actor.get_part("legs").attach_new_node("pelvis"), "legs", "pelvis")
    actor.attach("torso", "legs", "pelvis")
    actor.reparent_to(base.render)
    mount(attachments, actor, "Red", socket="hand")
    assert_drawn_at(base, (1.1, 0, 2))
    mount(attachments, actor, "Jacket")
    assert centre(colored(screenshot(base), 1)) == pytest.approx(project(base, (0.75, 0, 2)), abs=5)
    assert attachments.socket_transform(actor, "pelvis").pos.z == pytest.approx(0.5)


def test_moving_keeps_the_mesh_and_a_bad_move_changes_nothing(base, attachments, actor, owner):
    component = mount(attachments, actor, "Red", socket="hand")
    mesh = component.mesh("Mesh")
    with pytest.raises(AttachmentError):
        component.move(owner, "nowhere")
    assert_drawn_at(base, (1.1, 0, 1.5))
    component.move(owner, pos=(0, 0, 1))
    actor.cleanup()
    assert_drawn_at(base, (0.5, 0, 2.6))
    assert component.mesh("Mesh") == mesh


def test_an_empty_owner_is_refused(attachments):
    with pytest.raises(AttachmentError, match="empty NodePath"):
        attachments.add_component(NodePath())


def test_a_part_does_not_trail_with_culling_and_drawing_on_their_own_threads(tmp_path):
    body().box("Fist", 0.15, (0, 1, 0), at=(1.1, 0, 1.5), weights="hand").write(tmp_path / "body.glb")
    Gltf().box("Cube", 0.15, RED).write(tmp_path / "red.glb")
    software = {**os.environ, "TEST_DISPLAY": "p3tinydisplay"}  # a headless OpenGL context cannot change threads
    result = subprocess.run([sys.executable, "-m", "tests.support.threaded_render", tmp_path], env=software, timeout=60)
    assert result.returncode == 0


def bolt_gun(folder):
    gun = Gltf().box("bolt", 0.1).box("Receiver", 0.01, scale=100).node("rail", "Receiver", pos=(0, 0, 0.01))
    return static(
        "Gun", gun.node("muzzle.001", pos=(0, 2, 0)).node("muzzle_001", pos=(0, 3, 0)).write(folder / "g.glb")
    )


def placed(gun, socket):
    transform = gun.socket_transform(socket, gun.node)
    return pytest.approx([*transform.pos, *transform.scale], abs=1e-4)


@pytest.mark.parametrize("first", ["edited", "untouched"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda gun: gun.find("**/bolt").stash(),
        lambda gun: gun.find("**/bolt").remove_node(),
        lambda gun: gun.find("**/Receiver").stash(),
        lambda gun: (bolt := gun.find("**/bolt")).reparent_to(bolt.get_parent()),
        lambda gun: gun.find("**/bolt").get_parent().attach_new_node("charm", -1),
        lambda gun: gun.find("**/muzzle_001").wrt_reparent_to(gun.find("**/bolt")),
    ],
)
def test_sockets_do_not_depend_on_the_order_of_children(attachments, owner, tmp_path, edit, first):
    definition = bolt_gun(tmp_path)
    guns = [mount(attachments, owner, definition) for _ in range(2)]
    edit(guns[first != "edited"].node)
    for gun in guns:
        for socket, pos in {"rail": (0, 0, 1), "muzzle.001": (0, 2, 0), "muzzle_001": (0, 3, 0)}.items():
            assert placed(gun, socket) == [*pos, 1, 1, 1]
            assert socket in gun.sockets


def test_scaling_a_node_of_one_copy_scales_its_parts_and_no_others(attachments, owner, tmp_path):
    definition = bolt_gun(tmp_path)
    edited, untouched = (mount(attachments, owner, definition) for _ in range(2))
    edited.node.find("**/Receiver").set_scale(200)
    assert placed(edited, "rail") == [0, 0, 2, 2, 2, 2]
    assert placed(untouched, "rail") == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("socket", ["hand", "grip", "plain"])
def test_a_scale_on_the_root_of_a_file_is_left_out_like_any_other(attachments, owner, tmp_path, socket):
    model = attachments.load_model(body().node("plain").write(tmp_path / "giant.glb"))
    model.set_scale(0.09)
    model.write_bam_file(Filename.from_os_specific(str(tmp_path / "small.bam")))
    small = mount(attachments, owner, static("Small", tmp_path / "small.bam"))
    assert small.socket_transform("hand", owner).pos.x == pytest.approx(0.09 * 1.1, rel=1e-3)
    assert list(small.socket_transform(socket, owner).scale) == pytest.approx([1] * 3, rel=1e-3)
