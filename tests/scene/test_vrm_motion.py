"""A VRM's spring centres and node constraints, as its specification has them."""

import numpy as np
import pytest

from attachment_runtime import SkeletalMeshFragment
from attachment_runtime.fragments import SpringsFragment
from tests.assets.test_vrm import avatar
from tests.support.clock import fixed_clock
from tests.support.gear import define, mount, spawn
from tests.support.gltf_builder import Gltf, matrix
from tests.support.offscreen import step


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize(("center", "feels_the_hips"), [("Armature", True), ("a", False)])
def test_a_spring_feels_only_what_moves_within_its_centre(base, attachments, tmp_path, version, center, feels_the_hips):
    gltf = avatar(version)
    given = gltf.json["extensions"]
    springs = given["VRMC_springBone"]["springs"] if version else given["VRM"]["secondaryAnimation"]["boneGroups"]
    springs[0]["center"] = gltf.index[center]
    actor = spawn(attachments, gltf.write(tmp_path / "a.vrm"))
    hips = actor.control_joint(None, "modelRoot", "a")

    def trail(moved):
        for _ in range(10):
            moved.set_x(moved, 0.1)
            step(base)
        hair, lock = (attachments.socket_transform(actor, name, actor).get_pos() for name in ("hair", "lock"))
        return abs(lock.x - hair.x)

    with fixed_clock(30):
        mount(attachments, actor, define(SpringsFragment()))
        assert trail(actor) < 1e-3
        assert (trail(hips) > 0.05) == feels_the_hips


def arm(**constraints):
    """An arm along X. The constrained joints rest turned, each in its own way."""
    joints = {"root": (None, (0, 0, 0)), "upper": ("root", (0, 0, 1)), "lower": ("upper", (0.3, 0, 0))}
    joints |= {"echo": ("root", (0, 0, 1), (0, 0, 0)), "sleeve": ("root", (0, 0, 1), (90, 0, 0))}
    gltf = Gltf().rig(joints).box("Arm", weights="upper")
    for joint, (kind, source, fields) in constraints.items():
        constraint = {kind: {"source": gltf.index.get(source, 99), **fields}}
        gltf.json["nodes"][gltf.index[joint]]["extensions"] = {"VRMC_node_constraint": {"constraint": constraint}}
    return gltf


def turned(attachments, actor, joint):
    return np.array(attachments.socket_transform(actor, joint, actor).get_mat())[:3, :3]


@pytest.mark.parametrize(
    ("kind", "source", "fields", "pose", "expected"),
    [
        ("aim", "lower", {"aimAxis": "PositiveZ"}, (0, 0, 70), [(90, 0, 0), (0, 0, 70)]),
        ("aim", "lower", {"aimAxis": "PositiveZ", "weight": 0.5}, (0, 40, 70), [(90, 0, 0), (0, 0, 35)]),
        ("roll", "upper", {"rollAxis": "Z", "weight": 0.5}, (30, 80, 0), [(90, 0, 0), (0, 40, 0)]),
        ("roll", "upper", {"rollAxis": "Z"}, (0, 0, 70), [(90, 0, 0), (0, 0, 0)]),
        ("rotation", "upper", {}, (10, 20, 30), [(10, 20, 30), (90, 0, 0)]),
    ],
)
def test_a_constraint_follows_the_clip(base, attachments, tmp_path, kind, source, fields, pose, expected):
    gltf = arm(sleeve=(kind, source, fields)).animation("Pose", {"upper": {"hpr": [pose] * 2}})
    actor = spawn(attachments, gltf.write(tmp_path / "a.vrm"))
    actor.pose("Pose", 0)
    springs = mount(attachments, actor, define(SpringsFragment()))
    step(base)
    first, then = (matrix(hpr=hpr)[:3, :3] for hpr in expected)
    if fields.get("weight") and kind == "aim":  # half of the way to wherever the arm points
        halfway = matrix(hpr=pose)[0, :3] + (1, 0, 0)
        assert np.allclose(-turned(attachments, actor, "sleeve")[1], halfway / np.linalg.norm(halfway), atol=1e-3)
    else:
        assert np.allclose(turned(attachments, actor, "sleeve"), first @ then, atol=1e-3)
    springs.destroy()
    step(base)
    assert not any(joint.get_forced_channel() for joint in actor.get_joints())


def test_constraints_follow_each_other_and_later_pose_modifiers(base, attachments, tmp_path):
    gltf = arm(echo=("rotation", "sleeve", {}), sleeve=("rotation", "upper", {}))
    actor = spawn(attachments, gltf.write(tmp_path / "a.vrm"))
    mount(attachments, actor, define(SpringsFragment()))
    bent = actor.get_transform().make_hpr((10, 20, 30))
    attachments.add_pose_modifier(actor, lambda pose: pose.set_local("upper", bent))
    step(base)
    assert np.allclose(turned(attachments, actor, "echo"), matrix(hpr=(10, 20, 30))[:3, :3], atol=1e-3)


def test_a_mounted_avatar_follows_its_constraints_unasked(base, attachments, owner, tmp_path):
    gltf = arm(echo=("rotation", "upper", {})).animation("Pose", {"upper": {"hpr": [(50, 0, 0)] * 2}})
    shown = mount(attachments, owner, define(SkeletalMeshFragment(model=gltf.write(tmp_path / "a.vrm"), loop="Pose")))
    step(base)
    assert shown.socket_transform("echo", owner).get_hpr().x == pytest.approx(50, abs=0.1)


@pytest.mark.parametrize(("source", "cause"), [("nothing", "source is not there"), ("echo", "depends on itself")])
def test_a_constraint_that_cannot_be_followed_is_a_warning(attachments, tmp_path, caplog, source, cause):
    spawn(attachments, arm(echo=("rotation", source, {})).write(tmp_path / "a.vrm"))
    assert cause in caplog.text and '"echo"' in caplog.text
