"""The bounded types that requests and replicated state are made of. The bounds on floats also keep out NaN."""

from __future__ import annotations

import json
import re
from numbers import Number
from operator import attrgetter
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.json import decode

from ...builds.build import Build
from ...core.frozen import thaw

MAX_PARTS_IN_PLAY = 128
MAX_LOOK_ENTRIES_IN_PLAY = 256
MAX_DROPPED_ITEMS = 32
MAX_SHARED_KEYS = 16
MAX_NAME = 64
MAX_NOTE_BYTES = 1024

_NO_CONTROL_CHARACTERS = r"^[^\x00-\x1f\x7f-\x9f\ud800-\udfff]*\Z"

Real = Annotated[float, Meta(ge=-1e15, le=1e15)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Vector = tuple[Real, Real, Real]
Guid = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
Text = Annotated[str, Meta(max_length=256, pattern=_NO_CONTROL_CHARACTERS)]
Path = Annotated[str, Meta(max_length=1024, pattern=_NO_CONTROL_CHARACTERS)]
Key = Annotated[str, Meta(min_length=1, max_length=32, pattern=_NO_CONTROL_CHARACTERS)]
Integer = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
SharedValue = bool | Integer | Real | Text | Annotated[tuple[Real, ...], Meta(max_length=16)]


class Message(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """Travels as a MessagePack array, with no field names."""


class Note(Message, frozen=True):
    """One of the game's own messages. Its value travels as JSON, which can hold nothing but plain data."""

    kind: Key
    """The kind that was passed to `send`."""
    json: Annotated[bytes, Meta(max_length=MAX_NOTE_BYTES)]
    """The value, encoded as JSON in UTF-8."""

    def __post_init__(self) -> None:
        decode(self.json)  # so that an unreadable one is refused on arrival

    @property
    def value(self) -> Any:
        """The value that was passed to `send`."""
        return decode(self.json)


class BuildData(Message, frozen=True):
    """A build as a player sends it. It has no flags, since only validation sets those."""

    guid: Guid
    """The build's GUID."""
    weapon: Text
    """The name of its weapon, or of an outfit's body."""
    parts: Annotated[dict[Path, Text], Meta(max_length=MAX_PARTS_IN_PLAY)]
    """Part names by slot path."""
    positions: Annotated[dict[Path, Real], Meta(max_length=MAX_PARTS_IN_PLAY)]
    """Metres along the rail, by slot path."""
    looks: Annotated[dict[Path, dict[Text, Any]], Meta(max_length=MAX_PARTS_IN_PLAY + 1)] = {}
    """Looks by slot path, as in a build's JSON."""
    data: Annotated[dict[Path, dict[str, Any]], Meta(max_length=MAX_PARTS_IN_PLAY + 1)] = {}
    """The game's own values by slot path. They count only in a request that is made on the authority."""


def plain(value: Any) -> object:
    """Encode what MessagePack and JSON cannot: an actor or loot as its GUID, and vectors and NumPy's numbers."""
    if hasattr(value, "place"):
        return value.guid
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if isinstance(value, Number) else [float(number) for number in value]  # type: ignore[arg-type]


def name_problem(name: str) -> str | None:
    """A sentence that says why this cannot be a player's name, or None if it can."""
    if 0 < len(name) <= MAX_NAME and re.match(_NO_CONTROL_CHARACTERS, name):
        return None
    return f"A name has from 1 to {MAX_NAME} characters, and no control characters."


def same(first: Any, second: Any) -> bool:
    """Equality in which a build's GUID and flags count too, and True is not 1."""
    if first is second:
        return True
    if type(first) is not type(second) or first != second:
        return False
    return not isinstance(first, Build) or _guid_and_flags(first) == _guid_and_flags(second)


_guid_and_flags = attrgetter("guid", "validated", "usable")


def note_of(kind: str, value: object) -> Note:
    """Encode one of the game's own messages. Raises `ValueError` if it is not plain data, or is too large."""
    if not (isinstance(kind, str) and 0 < len(kind) <= 32 and kind.isprintable()):
        raise ValueError(f"A message's kind is a name of 1 to 32 characters, not {kind!r}.")
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"), default=plain).encode()
    except (TypeError, ValueError) as error:
        raise ValueError(f'The message "{kind}" is not plain data: {error}') from None
    if len(text) > MAX_NOTE_BYTES:
        raise ValueError(f'The message "{kind}" takes {len(text)} bytes as JSON, and may take {MAX_NOTE_BYTES}.')
    return Note(kind, text)


def build_data_of(build: Build, guid: str | None = None, *, data: bool = True) -> BuildData:
    """A build in the form in which requests carry it, under another GUID if one is given."""
    if not isinstance(build, Build):
        raise ValueError(f"{build!r} is not a WeaponBuild or an Outfit. `default_build(name, catalog)` makes one.")
    looks = {path: look.to_dict() for path, look in build.looks.items()}
    tables = dict(build.parts), dict(build.positions), looks, thaw(build.data) if data else {}
    return BuildData(guid or build.guid, build.root, *tables)
