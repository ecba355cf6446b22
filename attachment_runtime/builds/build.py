"""Which part is in which slot of which weapon."""

from __future__ import annotations

import os
import uuid
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NoReturn

from ..content import AttachmentError, Catalog, Problem
from ..content.weapon_definitions import MAX_SLIDE
from ..core.files import save_file
from . import share_code, storage
from .paths import MAX_PARTS, PathKey, child_path, clean_name, parse_path, quoted, slot_name
from .rules.fitting import after_fitting
from .rules.index import PlacementKey
from .rules.resolve import PartRecord, resolve_build


class WeaponBuild:
    """An immutable value that names things and needs no catalog. Every edit returns a new build, with the same GUID.

    Two builds are equal when they describe the same weapon, whatever their GUIDs and flags.
    """

    __slots__ = ("_hash", "_paths", "guid", "parts", "placements", "positions", "usable", "validated", "weapon")

    weapon: str
    parts: Mapping[str, str]
    """Part names by slot path, parents first."""
    positions: Mapping[str, float]
    """Metres along the rail, for the parts that were slid."""
    guid: str
    validated: bool
    """Like `usable`, true only on the `build` of a report from `validate_build`."""
    usable: bool
    placements: tuple[tuple[str, PlacementKey], ...]
    """For the rules: the weapon and each part, as (path, (parent's name, folded slot name, name))."""
    _hash: int
    _paths: dict[PathKey, str]

    def __init__(
        self,
        weapon: str,
        parts: Mapping[str, str] | None = None,
        positions: Mapping[str, float] | None = None,
        guid: str | None = None,
    ) -> None:
        paths: dict[PathKey, str] = {(): ""}
        names = {"": clean_name(weapon, "The weapon")}
        placements: list[tuple[str, PlacementKey]] = [("", ("", "", weapon))]
        for key, (path, name) in _by_key(parts, "parts"):
            parent = paths.get(key[:-1])
            paths[key] = path = path if parent is None else child_path(parent, slot_name(path))
            names[path] = clean_name(name, f'The part in "{path}"')
            placements.append((path, (None if parent is None else names[parent], key[-1], name)))
        del names[""]
        slid = {}
        for key, (path, metres) in _by_key(positions, "positions"):
            if key not in paths:
                raise AttachmentError(f'"{path}" has a position but holds no part.')
            slid[paths[key]] = _clean_position(metres, path)
        self._set(weapon=weapon, parts=MappingProxyType(names), positions=MappingProxyType(slid), _paths=paths)
        self._set(placements=tuple(placements), guid=_clean_guid(guid), validated=False, usable=False)
        self._set(_hash=hash((weapon, *names.values(), *slid.values())))

    def spelled(self, path: str) -> str:
        """A slot path in the letter case that this build uses for it."""
        path, key = parse_path(path)
        if key in self._paths:
            return self._paths[key]
        return child_path(self._paths[key[:-1]], slot_name(path)) if key[:-1] in self._paths else path

    def part_at(self, path: str) -> str | None:
        return self.parts.get(self.spelled(path))

    def records(self, catalog: Catalog) -> tuple[PartRecord, ...]:
        """Each installed part with its parent, socket and slot tag."""
        return resolve_build(self, catalog).parts

    def with_part(self, path: str, part: str, catalog: Catalog | None = None) -> WeaponBuild:
        """Fit or replace a part, whether or not the rules allow it.

        Given the catalog, children that no longer fit are dropped and the new part brings its defaults.
        Without it nothing can be known to misfit, so every child stays, and one that misfits fails validation.
        """
        path = self.spelled(path)
        clean_name(part, f'The part in "{path}"')
        if catalog is None:
            return WeaponBuild(self.weapon, {**self.parts, path: part}, self.positions, self.guid)
        return WeaponBuild(self.weapon, *after_fitting(self, path, part, catalog), self.guid)

    def without_part(self, path: str) -> WeaponBuild:
        """Remove a part and whatever hangs on it."""
        key = parse_path(path)[1]
        parts = {own: self.parts[own] for at, own in self._paths.items() if at and at[: len(key)] != key}
        positions = {own: metres for own, metres in self.positions.items() if own in parts}
        return WeaponBuild(self.weapon, parts, positions, self.guid)

    def with_position(self, path: str, metres: float | None) -> WeaponBuild:
        """Slide a part along its rail, to the nearest 0.1 mm. None puts it back."""
        path = self.spelled(path)
        positions = {other: position for other, position in self.positions.items() if other != path}
        if metres is not None:
            positions[path] = metres
        return WeaponBuild(self.weapon, self.parts, positions, self.guid)

    def with_guid(self, guid: str | None = None) -> WeaponBuild:
        """Another instance of the same weapon, by default with a fresh GUID."""
        return WeaponBuild(self.weapon, self.parts, self.positions, guid)

    def to_dict(self) -> dict[str, Any]:
        data = {"format": storage.FORMAT, "guid": self.guid, "weapon": self.weapon, "parts": dict(self.parts)}
        return {**data, "positions": dict(self.positions)} if self.positions else data

    @classmethod
    def from_dict(cls, data: object) -> WeaponBuild:
        return cls(**storage.fields_of(data))

    def to_json(self) -> str:
        return storage.dump_json(self.to_dict())

    @classmethod
    def from_json(cls, text: str | bytes) -> WeaponBuild:
        return cls.from_dict(storage.parse_json(text))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON. Whatever happens meanwhile, the file holds the old build or the new one."""
        save_file(path, self.to_json().encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> WeaponBuild:
        try:
            return cls.from_json(storage.read_bounded(path))
        except AttachmentError as error:
            raise AttachmentError(Problem(p.message, os.fspath(path)) for p in error.problems) from None

    def to_share_code(self) -> str:
        """One word of letters and digits, without the GUID."""
        return share_code.encode(self.weapon, self.parts, self.positions)

    @classmethod
    def from_share_code(cls, text: str) -> WeaponBuild:
        """Read the code in `text`, which may be a whole chat message."""
        return cls(*share_code.decode(text))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, WeaponBuild) or self._hash != other._hash:
            return False
        return self.placements == other.placements and self.positions == other.positions

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        positions = f", {dict(self.positions)}" if self.positions else ""
        return f"WeaponBuild({self.weapon!r}, {dict(self.parts)}{positions})"

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError("A build is immutable. Its with_... methods return a changed copy.")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[object, ...]:
        return WeaponBuild, (self.weapon, dict(self.parts), dict(self.positions), self.guid)

    def _set(self, **fields: object) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)


def flagged(build: WeaponBuild, usable: bool) -> WeaponBuild:
    """A copy that has been through validation."""
    copy, flags = object.__new__(WeaponBuild), {"validated": True, "usable": usable}
    for name in build.__slots__:
        object.__setattr__(copy, name, flags[name] if name in flags else getattr(build, name))
    return copy


def _by_key(table: Mapping[str, Any] | None, what: str) -> list[tuple[PathKey, tuple[str, Any]]]:
    if table is None:
        return []
    if not isinstance(table, Mapping):
        raise AttachmentError(f'"{what}" must be a table keyed by slot path, not {quoted(table)}.')
    if len(table) > MAX_PARTS:
        raise AttachmentError(f"A build holds at most {MAX_PARTS} parts.")
    entries: dict[PathKey, tuple[str, Any]] = {}
    for written, value in table.items():
        path, key = parse_path(written)
        if key in entries:
            raise AttachmentError(f'"{entries[key][0]}" and "{written}" are the same slot. Keep one.')
        entries[key] = path, value
    return sorted(entries.items())


def _clean_position(metres: object, path: str) -> float:
    if isinstance(metres, bool) or not isinstance(metres, int | float) or not -MAX_SLIDE <= metres <= MAX_SLIDE:
        raise AttachmentError(f'The position of "{path}" must be a number of metres, not {quoted(metres)}.')
    return round(float(metres), 4) + 0.0


def _clean_guid(guid: object) -> str:
    try:
        return (uuid.uuid4() if guid is None else uuid.UUID(str(guid))).hex
    except ValueError:
        raise AttachmentError(f"A GUID is 32 hexadecimal digits, not {quoted(guid)}.") from None
