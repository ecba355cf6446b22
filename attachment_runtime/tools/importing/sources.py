"""Tells a folder that was imported before from another of the same name, such as each kit's "OBJ format"."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path

from ...assets.sources import digest
from ...core.tags import fold
from ..files import safe_name
from .ledger import Ledger

MODELS = "models"


def relative_source(source: Path, pack: Path) -> str:
    """A source folder's path relative to the pack, so that it stays right in another checkout."""
    return Path(os.path.relpath(source, pack) if source.drive == pack.drive else source).as_posix()


def copy_folder_of(source: Path, models: Sequence[Path], pack: Path, ledger: Ledger) -> str:
    """The name of the folder in `models/` for a source's copies: the one that it had, or else an unused one.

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
