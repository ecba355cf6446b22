"""Carries requests through their three phases: find the definition, load its files, apply its fragments."""

from __future__ import annotations

from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from ..content import AttachmentDefinition, AttachmentError
from ..core.signals import log
from .attachment import Attachment
from .preparation import Preparation
from .registry import is_alive
from .requests import LoadRequest

if TYPE_CHECKING:
    from .component import AttachmentComponent
    from .subsystem import AttachmentSubsystem

_HEAVY_SECONDS = 0.0005
"""What took this long to prepare is also slow to draw for the first time, so it gets the next frame to itself."""

# A request to finish, and an error to report, either of which may be None.
Outcome = tuple["AttachmentComponent | None", LoadRequest | None, AttachmentError | None]


class Pipeline:
    def __init__(self, subsystem: AttachmentSubsystem) -> None:
        self._subsystem = subsystem
        self._queue: dict[AttachmentComponent, None] = {}
        self._preloads: list[LoadRequest] = []
        self._outcomes: list[Outcome] = []
        self.applying = self.closed = False

    @property
    def busy(self) -> bool:
        return bool(self._queue or self._preloads or self._outcomes)

    def submit(self, component: AttachmentComponent, wanted: str | AttachmentDefinition | None) -> LoadRequest:
        subsystem = self._subsystem
        request = self._request(wanted)
        if request.done:
            return request
        overtaken, component._request = component._request, request
        component._latest = request
        if overtaken is not None:
            overtaken._release()  # only now, so that files which both need keep loading
            self._outcomes.append((None, overtaken, None))
        self._queue[component] = None
        subsystem._wake()
        return request

    def preload(self, wanted: str | AttachmentDefinition) -> LoadRequest:
        request = self._request(wanted)
        if not request.done:
            self._preloads.append(request)
            self._subsystem._wake()
        return request

    def drop_preloads(self) -> None:
        for request in self._preloads:
            request._release()

    def apply_ready(self, deadline: float) -> bool:
        """Apply what is loaded, stopping after the deadline. Returns whether anything was done."""
        if self._preloads:
            ready = dict.fromkeys(request for request in self._preloads if request._is_ready())
            self._preloads = [request for request in self._preloads if request not in ready]
            self._outcomes += [(None, request, request.error) for request in ready]
        self.applying = True
        try:
            for component in list(self._queue):
                if self._advance(component, deadline) and perf_counter() > deadline:
                    break
        finally:
            self.applying = False
        return bool(self._outcomes)

    def announce(self) -> None:
        """Tell listeners, now that the scene is consistent."""
        outcomes, self._outcomes = self._outcomes, []
        for component, request, error in outcomes:
            if request is not None:
                request.done = True
            if error is not None:
                if component and component.on_failed:
                    component.on_failed.emit(component, error)
                else:
                    log.error("%s", error)
            elif component and request and request.definition:
                component.on_loaded.emit(component)
            if request is not None:
                request._finish()

    def _request(self, wanted: str | AttachmentDefinition | None) -> LoadRequest:
        request = LoadRequest(None if self.closed else wanted, self._subsystem.catalog, self._subsystem.assets)
        request.done = self.closed
        return request

    def _advance(self, component: AttachmentComponent, deadline: float) -> bool:
        """Work on a component's request if its time has come. Its children change in the same frame."""
        if component._request is None:
            return False
        is_alive(component)
        request = component._request
        if not request._is_ready() or (request.definition and _waits_for_parent(component)):
            return False
        if deadline < inf and request.definition and not request.error:
            if request._preparing is None:
                request._preparing = Preparation(component, request._handles).steps(request.definition)
            start = perf_counter()
            for _ in request._preparing:
                if perf_counter() > deadline:
                    return True
            if perf_counter() - start > _HEAVY_SECONDS:
                return True
        if request._held_back and any(not other._is_ready() for other in _other_requests(component)):
            return False
        component._request = None
        del self._queue[component]
        if request.error is None:
            self._subsystem._touch(component._site)
            try:
                self._replace(component, request)
                request.applied = True
            except AttachmentError as error:
                if self._hold_back(component, request, error):
                    return False
                request.error = error
        self._outcomes.append((component, request, request.error))
        if not request.applied:
            request._release()
            self._drop_if_stale(component, request)
        for child in list(component._children):
            self._advance(child, inf)
        if component.destroyed and component._request is None:
            component._stand()
            (component.parent._children if component.parent else component._site.components).pop(component, None)
        return True

    def _hold_back(self, component: AttachmentComponent, request: LoadRequest, error: AttachmentError) -> bool:
        """A mesh to hide may belong to an attachment that is on its way, so try once more after the others."""
        lacks_mesh = isinstance(error.__cause__, AttachmentError) and error.__cause__.key == "meshes"
        if not lacks_mesh or request._held_back or component._request or not any(_other_requests(component)):
            return False
        request._held_back, component._request = True, request
        self._queue[component] = None
        return True

    def _drop_if_stale(self, component: AttachmentComponent, failed: LoadRequest) -> None:
        """What was bound to a former owner must be bound to the present one, or go."""
        if component._attachment and component._attachment.stale and component._loaded and not component._request:
            wanted = component._loaded.wanted
            self.submit(component, None if failed.wanted == wanted else wanted)

    def _replace(self, component: AttachmentComponent, request: LoadRequest) -> None:
        old, new = component._attachment, None
        if request.definition is not None:
            unseated = component.parent is not None and component._socket is not None and component._seat is None
            if unseated and (error := component._try_seat()):
                raise error
            if old is None or old.definition.overlaps:
                new = Attachment(component, request.definition, request._handles)
            else:
                new = self._remove_then_apply(component, old, request.definition, request)
        if old is not None:
            old.remove()
        released, component._loaded, component._attachment = component._loaded, request, new
        if released is not None:
            released._release()
        self._reseat_children(component)

    def _remove_then_apply(
        self, component: AttachmentComponent, old: Attachment, definition: AttachmentDefinition, request: LoadRequest
    ) -> Attachment:
        """A game's own fragment may undo things that its successor has just done, so it has to go first."""
        old.remove()
        component._attachment = None
        try:
            return Attachment(component, definition, request._handles)
        except AttachmentError:
            try:
                component._attachment = Attachment(component, old.definition, old.handles)
            except AttachmentError as error:
                self._outcomes.append((component, None, error))
            self._reseat_children(component)
            raise

    def _reseat_children(self, component: AttachmentComponent) -> None:
        for child in component._children:
            if not child.destroyed:
                error = child._try_seat()
                if error and child._attachment and child._request is None:
                    self._outcomes.append((child, None, error))
                child._update_visibility()
                if component._attachment is not None:
                    child._follow_owner()


def _other_requests(component: AttachmentComponent) -> list[LoadRequest]:
    return [other._request for other in component._site.walk() if other._request and other is not component]


def _waits_for_parent(component: AttachmentComponent) -> bool:
    """Its socket may be in a model that is still on its way."""
    parent = component.parent
    return parent is not None and (parent._request is not None or _waits_for_parent(parent))
