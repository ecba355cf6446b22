"""A character's joints: the shape that its copies share, and the live joints of one of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from panda3d.core import (
    BoundingSphere,
    BoundingVolume,
    CharacterJoint,
    CharacterJointEffect,
    JointVertexTransform,
    LMatrix4,
    OmniBoundingVolume,
    PandaNode,
    PartBundle,
    PTA_LMatrix4f,
    TransformBlendTable,
    VertexTransform,
)

from ..core.names import find_name
from .nodes import MOUNTED, Node, add_node


@dataclass
class Rigging:
    """What the characters of one subsystem have in common."""

    reach: float = inf
    """How far from its owner's origin animation may carry gear. Panda3D's own bounds do not follow animation."""
    skeletons: WeakValueDictionary[object, Skeleton] = field(default_factory=WeakValueDictionary)
    origins: WeakValueDictionary[object, _Origin] = field(default_factory=WeakValueDictionary)

    def bounds(self, scale: float = 1.0) -> BoundingVolume:
        return OmniBoundingVolume() if self.reach == inf else BoundingSphere((0, 0, 0), self.reach * scale)


def inverse(matrix: LMatrix4) -> LMatrix4 | None:
    """Panda3D calls a matrix singular below a fixed determinant, which a scale of 0.01 is close to."""
    size = matrix.get_row3(0).length()
    result = LMatrix4()
    if size > 0 and result.invert_affine_from(LMatrix4.scale_mat(1 / size) * matrix):
        return result * LMatrix4.scale_mat(1 / size)
    return None


def cells(matrix: LMatrix4) -> tuple[float, ...]:
    """A matrix as something to hash. `LMatrix4(*cells)` turns it back."""
    return (*matrix.get_row(0), *matrix.get_row(1), *matrix.get_row(2), *matrix.get_row(3))


class Skeleton:
    """Names, hierarchy and rest pose, by joint index. Matrices are in the space of the Character node."""

    def __init__(self, bundle: PartBundle, joints: list[CharacterJoint]) -> None:
        self.names = [joint.name for joint in joints]
        self.index = {name: index for index, name in reversed(list(enumerate(self.names)))}
        parent_of = {child.this: index for index, joint in enumerate(joints) for child in joint.children}  # type: ignore[attr-defined]
        self.parents = [parent_of.get(joint.this) for joint in joints]  # type: ignore[attr-defined]
        self.rest: list[LMatrix4] = []
        for joint, parent in zip(joints, self.parents, strict=True):
            self.rest.append(joint.get_default_value() * (bundle.root_xform if parent is None else self.rest[parent]))
        self.inverse_bind = [_inverse_bind(joint, rest) for joint, rest in zip(joints, self.rest, strict=True)]

    @cached_property
    def bind(self) -> list[LMatrix4]:
        return [inverse(matrix) or LMatrix4.ident_mat() for matrix in self.inverse_bind]

    def shape(self) -> object:
        """Equal for skeletons that differ only by rounding."""
        matrices = np.asarray(PTA_LMatrix4f(self.rest + self.inverse_bind))  # type: ignore[arg-type]
        return *self.names, *self.parents, (matrices.round(4) + 0.0).tobytes()  # adding turns -0.0 into 0.0

    def find(self, name: str) -> int | None:
        return find_name(self.index, name)


def _inverse_bind(joint: CharacterJoint, rest: LMatrix4) -> LMatrix4:
    """Panda3D does not publish this matrix, but skins with it times the joint's net transform."""
    net, skinning = LMatrix4(), LMatrix4()
    joint.get_net_transform(net)
    JointVertexTransform(joint).get_matrix(skinning)
    undo = inverse(net)  # there is none while the joint is scaled to nothing
    return skinning * undo if undo is not None else inverse(rest) or LMatrix4.ident_mat()


@dataclass
class _Origin:
    skeleton: Skeleton
    array: object
    """Held so that no other vertex array gets the address by which this one is recognised."""


class Rig:
    """One skeleton in the scene: a Character, or one of the bundles of a flattened multi-part Actor."""

    def __init__(self, character: Node, rigging: Rigging, bundle_number: int = 0) -> None:
        self.character, self._bundle_number = character, bundle_number
        self.bounds = rigging.bounds(1 / (character.get_mat().get_row3(0).length() or 1.0))
        """Holds every pose, in the character's space."""
        self.transforms: dict[object, VertexTransform] = {}
        """What this character's garments are skinned with, shared between them."""
        self.bound_ahead: WeakKeyDictionary[object, TransformBlendTable] = WeakKeyDictionary()
        bundle = character.node().get_bundle(bundle_number)
        parts: list[Any] = [bundle]
        for part in parts:
            parts += part.get_children()
        self.joints: list[CharacterJoint] = [part for part in parts if type(part) is CharacterJoint]
        self._origin = self._measure(bundle, rigging)
        self.skeleton = self._origin.skeleton

    def _measure(self, bundle: PartBundle, rigging: Rigging) -> _Origin:
        """Measuring is slow, so copies of one model are recognised by the vertex array that they share."""
        body: Any = self.character.find("+GeomNode")
        array = None
        if body and not body.has_tag(MOUNTED) and body.node().get_num_geoms():
            data = body.node().get_geom(0).get_vertex_data()
            array = data.get_array(0) if data.get_transform_blend_table() else None
        key = array and (array.this, self._bundle_number, len(self.joints), cells(bundle.root_xform))
        if (origin := rigging.origins.get(key)) is None:
            skeleton = Skeleton(bundle, self.joints)
            origin = _Origin(rigging.skeletons.setdefault(skeleton.shape(), skeleton), array)
            if key:
                rigging.origins[key] = origin
        return origin

    @cached_property
    def lod_switch(self) -> Node | None:
        parent = self.character.parent
        return parent.parent if parent and parent.parent and parent.parent.node().is_lod_node() else None

    def add_space(self, node: PandaNode, culled: bool = False) -> Node:
        """Put a node in the character's space, drawn after its joints have moved, at any level of detail."""
        if self.lod_switch is None:
            space = add_node(self.character, node)
        else:
            space = add_node(self.lod_switch.get_parent(), node)
            space.set_transform(self.character.get_transform(space.get_parent()))
            space.set_effect(CharacterJointEffect.make(self.character.node()))
        if not culled:
            node.set_bounds(self.bounds)
        return space

    def joint_behind(self, node: Node) -> int | None:
        return next((index for index, joint in enumerate(self.joints) if joint.has_net_transform(node.node())), None)

    def exposed_by(self, node: Node) -> LMatrix4 | None:
        """The rest transform of a node that follows one of these joints."""
        for joint, rest in zip(self.joints, self.skeleton.rest, strict=True):
            if joint.has_net_transform(node.node()):
                return rest
            if joint.has_local_transform(node.node()):
                return joint.get_default_value()
        return None
