"""Converted assets on disk, found by the content of their sources.

An *entry* is a converted file, named after its own digest, so damage shows. A *record* is named after the digest
of a source file, and lists the entries made from it, each with the digests of the buffers and textures it used.
Both appear by an atomic rename and either may vanish at any time, so processes share the folder without a lock.
"""

import contextlib
import os
import re
import time
from pathlib import Path
from typing import Annotated

import msgspec
from panda3d.core import PandaSystem

from ..core.files import write_atomically
from .order import ConversionOrder
from .sources import Sources, digest

CONVERTER_VERSION = 21
"""Raise this whenever the same source would be converted differently."""

_VARIANTS = 16
_ABANDONED_SECONDS = 3600
_OUR_FILES = re.compile(r"\.?[0-9a-f]{32}\.(json|bam|levels|cover|wav|ogg|opus|flac|part)")
_room: dict[Path, int] = {}
"""The bytes that this process may add to a folder before it lists it again. Listing it for each file is quadratic."""


class _StoredEntry(msgspec.Struct):
    """A converted file, and the digests of the source files that it was made from."""

    entry: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\.[a-z]+$")]
    digests: dict[str, str]


class Store:
    """Finds and adds the converted files of one order in the cache folder."""

    def __init__(self, order: ConversionOrder, sources: Sources) -> None:
        self._folder = Path(order.cache)
        self._capacity = order.capacity
        self._sources = sources
        sources.read()
        key: list[object] = [CONVERTER_VERSION, PandaSystem.get_version_string(), order.kind, order.software]
        key += [order.srgb, sources.path.suffixes, sources.digests[""]]
        if order.is_native:  # which textures Panda3D's own formats find depends on these
            key += [order.path, order.root, order.search_path]
        self._record = self._folder / f"{digest(repr(key).encode())}.json"

    def find(self) -> Path | None:
        """An intact entry made from exactly what the sources hold now."""
        for variant in self._variants():
            entry = self._folder / variant.entry
            with contextlib.suppress(OSError):
                if self._sources.match(variant.digests) and digest(entry.read_bytes()) == entry.stem:
                    with contextlib.suppress(OSError):  # a read-only cache still serves
                        os.utime(entry)
                        os.utime(self._record)
                    return entry
        return None

    def add(self, data: bytes, suffix: str) -> Path:
        """Save a converted file, trim the folder if it is full, and return the file's path."""
        entry, record, sources = self._folder / (digest(data) + suffix), self._record, self._sources
        variants = [_StoredEntry(entry.name, sources.digests)]
        variants += [variant for variant in self._variants() if variant.digests != sources.digests]
        write_atomically(entry, data, cache=True)
        write_atomically(record, msgspec.json.encode(variants[:_VARIANTS]), cache=True)
        if (room := _room.get(self._folder, 0) - len(data)) < 0:
            room = min(self._trim(keep={entry.name, record.name}), self._capacity // 32)
        _room[self._folder] = room
        return entry

    def _variants(self) -> list[_StoredEntry]:
        try:
            return msgspec.json.decode(self._record.read_bytes(), type=list[_StoredEntry])
        except (OSError, ValueError):
            return []

    def _trim(self, keep: set[str]) -> int:
        """Deletes what killed writers left and, if it is full, what was used longest ago. Returns the free bytes."""
        files = []
        for file in os.scandir(self._folder):
            if _OUR_FILES.fullmatch(file.name):
                with contextlib.suppress(OSError):
                    files.append((file.stat().st_mtime, file.stat().st_size, file))
        excess = sum(size for _, size, _ in files) - self._capacity
        spare = self._capacity // 32 if excess > 0 else 0
        for used, size, file in sorted(files, key=lambda item: item[0]):
            partial = file.name.endswith(".part")
            if (time.time() - used > _ABANDONED_SECONDS) if partial else (excess > -spare and file.name not in keep):
                with contextlib.suppress(OSError):
                    os.unlink(file)
                excess -= size
        return -excess
