"""The difference between two records. One table of fields drives both writing and reading it."""

from __future__ import annotations

from typing import Any, get_args, get_origin

from msgspec import Raw
from msgspec.msgpack import Decoder
from msgspec.structs import astuple, fields, replace

from ..builds.build import Build
from ..content import Catalog
from ..weapons.play.state import Character, Lying, Private, Record, Registration, Shared, Stack, Weapon
from ..weapons.play.values import same
from .build_deltas import BuildDelta, Vocabulary, build_difference, changes, patched_build, with_changes
from .messages import Fields, encode

BY_GUID = (Weapon, Registration, Stack, Lying)
KINDS: tuple[type[Record], ...] = (Character, Shared, Weapon, Registration, Private, Stack, Lying)
MAX_ENTRIES = 64


class _Field:
    """Sent whole."""

    def __init__(self, name: str, wire_type: Any) -> None:
        self.name, self.decode = name, Decoder(wire_type).decode

    def difference(self, old: Any, new: Any, vocabulary: Vocabulary) -> object:
        return new

    def patched(self, old: Any, delta: Any, vocabulary: Vocabulary, catalog: Catalog) -> object:
        return delta


class _Table(_Field):
    """Only the entries that changed are sent; None removes one."""

    def difference(self, old: Any, new: Any, vocabulary: Vocabulary) -> object:
        return changes(old, new)

    def patched(self, old: Any, delta: Any, vocabulary: Vocabulary, catalog: Catalog) -> object:
        if len(table := with_changes(old, delta)) > MAX_ENTRIES:
            raise ValueError(f"more than {MAX_ENTRIES} entries in {self.name}")
        return table


class _Build(_Field):
    def __init__(self, name: str, kind: type[Build]) -> None:
        super().__init__(name, BuildDelta | None)
        self._kind = kind

    def difference(self, old: Any, new: Any, vocabulary: Vocabulary) -> object:
        return new and build_difference(old, new, vocabulary)

    def patched(self, old: Any, delta: Any, vocabulary: Vocabulary, catalog: Catalog) -> object:
        return delta and patched_build(self._kind, old, delta, vocabulary, catalog)


def _field(name: str, annotation: Any) -> _Field:
    if isinstance(kind := next(iter(get_args(annotation)), None), type) and issubclass(kind, Build):
        return _Build(name, kind)
    if get_origin(annotation) is dict:
        key, value = get_args(annotation)
        return _Table(name, dict[key, value | None])  # type: ignore[valid-type]
    return _Field(name, annotation)


_FIELDS = {kind: [_field(field.name, field.type) for field in fields(kind)] for kind in KINDS}


def difference(old: Record, new: Record, vocabulary: Vocabulary) -> Fields:
    changed = {}
    for index, (before, after) in enumerate(zip(astuple(old), astuple(new), strict=True)):
        if before is not after and not same(before, after):
            changed[index] = Raw(encode(_FIELDS[type(new)][index].difference(before, after, vocabulary)))
    return changed


def patched(old: Record, changed: Fields, vocabulary: Vocabulary, catalog: Catalog) -> Record:
    values = {}
    for index, raw in changed.items():
        field = _FIELDS[type(old)][index]
        values[field.name] = field.patched(getattr(old, field.name), field.decode(raw), vocabulary, catalog)
    return replace(old, **values)
