"""Builds as one word for a chat message.

A code spells out names, so it needs no catalog and no change to a pack can alter its meaning. It is "WB", the format
digit, then a checksum and deflated lines in base 64, rewritten to use only the letters and digits that chat leaves be.
The first line names the root, and each other a part. In format 2 a line of JSON comes before them, with the rest.
"""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from itertools import islice
from typing import Any

from ..core.problems import AttachmentError
from .paths import MAX_DEPTH, MAX_PARTS, MAX_PATH_LENGTH
from .storage import MAX_JSON_BYTES, fields_of, parse_json

PLAIN, FULL = "WB1", "WB2"
"""A weapon with no looks and no data keeps the first format, which every release reads."""
MAX_MESSAGE_LENGTH = 1_000_000

# Deflate starts out knowing these words. They are part of the format: a change would break every code in use.
_WORDS = (
    b"Shotgun Sniper Marksman Carbine Pistol Rifle Launcher Bayonet Bipod Trigger Charging Handle Adapter Riser Kit "
    b"Compensator Brake Flash Hider Silencer Suppressor Flashlight Laser Light Holo Reflex RedDot Scope4x Iron Sight "
    b"Vertical Angled Folding Heavy Short Long Standard Extended Drum Tactical QuadRail Receiver Mount Foregrip Grip "
    b"mod_\tunderbarrel\treceiver\tscope\tsight\tfront\trear\tside\tleft\tright\ttactical\tforegrip\trail\tmount\t"
    b"bottom\ttop\toptic\tgrip\tmuzzle\tMuzzle\nbarrel\tBarrel\nhandguard\tHandguard\nmagazine\tMagazine\nstock\tStock\n"
)
_ESCAPES = {"z": "z0", "+": "z1", "/": "z2"}
_UNESCAPES = {escape: char for char, escape in _ESCAPES.items()}
_ATTEMPTS = 8
_NEWER = "This share code comes from a newer version. Upgrade to read it."


def encode(fields: Mapping[str, Any]) -> str:
    """The share code for a build, given as `Build.to_dict` returns it."""
    kind = "body" if "body" in fields else "weapon"
    parts, positions = fields["parts"], fields.get("positions", {})
    rest = [kind, fields.get("looks", {}), fields.get("data", {})]
    prefix = PLAIN if rest == ["weapon", {}, {}] else FULL
    lines = [fields[kind]] if prefix == PLAIN else [json.dumps(rest, separators=(",", ":")), fields[kind]]
    previous: list[str] = []
    for path, name in parts.items():
        slots = path.split("/")
        # A leading slash stands for a slot name shared with the line before.
        shared = len(slots) - 1 if slots[:-1] == previous[: len(slots) - 1] else 0
        position = f"\t{round(positions[path] * 10000)}" if path in positions else ""
        lines.append(f"{'/' * shared}{'/'.join(slots[shared:])}\t{name}{position}")
        previous = slots
    text = "\n".join(lines).encode()
    deflate = zlib.compressobj(9, wbits=-15, zdict=_WORDS)
    digits = base64.b64encode(_checksum(text) + deflate.compress(text) + deflate.flush()).decode()
    return prefix + digits.rstrip("=").translate(str.maketrans(_ESCAPES))


def decode(message: str) -> dict[str, Any]:
    """Find the first undamaged share code in a message, and return its build's fields for `Build.from_dict`."""
    if len(message) > MAX_MESSAGE_LENGTH:
        raise AttachmentError("This text is too long to be a share code.")
    letters = re.sub("[^0-9A-Za-z]+", "", message)
    for start in islice(re.finditer(f"{PLAIN}|{FULL}", letters), _ATTEMPTS):
        try:
            text = _inflate(letters[start.end() :])
        except (ValueError, zlib.error):
            continue
        try:
            return _parse(text, start[0])
        except (AttachmentError, TypeError, ValueError, OverflowError):
            if start[0] == FULL:  # it arrived whole, and says what this version does not know
                raise AttachmentError(_NEWER) from None
    if PLAIN in letters or FULL in letters:
        raise AttachmentError("This share code is damaged or cut short. Copy the whole of it again.")
    if re.search(r"\bWB[3-9][0-9A-Za-z]{8}", message):
        raise AttachmentError(_NEWER)
    raise AttachmentError(f'There is no share code here. One starts with "{PLAIN}" or "{FULL}".')


def _checksum(text: bytes) -> bytes:
    return zlib.crc32(text).to_bytes(4)


def _inflate(letters: str) -> str:
    """Decompress a code's letters and verify the checksum. Deflate marks its own end, so later words are ignored."""
    digits = re.sub("z[012]", lambda escape: _UNESCAPES[escape[0]], letters)
    data = base64.b64decode(digits + "A" * (-len(digits) % 4))
    text = zlib.decompressobj(-15, _WORDS).decompress(data[4:], MAX_JSON_BYTES)
    if not text or _checksum(text) != data[:4]:
        raise ValueError
    return text.decode()


def _parse(text: str, prefix: str) -> dict[str, Any]:
    """Turn a code's decompressed lines into a build's fields."""
    rest: Any = "weapon", None, None
    if prefix == FULL:
        first, _, text = text.partition("\n")
        rest = parse_json(first)
    kind, looks, data = rest
    root, *lines = text.split("\n", MAX_PARTS + 1)
    parts, positions = {}, {}
    slots: list[str] = []
    for line in lines:
        written, name, *position = line.split("\t", 2)
        if len(written) > MAX_PATH_LENGTH:
            raise ValueError
        own = written.lstrip("/")
        slots = slots[: min(len(written) - len(own), MAX_DEPTH)] + own.split("/")
        parts[path := "/".join(slots)] = name
        if position:
            positions[path] = int(position[0]) / 10000
    return fields_of({kind: root, "parts": parts, "positions": positions, "looks": looks, "data": data})
