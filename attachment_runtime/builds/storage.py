"""Builds as JSON."""

import json
from typing import Any

from ..core.problems import AttachmentError, quoted, suggest
from ..core.tags import fold

FORMAT = 1
MAX_JSON_BYTES = 5 << 20

_KEYS = ("format", "guid", "weapon", "body", "parts", "positions", "looks", "data")
_NEVER_TRUSTED = ("validated", "usable")


def dump_json(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def parse_json(text: str | bytes) -> object:
    """Parse untrusted JSON, with a limit on its size and no repeated keys. Raises an `AttachmentError`."""
    if len(text) > MAX_JSON_BYTES:
        raise AttachmentError(f"The build is larger than the limit of {MAX_JSON_BYTES >> 20} MB.")
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_table)
    except json.JSONDecodeError as error:
        message = f"Bad JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        raise AttachmentError(message) from None
    except UnicodeDecodeError:
        raise AttachmentError("The build is not UTF-8 text. Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise AttachmentError("This is not a build: it is nested too deep or holds a huge number.") from None


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise AttachmentError(f"{quoted(key)} is given twice. Keep one.")
        table[key] = value
    return table


def fields_of(data: object) -> dict[str, Any]:
    """Check a saved build's keys and format, and return the arguments for `WeaponBuild` or `Outfit`."""
    if not isinstance(data, dict):
        raise AttachmentError('A build is an object such as {"format": 1, "weapon": "Carbine", "parts": {}}.')
    fields = _table([(fold(str(key)), value) for key, value in data.items()])
    version = fields.pop("format", FORMAT)
    if type(version) not in (int, float) or version < 1 or version % 1 != 0:
        raise AttachmentError(f'"format" must be a whole number from 1, not {quoted(version)}.')
    if version > FORMAT:
        raise AttachmentError(f"This build has format {version}; this version reads up to {FORMAT}. Upgrade it.")
    for key in fields:
        if key not in _KEYS and key not in _NEVER_TRUSTED:
            raise AttachmentError(f"A build has no key {quoted(key)}." + suggest(key, _KEYS, "Its keys"))
    if "weapon" in fields and "body" in fields:
        raise AttachmentError('A build has a "weapon" or a "body", not both.')
    if "weapon" not in fields and "body" not in fields:
        raise AttachmentError('The key "weapon" is missing. An outfit has "body" in its place.')
    return {key: value for key, value in fields.items() if key in _KEYS}
