"""Guesses from its name where on a body a slot is, for empty garment slots, which have no socket and no mesh."""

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


def body_region(path: str) -> tuple[str, float]:
    """The role of the nearest joint, and for a figure without it a share of the height. By default it is the chest."""
    return next((place for words, place in _PLACES.items() if re.search(words, path.lower())), ("chest", 0.7))


def is_worn_behind(path: str) -> bool:
    return bool(re.search("back|cape|cloak|quiver", path.lower()))
