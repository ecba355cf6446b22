"""Shows the screen in a real window, and keeps a file that says what it shows and where."""

import json
import sys
from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

from attachment_runtime import AttachmentSubsystem, Catalog, WeaponSubsystem, display_lacks_opengl
from attachment_runtime.studio.gunsmith import Gunsmith
from tests.gunsmith.driver import Driver
from tests.gunsmith.player import PACK, arm

folder = Path(sys.argv[1])
load_prc_file_data("", "win-size 800 540\nwin-origin 0 0\naudio-library-name null\naux-display p3tinydisplay")
if display_lacks_opengl():
    load_prc_file_data("", "load-display p3tinydisplay")
base = ShowBase()
catalog = Catalog.load(PACK)
player = arm(WeaponSubsystem(catalog).add_player("Ann"), catalog)
attachments = AttachmentSubsystem(base, catalog)
screen = Gunsmith(attachments, player, saves=folder)
screen.on_closed.connect(base.task_mgr.stop)
screen.open()
ui = Driver(base, attachments, screen)
camera_poses = [None]


def report(task):
    if not ui.camera:
        return task.cont
    buttons = ui.buttons | ui.cards | ui.menu | ({"slider": ui.slider} if ui.slider else {})
    buttons |= {f"dot {slot}": dot for slot, _, dot in ui.markers}
    buttons |= {f"stat {title}": row for title, row in ui.stats.items()}
    buttons |= {f"look {index}": row for index, row in enumerate(ui.looks)}
    camera_poses[:] = camera_poses[-1], ui.camera.get_transform()
    state = {
        "frame": task.frame,
        "busy": screen.busy or camera_poses[0] != camera_poses[1],
        "buttons": {name: ui.middle(button) for name, button in buttons.items()},
        "heading": ui.heading,
        "parts": dict(player.character.active.build.parts),
        "positions": dict(player.character.active.build.positions),
        "outfit": dict(player.character.outfit),
        "looks": player.character.active.build.to_dict().get("looks"),
        "changes": ui.changes,
        "detail": ui.detail,
        "said": ui.said,
        "camera": [ui.camera.get_h(), ui.camera.get_pos().length()],
        "portrait": ui.layout.portrait,
    }
    (folder / "draft").write_text(json.dumps(state))
    (folder / "draft").replace(folder / "state")
    return task.cont


base.task_mgr.add(report, sort=60)
base.run()
