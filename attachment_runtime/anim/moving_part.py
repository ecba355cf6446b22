"""A node or joint of a model, such as a pistol's slide, that is moved without a clip."""

from __future__ import annotations

from panda3d.core import LMatrix4

from ..rig.nodes import Node
from ..rig.sockets import Sockets
from ..rig.transforms import relative_mat, safe_inverse
from .pose import JointOverrides


class MovingPart:
    """The joint or else the node of that name; with no name, the whole model.

    `rest` is where the file has it, in the space of `model.root`. `key` is the fragment's key to blame for a bad name.
    """

    def __init__(self, model: Sockets, name: str | None, key: str) -> None:
        self.root, self._moved = model.root, False
        self._target: Node | JointOverrides
        if found := [(rig, joint) for rig in model.rigs if name and (joint := rig.skeleton.find(name)) is not None]:
            rig, self._joint = found[0]
            self._target, self._local = JointOverrides(rig), rig.skeleton.local[self._joint]
            self.rest = rig.skeleton.rest[self._joint] * relative_mat(rig.character, self.root)
        else:
            self._target = node = model.movable_node(name, key)
            self._local, self.rest = LMatrix4(node.get_mat()), relative_mat(node, self.root)
        self._to_parent = safe_inverse(self.rest) * self._local

    def space(self, other: Node) -> LMatrix4:
        """The matrix from the space of `rest` to another node's, which allows for the root being what moves."""
        if not isinstance(self._target, JointOverrides) and self._target == self.root:
            return self._local * relative_mat(self.root.get_parent(), other)
        return relative_mat(self.root, other)

    def move(self, matrix: LMatrix4) -> None:
        """Put it somewhere else in the space of `rest`."""
        self._moved = True
        if isinstance(self._target, JointOverrides):
            self._target.set(self._joint, matrix * self._to_parent)
            self._target.update()
        else:
            self._target.set_mat(matrix * self._to_parent)

    def put_back(self) -> None:
        """Return a node to rest, or a joint to its animation."""
        if self._moved:
            self._moved = False
            self._target.release() if isinstance(self._target, JointOverrides) else self._target.set_mat(self._local)
