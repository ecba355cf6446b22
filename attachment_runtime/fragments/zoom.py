"""Narrows the camera's view while aiming."""

from pydantic import Field

from ..content import AttachmentEvent, Fragment
from ..content.model import Positive
from .common import BuiltInFragment, Mount, is_local_aim


class Magnifying(BuiltInFragment):
    """A fragment that makes things look larger."""

    magnification: Positive = Field(1.0, description="How many times larger things look.")
    levels: tuple[Positive, ...] = Field((), description="Several magnifications; the event's Value.Level picks one.")


def magnification_for(optic: Magnifying, aim: AttachmentEvent) -> float:
    """The magnification that an `Event.Aim` asks of an optic."""
    levels = optic.levels or (optic.magnification,)
    return aim.value("Value.Zoom", levels[int(aim.value("Value.Level")) % len(levels)])


class ZoomFragment(Magnifying, type="zoom"):
    """Magnifies the view between the aim events that start and end aiming."""

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if not is_local_aim(mount, event):
            return
        zoom = mount.subsystem.zoom
        if event.value("Value.Active", 1):
            zoom.hold(mount, magnification_for(self, event), event.value("Value.Time"))
        else:
            zoom.release(mount, event.value("Value.Time"))

    def for_picture(self) -> Fragment | None:
        return BuiltInFragment(children=self.children)

    def on_hidden(self, mount: Mount) -> None:
        self.remove(mount)

    def remove(self, mount: Mount) -> None:
        mount.subsystem.zoom.release(mount)
