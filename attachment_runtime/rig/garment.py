"""Garments: meshes skinned straight to the leader's joints. They have no skeleton, and the leader is not changed."""

from __future__ import annotations

from typing import Any

from panda3d.core import CharacterVertexSlider, Geom, GeomVertexData, PandaNode, SliderTable

from ..core.names import find_name
from ..core.steps import finish
from .fitting import SkinnedMesh, choose_rig, fit_to
from .nodes import Node, kept_node
from .prototypes import Prototype
from .skeleton import Rig
from .sockets import Seat, Sockets


class Garment(Sockets):
    """One wearer's copy of a fitted model. Its sockets are its own empties and joints, then the leader's joints."""

    def __init__(self, source: Prototype, leader: Sockets) -> None:
        rig = choose_rig(source, leader)
        fit = finish(fit_to(source, rig))
        root = rig.add_space(kept_node(fit.label), culled=True)
        super().__init__(root, fit.label, leader._rigging)
        self.fit, self.rig = fit, rig
        self._whole_model = leader.root
        self._vertices: list[GeomVertexData] = []
        self.meshes = [self._bind(mesh) for mesh in fit.meshes]
        self._followers: list[tuple[Any, PandaNode]] = []
        for joint, rider in fit.riders:
            rider.copy_to(root if joint is None else self._follow(joint))

    @property
    def rigs(self) -> list[Rig]:
        return [self.rig]

    def remove(self) -> None:
        for joint, follower in self._followers:
            joint.remove_net_transform(follower)
        self.root.detach_node()

    def free_last_pose(self) -> None:
        """Panda3D keeps a skinned copy of whatever it has drawn, and a buffer on the graphics card for that."""
        for data in self._vertices:
            data.clear_animated_vertices()

    def names(self) -> list[str]:
        return [*super().names(), *self.fit.joints]

    def seat(self, name: str, exact: bool) -> Seat | None:
        found = self.fit.joints.get(name) if exact else find_name(self.fit.joints, name)
        if found is None or self.rig.skeleton.find(name) is not None:
            return super().seat(name, exact)
        return self._seat_on_joint(self.rig, *found)  # a joint that only the garment has

    def look_again(self) -> None:
        """A garment keeps its leader."""

    def _follow(self, joint: int) -> Node:
        self.root.node().set_bounds(self.rig.bounds)
        follower = self.root.attach_new_node(kept_node())
        self.rig.joints[joint].add_net_transform(follower.node())
        self._followers.append((self.rig.joints[joint], follower.node()))
        return follower

    def _bind(self, mesh: SkinnedMesh) -> Node:
        rig, bound = self.rig, mesh.node.copy_to(self.root)
        node: Any = bound.node()
        for template, skin, geoms in mesh.skins:
            data = GeomVertexData(template)  # shares the vertex arrays
            self._vertices.append(data)
            if skin is not None:
                data.set_transform_blend_table(finish(skin.bind(rig)))
            if sliders := template.get_slider_table():
                data.set_slider_table(_follow_sliders(sliders, rig))
            for index in geoms:
                geom: Geom = node.modify_geom(index)
                geom.set_vertex_data(data)
        node.set_bounds(rig.bounds)
        node.set_final(True)
        return bound


def _follow_sliders(own: SliderTable, rig: Rig) -> SliderTable:
    table = SliderTable()
    for index, slider in enumerate(own.get_sliders()):
        shared = rig.character.node().find_slider(slider.get_name().get_name())
        table.add_slider(CharacterVertexSlider(shared) if shared else slider, own.get_slider_rows(index))
    return SliderTable.register_table(table)
