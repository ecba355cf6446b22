"""Run as a program, since a profile lasts for a process. Saves what our shaders draw, and their sources."""

import sys
from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import Shader, load_prc_file_data
from PIL import Image

from attachment_runtime import AttachmentSubsystem, Catalog, PictureRenderer, default_build
from attachment_runtime.studio.stage import Stage
from attachment_runtime.studio.viewport import Viewport
from attachment_runtime.studio.widgets import Canvas, Rect
from game.view.look import Look
from tests.gunsmith.player import PACK
from tests.support.offscreen import OFFSCREEN_CONFIG, screenshot

config, folder = sys.argv[1], Path(sys.argv[2])
load_prc_file_data("", f"{OFFSCREEN_CONFIG}win-size 150 100\n{config}")
base = ShowBase()
base.disable_mouse()
attachments = AttachmentSubsystem(base, Catalog.load(PACK))
print(base.win.gsg.driver_version)


def save(name, *tops):
    Image.fromarray(screenshot(base).astype("uint8")).save(folder / f"{name}.png")
    for number, node in enumerate(node for top in tops for node in top.find_all_matches("**")):
        if shader := node.get_shader():
            for suffix, kind in ("vert", Shader.ST_vertex), ("frag", Shader.ST_fragment):
                (folder / f"{name}{number}.{suffix}").write_text(shader.get_text(kind))


def show_stage(name):
    viewport.open()
    for frames, pace in (1, "moving"), (3, "still"):  # in software, what moves is drawn in a corner of the buffer
        for _ in range(frames):
            viewport.update(1)
            screenshot(base)
        save(f"{name} {pace}", stage.root, canvas.root)


stage, canvas = Stage(attachments), Canvas(base)
viewport = Viewport(canvas, Rect(0, 0, 150, 100), stage)
model = attachments.load_model(PACK / "character/character.glb")
model.set_pos_hpr((0, 0, -1.3), (150, 0, 0))
model.reparent_to(stage.scene)
stage.camera.bounds = model.get_tight_bounds(stage.root)
show_stage("plain stage")

look = Look(base, "fast")
screenshot(base, 2)
model.find("**/+Character").node().force_update()
show_stage("shaded stage")
PictureRenderer(attachments).render(default_build("Carbine", attachments.catalog), size=150).save(folder / "icon.png")

canvas.destroy()
model.reparent_to(look.scenery)
base.camera.set_y(-3)
for night in False, True:
    look.set_night(night)
    save(f"demo {night=}", base.render)
attachments.destroy()
