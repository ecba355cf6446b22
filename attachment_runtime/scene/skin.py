"""Skinning weights that name a skeleton's joints by index, and so can be bound to any character that has it."""

from __future__ import annotations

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
from .steps import Steps, slices

GPU_INFLUENCES = 4


class Link(NamedTuple):
    """What moves a vertex: an optional matrix, then a joint's skinning matrix. With no joint it stays still."""

    joint: int | None
    correction: tuple[float, ...] | None = None


Blend = tuple[tuple[Link, float], ...]


class Skin:
    """The blends of one mesh, compiled so that binding them runs as little Python as possible."""

    def __init__(self, rows: int) -> None:
        self.blends: list[Blend] = []
        self._links: dict[Link, int] = {}
        self._weights: list[float] = []
        self._arguments: list[Any] = []
        self._watching: list[int] = []
        self._table = TransformBlendTable()
        self._table.set_rows(SparseArray.lower_on(rows))

    def add(self, blend: Blend) -> None:
        # Arguments are picked from one pool: the transforms from its front, the weights from its back.
        picks: list[int] = []
        for link, weight in blend[:GPU_INFLUENCES]:  # the constructor takes no more
            self._weights.append(weight)
            picks += self._links.setdefault(link, len(self._links)), -len(self._weights)
        if len(blend) > GPU_INFLUENCES or any(link.correction for link, _ in blend):
            self._watching.append(len(self.blends))
        self.blends.append(blend)
        self._arguments.append(itemgetter(*picks))
        self._table.add_blend(TransformBlend(UserVertexTransform(""), 1))  # equal placeholders would merge

    def bind(self, rig: Rig) -> Steps[TransformBlendTable]:
        if (table := rig.bound_ahead.pop(self, None)) is not None:
            return table
        known = rig.transforms
        pool = [known.get(link) or _transform(rig, link) for link in self._links] + self._weights[::-1]
        table = TransformBlendTable(self._table)
        set_blend, arguments = table.set_blend, self._arguments
        for run in slices(arguments):
            if run.start:
                yield
            for index in run:
                set_blend(index, TransformBlend(*arguments[index](pool)))
        for run in slices(self._watching):
            yield
            for index in self._watching[run.start : run.stop]:
                set_blend(index, _watching_blend(rig, self.blends[index]))
        return table

    def bind_ahead(self, rig: Rig) -> Steps[None]:
        """Do the work of the next `bind`."""
        rig.bound_ahead[self] = yield from self.bind(rig)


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
