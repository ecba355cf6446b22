"""Spring chains, measured on the vertices that Panda3D would draw."""

import gc

import numpy as np
import pytest

from attachment_runtime import SkeletalMeshFragment, StaticMeshFragment
from attachment_runtime.fragments import SpringsFragment
from tests.assets.test_vrm import avatar
from tests.support.clock import fixed_clock
from tests.support.gear import define, draw_calls, failure, mount, settle, spawn
from tests.support.gltf_builder import GREEN, Gltf
from tests.support.gltf_oracle import drawn_vertices
from tests.support.humanoids import Figure
from tests.support.offscreen import centre, colored, project, screenshot, step

HEM = (0, -0.2, 0.8)


@pytest.fixture
def figure(attachments, tmp_path):
    """It faces +Y. Its cape has three joints of its own, and a small box at the hem."""
    rig = Figure("unreal")
    cape = rig.gltf().node("cape1", "spine_03", (0, -0.2, 0.05)).node("cape2", "cape1", (0, 0, -0.2))
    cape.node("cape3", "cape2", (0, 0, -0.2)).skin([*rig.names.values(), "cape1", "cape2", "cape3"])
    for size in 0.06, 0.05, 0.04:  # enough for a batch
        cape.box(f"Hem{size}", size, GREEN, HEM, "cape3")
    cape.write(tmp_path / "cape.glb")
    return spawn(attachments, rig.body().write(tmp_path / "body.glb"))


def wear(attachments, figure, tmp_path, leader_pose=True, **fields):
    springs = SpringsFragment(joints=["cape1"], **fields)
    mesh = SkeletalMeshFragment(model=tmp_path / "cape.glb", tag="Mesh", leader_pose=leader_pose, children=[springs])
    cape = mount(attachments, figure, define(mesh)).mesh("Mesh")
    return lambda: drawn_vertices(cape, figure).mean(axis=0)


def walk(base, figure, speed, seconds, rate):
    base.camera.wrt_reparent_to(figure)
    for _ in range(round(seconds * rate)):
        figure.set_y(figure, speed / rate)
        step(base)


@pytest.mark.parametrize("leader_pose", [True, False])
@pytest.mark.parametrize("rate", [10, 60, 240])
def test_a_cape_trails_at_the_angle_of_its_forces_at_any_frame_rate(
    base, attachments, figure, tmp_path, rate, leader_pose
):
    with fixed_clock(rate):
        hem = wear(attachments, figure, tmp_path, leader_pose, stiffness=0, drag=0.1)
        walk(base, figure, 1.5, 1.5, rate)
        angle = np.arctan(1.5 * -60 * np.log(0.9) / 9.8)  # drag against gravity
        assert hem() == pytest.approx((0, -0.2 - 0.6 * np.sin(angle), 1.4 - 0.6 * np.cos(angle)), abs=0.03)


def test_the_swing_is_what_is_drawn_and_is_each_wearers_own(base, attachments, figure, tmp_path):
    with fixed_clock(20):
        other = spawn(attachments, tmp_path / "body.glb", y=-8)
        hem, still = wear(attachments, figure, tmp_path), wear(attachments, other, tmp_path)
        settle(attachments)
        figure.set_h(90)
        walk(base, figure, 3, 1.5, 20)
        assert draw_calls(base) == 1
        image = screenshot(base)
        assert hem()[1] < -0.3 and still() == pytest.approx(HEM, abs=1e-3)
        assert centre(colored(image, 1)) == pytest.approx(
            project(base, base.render.get_relative_point(figure, tuple(hem()))), abs=2
        )


def test_it_keeps_out_of_the_body_and_ignores_a_teleport(base, attachments, figure, tmp_path):
    with fixed_clock(30):
        hem = wear(attachments, figure, tmp_path)
        walk(base, figure, 0, 0.2, 30)
        figure.set_pos(300, 200, 0)
        step(base, 2)
        assert hem() == pytest.approx(HEM, abs=2e-3)
        figure.set_p(-90)  # face down: gravity would take it through the back
        step(base, 45)
        assert -0.25 < hem()[1] < -0.12


def test_it_sleeps_when_far_or_unseen(base, attachments, figure, tmp_path):
    with fixed_clock(10):
        hem = wear(attachments, figure, tmp_path)
        figure.set_r(60)
        for y, awake in (0, True), (60, False), (0, True), (-20, False):
            figure.set_y(y)
            step(base, 8)
            assert (abs(hem()[0]) > 0.1) == awake


def test_a_rigid_charm_hangs_down_and_goes_back_when_removed(base, attachments, owner, tmp_path):
    model = Gltf().box("Gun").box("Charm", 0.02, at=(0, 0, -0.05), pos=(0.1, 0, 0)).write(tmp_path / "gun.glb")
    springs = SpringsFragment(joints=["charm"], stiffness=0)
    with fixed_clock(30):
        gun = mount(attachments, owner, define(StaticMeshFragment(model=model, tag="Mesh", children=[springs])))
        owner.set_r(90)
        step(base, 60)
        assert drawn_vertices(gun.mesh("Mesh").find("**/Charm")).mean(axis=0) == pytest.approx((0.5, 0, 1.45), abs=2e-3)
    wrong = define(StaticMeshFragment(model=model, children=[SpringsFragment(joints=["charn"])]))
    assert 'Did you mean "Charm"?' in failure(attachments, gun, wrong)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrms_springs_swing_by_default(base, attachments, owner, tmp_path, version):
    path = avatar(version).write(tmp_path / "a.vrm")
    with fixed_clock(30):
        shown, own = mount(attachments, owner, define(SkeletalMeshFragment(model=path))), spawn(attachments, path)
        springs = mount(attachments, own, define(SpringsFragment()))
        for _ in range(10):
            owner.set_x(owner, 0.1), own.set_x(own, 0.1)
            step(base)
        assert shown.socket_transform("lock", owner).get_pos().x < -0.05
        assert attachments.socket_transform(own, "lock", own).get_pos().x < -0.05
        springs.destroy()
        step(base)
        assert not any(joint.get_forced_channel() for joint in own.get_joints())


def test_the_knights_rigid_cape_stays_behind_him_as_he_backs_away(base, attachments, shared):
    knight = spawn(attachments, shared / "assets/kaykit/Knight.glb")
    cape = lambda: drawn_vertices(knight.find("**/Knight_Cape"), knight).mean(axis=0)[1]  # noqa: E731
    with fixed_clock(30):
        mount(attachments, knight, define(SpringsFragment(joints=["Knight_Cape"])))
        rest = cape()
        walk(base, knight, 3, 0.7, 30)
        assert cape() == pytest.approx(rest, abs=0.02)
        walk(base, knight, -3, 0.7, 30)
        assert cape() > rest + 0.1


@pytest.mark.parametrize("how", ["cleanup", "level", "unseen level"])
def test_a_character_can_be_removed_while_it_holds_and_swings(base, attachments, tmp_path, figure, how):
    level = base.render.attach_new_node("level")
    actor = spawn(attachments, tmp_path / "body.glb", y=-20 * (how == "unseen level"))
    actor.reparent_to(level)
    wear(attachments, actor, tmp_path)
    hold = attachments.hold(actor, "left_hand", mount(attachments, actor, "Red", socket="spine_03"))
    with fixed_clock(10):
        step(base, 5)
        actor.cleanup() if how == "cleanup" else level.remove_node()
        del actor
        gc.collect()
        step(base, 20)
    assert hold.released and not attachments.components()
    assert not any(map(base.task_mgr.hasTaskNamed, ("attachment-frame", "attachment-springs")))


def test_a_mesh_picked_from_a_file_swings_about_its_own_origin(base, attachments, owner, tmp_path):
    model = Gltf().box("Body").box("Cape", 0.02, at=(0, 0, -0.05), pos=(0, 0, 1)).write(tmp_path / "knight.glb")
    picked = StaticMeshFragment(model=model, tag="Mesh", meshes=["Cape"], children=[SpringsFragment(stiffness=0)])
    with fixed_clock(30):
        cape = mount(attachments, owner, define(picked))
        owner.set_r(90)
        step(base, 60)
        pin = base.render.get_relative_point(cape.node, (0, 0, 1))
        assert drawn_vertices(cape.mesh("Mesh")).mean(axis=0) == pytest.approx(tuple(pin - (0, 0, 0.05)), abs=2e-3)
