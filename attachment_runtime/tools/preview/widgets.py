"""The few widgets of the preview, laid out in pixels from the window's top left corner."""

from collections.abc import Callable, Sequence
from typing import Any

import font_source_sans_pro
from direct.gui import DirectGuiGlobals as DGG
from direct.gui.DirectFrame import DirectFrame
from panda3d.core import DynamicTextFont, Filename, LColor, SamplerState, TextNode

from ...core.problems import printable
from ...rig.nodes import Node
from ...studio.lighting import SRGB_TO_LINEAR


def color(code: str, alpha: float = 1.0) -> LColor:
    red, green, blue = (float(SRGB_TO_LINEAR[byte]) for byte in bytes.fromhex(code))
    return LColor(red, green, blue, alpha)


PANEL, RAISED, INK, DIM, ACCENT, FAULT = map(color, ("1d2026", "3a4150", "e8eaee", "98a0ad", "ffc04d", "8f2a2a"))
TEXT, LINE, PAD = 15, 21, 12


class Pen:
    """Writes text. What a file says is never read as TextNode's control characters."""

    def __init__(self) -> None:
        path = Filename.from_os_specific(font_source_sans_pro.font_files_ttf["SourceSansPro"])
        self._font = DynamicTextFont(path)
        self._font.set_pixels_per_unit(2 * TEXT)
        self._font.set_minfilter(SamplerState.FT_linear)

    def write(
        self,
        parent: Node,
        text: str | Sequence[str],
        x: float,
        y: float,
        ink: LColor = INK,
        width: float | None = None,
        wrap: bool = False,
        right: bool = False,
    ) -> Node:
        """`y` is the top of the line. Text wider than `width` is cut short, or wrapped."""
        node = TextNode("text")
        node.set_font(self._font)
        node.set_text_color(ink)
        node.set_align(TextNode.A_right if right else TextNode.A_left)
        shown = "\n".join(printable(line[:1000]) for line in ([text] if isinstance(text, str) else text))
        if width is not None and wrap:
            node.set_wordwrap(max(width / TEXT, 4))
        elif width is not None:
            shown = shown[: max(int(width) // 3, 2)]
            while len(shown) > 1 and node.calc_width(shown) * TEXT > width:
                shown = shown[:-2] + "…"
        node.set_text(shown)
        path: Node = parent.attach_new_node(node)
        path.set_scale(TEXT)
        path.set_pos(round(x), 0, -round(y + TEXT))
        return path


def box(
    parent: Node,
    x: float,
    y: float,
    width: float,
    height: float,
    fill: LColor,
    on_click: Callable[[], object] | None = None,
) -> Any:
    frame: Any = DirectFrame(parent, frameSize=(x, x + width, -y - height, -y), frameColor=fill, suppressMouse=False)
    if on_click is not None:
        frame["state"] = DGG.NORMAL
        frame.bind(DGG.B1PRESS, lambda _: on_click())
    return frame


class Scroll:
    """Which lines of a list are in view."""

    def __init__(self) -> None:
        self.first = 0
        self._followed: int | None = None

    def lines(self, count: int, room: int, selected: int | None = None) -> range:
        """A new selection is brought into view."""
        room = max(room, 1)
        if selected is not None and selected != self._followed:
            self.first = max(selected - room + 1, min(self.first, selected))
        self._followed = selected
        self.first = max(0, min(self.first, count - room))
        return range(self.first, min(count, self.first + room))
