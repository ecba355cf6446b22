"""The screen on which a player customises weapons and outfits."""

from .editing.stats import Goal
from .screen import Gunsmith, open_gunsmith

__all__ = ["Goal", "Gunsmith", "open_gunsmith"]
