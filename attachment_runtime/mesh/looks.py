"""Hides and paints an owner's meshes as its attachments ask. It runs after every change, so it caches its searches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.tags import fold
from ..rig.nodes import MOUNTED, Node, called, material_names, mesh_groups, no_such_mesh, own_meshes, picked_material
from .restyle import Layer, Restyler, limited_to, veil


class DrawItem(NamedTuple):
    """A model that is mounted on the owner."""

    root: Node
    source: object
    """The mount point that shows it."""
    group: object
    """The outermost mount point that it is on, which all the parts of one weapon share."""
    garment: bool = False
    names: frozenset[str] | None = None
    """Its node names, case-folded, if they are known."""
    worn: bool = False
    """True for a garment, and for any other part of an outfit."""


class MeshOverride(NamedTuple):
    """A request to hide the meshes of these names, or with a `layer` to paint them. `source` is who asks."""

    names: tuple[str, ...]
    source: object
    group: object | None = None
    """Limits it to one group of draw items, as an optic is to its own weapon. None reaches the whole character."""
    layer: Layer | None = None
    own_first: bool = False
    """A weapon or a body hides a mesh of its own model in preference to any other of that name."""
    then_wearer: bool = False
    """A part of a garment looks on the wearer, and on what that wears, for a name that its `group` lacks."""


class _SearchScope(NamedTuple):
    """Where to look for a name: in these draw items, and if `body` is true in the owner's own meshes."""

    body: bool
    items: list[DrawItem]


class Looks:
    """What is hidden and painted on one owner, whose node is `body`.

    `own` filters nodes found under the body, leaving out those that belong to another owner.
    """

    def __init__(self, body: Node, label: str, own: Callable[[list[Node]], list[Node]] = list) -> None:
        self.restyler = Restyler()
        self._body, self._label, self._own = body, label, own
        # A search walks through all that is mounted below, so what it found in each model is kept.
        self._found: dict[Node, dict[str, list[Node]]] = {}
        self._owned: dict[tuple[Node, ...], list[Node]] = {}
        self._done: dict[tuple[Node, Layer | None], Callable[[], object]] = {}  # with what undoes each

    def __bool__(self) -> bool:
        """Whether anything is hidden or painted."""
        return bool(self._done)

    def forget(self, names: Iterable[str]) -> None:
        """Drop the cached searches for these names, since the game may have added meshes."""
        for name in names:
            for found in self._found.values():
                found.pop(name, None)

    def require(self, override: MeshOverride, items: Sequence[DrawItem]) -> None:
        """Raise a `MissingMeshError` if one of the names matches no mesh within reach."""
        scopes = self._scopes(override, items)
        for name in override.names:
            if not self._nearest(name, scopes):
                within = [item for scope in scopes for item in scope.items]
                meshes = self._own(own_meshes(self._body)) if scopes[-1].body else []
                meshes += [mesh for item in within for mesh in own_meshes(item.root)]
                names_item = within and (override.own_first or not scopes[-1].body)
                label = within[0].root.name if names_item else self._label if scopes[-1].body else "The owner"
                raise no_such_mesh(name, meshes, label)

    def update(self, items: Sequence[DrawItem], overrides: Iterable[MeshOverride]) -> None:
        """Hide and paint exactly what is asked for. What the game itself had hidden stays hidden."""
        roots = self._body, *(item.root for item in items)
        self._found = {root: self._found[root] for root in roots if root in self._found}
        on_body = map(tuple, self._found.get(self._body, {}).values())
        self._owned = {nodes: self._owned[nodes] for nodes in on_body if nodes in self._owned}
        wanted = dict.fromkeys(change for override in overrides for change in self._changes(override, items))
        for change in [change for change in self._done if change not in wanted]:
            self._done.pop(change)()
        for node, layer in wanted:
            if (node, layer) in self._done:
                continue
            if layer is not None:
                self._done[node, layer] = self.restyler.add(node, layer)
            elif not node.node().is_overall_hidden():
                node.hide()
                self._done[node, None] = node.show

    def _changes(self, override: MeshOverride, items: Sequence[DrawItem]) -> Iterator[tuple[Node, Layer | None]]:
        """Each node to change, with the layer to put on it, or with None if the node itself is to be hidden."""
        scopes = self._scopes(override, items)
        picked = [(name, group) for name in override.names for group in self._nearest(name, scopes)]
        if not override.names:  # with no meshes of its own, it is a body that is made of garments, or a part's weapon
            meshes = self._own(own_meshes(self._body)) if override.group is None else []
            picked = [("", group) for group in meshes or [item.root for item in scopes[0].items]]
        for name, group in picked:
            if picked_material(name) is not None:
                yield group, limited_to(override.layer or veil, name)
            elif override.layer is None and not group.find(f"**/={MOUNTED}"):
                yield group, None
            else:  # hiding a node would hide the gear on it too
                yield from ((mesh, override.layer or veil) for mesh in own_meshes(group))

    def _scopes(self, override: MeshOverride, items: Sequence[DrawItem]) -> list[_SearchScope]:
        """The places in which to look for the names, in the order in which they are tried."""
        scopes = [_SearchScope(override.group is None, _within_reach(override, items))]
        if override.own_first:
            own = _SearchScope(False, [item for item in items if item.source is override.source])
            if not self._names_all(override.names, own):  # as a sword does that replaces its twin in a character's file
                scopes.insert(0, own)
        if override.then_wearer:
            scopes.append(
                _SearchScope(True, [item for item in items if item.worn and item.source is not override.source])
            )
        return scopes

    def _names_all(self, names: Sequence[str], scope: _SearchScope) -> bool:
        """Whether these names match every mesh in the scope, so that hiding them would leave nothing."""
        named = [(name, group) for name in names for group in self._named(name, scope)]
        hidden = {(mesh, picked_material(name)) for name, group in named for mesh in own_meshes(group)}
        return bool(hidden) and all(
            (mesh, None) in hidden or (mesh, fold(material)) in hidden
            for item in scope.items
            for mesh in own_meshes(item.root)
            for material in material_names(mesh)
        )

    def _nearest(self, name: str, scopes: list[_SearchScope]) -> list[Node]:
        """The nodes of this name in the first scope that has any."""
        return next(filter(None, (self._named(name, scope) for scope in scopes)), [])

    def _named(self, name: str, scope: _SearchScope) -> list[Node]:
        found = []
        if scope.body and (on_body := tuple(self._search(self._body, name))):
            if on_body not in self._owned:
                self._owned[on_body] = self._own(list(on_body))
            found += self._owned[on_body]
        folded, by_material = fold(name), picked_material(name) is not None
        for item in scope.items:
            if by_material or item.names is None or folded in item.names:
                found += self._search(item.root, name)
        return found if by_material else called(name, found)

    def _search(self, root: Node, name: str) -> list[Node]:
        found = self._found.setdefault(root, {})
        if name not in found or not all(map(root.is_ancestor_of, found[name])):
            found[name] = mesh_groups(root, name)
        return found[name]


def _within_reach(override: MeshOverride, items: Sequence[DrawItem]) -> list[DrawItem]:
    """The draw items that may be changed. Nothing hides its own meshes, and paint stays off what is merely carried."""
    if override.layer is not None and override.group is not None:
        return [item for item in items if item.source is override.group]
    return [
        item
        for item in items
        if item.source is not override.source
        and (item.garment or override.layer is None)
        and (override.group is None or item.group is override.group)
    ]
