"""The screen's colours, as they should look on the display."""

Color = tuple[float, float, float, float]


def _color(code: str, alpha: float = 1.0) -> Color:
    r, g, b = (byte / 255 for byte in bytes.fromhex(code))
    return r, g, b, alpha


PAGE = _color("10141a")
PANEL = _color("171d25")
STAGE_EDGE = _color("222b36")
STAGE_CENTRE = _color("5b6b7d")
BUTTON = _color("262f3b")
CARD = _color("343f4e")
HOVER = _color("4a586b")
LINE = _color("c5d2e2", 0.3)
TEXT = _color("eef1f5")
MUTED = _color("9aa7b7")
FAINT = _color("77838f")
ACCENT = _color("f5a033")
ON_ACCENT = _color("1a1407")
GOOD = _color("5fd68a")
BAD = _color("ff6b5e")
REFUSED = _color("35262b")
WHITE = _color("ffffff")
SHADE = _color("05070a", 0.72)
