"""Reads the polygons of an OBJ file into a glTF document."""

import json
import re
from array import array
from pathlib import PureWindowsPath

import numpy as np
from panda3d.core import PandaNode

from ...geometry.arrays import Array, distinct, facing, unit
from .. import limits
from ..limits import LoadError
from ..order import ConversionOrder
from ..sources import Sources
from . import schema
from .document import damaged
from .foreign import Importer
from .images import Images
from .mtl import MaterialLibrary
from .scene import build_scene

_WIDTHS = {"v": 6, "vt": 2, "vn": 3}
"""The numbers kept of each kind of row. A position may be followed by a colour."""
_COMMENT = re.compile(r"\s#")


def read_obj(order: ConversionOrder, sources: Sources) -> PandaNode:
    """Each object or group becomes a node."""
    importer, file = Importer(sources), _ObjFile(_text(sources.read()))
    document, library = importer.document, MaterialLibrary(importer, sources, Images(order))
    for name in file.libraries:
        if (found := importer.find(name.strip('"'), f"{sources.path.stem}.mtl")) is not None:
            importer.folders.append(f"{PureWindowsPath(found).parent.as_posix()}/")
            library.add(text := _text(sources.read(found)))
            if not text.strip():
                document.warn(f"it is drawn without {name}, which is empty.")
    counts, parts, smoothing, lines = np.reshape(file.faces, (-1, 4)).T
    corners, faces = np.reshape(file.corners, (-1, 3)), np.arange(len(counts)).repeat(counts)
    tables = [np.reshape(file.rows[key], (-1, width)) for key, width in _WIDTHS.items()]
    beyond = (corners < 0) | (corners >= [len(table) for table in tables])
    if (wrong := beyond[:, 0] | (corners[:, 0] == 0)).any():
        raise damaged(f"line {lines[faces[wrong][0]]} cannot be read: its face names a vertex that is not there")
    if beyond.any():
        document.warn(f"the face on line {lines[faces[beyond.any(axis=1)][0]]} names a UV or normal that is not there.")
        corners[beyond] = 0
    used = importer.triangles(tables[0][corners[:, 0], :3], counts.cumsum() - counts, counts).ravel()
    if not len(used):
        raise LoadError("it has no faces. Export it as polygons.")
    used = used[np.argsort(parts[faces[used]], kind="stable")]
    document.spend(len(used) * sum(_WIDTHS.values()))
    vertices, uvs, normals = (table[corners[used, kind]] for kind, table in enumerate(tables))
    if (lacking := ~np.nan_to_num(normals).any(axis=1)).any():
        normals[lacking] = _normals(vertices[:, :3], corners[used, 0], smoothing[faces[used]])[lacking]

    gltf, ends = document.gltf, np.searchsorted(parts[faces[used]], np.arange(len(file.parts) + 1))
    materials: dict[str, tuple[int, list[tuple[float, ...]]]] = {}
    nodes = {name: schema.GltfNode(name=name) for name in file.objects}
    for (name, material), part in zip(file.parts, map(slice, ends, ends[1:]), strict=True):
        if part.start == part.stop:
            continue
        if material not in materials:
            converted, tilings = library.convert(material)
            materials[material] = len(gltf.materials), tilings
            gltf.materials.append(converted)
        index, tilings = materials[material]
        columns = {"POSITION": vertices[part, :3], "NORMAL": normals[part]}
        for number, tiling in enumerate(tilings or [(1, 1, 0, 0)]):
            columns[f"TEXCOORD_{number}"] = (uvs[part] * tiling[:2] + tiling[2:]) * (1, -1) + (0, 1)
        if vertices[part, 3:].any() and not gltf.materials[index].pbr_metallic_roughness.base_color_texture:
            columns["COLOR_0"] = vertices[part, 3:]  # beside a texture they are masks for some engine's shader
        node = nodes.setdefault(name, schema.GltfNode(name=name))
        if node.mesh is None:
            node.mesh = len(gltf.meshes)
            gltf.meshes.append(schema.GltfMesh(primitives=[]))
        gltf.meshes[node.mesh].primitives.append(importer.primitive(columns, index))
    gltf.nodes = list(nodes.values())
    return build_scene(document, Images(order))


class _ObjFile:
    """The statements of an OBJ file, as flat arrays. Each of the `rows` starts with zeros, which stand for none."""

    def __init__(self, text: str) -> None:
        self.rows = {key: array("f", [0] * width) for key, width in _WIDTHS.items()}
        self.corners = array("q")
        """For each corner: its row of each kind."""
        self.faces = array("q")
        """For each face: its number of corners, its part, its smoothing group and its line."""
        self.parts: dict[tuple[str, str], int] = {}
        """Numbers the pairs of an object and a material."""
        self.objects: dict[str, None] = {}
        self.libraries: dict[str, None] = {}
        name, material, smoothing, groups = "defaultobject", "DefaultMaterial", 0, {"off": 0, "0": 0}
        for number, line in enumerate(text.split("\n"), 1):
            key, rest, *_ = *line.strip().split(None, 1), "", ""
            try:
                if key in _WIDTHS:
                    self._add_row(key, _words(rest.replace(",", ".")))
                elif key == "f":
                    self._add_corners(corners := _words(rest))
                    part = self.parts.setdefault((name, material), len(self.parts))
                    self.faces.extend((len(corners), part, smoothing, number))
            except (ValueError, OverflowError):
                raise damaged(f'line {number} cannot be read: "{line[:80]}"') from None
            if key in ("o", "g") and rest:
                self.objects[name := rest] = None
            elif key == "usemtl" and rest:
                material = rest
            elif key == "s" and rest:
                smoothing = groups.setdefault(rest.split()[0].lower(), len(groups))
            elif key == "mtllib" and rest:
                self.libraries |= dict.fromkeys(re.split(r'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', rest))
        limits.check(len(self.parts), limits.PRIMITIVES, "meshes")
        limits.check(len(self.objects), limits.NODES, "nodes")
        limits.check(len(self.libraries), limits.FILES, "files")

    def _add_row(self, key: str, words: list[str]) -> None:
        if key == "v":
            x, y, z, *color = map(float, words[:6])
            self.rows[key].extend((x, y, z, *(color if len(color) == 3 else (0, 0, 0))))
        else:  # C on Windows prints NaN as 1.#QNAN
            self.rows[key].extend(0 if "#" in word else float(word) for word in [*words, *"000"][: _WIDTHS[key]])

    def _add_corners(self, corners: list[str]) -> None:
        indices = [int(word or 0) for corner in corners for word in f"{corner}//".split("/")[:3]]
        if min(indices, default=0) < 0:  # counted back from here
            ends = [len(self.rows[key]) // width for key, width in _WIDTHS.items()]
            indices = [index + ends[place % 3] if index < 0 else index for place, index in enumerate(indices)]
        self.corners.extend(indices)


def _words(text: str) -> list[str]:
    return (_COMMENT.split(text)[0] if "#" in text else text).split()


def _normals(points: Array, vertices: Array, groups: Array) -> Array:
    """For each corner of each triangle. Faces are flat, but for those of one smoothing group that share a vertex."""
    flat, areas = (each.repeat(3, axis=0) for each in facing(points.reshape(-1, 3, 3)))
    first, which = distinct(np.c_[vertices, groups])
    sums = np.zeros((len(first), 3))
    np.add.at(sums, which, flat * areas[:, None])
    return np.where(groups[:, None] > 0, unit(sums)[which], flat)


def _text(data: bytes) -> str:
    """An OBJ or MTL file, in whatever encoding, with plain line ends. Continued lines are joined, and still counted."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    text = re.sub(r"\r\n?|[\0\f\v]", "\n", text)
    return re.sub(r"(?m)^(?:.*\\\n)+.*", lambda at: at[0].replace("\\\n", " ") + "\n" * at[0].count("\n"), text)
