"""The difference between two records. One table of fields drives both writing and reading it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, get_args, get_origin

from msgspec import Meta, Raw
from msgspec.msgpack import Decoder
from msgspec.structs import astuple, fields, replace

from ..builds.build import WeaponBuild
from ..builds.rules.validation import validate_build
from ..content import Catalog, WeaponMaster, WeaponPart
from ..weapons.play.state import Character, Private, Record, Registration, Shared, Weapon
from ..weapons.play.values import MAX_PARTS_IN_PLAY, Count, Guid, Message, Real, same
from .messages import Fields, encode

KINDS: tuple[type[Record], ...] = (Character, Shared, Weapon, Registration, Private)
MAX_ENTRIES = 64

Word = Count | str
Words = tuple[Word, ...]
_BOUNDED = Meta(max_length=2 * MAX_PARTS_IN_PLAY)


class BuildDelta(Message, frozen=True):
    """Each slot path is a tuple of words. `guid` and `weapon` are None where they have not changed."""

    guid: Guid | None
    weapon: Word | None
    validated: bool
    fitted: Annotated[list[tuple[Words, Word]], _BOUNDED]
    """The entries that were added or changed."""
    removed: Annotated[list[Count], _BOUNDED]
    """By their place among the old build's parts, so that a part which takes many with it stays cheap."""
    slid: Annotated[list[tuple[Words, Real | None]], _BOUNDED]


class Vocabulary:
    """Numbers the names of weapons, parts and slots. Two machines with the same rules number them alike."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = sorted(set(names))
        self._numbers = {name: number for number, name in enumerate(self._names)}

    @classmethod
    def of(cls, catalog: Catalog) -> Vocabulary:
        ruled = [definition for definition in catalog if isinstance(definition, WeaponMaster | WeaponPart)]
        return cls(name for each in ruled for name in (each.id, *(slot.name for slot in each.slots)))

    def word(self, name: str) -> Word:
        return self._numbers.get(name, name)

    def name(self, word: Word) -> str:
        return word if isinstance(word, str) else self._names[word]

    def words(self, path: str) -> Words:
        return tuple(map(self.word, path.split("/")))

    def path(self, words: Words) -> str:
        return "/".join(map(self.name, words))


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
        return _changes(old, new)

    def patched(self, old: Any, delta: Any, vocabulary: Vocabulary, catalog: Catalog) -> object:
        if len(table := _changed(old, delta)) > MAX_ENTRIES:
            raise ValueError(f"more than {MAX_ENTRIES} entries in {self.name}")
        return table


class _Build(_Field):
    """Stats and the usable flag are not sent. Equal rules give exactly equal results, so each side computes them."""

    def difference(self, old: WeaponBuild | None, new: WeaponBuild | None, vocabulary: Vocabulary) -> object:
        if new is None:
            return None
        word, words = vocabulary.word, vocabulary.words
        parts = _changes(old.parts if old else {}, new.parts)
        positions = _changes(old.positions if old else {}, new.positions)
        return BuildDelta(
            None if old and old.guid == new.guid else new.guid,
            None if old and old.weapon == new.weapon else word(new.weapon),
            new.validated,
            [(words(path), word(name)) for path, name in parts.items() if name is not None],
            [place for place, path in enumerate(old.parts if old else ()) if path not in new.parts],
            [(words(path), metres) for path, metres in positions.items()],
        )

    def patched(
        self, old: WeaponBuild | None, delta: BuildDelta | None, vocabulary: Vocabulary, catalog: Catalog
    ) -> object:
        if delta is None:
            return None
        name, path = vocabulary.name, vocabulary.path
        paths = list(old.parts) if old else []
        parts = {path(words): name(word) for words, word in delta.fitted} | {paths[at]: None for at in delta.removed}
        build = WeaponBuild(
            name(delta.weapon) if delta.weapon is not None else old.weapon if old else "",
            _changed(old.parts if old else {}, parts),
            _changed(old.positions if old else {}, {path(words): metres for words, metres in delta.slid}),
            delta.guid or (old.guid if old else ""),
        )
        return validate_build(build, catalog, hints=False).build if delta.validated else build


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return changed | {key: None for key in old if key not in new}


def _changed(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**old, **changes}.items() if value is not None}


def _field(name: str, annotation: Any) -> _Field:
    if WeaponBuild in get_args(annotation):
        return _Build(name, BuildDelta | None)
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
