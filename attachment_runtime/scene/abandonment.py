"""Detects that a game has dropped its last reference to a node that it took out of its scene.

Panda3D does not report that. The only way to learn whether anyone else holds an object is to let go of it, and see
whether it lives on.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakValueDictionary

from panda3d.core import PandaNode, WeakNodePath

from ..rig.nodes import Node
from .owner import Owner


def is_abandoned(owners: Sequence[Owner]) -> bool:
    """Whether only the library still refers to the graph that these owners are in. Their keys may change."""
    if not any(owner.paths for owner in owners) or owners[0].node.get_top().find("**/-Camera"):
        return False
    if any(step.node().get_num_parents() > 1 for owner in owners for step in owner.node.ancestors):
        return False  # an instance, whose other places are unknown
    top = owners[0].node.get_top().node()
    # The top comes first, so that a level which the game keeps also keeps the Actors that only the runtime holds.
    at_top = [owner for owner in owners if not owner.node.has_parent()]
    return not (_is_held(top, at_top, [top]) or _is_held(top, owners, [owner.node.node() for owner in owners]))


def _is_held(top: PandaNode, owners: Sequence[Owner], cut: list[PandaNode]) -> bool:
    """Whether the game holds one of these owners, or a NodePath that passes through `top` but through no `cut` node."""
    try:
        if any(map(_let_go, owners)):
            return True
        steps = [WeakNodePath(Node(top)), *(WeakNodePath(owner.node) for owner in owners)]
        # A NodePath keeps every step above it alive, and the runtime has many that lead through each owner.
        aside = {node: PandaNode("") for node in cut}
        for node, holder in aside.items():
            holder.steal_children(node)
        nodes = [owner.node.node() for owner in owners]
        for owner in owners:
            owner.node.clear()
        alive = [step.get_node_path() for step in steps if not step.was_deleted()]
        for node, holder in aside.items():
            node.steal_children(holder)
        for owner, node in zip(owners, nodes, strict=True):
            owner.node.assign(Node.any_path(node))
        return bool(alive)
    finally:
        for owner in owners:
            owner.paths.update({user: Node(path) for user, path in owner.paths.items() if path is owner.node})


def _let_go(owner: Owner) -> bool:
    """Replace the game's NodePaths and Actors in `owner.paths` by our own path.

    Returns whether an Actor survived that, which means that the game holds it. Such an Actor is put back.
    """
    survivors: WeakValueDictionary[object, Node] = WeakValueDictionary()
    for user in owner.paths:
        with suppress(TypeError):  # a plain NodePath allows no weak reference, so its step is watched instead
            survivors[user] = owner.paths[user]
        owner.paths[user] = owner.node
    owner.paths.update(survivors)
    return bool(survivors)
