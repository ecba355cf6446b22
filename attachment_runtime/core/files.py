"""Writing a file whole or not at all, and keeping a path inside a folder."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

from .problems import AttachmentError, Problem

FilePath = str | os.PathLike[str]


def is_inside(path: FilePath, folder: FilePath) -> bool:
    """Whether `path`, which need not exist, is in the real path `folder` once its links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(folder)


def write_atomically(path: Path, data: bytes, *, cache: bool = False) -> None:
    """A reader sees the old file or the new one, even if the writer is killed, which leaves a hidden `.part` file.

    A `cache` file can be made again, so it is not flushed to the disk, and a copy that is in use may stay.
    """
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(path.stat().st_mode)
            file.write(data)
            if not cache:
                file.flush()
                os.fsync(file.fileno())
        _replace(draft, path, seconds=0 if cache else 1)
    except PermissionError:
        if not (cache and path.exists()):  # Windows cannot replace a file that another process has open
            raise
    finally:
        with suppress(OSError):
            draft.chmod(0o600)  # Windows deletes no read-only file
            draft.unlink()


def _replace(draft: Path, path: Path, seconds: float) -> None:
    """Windows refuses while either is open, as it is for a moment in a virus scanner, an indexer or hot reload."""
    deadline = time.monotonic() + seconds
    while os.name == "nt" and time.monotonic() < deadline:
        with suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(0.01)
    return os.replace(draft, path)


def save_file(path: FilePath, data: bytes) -> None:
    """Write a user's file atomically, through any link to it. A failure is an `AttachmentError` that names the file."""
    try:
        write_atomically(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise AttachmentError(Problem(f"Cannot save the file: {error.strerror}.", os.fspath(path))) from None
