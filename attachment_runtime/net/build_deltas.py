"""The difference between two builds, in a few bytes.

Stats and the usable flag are not sent. Equal rules give exactly equal results, so each side computes them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from msgspec import Meta, field
from msgspec.structs import astuple

from ..builds.build import Build
from ..builds.rules.validation import validate_build
from ..content import Catalog
from ..content.generated_body import GENERATED_BODY
from ..core.frozen import thaw
from ..weapons.play.item import NO_GUID, members
from ..weapons.play.values import MAX_LOOK_ENTRIES_IN_PLAY, MAX_PARTS_IN_PLAY, Count, Guid, Integer, Message, Real

Word = Count | str
Words = tuple[Word, ...]
_BOUNDED = Meta(max_length=2 * MAX_PARTS_IN_PLAY)
_TABLES = ("colors", "textures", "morphs")
_STEPS = 1_000_000
"""A look keeps six decimals of numbers up to 8, so each fits three bytes exactly."""


class BuildDelta(Message, frozen=True):
    """What changed in a build. A slot path is a tuple of words, or an index among the build's parts.

    A field at its default has not changed. The commonest come first, since defaults at the end take no bytes.
    """

    fitted: Annotated[list[tuple[Words, Word]], _BOUNDED] = field(default_factory=list)
    """The entries that were added or changed. Each loses the look and the data that were at its path."""
    styled: Annotated[
        list[tuple[Count, Count, Word, bytes | Integer | None]], Meta(max_length=2 * MAX_LOOK_ENTRIES_IN_PLAY)
    ] = field(default_factory=list)
    """The member, the table, the name or its place in the old table, and the value."""
    removed: Annotated[list[Count], _BOUNDED] = field(default_factory=list)
    """By their place among the old build's parts, so that a part which takes many with it stays cheap."""
    slid: Annotated[list[tuple[Words, Real | None]], _BOUNDED] = field(default_factory=list)
    data: Annotated[list[tuple[Count, dict[str, Any] | None]], _BOUNDED] = field(default_factory=list)
    validated: bool | None = None
    root: Word | None = None
    guid: Guid | None = None


class Vocabulary:
    """Numbers the names of definitions and slots. Two machines with the same rules number them alike."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = sorted(set(names))
        self._numbers = {name: number for number, name in enumerate(self._names)}

    @classmethod
    def of(cls, catalog: Catalog) -> Vocabulary:
        definitions = (*catalog, catalog[GENERATED_BODY])
        return cls(name for each in definitions for name in (each.id, *(slot.name for slot in each.slots)))

    def word(self, name: str) -> Word:
        return self._numbers.get(name, name)

    def name(self, word: Word) -> str:
        return word if isinstance(word, str) else self._names[word]

    def words(self, path: str) -> Words:
        return tuple(map(self.word, path.split("/")))

    def path(self, words: Words) -> str:
        return "/".join(map(self.name, words))


def build_difference(old: Build | None, new: Build, vocabulary: Vocabulary) -> list[object]:
    """The fields of a `BuildDelta`, without the defaults at the end."""
    word, words = vocabulary.word, vocabulary.words
    parts = changes(old.parts if old else {}, new.parts)
    positions = changes(old.positions if old else {}, new.positions) if new.positions or (old and old.positions) else {}
    looks, data = _kept(old, parts)
    styled, data_changes = [], []
    for place, path in enumerate(members(new)) if looks or data or new.looks or new.data else ():
        if looks.get(path) != new.looks.get(path):
            styled += [(place, *entry) for entry in _look_changes(looks.get(path), new.looks.get(path), vocabulary)]
        if data.get(path) != new.data.get(path):
            data_changes.append((place, thaw(new.data.get(path))))
    delta = BuildDelta(
        [(words(path), word(name)) for path, name in parts.items() if name is not None],
        styled,
        [place for place, path in enumerate(old.parts if old else ()) if path not in new.parts],
        [(words(path), metres) for path, metres in positions.items()],
        data_changes,
        None if new.validated == bool(old and old.validated) else new.validated,
        None if old and old.root == new.root else word(new.root),
        None if new.guid == (old.guid if old else NO_GUID) else new.guid,
    )
    fields = list(astuple(delta))
    while fields and fields[-1] in (None, []):
        fields.pop()
    return fields


def patched_build(
    kind: type[Build], old: Build | None, delta: BuildDelta, vocabulary: Vocabulary, catalog: Catalog
) -> Build:
    """A build with a delta applied. If the sender's was validated, so is this."""
    name, path = vocabulary.name, vocabulary.path
    paths = list(old.parts) if old else []
    parts = {path(words): name(word) for words, word in delta.fitted} | {paths[at]: None for at in delta.removed}
    looks, data = _kept(old, parts)
    build = kind(
        name(delta.root) if delta.root is not None else old.root if old else "",
        with_changes(old.parts if old else {}, parts),
        with_changes(old.positions if old else {}, {path(words): metres for words, metres in delta.slid}),
        delta.guid or (old.guid if old else NO_GUID),
        looks,
        data,
    )
    if delta.styled or delta.data:
        paths, tables = list(members(build)), {at: look.to_dict() for at, look in looks.items()}
        for place, number, key, value in delta.styled:
            at, table = paths[place], _TABLES[number]
            key = key if isinstance(key, str) else list(getattr(looks[at], table))[key]
            entries = tables.setdefault(at, {}).setdefault(table, {})
            entries.pop(key) if value is None else entries.update({key: _unpacked(table, value, vocabulary)})
        build = build.replace(looks=tables, data=with_changes(data, {paths[at]: each for at, each in delta.data}))
    validated = bool(old and old.validated) if delta.validated is None else delta.validated
    return validate_build(build, catalog, hints=False).build if validated else build


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that differ, with None for those that are gone."""
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return changed | {key: None for key in old if key not in new}


def with_changes(old: Mapping[str, Any], changed: Mapping[str, Any]) -> dict[str, Any]:
    """A table with what `changes` gave applied to it."""
    return {key: value for key, value in {**old, **changed}.items() if value is not None}


def _kept(old: Build | None, changed: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The looks and the data at the paths whose parts have not changed."""
    if old is None or not (old.looks or old.data):
        return {}, {}
    looks, data = ({at: each for at, each in table.items() if at not in changed} for table in (old.looks, old.data))
    return looks, data


def _look_changes(old: object, new: object, vocabulary: Vocabulary) -> Iterator[tuple[int, Word, Any]]:
    for number, table in enumerate(_TABLES):
        before = getattr(old, table, {})
        places = {key: place for place, key in enumerate(before)}
        for key, value in changes(before, getattr(new, table, {})).items():
            yield number, places.get(key, key), None if value is None else _packed(table, value, vocabulary)


def _packed(table: str, value: Any, vocabulary: Vocabulary) -> object:
    if table == "colors":
        return b"".join(round(channel * _STEPS).to_bytes(3) for channel in value)
    if table == "textures":
        return word.encode() if isinstance(word := vocabulary.word(value), str) else word
    return round(value * _STEPS)


def _unpacked(table: str, value: bytes | int, vocabulary: Vocabulary) -> object:
    if table == "textures":
        return value.decode() if isinstance(value, bytes) else vocabulary.name(value)
    if isinstance(value, bytes):
        return [int.from_bytes(value[at : at + 3]) / _STEPS for at in range(0, len(value), 3)]
    return value / _STEPS
