"""A game to freeze: a crate on a turntable, and its icon. Given a file name, it saves one frame and exits."""

import sys
from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import Filename, load_prc_file_data

from attachment_runtime import AttachmentSubsystem, Catalog, PictureRenderer, display_lacks_opengl
from attachment_runtime.studio import theme
from attachment_runtime.studio.widgets import CENTRE, Box, Canvas, Label, Rect

screenshot = sys.argv[1] if len(sys.argv) > 1 else None
if screenshot:
    # With no display named, Panda3D would try :0, which may be someone else's screen.
    load_prc_file_data("", "load-display p3tinydisplay\nwindow-type offscreen\ndisplay none\naudio-library-name null")
elif display_lacks_opengl():
    load_prc_file_data("", "load-display p3tinydisplay")

base = ShowBase()
print("Loading the pack", flush=True)
attachments = AttachmentSubsystem(base, Catalog.load(Path(base.main_dir, "pack")))
turntable = base.render.attach_new_node("turntable")
turntable.set_pos_hpr(0, 5, 0, 30, 20, 0)
request = attachments.add_component(turntable, tag="Slot.Display").swap("Crate")

canvas = Canvas(base)
Label(canvas, canvas.root, (74, 160), 18, align=CENTRE).set("Crate")
card = Box(canvas, canvas.root, Rect(10, 10, 128, 128), theme.WHITE).node
card.set_transparency(True)
icon = PictureRenderer(attachments).request("Crate", size=128).on_done(lambda icon: card.set_texture(icon.texture))

if screenshot:
    attachments.wait_until_loaded()
    while not icon.done:
        base.task_mgr.step()
    base.task_mgr.step()
    base.win.save_screenshot(Filename.from_os_specific(screenshot))
    sys.exit(str(request.error) if request.error else 0)
turntable.hprInterval(8, (390, 20, 0)).loop()
base.run()
