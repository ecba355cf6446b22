"""Poses and skins a glTF file straight from the specification, sharing no code with the library.

It works in glTF's own axes with column vectors, and gives results in Panda3D's axes with row vectors.
"""

import json
import struct
from pathlib import Path
from urllib.parse import unquote

import numpy as np

_Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], float)
_FORMATS = {5120: "b", 5121: "B", 5122: "h", 5123: "H", 5125: "I", 5126: "f"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Oracle:
    def __init__(self, path):
        path = Path(path)
        data = path.read_bytes()
        if data.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            self.json, self._buffers = json.loads(data[20:end]), [data[end + 8 :]]
        else:
            self.json = json.loads(data)
            self._buffers = [(path.parent / unquote(buffer["uri"])).read_bytes() for buffer in self.json["buffers"]]
        self._nodes = self.json["nodes"]
        self._parents = {child: at for at, node in enumerate(self._nodes) for child in node.get("children", [])}
        self._names = [node.get("name") or f"bone{at}" for at, node in enumerate(self._nodes)]
        clips = self.json.get("animations", [])
        self.animations = {clip.get("name") or f"anim{at}": clip for at, clip in enumerate(clips)}
        self.meshes = [name for name, node in zip(self._names, self._nodes, strict=True) if "mesh" in node]
        numbers = dict.fromkeys(joint for skin in self.json.get("skins", []) for joint in skin["joints"])
        self.joints = [self._names[at] for at in numbers]

    def pose(self, animation=None, frame=0):
        """{node name: world matrix} at a frame of 1/30 s, or at rest."""
        worlds = self._worlds(self._animated(animation, frame))
        return {name: (_Z_UP @ world @ _Z_UP.T).T for name, world in zip(self._names, worlds, strict=True)}

    def vertices(self, mesh=None, animation=None, frame=0, morphs=None, pose=None):
        """World positions of one mesh node's vertices, or of all of them.

        `morphs` is {target: weight}. `pose` takes joints by name from another file's pose(), as a garment does;
        a joint that it lacks stays at rest under its parent.
        """
        animated = self._animated(animation, frame)
        imposed = {name: _Z_UP.T @ world.T @ _Z_UP for name, world in (pose or {}).items() if name in self.joints}
        worlds, found = self._worlds(animated, imposed), []
        for at, node in enumerate(self._nodes):
            if "mesh" not in node or mesh not in (None, self._names[at]):
                continue
            source = self.json["meshes"][node["mesh"]]
            weights = dict(enumerate(animated.get((at, "weights"), node.get("weights", source.get("weights", [])))))
            for number, name in enumerate(source.get("extras", {}).get("targetNames", [])):
                weights[number] = (morphs or {}).get(name, weights.get(number, 0))
            for primitive in source["primitives"]:
                points = self._read(primitive["attributes"]["POSITION"])
                for number, target in enumerate(primitive.get("targets", [])):
                    points = points + weights.get(number, 0) * self._read(target["POSITION"])
                points = np.c_[points, np.ones(len(points))]
                matrices = self._skinning(node["skin"], primitive, worlds) if "skin" in node else worlds[at]
                found.append((_Z_UP @ matrices @ points[:, :, None])[:, :3, 0])
        return np.vstack(found)

    def _skinning(self, number, primitive, worlds):
        skin = self.json["skins"][number]
        matrices = np.array([worlds[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            matrices = matrices @ self._read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        joints, weights = (self._read(primitive["attributes"][name]) for name in ("JOINTS_0", "WEIGHTS_0"))
        weights = weights / weights.sum(axis=1, keepdims=True)
        return (matrices[joints.astype(int)] * weights[:, :, None, None]).sum(axis=1)

    def _worlds(self, animated, imposed=()):
        worlds = {}

        def world(at):
            if self._names[at] in imposed:
                return imposed[self._names[at]]
            if at not in worlds:
                above = world(self._parents[at]) if at in self._parents else np.eye(4)
                worlds[at] = above @ self._local(at, animated)
            return worlds[at]

        return [world(at) for at in range(len(self._nodes))]

    def _local(self, at, animated):
        node = self._nodes[at]
        if "matrix" in node:
            return np.array(node["matrix"], float).reshape(4, 4).T
        defaults = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
        move, turn, scale = (animated.get((at, key), node.get(key, value)) for key, value in defaults.items())
        x, y, z, w = np.array(turn) / np.linalg.norm(turn)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        local = np.eye(4)
        local[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) @ np.diag(scale)
        local[:3, 3] = move
        return local

    def _animated(self, animation, frame):
        values, time = {}, frame / 30
        for channel in self.animations[animation]["channels"] if animation else []:
            sampler, path = self.animations[animation]["samplers"][channel["sampler"]], channel["target"]["path"]
            times, kind = self._read(sampler["input"])[:, 0], sampler.get("interpolation", "LINEAR")
            keys = self._read(sampler["output"]).reshape(len(times), 3 if kind == "CUBICSPLINE" else 1, -1)
            at = max(0, int((times <= time + 1e-5).sum()) - 1)
            value = a = keys[at, keys.shape[1] // 2]
            if kind != "STEP" and times[0] < time and at + 1 < len(times):
                b, span = keys[at + 1, keys.shape[1] // 2], times[at + 1] - times[at]
                t = (time - times[at]) / span
                if kind == "CUBICSPLINE":
                    value = (2 * t**3 - 3 * t**2 + 1) * a + (t**3 - 2 * t**2 + t) * span * keys[at, 2]
                    value = value + (3 * t**2 - 2 * t**3) * b + (t**3 - t**2) * span * keys[at + 1, 0]
                elif path == "rotation":
                    b = -b if a @ b < 0 else b
                    angle = np.arccos(min(1, a @ b))
                    value = np.sin((1 - t) * angle) * a + np.sin(t * angle) * b if angle > 1e-6 else a + t * (b - a)
                else:
                    value = a + t * (b - a)
            values[channel["target"]["node"], path] = value
        return values

    def _read(self, number):
        accessor = self.json["accessors"][number]
        view = self.json["bufferViews"][accessor["bufferView"]]
        code = _FORMATS[accessor["componentType"]]
        row = struct.Struct(f"<{_WIDTHS[accessor['type']]}{code}")
        start, stride = view.get("byteOffset", 0) + accessor.get("byteOffset", 0), view.get("byteStride", row.size)
        data = self._buffers[view["buffer"]]
        rows = np.array([row.unpack_from(data, start + at * stride) for at in range(accessor["count"])], float)
        return rows / np.iinfo(code).max if accessor.get("normalized") else rows


def drawn_vertices(model, relative_to=None):
    """World positions of the vertices that Panda3D would draw under a NodePath, skinned and morphed."""
    from panda3d.core import GeomVertexReader, Thread

    found = []
    top = model.get_top()
    for character in [top, *top.find_all_matches("**/+Character")]:
        if hasattr(character.node(), "force_update"):
            character.node().force_update()
    for path in dict.fromkeys([model, *model.find_all_matches("**/+GeomNode")]):
        if path.node().is_geom_node() and not path.is_hidden():
            world = np.array((path.get_net_transform() if relative_to is None else path.get_transform(relative_to)).mat)
            for geom in path.node().get_geoms():
                data = geom.get_vertex_data().animate_vertices(True, Thread.get_current_thread())
                reader = GeomVertexReader(data, "vertex")
                points = np.array([(*reader.get_data3(), 1) for _ in range(data.get_num_rows())])
                found.append((points.reshape(-1, 4) @ world)[:, :3])
    return np.vstack(found) if found else np.empty((0, 3))


def distance(a, b):
    """The furthest that a point of either set is from the other set: zero for one shape in any vertex order."""
    a, b = np.unique(a, axis=0), np.unique(b, axis=0)

    def furthest(points, others):
        squares = (others**2).sum(axis=1)
        return max(
            ((squares - 2 * block @ others.T).min(axis=1) + (block**2).sum(axis=1)).max()
            for block in np.array_split(points, len(points) // 256 + 1)
        )

    return float(np.sqrt(max(furthest(a, b), furthest(b, a), 0)))
