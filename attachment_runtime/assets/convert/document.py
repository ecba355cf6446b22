"""A glTF file: its container, its buffers and its accessors, each checked before it is used."""

import base64
import json
import struct
from collections.abc import Sequence
from typing import Any, TypeVar, cast
from urllib.parse import unquote

import msgspec
import numpy as np

from ...geometry.arrays import Array
from .. import limits
from ..limits import LoadError
from ..sources import Sources
from .schema import Accessor, BufferView, Draco, Gltf, Header, Meshopt, Primitive, SparsePart

T = TypeVar("T")

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
_DRACO, _MESHOPT = "KHR_draco_mesh_compression", ("EXT_meshopt_compression", "KHR_meshopt_compression")
_SUPPORTED = ("KHR_materials_", "KHR_texture_transform", "KHR_mesh_quantization", "KHR_lights_", "EXT_texture_webp")
_REMEDIES = {"KHR_texture_basisu": "Export it with PNG or JPEG textures."}


def damaged(cause: str) -> LoadError:
    """The error to raise for a malformed file."""
    return LoadError(f"the file is damaged: {cause}. Copy or export it again.")


def pick(items: Sequence[T], index: int, what: str) -> T:
    """`items[index]` for an index that comes from the file, which is refused if it is out of range."""
    if not 0 <= index < len(items):
        raise damaged(f"it refers to {what} {index}, and has only {len(items)}")
    return items[index]


class Document:
    """A parsed glTF file, which reads and checks its binary data on demand."""

    def __init__(self, sources: Sources, empty: bool = False) -> None:
        """An `empty` one is for a reader of another format to fill."""
        self._sources = sources
        self._buffers: dict[int, memoryview] = {}
        self._accessors: dict[int, Array] = {}
        self._values = 0.0
        self._unpacked: dict[int, memoryview] = {}
        self.warnings: dict[str, None] = {}
        text, self._binary = (b"", b"") if empty else _split(sources.read())
        self.gltf = Gltf() if empty else _parse(text)
        for primitive in (each for mesh in self.gltf.meshes for each in mesh.primitives if _DRACO in each.extensions):
            self._unpack_draco(primitive)

    def add(self, rows: Array, normalized: bool = False) -> int:
        """Makes an accessor of numbers that are already decoded."""
        self.spend(rows.size)
        index, kind = len(self.gltf.accessors), cast(Any, "SCALAR" if rows.shape[1] == 1 else f"VEC{rows.shape[1]}")
        self.gltf.accessors.append(Accessor(component_type=5126, count=len(rows), type=kind))
        self._accessors[index] = _as_numbers(rows, normalized, index)
        return index

    def add_view(self, data: bytes) -> int:
        self._unpacked[len(self.gltf.buffer_views)] = memoryview(data)
        self.gltf.buffer_views.append(BufferView(buffer=0, byte_length=len(data)))
        return len(self.gltf.buffer_views) - 1

    def warn(self, sentence: str) -> None:
        """Note a fault that the model is loaded in spite of."""
        self.warnings[sentence] = None

    def spend(self, values: float) -> None:
        """Count numbers that are about to be put in memory, and refuse the file once they pass the limit."""
        self._values += values
        limits.check(self._values, limits.VALUES, "or more numbers of mesh and animation data")

    def read_uri(self, uri: str) -> bytes:
        if uri[:5].lower() == "data:":
            return base64.b64decode(uri.partition(",")[2])
        if "://" in uri:
            raise LoadError(f'it refers to "{uri[:200]}", which is not a file. Use a relative path.')
        if not uri:
            raise damaged("a buffer or image has an empty URI")
        self._sources.has(unquote(uri))  # so that a missing image is used once it is there
        return self._sources.read(unquote(uri))

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view, decompressed if need be."""
        view = pick(self.gltf.buffer_views, index, "buffer view")
        if packed := next(filter(None, map(view.extensions.get, _MESHOPT)), None):
            self._unpacked[index] = self._unpacked.get(index) or self._unpack_meshopt(msgspec.convert(packed, Meshopt))
        if index in self._unpacked:
            return self._unpacked[index]
        data = self._buffer(view.buffer)[view.byte_offset : view.byte_offset + view.byte_length]
        if len(data) < view.byte_length:
            raise damaged(f"buffer view {index} runs past the end of its buffer")
        return data

    def accessor(self, index: int, *widths: int) -> Array:
        """One row an element; integers stay integers unless they are marked as normalized. Read-only."""
        if index not in self._accessors:
            self._accessors[index] = self._read_accessor(index)
        rows = self._accessors[index]
        if rows.shape[1] not in widths:
            raise damaged(f"accessor {index} is a {self.gltf.accessors[index].type}, which does not fit its use")
        self.spend(rows.size)
        return rows

    def _unpack_meshopt(self, packed: Meshopt) -> memoryview:
        import meshopt

        self.spend(packed.count * packed.byte_stride / 4)
        data = bytes(self._buffer(packed.buffer)[packed.byte_offset : packed.byte_offset + packed.byte_length])
        try:
            rows = meshopt.decode_gltf_buffer(data, packed.count, packed.byte_stride, packed.mode, packed.filter)
        except (ValueError, RuntimeError) as error:
            raise damaged(f"its meshopt data cannot be unpacked ({error})") from None
        return memoryview(rows.tobytes())

    def _unpack_draco(self, primitive: Primitive) -> None:
        import DracoPy

        packed = msgspec.convert(primitive.extensions[_DRACO], Draco)
        try:
            mesh = DracoPy.decode(bytes(self.view(packed.buffer_view)))
        except (DracoPy.FileTypeException, ValueError) as error:
            raise damaged(f"its Draco data cannot be unpacked ({error})") from None
        for name in packed.attributes.keys() & primitive.attributes.keys():
            if (attribute := mesh.get_attribute_by_unique_id(packed.attributes[name])) is None:
                raise damaged(f"its Draco data lacks {name}")
            accessor, rows = pick(self.gltf.accessors, primitive.attributes[name], "accessor"), attribute["data"]
            # DracoPy widens 16-bit integers, and gives signed ones as floats, which it may have normalized already.
            if rows.dtype.kind != "f" or (accessor.normalized and 2 <= abs(rows).max(initial=0) < np.inf):
                rows = rows.astype(_TYPES[accessor.component_type])
            primitive.attributes[name] = self.add(rows, accessor.normalized)
        if isinstance(mesh, DracoPy.DracoMesh):
            primitive.indices, primitive.mode = self.add(mesh.faces.reshape(-1, 1)), 4

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = pick(self.gltf.buffers, index, "buffer")
            data = self._binary if buffer.uri is None else self.read_uri(buffer.uri)
            if len(data) < buffer.byte_length:
                name = f'"{buffer.uri}"' if buffer.uri and not buffer.uri.startswith("data:") else f"buffer {index}"
                raise damaged(f"{name} is cut short, with {len(data):,} of its {buffer.byte_length:,} bytes")
            self._buffers[index] = memoryview(data)
        return self._buffers[index]

    def _read_accessor(self, index: int) -> Array:
        accessor = pick(self.gltf.accessors, index, "accessor")
        kind, width = accessor.component_type, _WIDTHS[accessor.type]
        limits.check(accessor.count * width, limits.VALUES, f"numbers in accessor {index}")

        def read(part: Accessor | SparsePart, kind: int, count: int, width: int) -> Array:
            if (view := part.buffer_view) is None:
                return np.zeros((count, width), _TYPES[kind])
            data, size = self.view(view), np.dtype(_TYPES[kind]).itemsize
            stride = self.gltf.buffer_views[view].byte_stride or size * width
            if part.byte_offset + max(0, (count - 1) * stride + size * width) > len(data):
                raise damaged(f"accessor {index} runs past the end of its buffer view")
            return np.ndarray((count, width), _TYPES[kind], data, part.byte_offset, (stride, size))

        rows = read(accessor, kind, accessor.count, width)
        if sparse := accessor.sparse:
            at = read(sparse.indices, sparse.indices.component_type, sparse.count, 1)
            if at.max(initial=0) >= len(rows):
                raise damaged(f"sparse accessor {index} sets an element that it does not have")
            rows = rows.copy()
            rows[at[:, 0]] = read(sparse.values, kind, sparse.count, width)
        return _as_numbers(rows, accessor.normalized, index)


def _as_numbers(rows: Array, normalized: bool, index: int) -> Array:
    if rows.dtype.kind == "f":
        if not np.isfinite(rows).all():
            raise damaged(f"accessor {index} holds NaN or infinity")
    elif normalized:
        rows = np.maximum(rows / np.float32(np.iinfo(rows.dtype).max), -1)
    return rows


def _split(data: bytes) -> tuple[bytes, bytes]:
    """The JSON and the binary chunk."""
    if not data.startswith(b"glTF"):
        return data, b""
    if len(data) < 20:
        raise damaged("it is cut short inside its header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise LoadError(f"this is glTF version {version}. Export it as glTF 2.0.")
    if len(data) < length:
        raise damaged(f"it is cut short, with {len(data):,} of its {length:,} bytes")
    chunks: list[bytes] = []
    start = 12
    while start + 8 <= length and len(chunks) < 2:
        end = start + 8 + struct.unpack_from("<I", data, start)[0]
        if end > length:
            raise damaged("a chunk runs past the end of the file")
        chunks.append(data[start + 8 : end])
        start = end
    text, binary, *_ = *chunks, b"", b""
    return text.rstrip(b"\0"), binary


def _parse(data: bytes) -> Gltf:
    try:
        text = data.decode(json.detect_encoding(data))
        version = str(msgspec.json.decode(text, type=Header).asset.version)
        if not version.startswith("2"):
            raise LoadError(f"this is glTF version {version}. Export it as glTF 2.0.")
        gltf = msgspec.json.decode(text, type=Gltf, strict=False)
    except (ValueError, RecursionError) as error:
        raise LoadError(f"this is not valid glTF: {error}. Export it again.") from None
    # Instancing may be declared optional, but leaving it out would show the wrong thing.
    for name in gltf.extensions_required + [name for name in gltf.extensions_used if name.endswith("gpu_instancing")]:
        if not name.startswith((*_SUPPORTED, *_MESHOPT, _DRACO, "VRM")):
            remedy = _REMEDIES.get(name, "Export it without that extension.")
            raise LoadError(f"it needs the glTF extension {name}, which is not supported. {remedy}")
    limits.check(len(gltf.nodes), limits.NODES, "nodes")
    limits.check(len(gltf.animations), limits.ANIMATIONS, "animations")
    return gltf
