import random

import numpy as np
import pytest
from panda3d.core import DirectionalLight, RenderState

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
from attachment_runtime.assets.mesh_info import ModelInfo, describe_meshes
from attachment_runtime.mesh.batcher import Batcher
from attachment_runtime.mesh.looks import DrawItem, Looks, MeshOverride
from tests.support.gear import JOINTS, draw_calls, garment, jacket, mount, settle, spawn, static, triangles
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
    assert draw_calls(base) == 1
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
def test_a_change_part_way_through_merging_loses_nothing(base, attachments, models, clock, frames):
    soldier = Soldier(attachments, models)
    attachments.wait_until_loaded()
    expected = screenshot(base)
    clock.step, attachments.frame_budget = 1e-6, 0  # one step a frame
    step(base, frames)
    assert differing_pixels(screenshot(base), expected) <= 6
    soldier.parts[1].swap("Green")
    settle(attachments)
    assert differing_pixels(screenshot(base), expected) <= 6
    assert draw_calls(base) == 1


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
    apart, calls = screenshot(base), draw_calls(base)
    settle(attachments)
    assert calls == 5 and draw_calls(base) == 2
    assert differing_pixels(screenshot(base), apart) <= 6


def test_a_socket_of_a_batched_weapon_reads_the_present_pose(base, attachments, models):
    soldier = Soldier(attachments, models)
    settle(attachments)
    for frame in (20, 5):
        soldier.actor.pose("Wave", frame)
        expected = matrix((0, 0, 0.4)) @ Oracle(models / "body.glb").pose("Wave", frame)["hand"]
        assert np.allclose(attachments.socket_transform(soldier.rifle, "rail").mat, expected, atol=1e-4)
        assert np.allclose(soldier.parts[0].transform().mat, expected, atol=1e-4)
    assert draw_calls(base) == 1


def test_merging_frees_the_buffers_of_garments_that_were_drawn_apart(base, attachments, actor):
    def buffers():
        step(base, 2)
        return base.win.gsg.prepared_objects.get_num_prepared_vertex_buffers()

    for name in ("Jacket", "Trousers", "Stooped"):
        mount(attachments, actor, name)
    if not (apart := buffers()):
        pytest.skip("this renderer has no vertex buffers")
    settle(attachments)
    assert buffers() == apart - 3 + 2  # a merged mesh has what moves, and what does not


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
        calls, apart = triangles(base), screenshot(base)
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


def test_equal_outfits_share_their_vertices_and_a_change_of_clothes_frees_them(base, attachments, models):
    merged = attachments._world.services.batcher.settings.merged
    soldiers = [Soldier(attachments, models) for _ in range(2)]
    settle(attachments)
    assert (draw_calls(base), len(merged)) == (2, 1)
    for soldier in soldiers:
        soldier.clothes[1].swap("Stooped")
    settle(attachments)
    assert (draw_calls(base), len(merged)) == (2, 1)


def test_a_weapon_that_the_game_moves_every_frame_is_still_one_draw_call(base, attachments, models):
    soldier = Soldier(attachments, models)
    attachments.wait_until_loaded()
    for frame in range(60):
        soldier.rifle.move(socket="hand", pos=(0, frame / 100, 0))
        step(base)
    assert draw_calls(base) == 2  # the weapon, and all the rest


def test_skeletons_with_no_mesh_share_an_outfit_in_whatever_pose_they_were_dressed(attachments, tmp_path):
    bones = Gltf().rig(JOINTS).animation("Wave", {"arm": {"hpr": [(0, 20, 0), (0, 20, -80)]}})
    path, actors = bones.write(tmp_path / "bones.glb"), []
    for frame in (0, 7, 19):
        actor = spawn(attachments, path)
        actor.pose("Wave", frame)
        actor.update(force=True)
        for name in ("Jacket", "Trousers", "Stooped"):
            mount(attachments, actor, name)
        settle(attachments)
        actors.append(actor)
    assert len(attachments._world.services.batcher.settings.merged) == 1


def test_characters_of_one_shape_but_other_bind_poses_are_not_confused(attachments, models, tmp_path):
    odd = jacket(bind={"arm": matrix((0, 0, 3))}).write(tmp_path / "odd.glb")
    actors = [spawn(attachments, path) for path in (models / "body.glb", odd)]
    first, second = (drawn_vertices(mount(attachments, actor, "Jacket").mesh("Mesh")) for actor in actors)
    assert distance(first, second) < 1e-4


def test_hiding_and_merging_need_no_subsystem(base, tmp_path):
    model = Gltf()
    for number in range(4):
        model.box(f"Crate{number}", 0.2, at=(number - 1.5, 8, 0))
    pile = base.render.attach_new_node("pile")
    crates = base.loader.load_model(model.write(tmp_path / "crates.glb"), noCache=True)
    crates.reparent_to(pile)
    for geoms in crates.find_all_matches("**/+GeomNode"):
        geoms.node().set_geom_state(0, RenderState.make_empty())
    describe_meshes(crates, ModelInfo("crates.bam", set(), set()))
    looks = Looks(base.render.attach_new_node("body"), "Body")
    looks.update([DrawItem(crates, source="pile", group=None)], [MeshOverride(("crate3",), source="tarpaulin")])
    picture = screenshot(base)
    assert draw_calls(base) == 3
    batcher = Batcher(True, 0, wake=lambda: None, has_levels=lambda _: True, main_view=lambda *_: None)
    batcher.schedule(lambda: [pile])
    for _ in range(5):
        batcher.next_frame()
        batcher.work(is_late=lambda: False)
        step(base)
    assert draw_calls(base) == 1 and (screenshot(base) == picture).all()
