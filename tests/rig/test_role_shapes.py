"""The hierarchy, the positions and the skin weights decide the roles, where names are odd, wrong or missing."""

import numpy as np
import pytest

from attachment_runtime import AttachmentError
from attachment_runtime.geometry.arrays import unit
from attachment_runtime.rig.humanoid import Humanoid
from attachment_runtime.rig.joint_names import name_hints
from tests.rig.test_tailoring import BENDS, animated
from tests.support import gear
from tests.support.gltf_builder import Gltf, matrix
from tests.support.gltf_oracle import drawn_vertices
from tests.support.humanoids import SIDE, STYLES, TRUNK, Figure, rig_of

SPELLINGS = {
    "daz": (
        "hip abdomenLower abdomenUpper chestLower neckLower head",
        "Collar ShldrBend ForearmBend Hand Index1 Index2 Pinky1 ThighBend Shin Foot Toe",
        "{s}{name}",
    ),
    "advanced skeleton": (
        "Root_M Spine1_M Spine2_M Chest_M Neck_M Head_M",
        "Scapula Shoulder Elbow Wrist IndexFinger1 IndexFinger2 PinkyFinger1 Hip Knee Ankle Toes",
        "{name}_{S}",
    ),
    "numbered": (
        "Hips Body1 Body2 Body3 Neck Head",
        "Collar Arm1 Arm2 Fist Index1 Index2 Pinky1 Leg1 Leg2 Leg3 Leg4",
        "{name}-{S}",
    ),
    "part first": (
        "butt body_lower body_middle body_upper neck head",
        "shoulder arm_upper arm_lower palm index1 index2 pinky1 leg_upper leg_lower shoe toe",
        "{name}.{S}",
    ),
    "upside down": (
        "Hips Spine Spine1 Chest Neck Head",
        "Shoulder Forearm Arm Hand Index1 Index2 Pinky1 Thigh Shin Foot Toe",
        "{name}.{S}",
    ),
    "spanish": (
        "Cadera Columna Pecho Pecho2 Cuello Cabeza",
        "Hombro Brazo Antebrazo Mano Indice1 Indice2 Menique Muslo Pierna Pie Dedos",
        "{name}.{S}",
    ),
} | STYLES


def spelt(style, swapped=False):
    trunk, limbs, pattern = SPELLINGS[style]
    names = dict(zip(TRUNK, trunk.split(), strict=True))
    for side, said in zip(("left", "right"), ("right", "left") if swapped else ("left", "right"), strict=True):
        for part, name in zip(SIDE, limbs.split(), strict=True):
            names[f"{side}_{part}"] = pattern.format(name=name, Side=said.title(), s=said[0], S=said[0].upper())
    return names


def humanoid(joints, weighted):
    """`joints` is {name: (parent, place)}. Each of `weighted` moves one vertex."""
    names = list(joints)
    parents = [names.index(parent) if parent else None for parent, _ in joints.values()]
    pose, movers = np.array([matrix(place) for _, place in joints.values()]), np.array([*map(names.index, weighted)])
    return Humanoid(names, parents, pose, {}, lambda: (pose[movers, 3, :3], movers))


def without_fingers(roles):
    return {role: name for role, name in roles.items() if "index" not in role and "little" not in role}


@pytest.mark.parametrize("style", SPELLINGS)
def test_roles_survive_what_exporters_do(style):
    for seed in range(25):
        chance = np.random.default_rng(seed)
        figure = Figure("mixamo", arms=chance.uniform(0.8, 1.3), legs=chance.uniform(0.7, 1.2))
        prefix, numbered = chance.choice(["", "rig:", "Hero_", "Armature|"]), chance.random() < 0.3
        names = {
            role: prefix + name + f"_0{number}" * numbered
            for number, (role, name) in enumerate(spelt(style, swapped=chance.random() < 0.2).items())
        }
        bends = {role: chance.uniform(-12, 12, 3) for role in names}
        bends |= {f"{side}_upper_arm": chance.uniform(-70, 70, 3) for side in ("left", "right")}
        space = matrix(chance.uniform(-2, 2, 3), chance.uniform(-180, 180, 3), 10 ** chance.uniform(-2, 2))
        places = {role: (world[3] @ space)[:3] for role, world in figure.posed(bends).items()}
        joints, root = {}, None
        for name in ["_rootJoint", "Armature", "root"][: chance.integers(4)]:
            joints[name], root = (root, space[3, :3]), name
        if chance.random() < 0.3:  # a second skeleton, which moves nothing
            for role, name in names.items():
                parent = figure.parents[role]
                joints[name + ".9"] = names[parent] + ".9" if parent else root, places[role]
        for role, name in names.items():
            joints[name] = names.get(figure.parents[role], root), places[role]
        for role, name in names.items():
            if role.endswith(("arm", "leg")) and chance.random() < 0.3:
                after = next(child for child, parent in figure.parents.items() if parent == role)
                joints[name + "_twist"] = name, (places[role] + places[after]) / 2
            elif role.endswith(("hand", "foot")) and chance.random() < 0.3:
                joints[name + "_IK"] = root, places[role]
            elif role not in figure.parents.values() and chance.random() < 0.5:
                joints[name + "_end"] = name, 1.5 * places[role] - 0.5 * places[figure.parents[role]]
        assert without_fingers(humanoid(joints, names.values()).named) == without_fingers(names), seed


def test_numbered_fingers_are_told_apart_by_their_places():
    figure = Figure("unreal")
    names = without_fingers(figure.names)
    joints = {name: (names.get(figure.parents[role]), figure.places[role]) for role, name in names.items()}
    for number, across in (3, 0.01), (5, -0.03), (2, 0.03), (4, -0.01):
        joints[parent := f"metacarpal{number - 1}.R"] = "hand_r", (0.77, across / 2, 1.45)
        for knuckle in 1, 2, 3:
            joints[name := f"finger{number}-{knuckle}.R"] = parent, (0.82 + 0.03 * knuckle, across, 1.45)
            parent = name
    for knuckle, parent in enumerate(["hand_r", "finger1-1.R", "finger1-2.R"], 1):
        joints[f"finger1-{knuckle}.R"] = parent, (0.75 + 0.025 * knuckle, 0.03 * knuckle, 1.44)
    roles = humanoid(joints, joints).named
    found = [roles[f"right_{finger}_proximal"] for finger in ("thumb", "index", "middle", "ring", "little")]
    assert found == ["finger1-2.R", "finger2-1.R", "finger3-1.R", "finger4-1.R", "finger5-1.R"]


@pytest.mark.parametrize("head", [(0, 1.3, 1.7), (0, 1.1, 3)], ids=["horse", "giraffe"])
def test_four_legs_make_no_humanoid(head):
    joints = {"Hips": (None, (0, 0, 1)), "Chest": ("Hips", (0, 0.8, 1.1)), "Neck": ("Chest", (0, 1, 1.2))}
    joints["Head"] = "Neck", head
    for side, x in ("L", -0.2), ("R", 0.2):
        for parent, y, parts in ("Hips", 0, "Thigh Shin Foot"), ("Chest", 0.8, "UpperArm Forearm Hand"):
            for step, part in enumerate(parts.split()):
                joints[name := f"{part}.{side}"] = parent, (x, y - 0.1 * step, 1 - 0.45 * step)
                parent = name
    assert humanoid(joints, joints).named == {}


def test_a_files_weights_tell_its_skeleton_from_a_second_one(attachments, tmp_path):
    figure, joints = Figure("unreal"), {"root": (None, (0, 0, 0))}
    for prefix in "DEF_", "":
        for role, name in figure.names.items():
            parent = figure.parents[role]
            offset = figure.places[role] - figure.places.get(parent, 0)
            joints[prefix + name] = prefix + figure.names[parent] if parent else "root", tuple(offset)
    file = Gltf().rig(joints).box("Vest", 0.2, at=figure.places["chest"], weights=figure.names["chest"])
    assert rig_of(attachments.load_model(file.write(tmp_path / "a.glb"))).humanoid.named == figure.names


BLOCKS = {  # each one's pivot, middle and size
    "Body": ((0, 0, 1.5), (0, 0, 1.125), (0.5, 0.25, 0.75)),
    "Head": ((0, 0, 1.5), (0, 0, 1.75), (0.5, 0.5, 0.5)),
    "LeftArm": ((-0.31, 0, 1.375), (-0.375, 0, 1.125), (0.25, 0.25, 0.75)),
    "RightArm": ((0.31, 0, 1.375), (0.375, 0, 1.125), (0.25, 0.25, 0.75)),
    "LeftLeg": ((-0.125, 0, 0.75), (-0.125, 0, 0.375), (0.25, 0.25, 0.75)),
    "RightLeg": ((0.125, 0, 0.75), (0.125, 0, 0.375), (0.25, 0.25, 0.75)),
}


@pytest.fixture(params=["skinned", "rigid"])
def blocky(request, attachments, tmp_path):
    """A figure whose arms hang down, with one joint for each limb."""
    gltf = Gltf()
    if request.param == "skinned":
        gltf.rig({"root": (None, (0, 0, 0))} | {name: ("root", block[0]) for name, block in BLOCKS.items()})
    else:
        gltf.node("root")
    for name, (pivot, middle, size) in BLOCKS.items():
        if request.param == "skinned":
            gltf.box(name + "Block", np.array(size), at=middle, weights=name)
        else:
            gltf.node(name, "root", pivot).box(
                name + "Block", np.array(size), at=np.subtract(middle, pivot), parent=name
            )
    gltf.animation("Sway", {name: {"hpr": [(0, 0, 0), (0, 20, 0)]} for name in BLOCKS})
    return gear.spawn(attachments, gltf.write(tmp_path / "blocky.glb"))


def test_an_arm_of_one_piece_carries_gear_at_its_end(attachments, blocky):
    assert attachments.joint_roles(blocky)["right_upper_arm"] == "RightArm"
    fist = np.array(attachments.socket_transform(blocky, "role:right_hand").mat)
    assert fist[3, :3] == pytest.approx((0.33, 0, 0.82), abs=0.05)
    assert fist[1:3, :3] == pytest.approx(np.array([(0, 0, -1), (0, 1, 0)]), abs=1e-3)
    with pytest.raises(AttachmentError, match="needs a wrist"):
        attachments.hold(blocky, "role:right_hand", attachments.add_component(blocky))


def test_an_arm_of_one_piece_points_as_in_another_rigs_clip(attachments, blocky, tmp_path):
    maker = Figure("unreal", droop=45)
    blocky.load_anims({"bend": attachments.load_model(animated(maker, maker.body()).write(tmp_path / "clip.glb"))})
    blocky.pose("bend", 0)  # a T-pose
    fist = np.array(attachments.socket_transform(blocky, "role:right_hand").mat)
    assert fist[3, :3] == pytest.approx((0.87, 0, 1.375), abs=0.05)
    blocky.pose("bend", 30)
    pose, fist = maker.posed(BENDS), np.array(attachments.socket_transform(blocky, "role:right_hand").mat)
    assert fist[1, :3] == pytest.approx(unit(pose["right_hand"][3, :3] - pose["right_upper_arm"][3, :3]), abs=0.01)


def test_the_stump_of_a_limb_in_a_garment_is_no_whole_limb(attachments, tmp_path):
    figure = Figure("unreal")
    figure.world = {
        role: at
        for role, at in figure.world.items()
        if role in TRUNK or role.endswith(("der", "upper_arm", "upper_leg"))
    }
    shirt = figure.body().box("Hem", 0.1, at=(-0.1, 0, 1.05), weights="thigh_l")
    shirt.box("Sleeve", 0.1, at=(-0.28, 0, 1.45), weights="upperarm_l")
    found = rig_of(attachments.load_model(shirt.write(tmp_path / "shirt.glb"))).humanoid
    assert found and found.places.keys() == found.joints.keys()


def test_trousers_fit_a_leg_of_one_piece(attachments, blocky, tmp_path):
    maker = Figure("unreal")
    gltf = maker.gltf().box(
        "Leg",
        np.array([0.16, 0.16, 0.87]),
        at=(0.1, 0, 0.515),
        weights=lambda at: "thigh_r" if at[2] > 0.5 else "calf_r",
    )
    worn = gear.mount(attachments, blocky, gear.garment("Trousers", gltf.write(tmp_path / "trousers.glb")))
    points = drawn_vertices(worn.mesh("Mesh"))
    assert (points[:, 2].min(), points[:, 2].max()) == pytest.approx((0.1, 0.75), abs=0.06)
    assert 0.25 <= np.ptp(points[:, 0]) < 0.35


@pytest.mark.parametrize(
    ("file", "roles"),
    [
        ("kenney-mini/character-soldier.glb", {"hips": "torso", "left_upper_leg": "leg-left"}),
        ("khronos/CesiumMan.glb", {"head": "bone20", "left_hand": "bone18", "right_foot": "bone5"}),
    ],
)
def test_downloaded_rigs_of_few_joints_or_no_names(attachments, shared, file, roles):
    assert roles.items() <= rig_of(attachments.load_model(shared / "assets" / file)).humanoid.named.items()


def test_a_misnamed_thigh_is_the_joint_above_its_shin():
    figure = Figure("unreal")
    names = figure.names | {"right_upper_leg": "iDLE"}
    joints = {name: (names.get(figure.parents[role]), figure.places[role]) for role, name in names.items()}
    joints["iDLE"] = "pelvis", (0.1, 0, 1.05)  # unlike the other leg, so that shape alone does not pair them
    assert humanoid(joints, joints).named == names


def test_a_side_between_colons_is_no_namespace():
    hints = name_hints(["Arm:Left:Upper_4", "rig:Leg:Right:Lower", "Hero_R:Hips"])
    assert [hint[:2] for hint in hints] == [("left", "upper_arm"), ("right", "lower_leg"), (None, "hips")]


@pytest.mark.parametrize(("toe", "left"), [(0.1, "foot_l"), (-0.1, "foot_r")])
def test_shoes_tell_the_sides_of_a_rig_with_no_toes(attachments, tmp_path, toe, left):
    figure = Figure("unreal")
    figure.world = {role: at for role, at in figure.world.items() if "toes" not in role}
    gltf = figure.body()
    for side, x in ("l", -0.1), ("r", 0.1):
        gltf.box(f"Shoe_{side}", np.array([0.1, 0.3, 0.1]), at=(x, toe, 0.05), weights=f"foot_{side}")
    assert rig_of(attachments.load_model(gltf.write(tmp_path / "a.glb"))).humanoid.named["left_foot"] == left
