"""Reads VRM 1.0's node constraints."""

from graphlib import CycleError, TopologicalSorter
from typing import Literal

import msgspec
from msgspec import Struct

from ..conventions import Constraint
from .document import Document
from .tree import NodeTree

_AXES = {"X": (1, 0, 0), "Y": (0, 0, 1), "Z": (0, -1, 0)}
"""glTF's, in Panda3D's."""


class _VrmConstraint(Struct, rename="camel"):
    source: int = -1
    weight: float = 1.0
    roll_axis: Literal["X", "Y", "Z"] = "X"
    aim_axis: Literal["PositiveX", "NegativeX", "PositiveY", "NegativeY", "PositiveZ", "NegativeZ"] = "PositiveX"


class NodeConstraints:
    """Those of one file. `nodes` must become joints."""

    def __init__(self, document: Document) -> None:
        self._found = {
            index: (kind, msgspec.convert(given, _VrmConstraint))
            for index, node in enumerate(document.gltf.nodes)
            for kind, given in node.extensions.get("VRMC_node_constraint", {}).get("constraint", {}).items()
            if kind in ("roll", "aim", "rotation")
        }
        self.nodes = {*self._found, *(each.source for _, each in self._found.values())}

    def in_order(self, tree: NodeTree, names: dict[int, str]) -> list[Constraint]:
        """Each comes after those that move what it reads. `names` are the joints', by node."""
        reads: dict[int, list[int]] = {}
        for index, (kind, each) in self._found.items():
            if {index, each.source} <= names.keys():
                above = [*tree.ancestors(index), *tree.ancestors(each.source)] if kind == "aim" else []
                reads[index] = [each.source, *(node for node in above if node != index)]
            else:
                tree.document.warn(f'the constraint on "{tree.name(index)}" is left out: its source is not there.')
        try:
            order = [index for index in TopologicalSorter(reads).static_order() if index in reads]
        except CycleError as error:
            tree.document.warn(f'its constraints are left out: "{tree.name(error.args[1][0])}" depends on itself.')
            return []
        constraints = []
        for index in order:
            kind, each = self._found[index]
            axis = each.aim_axis if kind == "aim" else each.roll_axis
            x, y, z = (-part if axis.startswith("Negative") else part for part in _AXES[axis[-1]])
            constraints.append(Constraint(names[index], names[each.source], kind, (x, y, z), each.weight))
        return constraints
