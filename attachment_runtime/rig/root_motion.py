"""Takes the travel out of clips, for a game that moves its characters itself."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

import numpy as np
from panda3d.core import AnimBundleNode, AnimChannelMatrixXfmTable, NodePath

from ..assets.anim_tables import table_of
from ..assets.conventions import KEYED_TAG
from ..geometry.arrays import length
from .recognition import ancestors
from .retargeting import Joints, sampled


def keep_in_place(model: NodePath[Any]) -> None:
    """Replace each of a model's clips with one that ends above where it began. Sway and jumps stay."""
    paths: list[Any] = list(model.find_all_matches("**/+AnimBundleNode"))
    for path in paths:
        bundle = path.node().get_bundle().copy_bundle()
        channels, frames = Joints(bundle, AnimChannelMatrixXfmTable), bundle.get_num_frames()
        if not channels.parts:
            continue
        local = sampled(channels.parts, frames, [0, -1])
        ends = np.array(channels.stacked(list(local)))[:, :, 3, :3]
        to_model = np.array(path.get_mat(model))[:3, :3]
        steps = (ends[:, 1] - ends[:, 0]) @ to_model * (1, 1, 0) @ np.linalg.inv(to_model)
        usual = np.median(steps, axis=0)
        if length(usual) <= 1e-4 * np.ptp(ends[:, 0], axis=0).max():
            continue
        # Of the joints that travel, the one that carries most others: the hips, or a root that moves them.
        loads = Counter(up for joint in range(len(steps)) for up in ancestors(channels.parents, joint))
        travel = steps[
            max(range(len(steps)), key=lambda joint: (2 * steps[joint] @ usual > usual @ usual, loads[joint]))
        ]
        tops = [part for part, parent in zip(channels.parts, channels.parents, strict=True) if parent is None]
        for top, matrices in zip(tops, sampled(tops, frames), strict=True):
            for table, values in zip("xyz", (matrices[:, 3, :3] - np.linspace(0, travel, frames)).T, strict=True):
                top.set_table(table.encode(), table_of(values))
        node = AnimBundleNode(path.name, bundle)
        node.replace_node(path.node())
        if node.has_tag(KEYED_TAG):
            keyed = json.loads(node.get_tag(KEYED_TAG))
            keyed |= {top.name: [*keyed.get(top.name, ()), "translation"] for top in tops}
            node.set_tag(KEYED_TAG, json.dumps(keyed))
