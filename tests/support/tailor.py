"""Bodies, and garments that are cut from their surfaces."""

from dataclasses import dataclass, replace

import numpy as np

from tests.support.gltf_builder import Gltf
from tests.support.gltf_oracle import Oracle


@dataclass
class Surface:
    """Welded triangles in Panda3D's axes, with a weight for each vertex and joint."""

    points: np.ndarray
    triangles: np.ndarray
    weights: np.ndarray
    joints: dict

    def grown(self, by):
        a, b, c = self.points[self.triangles.T]
        normals = np.zeros_like(self.points)
        np.add.at(normals, self.triangles.T, np.cross(b - a, c - a))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20
        return replace(self, points=self.points + normals * np.reshape(by, (-1, 1)))

    def where(self, test):
        """The triangles whose corners all pass `test(x, y, z)`."""
        used, triangles = np.unique(self.triangles[test(*self.points.T)[self.triangles].all(axis=1)], False, True)
        return Surface(self.points[used], triangles.reshape(-1, 3), self.weights[used], self.joints)

    def blurred(self, rows, rounds):
        """Each vertex's row, averaged with its neighbours'."""
        corners = self.triangles.ravel()
        for _ in range(rounds):
            means = rows[self.triangles].mean(axis=1).repeat(3, axis=0)
            rows = np.stack([np.bincount(corners, column) for column in means.T], 1) / np.bincount(corners)[:, None]
        return rows

    def wrapped(self, cell):
        """One tight shell round it, with triangles of its own and weights that are only roughly the same."""
        shares = np.random.default_rng(0).dirichlet((0.5, 0.5, 0.5), 200)
        low = self.points.min(axis=0) - 2.5 * cell
        cubes = ((shares @ self.points[self.triangles] - low) / cell).astype(int)
        vertex = np.full(cubes.max(axis=(0, 1)) + 3, -1)
        vertex[tuple(cubes.T)] = self.triangles[:, shares.argmax(axis=1)].T
        outside = np.zeros(vertex.shape, bool)
        outside[:, 0] = outside[:, -1] = True
        for _ in range(vertex.shape[1] * 2):
            outside |= (vertex < 0) & np.any([np.roll(outside, by, axis) for by in (1, -1) for axis in range(3)], 0)
        quads, sources = [], []
        for axis in range(3):
            for sign in 1, -1:
                normal, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0) * [[sign], [sign], [1]]
                at = np.argwhere(~outside & np.roll(outside, -sign, axis))
                quads.append(2 * at[:, None] + 1 + normal + [-u - v, u - v, u + v, v - u])
                sources.append(vertex[tuple(at.T)].repeat(4))
        points, first, corners = np.unique(np.vstack(quads).reshape(-1, 3), True, True, axis=0)
        triangles = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        shell = Surface(points * cell / 2 + low, triangles, self.weights[np.concatenate(sources)[first]], self.joints)
        return replace(shell, points=shell.blurred(shell.points, 4), weights=shell.blurred(shell.weights, 4))

    def write(self, path, color, double_sided=False):
        model = Gltf().rig(self.joints).box(path.stem, color=color, weights=next(iter(self.joints)))
        joints = np.argsort(-self.weights, axis=1)[:, :4]
        weights = np.take_along_axis(self.weights, joints, axis=1)
        unused = (0, 0), (0, 4 - joints.shape[1])
        model.json["meshes"][0]["primitives"][0] |= {
            "indices": model.accessor(self.triangles.reshape(-1, 1), "uint32"),
            "attributes": {
                "POSITION": model.accessor(self.points[:, [0, 2, 1]] * (1, 1, -1)),
                "NORMAL": model.accessor((self.grown(1).points - self.points)[:, [0, 2, 1]] * (1, 1, -1)),
                "JOINTS_0": model.accessor(np.pad(joints, unused), "uint16"),
                "WEIGHTS_0": model.accessor(np.pad(weights / weights.sum(axis=1, keepdims=True), unused)),
            },
        }
        model.json["materials"][0] |= {"name": path.stem, "doubleSided": double_sided}
        return model.write(path)


def limb(radius=0.1, rings=60, sides=24):
    """A closed upright tube from 0 to 1.8, with a knee half way."""
    z, turn = np.meshgrid(np.linspace(0, 1.8, rings + 1), np.arange(sides) * 2 * np.pi / sides, indexing="ij")
    radii = np.where((z > 0) & (z < 1.8), radius, 0)
    points = np.stack([radii * np.cos(turn), radii * np.sin(turn), z], axis=2).reshape(-1, 3)
    a = np.arange(rings * sides)
    b = a - a % sides + (a + 1) % sides
    knee = np.clip((points[:, 2] - 0.75) / 0.3, 0, 1)
    joints = {"Hip": (None, (0, 0, 0)), "Knee": ("Hip", (0, 0, 0.9))}
    return Surface(points, np.r_[np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]], np.c_[1 - knee, knee], joints)


def surface_of(path):
    """The first mesh of a file. Its joints keep their names and places, but not their axes."""
    file = Oracle(path)
    primitive, rest = file.json["meshes"][0]["primitives"][0], file.pose()
    points, first, welded = np.unique(file.vertices().round(5), True, True, axis=0)
    numbers, shares = (file._read(primitive["attributes"][name])[first] for name in ("JOINTS_0", "WEIGHTS_0"))
    weights = np.zeros((len(points), len(file.joints)))
    np.add.at(weights, (np.arange(len(points))[:, None], numbers.astype(int)), shares)
    nodes = file.json["nodes"]
    parents = {nodes[child]["name"]: node["name"] for node in nodes for child in node.get("children", [])}
    joints = {}
    for name in file.joints:
        parent = parents[name] if parents[name] in joints else None
        joints[name] = parent, rest[name][3, :3] - (rest[parent][3, :3] if parent else 0)
    return Surface(points, welded.ravel()[file._read(primitive["indices"]).astype(int)].reshape(-1, 3), weights, joints)
