"""A folder of players' loadouts, kept up to date while they play."""

from __future__ import annotations

import hashlib
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..builds.storage import dump_json
from ..content import AttachmentError, Problem
from ..core.files import FilePath, save_file
from ..core.signals import log
from ..weapons.play import WeaponCharComponent, WeaponNetComponent, WeaponSubsystem
from ..weapons.play.registry import simulation_of
from .identity import upgraded_identity

_SAVES_A_TICK = 2
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)\Z)[a-z0-9_-]{1,64}")
"""One that means the same file on every system."""


@dataclass(eq=False)
class _SaveFile:
    """One player's save file, with what was last written to it and any write in progress."""

    player: WeaponNetComponent
    path: Path
    on_disk: bytes | None = None
    writing: Future[None] | None = None

    def wait(self) -> None:
        if self.writing:
            self.writing.result()

    def write(self, data: bytes) -> None:
        """A failure must not stop the game. The next save tries again."""
        try:
            save_file(self.path, data)
            self.on_disk = data
        except AttachmentError as error:
            log.error("%s", error)

    def encoded(self) -> bytes:
        return dump_json(self.player.loadout()).encode()

    def save(self) -> bool:
        self.wait()
        if (data := self.encoded()) != self.on_disk:
            self.write(data)
        return data == self.on_disk


class Saves:
    """Keeps players' loadouts in a folder, one file each. It never writes over a file that it could not restore.

    A player who has been through `restore` is saved on leaving, when the subsystem is destroyed, and every `interval`
    seconds of `weapons.update`. A save that fails is logged and tried again, even if the player has left.
    """

    def __init__(self, weapons: WeaponSubsystem, folder: FilePath, *, interval: float = 30.0) -> None:
        if not interval > 0:
            raise ValueError(f"The interval between saves is a positive number of seconds, not {interval!r}.")
        self.folder: Path = Path(folder).absolute()
        """Where the files are. It is made with the first save."""
        try:
            found = [path for path in self.folder.iterdir() if path.suffix == ".json"]
        except FileNotFoundError:
            found = []
        except OSError as error:
            raise AttachmentError(Problem(f"Cannot keep saves here: {error.strerror}.", os.fspath(folder))) from None
        # Files that a game named itself: by an identity as it is written, or by one from version 0.2.0.
        self._found = {path.stem: path for path in found if not path.stem.startswith("~")}
        self._found |= {upgraded_identity(path.stem): path for path in found if re.fullmatch("[0-9a-f]{32}", path.stem)}
        self._weapons, self._interval, self._waited = weapons, interval, 0.0
        self._kept: dict[Path, _SaveFile] = {}  # those present, and leavers who are not yet on the disk
        self._by_id: dict[int, _SaveFile] = {}
        self._due: list[Path] = []
        self._writer = ThreadPoolExecutor(1, "attachment-saves")
        weapons.on_character_removed.connect(self._on_player_left)
        simulation_of(weapons).after_update.connect(self._tick)
        simulation_of(weapons).before_destroy.connect(self.save)

    def restore(self, player: WeaponNetComponent, name: str | None = None) -> bool:
        """Give a player their saved loadout, and keep it from now on. Returns False if they have none yet.

        `name` says whose it is, by default `player.identity`; a player with neither is not kept. A file that cannot
        be restored raises an `AttachmentError`: it then stays as it is, and the player is not kept.
        """
        if not self._weapons.is_authority:
            raise RuntimeError("Only the server keeps loadouts.")
        if not (name := name or player.identity) or self._weapons.players.get(player.id) is not player:
            return False
        path = self._path_of(name)
        leaver = self._kept.get(path)
        if player.id in self._by_id or (leaver and leaver.player.id in self._by_id):
            raise ValueError(f"{player!r} or the save {name!r} is already being kept.")
        if leaver:
            leaver.wait()
            player.restore_loadout(leaver.player.loadout())
        elif saved := _exists(path):
            player.restore_loadout(path)
        if player.id in self._weapons.players:  # a listener may have removed them
            self._kept[path] = self._by_id[player.id] = _SaveFile(player, path)
        return bool(leaver or saved)

    def save(self) -> bool:
        """Save everyone who has changed, and wait for the disk. Returns whether all are now saved."""
        return all([self._save(kept) for kept in list(self._kept.values())])  # noqa: C419 (go on past a failure)

    def _path_of(self, name: str) -> Path:
        digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:40]
        path = self.folder / f"{name if _PLAIN_NAME.fullmatch(name) else '~' + digest}.json"
        return path if _exists(path) else self._found.get(name, path)

    def _save(self, kept: _SaveFile) -> bool:
        if (saved := kept.save()) and kept.player.id not in self._by_id:
            del self._kept[kept.path]
        return saved

    def _on_player_left(self, character: WeaponCharComponent) -> None:
        if kept := self._by_id.pop(character.id, None):
            self._save(kept)

    def _tick(self, dt: float) -> None:
        """Save a few players in each tick, and leave the writing to a thread."""
        self._waited += dt
        if self._waited >= self._interval and not self._due:
            self._waited, self._due = 0.0, list(self._kept)
        for _ in range(min(_SAVES_A_TICK, len(self._due))):
            if (kept := self._kept.get(self._due.pop())) and (kept.writing is None or kept.writing.done()):
                if (data := kept.encoded()) != kept.on_disk:
                    kept.writing = self._writer.submit(kept.write, data)
                elif kept.player.id not in self._by_id:
                    del self._kept[kept.path]


def _exists(path: Path) -> bool:
    """Whether a file exists. If that cannot be told it is taken to, so that it is reported instead of replaced."""
    try:
        path.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True
