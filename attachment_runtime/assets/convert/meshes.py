"""Builds Geoms, all in one compact vertex format so that they can be merged later."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from panda3d import core
from panda3d.core import Geom, GeomVertexData, RenderState

from .. import limits
from ..columns import add_column, narrowed, primitive_of
from .document import Array, Document, damaged
from .materials import Materials
from .primitives import Piece, read_piece
from .rig import Binding
from .schema import Mesh
from .transforms import unit

# Each column's array and meaning. Skinning copies and uploads each array in every frame, so they are few.
_COLUMNS = {
    "vertex": (0, Geom.C_point),
    "normal": (0, Geom.C_normal),
    "binormal": (0, Geom.C_vector),
    "color": (0, Geom.C_color),
    "texcoord": (0, Geom.C_texcoord),
    "tangent": (0, Geom.C_other),
    "transform_blend": (1, Geom.C_index),
}
_MORPH = ".morph."
_BLENDS = 65_535


class Meshes:
    def __init__(self, document: Document, sliders: dict[str, core.CharacterVertexSlider], software: bool) -> None:
        self._document = document
        self._materials = Materials(document, software)
        self._software = software
        self._sliders = sliders
        self._primitives = 0

    def build(
        self, name: str, mesh: Mesh, targets: list[str], binding: Binding | None, mirrored: bool
    ) -> core.GeomNode:
        """One Geom for each state that the mesh uses."""
        self._primitives += len(mesh.primitives)
        limits.check(self._primitives, limits.PRIMITIVES, "mesh primitives or more")
        groups: dict[tuple[RenderState, int, tuple[int, ...]], list[Piece]] = {}
        for primitive in mesh.primitives:
            if "POSITION" in primitive.attributes:
                look = self._materials.look(primitive.material)
                piece = read_piece(self._document, primitive, look, targets, binding is not None)
                if len(piece.indices):
                    groups.setdefault((look.state, piece.indices.shape[1], look.uv_sets), []).append(piece)
        node = core.GeomNode(name)
        for (state, *_), pieces in groups.items():
            for piece in _within_blend_limit(self._joined(pieces)):
                geom = Geom(self._vertex_data(name, piece.columns, binding))
                geom.add_primitive(primitive_of(piece.indices[:, ::-1] if mirrored else piece.indices))
                node.add_geom(geom, state)
        return node

    def _joined(self, pieces: list[Piece]) -> Piece:
        starts = np.cumsum([0] + [len(piece.columns["vertex"]) for piece in pieces])
        columns: dict[str, Array] = {}
        for name in dict.fromkeys(name for piece in pieces for name in piece.columns):
            width = max(piece.columns[name].shape[1] for piece in pieces if name in piece.columns)
            self._document.spend(starts[-1] * width)
            columns[name] = np.zeros((starts[-1], width))
            for start, piece in zip(starts, pieces, strict=False):
                if (rows := piece.columns.get(name)) is not None:
                    columns[name][start : start + len(rows), : rows.shape[1]] = rows
        return Piece(columns, np.vstack([piece.indices + start for start, piece in zip(starts, pieces, strict=False)]))

    def _vertex_data(self, name: str, columns: dict[str, Array], binding: Binding | None) -> GeomVertexData:
        blends = None
        if binding is not None:
            _transform(columns, binding.to_character)
            blends, numbers = _blend_table(columns.pop("joints"), columns.pop("weights"), binding)
        columns["normal"] = unit(columns["normal"])
        typed: dict[str, Array] = {column: rows.astype(np.float32) for column, rows in columns.items()}
        if self._software:  # it shows colours as they are, and squares them under a light
            columns["color"][:, :3] = columns["color"][:, :3].clip(0) ** (1 / 2.2)
        # Eight bits would band the darks, since these colours are linear.
        typed["color"] = np.rint(columns["color"].clip(0, 1) * 65535).astype(np.uint16)
        typed["tangent"] = np.rint(columns["tangent"].clip(-1, 1) * (127, 127, 127, 1)).astype(np.int8)
        if blends is not None:
            typed["transform_blend"] = narrowed(numbers[:, None])
        data = _pack(name, typed)
        if blends is not None:
            data.set_transform_blend_table(blends)
        moved: dict[str, Any] = {}
        for column, rows in columns.items():
            if slider := column.partition(_MORPH)[2]:
                moved[slider] = moved.get(slider, False) | rows.any(axis=1)
        if moved:
            table = core.SliderTable()
            for slider, rows in moved.items():
                table.add_slider(self._sliders[slider], _sparse(rows))
            data.set_slider_table(core.SliderTable.register_table(table))
        return data


def _within_blend_limit(piece: Piece) -> Iterator[Piece]:
    """A .bam file counts a mesh's mixes of joints in 16 bits, and a vertex has one mix."""
    if "joints" not in piece.columns or len(piece.columns["joints"]) <= _BLENDS:
        yield piece
        return
    for start in range(0, len(piece.indices), _BLENDS // 3):
        indices = piece.indices[start : start + _BLENDS // 3]
        used, renumbered = np.unique(indices, return_inverse=True)
        yield Piece({name: rows[used] for name, rows in piece.columns.items()}, renumbered.reshape(indices.shape))


def _transform(columns: dict[str, Array], matrix: Array) -> None:
    linear = matrix[:3, :3]
    for_normals = np.linalg.inv(linear).T * abs(np.linalg.det(linear)) ** (1 / 3)
    for name, rows in columns.items():
        base = name.partition(".")[0]
        if base in ("vertex", "normal"):
            rows[:] = rows @ (linear if base == "vertex" else for_normals)
        elif base in ("tangent", "binormal"):
            rows[:, :3] = unit(rows[:, :3] @ linear)
    columns["vertex"] += matrix[3, :3]


def _blend_table(joints: Array, weights: Array, binding: Binding) -> tuple[core.TransformBlendTable, Array]:
    """The distinct mixes of joints, and which of them each vertex has."""
    weights = weights.clip(0)
    weights[weights.sum(axis=1) == 0, 0] = 1  # an unweighted vertex would fall to the origin
    weights /= weights.sum(axis=1, keepdims=True)
    joints[weights == 0] = 0
    if not 0 <= joints.min() <= joints.max() < len(binding.transforms):
        raise damaged(f"a vertex names joint {joints.max():.0f} of a skin that has {len(binding.transforms)}")
    mixes, inverse = np.unique(np.hstack([joints, weights]), axis=0, return_inverse=True)
    table, numbers, width = core.TransformBlendTable(), [], joints.shape[1]
    for mix in mixes.tolist():
        blend = core.TransformBlend()
        for joint, weight in zip(mix[:width], mix[width:], strict=True):
            if weight:
                blend.add_transform(binding.transforms[int(joint)], weight)
        blend.normalize_weights()
        numbers.append(table.add_blend(blend))
    table.set_rows(core.SparseArray.lower_on(len(joints)))
    return table, np.array(numbers)[inverse.ravel()]


def _pack(name: str, columns: dict[str, Array]) -> GeomVertexData:
    arrays: dict[int, list[tuple[str, Any]]] = {}
    for column in sorted(columns, key=lambda column: list(_COLUMNS).index(column.partition(".")[0])):
        number, contents = (2, Geom.C_morph_delta) if _MORPH in column else _COLUMNS[column.partition(".")[0]]
        arrays.setdefault(number, []).append((column, contents))
    layout, blocks = core.GeomVertexFormat(), []
    for _, members in sorted(arrays.items()):
        array = core.GeomVertexArrayFormat()
        for column, contents in members:
            add_column(array, column, columns[column], contents)
        block = np.zeros((len(columns["vertex"]), array.stride), np.uint8)
        for column, _ in members:
            start, rows = array.get_column(column).get_start(), np.ascontiguousarray(columns[column]).view(np.uint8)
            block[:, start : start + rows.shape[1]] = rows
        layout.add_array(array)
        blocks.append(block)
    if max(arrays) > 0:
        animation = core.GeomVertexAnimationSpec()
        animation.set_panda()
        layout.set_animation(animation)
    data = GeomVertexData(name, core.GeomVertexFormat.register_format(layout), Geom.UH_static)
    for number, block in enumerate(blocks):
        data.modify_array_handle(number).set_data(block.tobytes())
    return data


def _sparse(flags: Array) -> core.SparseArray:
    rows = core.SparseArray()
    for start, end in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist():
        rows.set_range(start, end - start)
    return rows
