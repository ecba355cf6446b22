import random

import numpy as np
import pytest
from panda3d.core import DirectionalLight, TransformState

from attachment_runtime import (
    AttachmentDefinition,
    AttachmentEvent,
    AttachmentSubsystem,
    HideFragment,
    LightFragment,
    MaterialFragment,
    SkeletalMeshFragment,
    StaticMeshFragment,
)
from tests.support.gear import JOINTS, draw_calls, garment, jacket, mount, settle, spawn, static
from tests.support.gltf_builder import BLUE, RED, Gltf, matrix, png
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices
from tests.support.offscreen import screenshot, step

GARMENTS = ["Jacket", "Trousers", "Stooped", "Baggy", "Dyed", None]
PARTS = ["Red", "Green", "Glass", "Rifle", "Shroud", "Painted", "Lamp", "Puppet", "Textured", "Mirrored", None]


@pytest.fixture
def attachments(attachments, models, tmp_path):
    def skinned(name, color, at, joints=JOINTS, **fields):
        weights = lambda point: {"hips": 0.5, "spine": 0.5} if point[2] > at[2] else "arm"  # noqa: E731
        return Gltf().rig(joints).box(name, 0.25, color, at, weights, **fields).write(tmp_path / f"{name}.glb")

    stooped = {**JOINTS, "spine": ("hips", (0, 0, 0.4), (0, 0, 20))}
    green, dye = models / "green.glb", MaterialFragment(color=(0.5, 0.5, 1))
    attachments.catalog.add(
        garment("Trousers", skinned("Trousers", RED, (0, 0, 0.7))),
        garment("Stooped", skinned("Stooped", BLUE, (-0.4, 0, 1), stooped)),
        garment("Baggy", skinned("Baggy", (1, 1, 0), (-0.4, 0, 1.5), morphs={"Fat": (0, 0, 0.2)})),
        garment("Dyed", skinned("Dyed", (1, 1, 1), (0.4, 0, 0.8)), children=[dye]),
        static("Glass", Gltf().box("Pane", 0.2, (0, 1, 1, 0.5)).write(tmp_path / "glass.glb")),
        static("Textured", Gltf().box("Box", 0.17, texture=png((1, 0, 1))).write(tmp_path / "textured.glb")),
        static("Shroud", green, scale=(2, 1, 0.5), children=[HideFragment(meshes=["Irons"], optional=True)]),
        static("Painted", models / "rifle.glb", children=[dye, StaticMeshFragment(model=green, socket="Irons")]),
        static("Mirrored", models / "rifle.glb", scale=(-1, 1, 1), hpr=(20, 0, 0)),
        AttachmentDefinition(
            id="Lamp", fragments=[LightFragment(color=(0, 0, 0), children=[StaticMeshFragment(model=green)])]
        ),
        AttachmentDefinition(
            id="Puppet", fragments=[SkeletalMeshFragment(tag="Mesh", model=models / "body.glb", scale=0.3)]
        ),
    )
    return attachments


class Soldier:
    """Given equal seeds, two soldiers go through the same changes."""

    def __init__(self, attachments, models):
        self.attachments, self.actor = attachments, spawn(attachments, models / "body.glb")
        add = attachments.add_component
        self.clothes = [add(self.actor, definition=name) for name in ("Jacket", "Trousers")]
        self.rifle = add(self.actor, socket="hand", definition="Rifle")
        self.parts = [
            add(self.rifle, socket="rail", definition="Red"),
            add(self.actor, socket="head", definition="Green", pos=(0, 0, 0.4)),
        ]
        self.parts.append(add(self.parts[0], definition="Green", pos=(0.3, 0, 0)))
        self.held = []

    def change(self, rng):
        anything = rng.choice([*self.clothes, self.rifle, *self.parts])
        value = rng.uniform(0.1, 0.3)
        match rng.randrange(9):
            case 0:
                slot = rng.randrange(2)  # two equal garments in one place would fight over the depth buffer
                self.clothes[slot].swap(rng.choice(GARMENTS[slot::2]))
            case 1 | 2:
                rng.choice(self.parts).swap(rng.choice(PARTS))
            case 3:
                anything.visible = not anything.visible
            case 4:
                self.held.append(anything.mesh("Mesh") or anything.node)
            case 5 if self.held:
                node = rng.choice(self.held) or self.actor.attach_new_node("in place of an Actor that was cleaned up")
                [lambda: node.set_color_scale(value, 1, 1, 1), lambda: node.set_z(value), node.hide][rng.randrange(3)]()
            case 6:
                self.rifle.move(socket=rng.choice(["hand", "grip", "hips"]), pos=(0, -0.5, value))
            case 7:
                self.attachments.broadcast(AttachmentEvent("Event.Toggle.Light"), within=self.actor)
            case 8:
                self.actor.pose(rng.choice(["Wave", "Grow"]), rng.randrange(30))


def picture(base, soldier, everyone):
    for other in everyone:
        other.actor.show() if other is soldier else other.actor.hide()
    return screenshot(base)


def differing_pixels(first, second):
    return (abs(first - second).max(axis=2) > 8).sum()


@pytest.mark.parametrize("seed", range(8))
def test_batching_is_invisible_and_touches_no_other_character(base, attachments, models, seed):
    sun = base.render.attach_new_node(DirectionalLight("sun"))
    sun.set_hpr(20, -30, 0)
    base.render.set_light(sun)
    base.camera.set_pos(0.5, -6, 1.6)
    plain = AttachmentSubsystem(base, attachments.catalog, batching=False)
    everyone = batched, unbatched, bystander = [Soldier(which, models) for which in (attachments, plain, attachments)]
    settle(attachments)
    untouched = picture(base, bystander, everyone)
    assert draw_calls(bystander.actor) == 3  # the body, the hair, and all the gear
    pictures = set()
    for turn in range(30):
        for soldier in (batched, unbatched):
            soldier.change(random.Random(f"{seed} {turn}"))
            soldier.attachments.wait_until_loaded()
        if turn % 3:
            settle(attachments)
        expected = picture(base, unbatched, everyone)
        assert differing_pixels(picture(base, batched, everyone), expected) <= 6, turn  # rounding, along an edge
        pictures.add(expected.tobytes())
    assert len(pictures) > 5
    assert differing_pixels(picture(base, bystander, everyone), untouched) == 0
    plain.destroy()


@pytest.mark.parametrize("frames", range(4, 30, 3))
def test_a_change_part_way_through_merging_loses_nothing(base, attachments, models, monkeypatch, frames):
    soldier = Soldier(attachments, models)
    attachments.wait_until_loaded()
    expected = drawn_vertices(soldier.actor)
    ticks = iter(range(10**6))
    monkeypatch.setattr("attachment_runtime.scene.subsystem.perf_counter", lambda: next(ticks))
    monkeypatch.setattr("attachment_runtime.scene.batching.batcher.perf_counter", lambda: next(ticks))
    attachments.frame_budget = 1.5  # one step a frame
    step(base, frames)
    assert distance(drawn_vertices(soldier.actor), expected) < 1e-4
    soldier.parts[1].swap("Green")
    settle(attachments)
    assert distance(drawn_vertices(soldier.actor), expected) < 1e-4
    assert draw_calls(soldier.actor) == 3


def test_normal_mapped_parts_merge_and_keep_their_lighting(base, attachments, actor, tmp_path, shading):
    shading("simplepbr")
    base.render.set_light(base.render.attach_new_node(DirectionalLight("sun")))
    model = Gltf().box("Plate", 0.5, texture=png((0.4, 0.4, 0.4)))
    source = model.add("images", {"bufferView": model.view(png((0.9, 0.5, 0.8))), "mimeType": "image/png"})
    model.json["materials"][0]["normalTexture"] = {"index": model.add("textures", {"source": source})}
    plate = static("Plate", model.write(tmp_path / "plate.glb"), hpr=(40, 0, 90))
    mount(attachments, actor, "Jacket")
    first = mount(attachments, actor, plate, socket="hand")
    mount(attachments, first, plate, pos=(0, 0, 0.8), hpr=(0, 0, 90))
    apart, calls = screenshot(base), draw_calls(actor)
    settle(attachments)
    assert draw_calls(actor) == calls - 1
    assert differing_pixels(screenshot(base), apart) <= 6


def test_a_socket_of_a_batched_weapon_reads_the_present_pose(base, attachments, models):
    soldier = Soldier(attachments, models)
    settle(attachments)
    for frame in (20, 5):
        soldier.actor.pose("Wave", frame)
        expected = matrix((0, 0, 0.4)) @ Oracle(models / "body.glb").pose("Wave", frame)["hand"]
        assert np.allclose(attachments.socket_transform(soldier.rifle, "rail").mat, expected, atol=1e-4)
        assert np.allclose(soldier.parts[0].transform().mat, expected, atol=1e-4)
    assert draw_calls(soldier.actor) == 3


def test_merging_frees_the_buffers_of_garments_that_were_drawn_apart(base, attachments, actor):
    def buffers():
        step(base, 2)
        return base.win.gsg.prepared_objects.get_num_prepared_vertex_buffers()

    for name in ("Jacket", "Trousers", "Stooped"):
        mount(attachments, actor, name)
    if not (apart := buffers()):
        pytest.skip("this renderer has no vertex buffers")
    settle(attachments)
    assert buffers() == apart - 3 + 1


def test_wholly_merged_gear_leaves_the_scene_until_something_changes(attachments, models):
    soldier = Soldier(attachments, models)
    attachments.wait_until_loaded()
    apart = {name: len(soldier.actor.find_all_matches(f"**/{name}")) for name in ("Sleeve", "Cube", "rail")}
    assert all(apart.values())
    settle(attachments)
    assert not any(soldier.actor.find(f"**/{name}") for name in apart)
    assert soldier.rifle.mesh("Mesh").find("**/rail")
    assert apart == {name: len(soldier.actor.find_all_matches(f"**/{name}")) for name in apart}


MEDDLING = {
    "unstash": lambda actor: actor.find("**/+Character").unstash_all(),
    "strip": lambda actor: actor.find("**/+Character").node().remove_all_children(),
    "remove part": lambda actor: actor.remove_part("modelRoot"),
}


@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
def test_what_a_game_does_to_the_whole_actor_ends_the_same_batched_or_not(base, attachments, models, meddle, caplog):
    plain = AttachmentSubsystem(base, attachments.catalog, batching=False)
    shown = []
    for which in (attachments, plain):
        soldier = Soldier(which, models)
        soldier.actor.pose("Wave", 12)
        settle(which)
        meddle(soldier.actor)
        soldier.parts[0].swap("Green")
        which.wait_until_loaded()
        step(base)
        calls, apart = draw_calls(soldier.actor), screenshot(base)
        settle(which)
        assert differing_pixels(screenshot(base), apart) <= 6
        shown.append((calls, apart))
        soldier.actor.cleanup()
    plain.destroy()
    assert shown[0][0] == shown[1][0] and differing_pixels(shown[0][1], shown[1][1]) <= 6
    assert not caplog.records


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("scale", [1, 0.7])
def test_gear_still_comes_off_piece_by_piece_after_the_actor_is_flattened(base, attachments, models, batched, scale):
    everyone = flattened, _ = [Soldier(attachments, models) for _ in range(2)]
    for soldier in everyone:
        soldier.actor.set_scale(scale)
    settle(attachments) if batched else attachments.wait_until_loaded()
    flattened.actor.flatten_strong()
    flattened.actor.post_flatten()
    for slot, name in ((0, "Stooped"), (1, None)):
        for soldier in everyone:
            soldier.actor.pose("Wave", 12)
            soldier.clothes[slot].swap(name)
        for wait in (attachments.wait_until_loaded, lambda: settle(attachments)):
            wait()
            assert differing_pixels(*(picture(base, soldier, everyone) for soldier in everyone)) <= 6


def test_equal_outfits_share_their_vertices(attachments, models):
    soldiers = [Soldier(attachments, models) for _ in range(2)]
    settle(attachments)
    first, second = (s.actor.find("**/batch").node().get_geom(0).get_vertex_data().get_array(0) for s in soldiers)
    assert first.this == second.this


def test_a_change_elsewhere_keeps_the_merged_outfit_and_a_change_of_clothes_frees_it(attachments, actor):
    def outfit():
        settle(attachments)
        return actor.find("**/batch").node().get_geom(0)

    mount(attachments, actor, "Jacket")
    trousers, held = mount(attachments, actor, "Trousers"), mount(attachments, actor, "Red")
    first = outfit()
    held.swap("Green")
    assert outfit().this == first.this
    trousers.swap("Stooped")
    assert outfit().this != first.this
    assert len(attachments._batcher._meshes) == 1


def test_a_weapon_that_the_game_moves_every_frame_is_still_one_draw_call(base, attachments, models):
    soldier = Soldier(attachments, models)
    attachments.wait_until_loaded()
    for frame in range(60):
        soldier.rifle.move(socket="hand", pos=(0, frame / 100, 0))
        step(base)
    assert draw_calls(soldier.actor) == 4  # the body, the hair, the outfit and the weapon


@pytest.mark.parametrize("socket", ["hand", "grip"])
def test_a_frame_does_not_visit_the_emptied_parts_of_a_weapon(base, attachments, actor, socket):
    def transforms_made_by_a_frame(frame):
        settle(attachments)
        actor.pose("Wave", frame)
        before = TransformState.get_num_states()
        base.graphics_engine.render_frame()
        return TransformState.get_num_states() - before

    base.camera.set_pos(0, -20, 1)
    rifle = mount(attachments, actor, "Rifle", socket=socket)
    alone = transforms_made_by_a_frame(5)
    for number in range(20):
        mount(attachments, rifle, "Red", socket="rail", pos=(0, number / 50, 0))
    assert transforms_made_by_a_frame(10) < alone + 10
    node = rifle.node
    settle(attachments)
    assert draw_calls(node) == 1 and not node.get_bounds().is_infinite()


def test_skeletons_with_no_mesh_share_an_outfit_in_whatever_pose_they_were_dressed(attachments, tmp_path):
    bones = Gltf().rig(JOINTS).animation("Wave", {"arm": {"hpr": [(0, 20, 0), (0, 20, -80)]}})
    path, arrays = bones.write(tmp_path / "bones.glb"), set()
    for frame in (0, 7, 19):
        actor = spawn(attachments, path)
        actor.pose("Wave", frame)
        actor.update(force=True)
        for name in ("Jacket", "Trousers"):
            mount(attachments, actor, name)
        settle(attachments)
        arrays.add(actor.find("**/batch").node().get_geom(0).get_vertex_data().get_array(0).this)
    assert len(arrays) == 1


def test_characters_of_one_shape_but_other_bind_poses_are_not_confused(attachments, models, tmp_path):
    odd = jacket(bind={"arm": matrix((0, 0, 3))}).write(tmp_path / "odd.glb")
    actors = [spawn(attachments, path) for path in (models / "body.glb", odd)]
    first, second = (drawn_vertices(mount(attachments, actor, "Jacket").mesh("Mesh")) for actor in actors)
    assert distance(first, second) < 1e-4
