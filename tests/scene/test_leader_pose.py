import numpy as np
import pytest

from attachment_runtime import AttachmentDefinition, AttachmentSubsystem, SkeletalMeshFragment, StaticMeshFragment
from tests.support.gear import JOINTS, body, failure, garment, jacket, mount, outline, scaled, spawn
from tests.support.gltf_builder import RED, Gltf, matrix
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.offscreen import centre, colored, project, screenshot, step

A_POSE = {**JOINTS, "arm": ("spine", (0.25, 0, 0.05), (0, 20, 40))}
GARMENTS = {
    "same joints": jacket,
    "fewer joints": lambda: jacket({"arm": (None, (0.3, 0, 1.5), (0, 20, 0))}, "arm"),
    "another order": lambda: jacket().skin(list(JOINTS)[::-1]).box("Cuff", 0.1, at=(1, 0, 1.5), weights="hand"),
    "another bind pose": lambda: jacket(A_POSE),
    "bind pose unlike its rest pose": lambda: jacket(bind={"arm": matrix((0.2, 0.1, 1.4), (10, 0, 30))}),
    "extra joints": lambda: jacket(
        {**JOINTS, "cape": ("arm", (0, 0.2, 0), (5, 0, 0)), "hem": ("cape", (0, 0, -0.3))},
        lambda point: "hem" if point[0] > 0.9 else {"cape": 0.5, "arm": 0.2, "hips": 0.3},
    ),
    "a joint beside the skeleton": lambda: jacket({**JOINTS, "neutral_bone": (None, (0, 0, 0))}, "neutral_bone"),
    "a moved armature": lambda: jacket(pos=(1, 0, 0), hpr=(30, 0, 0)),
    "a rigid prop on a bone": lambda: jacket(A_POSE).box("Badge", 0.1, parent="arm", pos=(0.1, 0, 0.2)),
}


@pytest.mark.parametrize("kind", GARMENTS)
def test_a_garment_takes_the_pose_that_the_specification_gives(attachments, actor, models, tmp_path, kind):
    path = GARMENTS[kind]().write(tmp_path / "garment.glb")
    mesh = mount(attachments, actor, garment("Garment", path)).skeletal_mesh("Mesh")
    for frame in (0, 12, 29):
        actor.pose("Wave", frame)
        expected = Oracle(path).vertices(pose=Oracle(models / "body.glb").pose("Wave", frame))
        assert distance(drawn_vertices(mesh), expected) < 1e-4


@pytest.mark.parametrize(("leader_scale", "garment_scale"), [(0.01, 0.01), (0.01, 1), (1, 0.01)])
def test_armatures_in_other_units(attachments, models, tmp_path, leader_scale, garment_scale):
    actor = spawn(attachments, body(leader_scale).write(tmp_path / "body.glb"))
    path = jacket(scaled(JOINTS, 1 / garment_scale), scale=garment_scale).write(tmp_path / "jacket.glb")
    mesh = mount(attachments, actor, garment("Jacket", path)).mesh("Mesh")
    actor.pose("Wave", 20)
    expected = Oracle(models / "jacket.glb").vertices(pose=Oracle(models / "body.glb").pose("Wave", 20))
    assert distance(drawn_vertices(mesh), expected) < 1e-4


@pytest.mark.parametrize("joints", [JOINTS, A_POSE], ids=["same bind pose", "another bind pose"])
@pytest.mark.parametrize("pipeline", ["fixed function", "shader generator", "simplepbr"])
def test_the_jacket_is_drawn_moving_with_the_arm(base, attachments, actor, models, tmp_path, joints, pipeline, shading):
    shading(pipeline)
    path = jacket(joints).write(tmp_path / "jacket.glb")
    mount(attachments, actor, garment("Jacket", path))
    for frame in (0, 29, 10):
        actor.pose("Wave", frame)
        points = Oracle(path).vertices(pose=Oracle(models / "body.glb").pose("Wave", frame))
        corners = np.array([project(base, point) for point in points])
        rows, columns = np.nonzero(colored(screenshot(base), 1))
        drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert drawn == pytest.approx([*corners.min(axis=0), *corners.max(axis=0)], abs=3)


def test_bones_that_an_importer_has_re_aimed(attachments, actor, models, tmp_path):
    world = jacket().world
    places = {name: world[name][3, :3] for name in JOINTS} | {None: np.zeros(3)}
    upright = {name: (parent, places[name] - places[parent]) for name, (parent, *_) in JOINTS.items()}
    upright["arm"] = ("spine", places["arm"] - places["spine"], (180, 0, 0))
    upright["hand"] = ("arm", (places["hand"] - places["arm"]) * (-1, -1, 1))
    mesh = mount(attachments, actor, garment("Jacket", jacket(upright).write(tmp_path / "jacket.glb"))).mesh("Mesh")
    for frame in (0, 20):
        actor.pose("Wave", frame)
        expected = Oracle(models / "jacket.glb").vertices(pose=Oracle(models / "body.glb").pose("Wave", frame))
        assert distance(drawn_vertices(mesh), expected) < 1e-4


def test_joint_names_match_in_any_letter_case(attachments, actor, tmp_path):
    path = jacket({"ARM": (None, (0.3, 0, 1.5), (0, 20, 0))}, "ARM").write(tmp_path / "jacket.glb")
    mesh = mount(attachments, actor, garment("Jacket", path)).mesh("Mesh")
    actor.pose("Reach", 15)
    assert drawn_vertices(mesh)[:, 0].mean() == pytest.approx(0.8 + 19.7 / 2, abs=1e-3)


def test_a_morph_target_of_the_same_name_follows(base, attachments, actor, tmp_path):
    path = jacket(morphs={"Own": (1, 0, 0), "Fat": (0, 0, 0.5)}).write(tmp_path / "jacket.glb")
    mesh = mount(attachments, actor, garment("Jacket", path)).mesh("Mesh")
    slider = actor.control_joint(None, "modelRoot", "Fat")
    for weight in (0.5, 1, 0):
        slider.set_x(weight)
        step(base, 2)  # Panda3D reads a newly controlled slider one frame late
        assert distance(drawn_vertices(mesh), Oracle(path).vertices(morphs={"Fat": weight})) < 1e-4


def test_a_limb_carried_into_view_shows_its_sleeve(base, attachments, actor):
    mount(attachments, actor, "Jacket")
    base.camera.set_x(20)
    assert not colored(screenshot(base), 1).any()
    actor.pose("Reach", 29)
    assert colored(screenshot(base), 1).any()


@pytest.mark.parametrize("scale", [1, 0.01])
def test_with_a_reach_only_characters_beyond_it_are_culled(base, attachments, tmp_path, scale):
    limited = AttachmentSubsystem(base, attachments.catalog, reach=25)
    actor = spawn(limited, body(scale).write(tmp_path / "body.glb"))
    mount(limited, actor, "Jacket")
    mount(limited, actor, "Red", socket="grip")
    actor.pose("Reach", 29)
    base.camera.set_x(20)
    assert colored(screenshot(base), 1).any()
    assert 25 <= actor.get_bounds().get_radius() < 100
    limited.destroy()


def test_removing_a_garment_leaves_the_leader_as_it_was(attachments, actor, tmp_path):
    def state():
        joints = [(joint.name, len(joint.get_net_transforms())) for joint in actor.get_joints(jointName="[hsa]*")]
        return outline(actor), joints, len(actor.get_joints()), drawn_vertices(actor).round(5).tolist()

    actor.pose("Wave", 9)
    before = state()
    path = GARMENTS["extra joints"]().node("hook", "hem").write(tmp_path / "cape.glb")
    component = mount(attachments, actor, garment("Cape", path))
    assert state() != before
    component.destroy()
    attachments.wait_until_loaded()
    assert state() == before


@pytest.mark.parametrize("socket", ["hook", "hem", "hand"])
def test_a_garments_empties_and_joints_are_sockets(base, attachments, actor, models, tmp_path, socket):
    model = jacket({**A_POSE, "hem": ("arm", (0, -0.5, 0))}, "hips").node("hook", "hem", pos=(0.2, 0, 0.3))
    path = model.write(tmp_path / "vest.glb")
    pouch = StaticMeshFragment(model=models / "red.glb", socket=socket)
    vest = SkeletalMeshFragment(model=path, leader_pose=True, children=[pouch])
    mount(attachments, actor, AttachmentDefinition(fragments=[vest]))
    actor.pose("Wave", 25)
    pose = Oracle(models / "body.glb").pose("Wave", 25)
    pose["hem"] = matrix((0, -0.5, 0)) @ pose["arm"]
    pose["hook"] = matrix((0.2, 0, 0.3)) @ pose["hem"]
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, pose[socket][3, :3]), abs=1.5)


def test_one_mesh_is_picked_out_of_a_file(attachments, actor, tmp_path):
    path = jacket().box("Boots", 0.2, RED, weights="hips").write(tmp_path / "outfit.glb")
    component = mount(attachments, actor, garment("Boots", path, meshes=["boots"]))
    assert distance(drawn_vertices(component.mesh("Mesh")), Oracle(path).vertices("Boots")) < 1e-4
    message = failure(attachments, component, garment("Typo", path, meshes=["Boot"]))
    assert 'outfit.glb has no mesh "Boot". Did you mean "Boots"?' in message


def test_what_cannot_follow_is_a_clear_error(attachments, actor, owner, models, tmp_path):
    alien = Gltf().rig({"tentacle": (None, (0, 0, 0))}).box("Sock", weights="tentacle").write(tmp_path / "sock.glb")
    component = mount(attachments, actor, "Jacket")
    before = outline(actor)
    message = failure(attachments, component, garment("Sock", alien))
    assert "sock.glb shares no joint with its leader. Its joints: tentacle. The leader's: hips, spine" in message
    assert "red.glb has no joints" in failure(attachments, component, garment("Cube", models / "red.glb"))
    assert '"crate" has no joints' in failure(attachments, attachments.add_component(owner), "Jacket")
    assert outline(actor) == before


def test_a_garment_that_moves_to_another_actor_follows_that_one(attachments, actor, models):
    other = spawn(attachments, models / "body.glb", x=5)
    component = mount(attachments, actor, "Jacket")
    component.move(other)
    attachments.wait_until_loaded()
    assert drawn_vertices(component.mesh("Mesh"))[:, 0].mean() == pytest.approx(5.8, abs=1e-4)
    assert not actor.find("**/Sleeve")
