import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

from attachment_runtime import Catalog
from attachment_runtime.tools.preview.session import PreviewSession
from attachment_runtime.weapons import WeaponBuild
from tests.support import gear
from tests.support.gltf_builder import GREEN, Gltf
from tests.support.offscreen import centre, colored, run_until

VIEW = np.s_[150:680, 320:1060]


@pytest.fixture
def after_saving(base):
    def run(session, file, content):
        staged = []
        disconnect = session.on_staged.connect(lambda: staged.append(True))
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        run_until(base, lambda: session.update() or staged)
        disconnect()
        return session

    return run


def test_a_build_follows_its_own_file_and_its_rules(attachments, pack, after_saving):
    attachments.catalog = Catalog.load(pack)
    WeaponBuild("Rifle", {"top": "Scope"}).save(file := pack.parent / "build.json")
    session = PreviewSession(attachments, [str(file)])
    assert dict(session.facts())["recoil"] == "90"
    after_saving(session, file, WeaponBuild("Rifle", {"top": "Heavy"}).to_json())
    assert [entry.shown.definition.id for entry in session.entries if not entry.fragment] == ["Rifle", "Heavy"]
    after_saving(session, pack / "Heavy.toml", (pack / "Heavy.toml").read_text().replace("-30", "-40"))
    assert dict(session.facts())["recoil"] == "60"
    assert "JSON" in str(after_saving(session, file, "{").error) and dict(session.facts())["recoil"] == "60"


def test_a_model_that_loses_a_socket_leaves_the_last_good_view(attachments, pack, after_saving):
    attachments.catalog = Catalog.load(pack)
    session = PreviewSession(attachments, ["Rifle"])
    before = session.exhibit.bounds(session.stage.root)
    after_saving(session, pack / "rifle.glb", Gltf().box("Receiver", 5).glb())
    assert 'no socket "rail"' in str(session.error) and session.exhibit.bounds(session.stage.root) == before
    assert after_saving(session, pack / "rifle.glb", gear.rifle().glb()).error is None


def test_a_nudge_outlives_a_reload_of_the_rig(attachments, pack, after_saving):
    attachments.catalog = Catalog.load(pack)
    session = PreviewSession(attachments, ["Hat"], str(rig := pack.parent / "body.glb"))
    session.nudge("pos", 2, 0.5)
    after_saving(session, rig, Gltf().rig({"head": (None, (0, 0, 3))}).box("Body", weights="head").glb())
    assert session.entry.node.get_z(session.stage.root) == pytest.approx(3.5)
    session.revert()
    assert session.entry.node.get_z(session.stage.root) == pytest.approx(3) and not session.unsaved


def test_with_no_display_there_is_only_the_screenshot(command, pack, tmp_path):
    command("preview", "Rifle", "-p", "pack", "--screenshot", "view.png")
    assert colored(np.asarray(Image.open(tmp_path / "view.png")).astype(int)[VIEW], 0).sum() > 5000
    if sys.platform == "linux":
        assert "--screenshot" in command("preview", "Rifle", "-p", "pack", status=1).stderr


@pytest.fixture
def display(monkeypatch):
    if not (shutil.which("xvfb-run") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    words = ["xvfb-run", "-a", "-s", "-screen 0 1280x800x24 -noreset", "sh", "-c", 'echo "$DISPLAY $XAUTHORITY"; cat']
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        name, authority = server.stdout.readline().rstrip().split(" ", 1)
        monkeypatch.setenv("XAUTHORITY", authority)
        yield name


def test_the_real_window(display, pack):
    env = os.environ | {"DISPLAY": display}

    def xdotool(words):
        subprocess.run(["xdotool", *words.split()], env=env, check=True, timeout=30)

    def see(condition):
        deadline = time.monotonic() + 60
        while not condition(screen := np.asarray(ImageGrab.grab(xdisplay=display)).astype(int)):
            assert time.monotonic() < deadline and window.poll() is None, "it never happened"
            time.sleep(0.05)
        return screen

    def shows(screen, channel):
        return colored(screen[VIEW], channel) & (np.delete(screen[VIEW], channel, axis=2).max(axis=2) < 30)

    words = [sys.executable, "-m", "attachment_runtime", "preview", "Hat", "Jacket", "-p", "pack", "--rig", "body.glb"]
    window = subprocess.Popen(words, cwd=pack.parent, env=env)
    try:
        first = see(lambda screen: shows(screen, 0).any())
        hat, sleeve = centre(shows(first, 0)), centre(shows(first, 1))
        xdotool("search --name attachment-runtime windowfocus mousemove 700 400")
        xdotool("key shift+Next shift+Next ctrl+s")
        see(lambda screen: "pos" in (pack / "Hat.toml").read_text() and centre(shows(screen, 0))[1] > hat[1] + 30)
        assert (pack / "Hat.toml").read_text().endswith('"head"  # on top\npos = [0, 0, -0.2]\n')

        xdotool("mousemove 1150 106 sleep 0.3 click 1 sleep 0.5 mousemove 950 733 click 1")  # Wave, near its end
        see(lambda screen: shows(screen, 1).any() and centre(shows(screen, 1))[1] < sleeve[1] - 40)

        (pack / "red.glb").write_bytes(b"half an export")
        assert shows(see(lambda screen: colored(screen[:20, 400:1000], 0).mean() > 0.5), 0).sum() > 1000
        (pack / "red.glb").write_bytes(Gltf().box("Cube", 0.25, GREEN).glb())
        axis_pixels = 300  # the red of socket axes stays
        green = see(lambda screen: shows(screen, 0).sum() < axis_pixels and not colored(screen[:20, 400:1000], 0).any())

        xdotool("mousemove 500 600 mousedown 1 sleep 0.5 mousemove 900 600 mouseup 1")
        see(lambda screen: (shows(screen, 1) != shows(green, 1)).sum() > 2000)
        xdotool("key Escape")
        assert window.wait(30) == 0
    finally:
        window.kill()
        window.wait()


@pytest.mark.parametrize("written", ["[sockets.top]  # up\npos = [0, 0, 1]\n", "sockets.top = { pos = [0, 0, 1] }\n"])
def test_a_written_socket_is_nudged_with_the_part_on_it(attachments, pack, written):
    slot = 'slots = [{ name = "top", socket = "top", accepts_parts = ["Scope"] }]'
    text = f'kind = "weapon"\n{slot}\nfragments = [{{ type = "static_mesh", model = "rifle.glb" }}]\n{written}'
    (pack / "Bought.toml").write_text(text)
    attachments.catalog = Catalog.load(pack)
    WeaponBuild("Bought", {"top": "Scope"}).save(file := pack.parent / "build.json")
    session = PreviewSession(attachments, [str(file)])
    session.selected = [entry.location for entry in session.entries].index(("sockets", "top"))
    session.nudge("pos", 1, 0.25)
    assert session.exhibit.shown[-1].component.transform(session.exhibit.root).get_pos().almost_equal((0, 0.25, 1))
    session.save()
    assert (pack / "Bought.toml").read_text() == text.replace("[0, 0, 1]", "[0, 0.25, 1]")


def test_a_model_too_large_for_a_camera_is_named(command, tmp_path):
    (tmp_path / "spike.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1e25\nf 1 2 3\n")
    assert "spike.obj is 1e+25 units" in command("preview", "spike.obj", "--screenshot", "a.png", status=1).stderr
