"""What is kept between runs: the loadout and the best times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import msgspec

from attachment_runtime import AttachmentError, Catalog, WeaponNetComponent, WeaponSubsystem

from . import loadout


class Saves:
    """A file that cannot be read or written never stops the game: `problems` collects what to tell the player."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._loadout, self._times = folder, folder / "loadout.json", folder / "best-times.json"
        self.problems: list[str] = []
        self.best: dict[str, float] = {}
        self._kept: object = None
        self._unread: set[Path] = set()
        if self._times.exists():
            with self._reading(self._times):
                self.best = msgspec.json.decode(self._times.read_text("utf-8-sig"), type=dict[str, float])

    def equip(self, player: WeaponNetComponent, catalog: Catalog) -> None:
        """Only an authority may restore a loadout. So a stand-in does, and the player asks for the same gear."""
        stand_in = WeaponSubsystem(catalog).add_player()
        stand_in.set_outfit(loadout.FIRST_OUTFIT)
        if self._loadout.exists():
            with self._reading(self._loadout):
                stand_in.restore_loadout(self._loadout)
        player.set_outfit(stand_in.character.outfit_build)
        loadout.arm(player, catalog, [weapon.build for weapon in stand_in.character.weapons if weapon.build])
        self._kept = _gear(player)

    def keep_loadout(self, player: WeaponNetComponent) -> None:
        if self._kept != (gear := _gear(player)):
            self._kept = gear
            self._write(self._loadout, player.save_loadout)

    def keep_time(self, title: str, seconds: float) -> bool:
        """Returns whether it is the best so far."""
        if seconds >= self.best.get(title, float("inf")):
            return False
        self.best[title] = seconds
        self._write(self._times, lambda path: path.write_bytes(msgspec.json.encode(self.best)))
        return True

    def _write(self, path: Path, write: Callable[[Path], object]) -> None:
        if path in self._unread:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write(draft := path.with_suffix(".new"))
            draft.replace(path)
        except (OSError, AttachmentError) as error:
            self.problems.append(f"Could not save {path.name}: {error}")

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        """What cannot be read is never written over, and neither is a file that was set aside earlier."""
        try:
            yield
        except (OSError, ValueError, msgspec.DecodeError, AttachmentError):
            names = (path.with_suffix(f".damaged{number or ''}") for number in count())
            aside = next(name for name in names if not name.exists())
            try:
                path.rename(aside)
                self.problems.append(f"{path.name} could not be read, and is set aside as {aside.name}.")
            except OSError:
                self._unread.add(path)
                self.problems.append(f"{path.name} could not be read, and is left as it is.")


def _gear(player: WeaponNetComponent) -> object:
    saved = player.loadout()
    return saved.get("outfit"), [weapon["build"] for weapon in saved.get("weapons", ())]
