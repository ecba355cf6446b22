"""Shows the screen in a real window, and keeps a file that says what it shows and where."""

import json
import sys
from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

from attachment_runtime import AttachmentSubsystem, Catalog, WeaponSubsystem, display_lacks_opengl
from attachment_runtime.studio.gunsmith import Gunsmith
from tests.gunsmith.player import PACK, arm

folder = Path(sys.argv[1])
load_prc_file_data("", "win-size 800 540\nwin-origin 0 0\naudio-library-name null\naux-display p3tinydisplay")
if display_lacks_opengl():
    load_prc_file_data("", "load-display p3tinydisplay")
base = ShowBase()
catalog = Catalog.load(PACK)
player = arm(WeaponSubsystem(catalog).add_player("Ann"), catalog)
screen = Gunsmith(AttachmentSubsystem(base, catalog), player, saves=folder)
screen.on_closed.connect(base.task_mgr.stop)
screen.open()


def middle(button):
    point = base.pixel2d.get_relative_point(button.node, (button.rect.width / 2, 0, -button.rect.height / 2))
    return round(point.x), round(-point.z)


def report(task):
    page = screen._page
    buttons = {name: each.button for name, each in page.buttons.items()} | {"slider": page.tray.slider.button}
    buttons |= {card.name.text: card.button for card in page.tray.cards if not card.button.node.is_hidden()}
    buttons |= {f"dot {path}": marker.dot for path, marker in page.markers.by_path.items()}
    buttons |= {f"stat {row.stat}": row.button for row in page.stats.rows}
    buttons |= {name.text: button for button, name, _ in page.menu.rows if page.menu.items}
    buttons |= {f"look {index}": row.button for index, row in enumerate(page.looks.rows)}
    state = {
        "frame": task.frame,
        "busy": screen.busy or screen._stage.camera.moving,
        "buttons": {name: middle(button) for name, button in buttons.items()},
        "slot": screen._selection.path,
        "parts": dict(player.character.active.build.parts),
        "positions": dict(player.character.active.build.positions),
        "outfit": dict(player.character.outfit),
        "looks": player.character.active.build.to_dict().get("looks"),
        "changes": {row.stat: row.change.text for row in page.stats.rows if row.change.text},
        "detail": page.tray.detail.text,
        "said": page.toast.label.text,
        "camera": [screen._stage.camera.heading, screen._stage.camera.zoom],
        "portrait": page.layout.portrait,
    }
    (folder / "draft").write_text(json.dumps(state))
    (folder / "draft").replace(folder / "state")
    return task.cont


base.task_mgr.add(report, sort=60)
base.run()
