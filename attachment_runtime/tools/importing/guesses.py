"""Where a mesh goes on a character, from the joints that it covers and the words in its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .survey import Piece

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


class Guess(NamedTuple):
    value: str
    reason: str


def words(name: str) -> list[str]:
    return re.findall(r"\d+[A-Z](?![a-z])|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+", name)


def title_case(*names: str) -> str:
    return "".join(word[:1].upper() + word[1:] for name in names for word in words(name))


def meanings(name: str) -> dict[str, str]:
    """What the words of a name suggest, each with its word. The last word, which is the noun, comes first."""
    return {_MEANINGS[word.lower()]: word for word in reversed(words(name)) if word.lower() in _MEANINGS}


def slot_of(piece: Piece) -> Guess:
    """The name of a body's slot. It is "body" for a mesh that is the figure itself."""
    named = next(((meaning, word) for meaning, word in meanings(piece.name).items() if meaning in _WORN), None)
    if piece.joint is not None:
        if piece.region == "hands":
            return Guess(f"{piece.side}_hand", f"it is on {piece.joint}")
        by_region = {"head": "hat", "torso": "back", "thighs": "waist"}.get(piece.region, "accessory")
        return Guess(named[0] if named else by_region, f"it is on {piece.joint}")
    most = sorted(piece.cover.items(), key=lambda pair: -pair[1])[:3]
    reason = "it covers " + ", ".join(f"{region or 'other'} {share:.0%}" for region, share in most if share > 0.05)
    cover = _cover([piece])
    if named:
        return Guess(named[0], f'it is called "{named[1]}"')
    if not piece.cover or is_whole([piece]):
        return Guess("body", reason)
    arms, legs = cover["upper arms"] + cover["forearms"], cover["thighs"] + cover["shins"] + cover["feet"]
    shares = {
        "head": cover["head"] * 2,  # so that skin with a face is never taken for a sleeve
        "torso": cover["torso"] * 3,  # sleeves and skirts are often larger than what they hang from
        "arms" if cover["upper arms"] > 0.1 else "hands": arms + cover["hands"],
        "legs" if cover["thighs"] > 0.1 else "feet": legs,
    }
    return Guess(max(shares, key=lambda slot: shares[slot]), reason)


def is_whole(pieces: Sequence[Piece], has_head: bool = True) -> bool:
    """Whether they reach from the head to the lower legs, and to the arms."""
    cover = _cover(pieces)
    arms = cover["upper arms"] + cover["forearms"] + cover["hands"]
    head = cover["head"] if has_head else 1
    return min(head, cover["torso"] + cover["thighs"], cover["shins"] + cover["feet"], arms) > 0.03


def _cover(pieces: Sequence[Piece]) -> defaultdict[str, float]:
    cover: defaultdict[str, float] = defaultdict(float)
    for piece in pieces:
        for region, share in piece.cover.items():
            cover[region] += share
    return cover


def tag_of_prop(name: str) -> Guess:
    found = meanings(name)
    for part in ("Barrel", "Stock", "Optic", "Magazine", "Grip"):
        if part in found and ("Gun" in found or part == "Optic"):
            return Guess(f"Part.{part}", f'it is called "{found[part]}"')
    tags = {"Shield": "Item.Shield", "Gun": "Item.Weapon.Gun", "Weapon": "Item.Weapon", "hat": "Item.Hat"}
    for meaning, word in found.items():
        if meaning in tags:
            return Guess(tags[meaning], f'it is called "{word}"')
    return Guess("Item.Other", "its name says nothing")
