"""Converted assets on disk, found by the content of their sources.

An *entry* is a converted file, named after its own digest, so damage shows. A *record* is named after the digest
of a source file, and lists the entries made from it, each with the digests of the buffers and textures it used.
Both appear by an atomic rename and either may vanish at any time, so processes share the folder without a lock.
"""

import contextlib
import os
import re
import time
import uuid
from pathlib import Path
from typing import Annotated

import msgspec
from panda3d.core import PandaSystem

from . import limits
from .sources import Sources, digest

CONVERTER_VERSION = 1
"""Raise this whenever the same source would be converted differently."""

_VARIANTS = 16
_ABANDONED_SECONDS = 3600
_OUR_FILES = re.compile(r"[0-9a-f]{32}\.(json|bam|wav|ogg|opus|flac|part)")


class _Variant(msgspec.Struct):
    entry: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\.[a-z]+$")]
    digests: dict[str, str]


class Store:
    def __init__(self, folder: Path, capacity: int = limits.CACHE_BYTES) -> None:
        self.folder = folder
        self.capacity = capacity

    def find(self, kind: str, sources: Sources) -> Path | None:
        """An intact entry made from exactly what the sources hold now."""
        record = self._record(kind, sources)
        for variant in self._variants(record):
            entry = self.folder / variant.entry
            with contextlib.suppress(OSError):
                if sources.match(variant.digests) and digest(entry.read_bytes()) == entry.stem:
                    with contextlib.suppress(OSError):  # a read-only cache still serves
                        os.utime(entry)
                        os.utime(record)
                    return entry
        return None

    def add(self, kind: str, sources: Sources, data: bytes, suffix: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        entry, record = self.folder / (digest(data) + suffix), self._record(kind, sources)
        others = [variant for variant in self._variants(record) if variant.digests != sources.digests]
        self._write(entry, data)
        self._write(record, msgspec.json.encode([_Variant(entry.name, sources.digests), *others][:_VARIANTS]))
        self._trim(keep={entry.name, record.name})
        return entry

    def _record(self, kind: str, sources: Sources) -> Path:
        sources.read()
        key = (CONVERTER_VERSION, PandaSystem.get_version_string(), kind, sources.path.suffixes, sources.digests[""])
        return self.folder / f"{digest(repr(key).encode())}.json"

    @staticmethod
    def _variants(record: Path) -> list[_Variant]:
        try:
            return msgspec.json.decode(record.read_bytes(), type=list[_Variant])
        except (OSError, ValueError):
            return []

    def _write(self, path: Path, data: bytes) -> None:
        partial = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            partial.write_bytes(data)
            partial.replace(path)
        except PermissionError:
            if not path.exists():  # else another process has it open, which on Windows forbids replacing it
                raise
        finally:
            partial.unlink(missing_ok=True)

    def _trim(self, keep: set[str]) -> None:
        """Deletes what was used longest ago until the rest fits, and what killed writers left."""
        files = []
        for file in os.scandir(self.folder):
            if _OUR_FILES.fullmatch(file.name):
                with contextlib.suppress(OSError):
                    files.append((file.stat().st_mtime, file.stat().st_size, file))
        excess = sum(size for _, size, _ in files) - self.capacity
        for used, size, file in sorted(files, key=lambda item: item[0]):
            partial = file.name.endswith(".part")
            if (time.time() - used > _ABANDONED_SECONDS) if partial else (excess > 0 and file.name not in keep):
                with contextlib.suppress(OSError):
                    os.unlink(file)
                excess -= size
