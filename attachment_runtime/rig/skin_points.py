"""Where a character's meshes lie, and which joint moves each vertex."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from panda3d.core import JointVertexTransform

from ..assets.columns import read_column
from ..core.steps import Steps, finish, slices
from ..geometry.arrays import Array
from .nodes import Node, own_meshes
from .recognition import SkinReader


def skin_points(root: Node, joints: Sequence[Any], bind: Array) -> Steps[tuple[Array, Array]]:
    """The vertices that some joints move, in the pose `bind`, and for each the index of the joint that moves it most.

    Rigid meshes count only where nothing is skinned, as in a figure that is built of blocks.
    """
    index, meshes = {joint.this: number for number, joint in enumerate(joints)}, own_meshes(root)
    points, movers = [np.zeros((0, 3))], [np.zeros(0, int)]
    for data in {data.this: data for mesh in meshes for data in _vertex_data(mesh)}.values():
        if table := data.get_transform_blend_table():
            heaviest = np.full(table.get_num_blends(), -1)
            for run in slices(range(len(heaviest))):
                yield
                for number in run:
                    if count := (blend := table.get_blend(number)).get_num_transforms():
                        transform = blend.get_transform(max(range(count), key=blend.get_weight))
                        if isinstance(transform, JointVertexTransform):
                            heaviest[number] = index.get(transform.get_joint().this, -1)  # type: ignore[attr-defined]
            moved_by = heaviest[read_column(data, "transform_blend")[:, 0]]
            points.append(read_column(data, "vertex")[moved_by >= 0, :3])
            movers.append(moved_by[moved_by >= 0])
    if not points[1:]:
        carriers = {
            node.node(): number
            for number, joint in enumerate(joints)
            for node in (*joint.get_net_transforms(), *joint.get_local_transforms())
        }
        for mesh in meshes:
            if carrier := next((above for above in mesh.ancestors if above.node() in carriers), None):
                matrix = np.array(mesh.get_mat(carrier)) @ bind[number := carriers[carrier.node()]]
                for data in _vertex_data(mesh):
                    points.append(read_column(data, "vertex")[:, :3] @ matrix[:3, :3] + matrix[3, :3])
                    movers.append(np.full(data.get_num_rows(), number))
    return np.concatenate(points), np.concatenate(movers)


def skin_reader(root: Node, joints: Sequence[Any], bind: Array) -> SkinReader:
    """`skin_points`, to be read at once when they are needed."""
    return cache(lambda: finish(skin_points(root, joints, bind)))


def _vertex_data(mesh: Node) -> list[Any]:
    return [geom.get_vertex_data() for geom in mesh.node().get_geoms()]
