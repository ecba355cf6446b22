"""Loads models, textures and sounds without stalling a frame, and shares them between their users."""

from .cache import AssetCache as AssetCache
from .cache import AssetHandle as AssetHandle
