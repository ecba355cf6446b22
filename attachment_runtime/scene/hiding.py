"""Hides the meshes that attachments cover. This is settled after every change to their owner, so it searches seldom."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from ..core.tags import fold
from ..rig.nodes import MOUNTED, Node, called, name_pattern, no_such_mesh, own_meshes, own_nodes
from .restyle import VEIL

if TYPE_CHECKING:
    from .component import AttachmentComponent
    from .mount import Mount
    from .site import Site

Scope: TypeAlias = "AttachmentComponent | None"
"""A helmet reaches the whole character (None); an optic only its own weapon, not the one in the holster."""


class Hiding:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._asked: dict[Mount, tuple[str, ...]] = {}
        self._on_owner: dict[str, list[Node]] = {}  # searching the owner walks through all that it wears
        self._hidden: dict[tuple[Node, bool], list[Callable[[], None]]] = {}  # what shows each again

    def ask(self, hider: Mount, names: Sequence[str], optional: bool) -> None:
        component, scope = hider.component, _scope(hider.component)
        for name in names:
            self._on_owner.pop(name, None)  # the game may have added meshes since
        if not optional:
            holders = self._holders(scope, names)
            for name in names:
                if not self._search(name, scope, holders, but=component):
                    raise self._no_such_mesh(name, scope, but=component)
        self._asked[hider] = (*self._asked.get(hider, ()), *names)

    def withdraw(self, hider: Mount) -> None:
        self._asked.pop(hider, None)

    def update(self) -> None:
        """Hide exactly what the mounted fragments ask for. What the game itself had hidden stays hidden."""
        wanted = {(node, bool(node.find(f"**/={MOUNTED}"))) for node in self._covered()}
        for covered in self._hidden.keys() - wanted:
            for undo in self._hidden.pop(covered):
                undo()
        for node, carries_gear in wanted - self._hidden.keys():
            if carries_gear:
                self._hidden[node, True] = [self._site.restyler.add(mesh, VEIL) for mesh in own_meshes(node)]
            elif not node.node().is_overall_hidden():
                node.hide()
                self._hidden[node, False] = [node.show]

    def _covered(self) -> Iterable[Node]:
        # A component that is alone in asking for a name keeps its own mesh of that name.
        spared: dict[Scope, dict[str, AttachmentComponent | None]] = {}
        for hider, names in self._asked.items():
            if (component := hider.component)._shown:
                by_name = spared.setdefault(_scope(component), {})
                for name in names:
                    by_name[name] = component if by_name.get(name, component) is component else None
        for scope, by_name in spared.items():
            holders = self._holders(scope, by_name)
            for name, but in by_name.items():
                yield from self._search(name, scope, holders, but)

    def _holders(self, scope: Scope, names: Iterable[str]) -> list[Mount]:
        """The mounts that may have a node of one of the names."""
        folded = set(map(fold, names))
        return [
            mount
            for component in (scope or self._site).walk()
            for mount in (component._attachment.mounts if component._attachment else ())
            if mount._model and (mount._exposed or not mount._prototype or folded & mount._prototype.names)
        ]

    def _search(self, name: str, scope: Scope, holders: list[Mount], but: AttachmentComponent | None) -> list[Node]:
        found = []
        if scope is None:
            owner, known = self._site.node, self._on_owner.get(name)
            if known is None or not all(map(owner.is_ancestor_of, known)):
                known = self._on_owner[name] = _mesh_groups(owner, name)
            found += known
        for mount in holders:
            if mount._model and mount.component is not but:
                found += _mesh_groups(mount._model.root, name)
        return called(name, found)

    def _no_such_mesh(self, name: str, scope: Scope, but: AttachmentComponent) -> Exception:
        others = (other for other in (scope or self._site).walk() if other is not but)
        models = [self._site.sockets] * (scope is None) + [model for other in others for model in other._models]
        meshes = [mesh for model in models for mesh in own_meshes(model.root)]
        return no_such_mesh(name, meshes, models[0].label if models else "The owner")


def _scope(hider: AttachmentComponent) -> Scope:
    root = hider
    while root.parent is not None:
        root = root.parent
    return None if root is hider else root


def _mesh_groups(root: Node, name: str) -> list[Node]:
    """The nodes that may have that name, and have meshes at or under them."""
    return [node for node in own_nodes(root, name_pattern(name)) if node.node().is_geom_node() or own_meshes(node)]
