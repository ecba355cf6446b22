"""Slot paths such as "handguard/left", and the limits on a build. The weapon itself is at ""."""

from functools import lru_cache

from ..core.problems import AttachmentError
from ..core.tags import fold

MAX_PARTS = 512
MAX_DEPTH = 64
MAX_PATH_LENGTH = 1024
MAX_NAME_LENGTH = 255

PathKey = tuple[str, ...]
"""A path's folded slot names. Sorted, parents come before their children."""


def quoted(value: object) -> str:
    """Someone's input, cut to a length that suits a message."""
    text = f'"{value}"' if isinstance(value, str) else repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def clean_name(name: object, what: str) -> str:
    if not isinstance(name, str) or not name:
        raise AttachmentError(f"{what} must be a name, not {quoted(name)}.")
    if len(name) > MAX_NAME_LENGTH:
        raise AttachmentError(f"{what} has a name of more than {MAX_NAME_LENGTH} characters.")
    if not name.isprintable() and not all(char.isprintable() or (char.isspace() and char > "\x9f") for char in name):
        raise AttachmentError(f"{what} has a control character in its name, {quoted(name)}.")
    return name


def parse_path(path: object) -> tuple[str, PathKey]:
    """A tidy spelling of the path, and its key."""
    if not isinstance(path, str) or len(path) > MAX_PATH_LENGTH:
        raise AttachmentError(f"A slot path is text of at most {MAX_PATH_LENGTH} characters, not {quoted(path)}.")
    return _parse(path)


@lru_cache(maxsize=4096)
def _parse(path: str) -> tuple[str, PathKey]:
    names = [name.strip() for name in path.replace("\\", "/").split("/")]
    if not all(name and name.isprintable() for name in names):
        raise AttachmentError(f'{quoted(path)} is not a slot path. Join slot names with slashes: "handguard/left".')
    if len(names) > MAX_DEPTH:
        raise AttachmentError(f"{quoted(path)} is nested more than {MAX_DEPTH} deep.")
    return "/".join(names), tuple(map(fold, names))


def child_path(parent: str, slot: str) -> str:
    return f"{parent}/{slot}" if parent else slot


def parent_path(path: str) -> str:
    return path.rpartition("/")[0]


def slot_name(path: str) -> str:
    return path.rpartition("/")[2]


def is_within(path: str, ancestor: str) -> bool:
    """Whether `path` is the slot `ancestor` or hangs on it. Both are spelled as in one build."""
    return path == ancestor or path.startswith(f"{ancestor}/")
