"""Real clicks, keys and clipboard, on an X server of the test's own."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from attachment_runtime.weapons import WeaponBuild
from tests.gunsmith.player import PACK

pytestmark = pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
EVENT_FRAMES = 8  # An event passes through the window, the mouse watcher and the event queue, a frame apart.


class Desk:
    def __init__(self, display, folder):
        assert display["DISPLAY"], "the X server did not start"
        self.env = {key: value for key, value in os.environ.items() if key != "WAYLAND_DISPLAY"} | display
        self.file = folder / "state"
        command = [sys.executable, "-m", "tests.gunsmith.window", folder]
        self.game = subprocess.Popen(command, env=self.env, cwd=PACK.parent)

    def wait(self, condition):
        deadline, state = time.monotonic() + 60, None
        while time.monotonic() < deadline and self.game.poll() is None:
            if self.file.exists() and condition(state := json.loads(self.file.read_text())):
                return state
            time.sleep(0.02)
        pytest.fail(f"it never happened: {state}")

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.env, check=True, timeout=20)
        frame = self.wait(bool)["frame"]
        return self.wait(lambda state: state["frame"] > frame + EVENT_FRAMES and not state["busy"])

    def hover(self, name):
        return self.do("mousemove", *self.wait(lambda state: name in state["buttons"])["buttons"][name])

    def click(self, name):
        self.hover(name)
        return self.do("click", 1)

    def drag(self, name, across):
        self.hover(name)
        self.do("mousedown", 1)
        self.do("mousemove_relative", "--", across, 0)
        return self.do("mouseup", 1)

    def clipboard(self):
        command = [sys.executable, "-c", "import copykitten; print(copykitten.paste())"]
        return subprocess.check_output(command, env=self.env, text=True, timeout=20)


@pytest.fixture
def desk(tmp_path):
    """The server lives until its standard input closes. It avoids display :0, which Panda3D tries unasked."""
    wait = 'echo "$DISPLAY"; echo "$XAUTHORITY"; cat'
    command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 800x900x24 -noreset", "sh", "-c", wait]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        desk = Desk({name: server.stdout.readline().strip() for name in ("DISPLAY", "XAUTHORITY")}, tmp_path)
        yield desk
        desk.game.kill()
        desk.game.wait()


def test_a_player_builds_shares_and_dresses_with_mouse_and_keys(desk):
    desk.wait(lambda state: not state["busy"])
    assert "no text" in desk.click("Paste code")["said"]
    assert desk.hover("Red Dot")["changes"]["Zoom"] == "+0.30"
    assert desk.click("Red Dot")["parts"]["optic"] == "RedDot"
    assert desk.drag("slider", 88)["positions"] == {"optic": 0.06}
    assert "Carbine Stock −20%" in desk.hover("stat Recoil")["detail"]

    desk.hover("8× Sniper Scope")
    assert desk.do("key", "Down", "Right")["changes"], "the keys keep their choice when the card under the mouse goes"

    desk.do("key", "Left")
    assert desk.click("dot MAGAZINE")["heading"] == "MAGAZINE"
    assert "needs Support Conversion" in desk.hover("100-Round Belt Box")["detail"]
    shared = desk.click("Copy code")["parts"]
    assert WeaponBuild.from_share_code(desk.clipboard()).parts == shared
    desk.click("Optimise")
    desk.hover("Damage")
    desk.do("click", "--repeat", 3, 5)  # the wheel
    assert desk.click("Capacity")["parts"]["magazine"] == "BeltBox"
    assert desk.do("key", "ctrl+v")["parts"] == shared
    assert desk.click("Undo")["parts"]["magazine"] == "BeltBox"

    desk.click("Looks")
    desk.click("look 0")
    (look,) = desk.drag("slider", 28)["looks"].values()
    ((red, green, blue),) = look["colors"].values()
    assert blue > 2 * max(red, green), "two thirds along, the hue is blue"

    heading, distance = desk.wait(bool)["camera"]
    desk.do("mousemove", 30, 260, "click", 4, "mousedown", 1)
    desk.do("mousemove_relative", 100, 0)
    turned, nearer = desk.do("mouseup", 1)["camera"]
    assert turned == pytest.approx(heading - 45, abs=1) and nearer < distance * 0.95

    assert desk.do("search", "--name", "^Panda$", "windowsize", 480, 800)
    desk.wait(lambda state: state["portrait"])
    desk.click("WARDROBE")
    assert "Garment.Head" in desk.do("key", "Right", "Return")["outfit"]
    subprocess.run(["xdotool", "key", "Escape"], env=desk.env, check=True, timeout=20)
    assert desk.game.wait(30) == 0
