"""Starts Panda3D for a command. This is the only place that sets its configuration."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

from ..content import AttachmentError, Catalog
from ..scene import AttachmentSubsystem

_COMMON = """
audio-library-name null
model-cache-dir
print-pipe-types 0
default-directnotify-level error
notify-level-device fatal
notify-level-display fatal
notify-level-egldisplay fatal
notify-level-x11display fatal
textures-power-2 none
framebuffer-srgb 1
"""
# Panda3D tries each aux-display in turn: the system's OpenGL, then its own software renderer.
_WINDOWS = {
    "none": "",
    "offscreen": "load-display p3headlessgl\naux-display pandagl\naux-display p3tinydisplay\nwin-size 16 16",
    "onscreen": "aux-display p3tinydisplay\nframebuffer-multisample 1\nmultisamples 4",
}


@contextmanager
def running(
    catalog: Catalog, window: Literal["none", "offscreen", "onscreen"] = "none", config: str = ""
) -> Iterator[AttachmentSubsystem]:
    load_prc_file_data("attachment-runtime", f"{_COMMON}\n{config}\n{_WINDOWS[window]}")
    try:
        base = ShowBase(windowType=window)
    except Exception as error:  # Panda3D raises nothing more specific
        cure = " Run it on a desktop, or pass --screenshot FILE.png." if window == "onscreen" else ""
        raise AttachmentError(f"Panda3D cannot open a window ({str(error).rstrip('.')}).{cure}") from None
    attachments = AttachmentSubsystem(base, catalog, batching=False)
    try:
        yield attachments
    finally:
        attachments.destroy()
