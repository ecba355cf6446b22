"""The screen on which a player customises weapons and outfits."""

from .editing.stats import Goal as Goal
from .screen import Gunsmith as Gunsmith
from .screen import open_gunsmith as open_gunsmith
