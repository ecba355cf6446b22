"""The gunsmith's own copy of the weapon or character being edited, and measurements of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from direct.actor.Actor import Actor
from panda3d.core import GeomVertexData, Point3, Vec3

from ...assets.columns import read_column
from ...builds.build import Build, Outfit
from ...rig.nodes import Node, material_names, own_meshes
from ...scene import AttachmentSubsystem
from ...views import BuildView
from ...weapons import SlotState
from ..exhibit import front_of, mesh_bounds, preload_textures, update_poses
from ..orbit import Bounds
from .editing.body_regions import body_region, is_worn_behind
from .editing.looks import Surfaces

HEADROOM = 0.025  # Of the longest side, for a scope or a hat that is being tried on.


class Turntable:
    """A build on the gunsmith's stage. An outfit is worn by what `mannequin` returns, or else by its body's model."""

    def __init__(
        self, attachments: AttachmentSubsystem, parent: Node, build: Build, mannequin: Callable[[], Node] | None
    ) -> None:
        self.node: Node = parent.attach_new_node("turntable")
        self.upright = self.figure = isinstance(build, Outfit)
        """`figure` says that it is a character, and `upright` that it is taller than wide."""
        self.heading = 0.0
        """The direction from which it looks best."""
        self.thin_axis = Vec3(0, 1, 0)
        """The axis along which it is thin, and hides what is on its far side."""
        self._mannequin = mannequin() if mannequin and self.figure else None
        if self._mannequin is not None:
            self._mannequin.reparent_to(self.node)
        self.view = BuildView(attachments, self._mannequin or self.node, build)
        self._attachments, self._textures = attachments, preload_textures(attachments, build)

    @property
    def loaded(self) -> bool:
        return self.view.loaded and self._textures.done

    def show(self, build: Build) -> None:
        self.view.show(build)
        self._textures.release()
        self._textures = preload_textures(self._attachments, build)

    def bounds(self) -> Bounds | None:
        """The box around the visible meshes as they are posed, with a little room above."""
        update_poses(self.node)
        if not (bounds := mesh_bounds([mesh for group in self._meshes().values() for mesh in group], self.node)):
            return None
        low, high = bounds
        return low, high + Vec3(0, 0, max(high - low) * HEADROOM)

    def face(self, bounds: Bounds) -> None:
        """Work out how to present it: a figure from the front, anything else from its broad side."""
        size = bounds[1] - bounds[0]
        if self.figure:
            self.heading = 158 - front_of(self.node)
        else:
            self.upright = size.z > max(size.x, size.y)
            self.heading, self.thin_axis = (104, Vec3(1, 0, 0)) if size.x < size.y else (14, Vec3(0, 1, 0))

    def anchors(self, slots: Mapping[str, SlotState], bounds: Bounds) -> dict[str, Point3]:
        """Where each slot's marker points: at the middle of the fitted part, or at the socket of an empty slot."""
        meshes = self._meshes()
        boxes = {path: box for path in slots if (box := mesh_bounds(meshes.get(path, ()), self.node))}
        anchors: dict[str, Point3] = {}
        for path, state in slots.items():
            if path in boxes:
                anchors[path] = _exposed_middle(boxes[path], () if self.figure else boxes.values())
            elif self.figure and state.slot.socket is None:
                anchors[path] = anchors.get(path.rpartition("/")[0]) or self._anchor_by_name(state, bounds)
            elif transform := self.view.slot_transform(path, self.node):
                anchors[path] = Point3(transform.get_pos())
        return anchors

    def surfaces(self) -> Surfaces:
        """The materials and morphs of the loaded models."""
        materials, morphs = dict[str, dict[str, bool]](), set[str]()
        for path, mesh in ((path, mesh) for path, meshes in self._meshes().items() for mesh in meshes):
            for name, geom in zip(material_names(mesh), mesh.node().get_geoms(), strict=True):
                data, known = geom.get_vertex_data(), materials.setdefault(path, {})
                known[name] = known.get(name) or _has_uvs(data)
                if table := data.get_slider_table():
                    morphs |= {slider.get_name().get_name() for slider in table.get_sliders()}
        return Surfaces(materials, sorted(morphs))

    def destroy(self) -> None:
        self.view.destroy()
        self._textures.release()
        if isinstance(self._mannequin, Actor):
            self._mannequin.cleanup()
        self.node.remove_node()

    def _meshes(self) -> dict[str, list[Node]]:
        """The visible meshes of each part, by slot path. A laser's beam and a muzzle flash do not count."""
        roots = {
            path: [mount.node for mount in component.mounts if mount.fragment.provides != "effect" and mount.node]
            for path, component in self.view.components.items()
        }
        roots[""] += [self._mannequin] if self._mannequin else []
        return {
            path: [mesh for root in nodes for mesh in own_meshes(root) if not mesh.is_hidden()]
            for path, nodes in roots.items()
        }

    def _anchor_by_name(self, state: SlotState, bounds: Bounds) -> Point3:
        """A point on the figure for a slot with no socket, guessed from the slot's name."""
        low, high = bounds
        (role, share), height, back = body_region(state.path), high.z - low.z, -0.1 if self.heading > 90 else 0.1
        joint = self.view.socket_transform(role, "", self.node)
        place = Point3(joint.get_pos()) if joint else Point3(0, 0, low.z + share * height)
        return place + Vec3(0, back * height * is_worn_behind(state.path), 0)


def _has_uvs(data: GeomVertexData) -> bool:
    """Whether a mesh has real texture coordinates. One that was loaded without any has the same at every vertex."""
    return data.has_column("texcoord") and bool(((uv := read_column(data, "texcoord")) != uv[:1]).any())


def _exposed_middle(box: Bounds, others: Iterable[Bounds]) -> Point3:
    """For a part that runs through another, as a barrel does, the middle of what sticks out in front."""
    low, high = box
    middle = Point3((low + high) / 2)
    for other_low, other_high in others:
        if other_high.y < high.y and all(a < m < b for a, m, b in zip(other_low, middle, other_high, strict=True)):
            middle.y = (other_high.y + high.y) / 2
    return middle
