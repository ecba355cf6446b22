"""Writing the user's files: each whole or not at all."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..content import AttachmentError, Problem
from ..core.files import save_file

if TYPE_CHECKING:
    from PIL.Image import Image

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def safe_name(name: str) -> str:
    """A name that every system accepts as one visible file."""
    kept = "".join(char if char.isprintable() and char not in '<>:"/\\|?*' else "_" for char in name)
    kept = kept.strip(". ").encode()[:200].decode(errors="ignore") or "_"
    return f"_{kept}" if _RESERVED_ON_WINDOWS.fullmatch(kept) else kept


def require_ending(path: Path, ending: str) -> None:
    """Refuse an output file with another ending, so that a typing slip cannot overwrite a definition or a model."""
    if path.suffix.lower() != ending:
        raise AttachmentError(Problem(f"the name of the file to write must end in {ending}.", str(path)))


def save_png(image: "Image", path: Path) -> None:
    data = io.BytesIO()
    image.save(data, "PNG")
    save_file(path, data.getvalue())


def remove_drafts(folder: Path) -> None:
    """Delete the hidden, half-written files that `save_file` leaves when it is killed."""
    for draft in folder.rglob(f".{'[0-9a-f]' * 32}.part"):
        with suppress(OSError):
            draft.unlink()


def create_all(files: Mapping[Path, bytes]) -> None:
    """Write new files: all of them or, if one exists or cannot be written, none."""
    if taken := [path for path in files if os.path.lexists(path)]:
        raise AttachmentError(Problem("this file already exists, and was left as it is.", str(path)) for path in taken)
    made: list[Path] = []
    try:
        for path, data in files.items():
            for folder in reversed([folder for folder in path.parents if not folder.exists()]):
                folder.mkdir()
                made.append(folder)
            path.touch(exist_ok=False)  # claims the name, even against another process
            made.append(path)
            save_file(path, data)
    except BaseException as error:
        for path in reversed(made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        if isinstance(error, OSError):
            raise AttachmentError(Problem(f"cannot create it: {error.strerror}.", error.filename)) from None
        raise
