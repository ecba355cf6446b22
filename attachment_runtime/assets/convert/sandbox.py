"""Narrows what Panda3D's own readers see of the disk, and catches what they say."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from panda3d.core import ConfigPageManager, Notify, StringStream, VirtualFileSystem

from ..sources import panda_filename


@contextmanager
def confined_to(root: Path | None) -> Iterator[None]:
    """Hides every file outside a pack."""
    if root is None:
        yield
        return
    files, folder = VirtualFileSystem.get_global_ptr(), panda_filename(root)
    mounts: list[Any] = list(files.mounts)
    files.unmount_all()
    files.mount(folder, folder, VirtualFileSystem.MF_read_only)
    try:
        yield
    finally:
        files.unmount_all()
        for mount in mounts:
            files.mount(mount, "/", 0)


def forbid_ffmpeg() -> None:
    """It would open a "texture" that is really a playlist, and follow it anywhere."""
    for page in ConfigPageManager.get_global_ptr().implicit_pages:
        for declaration in list(page.declarations):
            if declaration.variable.name == "load-video-type":
                page.delete_declaration(declaration)


@contextmanager
def messages() -> Iterator[StringStream]:
    """Capture what Panda3D logs."""
    stream, notify = StringStream(), Notify.ptr()
    previous = notify.get_ostream_ptr()
    notify.set_ostream_ptr(stream, False)
    try:
        yield stream
    finally:
        notify.set_ostream_ptr(previous, False)
