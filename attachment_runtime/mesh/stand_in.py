"""Builds what is drawn in place of some meshes, at one level of detail."""

from __future__ import annotations

from collections import Counter
from collections.abc import MutableMapping
from typing import Any, NamedTuple

from panda3d.core import (
    CharacterJoint,
    ColorBlendAttrib,
    CullBinAttrib,
    DepthTestAttrib,
    DepthWriteAttrib,
    Geom,
    GeomNode,
    LMatrix4,
    PandaNode,
    RenderState,
    StencilAttrib,
    TransformState,
    TransparencyAttrib,
)

from ..core.steps import Steps
from ..rig.nodes import FOLLOWS_JOINT
from ..rig.skeleton import Rig, cells
from ..rig.skin import Influence
from ..rig.transforms import max_scale
from .branches import BranchMesh
from .merge import Color, Merged, Placed, merge, without_flat_color
from .model_space import reads_model_space
from .pieces import Piece, shape_of
from .restyle import is_veiled

RIDING_VERTICES = 800
"""Up to this size, skinning what a joint carries along with the outfit costs less than a draw call of its own."""
SHADER_JOINTS = 96
"""simplepbr's skinning table has 100 places, and corrected joints need three more for fillers."""

_ORDERING = (ColorBlendAttrib, CullBinAttrib, DepthTestAttrib, DepthWriteAttrib, StencilAttrib)
_IDENTITY = cells(LMatrix4.ident_mat())

_Space = tuple[int | None, tuple[float, ...] | None]
"""The joint that carries some parts, and the matrix that they keep, if they must keep one."""
_SKINNED: _Space = -1, None


def depends_on_order(state: RenderState) -> bool:
    """Whether the picture depends on which mesh is drawn first, as that of see-through meshes does."""
    blend: Any = state.get_attrib(TransparencyAttrib)
    opaque = blend is None or blend.mode in (TransparencyAttrib.M_none, TransparencyAttrib.M_binary)
    return not opaque or any(map(state.has_attrib, _ORDERING))


class _Part(NamedTuple):
    placed: Placed
    state: RenderState
    color: Color
    """A flat colour that has been taken out of the state."""

    @property
    def look(self) -> object:
        """Equal for parts that one draw call can hold."""
        return self.state, self.placed.piece.format


class StandIn:
    """Nodes outside the scene graph, which draw the same picture as the meshes that they are made from.

    Under a shader that reads model space, which `shaded` says that they all inherit, rigid meshes are left in theirs.
    """

    def __init__(self, rig: Rig | None, shaded: bool) -> None:
        self.root = PandaNode("stand-in")
        self.geoms: dict[Merged, Geom] = {}
        self.saves_work = False
        self._rig, self._shaded = rig, shaded
        self._followers: dict[int, tuple[CharacterJoint, PandaNode]] = {}

    def follow_joints(self, following: bool) -> None:
        for joint, node in self._followers.values():
            (joint.add_net_transform if following else joint.remove_net_transform)(node)
            node.clear_effect(FOLLOWS_JOINT)  # the joints have been posed by the time that this is drawn

    def build(
        self,
        meshes: list[BranchMesh],
        tolerance: float,
        merging: bool,
        shared: MutableMapping[object, Merged],
        bound: dict[Merged, Geom],
    ) -> Steps[None]:
        """`shared` holds the merged meshes of all characters, and `bound` those that are on this one's joints."""
        carried: dict[_Space, list[_Part]] = {}
        for mesh in meshes:
            states = [mesh.state.compose(state) for state in mesh.copy.get_geom_states()]
            solid = [index for index, state in enumerate(states) if is_veiled(state) or not depends_on_order(state)]
            in_place = self._shaded or any(map(reads_model_space, states))
            if placed := (yield from self._pieces(mesh, tolerance, in_place)) if solid else None:
                drawn = ((placed[index], states[index]) for index in solid if not is_veiled(states[index]))
                parts = [_part(each, each.piece.state(state)) for each, state in drawn if len(each.piece.rows)]
                space = mesh.joint, cells(mesh.transform.get_mat()) if in_place else None
                carried.setdefault(_SKINNED if placed[0].matrix is None else space, []).extend(parts)
            if not placed or len(solid) < len(states):
                copy: Any = mesh.copy.make_copy()
                for index in reversed(solid if placed else []):  # which leaves a face its see-through lashes
                    copy.remove_geom(index)
                copy.set_state(mesh.state)
                copy.set_transform(mesh.transform)
                self._carrier(mesh.joint).add_child(copy)
        if merging:
            self._ride(carried)
        for carrier, parts in carried.items():
            node, (joint, matrix) = GeomNode("batch"), carrier
            if matrix:
                node.set_transform(TransformState.make_mat(LMatrix4(*matrix)))
            draw_calls = _draw_calls(parts) if merging else [[part] for part in parts]
            for joined in draw_calls:
                if (merged := shared.get(key := tuple(part.placed for part in joined))) is None:
                    merged = shared[key] = yield from merge(key, skinned=carrier == _SKINNED)
                geom = self.geoms[merged] = bound.get(merged) or (yield from merged.geom(self._rig))
                node.add_geom(merged.dyed(geom, [part.color for part in joined]), joined[0].state)
                yield
            if parts:
                self._carrier(None if carrier == _SKINNED else joint).add_child(node)
            self.saves_work |= bool(tolerance) or len(draw_calls) < len(parts) or (merging and carrier == _SKINNED)

    def _pieces(self, mesh: BranchMesh, tolerance: float, in_place: bool) -> Steps[list[Placed] | None]:
        if mesh.info is None:
            return None
        if (shape := (yield from shape_of(mesh.copy, mesh.info, self._rig, mesh.weights))) is None:
            return None
        if shape.skinned:
            if shape.armature is None or mesh.joint is not None or not mesh.transform.is_identity():
                return None
            return [Placed(piece) for piece in (yield from shape.at(tolerance / shape.armature.scale))]
        matrix = mesh.transform.get_mat()
        to_carrier = matrix
        if self._rig is not None and mesh.joint is not None:
            to_carrier = matrix * self._rig.skeleton.shown_rest[mesh.joint]
        if not (scale := max_scale(to_carrier)):
            return None
        pieces: list[Piece] = yield from shape.at(tolerance / scale)
        if in_place:
            return [Placed(piece, _IDENTITY) for piece in pieces]
        if matrix.get_upper_3().determinant() < 0 and any(piece.has_tangents for piece in pieces):
            return None
        return [Placed(piece, cells(matrix)) for piece in pieces]

    def _ride(self, carried: dict[_Space, list[_Part]]) -> None:
        """Move what is light from its joint into the skinned meshes, where that saves a draw call."""
        free = {space: parts for space, parts in carried.items() if space[0] is not None and not space[1]}
        users = Counter(look for parts in free.values() for look in {part.look for part in parts})
        for space, parts in free.items() if _SKINNED in carried else ():
            light = sum(len(part.placed.piece.rows) for part in parts) <= RIDING_VERTICES
            if self._rig and (joint := space[0]) is not None and space != _SKINNED and light:
                carried[space] = [part for part in parts if users[part.look] == 1]
                for part in (part for part in parts if users[part.look] > 1):
                    matrix = LMatrix4(*part.placed.matrix or ()) * self._rig.skeleton.bind[joint]
                    carried[_SKINNED].append(_Part(Placed(part.placed.piece, cells(matrix), joint), *part[1:]))

    def _carrier(self, joint: int | None) -> PandaNode:
        if joint is None or self._rig is None:
            return self.root
        if joint not in self._followers:
            self.root.add_child(follower := PandaNode(""))
            self._followers[joint] = self._rig.joints[joint], follower
        return self._followers[joint][1]


def _part(placed: Placed, state: RenderState) -> _Part:
    return _Part(placed, *without_flat_color(state, placed.piece.format))


def _draw_calls(parts: list[_Part]) -> list[list[_Part]]:
    """The fewest meshes that some parts can become."""
    draw_calls = []
    filling: dict[object, tuple[list[_Part], set[Influence]]] = {}
    for part in parts:
        piece, _, joint = part.placed
        look, influences = part.look, piece.influences or {Influence(joint)}
        if look not in filling or len(filling[look][1] | influences) > SHADER_JOINTS:
            filling[look] = [], set()
            draw_calls.append(filling[look][0])
        filling[look][0].append(part)
        filling[look][1].update(influences)
    return draw_calls
