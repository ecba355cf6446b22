"""Where a mesh goes on a character, from the joints that it covers and the words in its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .survey import MeshGroup

_WORDS = {
    "hat": "hat helmet helm cap hood crown mask visor glasses goggles",
    "hair": "hair beard",
    "back": "cape cloak backpack quiver wings",
    "waist": "belt",
    "Shield": "shield buckler",
    "Gun": "gun rifle pistol revolver shotgun smg ar sniper blaster launcher",
    "Weapon": "sword axe dagger knife spear mace hammer club staff wand bow crossbow katana scythe",
    "Barrel": "barrel",
    "Stock": "stock",
    "Optic": "scope sight",
    "Magazine": "magazine mag",
    "Grip": "grip",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_WORN = ("hat", "hair", "back", "waist")
HANDS = ("right_hand", "left_hand")


class ImportGuess(NamedTuple):
    """A guessed slot, tag or kind, and the reason that the report gives for it."""

    value: str
    reason: str


def words(name: str) -> list[str]:
    """Split a name into words, at punctuation, digits and changes of case."""
    return re.findall(r"\d+[A-Z](?![a-z])|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+", name)


def title_case(*names: str) -> str:
    return "".join(word[:1].upper() + word[1:] for name in names for word in words(name))


def meanings(name: str) -> dict[str, str]:
    """What the words of a name suggest, each with its word. The last word, which is the noun, comes first."""
    return {_MEANINGS[word.lower()]: word for word in reversed(words(name)) if word.lower() in _MEANINGS}


def slot_of(piece: MeshGroup) -> ImportGuess:
    """Guess the body's slot for a group of meshes. It is "body" for the character's own skin."""
    named = next(((meaning, word) for meaning, word in meanings(piece.name).items() if meaning in _WORN), None)
    if piece.joint is not None:
        if piece.region == "hands":
            return ImportGuess(f"{piece.side}_hand", f"it is on {piece.joint}")
        by_region = {"head": "hat", "torso": "back", "thighs": "waist"}.get(piece.region, "accessory")
        return ImportGuess(named[0] if named else by_region, f"it is on {piece.joint}")
    most = sorted(piece.coverage.items(), key=lambda pair: (-round(pair[1], 4), pair[0] or ""))[:3]
    reason = "it covers " + ", ".join(f"{region or 'other'} {share:.0%}" for region, share in most if share > 0.05)
    coverage = _coverage([piece])
    if named:
        return ImportGuess(named[0], f'it is called "{named[1]}"')
    if not piece.coverage or is_whole([piece]):
        return ImportGuess("body", reason)
    arms, legs = (
        coverage["upper arms"] + coverage["forearms"],
        coverage["thighs"] + coverage["shins"] + coverage["feet"],
    )
    shares = {
        "head": coverage["head"] * 2,  # so that skin with a face is never taken for a sleeve
        "torso": coverage["torso"] * 3,  # sleeves and skirts are often larger than what they hang from
        "arms" if coverage["upper arms"] > 0.1 else "hands": arms + coverage["hands"],
        "legs" if coverage["thighs"] > 0.1 else "feet": legs,
    }
    return ImportGuess(max(shares, key=lambda slot: shares[slot]), reason)


def is_whole(pieces: Sequence[MeshGroup], has_head: bool = True) -> bool:
    """Whether the meshes cover a whole character: the head, the trunk, the lower legs and the arms."""
    coverage = _coverage(pieces)
    arms = coverage["upper arms"] + coverage["forearms"] + coverage["hands"]
    head = coverage["head"] if has_head else 1
    return min(head, coverage["torso"] + coverage["thighs"], coverage["shins"] + coverage["feet"], arms) > 0.03


def _coverage(pieces: Sequence[MeshGroup]) -> defaultdict[str, float]:
    coverage: defaultdict[str, float] = defaultdict(float)
    for piece in pieces:
        for region, share in piece.coverage.items():
            coverage[region] += share
    return coverage


def tag_of_prop(name: str) -> ImportGuess:
    """Guess a prop's tag from its name."""
    found = meanings(name)
    for part in ("Barrel", "Stock", "Optic", "Magazine", "Grip"):
        if part in found and ("Gun" in found or part == "Optic"):
            return ImportGuess(f"Part.{part}", f'it is called "{found[part]}"')
    tags = {"Shield": "Item.Shield", "Gun": "Item.Weapon.Gun", "Weapon": "Item.Weapon", "hat": "Item.Hat"}
    for meaning, word in found.items():
        if meaning in tags:
            return ImportGuess(tags[meaning], f'it is called "{word}"')
    return ImportGuess("Item.Other", "its name says nothing")
