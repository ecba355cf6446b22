"""How much a change of normal, colour or UV shows, as the length of a displacement that would show as much."""

import numpy as np

from .arrays import TINY, Array, barycentric, facing, greatest, length, mixed
from .surface import Surface

_COLOUR = 4
"""A quarter of the range of a colour is as plain to see as any greater difference."""
_NORMAL = 0.2


class ShadingMetric:
    """Measures how visible it is when a triangle's corner takes another row's normal, colour and UV."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        rows, count = surface.triangles, len(surface.points)
        self._seen = self._texel(np.arange(count), surface.uvs)
        corners, others = rows.ravel(), np.roll(rows, 1, axis=1).ravel()
        detail = self._texture_between(corners, others).reshape(-1, 3).max(axis=1)
        self._detail = np.maximum(greatest(corners, detail.repeat(3), count), surface.unread)
        # The normals of a smooth mesh stray from its faces by design.
        faces, areas = facing(surface.points[rows])
        strays = length(surface.normals[rows] - faces[:, None]) * (areas[:, None] > 0)
        self._stray = greatest(corners, strays.ravel(), count)

    def contrast(self, a: Array, b: Array) -> Array:
        """How visible the seam is where two rows meet, from 0 to 1."""
        surface = self._surface
        difference = abs(surface.colours[a] * self._seen[a] - surface.colours[b] * self._seen[b]).max(axis=1)
        difference += np.where((surface.uvs[a] != surface.uvs[b]).any(axis=1), self._detail[a], 0)
        return np.maximum((_COLOUR * difference).clip(0, 1), surface.geom[a] != surface.geom[b])  # type: ignore[no-any-return]

    def errors(
        self, corners: Array, rows: Array, was_at: Array, which: Array, offered: Array, tolerance: float
    ) -> Array:
        """The error of giving each `offered` row to the first corner of triangle `which`.

        The triangles have `corners` and `rows`, and the first corner of each has come from `was_at`.
        """
        surface, own = self._surface, rows[which, 0]
        faces, areas = facing(corners)
        widths = (areas / (length(corners - np.roll(corners, 1, axis=1)).max(axis=1) + TINY))[which]
        stray = length(surface.normals[offered] - faces[which])
        lighting = _NORMAL * widths * (np.maximum(stray - self._stray[own], 0) + 0.01 * stray)
        lighting *= surface.normals[own].any(axis=1)
        # A sliver may grow later, and a wrong colour would grow with it.
        widths = _COLOUR * np.maximum(widths, 2 * tolerance)
        errors = np.maximum(lighting, widths * abs(surface.colours[offered] - surface.colours[own]).max(axis=1))
        if self._detail.any() or len(surface.texels) > 1:
            uvs, shares = surface.uvs[rows], barycentric(was_at, corners, inside=False)
            (u1, v1), (u2, v2) = (uvs[:, 1] - uvs[:, 0]).T, (uvs[:, 2] - uvs[:, 0]).T
            stretch = np.sqrt(areas / (abs(u1 * v2 - u2 * v1) + 1e-14))
            change = surface.uvs[offered] - surface.uvs[own]
            slide = length((mixed(shares, uvs) - uvs[:, 0])[which] + shares[which, :1] * change)
            slide = np.maximum(slide, 0.1 * length(change)) * stretch[which]
            detail = np.maximum(self._detail[own], self._texture_between(own, offered))
            errors = np.maximum(errors, np.minimum(slide, widths * detail))
        return np.where(surface.geom[own] == surface.geom[offered], errors, np.inf)

    def _texture_between(self, a: Array, b: Array) -> Array:
        """The most that the texture changes on the way from one row's UV to another's."""
        start, change = self._surface.uvs[a], np.zeros(len(a), np.float32)
        if len(self._surface.texels) > 1:
            way, seen = self._surface.uvs[b] - start, self._seen[a]
            steps = [abs(self._texel(a, start + share * way) - seen) for share in (1 / 3, 2 / 3, 1)]
            change = np.maximum.reduce(list(np.maximum.reduce(steps).T))
        return change

    def _texel(self, rows: Array, uvs: Array) -> Array:
        texels, side = self._surface.texels, self._surface.texels.shape[1]
        u, v = (np.floor(uvs * side).astype(int) % side).T
        return texels.reshape(-1, 4).take((self._surface.texture[rows] * side + v) * side + u, axis=0) / np.float32(255)  # type: ignore[no-any-return]
