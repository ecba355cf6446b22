"""Render states for glTF materials, which look right with or without lights and shaders.

The base colour goes into the vertices, since Panda3D ignores a Material where there is no light. That also leaves
meshes of different colours with one state, so that they can be merged.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import msgspec
from gltf import GltfSettings
from gltf._converter import Converter
from panda3d import core
from panda3d.core import RenderState, TextureStage

from ..sharing import KEY_MARK
from .document import Document, damaged, pick
from .images import Images
from .schema import Material, Sampler, Surface, TextureUse, Vec4


@dataclass
class Look:
    state: RenderState
    colour: Vec4
    opaque: bool
    uv_sets: tuple[int, ...]
    """The glTF texture coordinate sets that it reads. The first is stored under Panda3D's default name."""
    normal_map_uv: int | None


def uv_name(uv_sets: tuple[int, ...], uv_set: int) -> core.InternalName:
    return (
        core.InternalName.get_texcoord() if uv_set == uv_sets[0] else core.InternalName.get_texcoord_name(str(uv_set))
    )


class _States(Converter):  # type: ignore[misc]
    """panda3d-gltf's mapping of texture slots, UV transforms and alpha modes, with stages that models can share."""

    uv_sets: tuple[int, ...] = (0,)

    def get_texture_stage(self, slot_name: str, texmode: Any, texcoord: int) -> TextureStage:
        name = uv_name(self.uv_sets, texcoord)
        if texmode == TextureStage.M_modulate:
            return TextureStage.get_default()
        key = f"{KEY_MARK}{slot_name} {name.name}"
        stage: TextureStage = self.texture_stages.setdefault(key, TextureStage(key))
        stage.mode, stage.texcoord_name, stage.sort = texmode, name, int(texmode)
        return stage


class Materials:
    def __init__(self, document: Document, software: bool) -> None:
        self._document = document
        self._images = Images(software)
        self._states = _States("", GltfSettings(no_srgb=True))  # the textures come with their formats
        self._materials: dict[str, core.Material] = {}
        self._looks: dict[int | None, Look] = {}

    def look(self, index: int | None) -> Look:
        if index not in self._looks:
            material = Material() if index is None else pick(self._document.gltf.materials, index, "material")
            self._looks[index] = self._make_look(material)
        return self._looks[index]

    def _make_look(self, material: Material) -> Look:
        if older := material.extensions.get("KHR_materials_pbrSpecularGlossiness"):
            values = {"baseColorFactor": older.get("diffuseFactor", (1, 1, 1, 1)), "metallicFactor": 0}
            values["baseColorTexture"] = older.get("diffuseTexture")
            material.pbr_metallic_roughness = msgspec.convert(values, Surface)
        surface, opaque = material.pbr_metallic_roughness, material.alpha_mode == "OPAQUE"
        slots = [surface.base_color_texture, material.emissive_texture]
        slots += [material.normal_texture, surface.metallic_roughness_texture]
        self._states.textures = {}
        for slot, use in enumerate(slots):
            if use is not None:
                use.tex_coord = use.extensions.get("KHR_texture_transform", {}).get("texCoord", use.tex_coord)
                self._states.textures[slot] = self._texture(use, colour=slot < 2, alpha=slot == 0 and not opaque)
                use.index = slot
        uv_sets = self._states.uv_sets = tuple(dict.fromkeys(use.tex_coord for use in slots if use)) or (0,)
        key = len(self._looks)
        self._states.load_material(key, {**msgspec.to_builtins(material), "name": ""})
        state = self._states.mat_states[key].set_attrib(core.MaterialAttrib.make(self._material(material)))
        if not any(slots):
            state = state.remove_attrib(core.TextureAttrib)
        if "KHR_materials_unlit" in material.extensions:
            state = state.set_attrib(core.LightAttrib.make_all_off())
        state = state.set_attrib(core.ColorAttrib.make_vertex())
        normal_map_uv = material.normal_texture.tex_coord if material.normal_texture else None
        return Look(state, surface.base_color_factor, opaque, uv_sets, normal_map_uv)

    def _material(self, source: Material) -> core.Material:
        surface = source.pbr_metallic_roughness
        numbers = [
            round(value, 3) for value in (surface.metallic_factor, surface.roughness_factor, *source.emissive_factor)
        ]
        name = f"{KEY_MARK}{numbers}"
        if name not in self._materials:
            material = self._materials[name] = core.Material(name)
            material.set_specular((0, 0, 0, 1))  # else the fixed-function pipeline paints every metal white
            material.metallic, material.roughness = numbers[:2]
            material.set_emission((numbers[2], numbers[3], numbers[4], 0))
        return self._materials[name]

    def _texture(self, use: TextureUse, colour: bool, alpha: bool) -> core.Texture:
        document, gltf = self._document, self._document.gltf
        texture = pick(gltf.textures, use.index, "texture")
        source = texture.extensions.get("EXT_texture_webp", {}).get("source", texture.source)
        if source is None:
            raise damaged(f"texture {use.index} has no image")
        image = pick(gltf.images, source, "image")
        name = image.name or f"image{source}"
        if image.buffer_view is not None:
            data = bytes(document.view(image.buffer_view))
        else:
            data = document.read_uri(image.uri or "")
            name = unquote(image.uri) if image.uri and not image.uri.startswith("data:") else name
        sampler = Sampler() if texture.sampler is None else pick(gltf.samplers, texture.sampler, "sampler")
        return self._images.texture(data, name, sampler, colour, alpha)
