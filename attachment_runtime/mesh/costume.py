"""All that a dressed character shows, kept without the character, and baked into frames within a memory budget."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakSet, WeakValueDictionary, finalize

from panda3d.core import (
    Geom,
    GeomNode,
    LMatrix4,
    LODNode,
    PandaNode,
    RenderState,
    SwitchNode,
    TransparencyAttrib,
)

from ..assets.mesh_info import MeshInfo, ModelInfo
from ..assets.skinning import ON_CPU
from ..core.steps import Steps, sleep_briefly
from ..rig.nodes import FOLLOWS_JOINT, Node
from ..rig.skeleton import Rig, cells
from ..rig.transforms import max_scale
from .baking import BakedMesh, Poses, baked_format
from .merge import Color, Placed, merge, without_flat_color
from .morphs import weights_of
from .pieces import MeshLevels, shape_of
from .restyle import is_veiled

# Under a skinning shader, Panda3D would add weights to its copy of every frame. simplepbr's shadows override by 1.
_NOT_SKINNED = RenderState.make(ON_CPU, 1)
_OBJECT_BYTES = 1200
"""What Panda3D spends on a frame's node, Geom or vertex array, beyond the vertices."""


@dataclass
class DrawCall:
    """Pieces that become one Geom. `after` moves them, once they are skinned, into the Actor's space."""

    state: RenderState
    after: tuple[float, ...]
    parts: list[Placed] = field(default_factory=list)
    colors: list[Color] = field(default_factory=list)


_Look = tuple[RenderState, Color]
"""A geom's state, and the flat colour that has been taken out of it."""


class _WornMesh(NamedTuple):
    shape: MeshLevels
    looks: list[_Look]
    matrix: tuple[float, ...] | None
    joint: int | None
    after: tuple[float, ...]
    scale: float
    """The length in the Actor's space of one unit of its vertices."""


class Costume:
    """The meshes of a dressed Actor as they are drawn: without what is hidden or covered, and in their looks."""

    def __init__(self) -> None:
        self._meshes: list[_WornMesh] = []
        self._infos: list[MeshInfo | None] = []
        """Kept so that a later outfit which is cut alike gets the same pieces, and so shares frames."""

    def read(self, actor: Node, rig: Rig, has_levels: Callable[[MeshInfo], bool]) -> Steps[None]:
        """Take the meshes from an Actor that stays as it is meanwhile."""
        paths: list[Node] = [path for path in actor.find_all_matches("**/+GeomNode") if _is_drawn(path)]
        rig.character.node().force_update()  # its morph weights
        infos = [MeshInfo.of(path.node()) for path in paths]
        while not all([has_levels(info) for info in infos if info]):  # noqa: C419  (each call sends for its own)
            yield sleep_briefly
        for path, info in zip(paths, infos, strict=True):
            node = path.node()
            shape = (yield from shape_of(node, info, rig, weights_of(node))) if info else None
            if shape is None:
                node, info = _frozen(node)
                shape = yield from shape_of(node, info, None)
            if shape is not None:
                states = (path.get_state(actor).compose(own).compose(_NOT_SKINNED) for own in node.get_geom_states())
                formats = (geom.get_vertex_data().get_format() for geom in node.get_geoms())
                looks = list(map(without_flat_color, states, formats))
                self._meshes.append(_worn(path, shape, looks, actor, rig))
                self._infos.append(info)
            yield

    def draw_calls(self, tolerance: float) -> Steps[list[DrawCall]]:
        """The fewest that draw it, wrong by about `tolerance` at most in the Actor's space. 0 is exact."""
        calls: dict[object, DrawCall] = {}
        for mesh in self._meshes:
            pieces = (yield from mesh.shape.at(tolerance / mesh.scale)) if mesh.scale else ()
            for piece, (state, color) in zip(pieces, mesh.looks, strict=False):
                if len(piece.rows) and not is_veiled(state):
                    blend: Any = state.get_attrib(TransparencyAttrib)
                    sorted_alone = blend and blend.mode in (TransparencyAttrib.M_alpha, TransparencyAttrib.M_dual)
                    key = state, piece.format, mesh.after, piece if sorted_alone else None
                    call = calls.setdefault(key, DrawCall(state, mesh.after))
                    call.parts.append(Placed(piece, mesh.matrix, mesh.joint))
                    call.colors.append(color)
        return list(calls.values())


@dataclass(eq=False)
class Flipbook:
    """One costume in one clip at one level of detail. `frames` has a child for each frame."""

    frames: PandaNode
    meshes: list[BakedMesh]


class Flipbooks:
    """Bakes flipbooks, and counts the bytes of those that are alive. Costumes that differ in colour share vertices."""

    def __init__(self) -> None:
        self.used = 0
        self._meshes: WeakValueDictionary[object, BakedMesh] = WeakValueDictionary()

    def cost(self, calls: list[DrawCall], clip: object, frames: int, step: int = 1) -> int:
        """The bytes that `bake` would add to `used`."""
        count = len(range(0, frames, step))
        new = (call for call in calls if _mesh_key(call, clip, step) not in self._meshes)
        return _book_bytes(calls, count) + sum(_mesh_bytes(call, count) for call in new)

    def bake(self, calls: list[DrawCall], clip: object, poses: Poses, step: int = 1) -> Steps[Flipbook]:
        """`clip` is a key for `poses`, of which every `step`th is baked and held for so many frames."""
        nodes, book = [GeomNode("frame") for _ in poses[::step]], Flipbook(PandaNode("frames"), [])
        for call in calls:
            if (mesh := self._meshes.get(key := _mesh_key(call, clip, step))) is None:
                mesh = BakedMesh((yield from merge(call.parts, skinned=True)))
                yield from mesh.bake(poses[::step], LMatrix4(*call.after))
                self._meshes[key] = mesh
                self._count(mesh, _mesh_bytes(call, len(nodes)))
            book.meshes.append(mesh)
            for node, geom in zip(nodes, mesh.geoms(call.colors), strict=True):
                node.add_geom(geom, call.state)
                yield
        for frame in range(len(poses)):
            node = nodes[frame // step]
            if frame % step:  # a node cannot be its parent's child twice
                (holder := PandaNode("held")).add_child(node)
            book.frames.add_child(holder if frame % step else node)
        self._count(book, _book_bytes(calls, len(nodes)))
        return book

    def _count(self, thing: object, size: int) -> None:
        self.used += size
        finalize(thing, self._uncount, size)

    def _uncount(self, size: int) -> None:
        self.used -= size


def _mesh_key(call: DrawCall, clip: object, step: int) -> object:
    return *call.parts, call.after, clip, step


def _mesh_bytes(call: DrawCall, frames: int) -> int:
    """The arrays of its frames, and what they share: the other columns, the parts' numbers and the triangles."""
    moving, still = _array_bytes(call)
    pieces = (part.piece for part in call.parts)
    return frames * (moving + _OBJECT_BYTES) + still + sum(2 * (len(each.rows) + len(each.indices)) for each in pieces)


def _book_bytes(calls: list[DrawCall], frames: int) -> int:
    """Its nodes and Geoms, and its own colours."""
    return frames * (1 + len(calls)) * _OBJECT_BYTES + sum(_array_bytes(call)[1] for call in calls if any(call.colors))


def _array_bytes(call: DrawCall) -> tuple[int, int]:
    """Of the vertex columns that differ between frames, and of the others."""
    rows = sum(len(part.piece.rows) for part in call.parts)
    moving, *still = (array.get_stride() for array in baked_format(call.parts[0].piece.format).get_arrays())
    return rows * moving, rows * sum(still)


def _is_drawn(mesh: Node) -> bool:
    """False if it is hidden, or is one of a file's own coarser levels or unchosen switches."""
    for child, parent in pairwise(path.node() for path in mesh.ancestors):
        if isinstance(parent, LODNode) and parent.find_child(child) != parent.get_highest_switch():
            return False
        if isinstance(parent, SwitchNode) and parent.find_child(child) != parent.get_visible_child():
            return False
    return not mesh.is_hidden()


def _frozen(source: GeomNode) -> tuple[GeomNode, MeshInfo]:
    """A rigid copy, in its present pose, of a mesh that has a skeleton of its own or that code has made."""
    node = GeomNode(source.name)
    for geom, state in zip(source.get_geoms(), source.get_geom_states(), strict=True):
        if geom.get_primitive_type() == Geom.PT_polygons:
            (copy := geom.make_copy()).set_vertex_data(geom.get_animated_vertex_data(True))
            node.add_geom(copy, state)
    return node, MeshInfo(node, ModelInfo("", set(), WeakSet(), levels=[]), lambda _: [])


def _worn(mesh: Node, shape: MeshLevels, looks: list[_Look], actor: Node, rig: Rig) -> _WornMesh:
    if shape.skinned:
        after = mesh.get_mat(actor)
        scale = max_scale(after) * (shape.armature.scale if shape.armature else 1)
        return _WornMesh(shape, looks, None, None, cells(after), scale)
    followers = ((above, rig.joint_behind(above)) for above in mesh.ancestors if above.has_effect(FOLLOWS_JOINT))
    carrier, joint = next((pair for pair in followers if pair[1] is not None), (rig.character, None))
    matrix = at_rest = LMatrix4(mesh.get_mat(carrier))
    if joint is not None:
        matrix, at_rest = matrix * rig.skeleton.bind[joint], matrix * rig.skeleton.shown_rest[joint]
    after = rig.character.get_mat(actor)
    return _WornMesh(shape, looks, cells(matrix), joint, cells(after), max_scale(at_rest * after))
