"""`preview`: a window that follows the files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from ...content import AttachmentError, Catalog
from ..engine import running
from ..files import require_ending, save_png
from ..inputs import read_subject
from ..preview.session import PreviewSession
from ..preview.window import PreviewWindow
from ..terminal import say


def run(
    subjects: Sequence[str], packs: Sequence[str], animation: str | None, screenshot: Path | None, **options: Any
) -> bool:
    if not (subjects or options["rig"]):
        raise AttachmentError("Say what to show: a definition's name, a build's .json file, or a model.")
    if screenshot is not None:
        require_ending(screenshot, ".png")
    catalog = Catalog.load(*packs)
    for subject in subjects:
        read_subject(subject, catalog)  # a mistake is reported before any window opens
    with running(catalog, "offscreen" if screenshot else "onscreen", (1280, 800)) as attachments:
        base = attachments.base
        session = PreviewSession(attachments, subjects, **options)
        PreviewWindow(session, animation, playing=screenshot is None)
        if screenshot is not None:
            base.task_mgr.step()
            shot = base.win.get_screenshot()
            pixels = bytes(shot.get_ram_image_as("RGB"))
            save_png(Image.frombytes("RGB", (shot.x_size, shot.y_size), pixels, "raw", "RGB", 0, -1), screenshot)
            say(f"Wrote {screenshot}")
            return True
        say("Watching the files. Close the window to stop.")
        try:
            base.run()
        finally:
            for nudge in session.unsaved:
                values = ", ".join(f"{key} = {list(value)}" for key, value in nudge.changes.items())
                say(f"{nudge.file}: not saved: {values}", "yellow", err=True)
    return True
