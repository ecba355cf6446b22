"""What a joint's name suggests about its place in a body."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAMESPACE = re.compile(r"^.*(?<!:Left)(?<!:Right)[:|](?!Left:|Right:)")  # "Arm:Left:Upper" has none
_SIDE_WORDS = {"l": "left", "left": "left", "r": "right", "right": "right"}
_FILLERS = {"bone", "joint", "jnt", "def", "base", "finger", "bip", "bend", "stretch", "bind", *"jcfbmx"}
_FILLERS |= {"metacarpal", "proximal", "intermediate", "distal"}
_HELPERS = {"ik", "fk", "mch", "vis", "ctrl", "control", "twist", "roll", "tweak", "pole", "target", "socket", "part"}
_APPENDAGES = {"hair", "ear", "tail", "wing", "skirt", "coat", "cape"}
_ENDINGS = {
    "hips": "hips pelvis",
    "hip": "hip",
    "body": "body",
    "spine": "spine chest torso abdomen waist",
    "shoulder": "shoulder shldr clavicle collar scapula",
    "upper_arm": "arm upperarm",
    "lower_arm": "forearm lowerarm elbow",
    "hand": "hand wrist",
    "upper_leg": "thigh upleg upperleg",
    "lower_leg": "calf shin knee lowerleg",
    "foot": "foot ankle",
    "toes": "toe toes ball",
    "middle": "middle mid",
    "little": "little pinky",
    "end": "end nub tip top",
    **{part: part for part in ("neck", "head", "jaw", "eye", "leg", "thumb", "index", "ring")},
}
_PARTS = {ending: part for part, endings in _ENDINGS.items() for ending in endings.split()}


class NameHint(NamedTuple):
    """The side and the part of the body that a joint's name suggests. The part of a twist or IK joint is "helper"."""

    side: str | None
    part: str | None
    deforms: bool
    """Rigify has several joints for each part, and marks the one that moves the skin."""


def name_hints(names: Sequence[str]) -> list[NameHint]:
    """The hint in each of a skeleton's names."""
    bare = [_NAMESPACE.sub("", name) for name in names]
    worded = [[word.lower() for word in _WORD.findall(name)] for name in bare]
    deforming = ["def" in words for words in worded]
    for end, kept in (0, slice(1, None)), (-1, slice(-1)):
        while ends := Counter(words[end] for words in worded if words[1:]):
            affix, count = ends.most_common(1)[0]
            if count < max(8, 0.8 * len(names)):  # what nearly all begin or end with says nothing about any
                break
            worded = [words[kept] if words[1:] and words[end] == affix else words for words in worded]
    hints = []
    for name, words, deforms in zip(bare, worded, deforming, strict=True):
        side = next((_SIDE_WORDS[word] for word in reversed(words) if word in _SIDE_WORDS), None)
        last = [word for word in words if not (word in _SIDE_WORDS or word in _FILLERS)][-2:]
        if last[-1:] in (["upper"], ["lower"]):
            last.reverse()
        part = _PARTS.get("".join(last)) or _PARTS.get("".join(last[-1:]))
        part = "appendage" if _APPENDAGES.intersection(words) else part
        hints.append(NameHint(side, "helper" if "#" in name or _HELPERS.intersection(words) else part, deforms))
    return hints
