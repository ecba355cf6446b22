"""Loads models, textures and sounds without stalling a frame, and shares them between their users."""

from .cache import AssetCache, AssetHandle

__all__ = ["AssetCache", "AssetHandle"]
