"""Finds the parts of the scene graph that have changed, since Panda3D gives no notice of that."""

from collections.abc import Callable
from itertools import compress
from operator import ne

from panda3d.core import PandaNode, UpdateSeq


def stamp(node: PandaNode) -> UpdateSeq:
    """What `get_bam_modified` will return until a node at or below this is moved, added, removed, hidden or restyled.

    A change makes the bounds above it stale, and that stamps each node whose bounds were not stale already.
    """
    node.get_bounds()
    return node.get_bam_modified()


class EditWatch:
    """Calls the listeners of each node below which something has changed. A joint that moves a node counts too."""

    def __init__(self) -> None:
        self._stamps: dict[PandaNode, UpdateSeq] = {}
        self._listeners: dict[PandaNode, list[Callable[[], object]]] = {}

    def __bool__(self) -> bool:
        return bool(self._stamps)

    def add(self, node: PandaNode, listener: Callable[[], object]) -> None:
        self._stamps[node] = UpdateSeq.old()
        self._listeners.setdefault(node, []).append(listener)

    def remove(self, node: PandaNode, listener: Callable[[], object]) -> None:
        self._listeners[node].remove(listener)
        if not self._listeners[node]:
            del self._listeners[node], self._stamps[node]

    def poll(self) -> None:
        stamps = self._stamps
        for node in list(compress(stamps, map(ne, map(PandaNode.get_bam_modified, stamps), stamps.values()))):
            stamps[node] = stamp(node)
            for listener in self._listeners[node]:
                listener()
