import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from attachment_runtime.tools.cli import main
from tests.support import gear
from tests.support.gltf_builder import GREEN, RED, Gltf

RIFLE = """
kind = "weapon"
stats = { recoil = 100, weight = 3 }

[[fragments]]
type = "static_mesh"
model = "rifle.glb"

[[slots]]
name = "top"
socket = "rail"
accepts = ["Part.Optic"]
required = true
default = "Scope"
"""

SCOPE = """
kind = "part"
tags = ["Part.Optic"]
modifiers = [{ stat = "recoil", percent = -10 }, { stat = "weight", add = 0.5 }]

[[fragments]]
type = "static_mesh"
tag = "Mesh.Scope"
model = "red.glb"
"""


@pytest.fixture
def pack(write_pack):
    """A blue rifle with a red scope, a green jacket and a hat, and beside them the rig `body.glb`."""
    folder = write_pack(
        {
            "Rifle.toml": RIFLE,
            "Scope.toml": SCOPE,
            "Heavy.toml": SCOPE.replace("-10", "-30").replace("0.5", "2").replace("red", "green"),
            "Jacket.toml": '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "jacket.glb"\nleader_pose = true\n',
            "Hat.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "red.glb"\nsocket = "head"  # on top\n',
            "rifle.glb": gear.rifle().glb(),
            "jacket.glb": gear.jacket().glb(),
            "red.glb": Gltf().box("Cube", 0.25, RED).glb(),
            "green.glb": Gltf().box("Cube", 0.25, GREEN).glb(),
        }
    )
    gear.body().write(folder.parent / "body.glb")
    return folder


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """Runs a command that needs no Panda3D in this process."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def command(tmp_path):
    """Runs a command as a user does, with no display."""

    def run(*words, status=0, **variables):
        env = {key: value for key, value in os.environ.items() if key != "DISPLAY"} | variables
        program = [sys.executable, "-m", "attachment_runtime", *map(str, words)]
        result = subprocess.run(program, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", timeout=120)
        assert "Traceback" not in result.stderr and result.returncode == status, result.stdout + result.stderr
        return result

    return run
