"""Runs an example or a page's snippets offscreen, with `base.run()` cut short. An error in the log fails it."""

import logging
import runpy
import sys

from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

from tests.support.offscreen import OFFSCREEN_CONFIG, run_until, screenshot, step


class Errors(logging.Handler):
    seen = False

    def emit(self, record):
        print(self.format(record), file=sys.stderr)
        self.seen = True


def play(base):
    pictures = []
    for _ in range(2):
        step(base, 3)
        run_until(base, lambda: not base.task_mgr.hasTaskNamed("attachment-tick"))
        pictures.append(screenshot(base))
        base.messenger.send("space")
    print("drew", min((picture != picture[0, 0]).any(axis=2).sum() for picture in pictures), "pixels")


load_prc_file_data("", OFFSCREEN_CONFIG + "win-size 320 240")
logging.getLogger("attachment_runtime").addHandler(errors := Errors(logging.ERROR))
ShowBase.run = play
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
sys.exit(errors.seen)
