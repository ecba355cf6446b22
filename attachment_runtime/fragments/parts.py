"""A node or joint of a model, as something to move."""

from __future__ import annotations

from typing import Any

from panda3d.core import LMatrix4

from ..content import AttachmentError
from ..core.problems import suggest
from ..rig.nodes import FOLLOWS_JOINT, Node, called, kept_node, name_pattern, own_nodes
from ..rig.skeleton import Rig
from ..rig.sockets import Sockets
from ..rig.transforms import relative_mat, safe_inverse


class Part:
    """`rest` is where the file has it, in the space of `model.root`. With no name, it is the whole model."""

    def __init__(self, model: Sockets, name: str | None, key: str) -> None:
        self.root = model.root
        self._joint: Any = None
        found = [(rig, joint) for rig in model.rigs if name and (joint := rig.skeleton.find(name)) is not None]
        if found:
            self._rig: Rig = found[0][0]
            joint, skeleton = found[0][1], self._rig.skeleton
            self._joint, self._node, self._local = self._rig.joints[joint], Node(kept_node()), skeleton.local[joint]
            self.rest = skeleton.rest[joint] * relative_mat(self._rig.character, self.root)
        else:
            nodes = called(name, own_nodes(self.root, name_pattern(name))) if name else [self.root]
            if not (nodes := [node for node in nodes if not node.has_effect(FOLLOWS_JOINT)]):
                hint = suggest(name or "", model.names(), "It has")
                raise AttachmentError(f'{model.label} has no node or joint "{name}".{hint}', key)
            self._node = nodes[0]
            self._local, self.rest = LMatrix4(self._node.get_mat()), relative_mat(self._node, self.root)
        self._to_parent = safe_inverse(self.rest) * self._local
        self._moved = False

    def space(self, other: Node) -> LMatrix4:
        """From the space of `rest` to another node's. The root itself may be what moves."""
        if self._node == self.root:
            return self._local * relative_mat(self.root.get_parent(), other)
        return relative_mat(self.root, other)

    def move(self, matrix: LMatrix4) -> None:
        """Put it somewhere else in the space of `rest`."""
        self._node.set_mat(matrix * self._to_parent)
        if self._joint is not None:
            self._joint.apply_control(self._node.node())
            self._rig.character.node().force_update()
        self._moved = True

    def put_back(self) -> None:
        if self._moved:
            self._moved = False
            self._node.set_mat(self._local)
            if self._joint is not None:
                self._joint.clear_forced_channel()
                self._rig.character.node().force_update()
