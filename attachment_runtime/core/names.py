"""Finding things by name, whatever the letter case."""

from collections.abc import Mapping
from typing import TypeVar

from .tags import fold

T = TypeVar("T")


def find_name(items: Mapping[str, T], name: str) -> T | None:
    """The item of that name. An exact match wins; any other costs a scan, so keep this to small mappings."""
    if name in items:
        return items[name]
    wanted = fold(name)
    return next((item for other, item in items.items() if fold(other) == wanted), None)
