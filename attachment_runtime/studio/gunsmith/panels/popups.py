"""What appears over the screen: a menu that must be answered, and a passing message."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ... import theme
from ...theme import Color
from ...widgets import CENTRE, Box, Button, Canvas, Label, Rect, show
from .layout import first_visible

MENU_ROWS, ROW_HEIGHT, MENU_WIDTH = 8, 46, 380


class MenuItem(NamedTuple):
    title: str
    note: str
    command: Callable[[], object] | None
    """None greys the item out."""


class Menu:
    """A scrolling list of commands over a dimmed screen. It is open while it has `items`."""

    def __init__(self, canvas: Canvas, page: Rect) -> None:
        self._canvas, self._page = canvas, page
        self._root = canvas.root.attach_new_node("menu")
        self._root.hide()
        self._focus = self._first = 0
        self.items: Sequence[MenuItem] = ()
        self.rows: list[tuple[Button, Label, Label]] = []

    def open(self, title: str, items: Sequence[MenuItem]) -> None:
        if not self.rows:
            self._make()
        self.items, self._first = items, 0
        height = 52 + min(len(items), MENU_ROWS) * (ROW_HEIGHT + 4) + 8
        self._panel.place(
            Rect((self._page.width - MENU_WIDTH) / 2, (self._page.height - height) / 2, MENU_WIDTH, height)
        )
        self._face.place(Rect(0, 0, MENU_WIDTH, height))
        self._title.set(title.upper(), theme.ACCENT)
        self._set_focus(next((index for index, item in enumerate(items) if item.command), 0))
        self._root.show()

    def close(self) -> None:
        self.items = ()
        self._root.hide()

    def step(self, by: int) -> None:
        self._set_focus((self._focus + by) % len(self.items))

    def choose(self, row: int | None = None) -> None:
        """Close, and run the command in a visible row: by default, the focused one."""
        if self.items and (command := self.items[self._focus if row is None else self._first + row].command):
            self.close()
            command()

    def _set_focus(self, focus: int) -> None:
        items = self.items
        self._focus, self._first = focus, first_visible(self._first, focus, MENU_ROWS, len(items))
        row = MENU_ROWS * (ROW_HEIGHT + 4) / max(len(items), 1)
        self._thumb.place(Rect(MENU_WIDTH - 8, 52 + self._first * row, 4, MENU_ROWS * row - 4))
        show(self._thumb.node, len(items) > MENU_ROWS)
        for index, (button, name, note) in enumerate(self.rows, self._first):
            show(button.node, index < len(items))
            if index < len(items):
                button.paint(theme.HOVER if index == focus else theme.BUTTON)
                name.move(12, 20 if items[index].note else 28)
                name.set(items[index].title, theme.TEXT if items[index].command else theme.FAINT)
                note.set(items[index].note, theme.MUTED if items[index].command else theme.FAINT)

    def _hover(self, row: int, over: bool) -> None:
        if over and self.items:
            self._set_focus(self._first + row)

    def _scroll(self, by: int) -> None:
        self._first = first_visible(self._first + by, None, MENU_ROWS, len(self.items))
        self._set_focus(min(max(self._focus, self._first), self._first + MENU_ROWS - 1))

    def _make(self) -> None:
        canvas = self._canvas
        Box(canvas, self._root, self._page, theme.SHADE)
        Button(canvas, self._root, self._page, self.close, None)
        self._panel = Button(canvas, self._root, self._page, color=None)
        self._face = Box(canvas, self._panel.node, Rect(0, 0, MENU_WIDTH, 52), theme.PANEL)
        Box(canvas, self._panel.node, Rect(0, 0, MENU_WIDTH, 3), theme.ACCENT)
        self._title = Label(canvas, self._panel.node, (14, 33), 16, bold=True, width=MENU_WIDTH - 60)
        self._thumb = Box(canvas, self._panel.node, self._page, theme.ACCENT)
        Button(canvas, self._panel.node, Rect(MENU_WIDTH - 40, 14, 28, 26), self.close).label("×", 18)
        for index in range(MENU_ROWS):
            rect = Rect(12, 52 + index * (ROW_HEIGHT + 4), MENU_WIDTH - 24, ROW_HEIGHT)
            row = Button(
                canvas, self._panel.node, rect, partial(self.choose, index), on_hover=partial(self._hover, index)
            )
            row.on_wheel(self._scroll)
            name = Label(canvas, row.node, (12, 20), 15, bold=True, width=rect.width - 24)
            self.rows.append((row, name, Label(canvas, row.node, (12, 37), 12.5, width=rect.width - 24)))


class Toast:
    """A message that shows for a few seconds, and longer for more text."""

    def __init__(self, canvas: Canvas, stage: Rect, bottom: float) -> None:
        self._root = canvas.root.attach_new_node("toast")
        self._root.hide()
        self._middle, self._bottom = stage.x + stage.width / 2, bottom
        self._seconds_left = 0.0
        self._face = Box(canvas, self._root, stage, theme.BUTTON)
        self._edge = Box(canvas, self._root, stage, theme.ACCENT)
        self.label = Label(canvas, self._root, (0, 0), 14, align=CENTRE, width=min(560, stage.width - 56), rows=3)

    def say(self, text: str, color: Color = theme.GOOD) -> None:
        self.label.set(text)
        width, height = self.label.extent + 32, 14 + 16 * self.label.rows
        face = Rect(self._middle - width / 2, self._bottom - height, width, height)
        self.label.move(self._middle, face.y + 20)
        self._face.place(face)
        self._edge.place(face._replace(width=4))
        self._edge.paint(color)
        self._seconds_left = 2 + len(self.label.text) / 20
        self._root.show()

    def update(self, seconds: float) -> None:
        self._seconds_left -= seconds
        show(self._root, self._seconds_left > 0)
