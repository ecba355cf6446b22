"""How one instance differs in appearance from its model files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeVar

from ..core.frozen import EMPTY, FrozenDict, thaw
from ..core.names import clean_name
from ..core.problems import AttachmentError, quoted, suggest
from ..core.tags import fold

T = TypeVar("T")

ALL_MATERIALS = "*"
MAX_LOOK_ENTRIES = 256
MAX_LOOK_VALUE = 8
"""Up to here, a value rounded to six decimals comes through a 32-bit float unchanged."""

_KEYS = ("colors", "textures", "morphs")


@dataclass(frozen=True, slots=True)
class Look:
    """Colours, textures and morph values for one instance: `Look(colors={"Cloth": (1, 0, 0)})`.

    It is immutable and hashable. Names match in any letter case, and numbers are kept to six decimals.
    """

    colors: Mapping[str, Sequence[float]] = EMPTY
    """By material name: linear red, green, blue and optional alpha, which replace its base colour factor."""
    textures: Mapping[str, str] = EMPTY
    """By material name, or "*" for all: the name of a definition that has a `material` fragment with a texture."""
    morphs: Mapping[str, float] = EMPTY
    """By morph target name: its weight."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "colors", _table(self.colors, "colors", _color))
        object.__setattr__(self, "textures", _table(self.textures, "textures", _texture))
        object.__setattr__(self, "morphs", _table(self.morphs, "morphs", _morph))

    def __bool__(self) -> bool:
        return bool(self.colors or self.textures or self.morphs)

    def __or__(self, other: Look) -> Look:
        """This look with `other` on top of it. A "*" texture in `other` covers every texture of this one."""
        if not (self and other):
            return self or other
        textures = other.textures if ALL_MATERIALS in other.textures else _merged(self.textures, other.textures)
        look = object.__new__(Look)  # both are checked, and together they may pass the limit on one
        tables = _merged(self.colors, other.colors), textures, _merged(self.morphs, other.morphs)
        for key, table in zip(_KEYS, tables, strict=True):
            object.__setattr__(look, key, table)
        return look

    def to_dict(self) -> dict[str, Any]:
        """The look as plain data, in the form that a build's JSON has."""
        return {key: thaw(table) for key in _KEYS if (table := getattr(self, key))}

    @classmethod
    def from_dict(cls, data: object) -> Look:
        """Make a look from what `to_dict` gave. Raises an `AttachmentError` that says what is wrong."""
        if not isinstance(data, Mapping):
            raise AttachmentError(f'A look is a table such as {{"colors": {{"Skin": [1, 0, 0]}}}}, not {quoted(data)}.')
        for key in data:
            if fold(str(key)) not in _KEYS:
                raise AttachmentError(f"A look has no key {quoted(key)}." + suggest(str(key), _KEYS, "Its keys"))
        return cls(**{fold(key): table for key, table in data.items()})


def _table(table: object, what: str, clean: Callable[[Any, str], T]) -> Mapping[str, T]:
    if not isinstance(table, Mapping):
        raise AttachmentError(f'"{what}" must be a table keyed by name, not {quoted(table)}.')
    if len(table) > MAX_LOOK_ENTRIES:
        raise AttachmentError(f"A look holds at most {MAX_LOOK_ENTRIES} {what}.")
    cleaned = {clean_name(name, f'A key of "{what}"'): clean(value, name) for name, value in table.items()}
    if len(set(map(fold, cleaned))) < len(cleaned):
        raise AttachmentError(f'Two names in "{what}" differ only in letter case. Keep one.')
    return FrozenDict(sorted(cleaned.items())) if cleaned else EMPTY


def _is_number(value: Any, low: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not value < low and value <= MAX_LOOK_VALUE


def _color(color: Any, material: str) -> tuple[float, ...]:
    sized = hasattr(color, "__len__") and not isinstance(color, Mapping | bytes) and len(color) in (3, 4)
    if not (sized and all(_is_number(value, 0) for value in color)):
        wanted = f"linear red, green, blue and optional alpha, where 1 is full and {MAX_LOOK_VALUE} the most"
        raise AttachmentError(f'The colour of "{material}" must be {wanted}, not {quoted(color)}.')
    return tuple(round(float(value), 6) + 0.0 for value in color)


def _texture(name: object, material: str) -> str:
    return clean_name(name, f'The texture of "{material}"')


def _morph(weight: Any, morph: str) -> float:
    if not _is_number(weight, -MAX_LOOK_VALUE):
        raise AttachmentError(f'The morph "{morph}" must be a number within ±{MAX_LOOK_VALUE}, not {quoted(weight)}.')
    return round(float(weight), 6) + 0.0


def _merged(below: Mapping[str, T], above: Mapping[str, T]) -> Mapping[str, T]:
    covered = set(map(fold, above))
    return FrozenDict(sorted([*(item for item in below.items() if fold(item[0]) not in covered), *above.items()]))


NO_LOOK = Look()
