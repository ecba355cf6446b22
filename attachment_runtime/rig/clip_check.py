"""Looks at a clip as a body will play it, and says what a viewer would find wrong."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from panda3d.core import AnimChannelMatrixXfmTable, JointVertexTransform

from ..core.roles import SIDES
from ..geometry.arrays import Array, length, unit
from .humanoid import Humanoid
from .nodes import Node, is_skinned, own_meshes
from .retargeting import Joints, sampled

_FRAMES, _BLENDS = 6, 200  # how many are sampled
_RESIZED = 2.0
_OVERSIZED = 4  # a mesh's radius, against the skeleton's size
_TORN = 0.4  # of the skeleton's size
_UPRIGHT = 0.94  # the cosine of 20 degrees


def listed(names: Iterable[str]) -> str:
    """The first few of some joints."""
    names = list(dict.fromkeys(names))
    return ", ".join(f'"{name}"' for name in names[:6]) + (f" and {len(names) - 6} more" if names[6:] else "")


def role_faults(whose: str, figure: Humanoid, holder: Node) -> Iterator[str]:
    """What makes a humanoid a poor end of a conversion by role. `holder` is its Character."""
    assert figure.axes is not None
    limbs = (f"{side}_{limb}" for side in SIDES for limb in ("upper_arm", "upper_leg"))
    if lacking := [role for role in limbs if role not in figure.joints]:
        spare = (name for joint, name in enumerate(figure.names) if joint not in figure.roles)
        yield f"leaves limbs still: {whose} has no {listed(lacking)}. Joints with no role: {listed(spare) or 'none'}"
    if (up := unit(figure.axes[2] @ np.array(holder.get_mat())[:3, :3])[2]) < _UPRIGHT:
        trunk = listed(list(figure.named.values())[:2])
        yield f"may lean: {whose} rests {np.degrees(np.arccos(up)):.0f} degrees from upright at {trunk}"
    limit = _OVERSIZED * np.ptp(figure.pose[:, 3, :3], axis=0).max()
    if huge := [mesh.name for mesh in filter(is_skinned, own_meshes(holder)) if _radius(mesh) > limit]:
        yield f"may tear: {whose} has a skin far larger than its skeleton, at {listed(huge)}"


def _radius(mesh: Node) -> float:
    """That of its largest part."""
    bounds = (geom.get_bounds() for geom in mesh.node().get_geoms())
    return max((float(each.get_max().x - each.get_min().x) / 2 for each in bounds if not each.is_empty()), default=0)


def shape_faults(character: Node, target: Joints, clip: Any) -> Iterator[str]:
    """Whether a clip that has been fitted to a skeleton changes its size or tears its skin."""
    channels, count = Joints(clip, AnimChannelMatrixXfmTable), clip.get_num_frames()
    bones = np.array([(joint, parent) for joint, parent in enumerate(target.parents) if parent is not None])
    if len(bones) < 4:  # a mechanism, whose parts may well slide apart
        return
    by_name = dict(zip(channels.names, channels.parts, strict=True))
    frames = np.linspace(0, count - 1, _FRAMES).astype(int).tolist()
    posed = np.array(target.stacked(list(sampled([by_name[name] for name in target.names], count, frames))))
    rest = np.array(target.stacked(list(map(target.rest, range(len(target.names))))))[:, 3, :3]
    before, after = (length(at[bones[:, 0]] - at[bones[:, 1]]) for at in (rest, posed[:, :, 3, :3]))
    if not (real := before > 1e-3 * before.max()).any():
        return
    growth = after[real].max(axis=1) / before[real]
    if not 1 / _RESIZED < (factor := np.median(growth)) < _RESIZED:
        worst = bones[real, 0][np.argsort(-abs(np.log(growth + 1e-9)))]
        yield f"makes the body {factor:.3g} times its size, at {listed(target.names[joint] for joint in worst)}"
    elif len(pairs := _sewn_together(character, target.names)):
        skinning = np.linalg.inv(target.bind)[:, None] @ posed
        apart = skinning[pairs[:, 0]] - skinning[pairs[:, 1]]
        gaps = length(np.einsum("pei,pfij->pfej", target.bind[pairs, 3], apart)).min(axis=2).max(axis=1)
        if len(torn := pairs[gaps > _TORN * np.ptp(target.bind[pairs.ravel(), 3], axis=0).max()]):
            yield f"tears the skin between {listed(target.names[joint] for joint in torn.flat)}"


def _sewn_together(character: Node, names: list[str]) -> Array:
    """Pairs of joints that share vertices."""
    index, pairs = {name: joint for joint, name in enumerate(names)}, set[tuple[int, int]]()
    datas = (geom.get_vertex_data() for mesh in own_meshes(character) for geom in mesh.node().get_geoms())
    for table in filter(None, {data.this: data.get_transform_blend_table() for data in datas}.values()):
        for number in range(0, count := table.get_num_blends(), count // _BLENDS + 1):
            blend = table.get_blend(number)
            heavy = (each for place, each in enumerate(blend.get_transforms()) if blend.get_weight(place) > 0.1)
            joints = (each.get_joint().name for each in heavy if isinstance(each, JointVertexTransform))
            pairs.update(combinations(sorted(index[name] for name in joints if name in index), 2))
    return np.array(sorted(pairs))
