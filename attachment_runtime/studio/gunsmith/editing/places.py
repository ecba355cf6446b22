"""Where on a figure a slot is, going by its name. An empty slot for a garment has no socket and no mesh to tell."""

import re

_PLACES = {
    "head|hat|helm|hair|face|mask|eye": ("head", 0.93),
    "neck|shoulder": ("neck", 0.8),
    "arms|sleeve|wrist": ("left_lower_arm", 0.6),
    "hand|glove|ring": ("left_hand", 0.5),
    "belt|waist|hip": ("hips", 0.53),
    "leg|trouser|pant|skirt": ("right_lower_leg", 0.3),
    "feet|foot|boot|shoe": ("left_foot", 0.04),
}


def worn_at(path: str) -> tuple[str, float]:
    """A joint's role, and for a figure that lacks it a share of the height. The rest goes on the chest."""
    return next((place for words, place in _PLACES.items() if re.search(words, path.lower())), ("chest", 0.7))


def worn_behind(path: str) -> bool:
    return bool(re.search("back|cape|cloak|quiver", path.lower()))
