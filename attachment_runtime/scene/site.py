"""What the components of one owner share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from panda3d.core import TransformState

from .nodes import MOUNTED, Node, called, name_pattern, no_such_mesh, own_meshes, own_nodes
from .restyle import VEIL, Restyler
from .skeleton import Rigging
from .sockets import Sockets, posed_transform

if TYPE_CHECKING:
    from .batching import Batch
    from .component import AttachmentComponent
    from .mount import Mount


class Site:
    """An owner, with the components that are mounted directly on it."""

    def __init__(self, owner: Node, rigging: Rigging) -> None:
        self.node: Node = Node(owner)
        """Our own path to the owner: the game's becomes empty when it removes the node."""
        self.key = owner.get_key()
        self.sockets = Sockets(self.node, f'"{owner.name}"', rigging)
        self.components: dict[AttachmentComponent, None] = {}
        self.restyler = Restyler()
        self.hiders: dict[Mount, Sequence[str]] = {}
        self.batch: Batch | None = None
        self._hidden: list[Callable[[], None]] = []  # what shows each hidden mesh again

    def walk(self) -> Iterator[AttachmentComponent]:
        for component in self.components:
            yield from component.walk()

    def posed(self, node: Node, relative_to: Node | None) -> TransformState:
        if self.batch is not None:
            self.batch.wake_seats()
        return posed_transform(node, relative_to)

    def check_hidable(self, hider: Mount, names: Sequence[str]) -> None:
        models = self._models(_scope(hider.component), but=hider.component)
        for name in names:
            if not _meshes_called(name, models):
                meshes = [mesh for model in models for mesh in own_meshes(model.root)]
                raise no_such_mesh(name, meshes, models[0].label if models else "The owner")

    def update_hidden(self) -> None:
        """Hide exactly what the mounted fragments ask for. What the game itself had hidden stays hidden."""
        if not (self.hiders or self._hidden):
            return
        asking: dict[tuple[AttachmentComponent | None, str], set[AttachmentComponent]] = {}
        for hider, names in self.hiders.items():
            for name in names if hider.component._shown else ():
                asking.setdefault((_scope(hider.component), name), set()).add(hider.component)
        wanted: set[Node] = set()
        for (scope, name), components in asking.items():
            wanted.update(
                _meshes_called(name, self._models(scope, but=components.pop() if len(components) == 1 else None))
            )
        while self._hidden:
            self._hidden.pop()()
        for node in wanted:
            if node.find(f"**/={MOUNTED}"):
                self._hidden += [self.restyler.add(mesh, VEIL) for mesh in own_meshes(node)]
            elif not node.node().is_overall_hidden():
                node.hide()
                self._hidden.append(node.show)

    def _models(self, scope: AttachmentComponent | None, but: AttachmentComponent | None) -> list[Sockets]:
        others = (other for other in (scope or self).walk() if other is not but)
        return [self.sockets] * (scope is None) + [model for other in others for model in other._models]


def _scope(hider: AttachmentComponent) -> AttachmentComponent | None:
    """A helmet reaches the whole character (None); a scope only its own weapon, not the one in the holster."""
    root = hider
    while root.parent is not None:
        root = root.parent
    return None if root is hider else root


def _meshes_called(name: str, models: Sequence[Sockets]) -> list[Node]:
    pattern = name_pattern(name)
    groups = called(name, (node for model in models for node in own_nodes(model.root, pattern)))
    return [group for group in groups if own_meshes(group)]
