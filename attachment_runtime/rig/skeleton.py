"""A character's joints: the shape that its copies share, and the live joints of one of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from math import isclose
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    CharacterJoint,
    CharacterJointEffect,
    GeomVertexData,
    JointVertexTransform,
    LMatrix4,
    LPoint3,
    PartBundle,
    PTA_LMatrix4f,
    TransformBlendTable,
    VertexTransform,
)

from ..assets.conventions import HIDDEN_SCALE, ROLES_TAG
from ..assets.mesh_info import SKELETON_TAG
from ..core.names import find_name
from ..core.problems import AttachmentError, suggest
from ..core.roles import TORSO, find_role
from ..core.tags import fold
from .humanoid import Humanoid, read_roles
from .lod import LodFollower
from .nodes import MOUNTED, Node, kept_node
from .skin_points import skin_reader
from .transforms import inverse, safe_inverse


def unhidden(matrix: LMatrix4) -> LMatrix4:
    """A transform without the tiny scale that the converter writes for a joint that a file scales to zero."""
    hidden = [isclose(matrix.get_row3(axis).length(), HIDDEN_SCALE, rel_tol=1e-4) for axis in range(3)]
    return LMatrix4.scale_mat(*(1 / HIDDEN_SCALE if axis else 1 for axis in hidden)) * matrix if any(hidden) else matrix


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
        self.local = [LMatrix4(joint.get_default_value()) for joint in joints]
        """At rest, in the space of the parent."""
        self.root = LMatrix4(bundle.root_xform)
        self.rest = self._to_net(self.local)
        self.derived: dict[Any, Any] = {}
        """Things computed from this skeleton."""
        self.inverse_bind = [_inverse_bind(joint, rest) for joint, rest in zip(joints, self.rest, strict=True)]

    @cached_property
    def bare(self) -> Any:
        """The key that stands in for `Rig.model` in all characters of this skeleton that have no mesh."""
        return _KnownModel(self, None)

    @cached_property
    def bind(self) -> list[LMatrix4]:
        """Each joint's transform in the pose that the meshes were skinned in."""
        return [safe_inverse(matrix) for matrix in self.inverse_bind]

    @cached_property
    def shown_rest(self) -> list[LMatrix4]:
        """The rest pose, if the joints that the file scales to nothing had their size."""
        return self._to_net([unhidden(matrix) for matrix in self.local])

    def _to_net(self, local: list[LMatrix4]) -> list[LMatrix4]:
        net: list[LMatrix4] = []
        for matrix, parent in zip(local, self.parents, strict=True):
            net.append(matrix * (self.root if parent is None else net[parent]))
        return net

    def shape(self) -> object:
        """A key that is equal for skeletons that differ only by rounding."""
        matrices = np.asarray(PTA_LMatrix4f(self.rest + self.inverse_bind))  # type: ignore[arg-type]
        return *self.names, *self.parents, (matrices.round(4) + 0.0).tobytes()  # adding turns -0.0 into 0.0

    def find(self, name: str) -> int | None:
        """The index of the joint of that name, which is matched loosely if no name is exact."""
        return find_name(self.index, name)

    def subtree(self, joint: int) -> list[int]:
        """A joint and all its descendants, parents first."""
        bits = self.subtree_masks[joint]
        return [index for index in range(joint, bits.bit_length()) if bits >> index & 1]

    @cached_property
    def subtree_masks(self) -> list[int]:
        """Each joint's `subtree` as a bit mask."""
        masks = [1 << index for index in range(len(self.parents))]
        for index, parent in reversed(list(enumerate(self.parents))):
            if parent is not None:
                masks[parent] |= masks[index]
        return masks


def _inverse_bind(joint: CharacterJoint, rest: LMatrix4) -> LMatrix4:
    """Panda3D does not publish this matrix, but skins with it times the joint's net transform."""
    net, skinning = LMatrix4(), LMatrix4()
    joint.get_net_transform(net)
    JointVertexTransform(joint).get_matrix(skinning)
    undo = inverse(net)  # there is none while the joint is scaled to nothing
    return skinning * undo if undo is not None else safe_inverse(rest)


@dataclass(eq=False)
class _KnownModel:
    skeleton: Skeleton
    array: object
    """Held so that no other vertex array gets the address by which this one is recognised."""
    humanoids: dict[str, Humanoid] = field(default_factory=dict)
    """By `ROLES_TAG`. Models of one skeleton may differ in which joints move their skin."""


class SkeletonCache:
    """Gives characters of one shape one `Skeleton`, so that what is worked out for it is shared."""

    def __init__(self) -> None:
        self._by_shape: WeakValueDictionary[object, Skeleton] = WeakValueDictionary()
        self._by_mesh: WeakValueDictionary[object, _KnownModel] = WeakValueDictionary()

    def __len__(self) -> int:
        return len(self._by_mesh)

    def recognise(self, character: Node, bundle: PartBundle, joints: list[CharacterJoint]) -> _KnownModel:
        """Measuring is slow, so copies of one model are recognised: by our tag, or else by a vertex array."""
        body: Any = None if (source := character.get_tag(SKELETON_TAG)) else character.find("+GeomNode")
        array = None
        if body and not body.has_tag(MOUNTED) and body.node().get_num_geoms():
            data = body.node().get_geom(0).get_vertex_data()
            array = data.get_array(0) if data.get_transform_blend_table() else None
        key = (source or array) and (
            source or array.this,  # type: ignore[union-attr]
            bundle.name,
            joints[0].name if joints else "",
            len(joints),
            cells(bundle.root_xform),
        )
        if (known := self._by_mesh.get(key)) is None:
            skeleton = Skeleton(bundle, joints)
            known = _KnownModel(self._by_shape.setdefault(skeleton.shape(), skeleton), array)
            if key:
                self._by_mesh[key] = known
        return known


class Rig:
    """One skeleton in the scene: a Character, or one of the bundles of a flattened multi-part Actor."""

    def __init__(self, character: Node, skeletons: SkeletonCache, bundle_number: int = 0) -> None:
        self.character, self._skeletons, self._bundle_number = character, skeletons, bundle_number
        self.transforms: dict[object, VertexTransform] = {}
        """What this character's garments are skinned with, shared between them."""
        self.bound_ahead: WeakKeyDictionary[object, TransformBlendTable] = WeakKeyDictionary()
        """Blend tables that `Skin.bind_ahead` has made, until a garment takes them."""
        self.extents: dict[object, NDArray[np.float64]] = {}
        """For each garment, how far it reaches from each joint, in that joint's units."""
        self.vertices: dict[object, list[GeomVertexData]] = {}
        """For each garment, its vertices as they are bound to these joints."""
        self.turned: dict[object, list[int]] = {}
        """For each hold or spring chain, the joints that it rotates. Bounds allow for any angle of those."""
        self.sphere = LPoint3(), 0.0
        """The centre and radius of its bounds, once they have been measured."""
        parts: list[Any] = [self.bundle]
        for part in parts:
            parts += part.get_children()
        self.joints: list[CharacterJoint] = [part for part in parts if type(part) is CharacterJoint]
        known = skeletons.recognise(character, self.bundle, self.joints)
        self.model: Any = known
        """The same object for the copies of one model."""
        self.skeleton = known.skeleton
        above = character.get_parent()
        switch = above.get_parent() if above else above
        self.lod = LodFollower(switch) if switch and switch.node().is_lod_node() else None
        self._space = character

    @property
    def bundle(self) -> PartBundle:
        bundle: PartBundle = self.character.node().get_bundle(self._bundle_number)
        return bundle

    @property
    def humanoid(self) -> Humanoid:
        """Its joints' roles and its bind pose, in its Character's space. The result is false for a non-humanoid."""
        skeleton, tag = self.skeleton, self.character.get_tag(ROLES_TAG)
        found: Humanoid | None = self.model.humanoids.get(tag)
        if found is None:
            pose = np.array(PTA_LMatrix4f(skeleton.bind), np.float64).reshape(-1, 4, 4)  # type: ignore[arg-type]
            skin = skin_reader(self.character, self.joints, pose)
            found = self.model.humanoids[tag] = Humanoid(skeleton.names, skeleton.parents, pose, read_roles(tag), skin)
        return found

    @property
    def space(self) -> Node:
        """A node in the character's space, drawn after its joints have moved, at any of an Actor's levels of detail."""
        if self.lod is not None and not self.lod.node.is_ancestor_of(self._space):
            self._space = self.lod.node.attach_new_node(kept_node())
            self._space.set_transform(self.character.get_transform(self.lod.node))
            self._space.set_effect(CharacterJointEffect.make(self.character.node()))
        return self._space

    def copy(self) -> Rig:
        """The same joints on a new Character, which has no meshes and is in no scene."""
        return Rig(Node(self.character.node().make_copy()), self._skeletons, self._bundle_number)

    def joint_index(self, joint: str) -> int:
        """The joint of that name, or else with that role, such as "left_hand". Raises if there is none."""
        if (index := self.skeleton.find(joint)) is None and (role := find_role(joint.removeprefix("role:"))):
            index = self.humanoid.joints.get(role)
        if index is None:
            raise AttachmentError(f'There is no joint "{joint}".' + suggest(joint, self.skeleton.names, "Joints"))
        return index

    def role_socket(self, name: str) -> tuple[int, LMatrix4] | None:
        """The joint that carries a socket such as "role:head", and the socket's offset from it.

        If the spine is too short to have that role, the nearest joint below stands in. A limb of one piece
        carries the sockets of the joints that it lacks.
        """
        prefix, _, wanted = name.partition(":")
        role = find_role(wanted) if fold(prefix) == "role" else None
        if role is None or not (figure := self.humanoid):
            return None
        if role not in figure.places and (role not in (*TORSO, "neck") or (role := figure.parent(role)) is None):
            return None
        joint, place = figure.socket(role)
        return joint, LMatrix4(*place.flat) * self.skeleton.inverse_bind[joint]

    def net(self, joint: int) -> LMatrix4:
        """A joint's transform in the Character's space, as it was last posed."""
        self.joints[joint].get_net_transform(matrix := LMatrix4())
        return matrix

    def joint_behind(self, node: Node) -> int | None:
        """The joint whose net transform a node follows, as after `expose_joint`."""
        follower = node.node()
        return next((index for index, joint in enumerate(self.joints) if joint.has_net_transform(follower)), None)
