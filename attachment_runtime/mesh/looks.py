"""Hides and paints an owner's meshes as its attachments ask. It runs after every change, so it searches seldom."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.tags import fold
from ..rig.nodes import MOUNTED, Node, called, material_names, mesh_groups, no_such_mesh, own_meshes, picked_material
from .restyle import Layer, Restyler, narrowed, veil


class DrawItem(NamedTuple):
    """A model that is mounted on the owner."""

    root: Node
    source: object
    """What mounted it."""
    group: object
    """What it is a part of, such as one weapon."""
    garment: bool = False
    names: frozenset[str] | None = None
    """Its node names, case-folded, if they are known."""
    worn: bool = False
    """True for a garment, and for any other part of an outfit."""


class Cover(NamedTuple):
    """A wish to hide meshes of these names, or with a `layer` to paint them."""

    names: tuple[str, ...]
    source: object
    group: object | None = None
    """A helmet reaches the whole character (None); an optic only its own weapon, not the one in the holster."""
    layer: Layer | None = None
    own_first: bool = False
    """A weapon or a body hides a mesh of its own model in preference to any other of that name."""
    then_wearer: bool = False
    """A part of a garment looks on the wearer, and on what that wears, for a name that its `group` lacks."""


class _Reach(NamedTuple):
    """Where to look for a name."""

    body: bool
    items: list[DrawItem]


class Looks:
    """`own` leaves out those of some nodes under the body that belong to another owner."""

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
        """Search afresh for these, since the game may have added meshes."""
        for name in names:
            for found in self._found.values():
                found.pop(name, None)

    def require(self, cover: Cover, items: Sequence[DrawItem]) -> None:
        """Raise if a name is not there to cover."""
        reaches = self._reaches(cover, items)
        for name in cover.names:
            if not self._nearest(name, reaches):
                within = [item for reach in reaches for item in reach.items]
                meshes = self._own(own_meshes(self._body)) if reaches[-1].body else []
                meshes += [mesh for item in within for mesh in own_meshes(item.root)]
                names_item = within and (cover.own_first or not reaches[-1].body)
                label = within[0].root.name if names_item else self._label if reaches[-1].body else "The owner"
                raise no_such_mesh(name, meshes, label)

    def update(self, items: Sequence[DrawItem], covers: Iterable[Cover]) -> None:
        """Hide and paint exactly what is asked for. What the game itself had hidden stays hidden."""
        roots = self._body, *(item.root for item in items)
        self._found = {root: self._found[root] for root in roots if root in self._found}
        on_body = map(tuple, self._found.get(self._body, {}).values())
        self._owned = {nodes: self._owned[nodes] for nodes in on_body if nodes in self._owned}
        wanted = dict.fromkeys(change for cover in covers for change in self._changes(cover, items))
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

    def _changes(self, cover: Cover, items: Sequence[DrawItem]) -> Iterator[tuple[Node, Layer | None]]:
        reaches = self._reaches(cover, items)
        picked = [(name, group) for name in cover.names for group in self._nearest(name, reaches)]
        if not cover.names:  # with no meshes of its own, it is a body that is made of garments, or a part's weapon
            meshes = self._own(own_meshes(self._body)) if cover.group is None else []
            picked = [("", group) for group in meshes or [item.root for item in reaches[0].items]]
        for name, group in picked:
            if picked_material(name) is not None:
                yield group, narrowed(cover.layer or veil, name)
            elif cover.layer is None and not group.find(f"**/={MOUNTED}"):
                yield group, None
            else:  # hiding a node would hide the gear on it too
                yield from ((mesh, cover.layer or veil) for mesh in own_meshes(group))

    def _reaches(self, cover: Cover, items: Sequence[DrawItem]) -> list[_Reach]:
        """In the order in which they are tried."""
        reaches = [_Reach(cover.group is None, _within_reach(cover, items))]
        if cover.own_first:
            own = _Reach(False, [item for item in items if item.source is cover.source])
            if not self._names_all(cover.names, own):  # as a sword does that replaces its twin in a character's file
                reaches.insert(0, own)
        if cover.then_wearer:
            reaches.append(_Reach(True, [item for item in items if item.worn and item.source is not cover.source]))
        return reaches

    def _names_all(self, names: Sequence[str], reach: _Reach) -> bool:
        """Whether hiding these would leave nothing of some models."""
        named = [(name, group) for name in names for group in self._named(name, reach)]
        hidden = {(mesh, picked_material(name)) for name, group in named for mesh in own_meshes(group)}
        return bool(hidden) and all(
            (mesh, None) in hidden or (mesh, fold(material)) in hidden
            for item in reach.items
            for mesh in own_meshes(item.root)
            for material in material_names(mesh)
        )

    def _nearest(self, name: str, reaches: list[_Reach]) -> list[Node]:
        return next(filter(None, (self._named(name, reach) for reach in reaches)), [])

    def _named(self, name: str, reach: _Reach) -> list[Node]:
        found = []
        if reach.body and (on_body := tuple(self._search(self._body, name))):
            if on_body not in self._owned:
                self._owned[on_body] = self._own(list(on_body))
            found += self._owned[on_body]
        folded, by_material = fold(name), picked_material(name) is not None
        for item in reach.items:
            if by_material or item.names is None or folded in item.names:
                found += self._search(item.root, name)
        return found if by_material else called(name, found)

    def _search(self, root: Node, name: str) -> list[Node]:
        found = self._found.setdefault(root, {})
        if name not in found or not all(map(root.is_ancestor_of, found[name])):
            found[name] = mesh_groups(root, name)
        return found[name]


def _within_reach(cover: Cover, items: Sequence[DrawItem]) -> list[DrawItem]:
    """What asks for a cover keeps its own meshes. Paint stays off what is merely carried."""
    if cover.layer is not None and cover.group is not None:
        return [item for item in items if item.source is cover.group]
    return [
        item
        for item in items
        if item.source is not cover.source
        and (item.garment or cover.layer is None)
        and (cover.group is None or item.group is cover.group)
    ]
