"""Our shaders draw the same in each profile of OpenGL that macOS has, and pass Khronos's reference compiler."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.test_manual import ROOT

PROFILES = {
    "legacy": ("", "2.1", "120"),
    "core": ("gl-version 3 2", "3.2FC", "150"),
}


@pytest.fixture(scope="module")
def drawn(showbase, tmp_path_factory):
    if "Mesa" not in showbase.win.gsg.driver_version:
        pytest.skip("needs Mesa, which can pose as an older driver")
    folders = {}
    for profile, (config, opengl, glsl) in PROFILES.items():
        folder = folders[profile] = tmp_path_factory.mktemp(profile)
        environment = os.environ | {"MESA_GL_VERSION_OVERRIDE": opengl, "MESA_GLSL_VERSION_OVERRIDE": glsl}
        command = [sys.executable, "-m", "tests.support.profile_render", config, folder]
        result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=180)
        assert result.returncode == 0 and "(error)" not in result.stderr, result.stderr
        assert result.stdout.startswith(opengl[:3]) and ("Core" in result.stdout) == (profile == "core")
    return folders


def test_a_core_profile_draws_what_the_legacy_one_does(drawn):
    pictures = list(drawn["legacy"].glob("*.png"))
    assert len(pictures) == 7
    for path in pictures:
        legacy, core = (np.array(Image.open(folder / path.name), int) for folder in drawn.values())
        assert len(np.unique(legacy)) > 20, path.name
        assert (abs(legacy - core).max(axis=2) > 6).mean() < 0.002, path.name


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang-tools")
@pytest.mark.parametrize("profile", PROFILES)
def test_each_shader_is_valid_in_the_version_that_its_profile_takes(drawn, profile):
    """Mesa takes GLSL 1.20 in a core profile, and much else that macOS refuses."""
    programs = {
        (path.read_text(), path.with_suffix(".frag").read_text()): path for path in drawn[profile].glob("*.vert")
    }
    assert len(programs) == {"legacy": 5, "core": 6}[profile]
    for sources, path in programs.items():
        assert all(source.startswith(f"#version {PROFILES[profile][2]}\n") for source in sources)
        assert not any("gl_FragColor" in source for source in sources) or profile == "legacy"
        result = subprocess.run(
            ["glslangValidator", "-l", path, path.with_suffix(".frag")], capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout
