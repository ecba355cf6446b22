"""Packs and models that exist only in a mounted Multifile."""

import pytest
from panda3d.core import Filename, Multifile, StringStream, VirtualFileSystem

from attachment_runtime import AttachmentError, Catalog
from tests.support.gltf_builder import GREEN, RED, Gltf, png
from tests.support.offscreen import colored, screenshot

CRATE = b'[[fragments]]\ntype = "static_mesh"\ntag = "Mesh"\nmodel = "art/crate.glb"\n'


@pytest.fixture
def mount(tmp_path):
    files, mounted = VirtualFileSystem.get_global_ptr(), []

    def mount(contents, at="/mods"):
        files.unmount_point(at)
        mounted.append(at)
        path, archive = Filename.from_os_specific(str(tmp_path / f"{len(mounted)}.mf")), Multifile()
        archive.open_write(path)
        archive.set_record_timestamp(False)
        streams = {name: StringStream(data) for name, data in contents.items()}
        for name, stream in streams.items():
            archive.add_subfile(name, stream, 6)
        archive.close()
        assert files.mount(path, at, VirtualFileSystem.MF_read_only)

    yield mount
    for at in mounted:
        files.unmount_point(at)


def pack(colour):
    crate = Gltf().box("Crate", texture="../skin.png", pos=(0, 5, 0)).glb()
    return {"my päck/Crate.toml": CRATE, "my päck/art/crate.glb": crate, "my päck/skin.png": png(colour)}


def test_a_pack_mounts_and_follows_its_archive(base, attachments, mount):
    slot = attachments.add_component(base.render, tag="Slot")
    for channel, colour in enumerate([RED, GREEN]):
        mount(pack(colour))
        attachments.catalog = Catalog.load("/mods/my päck")
        request = slot.swap("Crate")
        attachments.wait_until_loaded()
        assert request.error is None
        assert colored(screenshot(base), channel).any()


def test_an_archive_mounted_over_the_working_folder(mount, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mount(pack(RED), Filename.from_os_specific(str(tmp_path)).get_fullpath())
    assert "Crate" in Catalog.load("my päck")


def test_a_model_of_the_games_own(attachments, mount):
    mount({"hero/hero.glb": Gltf().box("Hero", texture="skin.png").glb(), "hero/skin.png": png()})
    assert attachments.load_model("/mods/hero/hero.glb").find("Hero").find_all_textures()
    with pytest.raises(AttachmentError, match=r'Did you mean "hero\.glb"'):
        attachments.load_model("/mods/hero/herro.glb")


def test_a_name_that_would_leave_the_copy_is_refused(mount):
    mount({"pack/Crate.toml": CRATE, "pack/C:crate.glb": b"x"})
    with pytest.raises(AttachmentError, match="not a name that a file in a pack may have"):
        Catalog.load("/mods/pack")
