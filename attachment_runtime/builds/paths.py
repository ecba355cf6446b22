"""Slot paths such as "handguard/left", and the limits on a build. The weapon or body itself is at ""."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..core.frozen import FrozenDict
from ..core.names import clean_name
from ..core.problems import AttachmentError, quoted
from ..core.tags import fold

MAX_PARTS = 512
MAX_DEPTH = 64
MAX_PATH_LENGTH = 1024

PathKey = tuple[str, ...]
"""A path's slot names, case-folded. Sorting these puts parents before their children."""
PlacementKey = tuple[str | None, str, str]
"""The parent's name (None if missing), the folded slot name, and the part's name. A root has "" and its kind."""


class PartTable(FrozenDict[str, str]):
    """A build's part names by slot path, checked and sorted, with the two look-up tables that the rules read."""

    __slots__ = ("paths", "placements")

    def __init__(self, kind: str, root: str, parts: Mapping[str, str] | None) -> None:
        paths: dict[PathKey, str] = {(): ""}
        names = {"": clean_name(root, f"The {kind}")}
        placements: list[tuple[str, PlacementKey]] = [("", ("", kind, root))]
        for key, (path, name) in sorted_by_path(parts, "parts"):
            parent = paths.get(key[:-1])
            paths[key] = path = child_path(parent, slot_name(path)) if parent else path
            names[path] = clean_name(name, f'The part in "{path}"')
            placements.append((path, (None if parent is None else names[parent], key[-1], name)))
        del names[""]
        super().__init__(names)
        self.paths = paths
        """Each path as this build spells it, by its case-folded key. The root's is among them."""
        self.placements = tuple(placements)
        """The root and each part, as its path and the key under which a `RuleIndex` caches its rules."""


def sorted_by_path(
    table: Mapping[str, Any] | None, what: str, with_root: bool = False
) -> list[tuple[PathKey, tuple[str, Any]]]:
    """The entries of a table keyed by slot path, parents first, as (key, (tidied path, value)).

    `what` names the table in errors. `with_root` also allows the path "".
    """
    if table is None:
        return []
    if not isinstance(table, Mapping):
        raise AttachmentError(f'"{what}" must be a table keyed by slot path, not {quoted(table)}.')
    if len(table) > MAX_PARTS + with_root:
        raise AttachmentError(f"A build holds at most {MAX_PARTS} parts.")
    entries: dict[PathKey, tuple[str, Any]] = {}
    for written, value in table.items():
        path, key = ("", ()) if with_root and written == "" else parse_path(written)
        if key in entries:
            raise AttachmentError(f'"{entries[key][0]}" and "{written}" are the same slot. Keep one.')
        entries[key] = path, value
    return sorted(entries.items())


def parse_path(path: object) -> tuple[str, PathKey]:
    """Check a slot path. Returns it with forward slashes and no stray spaces, and its case-folded key."""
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
