"""Finds components by tag, and notices when their owners are gone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from panda3d.core import NodePath

from ..core.tags import fold, lineage
from ..rig.nodes import Node

if TYPE_CHECKING:
    from .component import AttachmentComponent


class TagRegistry:
    def __init__(self) -> None:
        # A component is filed under its tag and each ancestor of it, down to "", so that a lookup never searches.
        self._by_query: dict[str, dict[AttachmentComponent, None]] = {}
        self._owners: dict[AttachmentComponent, Node] = {}

    def add(self, component: AttachmentComponent) -> None:
        for query in ("", *lineage(component.tag)):
            self._by_query.setdefault(query, {})[component] = None

    def watch(self, component: AttachmentComponent, owner: Node | AttachmentComponent) -> None:
        if isinstance(owner, NodePath):
            self._owners[component] = owner
        else:
            self._owners.pop(component, None)

    def remove(self, component: AttachmentComponent) -> None:
        self._owners.pop(component, None)
        for query in ("", *lineage(component.tag)):
            filed = self._by_query[query]
            del filed[component]
            if not filed:
                del self._by_query[query]

    def find(self, tag: str) -> list[AttachmentComponent]:
        return [component for component in tuple(self._by_query.get(fold(tag), ())) if is_alive(component)]

    def sweep(self) -> None:
        if not all(self._owners.values()):  # an empty NodePath is false, and this loop runs no Python
            for component in list(self._owners):
                is_alive(component)

    def __bool__(self) -> bool:
        return bool(self._by_query)


def is_alive(component: AttachmentComponent) -> bool:
    """Destroys the component if the game has removed its owner."""
    root = component
    while root.parent is not None:
        root = root.parent
    if not root.destroyed and root.owner.is_empty():
        root.destroy()
    return not component.destroyed
