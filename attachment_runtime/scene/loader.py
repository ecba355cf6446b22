"""Carries one component's requests through their phases: find the definition, load its files, apply its fragments."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from math import inf

from ..content import AttachmentDefinition, AttachmentError
from ..content.definition import walk_fragments
from ..core.signals import log
from ..core.steps import Steps, finish
from ..rig.nodes import MissingMeshError
from .attachment import Attachment, MakeMount
from .mount_point import MountPoint
from .preparation import Preparation
from .requests import Load, LoadRequest, Wanted

_HEAVY_SECONDS = 0.0005
"""What took this long to prepare is also slow to draw for the first time, so it is applied in the next frame."""


class Loader:
    """Holds all of a mount point's request state."""

    pending: Load | None = None
    """The request that is under way, if any."""
    latest: Load | None = None
    """The last request that was made, whether it has been applied, has failed or is pending."""
    _shown: Load | None = None  # holds the files of the attachment

    def __init__(self, point: MountPoint, make_mount: MakeMount) -> None:
        self._point, self._make_mount = point, make_mount

    def submit(self, wanted: Wanted) -> LoadRequest:
        """Ask for a definition, or with None for nothing. It replaces any pending request."""
        owner = self._point.owner
        services, overtaken = owner.services, self.pending
        self.pending = self.latest = load = Load(wanted, services.catalog, services.assets)
        if overtaken is not None:
            overtaken.release()  # only now, so that files which both need keep loading
            services.notifications.append(overtaken.completion.finish)
        owner.loading[self._point] = None
        owner.queue()
        return load.request

    def follow_owner(self) -> None:
        """Apply the definition again if it uses the owner's meshes or joints. Call it when those have changed."""
        attachment = self._point.attachment
        if attachment and attachment.uses_owner and self._shown:
            attachment.stale = True
            if self.pending is None:
                self.submit(self._shown.wanted)

    def advance(self, deadline: float) -> bool:
        """Prepare and apply the pending request. Returns False if there is none, or it has to wait for something else.

        Components that are mounted on this one change in the same frame, whatever the deadline.
        """
        point, load = self._point, self.pending
        if load is None or not load.is_ready():
            return False
        request, owner = load.request, point.owner
        if request.definition and _waits_for_parent(point):
            return False
        if request.definition and not request.error and not self._prepare(load, request.definition, deadline):
            return True
        if load.waited and not all(other.is_ready() for other in self._others()):
            return False
        self.pending = None
        del owner.loading[point]
        owner.mark_changed()
        if request.error is None:
            try:
                self._replace(load)
                request.applied = True
            except AttachmentError as error:
                if isinstance(error, MissingMeshError) and not (load.waited or self.pending) and self._others():
                    load.waited, self.pending, owner.loading[point] = True, load, None
                    return False
                request.error = error
        owner.services.notifications.append(partial(self._announce, load))
        if not request.applied:
            load.release()
            self._drop_if_stale(load)
        for child in list(point.children):
            child.loader.advance(inf)
        if point.destroyed and self.pending is None:
            point.leave()
        return True

    def _prepare(self, load: Load, definition: AttachmentDefinition, deadline: float) -> bool:
        """Run the fragments' `prepare` until the deadline. Returns whether they may be applied in this frame."""
        if deadline == inf:
            finish(self._point.owner.prepare())
            return True
        if load.preparing is None:
            load.preparing = self._preparation(load, definition)
        clock = self._point.owner.services.clock
        start = clock()
        for waits in load.preparing:
            if waits or clock() > deadline:
                return False
        return clock() - start <= _HEAVY_SECONDS

    def _preparation(self, load: Load, definition: AttachmentDefinition) -> Steps[None]:
        point, owner = self._point, self._point.owner
        preparation = Preparation(load.handles, point.owner.services, point.body, point.leader)
        with suppress(Exception):  # applying meets the same fault, and reports it
            yield from owner.prepare()
            for _, fragment in walk_fragments(definition.fragments):
                yield from fragment.prepare(preparation)
            for rig, garments in preparation.garments.items():
                yield from owner.services.covering.prepare(rig, garments, point)

    def _others(self) -> list[Load]:
        """The pending requests of the owner's other components."""
        others = (point.loader.pending for point in self._point.owner.loading if point is not self._point)
        return list(filter(None, others))

    def _announce(self, load: Load) -> None:
        """Tell the listeners of the component, and then those of the request, that it has ended."""
        request, handle = load.request, self._point.handle
        load.completion.done = True
        if request.error is not None:
            _report(self._point, request.error)
        elif request.definition:
            handle.on_loaded.emit(handle)
        load.completion.finish()

    def _drop_if_stale(self, failed: Load) -> None:
        """After a failed request: an attachment that is bound to a former owner is applied again, or else removed."""
        attachment = self._point.attachment
        if attachment and attachment.stale and self._shown and not self.pending:
            self.submit(None if failed.wanted == self._shown.wanted else self._shown.wanted)

    def _replace(self, load: Load) -> None:
        """Apply the new definition and remove the old one. If that raises, the old one stays."""
        point, definition = self._point, load.request.definition
        old, new = point.attachment, None
        if definition is not None:
            if point.awaits_socket and (error := point.try_attach()):
                raise error
            if old is None or all(each.overlaps for _, each in walk_fragments(old.definition.fragments)):
                new = Attachment(definition, load.handles, self._make_mount)
            else:
                new = self._remove_then_apply(old, definition, load)
        if old is not None:
            old.remove()
        released, self._shown = self._shown, load
        if released is not None:
            released.release()
        self._show(new)

    def _remove_then_apply(self, old: Attachment, definition: AttachmentDefinition, load: Load) -> Attachment:
        """A game's own fragment may undo things that its successor has just done, so it has to go first."""
        old.remove()
        self._point.attachment = restored = None
        try:
            return Attachment(definition, load.handles, self._make_mount)
        except AttachmentError:
            try:
                restored = Attachment(old.definition, old.handles, self._make_mount)
            except AttachmentError as error:
                self._point.owner.services.notifications.append(partial(_report, self._point, error))
            self._show(restored)
            raise

    def _show(self, attachment: Attachment | None) -> None:
        """Make an attachment the current one, and move the child components to its sockets."""
        point = self._point
        point.attachment = attachment
        if point.shows_body:
            point.owner.mesh_points[point] = None
        for child in point.children:
            if not child.destroyed:
                error = child.try_attach()
                if error and child.attachment and child.loader.pending is None:
                    point.owner.services.notifications.append(partial(_report, child, error))
                child.update_visibility()
                if attachment is not None:
                    child.loader.follow_owner()


def _report(point: MountPoint, error: AttachmentError) -> None:
    handle = point.handle
    handle.on_failed.emit(handle, error) if handle.on_failed else log.error("%s", error)


def _waits_for_parent(point: MountPoint) -> bool:
    """Whether a component above it has a pending request, whose model may have the socket that it needs."""
    parent = point.parent
    return parent is not None and (parent.loader.pending is not None or _waits_for_parent(parent))
