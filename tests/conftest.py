"""One offscreen Panda3D for the whole run: OpenGL where there is one, else Panda3D's software renderer."""

import inspect
import logging
import os
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import settings

from tests.support.offscreen import OFFSCREEN_CONFIG

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def disk_cache(tmp_path_factory):
    """Keeps converted models out of the user's own cache, in child processes too."""
    folder = tmp_path_factory.mktemp("model-cache")
    os.environ["ATTACHMENT_RUNTIME_CACHE"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's models and data, which the project does not carry."""
    if not (SHARED / "assets").is_dir():
        pytest.skip("needs the third-party models and data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def showbase():
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import CardMaker, load_prc_file_data

    load_prc_file_data("tests", OFFSCREEN_CONFIG + "win-size 256 256")
    base = ShowBase()
    base.disable_mouse()
    # Panda3D loses the first thing that a context draws if neither it nor the camera has a transform.
    card = base.render.attach_new_node(CardMaker("first").generate())
    card.set_y(5)
    base.graphics_engine.render_frame()
    card.remove_node()
    return base


@pytest.fixture
def base(showbase):
    """An empty scene on black, seen along +Y from the origin."""
    showbase.set_background_color(0, 0, 0, 1)
    showbase.camera.reparent_to(showbase.render)
    showbase.camera.clear_transform()
    showbase.cam.clear_transform()
    showbase.camLens.set_fov(40, 40)
    showbase.camLens.set_near_far(0.05, 1000)
    state = showbase.render.get_state()
    yield showbase
    for child in showbase.render.children:
        if child != showbase.camera:
            child.detach_node()
    showbase.render.set_state(state)


@pytest.fixture
def opengl(base):
    if not base.win.gsg.supports_glsl:
        pytest.skip("needs OpenGL with shaders")


@pytest.fixture
def attachments(base):
    """A subsystem with an empty catalog: add to `attachments.catalog`, or assign another."""
    from attachment_runtime import AttachmentSubsystem, Catalog

    subsystem = AttachmentSubsystem(base, Catalog())
    yield subsystem
    subsystem.destroy()


@pytest.fixture
def write_pack(tmp_path):
    """Writes {relative path: text or bytes} into a pack, and returns its folder."""

    def write(files, name="pack"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        for relative, content in files.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
            (folder / relative).write_bytes(data)
        return folder

    return write


@pytest.fixture(autouse=True)
def forget_fragment_types():
    """A fragment type that one test defines stays out of the others' schemas and messages."""
    from attachment_runtime.content import fragment

    known = dict(fragment.fragment_types())
    yield
    fragment._TYPES.clear()
    fragment._TYPES.update(known)


@pytest.fixture(autouse=True)
def no_logged_errors(request, caplog):
    """The library logs what it cannot raise. A test that expects that takes the `caplog` fixture, and checks it."""
    yield
    if "caplog" not in inspect.signature(request.function).parameters:
        records = (*caplog.get_records("setup"), *caplog.get_records("call"), *caplog.records)
        errors = [logging.Formatter().format(record) for record in records if record.levelno >= logging.ERROR]
        assert not errors, "unexpected errors were logged:\n" + "\n".join(errors)
