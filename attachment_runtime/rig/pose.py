"""A character's present pose: reading it, and changing it between animation and sockets."""

from collections.abc import Callable

from panda3d.core import Character, CharacterJointEffect, LMatrix4, TransformState

from ..core.problems import AttachmentError, suggest
from .nodes import FOLLOWS_JOINT, Node
from .skeleton import Rig


class Pose:
    """What a pose modifier is given: a skeleton as its animations, and the modifiers before this one, left it."""

    def __init__(self, rig: Rig) -> None:
        self.character = rig.character
        """The node in whose space `net` is."""
        self._rig = rig
        self._overridden: set[int] = set()
        self._stale = False

    def local(self, joint: str) -> LMatrix4:
        """A joint's transform in the space of its parent."""
        self._refresh()
        return LMatrix4(self._rig.joints[self._index(joint)].get_value())

    def net(self, joint: str) -> LMatrix4:
        """A joint's transform in the space of `character`."""
        self._refresh()
        self._rig.joints[self._index(joint)].get_net_transform(matrix := LMatrix4())
        return matrix

    def set_local(self, joint: str, matrix: LMatrix4) -> None:
        """Move a joint, for this frame. One that the game controls or has frozen stays as the game has it."""
        index = self._index(joint)
        if index in self._overridden or self._rig.joints[index].get_forced_channel() is None:
            self._rig.joints[index].apply_freeze(TransformState.make_mat(matrix))
            self._overridden.add(index)
            self._stale = True

    def run(self, *modifiers: Callable[["Pose"], object]) -> None:
        """Start again from the animations, and apply these. The subsystem calls this."""
        while self._overridden:
            self._rig.joints[self._overridden.pop()].clear_forced_channel()
        self._stale = True
        for modifier in modifiers:
            modifier(self)
        self._refresh()

    def _refresh(self) -> None:
        if self._stale:
            self._stale = False
            self.character.node().force_update()

    def _index(self, joint: str) -> int:
        skeleton = self._rig.skeleton
        if (index := skeleton.find(joint)) is None:
            raise AttachmentError(f'There is no joint "{joint}".' + suggest(joint, skeleton.names, "Joints"))
        return index


def posed_transform(node: Node, relative_to: Node | None = None) -> TransformState:
    """A node's transform in the present pose of every character above it, drawn or not."""
    if relative_to is not None:
        return posed_transform(relative_to).invert_compose(posed_transform(node))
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
