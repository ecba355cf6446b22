"""What becomes of a glTF material's extensions and textures."""

import pytest
from panda3d.core import TextureAttrib, TextureStage

from tests.support.gltf_builder import GREEN, RED, Gltf, png


def test_texture_stages_are_in_the_order_that_shaders_number_them(load, tmp_path):
    gltf = Gltf()
    base, metal, normal, glow = (gltf.texture(png((shade, 0, 0))) for shade in (0.2, 0.4, 0.6, 0.8))
    surface = {"baseColorTexture": base, "metallicRoughnessTexture": metal}
    gltf.square("A", {"pbrMetallicRoughness": surface, "normalTexture": normal, "emissiveTexture": glow})
    state = load(gltf.write(tmp_path / "a.glb")).find("A").node().get_geom_state(0)
    modes = [TextureStage.M_modulate, TextureStage.M_selector, TextureStage.M_normal, TextureStage.M_emission]
    assert [stage.mode for stage in state.get_attrib(TextureAttrib).on_stages] == modes


@pytest.mark.parametrize("image", [{"uri": "data:image/png;base64,AAAA"}, {"uri": "cut.png"}, {"uri": "no.png"}, {}])
def test_an_unusable_image_is_left_out_with_a_warning(fetch, tmp_path, image):
    (tmp_path / "cut.png").write_bytes(png()[:50])
    gltf = Gltf()
    bad = {"index": gltf.add("textures", {"source": gltf.add("images", {"name": "glow", **image})})}
    surface = {"baseColorTexture": gltf.texture(png(GREEN)), "metallicRoughnessTexture": bad}
    gltf.square("A", {"pbrMetallicRoughness": surface, "emissiveTexture": bad, "emissiveFactor": [1, 1, 1]})
    handle = fetch(gltf.write(tmp_path / "a.glb"))
    name = image["uri"] if image.get("uri", "").endswith(".png") else "glow"
    assert str(handle.warning).count(f'"{name}"') == 1
    (material,), (_,) = handle.value.find_all_materials(), handle.value.find_all_textures()
    assert (material.metallic, tuple(material.emission)) == (0, (0, 0, 0, 0))


def test_an_unusable_specular_image_leaves_the_colour(fetch, tmp_path):
    gltf = Gltf()
    older = {"diffuseTexture": gltf.texture(png(GREEN)), "specularGlossinessTexture": gltf.texture(b"no image")}
    gltf.square("A", {"extensions": {"KHR_materials_pbrSpecularGlossiness": older}})
    handle = fetch(gltf.write(tmp_path / "a.glb"))
    assert "is damaged" in str(handle.warning)
    assert [bytes(each.get_ram_image_as("RGB"))[:3] for each in handle.value.find_all_textures()] == [b"\0\xff\0"]


def test_a_missing_image_is_used_once_it_is_there(fetch, tmp_path):
    path = Gltf().box("Box", texture="late.png").write(tmp_path / "a.glb")
    assert "late.png" in str(fetch(path).warning)
    (tmp_path / "late.png").write_bytes(png(RED))
    assert fetch(path).warning is None
