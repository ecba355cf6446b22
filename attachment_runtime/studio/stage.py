"""A lit scene of its own. Its light is linear, so it is drawn into an sRGB framebuffer."""

import numpy as np
from panda3d.core import AmbientLight, DirectionalLight, NodePath, RescaleNormalAttrib, Texture, TextureStage

from ..rig.nodes import Node
from .orbit import OrbitCamera
from .theme import linear

SRGB_TO_LINEAR = np.array([linear((level / 255, 0, 0, 1))[0] for level in range(256)], np.float32)
LINEAR_BYTES = (SRGB_TO_LINEAR * 255 + 0.5).astype(np.uint8)

_DECODED_BY_THE_GPU = (Texture.F_srgb, Texture.F_srgb_alpha, Texture.F_sluminance, Texture.F_sluminance_alpha)
_LAMPS = {(-30, -40, 0): (0.8, 0.77, 0.72), (55, 5, 0): (0.2, 0.22, 0.26), (160, -35, 0): (0.45, 0.45, 0.45)}


class Stage:
    """Parent models to `scene`. Its key, fill and rim lights turn with `camera`, and the rest of `root` is unlit."""

    def __init__(self, fov: float = 18) -> None:
        self.root: Node = NodePath("stage")
        self.camera = OrbitCamera(self.root, fov)
        self.scene: Node = self.root.attach_new_node("scene")
        self.scene.set_attrib(RescaleNormalAttrib.make_default())
        ambient = AmbientLight("ambient")
        ambient.set_color((0.36, 0.37, 0.4, 1))
        self.scene.set_light(self.camera.node.attach_new_node(ambient))
        for hpr, color in _LAMPS.items():
            lamp = self.camera.node.attach_new_node(DirectionalLight("lamp"))
            lamp.node().set_color((*color, 1))
            lamp.set_hpr(hpr)
            self.scene.set_light(lamp)


def decode_textures(scene: Node) -> None:
    """Colour textures that are not marked sRGB (an .egg's, or any on the software renderer) would look washed out."""
    stages = (stage for stage in scene.find_all_texture_stages() if stage.mode == TextureStage.M_modulate)
    for texture in {texture for stage in stages for texture in scene.find_all_textures(stage)}:
        if texture.format not in _DECODED_BY_THE_GPU and texture.component_width == 1:
            pixels = np.frombuffer(bytearray(texture.get_uncompressed_ram_image()), np.uint8)
            colors = pixels.reshape(-1, texture.num_components)[:, : 3 if texture.num_components >= 3 else 1]
            colors[:] = LINEAR_BYTES.take(colors)
            decoded = texture.make_copy()
            decoded.set_ram_image(pixels.tobytes())
            scene.replace_texture(texture, decoded)
