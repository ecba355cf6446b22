"""What the readers of OBJ and FBX share. They fill a glTF document, so that every check and rule of glTF holds."""

import math
import re
from collections import deque
from itertools import pairwise
from pathlib import PureWindowsPath

import numpy as np

from ...geometry.arrays import Array, distinct
from .. import limits
from ..sources import Sources
from . import schema
from .document import Document, damaged


class Importer:
    """Adds textures and polygons to an empty glTF `document`."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self.document = sources, Document(sources, empty=True)
        self.folders = [""]
        """Those that texture paths may start from, each with its last slash."""
        self._textures: dict[str, int | None] = {}

    def find(self, reference: str, *others: str) -> str | None:
        """These formats often hold paths on the artist's machine, so it also looks where downloads keep such files."""
        *above, name = re.split(r"[\\/]+", reference)
        near = [f"{up}{folder}/{name}" for up in ("", "../") for folder in (".", *above[-1:], "textures")]
        for place in dict.fromkeys([*(folder + reference for folder in self.folders), *near, *others]):
            if self._sources.has(place):
                return place
        self.document.warn(f"it is drawn without {name}, which was not found.")
        return None

    def texture(self, reference: str, embedded: bytes = b"") -> schema.TextureUse | None:
        """None, with a warning, if the image is neither `embedded` nor found."""
        gltf = self.document.gltf
        if reference not in self._textures:
            self._textures[reference] = None
            self.document.spend(len(embedded) / 4)
            found = None if embedded else self.find(reference)
            if embedded or found is not None:
                self._textures[reference] = len(gltf.textures)
                view = self.document.add_view(embedded if found is None else self._sources.read(found))
                gltf.textures.append(schema.Texture(source=len(gltf.images)))
                gltf.images.append(schema.Image(name=PureWindowsPath(reference).name, buffer_view=view))
        known = self._textures[reference]
        return None if known is None else schema.TextureUse(index=known)

    def triangles(self, points: Array, starts: Array, counts: Array) -> Array:
        """Rows of three indices into `points`, of which each polygon has `counts` in a row from one of `starts`."""
        if not np.isfinite(points).all():
            raise damaged("a vertex is at NaN or infinity")
        if (counts < 3).any():
            self.document.warn("it is drawn without the faces that have fewer than three corners.")
        quads = starts[counts == 4, None] + np.arange(4)
        a, b, c, d = points[quads.T]
        # A concave quad must be cut at its inner corner.
        folded = (np.cross(b - a, c - a) * np.cross(c - a, d - a)).sum(axis=1) < 0
        quads[folded] = np.roll(quads[folded], 1, axis=1)
        found = [starts[counts == 3, None] + np.arange(3), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]
        for start, count in zip(starts[counts > 4], counts[counts > 4], strict=True):
            found.append(start + _cut(points[start : start + count]))
        return np.vstack(found)

    def primitive(self, columns: dict[str, Array], material: int | None) -> schema.Primitive:
        """`columns` are glTF attributes with three rows for each triangle. Corners that are alike become one vertex."""
        columns = {name: np.nan_to_num(rows, posinf=0, neginf=0) for name, rows in columns.items()}
        first, which = distinct(np.hstack(list(columns.values())))
        kept, add = np.sort(first), self.document.add
        return schema.Primitive(
            attributes={name: add(rows[kept]) for name, rows in columns.items()},
            indices=add(np.searchsorted(kept, first)[which].astype(np.uint32).reshape(-1, 1)),
            material=material,
        )


def _cut(polygon: Array) -> Array:
    """Clips ears off a polygon, which may be concave. Panda3D's Triangulator never returns from some real faces."""
    limits.check(len(polygon), 10_000, "corners in one face")
    points = polygon - polygon[0]
    normal = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)
    axis = int(abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * points[:, (axis + 2) % 3]  # anticlockwise
    edges = np.roll(flat, -1) - flat
    inner = flat[(np.roll(edges, 1).conj() * edges).imag < 0]  # only such a corner can lie in an ear
    left, rows = deque(range(len(flat))), []
    for _ in range(20 * len(flat) if len(inner) else 0):
        if len(left) == 3:
            break
        ear = [left[-1], left[0], left[1]]
        if _is_ear(inner, *flat[ear].tolist()):
            rows.append(ear)
            left.popleft()
        left.rotate(-1)
    first, *rest = left  # what remains is convex, or crosses itself
    return np.array(rows + [[first, *edge] for edge in pairwise(rest)])


def _is_ear(inner: Array, a: complex, b: complex, c: complex) -> bool:
    if ((b - a).conjugate() * (c - b)).imag <= 0:
        return False
    for start, end in (c, a), (a, b), (b, c):
        inner = inner[(((end - start).conjugate() * (inner - start)).imag >= 0) & (inner != start)]
    return not len(inner)


def is_named_normal_map(file: str) -> bool:
    """Whether a bump map's name says that it holds normals. Exporters use one slot for heights and normals."""
    return bool(re.search(r"(?i)norm|nrm|_n\.", file))


def phong_roughness(exponent: float) -> float:
    """The roughness that stands for a Phong material's specular exponent."""
    return max(0.3, 1 - math.pow(max(exponent, 0), 0.5) / 30)
