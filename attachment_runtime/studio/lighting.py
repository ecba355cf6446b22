"""The look that pictures and the preview share. Light is linear, and the framebuffer sRGB."""

import numpy as np
from panda3d.core import AmbientLight, DirectionalLight, RescaleNormalAttrib, Texture, TextureStage

from ..rig.nodes import Node

_BYTES = np.arange(256) / 255
SRGB_TO_LINEAR = np.where(_BYTES <= 0.04045, _BYTES / 12.92, ((_BYTES + 0.055) / 1.055) ** 2.4).astype(np.float32)

_DECODED_BY_THE_GPU = (Texture.F_srgb, Texture.F_srgb_alpha, Texture.F_sluminance, Texture.F_sluminance_alpha)
_LAMPS = {(-30, -40, 0): (0.8, 0.77, 0.72), (55, 5, 0): (0.2, 0.22, 0.26), (160, -35, 0): (0.45, 0.45, 0.45)}


def light_from(camera: Node, scene: Node) -> None:
    """Key, fill and rim lights that turn with the camera."""
    ambient = AmbientLight("ambient")
    ambient.set_color((0.36, 0.37, 0.4, 1))
    scene.set_light(camera.attach_new_node(ambient))
    for hpr, color in _LAMPS.items():
        lamp = DirectionalLight("lamp")
        lamp.set_color((*color, 1))
        light = camera.attach_new_node(lamp)
        light.set_hpr(hpr)
        scene.set_light(light)
    scene.set_attrib(RescaleNormalAttrib.make_default())


def decode_textures(scene: Node) -> None:
    """Colour textures that are not marked sRGB (an .egg's, or any on the software renderer) would look washed out."""
    stages = (stage for stage in scene.find_all_texture_stages() if stage.mode == TextureStage.M_modulate)
    for texture in {texture for stage in stages for texture in scene.find_all_textures(stage)}:
        if texture.format not in _DECODED_BY_THE_GPU and texture.component_width == 1:
            pixels = np.frombuffer(bytearray(texture.get_uncompressed_ram_image()), np.uint8)
            colors = pixels.reshape(-1, texture.num_components)[:, : 3 if texture.num_components >= 3 else 1]
            colors[:] = (SRGB_TO_LINEAR * 255 + 0.5).astype(np.uint8).take(colors)
            decoded = texture.make_copy()
            decoded.set_ram_image(pixels.tobytes())
            scene.replace_texture(texture, decoded)
