"""References to owners that do not keep them alive."""

from ..core.signals import Signal
from ..rig.nodes import Node
from ..rig.skeleton import Rig
from .owner import Owner

STANDS_FOR = "attachment-stands-for"
"""The Python tag on a first-person view model. It holds the OwnerRef of the body, which its lasers and blades ignore.
"""


class OwnerRef:
    """What `attachments.track(node)` returns. Holding a NodePath instead would keep a removed level for good."""

    def __init__(self, owner: Owner, node: Node) -> None:
        self.on_released: Signal[[]] = Signal()
        """`release` was called, or the game has removed the node."""
        self._owner = owner
        owner.paths[self] = node
        self._disconnects = [owner.on_lost.connect(self.release), owner.on_emptied.connect(self._release_if_empty)]

    @property
    def node(self) -> Node:
        """The Actor or NodePath that was given. It is empty once the game has removed it."""
        return self._owner.paths.get(self, Node())

    @property
    def rig(self) -> Rig | None:
        """Its first skeleton, if it has one. Keeping this keeps the node alive."""
        return next(iter(self._owner.sockets.rigs), None) if self.node else None

    def release(self) -> None:
        """Stop tracking."""
        if self._owner.paths.pop(self, None) is not None:
            for disconnect in self._disconnects:
                disconnect()
            self._owner.mark_changed()
            self.on_released.emit()

    def _release_if_empty(self) -> None:
        if not self.node:
            self.release()
