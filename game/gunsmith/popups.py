"""What appears over the screen: a menu that must be answered, and a passing message."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from attachment_runtime.studio import theme
from attachment_runtime.studio.theme import Color
from attachment_runtime.studio.widgets import CENTRE, Box, Button, Canvas, Label, Rect, show

MENU_ROWS, ROW_HEIGHT, MENU_WIDTH = 6, 46, 380


class Item(NamedTuple):
    title: str
    note: str
    command: Callable[[], object] | None
    """None greys the item out."""


class Menu:
    def __init__(self, canvas: Canvas, page: Rect) -> None:
        self._canvas, self._page = canvas, page
        self._root = canvas.root.attach_new_node("menu")
        self._root.hide()
        self._focus = 0
        self.items: Sequence[Item] = ()
        self.rows: list[tuple[Button, Label, Label]] = []

    def open(self, title: str, items: Sequence[Item]) -> None:
        if not self.rows:
            self._make()
        self.items = items
        height = 52 + len(items) * (ROW_HEIGHT + 4) + 8
        self._panel.place(
            Rect((self._page.width - MENU_WIDTH) / 2, (self._page.height - height) / 2, MENU_WIDTH, height)
        )
        self._face.place(Rect(0, 0, MENU_WIDTH, height))
        self._title.set(title.upper(), theme.ACCENT)
        for index, (button, name, note) in enumerate(self.rows):
            show(button.node, index < len(items))
            if index < len(items):
                name.set(items[index].title, theme.TEXT if items[index].command else theme.FAINT)
                note.set(items[index].note, theme.MUTED if items[index].command else theme.FAINT)
        self._point_at(next((index for index, item in enumerate(items) if item.command), 0))
        self._root.show()

    def close(self) -> None:
        self.items = ()
        self._root.hide()

    def step(self, by: int) -> None:
        self._point_at((self._focus + by) % len(self.items))

    def choose(self, index: int | None = None) -> None:
        if self.items and (command := self.items[self._focus if index is None else index].command):
            self.close()
            command()

    def _point_at(self, focus: int, over: bool = True) -> None:
        if over:
            self._focus = focus
            for index, (button, _, _) in enumerate(self.rows):
                button.paint(theme.HOVER if index == focus else theme.BUTTON)

    def _make(self) -> None:
        canvas = self._canvas
        Box(canvas, self._root, self._page, theme.SHADE)
        Button(canvas, self._root, self._page, self.close, None)
        self._panel = Button(canvas, self._root, self._page, color=None)
        self._face = Box(canvas, self._panel.node, Rect(0, 0, MENU_WIDTH, 52), theme.PANEL)
        Box(canvas, self._panel.node, Rect(0, 0, MENU_WIDTH, 3), theme.ACCENT)
        self._title = Label(canvas, self._panel.node, (14, 33), 16, bold=True)
        Button(canvas, self._panel.node, Rect(MENU_WIDTH - 40, 14, 28, 26), self.close).label("×", 18)
        for index in range(MENU_ROWS):
            rect = Rect(12, 52 + index * (ROW_HEIGHT + 4), MENU_WIDTH - 24, ROW_HEIGHT)
            row = Button(
                canvas, self._panel.node, rect, partial(self.choose, index), on_hover=partial(self._point_at, index)
            )
            name = Label(canvas, row.node, (12, 20), 15, bold=True, width=rect.width - 24)
            self.rows.append((row, name, Label(canvas, row.node, (12, 37), 12.5, width=rect.width - 24)))


class Toast:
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
