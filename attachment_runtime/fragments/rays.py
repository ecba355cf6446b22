"""Raycasts into the scene graph, for lasers and blades."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from panda3d.core import (
    CollideMask,
    CollisionEntry,
    CollisionHandlerQueue,
    CollisionNode,
    CollisionSegment,
    CollisionTraverser,
    LPoint3,
)

from ..rig.nodes import Node

Segment = tuple[LPoint3, LPoint3]


def collide(segments: Iterable[Segment], root: Node, mask: CollideMask, carrier: Node) -> Iterator[CollisionEntry]:
    """What some segments in world space hit under `root`, nearest first. `carrier` and all under it are left out."""
    probe, queue, traverser = CollisionNode("probe"), CollisionHandlerQueue(), CollisionTraverser()
    probe.from_collide_mask, probe.into_collide_mask = mask, CollideMask()
    for start, end in segments:
        if not start.almost_equal(end, 1e-5):
            probe.add_solid(CollisionSegment(start, end))
    traverser.add_collider(placed := root.get_top().attach_new_node(probe), queue)
    traverser.traverse(root)
    placed.detach_node()
    queue.sort_entries()
    entries: Any = queue.entries
    return (entry for entry in entries if not carrier.is_ancestor_of(entry.get_into_node_path()))
