"""The textures of FBX materials that are not Phong."""

import pytest

from tests.assets.test_fbx import fbx
from tests.assets.test_formats import texel, write
from tests.support.gltf_builder import RED, png

PHYSICAL = """ShadingModel: "unknown"\nProperties70: {
P: "3dsMax|ClassIDa", "int", "Integer", "",1030429932\nP: "3dsMax|ClassIDb", "int", "Integer", "",-559038463\n}"""
SHADER = """Implementation: 30, "Implementation::", "" {
Properties70: {\nP: "RenderAPI", "KString", "", "", "API"\n}\n}
BindingTable: 31, "BindingTable::root", "" {\nEntry: "Maya|SLOT", "FbxPropertyEntry", "SLOT", "FbxSemanticEntry"\n}
"""


@pytest.mark.parametrize(("api", "slot"), [("SFX_PBS_SHADER", "TEX_color_map"), ("ARNOLD_SHADER_ID", "baseColor")])
def test_stingray_and_arnold_materials_have_their_texture(load, tmp_path, api, slot):
    text = fbx(SHADER.replace('"API"', f'"{api}"').replace("SLOT", slot), ["4,30", "31,30"])
    text = text.replace('"phong"', '"unknown"').replace("DiffuseColor", f"Maya|{slot}")
    assert texel(load(write(tmp_path, {"a.fbx": text, "steel.png": png(RED)}), tmp_path)) == [(255, 0, 0)]


@pytest.mark.parametrize(("name", "textures"), [("steel_height", 0), ("steel_normal", 1)])
def test_a_physical_bump_map_is_a_normal_map_only_if_its_name_says_so(load, tmp_path, name, textures):
    text = fbx().replace('ShadingModel: "phong"', PHYSICAL).replace("DiffuseColor", "3dsMax|Parameters|bump_map")
    files = {"a.fbx": text.replace("steel", name), f"{name}.png": png(RED)}
    assert len(texel(load(write(tmp_path, files), tmp_path))) == textures
