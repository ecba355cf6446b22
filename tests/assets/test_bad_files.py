"""A bad file gets an error that names it, the cause and the cure, and a pack reaches nothing outside itself."""

import json
import random
import zlib

import pytest
from panda3d.core import CardMaker, Filename, NodePath, Texture

from attachment_runtime import SoundFile, TextureFile
from tests.support.gltf_builder import GREEN, RED, Gltf, png
from tests.support.gltf_oracle import drawn_vertices

EGG = """<CoordinateSystem> { Z-up }
<Texture> skin { "%s" }
<VertexPool> pool {
  <Vertex> 0 { 0 0 0 <UV> { 0 0 } } <Vertex> 1 { 1 0 0 <UV> { 1 0 } } <Vertex> 2 { 0 0 1 <UV> { 0 1 } }
}
<Polygon> { <TRef> { skin } <VertexRef> { 0 1 2 <Ref> { pool } } }
"""


def rigged():
    gltf = Gltf().rig({"a": (None, (0, 0, 0)), "b": ("a", (0, 0, 1))})
    gltf.box("Box", weights="b", morphs={"Fat": (1, 0, 0)}, texture=png())
    return gltf.animation("Move", {"b": {"pos": [(0, 0, 0), (1, 0, 0)]}})


def write_bam(path, texture):
    card = NodePath(CardMaker("card").generate())
    image = Texture()
    image.read(Filename.from_os_specific(str(texture)))
    card.set_texture(image)
    card.write_bam_file(Filename.from_os_specific(str(path)))


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "private.png").write_bytes(png(RED))
    (tmp_path / "pack").mkdir()
    (tmp_path / "pack/skin.png").write_bytes(png(GREEN))
    return tmp_path / "pack"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.glb", rigged().glb()[:-200], "cut short"),
        ("a.glb", rigged().glb()[:-100], "cut short"),
        ("a.glb", rigged().glb()[:9], "cut short"),
        ("a.glb", b"", "empty"),
        ("a.glb", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.glb", b"<html>", "not valid glTF"),
        ("a.gltf", b'{"asset": {"version": "1.0"}, "nodes": {}}', "glTF 2.0"),
        ("a.gltf", b'{"asset": {"version": "2.0"}, "extras": ' + b"[" * 100_000, "not valid glTF"),
        ("a.blend", b"BLENDER", "Export it as glTF"),
        ("a.egg", b"<Group> {", "damaged"),
        ("a.egg", b"<Group> \xe9p\xe9e { <Model> { 1 } }", "Save it as UTF-8"),
        ("a.egg", b'<File> { "a.egg" }', "levels of included files"),
        ("a.egg.pz", zlib.compress(b"<Group> { }" * 99)[:-9], "cut short"),
        ("a.egg.pz", b"plain", "damaged"),
        ("a.bam", b"pbj\0\n\r" + bytes(40), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_models(fetch, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    error = fetch(tmp_path / name).error
    assert name in error
    assert cause in error


@pytest.mark.parametrize(
    ("kind", "content"), [(TextureFile, png()[:50]), (SoundFile, b"RIFFxxxx"), (SoundFile, b"#EXTM3U")]
)
def test_damaged_textures_and_sounds(fetch, tmp_path, kind, content):
    (tmp_path / "bad.file").write_bytes(content)
    assert "bad.file: " in fetch(tmp_path / "bad.file", kind=kind).error


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda gltf: gltf["nodes"][2].update(children=[0]), "own ancestor"),
        (lambda gltf: gltf["nodes"][3].update(children=[1]), "two parents"),
        (lambda gltf: gltf["nodes"][3].update(mesh=7), "mesh 7"),
        (lambda gltf: gltf["nodes"][3].update(scale=[1, "big", 1]), "$.nodes[3].scale[1]"),
        (lambda gltf: gltf["skins"][0].update(joints=[1]), "names joint 1"),
        (lambda gltf: gltf["accessors"][1].update(count=999), "past the end"),
        (lambda gltf: gltf["accessors"][1].update(count=10**12), "too large"),
        (lambda gltf: gltf["nodes"].extend([{}] * 20_000), "too large"),
        (lambda gltf: gltf.update(extensionsRequired=["KHR_texture_basisu"]), "PNG or JPEG"),
    ],
)
def test_inconsistent_gltf(fetch, tmp_path, spoil, cause):
    gltf = rigged()
    spoil(gltf.json)
    assert cause in fetch(gltf.write(tmp_path / "a.glb")).error


def test_small_files_that_ask_for_much_are_refused(fetch, tmp_path):
    year = Gltf().box("Box").animation("Slow", {"Box": {"pos": [(0, 0, 0), (1, 0, 0)]}}, seconds=3e7)
    wide = Gltf().box("Box", texture=png(size=(9000, 1)))
    deep = Gltf().node("0")
    for number in range(300):
        deep.node(str(number + 1), str(number))
    for gltf in year, wide, deep:
        assert "too large" in fetch(gltf.write(tmp_path / "a.glb")).error
    with open(tmp_path / "huge.glb", "wb") as file:
        file.truncate(2**28 + 1)
    assert "too large" in fetch(tmp_path / "huge.glb").error


def test_random_damage_never_crashes_the_worker(fetch, tmp_path):
    rng, clean = random.Random(1), rigged().glb()
    digits = [at for at, byte in enumerate(clean) if chr(byte).isdigit()]
    errors = []
    for _ in range(120):
        data = bytearray(clean)
        for _ in range(2):
            data[rng.choice(digits)] = rng.choice(b"0123456789")
        data[-rng.randrange(1, 2000)] = rng.randrange(256)
        (tmp_path / "a.glb").write_bytes(data)
        errors.append(fetch(tmp_path / "a.glb").error or "")
    assert 10 < errors.count("") < 110
    assert not [error for error in errors if "crashed" in error or "Error:" in error]


def test_a_missing_file_names_the_nearest(fetch, pack):
    Gltf().box("Box").write(pack / "optics/scope.glb")
    assert 'no such file. Did you mean "optics/scope.glb"?' in fetch(pack / "scop.glb", pack).error
    assert 'Did you mean "scope.glb"?' in fetch(pack / "optics/scop.glb").error


def test_a_missing_buffer_or_texture_is_named(fetch, pack):
    path = Gltf().box("Box", texture="skn.png").write(pack / "box.gltf")
    assert '"skn.png", which is missing. Did you mean "skin.png"?' in str(fetch(path, pack).warning)
    Gltf().box("Box").write(path)
    (pack / "box.bin").unlink()
    assert '"box.bin", which is missing' in fetch(path, pack).error
    (pack / "a.egg").write_text(EGG % "skn.png")
    assert '"skn.png", which is missing' in fetch(pack / "a.egg", pack).error
    write_bam(pack / "a.bam", pack / "skin.png")
    (pack / "skin.png").unlink()
    assert 'skin.png", which is missing' in fetch(pack / "a.bam", pack).error


def link(path, target):
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("needs the right to make symbolic links")


@pytest.mark.parametrize(
    "reference", ["../private.png", "..\\private.png", "%2e%2e/private.png", "link.png", "ABSOLUTE"]
)
def test_no_uri_leaves_the_pack(fetch, pack, reference):
    link(pack / "link.png", pack.parent / "private.png")
    reference = reference.replace("ABSOLUTE", str(pack.parent / "private.png"))
    path = Gltf().box("Box", texture=reference).write(pack / "box.glb")
    assert fetch(path).error is None  # the game's own may, and that leaves a converted copy behind
    assert "leads outside the pack" in fetch(path, pack).error


@pytest.mark.parametrize("reference", ["../private.png", "link.png"])
def test_no_egg_or_bam_leaves_the_pack(fetch, pack, reference):
    link(pack / "link.png", pack.parent / "private.png")
    (pack.parent / "private.egg").write_text(EGG % (pack.parent / "private.png"))
    link(pack / "link.egg", pack.parent / "private.egg")
    (pack / "a.egg").write_text(EGG % reference)
    (pack / "b.egg").write_text('<File> { "%s" }' % reference.replace("png", "egg"))  # noqa: UP031
    write_bam(pack / "c.bam", (pack / reference).absolute())
    for name in "a.egg", "b.egg", "c.bam", "link.egg":
        assert fetch(pack / name).error is None
        assert "leads outside the pack" in fetch(pack / name, pack).error, name


def test_a_bam_carries_no_python_objects(load, pack):
    node = NodePath("node")
    node.set_python_tag("payload", print)
    node.write_bam_file(Filename.from_os_specific(str(pack / "a.bam")))
    assert not any(path.node().get_python_tag_keys() for path in load(pack / "a.bam", pack).find_all_matches("**"))


def test_a_bam_whose_mesh_lacks_vertices_is_refused(fetch, pack):
    card = NodePath(CardMaker("card").generate())
    card.node().modify_geom(0).modify_vertex_data().set_num_rows(1)
    card.write_bam_file(Filename.from_os_specific(str(pack / "a.bam")))
    assert "uses vertices that it lacks" in fetch(pack / "a.bam", pack).error


def test_a_bam_that_would_draw_past_its_indices_is_refused(load, fetch, pack):
    load(Gltf().box("Box").write(pack / "a.glb")).write_bam_file(Filename.from_os_specific(str(pack / "a.bam")))
    head, mark, tail = (pack / "a.bam").read_bytes().partition(b"GeomPrimitive")
    (pack / "a.bam").write_bytes(head + mark + tail.replace(b"\xff\xff\xff\xff", b"\xff\xff\xff\x65", 1))
    assert "damaged" in fetch(pack / "a.bam", pack).error


def test_a_bam_of_nested_instances_is_refused(fetch, pack):
    node = NodePath("leaf")
    for _ in range(16):
        parent = NodePath("parent")
        for side in "ab":
            node.instance_to(parent.attach_new_node(side))
        node = parent
    node.write_bam_file(Filename.from_os_specific(str(pack / "a.bam")))
    assert "too large" in fetch(pack / "a.bam", pack).error


@pytest.mark.parametrize("suffix", ["egg", "bam", "egg.pz"])
def test_native_models_hold_their_textures(load, pack, suffix):
    (pack / "a.egg").write_bytes(b"\xef\xbb\xbf" + (EGG % "Skin.PNG").replace("\n", "\r\n").encode())
    (pack / "a.egg.pz").write_bytes(zlib.compress((EGG % "skin.png").encode()))
    write_bam(pack / "a.bam", pack / "skin.png")
    (texture,) = load(pack / f"a.{suffix}", pack).find_all_textures()
    assert not texture.has_fullpath()
    assert bytes(texture.get_ram_image_as("RGB"))[:3] == b"\0\xff\0"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(load, tmp_path, encoding):
    folder = tmp_path / "Mój pack 模型"
    path = Gltf().box("Box", texture="TEXTURES\\żółty skin.PNG").write(folder / "My Box.GLTF", "my%20box.bin")
    path.write_text(json.dumps(json.loads(path.read_text()), indent=1, ensure_ascii=False), encoding, newline="\r\n")
    (folder / "textures").mkdir()
    (folder / "textures/Żółty skin.png").write_bytes(png(GREEN))
    model = load(str(path).replace("/", "\\"), folder)
    assert len(drawn_vertices(model)) == 24
    assert len(model.find_all_textures()) == 1
