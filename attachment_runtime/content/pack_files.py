"""The files of one pack, and the rule that no path leaves it."""

import os
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ..core.files import is_inside
from ..core.problems import AttachmentError, Problem
from ..core.tags import fold
from .disk import on_disk

MAX_PACK_FILES = 200_000


class PackFiles:
    """Lists a pack once, so that resolving a path costs no system call."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = os.path.normpath(folder)
        self._on_disk = on_disk(self.folder)
        self.root = os.path.realpath(self._on_disk)
        self.problems: list[Problem] = []
        self.toml_files: list[str] = []
        """Relative to the pack, sorted."""
        self._files: set[str] = set()
        if not os.path.isdir(self.root):
            raise AttachmentError(Problem("no such folder. A pack is a folder of .toml files.", self.folder))
        self._scan()
        self.toml_files.sort()

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        return {fold(file): file for file in sorted(self._files)}

    def shown(self, file: str) -> str:
        """A file's path as the user would write it; for a pack in a Multifile, the path of its unpacked copy."""
        return f"{self._on_disk}{os.sep}{file}"

    def resolve(self, path: str, named_in: str) -> str:
        """The absolute path of a file that the pack's file `named_in` refers to, in the letter case on disk."""
        folder = named_in[: named_in.rfind(os.sep) + 1]
        if "\\" in path or (file := folder + path) not in self._files:
            file = os.path.normpath(os.path.join(folder, path.replace("\\", "/")))
        if file not in self._files:
            file = self._by_fold.get(fold(file), file)
        if file not in self._files and (
            PureWindowsPath(path).anchor or not is_inside(Path(self.root, file), self.root)
        ):
            raise ValueError(f'"{path}" leads outside the pack. Paths are relative to the file that names them')
        return f"{self.root}{os.sep}{file}"

    def _scan(self) -> None:
        folders, seen = [""], 0
        while folders:
            prefix = folders.pop()
            try:
                entries = list(os.scandir(os.path.join(self.root, prefix)))
            except OSError as error:
                self.problems.append(Problem(f"cannot read the folder: {error.strerror}.", self.shown(prefix)))
                continue
            if (seen := seen + len(entries)) > MAX_PACK_FILES:
                raise AttachmentError(Problem(f"a pack holds at most {MAX_PACK_FILES:,} files.", self.folder))
            for entry in entries:
                if entry.name.startswith(".") or entry.name == "__MACOSX":  # what editors and unzipping leave
                    continue
                file = prefix + entry.name
                is_toml = file[-5:].lower() == ".toml"
                if entry.is_dir(follow_symlinks=False):
                    folders.append(file + os.sep)
                elif entry.is_symlink() and not is_inside(entry, self.root):
                    if is_toml or os.path.isdir(entry):
                        self.problems.append(Problem("this link leads outside the pack.", self.shown(file)))
                elif os.path.isfile(entry) if entry.is_symlink() else entry.is_file():
                    self._files.add(file)
                    if is_toml:
                        self.toml_files.append(file)
                elif is_toml:
                    self.problems.append(Problem("this is not a regular file.", self.shown(file)))
