"""Reads one glTF primitive into arrays, in Panda3D's axes and with everything that its material needs."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, facing, unit
from .document import Document, damaged
from .materials import ConvertedMaterial, uv_name
from .schema import Primitive
from .transforms import z_up

MORPH = ".morph."


@dataclass
class MeshArrays:
    """The vertices and indices of a mesh, or of a part of one."""

    columns: dict[str, Array]
    """By Panda3D's column name; also `joints` and `weights`. A morph's is `<column>.morph.<slider>`."""
    indices: Array
    """A row for each point, line or triangle."""

    def only(self, indices: Array) -> "MeshArrays":
        """These points, lines or triangles, without the vertices that they do not use."""
        used, renumbered = np.unique(indices, return_inverse=True)
        return MeshArrays({name: rows[used] for name, rows in self.columns.items()}, renumbered.reshape(indices.shape))


def read_primitive(
    document: Document, primitive: Primitive, material: ConvertedMaterial, targets: list[list[str]], skinned: bool
) -> MeshArrays:
    """`targets` has the slider names of each morph target. Missing normals and tangents are generated."""
    attributes = primitive.attributes
    count = len(document.accessor(attributes["POSITION"], 3))

    def read(index: int, *widths: int) -> Array:
        rows = document.accessor(index, *widths)
        if len(rows) != count:
            raise damaged(f"accessor {index} has {len(rows)} elements for {count} vertices")
        return rows

    columns = {"vertex": z_up(read(attributes["POSITION"], 3))}
    if "NORMAL" in attributes:
        columns["normal"] = z_up(read(attributes["NORMAL"], 3))
    colours = columns["color"] = np.tile(np.array(material.source.color, float), (count, 1))
    if "COLOR_0" in attributes:
        own = read(attributes["COLOR_0"], 3, 4)
        colours[:, : own.shape[1]] *= own
    if material.opaque:
        colours[:, 3] = 1
    for uv_set in material.uv_sets:
        index = attributes.get(f"TEXCOORD_{uv_set}")
        uv = np.zeros((count, 2)) if index is None else read(index, 2) * (1, -1) + (0, 1)
        columns[uv_name(material.uv_sets, uv_set).name] = uv
    if material.normal_map_uv is not None and {"TANGENT", "NORMAL"} <= attributes.keys():
        tangents = read(attributes["TANGENT"], 4)
        columns["tangent"] = np.c_[z_up(tangents), tangents[:, 3]]
    if skinned:
        sets = [number for number in range(4) if {f"JOINTS_{number}", f"WEIGHTS_{number}"} <= attributes.keys()]
        if not sets:
            raise damaged("part of a skinned mesh has no joints or weights")
        columns["joints"] = np.hstack([read(attributes[f"JOINTS_{number}"], 4) for number in sets])
        columns["weights"] = np.hstack([read(attributes[f"WEIGHTS_{number}"], 4) for number in sets])
    morphable = {"POSITION": "vertex", "NORMAL": "normal", "TANGENT": "tangent"}
    morphable |= {f"TEXCOORD_{uv_set}": uv_name(material.uv_sets, uv_set).name for uv_set in material.uv_sets}
    for sliders, target in zip(targets, primitive.targets, strict=False):
        for attribute, column in morphable.items():
            is_uv = attribute.startswith("TEXCOORD")
            if attribute in target and column in columns and (deltas := read(target[attribute], 3 - is_uv)).any():
                for slider in sliders:
                    columns[f"{column}{MORPH}{slider}"] = deltas * (1.0, -1.0) if is_uv else z_up(deltas)

    part = MeshArrays(columns, _indices(document, primitive, count))
    if len(part.indices):  # in a VRM, each material of a mesh names all of its vertices
        part = part.only(part.indices)
    if "normal" not in columns:
        document.spend(part.indices.size * sum(column.shape[1] for column in columns.values()))
        part = _with_flat_normals(part)
    if material.normal_map_uv is not None:
        _complete_tangents(part, part.columns[uv_name(material.uv_sets, material.normal_map_uv).name])
    else:  # simplepbr with normal maps on lights nothing that lacks a tangent, but any will do
        part.columns["tangent"] = np.tile((1.0, 0.0, 0.0, 1.0), (len(part.columns["vertex"]), 1))
    return part


def _indices(document: Document, primitive: Primitive, count: int) -> Array:
    """Strips, fans and loops are taken apart."""
    order: Array = np.arange(count) if primitive.indices is None else document.accessor(primitive.indices, 1)[:, 0]
    order = order.astype(np.int64)
    if len(order) and not 0 <= order.min() <= order.max() < count:
        raise damaged(f"accessor {primitive.indices} names vertex {order.max()} of {count}")
    if primitive.mode in (0, 1, 4):
        corners = {0: 1, 1: 2, 4: 3}[primitive.mode]
        return order[: len(order) - len(order) % corners].reshape(-1, corners)
    if primitive.mode in (2, 3):
        return np.stack([order, np.roll(order, -1)], 1)[: None if primitive.mode == 2 else -1]
    start = np.arange(max(0, len(order) - 2))
    if primitive.mode == 5:
        return order.take(np.stack([start, start + 1 + start % 2, start + 2 - start % 2], 1))
    return order.take(np.stack([start + 1, start + 2, start * 0], 1))


def _with_flat_normals(part: MeshArrays) -> MeshArrays:
    columns = {name: column[part.indices.ravel()] for name, column in part.columns.items()}
    points = columns["vertex"]
    if part.indices.shape[1] == 3:
        columns["normal"] = _flat_normals(points)
        for name, deltas in list(columns.items()):
            if name.startswith(f"vertex{MORPH}"):
                columns["normal" + name.removeprefix("vertex")] = _flat_normals(points + deltas) - columns["normal"]
    else:
        columns["normal"] = np.tile((0.0, 0.0, 1.0), (len(points), 1))
    return MeshArrays(columns, np.arange(len(points)).reshape(part.indices.shape))


def _flat_normals(points: Array) -> Array:
    return facing(points.reshape(-1, 3, 3))[0].repeat(3, axis=0)


def _complete_tangents(part: MeshArrays, uv: Array) -> None:
    """simplepbr reads a tangent with its handedness, and the shader generator a tangent and a binormal."""
    columns, normals = part.columns, part.columns["normal"]
    if "tangent" not in columns:
        along_u, along_v = np.zeros_like(normals), np.zeros_like(normals)
        if part.indices.shape[1] == 3:
            edges, steps = (rows[part.indices[:, 1:]] - rows[part.indices[:, :1]] for rows in (columns["vertex"], uv))
            directions = np.linalg.pinv(steps) @ edges
            np.add.at(along_u, part.indices, directions[:, None, 0])
            np.add.at(along_v, part.indices, directions[:, None, 1])
        along_u += (1e-9, 2e-9, 3e-9)  # any direction will do where the UVs give none
        tangents = unit(along_u - normals * (normals * along_u).sum(1, keepdims=True))
        columns["tangent"] = np.c_[tangents, np.copysign(1, (np.cross(normals, tangents) * along_v).sum(1))]
    columns["binormal"] = np.cross(normals, columns["tangent"][:, :3]) * columns["tangent"][:, 3:]
