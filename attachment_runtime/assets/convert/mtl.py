"""Turns the materials of an OBJ file's MTL libraries into glTF's."""

import io
import re
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..limits import UnusableFileError
from ..sources import Sources
from . import schema
from .foreign import Importer, is_named_normal_map, phong_roughness
from .images import Images

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?(?!\S)"
_OPTION = re.compile(
    rf"-(s|o|t|mm)((?:\s+{_NUMBER}){{1,3}})\s+|-(blend[uv]|cc|clamp|imfchan|bm|boost|texres|type|colorspace)\s+(\S+)\s+"
)
_CHANNELS = {"r": "R", "g": "G", "b": "B", "m": "A"}
_SYNONYMS = {"map_bump": "bump", "map_kn": "norm", "map_emissive": "map_ke"}
_CLAMP = 33071

Tiling = tuple[float, ...]
"""The scale of U and V, and then their offset."""


class _Map(NamedTuple):
    """A texture statement: its file, and what its options say."""

    file: str
    tiling: Tiling
    clamp: bool
    channel: str
    base: float
    gain: float


class MaterialLibrary:
    """`add` each library's text, and then `convert` the materials that are used."""

    def __init__(self, importer: Importer, sources: Sources, images: Images) -> None:
        self._importer, self._sources, self._images = importer, sources, images
        self._statements: dict[str, dict[str, str]] = {}
        self._packed: dict[object, tuple[bytes, bool]] = {}

    def add(self, text: str) -> None:
        statements: dict[str, str] = {}
        for key, value in re.findall(r"(?m)^[ \t]*(\w+)[ \t]+(.*\S)", text):
            if (key := key.lower()) == "newmtl":
                statements = self._statements.setdefault(value, {})
            else:
                statements[_SYNONYMS.get(key, key)] = value

    def convert(self, name: str) -> tuple[schema.Material, list[Tiling]]:
        """Also returns how each set of texture coordinates that it reads is made from the file's."""
        given, tilings = self._statements.get(name, {}), list[Tiling]()
        maps = {key: _map(text) for key, text in given.items() if key.startswith(("map_", "bump", "norm"))}
        if "bump" in maps and is_named_normal_map(maps["bump"].file):
            maps.setdefault("norm", maps["bump"])

        def number(key: str, default: float) -> float:
            return _numbers(given.get(key, ""), default)[0]

        def color(key: str, default: float) -> schema.Vec3:
            red, green, blue = _numbers(given.get(key, ""), *[number(key, default)] * 3)
            return red, green, blue

        def texture(source: _Map | None, packed: bytes = b"", suffix: str = "") -> schema.TextureUse | None:
            if source is None or (use := self._importer.texture(source.file + suffix, packed)) is None:
                return None
            if source.tiling not in tilings:
                tilings.append(source.tiling)
            use.tex_coord, gltf = tilings.index(source.tiling), self._importer.document.gltf
            if source.clamp:
                gltf.samplers = [schema.Sampler(wrap_s=_CLAMP, wrap_t=_CLAMP)]
                gltf.textures.append(schema.Texture(source=gltf.textures[use.index].source, sampler=0))
                use.index = len(gltf.textures) - 1
            return use

        def combined(base: _Map | None, **scalars: _Map | None) -> tuple[schema.TextureUse | None, bool]:
            """glTF keeps scalar maps in the channels of other images."""
            if (key := (base, *scalars.items())) not in self._packed:
                self._packed[key] = self._pack(base, scalars)
            packed, soft = self._packed[key]
            if not packed:
                return texture(base), False
            first = next(filter(None, (base, *scalars.values())))
            return texture(first, packed, f" ({list(self._packed).index(key) + 1})"), soft

        base, soft = combined(maps.get("map_kd"), A=maps.get("map_d"))
        surface, _ = combined(None, G=maps.get("map_pr"), B=maps.get("map_pm"))
        glow = texture(maps.get("map_ke"))
        opacity = number("d", 1 - number("tr", 0)) or 1.0  # some exporters write 0 for opaque
        roughness = number("pr", phong_roughness(number("ns", 0)))
        # Beside a map, exporters write any number at all, so the map replaces it.
        red, green, blue = (1, 1, 1) if base and "map_kd" in maps else color("kd", 1)
        return schema.Material(
            name=name,
            pbr_metallic_roughness=schema.MetallicRoughness(
                base_color_factor=(red, green, blue, opacity),
                base_color_texture=base,
                metallic_factor=1 if surface and "map_pm" in maps else number("pm", 0),
                roughness_factor=1 if surface and "map_pr" in maps else roughness,
                metallic_roughness_texture=surface,
            ),
            normal_texture=texture(maps.get("norm")),
            emissive_texture=glow,
            emissive_factor=(1, 1, 1) if glow else color("ke", 0),
            alpha_mode="BLEND" if opacity < 1 or soft else "MASK" if "map_d" in maps else "OPAQUE",
            extensions={"KHR_materials_unlit": {}} if number("illum", 2) == 0 else {},
        ), tilings

    def _pack(self, base: _Map | None, scalars: dict[str, _Map | None]) -> tuple[bytes, bool]:
        """A PNG of `base` with the scalar maps as channels, and whether much of it is partly transparent.

        It is empty if there is nothing to put together.
        """
        bands: dict[str, Image.Image] = {}
        for band, source in scalars.items():
            if source and (image := self._image(source)):
                # MTL's default is the luminance, but exporters mean the alpha of an image that has one.
                cut_out = image.getchannel("A").getextrema() != (255, 255) or (base and base.file == source.file)
                channel = _CHANNELS.get(source.channel or ("m" if band == "A" and cut_out else "l"))
                levels = np.rint(source.base * 255 + source.gain * np.arange(256)).clip(0, 255).astype(int).tolist()
                bands[band] = (image.getchannel(channel) if channel else image.convert("L")).point(levels)
        if not bands:
            return b"", False
        under = self._image(base) if base else None
        bands = dict(zip("RGBA", (under or Image.new("RGBA", (1, 1), "white")).split(), strict=True)) | bands
        size = max(band.width for band in bands.values()), max(band.height for band in bands.values())
        packed, file = Image.merge("RGBA", [band.resize(size) for band in bands.values()]), io.BytesIO()
        packed.save(file, "PNG", compress_level=1)
        alphas = bands["A"].histogram()
        return file.getvalue(), sum(alphas[16:240]) > sum(alphas[240:]) / 2

    def _image(self, source: _Map) -> Image.Image | None:
        try:
            found = self._importer.find(source.file)
            return None if found is None else self._images.decode(self._sources.read(found), source.file)
        except UnusableFileError as error:
            self._importer.document.warn(f"it is drawn without a texture: {error}")
            return None


def _numbers(text: str, *defaults: float) -> tuple[float, ...]:
    """As many as there are defaults, which stand in for those that are left out."""
    found = [float(word.replace(",", ".")) for word in text.partition("#")[0].split() if re.fullmatch(_NUMBER, word)]
    return *found[: len(defaults)], *defaults[len(found) :]


def _map(text: str) -> _Map:
    options, start = {}, 0
    while option := _OPTION.match(text, start):
        options[option[1] or option[3]], start = option[2] or option[4], option.end()
    tiling = *_numbers(options.get("s", ""), 1, 1), *_numbers(options.get("o", ""), 0, 0)
    file, clamp = re.split(r"\s#\s", text[start:])[0].strip().strip('"'), options.get("clamp") == "on"
    return _Map(file, tiling, clamp, options.get("imfchan", ""), *_numbers(options.get("mm", ""), 0, 1))
