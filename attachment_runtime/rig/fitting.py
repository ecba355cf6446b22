"""Works out how a model from one file goes on the skeleton of another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d.core import GeomVertexData, LMatrix4, LODNode, NodePath, PandaNode, SelectiveChildNode

from ..assets.columns import read_column
from ..assets.conventions import ROLES_TAG
from ..content import AttachmentError
from ..core.roles import TORSO
from ..core.steps import Steps
from .namesakes import namesakes
from .nodes import FOLLOWS_JOINT, MOUNTED, Node, is_skinned, own_meshes
from .prototypes import Prototype
from .skeleton import Rig, Skeleton, SkeletonCache, cells
from .skin import Influence, Skin, SourceArmature, SpringInfluence, correction_of, joints_of, read_skin
from .sockets import Sockets
from .tailoring import Tailoring
from .transforms import safe_inverse

_SAME_POSE = 2e-4  # exporters round bind matrices differently
_SAME_PLACE = 0.01  # of the longest bone
_SAME_BONE = 0.03  # of its length
_SAME_AIM = 0.998  # the cosine of about 4 degrees
_OTHER_UNITS = 8  # joints that differ in scale by more than this were authored in other units, such as centimetres


SKINS = "attachment-runtime-skins"
"""The Python tag on a garment's mesh that holds each geom's `Skin`."""

Selectors = list[tuple[PandaNode, int, int]]
"""The levels of detail and switches above a node, outermost first: each, the child that leads on, and its count."""


@dataclass
class SkinnedMesh:
    node: Node
    """A GeomNode with no children, still skinned to the file's own joints."""
    skins: list[tuple[GeomVertexData, Skin | None, list[int]]]
    """Each vertex data, its weights, and the geoms that use it."""
    selectors: Selectors


class Fit:
    """How one model goes on one skeleton. Worked out once, and shared by all who wear it."""

    def __init__(self, source: Prototype) -> None:
        self.label = source.label
        self.joints: dict[str, tuple[int | None, LMatrix4]] = {}
        """For each joint of the garment: the leader's joint that it follows, and its offset from that."""
        self.meshes: list[SkinnedMesh] = []
        self.rigid_nodes: list[tuple[int | None, Node, Selectors]] = []
        """Rigid meshes and empties, each with the joint that carries it."""
        self.extents = np.zeros(0)
        """How far the meshes reach from each of the leader's joints."""
        self.carriers: list[str] = []
        """The garment's joints that carry a rigid mesh."""
        self.lacking: set[str] = set()
        """The garment's joints for which the leader has none."""
        self.distorted: dict[str, float] = {}
        """The garment's joints that are put out of shape to fit, and by what factor."""
        self.tailored = False
        """Whether it was made for another humanoid, and has been altered to this one's meshes."""
        self.springs: dict[str, SpringInfluence] = {}
        """For each joint that the leader lacks and that swings, the influence that a spring moves."""
        self._spring_joints = source.spring_joints
        self._model = source.root.copy_to(NodePath())
        self._joints: dict[int, tuple[SourceArmature, int]] = {}

    def measure(self, leader: Rig) -> Steps[None]:
        """Match the garment's joints to the leader's, by name or else by role, and read its meshes."""
        rigs = [Rig(character, SkeletonCache()) for character in self._model.find_all_matches("**/+Character")]
        for rig in rigs:
            yield
            influences = self._match_names(rig, leader)
            if _is_other_humanoid(rig, leader, influences):
                influences = yield from self._match_roles(rig, leader)
            for index, (name, found) in enumerate(zip(rig.skeleton.names, influences, strict=True)):
                if name in self._spring_joints and name in self.lacking and found.joint is not None:
                    influences[index] = self.springs[name] = SpringInfluence(found.joint, cells(correction_of(found)))
            self._joints |= joints_of(rig, influences, leader.skeleton)
        if not any(joint is not None for joint, _ in self.joints.values()):
            raise _shares_no_joint(self.label, list(self.joints), leader.skeleton.names)
        self.extents = np.zeros(len(leader.joints))
        for mesh in filter(is_skinned, self._model.find_all_matches("**/+GeomNode")):
            yield from self._take_skinned_mesh(mesh, leader.skeleton)
        self._take_rigid_nodes(rigs, leader)

    def _match_names(self, rig: Rig, leader: Rig) -> list[Influence]:
        """For each of the garment's joints, the leader's of that name, or else of its nearest parent's."""
        own, theirs = rig.skeleton, leader.skeleton
        to_model = rig.character.get_mat(self._model)
        twins = namesakes(own, theirs)
        turns = _turned_axes(own, theirs, twins, to_model * _from_model(leader))
        influences = []
        for index, name in enumerate(own.names):
            shared: int | None = index
            while shared is not None and twins[shared] is None:
                shared = own.parents[shared]
            joint = None if shared is None else twins[shared]
            if shared is None or joint is None:
                local = own.rest[index] * to_model * _from_model(leader)
                correction = own.inverse_bind[index] * local
            else:
                units = _size(own.rest[shared] * to_model) / _size(theirs.rest[joint] * leader.character.get_mat())
                scale = 1.0 if 1 / _OTHER_UNITS < units < _OTHER_UNITS else units
                local = turns[shared] if turns else LMatrix4.scale_mat(scale)
                if shared != index:
                    local = own.rest[index] * safe_inverse(own.rest[shared]) * local
                correction = own.inverse_bind[index] * local * theirs.bind[joint]
            if shared != index:
                self.lacking.add(name)
            self.joints[name] = joint, local
            influences.append(_influence(joint, correction))
        return influences

    def _match_roles(self, rig: Rig, leader: Rig) -> Steps[list[Influence]]:
        """As `_match_names`, for a garment that was made for another humanoid."""
        own, influences = rig.skeleton, []
        yield
        tailoring = Tailoring(rig.humanoid, leader.humanoid)
        yield from tailoring.let_out(self._model, rig, leader)
        self.tailored = True
        for index, name in enumerate(own.names):
            yield
            joint = tailoring.joint(index)
            local = own.bind[index] * tailoring.rigid_correction(index) * leader.skeleton.inverse_bind[joint]
            self.joints[name] = joint, local
            self.lacking.add(name) if tailoring.lacks(index) else self.lacking.discard(name)
            if factor := tailoring.distortion(index):
                self.distorted[name] = factor
            influences.append(_influence(joint, tailoring.correction(index)))
        return influences

    def _take_skinned_mesh(self, mesh: Node, leader: Skeleton) -> Steps[None]:
        """Move a skinned mesh out of the model."""
        node = NodePath(mesh.node().make_copy())
        node.set_state(mesh.get_net_state())
        node.clear_transform()
        users: dict[int, tuple[GeomVertexData, list[int]]] = {}
        for index, geom in enumerate(node.node().get_geoms()):
            data = geom.get_vertex_data()
            users.setdefault(data.this, (data, []))[1].append(index)
        self.meshes.append(taken := SkinnedMesh(node, [], _selectors(mesh)))
        _make_plain(mesh)
        for data, geoms in users.values():
            taken.skins.append((data, skin := (yield from read_skin(data, self._joints)), geoms))
            if skin is not None:
                yield from skin.compile()
                self.extents = np.maximum(self.extents, _extents(data, skin, leader))
        node.set_python_tag(SKINS, {index: skin for _, skin, geoms in taken.skins for index in geoms})

    def _take_rigid_nodes(self, rigs: list[Rig], leader: Rig) -> None:
        """Move what each joint carries out of the model, and then all that is left."""

        def take(joint: int | None, matrix: LMatrix4, node: Node) -> None:
            node.set_state(node.get_net_state())
            node.clear_effect(FOLLOWS_JOINT)
            node.set_mat(matrix)
            selectors = _selectors(node)
            node.detach_node()
            if own_meshes(node) or any(child.name for child in node.find_all_matches("**/*")):
                self.rigid_nodes.append((joint, node, selectors))

        exposed = [
            (name, self._model.find_path_to(path.node()))
            for rig in rigs
            for name, joint in zip(rig.skeleton.names, rig.joints, strict=True)
            for path in (*joint.get_net_transforms(), *joint.get_local_transforms())
        ]
        for name, node in sorted((pair for pair in exposed if pair[1]), key=lambda pair: -pair[1].get_num_nodes()):
            self.carriers += [name] * bool(own_meshes(node))
            take(*self.joints[name], node)
        for rig in reversed(rigs):  # a Character left in would be copied, with its skeleton, for each wearer
            _make_plain(rig.character)
        self._model.clear_tag(MOUNTED)
        self._model.name = ""
        take(None, _from_model(leader), self._model)


def choose_rig(source: Prototype, leader: Sockets) -> Rig:
    """Of a multi-part Actor's characters, the one that shares most joints with the model."""
    rigs = leader.rigs
    if len(rigs) == 1 and (rigs[0].skeleton in source.fits or rigs[0].model in source.fits):
        return rigs[0]
    leader.look_again()
    if not leader.rigs:
        message = f"{source.label} follows a leader's pose, but {leader.label} has no joints. Mount it on an Actor."
        raise AttachmentError(message)
    own: list[Any] = [found.node() for found in source.root.find_all_matches("**/+Character")]
    return max(leader.rigs, key=lambda rig: sum(any(c.find_joint(name) for c in own) for name in rig.skeleton.names))


def fit_to(source: Prototype, leader: Rig) -> Steps[Fit]:
    """The fit of a garment on a rig, which is cached.

    A fit by name is shared by all characters with that skeleton; a tailored one, by those with the same meshes too.
    """
    roles = leader.character.get_tag(ROLES_TAG)
    fit: Fit | None = source.fits.get(leader.skeleton, {}).get(roles)
    if fit is None:
        build = leader.model if own_meshes(leader.character) else leader.skeleton.bare
        if (fit := source.fits.get(build, {}).get(roles)) is None:
            fit = Fit(source)
            yield from fit.measure(leader)
            fit = source.fits.setdefault(build if fit.tailored else leader.skeleton, {}).setdefault(roles, fit)
    return fit


def _influence(joint: int | None, correction: LMatrix4) -> Influence:
    return Influence(joint, None if correction.almost_equal(LMatrix4.ident_mat(), _SAME_POSE) else cells(correction))


def _is_other_humanoid(rig: Rig, leader: Rig, by_name: list[Influence]) -> bool:
    """Whether both are humanoids, and names would miss a limb's joint or leave a bone short of the next."""
    own, theirs = rig.skeleton, leader.skeleton
    if all(joint is not None and not correction for joint, correction in by_name) and all(
        name in theirs.index for name in own.names
    ):
        return False
    if not (rig.humanoid and leader.humanoid):
        return False
    for role, index in rig.humanoid.joints.items():
        twin, parent = theirs.find(own.names[index]), own.parents[index]
        if role not in (*TORSO, "neck") and twin != leader.humanoid.joints.get(role, twin):
            return True
        if twin is not None and parent in rig.humanoid.roles and (above := by_name[parent].joint) is not None:
            place = theirs.bind[twin].get_row3(3)
            reached = correction_of(by_name[parent]).xform_point(own.bind[index].get_row3(3))
            if (reached - place).length() > _SAME_BONE * (place - theirs.bind[above].get_row3(3)).length():
                return True
    return False


def _turned_axes(own: Skeleton, theirs: Skeleton, twins: list[int | None], to_leader: LMatrix4) -> dict[int, LMatrix4]:
    """Each shared joint in the space of the leader's, if this is the same skeleton with its bones re-aimed.

    Blender's glTF import does that by default. The joints stay where they were, but see their children in other
    directions, which no change of pose can bring about.
    """
    shared = {index: joint for index, joint in enumerate(twins) if joint is not None}
    binds = {index: own.bind[index] * to_leader for index in shared}
    places = {index: theirs.bind[joint].get_row3(3) for index, joint in shared.items()}
    bones = [(parent, places[i] - places[parent]) for i in shared if (parent := own.parents[i]) in places]
    margin = _SAME_PLACE * max((bone.length() for _, bone in bones), default=0.0)
    if any((binds[index].get_row3(3) - places[index]).length() > margin for index in shared):
        return {}
    turns = {index: binds[index] * theirs.inverse_bind[joint] for index, joint in shared.items()}
    for parent, bone in bones:
        direction = theirs.inverse_bind[shared[parent]].xform_vec(bone).normalized()
        if bone.length() > margin and direction.dot(turns[parent].xform_vec(direction).normalized()) < _SAME_AIM:
            return turns
    return {}


def _selectors(node: Node) -> Selectors:
    steps = [(below.get_parent().node(), below.node()) for below in list(node.ancestors)[-2::-1]]
    return [
        (above.make_copy(), above.find_child(below), above.get_num_children())
        for above, below in steps
        if isinstance(above, LODNode | SelectiveChildNode)
    ]


def _extents(data: GeomVertexData, skin: Skin, leader: Skeleton) -> NDArray[np.float64]:
    """How far some vertices reach from each of the leader's joints."""
    points, numbers = read_column(data, "vertex")[:, :3], read_column(data, "transform_blend")[:, 0]
    blends_of: dict[Influence, list[int]] = {}
    for number, blend in enumerate(skin.blends):
        for influence, _ in blend:
            blends_of.setdefault(influence, []).append(number)
    extents = np.zeros(len(leader.names))
    for influence, blends in blends_of.items():
        if (joint := influence.joint) is not None:
            moved = np.zeros(len(skin.blends), bool)
            moved[blends] = True
            matrix = np.array(correction_of(influence) * leader.inverse_bind[joint])
            local = points[moved[numbers]] @ matrix[:3, :3] + matrix[3, :3]
            extents[joint] = np.linalg.norm(local, axis=1).max(initial=extents[joint])
    return extents


def _make_plain(node: Node) -> None:
    """Replace a node with a nameless `PandaNode` that has its children."""
    PandaNode("").replace_node(node.node())
    node.name = ""


def _size(matrix: LMatrix4) -> float:
    return matrix.get_row3(0).length() or 1.0


def _from_model(leader: Rig) -> LMatrix4:
    """From the space of the leader's model to that of its Character."""
    return safe_inverse(leader.character.get_mat())


def _shares_no_joint(label: str, own: list[str], theirs: list[str]) -> AttachmentError:
    if not own:
        return AttachmentError(f"{label} has no joints. Export it with its armature, or mount it as a static_mesh.")
    own_names, their_names = (", ".join(names[:6]) + (", ..." if names[6:] else "") for names in (own, theirs))
    return AttachmentError(
        f"{label} shares no joint with its leader. Its joints: {own_names}. The leader's: {their_names}."
        " Skin it to the leader's armature, or if both are humanoids name the body's [joints] by role."
    )
