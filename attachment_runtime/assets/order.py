"""What the game asks of the worker, and what it gets back."""

from typing import Literal

import msgspec

from . import limits

Kind = Literal["model", "texture", "sound", "levels", "cover"]
READY = b"attachment-worker is ready\n"
"""Ends the worker's start, before which Python or a library may print anything."""


class ConversionOrder(msgspec.Struct):
    """A request to convert the file at `path` and put the result in the `cache` folder."""

    kind: Kind
    path: str
    root: str | None
    """The pack's folder, which nothing may leave."""
    cache: str
    capacity: int = limits.CACHE_BYTES
    search_path: list[str] = []
    """Where else a game's own .egg or .bam may keep its textures."""
    software: bool = False
    """For Panda3D's software renderer, which has no sRGB textures and takes only sides that are powers of two."""
    srgb: bool = False
    """For that renderer in an sRGB window, where colour textures must hold linear values."""

    @property
    def is_native(self) -> bool:
        """Whether it is for a model in one of Panda3D's own formats."""
        return self.kind == "model" and not self.path.lower().endswith((".glb", ".gltf", ".vrm", ".obj", ".fbx"))


class ConversionResult(msgspec.Struct):
    """The converted file's path, as `entry`, or else an `error`. `files` are all the source paths that mattered."""

    entry: str = ""
    error: str | None = None
    files: set[str] = set()
