"""What the converter writes into a model for the runtime to recognise."""

import json
import re
from typing import NamedTuple

import msgspec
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
ROLES_TAG = "attachment-humanoid"
"""On a Character: as JSON, the names of joints by their role in VRM 1.0, such as {"leftUpperArm": "J_L_Arm"}."""
SPRINGS_TAG = "attachment-springs"
"""On a Character: as JSON, a list of `Spring`. Any file can carry one, so decode it with msgspec, which checks it."""
CONSTRAINTS_TAG = "attachment-constraints"
"""On a Character: as JSON, a list of `Constraint`, in the order in which they are applied."""
MISSING_TAG = "attachment-missing"
"""On the root of an OBJ or FBX model: the names of the files that it was loaded without, one a line."""
WARNINGS_TAG = "attachment-warnings"
"""On the root of a model: what it was loaded without, and why."""
_MATERIAL_MARK = "#material:"


class Collider(msgspec.Struct):
    """What a spring's joints stay out of: a capsule in a joint's space, or a sphere if its ends are the same."""

    joint: str
    start: tuple[float, float, float]
    end: tuple[float, float, float]
    radius: float


class Spring(msgspec.Struct):
    """A chain of joints that swings, such as a lock of hair. The numbers mean what they do in VRM."""

    joints: list[str]
    """From the root to the tip, each beneath the one before. Each turns to follow the next."""
    stiffness: float
    """How fast a joint's tip is drawn the way that it points at rest, in metres a second, added at each step."""
    drag: float
    """The share of its speed that it loses at each step, from 0 to 1."""
    gravity: tuple[float, float, float]
    """A steady pull, measured as `stiffness` is, in the axes of the model's root."""
    radius: float
    """How far the joints keep from the colliders."""
    colliders: list[Collider]
    center: str | None = None
    """The joint whose motion it does not feel, or "" for the Character. With None, it feels all motion in the world."""


class Constraint(msgspec.Struct):
    """Turns a joint from its rest after a `source` joint, by a share `weight` of the way."""

    joint: str
    source: str
    kind: str
    """With "aim" its axis points at the source, with "roll" it copies the turn about its axis, and else all of it."""
    axis: tuple[float, float, float]
    weight: float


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
