"""A game to freeze: a crate on a turntable. With a file name as its argument, it saves one frame and exits."""

import sys
from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import Filename, load_prc_file_data

from attachment_runtime import AttachmentSubsystem, Catalog

HERE = Path(sys.executable if getattr(sys, "frozen", False) else __file__).parent
screenshot = sys.argv[1] if len(sys.argv) > 1 else None
if screenshot:
    # With no display named, Panda3D would try :0, which may be someone else's screen.
    load_prc_file_data("", "load-display p3tinydisplay\nwindow-type offscreen\ndisplay none\naudio-library-name null")

base = ShowBase()
attachments = AttachmentSubsystem(base, Catalog.load(HERE / "pack"))
turntable = base.render.attach_new_node("turntable")
turntable.set_pos_hpr(0, 5, 0, 30, 20, 0)
request = attachments.add_component(turntable, tag="Slot.Display").swap("Crate")

if screenshot:
    attachments.wait_until_loaded()
    base.task_mgr.step()
    base.win.save_screenshot(Filename.from_os_specific(screenshot))
    sys.exit(str(request.error) if request.error else 0)
turntable.hprInterval(8, (390, 20, 0)).loop()
base.run()
