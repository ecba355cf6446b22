"""The statements of OBJ and MTL."""

import numpy as np
import pytest
from panda3d.core import GeomVertexReader, LightAttrib, SamplerState, TransparencyAttrib

from attachment_runtime.assets.conventions import source_material
from tests.assets.test_formats import write
from tests.support.gltf_builder import RED, png

POINTS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 1\n"
TRIANGLE = f"mtllib a.mtl\no A\n{POINTS}vt 0 0\nvt 1 0\nvt 1 1\nusemtl m\nf 1/1 2/2 3/3\n"
IMAGES = {"red paint.png": png(RED), "grey.png": png((0.4,) * 3, (8, 2)), "veil.png": png((0, 1, 0.2, 0.6))}


@pytest.fixture
def painted(fetch, tmp_path):
    def painted(statements, warning=None):
        files = {"a.obj": TRIANGLE, "a.mtl": f"newmtl m\n{statements}\n", "cut.png": png()[:50], **IMAGES}
        handle = fetch(write(tmp_path, files))
        assert warning in str(handle.warning) if warning else (handle.error, handle.warning) == (None, None)
        return handle.value.find("**/A")

    return painted


def column(mesh, name):
    data = mesh.node().get_geom(0).get_vertex_data()
    reader = GeomVertexReader(data, name)
    return np.array([tuple(reader.get_data3()) for _ in range(data.get_num_rows())])


def texel(mesh):
    (texture,) = mesh.find_all_textures()
    return tuple(bytes(texture.get_ram_image_as("RGBA"))[:4])


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ("", (0, 0), (1, 1)),
        ("-s 4 2 1", (0, 0), (4, 2)),
        ("-o .5 -0.25 -blendu off -s 4 -bm 1.0", (0.5, -0.25), (4.5, 0.75)),
    ],
)
def test_a_map_is_scaled_and_offset(painted, options, low, high):
    mesh = painted(f"map_Kd {options} red paint.png")
    uvs = column(mesh, "texcoord")[:, :2]
    assert np.allclose([uvs.min(axis=0), uvs.max(axis=0)], [low, high]) and texel(mesh) == (255, 0, 0, 255)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("map_Kd red paint.png\nmap_d grey.png", (255, 0, 0, 102)),
        ("map_Kd red paint.png\nmap_d veil.png", (255, 0, 0, 153)),
        ("map_Kd red paint.png\nmap_d -imfchan b -mm 0.2 2 veil.png", (255, 0, 0, 153)),
        ("map_Kd red paint.png\nmap_d red paint.png", (255, 0, 0, 255)),
        ("MAP_D grey.png", (255, 255, 255, 102)),
    ],
)
def test_a_dissolve_map_becomes_the_alpha(painted, statements, expected):
    mesh = painted(statements)
    assert texel(mesh) == expected
    assert mesh.node().get_geom_state(0).has_attrib(TransparencyAttrib) == (expected[3] < 255)


@pytest.mark.parametrize("image", ["cut.png", "none.png"])
def test_an_unusable_dissolve_map_leaves_the_colour(painted, image):
    assert texel(painted(f"map_Kd red paint.png\nmap_d {image}", warning=image)) == (255, 0, 0, 255)


@pytest.mark.parametrize(
    ("statements", "color"),
    [
        ("Kd 0.5\nTr 0.25", (0.5, 0.5, 0.5, 0.75)),
        ("Kd 0,5 0 1e-1 # 7\nd -halo 0.5\nTr 1", (0.5, 0, 0.1, 0.5)),
        ("Kd spectral a.rfl", (1, 1, 1, 1)),
    ],
)
def test_colour_and_opacity(painted, statements, color):
    assert source_material(painted(statements).node(), 0).color == color


def test_clamping_physical_values_and_constant_colour(painted):
    assert painted("map_Kd -clamp on grey.png").find_all_textures()[0].wrap_u == SamplerState.WM_clamp
    mesh = painted("Pm 0.75\nPr 0.5\nmap_Pr grey.png")
    (material,) = mesh.find_all_materials()
    assert (material.metallic, material.roughness, texel(mesh)[1:3]) == (0.75, 1, (102, 255))
    assert painted("illum 0").node().get_geom_state(0).get_attrib(LightAttrib).has_all_off()


@pytest.mark.parametrize(("groups", "normals"), [(("off", "0"), 2), (("1", "2"), 2), (("1", "1"), 3)])
def test_faces_of_one_smoothing_group_share_normals(load, tmp_path, groups, normals):
    text = POINTS + "g A\ns {}\nf 1 2 3\ns {}\nf -4 -2 -1 # the last\n".format(*groups)
    mesh = load(write(tmp_path, {"a.obj": text})).find("**/A")
    assert len(np.unique(column(mesh, "normal").round(3), axis=0)) == normals


@pytest.mark.parametrize(("face", "warning"), [("f 1 2", "fewer than three"), ("f 1/9 2/9 4/9", "line 6")])
def test_one_faulty_face_is_a_warning(fetch, tmp_path, face, warning):
    handle = fetch(write(tmp_path, {"a.obj": f"{POINTS}f 1 2 3\n{face}\nl 1 2\n"}))
    assert warning in str(handle.warning) and handle.value.find("**/+GeomNode")


@pytest.mark.parametrize("line", ["v 1 2", "v 1 2 x", "f 1 2 9", "f 0 1 2", "f 1 2 -5", "f 1 2 c"])
def test_a_bad_line_is_named(fetch, tmp_path, line):
    assert "line 7" in fetch(write(tmp_path, {"a.obj": f"{POINTS}f 1 2 \\\n3\n{line}\n"})).error
