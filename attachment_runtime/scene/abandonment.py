"""Tells whether a game still holds something that it has taken out of its scene. Panda3D gives no notice."""

import sys
from collections.abc import Collection

from panda3d.core import PandaNode, WeakNodePath

from ..rig.nodes import Node


def is_abandoned(top: WeakNodePath, paths: list[Node], ours: Collection[Node], counted: int) -> bool:
    """Whether nothing but the runtime leads into the graph under `top`.

    `paths` are the game's objects for the owners in it, which the runtime refers to `counted` times in all, and `ours`
    the runtime's copies. A path keeps every step above it alive, and the runtime has many that lead through each
    owner. So those are cut off for a moment, to see whether any step outlives them. An Actor's paths to itself
    are not the game's. The owners' paths may have new keys afterwards.
    """
    if sum(sys.getrefcount(path) - 3 for path in paths) > counted:  # the list, the loop and the call hold each too
        return False
    inner = [
        own for path in paths for own in getattr(path, "__dict__", {}).values() if type(own) is Node and own == path
    ]
    routes = [(path, [step.node() for step in path.ancestors]) for path in (*paths, *inner, *ours)]
    if any(node.get_num_parents() > 1 for _, route in routes for node in route):
        return False  # an instance, whose other places are unknown
    owners = [WeakNodePath(path) for path in ours]
    cut = {route[0]: PandaNode("") for _, route in routes}
    for node, aside in cut.items():
        aside.steal_children(node)
    for path, _ in routes:
        Node.clear(path)
    alive = [step.get_node_path() for step in (top, *owners) if not step.was_deleted()]
    for node, aside in cut.items():
        node.steal_children(aside)
    for path, route in routes:
        path.assign(Node.any_path(route[0]))
    return not alive
