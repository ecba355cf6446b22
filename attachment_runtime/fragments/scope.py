"""A picture-in-picture scope."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from ..content import AttachmentEvent
from ..content.fragment import Provides
from ..content.model import Positive
from .common import PlacedFragment, is_local_aim
from .zoom import Magnifying

if TYPE_CHECKING:
    from ..scene import Mount


class ScopeFragment(PlacedFragment, Magnifying, type="scope"):
    """While the local player aims, magnifies the world on a round lens, and leaves the rest of the view alone."""

    provides: ClassVar[Provides] = "effect"

    size: Positive = Field(0.04, description="The width of the lens, which faces the shooter, who looks along +Y.")
    pixels: int = Field(512, ge=16, le=4096, description="The width of the picture.")
    near: Positive = Field(1.3, description="How far from the eye the picture begins: past the muzzle.")

    def apply(self, mount: Mount) -> None:
        from panda3d.core import NodePath

        from .sight_effects import ScopePicture

        lens = mount.attach(NodePath("scope"), self.socket, self.pos, self.hpr, self.scale)
        mount.state = mount.own(ScopePicture(mount, lens, self.size, self.pixels, self.near))

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if is_local_aim(mount, event):
            mount.state.aim(self.factor(event) if event.value("Value.Active", 1) else None)

    def on_hidden(self, mount: Mount) -> None:
        mount.state.aim(None)
