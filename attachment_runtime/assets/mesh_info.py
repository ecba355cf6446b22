"""What every copy of a loaded mesh shares, beyond its vertices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from panda3d.core import GeomNode, NodePath

from ..core.steps import Job
from ..geometry.levels import Level
from .columns import count_faces, holds_only_blends
from .sharing import Shared

_TAG = "attachment-runtime"
SKELETON_TAG = "attachment-skeleton"
"""On a Character, and equal on all its copies."""
_SIMPLIFIED_FROM = 100
"""Triangles in a model."""


@dataclass(eq=False)
class ModelInfo:
    """What the meshes of one loaded model have in common."""

    entry: str
    """The model's converted file."""
    materials: set[Shared]
    """Held so that a game's own copies of the model still merge with gear that is loaded later."""
    registry: WeakSet[MeshInfo]
    """Every mesh of the cache that loaded it."""
    levels: list[list[Level]] | None = None
    """Each mesh's levels of detail. The worker makes them when they are first asked for."""
    job: Job[list[list[Level]]] | None = None


class MeshInfo:
    """A loaded mesh's triangle count and levels of detail. It is a Python tag on the GeomNode, so it lives as long as
    any copy of that, even one that the game holds.
    """

    def __init__(self, node: GeomNode, model: ModelInfo, levels: Callable[[list[list[Level]]], list[Level]]) -> None:
        self.model, self._pick_levels = model, levels
        self.triangles = count_faces(node)
        self.shapes: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """The mesh taken apart, for each way of skinning it."""
        self.rigid_geoms = [geom for geom in node.get_geoms() if not geom.get_vertex_data().get_transform_blend_table()]
        """Copies share these, so a game that asks to edit one is given another."""
        self._parts = _parts(node)
        self._stamp = _stamp(self._parts)
        model.registry.add(self)
        self.hang_on(node)

    def hang_on(self, node: GeomNode) -> None:
        node.set_python_tag(_TAG, self)

    @staticmethod
    def of(node: GeomNode) -> MeshInfo | None:
        """None for a mesh that the library did not load, or whose geometry the game has edited."""
        info: MeshInfo | None = node.get_python_tag(_TAG)
        return info if info is not None and info.describes(node) else None

    @property
    def levels(self) -> list[Level]:
        return self._pick_levels(self.model.levels) if self.model.levels else []

    def derive(self, node: GeomNode, change: Callable[[Level], Level]) -> None:
        """Describe a copy of this mesh that the runtime has edited. `change` makes the same edit to a level."""
        pick = self._pick_levels
        MeshInfo(node, self.model, lambda levels: list(map(change, pick(levels))))

    def describes(self, node: GeomNode) -> bool:
        """Whether a node's vertices and indices are still the ones that this was made for."""
        return self._stamp == _stamp(_parts(node))

    def accept_edits(self) -> None:
        """Call this after the cache itself has rewritten the vertices that copies share."""
        self._stamp = _stamp(self._parts)
        self.shapes.clear()


def describe_meshes(root: NodePath[Any], model: ModelInfo) -> None:
    """Give each mesh of a freshly loaded model its `MeshInfo`, and each Character its `SKELETON_TAG`."""
    for number, character in enumerate(root.find_all_matches("**/+Character")):
        character.set_tag(SKELETON_TAG, f"{Path(model.entry).stem} {number}")
    nodes: list[Any] = [path.node() for path in root.find_all_matches("**/+GeomNode")]
    if nodes and not nodes[0].has_python_tag(_TAG):
        infos = [MeshInfo(node, model, itemgetter(index)) for index, node in enumerate(nodes)]
        if sum(info.triangles for info in infos) < _SIMPLIFIED_FROM:
            model.levels = []


def _parts(node: GeomNode) -> list[Any]:
    """A mesh's vertex arrays and primitives. Blend indices are left out: rebinding changes them."""
    arrays: list[Any] = [array for geom in node.get_geoms() for array in geom.get_vertex_data().get_arrays()]
    shaping = [array for array in arrays if not holds_only_blends(array.get_array_format())]
    return shaping + [primitive for geom in node.get_geoms() for primitive in geom.get_primitives()]


def _stamp(parts: list[Any]) -> list[int]:
    """Panda3D numbers each edit of vertices or indices, and a copy keeps the number."""
    return [part.get_modified().seq for part in parts]
