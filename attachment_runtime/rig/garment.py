"""Garments: meshes skinned straight to the leader's joints. They have no skeleton, and the leader is not changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from panda3d.core import (
    CharacterVertexSlider,
    Geom,
    GeomNode,
    GeomVertexData,
    JointVertexTransform,
    PandaNode,
    RenderState,
    SliderTable,
    UserVertexSlider,
)

from ..core.names import find_name
from ..core.problems import Problem, suggest
from ..core.steps import finish
from .fitting import Selectors, SkinnedMesh, choose_rig, fit_to
from .nodes import Node, add_node, kept_node
from .prototypes import Prototype
from .skeleton import Rig
from .sockets import Seat, Sockets


class Garment(Sockets):
    """One wearer's copy of a fitted model. Its sockets are its own empties and joints, then the leader's joints."""

    def __init__(self, source: Prototype, leader: Sockets) -> None:
        rig = choose_rig(source, leader)
        fit = finish(fit_to(source, rig))
        self.top = add_node(rig.space, kept_node())
        """Above `root`, which a game may be given, so that the runtime has a node of its own to hide."""
        root = add_node(self.top, kept_node(fit.label))
        super().__init__(root, fit.label, leader.skeletons, leader.root)
        self.fit, self.rig = fit, rig
        rig.extents[self] = fit.extents
        self._morphing: list[tuple[GeomNode, GeomVertexData, SliderTable, list[int]]] = []
        self._own_sliders: dict[str, UserVertexSlider] = {}
        rig.vertices[self] = []
        for mesh in fit.meshes:
            self._bind(mesh)
        self._followers: list[tuple[Any, PandaNode]] = []
        for joint, rigid, selectors in fit.rigid_nodes:
            parent = _select(root, selectors)
            rigid.copy_to(parent if joint is None else self._follow(joint, parent))

    @property
    def rigs(self) -> list[Rig]:
        return [self.rig]

    def remove(self) -> None:
        for joint, follower in self._followers:
            joint.remove_net_transform(follower)
        del self.rig.extents[self], self.rig.vertices[self]
        self.top.detach_node()

    def set_morphs(self, weights: Mapping[str, float]) -> None:
        """Give morph targets values of this garment's own. The others follow the leader."""
        names = {slider.get_name().get_name() for *_, table, _ in self._morphing for slider in table.get_sliders()}
        wanted = {name: weight for name in names if (weight := find_name(weights, name)) is not None}
        if wanted.keys() != self._own_sliders.keys():
            self._own_sliders = {name: UserVertexSlider(name) for name in wanted}
            for node, data, sliders, geoms in self._morphing:
                for index in geoms:
                    morphed = GeomVertexData(data)
                    morphed.set_slider_table(self._slider_table(sliders))
                    node.modify_geom(index).set_vertex_data(morphed)
        for name, weight in wanted.items():
            if self._own_sliders[name].get_slider() != weight:
                self._own_sliders[name].set_slider(weight)

    def problems(self) -> Iterator[Problem]:
        """What `check` reports: joints that are stretched out of shape, and joints that the leader lacks.

        A missing joint follows its nearest parent, which suits a cape. With no such parent it does not move at all.
        """
        skeleton, used = self.rig.skeleton, self._joints_in_use()
        if distorted := {name: self.fit.distorted[name] for name in used if name in self.fit.distorted}:
            worst = sorted(distorted, key=distorted.__getitem__, reverse=True)
            fault = f"{self.label} was made for another build, and is stretched up to {distorted[worst[0]]:.1f} times"
            cure = 'If it fits poorly, give this body a model of its own under "bodies".'
            yield Problem(f"{fault} out of shape at {_listed(worst)}. {cure}", severity="warning")
        if missing := [name for name in used if name in self.fit.lacking and name not in self.fit.springs]:
            stranded = [name for name in missing if self.fit.joints[name][0] is None]
            fault = (
                f"the rig lacks {len(missing)} of the {len(used)} joints that move {self.label}: {_listed(missing)}."
            )
            hint = suggest(missing[0], skeleton.names, "The rig's joints") * (not self.fit.tailored)
            if 2 * len(stranded) > len(used):
                yield Problem(f"{fault} Most of it would not move.{hint}")
            else:
                yield Problem(f"{fault} Each rides its nearest parent that it has.{hint}", severity="warning")

    def _joints_in_use(self) -> list[str]:
        """The garment's joints that move a vertex or carry a rigid mesh."""
        tables = (data.get_transform_blend_table() for mesh in self.fit.meshes for data, _, _ in mesh.skins)
        moving = (
            moves for table in tables if table for blend in table.get_blends() for moves in blend.get_transforms()
        )
        names = [moves.get_joint().name for moves in moving if isinstance(moves, JointVertexTransform)]
        # The converter's stand-ins for a joint's second bind pose are not the artist's.
        return [name for name in dict.fromkeys(names + self.fit.carriers) if "#bind" not in name]

    def names(self) -> list[str]:
        return [*super().names(), *self.fit.joints]

    def seat(self, name: str, exact: bool) -> Seat | None:
        found = self.fit.joints.get(name) if exact else find_name(self.fit.joints, name)
        if found is None or self.rig.skeleton.find(name) is not None:
            return super().seat(name, exact)
        return self._seat_on_joint(self.rig, *found)  # a joint that only the garment has

    def look_again(self) -> None:
        """Does nothing: a garment has no skeleton of its own to find, and stays bound to its first leader."""

    def _follow(self, joint: int, parent: Node) -> Node:
        """A new node that follows one of the leader's joints."""
        follower = parent.attach_new_node(kept_node())
        self.rig.joints[joint].add_net_transform(follower.node())
        self._followers.append((self.rig.joints[joint], follower.node()))
        return follower

    def _slider_table(self, authored: SliderTable) -> SliderTable:
        """The morph targets of a mesh, each driven by the garment's own value, or else the leader's."""
        table = SliderTable()
        for index, slider in enumerate(authored.get_sliders()):
            name = slider.get_name().get_name()
            shared = self.rig.character.node().find_slider(name)
            driver = self._own_sliders.get(name) or (CharacterVertexSlider(shared) if shared else slider)
            table.add_slider(driver, authored.get_slider_rows(index))
        return SliderTable.register_table(table)

    def _bind(self, mesh: SkinnedMesh) -> None:
        """Add a copy of a mesh, skinned to the leader."""
        rig = self.rig
        node: Any = mesh.node.copy_to(_select(self.root, mesh.selectors)).node()
        for template, skin, geoms in mesh.skins:
            rig.vertices[self].append(data := GeomVertexData(template))  # shares the vertex arrays
            if skin is not None:
                data.set_transform_blend_table(finish(skin.bind(rig)))
            if sliders := template.get_slider_table():
                data.set_slider_table(self._slider_table(sliders))
                self._morphing.append((node, data, sliders, geoms))
            for index in geoms:
                geom: Geom = node.modify_geom(index)
                geom.set_vertex_data(data)


def _listed(names: list[str]) -> str:
    """The first few, for a message."""
    return ", ".join(f'"{name}"' for name in names[:6]) + (" and more" if names[6:] else "")


def _select(parent: Node, selectors: Selectors) -> Node:
    """A node under `parent` that is drawn when the file's levels of detail and switches would draw the mesh."""
    for selector, index, count in selectors:
        parent = parent.attach_new_node(selector.make_copy())
        parent.clear_transform()
        parent.set_state(RenderState.make_empty())
        parent = [parent.attach_new_node(kept_node()) for _ in range(count)][index]
    return parent
