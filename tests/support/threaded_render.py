"""Checks, under `threading-model Cull/Draw`, that a red part is drawn wherever a skinned green fist is."""

import os
import sys
from pathlib import Path

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import GraphicsOutput, Texture, load_prc_file_data

from attachment_runtime import AttachmentSubsystem
from tests.support.gear import mount, spawn, static
from tests.support.offscreen import OFFSCREEN_CONFIG, centre, colored, step

load_prc_file_data("", OFFSCREEN_CONFIG + "win-size 256 256\nthreading-model Cull/Draw")
base = ShowBase()
base.disable_mouse()
base.camera.set_pos(0.5, -6, 1.6)
picture = Texture()
base.win.add_render_texture(picture, GraphicsOutput.RTM_copy_ram)
attachments, folder = AttachmentSubsystem(base), Path(sys.argv[1])
actor = spawn(attachments, folder / "body.glb")
mount(attachments, actor, static("Red", folder / "red.glb"), socket="hand", pos=(0, 0, 0.2))
step(base, 4)
rows = set()
for frame in (0, 29) * 6:
    actor.pose("Wave", frame)
    step(base)
    base.graphics_engine.sync_frame()
    image = np.frombuffer(picture.get_ram_image_as("RGB"), np.uint8).reshape(256, 256, 3).astype(int)
    part, fist = centre(colored(image, 0)), centre(colored(image, 1))
    assert np.linalg.norm(part - fist) < 22, (frame, part, fist)
    rows.add(round(fist[1]))
assert max(rows) - min(rows) > 40, rows
attachments.destroy()
os._exit(0)  # Panda3D's render threads do not always stop
