"""Joints are recognised by role, whoever named them."""

import json

import pytest

from attachment_runtime.rig.recognition import recognise
from tests.support.humanoids import Figure, rig_of

MAIN = "hips chest head left_upper_arm left_lower_arm left_hand right_upper_leg right_lower_leg right_foot"


def joint_roles(rig):
    return rig.humanoid.named


@pytest.mark.parametrize(
    ("style", "prefix"),
    [
        *(("mixamo", prefix) for prefix in ("", "mixamorig:", "mixamorig7_", "mixamorig", "Left_Arm_", "IK:", "R2")),
        ("unreal", ""),
        ("rigify", ""),
        ("rigify", "DEF-"),
        ("vroid", "J_Bip_"),
    ],
)
def test_each_tools_names_are_recognised(attachments, tmp_path, style, prefix):
    figure = Figure(style, prefix, droop=40, seed=1)
    assert joint_roles(rig_of(attachments.load_model(figure.body().write(tmp_path / "a.glb")))) == figure.names


def test_of_rigifys_several_joints_for_a_part_the_one_that_moves_skin_is_taken():
    figure = Figure("rigify", "DEF-")
    joints = {"root": (None, (0, 0, 0))} | dict.fromkeys(("hips", "chest", "neck", "head"), ("root", (0, 0, 1)))
    for role, name in figure.names.items():
        parent, place = figure.names.get(figure.parents[role], "root"), figure.places[role]
        original = parent.replace("DEF", "ORG")
        joints[name.replace("DEF", "ORG")] = joints[name.replace("DEF", "MCH")] = original, place
        joints[name] = original if role.endswith(("shoulder", "upper_arm", "upper_leg")) else parent, place
        if role == "neck":
            joints["DEF-spine.005"] = name, place
    joints["DEF-spine.006"] = "DEF-spine.005", joints.pop("DEF-spine.006")[1]
    names = list(joints)
    parents = [names.index(parent) if parent else None for parent, _ in joints.values()]
    roles = recognise(names, parents, [place for _, place in joints.values()])
    assert {role: names[joint] for role, joint in roles.items()} == figure.names


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("kaykit/Knight.glb", "hips chest head upperarm.l lowerarm.l wrist.l upperleg.r lowerleg.r foot.r"),
        ("mesh2motion/mannequin.glb", "pelvis spine_02 head upperarm_l lowerarm_l hand_l thigh_r calf_r foot_r"),
        ("panda3d/eve.egg.pz", "Skeleton Chest Neck LeftShoulder LeftElbow LeftWrist RightHip RightKnee RightAnkle"),
        ("quaternius/Witch.glb", "Hips Torso Head UpperArm.L LowerArm.L Hand.L UpperLeg.R LowerLeg.R Foot.R"),
        ("quaternius/main_skeleton.glb", "Hips Torso Head UpperArm.L LowerArm.L Wrist.L UpperLeg.R LowerLeg.R Foot.R"),
    ],
)
def test_downloaded_rigs_are_recognised(attachments, shared, file, names):
    roles = joint_roles(rig_of(attachments.load_model(shared / "assets" / file)))
    assert [roles[role] for role in MAIN.split()] == names.split()


def test_the_soldier_is_recognised(attachments, request):
    roles = joint_roles(rig_of(attachments.load_model(request.config.rootpath / "models/character/character.glb")))
    names = "hips spine head arm_l forearm_l hand_l thigh_r shin_r foot_r"
    assert [roles[role] for role in MAIN.split()] == names.split()


@pytest.mark.parametrize(("file", "knuckle"), [("Witch.glb", "Index1.L"), ("main_skeleton.glb", "Index2.L")])
def test_a_knuckle_is_known_by_its_place(attachments, shared, file, knuckle):
    roles = joint_roles(rig_of(attachments.load_model(shared / "assets/quaternius" / file)))
    assert (roles["left_index_proximal"], roles["left_thumb_distal"]) == (knuckle, "Thumb3.L")


def test_an_animal_has_no_roles(attachments, shared):
    assert joint_roles(rig_of(attachments.load_model(shared / "assets/khronos/Fox.glb"))) == {}


def test_a_files_own_map_wins_over_the_guess(attachments, tmp_path):
    figure = Figure("unreal")
    rig = rig_of(attachments.load_model(figure.body().write(tmp_path / "a.glb")))
    rig.character.set_tag("attachment-humanoid", json.dumps({"leftHand": "hand_r", "rightHand": "hand_l", "tail": 1}))
    assert (joint_roles(rig)["left_hand"], joint_roles(rig)["right_hand"]) == ("hand_r", "hand_l")
    rig.character.set_tag("attachment-humanoid", "[")
    assert joint_roles(rig) == figure.names
