"""A small studio with an orbiting camera, drawn into a texture only while something in it moves."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from panda3d.core import (
    AmbientLight,
    Camera,
    DirectionalLight,
    FrameBufferProperties,
    Geom,
    GeomNode,
    GeomTrifans,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexWriter,
    NodePath,
    PerspectiveLens,
    Point2,
    Point3,
    SamplerState,
    Shader,
    Texture,
    Vec3,
)

from ..view.window import is_software
from . import theme
from .exhibits import Bounds, Exhibit
from .widgets import Canvas, Node, Point

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

MAX_OVERSAMPLED = 2048
HALF_HEIGHT = math.tan(math.radians(9))
# The lights are fixed to the camera. The models' colours are linear, hence the gamma.
VERTEX_SHADER = """#version 120
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat3 p3d_NormalMatrix;
uniform vec4 p3d_ColorScale;
uniform float gamma;
attribute vec4 p3d_Vertex, p3d_Color;
attribute vec3 p3d_Normal;
attribute vec2 p3d_MultiTexCoord0;
varying vec4 color;
varying vec2 uv;
void main() {
    vec3 n = normalize(p3d_NormalMatrix * p3d_Normal + 1e-6);
    vec3 light = vec3(0.13, 0.15, 0.19) * (1.3 + n.y)
        + vec3(1.15, 1.08, 0.98) * max(0.0, dot(n, normalize(vec3(-0.45, 0.7, 0.55))))
        + vec3(0.35, 0.5, 0.75) * max(0.0, dot(n, normalize(vec3(0.9, 0.1, -0.1))));
    vec4 paint = p3d_Color * p3d_ColorScale;
    color = vec4(pow(paint.rgb * light, vec3(gamma)), paint.a);
    uv = p3d_MultiTexCoord0;
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}"""
FRAGMENT_SHADER = """#version 120
uniform sampler2D p3d_Texture0;
varying vec4 color;
varying vec2 uv;
void main() { gl_FragColor = color * texture2D(p3d_Texture0, uv); }"""


class Stage:
    def __init__(self, base: ShowBase) -> None:
        self._base = base
        self._world: Node = NodePath("stage")
        self._lens = PerspectiveLens()
        self._camera: Node = self._world.attach_new_node(Camera("stage", self._lens))
        self._backdrop: Node = self._camera.attach_new_node(GeomNode("backdrop"))
        self._buffer: Any = None
        self.bounds: Bounds = (Point3(-0.1), Point3(0.1))
        """What the camera keeps in view."""
        self.margin: Point = (0, 0)
        """The shares of the width and the height that it leaves free."""
        self._aspect, self._frames_to_draw = 1.0, 0
        self._pose: list[float] = []
        self.heading, self.pitch, self.zoom = 0.0, 0.0, 1.0
        self.moving = False
        self.coverage = 1.0
        """The share of the texture's width and height that holds the picture."""
        self.scene: Node = self._world.attach_new_node("scene")
        self._light()

    def open(self, canvas: Canvas, width: int, height: int) -> Texture:
        """Start drawing for a picture of this size in pixels.

        Drawing it twice as large smooths its edges. A software renderer does that only once all is still.
        """
        self.close()
        self._aspect = width / height
        oversample = 2 if max(width, height) <= MAX_OVERSAMPLED else 1
        width, height = width * oversample, height * oversample
        self._draft = 1 / oversample if is_software(self._base.win) else 1.0
        if not self._base.win.gsg.supports_tex_non_pow2:
            width, height = Texture.up_to_power_2(width), Texture.up_to_power_2(height)
        texture = Texture("stage")
        texture.minfilter = texture.magfilter = SamplerState.FT_linear
        wanted = FrameBufferProperties()
        wanted.set_rgba_bits(8, 8, 8, 0)
        wanted.depth_bits = 24
        self._buffer = self._base.win.make_texture_buffer("stage", width, height, texture, False, wanted)
        self._buffer.disable_clears()
        self._region = self._buffer.make_display_region()
        self._region.camera = self._camera
        self._region.set_clear_color_active(True)
        self._region.set_clear_depth_active(True)
        self._lens.set_film_size(2 * HALF_HEIGHT * self._aspect, 2 * HALF_HEIGHT)
        self._lens.set_focal_length(1)
        self._lens.set_near_far(0.05, 60)
        self._paint_backdrop(canvas)
        self.redraw()
        return texture

    def close(self) -> None:
        if self._buffer:
            self._base.graphics_engine.remove_window(self._buffer)
            self._buffer = None

    def conceal(self) -> None:
        self._camera.node().scene = self._backdrop

    def present(self, exhibit: Exhibit) -> None:
        """Start afresh from the exhibit's best side."""
        self.heading, self.pitch, self.zoom = exhibit.heading, -9.0, 1.0
        self._pose = []
        self._camera.node().scene = self._world

    def orbit(self, across: float, down: float) -> None:
        self.heading -= across
        self.pitch = max(-75, min(75, self.pitch - down))

    def magnify(self, notches: int) -> None:
        self.zoom = max(0.7, min(3.0, self.zoom * 0.87**notches))

    def reveal(self, exhibit: Exhibit, point: Point3) -> None:
        """Go round to the other side if the point is on it."""
        towards_camera = Vec3(math.sin(math.radians(self.heading)), -math.cos(math.radians(self.heading)), 0)
        side = exhibit.across.dot(point)
        if abs(side) > 0.015 and side * exhibit.across.dot(towards_camera) < 0:
            self.heading += 180

    def redraw(self) -> None:
        self._frames_to_draw = 2

    def update(self, seconds: float) -> None:
        """Ease the camera towards its goal."""
        low, high = self.bounds
        half = (high - low) / 2
        wide = half.xy.length() / (self._aspect * (1 - self.margin[0]))
        distance = max(wide, half.z / (1 - self.margin[1])) / HALF_HEIGHT * 1.06 / self.zoom
        goal = [*(low + half), distance, self.heading, self.pitch]
        self.moving = goal != self._pose
        if self.moving:
            ease = 1 - math.exp(-14 * seconds)
            pairs = zip(self._pose or goal, goal, strict=True)
            self._pose = [end if abs(end - now) < 0.002 else now + (end - now) * ease for now, end in pairs]
            x, y, z, distance, heading, pitch = self._pose
            self._camera.set_pos_hpr((x, y, z), (heading, pitch, 0))
            self._camera.set_y(self._camera, -distance)
            self.redraw()
        self._buffer.active = self._frames_to_draw > 0
        self._frames_to_draw -= 1
        self.coverage = self._draft if self._frames_to_draw > 0 else 1.0
        self._region.set_dimensions(0, self.coverage, 0, self.coverage)

    def project(self, point: Point3) -> Point:
        """Where a point is drawn, from 0 to 1 across and down."""
        on_film = Point2()
        self._lens.project(self._camera.get_relative_point(self.scene, point), on_film)
        return (1 + on_film.x) / 2, (1 - on_film.y) / 2

    def _light(self) -> None:
        window = self._base.win
        if window.gsg.supports_glsl:
            self.scene.set_shader(Shader.make(Shader.SL_GLSL, VERTEX_SHADER, FRAGMENT_SHADER))
            self.scene.set_shader_input("gamma", 1.0 if window.get_fb_properties().srgb_color else 1 / 2.2)
            return
        key, fill = self._camera.attach_new_node(DirectionalLight("key")), AmbientLight("fill")
        key.set_hpr(-39, -45, 0)
        fill.set_color((0.3, 0.32, 0.36, 1))
        self.scene.set_light(key)
        self.scene.set_light(self._camera.attach_new_node(fill))

    def _paint_backdrop(self, canvas: Canvas) -> None:
        """A pool of light behind the exhibit."""
        self._region.clear_color = edge = canvas.color(theme.STAGE_EDGE)
        data = GeomVertexData("backdrop", GeomVertexFormat.get_v3c4(), Geom.UH_static)
        position, color = GeomVertexWriter(data, "vertex"), GeomVertexWriter(data, "color")
        position.add_data3(0, 50, 0)
        color.add_data4(canvas.color(theme.STAGE_CENTRE))
        for step in range(33):
            angle, radius = step * math.tau / 32, 50 * HALF_HEIGHT * 1.42
            position.add_data3(math.cos(angle) * radius * self._aspect, 50, math.sin(angle) * radius)
            color.add_data4(edge)
        fan = GeomTrifans(Geom.UH_static)
        fan.add_consecutive_vertices(0, 34)
        fan.close_primitive()
        geom = Geom(data)
        geom.add_primitive(fan)
        self._backdrop.node().remove_all_geoms()
        self._backdrop.node().add_geom(geom)
