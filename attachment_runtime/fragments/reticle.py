"""The aiming mark of an optic."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from ..content import AttachmentEvent, Fragment, TextureFile
from ..content.model import Positive
from .common import WHITE, Color, PlacedFragment, is_local_aim

if TYPE_CHECKING:
    from panda3d.core import NodePath

    from ..scene import Mount


class _State:
    collimator: Any = None
    overlay: Any = None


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
        decal = self._card(mount, self.size / 2)
        decal.set_depth_offset(1)  # it often lies in the very plane of a lens
        mount.state = _State()
        if self.window:
            from panda3d.core import NodePath

            from .sight_effects import Collimator

            mark, decal = decal, NodePath("reticle")
            mark.reparent_to(decal)
            mount.state.collimator = Collimator(mount, mark, self.window)
        mount.attach(decal, self.socket, self.pos, self.hpr, self.scale)
        mount.use_color(self.color, decal.set_color)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if is_local_aim(mount, event):
            self._aim(mount, bool(event.value("Value.Active", 1)))

    def on_hidden(self, mount: Mount) -> None:
        self._aim(mount, False)

    def remove(self, mount: Mount) -> None:
        self._aim(mount, False)

    def for_picture(self) -> Fragment | None:
        return self.changed(overlay=False)

    def _aim(self, mount: Mount, aiming: bool) -> None:
        state = mount.state
        if state.collimator is not None:
            state.collimator.aim(aiming)
        if state.overlay is not None:
            state.overlay.remove_node()
        state.overlay = self._card(mount, 1.0) if aiming and self.overlay else None
        if state.overlay is not None:
            state.overlay.set_color(mount.subsystem.assets.colors.from_linear(self.color))
            state.overlay.reparent_to(mount.subsystem.base.aspect2d, -1)

    def _card(self, mount: Mount, half: float) -> NodePath[Any]:
        from ..mesh.glow import glowing_card
        from .sight_effects import glowing_disc

        if self.texture is None:
            return glowing_disc("reticle", half)
        card = glowing_card("reticle", (-half, half, -half, half))
        card.set_texture(mount.asset(self.texture), 1)
        return card
