"""The widgets' default colours, in sRGB as they look on the display, and the `Theme` that replaces them."""

import os
import re
from collections.abc import Sequence

from panda3d.core import DynamicTextFont

from ..assets.sources import panda_filename
from ..assets.srgb import to_srgb
from ..core.problems import AttachmentError, quoted, suggest

Color = tuple[float, float, float, float]


def linear(color: Color) -> Color:
    """The same colour in linear light."""
    r, g, b = (level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4 for level in color[:3])
    return r, g, b, color[3]


def displayed(color: Sequence[float]) -> Color:
    """How an opaque colour in linear light looks on the display."""
    r, g, b = to_srgb(color[:3]).clip(max=1).tolist()
    return r, g, b, 1.0


def mix(color: Color, other: Color, share: float) -> Color:
    """Blend a colour towards another by `share`, from 0 to 1. Its alpha stays the same."""
    r, g, b = (color[n] + (other[n] - color[n]) * share for n in range(3))
    return r, g, b, color[3]


def rgb(code: str, alpha: float = 1.0) -> Color:
    """A colour from six hexadecimal digits."""
    r, g, b = (byte / 255 for byte in bytes.fromhex(code))
    return r, g, b, alpha


PAGE = rgb("10141a")
PANEL = rgb("171d25")
STAGE_EDGE = rgb("222b36")
STAGE_CENTRE = rgb("5b6b7d")
BUTTON = rgb("262f3b")
CARD = rgb("343f4e")
HOVER = rgb("4a586b")
LINE = rgb("c5d2e2", 0.3)
TEXT = rgb("eef1f5")
MUTED = rgb("9aa7b7")
FAINT = rgb("77838f")
ACCENT = rgb("f5a033")
ON_ACCENT = rgb("1a1407")
GOOD = rgb("5fd68a")
BAD = rgb("ff6b5e")
REFUSED = rgb("35262b")
WHITE = rgb("ffffff")
SHADE = rgb("05070a", 0.72)

ROLES = {name.lower(): color for name, color in list(globals().items()) if name.isupper() and name != "WHITE"}


class Theme:
    """A game's own colours and fonts for the screens: `Theme(accent="#5fd68a", font="fonts/Runes.ttf")`.

    A colour is six hexadecimal digits, or red, green, blue and optional alpha from 0 to 1, as it should look. Its
    keywords are page, panel, stage_edge, stage_centre, button, card, hover, line, text, muted, faint, accent,
    on_accent, good, bad, refused and shade. `bold_font` is by default `font`.
    """

    def __init__(
        self,
        *,
        font: str | os.PathLike[str] | None = None,
        bold_font: str | os.PathLike[str] | None = None,
        **colors: str | Sequence[float],
    ) -> None:
        self.fonts: list[str | None] = [os.path.abspath(path) if path else None for path in (font, bold_font or font)]
        """The files of the plain and the bold font. None is the library's own."""
        for path in filter(None, self.fonts):
            if not DynamicTextFont(panda_filename(path)).is_valid():
                raise AttachmentError(f"{path} cannot be read as a font. It takes a .ttf or an .otf file.")
        self._overrides: dict[Color, Color] = {}
        for role, color in colors.items():
            if role not in ROLES:
                raise AttachmentError(f'A theme has no colour "{role}".' + suggest(role, ROLES, "Its colours"))
            self._overrides[ROLES[role]] = _parsed(color, role)

    def __call__(self, color: Color) -> Color:
        """The colour to draw instead of one of the widgets' own."""
        return self._overrides.get(color, color)


def _parsed(color: str | Sequence[float], role: str) -> Color:
    """A theme's colour as four numbers. Without an alpha it keeps that of the default."""
    if isinstance(color, str):
        if re.fullmatch("#?[0-9a-fA-F]{6}", color):
            return rgb(color.removeprefix("#"), ROLES[role][3])
    elif len(color) in (3, 4) and all(0 <= level <= 1 for level in color):
        r, g, b, alpha = (*color, ROLES[role][3])[:4]
        return r, g, b, alpha
    raise AttachmentError(f'The colour "{role}" is like "#f5a033" or (0.96, 0.63, 0.2), not {quoted(color)}.')
