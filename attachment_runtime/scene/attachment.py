"""A definition as applied to one component."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..assets import AssetHandle
from ..content import Asset, AttachmentDefinition, AttachmentError, Fragment
from ..content.toml_file import Location
from ..core.signals import log
from ..core.tags import fold, matches
from ..rig.nodes import Node
from .mount import Mount

if TYPE_CHECKING:
    from .component import AttachmentComponent


class Attachment:
    """Applies every fragment, or raises and leaves nothing behind."""

    uses_owner = False
    """Whether a fragment reached past the component's node, so that another owner needs it applied afresh."""
    stale = False
    """Whether that has happened, and this still clings to the former owner."""

    def __init__(
        self, component: AttachmentComponent, definition: AttachmentDefinition, handles: dict[Asset, AssetHandle]
    ) -> None:
        self.component, self.definition, self.handles = component, definition, handles
        self.mounts: list[Mount] = []
        """Parents before children."""
        self._outliers: list[Node] = []
        self._lights: dict[Node, Node | None] = {}
        try:
            self._apply(definition.fragments, None, ("fragments",))
        except BaseException:
            self.remove()
            raise

    def remove(self) -> None:
        while self.mounts:
            self.mounts.pop()._remove()
        for light in list(self._lights):
            self.switch_light(light, False)
        self._outliers.clear()

    def find(self, tag: str) -> list[Mount]:
        """The mounts that match a fragment tag: exact ones first, then other letter cases, then descendants."""
        found = [mount for mount in self.mounts if matches(mount.fragment.tag, tag)]
        return sorted(found, key=lambda mount: (mount.fragment.tag != tag, fold(mount.fragment.tag) != fold(tag)))

    def tell(self, method: str, *arguments: object) -> None:
        """Call a method of every fragment. One that raises is logged."""
        for mount in tuple(self.mounts):
            try:
                if not mount._removed:
                    getattr(mount.fragment, method)(mount, *arguments)
            except Exception:
                log.exception("%s: %s.%s raised", self.definition.id, type(mount.fragment).__name__, method)

    def add_outlier(self, node: Node) -> None:
        """Note a node that may lie outside the component's own, and so needs hiding separately."""
        self._outliers.append(node)
        if not self.component._shown:
            node.hide()

    def update_visibility(self) -> None:
        for node in self._outliers:
            node.show() if self.component._shown else node.hide()
        for light in list(self._lights):
            self.switch_light(light, True)

    def switch_light(self, light: Node, on: bool) -> None:
        # An owner is often dressed before it is placed, so until the next sweep it is taken to be in the main scene.
        scene = self._scene_of(light) or self.component.subsystem.base.render
        self._shine(light, scene if on and self.component._shown else None)
        if not on:
            del self._lights[light]
        lit = self.component.subsystem._lit
        lit.add(self) if self._lights else lit.discard(self)

    def follow_scene(self) -> None:
        """Let each light that is on shine only in the scene that it is in now."""
        for light in list(self._lights):
            self._shine(light, self._scene_of(light) if self.component._shown else None)

    def _shine(self, light: Node, scene: Node | None) -> None:
        lit = self._lights.get(light)
        if lit is not None and lit != scene:
            lit.clear_light(light)
        if scene is not None and lit != scene:
            scene.set_light(light)
        self._lights[Node(light)] = scene

    def _scene_of(self, light: Node) -> Node | None:
        top = light.get_top()
        return top if top == self.component.subsystem.base.render or top.find("**/-Camera") else None

    def _apply(self, fragments: Sequence[Fragment], parent: Mount | None, location: Location) -> None:
        for index, fragment in enumerate(fragments):
            mount = Mount(fragment, self, parent)
            try:
                fragment.apply(mount)
            except Exception as error:
                mount._remove(applied=False)
                raise self._explain(error, fragment, (*location, index)) from error
            self.mounts.append(mount)
            if fragment.children:
                self._apply(fragment.children, mount, (*location, index, "children"))

    def _explain(self, error: Exception, fragment: Fragment, location: Location) -> AttachmentError:
        if not isinstance(error, AttachmentError):
            name = fragment.type_name or type(fragment).__name__
            message = f"the {name} fragment raised {type(error).__name__}: {error}"
            return AttachmentError(self.definition.problem(message, *location))
        return AttachmentError(self.definition.problem(item.message, *location, error.key) for item in error.problems)
