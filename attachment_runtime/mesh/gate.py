"""Makes a camera pass over some children of a node, which stay where they are and as they are.

An empty marker stands at each end of a run of such children. The first changes the cull traverser's camera mask to
one bit, which the parent hides and only markers show through. The second gives the mask back.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import dropwhile, groupby
from typing import Any

from panda3d.core import BitMask32, PandaNode, RigidBodyCombiner

from ..rig.nodes import Node, add_node, callback_node, kept_node

GATE_BIT = BitMask32.bit(30)
_NEIGHBOUR, _NONE = BitMask32.bit(29), BitMask32()
_MARKER = "attachment-runtime-marker"
"""Its value is the marker's address, which tells it from a copy."""


class Gate:
    """Asks `replaces(data, traverser)` whenever a camera comes to `tops`. If so, `scene` is drawn and they are not."""

    def __init__(self, parent: Node, tops: Collection[Node], replaces: Callable[[Any, Any], bool]) -> None:
        self._parent, self._replaces = parent, replaces
        self._mask: BitMask32 | None = None  # the camera's own, between the first marker and the last
        self._markers: list[Node] = []
        for inside, run in groupby(dropwhile(lambda child: child not in tops, parent.children), tops.__contains__):
            if inside:
                self._mark(self._resume if self._markers else self._enter)
            for child in run:  # Panda3D can only append a child, so this is how the order is kept
                child.reparent_to(parent, child.get_sort())
            if inside:
                self._mark(self._pause)
        first, last = self._markers[0], self._markers[-1]
        last.node().set_cull_callback(self._leave)
        for marker in self._markers[1:]:
            marker.show_through(GATE_BIT)
        parent.hide(GATE_BIT)
        self._was_final = parent.node().is_final()
        parent.node().set_final(True)  # else the markers are culled when it is only partly in view
        self._address = first.node().this
        # Nothing but drawing reaches a combiner's scene. Panda3D visits it only if something under it might draw.
        combiner = RigidBodyCombiner("")
        combiner.add_child(callback_node())
        first.attach_new_node(kept_node()).attach_new_node(combiner)
        self.scene: PandaNode = combiner.get_internal_scene().node()
        self.markers: list[PandaNode] = [marker.node() for marker in self._markers]

    @staticmethod
    def stands_in(parent: Node) -> bool:
        """Whether a node has a gate already, as when it is part of two owners."""
        return any(each.get_tag(_MARKER) == str(each.node().this) for each in parent.find_all_matches(f"={_MARKER}"))  # type: ignore[attr-defined]

    def layout(self) -> object:
        """Differs once a child has left the gate, or the game has shown the bit that the parent must hide."""
        parent = self._parent.node()
        span = parent.find_child(self.markers[-1]) - parent.find_child(self.markers[0])
        return span, parent.get_draw_show_mask().get_bit(30)

    def remove(self) -> None:
        for marker in self._markers:
            marker.node().clear_cull_callback()
            marker.detach_node()
        parent = self._parent.node()
        parent.set_final(self._was_final and parent.is_final())
        # If the game has hidden or shown the parent for all cameras, the bit is as its neighbour is.
        if not parent.draw_control_mask & _NEIGHBOUR:
            parent.adjust_draw_mask(_NONE, _NONE, GATE_BIT)
        elif parent.draw_show_mask & _NEIGHBOUR:
            parent.adjust_draw_mask(GATE_BIT, _NONE, _NONE)

    def _mark(self, callback: Callable[[Any], None]) -> None:
        # All markers have empty bounds, so a camera comes to all of them or to none.
        marker = add_node(self._parent, callback_node())
        marker.set_tag(_MARKER, str(marker.node().this))
        marker.node().set_cull_callback(callback)
        self._markers.append(marker)

    def _enter(self, culling: Any) -> None:
        data, traverser = culling.get_data(), culling.get_trav()
        # A copy of the parent has this callback too, and draws its own meshes.
        if data.node().this == self._address and self._replaces(data, traverser):
            culling.upcall()
            self._mask = BitMask32(traverser.get_camera_mask())
            traverser.set_camera_mask(GATE_BIT)

    def _pause(self, culling: Any) -> None:
        if self._mask is not None:
            culling.get_trav().set_camera_mask(self._mask)

    def _resume(self, culling: Any) -> None:
        if self._mask is not None:
            culling.get_trav().set_camera_mask(GATE_BIT)

    def _leave(self, culling: Any) -> None:
        self._pause(culling)
        self._mask = None
