"""Offsets that the user has changed in the preview, and writing them back into TOML files."""

from __future__ import annotations

import os
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...content import AttachmentError, Problem
from ...content.model import Vector
from ...content.slots import SocketDefinition
from ...content.toml_file import Location
from ...core.files import save_file
from ...core.tags import fold
from ...fragments.common import PlacedFragment

OffsetKey = Literal["pos", "hpr", "scale"]
_DIGITS = 6


class SocketFragment(PlacedFragment):
    """One of a definition's `[sockets]`, in the form of a fragment, so that it is listed and nudged as those are."""

    name: str


@dataclass
class Nudge:
    """The unsaved changes to one fragment's `pos`, `hpr` and `scale`, and the place in a file to save them to."""

    file: str
    location: Location
    fragment: PlacedFragment
    """The fragment as the file had it."""
    changes: dict[OffsetKey, Vector] = field(default_factory=dict)

    def value(self, key: OffsetKey) -> Vector:
        return self.changes.get(key) or getattr(self.fragment, key)

    def step(self, key: OffsetKey, axis: int, amount: float) -> None:
        """Add to one axis of `pos` or `hpr`, or grow all of `scale` by a fraction."""
        values = list(self.value(key))
        if key == "scale":
            factor = 1 + amount if amount > 0 else 1 / (1 - amount)
            x, y, z = (float(f"{value * factor:.{_DIGITS}g}") for value in values)
        else:
            values[axis] = round(values[axis] + amount, _DIGITS) + 0.0
            x, y, z = values
        self.changes[key] = x, y, z
        if self.changes[key] == getattr(self.fragment, key):
            del self.changes[key]

    def save(self) -> None:
        """Change these values and nothing else: comments, layout, line endings and later edits all stay."""
        try:
            if not os.access(self.file, os.W_OK) and os.path.exists(self.file):
                raise self._not_saved("the file is read-only")
            original = Path(self.file).read_bytes().decode()
            text = original.removeprefix("\ufeff")
            mark = original[: len(original) - len(text)]
            ending = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
            edited = self._edited(text.replace(ending, "\n")).replace("\n", ending)
        except OSError as error:
            raise self._not_saved(f"cannot read the file: {error.strerror}") from None
        except (ValueError, TOMLKitError):
            raise self._not_saved("the file is not valid TOML at present") from None
        save_file(self.file, (mark + edited).encode())
        self.fragment = self.fragment.model_copy(update={str(key): value for key, value in self.changes.items()})
        self.changes.clear()

    def _edited(self, text: str) -> str:
        """The file's text with the changes in it. Raises if the result would differ in anything else."""
        document, expected = tomlkit.parse(text), tomllib.loads(text)
        if not self._is_in(expected):
            raise self._not_saved("this fragment has changed in the file since it was shown")
        table: Any = reduce(getitem, self.location, document)  # type: ignore[arg-type]
        plain: Any = reduce(getitem, self.location, expected)  # type: ignore[arg-type]
        for key, vector in self.changes.items():
            values = [int(value) if value == int(value) and abs(value) < 1e15 else value for value in vector]
            if isinstance(plain.get(key), list):
                for axis, value in enumerate(values):
                    if plain[key][axis] != value:
                        table[key][axis] = plain[key][axis] = value
            else:
                plain[key] = values[0] if key == "scale" and len(set(values)) == 1 else values
                table[key] = plain[key]
        if tomllib.loads(edited := document.as_string()) != expected:
            raise self._not_saved("the file's layout cannot be edited safely, so type the values in")
        return edited

    def _is_in(self, data: Any) -> bool:
        """Whether the file still has this fragment in this place, as far as its plain keys can tell."""
        with suppress(LookupError, TypeError, ValueError):
            table = reduce(getitem, self.location, data)
            if isinstance(shown := self.fragment, SocketFragment):
                now = SocketDefinition.model_validate(table)
                return (now.on, now.pos, now.hpr, now.scale) == (shown.socket, shown.pos, shown.hpr, shown.scale)
            keys = PlacedFragment.model_fields.keys() - {"children"}
            placed = PlacedFragment.model_validate({key: table[key] for key in keys if key in table})
            model = Path(str(table.get("model", "")).replace("\\", "/")).name
            return (
                fold(table["type"]) == fold(self.fragment.type_name)
                and fold(model) == fold(Path(getattr(self.fragment, "model", "")).name)
                and all(getattr(placed, key) == getattr(self.fragment, key) for key in keys)
            )
        return False

    def _not_saved(self, reason: str) -> AttachmentError:
        return AttachmentError(Problem(f"not saved: {reason}.", self.file))
