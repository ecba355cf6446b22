"""Finds what swings in a model: a garment's own joints, a character's, or rigid nodes. Knows how to move each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
from panda3d.core import LMatrix4, LPoint3, LVector3, PandaNode, TransformState

from ..assets.conventions import SPRINGS_TAG, Collider, Spring
from ..content import AttachmentError
from ..core.problems import suggest
from ..rig.garment import Garment
from ..rig.nodes import FOLLOWS_JOINT, Node, called, name_pattern, own_nodes, tight_bounds
from ..rig.prototypes import Prototype
from ..rig.skeleton import Rig, Skeleton, SkeletonCache
from ..rig.skin import Loose, correction_of
from ..rig.sockets import Sockets
from ..rig.transforms import safe_inverse
from .springs import Bone, Feel, Springs

_LONE_BONE = 0.1
"""How far a joint hangs down, in metres, if nothing shows its length."""


@dataclass(frozen=True)
class Wish:
    """Some joints or nodes that should swing, with all beneath them. With none, it is what the file says."""

    names: tuple[str, ...] = ()
    feel: Feel = Feel(0, 0, (0, 0, 0), 0)  # noqa: RUF009


@dataclass
class Chain:
    """All that swings from one anchor."""

    anchor: Callable[[], LMatrix4]
    """To the world."""
    rig: Rig | None
    """What to update once it has moved."""
    bones: list[Bone] = field(default_factory=list)
    movers: list[Callable[[bool], object]] = field(default_factory=list)
    """Each shows where a bone is; or, given False, lets go of it."""
    turned: list[int] = field(default_factory=list)
    """The rig's own joints among them."""
    colliders: dict[Bone, list[Collider]] = field(default_factory=dict)
    """The file's own."""

    def __post_init__(self) -> None:
        self.springs = Springs(self.bones)


_Swinging = dict[int, tuple[Feel, int | None, list[Collider] | None]]
"""By joint: how it swings, the joint that it points at if that is given, and the file's colliders."""
_OWN: WeakKeyDictionary[Prototype, list[tuple[Skeleton, str]]] = WeakKeyDictionary()
_TAGGED: WeakKeyDictionary[Prototype, bool] = WeakKeyDictionary()


def has_springs(source: Prototype) -> bool:
    if (tagged := _TAGGED.get(source)) is None:
        tagged = _TAGGED[source] = bool(source.root.find(f"**/={SPRINGS_TAG}"))
    return tagged


def loosen(source: Prototype, names: Sequence[str]) -> None:
    """Have a garment fitted so that these joints, and those of its file's springs, can swing."""
    if names or has_springs(source):
        loose = {
            skeleton.names[joint]
            for skeleton, tag in _skeletons(source)
            for joint in (*_named(skeleton, Wish(tuple(names))), *_tagged(skeleton, tag))
        }
        if not loose <= source.loose:
            source.loose |= loose
            source.fits.clear()


def find_chains(model: Sockets, source: Prototype | None, wish: Wish) -> list[Chain]:
    """`source` is that of a garment."""
    chains: dict[object, Chain] = {}
    names = list(wish.names) or ([] if model.rigs else [""])

    def swinging(skeleton: Skeleton, tag: str) -> _Swinging:
        found = _named(skeleton, Wish(tuple(names), wish.feel)) if wish.names else _tagged(skeleton, tag)
        names[:] = [name for name in names if skeleton.find(name) is None]
        return found

    if isinstance(model, Garment) and source is not None:
        for skeleton, tag in _skeletons(source):
            joints = swinging(skeleton, tag)
            _add_garment_joints(chains, model, skeleton, joints)
            names += [skeleton.names[j] for j in joints if wish.names and skeleton.names[j] not in model.fit.lacking]
    for rig in model.rigs if wish.names or source is None else ():
        _add_joints(chains, rig, swinging(rig.skeleton, rig.character.get_tag(SPRINGS_TAG)))
    for name in names:
        nodes = called(name, own_nodes(model.root, name_pattern(name))) if name else [model.root]
        if not (nodes := [node for node in nodes if not node.has_effect(FOLLOWS_JOINT)]):
            hint = suggest(name, model.names(), "It has")
            raise AttachmentError(f'{model.label} has no node or joint "{name}".{hint}', "joints")
        chains[nodes[0]] = _node_chain(nodes[0], wish.feel)
    return list(chains.values())


def _skeletons(source: Prototype) -> list[tuple[Skeleton, str]]:
    if source not in _OWN:
        characters = source.root.find_all_matches("**/+Character")
        _OWN[source] = [(Rig(each, SkeletonCache()).skeleton, each.get_tag(SPRINGS_TAG)) for each in characters]
    return _OWN[source]


def _named(skeleton: Skeleton, wish: Wish) -> _Swinging:
    roots = (joint for name in wish.names if (joint := skeleton.find(name)) is not None)
    return {joint: (wish.feel, None, None) for root in roots for joint in skeleton.subtree(root)}


@lru_cache(maxsize=32)
def _decoded(tag: str) -> list[Spring]:
    with suppress(msgspec.MsgspecError):  # any file can carry the tag
        return msgspec.json.decode(tag, type=list[Spring])
    return []


def _tagged(skeleton: Skeleton, tag: str) -> _Swinging:
    found: _Swinging = {}
    for spring in _decoded(tag):
        feel = Feel(min(max(spring.stiffness, 0), 100), min(max(spring.drag, 0), 1), spring.gravity, spring.radius)
        joints = [joint for name in spring.joints if (joint := skeleton.index.get(name)) is not None]
        found |= {joint: (feel, tip, spring.colliders) for joint, tip in pairwise(joints)}
    carried = {joint for root in found for joint in skeleton.subtree(root)}
    return {joint: found.get(joint, (_RIGID, None, [])) for joint in carried}


_RIGID = Feel(0, 0, (0, 0, 0), 0)
"""Stands for a joint that only rides on one that swings."""


def _bones(
    skeleton: Skeleton, joints: _Swinging, rest: Callable[[int], LMatrix4], chain_of: Callable[[int], Chain]
) -> Iterator[tuple[int, Chain, Bone]]:
    """Each joint with the bone that moves it. `rest` is a joint's in the space of its chain's anchor."""
    made: dict[int | None, tuple[Chain, Bone]] = {}
    children: dict[int | None, list[int]] = {}
    for joint in joints:
        children.setdefault(skeleton.parents[joint], []).append(joint)
    for joint in sorted(joints):
        (feel, tip, colliders), above = joints[joint], made.get(skeleton.parents[joint])
        chain, parent = above or (chain_of(joint), None)
        head = LPoint3(rest(joint).get_row3(3))
        tips = [rest(each).get_row3(3) for each in ([tip] if tip in joints else children.get(joint, ()))]
        along = LVector3(sum(tips[1:], tips[0]) / len(tips) - head) if tips else LVector3()
        if along.length() < 1e-7:
            down = safe_inverse(chain.anchor()).xform_vec(LVector3(0, 0, -_LONE_BONE))
            along = parent.direction * parent.length if parent else LVector3(down)
        if feel is _RIGID and parent is not None:
            made[joint] = chain, parent
        else:
            made[joint] = chain, (bone := Bone(head, head + along, parent, feel))
            chain.bones.append(bone)
            if colliders is not None:
                chain.colliders[bone] = colliders
        yield joint, *made[joint]


def _on_joint(chains: dict[object, Chain], rig: Rig, joint: int | None) -> Chain:
    def anchor() -> LMatrix4:
        net = LMatrix4(rig.skeleton.root)
        if joint is not None:
            rig.joints[joint].get_net_transform(net)
        return net * rig.character.get_net_transform().get_mat()

    return chains.setdefault((rig, joint), Chain(anchor, rig))


def _add_garment_joints(chains: dict[object, Chain], garment: Garment, own: Skeleton, joints: _Swinging) -> None:
    """They are skinned to the leader's nearest joint through a correction, which is what moves."""
    fit, rig = garment.fit, garment.rig
    joints = {joint: each for joint, each in joints.items() if own.names[joint] in fit.loose}
    rest, chain_of = (
        (lambda j: fit.joints[own.names[j]][1]),
        lambda j: _on_joint(chains, rig, fit.joints[own.names[j]][0]),
    )
    for joint, chain, bone in _bones(own, joints, rest, chain_of):
        chain.movers.append(_correction_mover(rig, fit.loose[own.names[joint]], bone))


def _correction_mover(rig: Rig, influence: Loose, bone: Bone) -> Callable[[bool], None]:
    joint = influence.joint or 0
    before, after = correction_of(influence) * rig.skeleton.inverse_bind[joint], rig.skeleton.bind[joint]

    def move(held: bool) -> None:
        if (holder := influence.holders.get(rig)) is not None:  # else no vertex has it
            holder.set_transform(TransformState.make_mat(before * bone.change * after))

    return move


def _add_joints(chains: dict[object, Chain], rig: Rig, joints: _Swinging) -> None:
    skeleton = rig.skeleton
    rest: dict[int | None, LMatrix4] = {}
    for joint in sorted(joints):
        rest[joint] = skeleton.local[joint] * rest.get(skeleton.parents[joint], LMatrix4.ident_mat())
    for joint, chain, bone in _bones(
        skeleton, joints, rest.__getitem__, lambda j: _on_joint(chains, rig, skeleton.parents[j])
    ):
        if chain.bones[-1] is bone and joints[joint][0] is not _RIGID and not rig.joints[joint].get_forced_channel():
            chain.turned.append(joint)
            chain.movers.append(_joint_mover(rig.joints[joint], bone, rest[joint], rest.get(skeleton.parents[joint])))


def _joint_mover(joint: Any, bone: Bone, rest: LMatrix4, parent_rest: LMatrix4 | None) -> Callable[[bool], None]:
    control = PandaNode("")

    def move(held: bool) -> None:
        local = rest * bone.change
        if bone.parent is not None and parent_rest is not None:
            local *= safe_inverse(parent_rest * bone.parent.change)
        control.set_transform(TransformState.make_mat(local))
        joint.apply_control(control) if held else joint.clear_forced_channel()

    return move


def _node_chain(node: Node, feel: Feel) -> Chain:
    """A pendulum, from the node's origin through the middle of its meshes."""
    parent, rest, head = node.get_parent(), LMatrix4(node.get_mat()), node.get_pos()
    low, high = tight_bounds(node, parent) or (head, head)
    along = (low - head) + (high - head)
    bone = Bone(head, head + (along if along.length() > 1e-7 else LVector3(0, 0, -_LONE_BONE)), None, feel)
    anchor = lambda: LMatrix4(node.get_parent().get_net_transform().get_mat())  # noqa: E731
    return Chain(anchor, None, [bone], [lambda _: node.set_mat(rest * bone.change)])
