"""A visible beam."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from ..content import AttachmentEvent, Fragment
from ..content.fragment import Provides
from ..content.model import Positive
from ..core.tags import Tag
from .common import Color, PlacedFragment, switched

if TYPE_CHECKING:
    from ..scene import Mount


class LaserFragment(PlacedFragment, type="laser"):
    """Draws an unlit beam along +Y."""

    provides: ClassVar[Provides] = "effect"

    color: Color = Field((1.0, 0.1, 0.1, 0.6), description="Red, green, blue and optional alpha.")
    length: Positive = Field(30.0, description="How far the beam reaches.")
    width: Positive = Field(0.004, description="How thick the beam is.")
    on: bool = Field(True, description="Whether it starts switched on.")
    toggle: Tag = Field("Event.Toggle.Laser", description="The event that switches it.")

    def apply(self, mount: Mount) -> None:
        from ..mesh.glow import glowing_beam

        mount.state = mount.attach(glowing_beam(self.length, self.width), self.socket, self.pos, self.hpr, self.scale)
        mount.use_color(self.color, mount.state.set_color)
        if not self.on:
            mount.state.hide()

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if event.matches(self.toggle):
            beam = mount.state
            beam.show() if switched(event, not beam.node().is_overall_hidden()) else beam.hide()

    def for_picture(self) -> Fragment | None:
        return None
