"""Turns sampled clips into Panda3D's animation tables."""

import json

import numpy as np
from panda3d.core import AnimBundle, AnimBundleNode, AnimChannelScalarTable, AnimGroup

from ...geometry.arrays import Array, decompose
from ..anim_tables import TABLES, joint_channel, table_of
from ..conventions import KEYED_TAG
from .character import CharacterBuilder
from .curves import Clip
from .transforms import from_gltf_parts
from .tree import NodeTree

_PARTS = {"translation": 3, "rotation": 4, "scale": 3}


def build_animation(
    tree: NodeTree, armature: CharacterBuilder, clip: Clip, weights: dict[str, Array]
) -> AnimBundleNode:
    """One clip as an AnimBundleNode. `weights` has the values of the morph sliders that it keys."""
    bundle = AnimBundle(clip.name, clip.rate, clip.frames)
    _add_joints(tree, armature, clip, AnimGroup(bundle, "<skeleton>"))
    sliders = AnimGroup(bundle, "morph")
    for name, values in weights.items():
        AnimChannelScalarTable(sliders, name).set_table(table_of(values))
    if clip.mark:
        AnimGroup(bundle, clip.mark)
    bundle.sort_descendants()
    keyed: dict[str, list[str]] = {}
    for index, path in clip.tracks:
        if index in armature.joints:
            keyed.setdefault(armature.joints[index].name, []).append(path)
    node = AnimBundleNode("<animation>", bundle)
    node.set_tag(KEYED_TAG, json.dumps(keyed))
    return node


def _add_joints(tree: NodeTree, armature: CharacterBuilder, clip: Clip, skeleton: AnimGroup) -> None:
    joints = list(armature.joints)
    tree.document.spend(len(joints) * clip.frames * len(TABLES))
    parts = []
    for path, width in _PARTS.items():
        values = np.empty((len(joints), clip.frames, width))
        for row, index in enumerate(joints):
            values[row] = clip.tracks.get((index, path), getattr(tree.nodes[index], path))
        parts.append(values.reshape(-1, width))
    matrices = from_gltf_parts(*parts).reshape(len(joints), clip.frames, 4, 4)
    for row, index in enumerate(joints):
        if not any((index, path) in clip.tracks for path in _PARTS):
            matrices[row] = tree.local[index]
        if index in armature.above:
            matrices[row] = matrices[row] @ armature.above[index]
    tables = decompose(matrices).transpose(0, 2, 1)
    channels: dict[int | None, AnimGroup] = {}
    for row, index in enumerate(joints):
        parent = channels.get(tree.parents.get(index), skeleton)
        channels[index] = joint_channel(parent, armature.joints[index].name, tables[row])
