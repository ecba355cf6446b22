"""Shows a level of detail, and measures it by brute force."""

import numpy as np
from panda3d.core import Geom, GeomVertexData, GeomVertexReader, GeomVertexWriter, NodePath, SparseArray, Thread

from attachment_runtime.assets.columns import primitive_of


def at_error(model, levels, error):
    """A copy of the model in which each node has its coarsest level within `error`, in the model's units."""
    copy = model.copy_to(NodePath("top"))
    for path, ladder in zip(copy.find_all_matches("**/+GeomNode"), levels, strict=True):
        scale = max(map(abs, path.get_net_transform().get_scale()))
        if within := [level for level in ladder if level.error * scale <= error * 1.001]:
            apply(path.node(), within[-1])
    return copy


def apply(node, level):
    for number, kept in reversed(list(enumerate(level.geoms))):
        if not len(kept.triangles):
            node.remove_geom(number)
            continue
        data = GeomVertexData(node.get_geom(number).get_vertex_data())
        for index, array in enumerate(list(data.arrays)):
            rows = np.frombuffer(array.get_handle().get_data(), np.uint8).reshape(-1, array.array_format.stride)
            data.modify_array_handle(index).set_data(rows[kept.rows].tobytes())
        if data.get_transform_blend_table():
            data.modify_transform_blend_table().set_rows(SparseArray.lower_on(len(kept.rows)))
        writer = GeomVertexWriter(data, "vertex")
        for position in kept.positions.tolist():
            writer.set_data3(*position)
        del writer
        geom = Geom(data)
        geom.add_primitive(primitive_of(kept.triangles))
        node.set_geom(number, geom)


def triangles_of(node):
    """The corners of a GeomNode's triangles, as Panda3D skins them."""
    found = [np.empty((0, 3, 3))]
    for geom in node.get_geoms():
        data = geom.get_vertex_data().animate_vertices(True, Thread.get_current_thread())
        reader = GeomVertexReader(data, "vertex")
        points = np.array([tuple(reader.get_data3()) for _ in range(data.get_num_rows())])
        found += [points[list(each.get_vertex_list())].reshape(-1, 3, 3) for each in geom.decompose().primitives]
    return np.vstack(found)


def surface_distances(triangles, others, count=300):
    """From random points of some triangles, corners among them, to the nearest of the others."""
    rng = np.random.default_rng(1)
    shares = np.vstack([rng.dirichlet((1, 1, 1), count), np.eye(3)[rng.integers(3, size=count)]])
    points = (triangles[rng.integers(len(triangles), size=2 * count)] * shares[:, :, None]).sum(axis=1)
    edges = np.roll(others, -1, axis=1) - others
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    inward, squares = np.cross(normals[:, None], edges), (edges**2).sum(axis=2) + 1e-300
    found = []
    for point in points:
        offsets = point - others
        along = ((offsets * edges).sum(axis=2) / squares).clip(0, 1)
        to_edges = np.linalg.norm(offsets - along[..., None] * edges, axis=2).min()
        over = ((offsets * inward).sum(axis=2) > 0).all(axis=1)
        found.append(abs((offsets[over, 0] * normals[over]).sum(axis=1)).min(initial=to_edges))
    return np.array(found)
