"""Fits animations from files of their own to the model that plays them, and plays them to their true ends."""

from __future__ import annotations

import json
from typing import Any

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
from ..core.tags import fold
from ..geometry.arrays import Array
from .retargeting import Joints, retargeted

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
    """An animation from `file`, rebuilt for a Character's bundle, and retargeted if it is another humanoid's."""
    path = _choose(file, name)
    node = path.node()
    source = node.get_bundle()
    keyed = json.loads(node.get_tag(KEYED_TAG)) if node.has_tag(KEYED_TAG) else None
    channels = Joints(source, _Channel).parts
    exact = {(type(channel), channel.name): channel for channel in channels}
    loose = {(type(channel), _bare(channel.name)): channel for channel in channels}
    clip = AnimBundle(source.name, source.get_base_frame_rate(), source.get_num_frames())
    by_role = _by_role(character, skeleton, path)
    matched = bool(by_role)
    stack: list[tuple[Any, Any, AnimGroup]] = [(part, source, clip) for part in skeleton.get_children()]
    while stack:
        part, above, parent = stack.pop()
        found = above and above.get_child_named(part.name)  # an egg may use a name twice
        if isinstance(part, CharacterJoint | CharacterSlider):
            kind = AnimChannelMatrixXfmTable if isinstance(part, CharacterJoint) else AnimChannelScalarTable
            if not isinstance(found, kind):
                found = exact.get((kind, part.name)) or loose.get((kind, _bare(part.name)))
            matched |= found is not None
            if kind is AnimChannelMatrixXfmTable and part.name in by_role:
                rows = by_role[part.name]
                group = _channel(parent, part, None, None) if rows is None else joint_channel(parent, part.name, rows)
            else:
                group = _channel(parent, part, found, keyed)
        else:
            group = AnimGroup(parent, part.name)
        stack += [(child, found, group) for child in part.get_children()]
    if not matched:
        theirs = ", ".join(channel.name for channel in channels[:5]) or "nothing"
        ours = ", ".join(Joints(skeleton, CharacterJoint).names[:5])
        fault = f'The animation "{name}" shares no joint with its model.'
        raise AttachmentError(f"{fault} It moves {theirs}; the model has {ours or 'none'}.", "animations")
    for mark in (CYCLE, ROUND_TRIP):
        if source.get_child_named(mark):
            AnimGroup(clip, mark)
    clip.sort_descendants()
    return NodePath(AnimBundleNode(name, clip))


def _by_role(character: NodePath[Any], skeleton: Any, clip: NodePath[Any]) -> dict[str, Array | None]:
    """If the clip is another humanoid's, the values of each joint that cannot follow its namesake. None is at rest."""
    bundle = clip.node().get_bundle()
    holder: Any = next((above for above in clip.ancestors if isinstance(above.node(), Character)), None)
    holder = holder or clip.get_top().find("**/+Character")
    target = Joints(skeleton, CharacterJoint)
    source = (
        Joints(holder.node().get_bundle(0), CharacterJoint) if holder else Joints(bundle, AnimChannelMatrixXfmTable)
    )
    index = {_bare(name): joint for joint, name in enumerate(source.names)}
    twins = [index.get(_bare(name)) for name in target.names]
    unlike = {joint for joint, twin in enumerate(twins) if not target.has_bone(joint, source, twin)}
    if not unlike or not (player := target.humanoid(character)) or not (maker := source.humanoid(holder or clip)):
        return {}
    shared = (joint for role, joint in player.joints.items() if maker.parents[maker.joints.get(role, 0)] is not None)
    if not any(joint in unlike and (twins[joint] is None or target.parents[joint] in player.roles) for joint in shared):
        return {}
    channels = Joints(bundle, AnimChannelMatrixXfmTable)
    moving = dict(zip(channels.names, channels.parts, strict=True))
    at_rest = {target.names[joint]: None for joint, twin in enumerate(twins) if joint in unlike or twin in maker.roles}
    return at_rest | retargeted(source, maker, target, player, moving, bundle.get_num_frames())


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


def _bare(name: str) -> str:
    """Without a namespace, such as `mixamorig:`."""
    return fold(name.rpartition(":")[2])
