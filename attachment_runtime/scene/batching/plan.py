"""Decides which of a site's meshes may merge: those that game code holds no NodePath to, by what they move with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias
from weakref import WeakKeyDictionary

from panda3d.core import GeomNode, LMatrix4, RenderState

from ...core.steps import Steps
from ...rig.fitting import Fit
from ...rig.garment import Garment
from ...rig.nodes import Node, own_meshes
from ...rig.prototypes import Prototype
from ...rig.skeleton import Rig
from ...rig.skin import Skin
from ...rig.sockets import Seat, Sockets
from ..component import AttachmentComponent
from ..mount import Mount
from .pieces import Piece, is_blended, take_apart

if TYPE_CHECKING:
    from ..site import Site

Item: TypeAlias = Mount | AttachmentComponent
PieceCache = WeakKeyDictionary[Prototype | Fit, list[list[Piece]]]
"""For each mesh of a model, its pieces, or none if it cannot merge."""

RIDING_VERTICES = 800
"""Up to this size, skinning a rigid part along with the outfit costs less than a draw call of its own."""


@dataclass(slots=True)
class Member:
    mesh: Node
    pieces: list[Piece]
    states: list[RenderState]
    original: GeomNode | None = None
    """A node with the same geoms, to restore them from."""
    matrix: LMatrix4 | None = None
    joint: int | None = None
    stashed_with: Node | None = None
    """A node above the mesh with nothing left to show after the merge."""


@dataclass(slots=True)
class Group:
    """Meshes that move as one: fixed to a node, or skinned to a rig."""

    carrier: Node | Rig
    seat: Seat | None = None
    """The joint that the node is fixed to, if nothing can move it off."""
    never_culled: bool = False
    """Whether the node is beneath infinite bounds, and game code cannot ask for its own."""
    members: list[Member] = field(default_factory=list)
    garments: list[Garment] = field(default_factory=list)
    riders: list[Seat] = field(default_factory=list)
    """The seats that have nothing left to carry once this group is merged."""


class Planner:
    def __init__(self, site: Site, cache: PieceCache) -> None:
        self._cache, self._restyled = cache, site.restyler
        self._mounts = [  # but for what the game holds, or has taken off the owner
            mount
            for component in site.walk()
            if component._attachment is not None and component._shown
            for mount in component._attachment.mounts
            if mount._model is not None and not mount._exposed and site.node.is_ancestor_of(mount._model.root)
        ]
        self._rigid: dict[Sockets | None, Mount] = {
            mount._model: mount for mount in self._mounts if mount._prototype and mount._prototype.rigid
        }
        self.groups: dict[object, Group] = {}

    def steps(self) -> Iterator[None]:
        """Fill `groups`, pausing often enough to keep to a frame's budget."""
        for mount in self._mounts:
            if isinstance(mount._model, Garment):
                yield from self._add_garment(mount._model)
            elif mount._model in self._rigid:
                yield from self._add_rigid(mount)
            yield
        for key, group in list(self.groups.items()):
            if self._ride(key, group):
                del self.groups[key]

    def _add_garment(self, garment: Garment) -> Steps[None]:
        fit = garment.fit
        if fit not in self._cache:
            skins = [{index: skin for _, skin, geoms in mesh.skins for index in geoms} for mesh in fit.meshes]
            self._cache[fit] = yield from _pieces([mesh.node.node() for mesh in fit.meshes], skins)
        group = self.groups.setdefault(garment.rig, Group(garment.rig))
        group.garments.append(garment)
        first = len(group.members)
        for mesh, pieces in zip(garment.meshes, self._cache[fit], strict=True):
            _add(group, Member(mesh, pieces, _states(mesh, garment.root)), garment.root)
        merged = group.members[first:]
        if len(merged) + 1 == garment.root.count_num_descendants():
            for member in merged:
                member.stashed_with = garment.root

    def _add_rigid(self, mount: Mount) -> Steps[None]:
        source = mount._prototype
        assert source is not None and mount._node is not None
        if source not in self._cache:
            self._cache[source] = yield from _pieces(source.meshes, [{}] * len(source.meshes))
        item = self._top(mount)
        if (group := self.groups.get(item)) is None:
            node = item._node if isinstance(item, Mount) else item._anchor
            assert node is not None
            lent = isinstance(item, AttachmentComponent) and item._lent
            never_culled = item._seat is not None and item._seat.never_culled and not lent
            group = self.groups[item] = Group(node, None if item._exposed else item._seat, never_culled)
        frame = group.carrier
        assert not isinstance(frame, Rig)
        for mesh, original, pieces in zip(own_meshes(mount._node), source.meshes, self._cache[source], strict=True):
            spare = None if mesh in self._restyled else original
            _add(group, Member(mesh, pieces, _states(mesh, frame), spare, mesh.get_mat(frame)), frame)

    def _top(self, item: Item) -> Item:
        """The highest mount or component that `item` cannot move against."""
        while not item._exposed:
            above: Item | None
            if item._seat is not None:
                above = self._rigid.get(item._carrier)
            elif isinstance(item, Mount):
                above = item.component if item._parent is None else item._parent
                if item._parent is not None and self._rigid.get(item._parent._model) is None:
                    break
            else:
                above = item.parent
            if above is None:
                break
            item = above
        return item

    def _ride(self, item: object, group: Group) -> bool:
        """Move a light, rigid group on a joint into the outfit."""
        seat = group.seat
        if seat is None or seat.rig is None or seat.joint is None or seat.rig not in self.groups:
            return False
        pieces = [piece for member in group.members for piece in member.pieces]
        if sum(len(piece.rows) for piece in pieces) > RIDING_VERTICES or any(p.has_own_tangents for p in pieces):
            return False
        assert not isinstance(group.carrier, Rig)
        to_bind_pose = group.carrier.get_mat(seat.node) * seat.node.get_mat() * seat.rig.skeleton.bind[seat.joint]
        for member in group.members:
            assert member.matrix is not None
            member.matrix, member.joint = member.matrix * to_bind_pose, seat.joint
        outfit = self.groups[seat.rig]
        outfit.members += group.members
        if isinstance(item, AttachmentComponent) and self._only_holds(item, group):
            outfit.riders.append(seat)
            for member in group.members:
                member.stashed_with = seat.top
        return True

    def _only_holds(self, component: AttachmentComponent, group: Group) -> bool:
        """Whether nothing but the group's meshes needs the component's node: no light, sound or hidden mesh."""
        meshes = 0
        for each in component.walk():
            mounts = each._attachment.mounts if each._attachment else ()
            if each._exposed or any(len(mount._spawned) > (mount._model in self._rigid) for mount in mounts):
                return False
            meshes += sum(len(mount._prototype.meshes) for mount in mounts if mount._prototype)
        return meshes == len(group.members)


def _pieces(nodes: list[GeomNode], skins: list[dict[int, Skin | None]]) -> Steps[list[list[Piece]]]:
    found = []
    for node, skin_of in zip(nodes, skins, strict=True):
        pieces = []
        for index, geom in enumerate(node.get_geoms()):
            pieces.append(take_apart(geom, skin_of.get(index)))
            yield
        found.append([piece for piece in pieces if piece] if all(pieces) else [])
    return found


def _states(mesh: Node, frame: Node) -> list[RenderState]:
    inherited = mesh.get_state(frame)
    return [inherited.compose(state).get_unique() for state in mesh.node().get_geom_states()]


def _add(group: Group, member: Member, frame: Node) -> None:
    hidden = member.mesh.get_hidden_ancestor()
    if hidden and not hidden.is_ancestor_of(frame):
        return
    if member.pieces and not any(map(is_blended, member.states)):
        group.members.append(member)
