"""A definition as applied to one component."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..content import Asset, AttachmentDefinition, AttachmentError, AttachmentEvent, Fragment
from ..content.toml_file import Location
from ..signals import log
from ..tags import fold, matches
from .assets import AssetHandle
from .mount import Mount
from .nodes import Node

if TYPE_CHECKING:
    from .component import AttachmentComponent


class Attachment:
    """Applies every fragment, or raises and leaves nothing behind."""

    uses_owner = False
    """Whether a fragment reached past the component's node, so that another owner needs it applied afresh."""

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

    def send(self, event: AttachmentEvent) -> None:
        for mount in tuple(self.mounts):
            try:
                if not mount._removed:
                    mount.fragment.on_event(mount, event)
            except Exception:
                log.exception("%s: a %s raised on %s", self.definition.id, type(mount.fragment).__name__, event.tag)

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
        if (lit := self._lights.pop(light, None)) is not None:
            lit.clear_light(light)
        if on:
            scene = self._scene_of(light) if self.component._shown else None
            if scene is not None:
                scene.set_light(light)
            self._lights[Node(light)] = scene

    def _scene_of(self, light: Node) -> Node:
        """The graph that the light is in, unless no camera is there: an owner is often dressed before it is placed."""
        top = light.get_top()
        render: Node = self.component.subsystem.base.render
        return top if top == render or top.find("**/-Camera") else render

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
