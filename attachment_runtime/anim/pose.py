"""Reads a character's current pose, and overrides joints after its clips have played.

This is the only file that writes to a character's joints.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from panda3d.core import CharacterJoint, LMatrix4, PandaNode, TransformState

from ..rig.nodes import Node
from ..rig.skeleton import Rig


class Pose:
    """What a pose modifier is given: a skeleton as its animations, and the modifiers before this one, left it."""

    def __init__(self, overrides: JointOverrides) -> None:
        self.character: Node = overrides.rig.character
        """The node in whose space `net` is."""
        self._overrides, self._joints = overrides, overrides.rig.joints

    def local(self, joint: str | int) -> LMatrix4:
        """A joint's transform in the space of its parent. A joint is given by its name, or its `index`."""
        return LMatrix4(self._up_to_date(joint).get_value())

    def net(self, joint: str | int) -> LMatrix4:
        """A joint's transform in the space of `character`."""
        self._up_to_date(joint).get_net_transform(matrix := LMatrix4())
        return matrix

    def set_local(self, joint: str | int, transform: LMatrix4 | TransformState) -> None:
        """Move a joint, for this frame. One that the game controls or has frozen stays as the game has it."""
        index = joint if isinstance(joint, int) else self.index(joint)
        if index in self._overrides.joints or self._joints[index].get_forced_channel() is None:
            self._overrides.set(index, transform)

    def index(self, joint: str) -> int:
        """A joint's number, which the other methods look up faster than its name."""
        return self._overrides.rig.joint_index(joint)

    def _up_to_date(self, joint: str | int) -> CharacterJoint:
        index = joint if isinstance(joint, int) else self.index(joint)
        if self._overrides.stale >> index & 1:
            self._overrides.update()
        return self._joints[index]


PoseModifier = Callable[[Pose], object]


class JointOverrides:
    """The joints of a rig that one thing, such as a spring chain, has taken from the animation until `release`."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.joints: set[int] = set()
        """The joints that are overridden now."""
        self.stale = 0
        """A bit mask of the joints whose transforms Panda3D has yet to recompute."""
        self._controls: dict[int, PandaNode] = defaultdict(lambda: PandaNode(""))

    def set(self, joint: int, local: LMatrix4 | TransformState) -> None:
        """Give a joint a transform in its parent's space. It takes effect at the next `update`."""
        control = self._controls[joint]
        control.set_transform(TransformState.make_mat(local) if isinstance(local, LMatrix4) else local)
        if joint not in self.joints or self.rig.joints[joint].get_forced_channel() is None:
            self.rig.joints[joint].apply_control(control)
            self.joints.add(joint)
        self.stale |= self.rig.skeleton.subtree_masks[joint]

    def update(self) -> None:
        """Have Panda3D recompute the whole skeleton now."""
        self.stale = 0
        self.rig.character.node().force_update()

    def flush(self) -> None:
        """As `update`, but only for the joints that changed. Panda3D allows that once in a frame."""
        if self.stale and not self.rig.bundle.update():
            self.update()

    def release(self) -> None:
        """Give every joint back to the animation, at once."""
        while self.joints:
            self.rig.joints[self.joints.pop()].clear_forced_channel()
        self.update()


class ModifierStack:
    """The pose modifiers of one rig, in the order in which they run."""

    def __init__(self, rig: Rig) -> None:
        self.modifiers: list[PoseModifier] = []
        self._overrides = JointOverrides(rig)
        self._pose = Pose(self._overrides)

    def run(self) -> None:
        """Start again from the animations, and apply each modifier."""
        self._overrides.release()
        for modifier in tuple(self.modifiers):  # one may remove itself
            modifier(self._pose)
        self._overrides.flush()
