"""Rendering with no display, and reading the pixels back."""

import os
import time

import numpy as np

# Panda3D falls back on the aux-display by itself. TEST_DISPLAY=p3tinydisplay forces the software renderer.
OFFSCREEN_CONFIG = f"""
load-display {os.environ.get("TEST_DISPLAY", "p3headlessgl")}
aux-display p3tinydisplay
window-type offscreen
display none
audio-library-name null
model-cache-dir
sync-video 0
notify-level-device fatal
notify-level-egldisplay fatal
print-pipe-types 0
"""
PATIENCE = float(os.environ.get("TEST_PATIENCE", 1))  # multiplies each wait, for an emulator


def step(base, frames=1):
    for _ in range(frames):
        base.task_mgr.step()


def run_until(base, condition, seconds=60):
    deadline = time.monotonic() + seconds * PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        step(base)


def screenshot(base, frames=1):
    """Runs one frame and returns it as rows of RGB, top row first."""
    step(base, frames)
    texture = base.win.get_screenshot()
    pixels = np.frombuffer(texture.get_ram_image_as("RGB"), np.uint8)
    return pixels.reshape(texture.get_y_size(), texture.get_x_size(), 3)[::-1].astype(int)


def colored(image, channel):
    """Which pixels are clearly red (0), green (1) or blue (2)."""
    return image[..., channel] > np.delete(image, channel, axis=2).max(axis=2) + 60


def centre(mask):
    """The mean (column, row) of the set pixels."""
    rows, columns = np.nonzero(mask)
    assert len(rows), "nothing of that colour was drawn"
    return np.array([columns.mean(), rows.mean()]) + 0.5


def project(base, point):
    """The (column, row) at which a point of the world is drawn."""
    from panda3d.core import Point2, Point3

    on_film = Point2()
    base.camLens.project(base.cam.get_relative_point(base.render, Point3(*point)), on_film)
    return np.array([(1 + on_film.x) * base.win.get_x_size(), (1 - on_film.y) * base.win.get_y_size()]) / 2
