"""What stands on the stage: a weapon or a dressed mannequin, apart from the one in the game's world."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ClassVar, Protocol

from panda3d.core import Point3, Vec3

from attachment_runtime import AttachmentSubsystem, BuildView
from attachment_runtime.studio.orbit import Bounds
from attachment_runtime.weapons import Build

from ..view.shapes import Node

if TYPE_CHECKING:
    from direct.actor.Actor import Actor

HEADROOM = 0.025  # Of a weapon's length, for a scope that is being tried on.


class Exhibit(Protocol):
    node: Node
    upright: bool
    """Taller than wide, and animated."""
    heading: float
    """The direction from which it looks best."""
    across: Vec3
    """The axis along which it is thin, and hides what is on its far side."""

    @property
    def loaded(self) -> bool: ...
    def show(self, build: Build) -> None: ...
    def bounds(self) -> Bounds | None: ...
    def anchors(self, paths: Iterable[str]) -> dict[str, Point3]: ...
    def destroy(self) -> None: ...


class WeaponExhibit:
    upright, heading, across = False, 104.0, Vec3(1, 0, 0)

    def __init__(self, attachments: AttachmentSubsystem, parent: Node, build: Build) -> None:
        self.node = parent.attach_new_node("weapon")
        self._view = BuildView(attachments, self.node, build)
        self.show(build)

    @property
    def loaded(self) -> bool:
        return self._view.loaded

    def show(self, build: Build) -> None:
        self._view.show(build)
        # Holding each part's node keeps its meshes apart from the others', where they can be measured.
        self._nodes = {path: component.node for path, component in self._view.components.items()}

    def bounds(self) -> Bounds | None:
        if not (bounds := self._measure(_visible_meshes(self.node))):
            return None
        low, high = bounds
        return low, high + Vec3(0, 0, (high.y - low.y) * HEADROOM)

    def anchors(self, paths: Iterable[str]) -> dict[str, Point3]:
        """The middle of each fitted part, without what hangs on it; for an empty slot, its socket."""
        anchors, boxes, taken = {}, {}, set[Node]()
        for path in sorted(paths, key=len, reverse=True):
            meshes = _visible_meshes(self._nodes[path]) - taken if path in self._nodes else set()
            taken |= meshes
            if box := self._measure(meshes):
                boxes[path] = box
            elif transform := self._view.slot_transform(path, self.node):
                anchors[path] = Point3(transform.get_pos())
        return anchors | {path: _exposed_middle(box, boxes.values()) for path, box in boxes.items()}

    def destroy(self) -> None:
        self._view.destroy()
        self.node.remove_node()

    def _measure(self, meshes: Iterable[Node]) -> Bounds | None:
        corners = [corner for mesh in meshes for corner in mesh.get_tight_bounds(self.node) or ()]
        if not corners:
            return None
        return Point3(*map(min, *corners)), Point3(*map(max, *corners))


def _exposed_middle(box: Bounds, others: Iterable[Bounds]) -> Point3:
    """For a part that runs through another, as a barrel does, the middle of what sticks out in front."""
    low, high = box
    middle = Point3((low + high) / 2)
    for other_low, other_high in others:
        if other_high.y < high.y and all(a < m < b for a, m, b in zip(other_low, middle, other_high, strict=True)):
            middle.y = (other_high.y + high.y) / 2
    return middle


def _visible_meshes(root: Node) -> set[Node]:
    """A laser's beam and a muzzle flash are there all along, hidden."""
    return {mesh for mesh in root.find_all_matches("**/+GeomNode") if not mesh.is_hidden()}


class Mannequin:
    upright, heading, across = True, 158.0, Vec3(0, 1, 0)
    MARKERS: ClassVar = {
        "Garment.Head": (0.1, 0.02, 1.79),
        "Garment.Top": (0.25, 0.03, 1.22),
        "Garment.Vest": (-0.08, 0.14, 1.3),
        "Garment.Vest/insert": (-0.08, 0.14, 1.16),
        "Garment.Legs": (-0.1, 0.08, 0.58),
        "Garment.Back": (0.02, -0.2, 1.02),
    }

    def __init__(
        self, attachments: AttachmentSubsystem, parent: Node, make_actor: Callable[[], Actor], outfit: Build
    ) -> None:
        self.node: Node = parent.attach_new_node("mannequin")
        self._actor = make_actor()
        self._actor.reparent_to(self.node)
        self._view = BuildView(attachments, self._actor, outfit)

    @property
    def loaded(self) -> bool:
        return self._view.loaded

    def show(self, build: Build) -> None:
        self._view.show(build)

    def bounds(self) -> Bounds:
        return Point3(-0.4, -0.25, 0), Point3(0.4, 0.25, 1.88)

    def anchors(self, paths: Iterable[str]) -> dict[str, Point3]:
        return {path: Point3(*self.MARKERS.get(path, (0, 0, 1))) for path in paths}

    def destroy(self) -> None:
        self._view.destroy()
        self._actor.cleanup()
        self.node.remove_node()
