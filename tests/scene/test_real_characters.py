"""Other people's characters, dressed and armed."""

import numpy as np
import pytest
from direct.actor.Actor import Actor

from attachment_runtime import HideFragment
from tests.support.gear import garment, mount, settle, spawn, static
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.offscreen import screenshot


@pytest.fixture
def assets(shared):
    return shared / "assets"


def test_the_quaternius_set_follows_a_leader_with_no_mesh(base, attachments, assets):
    leader = assets / "quaternius/main_skeleton.glb"
    files = [assets / f"quaternius/{name}.glb" for name in ("scifi_torso", "witch_legs")]
    actor = spawn(attachments, leader)
    for file in files:
        mount(attachments, actor, garment(file.stem, file))
    for frame in (3, 12):  # before batching, and after
        actor.pose("Run", frame)
        pose = Oracle(leader).pose("Run", frame)
        assert distance(drawn_vertices(actor), np.vstack([Oracle(file).vertices(pose=pose) for file in files])) < 2e-3
        assert screenshot(base).any()
        settle(attachments)


@pytest.mark.parametrize("leader", ["Witch", "main_skeleton"])
def test_a_body_from_another_skeleton_follows_without_tearing(attachments, assets, leader):
    actor = spawn(attachments, assets / f"quaternius/{leader}.glb")
    mesh = mount(attachments, actor, garment("Worker", assets / "quaternius/Worker.glb", meshes=["Worker_Body"])).mesh(
        "Mesh"
    )
    at_rest = drawn_vertices(mesh)
    actor.control_joint(None, "modelRoot", "LowerArm.L").set_p(60)
    bent = drawn_vertices(mesh)
    corners = np.reshape(mesh.find("**/Worker_Body").node().get_geom(0).get_primitive(0).get_vertex_list(), (-1, 3))
    authored = drawn_vertices(attachments.load_model(assets / "quaternius/Worker.glb").find("**/Worker_Body"))

    def edges(points):
        return np.linalg.norm(points[corners] - points[np.roll(corners, 1, axis=1)], axis=2)

    assert distance(at_rest, bent) > 0.1
    assert (edges(bent) - edges(authored)).max() < 0.08


def test_the_kaykit_sword_points_the_way_the_knights_own_does(attachments, assets):
    knight = spawn(attachments, assets / "kaykit/Knight.glb")
    knight.pose("Running_A", 7)
    built_in = drawn_vertices(knight.find("**/1H_Sword"))
    sword = static("Sword", assets / "kaykit/sword_1handed.gltf", children=[HideFragment(meshes=["1H_Sword"])])
    ours = drawn_vertices(mount(attachments, knight, sword, socket="handslot.r").mesh("Mesh"), knight)
    hand = attachments.socket_transform(knight, "handslot.r").pos
    tips = [points[np.linalg.norm(points - hand, axis=1).argmax()] for points in (ours, built_in)]
    assert np.linalg.norm(tips[0] - hand) > 1.3
    assert np.linalg.norm(tips[0] - tips[1]) < 0.05  # the built-in one sits 0.033 further along the grip
    assert knight.find("**/1H_Sword").is_hidden()


def test_greenmans_sockets_read_posed_at_once_and_carry_his_gear(attachments, assets):
    path = assets / "raylib/greenman.glb"
    greenman = spawn(attachments, path)
    greenman.pose("3_attack", 8)
    pose = Oracle(path).pose("3_attack", 8)
    for item, socket in (("sword", "socket_hand_R"), ("shield", "socket_hand_L"), ("hat", "socket_hat")):
        assert np.allclose(attachments.socket_transform(greenman, socket).mat, pose[socket], atol=2e-3)
        file = assets / f"raylib/greenman_{item}.glb"
        expected = Oracle(file).vertices() @ pose[socket][:3, :3] + pose[socket][3, :3]
        assert (
            distance(
                drawn_vertices(mount(attachments, greenman, static(item, file), socket=socket).mesh("Mesh")), expected
            )
            < 5e-3
        )


def test_eve_holds_her_sword_where_expose_joint_would_put_it(base, attachments, assets):
    eve, run = (attachments.load_model(assets / f"panda3d/{name}.egg.pz") for name in ("eve", "eve_run"))
    actor = Actor(eve, {"run": run})
    actor.reparent_to(base.render)
    by_hand = attachments.load_model(assets / "panda3d/sword.egg.pz")
    by_hand.reparent_to(actor.expose_joint(None, "modelRoot", "RightHand"))
    ours = mount(attachments, actor, static("Sword", assets / "panda3d/sword.egg.pz"), socket="RightHand").mesh("Mesh")
    for frame in (2, 7):
        actor.pose("run", frame)
        assert distance(drawn_vertices(ours), drawn_vertices(by_hand)) < 1e-2
