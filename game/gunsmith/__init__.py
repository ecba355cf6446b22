"""The screen on which a player customises weapons and clothes."""

from .screen import Gunsmith

__all__ = ["Gunsmith"]
