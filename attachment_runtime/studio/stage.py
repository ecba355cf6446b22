"""A lit scene apart from the game's. It needs an sRGB framebuffer, unless loaded colours are sRGB-encoded already."""

import weakref

import numpy as np
from panda3d.core import AmbientLight, DirectionalLight, NodePath, RescaleNormalAttrib, Texture, TextureStage

from ..assets.colors import SceneColors
from ..assets.conventions import KEY_MARK
from ..assets.srgb import to_linear
from ..rig.nodes import Node
from ..scene import AttachmentSubsystem
from .display import portable_shader
from .orbit import OrbitCamera

SRGB_TO_LINEAR = to_linear(np.arange(256) / 255).astype(np.float32)
LINEAR_BYTES = (SRGB_TO_LINEAR * 255 + 0.5).astype(np.uint8)

_DECODED_BY_THE_GPU = (Texture.F_srgb, Texture.F_srgb_alpha, Texture.F_sluminance, Texture.F_sluminance_alpha)
_AMBIENT = (0.36, 0.37, 0.4)
# The colour of each directional light, by its heading, pitch and roll from the camera.
_LAMPS = {(-30, -40, 0): (0.8, 0.77, 0.72), (55, 5, 0): (0.2, 0.22, 0.26), (160, -35, 0): (0.45, 0.45, 0.45)}
# For core profiles of OpenGL, which have no fixed-function lighting: the same result as a shader.
_LIGHTING_SHADER = (
    """
    uniform struct p3d_LightSourceParameters { vec4 position; vec4 color; } p3d_LightSource[3];
    uniform struct p3d_LightModelParameters { vec4 ambient; } p3d_LightModel;
    uniform struct p3d_MaterialParameters { vec4 baseColor; vec4 emission; } p3d_Material;
    uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TextureMatrix;
    uniform mat3 p3d_NormalMatrix;
    uniform vec4 p3d_ColorScale;
    in vec4 p3d_Vertex, p3d_Color, p3d_MultiTexCoord0;
    in vec3 p3d_Normal;
    out vec4 color;
    out vec2 uv;
    void main() {
        vec3 normal = p3d_NormalMatrix * p3d_Normal, light = p3d_LightModel.ambient.rgb;
        normal /= max(length(normal), 1e-12);  // lines have none
        for (int i = 0; i < 3; ++i)
            light += p3d_LightSource[i].color.rgb * max(dot(normal, p3d_LightSource[i].position.xyz), 0.0);
        color = p3d_Color * p3d_ColorScale * p3d_Material.baseColor;
        color.rgb = min(color.rgb * light + p3d_Material.emission.rgb, 1.0);
        uv = (p3d_TextureMatrix * p3d_MultiTexCoord0).xy;
        gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    }""",
    """
    uniform sampler2D p3d_TextureModulate;
    in vec4 color;
    in vec2 uv;
    void main() {
        p3d_FragColor = color * texture(p3d_TextureModulate, uv);
        if (p3d_FragColor.a < 0.02) discard;
    }""",
)


class Stage:
    """A lit scene apart from the game's, in which to show a model. Its lights turn with its camera, and last as
    long as this object does.
    """

    def __init__(self, attachments: AttachmentSubsystem, fov: float = 18) -> None:
        self.colors: SceneColors = attachments.assets.colors
        """How colours are encoded in it."""
        self.root: Node = NodePath("stage")
        """The top of its scene graph, which is unlit."""
        self.camera: OrbitCamera = OrbitCamera(self.root, fov)
        """The camera that looks at it."""
        self.scene: Node = self.root.attach_new_node("scene")
        """The lit node. Parent your models to it."""
        self.scene.set_attrib(RescaleNormalAttrib.make_default())
        if (window := attachments.base.win) and window.gsg.max_lights == 0:  # a core profile has no lights of its own
            self.scene.set_shader(portable_shader(window, *_LIGHTING_SHADER))
        self._ambient = AmbientLight("ambient")
        self._lamps = [DirectionalLight("lamp") for _ in _LAMPS]
        self.scene.set_light(self.camera.node.attach_new_node(self._ambient))
        for hpr, light in zip(_LAMPS, self._lamps, strict=True):
            lamp = self.camera.node.attach_new_node(light)
            lamp.set_hpr(hpr)
            self.scene.set_light(lamp)
        # A lit node keeps the path to its light, and so its own root. Panda3D would never free that cycle.
        weakref.finalize(self, self.scene.clear_light)
        self.match_colors()

    def match_colors(self) -> None:
        """Set the lights to look the same whether loaded colours are linear or encoded at present."""
        ambient = self.colors.from_linear(_AMBIENT)
        self._ambient.set_color(ambient)
        for lamp, color in zip(self._lamps, _LAMPS.values(), strict=True):
            red, green, blue, _ = np.subtract(self.colors.from_linear(np.add(_AMBIENT, color).tolist()), ambient)
            lamp.set_color((red, green, blue, 1))


def decode_textures(scene: Node) -> None:
    """Replace colour textures that are not marked sRGB, such as an .egg's, with linear copies. They would look pale."""
    stages = (stage for stage in scene.find_all_texture_stages() if stage.mode == TextureStage.M_modulate)
    for texture in {texture for stage in stages for texture in scene.find_all_textures(stage)}:
        if texture.format not in _DECODED_BY_THE_GPU and texture.component_width == 1 and KEY_MARK not in texture.name:
            pixels = np.frombuffer(bytearray(texture.get_uncompressed_ram_image()), np.uint8)
            colors = pixels.reshape(-1, texture.num_components)[:, : 3 if texture.num_components >= 3 else 1]
            colors[:] = LINEAR_BYTES.take(colors)
            decoded = texture.make_copy()
            decoded.set_ram_image(pixels.tobytes())
            scene.replace_texture(texture, decoded)
