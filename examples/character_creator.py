"""A character creator for any pack that has a body: `python character_creator.py [PACK]`.

By default it uses the demo's pack. character_creator_pack is one for Quaternius's modular characters.
"""

import sys
from pathlib import Path

from direct.gui.OnscreenText import OnscreenText
from direct.showbase.ShowBase import ShowBase
from panda3d.core import AmbientLight, DirectionalLight, TextNode

from attachment_runtime import (
    AttachmentSubsystem,
    BuildView,
    Catalog,
    candidates,
    compute_stats,
    random_build,
    resolve_build,
    validate_build,
)

KEYS = "Up, down: slot\nRight: next item\nD: dye\nR: random\nEnter: print a share code"


class Creator(ShowBase):
    def __init__(self, pack):
        super().__init__()
        self.catalog = Catalog.load(pack)
        self.attachments = AttachmentSubsystem(self, self.catalog)
        self.body = next(each for each in self.catalog if each.kind == "body")
        self.row = 0
        stand = self.render.attach_new_node("stand")
        stand.set_pos_hpr((0.4, 4.2, -0.95), (160, 0, 0))
        self.view = BuildView(self.attachments, stand, random_build(self.body.id, self.catalog, seed=1, fill=1))
        self.text = OnscreenText(parent=self.a2dTopLeft, pos=(0.1, -0.2), fg=(1, 1, 1, 1), align=TextNode.ALeft)
        for light, brightness in ((AmbientLight("sky"), 0.45), (DirectionalLight("sun"), 0.7)):
            light.color = (brightness, brightness, brightness, 1)
            self.render.set_light(self.render.attach_new_node(light))
        self.accept("arrow_up", self.move, [-1])
        self.accept("arrow_down", self.move, [1])
        self.accept("arrow_right", self.next_item)
        self.accept("d", self.next_dye)
        self.accept("r", lambda: self.show(random_build(self.body.id, self.catalog)))
        self.accept("enter", lambda: print(self.view.build.to_share_code()))
        self.show(self.view.build)

    def show(self, outfit):
        self.view.show(outfit)
        self.rows = [("", "Body", self.body)]
        self.rows += [(each.path, each.slot.title, each.part) for each in resolve_build(outfit, self.catalog).slots]
        self.row %= len(self.rows)
        lines = [f"{title}: {item.title if item else '-'}" for _, title, item in self.rows]
        lines[self.row] = "> " + lines[self.row]
        stats = compute_stats(outfit, self.catalog)
        self.text.text = "\n".join([*lines, "", *(f"{name} {stats[name]:g}" for name in self.body.stats), "", KEYS])

    def move(self, by):
        self.row += by
        self.show(self.view.build)

    def next_item(self):
        outfit, path = self.view.build, self.rows[self.row][0]
        if path:
            choices = [outfit.without_part(path), *(each.build for each in candidates(outfit, path, self.catalog))]
            self.show(after(outfit, [each for each in choices if validate_build(each, self.catalog)]))

    def next_dye(self):
        outfit, (path, _, item) = self.view.build, self.rows[self.row]
        palettes = {name: colors for name, colors in ((item and item.dyes) or {}).items() if colors != "any"}
        dyed = [outfit.with_look(path, {"colors": {name: color}}) for name in palettes for color in palettes[name]]
        self.show(after(outfit, dyed or [outfit]))


def after(present, choices):
    return choices[(choices.index(present) + 1) % len(choices)] if present in choices else choices[0]


if __name__ == "__main__":
    Creator(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "models").run()
