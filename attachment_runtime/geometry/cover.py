"""Works out which triangles of a mesh a garment covers, however its wearer moves.

A point is covered if the garment is in the way of every look at it, or if it stands out through the garment by a
little. It can go if it lies well away from all that is bare: the farther, the less the garment moves with the skin.
Lengths are shares of the wearer's size, so 0.01 is 18 mm on a person.
"""

from collections.abc import Iterator

import numpy as np

from .arrays import Array, dot, length
from .cover_sight import REACH, Visibility
from .cover_surface import RestSurface, Samples, cells_of
from .coverage import Coverage, CoverageQuery

_SPACING = 0.012
_MARGIN = 0.012
"""What stays inside a cuff or a collar, at the least."""
_GLIMPSE = 5
"""How far one sees up a tight sleeve, in widths of the gap."""
_SLIT = 0.0005
"""The narrowest gap in a garment that keeps the skin beneath it."""
_FREE = 0.02
"""The garment does not follow a joint that can swing more than this share of what is covered right out of it."""
_BATCH_SIZE = 1024


def coverage_of(pair: CoverageQuery) -> Coverage:
    """Which triangles of the mesh the garment hides, at each level of detail, and what still shows through it."""
    if not all(any(patch.triangles() for patch in patches) for patches in (pair.garment, pair.mesh)):
        return Coverage()
    both = _PosedPair(pair)
    mesh, garment = both.mesh, both.garment
    samples = mesh.samples(_SPACING)
    samples += _beneath(garment.beyond_edges(_SLIT).points, samples, mesh) + mesh.beyond_edges(_MARGIN / 2)
    low, high = garment.corners.min(axis=(0, 1)) - REACH, garment.corners.max(axis=(0, 1)) + REACH
    is_near = ((samples.points > low) & (samples.points < high)).all(axis=1) & (mesh.areas[samples.triangle] > 0)
    if not (is_near.any() and garment.areas.any()):
        return Coverage()

    near = samples[is_near]
    sight = Visibility(near, mesh, garment)
    inner, bare = np.flatnonzero(hidden := sight.covered | sight.glimpsed), np.flatnonzero(~hidden)
    needed, slipping = (mesh.areas[samples.triangle] > 0), np.zeros(len(hidden), bool)
    if len(bare) and len(inner):
        edge = bare[_nearest(near.points[inner], near.points[bare])]
        depth = length(near.points[inner] - near.points[edge])
        glimpse = _GLIMPSE * length(sight.way[inner]) * ~sight.covered[inner]
        moves_out = both.slipping(near, sight.nearest, inner, edge, depth - _MARGIN)
        hidden[inner], slipping[inner] = (depth > glimpse) & ~moves_out, moves_out & (depth > 3 * _MARGIN)
    needed[is_near] = ~hidden
    stays = np.bincount(samples.triangle, needed, len(mesh.areas)) > 0

    bits = {}
    for level, kept in [(0.0, stays[both.front]), *both.kept_in_levels(samples, needed)] if hidden.any() else ():
        ends = np.cumsum([patch.triangles(level) for patch in pair.mesh])
        bits[level] = [np.packbits(~some).tobytes() for some in np.split(kept, ends[:-1])]
    poking = near[stays[near.triangle] & (sight.height < REACH / 2)]
    return Coverage(bits, *both.sides(near, sight.way), both.by_joint(poking), both.by_joint(near[slipping]))


class _PosedPair:
    """A garment and a mesh in their wearer's rest pose, scaled into the unit cube."""

    def __init__(self, pair: CoverageQuery) -> None:
        garment, mesh = RestSurface.of(pair.garment), RestSurface.of(pair.mesh)
        everything = np.concatenate([pair.origins, *garment.corners, *mesh.corners])
        self._cube = low, size = everything.min(axis=0), np.ptp(everything, axis=0).max() or 1
        self._pair, self._origins = pair, (pair.origins - low) / size
        self.garment = garment.within(low, size).one_sided()[0]
        self.mesh, self.front = mesh.within(low, size).one_sided()

    def slipping(self, samples: Samples, over: Array, inner: Array, edge: Array, room: Array) -> Array:
        """Whether a joint's turn can bare each `inner` sample, which has that much room from the bare one at `edge`.

        `over` has the garment's triangle for each sample. A turn of 60 degrees moves a point by its lever.
        """

        def unlike(some: Array) -> Array:
            skin = self.mesh.carried_by(samples.triangle[some], self._pair.parents)
            shares: Array = np.abs(skin - self.garment.carried_by(over[some], self._pair.parents))
            return shares

        def slips() -> Iterator[tuple[Array, Array, Array]]:
            """By joint and sample: how far the garment moves against it, and how far the opening can."""
            for run in np.array_split(np.arange(len(inner)), len(inner) // _BATCH_SIZE + 1):
                own, lever = unlike(inner[run]), length(samples.points[inner[run]] - self._origins[:, None])
                yield run, own * lever, np.minimum(own, unlike(edge[run])) * lever

        # A leg that swings out of a skirt stays up to the hip. Else its cut end would come out too.
        areas = samples.area[inner]
        swinging = sum((slip > np.maximum(room[run], REACH / 2)) @ areas[run] for run, _, slip in slips())
        free = swinging > _FREE * areas.sum()
        found = [(slip > room[run]).any(axis=0) | (own[free] > _MARGIN / 2).any(axis=0) for run, own, slip in slips()]
        return np.concatenate(found)

    def kept_in_levels(self, samples: Samples, needed: Array) -> Iterator[tuple[float, Array]]:
        """A coarse triangle stays if any of the mesh that it stands for does."""
        levels = [level for level in next(patch.levels for patch in self._pair.mesh if patch.levels) if level]
        spreads = [RestSurface.of(self._pair.mesh, level).within(*self._cube).samples(_SPACING) for level in levels]
        if levels:  # they lie close together, so one search serves them all
            found = needed[_nearest(np.vstack([spread.points for spread in spreads]), samples.points)]
            ends = np.cumsum([len(spread.points) for spread in spreads])
            for level, spread, some in zip(levels, spreads, np.split(found, ends[:-1]), strict=True):
                yield level, np.bincount(spread.triangle, some) > 0

    def sides(self, samples: Samples, way: Array) -> tuple[float, float]:
        """How much lies just under the garment, and just over it. Normals cannot tell, since a lining faces in."""
        moving = {
            int(joint) for each in (self.mesh, self.garment) for joint in np.unique(each.joints[each.weights > 0])
        }
        ends = [(parent, joint) for joint, parent in enumerate(self._pair.parents) if parent >= 0 and parent in moving]
        start, end = self._origins[np.array(ends + [(joint, joint) for joint in sorted(moving)]).T]
        bones = np.linspace(start, end, 24).reshape(-1, 3)
        areas = samples.area * (length(way) < REACH / 2) / self.garment.areas.sum()
        is_under = dot(samples.points - bones[_nearest(samples.points, bones)], way) > 0
        return float(areas[is_under].sum()), float(areas[~is_under].sum())

    def by_joint(self, samples: Samples) -> dict[int, float]:
        """The samples' area as a share of the garment's, by the joint that moves them most."""
        joints = self.mesh.joints[samples.triangle, self.mesh.weights[samples.triangle].argmax(axis=1)]
        areas = np.bincount(joints + 1, samples.area) / self.garment.areas.sum()
        return {joint - 1: float(area) for joint, area in enumerate(areas) if area}


def _beneath(points: Array, samples: Samples, mesh: RestSurface) -> Samples:
    """Where the mesh is beneath each point that is close to it."""
    nearest = samples[_nearest(points, samples.points)]
    normals, away = mesh.normals[nearest.triangle], points - nearest.points
    found = Samples(points - normals * dot(away, normals)[:, None], nearest.triangle, np.zeros(len(points)))
    return found[(length(away) < REACH / 2) & (length(found.points - nearest.points) < _SPACING)]


def _nearest(points: Array, others: Array) -> Array:
    """For each point, about the nearest of the others. Thinning both bounds the work by their area."""
    (first, cell), thinned = cells_of(points, _SPACING / 2), cells_of(others, _SPACING / 2)[0]
    others = others[thinned].astype(np.float32)
    squares = dot(others, others) / 2
    runs = np.array_split(points[first].astype(np.float32), len(first) // 64 + 1)
    nearest: Array = thinned[np.concatenate([(squares - some @ others.T).argmin(axis=1) for some in runs])[cell]]
    return nearest
