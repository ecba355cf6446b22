"""Skinning weights that name a skeleton's joints by index, and so can be bound to any character that has it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    GeomVertexData,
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

from ..assets.columns import read_column
from ..core.steps import Steps, slices
from .skeleton import Rig, Skeleton, cells

GPU_INFLUENCES = 4
_FILLER, _WATCHER = 1e-18, 1e-20
_FILLERS = [UserVertexTransform("filler") for _ in range(GPU_INFLUENCES - 1)]


class Influence(NamedTuple):
    """What moves a vertex: an optional matrix, then a joint's skinning matrix. With no joint it stays still."""

    joint: int | None
    correction: tuple[float, ...] | None = None


class SpringInfluence(Influence):
    """The influence of a joint that swings. It equals no other, so each wearer can change its correction alone."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    @cached_property
    def holders(self) -> WeakKeyDictionary[Rig, PandaNode]:
        """For each wearer, the node whose transform is the correction."""
        return WeakKeyDictionary()


Blend = tuple[tuple[Influence, float], ...]
"""What moves one vertex, and with what weights."""
_STILL = Influence(None)


@dataclass(eq=False)
class SourceArmature:
    """The skeleton that a mesh was authored on, with the influence that stands for each of its joints on a wearer."""

    skeleton: Skeleton
    influences: list[Influence]
    scale: float
    """The length on the wearer of one unit of the mesh's vertices."""


class Skin:
    """The blends of one mesh, compiled so that binding them runs as little Python as possible."""

    def __init__(self, rows: int) -> None:
        self.blends: list[Blend] = []
        self.armature: SourceArmature | None = None
        """The joints that the mesh was authored on, if it is one that a file holds."""
        self.blend_of_row: NDArray[np.intp] = np.zeros(0, np.intp)
        """Each vertex's blend, in such a mesh."""
        # A blend's arguments are picked from one pool: a rig's transforms from its front, constants from its back.
        self._influences: dict[Influence, int] = {}
        self._constants: list[object] = list(_FILLERS)
        self._recipes: list[tuple[Callable[..., TransformBlend], Any]] = []
        self._table = TransformBlendTable()
        self._table.set_rows(SparseArray.lower_on(rows))

    def add(self, blend: Blend) -> None:
        """Append a blend and compile it. One that is appended straight to `blends` is compiled only if it is needed."""
        self.blends.append(blend)
        self._compile_next()

    def compile(self) -> Steps[None]:
        """Compile the blends that have not been, so that `bind` is quick."""
        while len(self._recipes) < len(self.blends):
            self._compile_next()
            if len(self._recipes) % 64 == 0:
                yield

    def _compile_next(self) -> None:
        blend = self.blends[len(self._recipes)]
        entries = [(self._pick(influence), weight) for influence, weight in blend]
        # A NodeVertexTransform never reports that it changed, so the joint behind it joins with next to no weight.
        # GPU skinning keeps the four heaviest entries. Fillers crowd those watchers out, so that they take no place
        # in a shader's small table of joints.
        if watchers := [
            (self._pick(Influence(influence.joint)), _WATCHER) for influence, _ in blend if influence.correction
        ]:
            entries += [(-1 - filler, _FILLER) for filler in range(GPU_INFLUENCES - len(blend))] + watchers
        picks: list[int] = []
        for pick, weight in entries:
            self._constants.append(weight)
            picks += pick, -len(self._constants)
        self._recipes.append((_long_blend if len(entries) > GPU_INFLUENCES else TransformBlend, itemgetter(*picks)))
        self._table.add_blend(TransformBlend(UserVertexTransform(""), 1))  # equal placeholders would merge

    def bind(self, rig: Rig) -> Steps[TransformBlendTable]:
        """A blend table that skins these weights to a rig's joints."""
        if (table := rig.bound_ahead.pop(self, None)) is not None:
            return table
        yield from self.compile()
        pool = [*(_transform(rig, influence) for influence in self._influences), *reversed(self._constants)]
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

    def _pick(self, influence: Influence) -> int:
        return self._influences.setdefault(influence, len(self._influences))


def read_skin(data: GeomVertexData, joints: dict[int, tuple[SourceArmature, int]]) -> Steps[Skin | None]:
    """The weights of some vertices, if they have any. `joints` are the file's, by address."""
    if (table := data.get_transform_blend_table()) is None:
        return None
    skin = Skin(data.get_num_rows())
    skin.blend_of_row = read_column(data, "transform_blend")[:, 0].astype(np.intp)
    for run in slices(range(table.get_num_blends())):
        yield
        for number in run:
            blend = table.get_blend(number)
            weights: dict[Influence, float] = {}
            for index, transform in enumerate(blend.get_transforms()):
                influence = _STILL
                if isinstance(transform, JointVertexTransform):
                    if (found := joints.get(transform.get_joint().this)) is None:  # type: ignore[attr-defined]
                        return None
                    skin.armature, influence = found[0], found[0].influences[found[1]]
                weights[influence] = weights.get(influence, 0.0) + blend.get_weight(index)
            skin.blends.append(tuple(weights.items()) or ((_STILL, 1.0),))
    return skin


def read_own_skin(data: GeomVertexData, rig: Rig) -> Steps[Skin | None]:
    """`read_skin` for a mesh that came with the rig."""
    return read_skin(data, joints_of(rig, [Influence(joint) for joint in range(len(rig.joints))], rig.skeleton))


def moved_blends(table: TransformBlendTable, rig: Rig, copy: Rig, joints: set[int]) -> Steps[list[Any]]:
    """Each blend of a table on a `copy` of its rig, with only `joints`. None if those have under half its weight."""
    index = {rig.joints[joint]: joint for joint in joints}

    @cache
    def twin(transform: Any) -> VertexTransform | None:
        correction = None
        if isinstance(transform, NodeVertexTransform):
            correction, transform = cells(transform.node.get_transform().get_mat()), transform.prev
        joint = index.get(transform.get_joint()) if isinstance(transform, JointVertexTransform) else None
        if joint is None:
            return transform if transform in _FILLERS else None
        return _transform(copy, Influence(joint, correction))

    blends: list[TransformBlend | None] = []
    for run in slices(range(table.get_num_blends())):
        yield
        for source in map(table.get_blend, run):
            blend, share = TransformBlend(), 0.0
            for place, transform in enumerate(map(twin, source.get_transforms())):
                if transform is not None:
                    share += (weight := source.get_weight(place))
                    blend.add_transform(transform, weight / _WATCHER)  # it would drop a weight near zero
            blend.normalize_weights()
            blends.append(blend if share >= 0.5 else None)
    return blends


def joints_of(rig: Rig, influences: list[Influence], wearer: Skeleton) -> dict[int, tuple[SourceArmature, int]]:
    """The `joints` that `read_skin` takes, for a file's own rig whose joints stand for `influences` on `wearer`."""
    sizes = [
        (correction_of(influence) * wearer.inverse_bind[joint] * wearer.shown_rest[joint]).get_row3(0).length()
        for influence in influences
        if (joint := influence.joint) is not None
    ]
    armature = SourceArmature(rig.skeleton, influences, median(sizes) if sizes else 1.0)
    return {joint.this: (armature, index) for index, joint in enumerate(rig.joints)}  # type: ignore[attr-defined]


def correction_of(influence: Influence) -> LMatrix4:
    """An influence's correction as a matrix."""
    return LMatrix4(*influence.correction) if influence.correction else LMatrix4.ident_mat()


def _transform(rig: Rig, influence: Influence) -> VertexTransform:
    """The vertex transform for an influence on a rig, which all that rig's garments share."""
    if (transform := rig.transforms.get(influence)) is None:
        if influence.joint is None:
            transform = UserVertexTransform("still")
            transform.set_matrix(correction_of(influence))
        elif influence.correction is None:
            transform = JointVertexTransform(rig.joints[influence.joint])
        else:
            holder = PandaNode("correction")
            if isinstance(influence, SpringInfluence):
                holder = influence.holders.setdefault(rig, holder)
            holder.set_transform(TransformState.make_mat(correction_of(influence)))
            transform = NodeVertexTransform(holder, _transform(rig, Influence(influence.joint)))
        rig.transforms[influence] = transform
    return transform


def _long_blend(*arguments: Any) -> TransformBlend:
    """For more transforms and weights than the constructor takes."""
    blend = TransformBlend()
    for transform, weight in zip(arguments[::2], arguments[1::2], strict=True):
        blend.add_transform(transform, weight / _WATCHER)  # it would drop a weight near zero
    blend.normalize_weights()
    return blend
