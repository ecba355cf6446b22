"""Fails unless a Windows build or a macOS bundle holds every library that its binaries link, where they look for it."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import lief

WINDOWS_OWN = re.compile(
    r"(api-ms-win-.*|advapi32|bcrypt|bcryptprimitives|comctl32|comdlg32|crypt32|gdi32|imm32|iphlpapi|kernel32|msvcrt"
    r"|netapi32|ntdll|ole32|oleaut32|opengl32|psapi|rpcrt4|setupapi|shell32|shlwapi|ucrtbase|user32|userenv|version"
    r"|winmm|ws2_32|wsock32)\.dll"
)


def missing_on_windows(folder: Path) -> Iterator[str]:
    """Each imported function must be there too, as a library may be too old."""
    paths = {path.name.lower(): path for path in folder.iterdir() if path.suffix in (".exe", ".dll", ".pyd")}
    binaries = {name: lief.PE.parse(str(path)) for name, path in paths.items()}

    @cache
    def exports(library: str) -> dict[str, lief.PE.ExportEntry]:
        return {entry.name: entry for entry in binaries[library].get_export().entries} if library in binaries else {}

    def provides(library: str, function: str) -> bool:
        if (entry := exports(library).get(function)) and entry.is_forwarded:
            return provides(f"{entry.forward_information.library.lower()}.dll", entry.forward_information.function)
        return bool(entry or WINDOWS_OWN.fullmatch(library))

    if "attachment-worker.exe" not in binaries:
        yield "there is no attachment-worker.exe"
    for name, binary in binaries.items():
        for imported in binary.imports:
            library = imported.name.lower()
            if library not in binaries and not WINDOWS_OWN.fullmatch(library):
                yield f"{name} links {library}, which is missing"
            elif lacking := [each.name for each in imported.entries if each.name and not provides(library, each.name)]:
                yield f"{name} needs {lacking[0]}, which {library} lacks"


def missing_on_macos(bundle: Path) -> Iterator[str]:
    contents = bundle / "Contents"
    for path in ("Frameworks/attachment-worker", "Frameworks/panda3d.core.so", f"MacOS/{bundle.stem}"):
        if not (contents / path).is_file():
            yield f"there is no {path}"
    for path in (path for path in contents.rglob("*") if path.is_file() and lief.is_macho(str(path))):
        slices = lief.MachO.parse(str(path), config=lief.MachO.ParserConfig.quick)  # held, as it owns its items
        for binary in slices:
            for library in binary.libraries:
                if library.command == library.TYPE.ID_DYLIB or library.name.startswith(("/usr/lib/", "/System/")):
                    continue
                names = [library.name, *(library.name.replace("@rpath", rpath.path) for rpath in binary.rpaths)]
                places = (re.sub("@loader_path|@executable_path", str(path.parent), name) for name in names)
                if not any(Path(place).is_relative_to(bundle) and Path(place).is_file() for place in places):
                    yield f"{path.name} links {library.name}, which is missing"


if __name__ == "__main__":
    lief.logging.disable()
    build = Path(sys.argv[1]).resolve()
    sys.exit("\n".join((missing_on_macos if build.suffix == ".app" else missing_on_windows)(build)) or None)
