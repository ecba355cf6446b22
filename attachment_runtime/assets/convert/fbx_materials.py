"""FBX materials as glTF's. ufbx gives Phong, Stingray, Arnold and 3ds Max Physical ones the same slots."""

import io

import numpy as np
import ufbx
from PIL import Image, ImageOps

from ...geometry.arrays import Array
from ..limits import UnusableFileError
from . import schema
from .foreign import Importer, is_named_normal_map, phong_roughness
from .images import Images


def texture_of(slot: ufbx.MaterialMap) -> ufbx.Texture | None:
    """The image in a slot, or the first one behind a layered texture or a shader node."""
    return next(iter(slot.texture.file_textures), None) if slot.texture and slot.texture_enabled else None


def convert_material(source: ufbx.Material, importer: Importer, images: Images) -> schema.Material:
    def use(slot: ufbx.MaterialMap) -> schema.TextureUse | None:
        texture = texture_of(slot)
        path = texture and (texture.relative_filename or texture.absolute_filename)
        return importer.texture(path, texture.content) if texture and path else None

    slots, physical = source.pbr, source.features.pbr.enabled
    color, glow = use(slots.base_color), use(slots.emission_color)
    # 3ds Max has one slot for both: a plain image there holds heights, and normals come through a shader node.
    plain = slots.normal_map.texture and slots.normal_map.texture.type == ufbx.TextureType.FILE
    heights = plain and source.shader_type == ufbx.ShaderType.E3DS_MAX_PHYSICAL_MATERIAL
    normal, bump = (None, slots.normal_map) if heights else (use(slots.normal_map), source.fbx.bump)
    if (image := texture_of(bump)) and is_named_normal_map(image.relative_filename):
        normal = normal or use(bump)
    red, green, blue = (1, 1, 1) if color else (_color(slots.base_color, 1) * _number(slots.base_factor, 1)).tolist()
    opacity = _opacity(source)
    surface = schema.MetallicRoughness(base_color_factor=(red, green, blue, opacity), base_color_texture=color)
    if physical:
        surface.metallic_factor, surface.roughness_factor = _number(slots.metalness, 0), _number(slots.roughness, 0.5)
        _pack(surface, [use(slots.roughness), use(slots.glossiness), use(slots.metalness)], importer, images)
    else:
        shininess = _number(source.fbx.specular_exponent, 0)
        surface.metallic_factor, surface.roughness_factor = 0, phong_roughness(shininess)
    masks = slots.opacity, source.fbx.transparency_color, source.fbx.transparency_factor
    emission = _color(slots.emission_color, 0) * _number(slots.emission_factor, 1)
    return schema.Material(
        name=source.name,
        pbr_metallic_roughness=surface,
        normal_texture=normal,
        emissive_texture=glow,
        emissive_factor=(1, 1, 1) if glow else tuple(emission.tolist()),
        alpha_mode="BLEND" if opacity < 1 else "MASK" if any(map(texture_of, masks)) else "OPAQUE",
    )


def _number(slot: ufbx.MaterialMap, default: float) -> float:
    return slot.value_vec4.x if slot.has_value else default


def _color(slot: ufbx.MaterialMap, default: float) -> Array:
    return np.array(slot.value_vec4[:3] if slot.has_value else [default] * 3)


def _opacity(source: ufbx.Material) -> float:
    if source.features.pbr.enabled:
        opacity = _number(source.pbr.opacity, 1) if source.features.opacity.enabled else 1
    elif stated := ufbx.find_prop(source.props, "Opacity"):
        opacity = stated.value_vec4.x
    else:
        opacity = 1 - _number(source.fbx.transparency_factor, 0) * _color(source.fbx.transparency_color, 0).mean()
    return float(opacity) if 0 < opacity < 1 else 1  # some exporters write 0 for opaque


def _pack(
    surface: schema.MetallicRoughness, uses: list[schema.TextureUse | None], importer: Importer, images: Images
) -> None:
    """Join the maps of roughness, glossiness and metalness into the one image that glTF has for them."""
    document = importer.document
    files = [use and document.gltf.images[use.index] for use in uses]
    try:
        rough, gloss, metal = (
            images.decode(bytes(document.view(file.buffer_view or 0)), file.name or "").convert("L") if file else None
            for file in files
        )
    except UnusableFileError as error:
        document.warn(f"it is drawn without a texture: {error}")
        return
    rough = rough or (ImageOps.invert(gloss) if gloss else None)
    if first := rough or metal:
        white, packed = Image.new("L", first.size, 255), io.BytesIO()
        channels = [(each or white).resize(first.size) for each in (white, rough, metal)]
        Image.merge("RGB", channels).save(packed, "PNG", compress_level=1)
        name = "+".join(str(use and use.index) for use in uses)
        surface.metallic_roughness_texture = importer.texture(f"metal-roughness {name}", packed.getvalue())
        surface.roughness_factor = 1 if rough else surface.roughness_factor
        surface.metallic_factor = 1 if metal else surface.metallic_factor
