"""Render states for glTF materials, which look right with or without lights and shaders.

The base colour goes into the vertices, since Panda3D ignores a Material where there is no light. That also leaves
meshes of different colours with one state, so that they can be merged.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np
from gltf import GltfSettings
from gltf._converter import Converter
from panda3d import core
from panda3d.core import RenderState, TextureStage
from PIL import Image

from ...geometry.arrays import Array
from ..conventions import KEY_MARK, SourceMaterial
from ..limits import UnusableFileError
from ..srgb import to_linear, to_srgb
from .document import Document, pick
from .images import Images
from .schema import Material, MetallicRoughness, Sampler, SpecularGlossiness, TextureUse
from .specular import to_metallic

_BAKED_ROWS = 64
_UNLIT = {"KHR_materials_unlit", "VRMC_materials_mtoon"}
_STAGE_ORDER = TextureStage.M_modulate, TextureStage.M_selector, TextureStage.M_normal, TextureStage.M_emission
"""panda3d-gltf's, on which shaders that take textures by number rely, such as complexpbr's."""


@dataclass(frozen=True)
class ConvertedMaterial:
    """A glTF material as a render state, with what building its meshes needs to know."""

    state: RenderState
    source: SourceMaterial
    opaque: bool
    double_sided: bool
    uv_sets: tuple[int, ...]
    """The glTF texture coordinate sets that it reads. The first is stored under Panda3D's default name."""
    normal_map_uv: int | None


def uv_name(uv_sets: tuple[int, ...], uv_set: int) -> core.InternalName:
    """The name of the vertex column that holds one of a material's sets of texture coordinates."""
    default = core.InternalName.get_texcoord()
    return default if uv_set == uv_sets[0] else default.append(str(uv_set))


class _StateConverter(Converter):  # type: ignore[misc]
    """panda3d-gltf's mapping of texture slots, UV transforms and alpha modes, with stages that models can share."""

    uv_sets: tuple[int, ...] = (0,)

    def get_texture_stage(self, slot_name: str, texmode: Any, texcoord: int) -> TextureStage:
        name = uv_name(self.uv_sets, texcoord)
        if texmode == TextureStage.M_modulate:
            return TextureStage.get_default()
        key = f"{KEY_MARK}{slot_name} {name.name}"
        stage: TextureStage = self.texture_stages.setdefault(key, TextureStage(key))
        stage.mode, stage.texcoord_name, stage.sort = texmode, name, _STAGE_ORDER.index(texmode)
        return stage


class Materials:
    """Converts each material of one glTF file once."""

    def __init__(self, document: Document, images: Images) -> None:
        self._document = document
        self._images = images
        self._states = _StateConverter("", GltfSettings(no_srgb=True))  # the textures come with their formats
        self._materials: dict[str, core.Material] = {}
        self._converted: dict[int | None, ConvertedMaterial] = {}

    def get(self, index: int | None) -> ConvertedMaterial:
        if index not in self._converted:
            material = Material() if index is None else pick(self._document.gltf.materials, index, "material")
            self._converted[index] = self._convert(material)
        return self._converted[index]

    def _convert(self, material: Material) -> ConvertedMaterial:
        baked: dict[int, Image.Image] = {}
        if (older := material.extensions.get("KHR_materials_pbrSpecularGlossiness")) is not None:
            older = msgspec.convert(older, SpecularGlossiness)
            try:
                material.pbr_metallic_roughness, baked = self._from_specular(older)
            except UnusableFileError as error:
                self._warn(error)
                older.specular_glossiness_texture, older.specular_factor = None, (0, 0, 0)
                material.pbr_metallic_roughness, baked = self._from_specular(older)
        surface, opaque = material.pbr_metallic_roughness, material.alpha_mode == "OPAQUE"
        if unlit := bool(_UNLIT & material.extensions.keys()):
            # With the lights off, simplepbr gives a metal exactly its base colour, and greys anything else.
            surface.metallic_factor = surface.roughness_factor = 1
            material.emissive_factor = 0, 0, 0
            material.emissive_texture = material.normal_texture = surface.metallic_roughness_texture = None
        self._states.textures = {}
        if not self._fill(0, surface.base_color_texture, baked, alpha=not opaque):
            surface.base_color_texture = None
        if not self._fill(1, material.emissive_texture, baked):
            material.emissive_texture, material.emissive_factor = None, (0, 0, 0)
        if not self._fill(2, material.normal_texture, baked):
            material.normal_texture = None
        if not self._fill(3, surface.metallic_roughness_texture, baked):
            surface.metallic_roughness_texture, surface.metallic_factor = None, 0
        slots = [surface.base_color_texture, material.emissive_texture]
        slots += [material.normal_texture, surface.metallic_roughness_texture]
        uv_sets = self._states.uv_sets = tuple(dict.fromkeys(use.tex_coord for use in slots if use)) or (0,)
        key = len(self._converted)
        self._states.load_material(key, {**msgspec.to_builtins(material), "name": "", "doubleSided": False})
        state = self._states.mat_states[key].set_attrib(core.MaterialAttrib.make(self._material(material)))
        if not any(slots):
            state = state.remove_attrib(core.TextureAttrib)
        if unlit:
            state = state.set_attrib(core.LightAttrib.make_all_off())
        state = state.set_attrib(core.ColorAttrib.make_vertex())
        normal_map_uv = material.normal_texture.tex_coord if material.normal_texture else None
        source = SourceMaterial(material.name or "", surface.base_color_factor)
        return ConvertedMaterial(state, source, opaque, material.double_sided, uv_sets, normal_map_uv)

    def _fill(self, slot: int, use: TextureUse | None, baked: dict[int, Image.Image], alpha: bool = False) -> bool:
        """Load a slot's texture, if it has one. False if its image cannot be used."""
        if use is not None:
            try:
                data, name, sampler = self._image(use)
                self._states.textures[slot] = self._images.texture(
                    baked.get(slot, data), name, sampler, slot < 2, alpha
                )
            except UnusableFileError as error:
                self._warn(error)
                return False
            use.index = slot
            use.tex_coord = use.extensions.get("KHR_texture_transform", {}).get("texCoord", use.tex_coord)
        return True

    def _warn(self, error: UnusableFileError) -> None:
        self._document.warn(f"it is drawn without a texture: {error}")

    def _from_specular(self, older: SpecularGlossiness) -> tuple[MetallicRoughness, dict[int, Image.Image]]:
        """Also returns, by slot, the images that take the place of the file's."""
        diffuse, specular = np.array(older.diffuse_factor), np.array([*older.specular_factor, older.glossiness_factor])
        uses = older.diffuse_texture, older.specular_glossiness_texture
        if uses[1] is None and (uses[0] is None or max(older.specular_factor) <= 0.04):
            color, metallic = to_metallic(diffuse[:3], specular[:3])
            red, green, blue = color.tolist()
            return MetallicRoughness(
                base_color_factor=(red, green, blue, older.diffuse_factor[3]),
                base_color_texture=uses[0],
                metallic_factor=metallic.item(),
                roughness_factor=1 - older.glossiness_factor,
            ), {}
        images = [
            self._images.decode(*self._image(use)[:2]) if use else Image.new("RGBA", (1, 1), "white") for use in uses
        ]
        size = max(image.width for image in images), max(image.height for image in images)
        pixels = [np.array(image.resize(size)) for image in images]
        for start in range(0, size[1], _BAKED_ROWS):
            first, second = (each[start : start + _BAKED_ROWS] for each in pixels)
            color, metallic = to_metallic(_linear(first) * diffuse[:3], _linear(second) * specular[:3])
            first[..., :3] = np.rint(to_srgb(color) * 255)
            second[..., 1] = 255 - (second[..., 3] * specular[3]).clip(0, 255)
            second[..., 0], second[..., 2], second[..., 3] = 255, np.rint(metallic[..., 0] * 255), 255
        use = uses[0] or uses[1]
        assert use is not None
        return MetallicRoughness(
            base_color_factor=(1, 1, 1, older.diffuse_factor[3]),
            base_color_texture=use,
            metallic_roughness_texture=msgspec.structs.replace(use),
        ), {0: Image.fromarray(pixels[0]), 3: Image.fromarray(pixels[1])}

    def _material(self, source: Material) -> core.Material:
        surface = source.pbr_metallic_roughness
        strength = source.extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        emission = (part * msgspec.convert(strength, float) for part in source.emissive_factor)
        numbers = [round(float(value), 3) for value in (surface.metallic_factor, surface.roughness_factor, *emission)]
        name = f"{KEY_MARK}{numbers}"
        if name not in self._materials:
            material = self._materials[name] = core.Material(name)
            material.set_specular((0, 0, 0, 1))  # else the fixed-function pipeline paints every metal white
            material.metallic, material.roughness = numbers[:2]
            if self._images.software:  # which would multiply by the vertex colour twice
                material.set_ambient((1, 1, 1, 1))
                material.set_diffuse((1, 1, 1, 1))
            material.set_emission((numbers[2], numbers[3], numbers[4], 0))
        return self._materials[name]

    def _image(self, use: TextureUse) -> tuple[bytes, str, Sampler]:
        document, gltf = self._document, self._document.gltf
        texture = pick(gltf.textures, use.index, "texture")
        source = texture.extensions.get("EXT_texture_webp", {}).get("source", texture.source)
        if source is None:
            raise UnusableFileError(f"texture {use.index} has no PNG, JPEG or WebP image.")
        image = pick(gltf.images, source, "image")
        name = image.name or f"image{source}"
        if image.buffer_view is not None:
            data = bytes(document.view(image.buffer_view))
        elif image.uri:
            data = document.read_uri(image.uri)
            name = name if image.uri.startswith("data:") else unquote(image.uri)
        else:
            raise UnusableFileError(f'the image "{name}" is empty.')
        sampler = Sampler() if texture.sampler is None else pick(gltf.samplers, texture.sampler, "sampler")
        return data, name, sampler


def _linear(pixels: Array) -> Array:
    colors: Array = to_linear(np.arange(256) / 255)[pixels[..., :3]]
    return colors
