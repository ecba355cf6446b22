"""Skins, clips, materials and hidden objects of FBX files."""

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import GeomVertexReader

from attachment_runtime.assets.convert.foreign import Importer
from attachment_runtime.assets.sources import Sources
from tests.assets.test_formats import bounds, texel, write
from tests.support.formats import FBX
from tests.support.gltf_builder import RED, png

CLIP = """Model: 10, "Model::Hips", "LimbNode" {\n}
NodeAttribute: 11, "NodeAttribute::", "LimbNode" {\nTypeFlags: "Skeleton"\n}
AnimationStack: 12, "AnimStack::Rig|Rise", "" {\n}
AnimationLayer: 13, "AnimLayer::", "" {\n}
AnimationCurveNode: 14, "AnimCurveNode::T", "" {\n}
AnimationCurve: 15, "AnimCurve::", "" {
KeyTime: *2 {\na: 0,46186158000\n}\nKeyValueFloat: *2 {\na: 0,100\n}
KeyAttrFlags: *1 {\na: 4\n}\nKeyAttrDataFloat: *4 {\na: 0,0,0,0\n}\nKeyAttrRefCount: *1 {\na: 2\n}\n}
"""
CLIP_LINKS = ["10,0", "11,10", "13,12", "14,13", '14,10,"Lcl Translation"', '15,14,"d|Z"']
SKIN = """Deformer: 20, "Deformer::", "Skin" {\n}
Deformer: 21, "SubDeformer::", "Cluster" {\nIndexes: *3 {\na: 0,1,2\n}\nWeights: *3 {\na: 1,1,1\n}
Transform: *16 {\na: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1\n}\nTransformLink: *16 {\na: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1\n}\n}
"""


def fbx(objects="", links=()):
    lines = "".join(f'C: "{"OP" if link.count(",") > 1 else "OO"}",{link}\n' for link in links)
    return FBX.replace("MORE", objects).replace("Connections:  {\n", "Connections:  {\n" + lines)


def test_a_skin_follows_its_clip(load, tmp_path):
    text = fbx(CLIP + SKIN, [*CLIP_LINKS, "20,1", "21,20", "10,21"])
    actor = Actor(load(write(tmp_path, {"a.fbx": text})))
    actor.pose("Rise", 15)
    actor.update(force=True)
    assert bounds(actor) == [[0, 0, 0.5], [1, 2, 3.5]]
    actor.cleanup()


def test_a_file_with_only_a_clip_has_its_joints(load, tmp_path):
    model = load(write(tmp_path, {"a.fbx": fbx(CLIP, CLIP_LINKS).replace('C: "OO",1,2', "")}))
    assert model.find("**/+Character").node().find_joint("Hips")
    assert model.find("**/+AnimBundleNode").node().bundle.get_num_frames() == 31


def test_a_hidden_object_is_not_drawn(fetch, tmp_path):
    text = fbx().replace("Version: 232", 'Properties70: {\nP: "Visibility", "Visibility", "", "A",0\n}')
    handle = fetch(write(tmp_path, {"a.fbx": text}))
    assert not handle.value.find("**/+GeomNode") and "hidden" in str(handle.warning)


def test_only_the_first_level_of_detail_is_drawn(load, tmp_path):
    group = 'Model: 7, "Model::G", "LodGroup" {\n}\nNodeAttribute: 8, "NodeAttribute::", "LodGroup" {\n}\n'
    text = fbx(group + 'Model: 9, "Model::Far", "Mesh" {\n}', ["7,0", "8,7", "2,7", "9,7", "1,9"])
    model = load(write(tmp_path, {"a.fbx": text.replace('C: "OO",2,0', "")}))
    assert [each.name for each in model.find_all_matches("**/+GeomNode")] == ["Blade"]


def test_a_face_of_two_corners_is_left_out(fetch, tmp_path):
    handle = fetch(write(tmp_path, {"a.fbx": fbx().replace("*3 {\n   a: 0,1,-3", "*5 {\n   a: 0,-2,0,1,-3")}))
    assert bounds(handle.value) == [[0, 0, 0], [1, 2, 3]] and "three corners" in str(handle.warning)


def test_a_physical_material_has_its_texture(load, tmp_path):
    kind = (
        'P: "3dsMax|ClassIDa", "int", "Integer", "",1030429932\nP: "3dsMax|ClassIDb", "int", "Integer", "",-559038463'
    )
    text = fbx().replace('ShadingModel: "phong"', f'ShadingModel: "unknown"\nProperties70: {{\n{kind}\n}}')
    text = text.replace("DiffuseColor", "3dsMax|Parameters|base_color_map")
    assert texel(load(write(tmp_path, {"a.fbx": text, "steel.png": png(RED)}), tmp_path)) == [(255, 0, 0)]


@pytest.mark.parametrize("seed", range(10))
def test_a_concave_face_is_covered_once(seed):
    random, importer = np.random.default_rng(seed), Importer(Sources("a.fbx", None))
    count = 4 + 3 * seed
    ring = random.uniform(0.1, 1, count) * np.exp(2j * np.pi * (np.arange(count) + random.random(count) / 2) / count)
    points = np.c_[ring.real, np.zeros(count), ring.imag]
    a, b, c = points[importer.triangles(points, np.array([0]), np.array([count])).T]
    area = np.cross(points, np.roll(points, -1, axis=0))[:, 1].sum()
    assert abs(np.cross(b - a, c - a)[:, 1]).sum() == pytest.approx(abs(area))


def test_a_mesh_is_drawn_with_the_material_of_each_object_that_has_it(load, tmp_path):
    twins = "".join(f'Model: {n}, "Model::m", "Mesh" {{\n}}\nMaterial: {n}0, "Material::m", "" {{\n}}\n' for n in "789")
    text = fbx(twins, [link for n in "789" for link in (f"{n},0", f"1,{n}", f"{n}0,{n}")])
    model = load(write(tmp_path, {"a.fbx": text, "steel.png": png(RED)}), tmp_path)
    assert [len(texel(each)) for each in model.find_all_matches("**/+GeomNode")].count(0) == 3


def test_vertex_colours_tint_a_material_that_states_no_colour(load, tmp_path):
    layer = """LayerElementColor: 0 {\nMappingInformationType: "AllSame"\nReferenceInformationType: "Direct"
Colors: *4 {\na: 1,0,0,1\n}\n}\nPolygonVertexIndex"""
    text = fbx().replace("PolygonVertexIndex", layer).replace("DiffuseColor", "Unused")
    data = load(write(tmp_path, {"a.fbx": text})).find("**/+GeomNode").node().get_geom(0).get_vertex_data()
    assert tuple(GeomVertexReader(data, "color").get_data3()) == (1, 0, 0)
