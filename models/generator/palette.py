"""The one palette that every model shares."""

Color = tuple[float, float, float, float]


def rgb(code: str, alpha: float = 1.0) -> Color:
    """The linear colour, as glTF stores it, of an sRGB code such as "#ff8800"."""
    r, g, b = (((byte / 255 + 0.055) / 1.055) ** 2.4 for byte in bytes.fromhex(code.removeprefix("#")))
    return r, g, b, alpha


def shade(color: Color, factor: float) -> Color:
    """A darker (below 1) or lighter (above 1) tone of a colour."""
    r, g, b = (min(1.0, channel * factor) for channel in color[:3])
    return r, g, b, color[3]


BLACK = rgb("#23262c")
CHARCOAL = rgb("#3d424b")
GUNMETAL = rgb("#5a6370")
STEEL = rgb("#8f99a6")
SILVER = rgb("#c5ccd4")
WHITE = rgb("#eeebe3")
SAND = rgb("#cdb183")
TAN = rgb("#a98a5c")
WOOD = rgb("#a3602f")
BROWN = rgb("#64432c")
OLIVE = rgb("#717c4a")
FOREST = rgb("#465a3c")
TEAL = rgb("#2f8f92")
NAVY = rgb("#34486b")
BLUE = rgb("#4c86c6")
RED = rgb("#cf4436")
ORANGE = rgb("#f08a2a")
YELLOW = rgb("#f3c84b")
BRASS = rgb("#d2a548")
SKIN = rgb("#e0a77f")
CONCRETE = rgb("#a9a59b")
GRASS = rgb("#7fa356")
GLASS = rgb("#7fd0e6", 0.14)
