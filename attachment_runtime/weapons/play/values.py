"""The bounded types that requests and replicated state are made of. The bounds on floats also keep out NaN."""

from __future__ import annotations

import re
from operator import attrgetter
from typing import Annotated, Any

from msgspec import Meta, Struct

from ...builds.build import WeaponBuild

MAX_PARTS_IN_PLAY = 128
MAX_BUILD_CHARACTERS = 16 * 1024
MAX_PATH_STEPS = 1024
MAX_OUTFIT_SLOTS = 32
MAX_SHARED_KEYS = 16
MAX_NAME = 64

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


class BuildData(Message, frozen=True):
    """A build as a player sends it. It has no flags, since only validation sets those."""

    guid: Guid
    weapon: Text
    parts: Annotated[dict[Path, Text], Meta(max_length=MAX_PARTS_IN_PLAY)]
    positions: Annotated[dict[Path, Real], Meta(max_length=MAX_PARTS_IN_PLAY)]

    @classmethod
    def of(cls, build: WeaponBuild, guid: str | None = None) -> BuildData:
        if not isinstance(build, WeaponBuild):
            raise ValueError(f"{build!r} is not a WeaponBuild. `default_build(name, catalog)` makes one.")
        return cls(guid or build.guid, build.weapon, dict(build.parts), dict(build.positions))


def name_fault(name: str) -> str | None:
    """Why a player cannot be called so, if they cannot."""
    if 0 < len(name) <= MAX_NAME and re.match(_NO_CONTROL_CHARACTERS, name):
        return None
    return f"A name has from 1 to {MAX_NAME} characters, and no control characters."


def same(first: Any, second: Any) -> bool:
    """Equality in which a build's GUID and flags count too, and True is not 1."""
    if first is second:
        return True
    if type(first) is not type(second) or first != second:
        return False
    return not isinstance(first, WeaponBuild) or _marks(first) == _marks(second)


_marks = attrgetter("guid", "validated", "usable")
