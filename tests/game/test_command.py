"""main.py, run as a user would."""

import sys

import numpy as np
import pytest
from click.testing import CliRunner

from game.cli import main
from tests.game.driver import OFFSCREEN, pixels, run_demo

linux = pytest.mark.skipif(sys.platform != "linux", reason="takes the display or OpenGL away as Linux allows")


def assert_shows_the_range(path):
    image = pixels(path)
    red, green, blue = image[130:, 110:200].reshape(-1, 3).T
    assert ((green > red + 40) & (blue > red + 40)).sum() > 100, "no teal sleeve"
    assert np.median(image[:12, 100:210, 2]) > 200, "no sky"
    assert len(np.unique(image.reshape(-1, 3) // 8, axis=0)) > 150


@pytest.mark.parametrize("look", ["fast", "full", "tiny"])
def test_the_first_frame_is_whole_in_every_look(tmp_path, look, request):
    if look != "tiny":
        request.getfixturevalue("opengl")
    run = run_demo(
        "--offscreen", "--size", "320x180", "--look", look, "--frames", 1, "--screenshot", tmp_path / "é 1.png"
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert_shows_the_range(tmp_path / "é 1.png")


@linux
def test_a_driver_that_cannot_draw_the_full_look_draws_the_fast_one(tmp_path, opengl):
    arguments = ("--offscreen", "--size", "320x180", "--look", "full", "--screenshot", tmp_path / "a.png")
    run = run_demo(*arguments, GALLIUM_DRIVER="softpipe", LIBGL_ALWAYS_SOFTWARE="1")
    assert run.returncode == 0, run.stderr
    (line,) = run.stderr.splitlines()
    assert "Using the fast look" in line
    assert_shows_the_range(tmp_path / "a.png")


@linux
def test_offscreen_it_draws_with_no_opengl(tmp_path):
    run = run_demo(*OFFSCREEN, "--screenshot", tmp_path / "a.png", __EGL_VENDOR_LIBRARY_FILENAMES="none")
    assert run.returncode == 0, run.stderr
    assert_shows_the_range(tmp_path / "a.png")


@linux
def test_with_no_display_it_says_in_one_line_what_to_do():
    run = run_demo()
    assert run.returncode == 1
    (line,) = (run.stdout + run.stderr).splitlines()
    assert "No display" in line
    assert "--offscreen" in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--server --host", "Choose one"),
        ("--server --crowd 5", "draws nothing"),
        ("--size big", "1280x720"),
        ("--screenshot nowhere/a.png", "no folder"),
        ("--screenshot a.picture", ".png"),
        ("--name ''", "printable"),
        ("--name a\x01b", "printable"),
        ("--bots -1", "--bots"),
    ],
)
def test_a_mistake_in_the_options_is_named(arguments, cause):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert cause in result.output
