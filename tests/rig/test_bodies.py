"""Sockets by role, a body's corrections, gear that differs by body, and what `check` says of them."""

from pathlib import Path

import numpy as np
import pytest

from attachment_runtime import AttachmentError, Catalog, Outfit
from attachment_runtime.tools.checking.models import check_models
from attachment_runtime.views import BuildView
from tests.rig.test_tailoring import BENDS, STEP, animated, beads
from tests.support import gear
from tests.support.gltf_builder import Gltf, matrix
from tests.support.gltf_oracle import drawn_vertices
from tests.support.humanoids import Figure

FIGURES = [Figure("mixamo", units=0.01, seed=1), Figure("unreal", droop=45, heading=180, seed=2)]
NAMELESS = Figure("nameless", "#", seed=3)  # marked as helpers, so that no role is guessed
BODY = 'kind = "body"\nslots = [{ name = "hat", accepts = ["Hat"] }]\n'
MODEL = '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "{}.glb"\n'
GARMENT = MODEL + "leader_pose = true\n"
JOINTS = "[joints]\n" + "".join(f'{role} = "{name}"\n' for role, name in NAMELESS.names.items())
HAT = """
tags = ["Hat"]
[[fragments]]
type = "static_mesh"
model = "cube.glb"
socket = "role:head"
pos = [0, 0, 0.2]
bodies.Ogre = { pos = [0, 0, 0.5], scale = 2, model = "slab.glb" }
"""


@pytest.fixture
def pack(write_pack):
    return write_pack(
        {
            "Human.toml": BODY + MODEL.format("human"),
            "Ogre.toml": BODY + MODEL.format("ogre") + JOINTS,
            "Hat.toml": HAT,
            "human.glb": Figure("mixamo").body().glb(),
            "ogre.glb": NAMELESS.body().glb(),
            "cube.glb": Gltf().box("Hat", 0.1).glb(),
            "slab.glb": Gltf().box("Hat", 0.3).glb(),
        }
    )


@pytest.mark.parametrize("figure", FIGURES)
def test_a_roles_socket_has_the_same_axes_on_every_rig(attachments, tmp_path, figure):
    actor = gear.spawn(attachments, animated(figure, figure.body()).write(tmp_path / "body.glb"))
    actor.pose("Bend", 30)

    def turned(*roles):
        return np.linalg.multi_dot([*(matrix(hpr=BENDS[role]) for role in roles), figure.facing])[:3, :3]

    head, hand = (np.array(attachments.socket_transform(actor, name).mat) for name in ("role:head", "Role:rightHand"))
    pose, trunk = figure.posed(BENDS, STEP), ("upper_chest", "spine", "hips")
    assert head[:3, :3] == pytest.approx(turned("head", *trunk), abs=1e-3)
    assert head[3] == pytest.approx(pose["head"][3], abs=1e-3)
    right, forward, up = turned("right_hand", "right_lower_arm", "right_upper_arm", *trunk)
    assert hand[:3, :3] == pytest.approx(np.array([up, right, forward]), abs=1e-3)
    along, _, over = np.array([right, forward, up]) @ (hand[3] - pose["right_hand"][3])[:3]
    assert 0.05 < along < 0.1 and -0.04 < over < -0.01  # under the palm, short of the knuckles


def test_the_hands_socket_is_the_artists_own_grip(attachments, shared, request):
    soldier = gear.spawn(attachments, request.config.rootpath / "models/character/character.glb")
    knight = gear.spawn(attachments, shared / "assets/kaykit/Knight.glb")
    for actor, clip, grip in (soldier, "run", "grip"), (knight, "Running_A", "handslot.r"):
        actor.pose(clip, 5)
        ours, own = (np.array(attachments.socket_transform(actor, name).mat) for name in ("role:right_hand", grip))
        assert ours[2:] == pytest.approx(own[2:], abs=0.06)


def test_a_wrong_role_is_an_error_that_names_the_right_one(attachments, pack):
    actor = gear.spawn(attachments, pack / "human.glb")
    for name in "role:rihgt_hand", "right_hand":
        with pytest.raises(AttachmentError, match=r'Did you mean "(role:right_hand|RightHand)"'):
            attachments.add_component(actor, socket=name)


@pytest.mark.parametrize("own_actor", [False, True])
@pytest.mark.parametrize(("body", "height", "size"), [("Human", 1.8, 0.1), ("Ogre", 2.1, 0.6)])
def test_an_outfits_body_corrects_roles_and_adjusts_gear(base, attachments, pack, own_actor, body, height, size):
    attachments.catalog = Catalog.load(pack)
    owner = gear.spawn(attachments, pack / f"{body.lower()}.glb") if own_actor else base.render.attach_new_node("")
    view = BuildView(attachments, owner, Outfit(body, {"hat": "Hat"}))
    attachments.wait_until_loaded()
    points = drawn_vertices(owner.find("**/Hat"))
    assert not view.errors
    assert (points[:, 2].mean(), np.ptp(points[:, 2])) == pytest.approx((height, size), abs=1e-3)


def test_gear_that_is_already_on_follows_set_body(attachments, pack, write_pack):
    attachments.catalog = Catalog.load(write_pack({"Ogre.toml": BODY}))
    actor, other = (gear.spawn(attachments, pack / "human.glb") for _ in range(2))
    for each in actor, other:
        gear.mount(attachments, each, "Hat")
    attachments.set_body(actor, "Ogre")
    attachments.wait_until_loaded()
    assert [drawn_vertices(each.find("**/Hat"))[:, 2].mean() for each in (actor, other)] == pytest.approx([2.1, 1.8])


def test_a_correction_reaches_garments_and_clips(attachments, pack, tmp_path):
    attachments.catalog = Catalog.load(pack)
    actor, maker = gear.spawn(attachments, pack / "ogre.glb"), Figure("unreal")
    assert attachments.joint_roles(actor) == {}
    attachments.set_body(actor, "Ogre")
    assert attachments.joint_roles(actor) == NAMELESS.names
    file = animated(maker, beads(maker)).write(tmp_path / "beads.glb")
    actor.load_anims({"bend": attachments.load_model(file)})
    actor.pose("bend", 30)
    bead = gear.mount(attachments, actor, gear.garment("Beads", file)).mesh("Mesh").find("**/RIGHT_LOWER_ARM!")
    wrist = NAMELESS.posed(BENDS, STEP)["right_hand"][3, :3]
    assert np.linalg.norm(drawn_vertices(bead).mean(axis=0) - wrist) == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BODY + 'joints.lefthnad = "a"', r'Bad.toml:3: .*Did you mean "left_hand"'),
        (GARMENT.format("ogre") + "bodies.Ogre.scale = 2", "remove scale"),
    ],
)
def test_bad_keys_are_refused(pack, write_pack, text, message):
    with pytest.raises(AttachmentError, match=message):
        Catalog.load(write_pack({"Bad.toml": text}))["Bad"]


@pytest.fixture
def check(attachments, pack, write_pack):
    def run(files, rig=None):
        attachments.catalog = Catalog.load(write_pack(files))
        problems = check_models(attachments, rig and str(pack / rig))
        return sorted({f"{Path(each.file).name}:{each.line} {each.severity} {each.message}" for each in problems})

    return run


@pytest.mark.parametrize("rig", ["human.glb", "ogre.glb"])
def test_check_passes_a_good_fit_on_the_body_that_shows_the_rig(check, rig):
    assert (
        check({"Beads.toml": GARMENT.format("beads"), "beads.glb": beads(Figure("rigify", droop=40)).glb()}, rig) == []
    )


def test_check_names_the_joints_of_a_poor_fit(check):
    files = {"Beads.toml": GARMENT.format("beads"), "beads.glb": beads(Figure("unreal", arms=0.5)).glb()}
    [problem] = check(files, "human.glb")
    assert problem.startswith("Beads.toml:3 warning") and "2.0 times" in problem
    assert '"lowerarm_r"' in problem and "calf_l" not in problem


@pytest.mark.parametrize("style", ["mixamo", "unreal"])
def test_check_reports_a_prop_on_a_joint_that_the_rig_lacks(check, style):
    figure = Figure(style)
    gltf = figure.gltf().node("quiver", figure.names["chest"]).skin([*figure.names.values(), "quiver"])
    gltf.box("Belt", 0.1, weights=figure.names["hips"]).box("Arrows", 0.1, parent="quiver")
    [problem] = check({"Belt.toml": GARMENT.format("belt"), "belt.glb": gltf.glb()}, "human.glb")
    assert problem.startswith("Belt.toml:3 warning the rig lacks 1 of") and '"quiver"' in problem


@pytest.mark.parametrize("rig", [None, "human.glb"])
@pytest.mark.parametrize("above", ["", '[[fragments]]\ntype = "stat"\nstat = "weight"\nadd = 1\n'])
def test_check_refuses_a_weapon_that_follows_the_pose(check, rig, above):
    mesh = GARMENT.format("human").replace("fragments", "fragments.children" if above else "fragments")
    [problem] = check({"Claws.toml": 'kind = "weapon"\n' + above + mesh}, rig)
    assert problem.startswith(f"Claws.toml:{9 if above else 5} error a weapon cannot follow")


def test_check_finds_a_misspelt_body_and_joint(check):
    files = {
        "Hat.toml": HAT.replace("Ogre", "Orge"),
        "Elf.toml": BODY + 'joints.head = "Haed"\n' + MODEL.format("human"),
    }
    joint, body = check(files)
    assert joint.startswith('Elf.toml:4 error human.glb has no joint "Haed" to be its head. Did you mean "Head"?')
    assert body.startswith('Hat.toml:7 warning there is no body "Orge". Did you mean "Ogre"?')
