"""Subclasses of Panda3D's `build_apps` and its freezer, with the fixes that the worker and compiled packages need."""

import fnmatch
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch
from zipfile import ZipFile

from direct.dist import FreezeTool, commands

from ..assets.worker import FROZEN_PROGRAM
from .licences import FOLDER, copy_licences
from .stable_abi import forwarding_dll

# Panda3D's wheel has only part of Microsoft's C++ runtime, and that older than NumPy's compiler.
_RUNTIME = "msvc-runtime>=14.40"


class Freezer(FreezeTool.Freezer):
    """Also finds compiled modules on ARM Linux, and gives the worker program no log file."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.platform.endswith("aarch64"):  # Panda3D 1.10 lists only Intel's suffixes of compiled modules
            suffix = f".cpython-{sys.version_info.major}{sys.version_info.minor}-aarch64-linux-gnu.so"
            self.moduleSuffixes.append((suffix, "rb", 3))

    def generateRuntimeFromStub(self, target: Any, stub: Any, console: Any, fields: Any, *args: Any) -> Any:  # type: ignore[override]
        if Path(target).stem == FROZEN_PROGRAM:  # a log would take the place of its pipe, and empty the game's
            fields = {**fields, "log_filename": None}
        return super().generateRuntimeFromStub(target, stub, console, fields, *args)


def _folders_in(wheel: str | Path, pattern: str) -> list[str]:
    """The folders in a wheel that hold files matching a pattern, as paths through the wheel."""
    with ZipFile(wheel) as archive:
        return [str(Path(wheel, name).parent) for name in fnmatch.filter(archive.namelist(), pattern)]


class BuildApps(commands.build_apps):
    """Also gathers newer Linux wheels, Windows runtime libraries and licences, and bundles the worker on macOS."""

    command_name = "build_apps"

    def download_wheels(self, platform: str) -> list[str]:
        # The decoders have no wheels for a C library older than 2.28, and pip takes only the tags that it is given.
        linux = re.fullmatch(r"(?:many)?linux(?:\d+|_\d+_\d+)?_(\w+)", platform)
        tags = [f"manylinux{version}_{linux[1]}" for version in ("_2_28", "2014")] if linux else []
        with patch.dict(os.environ, {"PIP_PLATFORM": " ".join(tags)}):
            wheels: list[str] = super().download_wheels(platform)
        self._runtime_folders, shipped = [], [*wheels]
        if platform.startswith("win"):
            folder = Path(self.build_base, "__whl_cache__", f"{platform}_runtime")
            pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "download", "--only-binary", ":all:"]
            # The libraries are the same whichever Python the wheel is for.
            subprocess.check_call([*pip, "--platform", platform, "--python-version", "3.12", "-d", folder, _RUNTIME])
            shipped.append(str(max(folder.glob("*.whl"))))
            self._runtime_folders = _folders_in(shipped[-1], "*/vcruntime140.dll")
            # A wheel that is a single module, as DracoPy's is, keeps its libraries where Panda3D does not look.
            self._runtime_folders += [each for wheel in wheels for each in _folders_in(wheel, "*.data/platlib/*.dll")]
        # By now the build's folder is made and empty, and macOS's bundle has yet to be filled from it.
        for package in copy_licences(shipped, Path(self.build_base, platform)):
            self.warn(f"{package} comes with no licence file. Look up its terms, and add them to {FOLDER}.")
        return wheels

    def add_dependency(self, name: str, target_dir: str, search_path: Any, referenced_by: Any) -> None:
        if name.lower() == "python3.dll":
            python = Path(target_dir, f"python{sys.version_info.major}{sys.version_info.minor}.dll")
            python.with_name("python3.dll").write_bytes(forwarding_dll(python))
        else:
            super().add_dependency(name, target_dir, [*self._runtime_folders, *search_path], referenced_by)

    def bundle_macos_app(self, builddir: str) -> None:
        """Hide the console programs from Panda3D while it makes the bundle.

        If it knows of any, it puts everything in MacOS/, where the game does not look for its files. Otherwise it puts
        those programs in Frameworks/, beside the libraries that they link.
        """
        with patch.object(self, "console_apps", {}):
            super().bundle_macos_app(builddir)
