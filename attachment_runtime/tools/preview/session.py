"""The preview's state, apart from its window: the exhibit, which reloads with the files, the selection and
the nudges.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ...content import AttachmentError, Fragment
from ...content.definition import origin, walk_fragments
from ...content.stats import StatChange
from ...content.toml_file import Location
from ...core.names import find_name
from ...core.signals import Signal
from ...core.tags import fold
from ...rig.nodes import Node, offset
from ...rig.sockets import WRITTEN
from ...scene import AttachmentComponent, AttachmentSubsystem
from ...scene.hot_reload import HotReload
from ...studio.exhibit import Exhibit, Shown, model_definition
from ...studio.stage import Stage
from ...weapons import Build, Outfit, explain_stats, validate_build
from ..inputs import read_subject
from ..terminal import describe_change, format_number
from .nudges import Nudge, OffsetKey, SocketFragment


@dataclass(frozen=True)
class TreeRow:
    """A line of the fragment tree: a definition, or one of its fragments or sockets."""

    shown: Shown
    depth: int
    location: Location = ()
    fragment: Fragment | None = None
    index: int = 0
    marker: AttachmentComponent | None = None
    """For a socket: an empty component on it, which gives it a node to move."""

    @property
    def key(self) -> tuple[str | None, Location]:
        return self.shown.definition.source, self.location

    @property
    def movable(self) -> bool:
        return self.fragment is not None and self.fragment.placement() in ("offset", "socket") and bool(self.node)

    @property
    def node(self) -> Node | None:
        if self.marker is not None:
            return self.marker.node.get_parent() or None
        mounts = self.shown.component.mounts
        return mounts[self.index].node if self.fragment and mounts else None


class PreviewSession:
    """What the preview shows and edits.

    The first load blocks, and raises if it fails. After a file is saved, the old exhibit stays until a new one has
    loaded without error.
    """

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        arguments: Sequence[str],
        rig: str | None = None,
        clips: Sequence[str] = (),
        socket: str | None = None,
    ) -> None:
        self.attachments, self._arguments, self._socket = attachments, arguments, socket
        self._rig = None if rig is None else model_definition(rig, clips)
        self.on_staged: Signal[[]] = Signal()
        self.error: AttachmentError | None = None
        self.nudges: dict[tuple[str | None, Location], Nudge] = {}
        self.entries: list[TreeRow] = []
        self.selected = 0
        self._next: Exhibit | None = None
        self.stage = Stage(attachments, fov=30)
        self.exhibit = self._new_exhibit()
        attachments.wait_until_loaded()
        self.exhibit.raise_errors()
        self._list_entries()
        self.selected = next((number for number, entry in enumerate(self.entries) if entry.movable), 0)
        self._reloader = HotReload(attachments, *self._files_outside_packs())
        self._reloader.on_reloaded.connect(self._rebuild)
        self._reloader.on_failed.connect(lambda _: self._rebuild())

    @property
    def entry(self) -> TreeRow:
        return self.entries[self.selected]

    @property
    def unsaved(self) -> list[Nudge]:
        return [nudge for nudge in self.nudges.values() if nudge.changes]

    def nudge_of(self, entry: TreeRow) -> Nudge | None:
        """The nudge for a row, made if need be, or None if the row cannot be moved."""
        definition, location = origin(entry.shown.definition, (*entry.location, "model"))
        source = definition.source
        if not (entry.fragment and entry.movable and source):
            return None
        return self.nudges.setdefault(entry.key, Nudge(source, location[:-1], cast(Any, entry.fragment)))

    def nudge(self, key: OffsetKey, axis: int, amount: float) -> None:
        if nudge := self.nudge_of(self.entry):
            nudge.step(key, axis, amount)
            self._place()

    def revert(self) -> None:
        if nudge := self.nudge_of(self.entry):
            nudge.changes.clear()
            self._place()

    def save(self) -> list[str]:
        """Write every nudge, and return the files that changed."""
        unsaved = self.unsaved
        for nudge in unsaved:
            nudge.save()
        return list(dict.fromkeys(nudge.file for nudge in unsaved))

    def update(self) -> None:
        """Swap in a reloaded exhibit once it is ready. Call it every frame."""
        if self._next is None or not self._next.done:
            return
        exhibit, self._next = self._next, None
        try:
            exhibit.raise_errors()
            exhibit.root.show()
            self.exhibit, exhibit = exhibit, self.exhibit
            self._announce(None)
        except AttachmentError as error:
            self._announce(error)
        exhibit.destroy()

    def facts(self) -> Iterator[tuple[str, str]]:
        """The rows of the stats panel, as (name, value). A build's problems are rows with an empty value."""
        catalog = self.attachments.catalog

        def valued(name: str, value: float, whose: str = "") -> tuple[str, str]:
            declaration = find_name(catalog.stats, name)
            return whose + name, format_number(value, declaration.unit if declaration else "")

        for subject in self.exhibit.subjects:
            if isinstance(subject, Build):
                yield from ((problem.message, "") for problem in validate_build(subject, catalog).problems)
                for name, stat in explain_stats(subject, catalog).items():
                    if subject.kind == "weapon" or stat.base or stat.contributions:
                        yield valued(name, stat.value)
            else:
                yield from ((item.stat, describe_change(item)) for item in getattr(subject, "modifiers", ()))
        if any(isinstance(subject, Outfit) for subject in self.exhibit.subjects):
            return  # its stats are the owner's
        fragments: list[object] = [entry.fragment for entry in self.entries]
        worn = {fold(fragment.stat) for fragment in fragments if isinstance(fragment, StatChange)}
        stats = self.attachments.stats(self.exhibit.root)
        yield from (valued(name, value, "owner's ") for name, value in stats.items() if fold(name) in worn)

    def _new_exhibit(self) -> Exhibit:
        subjects = [read_subject(argument, self.attachments.catalog) for argument in self._arguments]
        exhibit = Exhibit(self.attachments, self.stage, subjects, self._rig, self._socket)
        for item in exhibit.shown:
            item.component.follows_files = False  # it is replaced whole, or not at all
        return exhibit

    def _files_outside_packs(self) -> set[str]:
        files = {file for item in self.exhibit.shown for file in item.request.files}
        packs = [pack.root for pack in self.attachments.catalog.packs]
        files = {file for file in files if not any(Path(file).is_relative_to(pack) for pack in packs)}
        return {file for file in (*files, *self._arguments) if os.path.isfile(file)}

    def _rebuild(self) -> None:
        """Start loading a new, hidden exhibit, which `update` swaps in."""
        if self._next is not None:
            self._next.destroy()
            self._next = None
        try:
            self._next = self._new_exhibit()
            self._next.root.hide()
        except AttachmentError as error:
            self._announce(error)

    def _announce(self, error: AttachmentError | None) -> None:
        self.error = self._reloader.error or error
        self._list_entries()
        self.on_staged.emit()

    def _list_entries(self) -> None:
        chosen = (self.entry.shown.path, self.entry.key) if self.entries else None
        for marker in filter(None, (entry.marker for entry in self.entries)):
            marker.destroy()
        self.entries = []
        for item in self.exhibit.shown:
            depth = item.path.count("/") + bool(item.path)
            self.entries.append(TreeRow(item, depth))
            if item.component is not self.exhibit.rig:
                for index, (location, fragment) in enumerate(walk_fragments(item.definition.fragments)):
                    self.entries.append(TreeRow(item, depth + len(location) // 2, location, fragment, index))
                for name, socket in item.definition.sockets.items():
                    written = SocketFragment(name=name, socket=socket.on, **socket.model_dump(exclude={"on"}))
                    marker = self.attachments.add_component(item.component, socket=name)
                    self.entries.append(TreeRow(item, depth + 1, ("sockets", name), written, marker=marker))
        places = [(entry.shown.path, entry.key) for entry in self.entries]
        self.selected = places.index(chosen) if chosen in places else 0
        # A nudge outlives a reload, unless the file has since said otherwise about its fragment.
        now = {entry.key: _own_fields(entry.fragment) for entry in self.entries if entry.fragment}
        self.nudges = {key: item for key, item in self.nudges.items() if now.get(key) == _own_fields(item.fragment)}
        self._place()

    def _place(self) -> None:
        """Move each nudged node to its nudged offset."""
        for entry in self.entries:
            if (nudge := self.nudges.get(entry.key)) and (node := entry.node) is not None:
                seats = self.exhibit.root.find_all_matches(f"**/={WRITTEN}") if entry.marker else [node]
                for seat in seats:  # each part on a socket has a node of its own for that
                    if (seat.name, seat.get_tag(WRITTEN)) == (node.name, node.get_tag(WRITTEN)):
                        seat.set_transform(offset(nudge.value("pos"), nudge.value("hpr"), nudge.value("scale")))


def _own_fields(fragment: Fragment) -> tuple[object, ...]:
    return type(fragment), *(getattr(fragment, key, None) for key in ("tag", "model", "socket", "pos", "hpr", "scale"))
