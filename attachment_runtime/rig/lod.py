"""Follows an Actor's own levels of detail."""

from typing import Any

from panda3d.core import LODNode

from .nodes import Node, add_node, kept_node


class LodFollower:
    """A node beside an Actor's LODNode that is drawn whenever any of its levels is."""

    def __init__(self, switch: Node) -> None:
        self._switch = switch
        self._top: Node | None = None

    @property
    def node(self) -> Node:
        """In the space of the LODNode's parent."""
        if self._top is None:
            self._top = add_node(self._switch.get_parent(), LODNode("gear"))
            self._node: Node = self._top.attach_new_node(kept_node())
            self.follow()
        return self._node

    def follow(self) -> None:
        """Copy the switch distances that the game has set on the Actor."""
        if self._top is not None:
            theirs: Any = self._switch.node()
            ours: Any = self._top.node()
            ours.clear_switches()
            ours.add_switch(max(theirs.ins, default=0), min(theirs.outs, default=0))
            ours.center = self._switch.get_mat().xform_point(theirs.center)
            ours.lod_scale = theirs.lod_scale

    def remove(self) -> None:
        if self._top is not None:
            self._top.detach_node()
            self._top = None
