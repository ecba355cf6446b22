"""Both versions of VRM give one model: facing as glTF does, with its roles and springs in tags."""

import json

import msgspec
import pytest
from direct.actor.Actor import Actor

from attachment_runtime.assets.conventions import ROLES_TAG, SPRINGS_TAG, Spring
from tests.support.gltf_builder import Gltf


def avatar(version):
    """Its nose is in front, its thumb on its left, and its hair, which no skin has, hangs behind and forks."""
    ahead = 1 if version == 0 else -1
    gltf = Gltf().rig({"a": (None, (0, 0, 1)), "b": ("a", (0, 0, 0.5)), "c": ("a", (-0.5 * ahead, 0, 0))})
    gltf.box("Nose", 0.1, at=(0, 0.2 * ahead, 1.5), weights="b")
    gltf.node("hair", "b", (0, -0.1 * ahead, 0)).node("lock", "hair", (0, 0, -0.2)).node("curl", "hair", (0, 0, -0.1))
    node = gltf.index
    if version == 0:
        bones = {"hips": node["a"], "head": node["b"], "leftThumbProximal": node["c"], "jaw": -1}
        group = {"stiffiness": 2, "dragForce": 0.3, "gravityPower": 0.5, "gravityDir": {"x": 0, "y": 0, "z": 1}}
        sphere = {"offset": {"x": 0, "y": 0, "z": 0.05}, "radius": 0.1}
        extension = {
            "humanoid": {"humanBones": [{"bone": bone, "node": index} for bone, index in bones.items()]},
            "secondaryAnimation": {
                "boneGroups": [{**group, "hitRadius": 0.02, "bones": [node["hair"]], "colliderGroups": [0]}],
                "colliderGroups": [{"node": node["b"], "colliders": [sphere]}],
            },
        }
        gltf.json["extensions"] = {"VRM": extension}
    else:
        bones = {"hips": node["a"], "head": node["b"], "leftThumbMetacarpal": node["c"]}
        joint = {"stiffness": 2, "dragForce": 0.3, "gravityPower": 0.5, "gravityDir": [0, 0, 1], "hitRadius": 0.02}
        gltf.json["extensions"] = {
            "VRMC_vrm": {"humanoid": {"humanBones": {bone: {"node": index} for bone, index in bones.items()}}},
            "VRMC_springBone": {
                "colliders": [{"node": node["b"], "shape": {"sphere": {"offset": [0, 0, 0.05], "radius": 0.1}}}],
                "colliderGroups": [{"colliders": [0]}],
                "springs": [
                    {"joints": [{**joint, "node": node["hair"]}, {"node": node["lock"]}], "colliderGroups": [0]}
                ],
            },
        }
    gltf.json["extensionsRequired"] = list(gltf.json["extensions"])
    return gltf


@pytest.mark.parametrize("version", [0, 1])
def test_an_avatar_faces_as_gltf_does_and_names_its_roles_and_springs(load, tmp_path, version):
    model = load(avatar(version).write(tmp_path / "a.VRM"))
    character = model.find("**/+Character")
    assert json.loads(character.get_tag(ROLES_TAG)) == {"hips": "a", "head": "b", "leftThumbMetacarpal": "c"}
    spring = msgspec.json.decode(character.get_tag(SPRINGS_TAG), type=list[Spring])[0]
    assert spring.joints[:2] == ["hair", "lock"]
    assert (spring.stiffness, spring.drag, spring.radius, spring.gravity) == (2, 0.3, 0.02, (0, -0.5, 0))
    actor = Actor(model)
    low, high = actor.get_tight_bounds()
    assert tuple((low + high) / 2) == pytest.approx((0, -0.2, 1.5), abs=1e-5)
    joints = {name: actor.expose_joint(None, "modelRoot", name) for name in ("b", "c", "lock")}
    assert tuple(joints["c"].get_pos(actor)) == pytest.approx((0.5, 0, 1), abs=1e-5)
    assert tuple(joints["lock"].get_pos(actor)) == pytest.approx((0, 0.1, 1.3), abs=1e-5)
    (collider,) = spring.colliders
    centre = actor.get_relative_point(joints[collider.joint], collider.start)
    assert tuple(centre) == pytest.approx((0, -0.05, 1.5), abs=1e-5)


def test_every_branch_of_an_old_avatars_hair_swings_to_its_end(load, tmp_path):
    tag = load(avatar(0).write(tmp_path / "a.vrm")).find("**/+Character").get_tag(SPRINGS_TAG)
    assert [spring["joints"] for spring in json.loads(tag)] == [["hair", "lock", "lock_end"], ["curl", "curl_end"]]


def test_a_role_for_a_missing_node_is_refused(fetch, tmp_path):
    gltf = avatar(1)
    gltf.json["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"]["head"]["node"] = 99
    assert "node 99" in str(fetch(gltf.write(tmp_path / "a.vrm")).error)


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("fault", ["node", "no node", "group", "collider", "joint", "center"])
def test_what_dangles_from_a_spring_is_left_out_with_a_warning(fetch, tmp_path, version, fault):
    gltf = avatar(version)
    given = gltf.json["extensions"]["VRMC_springBone"] if version else gltf.json["extensions"]["VRM"]
    given = given.get("secondaryAnimation", given)
    springs, groups, beyond = given["springs" if version else "boneGroups"], given["colliderGroups"], len(gltf.index)
    if fault == "group":
        springs[0]["colliderGroups"].append(9)
    elif fault == "center":
        springs[0]["center"] = 99
    elif fault == "joint":
        springs.append({"joints": [{"node": 99}, {"node": 98}], "bones": [99]})
    elif version == 0:
        groups.append({**groups[0], "node": beyond})
        springs[0]["colliderGroups"].append(1)
    else:
        groups[0]["colliders"].append(1)
        if fault != "collider":
            given["colliders"].append({**given["colliders"][0], "node": beyond if fault == "node" else -1})
    handle = fetch(gltf.write(tmp_path / "a.vrm"))
    assert "which is not there" in str(handle.warning)
    spring = json.loads(handle.value.find("**/+Character").get_tag(SPRINGS_TAG))[0]
    assert (spring["joints"][0], len(spring["colliders"])) == ("hair", 1)
