"""`imported.json`: the record of what earlier imports put in a pack, so that the next keeps the user's edits."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path

import msgspec

from ...assets.sources import digest
from ...content import AttachmentError, Problem
from ...core.files import is_inside, save_file
from ...core.tags import fold
from ..files import safe_name

MODELS = "models"
_FILE = "imported.json"


class ImportedEntry(msgspec.Struct, omit_defaults=True):
    """A definition that an import wrote."""

    name: str
    entries: list[str] = []
    """The slots, accepted tags and animations that a body was given."""


class Ledger(msgspec.Struct):
    """The contents of `imported.json`. Paths are relative to the pack."""

    sources: dict[str, str] = {}
    """For each folder in `models/`, the folder that it was last copied from. Version 0.2.0 did not note this."""
    files: dict[str, str] = {}
    """The digest of each copy, as it was made."""
    models: list[str] = []
    rigs: dict[str, str] = {}
    """For each character's or animation's file, the name of its rig family."""
    definitions: dict[str, ImportedEntry] = {}
    """By `Draft.key`."""
    unwritten: dict[str, str] = {}
    """The text of new definitions, until all are on disk. The run after an interrupted one writes the rest."""

    @classmethod
    def load(cls, pack: Path) -> Ledger:
        try:
            if not (pack / _FILE).exists():
                return cls()
            ledger = msgspec.json.decode((pack / _FILE).read_text("utf-8-sig"), type=cls)
            strays = [name for name in ledger.sources if name != safe_name(name)]
            strays += [path for path in ledger.unwritten if not _is_definition(pack / path, pack)]
            if strays:
                raise ValueError(f'"{strays[0]}" is not a place that `import` writes to')
        except (OSError, ValueError) as error:
            cause = f"cannot read this record of earlier imports: {error}. Restore it, or import into a new pack."
            raise AttachmentError(Problem(cause, str(pack / _FILE))) from None
        return ledger

    def save(self, pack: Path) -> None:
        save_file(pack / _FILE, msgspec.json.format(msgspec.json.encode(self), indent=1))


def _is_definition(file: Path, pack: Path) -> bool:
    return file.suffix == ".toml" and is_inside(file, pack.resolve())


def relative_source(source: Path, pack: Path) -> str:
    """A source folder's path relative to the pack, so that it stays right in another checkout."""
    return Path(os.path.relpath(source, pack) if source.drive == pack.drive else source).as_posix()


def copy_folder_of(source: Path, models: Sequence[Path], pack: Path, ledger: Ledger) -> str:
    """The name of the folder in `models/` for a source's copies: the one that it had, or else an unused one.

    Folders may share a name, as each kit's "OBJ format" does.
    In doubt a source is new, since a duplicate can be deleted and an overwritten file is gone.
    """
    copies: defaultdict[str, dict[str, str]] = defaultdict(dict, {home: {} for home in ledger.sources})
    for path, was in ledger.files.items():
        top, _, rest = path.partition("/")
        home, _, file = rest.partition("/")
        if top == MODELS and file and home == safe_name(home):
            copies[home][file] = was
    imported, offered = set(ledger.models), {model.relative_to(source).as_posix() for model in models}
    place = relative_source(source, pack)

    @cache
    def now(file: str) -> str | None:
        try:
            return digest((source / file).read_bytes()) if (source / file).is_file() else None
        except OSError:
            return None

    matches: dict[str, int] = {}
    for home, files in copies.items():
        earlier = {file for file in files if f"{MODELS}/{home}/{file}" in imported}
        unchanged = {file for file in earlier & offered if now(file) == files[file]}
        overwrites = any(now(file) not in (None, was) for file, was in files.items())
        most_remain = 2 * len(earlier & offered) > len(earlier)
        if ledger.sources.get(home) == place:  # unless another kit has been unzipped there
            same = most_remain or not overwrites
        elif home in ledger.sources:  # moved or copied, if that is all that happened
            same = bool(unchanged) and not overwrites and (most_remain or unchanged == offered)
        else:  # only its files can tell
            same = bool(unchanged) and (not overwrites or (most_remain and 2 * len(unchanged) >= len(earlier)))
        if same:
            matches[home] = len(unchanged)
    if matches:
        return max(matches, key=lambda home: (ledger.sources.get(home) == place and matches[home] > 0, matches[home]))
    taken = {fold(name) for name in (*copies, *(each.name for each in pack.glob(f"{MODELS}/*")))}
    longer = safe_name(f"{source.parent.name} {source.name}")
    names = chain((safe_name(source.name), longer), (f"{longer[:40]} {number}" for number in count(2)))
    return next(name for name in names if fold(name) not in taken)
