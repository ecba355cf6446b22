"""The game in a real window under Xvfb, with real key presses and mouse moves."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.game.driver import Demo, environment, run_demo

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["xvfb-run", "xdotool"])), reason="needs Xvfb and xdotool")


@pytest.fixture(scope="module")
def screen():
    """The environment variables that lead to an X server, which lasts until its input is closed."""
    command = ["xvfb-run", "-a", "-s", "-noreset -screen 0 480x270x24", "sh", "-c", "echo $DISPLAY $XAUTHORITY; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        display, authority = server.stdout.readline().split()
        yield {"DISPLAY": display, "XAUTHORITY": authority, "ALSOFT_DRIVERS": "null"}


def test_a_display_with_no_opengl_gets_one_line_of_advice(screen):
    run = run_demo("--frames", 1, LIBGL_DRIVERS_PATH="none", __GLX_VENDOR_LIBRARY_NAME="none", **screen)
    if run.returncode == 0:
        pytest.skip("could not take OpenGL away")
    assert "Traceback" not in run.stderr
    line = run.stderr.splitlines()[-1]  # The system's own libraries may complain first.
    assert "No OpenGL" in line
    assert "--look tiny" in line


def test_an_x_server_with_no_glx_gets_the_same_advice():
    command = ["xvfb-run", "-a", "-s", "-noreset -extension GLX", sys.executable, "main.py", "--frames", "1"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert "No OpenGL" in run.stdout + run.stderr


def test_playing_with_keys_and_mouse(screen, showbase):
    def xdotool(words):
        subprocess.run(["xdotool", *words.split()], env=environment(**screen), check=True, timeout=30)

    look = "fast" if showbase.win.gsg.supports_glsl else "tiny"
    with Demo("--size", "480x270", "--look", look, **screen) as demo:
        xdotool(f"windowfocus --sync {demo('game.base.win.get_window_handle().get_int_handle()')}")
        speed = "game.avatars[me]._speed"
        xdotool("keydown a")
        demo.until(f"game.shooter.x < -0.5 and 1 < {speed} < 2.5")
        xdotool("keydown shift")
        demo.until(f"{speed} > 3")
        xdotool("keyup a keyup shift")
        demo.until(f"{speed} < 0.1")

        heading = demo("game.shooter.heading")
        xdotool("mousemove_relative 25 0")
        demo.until(f"abs(game.shooter.heading - {heading - 3}) < 0.01")

        xdotool("key v o m l h j k")
        demo.until("worn(me, 'Garment.Vest') == 'PlateCarrier' and game.scene.view(me.active).loaded")
        demo.until("worn(me, 'Garment.Top') == 'FlightJacket' and not worn(me, 'Garment.Head')")
        parts = demo("[shown(me, path) for path in ('optic', 'barrel/muzzle', 'handguard/left')]")
        assert parts == ["MiniDot", "MuzzleBrake", "Flashlight"]
        demo.until("not game.camera.first_person.enabled")

        xdotool("mousedown 3")
        demo.until("game.camera.first_person.aim == 1")
        xdotool("mousedown 1")
        demo.until("me.active.gameplay.magazine < 27")
        xdotool("mouseup 1 mouseup 3 key r")
        demo.until("me.reloading")
        xdotool("key 4")
        demo.until("me.phase == 'ready' and me.in_hand.definition.id == 'Pistol'")
        xdotool("key 4")
        demo.until("me.phase == 'empty'")

        xdotool("key g")
        demo.until("game.gunsmith.is_open and not game.controls.mouse.captured")
        xdotool("key j Escape")
        demo.until("not game.gunsmith.is_open and game.controls.mouse.captured")
        assert demo("worn(me, 'Garment.Top')") == "FlightJacket"  # the gunsmith took the key

        xdotool("key 6 Return")
        demo.until("'12 left' in game.hud.status.text")
        xdotool("key Escape Escape")
        demo.until("not game.controls.mouse.captured and 'Skirmish' in text('corner')")
        xdotool("key super+q")  # X11's Super is what macOS's Cmd is to Panda3D
        assert demo.process.wait(30) == 0
