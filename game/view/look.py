"""Sun, sky and shadows, in three looks.

full: simplepbr with a shadow map. fast: one small shader that lights each vertex. tiny: no shaders at all.
The last two draw a shadow as a second, flattened instance of its caster, which costs little in software.
"""

from operator import mul
from pathlib import Path
from typing import Final

from direct.showbase.ShowBase import ShowBase
from panda3d.core import (
    AmbientLight,
    AntialiasAttrib,
    Camera,
    ColorBlendAttrib,
    CullBinManager,
    DirectionalLight,
    Fog,
    GeomVertexRewriter,
    GraphicsOutput,
    LColor,
    LVector3,
    Mat4,
    NodePath,
    OrthographicLens,
    Shader,
    StencilAttrib,
)

from attachment_runtime.studio.display import is_software, portable_shader

from .shapes import Color, Node, card, show, unlit

SUNBEAM = LVector3(-0.52, 0.42, -0.74).normalized()
SUN, SKY_LIGHT, GROUND_LIGHT = (0.86, 0.76, 0.6), (0.44, 0.51, 0.64), (0.36, 0.32, 0.28)
HORIZON: Color = (0.84, 0.91, 0.95, 1)
SHADOW: Color = (0.07, 0.1, 0.22, 0.36)
SOLID_SHADOW: Color = (0.46, 0.45, 0.47, 1)  # For the tiny look, which has no stencil.
# The sky's colours are linear. Nothing corrects them in the fast look, and simplepbr's tone mapping pales them.
SKY_GAMMA = {"fast": 1 / 2.2, "full": 1.2, "tiny": 1}
NIGHT = LVector3(0.014, 0.02, 0.045)  # What is left of each colour of daylight.
SHADOW_HEIGHT = 0.012
SHADOW_CAMERA = 0b10  # The draw mask of the sun's view.


def linear(color: Color) -> Color:
    return color[0] ** 2.2, color[1] ** 2.2, color[2] ** 2.2, color[3]


def _shader(window: GraphicsOutput, *features: str) -> Shader:
    vertex, fragment = (Path(__file__).with_name(name).read_text() for name in ("lit.vert", "lit.frag"))
    return portable_shader(window, vertex, fragment, *features)


class Look:
    """The lights, sky and shadows of one quality setting: full, fast or tiny."""

    def __init__(self, base: ShowBase, name: str) -> None:
        assert base.win is not None
        self.name, self._render, self._window = name, base.render, base.win
        self.scenery: Node = base.render.attach_new_node("scenery")
        """The parent for what has no textures, which the fast look then draws sooner."""
        self._night: bool | None = None
        self._sky: Node = NodePath("sky")
        self._ambient = AmbientLight("sky")
        self._sun = DirectionalLight("sun")
        self._sun.priority = 1
        self._sun.set_camera_mask(SHADOW_CAMERA)
        sun = base.render.attach_new_node(self._sun)
        sun.set_pos(LVector3(0, 12, 0) - SUNBEAM * 60)
        sun.look_at(0, 12, 0)
        base.render.set_light(sun)
        CullBinManager.get_global_ptr().add_bin("shadows", CullBinManager.BT_state_sorted, 25)  # After "opaque".
        base.render.set_antialias(AntialiasAttrib.M_multisample)
        base.set_background_color(*self.color(HORIZON))
        self._shadows: Node = NodePath("unused") if name == "full" else self._flattener(base)
        if name == "fast":
            base.render.set_shader(_shader(self._window, "TEXTURED"))
        else:
            base.render.set_light(base.render.attach_new_node(self._ambient))
        if name == "full":
            self._use_simplepbr(base)
        self.set_night(False)

    def set_night(self, night: bool) -> None:
        if night == self._night:
            return
        moonlight = NIGHT * (4 if self.name == "full" else 1)  # simplepbr's film curve crushes what is dark
        self._night, share = night, moonlight if night else LVector3(1)
        sun, above, below, haze = (
            LVector3(*map(mul, color, share)) for color in (SUN, SKY_LIGHT, GROUND_LIGHT, linear(HORIZON))
        )
        self._sun.color = LColor(sun * (3.4 if self.name == "full" else 1), 1)
        self._ambient.color = LColor((above + below) / 2, 1)
        self._render.set_shader_inputs(sky_light=above, ground_light=below, haze=haze)
        self._sky.set_color_scale(LColor(LVector3(*(each ** SKY_GAMMA[self.name] for each in share)), 1))
        if self.name == "full":
            fog = Fog("haze")
            fog.color, fog.exp_density = LColor(haze, 1), 0.0011
            self._render.set_fog(fog)
        if self.name == "fast":
            self.scenery.set_shader(_shader(self._window, "BEAM") if night else _shader(self._window))
        show(self._shadows, not night)

    def color(self, color: Color) -> Color:
        """What to paint something unlit in the scene, for it to appear in this sRGB colour."""
        return color if self.name == "fast" else linear(color)

    def show_sky(self, sky: Node) -> None:
        self._sky = sky
        unlit(sky).set_fog_off()
        sky.set_bin("shadows", 0)  # Last of what is opaque, so that only its visible pixels are filled.
        colors = GeomVertexRewriter(sky.node().modify_geom(0).modify_vertex_data(), "color")
        while not colors.is_at_end():
            colors.set_data4(*(channel ** SKY_GAMMA[self.name] for channel in colors.get_data4()))

    def cast_shadow(self, caster: Node) -> Node:
        """Gives a node in the world's space a shadow, until the returned node is removed."""
        return caster.instance_under_node(self._shadows, "shadow")

    def paint_shadow(self, shape: Node) -> None:
        """Lays a shape on the ground as a shadow, for what is too costly to cast its own."""
        shape.reparent_to(self._shadows)

    def _flattener(self, base: ShowBase) -> Node:
        shadows: Node = unlit(
            base.render.attach_new_node("shadows"),
            self.color(SOLID_SHADOW if self.name == "tiny" else SHADOW),
            priority=100,
        )
        x, y, _ = SUNBEAM / -SUNBEAM.z
        shadows.set_mat(Mat4(1, 0, 0, 0, 0, 1, 0, 0, x, y, 0.001, 0, 0, 0, SHADOW_HEIGHT, 1))
        shadows.set_texture_off(100)
        shadows.set_bin("shadows", 0, 100)
        # The stencil lets each pixel be darkened only once, however many triangles fall on it.
        keep: Final = StencilAttrib.SO_keep
        shadows.set_attrib(
            StencilAttrib.make(True, StencilAttrib.SCF_equal, keep, keep, StencilAttrib.SO_increment, 0, 0xFF, 0xFF)
        )
        self._window.set_clear_stencil_active(True)
        return shadows

    def _use_simplepbr(self, base: ShowBase) -> None:
        import simplepbr

        # llvmpipe crashes on shadows with more than one light.
        lights = 1 if is_software(self._window) else 6
        simplepbr.init(max_lights=lights, enable_fog=True, shadow_bias=0.0006, exposure=-0.6)
        _brighten(self._window, 1.32)
        self._sun.set_shadow_caster(True, 4096, 4096)
        self._sun.get_lens().set_film_size(64, 64)
        self._sun.get_lens().set_near_far(20, 110)


def _brighten(window: GraphicsOutput, gain: float) -> None:
    """simplepbr's film curve never reaches white. This scales up its picture, under the HUD."""
    sheet = card(-1, 1, -1, 1)
    sheet.set_color(gain - 1, gain - 1, gain - 1, 0)
    sheet.set_depth_test(False)
    sheet.set_attrib(
        ColorBlendAttrib.make(ColorBlendAttrib.M_add, ColorBlendAttrib.O_fbuffer_color, ColorBlendAttrib.O_one)
    )
    lens = OrthographicLens()
    lens.set_film_size(2, 2)
    lens.set_near_far(-1, 1)
    root: Node = NodePath("brighten")
    sheet.reparent_to(root)
    region = window.make_display_region()
    region.sort, region.camera = 1, root.attach_new_node(Camera("brighten", lens))
