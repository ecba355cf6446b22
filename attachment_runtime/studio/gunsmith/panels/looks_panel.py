"""The colours, patterns and morphs of a build, as a list that takes the stats' place."""

from functools import partial

from ....rig.nodes import Node
from ... import theme
from ...widgets import RIGHT, Box, Button, Canvas, Label, Rect, show
from ..editing.looks import LookOption
from ..editing.selection import Selection
from .layout import first_visible

ROW = 34


class LookRow:
    """One look in the list: whose it is, its name, and its value or a swatch."""

    def __init__(self, canvas: Canvas, button: Button) -> None:
        self.button, node, width = button, button.node, button.rect.width
        self._owner = Label(canvas, node, (7, 12), 10, bold=True, width=width * 0.64)
        self.name = Label(canvas, node, (7, 26), 12.5, width=width * 0.56)
        self.value = Label(canvas, node, (width - 7, 20), 12, align=RIGHT, width=width * 0.38)
        self._swatch = Box(canvas, node, Rect(width - 43, 6, 36, button.rect.height - 12), theme.WHITE)

    def set(self, option: LookOption, selection: Selection) -> None:
        selected, value, text = option is selection.option, option.value_in(selection.previewed), selection.text
        self.button.paint(theme.ACCENT if selected else theme.BUTTON)
        self._owner.set(text(option.owner.title).upper(), theme.ON_ACCENT if selected else theme.MUTED)
        self.name.set(selection.option_title(option), theme.ON_ACCENT if selected else theme.TEXT)
        show(self._swatch.node, isinstance(value, tuple))
        if isinstance(value, tuple):
            self._swatch.paint(theme.displayed(value))
            value = ""
        elif option.table == "morphs":
            value = f"{value or 0:.0%}"
        else:
            value = text(getattr(selection.rules.get(value), "title", value) if value else "Original")
        self.value.set(value, theme.ON_ACCENT if selected else theme.MUTED)


class LooksPanel:
    """The scrolling list of looks. A click opens one in the tray."""

    def __init__(self, canvas: Canvas, area: Rect, columns: int, selection: Selection) -> None:
        self.node: Node = canvas.root.attach_new_node("looks")
        self._selection, self._first, self._row = selection, 0, ""
        inner = area.inset(10, 8)
        rows = int((inner.height - 8) / ROW)
        cells = inner._replace(height=rows * ROW - 3).cells(columns, rows, 3)
        buttons = [Button(canvas, self.node, cell, partial(self._click, index)) for index, cell in enumerate(cells)]
        for button in buttons:
            button.on_wheel(self._scroll)
        self.rows = [LookRow(canvas, button) for button in buttons]
        self._more = Label(canvas, self.node, (inner.right, area.bottom - 5), 11, align=RIGHT)

    def refresh(self) -> None:
        selection, options, count = self._selection, self._selection.options, len(self.rows)
        focus = options.index(selection.option) if selection.option and selection.row != self._row else None
        self._first, self._row = first_visible(self._first, focus, count, len(options)), selection.row
        for index, row in enumerate(self.rows, self._first):
            show(row.button.node, index < len(options))
            if index < len(options):
                row.set(options[index], selection)
        span = f"{self._first + 1}-{self._first + count} / {len(options)}"
        self._more.set(span if len(options) > count else "", theme.MUTED)

    def _scroll(self, by: int) -> None:
        self._first += by
        self.refresh()

    def _click(self, index: int) -> None:
        self._selection.open_look(self._selection.options[self._first + index])
