"""Recognises a humanoid's joints by role, from their hierarchy, positions and skin weights, with names as hints."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from math import dist, isclose

import numpy as np

from ..core.roles import ARM, FINGERS, LEG, ROLES, SIDES
from ..geometry.arrays import Array, unit
from .joint_names import name_hints

Point = Sequence[float]
SkinReader = Callable[[], tuple[Array, Array]]
"""Gives the vertices, and the joint that moves each most. That is slow, so it is called only in doubt."""

_LIKE_LENGTH = 0.5  # neither long bone of a limb is shorter than this share of the other


def no_skin() -> tuple[Array, Array]:
    """The `SkinReader` of a skeleton with no mesh."""
    return np.zeros((0, 3)), np.zeros(0, int)


def recognise(
    names: Sequence[str],
    parents: Sequence[int | None],
    positions: Sequence[Point],
    known: Mapping[str, int] | None = None,
    skin: SkinReader = no_skin,
) -> dict[str, int]:
    """The index of the joint that has each role. Parents come before their children. `known` roles are not guessed."""
    return _RoleFinder(names, parents, positions, known or {}, skin).roles()


def ancestors(parents: Sequence[int | None], joint: int | None) -> list[int]:
    """The joints above a joint, nearest first."""
    line = []
    while joint is not None and (joint := parents[joint]) is not None:
        line.append(joint)
    return line


class _RoleFinder:
    """Assigns roles to joints: first the arms and legs, and then the trunk by where they are attached."""

    def __init__(
        self,
        names: Sequence[str],
        parents: Sequence[int | None],
        positions: Sequence[Point],
        known: Mapping[str, int],
        skin: SkinReader,
    ) -> None:
        self._parents, self._positions, self._known, self._skin = parents, positions, known, skin
        self._at = np.array(positions, float).reshape(-1, 3)
        self._above = partial(ancestors, parents)
        self._found = dict(known)
        self._hints = name_hints(names)
        self._sizes, self._reach = [1] * len(names), [0.0] * len(names)
        self._children: list[list[int]] = [[] for _ in names]
        for joint in reversed(range(len(names))):
            if (parent := parents[joint]) is not None:
                self._sizes[parent] += self._sizes[joint]
                if self._hints[joint].part not in ("helper", "appendage") or self._children[joint]:
                    self._children[parent].insert(0, joint)
                    self._reach[parent] = max(self._reach[parent], self._reach[joint] + self._apart(joint, parent))
        self._called: dict[tuple[str | None, str | None], list[int]] = {}
        for joint, hint in enumerate(self._hints):
            self._called.setdefault((hint.side, hint.part), []).append(joint)

    def roles(self) -> dict[str, int]:
        for side in SIDES:
            self._leg(side)
            self._arm(side)
        if not (self._pair("upper_arm") and self._pair("upper_leg")):
            self._limbs_by_shape()
        self._trunk()
        for side in SIDES:
            self._fingers(side)
        found = self._found
        if not self._known and self._is_mirrored():
            other = dict(zip(SIDES, reversed(SIDES), strict=True))
            found = {"_".join(other.get(word, word) for word in role.split("_")): found[role] for role in found}
        return {role: found[role] for role in ROLES if role in found}

    def _arm(self, side: str) -> None:
        shoulders, upper, lower = (self._named(side, part) for part in ARM[:3])
        if lower and not upper:  # where joints are named rather than bones, the upper arm is called the shoulder
            upper = self._among(self._above(self._best(lower)), shoulders)[:1]
        if self._among(self._chain(self._best(shoulders)), self._named(side, "lower_leg")):
            return  # an animal's shoulder carries a leg
        self._limb(side, ARM[1:], upper, lower, shoulders)
        self._assign(f"{side}_shoulder", shoulders)

    def _collar_bone(self, side: str) -> list[int]:
        """What carries one arm and not the other."""
        arms = self._pair("upper_arm")
        above = self._above(self._found.get(f"{side}_upper_arm"))
        return above[: above.index(fork)][-1:] if (fork := self._common_ancestor(arms)) is not None else []

    def _leg(self, side: str) -> None:
        lower, legs, hips = (self._named(side, part) for part in ("lower_leg", "leg", "hip"))
        upper = self._named(side, "upper_leg") or ([] if lower or legs[1:] else hips)
        self._limb(side, LEG[:3], upper or legs or hips, lower or (legs if upper else []), [])

    def _limb(self, side: str, parts: Sequence[str], uppers: list[int], lowers: list[int], roots: list[int]) -> None:
        """Assign a limb's two long bones and its end, from the candidates for each and for the joint above them."""
        roles, ends = [f"{side}_{part}" for part in parts], self._named(side, parts[2])
        upper = self._found.get(roles[0], self._best(uppers))
        lower = self._found.get(roles[1], self._best([joint for joint in lowers if joint != upper], upper))
        if lower in self._above(upper):
            upper, lower = lower, upper
        if upper is None and lower is not None:
            above = self._above(lower)
            upper = next((joint for joint in above if self._hints[joint].part != "helper"), None)
            if upper is not None and (hint := self._hints[upper]).side != side:
                upper = None if hint.side or hint.part or self._children[upper][1:] else upper  # else it is misnamed
        elif lower is None and (chain := self._chain(self._best(roots) if roots else upper, ends)):
            chain = chain if upper is None or upper in chain else self._chain(upper, ends)
            if (bones := self._long_bones(chain)) and roles[0] not in self._found:
                upper, lower = bones
            elif upper is not None:
                rest = (joint for joint in chain[chain.index(upper) + 1 :][:1] if joint not in ends)
                lower = next((joint for joint in rest if self._hints[joint].part != "end"), None)
        upper, lower = self._assign(roles[0], [upper]), self._assign(roles[1], [lower])
        if upper is not None and lower is not None and not self._below(ends, lower):
            far = [j for j in self._chain(lower) if self._apart(lower, j) > _LIKE_LENGTH * self._apart(upper, lower)]
            twins = [j for j in self._children[lower] if far and self._apart(j, far[0]) < 0.1 * self._apart(j, lower)]
            if self._tips(far[:1]) and not twins[2:] and (not ends or self._weights[far[0]]):  # else bare fingers
                ends = [*ends, far[0]]
        end = self._assign(roles[2], ends, upper if lower is None else lower)
        if parts[2] == "foot":
            toes = [joint for joint in self._chain(end)[1:2] if self._hints[joint].part in (None, "leg")]
            self._assign(f"{side}_toes", self._named(side, "toes") or toes, end)

    def _chain(self, joint: int | None, ends: Sequence[int] = ()) -> list[int]:
        """The longest line of bones from a joint down, as far as one of `ends`, without helpers."""
        chain = [] if joint is None else [joint]
        while joint is not None and joint not in ends and (children := self._children[joint]):
            joint = max(children, key=lambda child: self._reach[child] + self._apart(child, chain[-1]))
            if self._hints[joint].part != "helper" and self._apart(joint, chain[-1]) > 1e-3 * self._reach[chain[0]]:
                chain.append(joint)
        return chain

    def _long_bones(self, chain: list[int]) -> tuple[int, int] | None:
        """The first joints of the two longest bones in a row, if those are about as long as each other."""
        lengths = list(pairwise(self._apart(*bone) for bone in pairwise(chain)))
        first = max(range(len(lengths)), key=lambda bone: min(lengths[bone]) * sum(lengths[bone]), default=None)
        if first is None or min(lengths[first]) <= _LIKE_LENGTH * max(lengths[first]):
            return None
        return chain[first], chain[first + 1]

    def _limbs_by_shape(self) -> None:
        """Where names do not tell, the limbs are the two longest pairs of like chains, and the legs branch first."""
        pairs = []
        for fork, children in enumerate(self._children):
            limbs = []
            for chain in map(self._chain, children if children[1:] else ()):
                if self._hints[chain[0]].part not in ("helper", "appendage") and (bones := self._long_bones(chain)):
                    limbs.append((self._apart(*bones) + self._apart(fork, chain[0]), bones))
            for (size, one), (like, other) in pairwise(sorted(limbs)):
                if isclose(size, like, rel_tol=0.03) and isclose(self._apart(*one), self._apart(*other), rel_tol=0.03):
                    pairs.append((self._apart(*one), fork, np.array([one, other])))
        if not pairs[1:]:
            return
        pairs.sort(key=lambda pair: (max(self._idleness[joint] for joint in pair[2][:, 0]), -pair[0]))
        (_, pelvis, legs), (_, chest, arms) = sorted(pairs[:2], key=lambda pair: pair[1])
        up = unit((self._at[arms[:, 0]] - self._at[legs[:, 0]]).sum(axis=0))
        if pelvis == chest or (unit(self._at[legs[:, 0]] - self._at[legs[:, 1]]) @ up).min() < 0.5:
            return
        sides = [{"left": -1, "right": 1}.get(self._hints[joint].side or "", 0) for joint in (*arms.flat, *legs.flat)]
        right = sides @ self._at[[*arms.flat, *legs.flat]] if any(sides) else np.subtract(*self._at[legs[:, 0]])
        for parts, pair in (ARM[1:], arms), (LEG[:3], legs):
            if not self._pair(parts[0]):
                for side, bones in zip(SIDES, pair[np.argsort(self._at[pair[:, 0]] @ right)].tolist(), strict=True):
                    self._limb(side, parts, bones[:1], bones[1:], [])

    def _is_mirrored(self) -> bool:
        """Whether the sides are the wrong way round, since toes point forward. Less is asked of nameless sides."""
        thighs, knees, feet, toes = (self._at[self._pair(part)] for part in LEG)
        if len(thighs) < 2 or len(knees) < 2 or len(feet) < 2:
            return False
        back = unit(np.cross(thighs[1] - thighs[0], (thighs - feet).sum(axis=0)))
        if len(toes) < 2:
            points, movers = self._skin()
            toes = np.array([shoe.mean(axis=0) for j in self._pair("foot") if len(shoe := points[movers == j])])
        if self._hints[self._found["left_upper_leg"]].side:
            return len(toes) == 2 and bool((unit(toes - feet) @ back).min() > 0.5)
        return bool(((toes if len(toes) else knees).mean(axis=0) - feet.mean(axis=0)) @ back > 0)

    def _fingers(self, side: str) -> None:
        hand, elbow = self._found.get(f"{side}_hand"), self._found.get(f"{side}_lower_arm")
        if hand is None or elbow is None:
            return
        named = {}
        for finger in FINGERS:  # what hangs from this arm is its own, whichever side its name gives
            joints = [joint for each in (*SIDES, None) for joint in self._named(each, finger)]
            named[finger] = self._below(joints, hand) or self._below(joints, elbow) or self._named(side, finger)
        if not any(list(named.values())[1:]):
            named |= self._fingers_by_shape(hand)
        for finger, joints in named.items():
            if finger != "thumb" and joints and self._is_in_palm(joints, hand, elbow):
                joints = joints[1:]
            for role, joint in zip(FINGERS[finger], joints, strict=False):
                self._assign(f"{side}_{role}", [joint])

    def _fingers_by_shape(self, hand: int) -> dict[str, list[int]]:
        """The thumb ends furthest from the other fingers, which follow in their order from it."""
        forks = [joint for joint in self._below(list(range(len(self._parents))), hand) if self._children[joint][1:]]
        chains = (self._chain(child) for fork in forks for child in self._children[fork])
        fingers = [chain for chain in chains if chain[1:] and set(chain).isdisjoint(forks)]
        if not 3 <= len(fingers) <= len(FINGERS):
            return {}
        thumb = max(fingers, key=lambda chain: sum(self._apart(chain[-1], other[-1]) for other in fingers))
        fingers.sort(key=lambda chain: self._apart(chain[-2], thumb[-2]))
        return dict(zip(FINGERS, fingers, strict=False))

    def _is_in_palm(self, finger: list[int], hand: int, elbow: int) -> bool:
        """Whether a finger's first joint lies by the wrist, so that its second is the first knuckle."""
        first, further = (dist(self._positions[hand], self._positions[joint]) for joint in (*finger, elbow)[:2])
        return first < further * (0.55 if finger[1:] else 0.2)

    def _trunk(self) -> None:
        spine, jaws = self._named(None, "spine"), self._named(None, "jaw")
        heads, arms = self._named(None, "head"), self._pair("upper_arm")
        is_rigify = len(spine) > 5 and (self._hints[spine[0]].deforms or not self._named(None, "neck"))
        if is_rigify and (not heads or self._hints[spine[0]].deforms > self._hints[heads[0]].deforms):
            heads = spine[-1:]  # its spine runs from the hips to the head
        elif jaws and set(heads).isdisjoint(self._above(jaws[0])):
            heads = self._among(self._named(None, "neck"), self._above(jaws[0]))[-1:] or heads  # it turns the face
        head = self._assign("head", heads or self._head_by_shape(arms))
        top = head if head is not None else self._common_ancestor(arms) if arms else spine[-1] if spine else None
        line = [] if top is None else [*reversed(self._above(top)), top]
        hips = self._named(None, "hips"), self._named(None, "hip")
        legs = self._above(next(iter(self._pair("upper_leg")), None))
        named = (
            self._among(self._among(legs, line), hips[0])[:1]
            or self._among(hips[0], line)
            or self._among(hips[1], line)
            or hips[0]
            or hips[1]
        )
        if not named or (spine and self._hints[spine[0]].deforms > self._hints[self._best(named) or 0].deforms):
            named = spine[:1] if is_rigify else self._hips_by_shape(line, spine[:1] or self._named(None, "body")[:1])
        base = self._assign("hips", named)
        start = line.index(base) + 1 if base in line else line.index(spine[0]) if spine and spine[0] in line else None
        if start is not None:
            self._torso([joint for joint in line[start:] if joint != head], arms)
        self._assign("jaw", jaws, head)
        for side in SIDES:
            self._assign(f"{side}_shoulder", self._collar_bone(side))
            self._assign(f"{side}_eye", self._named(side, "eye"), head)

    def _head_by_shape(self, arms: list[int]) -> list[int]:
        """Of the joints that rise from between the arms, the first past the neck that moves much skin."""
        if (chest := self._common_ancestor(arms)) is None or not (legs := self._pair("upper_leg")):
            return []
        up = unit(self._at[arms].mean(axis=0) - self._at[legs].mean(axis=0))
        taken = {*arms, *self._above(arms[0]), *self._above(arms[1])}
        chains = [self._chain(child) for child in self._children[chest] if child not in taken]
        rising = [chain for chain in chains if unit(self._at[chain[:2][-1]] - self._at[chest]) @ up > 0.7]
        neck = [j for j in max(rising, key=len, default=[]) if self._hints[j].part in (None, "neck", "spine")]
        return [j for j in neck[1:] if self._weights[j] >= 0.2 * self._weights[neck].max()][:1] or neck[:1]

    def _hips_by_shape(self, line: list[int], trunk: list[int]) -> list[int]:
        """The joint that carries both legs, unless that is a root on the ground. `trunk` is the one named so."""
        legs = self._pair("upper_leg")
        if (fork := self._common_ancestor(legs)) is None:
            return trunk
        between = partial(dist, self._at[legs].mean(axis=0))
        if fork not in line[:-1] or between(self._at[fork]) < 0.75 * between(self._at[line[-1]]):
            return [fork]
        return sorted(line[line.index(fork) + 1 : -1], key=lambda j: between(self._at[j]))[:1] or trunk or [fork]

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

    def _assign(self, role: str, joints: Sequence[int | None], parent: int | None = None) -> int | None:
        """Give a role to the best of the candidates that have none, unless it is given. Returns its joint."""
        free = [joint for joint in joints if joint is not None and joint not in self._found.values()]
        if role not in self._found and (best := self._best(free, parent)) is not None:
            self._found[role] = best
        return self._found.get(role)

    def _best(self, joints: list[int], parent: int | None = None) -> int | None:
        """The candidate with most descendants, of those that move skin, and of those the ones below `parent`."""
        joints = self._working(joints)
        return max(self._below(joints, parent) or joints, key=self._sizes.__getitem__, default=None)

    def _named(self, side: str | None, part: str) -> list[int]:
        joints = self._working(self._called.get((side, part), []))
        return [joint for joint in joints if self._hints[joint].deforms] or joints

    def _tips(self, joints: list[int]) -> list[int]:
        """Those whose names do not rule out a hand, a foot or toes."""
        return [joint for joint in joints if self._hints[joint].part not in (*FINGERS, "appendage")]

    def _working(self, joints: list[int]) -> list[int]:
        """Of rival lines of joints, those nearest to moving any skin. The rest are controls, or another skeleton."""
        if not joints[1:] or set(joints[:-1]) <= set(self._above(joints[-1])):
            return joints
        least = min(self._idleness[joint] for joint in joints)
        kept: list[int] = []
        for joint in sorted(joints):
            if self._idleness[joint] == least or self._parents[joint] in kept:
                kept.append(joint)
        return kept

    @cached_property
    def _weights(self) -> Array:
        """How many vertices each joint moves."""
        return np.bincount(self._skin()[1], minlength=len(self._parents))

    @cached_property
    def _idleness(self) -> list[int]:
        """For each joint, the steps up to one that moves skin, itself or through its descendants."""
        steps = [0 if count else 1 for count in self._weights]
        for joint, parent in reversed(list(enumerate(self._parents))):
            if parent is not None:
                steps[parent] &= steps[joint]
        for joint, parent in enumerate(self._parents if 0 in steps else ()):
            steps[joint] *= 1 + (len(steps) if parent is None else steps[parent])
        return steps

    def _apart(self, joint: int, other: int) -> float:
        return dist(self._positions[joint], self._positions[other])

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
