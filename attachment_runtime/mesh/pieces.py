"""Meshes taken apart into arrays that can be thinned out and joined end to end."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from math import log2
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomNode,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    InternalName,
    RenderState,
    ShaderAttrib,
)

from ..assets.columns import column_view, triangles_of
from ..assets.mesh_info import MeshInfo
from ..assets.skinning import GPU_JOINTS, ON_CPU
from ..core.steps import Steps
from ..geometry.levels import GeomLevel
from ..rig.fitting import SKINS
from ..rig.skeleton import Rig
from ..rig.skin import Blend, Influence, Skin, SourceArmature, read_own_skin
from ..rig.weights import fewer_blends
from .morphs import MorphWeights, morphed

_BLEND = InternalName.get_transform_blend()
_FEW_BLENDS = 16


@dataclass(eq=False)
class Piece:
    """The vertices and triangles of one Geom, as arrays. Pieces of one `format` and one render state can be merged."""

    format: GeomVertexFormat
    """A single array, with no skinning or morph column."""
    rows: NDArray[np.void]
    indices: NDArray[np.uint32]
    blend_of_row: NDArray[np.intp] | None = None
    blends: tuple[Blend, ...] = ()
    armature: SourceArmature | None = None
    morphable: GeomVertexData | None = None
    """The unskinned vertex data that it came from, if that has morph targets."""
    source_rows: NDArray[Any] | None = None
    """Each vertex's row in that, once it has been thinned."""

    @cached_property
    def influences(self) -> frozenset[Influence]:
        return frozenset(influence for blend in self.blends for influence, _ in blend)

    @property
    def points(self) -> NDArray[np.float32]:
        return column_view(self.rows.tobytes(), self.format.get_array(0), "vertex")[:, :3]

    @property
    def has_tangents(self) -> bool:
        """Whether it has a normal map, whose tangents carry a handedness that a mirror would not keep."""
        return self.format.has_column(InternalName.get_binormal())

    def state(self, state: RenderState) -> RenderState:
        """Its geom's state, without the CPU skinning that only live morph targets need."""
        baked = self.morphable is not None and len(self.influences) <= GPU_JOINTS
        return state.remove_attrib(ShaderAttrib) if baked and state.get_attrib(ShaderAttrib) == ON_CPU else state

    def at_weights(self, weights: MorphWeights, whole: Piece) -> Piece:
        """A copy with morph weights baked in. `whole` is the piece that this was thinned from."""
        if self.morphable is None or not len(self.rows):
            return self
        data = bytearray(_take_apart(morphed(self.morphable, weights), None).rows[self.source_rows].tobytes())
        column_view(data, self.format.get_array(0), "vertex")[:, :3] += self.points - whole.points[self.source_rows]
        return replace(self, rows=np.frombuffer(data, self.rows.dtype))

    def thinned(self, level: GeomLevel | None) -> Piece:
        """A copy with only the vertices that a level of detail uses, or its own triangles do. Geoms often share an
        array.
        """
        kept: NDArray[Any]
        indices: NDArray[Any]
        if level is None:
            kept, indices = np.unique(self.indices, return_inverse=True)
            rows = self.rows[kept]
        else:
            kept, indices, data = level.rows, level.triangles.ravel(), bytearray(self.rows[level.rows].tobytes())
            if data:
                column_view(data, self.format.get_array(0), "vertex")[:, :3] = level.positions
            rows = np.frombuffer(data, self.rows.dtype)
        piece = replace(self, rows=rows, indices=indices.astype(np.uint32), source_rows=kept)
        if self.blend_of_row is not None:
            used, piece.blend_of_row = np.unique(self.blend_of_row[kept], return_inverse=True)
            piece.blends = tuple(self.blends[number] for number in used)
        return piece

    def with_fewer_weights(self, tolerance: float) -> Piece:
        """A copy with similar sets of weights made one. CPU skinning costs by the distinct set, far more than by
        vertex.
        """
        armature = self.armature
        if armature is None or self.blend_of_row is None or len(self.blends) <= _FEW_BLENDS:
            return self
        blends, blend_of_row = fewer_blends(self.blends, self.blend_of_row, self.points, armature, tolerance)
        return replace(self, blend_of_row=blend_of_row, blends=blends)


class MeshLevels:
    """A mesh's pieces at each level of detail. All copies of it on one kind of skeleton share this."""

    def __init__(self, info: MeshInfo, whole: list[Piece]) -> None:
        self._levels, self._whole = info.levels, whole
        self._pieces: dict[float, list[Piece]] = {}
        self.weights: MorphWeights = ()
        self._baked: WeakValueDictionary[tuple[Piece, MorphWeights], Piece] = WeakValueDictionary()
        self.armature = whole[0].armature
        self.skinned = whole[0].blend_of_row is not None

    def at_weights(self, weights: MorphWeights) -> MeshLevels:
        """The same levels with morph weights baked in. Equal weights give the same pieces."""
        twin = copy(self)
        twin.weights = weights
        return twin

    def at(self, tolerance: float) -> Steps[list[Piece]]:
        """A piece for each geom, wrong by about `tolerance` at most, in the vertices' units. 0 is exact."""
        weights = self.weights  # levels are measured at weights of up to 1
        pieces = list((yield from self._unmorphed(tolerance / max([1, *(abs(weight) for _, weight in weights)]))))
        for index, piece in enumerate(pieces if weights else ()):
            baked = self._baked.get((piece, weights)) or piece.at_weights(weights, self._whole[index])
            if baked is not piece:
                pieces[index] = self._baked[piece, weights] = baked
                yield
        return pieces

    def _unmorphed(self, tolerance: float) -> Steps[list[Piece]]:
        key = round(4 * log2(tolerance)) if tolerance else -np.inf
        if key not in self._pieces:
            tolerance = 2 ** (key / 4)
            level = next((level for level in reversed(self._levels) if level.error <= tolerance), None)
            pieces = []
            for index, whole in enumerate(self._whole):
                piece = whole.thinned(level.geoms[index] if level else None)
                yield
                if tolerance and self.skinned:
                    piece = piece.with_fewer_weights(tolerance)
                    yield
                pieces.append(piece)
            self._pieces.setdefault(key, pieces)
        return self._pieces[key]


def shape_of(
    node: GeomNode, info: MeshInfo, rig: Rig | None, weights: MorphWeights | None = None
) -> Steps[MeshLevels | None]:
    """Its levels, or None if merging would change it: lines, points, another character's skin, or morph targets with
    no `weights` to bake.
    """
    skins: dict[int, Skin | None] | None = node.get_python_tag(SKINS)
    geoms = list(node.get_geoms())
    animated = any(geom.get_vertex_data().get_transform_blend_table() for geom in geoms)
    morphable = any(geom.get_vertex_data().get_slider_table() for geom in geoms)
    if (animated and rig is None) or (morphable and weights is None):
        return None
    key = next(iter(skins.values())) if skins else rig.skeleton if rig and animated else info
    if key is not None and key not in info.shapes:
        whole: list[Piece] = []
        read: dict[int, Piece | None] = {}
        for index, geom in enumerate(geoms):
            data: Any = geom.get_vertex_data()
            if data.this not in read:
                skin = skins[index] if skins else (yield from read_own_skin(data, rig)) if rig else None
                read[data.this] = None if animated != bool(skin) else _take_apart(data, skin)
                yield
            if (piece := read[data.this]) and geom.get_primitive_type() == Geom.PT_polygons:
                whole.append(replace(piece, indices=triangles_of(geom)))
        info.shapes.setdefault(key, MeshLevels(info, whole) if whole and len(whole) == len(geoms) else None)
    shape: MeshLevels | None = None if key is None else info.shapes[key]
    return shape.at_weights(weights) if shape and weights else shape


def _take_apart(source: GeomVertexData, skin: Skin | None) -> Piece:
    layout = GeomVertexArrayFormat()
    for column in source.get_format().get_columns():
        if (name := column.get_name()) != _BLEND and column.get_contents() != Geom.C_morph_delta:
            layout.add_column(name, column.get_num_components(), column.get_numeric_type(), column.get_contents())
    data = GeomVertexData(source)
    data.set_format(plain := GeomVertexFormat.register_format(layout))
    rows = np.frombuffer(data.get_array(0).get_handle().get_data(), f"V{plain.get_array(0).get_stride()}")
    piece = Piece(plain, rows, np.empty(0, np.uint32))
    if source.get_slider_table():
        piece.morphable = GeomVertexData(source)
        piece.morphable.clear_transform_blend_table()
    if skin is not None:
        piece.blend_of_row = skin.blend_of_row
        piece.blends, piece.armature = tuple(skin.blends), skin.armature
    return piece
