"""Makes a running game follow its pack files as they are saved."""

from __future__ import annotations

import atexit
import os
from collections.abc import Iterable
from queue import SimpleQueue
from threading import Event, Lock, Thread

from ..assets.tasks import Task
from ..content import AttachmentError, Problem
from ..content.pack import Pack, link, read_pack
from ..core.signals import Signal, log
from ..core.tags import fold
from .requests import LoadRequest
from .subsystem import AttachmentSubsystem

_QUIET_MS = 50
"""A save has ended when nothing more has changed for this long."""
_LONGEST_WAIT_MS = 500
_POLL_SECONDS = 0.02


class HotReload:
    """`HotReload(attachments)` is all that a game needs: it lasts until it or the subsystem is destroyed.

    Files are watched and read on threads. `files` are watched besides the packs, such as a model of the game's own.
    """

    def __init__(self, attachments: AttachmentSubsystem, *files: str | os.PathLike[str]) -> None:
        self.on_reloaded: Signal[[]] = Signal()
        """The catalog and everything mounted have caught up with a save."""
        self.on_failed: Signal[[AttachmentError]] = Signal()
        """With the error, when a save cannot be used and the last good state stays. With no listener, it is logged."""
        self.error: AttachmentError | None = None
        """Why the catalog is behind the files, while it is."""
        self._attachments, self._catalog = attachments, attachments.catalog
        self._files = {os.path.realpath(file) for file in files}
        self._packs: list[Pack] | None = None
        """As they were last read, errors and all. Once set, it is the threads' to change."""
        self._reading = Lock()
        self._saves: SimpleQueue[tuple[set[str], list[Pack]] | AttachmentError] = SimpleQueue()
        self._stop = Event()
        self._threads: list[Thread] = []
        self._requests: list[LoadRequest] | None = None
        self._task = Task("hot-reload", self._tick)
        self._task.start(_POLL_SECONDS)
        atexit.register(self.destroy)  # a thread that is still inside the watcher at exit would abort the process
        self._disconnect = attachments.on_destroyed.connect(self.destroy)
        if attachments.catalog.ready:
            for watching in self._start():
                watching.wait()  # so that a save on the very next line is seen

    def destroy(self) -> None:
        """Stop watching."""
        atexit.unregister(self.destroy)
        self._disconnect()
        self._task.stop()
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _start(self) -> list[Event]:
        """Start the watching threads. Returns an event for each, which is set once it is watching."""
        try:
            self._packs = list(self._catalog.packs)
        except AttachmentError as error:  # a load in the background failed
            self._packs = []
            self._saves.put(error)
        # Editors save by replacing a file, so it is the folder around one that has to be watched.
        folders = {True: {pack.root for pack in self._packs}, False: set(map(os.path.dirname, self._files))}
        started = []
        for recursive, paths in folders.items():
            if paths := set(filter(os.path.isdir, paths)):  # a pack in a Multifile has no folder
                started.append(Event())
                self._threads.append(Thread(target=self._watch, args=(paths, recursive, started[-1]), daemon=True))
                self._threads[-1].start()
        return started

    def _watch(self, folders: set[str], recursive: bool, watching: Event) -> None:
        try:
            from watchfiles import Change, watch

            for changes in watch(
                *folders,
                watch_filter=lambda _, path: _is_content(path, folders) if recursive else path in self._files,
                debounce=_LONGEST_WAIT_MS,
                step=_QUIET_MS,
                stop_event=self._stop,
                rust_timeout=1,
                yield_on_timeout=True,
                recursive=recursive,
                ignore_permission_denied=True,
            ):
                watching.set()
                # A folder counts as modified whenever its listing or its own attributes are, which changes no file.
                if changed := {path for how, path in changes if how != Change.modified or not os.path.isdir(path)}:
                    self._read(changed)
        except (OSError, RuntimeError) as error:
            self._saves.put(AttachmentError(Problem(f"hot reload has stopped: {error}", min(folders))))
        finally:
            watching.set()

    def _read(self, changed: set[str]) -> None:
        with self._reading:
            self._packs = link(_reread(pack, changed) for pack in self._packs or ())
            self._saves.put((changed | _assets_in_changed_folders(self._packs, changed), self._packs))

    def _tick(self) -> None:
        if self._packs is None and self._catalog.ready:
            self._start()
        while not self._saves.empty():
            if isinstance(save := self._saves.get(), AttachmentError):
                self.on_failed.emit(save) if self.on_failed else log.error("%s", save)
            else:
                self._apply(*save)
        if self._requests is not None and all(request.done for request in self._requests):
            errors = [error for error in (self.error, *(request.error for request in self._requests)) if error]
            self._requests = None
            if errors:  # a component has already logged its own
                self.on_failed.emit(AttachmentError(dict.fromkeys(item for error in errors for item in error.problems)))
            else:
                self.on_reloaded.emit()

    def _apply(self, changed: set[str], packs: list[Pack]) -> None:
        catalog, self.error = self._catalog, None
        try:
            if tuple(packs) != catalog.packs:
                catalog.reload(packs)
        except AttachmentError as error:
            self.error = error
            if not self.on_failed:
                log.error("%s", error)
        waiting = [request for request in self._requests or () if not request.done]
        self._requests = waiting + self._attachments.refresh(changed)


def _is_content(path: str, roots: Iterable[str]) -> bool:
    """False for an editor's backup, and for anything in a hidden folder such as .git."""
    inside = (path[len(root) :] for root in roots if path.startswith(root))
    return not path.endswith("~") and any(f"{os.sep}." not in rest for rest in inside)


def _reread(pack: Pack, changed: set[str]) -> Pack:
    """Only the definitions that a change touches are read again. A folder's change touches all that is in it."""
    if not (mine := tuple(fold(path) for path in changed if path.startswith(pack.root))):
        return pack
    keep = {
        definition.source: definition
        for definition in pack.definitions.values()
        for file in [pack.root + str(definition.source)[len(pack.folder) :]]
        if not any(fold(path).startswith(mine) for path in (file, *definition.soft_refs))
    }
    moved = os.path.realpath(pack.folder) != pack.root  # the game has changed its working folder
    return read_pack(pack.root if moved else pack.folder, keep)


def _assets_in_changed_folders(packs: list[Pack], changed: set[str]) -> set[str]:
    """The assets inside the changed folders, since a folder that is moved into place is reported as one change."""
    if not (folders := tuple(path + os.sep for path in changed if os.path.isdir(path))):
        return set()
    assets = (ref for pack in packs for definition in pack.definitions.values() for ref in definition.soft_refs)
    return {str(asset) for asset in assets if asset.startswith(folders)}
