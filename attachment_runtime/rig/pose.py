"""A character's present pose: reading it, and changing it between animation and sockets."""

from collections.abc import Callable
from itertools import takewhile

from panda3d.core import Character, CharacterJoint, CharacterJointEffect, LMatrix4, PandaNode, TransformState

from ..core.problems import AttachmentError, suggest
from ..core.roles import find_role
from .nodes import FOLLOWS_JOINT, Node
from .skeleton import Rig, Skeleton


class Pose:
    """What a pose modifier is given: a skeleton as its animations, and the modifiers before this one, left it."""

    def __init__(self, rig: Rig) -> None:
        self.character: Node = rig.character
        """The node in whose space `net` is."""
        self.rig = rig
        """Internal: the skeleton that it poses."""
        self._joints, self._below = rig.joints, _subtrees(rig.skeleton)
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
        return joint_index(self.rig, joint)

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


def joint_index(rig: Rig, joint: str) -> int:
    """The joint of that name, or else with that role, such as "left_hand"."""
    if (index := rig.skeleton.find(joint)) is None and (role := find_role(joint.removeprefix("role:"))):
        index = rig.humanoid.joints.get(role)
    if index is None:
        raise AttachmentError(f'There is no joint "{joint}".' + suggest(joint, rig.skeleton.names, "Joints"))
    return index


def joints_below(skeleton: Skeleton, joint: int) -> list[int]:
    """A joint and all that it carries, parents first."""
    bits = _subtrees(skeleton)[joint]
    return [index for index in range(joint, bits.bit_length()) if bits >> index & 1]


def _subtrees(skeleton: Skeleton) -> list[int]:
    if (bits := skeleton.derived.get(_subtrees)) is None:
        bits = skeleton.derived[_subtrees] = [1 << index for index in range(len(skeleton.parents))]
        for index, parent in reversed(list(enumerate(skeleton.parents))):
            if parent is not None:
                bits[parent] |= bits[index]
    return list(bits)


def posed_transform(node: Node, relative_to: Node | None = None) -> TransformState:
    """A node's transform in the present pose of every character above it, drawn or not."""
    if relative_to is not None:
        between = posed_transform(relative_to).invert_compose(posed_transform(node))
        return _below_common_ancestor(node, relative_to) if between.is_invalid() else between
    path = list(node.ancestors)
    posed: list[Character] = []
    animated = 0
    for depth, ancestor in enumerate(path, 1):
        effect = ancestor.get_effect(FOLLOWS_JOINT)
        if isinstance(effect, CharacterJointEffect) and (character := effect.get_character()):
            animated = depth
            if character not in posed:
                posed.append(character)
                character.force_update()
    # Asking Panda3D across a joint would use up the character's one update of this frame, and so freeze its pose.
    transform = path[animated].get_net_transform() if animated < len(path) else TransformState.make_identity()
    for ancestor in reversed(path[:animated]):
        transform = transform.compose(ancestor.get_transform())
    return transform


def relative_mat(node: Node, other: Node) -> LMatrix4:
    """As `node.get_mat(other)`, which raises if a game has scaled something above them to nothing along an axis."""
    between = node.get_transform(other)
    return LMatrix4((_below_common_ancestor(node, other) if between.is_invalid() else between).get_mat())


def _below_common_ancestor(node: Node, other: Node) -> TransformState:
    """A node's transform in another's space, whatever is above both. If that space is itself flat, the identity."""
    top, ends = node.get_common_ancestor(other), []
    for end in other, node:
        transform = TransformState.make_identity()
        for step in takewhile(lambda step: step != top, end.ancestors):
            transform = step.get_transform().compose(transform)
        ends.append(transform)
    return TransformState.make_identity() if ends[0].is_singular() else ends[0].invert_compose(ends[1])
