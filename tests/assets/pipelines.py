"""Run as a program, since a window's kind and simplepbr last for a process: draws models, and prints their colours."""

import json
import sys

import simplepbr
from direct.actor.Actor import Actor
from direct.showbase.ShowBase import ShowBase
from panda3d.core import DirectionalLight, load_prc_file_data

from attachment_runtime import AttachmentSubsystem, Catalog
from tests.support.offscreen import OFFSCREEN_CONFIG, screenshot

config, script = sys.argv[1:]
load_prc_file_data("", f"{OFFSCREEN_CONFIG}win-size 64 64\n{config}")
base = ShowBase()
base.disable_mouse()
base.set_background_color(0, 0, 0)
base.camera.set_y(-6)
attachments = AttachmentSubsystem(base, Catalog())
sun = base.render.attach_new_node(DirectionalLight("sun"))


def pbr(**options):
    simplepbr.init(max_lights=1, enable_shadows=False, msaa_samples=0, use_normal_maps=True, **options)


def load(path):
    model = attachments.load_model(path)
    return Actor(model) if model.find("**/+Character") else model


def picture(model):
    model.reparent_to(base.render)
    screenshot(base)
    image = screenshot(base)
    model.stash()
    return image


def color(model):
    return picture(model)[32, 32].tolist()


results = []
exec(script)
print(json.dumps(results))
