"""The files that one asset is made from. Every read goes through here, so none leaves the pack."""

import hashlib
import os
from pathlib import Path, PureWindowsPath

from panda3d.core import Filename

from ..core.files import is_inside
from ..core.problems import suggest
from ..core.tags import fold
from . import limits
from .limits import LoadError, UnusableFileError

_LISTED_FILES = 2_000


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def panda_filename(path: str | Path) -> Filename:
    """On Windows, Panda3D finds a file only by its long name, in the letter case that it has on disk."""
    return Filename.from_os_specific(os.path.realpath(path) if os.name == "nt" else str(path))


class Sources:
    """Reads a file and those that it refers to, and notes what each held."""

    def __init__(self, path: str, root: str | None) -> None:
        self.path = Path(path)
        self.root = Path(os.path.realpath(root)) if root else None
        self.files = {str(path)}
        """Every path asked for, found or not: a change to any of them may change the result."""
        self.digests: dict[str, str] = {}
        """By reference, as the file wrote it. The file itself is the empty reference. An absent one has ""."""
        self._contents: dict[Path, tuple[bytes, str]] = {}
        self._bytes = 0

    def read(self, reference: str = "") -> bytes:
        """The content of the main file, or of one that it refers to."""
        path = self.locate(reference)
        if path not in self._contents:
            try:
                self._bytes += path.stat().st_size
                limits.check(self._bytes, limits.FILE_BYTES, "bytes")
                limits.check(len(self._contents) + 1, limits.FILES, "files")
                data = path.read_bytes()
            except OSError as error:
                raise LoadError(f"cannot read {path.name}: {error.strerror}.") from None
            self._contents[path] = data, digest(data)
        data, self.digests[reference] = self._contents[path]
        return data

    def locate(self, reference: str = "") -> Path:
        """The real path of a reference, which may have backslashes and another letter case."""
        subject = f'it refers to "{reference}", which' if reference else "this path"
        outside = LoadError(f"{subject} leads outside the pack. Put the file in the pack and use a relative path.")
        if "\0" in reference or (self.root and PureWindowsPath(reference).anchor):
            raise outside
        path = self.path
        if reference:
            path = Path(os.path.normpath(path.parent / reference.replace("\\", "/")))
        self.files.add(str(path))
        if self.holds(path):
            path = self._in_case_on_disk(path)
        if not self.holds(path):
            raise outside
        if os.path.isdir(path):
            raise LoadError(f"{subject} is a folder. Name a file in it.")
        if not os.path.isfile(path):
            cause = f"{subject} is missing." if reference else "no such file."
            raise UnusableFileError(cause + self._nearest(path))
        real = os.path.realpath(path)
        self.files |= {str(path), real}
        return Path(real)

    def has(self, reference: str) -> bool:
        """Whether a file that may be absent is there. If it comes later, `match` fails."""
        path = Path(os.path.normpath(self.path.parent / reference.replace("\\", "/")))
        if "\0" in reference or PureWindowsPath(reference).anchor or not self.holds(path):
            return False
        self.files.add(str(path))
        self.digests.setdefault(reference, "")
        return self.holds(path := self._in_case_on_disk(path)) and os.path.isfile(path)

    def holds(self, path: Path) -> bool:
        """Whether a path is inside the pack. Any path is, if there is no pack."""
        return self.root is None or is_inside(path, self.root)

    def match(self, digests: dict[str, str]) -> bool:
        """Whether the files hold what they held when `digests` was noted."""
        try:
            for reference, expected in digests.items():
                if expected or self.has(reference):
                    self.read(reference)
                if self.digests.get(reference, "") != expected:
                    return False
        except LoadError:
            return False
        return True

    def _in_case_on_disk(self, path: Path) -> Path:
        if os.path.lexists(path) or path.parent == path:
            return path
        folder = self._in_case_on_disk(path.parent)
        same = [name for name in self._names(folder) if fold(name) == fold(path.name)]
        return folder / (same[0] if len(same) == 1 else path.name)

    def _names(self, folder: Path) -> list[str]:
        try:
            return os.listdir(folder) if self.holds(folder) else []
        except OSError:
            return []

    def _nearest(self, path: Path) -> str:
        """A suggestion for a missing file: files of the same kind anywhere in the pack, or else in its folder."""
        if self.root is None:
            top, found = path.parent, [path.parent / name for name in self._names(path.parent)]
        else:
            top, found = self.root, []
            for folder, _, names in os.walk(top):
                found += [Path(folder, name) for name in names if not name.lower().endswith(".toml")]
                if len(found) > _LISTED_FILES:
                    break
        alike = [file for file in found if file.suffix.lower() == path.suffix.lower() or file.stem == path.stem]
        names = [file.relative_to(top).as_posix() for file in alike or found if not file.name.startswith(".")]
        wanted = path.relative_to(top).as_posix() if path.is_relative_to(top) else path.name
        return suggest(wanted, names, "Files in the pack" if self.root else "Files in its folder")
