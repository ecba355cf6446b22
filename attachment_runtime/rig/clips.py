"""Fits animations from files of their own to the model that plays them, and plays them to their true ends."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import (
    AnimBundle,
    AnimBundleNode,
    AnimChannelMatrixXfmTable,
    AnimChannelScalarTable,
    AnimGroup,
    Character,
    CharacterJoint,
    CharacterSlider,
    NodePath,
    TransformState,
)

from ..assets.anim_tables import TABLES, joint_channel, table_of
from ..assets.conventions import CYCLE, KEYED_TAG, ROUND_TRIP
from ..core.names import find_name
from ..core.problems import AttachmentError, suggest
from ..core.signals import log
from ..geometry.arrays import Array, decompose
from .clip_check import listed, role_faults, shape_faults
from .humanoid import Humanoid
from .namesakes import bare, namesakes
from .recognition import ancestors
from .rest_pose import is_at_rest, standing
from .retargeting import Joints, retargeted, sampled

_TABLES = {"scale": "ijkabc", "rotation": "hpr", "translation": "xyz"}
_Channel = AnimChannelMatrixXfmTable | AnimChannelScalarTable


def clip_for(model: NodePath[Any], file: NodePath[Any], name: str) -> NodePath[Any]:
    """The file's only animation, or the one called `name`. What it does not key stays at the model's rest value."""
    character: Any = model.find("**/+Character")
    return fit_clip(character, character.node().get_bundle(0), file, name)


def play_once(actor: Actor, name: str) -> None:
    """`actor.play`, which comes to rest on the last key even if the animation was taken for a cycle."""
    for control in actor.get_anim_controls(name):
        control.play(0, control.get_num_frames() - (control.get_anim().get_child_named(CYCLE) is None))


def play_looped(actor: Actor, name: str) -> None:
    """`actor.loop`, which shows no pose twice even if the animation was not taken for a cycle."""
    for control in actor.get_anim_controls(name):
        control.loop(
            True, 0, control.get_num_frames() - 1 - (control.get_anim().get_child_named(ROUND_TRIP) is not None)
        )


def fit_clip(character: NodePath[Any], skeleton: Any, file: NodePath[Any], name: str) -> NodePath[Any]:
    """An animation from `file`, rebuilt for a Character's bundle, and retargeted if it is another humanoid's.

    What looks wrong in the result is logged as a warning.
    """
    path = _choose(file, name)
    node = path.node()
    source = node.get_bundle()
    keyed = json.loads(node.get_tag(KEYED_TAG)) if node.has_tag(KEYED_TAG) else None
    channels = Joints(source, _Channel).parts
    exact = {(type(channel), channel.name): channel for channel in channels}
    holder: Any = next((above for above in path.ancestors if isinstance(above.node(), Character)), None)
    holder = holder or path.get_top().find("**/+Character")
    target, moving = Joints(skeleton, CharacterJoint), Joints(source, AnimChannelMatrixXfmTable)
    maker = Joints(holder.node().get_bundle(0), CharacterJoint) if holder else moving
    twins = namesakes(target, maker)
    renamed = {name: maker.names[twin] for name, twin in zip(target.names, twins, strict=True) if twin is not None}
    loose = {(type(channel), bare(channel.name)): channel for channel in channels}
    clip = AnimBundle(source.name, source.get_base_frame_rate(), source.get_num_frames())
    by_role, faults = _by_role(character, target, holder or path, maker, twins, source)
    matched = bool(by_role)
    carriers = {} if by_role else _carriers(target, maker, twins, source)
    stack: list[tuple[Any, Any, AnimGroup]] = [(part, source, clip) for part in skeleton.get_children()]
    while stack:
        part, above, parent = stack.pop()
        found = above and above.get_child_named(part.name)  # an egg may use a name twice
        if isinstance(part, CharacterJoint | CharacterSlider):
            kind = AnimChannelMatrixXfmTable if isinstance(part, CharacterJoint) else AnimChannelScalarTable
            if not isinstance(found, kind):
                found = exact.get((kind, renamed.get(part.name, part.name))) or loose.get((kind, bare(part.name)))
            matched |= found is not None
            if kind is AnimChannelMatrixXfmTable and part.name in by_role:
                rows = by_role[part.name]
                group = _channel(parent, part, None, None) if rows is None else joint_channel(parent, part.name, rows)
            elif kind is AnimChannelMatrixXfmTable and part.name in carriers:
                alone = sampled(
                    [_channel(AnimBundle("", 1, clip.get_num_frames()), part, found, keyed)], clip.get_num_frames()
                )
                group = joint_channel(parent, part.name, decompose(alone[0] @ carriers[part.name]).T)
            else:
                group = _channel(parent, part, found, keyed)
        else:
            group = AnimGroup(parent, part.name)
        stack += [(child, found, group) for child in part.get_children()]
    if not matched:
        theirs = ", ".join(channel.name for channel in channels[:5]) or "nothing"
        ours = ", ".join(target.names[:5])
        fault = f'The animation "{name}" shares no joint with its model.'
        raise AttachmentError(f"{fault} It moves {theirs}; the model has {ours or 'none'}.", "animations")
    for mark in (CYCLE, ROUND_TRIP):
        if source.get_child_named(mark):
            AnimGroup(clip, mark)
    clip.sort_descendants()
    for fault in (*faults, *shape_faults(character, target, clip)):
        log.warning('The animation "%s" of %s %s.', name, file.name, fault)
    return NodePath(AnimBundleNode(name, clip))


def _by_role(
    character: NodePath[Any], target: Joints, holder: NodePath[Any], source: Joints, twins: list[int | None], clip: Any
) -> tuple[dict[str, Array | None], list[str]]:
    """If the clip is another humanoid's, the values of each joint that cannot follow its namesake. None is at rest.

    The second result says what of the clip is lost, by role or by name.
    """
    unlike = {joint for joint, twin in enumerate(twins) if not target.has_bone(joint, source, twin)}
    if not unlike and len(twins) >= len(source.names):
        return {}, []
    if not (player := target.humanoid(character)):
        return {}, _unused(source, twins, clip)
    maker, posed = source.humanoid(holder), source.posed(clip)
    if isinstance(holder.node(), Character) and not holder.find("**/+GeomNode") and not is_at_rest(maker, posed):
        in_model = posed @ np.array(holder.get_mat())
        if upright := standing(maker or Humanoid(source.names, source.parents, in_model[:, 0], {}), in_model):
            maker, posed, holder = upright, in_model, NodePath("model")
    if not maker:
        return {}, _unused(source, twins, clip)
    shared = (joint for role, joint in player.joints.items() if maker.parents[maker.joints.get(role, 0)] is not None)
    if not any(joint in unlike and (twins[joint] is None or target.parents[joint] in player.roles) for joint in shared):
        return {}, []
    faults = [*role_faults("the clip's rig", maker, holder), *role_faults("the body", player, character)]
    at_rest = {target.names[joint]: None for joint, twin in enumerate(twins) if joint in unlike or twin in maker.roles}
    return at_rest | retargeted(posed, maker, target, player), faults


def _unused(source: Joints, twins: list[int | None], clip: Any) -> list[str]:
    """A fault, if the body has no namesake for most of the joints that a clip moves."""
    channels = Joints(clip, AnimChannelMatrixXfmTable).parts
    moving = [each.name for each in channels if any(len(each.get_table(table.encode())) > 1 for table in TABLES)]
    used = {
        source.names[joint] for twin in twins if twin is not None for joint in (twin, *ancestors(source.parents, twin))
    }
    lost = [name for name in moving if name not in used]
    return [f"is mostly unused: the body has no joint for {listed(lost)}"] if 2 * len(lost) > len(moving) else []


def _carriers(target: Joints, source: Joints, twins: list[int | None], clip: Any) -> dict[str, Array]:
    """For each of the body's top joints, how the clip moves what is above it, such as the armature's node."""
    tops = {name: twin for name, twin, up in zip(target.names, twins, target.parents, strict=True) if up is None}
    above = {name: up for name, twin in tops.items() if twin is not None and (up := source.parents[twin]) is not None}
    if not above:
        return {}
    posed, rest = source.posed(clip), source.stacked(list(map(source.rest, range(len(source.names)))))
    moves = {name: np.linalg.inv(rest[joint]) @ posed[joint] for name, joint in above.items()}
    return {name: move for name, move in moves.items() if not np.allclose(move, np.eye(4), atol=1e-4)}


def _choose(file: NodePath[Any], name: str) -> Any:
    """The file's animation of that name, or its only one."""
    nodes: list[Any] = list(file.find_all_matches("**/+AnimBundleNode"))
    if not nodes:
        raise AttachmentError(f'The file of the animation "{name}" holds no animation.', "animations")
    named = {node.node().get_bundle().name: node for node in nodes}
    # Blender's FBX importer puts the armature's name before an action's.
    found = find_name(named, name) or find_name({key.rpartition("|")[2]: node for key, node in named.items()}, name)
    if found is None and len(nodes) > 1:
        fault = f'{file.name} has several animations, and none is "{name}".'
        raise AttachmentError(fault + suggest(name, named, "Its animations"), "animations")
    return found or nodes[0]


def _channel(parent: AnimGroup, part: Any, source: Any, keyed: dict[str, list[str]] | None) -> AnimGroup:
    """A joint's or slider's channel with the tables of `source`. What that does not key has its rest value."""
    if isinstance(part, CharacterSlider):
        slider = AnimChannelScalarTable(parent, part.name)
        slider.set_table(source.get_table() if source else table_of(part.get_default_value()))
        return slider
    joint: Any = AnimChannelMatrixXfmTable(parent, part.name)
    rest = TransformState.make_mat(part.get_default_value())
    values = dict(zip(TABLES, (*rest.scale, *rest.shear, *rest.hpr, *rest.pos), strict=True))
    paths = () if source is None else _TABLES if keyed is None else keyed.get(source.name, ())
    for path, tables in _TABLES.items():
        for table in tables:
            if path not in paths:
                joint.set_table(table.encode(), table_of(values[table]))
            elif source.has_table(table.encode()):
                joint.set_table(table.encode(), source.get_table(table.encode()))
    return joint  # type: ignore[no-any-return]
