"""The aiming mark of an optic."""

from pydantic import Field

from ..content import AttachmentEvent, Fragment, TextureFile
from ..content.model import Positive
from .common import WHITE, Color, Mount, PlacedFragment, is_local_aim


class ReticleFragment(PlacedFragment, type="reticle"):
    """Draws an unlit decal that faces the shooter, who looks along +Y."""

    texture: TextureFile | None = Field(None, description="The mark, on a transparent background. By default, a disc.")
    size: Positive = Field(0.03, description="The width and height of the decal.")
    color: Color = Field(WHITE, description="Multiplies the texture.")
    window: Positive | None = Field(
        None, description="The width of a red dot's glass. While aiming, the mark slides in it to stay on the aim."
    )
    overlay: bool = Field(False, description="Also draw it over the whole view while the local player aims.")

    def apply(self, mount: Mount) -> None:
        from .sight_effects import Reticle

        mount.state = Reticle(self, mount)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if is_local_aim(mount, event):
            mount.state.aim(bool(event.value("Value.Active", 1)))

    def on_hidden(self, mount: Mount) -> None:
        mount.state.aim(False)

    def for_picture(self) -> Fragment | None:
        return self.changed(overlay=False)
