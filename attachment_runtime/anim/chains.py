"""Finds the spring chains of a model: a garment's own joints, a character's joints, or rigid nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import msgspec
from panda3d.core import LMatrix4, LPoint3, LVector3, PandaNode

from ..assets.conventions import SPRINGS_TAG, Collider, Spring
from ..rig.garment import Garment
from ..rig.nodes import Node, tight_bounds
from ..rig.prototypes import Prototype
from ..rig.skeleton import Rig, Skeleton
from ..rig.skin import correction_of
from ..rig.sockets import Sockets
from ..rig.transforms import safe_inverse
from .pose import JointOverrides
from .springs import SpringBone, SpringParams, SpringSolver

_DEFAULT_LENGTH = 0.1
"""How far a joint hangs down, in metres, if nothing shows its length."""


_NO_SWING = SpringParams(0, 0, (0, 0, 0), 0)
"""Marks a joint that does not swing itself, but is carried by one that does."""


class SpringSpec(NamedTuple):
    """Names joints or nodes that should swing, with all their descendants. With no names, the file's springs do."""

    names: tuple[str, ...] = ()
    params: SpringParams = SpringParams(0, 0, (0, 0, 0), 0)


class SpringChain(SpringSolver):
    """All that swings from one anchor, and the means to show it. `anchor` gives that one's matrix in the world."""

    def __init__(self, anchor: Callable[[], LMatrix4], rig: Rig | None) -> None:
        super().__init__()
        self.anchor, self.rig = anchor, rig
        self.center: Callable[[], LMatrix4] | None = None
        """Gives the matrix, in the world, of the space in which it has inertia, if that is not the world."""
        self.movers: list[Callable[[], object]] = []
        """Each copies one bone's simulated transform to the joint or node that it stands for."""
        self.overrides = JointOverrides(rig) if rig else None
        self.turned: list[int] = []
        """Those of the rig's own joints that it moves."""
        self.colliders: dict[SpringBone, list[Collider]] = {}
        """Those that the model's file gives each bone."""


_Chains = dict[object, SpringChain]
_SpringJoints = dict[int, tuple[SpringParams, int | None, Spring | None]]
"""By joint: how it swings, and, if the file says, the joint that it points at and the spring that it is part of."""
_Anchored = dict[int, tuple[int | None, LMatrix4]]


def reserve_spring_joints(source: Prototype, names: Sequence[str]) -> None:
    """Call before a garment is fitted, so that these joints, and those of its file's springs, stay free to swing."""
    if names or source.has_springs:
        joints = {
            skeleton.names[joint]
            for skeleton, tag in source.skeletons
            for joint in (*_named(skeleton, names, _NO_SWING), *_tagged(skeleton, tag))
        }
        if not joints <= source.spring_joints:
            source.spring_joints |= joints
            source.fits.clear()


def find_chains(model: Sockets, source: Prototype | None, spec: SpringSpec) -> list[SpringChain]:
    """The chains that `spec` asks for in a model. `source` is the prototype of a garment, and None for any other."""
    chains: _Chains = {}
    names = list(spec.names) or ([] if model.rigs else [""])

    def swinging(skeleton: Skeleton, tag: str) -> _SpringJoints:
        found = _named(skeleton, names, spec.params) if spec.names else _tagged(skeleton, tag)
        names[:] = [name for name in names if skeleton.find(name) is None]
        return found

    if isinstance(model, Garment) and source is not None:
        for skeleton, tag in source.skeletons:
            joints = swinging(skeleton, tag)
            _add_garment_joints(chains, model, skeleton, joints)
            names += [skeleton.names[j] for j in joints if spec.names and skeleton.names[j] not in model.fit.lacking]
    for rig in model.rigs if spec.names or source is None else ():
        _add_joints(chains, rig, swinging(rig.skeleton, rig.character.get_tag(SPRINGS_TAG)))
    for name in names:
        node = model.movable_node(name, "joints")
        chains[node] = _node_chain(node, spec.params)
    return list(chains.values())


def _named(skeleton: Skeleton, names: Sequence[str], params: SpringParams) -> _SpringJoints:
    """The joints of these names, and their descendants."""
    roots = (joint for name in names if (joint := skeleton.find(name)) is not None)
    return {joint: (params, None, None) for root in roots for joint in skeleton.subtree(root)}


@lru_cache(maxsize=32)
def _decoded(tag: str) -> list[Spring]:
    with suppress(msgspec.MsgspecError):  # any file can carry the tag
        return msgspec.json.decode(tag, type=list[Spring])
    return []


def _tagged(skeleton: Skeleton, tag: str) -> _SpringJoints:
    """The joints that swing according to a Character's springs tag, which the converter writes for a VRM."""
    found: _SpringJoints = {}
    for spring in _decoded(tag):
        stiffness, drag = min(max(spring.stiffness, 0), 100), min(max(spring.drag, 0), 1)
        params = SpringParams(stiffness, drag, spring.gravity, spring.radius)
        joints = [joint for name in spring.joints if (joint := skeleton.index.get(name)) is not None]
        found |= {joint: (params, tip, spring) for joint, tip in pairwise(joints)}
    carried = {joint for root in found for joint in skeleton.subtree(root)}
    return {joint: found.get(joint, (_NO_SWING, None, None)) for joint in carried}


def _bones(
    chains: _Chains,
    rig: Rig,
    skeleton: Skeleton,
    joints: _SpringJoints,
    anchored: _Anchored,
    on_rig: Callable[[str], int | None],
) -> Iterator[tuple[int, SpringChain, SpringBone]]:
    """Add bones to `chains` for some joints of `skeleton`, and yield each joint with the bone that moves it.

    `anchored` gives for each the joint of `rig` that its chain hangs from, and its rest transform in that one's space.
    `on_rig` gives the joint of `rig` that a joint of `skeleton` moves with, by name.
    """
    made: dict[int | None, tuple[SpringChain, SpringBone]] = {}
    children: dict[int | None, list[int]] = {}
    for joint in joints:
        children.setdefault(skeleton.parents[joint], []).append(joint)
    for joint in sorted(joints):
        (params, tip, spring), above = joints[joint], made.get(skeleton.parents[joint])
        center = spring.center if spring else None
        chain, parent = above or (_on_joint(chains, rig, anchored[joint][0], center, on_rig), None)
        head = LPoint3(anchored[joint][1].get_row3(3))
        tips = [anchored[each][1].get_row3(3) for each in ([tip] if tip in joints else children.get(joint, ()))]
        along = LVector3(sum(tips[1:], tips[0]) / len(tips) - head) if tips else LVector3()
        if along.length() < 1e-7:
            down = safe_inverse(chain.anchor()).xform_vec(LVector3(0, 0, -_DEFAULT_LENGTH))
            along = parent.direction * parent.length if parent else LVector3(down)
        if params is _NO_SWING and parent is not None:
            made[joint] = chain, parent
        else:
            made[joint] = chain, (bone := SpringBone(head, head + along, parent, params))
            chain.bones.append(bone)
            if spring is not None:
                chain.colliders[bone] = spring.colliders
        yield joint, *made[joint]


def _on_joint(
    chains: _Chains, rig: Rig, joint: int | None, center: str | None, on_rig: Callable[[str], int | None]
) -> SpringChain:
    """The chain that hangs from a joint, or with None from the skeleton's root. It is made if it is new."""
    chain = chains.setdefault((rig, joint, center), SpringChain(partial(_in_world, rig, joint), rig))
    if center is not None:
        chain.center = partial(_in_world, rig, on_rig(center))
    return chain


def _in_world(rig: Rig, joint: int | None) -> LMatrix4:
    net = rig.skeleton.root if joint is None else rig.net(joint)
    return net * rig.character.get_net_transform().get_mat()


def _add_garment_joints(chains: _Chains, garment: Garment, own: Skeleton, joints: _SpringJoints) -> None:
    """Joints that only the garment has are skinned to the leader's nearest joint, through a matrix that swings."""
    fit, rig = garment.fit, garment.rig
    joints = {joint: each for joint, each in joints.items() if own.names[joint] in fit.springs}
    anchored = {joint: fit.joints[own.names[joint]] for joint in joints}
    on_leader = {name: joint for name, (joint, _) in fit.joints.items()}
    for joint, chain, bone in _bones(chains, rig, own, joints, anchored, on_leader.get):
        influence = fit.springs[own.names[joint]]
        before = correction_of(influence) * rig.skeleton.inverse_bind[leader := influence.joint or 0]
        holder = Node(influence.holders.setdefault(rig, PandaNode("correction")))
        chain.movers.append(partial(_move, holder, before, bone, rig.skeleton.bind[leader]))


def _add_joints(chains: _Chains, rig: Rig, joints: _SpringJoints) -> None:
    """A character's own joints are overridden, except those that the game controls."""
    skeleton = rig.skeleton
    anchored: _Anchored = {}
    for joint in sorted(joints):
        parent = skeleton.parents[joint]
        anchor, parent_rest = anchored[parent] if parent in anchored else (parent, LMatrix4.ident_mat())
        anchored[joint] = anchor, skeleton.local[joint] * parent_rest
    carriers = skeleton.index | {skeleton.names[joint]: anchor for joint, (anchor, _) in anchored.items()}
    for joint, chain, bone in _bones(chains, rig, skeleton, joints, anchored, carriers.get):
        if chain.overrides and joints[joint][0] is not _NO_SWING and not rig.joints[joint].get_forced_channel():
            chain.turned.append(joint)
            chain.movers.append(partial(_move_joint, chain.overrides, joint, bone, anchored))


def _move(node: Node, before: LMatrix4, bone: SpringBone, after: LMatrix4) -> None:
    node.set_mat(before * bone.change * after)


def _move_joint(overrides: JointOverrides, joint: int, bone: SpringBone, anchored: _Anchored) -> None:
    local = anchored[joint][1] * bone.change
    if bone.parent is not None:
        local *= safe_inverse(anchored[overrides.rig.skeleton.parents[joint] or 0][1] * bone.parent.change)
    overrides.set(joint, local)


def _node_chain(node: Node, params: SpringParams) -> SpringChain:
    """A pendulum, from the node's origin through the middle of its meshes."""
    parent, rest, head = node.get_parent(), LMatrix4(node.get_mat()), node.get_pos()
    low, high = tight_bounds(node, parent) or (head, head)
    along = (low - head) + (high - head)
    bone = SpringBone(head, head + (along if along.length() > 1e-7 else LVector3(0, 0, -_DEFAULT_LENGTH)), None, params)
    chain = SpringChain(lambda: LMatrix4(node.get_parent().get_net_transform().get_mat()), None)
    chain.bones.append(bone)
    chain.movers.append(partial(_move, node, rest, bone, LMatrix4.ident_mat()))
    return chain
