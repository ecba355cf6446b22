"""Skinning weights that name a skeleton's joints by index, and so can be bound to any character that has it."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from panda3d.core import (
    JointVertexTransform,
    LMatrix4,
    NodeVertexTransform,
    PandaNode,
    SparseArray,
    TransformBlend,
    TransformBlendTable,
    TransformState,
    UserVertexTransform,
    VertexTransform,
)

from .skeleton import Rig

GPU_INFLUENCES = 4


class Link(NamedTuple):
    """What moves a vertex: an optional matrix, then a joint's skinning matrix. With no joint it stays still."""

    joint: int | None
    correction: tuple[float, ...] | None = None


Blend = tuple[tuple[Link, float], ...]


class Skin:
    """The blends of one mesh, compiled so that binding them runs as little Python as possible."""

    def __init__(self, blends: Sequence[Blend], rows: int) -> None:
        self.blends = blends
        self._links = list(dict.fromkeys(link for blend in blends for link, _ in blend))
        slot = {link: index for index, link in enumerate(self._links)}
        self._weights: list[float] = []
        self._arguments: list[Any] = []
        self._corrected: list[tuple[int, Blend]] = []
        self._table = TransformBlendTable()
        self._table.set_rows(SparseArray.lower_on(rows))
        placeholder = UserVertexTransform("")
        for index, blend in enumerate(blends):
            self._table.add_blend(TransformBlend(placeholder, 1, UserVertexTransform(""), 1))  # equal ones would merge
            picks: list[int] = []
            for link, weight in blend[:GPU_INFLUENCES]:  # the constructor takes no more
                picks += slot[link], len(slot) + len(self._weights)
                self._weights.append(weight)
            self._arguments.append(itemgetter(*picks))
            if len(blend) > GPU_INFLUENCES or any(link.correction for link, _ in blend):
                self._corrected.append((index, blend))

    def bind(self, rig: Rig) -> TransformBlendTable:
        known = rig.transforms
        pool = [known.get(link) or _transform(rig, link) for link in self._links] + self._weights
        table = TransformBlendTable(self._table)
        set_blend = table.set_blend
        for index, arguments in enumerate(self._arguments):
            set_blend(index, TransformBlend(*arguments(pool)))
        for index, blend in self._corrected:
            set_blend(index, _watching_blend(rig, blend))
        return table


def _transform(rig: Rig, link: Link) -> VertexTransform:
    if (transform := rig.transforms.get(link)) is None:
        matrix = LMatrix4(*link.correction) if link.correction else None
        if link.joint is None:
            transform = UserVertexTransform("still")
            transform.set_matrix(matrix or LMatrix4.ident_mat())
        elif matrix is None:
            transform = JointVertexTransform(rig.joints[link.joint])
        else:
            holder = PandaNode("correction")
            holder.set_transform(TransformState.make_mat(matrix))
            transform = NodeVertexTransform(holder, _transform(rig, Link(link.joint)))
        rig.transforms[link] = transform
    return transform


def _watching_blend(rig: Rig, blend: Blend) -> TransformBlend:
    """A NodeVertexTransform never reports that it changed, so the joint behind it joins the blend with no weight.

    GPU skinning keeps the four heaviest entries. Fillers crowd those watchers out, so that they take no place in
    a shader's small table of joints.
    """
    weights = {_transform(rig, link): weight for link, weight in blend}
    for filler in range(GPU_INFLUENCES - len(weights)):
        weights[rig.transforms.setdefault(filler, UserVertexTransform("filler"))] = 1e-20
    for link, _ in blend:
        weights.setdefault(_transform(rig, Link(link.joint)), 0.0)
    result = TransformBlend()
    for transform in weights:
        result.add_transform(transform, 1.0)  # it would drop a weight near zero
    for index in range(result.get_num_transforms()):
        result.set_weight(index, weights[result.get_transform(index)])
    return result
