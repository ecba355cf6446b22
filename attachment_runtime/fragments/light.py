"""A lamp, a torch or a muzzle flash."""

import math
from typing import Literal

from pydantic import Field

from ..content import AttachmentEvent, Fragment
from ..content.model import Positive
from ..core.tags import Tag
from .common import WHITE, Color, Mount, PlacedFragment, switched


class LightFragment(PlacedFragment, type="light"):
    """Lights the scene. Its children, such as a glowing lens or a flame, show only while it is on."""

    shape: Literal["point", "spot"] = Field("point", description="A spot shines along +Y.")
    color: Color = Field(WHITE, description="Red, green and blue; values above 1 are brighter.")
    range: Positive = Field(10.0, description="The distance at which it has faded to a tenth.")
    fov: Positive = Field(40.0, ge=1, lt=180, description="The width of a spot's cone, in degrees.")
    on: bool = Field(True, description="Whether it starts switched on. A flash starts off.")
    toggle: Tag = Field("Event.Toggle.Light", description="The event that switches it.")
    flash: Tag | None = Field(None, description="Instead of toggling, light up briefly on this event.")
    flash_time: Positive = Field(0.05, description="How long a flash lasts, in seconds.")

    def apply(self, mount: Mount) -> None:
        from panda3d.core import NodePath, PointLight, Spotlight

        light = Spotlight("light") if self.shape == "spot" else PointLight("light")
        mount.use_color(self.color, light.set_color)
        light.set_attenuation((1, 0, 9 / self.range**2))
        if isinstance(light, Spotlight):
            light.get_lens().set_fov(self.fov)
            light.set_exponent(min(128, math.log(0.25, math.cos(math.radians(self.fov / 2)))))  # a quarter at the rim
            light.get_lens().set_near_far(self.range / 1000, self.range)
        mount.state = mount.attach(NodePath(light), self.socket, self.pos, self.hpr, self.scale)
        self._switch(mount, self.on and not self.flash)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if self.flash:
            if event.matches(self.flash):
                self._switch(mount, True)
                mount.after(self.flash_time, lambda: self._switch(mount, False))
        elif event.matches(self.toggle):
            self._switch(mount, switched(event, not mount.state.node().is_overall_hidden()))

    def for_picture(self) -> Fragment | None:
        """Its lens still glows, but the studio does the lighting."""
        return None if self.flash or not self.on else self.changed(color=(0.0, 0.0, 0.0, 1.0))

    def _switch(self, mount: Mount, on: bool) -> None:
        mount.state.show() if on else mount.state.hide()
        mount.shine(mount.state, on)
