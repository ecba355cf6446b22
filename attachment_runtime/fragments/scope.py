"""A picture-in-picture scope."""

from typing import ClassVar

from pydantic import Field

from ..content import AttachmentEvent
from ..content.fragment import Provides
from ..content.model import Positive
from .common import Mount, PlacedFragment, is_local_aim
from .zoom import Magnifying, magnification_for


class ScopeFragment(PlacedFragment, Magnifying, type="scope"):
    """While the local player aims, magnifies the world on a round lens, and leaves the rest of the view alone."""

    provides: ClassVar[Provides] = "effect"

    size: Positive = Field(0.04, description="The width of the lens, which faces the shooter, who looks along +Y.")
    pixels: int = Field(512, ge=16, le=4096, description="The width of the picture.")
    near: Positive = Field(1.3, description="How far from the eye the picture begins: past the muzzle.")

    def apply(self, mount: Mount) -> None:
        from .sight_effects import Scope

        mount.state = Scope(self, mount)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if is_local_aim(mount, event):
            mount.state.aim(magnification_for(self, event) if event.value("Value.Active", 1) else None)

    def on_hidden(self, mount: Mount) -> None:
        mount.state.aim(None)
