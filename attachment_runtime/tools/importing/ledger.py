"""`imported.json`: the record of what earlier imports put in a pack, so that the next keeps the user's edits."""

from __future__ import annotations

from pathlib import Path

import msgspec

from ...content import AttachmentError, Problem
from ...core.files import is_inside, save_file
from ..files import safe_name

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
