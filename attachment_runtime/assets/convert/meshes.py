"""Builds Geoms, all in one compact vertex format so that they can be merged later."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from panda3d import core
from panda3d.core import Geom, GeomVertexData

from ...geometry.arrays import Array, unit
from .. import limits
from ..columns import add_column, column_view, narrowed, primitive_of
from ..conventions import BACKS_MARK, HIDDEN_SCALE
from .character import SkinBinding
from .document import damaged, pick
from .images import Images
from .materials import ConvertedMaterial, Materials
from .primitives import MORPH, MeshArrays, read_primitive
from .sides import faces_its_normals, mirror, visible_backs, with_backs
from .tree import NodeTree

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
_TANGENT_LENGTH = 2.0**20
"""Panda3D turns a four-part vector as if its handedness asked for the translation too. Against this, that is lost."""
_BLENDS = 65_535
_ROOM = 1.0
"""Metres. In a file with no skin, a shell this large may be a room or a sky, and is seen from within."""


class Meshes:
    """Turns the meshes of one glTF file into GeomNodes."""

    def __init__(self, tree: NodeTree, sliders: dict[str, core.CharacterVertexSlider], images: Images) -> None:
        self._tree, self._document, self._sliders = tree, tree.document, sliders
        self._materials = Materials(tree.document, images)
        self._primitives = 0
        self._built: dict[tuple[object, ...], core.GeomNode] = {}
        self._sizes: dict[int | None, float] = {}
        """For each mesh, the greatest scale at which the file shows it."""
        for node, size in zip(tree.nodes, np.linalg.norm(tree.world[:, :3, :3], axis=2).max(axis=1), strict=True):
            self._sizes[node.mesh] = max(self._sizes.get(node.mesh, HIDDEN_SCALE**4), size)

    def node(self, index: int, targets: list[list[str]], binding: SkinBinding | None, scale: float) -> core.PandaNode:
        """The mesh of a glTF node, with one Geom for each material. Nodes that show a mesh alike share its vertices.

        `targets` has each morph target's sliders, and `scale` goes into the vertices.
        """
        source = self._tree.nodes[index]
        assert source.mesh is not None
        mesh = pick(self._document.gltf.meshes, source.mesh, "mesh")
        mirrored = bool(np.linalg.det(self._tree.world[index]) < 0)
        key = (source.mesh, id(binding), mirrored, scale, *map(tuple, targets))
        if key in self._built:
            return self._built[key].make_copy()
        name = mesh.name or self._tree.name(index)
        self._primitives += len(mesh.primitives)
        limits.check(self._primitives, limits.PRIMITIVES, "mesh primitives or more")
        groups: dict[tuple[ConvertedMaterial, int], list[MeshArrays]] = {}
        for primitive in mesh.primitives:
            if "POSITION" in primitive.attributes:
                material = self._materials.get(primitive.material)
                part = read_primitive(self._document, primitive, material, targets, binding is not None)
                if len(part.indices):
                    groups.setdefault((material, part.indices.shape[1]), []).append(part)
        node = self._built[key] = core.GeomNode(name)
        wholes = {kind: self._joined(parts) for kind, parts in groups.items()}
        for whole in wholes.values():
            if binding is not None and mirrored and not faces_its_normals(whole):  # wound for its node's mirror
                whole.indices = whole.indices[:, ::-1].copy()
        solid = {material: whole for (material, corners), whole in wholes.items() if material.opaque and corners == 3}
        visible: dict[ConvertedMaterial, Array] = {}
        if any(material.double_sided for material in solid):
            room = np.inf if self._document.gltf.skins else _ROOM / self._sizes[source.mesh]
            visible = dict(zip(solid, visible_backs(list(solid.values()), room), strict=True))
        for (material, corners), whole in wholes.items():
            label = name
            if material.double_sided and corners == 3:
                self._document.spend(sum(rows.size for rows in whole.columns.values()))
                backs = visible.get(material, np.ones(len(whole.indices), bool))
                whole, label = with_backs(whole, backs), f"{name}{BACKS_MARK}{backs.sum()}"
            if binding is None:
                mirror(whole, np.full(len(whole.columns["vertex"]), mirrored))
                _transform(whole.columns, np.diag([scale, scale, scale, 1]))
            else:
                _normalize_weights(whole.columns["joints"], whole.columns["weights"], len(binding.transforms))
                heaviest = np.take_along_axis(whole.columns["joints"], whole.columns["weights"].argmax(1)[:, None], 1)
                mirror(whole, binding.mirrored[heaviest[:, 0].astype(int)])
                _transform(whole.columns, binding.to_character)
            for part in _within_blend_limit(whole):
                geom = Geom(self._vertex_data(material.source.label(label), part.columns, binding))
                geom.add_primitive(primitive_of(part.indices))
                node.add_geom(geom, material.state)
                label = name
        return node.make_copy()

    def _joined(self, parts: list[MeshArrays]) -> MeshArrays:
        """Concatenate primitives. A column that one of them lacks is filled with zeros."""
        starts = np.cumsum([0] + [len(part.columns["vertex"]) for part in parts])
        columns: dict[str, Array] = {}
        for name in dict.fromkeys(name for part in parts for name in part.columns):
            width = max(part.columns[name].shape[1] for part in parts if name in part.columns)
            self._document.spend(starts[-1] * width)
            columns[name] = np.zeros((starts[-1], width))
            for start, part in zip(starts, parts, strict=False):
                if (rows := part.columns.get(name)) is not None:
                    columns[name][start : start + len(rows), : rows.shape[1]] = rows
        indices = [part.indices + start for start, part in zip(starts, parts, strict=False)]
        return MeshArrays(columns, np.vstack(indices))

    def _vertex_data(self, name: str, columns: dict[str, Array], binding: SkinBinding | None) -> GeomVertexData:
        blends = None
        if binding is not None:
            blends, numbers = _blend_table(columns.pop("joints"), columns.pop("weights"), binding)
        columns["normal"] = unit(columns["normal"])
        typed: dict[str, Array] = {column: rows.astype(np.float32) for column, rows in columns.items()}
        # Eight bits would band the darks, since these colours are linear.
        typed["color"] = np.rint(columns["color"].clip(0, 1) * 65535).astype(np.uint16)
        typed["color"][:, 3] |= 1  # which tells colors.py that they are
        if "binormal" in columns:  # a normal map reads these tangents, so they must turn with their joints
            for column, rows in typed.items():
                if column.partition(".")[0] == "tangent":
                    rows[:, :3] *= _TANGENT_LENGTH
        else:
            typed["tangent"] = np.rint(columns["tangent"].clip(-1, 1) * (127, 127, 127, 1)).astype(np.int8)
        if blends is not None:
            typed["transform_blend"] = narrowed(numbers[:, None])
        data = _pack(name, typed)
        if blends is not None:
            data.set_transform_blend_table(blends)
        moved: dict[str, Any] = {}
        for column, rows in columns.items():
            if slider := column.partition(MORPH)[2]:
                moved[slider] = moved.get(slider, False) | rows.any(axis=1)
        if moved:
            table = core.SliderTable()
            for slider, rows in moved.items():
                table.add_slider(self._sliders[slider], _sparse(rows))
            data.set_slider_table(core.SliderTable.register_table(table))
        return data


def _within_blend_limit(part: MeshArrays) -> Iterator[MeshArrays]:
    """Split a mesh that may have more distinct sets of skin weights than the 16 bits of a .bam file can count."""
    if "joints" not in part.columns or len(part.columns["joints"]) <= _BLENDS:
        yield part
        return
    for start in range(0, len(part.indices), _BLENDS // 3):
        yield part.only(part.indices[start : start + _BLENDS // 3])


def _transform(columns: dict[str, Array], matrix: Array) -> None:
    linear = matrix[:3, :3]
    size = abs(np.linalg.det(linear)) ** (1 / 3)
    for_normals = np.linalg.inv(linear).T * size
    for name, rows in columns.items():
        base = name.partition(".")[0]
        if base in ("vertex", "normal"):
            rows[:] = rows @ (linear if base == "vertex" else for_normals)
        elif base in ("tangent", "binormal"):
            rows[:, :3] = rows[:, :3] @ linear / size
    columns["vertex"] += matrix[3, :3]


def _normalize_weights(joints: Array, weights: Array, count: int) -> None:
    weights[weights < 0] = 0
    weights[weights.sum(axis=1) == 0, 0] = 1  # an unweighted vertex would fall to the origin
    weights /= weights.sum(axis=1, keepdims=True)
    joints[weights == 0] = 0
    if not 0 <= joints.min() <= joints.max() < count:
        raise damaged(f"a vertex names joint {joints.max():.0f} of a skin that has {count}")


def _blend_table(joints: Array, weights: Array, binding: SkinBinding) -> tuple[core.TransformBlendTable, Array]:
    """The table of distinct sets of skin weights, and each vertex's index into it."""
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
    """Interleave the columns into Panda3D's vertex arrays."""
    arrays: dict[int, list[tuple[str, Any]]] = {}
    for column in sorted(columns, key=lambda column: list(_COLUMNS).index(column.partition(".")[0])):
        number, contents = (2, Geom.C_morph_delta) if MORPH in column else _COLUMNS[column.partition(".")[0]]
        if column == "tangent" and "binormal" in columns:
            contents = Geom.C_vector
        arrays.setdefault(number, []).append((column, contents))
    layout, blocks = core.GeomVertexFormat(), []
    for _, members in sorted(arrays.items()):
        array = core.GeomVertexArrayFormat()
        for column, contents in members:
            add_column(array, column, columns[column], contents)
        block = bytearray(len(columns["vertex"]) * array.stride)
        for column, _ in members:
            column_view(block, array, column)[:] = columns[column]
        layout.add_array(array)
        blocks.append(block)
    if max(arrays) > 0:
        animation = core.GeomVertexAnimationSpec()
        animation.set_panda()
        layout.set_animation(animation)
    data = GeomVertexData(name, core.GeomVertexFormat.register_format(layout), Geom.UH_static)
    for number, block in enumerate(blocks):
        data.modify_array_handle(number).set_data(bytes(block))
    return data


def _sparse(flags: Array) -> core.SparseArray:
    rows = core.SparseArray()
    for start, end in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist():
        rows.set_range(start, end - start)
    return rows
