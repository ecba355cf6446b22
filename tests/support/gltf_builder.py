"""Writes small, real glTF files for tests. Everything is given in Panda3D's axes: +Y forward, +Z up."""

import io
import json
import struct
from pathlib import Path

import numpy as np
from panda3d.core import LQuaterniond, LVecBase3d

RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)
_TO_GLTF = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], float)
_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def _y_up(vectors):
    return np.asarray(vectors, float) @ _TO_GLTF[:3, :3]


def _quaternion(hpr):
    quaternion = LQuaterniond()
    quaternion.set_hpr(LVecBase3d(*hpr))
    return quaternion


def _rotation(hpr):
    w, *xyz = _quaternion(hpr)
    return [*_y_up(xyz).tolist(), w]


def _scale(scale):
    return np.broadcast_to(np.asarray(scale, float), 3)[[0, 2, 1]].tolist()


def matrix(pos=(0, 0, 0), hpr=(0, 0, 0), scale=1):
    """A 4x4 transform for row vectors."""
    result = np.eye(4)
    result[:3, :3] = [_quaternion(hpr).xform(LVecBase3d(*axis)) for axis in np.eye(3) * scale]
    result[3, :3] = pos
    return result


def png(color=WHITE, size=(4, 4)):
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGBA" if len(color) == 4 else "RGB", size, tuple(round(255 * c) for c in color)).save(file, "PNG")
    return file.getvalue()


class Gltf:
    """Nodes are named, and refer to each other by name. Each method returns the builder."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.binary = bytearray()
        self.index = {}
        self.world = {}
        self._skin = None

    def node(self, name, parent=None, pos=(0, 0, 0), hpr=(0, 0, 0), scale=1, **fields):
        """An empty. `fields` go into the glTF node as they are."""
        node = {"name": name, "translation": _y_up(pos).tolist(), "rotation": _rotation(hpr), "scale": _scale(scale)}
        index = self.index[name] = self.add("nodes", {**node, **fields})
        self.world[name] = matrix(pos, hpr, scale) @ self.world.get(parent, np.eye(4))
        if parent is None:
            self.json["scenes"][0]["nodes"].append(index)
        else:
            self.json["nodes"][self.index[parent]].setdefault("children", []).append(index)
        return self

    def rig(self, joints, armature="Armature", bind=None, **transform):
        """`joints` is {name: (parent or None, pos[, hpr[, scale]])}; `transform` places the armature above them."""
        self.node(armature, **transform)
        for name, (parent, *rest) in joints.items():
            self.node(name, parent or armature, *rest)
        return self.skin(list(joints), bind)

    def skin(self, joints, bind=None):
        """The skin of later boxes. A joint is bound where it rests, unless `bind` has its world matrix()."""
        binds = [(bind or {}).get(name, self.world[name]) for name in joints]
        inverses = [(_TO_GLTF.T @ np.linalg.inv(world) @ _TO_GLTF).ravel() for world in binds]
        skin = {"joints": [self.index[name] for name in joints], "inverseBindMatrices": self.accessor(inverses)}
        self._skin = self.add("skins", skin), list(joints)
        return self

    def box(self, name, size=1, color=WHITE, at=(0, 0, 0), weights=None, morphs=None, texture=None, **node):
        """A box of 24 vertices centred on `at`, in a node that takes `parent`, `pos`, `hpr` and `scale`.

        `weights` skins it, and `at` is then in world space: a joint's name, {joint: weight}, or a function from
        a vertex to either. `morphs` is {name: offset}. `texture` is an image's bytes, or a URI.
        """
        points, normals = [], []
        for axis in range(3):
            for sign in (1, -1):
                normal, u, v = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
                points += [normal - u - v, normal + u - v, normal + u + v, normal - u + v]
                normals += [normal] * 4
        points = np.array(points) * size / 2 + at
        attributes = {
            "POSITION": self.accessor(_y_up(points)),
            "NORMAL": self.accessor(_y_up(normals)),
            "TEXCOORD_0": self.accessor([(0, 1), (1, 1), (1, 0), (0, 0)] * 6),
        }
        corners = [[4 * face + corner] for face in range(6) for corner in (0, 1, 2, 0, 2, 3)]
        primitive = {"attributes": attributes, "indices": self.accessor(corners, "uint16")}
        primitive["material"] = self._material(color, texture)
        mesh = {"name": f"{name}Mesh", "primitives": [primitive]}
        if weights is not None:
            node["skin"], joints = self._skin
            numbers, shares = np.zeros((24, 4)), np.zeros((24, 4))
            for row, point in enumerate(points):
                mix = weights(point) if callable(weights) else weights
                for column, (joint, share) in enumerate(({mix: 1} if isinstance(mix, str) else mix).items()):
                    numbers[row, column], shares[row, column] = joints.index(joint), share
            attributes |= {"JOINTS_0": self.accessor(numbers, "uint16"), "WEIGHTS_0": self.accessor(shares)}
        if morphs:
            primitive["targets"] = [{"POSITION": self.accessor(_y_up([offset] * 24))} for offset in morphs.values()]
            mesh |= {"weights": [0] * len(morphs), "extras": {"targetNames": list(morphs)}}
        return self.node(name, mesh=self.add("meshes", mesh), **node)

    def square(self, name, material, **node):
        """An upright square of side 2 that faces -Y, with a glTF `material`. `weights` is one joint's name."""
        self.box(name, 2, **node)
        primitive = self.json["meshes"][-1]["primitives"][0]
        primitive["attributes"] |= {
            "POSITION": self.accessor([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)] * 6),
            "NORMAL": self.accessor([(0, 0, 1)] * 24),
        }
        primitive["indices"] = self.accessor([[0], [1], [2], [0], [2], [3]], "uint16")
        self.json["materials"][-1] = material
        return self

    def texture(self, data):
        """Adds an image, and returns what a material's slot holds to use it."""
        source = self.add("images", {"bufferView": self.view(data), "mimeType": "image/png"})
        return {"index": self.add("textures", {"source": source})}

    def animation(self, name, tracks, seconds=1.0, interpolation="LINEAR", start=0.0):
        """`tracks` is {node: {"pos" | "hpr" | "scale" | "weights": values}}, spread evenly over `seconds`."""
        paths = {"pos": "translation", "hpr": "rotation", "scale": "scale", "weights": "weights"}
        convert = {"pos": _y_up, "hpr": _rotation, "scale": _scale, "weights": np.atleast_1d}
        clip = {"name": name, "samplers": [], "channels": []}
        for node, properties in tracks.items():
            for key, values in properties.items():
                rows = np.array([convert[key](value) for value in values])
                clip["channels"].append(
                    {"sampler": len(clip["samplers"]), "target": {"node": self.index[node], "path": paths[key]}}
                )
                clip["samplers"].append(
                    {
                        "input": self.accessor(np.linspace(start, start + seconds, len(values))[:, None]),
                        "output": self.accessor(rows.reshape(-1, 1) if key == "weights" else rows),
                        "interpolation": interpolation,
                    }
                )
        self.add("animations", clip)
        return self

    def glb(self):
        text = json.dumps(self._document({})).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self.binary))]
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks if data)
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body

    def write(self, path, buffer_uri=None):
        """A .glb, or a .gltf with a .bin beside it. Returns the path."""
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".gltf":
            path.with_suffix(".bin").write_bytes(self.binary)
            path.write_text(json.dumps(self._document({"uri": buffer_uri or f"{path.stem}.bin"}), indent=1))
        else:
            path.write_bytes(self.glb())
        return path

    def add(self, kind, item):
        """Appends to one of the document's lists, and returns the index."""
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data):
        index = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
        self.binary += data + bytes(-len(data) % 4)
        return index

    def accessor(self, rows, dtype="float32"):
        rows = np.asarray(rows).astype(dtype)
        accessor = {"bufferView": self.view(rows.tobytes()), "componentType": _COMPONENTS[dtype], "count": len(rows)}
        accessor |= {"type": _TYPES[rows.shape[1]], "min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        return self.add("accessors", accessor)

    def _material(self, color, texture):
        surface = {"baseColorFactor": [*color, 1][:4], "metallicFactor": 0}
        if texture is not None:
            image = {"uri": texture} if isinstance(texture, str) else {"bufferView": self.view(texture)}
            source = self.add("images", {**image, "mimeType": "image/png"})
            surface["baseColorTexture"] = {"index": self.add("textures", {"source": source})}
        mode = "BLEND" if len(color) == 4 and color[3] < 1 else "OPAQUE"
        return self.add("materials", {"pbrMetallicRoughness": surface, "alphaMode": mode})

    def _document(self, buffer):
        return {**self.json, "buffers": [{**buffer, "byteLength": len(self.binary)}]} if self.binary else self.json
