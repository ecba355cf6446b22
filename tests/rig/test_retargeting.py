"""Files as exporters really write them: posed, bound in another space, padded, renamed, travelling."""

import numpy as np
import pytest
from direct.actor.Actor import Actor

from attachment_runtime import AttachmentError
from tests.rig.test_tailoring import BENDS, STEP, animated, places
from tests.support.gear import garment, mount
from tests.support.gltf_builder import Gltf, matrix
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.humanoids import STYLES, Figure
from tests.support.motion import faults

MAKER = Figure("mixamo", seed=1)
NAMED = [style for style in STYLES if style != "nameless"]


@pytest.fixture
def play(attachments, tmp_path):
    """Makes an Actor of a body, in the last frame of another file's clip."""

    def make(body, clip, **options):
        file = attachments.load_model(clip.write(tmp_path / "clip.glb"), **options)
        actor = Actor(attachments.load_model(body.write(tmp_path / "body.glb")), {"clip": file})
        actor.pose("clip", 30)
        return actor

    return make


def exported(figure, pose=None, space=None, roots=0, padding=0):
    """A body whose nodes hold `pose`, with its skin bound in `space` and unweighted joints bound at the origin."""
    pose, space = pose or figure.world, np.eye(4) if space is None else space
    gltf, top = Gltf().node("Armature", scale=figure.units), "Armature"
    for number in range(roots):
        gltf.node(f"Top{number}", top)
        top = f"Top{number}"
    for role, keys in zip(figure.world, figure.tracks(pose).values(), strict=True):
        gltf.node(figure.names[role], figure.names.get(figure.parents[role], top), keys["pos"][0], keys["hpr"][0])
    for number in range(padding):
        gltf.node(f"MCH{number}", top, (number, 1, 2))
    spare = {name: np.eye(4) for name in gltf.index if name.startswith(("Top", "MCH"))}
    bind = spare | {figure.names[role]: world @ space for role, world in figure.world.items()}
    gltf.skin(list(bind), bind)
    for role in "chest", "head", "left_foot", "right_hand":
        at, size = (np.append(figure.places[role], 1) @ space)[:3], 0.1 * np.linalg.norm(space[0])
        gltf.box(f"{role}!", size * figure.size, at=at, weights=figure.names[role])
    return gltf


@pytest.mark.parametrize("seed", range(16))
def test_no_way_of_exporting_a_body_changes_how_it_moves(attachments, play, caplog, seed):
    chance = np.random.default_rng(seed)
    size, units = chance.choice([0.5, 1, 3]), chance.choice([1, 0.01])
    figure = Figure(chance.choice(NAMED), chance.choice(["", "Hero_"]), 40 * (seed % 2), 1.1, 1, size, 0, units, seed)
    bends = {role: chance.uniform(-30, 30, 3) for role in BENDS} | {"hips": (seed * 5, chance.choice([0, 42, -85]), 0)}
    pose = figure.posed(bends, chance.uniform(-1, 1, 3))
    space = matrix(scale=chance.choice([1, 1 / units, 530]))
    body = exported(figure, pose, space, chance.integers(3), chance.choice([0, 40]))
    found = places(play(body, animated(MAKER, MAKER.gltf())), attachments, figure.names)
    for role, world in figure.posed(BENDS, STEP * size).items():
        assert found[role] == pytest.approx(world[3, :3], abs=2e-3 * size), role
    assert not caplog.text


@pytest.mark.parametrize(
    "bends", [BENDS, BENDS | {"right_upper_leg": (0, 95, 0), "left_upper_leg": (0, 110, 0)}], ids=["stepping", "seated"]
)
def test_a_clip_whose_nodes_hold_its_last_frame_starts_at_the_origin(attachments, play, bends):
    maker, wearer = Figure("mixamo"), Figure("unreal", seed=2)
    first, last = maker.posed({}), maker.posed(bends, np.array([0, 3.3, 0]))
    clip = exported(maker, last).animation("Walk", maker.tracks(first, last))
    for node in clip.json["nodes"]:
        node.pop("mesh", None), node.pop("skin", None)
    del clip.json["skins"]
    actor = play(wearer.body(), clip)
    for frame, pose in (0, wearer.posed({})), (30, wearer.posed(bends, np.array([0, 3.3, 0]))):
        actor.pose("clip", frame)
        found = places(actor, attachments, wearer.names)
        for role, world in pose.items():
            assert found[role] == pytest.approx(world[3, :3], abs=0.04), (frame, role)


def test_joints_above_and_beside_the_hips_travel_with_them(attachments, play):
    wearer = Figure("unreal")
    gltf = Gltf().node("Root").node("Body", "Root", (0, 0, 1.05)).node("Holster", "Root", (0.25, 0, 0.9))
    gltf.node("Sole", "Root", wearer.places["left_foot"]).node("Offset", "Body", (0, 0, -1.05))
    for role, keys in zip(wearer.world, wearer.tracks(wearer.world).values(), strict=True):
        gltf.node(wearer.names[role], wearer.names.get(wearer.parents[role], "Offset"), keys["pos"][0])
    gltf.skin(list(gltf.index))
    for name in "Body", "Holster", "pelvis", "foot_l":
        gltf.box(f"{name}!", 0.1, at=gltf.world[name][3, :3], weights=name)
    actor, pose = play(gltf, animated(MAKER, MAKER.gltf())), wearer.posed(BENDS, STEP)
    found = places(actor, attachments, {name: name for name in ("Root", "Body", "Holster", "Sole")})
    for name, role in ("Body", "hips"), ("Holster", "hips"), ("Sole", "left_foot"):
        wanted = gltf.world[name][3] @ np.linalg.inv(wearer.world[role]) @ pose[role]
        assert found[name] == pytest.approx(wanted[:3], abs=1e-3), name
    assert found["Root"] == pytest.approx(STEP * (1, 1, 0), abs=1e-3)


def snake(prefix="", length=1.0, count=6):
    joints = {f"{prefix}link{n}": (f"{prefix}link{n - 1}" if n else None, (0, length, 0)) for n in range(count)}
    return Gltf().rig(joints).box("Skin", at=(0, 2, 0), weights={f"{prefix}link0": 0.5, f"{prefix}link1": 0.5})


def wriggle(prefix="", count=6):
    return {f"{prefix}link{n}": {"hpr": [(0, 0, 0), (20, 5, 0)]} for n in range(count)}


SLITHER = wriggle() | {"Armature": {"pos": [(0, 0, 0), (1, 3, 0.5)], "hpr": [(0, 0, 0), (0, 0, 30)]}}


def test_root_motion_on_the_armatures_node_reaches_a_body_of_the_same_rig(play, tmp_path):
    actor = play(snake(), snake().animation("Go", SLITHER))
    assert distance(drawn_vertices(actor), Oracle(tmp_path / "clip.glb").vertices(None, "Go", 30)) < 1e-4


@pytest.mark.parametrize(("ours", "theirs"), [("", "Boa_"), ("Boa", ""), ("Adder.", "Boa_")])
def test_a_prefix_on_every_name_is_ignored(play, tmp_path, ours, theirs):
    actor = play(snake(ours), snake(theirs).animation("Go", wriggle(theirs)))
    assert distance(drawn_vertices(actor), Oracle(tmp_path / "clip.glb").vertices(None, "Go", 30)) < 1e-4


def test_a_garment_with_a_prefix_on_every_name_follows(attachments, play, tmp_path):
    actor = play(snake(), snake().animation("Go", wriggle()))
    mesh = mount(attachments, actor, garment("Sock", snake("Boa_").write(tmp_path / "sock.glb"))).mesh("Mesh")
    assert distance(drawn_vertices(mesh), Oracle(tmp_path / "clip.glb").vertices(None, "Go", 30)) < 1e-4


def test_numbered_joints_of_another_shape_are_not_taken_for_a_prefix(play):
    star = Gltf().rig({f"arm{n}": ("arm0" if n else None, (n, 0, 0)) for n in range(6)}).box("Skin", weights="arm0")
    with pytest.raises(AttachmentError, match="shares no joint"):
        play(star, snake().animation("Go", wriggle()))


def test_a_clip_plays_in_place_on_any_body_and_other_copies_still_travel(attachments, play, tmp_path):
    for wearer in MAKER, Figure("unreal", units=0.01, heading=90, seed=2):
        actor = play(wearer.body(), animated(MAKER, MAKER.body()), in_place=True)
        hips = wearer.posed(BENDS, STEP * (0, 0, 1))["hips"][3, :3]
        assert places(actor, attachments, wearer.names)["hips"] == pytest.approx(hips, abs=1e-3)
    for in_place, step in (True, STEP * (0, 0, 1)), (False, STEP):
        own = Actor(attachments.load_model(tmp_path / "clip.glb", in_place=in_place))
        own.pose("Bend", 30)
        assert places(own, attachments, MAKER.names)["hips"] == pytest.approx(MAKER.places["hips"] + step, abs=1e-3)


def test_a_clip_that_is_mostly_unused_is_warned_of(play, caplog):
    play(snake(count=2), snake().animation("Go", wriggle()))
    assert (
        'The animation "clip" of clip.glb is mostly unused: the body has no joint for "link2", "link3"' in caplog.text
    )


def test_a_clip_in_other_units_is_warned_of(play, caplog):
    play(snake(), snake(length=100).animation("Go", {f"link{n}": {"pos": [(0, 100, 0)] * 2} for n in range(6)}))
    assert 'makes the body 100 times its size, at "link1"' in caplog.text


def test_a_clip_that_tears_the_skin_is_warned_of(play, caplog):
    play(snake(), snake().animation("Go", {"link1": {"pos": [(0, 1, 0), (9, 1, 0)]}}))
    assert 'tears the skin between "link0", "link1"' in caplog.text


def test_a_body_that_is_bound_leaning_is_warned_of(play, caplog):
    figure = Figure("unreal")
    figure.world = figure.posed({"hips": (0, 42, 0)})
    play(figure.body(), animated(MAKER, MAKER.gltf()))
    assert 'may lean: the body rests 42 degrees from upright at "pelvis"' in caplog.text


def test_the_measures_see_a_leaning_body(attachments, tmp_path, caplog):
    clip = MAKER.body().animation("walk", MAKER.tracks(MAKER.posed({}), MAKER.posed({"left_upper_leg": (0, 30, 0)})))
    clip, figure = clip.write(tmp_path / "clip.glb"), Figure("unreal")
    assert faults(attachments, exported(figure).write(tmp_path / "good.glb"), clip) == []
    figure.world = figure.posed({"hips": (0, 42, 0)})
    assert "leans 42 degrees" in str(faults(attachments, exported(figure).write(tmp_path / "bad.glb"), clip))


def test_limbs_that_are_bound_apart_stay_where_the_nodes_join_them(attachments, play):
    figure = Figure("unreal")
    joined, wanted = figure.world, figure.posed(BENDS, STEP)
    figure.world = {role: at @ matrix((int(role.startswith("right")), 0, 0)) for role, at in joined.items()}
    gltf = Gltf().node("Armature")
    for role, keys in zip(joined, figure.tracks(joined).values(), strict=True):
        gltf.node(figure.names[role], figure.names.get(figure.parents[role], "Armature"), keys["pos"][0])
    gltf.skin(list(figure.names.values()), {figure.names[role]: at for role, at in figure.world.items()})
    found = places(play(gltf.box("Skin", weights="pelvis"), animated(MAKER, MAKER.gltf())), attachments, figure.names)
    for role, world in wanted.items():
        assert found[role] == pytest.approx(world[3, :3], abs=1e-3), role


def test_a_skin_that_is_far_larger_than_its_skeleton_is_warned_of(play, caplog):
    play(Figure("unreal").gltf().box("Coat", 20, weights="pelvis"), animated(MAKER, MAKER.gltf()))
    assert 'may tear: the body has a skin far larger than its skeleton, at "Coat"' in caplog.text
