"""Files as Windows has them: held open by other programs, spelled in several ways, and named beyond its code page."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Timer

import font_source_sans_pro
import pytest
from panda3d.core import Filename

from attachment_runtime import AttachmentError, ModelFile
from attachment_runtime.assets import AssetCache
from attachment_runtime.core.files import save_file
from attachment_runtime.studio.theme import Theme
from attachment_runtime.studio.widgets import FONTS
from tests.support.gltf_builder import RED, Gltf, png

windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
EGG = """<Texture> skin { "%s" }
<VertexPool> v { <Vertex> 0 { 0 0 0 <UV> { 0 0 } } <Vertex> 1 { 1 0 0 <UV> { 1 0 } } <Vertex> 2 { 0 0 1 <UV> { 0 1 } } }
<Polygon> { <TRef> { skin } <VertexRef> { 0 1 2 <Ref> { v } } }
"""


def short_name(path):
    """Such as C:\\Users\\JRGEN~1, which is how Windows often spells the temporary folder."""
    name = ctypes.create_unicode_buffer(1024)
    assert ctypes.windll.kernel32.GetShortPathNameW(str(path), name, len(name))
    return name.value


@pytest.fixture(params=[str, pytest.param(str.swapcase, marks=windows), pytest.param(short_name, marks=windows)])
def folder(request, tmp_path):
    (tmp_path / "Jürgen's 剣").mkdir()
    return Path(request.param(str(tmp_path / "Jürgen's 剣")))


def test_a_font_loads_however_its_folder_is_spelled(folder):
    shutil.copy(Path(font_source_sans_pro.font_directory, FONTS[0]), folder / "font.ttf")
    assert all(map(os.path.isfile, Theme(font=folder / "font.ttf").fonts))


def test_models_load_however_their_folders_are_spelled(base, folder, monkeypatch):
    (folder / "skin.png").write_bytes(png(RED))
    Gltf().box("Box", texture="skin.png").write(folder / "a.gltf")
    (folder / "a.egg").write_text(EGG % "skin.png")
    (folder / "a.mtl").write_text("newmtl skin\nmap_Kd skin.png")
    (folder / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl skin\nf 1/1 2/1 3/1\n")
    monkeypatch.setenv("TMPDIR", str(folder))
    cache = AssetCache(base, folder / "cache")
    try:
        handles = [cache.acquire(ModelFile.at(folder / name, str(folder))) for name in ("a.gltf", "a.egg", "a.obj")]
        while not all(handle.done for handle in handles):
            cache.wait()
        assert [handle.error for handle in handles] == [None] * 3
        assert all(handle.value.find_all_textures() for handle in handles)
    finally:
        cache.destroy()


def test_a_save_waits_for_a_program_that_is_reading_the_file(tmp_path):
    (tmp_path / "build.json").write_bytes(b"old")
    with open(tmp_path / "build.json", "rb") as scanner:
        Timer(0.1, scanner.close).start()
        save_file(tmp_path / "build.json", b"new")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("build.json", b"new")]


@windows
def test_a_refused_save_leaves_no_draft(tmp_path):
    (tmp_path / "build.json").write_bytes(b"old")
    (tmp_path / "build.json").chmod(0o444)
    with pytest.raises(AttachmentError, match="Cannot save"):
        save_file(tmp_path / "build.json", b"new")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("build.json", b"old")]


def test_redirected_output_is_utf_8_whatever_the_code_page(write_pack):
    pack = write_pack({"Sword.toml": '"Меч" = 1'})
    command = [sys.executable, "-m", "attachment_runtime", "check", pack]
    result = subprocess.run(command, capture_output=True, timeout=120)
    assert "Меч".encode() in result.stdout


LOOKS_AT = """
import os, sys
from attachment_runtime.assets.order import ConversionOrder
from attachment_runtime.assets.worker_program import fulfil

stat = os.stat
os.stat = lambda path, **options: print(path) or stat(path, **options)
print(fulfil(ConversionOrder("model", *sys.argv[1:])).error)
"""


def test_an_absolute_path_in_an_egg_is_refused_unseen(write_pack, tmp_path):
    """Merely to ask after a file on a network share makes Windows log in there."""
    pack = write_pack({"a.egg": EGG % Filename.from_os_specific(str(tmp_path / "private.png"))})
    command = [sys.executable, "-c", LOOKS_AT, pack / "a.egg", pack, tmp_path / "cache"]
    *seen, error = subprocess.check_output(command, timeout=120).splitlines()
    assert b"leads outside the pack" in error
    assert seen and not [path for path in seen if b"private" in path]
