"""Decodes images into textures that are ready to upload."""

import io
from typing import Any

import numpy as np
from panda3d.core import SamplerState, Texture
from PIL import Image

from .. import limits
from ..conventions import KEY_MARK
from ..limits import LoadError, UnusableFileError
from ..order import ConversionOrder
from ..sources import digest
from ..srgb import to_linear
from .schema import Sampler

_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "SGI", "TGA")  # none of these starts a program
_FILTERS: dict[int, Any] = {
    9728: SamplerState.FT_nearest,
    9729: SamplerState.FT_linear,
    9984: SamplerState.FT_nearest_mipmap_nearest,
    9985: SamplerState.FT_linear_mipmap_nearest,
    9986: SamplerState.FT_nearest_mipmap_linear,
    9987: SamplerState.FT_linear_mipmap_linear,
}
_WRAPS: dict[int, Any] = {33071: SamplerState.WM_clamp, 33648: SamplerState.WM_mirror, 10497: SamplerState.WM_repeat}
_DEFAULT_SAMPLER = Sampler()
_SOFTWARE_SIDE = 2048


class Images:
    """The textures of one asset."""

    def __init__(self, order: ConversionOrder) -> None:
        self.software = order.software
        self._linear = order.srgb
        self._textures: dict[str, Texture] = {}
        self._pixels = 0

    def texture(
        self,
        data: bytes | Image.Image,
        name: str,
        sampler: Sampler = _DEFAULT_SAMPLER,
        colour: bool = True,
        alpha: bool = True,
    ) -> Texture:
        """The texture for an image, made once for equal content. `colour` is False for data, such as a normal map."""
        content = digest(data) if isinstance(data, bytes) else (digest(data.tobytes()), data.size)
        key = digest(repr((content, sampler, colour, alpha)).encode())
        if key in self._textures:
            return self._textures[key]
        image = self.decode(data, name) if isinstance(data, bytes) else data
        size = image.size
        if self.software:
            width, height = (min(1 << (side - 1).bit_length(), _SOFTWARE_SIDE) for side in size)
            image = image.resize((width, height))
        if colour and self._linear:
            image = image.point([*np.rint(to_linear(np.arange(256) / 255) * 255).astype(int).tolist() * 3, *range(256)])
        alpha = alpha and image.getchannel("A").getextrema() != (255, 255)
        plain = Texture.F_rgba if alpha else Texture.F_rgb
        srgb = Texture.F_srgb_alpha if alpha else Texture.F_srgb
        texture = self._textures[key] = Texture(f"{name}{KEY_MARK}{key}")
        texture.setup_2d_texture(*image.size, Texture.T_unsigned_byte, srgb if colour and not self.software else plain)
        texture.set_orig_file_size(*size)
        pixels = image if alpha else image.convert("RGB")
        texture.set_ram_image(pixels.tobytes("raw", "BGRA" if alpha else "BGR", 0, -1))
        texture.magfilter = _FILTERS[9728 if sampler.mag_filter == 9728 else 9729]
        texture.minfilter = _FILTERS.get(sampler.min_filter, _FILTERS[9987])
        texture.wrap_u = _WRAPS.get(sampler.wrap_s, SamplerState.WM_repeat)
        texture.wrap_v = _WRAPS.get(sampler.wrap_t, SamplerState.WM_repeat)
        if texture.uses_mipmaps():
            texture.generate_ram_mipmap_images()  # else the first frame that draws it would
        return texture

    def decode(self, data: bytes, name: str) -> Image.Image:
        try:
            image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
            self._pixels += image.width * image.height
            limits.check(max(image.size), limits.TEXTURE_SIDE, f'pixels across the image "{name}"')
            limits.check(self._pixels, limits.TEXTURE_PIXELS, "pixels of textures")
            if image.mode.startswith("I;16"):
                image = image.point(lambda value: value / 257)
            return image.convert("RGBA")
        except Image.DecompressionBombError:
            raise LoadError(f'too large: the image "{name}" is over {limits.TEXTURE_SIDE:,} pixels across.') from None
        except (OSError, SyntaxError, ValueError):
            cause = f'the image "{name}" is damaged, or is not one of {", ".join(_FORMATS)}.'
            raise UnusableFileError(cause) from None
