"""Writes named meshes, empties, a skin and animations as binary glTF, turning Panda3D's axes into glTF's."""

import json
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import Mat4, TransformState

from .mesh import Array, Mesh, Vector, matrix
from .palette import BRASS, ORANGE, SILVER, STEEL, WHITE, Color

Pose = Mapping[str, TransformState]
Morph = Callable[[Mesh], Array]  # How far each corner moves.

Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], dtype=float)
COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
ELEMENT_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTICES, INDICES = 34962, 34963

# These have no base colour: the vertices have it.
MATERIALS: dict[str, dict[str, Any]] = {
    "palette": {},
    "paint": {},
    "glass": {"alphaMode": "BLEND"},
    "flame": {"alphaMode": "BLEND", "doubleSided": True, "emissiveFactor": [1.0, 0.55, 0.15]},
    "glow": {"emissiveFactor": [1.0, 0.95, 0.8]},
}
UNPAINTED = BRASS, ORANGE, SILVER, STEEL, WHITE
TILE = 0.3  # The metres after which a pattern repeats.


class Model:
    """One file's scene. Positions are in the model's space, whatever the parent; names are unique."""

    def __init__(self, **meshes: Mesh) -> None:
        self._json: dict[str, list[Any]] = {"nodes": [], "scenes": [{"nodes": []}]}
        self._data = bytearray()
        self._nodes: dict[str, int] = {}
        self._rest: dict[str, Array] = {}
        self._joints: list[str] = []
        self._materials = dict(MATERIALS)
        for name, mesh in meshes.items():
            self.mesh(name, mesh)

    def empty(self, name: str, pos: Vector = (0, 0, 0), hpr: Vector = (0, 0, 0), parent: str | None = None) -> "Model":
        """A named node, for use as a socket. Its parent may be a joint."""
        if name in self._nodes:
            raise ValueError(f'The model already has a node called "{name}".')
        self._rest[name] = matrix(pos, hpr)
        local = self._rest[name] @ np.linalg.inv(self._rest[parent]) if parent else self._rest[name]
        node: dict[str, Any] = {"name": name}
        if not np.allclose(local, np.eye(4)):
            translation, rotation = _placement(TransformState.make_mat(Mat4(*local.ravel())))
            node |= {"translation": _rounded(translation).tolist(), "rotation": _rounded(rotation, 7).tolist()}
        self._nodes[name] = self._append("nodes", node)
        siblings = self._node(parent).setdefault("children", []) if parent else self._json["scenes"][0]["nodes"]
        siblings.append(self._nodes[name])
        return self

    def joint(self, name: str, pos: Vector = (0, 0, 0), hpr: Vector = (0, 0, 0), parent: str | None = None) -> "Model":
        """A joint of the model's one skeleton. Add joints, parents first, before the meshes bound to them."""
        if not self._joints:
            self.empty("Armature")
        self._joints.append(name)
        return self.empty(name, pos, hpr, parent or "Armature")

    def mesh(
        self,
        name: str,
        mesh: Mesh,
        material: str = "palette",
        parent: str | None = None,
        morphs: Mapping[str, Morph] = {},
        cloth: Color | None = None,
    ) -> "Model":
        """A named mesh, skinned if it is bound to joints. Under "paint", only its main surfaces get that material.

        The shades of the colour `cloth` get a material of that name and colour, which a dye then replaces.
        """
        pieces = {material: mesh}
        if material == "paint":
            bright = mesh.colors[:, :3] @ (0.21, 0.72, 0.07) > 0.08
            main = bright & ~(mesh.colors[:, None] == np.array(UNPAINTED)).all(axis=2).any(axis=1)
            pieces = {"paint": mesh.only(main), "palette": mesh.only(~main)}
        if cloth:
            shades = mesh.colors[:, :3] / cloth[:3]
            main = np.ptp(shades, axis=1) < 0.001
            grey = replace(mesh, colors=np.column_stack([shades.clip(0, 1), mesh.colors[:, 3]]))
            pieces = {"cloth": grey.only(main), material: mesh.only(~main)}
            self._materials["cloth"] = {
                "pbrMetallicRoughness": {"baseColorFactor": _rounded([np.array(cloth)])[0].tolist()}
            }
        primitives = [self._primitive(name, piece, kind, morphs) for kind, piece in pieces.items() if piece.triangles]
        self.empty(name, parent="Armature" if mesh.weights else parent)
        extras = {"extras": {"targetNames": list(morphs)}} if morphs else {}
        self._node(name)["mesh"] = self._append("meshes", {"name": name, "primitives": primitives} | extras)
        if mesh.weights:
            self._node(name)["skin"] = 0
        return self

    def animation(self, name: str, frames: Sequence[Pose], fps: float = 30) -> "Model":
        """Evenly spaced poses, each giving the same joints their transforms relative to their parents."""
        times = self._accessor((np.arange(len(frames)) / fps).astype(np.float32).reshape(-1, 1), key="TIME")
        samplers: list[dict[str, int]] = []
        channels = []
        for joint in frames[0]:
            placements = [_placement(frame[joint]) for frame in frames]
            translations, rotations = (np.array(track) for track in zip(*placements, strict=True))
            for index in range(1, len(frames)):  # Keep to the short way round.
                rotations[index] *= np.copysign(1, rotations[index] @ rotations[index - 1])
            for path, values in (("translation", translations), ("rotation", rotations)):
                channels.append({"sampler": len(samplers), "target": {"node": self._nodes[joint], "path": path}})
                samplers.append({"input": times, "output": self._accessor(_rounded(values, 5).astype(np.float32))})
        self._append("animations", {"name": name, "samplers": samplers, "channels": channels})
        return self

    def __bytes__(self) -> bytes:
        if self._joints and "skins" not in self._json:
            binds = [_y_up(np.linalg.inv(self._rest[joint])).ravel() for joint in self._joints]
            skin = {"name": "Armature", "joints": [self._nodes[joint] for joint in self._joints]}
            self._append("skins", skin | {"inverseBindMatrices": self._accessor(_rounded(binds).astype(np.float32))})
        header = {"asset": {"version": "2.0", "generator": "attachment-runtime"}, "scene": 0}
        document = header | self._json | {"buffers": [{"byteLength": len(self._data)}]}
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self._data), b"BIN")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self._data)) + chunks + self._data

    def _node(self, name: str) -> dict[str, Any]:
        node: dict[str, Any] = self._json["nodes"][self._nodes[name]]
        return node

    def _append(self, table: str, entry: Mapping[str, Any]) -> int:
        self._json.setdefault(table, []).append(entry)
        return len(self._json[table]) - 1

    def _primitive(self, name: str, mesh: Mesh, material: str, morphs: Mapping[str, Morph]) -> dict[str, Any]:
        columns: dict[str, NDArray[Any]] = {
            "POSITION": _rounded(mesh.points @ Z_UP_TO_Y_UP[:3, :3], 5).astype(np.float32),
            "NORMAL": _rounded(mesh.normals @ Z_UP_TO_Y_UP[:3, :3], 4).astype(np.float32),
            "COLOR_0": np.round(mesh.colors * 255).astype(np.uint8),
            **self._skin_columns(name, mesh),
        }
        if material == "paint":  # Projected along the axis that each face looks along most.
            across = (np.abs(mesh.normals).argmax(axis=1)[:, None] + (1, 2)) % 3
            columns["TEXCOORD_0"] = _rounded(np.take_along_axis(mesh.points, across, 1) / TILE, 4).astype(np.float32)
        _, first, corners = np.unique(np.hstack([*columns.values()]), axis=0, return_index=True, return_inverse=True)
        moves = (_rounded(morph(mesh)[first] @ Z_UP_TO_Y_UP[:3, :3], 5).astype(np.float32) for morph in morphs.values())
        targets = [{"POSITION": self._accessor(rows, VERTICES, "POSITION")} for rows in moves]
        return ({"targets": targets} if targets else {}) | {
            "attributes": {key: self._accessor(rows[first], VERTICES, key) for key, rows in columns.items()},
            "indices": self._accessor(corners.reshape(-1, 1).astype("u2" if len(first) < 65535 else "u4"), INDICES),
            "material": self._material(material),
        }

    def _material(self, name: str) -> int:
        entry = {"name": name, **self._materials[name]}
        known = self._json.get("materials", [])
        return known.index(entry) if entry in known else self._append("materials", entry)

    def _skin_columns(self, name: str, mesh: Mesh) -> dict[str, NDArray[Any]]:
        if not mesh.weights:
            return {}
        if len(mesh.weights) != len(mesh.points):
            raise ValueError(f'Only some pieces of "{name}" are bound to joints.')
        joints, weights = np.zeros((len(mesh.points), 4), np.uint8), np.zeros((len(mesh.points), 4))
        for corner, mix in enumerate(mesh.weights):
            strongest = sorted((joint for joint in mix if mix[joint] > 0.01), key=lambda joint: -mix[joint])[:4]
            joints[corner, : len(strongest)] = [self._joints.index(joint) for joint in strongest]
            weights[corner, : len(strongest)] = [mix[joint] for joint in strongest]
        weights = np.round(weights / weights.sum(axis=1, keepdims=True) * 256) / 256  # Exact in 32 bits.
        weights[:, 0] += 1 - weights.sum(axis=1)
        return {"JOINTS_0": joints, "WEIGHTS_0": weights.astype(np.float32)}

    def _accessor(self, rows: NDArray[Any], target: int | None = None, key: str = "") -> int:
        view = {"buffer": 0, "byteOffset": len(self._data), "byteLength": rows.nbytes}
        self._data += rows.tobytes() + bytes(-rows.nbytes % 4)
        accessor: dict[str, Any] = {
            "bufferView": self._append("bufferViews", view | ({"target": target} if target else {})),
            "componentType": COMPONENT_TYPES[rows.dtype.name],
            "count": len(rows),
            "type": ELEMENT_TYPES[rows.shape[1]],
        }
        if key in ("POSITION", "TIME"):
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        if key == "COLOR_0":
            accessor["normalized"] = True
        return self._append("accessors", accessor)


def _rounded(values: Array | Sequence[Array], digits: int = 6) -> Array:
    """Drops the last bits, and the sign of zero, in which machines differ."""
    return np.round(np.array(values) + 1e-9, digits) + 0.0


def _y_up(transform: NDArray[Any]) -> Array:
    return np.array(Z_UP_TO_Y_UP.T @ transform @ Z_UP_TO_Y_UP)


def _placement(transform: TransformState) -> tuple[Array, Array]:
    """The translation and the rotation, as glTF writes them."""
    x, y, z = transform.get_pos()
    w, i, j, k = transform.get_norm_quat()
    return np.array([x, z, -y]), np.array([i, k, -j, w])
