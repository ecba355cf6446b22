"""Writes what is new into a pack. Whatever an earlier import wrote is the user's to edit, move or delete."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...assets.sources import digest
from ...content import Problem
from ...content.pack_files import PackFiles
from ...core.files import save_file
from ...core.problems import printable
from ...core.tags import fold
from ..files import remove_drafts, safe_name
from ..schemas import SCHEMAS, pack_scaffold
from .draft import Draft
from .ledger import MODELS, ImportedEntry, Ledger, copy_folder_of, relative_source


class PackWriter:
    """Imports one source folder. It is safe to kill at any point: the ledger notes each step before it is taken."""

    def __init__(self, pack: Path, source: Path, models: Sequence[Path]) -> None:
        self._pack, self._source, root = pack, source, pack.resolve()
        self.warnings: list[Problem] = []
        self.ledger = Ledger.load(pack)
        remove_drafts(pack)
        if self.ledger.unwritten:
            self._write_definitions()
        files = PackFiles(pack).toml_files if pack.is_dir() else []
        self._taken = {fold(Path(file).stem): pack / file for file in files}
        self._copied: dict[str, bool] = {}
        self._in_place = source.is_relative_to(root)
        home = source if self._in_place else root / MODELS / copy_folder_of(source, models, root, self.ledger)
        self._home = home.relative_to(root)
        self._place = relative_source(source, root)

    def path_of(self, file: Path) -> str:
        """Where in the pack a file of the source goes."""
        return (self._home / file.relative_to(self._source)).as_posix()

    def copy(self, source: Path) -> bool:
        """Copy a file into the pack, or update the copy unless the user edited it.

        Returns whether the two now match.
        """
        if self._in_place:
            return True
        if not self._copied and self.ledger.sources.get(self._home.name) != self._place:
            self.ledger.sources[self._home.name] = self._place
            self.ledger.save(self._pack)
        if (path := self.path_of(source)) not in self._copied:
            data, copy = source.read_bytes(), self._pack / path
            new, offered = digest(data), self.ledger.files.get(path)
            present = digest(copy.read_bytes()) if copy.is_file() else None
            if present == offered != new:
                save_file(copy, data)
                present = new
            elif present and new not in (present, offered):
                self._warn(f"this was edited, so it was not replaced by {source}.", copy)
            self.ledger.files[path], self._copied[path] = new, present == new
        return self._copied[path]

    def write(self, drafts: list[Draft]) -> tuple[list[Draft], list[Draft]]:
        """Write the drafts. Returns those that are new, and the bodies that gained a slot or an animation."""
        known = self.ledger.definitions
        new = [draft for draft in drafts if draft.key not in known]
        old = [draft for draft in drafts if draft.key in known]
        for draft in old:
            draft.name = known[draft.key].name
        for file, data in pack_scaffold(self._pack, "pack" in self._taken).items():
            save_file(file, data)
        taken = {"pack", *self._taken, *(fold(each.name) for each in known.values())}
        numbers: dict[str, Iterator[int]] = {}
        for draft in new:
            name = draft.name = safe_name(draft.name)
            while fold(draft.name) in taken:
                draft.name = f"{name}_{next(numbers.setdefault(fold(name), count(2)))}"
            taken.add(fold(draft.name))
        present = {*self._taken, *(fold(draft.name) for draft in new)}
        for draft in new:
            document = _resolved(draft.document, draft.folder, present)
            head = f"#:schema ../{SCHEMAS}/definition.schema.json\n# Guessed as {draft.guess.value}: "
            text = f"{head}{printable(draft.guess.reason)}.\n{tomlkit.dumps(document)}"
            self.ledger.unwritten[f"{draft.folder}/{draft.name}.toml"] = text
            known[draft.key] = ImportedEntry(draft.name, _entries(draft))
        self.ledger.save(self._pack)
        self._write_definitions()
        extended = [draft for draft in old if self._extend(draft, present)]  # doing so twice changes nothing
        self.ledger.save(self._pack)
        return new, extended

    def _write_definitions(self) -> None:
        for path, text in self.ledger.unwritten.items():
            if not os.path.lexists(self._pack / path):
                save_file(self._pack / path, text.encode())
        self.ledger.unwritten = {}
        self.ledger.save(self._pack)

    def _extend(self, draft: Draft, present: set[str]) -> bool:
        """Add a body's new slots, tags and animations to its existing file. Returns whether there were any."""
        offered, file = self.ledger.definitions[draft.key], self._taken.get(fold(draft.name))
        added = set(_entries(draft)) - set(offered.entries)
        if not added or file is None:
            return False
        wanted = _resolved(draft.document, Path(os.path.relpath(file.parent, self._pack)).as_posix(), present)
        try:
            document: Any = tomlkit.parse(file.read_bytes().decode("utf-8-sig"))
            slots = {fold(slot["name"]): slot for slot in document.get("slots", ())}
            for slot in wanted["slots"]:
                tags = [tag for tag in slot["accepts"] if f"slot {slot['name']} {tag}" in added]
                if own := slots.get(slot["name"]):
                    own.setdefault("accepts", []).extend(tag for tag in tags if tag not in own["accepts"])
                    if tags and "socket" not in own:
                        own.update({key: slot[key] for key in ("socket", "pos", "hpr") if key in slot.keys() - own})
                elif f"slot {slot['name']}" in added:
                    document.setdefault("slots", tomlkit.aot()).append(slot)
            for clip, path in wanted["fragments"][0].get("animations", {}).items():
                if f"animation {clip}" in added:
                    document["fragments"][0].setdefault("animations", tomlkit.inline_table()).setdefault(clip, path)
        except (TOMLKitError, LookupError, TypeError, AttributeError, ValueError) as error:
            self._warn(f"cannot add its new slots and animations: {error}. Mend it, and import again.", file)
            return False
        save_file(file, tomlkit.dumps(document).encode())
        offered.entries = sorted({*offered.entries, *added})
        return True

    def _warn(self, message: str, file: Path) -> None:
        self.warnings.append(Problem(message, str(file), severity="warning"))


def _entries(draft: Draft) -> list[str]:
    """A draft's slots, accepted tags and animations, as the strings by which the ledger remembers them."""
    slots: Iterable[Any] = draft.document.get("slots", ())
    entries = [f"slot {slot['name']} {tag}".rstrip() for slot in slots for tag in ("", *slot["accepts"])]
    return entries + [f"animation {clip}" for clip in draft.document["fragments"][0].get("animations", ())]


def _resolved(document: dict[str, Any], folder: str, present: set[str]) -> dict[str, Any]:
    """A draft's document as it is written in `folder`: with relative paths, and only the defaults that are
    `present`.
    """

    def relative(path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{folder}")

    fragment = dict(document["fragments"][0])
    fragment["model"] = relative(fragment["model"])
    if clips := fragment.get("animations"):
        fragment["animations"] = {clip: relative(path) for clip, path in clips.items()}
    slots = [dict(slot) for slot in document.get("slots", ())]
    for slot in slots:
        if (default := slot.pop("default", None)) and fold(default.name) in present:
            slot["default"] = default.name
        else:
            slot.pop("required", None)
    return {**document, "fragments": [fragment], **({"slots": slots} if "slots" in document else {})}
