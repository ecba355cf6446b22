"""What the converter writes into a model for the runtime to recognise."""

import json
import re
from typing import NamedTuple

from panda3d.core import GeomNode, GeomVertexData

HIDDEN_SCALE = 2.0**-10
"""Stands for a joint's scale of zero, which has no inverse. No artist types this number, so sockets can tell it."""
KEY_MARK = "#shared:"
"""In the name of a material, texture or texture stage, before a key that stands for its content."""
KEYED_TAG = "attachment-keyed"
"""On an AnimBundleNode: as JSON, which of translation, rotation and scale the file keys for each joint."""
CYCLE, ROUND_TRIP = "<cycle>", "<round trip>"
"""Empty groups in an animation that ends as it began. A cycle leaves out that last frame, and a round trip has it."""
BACKS_MARK = "#backs:"
"""In the name of vertex data, before the number of triangles that were added as the backs of others."""
_MATERIAL_MARK = "#material:"


class SourceMaterial(NamedTuple):
    """A glTF material's name, and the linear base colour factor by which its vertex colours were multiplied."""

    name: str
    color: tuple[float, float, float, float]

    def label(self, mesh: str) -> str:
        """A name for vertex data. Unlike a state or a tag, that stops no merging and no flattening."""
        return mesh + _MATERIAL_MARK + json.dumps(self).replace("#", "\\u0023")


def source_material(node: GeomNode, index: int) -> SourceMaterial | None:
    """The material that a geom had in its glTF file, or None if it comes from another kind of file."""
    data: GeomVertexData = node.get_geom(index).get_vertex_data()
    _, mark, label = data.name.rpartition(_MATERIAL_MARK)
    try:
        name, (red, green, blue, alpha) = json.loads(label if mark else "")
    except (ValueError, TypeError):
        return None
    return SourceMaterial(name, (red, green, blue, alpha))


def added_backs(node: GeomNode) -> int:
    """How many of a mesh's triangles are not the file's, but the backs of a double-sided material."""
    marks = (re.search(rf"{BACKS_MARK}(\d+){_MATERIAL_MARK}", geom.get_vertex_data().name) for geom in node.get_geoms())
    return sum(int(mark[1]) for mark in marks if mark)
