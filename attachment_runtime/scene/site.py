"""What the components of one owner share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from panda3d.core import TransformState

from .nodes import Node, called, name_pattern, no_such_mesh, own_meshes, own_nodes
from .restyle import Restyler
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
        self._hidden: set[Node] = set()

    def walk(self) -> Iterator[AttachmentComponent]:
        for component in self.components:
            yield from component.walk()

    def posed(self, node: Node, relative_to: Node | None) -> TransformState:
        if self.batch is not None:
            self.batch.wake_seats()
        return posed_transform(node, relative_to)

    def check_hidable(self, hider: Mount, names: Sequence[str]) -> None:
        models = self._models_near(hider)
        for name in names:
            if not _meshes_called(name, models):
                meshes = [mesh for model in models for mesh in own_meshes(model.root)]
                raise no_such_mesh(name, meshes, models[0].label if models else "The owner")

    def update_hidden(self) -> None:
        """Hide exactly what the mounted fragments ask for. What the game itself had hidden stays hidden."""
        if not self.hiders and not self._hidden:
            return
        wanted: set[Node] = set()
        for hider, names in self.hiders.items():
            if hider.component._shown:
                models = self._models_near(hider)
                wanted.update(mesh for name in names for mesh in _meshes_called(name, models))
        for mesh in self._hidden - wanted:
            mesh.show()
        self._hidden = {mesh for mesh in wanted if mesh in self._hidden or not mesh.node().is_overall_hidden()}
        for mesh in self._hidden:
            mesh.hide()

    def _models_near(self, hider: Mount) -> list[Sockets]:
        """A helmet reaches the whole character; a scope only its own weapon, not the one in the holster."""
        root = hider.component
        while root.parent is not None:
            root = root.parent
        on_owner = root is hider.component
        others = (other for other in (self.walk() if on_owner else root.walk()) if other is not hider.component)
        return [self.sockets] * on_owner + [model for other in others for model in other._models]


def _meshes_called(name: str, models: Sequence[Sockets]) -> list[Node]:
    pattern = name_pattern(name)
    groups = called(name, (node for model in models for node in own_nodes(model.root, pattern)))
    return [group for group in groups if own_meshes(group)]
