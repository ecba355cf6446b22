"""What the components of one owner share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from panda3d.core import TransformState

from ..rig.nodes import Node
from ..rig.skeleton import Rigging
from ..rig.sockets import Seat, Sockets, posed_transform
from .restyle import Restyler

if TYPE_CHECKING:
    from .batching import Batch
    from .component import AttachmentComponent
    from .hiding import Hiding


class Site:
    """An owner, with the components that are mounted directly on it."""

    def __init__(self, owner: Node, rigging: Rigging) -> None:
        self.node: Node = Node(owner)
        """Our own path to the owner: the game's becomes empty when it removes the node."""
        self.key = owner.get_key()
        self.sockets = Sockets(self.node, f'"{owner.name}"', rigging)
        self.components: dict[AttachmentComponent, None] = {}
        self.restyler = Restyler()
        self.hiding: Hiding | None = None
        self.batch: Batch | None = None

    def walk(self) -> Iterator[AttachmentComponent]:
        for component in self.components:
            yield from component.walk()

    def posed(self, node: Node, relative_to: Node | None) -> TransformState:
        if self.batch is not None:
            self.batch.wake_seats()
        return posed_transform(node, relative_to)

    def measure(self, seat: Seat, relative_to: Node | None) -> TransformState:
        """Where a seat is that was taken only to find that out. It is removed."""
        transform = self.posed(seat.node, relative_to)
        seat.remove()
        return transform
