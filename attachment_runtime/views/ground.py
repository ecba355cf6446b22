"""Shows dropped weapons and loot. Each has a node of its own, so that its `hide` fragments affect nothing else."""

from __future__ import annotations

from dataclasses import replace

from ..builds.build import Build
from ..builds.rules.resolve import ResolvedBuild
from ..rig.nodes import ONE, Node, Triple, offset, tight_bounds
from ..scene.subsystem import AttachmentSubsystem
from ..scene.tracking import OwnerRef
from .build_view import BuildView
from .standalone import without_owner


class Ground:
    """The parent of dropped things: the game's node, or `render` if it gave none or that has left the scene."""

    def __init__(self, attachments: AttachmentSubsystem, node: Node | None) -> None:
        self._attachments = attachments
        self._given = attachments.track(node) if node else None
        self._was_shown = False
        self._node()

    def add_holder(self, pos: Triple, hpr: Triple) -> OwnerRef:
        """A new node at that place, to mount one dropped thing on. Free it with `remove_holder`."""
        node = self._node().attach_new_node("dropped")
        node.set_transform(offset(pos, hpr, ONE))
        return self._attachments.track(node)

    def release(self) -> None:
        """Stop tracking the game's node."""
        if self._given:
            self._given.release()

    def _node(self) -> Node:
        ground, render = self._given and self._given.node, self._attachments.base.render
        if not ground:  # an empty NodePath is false
            return render
        shown = render.is_ancestor_of(ground)
        self._was_shown |= shown
        return render if self._was_shown and not shown else ground


def remove_holder(holder: OwnerRef) -> None:
    holder.node.remove_node()
    holder.release()


class LootView(BuildView[Build]):
    """An item that lies on the ground. A garment is modelled at the height where it is worn, so it is lowered."""

    def __init__(self, attachments: AttachmentSubsystem, holder: OwnerRef, build: Build) -> None:
        super().__init__(attachments, holder.node, build)
        self.holder = holder
        self.on_loaded.connect(self._rest)

    def destroy(self) -> None:
        super().destroy()
        remove_holder(self.holder)

    def _resolve(self, build: Build) -> ResolvedBuild:
        resolved = super()._resolve(build)
        return replace(resolved, body=without_owner(resolved.body))

    def _rest(self) -> None:
        """Centre the loaded model on its node, with its lowest point on the ground."""
        if not self.root.destroyed and (bounds := tight_bounds(self.root.node, self.root.node)):
            low, high = bounds
            self.root.move(pos=(-(low.x + high.x) / 2, -(low.y + high.y) / 2, -low.z))
