"""What every copy of a loaded mesh shares, beyond its vertices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from panda3d.core import GeomNode, NodePath

from ..core.steps import Job
from ..geometry.levels import Level
from .columns import count_faces, holds_only_blends

_TAG = "attachment-runtime"
SKELETON_TAG = "attachment-skeleton"
"""On a Character, and equal on all its copies."""
_SIMPLIFIED_FROM = 100
"""Triangles in a model."""


@dataclass(eq=False)
class ModelLevels:
    """The levels of detail of each of a model's meshes. The worker makes them when they are first asked for."""

    entry: str
    """The model's converted file."""
    levels: list[list[Level]] | None = None
    job: Job[list[list[Level]]] | None = None
    meshes: WeakSet[MeshInfo] = field(default_factory=WeakSet)


class MeshInfo:
    """A loaded mesh's triangle count and levels of detail. It is a Python tag on the GeomNode, so it lives as long as
    any copy of that, even one that the game holds.
    """

    def __init__(self, node: GeomNode, model: ModelLevels, levels: Callable[[list[list[Level]]], list[Level]]) -> None:
        self.model, self._pick_levels = model, levels
        self.triangles = count_faces(node)
        self.shapes: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """The mesh taken apart, for each way of skinning it."""
        self._parts = _parts(node)
        self._stamp = _stamp(self._parts)
        model.meshes.add(self)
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
        self._stamp = _stamp(self._parts)
        self.shapes.clear()


class MeshInfos:
    """Describes the meshes of each model that one cache loads."""

    def __init__(self) -> None:
        self._all: WeakSet[ModelLevels] = WeakSet()

    def describe(self, model: NodePath[Any], entry: str) -> object | None:
        """`entry` is the converted file. For a new model, returns something that lives as long as any copy does."""
        for number, character in enumerate(model.find_all_matches("**/+Character")):
            character.set_tag(SKELETON_TAG, f"{Path(entry).stem} {number}")
        nodes: list[Any] = [path.node() for path in model.find_all_matches("**/+GeomNode")]
        if nodes and not nodes[0].has_python_tag(_TAG):
            levels = ModelLevels(entry)
            infos = [MeshInfo(node, levels, itemgetter(index)) for index, node in enumerate(nodes)]
            self._all.add(levels)
            if sum(info.triangles for info in infos) < _SIMPLIFIED_FROM:
                levels.levels = []
            return levels
        return None

    def accept_edits(self) -> None:
        """The cache itself has rewritten the vertices that copies share."""
        for info in (info for model in self._all for info in model.meshes):
            info.accept_edits()


def _parts(node: GeomNode) -> list[Any]:
    """A mesh's vertex arrays and primitives. Blend indices are left out: rebinding changes them."""
    arrays: list[Any] = [array for geom in node.get_geoms() for array in geom.get_vertex_data().get_arrays()]
    shaping = [array for array in arrays if not holds_only_blends(array.get_array_format())]
    return shaping + [primitive for geom in node.get_geoms() for primitive in geom.get_primitives()]


def _stamp(parts: list[Any]) -> list[int]:
    """Panda3D numbers each edit of vertices or indices, and a copy keeps the number."""
    return [part.get_modified().seq for part in parts]
