"""Loads models, textures and sounds without stalling a frame, and shares them between their users."""

from .cache import AssetCache, AssetHandle
from .conventions import source_material
from .sound import Sound

__all__ = ["AssetCache", "AssetHandle", "Sound", "source_material"]
