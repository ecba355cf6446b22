"""A crowd's background work: it dresses an Actor once for each outfit, and bakes the frames that cameras need."""

from __future__ import annotations

from bisect import bisect_right
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from math import ceil, inf, log2, radians, tan
from time import perf_counter
from typing import Any

from panda3d.core import Geom, GeomNode, LPoint3

from ..assets.mesh_info import MeshInfo
from ..assets.tasks import Task, now
from ..core.signals import log
from ..core.steps import Job, Steps, Wait
from ..mesh.costume import Costume, Flipbook, Flipbooks
from ..rig.nodes import Node
from ..rig.transforms import max_scale
from ..scene.cameras import culls_on_a_thread, is_seen
from ..scene.requests import Preload
from ..scene.services import TICK_SORT
from ..scene.subsystem import AttachmentSubsystem
from .dressed_actor import CrowdBody, DressedActor, Equipment
from .person import Member

_ERRORS = (0, 1 / 256, 1 / 128, 1 / 64, 1 / 32, 1 / 16)
"""Of each level of detail, as shares of a body's size. Everyone has the last, which collisions test. It has the mesh of
the one before, and gives up frames instead.
"""
_NEAR = 1
"""Levels up to this are baked for those out of view too, who would look crude when the camera turned."""
_COARSEST = len(_ERRORS) - 1
_DRESSED_AT_ONCE = 6
_FULL_SECONDS = 2.0
"""How long a refusal for lack of memory stands."""


@dataclass(eq=False)
class _Cast:
    """All who have the same equipment, and what has been baked for them, by clip and then by level."""

    equipment: Equipment
    files: Preload | None = None
    costume: Costume | None = None
    members: dict[Member, None] = field(default_factory=dict)
    books: dict[str | None, dict[int, Flipbook]] = field(default_factory=dict)


class CrowdBaker:
    """Keeps each member drawn as it asks to be. Its task runs only while there is work."""

    def __init__(self, attachments: AttachmentSubsystem, root: Node, budget: float, detail: float) -> None:
        self._attachments, self._root, self._budget, self._detail = attachments, root, budget, detail
        self.flipbooks = Flipbooks()
        self._casts: dict[Equipment, _Cast] = {}
        self._cast_of: dict[Member, _Cast] = {}
        self._fittings: OrderedDict[_Cast, Job[None]] = OrderedDict()
        self._begun: dict[_Cast, Job[None]] = {}
        self._due: OrderedDict[Member, None] = OrderedDict()
        self._seen: dict[Member, set[int]] = {}  # with the missing levels at which cameras have seen each
        self._refused: dict[Member, None] = {}
        self._baking: Job[None] | None = None
        self._full_until = self._last_tick = 0.0
        self._sample: Node | None = None
        self._senses = not culls_on_a_thread(attachments.base)  # where a Python callback could deadlock
        self._lens = self._measure_lens()
        self._task, self._watch = Task("crowd", self._tick, TICK_SORT, -1), Task("crowd-lens", self._look)

    @property
    def busy(self) -> bool:
        return bool(self._fittings or self._begun or self._due or self._baking)

    def update(self, member: Member) -> None:
        """Follow any change to a member: at once if its frames are baked, and else in the background."""
        cast = self._cast_of.get(member)
        if cast and (member.removed or cast.equipment != member.equipment):
            self._leave(member, cast)
        if member.removed:
            return
        if member not in self._cast_of:
            if (cast := self._casts.get(member.equipment)) is None:
                cast = self._casts[member.equipment] = _Cast(member.equipment)
                self._fittings[cast] = Job(self._fit(cast, member.body))
            self._cast_of[member], cast.members[member] = cast, None
            self._watch.start(0.25)
        if (member.drawn or member.actor) and not self._missing(member):
            self._draw(member)
            return
        if not member.figure.get_num_children():
            member.draw({}, [0], partial(self._see, member) if self._senses else None)
        self._queue(member)

    def start_over(self) -> None:
        """Dress and bake everyone again, since the packs or the scene's colours have changed."""
        for member, cast in list(self._cast_of.items()):
            self._leave(member, cast)
            self._due[member] = None
        for member in list(self._due):
            self.update(member)

    def work(self, deadline: float) -> Wait | None:
        """Go on until the deadline, or else until all that is left has to wait, and then return for what."""
        wait = None
        for cast in list(islice(self._fittings, _DRESSED_AT_ONCE - len(self._begun))):
            self._begun[cast] = self._fittings.pop(cast)
        while perf_counter() < deadline and (self._baking or self._due):
            self._baking = self._baking or Job(self._show(self._due.popitem(last=False)[0]))
            _advance(self._baking, deadline)
            self._baking = None if self._baking.done else self._baking
        for cast, job in list(self._begun.items()):
            if not self._baking or cast is next(iter(self._begun)):  # each kind of work takes at least a step
                wait = _advance(job, deadline) or wait
            if job.done:
                del self._begun[cast]
            if perf_counter() > deadline:
                break
        return wait

    def close(self) -> None:
        """Call once every member has been removed."""
        self._baking = self._sample = None
        self._task.stop()
        self._watch.stop()

    def _tick(self) -> None:
        """Spend the subsystem's frame budget, or a fifth of a slow frame, so that a town fills in bounded time."""
        start = perf_counter()
        self.work(start + max(self._attachments.frame_budget, min(start - self._last_tick, 0.1) / 5))
        self._last_tick = perf_counter()
        if not self.busy:
            self._task.stop()

    def _queue(self, member: Member, first: bool = False) -> None:
        cast = self._cast_of[member]
        if cast.costume is not None:
            self._due[member] = None
            self._due.move_to_end(member, last=not first)
        elif first and cast in self._fittings:
            self._fittings.move_to_end(cast, last=False)
        if not self._task.running:
            self._last_tick = perf_counter()
            self._task.start()

    def _see(self, member: Member, level: int) -> None:
        """Called while Panda3D culls. Those in view go first."""
        levels = self._seen.setdefault(member, set())
        if member in self._cast_of and (level := level if member.drawn else _COARSEST) not in levels:
            levels.add(level)
            self._queue(member, first=True)

    def _leave(self, member: Member, cast: _Cast) -> None:
        del self._cast_of[member], cast.members[member]
        for queue in (self._due, self._seen, self._refused):
            queue.pop(member, None)
        if not cast.members:
            del self._casts[cast.equipment]
            if job := self._fittings.pop(cast, None) or self._begun.pop(cast, None):
                job.steps.close()
            if cast.files:
                cast.files.release()

    def _fit(self, cast: _Cast, body: CrowdBody) -> Steps[None]:
        """Put the equipment on an Actor that is in no scene, and take down what that shows."""
        attachments, builds = self._attachments, (cast.equipment.outfit, *cast.equipment.held)
        textures = (name for build in builds for look in build.looks.values() for name in look.textures.values())
        names = {*textures, *(name for build in builds for name in (build.root, *build.parts.values()))}
        cast.files = attachments.preload(*filter(attachments.catalog.get, names))
        costume, model = Costume(), DressedActor(attachments, body.outfit)
        try:
            yield
            model.dress(cast.equipment)
            for view in model.views:
                view.muted = True
            while not (cast.files.done and all(view.loaded for view in model.views)):
                yield attachments.wait_until_loaded
            yield attachments.wait_until_loaded  # looks go on in the next frame
            yield from costume.read(model.actor, model.rig, attachments.assets.has_levels)
            self._sample = self._sample or _colour_sample(model.actor, self._root)
        finally:
            model.remove()
        cast.costume = costume
        for member in cast.members:
            self._queue(member, first=member in self._seen)

    def _missing(self, member: Member) -> list[int]:
        """The levels to bake before a member is drawn, coarsest first."""
        levels = {_COARSEST} if member in self._refused else self._wanted(member)
        return sorted(levels - {*self._cast_of[member].books.get(member.clip, ())}, reverse=True)

    def _wanted(self, member: Member) -> set[int]:
        if not self._senses:
            return {*range(len(_ERRORS))}
        return {_COARSEST, self._level(member), *self._seen.get(member, ())}

    def _show(self, member: Member) -> Steps[None]:
        """Bake what a member lacks, and draw it. The game may change or remove it between any two steps."""
        while (cast := self._cast_of.get(member)) and cast.costume is not None:
            if not (missing := self._missing(member)):
                self._draw(member)
                return
            clip, level, books = member.clip, missing[0], self.flipbooks
            poses = yield from member.body.poses(clip)
            calls = yield from cast.costume.draw_calls(_ERRORS[min(level, _COARSEST - 1)] * member.body.size)
            cost, step = partial(books.cost, calls, (member.body, clip), len(poses)), 1
            if (
                level == _COARSEST
            ):  # everyone must have this, so all casts share a quarter of the budget, with fewer frames
                step = min(len(poses), ceil(cost() / (self._budget / 4 / (len(self._casts) or 1))))
            if level == _COARSEST or now() >= self._full_until or books.used + cost() <= self._budget:
                yield from self._make_room(cost(step), level == _COARSEST)
            if level == _COARSEST:
                while step < len(poses) and books.used + cost(step) > self._budget:
                    step += 1
            elif books.used + cost() > self._budget:
                if member in self._cast_of:
                    self._refused[member] = None
                continue
            book = yield from books.bake(calls, (member.body, clip), poses, step)
            cast.books.setdefault(clip, {})[level] = book
            del book  # so that it can be evicted

    def _make_room(self, cost: int, at_any_price: bool) -> Steps[None]:
        """Free the levels that nobody is near enough for, and the clips that nobody plays. Then any fine level."""
        for sparing in (True, False) if at_any_price else (True,):
            for cast in list(self._casts.values()):
                if self.flipbooks.used + cost <= self._budget:
                    return
                needed = {(member.clip, _COARSEST) for member in cast.members}
                for member in list(cast.members) if sparing else ():
                    needed |= {(member.clip, level) for level in self._wanted(member)}
                    yield
                baked = {(clip, level) for clip, books in cast.books.items() for level in books}
                for clip, level in baked - needed:
                    del cast.books[clip][level]
                for member in list(cast.members) if baked - needed else ():
                    if member in cast.members and _COARSEST in cast.books.get(member.clip, ()):
                        self._draw(member, served=False)
                    yield
        if self.flipbooks.used + cost > self._budget:
            self._full_until = now() + _FULL_SECONDS

    def _draw(self, member: Member, served: bool = True) -> None:
        wanted = partial(self._see, member) if self._senses and member not in self._refused else None
        member.draw(self._cast_of[member].books[member.clip], self._starts(member), wanted)
        if served:
            self._seen.pop(member, None)
        if not member.promoted:
            member.remove_actor()

    def _starts(self, member: Member) -> list[float]:
        """The distance from the camera at which each level's error becomes too small to see."""
        (near, far), to_world = self._lens, member.node.get_net_transform().get_mat()
        size = member.body.size * max_scale(to_world)
        errors = (share * size for share in _ERRORS[1:])
        return [0.0, *(error / far + size / 2 if far else 0.0 if error <= near else inf for error in errors)]

    def _level(self, member: Member) -> int:
        """The level at which the main camera sees a member, or would on turning to one who is near."""
        base = self._attachments.base
        camera = base.cam
        if not (camera and camera.is_same_graph(member.node)):
            return _COARSEST
        level = bisect_right(self._starts(member), member.node.get_pos(camera).length()) - 1
        matters = level <= _NEAR or level == _COARSEST or is_seen(base, member.node, LPoint3(), 2 * member.body.size)
        return level if matters else _COARSEST

    def _measure_lens(self) -> tuple[float, float]:
        """The error that the main camera cannot see: a constant, or so much a unit of distance. In half octaves."""
        base: Any = self._attachments.base
        if not (base.cam and base.win and self._detail):
            return 0.0, 0.0
        lens = base.cam.node().get_lens()
        height = lens.get_film_size().y if lens.is_orthographic() else 2 * tan(radians(min(lens.get_vfov(), 170) / 2))
        error = 2 ** (round(2 * log2(abs(height) * self._detail / max(base.win.get_y_size(), 1))) / 2)
        return (error, 0.0) if lens.is_orthographic() else (0.0, error)

    def _look(self) -> None:
        """Follow a zoom or a new window size, and let those who were refused memory ask again."""
        before, self._lens = self._lens, self._measure_lens()
        again = list(self._cast_of) if before != self._lens else []
        if now() >= self._full_until:
            again, self._refused = [*again, *self._refused], {}
        for member in again:
            self._queue(member)
        if not self._cast_of:
            self._watch.stop()


def _advance(job: Job[None], deadline: float) -> Wait | None:
    """Take at least one step. A job that raises is logged and ends, so that it cannot hold up the others."""
    try:
        while not (wait := job.step()) and not job.done and perf_counter() < deadline:
            pass
    except Exception:
        log.exception("A person of the crowd cannot be shown")
        job.done, wait = True, None
    return wait


def _colour_sample(actor: Node, root: Node) -> Node | None:
    """Loaded vertices that draw nothing. They tell the cache which shader the crowd is under, and spare it a search
    through every frame of every person.
    """
    meshes: Any = (path.node() for path in actor.find_all_matches("**/+GeomNode"))
    for mesh in (mesh for mesh in meshes if mesh.get_num_geoms() and MeshInfo.of(mesh)):
        (node := GeomNode("colour sample")).add_geom(Geom(mesh.get_geom(0).get_vertex_data()))
        node.set_overall_hidden(True)
        return root.attach_new_node(node)
    return None
