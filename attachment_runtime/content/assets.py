"""Soft references: paths of files that are loaded only when a definition is mounted."""

import os
from typing import Any, Self

from pydantic import GetCoreSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, core_schema


class Asset(str):
    """An absolute path. A fragment field of one of the subtypes is loaded before the fragment is applied."""

    root: str | None = None
    """The folder of the pack that named this file, which nothing that it refers to may leave."""

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return os.path.basename(self)

    @classmethod
    def at(cls, path: str | os.PathLike[str], root: str | None = None) -> Self:
        """Refer to a file from Python. `root` is a folder that the files which it refers to may not leave."""
        asset = cls(os.path.abspath(os.fspath(path).replace("\\", "/")))
        asset.root = root
        return asset

    @classmethod
    def _validate(cls, value: object, info: ValidationInfo) -> Self:
        if isinstance(value, cls):
            return value
        if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in os.fspath(value):
            raise ValueError("expected the path of a file")
        if info.context is None:  # made in Python, by the game itself
            return cls.at(value)
        pack, file = info.context
        asset = cls(pack.resolve(value, file))
        asset.root = pack.root
        return asset

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            cls._validate,
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.to_string_ser_schema(),
        )


class ModelFile(Asset):
    """A .glb, .gltf, .vrm, .fbx, .obj, .bam or .egg file."""


class TextureFile(Asset):
    """An image file."""


class SoundFile(Asset):
    """A sound file."""
