"""Skinning weights that name a skeleton's joints by index, and so can be bound to any character that has it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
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
from .skeleton import Rig, Skeleton

GPU_INFLUENCES = 4
_FILLER, _WATCHER = 1e-18, 1e-20


class Influence(NamedTuple):
    """What moves a vertex: an optional matrix, then a joint's skinning matrix. With no joint it stays still."""

    joint: int | None
    correction: tuple[float, ...] | None = None


class Loose(Influence):
    """One that equals no other, so that its correction can be changed on each wearer: a joint that swings."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    @cached_property
    def holders(self) -> WeakKeyDictionary[Rig, PandaNode]:
        """For each wearer, the node whose transform is the correction."""
        return WeakKeyDictionary()


Blend = tuple[tuple[Influence, float], ...]


@dataclass(eq=False)
class Armature:
    """The skeleton that a mesh was authored on, with the influence that stands for each of its joints on a wearer."""

    skeleton: Skeleton
    influences: list[Influence]
    scale: float
    """The length on the wearer of one unit of the mesh's vertices."""


class Skin:
    """The blends of one mesh, compiled so that binding them runs as little Python as possible."""

    def __init__(self, rows: int) -> None:
        self.blends: list[Blend] = []
        self.armature: Armature | None = None
        """The joints that the mesh was authored on, if it is one that a file holds."""
        self.blend_of_row: NDArray[np.intp] = np.zeros(0, np.intp)
        """Each vertex's blend, in such a mesh."""
        self.rough: tuple[GeomVertexData, Skin] | None = None
        """The mesh with fewer weights, once a distant crowd has worn it."""
        # A blend's arguments are picked from one pool: a rig's transforms from its front, constants from its back.
        self._influences: dict[Influence, int] = {}
        self._constants: list[object] = [UserVertexTransform("filler") for _ in range(GPU_INFLUENCES - 1)]
        self._recipes: list[tuple[Callable[..., TransformBlend], Any]] = []
        self._table = TransformBlendTable()
        self._table.set_rows(SparseArray.lower_on(rows))

    def add(self, blend: Blend) -> None:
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
        self.blends.append(blend)
        self._recipes.append((_long_blend if len(entries) > GPU_INFLUENCES else TransformBlend, itemgetter(*picks)))
        self._table.add_blend(TransformBlend(UserVertexTransform(""), 1))  # equal placeholders would merge

    def bind(self, rig: Rig) -> Steps[TransformBlendTable]:
        if (table := rig.bound_ahead.pop(self, None)) is not None:
            return table
        known = rig.transforms
        pool = [known.get(influence) or _transform(rig, influence) for influence in self._influences] + self._constants[
            ::-1
        ]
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


def read_skin(data: GeomVertexData, joints: dict[int, tuple[Armature, int]]) -> Steps[Skin | None]:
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
                influence = Influence(None)
                if isinstance(transform, JointVertexTransform):
                    if (found := joints.get(transform.get_joint().this)) is None:  # type: ignore[attr-defined]
                        return None
                    skin.armature, influence = found[0], found[0].influences[found[1]]
                weights[influence] = weights.get(influence, 0.0) + blend.get_weight(index)
            skin.add(tuple(weights.items()) or ((Influence(None), 1.0),))
    return skin


def read_own_skin(data: GeomVertexData, rig: Rig) -> Steps[Skin | None]:
    """`read_skin` for a mesh that came with the rig."""
    return read_skin(data, joints_of(rig, [Influence(joint) for joint in range(len(rig.joints))], rig.skeleton))


def joints_of(rig: Rig, influences: list[Influence], wearer: Skeleton) -> dict[int, tuple[Armature, int]]:
    """What `read_skin` takes."""
    sizes = [
        (correction_of(influence) * wearer.inverse_bind[joint] * wearer.shown_rest[joint]).get_row3(0).length()
        for influence in influences
        if (joint := influence.joint) is not None
    ]
    armature = Armature(rig.skeleton, influences, median(sizes) if sizes else 1.0)
    return {joint.this: (armature, index) for index, joint in enumerate(rig.joints)}  # type: ignore[attr-defined]


def correction_of(influence: Influence) -> LMatrix4:
    return LMatrix4(*influence.correction) if influence.correction else LMatrix4.ident_mat()


def _transform(rig: Rig, influence: Influence) -> VertexTransform:
    if (transform := rig.transforms.get(influence)) is None:
        matrix = LMatrix4(*influence.correction) if influence.correction else None
        if influence.joint is None:
            transform = UserVertexTransform("still")
            transform.set_matrix(matrix or LMatrix4.ident_mat())
        elif matrix is None:
            transform = JointVertexTransform(rig.joints[influence.joint])
        else:
            holder = PandaNode("correction")
            holder.set_transform(TransformState.make_mat(matrix))
            if isinstance(influence, Loose):
                influence.holders[rig] = holder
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
