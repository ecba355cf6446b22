"""Which way a mesh's triangles face: mirror images, and the backs of double-sided materials."""

import numpy as np

from .document import Array
from .primitives import Arrays


def mirror(part: Arrays, vertices: Array) -> None:
    """Turns over the triangles of the flagged vertices, which a transform will draw as a mirror image."""
    turned = vertices[part.indices[:, 0]]
    part.indices[turned] = part.indices[turned, ::-1]
    part.columns["tangent"][vertices, 3] *= -1


def faces_its_normals(part: Arrays) -> bool:
    if part.indices.shape[1] != 3:
        return True
    a, b, c = part.columns["vertex"][part.indices.T]
    return bool((np.cross(b - a, c - a) * part.columns["normal"][part.indices[:, 0]]).sum() >= 0)


def with_backs(part: Arrays, solid: bool) -> Arrays:
    """Adds reversed triangles, since simplepbr and most shaders light a back by the normal of its front.

    If the mesh is `solid`, its closed shells get none: nobody sees their insides.
    """
    fronts = part.indices[~_in_closed_shell(part)] if solid else part.indices
    copies = np.ones(len(part.columns["vertex"]), int)
    copies[fronts] = 2
    # Each copy follows its original, since Panda3D skins a run of equal weights in one call.
    first = np.cumsum(copies) - copies
    columns = {name: rows.repeat(copies, axis=0) for name, rows in part.columns.items()}
    for name, rows in columns.items():
        if name.partition(".")[0] in ("normal", "tangent", "binormal"):
            rows[first[copies == 2] + 1] *= -1
    return Arrays(columns, np.vstack([first[part.indices], first[fronts[:, ::-1]] + 1]))


def _in_closed_shell(part: Arrays) -> Array:
    """For each triangle, whether the connected surface that it is in has no edge and faces outwards."""
    points, welded = np.unique(part.columns["vertex"], axis=0, return_inverse=True)
    corners = welded.ravel()[part.indices]
    starts, ends = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    shell = np.arange(len(points))
    while (shell[starts] != shell[ends]).any():
        np.minimum.at(shell, np.maximum(shell[starts], shell[ends]), np.minimum(shell[starts], shell[ends]))
        while (shell != shell[shell]).any():
            shell = shell[shell]
    a, b, c = points[corners.T]
    closed = np.bincount(shell[corners[:, 0]], (np.cross(a, b) * c).sum(axis=1), len(points)) > 0
    closed[shell[starts[~np.isin(starts * len(points) + ends, ends * len(points) + starts)]]] = False
    flags: Array = closed[shell[corners[:, 0]]]
    return flags
