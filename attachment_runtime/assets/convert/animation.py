"""Turns sampled clips into Panda3D's animation tables."""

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

from .curves import FRAME_RATE, Clip
from .document import Array, Document, damaged
from .rig import Rig, morph_targets
from .transforms import decompose, from_gltf_parts
from .tree import Tree

_TABLES: list[Any] = [bytes([letter]) for letter in b"ijkabchprxyz"]
_DEFAULTS = np.array([1.0] * 3 + [0.0] * 9)
_PARTS = {"translation": 3, "rotation": 4, "scale": 3}


def build_animation(document: Document, tree: Tree, rig: Rig, clip: Clip) -> AnimBundleNode:
    bundle = AnimBundle(clip.name, FRAME_RATE, clip.frames)
    _add_joints(document, tree, rig, clip, AnimGroup(bundle, "<skeleton>"))
    _add_sliders(document, tree, rig, clip, AnimGroup(bundle, "morph"))
    bundle.sort_descendants()
    return AnimBundleNode("<animation>", bundle)


def _add_joints(document: Document, tree: Tree, rig: Rig, clip: Clip, skeleton: AnimGroup) -> None:
    joints = list(rig.joints)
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
        if index in rig.above:
            matrices[row] = matrices[row] @ rig.above[index]
    tables = decompose(matrices).transpose(0, 2, 1)
    # A table needs no value if it stays at its default, and one if it never changes.
    moving = np.ptp(tables, axis=2) > 1e-6
    needed = moving | (abs(tables[:, :, 0] - _DEFAULTS) > 1e-6)
    channels: dict[int | None, AnimGroup] = {}
    for row, index in enumerate(joints):
        parent = channels.get(tree.parents.get(index), skeleton)
        channel = channels[index] = AnimChannelMatrixXfmTable(parent, rig.joints[index].name)
        for table in np.flatnonzero(needed[row]).tolist():
            channel.set_table(_TABLES[table], _table(tables[row, table, : None if moving[row, table] else 1]))


def _add_sliders(document: Document, tree: Tree, rig: Rig, clip: Clip, group: AnimGroup) -> None:
    weights: dict[str, Array] = {}
    for (index, path), track in clip.tracks.items():
        if path == "weights" and (names := morph_targets(document, tree, index)):
            if len(names) != track.shape[1]:
                raise damaged(f'the animation "{clip.name}" has other morph targets than "{tree.name(index)}"')
            for name, values in zip(names, track.T, strict=True):
                if name in rig.sliders and not (name in weights and weights[name].any()):
                    weights[name] = values
    for name, values in weights.items():
        AnimChannelScalarTable(group, name).set_table(_table(values))


def _table(values: Array) -> CPTA_float:
    return CPTA_float(PTA_float(np.ascontiguousarray(values, np.float32)))  # type: ignore[call-overload]
