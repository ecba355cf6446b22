"""Textures that the library makes, on the renderer that takes only powers of two."""

from tests.test_manual import run

ICON = """
import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import CardMaker, load_prc_file_data
from attachment_runtime import AttachmentSubsystem, Catalog, PictureRenderer
from tests.support.offscreen import centre, run_until, screenshot

load_prc_file_data("", "load-display p3tinydisplay\\nwin-size 100 60")
base = ShowBase()
base.set_background_color(0, 0, 0)
picture = PictureRenderer(AttachmentSubsystem(base, Catalog.load("models"))).request("Carbine", size=(100, 60))
run_until(base, lambda: picture.done)
maker = CardMaker("icon")
maker.set_frame_fullscreen_quad()
icon = base.render2d.attach_new_node(maker.generate())
icon.set_texture(picture.texture), icon.set_transparency(True)
drawn, wanted = screenshot(base, 2).max(axis=2) > 20, np.array(picture.image)[..., 3] > 100
assert base.pipe.interface_name == "TinyPanda" and (drawn != wanted).sum() < 0.3 * wanted.sum()  # only at its edges
"""


def test_a_picture_of_any_size_can_be_shown(tmp_path):
    (tmp_path / "icon.py").write_text(ICON)
    run(tmp_path / "icon.py")
