"""A hand on a socket, checked against poses that are computed from the glTF files without Panda3D."""

import numpy as np
import pytest
from panda3d.core import LMatrix4

from attachment_runtime import AttachmentDefinition, AttachmentError
from tests.support.clock import fixed_clock
from tests.support.gear import garment, mount, settle, spawn
from tests.support.gltf_builder import GREEN, Gltf, matrix
from tests.support.gltf_oracle import Oracle
from tests.support.humanoids import Figure
from tests.support.offscreen import centre, colored, project, screenshot, step


def joints(size=1.0, names=("upperarm_l", "lowerarm_l")):
    upper, lower = names
    rig = {
        "chest": (None, (0, 0, 1.4)),
        "hand_r": ("chest", (0, -0.3, -0.1)),
        upper: ("chest", (0.2, 0, 0), (0, 30, 0)),
        lower: (upper, (0.3, 0, 0)),
        "hand_l": (lower, (0.28, 0, 0), (10, 0, 0)),
        "prop_l": ("hand_l", (0.06, 0, -0.03), (90, 0, 20)),
        "finger": ("hand_l", (0.09, 0, 0)),
    }
    return {name: (parent, np.multiply(pos, size), *rest) for name, (parent, pos, *rest) in rig.items()}


def figure(path, size=1.0, **names):
    model = Gltf().rig(joints(size, **names), scale=1 / size).box("Body", 0.2, (0, 0, 1), (0, 0.2, 1), "chest")
    model.animation("Sway", {"chest": {"hpr": [(0, 0, 0), (25, 10, 0)]}, "hand_r": {"hpr": [(0, 0, 0), (0, 40, 30)]}})
    return model.animation("Fist", {"finger": {"hpr": [(0, 0, 70)] * 2}}).write(path)


def handle(pos=(0.1, 0, 0), hpr=(0, 0, 0), name="grip"):
    return AttachmentDefinition(sockets={name: {"pos": pos, "hpr": hpr}})


def drawn_joint(actor, name):
    """As the last frame left it, which is what was skinned."""
    actor.get_joints(jointName=name)[0].get_net_transform(net := LMatrix4())
    result = np.array(net * actor.find("**/+Character").get_mat(actor))
    result[:3] /= np.linalg.norm(result[:3], axis=1, keepdims=True)
    return result


@pytest.fixture
def actor(attachments, tmp_path):
    return spawn(attachments, figure(tmp_path / "figure.glb"))


@pytest.mark.parametrize("end", ["hand_l", "prop_l"])
@pytest.mark.parametrize("rig", [{}, {"size": 100}, {"names": ("a", "b")}])
def test_the_joint_is_on_the_socket_in_the_frame_that_is_drawn(base, attachments, tmp_path, end, rig):
    actor = spawn(attachments, path := figure(tmp_path / "figure.glb", **rig), h=40, scale=1.5, y=3)
    oracle, (upper, lower) = Oracle(figure(tmp_path / "plain.glb")), rig.get("names", ("upperarm_l", "lowerarm_l"))
    gun = mount(attachments, actor, handle((0.1, 0, 0.05), (-60, 20, 10)), socket="hand_r")
    attachments.hold(actor, end, gun, "grip", blend=0)
    for frame in 0, 29, 11, 11, 20:
        actor.pose("Sway", frame)
        step(base)
        expected = matrix((0.1, 0, 0.05), (-60, 20, 10)) @ oracle.pose("Sway", frame)["hand_r"]
        assert np.allclose(drawn_joint(actor, end), expected, atol=1e-3)
        shoulder, elbow, wrist = (drawn_joint(actor, name)[3, :3] for name in (upper, lower, "hand_l"))
        assert np.allclose(shoulder, Oracle(path).pose("Sway", frame)[upper][3, :3], atol=1e-4)
        assert np.linalg.norm([elbow - shoulder, wrist - elbow], axis=1) == pytest.approx([0.3, 0.28], abs=1e-4)
        assert elbow[2] < (shoulder[2] + wrist[2]) / 2 and elbow[0] > (shoulder[0] + wrist[0]) / 2  # down and out


def test_it_reaches_everywhere_within_reach_and_points_at_the_rest(base, attachments, actor):
    post, random = mount(attachments, base.render, handle((0, 0, 0))), np.random.default_rng(1)
    attachments.hold(actor, "hand_l", post, "grip", blend=0)
    for away in (*random.uniform(-0.5, 0.5, (150, 3)), np.array([-0.4, 0, 0]), np.array([0, 0, -0.4])):
        post.move(pos=tuple(away + np.array([0.2, 0, 1.4])), hpr=tuple(random.uniform(-180, 180, 3)))
        hand = attachments.socket_transform(actor, "hand_l").get_pos() - (0.2, 0, 1.4)
        assert np.allclose(hand, away * min(1, 0.58 / np.linalg.norm(away)), atol=1e-3)


def test_garments_and_sockets_follow(base, attachments, actor, tmp_path):
    glove = Gltf().rig(joints()).box("Glove", 0.1, GREEN, (0.78, 0, 1.4), "hand_l").write(tmp_path / "glove.glb")
    mount(attachments, actor, garment("Glove", glove))
    ring = mount(attachments, actor, "Red", socket="hand_l", pos=(0, 0, 0.3))
    attachments.hold(actor, "hand_l", mount(attachments, actor, handle(), socket="hand_r"), "grip", blend=0)
    settle(attachments)
    actor.pose("Sway", 25)
    image, grip = screenshot(base), matrix((0.1, 0, 0)) @ Oracle(tmp_path / "figure.glb").pose("Sway", 25)["hand_r"]
    assert centre(colored(image, 1)) == pytest.approx(project(base, grip[3, :3]), abs=2)
    assert centre(colored(image, 0)) == pytest.approx(project(base, ring.transform().get_pos()), abs=2)
    assert np.allclose(ring.transform().get_pos(), (matrix((0, 0, 0.3)) @ grip)[3, :3], atol=1e-3)


@fixed_clock(60)
def test_it_blends_in_and_out_and_leaves_nothing_behind(base, attachments, actor):
    gun = mount(attachments, actor, handle(), socket="hand_r")
    step(base)
    path, hold = [drawn_joint(actor, "hand_l")], attachments.hold(actor, "hand_l", gun, "grip", blend=0.2)
    for frame in range(40):
        step(base)
        path.append(drawn_joint(actor, "hand_l"))
        if frame == 19:
            hold.release()
    places = np.array(path)[:, 3, :3]
    assert np.allclose(places[15], (0.1, -0.3, 1.3), atol=1e-3) and np.allclose(path[0], path[-1], atol=1e-5)
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() < 0.11
    assert hold.released and not any(joint.get_forced_channel() for joint in actor.get_joints())


def test_it_survives_swaps_and_moves_and_ends_with_the_component(base, attachments, actor):
    gun, hand = mount(attachments, actor, handle(), socket="hand_r"), lambda: drawn_joint(actor, "hand_l")[3, :3]
    hold = attachments.hold(actor, "hand_l", gun, "grip", blend=0)
    for definition, place in (
        (handle((0.2, 0, 0)), (0.2, -0.3, 1.3)),
        (handle(name="other"), (0.78, 0, 1.4)),
        (None, (0.78, 0, 1.4)),
        (handle(), (0.1, -0.3, 1.3)),
    ):
        gun.swap(definition)
        step(base)
        assert np.allclose(hand(), place, atol=1e-3)
    gun.move(socket="chest", pos=(0, -0.2, 0))
    step(base)
    assert np.allclose(hand(), (0.1, -0.2, 1.4), atol=1e-3)
    gun.destroy()
    step(base)
    assert hold.released and np.allclose(hand(), (0.78, 0, 1.4), atol=1e-3)


@pytest.mark.parametrize("fingers", ["Fist", {"finger": (0, 0, 70)}])
def test_fingers_take_a_pose(base, attachments, actor, fingers):
    gun = mount(attachments, actor, handle(), socket="hand_r")
    attachments.hold(actor, "hand_l", gun, "grip", blend=0, fingers=fingers)
    step(base)
    assert np.allclose(drawn_joint(actor, "finger"), matrix((0.19, -0.3, 1.3), (0, 0, 70)), atol=1e-3)


def test_wrong_names_are_refused(attachments, actor):
    gun = mount(attachments, actor, handle(), socket="hand_r")
    for joint, socket, message in ("hnd_l", "grip", "hand_l"), ("hand_l", "grp", "grip"), ("hand_r", "grip", "elbow"):
        with pytest.raises(AttachmentError, match=message):
            attachments.hold(actor, joint, gun, socket)


def test_the_knight_has_both_hands_on_one_hilt(base, attachments, shared):
    knight = spawn(attachments, path := shared / "assets/kaykit/Knight.glb")
    oracle, hilt = Oracle(path), handle((0, 0, 0.15), (150, 0, 0))
    attachments.hold(knight, "handslot.l", mount(attachments, knight, hilt, socket="handslot.r"), "grip", blend=0)
    for clip, frame in ("Chop", 10), ("Chop", 25), ("Stab", 12), ("Slice", 16):
        knight.pose(clip := f"2H_Melee_Attack_{clip}", frame)
        step(base)
        expected = matrix((0, 0, 0.15)) @ oracle.pose(clip, frame)["handslot.r"]
        assert np.allclose(drawn_joint(knight, "handslot.l")[3], expected[3], atol=2e-3)


def test_a_prop_bone_gives_up_its_axes_before_its_place(base, attachments, actor):
    post = mount(attachments, base.render, handle((0.2, -0.63, 1.4), (180, 0, 0)))
    attachments.hold(actor, "prop_l", post, "grip", blend=0)
    assert attachments.socket_transform(actor, "prop_l").get_pos().almost_equal((0.2, -0.63, 1.4), 1e-3)


def test_out_of_view_it_does_nothing_and_the_first_frame_back_is_right(base, attachments, actor):
    mount(attachments, actor, "Red", socket="hand_l")
    gun = mount(attachments, actor, handle(), socket="hand_r")
    attachments.hold(actor, "hand_l", gun, "grip", blend=0)
    calls = []
    attachments.add_pose_modifier(actor, calls.append)
    settle(attachments)
    for frame in 29, 0:
        base.camera.set_h(180)
        step(base, 2)
        calls.clear()
        actor.pose("Sway", frame)
        step(base, 2)
        assert not calls
        base.camera.set_h(0)
        image = screenshot(base)
        assert centre(colored(image, 0)) == pytest.approx(project(base, gun.socket_transform("grip").get_pos()), abs=2)


def test_without_turn_the_wrist_keeps_its_animation(base, attachments, actor):
    attachments.hold(actor, "prop_l", mount(attachments, actor, handle(), socket="hand_r"), "grip", turn=False, blend=0)
    step(base)
    hand, forearm = drawn_joint(actor, "hand_l"), drawn_joint(actor, "lowerarm_l")
    assert np.allclose(hand @ np.linalg.inv(forearm), matrix((0.28, 0, 0), (10, 0, 0)), atol=1e-4)
    assert np.allclose(drawn_joint(actor, "prop_l")[3, :3], (0.1, -0.3, 1.3), atol=1e-3)


@pytest.mark.parametrize("turn", [True, False])
@pytest.mark.parametrize("style", ["mixamo", "unreal"])
def test_a_role_brings_its_fist_and_axes_to_the_socket(base, attachments, tmp_path, style, turn):
    actor = spawn(attachments, Figure(style, droop=40, seed=1).body().write(tmp_path / "body.glb"), y=3)
    shoulder = attachments.socket_transform(actor, "role:right_upper_arm", actor).get_pos()
    rail = mount(attachments, actor, handle(tuple(shoulder - (0, 0.3, 0.15)), (150, 10, 20)))
    attachments.hold(actor, "role:right_hand", rail, "grip", blend=0, turn=turn)
    fist, grip = attachments.socket_transform(actor, "role:right_hand"), rail.socket_transform("grip")
    assert tuple(fist.get_pos()) == pytest.approx(tuple(grip.get_pos()), abs=0.002)
    assert fist.get_quat().almost_same_direction(grip.get_quat(), 1e-3) == turn
