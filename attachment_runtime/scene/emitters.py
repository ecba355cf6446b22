"""Switches off lights and sounds whose nodes have left the scene.

Panda3D lets them go on shining and playing when their nodes are hidden, stashed or detached.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from ..core.signals import Signal
from ..rig.nodes import Node
from .services import FOLLOW, Services

_CHECKED_A_FRAME = 64

Listener = Callable[[Node | None], object]


def scene_showing(node: Node, main: Node, searched: dict[int, bool] | None = None) -> Node | None:
    """The top of the scene in which a node can be seen, if there is one.

    `searched` remembers which graphs have a camera, since to find none takes a walk through the whole graph.
    """
    if node.is_hidden() or node.is_stashed():
        return None
    if (top := node.get_top()) == main:
        return top
    searched = {} if searched is None else searched
    if (key := top.get_key()) not in searched:
        searched[key] = bool(top.find("**/-Camera"))
    return top if searched[key] else None


class Emitters:
    """Tells each listener which scene shows its node, or None, whenever that changes. Many are checked in turns."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._watched: dict[Listener, tuple[Node, Node | None]] = {}
        self._turn = 0
        self._searched: dict[int, bool] = {}  # since the last frame

    def watch(self, node: Node, listener: Listener, on_shown: Signal[[]]) -> Callable[[], None]:
        """Returns a function that stops watching. `on_shown` is a signal after which the node is checked at once."""
        disconnect = on_shown.connect(lambda: self._check(listener))

        def stop() -> None:
            disconnect()
            if self._watched.pop(listener)[1] is not None:
                listener(None)
            if not self._watched:
                self._searched.clear()
                self._services.each_frame.set(FOLLOW, self._check_some, False)

        self._watched[listener] = Node(node), None
        self._services.each_frame.set(FOLLOW, self._check_some, True)
        self._check(listener)
        return stop

    def _check(self, listener: Listener) -> None:
        if watched := self._watched.get(listener):
            node, before = watched
            if (scene := scene_showing(node, self._services.base.render, self._searched)) != before:
                self._watched[listener] = node, scene
                listener(scene)

    def _check_some(self) -> None:
        self._searched.clear()
        self._turn = self._turn + _CHECKED_A_FRAME if self._turn + _CHECKED_A_FRAME < len(self._watched) else 0
        for listener in list(islice(self._watched, self._turn, self._turn + _CHECKED_A_FRAME)):
            self._check(listener)
