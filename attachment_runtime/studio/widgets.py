"""Flat DirectGUI widgets that land on whole pixels at any scale."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import font_source_sans_pro
from direct.gui import DirectGuiGlobals as DGG
from direct.gui.DirectButton import DirectButton
from direct.showbase.ShowBase import ShowBase
from panda3d.core import CardMaker, DynamicTextFont, PGButton, SamplerState, TextNode, TransparencyAttrib

from ..assets.sources import panda_filename
from ..core.signals import Signal
from ..rig.nodes import Node
from . import theme
from .theme import Color, Theme

Point = tuple[float, float]
LEFT, CENTRE, RIGHT = TextNode.A_left, TextNode.A_center, TextNode.A_right
FONTS = ("SourceSansPro-Regular.ttf", "SourceSansPro-Semibold.ttf")
FROZEN_FONTS = "attachment-fonts"
_MAX_TEXT = 600


def _printable(text: str) -> str:
    """One short line, without the control characters that a TextNode would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text[:_MAX_TEXT])


@cache
def _font(path: str, pixels: int) -> DynamicTextFont:
    """Every canvas shares it, since Panda3D never frees the pages of a font's glyphs."""
    font = DynamicTextFont(panda_filename(path))
    font.pixels_per_unit, font.scale_factor = pixels, 1
    font.minfilter = SamplerState.FT_linear
    font.line_height = 1.15
    return font


class Rect(NamedTuple):
    """An area of a canvas, from its top left corner."""

    x: float
    """Its left edge."""
    y: float
    """Its top edge, measured downwards."""
    width: float
    """Its extent to the right."""
    height: float
    """Its extent downwards."""

    @property
    def right(self) -> float:
        """Its right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """Its bottom edge."""
        return self.y + self.height

    def inset(self, across: float, down: float) -> Rect:
        """The area that is left inside these margins."""
        return Rect(self.x + across, self.y + down, self.width - 2 * across, self.height - 2 * down)

    def cells(self, columns: int, rows: int = 1, gap: float = 6) -> list[Rect]:
        """An even grid, row by row."""
        width, height = (self.width + gap) / columns, (self.height + gap) / rows
        return [
            Rect(self.x + column * width, self.y + row * height, width - gap, height - gap)
            for row in range(rows)
            for column in range(columns)
        ]


class Canvas:
    """What the widgets of one layout share. A unit is `scale` pixels. Later nodes are drawn over earlier ones."""

    def __init__(self, base: ShowBase, scale: float = 1, theme: Theme | None = None) -> None:
        self.base = base
        """The game's ShowBase."""
        self.scale = scale
        """The pixels in one unit."""
        self.theme: Theme = theme or Theme()
        """Its colours and fonts."""
        self.root: Node = base.pixel2d.attach_new_node("canvas")
        """The node to give to widgets as their parent."""
        self.root.set_scale(scale)
        self.buttons: list[Button] = []
        """Every button that is on it."""
        self.drag: Callable[[Point], None] | None = None
        """Follows the pointer while a button is held."""
        self.on_cleared: Signal[[]] = Signal()
        """Emitted by `clear`, so that a widget of your own can free more than its nodes. It is cleared too."""
        self.srgb: bool = base.win.get_fb_properties().srgb_color
        """Whether the window has an sRGB framebuffer."""

    def clear(self) -> None:
        """Remove every widget."""
        self.on_cleared.emit()
        self.on_cleared.clear()
        while self.buttons:
            self.buttons.pop().node.destroy()
        self.root.children.detach()

    def destroy(self) -> None:
        """Remove every widget, and the canvas itself."""
        self.clear()
        self.root.remove_node()

    def color(self, color: Color, lighter: float = 0) -> Color:
        """The value to draw with: the theme's, and darker for an sRGB window, which brightens whatever it is given."""
        color = theme.mix(self.theme(color), theme.WHITE, lighter)
        if not self.srgb:
            return color
        shade = max(color[:3]) < 0.5  # Blended in linear light, a dark veil must be denser to dim as much.
        return theme.linear((*color[:3], 1 - (1 - color[3]) ** 2.2) if shade else color)

    def snap(self, units: float) -> float:
        """A length rounded to whole pixels."""
        return round(units * self.scale) / self.scale

    def font(self, size: float, bold: bool) -> DynamicTextFont:
        """The theme's font, with glyphs rendered at the very size at which they are shown."""
        frozen = getattr(sys, "frozen", False)
        folder = os.path.join(self.base.main_dir, FROZEN_FONTS) if frozen else font_source_sans_pro.font_directory
        return _font(self.theme.fonts[bold] or os.path.join(folder, FONTS[bold]), max(4, round(size * self.scale)))

    def at(self, x: float, y: float) -> Point:
        """The place of a point that Panda3D gives from -1 to 1 across the window."""
        width, height = self.base.win.size
        return (1 + x) * width / 2 / self.scale, (1 - y) * height / 2 / self.scale

    def update(self) -> None:
        """Call in each frame, for dragging."""
        mouse = self.base.mouseWatcherNode
        if self.drag and mouse and mouse.has_mouse():
            self.drag(self.at(*mouse.get_mouse()))


class Box:
    """A filled rectangle."""

    def __init__(self, canvas: Canvas, parent: Node, rect: Rect, color: Color) -> None:
        card = CardMaker("box")
        card.set_frame(0, 1, -1, 0)
        self._canvas = canvas
        self.node: Node = parent.attach_new_node(card.generate())
        """Its node, to show or hide."""
        if canvas.theme(color)[3] < 1:
            self.node.set_transparency(TransparencyAttrib.M_alpha)
        self.place(rect)
        self.paint(color)

    def place(self, rect: Rect) -> None:
        """Move and resize it."""
        x, y, right, bottom = map(self._canvas.snap, (rect.x, rect.y, rect.right, rect.bottom))
        self.node.set_pos_hpr_scale((x, 0, -y), (0, 0, 0), (max(right - x, 0.01), 1, max(bottom - y, 0.01)))

    def paint(self, color: Color, lighter: float = 0) -> None:
        """Change its colour, mixed with a share of white."""
        self.node.set_color(self._canvas.color(color, lighter))


class Label:
    """Text on a baseline. It wraps to `rows` rows, and ends in an ellipsis if it still does not fit.

    `card` is the colour of a panel that fits behind it.
    """

    def __init__(
        self,
        canvas: Canvas,
        parent: Node,
        at: Point,
        size: float,
        *,
        bold: bool = False,
        align: Any = LEFT,
        width: float = 1e6,
        rows: int = 1,
        card: Color | None = None,
    ) -> None:
        self.width = width
        """The width at which it wraps. A change takes effect at the next `set`."""
        self.text = ""
        """What it shows, after any shortening."""
        self._canvas, self._rows = canvas, rows
        self._text = TextNode("label")
        self._text.font = font = canvas.font(size, bold)
        self._text.align = align
        if card:
            self._text.set_card_as_margin(0.3, 0.3, 0.05, 0.05)
            self._text.set_card_color(canvas.color(card))
        self._size = font.pixels_per_unit / canvas.scale
        self._shown = ("", width)
        self.node: Node = parent.attach_new_node(self._text)
        """Its node, to show or hide."""
        self.node.set_scale(self._size)
        self.move(*at)

    @property
    def extent(self) -> float:
        """The width that the text takes."""
        return self._text.get_width() * self._size if self.text else 0  # Panda3D leaves an empty text unmeasured

    @property
    def rows(self) -> int:
        """The number of rows that the text takes."""
        return self._text.get_num_rows() if self.text else 0

    def move(self, x: float, y: float) -> None:
        """Put the baseline's anchor at this point."""
        self.node.set_pos(self._canvas.snap(x), 0, -self._canvas.snap(y))

    def set(self, text: str, color: Color = theme.TEXT) -> Label:
        """Show this text, which is never read as markup. Returns the label."""
        self.node.set_color_scale(self._canvas.color(color))
        if (text, self.width) != self._shown:
            self._shown = (text, self.width)
            self._text.wordwrap = self.width / self._size
            self._text.text = self.text = text = _printable(text)
            while text and self.rows > self._rows:
                text = text[: min(len(text) - 1, len(text) * (self._rows + 1) // self.rows)].rstrip()
                self._text.text = self.text = text + "…"
        return self


class Button:
    """A rectangle that takes the mouse. With no colour it is invisible."""

    def __init__(
        self,
        canvas: Canvas,
        parent: Node,
        rect: Rect,
        command: Callable[[], object] | None = None,
        color: Color | None = theme.BUTTON,
        on_hover: Callable[[bool], object] | None = None,
    ) -> None:
        self.node: Any = DirectButton(
            parent,
            relief=None,
            frameSize=(0, 1, -1, 0),
            command=command,
            pressEffect=0,
            clickSound=None,
            rolloverSound=None,
        )
        """The DirectButton, to show, hide or parent things to."""
        self.rect = rect
        """The area that it was last placed on."""
        self._canvas, self._color, self._on_hover, self._hovered = canvas, color, on_hover, False
        self._face = Box(canvas, self.node, rect, color) if color else None
        self.node.bind(DGG.ENTER, lambda _: self._hover(True))
        self.node.bind(DGG.EXIT, lambda _: self._hover(False))
        self.place(rect)
        canvas.buttons.append(self)

    def place(self, rect: Rect) -> None:
        """Move and resize it."""
        self.move(rect.x, rect.y)
        self.rect = rect
        self.node.guiItem.set_frame(0, rect.width, -rect.height, 0)
        if self._face:
            self._face.place(Rect(0, 0, rect.width, rect.height))

    def move(self, x: float, y: float) -> None:
        """Put its top left corner at this point."""
        self.node.set_pos(self._canvas.snap(x), 0, -self._canvas.snap(y))

    def paint(self, color: Color) -> None:
        """Change its colour."""
        self._color = color
        if self._face:
            self._face.paint(color, 0.12 * self._hovered)

    def label(self, text: str, size: float = 14, color: Color = theme.TEXT) -> Label:
        """Put centred text on it."""
        at = (self.rect.width / 2, self.rect.height / 2 + size * 0.33)
        return Label(self._canvas, self.node, at, size, bold=True, align=CENTRE).set(text, color)

    def on_wheel(self, turn: Callable[[int], object]) -> None:
        """Call `turn` with -1 or 1 for each notch of the wheel, up or down, over the button."""
        for name, notches in (("wheel_up", -1), ("wheel_down", 1)):
            self.node.bind(f"{PGButton.get_press_prefix()}{name}-", lambda _, notches=notches: turn(notches))

    def on_drag(
        self, begin: Callable[[Point], None], move: Callable[[Point], None], end: Callable[[], object] = lambda: None
    ) -> None:
        """Call `begin` and `move` with the pointer's place as a drag begins and goes on, and `end` on release."""
        canvas = self._canvas

        def press(event: Any) -> None:
            canvas.drag = move
            begin(canvas.at(*event.get_mouse()))

        def release(event: Any) -> None:
            if canvas.drag is move:
                canvas.update()
                canvas.drag = None
                end()

        self.node.bind(DGG.B1PRESS, press)
        self.node.bind(DGG.B1RELEASE, release)

    def _hover(self, hovered: bool) -> None:
        self._hovered = hovered
        if self._color:
            self.paint(self._color)
        if self._on_hover:
            self._on_hover(hovered)


def show(node: Node, visible: object) -> None:
    """Show or hide a node."""
    node.show() if visible else node.hide()
