"""Garments and clips go from one humanoid to another. `Figure.posed` works out each expected pose on its own."""

import numpy as np
import pytest
from direct.actor.Actor import Actor

from attachment_runtime.rig.clips import clip_for
from tests.support.gear import garment, mount, settle, spawn
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.humanoids import Figure, rig_of

BENDS = {
    "hips": (20, 5, 0),
    "spine": (0, -15, 5),
    "upper_chest": (10, 0, 0),
    "head": (-30, 10, 0),
    "right_upper_arm": (40, 25, 30),
    "right_lower_arm": (70, 0, 0),
    "right_hand": (0, 40, 10),
    "right_index_proximal": (0, 0, 60),
    "left_upper_arm": (0, 0, -70),
    "left_upper_leg": (0, 50, 10),
    "left_lower_leg": (0, -80, 0),
    "left_foot": (10, 20, 0),
}
STEP = np.array([0.1, 0.4, -0.2])
PAIRS = {
    "other names and axes": (Figure("mixamo", "mixamorig:", seed=1), Figure("unreal", seed=2)),
    "T to A": (Figure("vroid", "J_Bip_"), Figure("rigify", "DEF-", droop=45, seed=3)),
    "A to T, facing away": (Figure("unreal", droop=50, heading=180, seed=4), Figure("mixamo", seed=5)),
    "centimetres, and twice as tall": (Figure("mixamo", units=0.01, seed=6), Figure("unreal", size=2, heading=90)),
    "longer arms": (Figure("rigify", seed=7), Figure("unreal", arms=1.3, droop=30, seed=8)),
    "same names, shorter legs": (Figure("mixamo", seed=9), Figure("mixamo", legs=0.8, seed=9)),
}
pairs = pytest.mark.parametrize(("maker", "wearer"), PAIRS.values(), ids=PAIRS)
BONES = {
    "right_upper_arm": "right_lower_arm",
    "right_lower_arm": "right_hand",
    "right_hand": "right_index_proximal",
    "right_index_proximal": "right_index_intermediate",
    "left_lower_leg": "left_foot",
    "spine": "chest",
}


def animated(figure, gltf):
    return gltf.animation("Bend", figure.tracks(figure.posed({}), figure.posed(BENDS, STEP)))


def beside(figure, role):
    """A point in front of the end of a bone, which shows its length, its direction and its twist."""
    return figure.places[BONES[role]] + np.array([0, 0.05, 0]) * figure.size @ figure.facing[:3, :3]


def beads(figure):
    gltf = figure.gltf()
    for role in BONES:
        gltf.box(role.upper() + "!", 0.01, at=beside(figure, role), weights=figure.names[role])
    return gltf


def places(actor, attachments, names):
    return {role: np.array(attachments.socket_transform(actor, name).pos) for role, name in names.items()}


@pairs
def test_a_garment_reaches_the_ends_of_the_wearers_bones(attachments, tmp_path, maker, wearer):
    actor = spawn(attachments, animated(wearer, wearer.body()).write(tmp_path / "body.glb"))
    mesh = mount(attachments, actor, garment("Beads", beads(maker).write(tmp_path / "beads.glb"))).mesh("Mesh")
    actor.pose("Bend", 30)
    pose = wearer.posed(BENDS, STEP)
    for role in BONES:
        expected = np.append(beside(wearer, role), 1) @ np.linalg.inv(wearer.world[role]) @ pose[role]
        assert drawn_vertices(mesh.find(f"**/{role.upper()}!")).mean(axis=0) == pytest.approx(expected[:3], abs=1e-3)


@pairs
def test_a_clip_bends_another_humanoid_in_the_same_way(base, attachments, tmp_path, maker, wearer):
    clip = attachments.load_model(animated(maker, maker.gltf()).write(tmp_path / "clip.glb"))
    actor = Actor(attachments.load_model(wearer.body().write(tmp_path / "body.glb")), {"bend": clip})
    stride = wearer.places["left_upper_leg"][2] - wearer.places["left_foot"][2]
    for frame, pose in (0, wearer.posed({})), (30, wearer.posed(BENDS, STEP * stride / 0.87)):
        actor.pose("bend", frame)
        for role, name in wearer.names.items():
            found = np.array(attachments.socket_transform(actor, name).mat)
            assert found[3] == pytest.approx(pose[role][3], abs=1e-3), role
            assert found[:3, :3] == pytest.approx(pose[role][:3, :3] / wearer.units, abs=1e-3), role


def test_a_clip_of_an_equal_rig_keeps_its_own_tables(attachments, tmp_path):
    figure = Figure("mixamo", seed=1)
    tracks = {"RightArm": {"scale": [1, 2]}}  # which a retargeted clip would lose
    clip = attachments.load_model(figure.gltf().animation("Swell", tracks).write(tmp_path / "clip.glb"))
    model = attachments.load_model(figure.body().write(tmp_path / "body.glb"))
    arm = clip_for(model, clip, "Swell").node().get_bundle().find_child("RightArm")
    assert list(arm.get_table(b"i"))[-1] == pytest.approx(2)


def width(points):
    return np.ptp(points, axis=0)[:2]


def test_a_coat_is_let_out_for_each_wearer_and_a_pack_is_not(attachments, tmp_path):
    maker, wearer = Figure("mixamo"), Figure("unreal")
    coat = maker.gltf().box("Coat", 0.4, at=(0, 0, 1.2), weights="Spine1").write(tmp_path / "coat.glb")
    pack = maker.gltf().box("Pack", 0.3, at=(0, -0.3, 1.2), weights="Spine1").write(tmp_path / "pack.glb")
    found = {}
    for girth in 0.2, 0.7:
        gltf = wearer.gltf().box("Torso", np.array([girth, girth, 0.3]), at=(0, 0, 1.2), weights="spine_02")
        actor = spawn(attachments, gltf.write(tmp_path / f"{girth}.glb"))
        worn = [mount(attachments, actor, garment(file.stem, file)).mesh("Mesh") for file in (coat, pack)]
        found[girth] = width(drawn_vertices(worn[0]))
        assert distance(drawn_vertices(worn[1]), Oracle(pack).vertices()) < 1e-4
    assert found[0.2] == pytest.approx(0.4, abs=1e-4)
    assert ((found[0.7] > 0.7) & (found[0.7] < 0.8)).all()


def test_a_hat_rises_to_a_larger_head_and_keeps_its_shape(attachments, tmp_path):
    hat = Figure("mixamo").gltf().box("Hat", np.array([0.2, 0.18, 0.1]), at=(0, 0, 1.8), weights="Head")
    body = Figure("unreal").gltf().box("Skull", 0.6, at=(0, 0, 1.9), weights="head")
    actor = spawn(attachments, body.write(tmp_path / "body.glb"))
    points = drawn_vertices(mount(attachments, actor, garment("Hat", hat.write(tmp_path / "hat.glb"))).mesh("Mesh"))
    assert np.ptp(points, axis=0) == pytest.approx((0.6, 0.54, 0.3), abs=1e-3)
    assert 2.2 < points[:, 2].max() < 2.3


def test_a_headband_stays_on_the_brow(attachments, tmp_path):
    band = Figure("mixamo").gltf().box("Band", np.array([0.22, 0.22, 0.02]), at=(0, 0, 1.75), weights="Head")
    body = Figure("unreal").gltf().box("Skull", np.array([0.2, 0.2, 0.3]), at=(0, 0, 1.75), weights="head")
    actor, file = spawn(attachments, body.write(tmp_path / "body.glb")), band.write(tmp_path / "band.glb")
    points = drawn_vertices(mount(attachments, actor, garment("Band", file)).mesh("Mesh"))
    assert distance(points, Oracle(file).vertices()) < 1e-4


def test_a_buckle_on_a_stretched_bone_keeps_its_shape(attachments, tmp_path):
    maker, wearer = Figure("mixamo"), Figure("unreal", arms=1.5)
    model = beads(maker).box("Buckle", 0.1, parent="RightForeArm").write(tmp_path / "sleeve.glb")
    actor = spawn(attachments, wearer.body().write(tmp_path / "body.glb"))
    points = drawn_vertices(mount(attachments, actor, garment("Sleeve", model)).mesh("Mesh").find("**/Buckle"))
    assert np.ptp(points, axis=0) == pytest.approx(0.1, abs=1e-4)
    assert points.mean(axis=0) == pytest.approx(wearer.places["right_lower_arm"], abs=1e-4)


def test_a_tailored_garment_is_the_same_once_batched(attachments, tmp_path):
    maker, wearer = PAIRS["longer arms"]
    actor = spawn(attachments, animated(wearer, wearer.body()).write(tmp_path / "body.glb"))
    mount(attachments, actor, garment("Beads", beads(maker).write(tmp_path / "beads.glb")))
    actor.pose("Bend", 20)
    before = drawn_vertices(actor)
    settle(attachments)
    assert distance(drawn_vertices(actor), before) < 1e-4


def test_the_witchs_fingers_bend_at_the_skeletons_knuckles(attachments, shared):
    witch, skeleton = (shared / f"assets/quaternius/{name}.glb" for name in ("Witch", "main_skeleton"))
    actor = spawn(attachments, skeleton)
    mesh = mount(attachments, actor, garment("Witch", witch, meshes=["Witch_Body"])).mesh("Mesh")
    authored = drawn_vertices(attachments.load_model(witch).find("**/Witch_Body"))
    rest = Oracle(witch).pose()
    actor.pose("Punch_Left", 8)
    drawn, pose = drawn_vertices(mesh), Oracle(skeleton).pose("Punch_Left", 8)
    for own, theirs in (
        ("Hand.L", "Wrist.L"),
        ("Index1.L", "Index2.L"),
        ("Index3.L", "Index4.L"),
        ("Ring2.R", "Ring3.R"),
    ):
        ring = np.linalg.norm(authored - rest[own][3, :3], axis=1).argsort()[:12]
        off = [
            np.linalg.norm(points[ring] - at[3, :3], axis=1).mean()
            for points, at in ((authored, rest[own]), (drawn, pose[theirs]))
        ]
        assert off[1] == pytest.approx(off[0], abs=0.006), own


@pytest.mark.parametrize(
    ("source", "clip", "frame"), [("kaykit/Knight.glb", "Running_A", 7), ("quaternius/main_skeleton.glb", "Roll", 12)]
)
@pytest.mark.parametrize("target", ["mesh2motion/mannequin.glb", "panda3d/eve.egg.pz", "quaternius/Witch.glb"])
def test_downloaded_clips_point_other_rigs_limbs_the_same_way(attachments, shared, source, clip, frame, target):
    maker, model = (attachments.load_model(shared / "assets" / file) for file in (source, target))
    actor, names = Actor(model, {clip: maker}), rig_of(model).humanoid.named
    actor.pose(clip, frame)
    pose, found = Oracle(shared / "assets" / source).pose(clip, frame), places(actor, attachments, names)
    wanted = {role: pose[name][3, :3] for role, name in rig_of(maker).humanoid.named.items()}
    for bone in "left_upper_arm left_lower_arm", "right_lower_arm right_hand", "left_upper_leg left_lower_leg":
        start, end = bone.split()
        ours, theirs = (at[end] - at[start] for at in (found, wanted))
        assert ours / np.linalg.norm(ours) == pytest.approx(theirs / np.linalg.norm(theirs), abs=0.01), bone


def test_an_eggs_clip_needs_no_skeleton(attachments, shared, tmp_path):
    eve, walk = (attachments.load_model(shared / f"assets/panda3d/{name}.egg.pz") for name in ("eve", "eve_walk"))
    figure = Figure("unreal", heading=180, seed=1)
    thighs = []
    for model in eve, attachments.load_model(figure.body().write(tmp_path / "body.glb")):
        actor = Actor(model, {"walk": walk})
        actor.pose("walk", 10)
        at = places(actor, attachments, rig_of(model).humanoid.named)
        thighs.append((thigh := at["left_lower_leg"] - at["left_upper_leg"]) / np.linalg.norm(thigh))
    assert thighs[1] == pytest.approx(thighs[0], abs=0.02)
