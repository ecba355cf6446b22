"""Follows docs/tutorial.md to the letter, with the real Blender."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from attachment_runtime import Catalog, PictureRenderer
from tests.support.offscreen import centre, colored

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender")
@pytest.mark.parametrize(("character", "animation"), [("demo", "run"), ("kaykit/Knight.glb", "Running_A")])
def test_the_tutorial(tmp_path, request, attachments, character, animation):
    is_demo = character == "demo"
    model = (
        ROOT / "models/character/character.glb" if is_demo else request.getfixturevalue("shared") / "assets" / character
    )
    shutil.copy(model, tmp_path / "character.glb")
    shutil.copy(ROOT / "docs/tutorial/make_gear.py", tmp_path)
    steps = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL))
    steps = steps.replace("attachment-runtime preview", "attachment-runtime preview --screenshot view.png")
    # Debian's Blender takes its modules from the first Python on the PATH, so that has to be the one beside it.
    folders = (Path(shutil.which("blender")).parent, Path(sys.executable).parent, os.environ["PATH"])
    env = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    result = subprocess.run(["bash", "-ec", steps], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and "2 definitions: no problems" in result.stdout, result.stdout + result.stderr

    def gear_in(image):
        """The badge, the vest and the hat."""
        pixels = np.asarray(image).astype(int)[..., :3]
        return [colored(pixels, channel) for channel in range(3)]

    _, vest, hat = gear_in(Image.open(tmp_path / "dressed.png"))
    assert min(vest.sum(), hat.sum()) > 500 and centre(hat)[1] < centre(vest)[1] - 50

    attachments.catalog = Catalog.load(tmp_path / "gear")
    pictures = PictureRenderer(attachments)
    options = {"rig": tmp_path / "character.glb", "show_rig": False, "view": (0, 0), "size": 128}
    rest, running = (gear_in(pictures.render("Hat", "Vest", animation=name, **options)) for name in (None, animation))
    pictures.destroy()
    for badge, vest, _ in (rest, running):
        column, row = centre(badge)
        assert vest[int(row), : int(column)].any() and vest[int(row), int(column) :].any()
    assert (rest[1] != running[1]).sum() > 50
