"""What a name may be, and finding things by name whatever the letter case."""

from collections.abc import Mapping
from typing import TypeVar

from .problems import AttachmentError, quoted
from .tags import fold

T = TypeVar("T")

MAX_NAME_LENGTH = 255


def clean_name(name: object, what: str) -> str:
    """Return `name` if it is printable text of a sensible length. Otherwise raise an error about `what`."""
    if not isinstance(name, str) or not name:
        raise AttachmentError(f"{what} must be a name, not {quoted(name)}.")
    if len(name) > MAX_NAME_LENGTH:
        raise AttachmentError(f"{what} has a name of more than {MAX_NAME_LENGTH} characters.")
    if not name.isprintable() and not all(char.isprintable() or (char.isspace() and char > "\x9f") for char in name):
        fault = "a lone surrogate" if any("\ud800" <= char <= "\udfff" for char in name) else "a control character"
        raise AttachmentError(f"{what} has {fault} in its name, {quoted(name)}.")
    return name


def find_name(items: Mapping[str, T], name: str) -> T | None:
    """The item of that name. An exact match wins; any other costs a scan, so keep this to small mappings."""
    if name in items:
        return items[name]
    wanted = fold(name)
    return next((item for other, item in items.items() if fold(other) == wanted), None)
