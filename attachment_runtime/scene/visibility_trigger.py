"""Tells when a character that is out of view is about to be drawn again, at no cost until then."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from ..rig.nodes import Node, callback_node
from ..rig.skeleton import Rig
from .cameras import culls_on_a_thread

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_FIRST = -(2**30)


class VisibilityTrigger:
    """Calls `on_seen` while Panda3D culls a character: after its animation, and before anything that it carries."""

    def __init__(self, base: ShowBase, on_seen: Callable[[], object]) -> None:
        self._base, self._on_seen = base, on_seen
        self._nodes: list[Node] = []

    def arm(self, rigs: Collection[Rig]) -> bool:
        """Start waiting for any of these rigs to be drawn.

        Returns False where that cannot work: with no window, under a threaded cull, or for an Actor with levels of
        detail.
        """
        if not (rigs and self._base.win) or culls_on_a_thread(self._base) or any(rig.lod for rig in rigs):
            return False
        self.disarm()
        for rig in rigs:
            node = callback_node()
            node.set_cull_callback(lambda _: self._on_seen())
            self._nodes.append(rig.character.attach_new_node(node, _FIRST))
        return True

    def disarm(self) -> None:
        while self._nodes:
            self._nodes[-1].node().clear_cull_callback()
            self._nodes.pop().detach_node()
