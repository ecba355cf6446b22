"""Starts Panda3D for a command. This is the only place that sets its configuration."""

import os
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from typing import Literal

from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

from ..assets import AssetHandle
from ..content import AttachmentError, Catalog
from ..content.assets import Asset
from ..scene import AttachmentSubsystem
from ..studio.display import display_lacks_opengl

_READ_AHEAD = 16
_COMMON = """
audio-library-name null
model-cache-dir
print-pipe-types 0
default-directnotify-level error
notify-level-ShowBase error
notify-level-device fatal
notify-level-display fatal
notify-level-egldisplay fatal
notify-level-x11display fatal
framebuffer-srgb 1
"""
# Without OpenGL, Panda3D falls back on the aux-display: its own software renderer.
# Offscreen, a `display` that names no X server keeps that one from trying :0.
_WINDOWS = {
    "none": "",
    "offscreen": f"""
        load-display {"p3headlessgl" if sys.platform == "linux" else "pandagl"}
        aux-display p3tinydisplay
        display none
    """,
    "onscreen": """
        aux-display p3tinydisplay
        window-title attachment-runtime preview
        framebuffer-multisample 1
        multisamples 4
        clock-mode limited
        clock-frame-rate 60
    """,
}


@contextmanager
def running(
    catalog: Catalog, window: Literal["none", "offscreen", "onscreen"] = "none", size: tuple[int, int] = (16, 16)
) -> Iterator[AttachmentSubsystem]:
    """Start Panda3D with the given kind of window, and yield a subsystem that loads without a frame budget."""
    cure = " Run it on a desktop, or pass --screenshot FILE.png." if window == "onscreen" else ""
    if window == "onscreen" and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise AttachmentError(f"There is no display to open a window on.{cure}")
    load_prc_file_data("attachment-runtime", f"{_COMMON}\nwin-size {size[0]} {size[1]}\n{_WINDOWS[window]}")
    if window == "onscreen" and display_lacks_opengl():
        load_prc_file_data("attachment-runtime", "load-display p3tinydisplay")
    try:
        base = ShowBase(windowType=window)
    except Exception as error:  # Panda3D raises nothing more specific
        raise AttachmentError(f"Panda3D cannot start: {str(error).rstrip('.')}.{cure}") from None
    attachments = AttachmentSubsystem(base, catalog, frame_budget=inf, batching=False)
    try:
        yield attachments
    finally:
        attachments.destroy()


def load_in_turn(attachments: AttachmentSubsystem, groups: Sequence[Sequence[Asset]]) -> Iterator[list[AssetHandle]]:
    """The handles for each group of files, once they have loaded or failed. They are released at the next step.

    The next few groups load meanwhile, which keeps the worker busy and bounds the memory that a large pack takes.
    """
    assets, loading = attachments.assets, deque[list[AssetHandle]]()
    for at in range(len(groups)):
        loading.extend([assets.acquire(ref) for ref in group] for group in groups[at + len(loading) : at + _READ_AHEAD])
        handles = loading.popleft()
        while not all(handle.done for handle in handles):
            assets.wait()
        yield handles
        for handle in handles:
            assets.release(handle)
