"""A visible beam."""

from typing import ClassVar

from pydantic import Field

from ..content import AttachmentEvent, Fragment
from ..content.fragment import Provides
from ..content.model import Number, Positive
from ..core.tags import Tag
from .common import Color, Mount, PlacedFragment, switched


class LaserFragment(PlacedFragment, type="laser"):
    """Draws an unlit beam along +Y, which ends in a dot on what it hits."""

    provides: ClassVar[Provides] = "effect"

    color: Color = Field((1.0, 0.1, 0.1, 0.6), description="Red, green, blue and optional alpha.")
    length: Positive = Field(30.0, description="How far the beam reaches.")
    width: Positive = Field(0.004, description="How thick the beam is.")
    dot: Number = Field(0.02, ge=0, description="How wide the dot is. 0 draws none.")
    on: bool = Field(True, description="Whether it starts switched on.")
    toggle: Tag = Field("Event.Toggle.Laser", description="The event that switches it.")

    def apply(self, mount: Mount) -> None:
        from .laser_effect import Beam

        mount.state = Beam(self, mount)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if event.matches(self.toggle):
            mount.state.switch(switched(event, mount.state.on))

    def for_picture(self) -> Fragment | None:
        return None
