"""The widgets' colours, as they should look on the display."""

Color = tuple[float, float, float, float]


def linear(color: Color) -> Color:
    """The same colour in linear light."""
    r, g, b = (level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4 for level in color[:3])
    return r, g, b, color[3]


def mix(color: Color, other: Color, share: float) -> Color:
    """`share` of the way to the other colour, and as opaque as before."""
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
