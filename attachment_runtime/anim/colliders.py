"""Capsules that keep spring chains out of the body that carries them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from panda3d.core import LPoint3, LVector3

from ..core.roles import SIDES
from ..rig.skeleton import Rig
from ..rig.transforms import safe_inverse
from .chains import SpringChain
from .springs import Capsule, SpringBone


class JointCapsule(NamedTuple):
    """A capsule whose ends are on two joints. Its radius is in the first one's units."""

    rig: Rig
    joints: tuple[int, int]
    ends: tuple[Any, ...]
    radius: float

    def in_world(self) -> Capsule:
        to_world = self.rig.character.get_net_transform().get_mat()
        first, second = self.rig.net(self.joints[0]) * to_world, self.rig.net(self.joints[1]) * to_world
        start, end = first.xform_point(self.ends[0]), second.xform_point(self.ends[1])
        return Capsule(LPoint3(start), LPoint3(end), self.radius * first.get_row3(0).length())


def assign_colliders(chains: Sequence[SpringChain], body: Rig | None, worn: bool) -> list[JointCapsule]:
    """Give each bone its `obstacles`: those that its file names, or else the body. Returns the list that they index."""
    on_body = _body_capsules(body) if body else []
    placed = [capsule.in_world() for capsule in on_body]
    from_file: dict[JointCapsule, int] = {}
    for chain in chains:
        for bone in chain.bones:
            for each in chain.colliders.get(bone, ()):
                if chain.rig and (joint := chain.rig.skeleton.index.get(each.joint)) is not None:
                    capsule = JointCapsule(chain.rig, (joint, joint), (each.start, each.end), each.radius)
                    bone.obstacles.append((from_file.setdefault(capsule, len(on_body) + len(from_file)), 1.0, 1.0))
            if placed and not bone.obstacles:
                _avoid_body(bone, chain, placed, worn)
    return [*on_body, *from_file]


def _avoid_body(bone: SpringBone, chain: SpringChain, body: list[Capsule], worn: bool) -> None:
    """Make the body's capsules obstacles of a bone.

    A skeleton does not say how thick its body is. So where a worn bone rests on or inside a capsule, that capsule is
    resized, for this bone, to just touch it. The first two capsules are the trunk and the head.
    """
    to_world = chain.anchor()
    head, tail = (LPoint3(to_world.xform_point(end)) for end in (bone.rest_head, bone.rest_tail))
    for number, capsule in enumerate(body):
        for along in (0.5, 1.0) if (tail - head).length() > 2 * capsule.radius else (1.0,):
            point = head + (tail - head) * along
            clearance = 0.97 * (capsule.nearest(point) - point).length() / (capsule.radius + bone.params.radius)
            lies_on_it = worn and clearance < (2 if number < 2 else 1)
            bone.obstacles.append((number, clearance if lies_on_it else 1.0, along))
    if worn and chain.rig is None:  # a rigid cape is too wide to slip round the body as a line can
        middle = head + (tail - head) / 2
        nearest = min((each.nearest(middle) for each in body[:2]), key=lambda at: (at - middle).length())
        away = LVector3(safe_inverse(to_world).xform_vec(middle - nearest))
        bone.outward = (away - bone.direction * away.dot(bone.direction)).normalized()


def _body_capsules(rig: Rig) -> list[JointCapsule]:
    """The trunk, the head and the limbs of a humanoid, as thick as its shoulders and hips suggest."""
    humanoid = rig.humanoid
    joints, shoulders = humanoid.joints, humanoid.span("left_upper_arm", "right_upper_arm")
    if humanoid.axes is None or shoulders is None or not {"hips", "head"} <= joints.keys():
        return []
    width, up = float((shoulders @ shoulders) ** 0.5), humanoid.axes[2]

    def capsule(first: str, second: str, radius: float, lift: tuple[float, float] = (0, 0)) -> JointCapsule:
        ends = (
            rig.skeleton.inverse_bind[joints[role]].xform_point(LPoint3(*humanoid.at(role) + up * height * width))
            for role, height in zip((first, second), lift, strict=True)
        )
        size = rig.skeleton.bind[joints[first]].get_row3(0).length()
        return JointCapsule(rig, (joints[first], joints[second]), tuple(ends), radius * width / size)

    top = next(role for role in ("upper_chest", "chest", "neck", "head") if role in joints)
    limbs = (("upper_leg", "lower_leg", 0.24), ("lower_leg", "foot", 0.18), ("upper_arm", "lower_arm", 0.14))
    return [
        capsule("hips", top, 0.38, (-0.5, 0)),  # down past the hips, so that nothing slips between the legs
        capsule("head", "head", 0.26, (0, 0.4)),
        *(
            capsule(f"{side}_{first}", f"{side}_{second}", radius)
            for side in SIDES
            for first, second, radius in limbs
            if {f"{side}_{first}", f"{side}_{second}"} <= joints.keys()
        ),
    ]
