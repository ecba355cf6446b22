"""Slot paths such as "handguard/left", and the limits on a build. The weapon or body itself is at ""."""

from functools import lru_cache

from ..core.problems import AttachmentError, quoted
from ..core.tags import fold

MAX_PARTS = 512
MAX_DEPTH = 64
MAX_PATH_LENGTH = 1024

PathKey = tuple[str, ...]
"""A path's folded slot names. Sorted, parents come before their children."""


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
