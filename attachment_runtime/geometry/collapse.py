"""Takes vertices out of a mesh by collapsing its edges, many at a time.

Quadrics propose each collapse, and measurement decides: points of the authored surface must stay within the tolerance
of the triangles that are left, at rest, with every joint bent, and under its morph targets.
"""

import numpy as np

from .arrays import (
    TINY,
    Array,
    among,
    barycentric,
    connected,
    diameters,
    distinct,
    dot,
    facing,
    greatest,
    least,
    length,
    mixed,
    pairs,
    places,
    sums,
)
from .shading import ShadingMetric
from .surface import Surface

_MAX_FAN = 24
"""A vertex with more triangles waits for its neighbours to go, which keeps the work linear."""
_ROWS = 8
"""How many of a vertex's rows a corner may choose from."""
_SAMPLES = 16
"""How many points of the authored surface each triangle answers for."""
_DROPPABLE_AREA = 0.1
"""The share of a node's area that may be dropped as small parts: chain mail is nothing else."""


class EdgeCollapser:
    """Simplifies a `Surface` step by step.

    A row is one row of the vertex data. Rows with the same position and motion, by joints and morph targets, are one
    vertex, whatever their Geom, so seams stay closed. Samples are points of the original surface, by which the error
    is measured.
    """

    def __init__(self, surface: Surface) -> None:
        self._surface, self._shading, self._random = surface, ShadingMetric(surface), np.random.default_rng(0)
        _, self._motion = distinct(np.c_[surface.blend, np.rint(np.nan_to_num(surface.shifts) * 2**16)])
        first, vertex = distinct(
            np.c_[
                np.rint(np.nan_to_num(surface.points).clip(-1, 1) * 2**20).astype(np.int32),
                self._motion.astype(np.int32),
            ]
        )
        self._count, self._blend, self._node = len(first), surface.blend[first], surface.node[first]
        self._original, self._first_row = surface.points[first], first
        self.points = self._original.copy()
        self._posed = self._pose(self.points)
        whole = (vertex[surface.triangles] != np.roll(vertex[surface.triangles], 1, axis=1)).all(axis=1)
        self._rows = surface.triangles[whole]
        self._triangles = vertex[self._rows]

        a, b = self._edges()
        keys = np.minimum(a, b) * self._count + np.maximum(a, b)
        _, one, edge = np.unique(keys, return_index=True, return_inverse=True)
        is_open = np.bincount(edge, np.sign(a - b))[edge] != 0
        border = connected(a[is_open], b[is_open], self._count)
        self._opening = diameters(border[a[is_open]], self.points[a[is_open]], self._count)[border]
        self._part = connected(a, b, self._count)
        self._drop_tolerance = self._drop_tolerances()
        self._planes, self._lines = self._quadrics()
        holder = greatest(a, np.arange(len(a)) // 3, self._count)
        used = np.unique(a)
        self._samples = np.vstack([self._posed[used], (self._posed[a[one]] + self._posed[b[one]]) / 2])
        self._sample_triangle = np.r_[holder[used], one // 3]
        self._spans = np.r_[np.full(len(used), np.inf), length(self.points[a[one]] - self.points[b[one]])]

    def coarsen(self, tolerance: float) -> None:
        """Collapse edges for as long as the error stays within `tolerance`. Call it with rising tolerances."""
        self._keep_triangles(self._drop_tolerance[self._triangles[:, 0]] > tolerance)
        self._keep_samples(self._spans > 2 * tolerance)  # the middle of a short edge goes where its ends go
        tries, idle = np.zeros(self._count, int), 0
        while idle < 5 and len(self._triangles):
            before = len(self._triangles)
            if not self._collapse(tolerance, tries):
                break
            idle += len(self._triangles) > 0.96 * before
        if len(self._triangles):
            self._fit(tolerance)

    def corners(self, tolerance: float) -> tuple[Array, Array]:
        """The vertex and the row of each triangle's corners, with as few rows at a vertex as look right."""
        triangles, rows = self._fans(np.arange(self._triangles.size))
        which, offered, rank = self._candidate_rows(triangles[:, 0], rows[:, 0])
        corners = self.points[triangles]
        errors = self._shading.errors(corners, rows, corners[:, 0], which, offered, tolerance)
        chosen = least(which, np.where((errors <= tolerance / 2) | (rank == _ROWS), rank, np.inf))
        return self._triangles, offered[chosen].reshape(-1, 3)

    def _collapse(self, tolerance: float, tries: Array) -> bool:
        """Try one round of independent collapses. Returns False if there was none to try."""
        target = self._propose(tolerance, tries)
        corner = np.flatnonzero(target[self._triangles.ravel()] >= 0)
        if not len(corner):
            return False
        tries += target >= 0
        corner = corner[np.argsort(self._triangles.ravel()[corner], kind="stable")]
        old, rows = self._fans(corner)
        source, new = old[:, 0], np.c_[target[old[:, 0]], old[:, 1:]]
        stays = (new[:, :1] != new[:, 1:]).all(axis=1)
        allowed = self._keeps_shape(old, new, stays)

        live = np.flatnonzero(stays & allowed[source])
        which, offered, rank = self._candidate_rows(new[live, 0], rows[live, 0])
        errors = self._shading.errors(
            self.points[new[live]], rows[live], self.points[source[live]], which, offered, tolerance
        )
        # A row may move only between vertices that move alike, or the rows of one vertex would part in a pose.
        errors[self._motion[offered] != self._motion[self._first_row[new[live, 0]]][which]] = np.inf
        chosen = least(which, errors + tolerance * (rank == _ROWS))
        allowed[source[live[errors[chosen] > tolerance]]] = False
        rows[live, 0] = offered[chosen]

        live = live[allowed[source[live]]]
        mover = np.full(len(self._triangles), -1)
        mover[corner // 3] = np.where(allowed[source], source, -1)
        sample = np.flatnonzero(mover[self._sample_triangle] >= 0)
        movers = mover[self._sample_triangle[sample]]
        which, near = pairs(movers, source[live], self._count)
        points, corners = self._samples[sample[which], :3], self.points[new[live]][near]
        shares = barycentric(points, corners)
        chosen = least(which, length(mixed(shares, corners) - points))
        nearest = live[near[chosen]]
        allowed[movers[self._sample_errors(sample, shares[chosen], new[nearest]) > tolerance]] = False

        self._sample_triangle[sample[allowed[movers]]] = corner[nearest[allowed[movers]]] // 3
        done, gone = allowed[source], np.flatnonzero(allowed)
        self._triangles.ravel()[corner[done]], self._rows.ravel()[corner[done]] = new[done, 0], rows[done, 0]
        np.add.at(self._planes, target[gone], self._planes[gone])
        np.add.at(self._lines, target[gone], self._lines[gone])
        tries[new[done]] = np.maximum(tries[new[done]] - 1, 0)
        self._keep_triangles(np.bincount(corner[done & ~stays] // 3, minlength=len(self._triangles)) == 0)
        return True

    def _propose(self, tolerance: float, tries: Array) -> Array:
        """For a set of vertices that share no triangle, the best untried neighbour to collapse into. Others get -1."""
        a, b = self._edges()
        free = (self._opening <= tolerance) & (np.bincount(a, minlength=self._count) <= _MAX_FAN)
        source, to = a[free[a]], b[free[a]]
        terms = _terms(self.points)[to]
        costs = np.maximum(dot(self._planes[source, :10], terms) / (self._planes[source, 10] + TINY), 0)
        seams = dot(self._lines[source, :10], terms) / (self._lines[source, 10] + TINY)
        promising = (costs <= (1.5 * tolerance) ** 2) & (seams <= tolerance**2)
        source, to, costs = source[promising], to[promising], np.maximum(costs, seams)[promising]
        costs = np.sqrt(costs) + 0.02 * length(self.points[source] - self.points[to])
        order = np.argsort(source + costs / (costs + tolerance))
        order = order[np.diff((source * self._count + to)[order], prepend=-1) != 0]
        order = order[places(source[order]) == tries[source[order]]]
        source, to, costs = source[order], to[order], costs[order]

        priority, target = np.zeros(self._count), np.full(self._count, -1)
        priority[source] = self._random.uniform(1, 2, len(source)) / (costs + tolerance / 4) / (1 + tries[source])
        for _ in range(3):
            both = (priority[a] > 0) & (priority[b] > 0)
            a, b, wins = a[both], b[both], priority > 0
            wins[np.where(priority[a] < priority[b], a, b)] = False
            target[source[wins[source]]] = to[wins[source]]
            priority[wins] = priority[a[wins[b]]] = priority[b[wins[a]]] = 0
        return target

    def _keeps_shape(self, old: Array, new: Array, stays: Array) -> Array:
        """Which vertices can go without turning a triangle over or pinching the surface."""
        source, count = old[:, 0], self._count
        allowed = np.bincount(source[stays], minlength=count) > 0
        (before, area), (after, _) = facing(self.points[old]), facing(self.points[new])
        allowed[source[stays & (dot(before, after) < 0.1) & (area > 1e-12)]] = False
        # The two ends may have no neighbour in common but the far corners of the triangles that go.
        a, b = self._edges()
        of_targets = (np.bincount(new[:, 0], minlength=count) > 0)[a]
        common = among(new[:, 0] * count + new[:, 1], a[of_targets] * count + b[of_targets])
        spokes = source[:, None] * count + old[:, 1:]
        allowed[source[common & stays & ~among(spokes[:, 0], spokes[~stays].ravel())]] = False
        return allowed

    def _candidate_rows(self, vertices: Array, own: Array) -> tuple[Array, Array, Array]:
        """For corners that go to these vertices: the corner, a row on offer, and its rank. Its own row comes last."""
        total = len(self._surface.points)
        wanted = (np.bincount(vertices, minlength=self._count) > 0)[self._triangles]
        keys, uses = np.unique(self._triangles[wanted] * total + self._rows[wanted], return_counts=True)
        at, rows = np.divmod(keys[np.argsort(keys // total - uses / (uses + 1), kind="stable")], total)
        rank = places(at)
        at, rows, rank = at[rank < _ROWS], rows[rank < _ROWS], rank[rank < _ROWS]
        which, offer = pairs(vertices, at, self._count)
        which = np.r_[which, np.arange(len(own))]
        order = np.argsort(which, kind="stable")
        return which[order], np.r_[rows[offer], own][order], np.r_[rank[offer], np.full(len(own), _ROWS)][order]

    def _fit(self, tolerance: float) -> None:
        """Moves vertices to centre the triangles on the authored surface, since collapses shrink what is round."""
        triangles, everything = self._triangles[self._sample_triangle], np.arange(len(self._samples))
        corners = self.points[triangles]
        shares = barycentric(self._samples[:, :3], corners)
        gaps = self._samples[:, :3] - mixed(shares, corners)
        pulls = (shares[:, :, None] * np.c_[gaps, np.ones(len(gaps))][:, None]).reshape(-1, 4)
        pulls = sums(triangles.ravel(), pulls, self._count)
        before, offsets = self.points, self.points - self._original + 1.3 * pulls[:, :3] / (pulls[:, 3:] + TINY)
        offsets *= np.minimum(1, 0.7 * tolerance / (length(offsets) + TINY))[:, None]
        self.points = np.where(self._opening[:, None] > 0, before, self._original + offsets).astype(np.float32)
        missed, sample = self._sample_errors(everything, shares, triangles), everything
        while len(sample):
            self._posed = self._pose(self.points)
            errors = self._sample_errors(sample, shares[sample], triangles[sample])
            worse = errors > np.maximum(missed[sample], tolerance)
            back = np.bincount(triangles[sample[worse]].ravel(), minlength=self._count) > 0
            back &= (self.points != before).any(axis=1)
            self.points[back] = before[back]
            sample = np.flatnonzero(back[triangles].any(axis=1))

        # Those that miss most stay, with a random few, and whatever is still a vertex.
        keep = shares.max(axis=1) > 0.95
        for merit in (missed / (missed + tolerance), self._random.random(len(missed))):
            order = np.argsort(self._sample_triangle - 0.9 * merit)
            keep[order[places(self._sample_triangle[order]) < _SAMPLES // 2]] = True
        self._keep_samples(keep)

    def _sample_errors(self, sample: Array, shares: Array, triangles: Array) -> Array:
        """How far samples are from places on triangles, in the worst of the poses."""
        gaps = mixed(shares, self._posed[triangles]) - self._samples[sample]
        return np.maximum.reduce(list(length(gaps.reshape(-1, gaps.shape[1] // 3, 3)).T))  # type: ignore[no-any-return]

    def _pose(self, points: Array) -> Array:
        bent = mixed(np.c_[points, np.ones(len(points), np.float32)], self._surface.poses[self._blend])
        shifts = self._surface.shifts[self._first_row]
        return np.hstack([bent, np.tile(points, shifts.shape[1] // 3) + shifts])

    def _drop_tolerances(self) -> Array:
        """For each vertex, the tolerance at which its part is too small to see."""
        used, first = np.unique(self._triangles), self._triangles[:, 0]
        shapes = np.c_[self.points, self._posed[:, 12:]][used].reshape(-1, 3)  # at rest, and morphed
        sizes = diameters(self._part[used].repeat(self._posed.shape[1] // 3 - 3), shapes, self._count)
        areas = np.bincount(self._part[first], facing(self.points[self._triangles])[1], self._count)
        order = np.lexsort((sizes, self._node))
        node, totals = self._node[order], np.bincount(self._node, areas)
        droppable = order[areas[order].cumsum() - (totals.cumsum() - totals)[node] <= _DROPPABLE_AREA * totals[node]]
        vanishes = np.ones(self._count)
        vanishes[droppable] = sizes[droppable]
        return vanishes[self._part]

    def _quadrics(self) -> tuple[Array, Array]:
        """For each vertex, the squared distance to its triangles' planes, and to the lines where colours meet."""
        a, b = self._edges()
        normals, areas = facing(self.points[self._triangles].astype(float))
        planes = _quadric(normals, self.points[self._triangles[:, 0]]) * areas[:, None]
        starts, ends = self._rows.ravel(), np.roll(self._rows, -1, axis=1).ravel()
        twin = self._twins(normals)
        split = np.flatnonzero(
            (a < b) & (b == a[twin]) & (a == b[twin]) & ((starts != ends[twin]) | (ends != starts[twin]))
        )
        contrast = np.maximum(
            self._shading.contrast(starts[split], ends[twin[split]]),
            self._shading.contrast(ends[split], starts[twin[split]]),
        )
        seam, contrast = split[contrast > 0.1], contrast[contrast > 0.1]
        along = self.points[b[seam]] - self.points[a[seam]]
        across = np.cross(along, normals[seam // 3] + normals[twin[seam] // 3])
        lines = _quadric(across / (length(across)[:, None] + TINY) * contrast[:, None], self.points[a[seam]])
        lines *= (length(along) * contrast)[:, None]
        return (
            sum(sums(corner, planes, self._count) for corner in self._triangles.T) + np.zeros(11),
            sums(np.r_[a[seam], b[seam]], np.vstack([lines, lines]), self._count).astype(float),
        )

    def _twins(self, normals: Array) -> Array:
        """For each edge, the one that runs the other way, if any. A two-sided mesh has two: take the same side's."""
        a, b = self._edges()
        order = np.argsort(keys := a * self._count + b)
        found = np.searchsorted(keys[order], b * self._count + a)
        first, second = order.take(found, mode="clip"), order.take(found + 1, mode="clip")
        nearer = dot(normals.repeat(3, axis=0), normals[second // 3] - normals[first // 3]) > 0
        return np.where((keys[first] == keys[second]) & nearer, second, first)  # type: ignore[no-any-return]

    def _edges(self) -> tuple[Array, Array]:
        return self._triangles.ravel(), self._triangles[:, [1, 2, 0]].ravel()

    def _fans(self, corners: Array) -> tuple[Array, Array]:
        """The vertices and rows of these corners' triangles, each from that corner on."""
        turned = (corners - corners % 3)[:, None] + (corners[:, None] + np.arange(3)) % 3
        return self._triangles.ravel()[turned], self._rows.ravel()[turned]

    def _keep_triangles(self, keep: Array) -> None:
        self._keep_samples(keep[self._sample_triangle])
        self._triangles, self._rows = self._triangles[keep], self._rows[keep]
        self._sample_triangle = (keep.cumsum() - 1)[self._sample_triangle]

    def _keep_samples(self, keep: Array) -> None:
        if not keep.all():
            self._samples, self._spans = self._samples[keep], self._spans[keep]
            self._sample_triangle = self._sample_triangle[keep]


_UPPER = np.triu_indices(4)


def _quadric(normals: Array, points: Array) -> Array:
    """Ten coefficients of the squared distance to each plane, and a weight."""
    planes = np.c_[normals, -dot(normals, points)]
    return np.c_[planes[:, _UPPER[0]] * planes[:, _UPPER[1]] * np.where(np.equal(*_UPPER), 1, 2), np.ones(len(planes))]  # type: ignore[no-any-return]


def _terms(points: Array) -> Array:
    full = np.c_[points, np.ones(len(points))]
    return full[:, _UPPER[0]] * full[:, _UPPER[1]]  # type: ignore[no-any-return]
