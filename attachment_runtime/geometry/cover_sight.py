"""What can be seen of a mesh through a garment, at rest. Lengths are shares of the wearer's size."""

import numpy as np

from .cover_rays import axes, cast
from .cover_surface import RestSurface, Samples

REACH = 0.08
"""What is farther than this from the garment neither shows through it nor moves with it."""
_DEPTH, _INTENDED = 0.02, 0.15
"""A bulge is meant, as an ear through a hood is, if it stands out that far with that share of its area."""
_TIGHT = 0.012
_GRAZING = 0.1
"""The sine of the flattest angle from which a surface is looked at."""
_STRAIGHT = 0.9
_BURIED, _CREASE = 0.4, 0.15
"""The share of the looks at a point that the mesh may stop for the garment: with the point inside it, and if not."""
_AXES = axes(48)


class Visibility:
    """Casts rays in all directions from sample points of a mesh, to find which of them a garment hides (`covered`)."""

    def __init__(self, samples: Samples, mesh: RestSurface, garment: RestSurface) -> None:
        points, count = samples.points, len(samples.points)
        cosines = _AXES @ mesh.normals[samples.triangle].T
        looks = np.abs(cosines) > _GRAZING
        stopped, behind = np.zeros(looks.shape, bool), np.full(looks.shape, np.inf, np.float32)
        gap = np.full(count, np.inf, np.float32)
        self.nearest = np.zeros(count, np.intp)
        """For each point, a triangle of the garment."""
        self.way = np.ones((count, 3), np.float32)
        """From each point to that."""
        for number, axis in enumerate(_AXES):
            for point, triangle, distance, facing in cast(points, garment.corners, axis):
                outward, span = np.sign(cosines[number, point]), np.abs(distance)
                stopped[number, point[distance * outward >= 0]] = True
                through = (distance * outward < 0) & (facing == outward)
                np.minimum.at(behind[number], point[through], span[through])
                np.minimum.at(gap, point, span)
                best = span == gap[point]
                self.nearest[point[best]], self.way[point[best]] = triangle[best], distance[best, None] * axis

        escapes = looks & ~stopped
        enclosed, in_crease = (escapes.sum(axis=0) <= share * looks.sum(axis=0) for share in (_BURIED, _CREASE))
        behind[(np.abs(cosines) < _STRAIGHT) | (behind > REACH)] = np.inf
        for number, axis in enumerate(_AXES):
            asked = np.flatnonzero((escapes[number] & enclosed) | np.isfinite(behind[number]))
            exits = np.zeros(count)
            for which, _, distance, facing in cast(points[asked], mesh.corners, axis) if len(asked) else ():
                point = asked[which]
                outward = np.sign(cosines[number, point])
                ahead, leaves = distance * outward, facing * outward
                np.add.at(exits, point, leaves * (ahead > 1e-5))
                escapes[number, point[(leaves < 0) & (ahead > 1e-5) & in_crease[point]]] = False
                # With an underside of its own before the garment, it lies on that, as a beard does.
                behind[number, point[(leaves < 0) & (ahead < -1e-5) & (-ahead < behind[number, point])]] = np.inf
            escapes[number] &= exits <= 0  # else the point is buried in the mesh, as where a limb enters the trunk

        straight = np.abs(cosines) >= _STRAIGHT
        above = (2 * np.isfinite(behind).sum(axis=0) > straight.sum(axis=0)) & escapes.any(axis=0)
        self.height = np.where(above, behind.min(axis=0), np.inf)
        """How far each point stands out through the garment, or infinity."""
        self.glimpsed = in_crease & (gap < _TIGHT)
        """Seen from few directions at most, as up a tight sleeve."""
        # A bulge goes or stays whole. Else its top would float above the garment.
        bulge, area = mesh.islands(samples.triangle[above]), samples.area[above]
        above[above] = np.bincount(bulge, area * ((self.height[above] > _DEPTH) - _INTENDED))[bulge] <= 0
        self.covered = (gap < REACH) & ((enclosed & ~escapes.any(axis=0)) | above)
