"""Converted models stand exactly where the glTF specification puts them."""

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import GeomVertexReader, Thread

from attachment_runtime.assets.conventions import HIDDEN_SCALE
from tests.support.gltf_builder import Gltf, matrix
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.offscreen import step

JOINTS = {"hips": (None, (0, 0, 1), (10, 20, 30)), "arm": ("hips", (1, 0, 0)), "hand": ("arm", (1, 0, 0), (0, 90, 0))}
WAVE = {
    "arm": {"hpr": [(0, 0, 0), (90, 40, 0), (170, 90, 20)], "scale": [1, (1, 2, 3)]},
    "hips": {"pos": [(0, 0, 1), (1, 2, 3)]},
}


def blended(point):
    return {"arm": 0.3, "hand": 0.7} if point[0] > 1 else "hips"


def assert_matches(model, path, frames=(0, 7, 22), tolerance=1e-4, start=0.0):
    oracle = Oracle(path)
    assert distance(oracle.vertices(), drawn_vertices(model)) < tolerance
    if oracle.animations:
        actor = Actor(model)  # which keeps only the Character
        assert set(actor.get_anim_names()) == set(oracle.animations)
        for name in list(oracle.animations)[:2]:
            for frame in frames:
                actor.pose(name, frame)
                at = (frame / actor.get_frame_rate(name) + start) * 30
                assert distance(oracle.vertices(None, name, at), drawn_vertices(actor)) < tolerance, (name, frame)
        actor.cleanup()


def one_skin():
    return Gltf().rig(JOINTS).box("Sleeve", at=(1, 0, 1), weights=blended)


def centimetres():
    joints = {name: (parent, np.multiply(pos, 100), *rest) for name, (parent, pos, *rest) in JOINTS.items()}
    gltf = Gltf().node("Root", pos=(1, 2, 3), hpr=(0, 90, 0)).rig(joints, parent="Root", scale=0.01)
    return gltf.box("Sleeve", at=(1, 0, 1), weights=blended, parent="Armature").box("Stand", pos=(5, 0, 0))


def rest_is_not_bind():
    bind = {"arm": matrix((2, 0, 1), (40, 0, 0)), "hand": matrix((3, 1, 0), (0, 0, 70), 2)}
    return Gltf().rig(JOINTS, bind=bind).box("Sleeve", at=(1, 0, 1), weights=blended)


def skins_that_disagree():
    gltf = one_skin().skin(["hand", "hips", "arm"], bind={"hand": matrix((3, 1, 0), (0, 0, 70))})
    return gltf.box("Glove", at=(1.2, 0, 1), weights=blended)


def props_on_bones():
    gltf = one_skin().node("holder", "hand", (0, 1, 0), (30, 0, 0), 2)
    return gltf.box("Sword", parent="holder", pos=(0, 0, 1)).box("Mirrored", parent="arm", scale=(-1, 1, 1))


def gap_between_joints():
    return Gltf().rig(JOINTS).skin(["hips", "hand"]).box("Sleeve", weights={"hips": 0.5, "hand": 0.5})


def rigid_parts():
    return Gltf().node("top", scale=2).box("hips", parent="top").box("arm", parent="hips").box("tip", parent="arm")


def moving_armature():
    gltf = Gltf().rig(JOINTS, scale=0.5, pos=(0, 1, 0)).box("Sleeve", at=(1, 0, 1), weights=blended)
    return gltf.animation("Walk", {"Armature": {"pos": [(0, 1, 0), (0, 4, 0)]}})


def morphs():
    gltf = Gltf().rig(JOINTS, scale=0.1).box("Body", weights=blended, morphs={"Fat": (1, 0, 0), "Tall.L": (0, 0, 2)})
    return gltf.animation("Grow", {"Body": {"weights": [(0, 1), (1, 0.5)]}})


SHAPES = [one_skin, centimetres, rest_is_not_bind, skins_that_disagree, props_on_bones, gap_between_joints]


@pytest.mark.parametrize("shape", [*SHAPES, rigid_parts, moving_armature, morphs])
def test_every_shape_of_rig_is_one_character_posed_as_specified(load, tmp_path, shape):
    path = shape().animation("Wave", WAVE).write(tmp_path / "model.glb")
    model = load(path)
    assert len(model.find_all_matches("**/+Character")) == 1
    assert_matches(model, path)


@pytest.mark.parametrize("interpolation", ["STEP", "CUBICSPLINE"])
def test_interpolations(load, tmp_path, interpolation):
    gltf = one_skin().animation("Move", {"arm": {"pos": [(0, 0, 0), (1, 2, 0), (0, 0, 3)]}}, 1, interpolation)
    if interpolation == "CUBICSPLINE":
        gltf.json["animations"][0]["samplers"][0]["output"] = gltf.accessor(np.random.default_rng(1).random((9, 3)))
    path = gltf.write(tmp_path / "model.glb")
    assert_matches(load(path), path, frames=(0, 7, 15, 22, 30))


@pytest.mark.parametrize(("last", "frames"), [((0, 0, 0), 30), ((0, 0, 2), 31)])
def test_a_cycle_does_not_repeat_its_first_frame_and_a_gesture_keeps_its_last(load, tmp_path, last, frames):
    gltf = one_skin().animation("Move", {"arm": {"pos": [(0, 0, 0), (1, 0, 0), last]}})
    assert Actor(load(gltf.write(tmp_path / "model.glb"))).get_num_frames("Move") == frames


def test_a_bone_scaled_to_nothing_comes_back(load, tmp_path):
    gltf = Gltf().rig(JOINTS).box("Sleeve", at=(1, 0, 1), weights=blended)
    gltf.json["nodes"][gltf.index["arm"]]["scale"] = [0, 0, 0]
    path = gltf.animation("Grow", {"arm": {"scale": [0, 1]}}).write(tmp_path / "model.glb")
    assert_matches(load(path), path, tolerance=2e-3)


@pytest.mark.parametrize(("scale", "loaded"), [(0, HIDDEN_SCALE), (1e-3, 1e-3), (1e-7, 1e-7)])
def test_only_a_scale_of_zero_is_marked_as_hidden(load, tmp_path, scale, loaded):
    gltf = one_skin().box("Ring", parent="hand")
    gltf.json["nodes"][gltf.index["hand"]]["scale"] = [scale] * 3
    joint = load(gltf.write(tmp_path / "model.glb")).find("**/+Character").node().find_joint("hand")
    assert joint.get_default_value().get_row3(0).length() == pytest.approx(loaded, rel=1e-5)


def test_a_quantised_part_has_its_size_and_an_inverse(base, load, tmp_path):
    gltf = Gltf().box("Pin", 16383, scale=0.015 / 16383, pos=(1, 2, 3)).node("tip", "Pin", (16383, 0, 0), scale=1e6)
    model = load(gltf.write(tmp_path / "model.glb"))
    assert np.allclose(np.ptp(drawn_vertices(model), axis=0), 0.015, atol=1e-6)
    assert np.allclose(base.render.get_pos(model.find("Pin")), (-1, -2, -3))
    assert np.allclose(model.find("**/tip").get_pos(model), (1.015, 2, 3))


def test_each_instance_of_a_mesh_has_its_own_morph_weights(load, tmp_path):
    gltf = Gltf().box("A", morphs={"Fat": (1, 0, 0)})
    gltf.json["meshes"][0]["weights"] = [0.25]
    gltf.node("B", mesh=0, pos=(0, 5, 0), weights=[1]).node("C", mesh=0, pos=(0, 9, 0), scale=(-1, 1, 1))
    gltf.animation("One", {"A": {"weights": [0, 2]}}).animation("Two", {"B": {"weights": [0, 1]}})
    path = gltf.write(tmp_path / "model.glb")
    assert_matches(load(path), path)


def test_morph_targets_move_flat_normals_and_uvs(load, tmp_path):
    gltf = Gltf().box("A", morphs={"Tilt": (0, 0, 0)})
    attributes = {"POSITION": gltf.accessor([(0, 0, 0), (1, 0, 0), (0, 1, 0)])}
    target = {"POSITION": gltf.accessor([(0, 0, 0), (0, 0, 0), (0, -1, -1)]), "TEXCOORD_0": gltf.accessor([(1, 0)] * 3)}
    gltf.json["meshes"][0] |= {"primitives": [{"attributes": attributes, "targets": [target]}], "weights": [1]}
    data = load(gltf.write(tmp_path / "model.glb")).find("**/A").node().get_geom(0).get_vertex_data()
    data = data.animate_vertices(True, Thread.get_current_thread())
    assert np.allclose(GeomVertexReader(data, "normal").get_data3(), (0, 0, 1))
    assert np.allclose(GeomVertexReader(data, "texcoord").get_data2(), (1, 0))


def test_an_empty_on_a_bone_follows_it(load, tmp_path):
    path = centimetres().node("grip", "hand", (0, 30, 0)).animation("Wave", WAVE).write(tmp_path / "model.glb")
    actor = Actor(load(path))
    actor.pose("Wave", 9)
    actor.update(force=True)
    expected = Oracle(path).pose("Wave", 9)["grip"]
    assert np.allclose(actor.find("**/grip").get_mat(actor), expected, atol=1e-4)


def test_meshes_share_a_slider_by_name(base, load, tmp_path):
    gltf = Gltf().box("A", morphs={"Fat": (1, 0, 0)}, scale=100).box("B", morphs={"Thin": (0, 1, 0), "Fat": (0, 0, 1)})
    path = gltf.write(tmp_path / "model.glb")
    actor = Actor(load(path))
    actor.control_joint(None, "modelRoot", "Fat").set_x(0.5)
    actor.reparent_to(base.render)
    step(base, 2)
    assert distance(Oracle(path).vertices(morphs={"Fat": 0.5}), drawn_vertices(actor)) < 1e-4


def test_an_animation_from_another_file_plays(load, tmp_path):
    body = one_skin().write(tmp_path / "body.glb")
    clip = Gltf().rig(JOINTS).animation("Wave", WAVE).write(tmp_path / "clip.glb")
    actor = Actor(load(body), {"wave": load(clip)})
    actor.pose("wave", 11)
    assert distance(Oracle(body).vertices(pose=Oracle(clip).pose("Wave", 11)), drawn_vertices(actor)) < 1e-4


def test_unnamed_and_twin_joints_get_stable_names(load, tmp_path):
    gltf = one_skin()
    del gltf.json["nodes"][gltf.index["hips"]]["name"]
    gltf.json["nodes"][gltf.index["hand"]]["name"] = "arm"
    actor = Actor(load(gltf.write(tmp_path / "model.glb")))
    assert [joint.name for joint in actor.get_joints()] == ["bone1", "arm", "arm#3"]


def test_more_mixes_of_joints_than_a_bam_file_can_count(load, tmp_path):
    gltf, count, rng = one_skin(), 66_000, np.random.default_rng(1)
    points = rng.random((count, 3))
    attributes = {"POSITION": gltf.accessor(points), "WEIGHTS_0": gltf.accessor(rng.random((count, 4)))}
    attributes["JOINTS_0"] = gltf.accessor([(0, 1, 2, 2)] * count, "uint8")
    gltf.json["meshes"][0]["primitives"] = [{"attributes": attributes}]
    drawn = drawn_vertices(load(gltf.write(tmp_path / "model.glb")))
    assert np.allclose(drawn, points[:, [0, 2, 1]] * (1, -1, 1), atol=1e-4)


def test_sparse_interleaved_and_quantized_accessors(load, tmp_path):
    gltf = Gltf().box("Box")
    rows = np.array([(0, 0, 0, 9), (32767, 0, 0, 9), (0, 32767, 0, 9), (5, 5, 5, 9)], "int16")
    view = gltf.view(rows.tobytes())
    gltf.json["bufferViews"][view]["byteStride"] = 8
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\3"), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([0, 0, -32767], "int16").tobytes())},
    }
    accessor = {"bufferView": view, "componentType": 5122, "count": 4, "type": "VEC3", "normalized": True}
    position = gltf.add("accessors", {**accessor, "sparse": sparse})
    gltf.json["meshes"][0]["primitives"] = [{"attributes": {"POSITION": position}, "mode": 5}]
    drawn = drawn_vertices(load(gltf.write(tmp_path / "model.glb")))
    assert drawn.tolist() == [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    "name",
    [
        "kaykit/Knight.glb",
        "kaykit/shield_round.gltf",
        "kaykit/sword_1handed.gltf",
        "kenney/blaster.glb",
        "khronos/AnimatedMorphCube/AnimatedMorphCube.gltf",
        "khronos/Box With Spaces/Box With Spaces.gltf",
        "khronos/CesiumMan.glb",
        "khronos/Fox.glb",
        *(f"quaternius/{name}.glb" for name in ("Barrel_AR_1", "Body_AR_1", "Scope_1", "Stock_AR_1")),
        *(f"quaternius/{name}.glb" for name in ("Witch", "Worker", "scifi_torso", "witch_legs")),
        *(f"raylib/greenman{name}.glb" for name in ("", "_hat", "_shield", "_sword")),
    ],
)
def test_real_models(load, shared, name):
    path = shared / "assets" / name
    assert_matches(
        load(path, shared / "assets"),
        path,
        frames=(7,),
        tolerance=2e-4,
        start=1 / 24 if name.endswith("greenman.glb") else 0,
    )


def test_a_skeleton_without_a_mesh(load, shared):
    path = shared / "assets/quaternius/main_skeleton.glb"
    oracle, actor = Oracle(path), Actor(load(path))
    clip = list(oracle.animations)[5]
    nodes = {name: actor.expose_joint(None, "modelRoot", name) for name in oracle.joints}
    actor.pose(clip, 6)
    actor.update(force=True)
    pose = oracle.pose(clip, 6)
    assert len(nodes) == 63
    assert all(np.allclose(node.get_pos(actor), pose[name][3, :3], atol=1e-4) for name, node in nodes.items())


def test_a_mesh_of_a_modular_character_has_its_nodes_name(load, shared):
    path = shared / "assets/quaternius/Witch.glb"
    body = load(path).find("**/Witch_Body")
    assert len(set(body.node().get_geom_states())) == 1  # its colours are in its vertices
    assert distance(Oracle(path).vertices("Witch_Body"), drawn_vertices(body)) < 1e-4


def test_eggs_are_what_panda3d_itself_loads(base, load, shared):
    folder = shared / "assets/panda3d"
    ours = Actor(load(folder / "eve.egg.pz", folder), {"run": load(folder / "eve_run.egg.pz", folder)})
    theirs = Actor(folder / "eve.egg.pz", {"run": folder / "eve_run.egg.pz"})
    assert distance(drawn_vertices(ours), drawn_vertices(theirs)) < 1e-5
    hands = [actor.expose_joint(None, "modelRoot", "RightHand") for actor in (ours, theirs)]
    for actor in ours, theirs:
        actor.pose("run", 5)
        actor.update(force=True)
    assert hands[0].get_mat().almost_equal(hands[1].get_mat())
    assert len(ours.find_all_textures()) == 2
