"""The difference between two records. One table of fields drives both writing and reading it."""

from __future__ import annotations

from typing import Any, get_args, get_origin

from msgspec import Raw
from msgspec.msgpack import Decoder
from msgspec.structs import astuple, fields, replace

from ..builds.build import Build
from ..content import Catalog
from ..weapons.play.state import KINDS, StateRecord
from ..weapons.play.values import same
from .build_deltas import BuildDelta, Vocabulary, build_difference, changes, patched_build, with_changes
from .messages import Fields, encode

MAX_ENTRIES = 64


class _RecordField:
    """How one field of a record travels: a build as a `BuildDelta`, a dict as its changed entries, and others whole."""

    def __init__(self, name: str, annotation: Any) -> None:
        first, *rest = get_args(annotation) or [None]
        self._build = first if isinstance(first, type) and issubclass(first, Build) else None
        self._is_table = get_origin(annotation) is dict
        if self._is_table:
            annotation = dict[first, rest[0] | None]  # type: ignore[valid-type]
        self.name, self._decode = name, Decoder(BuildDelta | None if self._build else annotation).decode

    def difference(self, old: Any, new: Any, vocabulary: Vocabulary) -> object:
        if self._build:
            return new and build_difference(old, new, vocabulary)
        return changes(old, new) if self._is_table else new

    def patched(self, old: Any, raw: Raw, vocabulary: Vocabulary, catalog: Catalog) -> object:
        value: Any = self._decode(raw)
        if self._build:
            return value and patched_build(self._build, old, value, vocabulary, catalog)
        if self._is_table and len(value := with_changes(old, value)) > MAX_ENTRIES:
            raise ValueError(f"more than {MAX_ENTRIES} entries in {self.name}")
        return value


_FIELDS = {kind: [_RecordField(field.name, field.type) for field in fields(kind)] for kind in KINDS}


def difference(old: StateRecord, new: StateRecord, vocabulary: Vocabulary) -> Fields:
    """The fields that differ between two records, encoded, by their number."""
    changed = {}
    for index, (before, after) in enumerate(zip(astuple(old), astuple(new), strict=True)):
        if before is not after and not same(before, after):
            changed[index] = Raw(encode(_FIELDS[type(new)][index].difference(before, after, vocabulary)))
    return changed


def patched(old: StateRecord, changed: Fields, vocabulary: Vocabulary, catalog: Catalog) -> StateRecord:
    """A record with the changes that `difference` gave."""
    values = {}
    for index, raw in changed.items():
        field = _FIELDS[type(old)][index]
        values[field.name] = field.patched(getattr(old, field.name), raw, vocabulary, catalog)
    return replace(old, **values)
