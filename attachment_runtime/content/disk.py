"""The cache folder, and real copies of what exists only in Panda3D's virtual file system, such as in a Multifile."""

import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path, PureWindowsPath
from typing import Any

from ..core.files import write_atomically
from ..core.problems import AttachmentError, Problem

MAX_COPIED_BYTES = 2**31
MAX_COPIED_FILES = 200_000
_KEPT_COPIES = 8
_KEPT_SECONDS = 24 * 3600


def cache_folder() -> Path:
    if chosen := os.environ.get("ATTACHMENT_RUNTIME_CACHE"):
        return Path(chosen)
    import platformdirs

    with contextlib.suppress(OSError, RuntimeError):  # the home folder may be read-only, or unknown
        folder = platformdirs.user_cache_path("attachment-runtime", False, ensure_exists=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(_folder_for_this_run().name)


@functools.cache
def _folder_for_this_run() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="attachment-runtime-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def on_disk(folder: str, cache: Path | None = None) -> str:
    """The folder itself, or a copy of it if only the virtual file system has it."""
    core: Any = sys.modules.get("panda3d.core")  # a game that has mounted something has imported this
    if core is None or os.path.isdir(folder):
        return folder
    absolute = os.path.abspath(folder)
    for spelling in (absolute, os.path.splitdrive(absolute)[1]):  # a mount point such as /mods has no drive
        found = core.VirtualFileSystem.get_global_ptr().get_file(core.Filename.from_os_specific(spelling))
        if found is not None and found.is_directory():
            copies = (cache or cache_folder()).absolute() / "mounted"
            try:
                return str(_copy(_list(found, folder), copies, os.path.basename(absolute)))
            except OSError as error:
                raise AttachmentError(Problem(f"cannot unpack it into {copies}: {error}.", folder)) from None
    return folder


def _list(top: Any, shown: str) -> dict[str, Any]:
    files, folders, size, count = {}, [("", top)], 0, 0
    while folders:
        prefix, folder = folders.pop()
        for file in folder.scan_directory() or ():
            name = file.get_filename().get_basename()
            if name in ("", ".", "..") or PureWindowsPath(name).name != name:
                raise AttachmentError(Problem(f'"{prefix}{name}" is not a name that a file in a pack may have.', shown))
            if file.is_directory():
                folders.append((f"{prefix}{name}/", file))
            else:
                files[prefix + name] = file
                size += file.get_file_size()
            if (count := count + 1) > MAX_COPIED_FILES or size > MAX_COPIED_BYTES:
                limit = f"a mounted folder holds at most {MAX_COPIED_FILES:,} files and {MAX_COPIED_BYTES:,} bytes."
                raise AttachmentError(Problem(limit, shown))
    return files


def _copy(files: dict[str, Any], copies: Path, name: str) -> Path:
    """A copy is named after its content, so games share it, and whatever is missing or damaged is written again."""
    content = hashlib.sha256()
    for relative in sorted(files):
        content.update(relative.encode() + b"\0" + hashlib.sha256(files[relative].read_file(False)).digest())
    copy = copies / content.hexdigest()[:32]
    (copy / name).mkdir(parents=True, exist_ok=True)
    os.utime(copy)
    for relative, file in files.items():
        data, path = file.read_file(False), copy / name / relative
        if not (path.is_file() and path.read_bytes() == data):
            write_atomically(path, data, cache=True)
    with contextlib.suppress(OSError):  # another game may be trimming too
        for old in sorted(copies.iterdir(), key=os.path.getmtime)[:-_KEPT_COPIES]:
            if time.time() - os.path.getmtime(old) > _KEPT_SECONDS:
                shutil.rmtree(old)
    return copy / name
