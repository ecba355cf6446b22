"""Reads OBJ and FBX with Assimp into a glTF document, so that every check and rule of glTF holds for them too.

Assimp is shown a copy that names no other file. Textures come through `Sources`.
"""

import base64
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path, PureWindowsPath
from typing import Any

import assimp_py as assimp
import numpy as np
from panda3d.core import PandaNode

from ...geometry.arrays import distinct
from .. import limits
from ..conventions import MISSING_TAG
from ..limits import LoadError
from ..order import ConversionOrder
from ..sources import Sources
from . import schema
from .document import Document, damaged
from .images import Images
from .obj import read_obj
from .scene import build_scene

_STEPS = (
    assimp.Process_Triangulate
    | assimp.Process_SortByPType
    | assimp.Process_GlobalScale
    | assimp.Process_TransformUVCoords
    | assimp.Process_FlipUVs
)
_TO_GLTF = "In Blender, import it and export it as glTF. Or convert it with FBX2glTF."
_SKIN = re.compile(rb'\0\x01DeformerS\x04\0\0\0Skin|"Deformer::[^"\n]*",\s*"Skin"')
_EMBEDDED = re.compile(rb"\x10RelativeFilenameS(..\0\0)([^\0]{1,1024}.{0,24}?)\x07ContentR(.{4})", re.DOTALL)
_EMBEDDED_AS_TEXT = re.compile(rb'RelativeFilename: "([^"\n]+)"\s*Content: ,\s*((?:"[^"]*"[\s,]*)+)')
_GEOMETRY = re.compile(r"^[ \t]*((?:v[tn]?|[fogs]|usemtl)[ \t].*)", re.MULTILINE)
_PIVOT = "_$AssimpFbx$_"


def read_rigid(order: ConversionOrder, sources: Sources) -> PandaNode:
    """Convert an OBJ or FBX file that has no skin. The result's MISSING_TAG lists the files that were not found."""
    if sources.path.suffix.lower() == ".obj":
        return read_obj(order, sources)
    reader = _AssimpReader(sources)
    root = build_scene(reader.document, Images(order))
    if reader.missing:
        root.set_tag(MISSING_TAG, "\n".join(reader.missing))
    return root


class _AssimpReader:
    """Fills a glTF `document` from what Assimp reads."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self.document = sources, Document(sources, empty=True)
        self._gltf = self.document.gltf
        self.missing: dict[str, None] = {}
        self._folders = [""]
        """Those that texture paths may start from."""
        self._embedded: dict[str, bytes] = {}
        self._textures: dict[str, int | None] = {}
        self._meshes: dict[tuple[int, ...], int] = {}
        files = self._fbx() if sources.path.suffix.lower() == ".fbx" else self._obj()
        # On Windows, Assimp opens only ASCII paths, and the temporary folder's has the user's name in it.
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for name, data in files.items():
                Path(name).write_bytes(data)
            try:
                self._scene = assimp.import_file(next(iter(files)), _STEPS)
            except (RuntimeError, ValueError) as error:
                raise LoadError(f"it cannot be read ({str(error)[:300]}). {_TO_GLTF}") from None
        limits.check(len(self._scene.meshes), limits.PRIMITIVES, "meshes")
        used = {mesh.material_index for mesh in self._scene.meshes}
        self._gltf.materials = [
            self._material(each if n in used else {}) for n, each in enumerate(self._scene.materials)
        ]
        root = self._scene.root_node
        tops = [self._node(child, np.array(root.transformation), 0) for child in root.children]
        self._gltf.scenes = [schema.GltfScene(nodes=tops)]
        if not self._meshes:
            raise LoadError(f"it has no faces, and animations are read only from glTF. {_TO_GLTF}")

    def _fbx(self) -> dict[str, bytes]:
        data = self._sources.read().removeprefix(b"\xef\xbb\xbf")
        if not data.startswith(b"Kaydara FBX Binary") and b"FBXHeaderExtension" not in data[:4096]:
            raise damaged("it does not start as an FBX file does")
        if _SKIN.search(data):
            raise LoadError(f"this FBX file has a skin, and only rigid ones can be read. {_TO_GLTF}")
        for name, image in _embedded_images(data):
            self.document.spend(len(image) / 4)
            if image:
                self._embedded[name.decode(errors="replace")] = image
        return {"model.fbx": data}

    def _obj(self) -> dict[str, bytes]:
        text, materials = _lines(self._sources.read()), []
        for line in dict.fromkeys(re.findall(r"(?m)^[ \t]*mtllib[ \t]+(.*\S)", text)):
            for name in re.split(r"(?i)(?<=\.mtl)\s+", line):
                renamed = f"{self._sources.path.stem}.mtl"
                if (found := self._find(name.strip('"'), renamed)) is not None:
                    self._folders.append(f"{PureWindowsPath(found).parent.as_posix()}/")
                    materials.append(_lines(self._sources.read(found)))
                    if not materials[-1].strip():
                        self.missing[name] = None
        lines = ["mtllib model.mtl", *(line.replace("\\", "/") for line in _GEOMETRY.findall(text)), ""]
        library = "\n".join(["# Assimp refuses an empty file.", *materials, ""])
        return {"model.obj": "\n".join(lines).encode(), "model.mtl": library.encode()}

    def _find(self, reference: str, *others: str) -> str | None:
        """These formats often hold paths on the artist's machine, so it also looks where downloads keep such files."""
        *above, name = re.split(r"[\\/]+", reference)
        near = [f"{up}{folder}/{name}" for up in ("", "../") for folder in (".", *above[-1:], "textures")]
        for place in dict.fromkeys([*(folder + reference for folder in self._folders), *near, *others]):
            if self._sources.has(place):
                return place
        self.missing[name] = None
        return None

    def _node(self, node: Any, above: Any, depth: int) -> int:
        matrix = above @ np.array(node.transformation)
        while _PIVOT in node.name and len(node.children) == 1:  # a node for each step of an FBX transform
            (node,) = node.children
            matrix = matrix @ np.array(node.transformation)
        limits.check(depth, limits.DEPTH, "levels of nodes or more")
        limits.check(len(self._gltf.nodes) + 1, limits.NODES, "nodes or more")
        children = [self._node(child, np.eye(4), depth + 1) for child in node.children]
        mesh = self._mesh(tuple(node.mesh_indices or ()))
        self._gltf.nodes.append(
            schema.GltfNode(name=node.name, matrix=matrix.T.ravel().tolist(), children=children, mesh=mesh)
        )
        return len(self._gltf.nodes) - 1

    def _mesh(self, numbers: tuple[int, ...]) -> int | None:
        parts = [part for number in numbers if (part := self._scene.meshes[number]).num_indices == 3 * part.num_faces]
        if parts and numbers not in self._meshes:
            self._meshes[numbers] = len(self._gltf.meshes)
            self._gltf.meshes.append(schema.GltfMesh(primitives=list(map(self._primitive, parts))))
        return self._meshes.get(numbers)

    def _primitive(self, part: Any) -> schema.Primitive:
        columns = {"POSITION": part.vertices, "NORMAL": part.normals}
        if part.texcoords:
            columns["TEXCOORD_0"] = np.reshape(part.texcoords[0], (part.num_vertices, -1))[:, :2]
        if part.colors and not self._gltf.materials[part.material_index].pbr_metallic_roughness.base_color_texture:
            columns["COLOR_0"] = part.colors[0]  # beside a texture they are masks for some engine's shader
        if not np.isfinite(part.vertices).all():
            raise damaged("a vertex is at NaN or infinity")
        arrays = {
            name: np.nan_to_num(np.reshape(rows, (part.num_vertices, -1)), posinf=0, neginf=0)
            for name, rows in columns.items()
            if (rows is not None and np.any(rows)) or name == "POSITION"
        }
        # Assimp's own welding would join a vertex at NaN to any other, and say nothing.
        first, which = distinct(np.hstack(list(arrays.values())))
        kept = np.sort(first)
        attributes = {name: self.document.add(rows[kept]) for name, rows in arrays.items()}
        corners = np.searchsorted(kept, first)[which[np.array(part.indices)]]
        indices = self.document.add(corners.astype(np.uint32).reshape(-1, 1))
        return schema.Primitive(attributes=attributes, indices=indices, material=part.material_index)

    def _material(self, source: dict[str, Any]) -> schema.Material:
        maps = {kind: names[0] for kind, names in source.get("TEXTURES", {}).items()}
        if re.search(r"(?i)norm|nrm|_n\.", bump := maps.get(assimp.TextureType_HEIGHT, "")):  # OBJ has one key for both
            maps.setdefault(assimp.TextureType_NORMALS, bump)
        kinds = assimp.TextureType_DIFFUSE, assimp.TextureType_NORMALS, assimp.TextureType_EMISSIVE
        color, normal, glow = (self._texture(maps[kind]) if kind in maps else None for kind in kinds)
        plain = color or source.get("NAME") == "DefaultMaterial"
        red, green, blue = (1, 1, 1) if plain else source.get("COLOR_DIFFUSE", (1, 1, 1))[:3]
        opacity = source.get("OPACITY") or 1.0  # some exporters write 0 for opaque
        roughness = max(0.3, 1 - max(source.get("SHININESS", 0), 0) ** 0.5 / 30)
        return schema.Material(
            name=source.get("NAME"),
            pbr_metallic_roughness=schema.MetallicRoughness(
                base_color_factor=(red, green, blue, opacity),
                base_color_texture=color,
                metallic_factor=0,
                roughness_factor=roughness,
            ),
            normal_texture=normal,
            emissive_texture=glow,
            emissive_factor=(1, 1, 1) if glow else tuple(source.get("COLOR_EMISSIVE", (0, 0, 0))[:3]),
            alpha_mode="BLEND" if opacity < 1 else "MASK" if assimp.TextureType_OPACITY in maps else "OPAQUE",
        )

    def _texture(self, reference: str) -> schema.TextureUse | None:
        if reference not in self._textures:
            self._textures[reference] = None
            found = None if reference in self._embedded else self._find(reference.strip('"'))
            if data := self._embedded.get(reference) if found is None else self._sources.read(found):
                self._textures[reference] = index = len(self._gltf.textures)
                view = self.document.add_view(data)
                self._gltf.images.append(schema.Image(name=PureWindowsPath(reference).name, buffer_view=view))
                self._gltf.textures.append(schema.Texture(source=index))
        known = self._textures[reference]
        return None if known is None else schema.TextureUse(index=known)


def _embedded_images(fbx: bytes) -> Iterator[tuple[bytes, bytes]]:
    """By path. Assimp's binding does not hand them over."""
    for found in _EMBEDDED.finditer(fbx):
        length, size = (int.from_bytes(found[group], "little") for group in (1, 3))
        yield found[2][:length], fbx[found.end() : found.end() + size]
    for found in _EMBEDDED_AS_TEXT.finditer(fbx):
        yield found[1], base64.b64decode(found[2])


def _lines(data: bytes) -> str:
    """The text of an OBJ or MTL file, in whatever encoding, with plain line ends and its continued lines joined."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return re.sub(r"\r\n?|[\0\f\v]", "\n", text).replace("\\\n", " ")
