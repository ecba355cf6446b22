"""OBJ, FBX, Draco and meshopt give what plain glTF gives, within the same limits and the same folder."""

import base64

import numpy as np
import pytest

from attachment_runtime.assets.conventions import source_material
from tests.assets.test_bad_files import link
from tests.support.formats import FBX, MTL, OBJ, compressed
from tests.support.gltf_builder import GREEN, RED, png


def write(folder, files, encoding="utf-8"):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode(encoding) if isinstance(data, str) else data)
    return folder / next(iter(files))


def bounds(model):
    return np.array(model.get_tight_bounds()).round(3).tolist()


def texel(model):
    return [tuple(texture.get_ram_image_as("RGB"))[:3] for texture in model.find_all_textures()]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")])
def test_an_obj_stands_up_with_its_material_however_it_was_saved(load, tmp_path, encoding, end):
    files = {"a.OBJ": OBJ.format("Looks\\my steel.MTL"), "looks/my steel.mtl": MTL}
    model = load(write(tmp_path, {name: text.replace("\n", end) for name, text in files.items()}, encoding), tmp_path)
    assert bounds(model) == [[0, -3, 0], [1, 0, 2]]
    assert source_material(model.find("**/Blade").node(), 0) == ("Stahl ü", (0.5, 0.25, 0, 1))


def test_an_obj_with_an_empty_mtl_is_plain_and_says_so(fetch, tmp_path):
    handle = fetch(write(tmp_path, {"a.obj": OBJ.format("a.mtl"), "a.mtl": ""}))
    assert bounds(handle.value) == [[0, -3, 0], [1, 0, 2]] and "without a.mtl" in str(handle.warning)


def test_a_missing_texture_is_named_and_is_used_once_it_is_there(fetch, tmp_path):
    path = write(tmp_path, {"a.obj": OBJ.format("a.mtl"), "a.mtl": MTL + "map_Kd D:\\art\\steel.png"})
    assert "without steel.png" in str(fetch(path, tmp_path).warning)
    write(tmp_path, {"Textures/steel.png": png(RED)})
    handle = fetch(path, tmp_path)
    assert (handle.warning, texel(handle.value)) == (None, [(255, 0, 0)])


@pytest.mark.parametrize("way", ["../{}", "FOLDER/{}", "link/{}"])
def test_an_obj_reads_nothing_outside_its_pack(fetch, tmp_path, way):
    way, pack = way.replace("FOLDER", str(tmp_path)), tmp_path / "pack"
    write(tmp_path, {"out.mtl": MTL, "out.png": png(RED)})
    write(pack, {"a.obj": OBJ.format(way.format("out.mtl")), "b.obj": OBJ.format("b.mtl")})
    write(pack, {"b.mtl": MTL + "map_Kd " + way.format("out.png")})
    if way.startswith("link"):
        link(pack / "link", tmp_path)
    assert source_material(fetch(pack / "a.obj", pack).value.find("**/Blade").node(), 0).color != (0.5, 0.25, 0, 1)
    handle = fetch(pack / "b.obj", pack)
    assert not texel(handle.value) and "out.png" in str(handle.warning)


def test_an_fbx_is_in_metres_with_its_empties_and_the_image_inside_it(load, tmp_path):
    image = base64.b64encode(png(GREEN)).decode()
    video = f'Video: 6, "Video::v", "Clip" {{\nRelativeFilename: "C:\\art\\steel.png"\nContent: ,\n"{image}"\n}}'
    model = load(write(tmp_path, {"a.fbx": FBX.replace("MORE", video).replace("4,2", '4,2\nC: "OO",6,5')}), tmp_path)
    assert bounds(model) == [[0, 0, 0], [1, 2, 3]]
    assert tuple(model.find("**/Blade/tip").get_pos(model)) == pytest.approx((0, 0, 0.5), abs=1e-5)
    assert texel(model) == [(0, 255, 0)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.fbx", FBX[:400], "cannot be read"),
        ("a.fbx", OBJ, "damaged"),
        ("a.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 9\n", "cannot be read"),
        ("a.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\n", "no faces"),
    ],
)
def test_what_cannot_be_read_right_is_refused(fetch, tmp_path, name, text, cause):
    assert cause in fetch(write(tmp_path, {name: text})).error


def test_a_real_fbx_loads_without_its_artists_texture(fetch, shared):
    handle = fetch(shared / "assets/kaykit/staff.fbx")
    assert bounds(handle.value) == [[-0.245, -0.146, -0.9], [0.331, 0.146, 1.254]]
    assert "mage_texture.png" in str(handle.warning)


@pytest.mark.parametrize("kind", ["KHR_draco_mesh_compression", "EXT_meshopt_compression"])
def test_compressed_meshes_load_and_cut_ones_are_refused(load, fetch, tmp_path, kind):
    assert bounds(load(compressed(kind).write(tmp_path / "a.glb"))) == [[0, -3, 0], [1, 0, 2]]
    assert "cannot be unpacked" in fetch(compressed(kind, lambda data: data[:-20]).write(tmp_path / "b.glb")).error


def test_meshopt_cannot_ask_for_more_than_the_limit(fetch, tmp_path):
    gltf = compressed("EXT_meshopt_compression")
    gltf.json["bufferViews"][-1]["extensions"]["EXT_meshopt_compression"]["count"] = 10**9
    assert "too large" in fetch(gltf.write(tmp_path / "a.glb")).error


@pytest.mark.parametrize("corner", range(3))
def test_a_vertex_at_nan_is_refused_in_any_format(fetch, tmp_path, corner):
    points = ["0,0,0", "100,0,0", "0,200,300"]
    points[corner] = "nan,nan,nan"
    fbx = FBX.replace("MORE", "").replace("0,0,0,100,0,0,0,200,300", ",".join(points))
    obj = "".join(f"v {point.replace(',', ' ')}\n" for point in points) + "f 1 2 3\n"
    for name, text in {"a.fbx": fbx, "a.obj": obj}.items():
        assert "a vertex is at NaN" in fetch(write(tmp_path, {name: text})).error
