"""Copies the licences of a frozen game's packages into it, as most of those licences require."""

import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

FOLDER = "third-party-licenses"
_NOTICES = Path(__file__).with_name("notices")
"""The licences of our own dependencies whose wheels carry none."""
_NAME = re.compile(r"(?i)(?!.*\.(py[cdi]?|so|dll)$).*(licen[cs]e|copying|copyright|notice|authors).*")
_METADATA = re.compile(r"[^/]*\.dist-info/(licenses/)?")


def copy_licences(wheels: Iterable[str | Path], game: Path) -> list[str]:
    """Copy the licence files of each wheel, and Python's, into the game. Returns the packages that have none."""
    lacking = []
    for wheel in wheels:
        package = "-".join(Path(wheel).name.split("-")[:2])
        with ZipFile(wheel) as archive:
            found = [each for each in archive.infolist() if not each.is_dir() and _is_licence(each.filename)]
            for member in found:
                member.filename = _METADATA.sub("", member.filename, 1)  # where it is extracted to
                archive.extract(member, game / FOLDER / package)
        if (notice := _NOTICES / f"{package.partition('-')[0]}.txt").is_file():
            (game / FOLDER / package).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(notice, game / FOLDER / package / "LICENSE.txt")
        elif not found:
            lacking.append(package)
    python = (Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix))
    if licence := next(filter(Path.is_file, python), None):
        (game / FOLDER / "python").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(licence, game / FOLDER / "python" / licence.name)
    return lacking if licence else [*lacking, "Python"]


def _is_licence(path: str) -> bool:
    return ".dist-info/licenses/" in path or bool(_NAME.fullmatch(path.rpartition("/")[2]))
