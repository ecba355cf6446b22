"""Works out which triangles of a mesh a garment covers, however its wearer moves.

A point is covered if the garment is in the way of every look at it, or if it stands out through the garment by a
little. It can go if it lies well away from all that is not covered: the farther, the less the garment moves with it.
Lengths are shares of the wearer's size, so 0.01 is 18 mm on a person.
"""

import numpy as np

from .. import limits
from ..covering import Coverage, Pair, Patch
from .cover_rays import axes, cast
from .cover_surface import RestSurface, Samples, cells_of
from .document import Array
from .geometry import dot, length

_SPACING = 0.012
_MARGIN = 0.014
"""What stays inside a cuff or a collar, at the least."""
_SLIT = 0.0005
"""The narrowest gap in a garment that keeps the skin beneath it."""
_DEPTH = 0.015
"""What stands out farther than this is taken to be meant, as an ear through a hood is."""
_REACH = 0.08
"""What is farther than this from the garment neither shows through it nor moves with it."""
_SWING = 1.0
"""How far a joint's turn moves a point, as a share of its distance from the joint."""
_GRAZING = 0.1
"""The sine of the flattest angle from which a surface is looked at."""
_STRAIGHT = 0.9
_BURIED, _CREASE = 0.4, 0.15
"""The share of the looks at a point that the mesh may stop for the garment: with the point inside it, and if not."""
_AXES = axes(48)
_AT_ONCE = 1024


def coverage_of(pair: Pair) -> Coverage:
    counts = [sum(_count(patch, 0.0) for patch in patches) for patches in (pair.garment, pair.mesh)]
    limits.check(sum(counts), limits.COVER_TRIANGLES, "triangles in the garment and the mesh")
    if not all(counts):
        return Coverage()
    garment, mesh = RestSurface.of(pair.garment), RestSurface.of(pair.mesh)
    origins = np.frombuffer(pair.origins, "<f4").reshape(-1, 3)
    everything = np.concatenate([origins, *garment.corners, *mesh.corners])
    low, size = everything.min(axis=0), np.ptp(everything, axis=0).max() or 1
    garment, origins = garment.within(low, size).one_sided()[0], (origins - low) / size
    mesh, front = mesh.within(low, size).one_sided()

    samples = mesh.samples(_SPACING)
    samples += _beneath(garment.beyond_edges(_SLIT).points, samples, mesh) + mesh.beyond_edges(_MARGIN / 2)
    low_corner, high_corner = garment.corners.min(axis=(0, 1)) - _REACH, garment.corners.max(axis=(0, 1)) + _REACH
    is_near = ((samples.points > low_corner) & (samples.points < high_corner)).all(axis=1)
    if not (is_near.any() and garment.areas.any()):
        return Coverage()
    far, near = samples[~is_near], samples[is_near]

    sight = _Sight(near, mesh, garment)
    inner, bare = near[sight.covered], ~sight.covered & (mesh.areas[near.triangle] > 0)
    room = _distances(inner.points, np.r_[far.points, near.points[bare]]) - _MARGIN
    slip = _slip(inner, sight.nearest[sight.covered], mesh, garment, pair.parents, origins)
    needed = np.ones(len(samples.points), bool)
    needed[np.flatnonzero(is_near)[sight.covered]] = room < slip
    stays = np.bincount(samples.triangle, needed, len(mesh.areas)) > 0

    bits = {}
    for level in [] if stays.all() else next(patch.levels for patch in pair.mesh if patch.levels):
        kept = stays[front]
        if level:
            coarse = RestSurface.of(pair.mesh, level).within(low, size)
            spread = coarse.samples(_SPACING)
            kept = np.bincount(spread.triangle, needed[_nearest(spread.points, samples.points)], len(coarse.areas)) > 0
        ends = np.cumsum([_count(patch, level) for patch in pair.mesh])
        bits[level] = [np.packbits(~some).tobytes() for some in np.split(kept, ends[:-1])]

    def shares(some: Samples) -> dict[int, float]:
        joints = mesh.joints[some.triangle, mesh.weights[some.triangle].argmax(axis=1)]
        areas = np.bincount(joints + 1, some.area) / garment.areas.sum()
        return {joint - 1: float(area) for joint, area in enumerate(areas) if area}

    is_close = np.linalg.norm(sight.way, axis=1) < _REACH / 2
    close, bones = near[is_close], _bones(mesh, garment, pair.parents, origins)
    is_under = dot(close.points - bones[_nearest(close.points, bones)], sight.way[is_close]) > 0
    under, over = (float(close.area[side].sum() / garment.areas.sum()) for side in (is_under, ~is_under))
    poking = near[stays[near.triangle] & (sight.height < _REACH / 2)]
    return Coverage(bits, under, over, shares(poking), shares(inner[(room > 2 * _MARGIN) & (room < slip)]))


def _beneath(points: Array, samples: Samples, mesh: RestSurface) -> Samples:
    """Where the mesh is beneath each point that is close to it."""
    nearest = samples[_nearest(points, samples.points)]
    normals, away = mesh.normals[nearest.triangle], points - nearest.points
    found = Samples(points - normals * dot(away, normals)[:, None], nearest.triangle, np.zeros(len(points)))
    return found[(length(away) < _REACH / 2) & (length(found.points - nearest.points) < _SPACING)]


def _count(patch: Patch, level: float) -> int:
    return len(patch.levels[level].indices) // 12 if patch.levels else 0


class _Sight:
    """What lines in every direction through some points of a mesh meet."""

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
        behind[(np.abs(cosines) < _STRAIGHT) | (behind > _REACH)] = np.inf
        for number, axis in enumerate(_AXES):
            asked = np.flatnonzero((escapes[number] & enclosed) | np.isfinite(behind[number]))
            exits = np.zeros(count)
            for hits in cast(points[asked], mesh.corners, axis) if len(asked) else ():
                point = asked[hits.point]
                outward = np.sign(cosines[number, point])
                ahead, leaves = hits.distance * outward, hits.facing * outward
                np.add.at(exits, point, leaves * (ahead > 1e-5))
                escapes[number, point[(leaves < 0) & (ahead > 1e-5) & in_crease[point]]] = False
                # With an underside of its own before the garment, it lies on that, as a beard does.
                behind[number, point[(leaves < 0) & (ahead < -1e-5) & (-ahead < behind[number, point])]] = np.inf
            escapes[number] &= exits <= 0  # else the point is buried in the mesh, as where a limb enters the trunk

        straight = np.abs(cosines) >= _STRAIGHT
        above = 2 * np.isfinite(behind).sum(axis=0) > straight.sum(axis=0)
        self.height = np.where(above, behind.min(axis=0), np.inf)
        """How far each point stands out through the garment, or infinity."""
        self.covered = (gap < _REACH) & ((enclosed & ~escapes.any(axis=0)) | (self.height < _DEPTH))


def _nearest(points: Array, others: Array) -> Array:
    """For each point, about the nearest of the others. Thinning both bounds the work by their area."""
    (first, cell), thinned = cells_of(points, _SPACING / 2), cells_of(others, _SPACING / 2)[0]
    others = others[thinned].astype(np.float32)
    squares = dot(others, others) / 2
    runs = np.array_split(points[first].astype(np.float32), len(first) // 64 + 1)
    nearest: Array = thinned[np.concatenate([(squares - some @ others.T).argmin(axis=1) for some in runs])[cell]]
    return nearest


def _distances(points: Array, others: Array) -> Array:
    return length(points - others[_nearest(points, others)]) if len(others) else np.full(len(points), np.inf)


def _bones(mesh: RestSurface, garment: RestSurface, parents: list[int], origins: Array) -> Array:
    """Points along the bones that move either, which leaves out a rig's handles."""
    moving = {int(joint) for each in (mesh, garment) for joint in np.unique(each.joints[each.weights > 0])}
    ends = [(parent, joint) for joint, parent in enumerate(parents) if parent >= 0 and parent in moving]
    start, end = origins[np.array(ends + [(joint, joint) for joint in sorted(moving)]).T]
    points: Array = np.linspace(start, end, 24).reshape(-1, 3)
    return points


def _slip(
    samples: Samples, over: Array, mesh: RestSurface, garment: RestSurface, parents: list[int], origins: Array
) -> Array:
    """How far the turn of one joint can part each point from the garment's triangle `over` it."""
    slips = []
    for some in np.array_split(np.arange(len(over)), len(over) // _AT_ONCE + 1):
        unlike = np.abs(mesh.carried_by(samples.triangle[some], parents) - garment.carried_by(over[some], parents))
        levers = np.linalg.norm(samples.points[some] - origins[:, None], axis=2)
        slips.append(_SWING * (unlike * levers).max(axis=0, initial=0))
    return np.concatenate(slips)
