"""Picture-in-picture: a second, narrow view of the world, drawn on the lens of a scope that is tagged for it."""

from math import atan, degrees

from direct.showbase.ShowBase import ShowBase
from panda3d.core import FrameBufferProperties, GraphicsOutput, Texture

from attachment_runtime import AttachmentComponent

from .shapes import Node, disc, unlit

PIXELS = 512
PAST_THE_MUZZLE = 1.3


class Scope:
    """Renders only while someone is looking through it."""

    def __init__(self, base: ShowBase) -> None:
        self._base = base
        self._texture = Texture("scope")
        wanted = FrameBufferProperties()
        wanted.rgb_color, wanted.depth_bits, wanted.stencil_bits = True, 24, 8
        assert base.win is not None
        self.buffer: GraphicsOutput = base.win.make_texture_buffer(
            "scope", PIXELS, PIXELS, self._texture, not base.win.get_gsg().supports_glsl, wanted
        )
        self.buffer.set_clear_stencil_active(True)
        self.buffer.active = False
        self._camera: Node = base.make_camera(self.buffer, camName="scope", aspectRatio=1)
        self._camera.node().get_lens().set_near_far(PAST_THE_MUZZLE, 500)
        self.picture = unlit(disc(1, 32))
        self.picture.set_texture(self._texture, 1)
        self.picture.set_fog_off()

    def update(self, optic: AttachmentComponent | None, magnification: float) -> None:
        """Pass the optic at the player's eye, or None."""
        tagged = optic and optic.definition and "Part.Optic.Picture" in optic.definition.tags
        lens = optic.mesh("Mesh.Lens") if optic and tagged else None
        self.buffer.active = lens is not None
        if lens is None:
            self.picture.detach_node()
            return
        if self.picture.parent != lens and (bounds := lens.get_tight_bounds(lens)):
            low, high = bounds
            self.picture.reparent_to(lens)
            self.picture.set_pos_hpr_scale((low + high) / 2 - (0, 0.0002, 0), (0, 0, 0), ((high.x - low.x) / 2,) * 3)
        # The lens covers this angle of the player's view, and shows one that many times narrower.
        half_angle = atan(self.picture.get_sx() / max(self.picture.get_distance(self._base.cam), 0.01) / magnification)
        self._camera.node().get_lens().set_fov(2 * degrees(half_angle))
