"""Which part is in which slot of which weapon or body, how each looks, and the game's data on it."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, NoReturn, Self, cast

from typing_extensions import TypeVar

from ..content import AttachmentDefinition, AttachmentError, Catalog, Problem
from ..content.definition import Named, name_of
from ..content.look import NO_LOOK, Look
from ..content.slots import MAX_SLIDE
from ..core.files import save_file
from ..core.frozen import EMPTY, FrozenDict, data_size, freeze_data, thaw
from ..core.names import clean_name
from ..core.problems import quoted
from ..core.tags import fold
from . import share_code, storage
from .paths import PartTable, child_path, parse_path, slot_name, sorted_by_path
from .rules.fitting import after_fitting
from .rules.resolve import PartRecord, resolve_build

T = TypeVar("T")
B = TypeVar("B", bound="Build", default=Any)

MAX_DATA_BYTES = 4 << 10
"""For one path, as compact JSON."""
MAX_BUILD_DATA_BYTES = 32 << 10
MAX_BUILD_LOOK_ENTRIES = 1024

Looks = Mapping[str, Look | Mapping[str, Any]]
Data = Mapping[str, Mapping[str, Any]]


class Build:
    """What a `WeaponBuild` and an `Outfit` share. Its `load` and `from_...` methods read either.

    An immutable value that names things and needs no catalog. Every edit returns a new build, with the same GUID.
    Two builds are equal when they describe the same thing, whatever their GUIDs and flags.
    """

    __slots__ = _FIELDS = ("root", "parts", "positions", "looks", "data", "guid", "validated", "usable", "_hash")

    kind: ClassVar[str]
    """The kind of its root: "weapon" or "body"."""
    root: str
    """The name of the weapon or the body, whose path is ""."""
    parts: PartTable
    """A read-only dictionary of part names by slot path, parents first."""
    positions: Mapping[str, float]
    """Metres along the rail, for the parts that were slid."""
    looks: Mapping[str, Look]
    """By path, as they were set. `look_at` adds what a path inherits."""
    data: Data
    """By path, the game's own values for that instance, such as durability. Read-only throughout."""
    guid: str
    """Identifies this instance. Edits keep it, and `with_guid` changes it."""
    validated: bool
    """Whether it has been validated. It is true only on the `build` of a report from `validate_build`."""
    usable: bool
    """Whether it passed validation. It is true only on the `build` of a report from `validate_build`."""
    _hash: int

    def __init__(
        self,
        root: str,
        parts: Mapping[str, str] | None = None,
        positions: Mapping[str, float] | None = None,
        guid: str | None = None,
        looks: Looks | None = None,
        data: Data | None = None,
    ) -> None:
        names = PartTable(self.kind, root, parts)
        slid = _by_path(positions, "positions", "a position", names, _clean_position)
        styled = _by_path(looks, "looks", "a look", names, _clean_look)
        own = _by_path(data, "data", "data", names, _clean_data)
        entries = sum(len(look.colors) + len(look.textures) + len(look.morphs) for look in styled.values())
        if entries > MAX_BUILD_LOOK_ENTRIES:
            raise AttachmentError(f"A build holds at most {MAX_BUILD_LOOK_ENTRIES:,} colours, textures and morphs.")
        if own and data_size(list(own.values())) > MAX_BUILD_DATA_BYTES:
            raise AttachmentError(f"A build holds at most {MAX_BUILD_DATA_BYTES:,} bytes of data, as JSON.")
        digest = hash((root, *names.values(), *slid.values(), *styled.values(), *own.values()))
        values = root, names, slid, styled, own, _clean_guid(guid), False, False, digest
        for field, value in zip(self._FIELDS, values, strict=True):
            object.__setattr__(self, field, value)

    def spelled(self, path: str) -> str:
        """A slot path in the letter case that this build uses for it, which is how its tables are keyed."""
        path, key = parse_path(path)
        paths = self.parts.paths
        if key in paths:
            return paths[key]
        return child_path(paths[key[:-1]], slot_name(path)) if key[:-1] in paths else path

    def part_at(self, path: str) -> str | None:
        """The name of the part at a slot path such as "handguard/under", or None if that slot is empty."""
        return self.parts.get(self.spelled(path))

    def look_at(self, path: str = "") -> Look:
        """The look in effect at a path: its own, on top of those of everything that it hangs on."""
        if not self.looks:
            return NO_LOOK
        key, look = parse_path(path)[1] if path else (), NO_LOOK
        for depth in range(len(key) + 1):
            if (above := self.parts.paths.get(key[:depth])) is not None:
                look |= self.looks.get(above, NO_LOOK)
        return look

    def records(self, catalog: Catalog) -> tuple[PartRecord, ...]:
        """Each installed part with its parent, socket and slot tag."""
        return resolve_build(self, catalog).parts

    def replace(self, **fields: Any) -> Self:
        """A copy with other `parts`, `positions`, `looks`, `data` or `guid`, each given whole."""
        own = {"parts": self.parts, "positions": self.positions, "looks": self.looks, "data": self.data}
        return type(self)(self.root, **{**own, "guid": self.guid, **fields})

    def with_part(self, path: str, part: Named | None, catalog: Catalog | None = None) -> Self:
        """Fit or replace a part, whether or not the rules allow it. A part that is replaced takes its look and data.

        None empties the slot.
        Given the catalog, children that no longer fit are dropped, the new part brings its defaults, and on a shared
        rail it slides to a free place.
        Without it nothing can be known to misfit, so every child stays, and one that misfits fails validation.
        """
        if part is None:
            return self.without_part(path)
        path, part = self.spelled(path), name_of(part)
        clean_name(part, f'The part in "{path}"')
        if catalog is None:
            return self.with_parts({**self.parts, path: part}, self.positions)
        return self.with_parts(*after_fitting(self, path, part, catalog))

    def with_parts(self, parts: Mapping[str, str], positions: Mapping[str, float]) -> Self:
        """Replace all parts and positions. A path keeps its look and data only if it keeps the same part."""
        if not (self.looks or self.data):
            return type(self)(self.root, parts, positions, self.guid)
        same = {"", *(path for path, name in self.parts.items() if fold(parts.get(path, "")) == fold(name))}
        return type(self)(self.root, parts, positions, self.guid, _only(self.looks, same), _only(self.data, same))

    def without_part(self, path: str) -> Self:
        """Remove a part and whatever hangs on it."""
        key = parse_path(path)[1]
        parts = {own: self.parts[own] for at, own in self.parts.paths.items() if at and at[: len(key)] != key}
        return self.with_parts(parts, _only(self.positions, parts))

    def with_position(self, path: str, metres: float | None) -> Self:
        """Slide a part along its rail, to the nearest 0.1 mm. None puts it back."""
        return self.replace(positions=_with(self.positions, self.spelled(path), metres))

    def with_look(self, path: str, look: Look | Mapping[str, Any] | None) -> Self:
        """Replace the look set at a path, where "" is the whole build. None removes it."""
        return self.replace(looks=_with(self.looks, path and self.spelled(path), look))

    def with_color(self, path: str, material: str, color: Sequence[float] | None) -> Self:
        """Dye one material at a path and beneath it, and keep the rest of the look. None undoes it."""
        return self._with_look_entry(path, "colors", material, color)

    def with_texture(self, path: str, material: str, definition: str | None) -> Self:
        """Give one material, or "*" for all, the texture of a definition's `material` fragment. None undoes it."""
        return self._with_look_entry(path, "textures", material, definition)

    def with_morph(self, path: str, morph: str, weight: float | None) -> Self:
        """Set one morph at a path and beneath it, and keep the rest of the look. None undoes it."""
        return self._with_look_entry(path, "morphs", morph, weight)

    def with_data(self, path: str, data: Mapping[str, Any] | None) -> Self:
        """Replace the game's data at a path, where "" is the root. None removes it."""
        return self.replace(data=_with(self.data, path and self.spelled(path), data))

    def with_guid(self, guid: str | None = None) -> Self:
        """Another instance of the same build, by default with a fresh GUID."""
        return self.replace(guid=guid)

    def to_dict(self) -> dict[str, Any]:
        """The build as plain data, to put in a saved game of your own."""
        looks = {path: look.to_dict() for path, look in self.looks.items()}
        optional = {"positions": dict(self.positions), "looks": looks, "data": thaw(self.data)}
        fields = {"format": storage.FORMAT, "guid": self.guid, self.kind: self.root, "parts": dict(self.parts)}
        return fields | {key: table for key, table in optional.items() if table}

    @classmethod
    def from_dict(cls, data: object) -> Self:
        """Make a build from what `to_dict` gave. Raises an `AttachmentError` that says what is wrong."""
        fields = storage.fields_of(data)
        found = Outfit if "body" in fields else WeaponBuild
        if not issubclass(found, cls):
            what, wanted = ("an outfit", "a weapon") if found is Outfit else ("a weapon", "an outfit")
            raise AttachmentError(f"This is {what}, not {wanted}.")
        return cast(Self, found(**fields))

    def to_json(self) -> str:
        """The build as the JSON text that `save` writes."""
        return storage.dump_json(self.to_dict())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Make a build from what `to_json` gave. Raises an `AttachmentError` that says what is wrong."""
        return cls.from_dict(storage.parse_json(text))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the build to a JSON file. Even after a crash, the file holds the old build or the new one."""
        save_file(path, self.to_json().encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote. Raises an `AttachmentError` that names the file and the fault."""
        try:
            with open(path, "rb") as file:
                return cls.from_json(file.read(storage.MAX_JSON_BYTES + 1))  # enough to see that it is too large
        except OSError as error:
            raise AttachmentError(Problem(f"Cannot read the file: {error.strerror}.", os.fspath(path))) from None
        except AttachmentError as error:
            raise AttachmentError(Problem(p.message, os.fspath(path)) for p in error.problems) from None

    def to_share_code(self) -> str:
        """A code that players can paste to each other: one word of letters and digits. It leaves out the GUID."""
        return share_code.encode(self.to_dict())

    @classmethod
    def from_share_code(cls, text: str) -> Self:
        """Make a build from the share code in `text`, which may be a whole chat message."""
        return cls.from_dict(share_code.decode(text))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Build) or self._hash != other._hash:
            return False
        same_parts = self.parts.placements == other.parts.placements and self.positions == other.positions
        return same_parts and self.looks == other.looks and self.data == other.data

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        positions = f", {self.positions}" if self.positions else ""
        rest = "".join(f", {key}={table}" for key, table in self.to_dict().items() if key in ("looks", "data"))
        return f"{type(self).__name__}({self.root!r}, {dict(self.parts)}{positions}{rest})"

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError("A build is immutable. Its with_... methods return a changed copy.")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.root, dict(self.parts), self.positions, self.guid, self.looks, self.data)

    def _with_look_entry(self, path: str, table: str, name: str, value: object) -> Self:
        """Set or remove one colour, texture or morph in the look at a path, and keep the rest of that look."""
        look = self.looks.get(path and self.spelled(path), NO_LOOK).to_dict()
        others = {other: old for other, old in look.get(table, {}).items() if fold(other) != fold(name)}
        look[table] = _with(others, name, value)
        return self.with_look(path, look if any(look.values()) else None)


class WeaponBuild(Build):
    """A weapon and the parts fitted to it: `WeaponBuild("Carbine", {"top": "Scope4x"})`. It is immutable."""

    __slots__ = ()
    kind = "weapon"

    def __init__(
        self,
        weapon: str,
        parts: Mapping[str, str] | None = None,
        positions: Mapping[str, float] | None = None,
        guid: str | None = None,
        looks: Looks | None = None,
        data: Data | None = None,
    ) -> None:
        super().__init__(weapon, parts, positions, guid, looks, data)

    @property
    def weapon(self) -> str:
        """The weapon's name."""
        return self.root


class Outfit(Build):
    """A body and what it wears: `Outfit("Human", {"torso": "Robe", "torso/clasp": "Ruby"})`. It is immutable."""

    __slots__ = ()
    kind = "body"

    def __init__(
        self,
        body: str,
        parts: Mapping[str, str] | None = None,
        positions: Mapping[str, float] | None = None,
        guid: str | None = None,
        looks: Looks | None = None,
        data: Data | None = None,
    ) -> None:
        super().__init__(body, parts, positions, guid, looks, data)

    @property
    def body(self) -> str:
        """The body's name."""
        return self.root


BUILDS: dict[str, type[Build]] = {"weapon": WeaponBuild, "body": Outfit}
"""The class of build for each kind of root definition."""


def bare_build(root: AttachmentDefinition) -> Build:
    """The build of a weapon or a body with every slot empty."""
    return BUILDS[root.kind](root.id)


def marked_validated(build: B, usable: bool) -> B:
    """A copy of the build with its `validated` and `usable` flags set."""
    copy, flags = object.__new__(type(build)), {"validated": True, "usable": usable}
    for name in Build.__slots__:
        object.__setattr__(copy, name, flags[name] if name in flags else getattr(build, name))
    return copy


def _only(table: Mapping[str, T], paths: Collection[str]) -> dict[str, T]:
    """The entries of a table that are at these paths."""
    return {path: value for path, value in table.items() if path in paths}


def _with(table: Mapping[str, Any], key: str, value: object) -> dict[str, Any]:
    """A copy of a table with one entry set, or removed if the value is None."""
    return {other: each for other, each in {**table, key: value}.items() if each is not None}


def _by_path(
    table: Mapping[str, Any] | None,
    what: str,
    one: str,
    parts: PartTable,
    clean: Callable[[Any, str], T | None],
) -> Mapping[str, T]:
    """Check a table of positions, looks or data, and key it by the paths as the build spells them.

    `what` names the table in errors, and `one` a single entry. `clean` checks a value, and returns None to drop it.
    """
    if table is None or table is EMPTY:
        return EMPTY
    cleaned = {}
    for key, (path, value) in sorted_by_path(table, what, with_root=what != "positions"):
        if key not in parts.paths:
            raise AttachmentError(f'"{path}" has {one} but holds no part.')
        if (value := clean(value, path)) is not None:
            cleaned[parts.paths[key]] = value
    return FrozenDict(cleaned) if cleaned else EMPTY


def _clean_position(metres: object, path: str) -> float:
    if isinstance(metres, bool) or not isinstance(metres, int | float) or not -MAX_SLIDE <= metres <= MAX_SLIDE:
        raise AttachmentError(f'The position of "{path}" must be a number of metres, not {quoted(metres)}.')
    return round(float(metres), 4) + 0.0


def _clean_look(look: object, path: str) -> Look | None:
    try:
        return (look if isinstance(look, Look) else Look.from_dict(look)) or None
    except AttachmentError as error:
        raise AttachmentError(f'The look of "{path}": {error}') from None


def _clean_data(data: object, path: str) -> Mapping[str, Any] | None:
    try:
        return freeze_data(data, MAX_DATA_BYTES) or None
    except ValueError as error:
        raise AttachmentError(f'The data of "{path}": {error}.') from None


def _clean_guid(guid: object) -> str:
    try:
        return (uuid.uuid4() if guid is None else uuid.UUID(str(guid))).hex
    except ValueError:
        raise AttachmentError(f"A GUID is 32 hexadecimal digits, not {quoted(guid)}.") from None
