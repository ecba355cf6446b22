"""A character's present pose: reading it, and changing it between animation and sockets."""

from collections.abc import Callable

from panda3d.core import CharacterJoint, LMatrix4, PandaNode, TransformState

from ..rig.nodes import Node
from ..rig.skeleton import Rig


class Pose:
    """What a pose modifier is given: a skeleton as its animations, and the modifiers before this one, left it."""

    def __init__(self, rig: Rig) -> None:
        self.character: Node = rig.character
        """The node in whose space `net` is."""
        self.rig = rig
        """Internal: the skeleton that it poses."""
        self._joints, self._below = rig.joints, rig.skeleton.subtree_masks
        self._controls: dict[int, PandaNode] = {}
        self._overridden: set[int] = set()
        self._stale = 0
        """A bit for each joint that Panda3D has yet to bring up to date."""

    def local(self, joint: str | int) -> LMatrix4:
        """A joint's transform in the space of its parent. A joint is given by its name, or its `index`."""
        return LMatrix4(self._fresh(joint).get_value())

    def net(self, joint: str | int) -> LMatrix4:
        """A joint's transform in the space of `character`."""
        self._fresh(joint).get_net_transform(matrix := LMatrix4())
        return matrix

    def set_local(self, joint: str | int, transform: LMatrix4 | TransformState) -> None:
        """Move a joint, for this frame. One that the game controls or has frozen stays as the game has it."""
        index = joint if isinstance(joint, int) else self.index(joint)
        if index in self._overridden or self._joints[index].get_forced_channel() is None:
            if (control := self._controls.get(index)) is None:
                control = self._controls[index] = PandaNode("")
            control.set_transform(TransformState.make_mat(transform) if isinstance(transform, LMatrix4) else transform)
            self._joints[index].apply_control(control)
            self._overridden.add(index)
            self._stale |= self._below[index]

    def index(self, joint: str) -> int:
        """A joint's number, by which it is found a little sooner."""
        return self.rig.joint_index(joint)

    def run(self, *modifiers: Callable[["Pose"], object]) -> None:
        """Internal: start again from the animations, and apply these."""
        while self._overridden:
            self._joints[self._overridden.pop()].clear_forced_channel()
        self._refresh()
        for modifier in modifiers:
            modifier(self)
        # Once in a frame, Panda3D can be had to compute only the joints that changed.
        if self._stale and not self.rig.bundle.update():
            self._refresh()

    def _refresh(self) -> None:
        self._stale = 0
        self.character.node().force_update()

    def _fresh(self, joint: str | int) -> CharacterJoint:
        index = joint if isinstance(joint, int) else self.index(joint)
        if self._stale >> index & 1:
            self._refresh()
        return self._joints[index]
