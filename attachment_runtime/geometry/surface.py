"""Meshes as the arrays that simplification works on."""

from dataclasses import dataclass

from .arrays import Array


@dataclass
class Surface:
    """The rows of several Geoms' vertex data, end to end. Each node is moved and scaled to fit a unit sphere."""

    triangles: Array
    node: Array
    geom: Array
    points: Array
    normals: Array
    colours: Array
    uvs: Array
    texture: Array
    """Indexes `texels`."""
    unread: Array
    """Whether the UVs also place something that `texels` does not show, such as a normal map."""
    blend: Array
    """Indexes `poses`. Rows with equal skin weights have equal numbers."""
    poses: Array
    """For each blend a 4x12 matrix: from a point to its place at rest and in the three trial poses."""
    shifts: Array
    """For each row, three numbers for each group of morph targets: how far they move it together."""
    texels: Array
