"""Narrows the camera's view while aiming."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from ..content import AttachmentEvent, Fragment
from ..content.model import Positive
from .common import BuiltInFragment, is_local_aim

if TYPE_CHECKING:
    from ..scene import Mount


class Magnifying(BuiltInFragment):
    """A fragment that makes things look larger."""

    magnification: Positive = Field(1.0, description="How many times larger things look.")
    levels: tuple[Positive, ...] = Field((), description="Several magnifications; the event's Value.Level picks one.")

    def factor(self, aim: AttachmentEvent) -> float:
        """Internal: the magnification that an `Event.Aim` asks for."""
        levels = self.levels or (self.magnification,)
        return aim.value("Value.Zoom", levels[int(aim.value("Value.Level")) % len(levels)])


class ZoomFragment(Magnifying, type="zoom"):
    """Magnifies the view between the aim events that start and end aiming."""

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if not is_local_aim(mount, event):
            return
        zoom = mount.subsystem.zoom
        if event.value("Value.Active", 1):
            zoom.hold(mount, self.factor(event), event.value("Value.Time"))
        else:
            zoom.release(mount, event.value("Value.Time"))

    def for_picture(self) -> Fragment | None:
        return BuiltInFragment(children=self.children)

    def on_hidden(self, mount: Mount) -> None:
        self.remove(mount)

    def remove(self, mount: Mount) -> None:
        mount.subsystem.zoom.release(mount)
