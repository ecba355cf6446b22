"""Batches sites once they have settled, a little in each frame, and takes a batch apart before anything changes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from panda3d.core import Geom, GeomNode, GeomVertexFormat, OmniBoundingVolume, PandaNode, RenderState

from ...core.signals import log
from ...rig.nodes import Node, add_node
from ...rig.skeleton import Rig, cells
from ...rig.skin import Link
from ...rig.sockets import Seat
from .merge import Merged, Placed, merge
from .plan import Group, Member, PieceCache, Planner

if TYPE_CHECKING:
    from ..site import Site

SETTLE_FRAMES = 5
"""A site that changes more often than this is never batched, so that merging is not done only to be undone."""
MAX_COMPONENTS = 256
"""An owner with more, such as a whole level, is not batched: each swap on it would have to undo too much."""
SHADER_JOINTS = 96
"""simplepbr's skinning table has 100 places, and corrected joints need three more for fillers."""


class Batch:
    """The merged meshes of one site. What they stand in for is stashed, or emptied if it carries something else."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._emptied: list[tuple[GeomNode, GeomNode]] = []
        self._stashed: dict[Node, None] = {}
        self._unbounded: list[PandaNode] = []
        self._parked: list[Seat] = []
        self._geoms: dict[tuple[Merged, Rig | None], Geom] = {}
        self._spare: dict[tuple[Merged, Rig | None], Geom] = {}

    def add(self, group: Group, meshes: WeakValueDictionary[object, Merged]) -> Iterator[None]:
        """Merge a group in steps. The scene changes in the last one only."""
        rig = group.carrier if isinstance(group.carrier, Rig) else None
        draw_calls = _draw_calls(group)
        if len(draw_calls) == sum(len(member.pieces) for member in group.members):
            return
        node = GeomNode("batch")
        for state, parts in draw_calls:
            key = tuple(parts)
            if (merged := meshes.get(key)) is None:
                merged = meshes[key] = yield from merge(parts, skinned=rig is not None)
            geom = self._geoms[merged, rig] = self._spare.get((merged, rig)) or (yield from merged.geom(rig))
            node.add_geom(geom, state)
            yield
        carrier = group.carrier
        self._nodes.append(carrier.add_space(node) if isinstance(carrier, Rig) else add_node(carrier, node))
        node.set_final(rig is not None)
        if group.never_culled and not isinstance(carrier, Rig):
            # Beneath a node that is wholly in view Panda3D tests no bounds, and would visit every emptied node.
            carrier.node().set_bounds(OmniBoundingVolume())
            self._unbounded.append(carrier.node())
        for member in group.members:
            self._set_aside(member)
        for garment in group.garments:
            garment.free_last_pose()
        for seat in group.riders:
            seat.follow(False)
            self._parked.append(seat)

    def drop_spares(self) -> None:
        self._spare = {}

    def wake_seats(self) -> None:
        """Put the stashed nodes back on their joints, for game code that asks where they are."""
        while self._parked:
            self._parked.pop().follow(True)

    def dissolve(self) -> None:
        self.wake_seats()
        while self._nodes:
            self._nodes.pop().detach_node()
        while self._emptied:
            emptied, original = self._emptied.pop()
            emptied.add_geoms_from(original)
        while self._stashed:
            if (node := self._stashed.popitem()[0]).has_parent():  # the game may have stripped its owner
                node.unstash()
        while self._unbounded:
            self._unbounded.pop().clear_bounds()
        if self._geoms:  # a change seldom concerns them all, and a heavy one takes milliseconds to make again
            self._spare, self._geoms = self._geoms, {}

    def _set_aside(self, member: Member) -> None:
        mesh, original = member.mesh.node(), member.original
        if member.stashed_with is None:
            if original is None:
                original = GeomNode("")
                original.add_geoms_from(mesh)
            mesh.remove_all_geoms()
            self._emptied.append((mesh, original))
        elif member.stashed_with not in self._stashed:
            member.stashed_with.stash()
            self._stashed[member.stashed_with] = None


def _draw_calls(group: Group) -> list[tuple[RenderState, list[Placed]]]:
    """The fewest meshes that the group's pieces can become."""
    draw_calls = []
    filling: dict[tuple[RenderState, GeomVertexFormat], tuple[list[Placed], set[Link]]] = {}
    for member in group.members:
        matrix = None if member.matrix is None else cells(member.matrix)
        for piece, state in zip(member.pieces, member.states, strict=True):
            look = state, piece.format
            links = piece.links or {Link(member.joint)}
            if look not in filling or len(filling[look][1] | links) > SHADER_JOINTS:
                filling[look] = [], set()
                draw_calls.append((look[0], filling[look][0]))
            filling[look][0].append(Placed(piece, matrix, member.joint))
            filling[look][1].update(links)
    return draw_calls


class Batcher:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._frame = 0
        self._due: dict[Site, int] = {}  # in the order of their frames
        self._working: tuple[Site, Iterator[None]] | None = None
        self._pieces: PieceCache = PieceCache()
        self._meshes: WeakValueDictionary[object, Merged] = WeakValueDictionary()

    @property
    def busy(self) -> bool:
        return bool(self._due)

    def schedule(self, site: Site) -> None:
        if self._enabled:
            self._due[site] = self._frame + SETTLE_FRAMES

    def dissolve(self, site: Site) -> None:
        self._due.pop(site, None)
        if site.batch is not None:
            site.batch.dissolve()
            if self._working is not None and self._working[0] is site:
                self._working = None

    def tick(self, deadline: float) -> None:
        self._frame += 1
        while self._due and perf_counter() < deadline:
            if self._working is None:
                site, due = next(iter(self._due.items()))
                if due > self._frame:
                    return
                self._working = site, self._build(site)
            site, steps = self._working
            try:
                next(steps)
                continue
            except StopIteration:
                pass
            except Exception:  # what was not merged is still drawn, so the game need not stop
                log.exception("Some attachments of %s could not be batched", site.sockets.label)
            del self._due[site]
            self._working = None

    def _build(self, site: Site) -> Iterator[None]:
        site.batch = batch = site.batch or Batch()
        if not next(islice(site.walk(), MAX_COMPONENTS, None), None):
            planner = Planner(site, self._pieces)
            yield from planner.steps()
            for group in planner.groups.values():
                yield from batch.add(group, self._meshes)
        batch.drop_spares()
