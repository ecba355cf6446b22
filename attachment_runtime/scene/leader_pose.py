"""Garments: meshes skinned straight to the leader's joints. They have no skeleton, and the leader is not changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from panda3d.core import (
    CharacterJointEffect,
    CharacterVertexSlider,
    Geom,
    GeomVertexData,
    JointVertexTransform,
    LMatrix4,
    NodePath,
    PandaNode,
    SliderTable,
    TransformBlendTable,
)

from ..content import AttachmentError
from ..content.names import find_name
from .assets import AssetHandle
from .nodes import MOUNTED, Node, never_cull, own_meshes
from .prototypes import prototype
from .skeleton import Rig, Skeleton, Skeletons, cells, inverse
from .skin import Blend, Link, Skin
from .sockets import Seat, Sockets

_SAME_POSE = 2e-4  # exporters round bind matrices differently
_OTHER_UNITS = 8  # joints that differ in scale by more than this were authored in other units, such as centimetres


@dataclass
class SkinnedMesh:
    node: Node
    """A GeomNode with no children, still skinned to the file's own joints."""
    skins: list[tuple[GeomVertexData, Skin | None, list[int]]]
    """Each vertex data, its weights, and the geoms that use it."""


class Fit:
    """How one model goes on one skeleton. Worked out once, and shared by all who wear it."""

    def __init__(self, model: Node, label: str, leader: Rig) -> None:
        self.label = label
        self._model = model = model.copy_to(NodePath())
        self.joints: dict[str, tuple[int | None, LMatrix4]] = {}
        """For each joint of the garment: the leader's joint that it rides, and its offset from that."""
        self.riders: list[tuple[int | None, Node]] = []
        """Rigid meshes and empties, each under the joint that carries it."""
        self._links: dict[int, Link] = {}
        rigs = [Rig(character, Skeletons()) for character in model.find_all_matches("**/+Character")]
        for rig in rigs:
            self._match_joints(rig, leader)
        if not any(joint is not None for joint, _ in self.joints.values()):
            raise _shares_no_joint(label, list(self.joints), leader.skeleton.names)
        self.meshes = [self._take(mesh) for mesh in model.find_all_matches("**/+GeomNode") if _is_skinned(mesh)]
        self._take_riders(rigs, leader)

    def _match_joints(self, rig: Rig, leader: Rig) -> None:
        own, theirs = rig.skeleton, leader.skeleton
        to_model = rig.character.get_mat(self._model)
        for index, name in enumerate(own.names):
            shared: int | None = index
            while shared is not None and theirs.find(own.names[shared]) is None:
                shared = own.parents[shared]
            joint = None if shared is None else theirs.find(own.names[shared])
            if shared is None or joint is None:
                local = own.rest[index] * to_model * _from_model(leader)
                correction = own.inverse_bind[index] * local
            else:
                units = _size(own.rest[shared] * to_model) / _size(theirs.rest[joint] * leader.character.get_mat())
                local = LMatrix4.scale_mat(1.0 if 1 / _OTHER_UNITS < units < _OTHER_UNITS else units)
                if shared != index:
                    local = own.rest[index] * (inverse(own.rest[shared]) or LMatrix4.ident_mat()) * local
                correction = own.inverse_bind[index] * local * theirs.bind[joint]
            same = correction.almost_equal(LMatrix4.ident_mat(), _SAME_POSE)
            self.joints[name] = joint, local
            self._links[rig.joints[index].this] = Link(  # type: ignore[attr-defined]
                joint, None if same else cells(correction)
            )

    def _take(self, mesh: Node) -> SkinnedMesh:
        """Move a skinned mesh out of the model."""
        node = NodePath(mesh.node().make_copy())
        node.set_state(mesh.get_net_state())
        node.clear_transform()
        users: dict[int, tuple[GeomVertexData, list[int]]] = {}
        for index, geom in enumerate(node.node().get_geoms()):
            data = geom.get_vertex_data()
            users.setdefault(data.this, (data, []))[1].append(index)
        _make_plain(mesh)
        return SkinnedMesh(node, [(data, self._skin(data), geoms) for data, geoms in users.values()])

    def _skin(self, data: GeomVertexData) -> Skin | None:
        table = data.get_transform_blend_table()
        return Skin(list(self._blends(table)), data.get_num_rows()) if table else None

    def _blends(self, table: TransformBlendTable) -> Iterator[Blend]:
        for blend in table.get_blends():
            weights: dict[Link, float] = {}
            for index, transform in enumerate(blend.get_transforms()):
                link = Link(None)
                if isinstance(transform, JointVertexTransform):
                    link = self._links[transform.get_joint().this]  # type: ignore[attr-defined]
                weights[link] = weights.get(link, 0.0) + blend.get_weight(index)
            yield tuple(weights.items()) or ((Link(None), 1.0),)

    def _take_riders(self, rigs: list[Rig], leader: Rig) -> None:
        def ride(joint: int | None, matrix: LMatrix4, node: Node) -> None:
            node.set_state(node.get_net_state())
            node.clear_effect(CharacterJointEffect.get_class_type())
            node.set_mat(matrix)
            node.detach_node()
            if own_meshes(node) or any(child.name for child in node.find_all_matches("**/*")):
                self.riders.append((joint, node))

        exposed = [
            (name, self._model.find_path_to(path.node()))
            for rig in rigs
            for name, joint in zip(rig.skeleton.names, rig.joints, strict=True)
            for path in (*joint.get_net_transforms(), *joint.get_local_transforms())
        ]
        for name, node in sorted((pair for pair in exposed if pair[1]), key=lambda pair: -pair[1].get_num_nodes()):
            ride(*self.joints[name], node)
        for rig in reversed(rigs):  # a Character left in would be copied, with its skeleton, for each wearer
            _make_plain(rig.character)
        self._model.clear_tag(MOUNTED)
        self._model.name = ""
        ride(None, _from_model(leader), self._model)


class Garment(Sockets):
    """One wearer's copy of a fitted model. Its sockets are its own empties and joints, then the leader's joints."""

    def __init__(self, fit: Fit, rig: Rig, leader: Sockets) -> None:
        root = rig.add_space(PandaNode(fit.label), culled=True)
        super().__init__(root, fit.label, Skeletons())
        self.fit, self.rig, self.rigs = fit, rig, [rig]
        self._whole_model = leader.root
        self.meshes = [_bind(mesh, rig, root) for mesh in fit.meshes]
        self._followers: list[tuple[Any, PandaNode]] = []
        for joint, rider in fit.riders:
            rider.copy_to(root if joint is None else self._follow(joint))

    def remove(self) -> None:
        for joint, follower in self._followers:
            joint.remove_net_transform(follower)
        self.root.detach_node()

    def names(self) -> list[str]:
        return [*super().names(), *self.fit.joints]

    def seat(self, name: str, exact: bool) -> Seat | None:
        found = self.fit.joints.get(name) if exact else find_name(self.fit.joints, name)
        if found is None or self.rig.skeleton.find(name) is not None:
            return super().seat(name, exact)
        joint, local = found  # a joint that only the garment has
        holder = (self.root if joint is None else self._follow(joint)).attach_new_node("")
        holder.set_mat(local)
        return self._seat_on_node(holder, name)

    def _follow(self, joint: int) -> Node:
        never_cull(self.root)
        follower = self.root.attach_new_node("")
        self.rig.joints[joint].add_net_transform(follower.node())
        self._followers.append((self.rig.joints[joint], follower.node()))
        return follower


def wear(handle: AssetHandle, meshes: Sequence[str], leader: Sockets) -> Garment:
    """Put a model on whichever of the leader's characters shares most joints with it."""
    label = handle.asset.name
    if not leader.rigs:
        raise AttachmentError(
            f"{label} follows a leader's pose, but {leader.label} has no joints. Mount it on an Actor."
        )
    rig = leader.rigs[0]
    if len(leader.rigs) > 1:
        own: list[Any] = [found.node() for found in prototype(handle, meshes).root.find_all_matches("**/+Character")]
        rig = max(leader.rigs, key=lambda rig: sum(any(c.find_joint(name) for c in own) for name in rig.skeleton.names))
    fits: WeakKeyDictionary[Skeleton, Fit] = handle.derived.setdefault(("fits", tuple(meshes)), WeakKeyDictionary())
    if (fit := fits.get(rig.skeleton)) is None:
        fit = fits[rig.skeleton] = Fit(prototype(handle, meshes).root, label, rig)
    return Garment(fit, rig, leader)


def _bind(mesh: SkinnedMesh, rig: Rig, parent: Node) -> Node:
    bound = mesh.node.copy_to(parent)
    node: Any = bound.node()
    for template, skin, geoms in mesh.skins:
        data = GeomVertexData(template)  # shares the vertex arrays
        if skin is not None:
            data.set_transform_blend_table(skin.bind(rig))
        if sliders := template.get_slider_table():
            data.set_slider_table(_follow_sliders(sliders, rig))
        for index in geoms:
            geom: Geom = node.modify_geom(index)
            geom.set_vertex_data(data)
    never_cull(bound)
    node.set_final(True)
    return bound


def _follow_sliders(own: SliderTable, rig: Rig) -> SliderTable:
    table = SliderTable()
    for index, slider in enumerate(own.get_sliders()):
        shared = rig.character.node().find_slider(slider.get_name().get_name())
        table.add_slider(CharacterVertexSlider(shared) if shared else slider, own.get_slider_rows(index))
    return SliderTable.register_table(table)


def _make_plain(node: Node) -> None:
    PandaNode("").replace_node(node.node())
    node.name = ""


def _is_skinned(mesh: Node) -> bool:
    return any(geom.get_vertex_data().get_transform_blend_table() for geom in mesh.node().get_geoms())


def _size(matrix: LMatrix4) -> float:
    return matrix.get_row3(0).length() or 1.0


def _from_model(leader: Rig) -> LMatrix4:
    return inverse(leader.character.get_mat()) or LMatrix4.ident_mat()


def _shares_no_joint(label: str, own: list[str], theirs: list[str]) -> AttachmentError:
    if not own:
        return AttachmentError(f"{label} has no joints. Export it with its armature, or mount it as a static_mesh.")
    own_names, their_names = (", ".join(names[:6]) + (", ..." if names[6:] else "") for names in (own, theirs))
    return AttachmentError(
        f"{label} shares no joint with its leader. Its joints: {own_names}. The leader's: {their_names}."
        " Skin it to the leader's armature."
    )
