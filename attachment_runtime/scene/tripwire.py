"""Tells when a character that is out of view is about to be drawn again, at no cost until then."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from panda3d.core import BoundingSphere, CallbackNode

from ..rig.nodes import Node
from ..rig.skeleton import Rig

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_FIRST = -(2**30)


class Tripwire:
    """Calls `on_seen` while Panda3D culls a character: after its animation, and before anything that it carries."""

    def __init__(self, base: ShowBase, on_seen: Callable[[], object]) -> None:
        self._base, self._on_seen = base, on_seen
        self._nodes: list[Node] = []

    def arm(self, rigs: Collection[Rig]) -> bool:
        """False where it cannot work: Python may not run in a thread that culls, and levels of detail come too late."""
        window = self._base.win
        if not (rigs and window) or window.get_gsg().get_threading_model().get_cull_stage() or any(r.lod for r in rigs):
            return False
        self.disarm()
        for rig in rigs:
            node = CallbackNode("")
            node.set_bounds(BoundingSphere())  # its own are infinite
            node.set_cull_callback(lambda _: self._on_seen())
            self._nodes.append(rig.character.attach_new_node(node, _FIRST))
        return True

    def disarm(self) -> None:
        while self._nodes:
            self._nodes[-1].node().clear_cull_callback()
            self._nodes.pop().detach_node()
