"""A widget that shows a stage, and draws it again only while something in it moves."""

import math
from itertools import product
from typing import Any

from panda3d.core import (
    FrameBufferProperties,
    Geom,
    GeomNode,
    GeomTristrips,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexWriter,
    NodePath,
    SamplerState,
    Texture,
    TextureStage,
)

from ..assets.colors import SceneColors
from ..rig.nodes import Node
from . import theme
from .display import is_software, portable_shader
from .stage import Stage
from .widgets import Box, Button, Canvas, Point, Rect

_MAX_OVERSAMPLED = 2048
_DEGREES_PER_UNIT = 0.45
# A stage's light is linear, and a window that is not sRGB would show it too dark without ENCODE.
_DISPLAY_SHADER = (
    """
    uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TextureMatrix;
    in vec4 p3d_Vertex, p3d_MultiTexCoord0;
    out vec2 uv;
    void main() {
        uv = (p3d_TextureMatrix * p3d_MultiTexCoord0).xy;
        gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    }""",
    """
    uniform sampler2D p3d_Texture0;
    in vec2 uv;
    void main() {
        vec3 color = texture(p3d_Texture0, uv).rgb;
    #ifdef ENCODE
        color = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
    #endif
        p3d_FragColor = vec4(color, 1.0);
    }""",
)


class Viewport:
    """Shows a stage between `open` and `close`. Dragging turns its camera, and the wheel zooms."""

    def __init__(self, canvas: Canvas, rect: Rect, stage: Stage) -> None:
        self.stage = stage
        """What it shows."""
        self._canvas = canvas
        self._picture = Box(canvas, canvas.root, rect, theme.WHITE).node
        self.button: Button = Button(canvas, canvas.root, rect, color=None)
        """The invisible button that covers it and takes the mouse."""
        self.button.on_drag(self._grab, self._drag)
        self.button.on_wheel(stage.camera.dolly)
        self._pointer: Point = (0, 0)
        self._buffer: Any = None
        self._frames_to_draw = 0
        self._backdrop: Node = NodePath("backdrop")
        self._match_colors()
        canvas.on_cleared.connect(self.close)

    def open(self) -> None:
        """Start showing the stage. Drawing twice as large smooths edges; a software renderer does so once still."""
        self.close()
        window, rect, scale = self._canvas.base.win, self.button.rect, self._canvas.scale
        width = max(1, round(rect.right * scale) - round(rect.x * scale))
        height = max(1, round(rect.bottom * scale) - round(rect.y * scale))
        self.stage.camera.aspect = width / height
        oversample = 2 if max(width, height) <= _MAX_OVERSAMPLED else 1
        width, height = width * oversample, height * oversample
        self._moving_resolution = 1 / oversample if is_software(window) else 1.0
        if not window.gsg.supports_tex_non_pow2:
            width, height = Texture.up_to_power_2(width), Texture.up_to_power_2(height)
        self._texture = Texture("stage")
        self._texture.minfilter = self._texture.magfilter = SamplerState.FT_linear
        self._texture.quality_level = Texture.QL_best  # or Panda3D's own renderer would not filter it
        wanted = FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 0)
        # Panda3D's own renderer shows a texture's bytes as they are, so they must stay as the window wants them.
        wanted.depth_bits, wanted.srgb_color = 24, not self._encoded and window.gsg.supports_texture_srgb
        self._buffer = window.make_texture_buffer("stage", width, height, self._texture, False, wanted)
        self._buffer.disable_clears()
        self._region = self._buffer.make_display_region()
        self._region.camera = self.stage.camera.node
        self._region.clear_color = self.stage.colors.from_linear(theme.linear(self._canvas.theme(theme.STAGE_EDGE)))
        self._region.set_clear_color_active(True)
        self._region.set_clear_depth_active(True)
        self._backdrop.reparent_to(self.stage.camera.node)
        self._picture.set_texture(self._texture)
        if window.gsg.supports_glsl:  # in a core profile, Panda3D's own shader would ignore the texture's scale
            defines = () if self._canvas.srgb or self._encoded else ("ENCODE",)
            self._picture.set_shader(portable_shader(window, *_DISPLAY_SHADER, *defines))
        self.redraw()

    def close(self) -> None:
        """Stop showing the stage, and free its buffer."""
        self.conceal(False)  # else the camera and the backdrop would keep each other
        self._backdrop.detach_node()
        if self._buffer:
            self._canvas.base.graphics_engine.remove_window(self._buffer)
            self._buffer = None

    def conceal(self, concealed: bool = True) -> None:
        """Draw only the backdrop, as while a model is being put together."""
        self.stage.camera.node.node().scene = self._backdrop if concealed else NodePath()

    def redraw(self) -> None:
        """Call after changing what is on the stage, and in each frame of an animation."""
        self._frames_to_draw = 2

    def update(self, seconds: float) -> None:
        """Call in each frame while it is open."""
        if self.stage.colors.encoded != self._encoded:
            self._match_colors()
            self.open()
        camera = self.stage.camera
        camera.update(seconds)
        if camera.moving or self._frames_to_draw == 2:
            self.redraw()
            depth, film = camera.lens.get_far() * 0.9, camera.lens.get_film_size()
            self._backdrop.set_pos_hpr_scale((0, depth, 0), (0, 0, 0), (depth * film.x, 1, depth * film.y))
        self._buffer.active = self._frames_to_draw > 0
        self._frames_to_draw -= 1
        coverage = self._moving_resolution if self._frames_to_draw > 0 else 1.0
        self._region.set_dimensions(0, coverage, 0, coverage)
        # Panda3D may pad the texture, once it has drawn into it.
        self._picture.set_tex_scale(TextureStage.get_default(), self._texture.get_tex_scale() * coverage)

    def _match_colors(self) -> None:
        """Light the stage and colour the backdrop for the way in which loaded colours are encoded now."""
        self._encoded: bool = self.stage.colors.encoded
        self.stage.match_colors()
        self._backdrop.children.detach()
        centre, edge = map(self._canvas.theme, (theme.STAGE_CENTRE, theme.STAGE_EDGE))
        _radial_gradient(self.stage.colors, centre, edge).reparent_to(self._backdrop)

    def _grab(self, pointer: Point) -> None:
        self._pointer = pointer

    def _drag(self, pointer: Point) -> None:
        (x, y), self._pointer = self._pointer, pointer
        self.stage.camera.turn((pointer[0] - x) * _DEGREES_PER_UNIT, (pointer[1] - y) * _DEGREES_PER_UNIT)


def _radial_gradient(colors: SceneColors, centre: theme.Color, edge: theme.Color) -> Node:
    """The backdrop: a disc that covers a unit square, and fades from one colour at its centre to another."""
    rings, sides = 6, 32
    data = GeomVertexData("backdrop", GeomVertexFormat.get_v3c4(), Geom.UH_static)
    position, color = GeomVertexWriter(data, "vertex"), GeomVertexWriter(data, "color")
    strips = GeomTristrips(Geom.UH_static)
    for ring in range(rings):
        for side, share in product(range(sides + 1), (ring / rings, (ring + 1) / rings)):
            angle = side * math.tau / sides
            position.add_data3(math.cos(angle) * share * 0.71, 0, math.sin(angle) * share * 0.71)
            color.add_data4(colors.from_linear(theme.linear(theme.mix(centre, edge, share))))
        strips.add_next_vertices(2 * (sides + 1))
        strips.close_primitive()
    geom, node = Geom(data), GeomNode("backdrop")
    geom.add_primitive(strips)
    node.add_geom(geom)
    return NodePath(node)
