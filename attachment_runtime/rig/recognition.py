"""Recognises a humanoid's joints by role, from their names, hierarchy and positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from math import dist
from typing import NamedTuple

from ..core.roles import FINGERS, ROLES, SIDES

Point = Sequence[float]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SIDE_WORDS = {"l": "left", "left": "left", "r": "right", "right": "right"}
_FILLERS = {"bone", "joint", "jnt", "def", "base", "finger", "bip", "j", "c", "f", "b"}
_HELPERS = {"ik", "fk", "mch", "vis", "ctrl", "control", "twist", "roll", "tweak", "pole", "target", "socket"}
_ENDINGS = {
    "hips": "hips pelvis",
    "hip": "hip",
    "spine": "spine chest torso abdomen waist",
    "neck": "neck",
    "head": "head",
    "jaw": "jaw",
    "eye": "eye",
    "shoulder": "shoulder clavicle collar",
    "upper_arm": "arm upperarm",
    "lower_arm": "forearm lowerarm elbow",
    "hand": "hand wrist",
    "upper_leg": "thigh upleg upperleg",
    "leg": "leg",
    "lower_leg": "calf shin knee lowerleg",
    "foot": "foot ankle",
    "toes": "toe toes ball",
    "little": "little pinky",
    **{finger: finger for finger in ("thumb", "index", "middle", "ring")},
}
_PARTS = {ending: part for part, endings in _ENDINGS.items() for ending in endings.split()}
_KNUCKLES = {"metacarpal", "proximal", "intermediate", "distal"}


class _ParsedName(NamedTuple):
    """The side and the part of the body that a joint's name suggests."""

    side: str | None
    part: str | None
    deforms: bool
    """Rigify has several joints for each part, and marks the one that moves the skin."""


def recognise(
    names: Sequence[str],
    parents: Sequence[int | None],
    positions: Sequence[Point],
    known: Mapping[str, int] | None = None,
) -> dict[str, int]:
    """The index of the joint that has each role. Parents come before their children. `known` roles are not guessed."""
    return _RoleFinder(names, parents, positions, known or {}).roles()


def ancestors(parents: Sequence[int | None], joint: int | None) -> list[int]:
    """The joints above a joint, nearest first."""
    line = []
    while joint is not None and (joint := parents[joint]) is not None:
        line.append(joint)
    return line


def _parsed_names(names: Sequence[str]) -> list[_ParsedName]:
    bare = [re.split(r"[:|]", name)[-1] for name in names]
    worded = [[word.lower() for word in _WORD.findall(name)] for name in bare]
    deforming = ["def" in words for words in worded]
    while firsts := Counter(words[0] for words in worded if words[1:]):
        prefix, count = firsts.most_common(1)[0]
        if count < max(8, 0.8 * len(names)):  # what nearly all begin with says nothing about any
            break
        worded = [words[1:] if words[1:] and words[0] == prefix else words for words in worded]
    labels = []
    for name, words, deforms in zip(bare, worded, deforming, strict=True):
        side = next((_SIDE_WORDS[word] for word in reversed(words) if word in _SIDE_WORDS), None)
        rest = [word for word in words if not (word in _SIDE_WORDS or word in _FILLERS or word in _KNUCKLES)]
        part = _PARTS.get("".join(rest[-2:])) or _PARTS.get("".join(rest[-1:]))
        labels.append(_ParsedName(side, None if "#" in name or _HELPERS.intersection(words) else part, deforms))
    return labels


class _RoleFinder:
    """Assigns roles to joints: the arms and legs by their names, and then the trunk by where they are attached."""

    def __init__(
        self, names: Sequence[str], parents: Sequence[int | None], positions: Sequence[Point], known: Mapping[str, int]
    ) -> None:
        self._parents, self._positions = parents, positions
        self._above = partial(ancestors, parents)
        self._found = dict(known)
        self._sizes = [1] * len(names)
        for joint in reversed(range(len(names))):
            if (parent := parents[joint]) is not None:
                self._sizes[parent] += self._sizes[joint]
        self._parsed_names = _parsed_names(names)
        self._called: dict[tuple[str | None, str | None], list[int]] = {}
        for joint, label in enumerate(self._parsed_names):
            self._called.setdefault((label.side, label.part), []).append(joint)

    def roles(self) -> dict[str, int]:
        for side in SIDES:
            self._arm(side)
            self._leg(side)
        self._trunk()
        return {role: self._found[role] for role in ROLES if role in self._found}

    def _arm(self, side: str) -> None:
        lower = self._assign(f"{side}_lower_arm", self._named(side, "lower_arm"))
        # Where joints are named rather than bones, the upper arm is called the shoulder.
        upper = self._named(side, "upper_arm") or self._among(self._named(side, "shoulder"), self._above(lower))[-1:]
        self._assign(f"{side}_upper_arm", upper)
        self._assign(f"{side}_shoulder", self._named(side, "shoulder"))
        hand = self._assign(f"{side}_hand", self._named(side, "hand"), lower)
        if hand is not None and lower is not None:
            for finger, roles in FINGERS.items():
                joints = self._named(side, finger)
                joints = self._below(joints, hand) or joints
                if finger != "thumb" and joints and self._is_in_palm(joints, hand, lower):
                    joints = joints[1:]
                for role, joint in zip(roles, joints, strict=False):
                    self._assign(f"{side}_{role}", [joint])

    def _is_in_palm(self, finger: list[int], hand: int, elbow: int) -> bool:
        """Whether a finger's first joint lies by the wrist, so that its second is the first knuckle."""
        first, further = (dist(self._positions[hand], self._positions[joint]) for joint in (*finger, elbow)[:2])
        return first < further * (0.55 if finger[1:] else 0.2)

    def _leg(self, side: str) -> None:
        lower, legs = self._named(side, "lower_leg"), self._named(side, "leg")
        upper = self._named(side, "upper_leg") or (legs if lower or legs[1:] else []) or self._named(side, "hip")
        thigh = self._assign(f"{side}_upper_leg", upper)
        shin = self._assign(f"{side}_lower_leg", lower or legs, thigh)
        foot = self._assign(f"{side}_foot", self._named(side, "foot"), shin)
        self._assign(f"{side}_toes", self._named(side, "toes"), foot)

    def _trunk(self) -> None:
        spine, jaws = self._named(None, "spine"), self._named(None, "jaw")
        heads = self._named(None, "head")
        if len(spine) > 5 and (
            not heads or self._parsed_names[spine[0]].deforms > self._parsed_names[heads[0]].deforms
        ):
            heads = spine[-1:]  # Rigify's spine runs from the hips to the head
        elif jaws and set(heads).isdisjoint(self._above(jaws[0])):
            heads = self._among(self._named(None, "neck"), self._above(jaws[0]))[-1:] or heads  # it turns the face
        head = self._assign("head", heads)
        arms = self._pair("upper_arm")
        top = head if head is not None else self._common_ancestor(arms) if arms else spine[-1] if spine else None
        line = [] if top is None else [*reversed(self._above(top)), top]
        hips = self._named(None, "hips") or self._named(None, "hip")
        hips = self._among(hips, line) or hips
        if not hips or (spine and self._parsed_names[spine[0]].deforms > self._parsed_names[hips[0]].deforms):
            fork = self._common_ancestor(self._pair("upper_leg"))
            hips = spine[:1] if len(spine) > 5 or fork is None else [fork]
        base = self._assign("hips", hips)
        start = line.index(base) + 1 if base in line else line.index(spine[0]) if spine and spine[0] in line else None
        if start is not None:
            self._torso([joint for joint in line[start:] if joint != head], arms)
        self._assign("jaw", jaws, head)
        for side in SIDES:
            self._assign(f"{side}_eye", self._named(side, "eye"), head)

    def _torso(self, line: list[int], arms: list[int]) -> None:
        """Shares out the joints between the hips and the head. The torso ends where the arms hang."""
        if (fork := self._common_ancestor(arms)) in line:
            count = line.index(fork) + 1
        elif necks := self._among(self._named(None, "neck"), line):
            count = line.index(necks[0])
        else:
            count = len(line) - 2 * (len(line) > 4)  # as in Rigify, whose arms hang on joints that move no skin
        torso = line[:count]
        self._assign("neck", line[count:][:1])
        self._assign("upper_chest", torso[2:][-1:])
        self._assign("chest", torso[len(torso) // 2 :][:1])
        self._assign("spine", torso[:1])

    def _assign(self, role: str, joints: list[int], parent: int | None = None) -> int | None:
        """Give a role to the candidate with most descendants, and if possible to one below `parent`. Returns that
        joint.
        """
        if role not in self._found:
            free = [joint for joint in joints if joint not in self._found.values()]
            if free := self._below(free, parent) or free:
                self._found[role] = max(free, key=self._sizes.__getitem__)
        return self._found.get(role)

    def _named(self, side: str | None, part: str) -> list[int]:
        joints = self._called.get((side, part), [])
        return [joint for joint in joints if self._parsed_names[joint].deforms] or joints

    def _pair(self, role: str) -> list[int]:
        return [self._found[name] for side in SIDES if (name := f"{side}_{role}") in self._found]

    def _below(self, joints: list[int], top: int | None) -> list[int]:
        under = {top}
        for joint, parent in enumerate(self._parents if top is not None and joints else ()):
            if parent in under:
                under.add(joint)
        return [joint for joint in joints if joint in under]

    def _common_ancestor(self, pair: list[int]) -> int | None:
        """The nearest joint above both of a pair."""
        return next(iter(self._among(self._above(pair[0]), self._above(pair[1]))), None) if pair[1:] else None

    @staticmethod
    def _among(joints: list[int], others: Iterable[int]) -> list[int]:
        allowed = set(others)
        return [joint for joint in joints if joint in allowed]
