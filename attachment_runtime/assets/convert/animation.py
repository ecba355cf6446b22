"""Turns sampled clips into Panda3D's animation tables."""

import json
from typing import Any

import numpy as np
from panda3d.core import (
    AnimBundle,
    AnimBundleNode,
    AnimChannelMatrixXfmTable,
    AnimChannelScalarTable,
    AnimGroup,
    CPTA_float,
    PTA_float,
)

from ...geometry.arrays import Array
from ..conventions import KEYED_TAG
from .character import Armature
from .curves import Clip
from .document import Document
from .transforms import decompose, from_gltf_parts
from .tree import Tree

_TABLES: list[Any] = [bytes([letter]) for letter in b"ijkabchprxyz"]
_DEFAULTS = np.array([1.0] * 3 + [0.0] * 9)
_PARTS = {"translation": 3, "rotation": 4, "scale": 3}


def build_animation(
    document: Document, tree: Tree, armature: Armature, clip: Clip, weights: dict[str, Array]
) -> AnimBundleNode:
    bundle = AnimBundle(clip.name, clip.rate, clip.frames)
    _add_joints(document, tree, armature, clip, AnimGroup(bundle, "<skeleton>"))
    sliders = AnimGroup(bundle, "morph")
    for name, values in weights.items():
        AnimChannelScalarTable(sliders, name).set_table(_table(values))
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


def _add_joints(document: Document, tree: Tree, armature: Armature, clip: Clip, skeleton: AnimGroup) -> None:
    joints = list(armature.joints)
    document.spend(len(joints) * clip.frames * len(_TABLES))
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
    # A table needs no value if it stays at its default, and one if it never changes.
    moving = np.ptp(tables, axis=2) > 1e-6
    needed = moving | (abs(tables[:, :, 0] - _DEFAULTS) > 1e-6)
    channels: dict[int | None, AnimGroup] = {}
    for row, index in enumerate(joints):
        parent = channels.get(tree.parents.get(index), skeleton)
        channel = channels[index] = AnimChannelMatrixXfmTable(parent, armature.joints[index].name)
        for table in np.flatnonzero(needed[row]).tolist():
            channel.set_table(_TABLES[table], _table(tables[row, table, : None if moving[row, table] else 1]))


def _table(values: Array) -> CPTA_float:
    return CPTA_float(PTA_float(np.ascontiguousarray(values, np.float32)))  # type: ignore[call-overload]
