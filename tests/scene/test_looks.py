"""Colours, textures and morph values for each instance, and picking by material."""

import pytest

from attachment_runtime import AttachmentDefinition, HideFragment, MaterialFragment
from attachment_runtime.content.look import Look
from tests.support.gear import define, draw_calls, failure, garment, jacket, mount, settle, spawn, static, triangles
from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf, png
from tests.support.gltf_oracle import distance, drawn_vertices
from tests.support.offscreen import colored, screenshot, step


def shown(base):
    image = screenshot(base)
    return [name for channel, name in enumerate(("red", "green", "blue")) if colored(image, channel).any()]


@pytest.fixture
def head(tmp_path):
    """One mesh with two materials."""
    model = Gltf().box("Head", 0.3, GREEN).box("Other", 0.3, BLUE, at=(0.5, 0, 0))
    meshes, nodes = model.json["meshes"], model.json["nodes"]
    meshes[0]["primitives"] += meshes.pop()["primitives"]
    del next(node for node in nodes if node["name"] == "Other")["mesh"]
    for material, name in zip(model.json["materials"], ("Skin", "Hair"), strict=True):
        material["name"] = name
    return model.write(tmp_path / "head.glb")


def test_a_dye_replaces_one_materials_colour_on_one_instance_through_swaps(base, attachments, owner, head):
    first = mount(attachments, owner, static("Head", head))
    first.set_look(Look(colors={"hair": RED}))
    assert shown(base) == ["red", "green"]
    first.load()
    second = mount(attachments, owner, static("Head", head), pos=(0, 0, 0.5))
    assert shown(base) == ["red", "green", "blue"]
    second.destroy()
    first.set_look(Look())
    assert shown(base) == ["green", "blue"]


def test_a_texture_is_named_by_a_definition_and_freed_with_the_look(base, attachments, owner, head, tmp_path):
    (tmp_path / "red.png").write_bytes(png(RED))
    attachments.catalog.add(AttachmentDefinition(id="Camo", fragments=[MaterialFragment(texture=tmp_path / "red.png")]))
    part = mount(attachments, owner, static("Head", head))
    part.set_look(Look(textures={"*": "Camo"}))
    attachments.wait_until_loaded()
    assert shown(base) == ["red"]
    part.destroy()
    attachments.wait_until_loaded()
    assert len(attachments.assets) == 0


def test_an_owners_own_meshes_take_a_look(base, attachments, head):
    model = attachments.load_model(head)
    model.reparent_to(base.render)
    model.set_z(1.6)
    attachments.set_look(model, Look(colors={"Skin": RED}))
    assert shown(base) == ["red", "blue"]
    attachments.set_look(model, Look())
    assert shown(base) == ["green", "blue"]


def test_clothes_follow_the_bodys_morph_unless_they_have_their_own(attachments, actor, models, tmp_path):
    coat = garment("Coat", jacket(morphs={"Fat": (0, 0, 0.2)}).write(tmp_path / "coat.glb"))
    worn, other = mount(attachments, actor, coat), mount(attachments, spawn(attachments, models / "body.glb"), coat)
    thin = drawn_vertices(worn.mesh("Mesh"))
    for body, own, lift in ((0.5, None, 0.1), (0.5, 1, 0.2), (0.5, 0.25, 0.05), (0.5, None, 0.1), (None, None, 0)):
        attachments.set_look(actor, Look(morphs={} if body is None else {"fat": body}))
        worn.set_look(Look(morphs={} if own is None else {"Fat": own}))
        attachments.wait_until_loaded()
        assert distance(drawn_vertices(worn.mesh("Mesh")), thin + [0, 0, lift]) < 1e-4  # noqa: RUF005
        assert distance(drawn_vertices(other.mesh("Mesh")), thin) < 1e-4


def test_dyes_cost_no_draw_calls_and_merge_no_mesh_again(base, attachments, head):
    parts = [mount(attachments, base.render, static("Head", head), pos=(0, x / 3, 0.5 + x * 0.7)) for x in range(4)]
    for part in parts:
        mount(attachments, part, static("Head", head), pos=(1, 0, 0))
    settle(attachments)
    merged = attachments._world.services.batcher.settings.merged
    before = draw_calls(base), list(merged.values())
    for frame in range(20):
        for number, part in enumerate(parts):
            part.set_look(Look(colors={"Hair": (0.5 + frame / 40, number / 100, 0)}))
        step(base)
    apart = screenshot(base)
    settle(attachments)
    assert (draw_calls(base), list(merged.values())) == before and before[0] == 4
    assert abs(screenshot(base) - apart).max() <= 2 and "red" in shown(base)


def test_hide_meshes_and_material_pick_by_material(base, attachments, owner, head):
    part = mount(attachments, owner, static("Head", head))
    hat = mount(attachments, owner, define(HideFragment(meshes=["material:hair"])))
    assert shown(base) == ["green"]
    assert "material:Hair" in failure(attachments, hat, define(HideFragment(meshes=["material:Hare"])))
    hat.destroy()
    part.swap(static("Wig", head, meshes=["Material:Hair"]))
    attachments.wait_until_loaded()
    assert shown(base) == ["blue"] and triangles(base) == 12
    part.swap(static("Dark", head, children=[MaterialFragment(color=(0, 0, 0), meshes=["material:Skin"])]))
    attachments.wait_until_loaded()
    assert shown(base) == ["blue"] and triangles(base) == 24
