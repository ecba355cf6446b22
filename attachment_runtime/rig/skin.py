"""Skinning weights that name a skeleton's joints by index, and so can be bound to any character that has it."""

from __future__ import annotations

from collections.abc import Callable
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

from ..core.steps import Steps, slices
from .skeleton import Rig

GPU_INFLUENCES = 4
_FILLER, _WATCHER = 1e-18, 1e-20


class Link(NamedTuple):
    """What moves a vertex: an optional matrix, then a joint's skinning matrix. With no joint it stays still."""

    joint: int | None
    correction: tuple[float, ...] | None = None


Blend = tuple[tuple[Link, float], ...]


class Skin:
    """The blends of one mesh, compiled so that binding them runs as little Python as possible."""

    def __init__(self, rows: int) -> None:
        self.blends: list[Blend] = []
        # A blend's arguments are picked from one pool: a rig's transforms from its front, constants from its back.
        self._links: dict[Link, int] = {}
        self._constants: list[object] = [UserVertexTransform("filler") for _ in range(GPU_INFLUENCES - 1)]
        self._recipes: list[tuple[Callable[..., TransformBlend], Any]] = []
        self._table = TransformBlendTable()
        self._table.set_rows(SparseArray.lower_on(rows))

    def add(self, blend: Blend) -> None:
        entries = [(self._pick(link), weight) for link, weight in blend]
        # A NodeVertexTransform never reports that it changed, so the joint behind it joins with next to no weight.
        # GPU skinning keeps the four heaviest entries. Fillers crowd those watchers out, so that they take no place
        # in a shader's small table of joints.
        if watchers := [(self._pick(Link(link.joint)), _WATCHER) for link, _ in blend if link.correction]:
            entries += [(-1 - filler, _FILLER) for filler in range(GPU_INFLUENCES - len(blend))] + watchers
        picks: list[int] = []
        for pick, weight in entries:
            self._constants.append(weight)
            picks += pick, -len(self._constants)
        self.blends.append(blend)
        self._recipes.append((_long_blend if len(entries) > GPU_INFLUENCES else TransformBlend, itemgetter(*picks)))
        self._table.add_blend(TransformBlend(UserVertexTransform(""), 1))  # equal placeholders would merge

    def bind(self, rig: Rig) -> Steps[TransformBlendTable]:
        if (table := rig.bound_ahead.pop(self, None)) is not None:
            return table
        known = rig.transforms
        pool = [known.get(link) or _transform(rig, link) for link in self._links] + self._constants[::-1]
        table = TransformBlendTable(self._table)
        set_blend, recipes = table.set_blend, self._recipes
        for run in slices(recipes):
            if run.start:
                yield
            for index in run:
                make, arguments = recipes[index]
                set_blend(index, make(*arguments(pool)))
        return table

    def bind_ahead(self, rig: Rig) -> Steps[None]:
        """Do the work of the next `bind`."""
        rig.bound_ahead[self] = yield from self.bind(rig)

    def _pick(self, link: Link) -> int:
        return self._links.setdefault(link, len(self._links))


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


def _long_blend(*arguments: Any) -> TransformBlend:
    """For more transforms and weights than the constructor takes."""
    blend = TransformBlend()
    for transform, weight in zip(arguments[::2], arguments[1::2], strict=True):
        blend.add_transform(transform, weight / _WATCHER)  # it would drop a weight near zero
    blend.normalize_weights()
    return blend
