"""Every widget of the screen, laid out for one window size."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from direct.showbase.ShowBase import ShowBase

from ... import theme
from ...icons import Icons
from ...stage import Stage
from ...theme import Color, Theme
from ...viewport import Viewport
from ...widgets import CENTRE, RIGHT, Box, Button, Canvas, Label, Rect, show
from ..editing.editor import KINDS
from ..editing.selection import Selection
from .layout import MARGIN, Layout
from .looks_panel import LooksPanel
from .markers import Markers
from .popups import Menu, Toast
from .stats_panel import StatsPanel
from .tray import Tray

BAR = {
    "undo": "Undo",
    "randomise": "Randomise",
    "optimise": "Optimise",
    "save": "Save",
    "load": "Load",
    "copy": "Copy code",
    "paste": "Paste code",
}
"""The commands of the bottom bar, with their titles."""
# What is shown beside a button, and the hints: each for a keyboard and then for a gamepad.
_KEY_CAPS = (
    dict(zip(BAR, ("Z", "R", "O", "F5", "F9", "C", "V"), strict=True))
    | {"close": "Esc", "looks": "L", "previous_build": "Q", "next_build": "E"},
    {"close": "B", "looks": "Y", "previous_build": "LB", "next_build": "RB"},
)
_HINTS = (
    (("Drag or WASD: turn", "Wheel: zoom"), ("Arrows, Enter: choose", "[ ]: slide")),
    (("A: fit", "X: remove", "Triggers: slide"), ("Start: more", "Back: other tab")),
)


class CommandButton:
    """A button with a title, and a picture of the key that does the same."""

    def __init__(self, canvas: Canvas, rect: Rect, command: Callable[[], object], size: float) -> None:
        self.button = button = Button(canvas, canvas.root, rect, command)
        self._baseline, self._label = rect.height / 2 + size * 0.33, button.label("", size)
        self._cap = Box(canvas, button.node, rect, theme.PAGE)
        self._key = Label(canvas, button.node, (0, 0), 10.5, bold=True, align=CENTRE)

    def set(self, title: str, key: str, color: Color, selected: bool) -> None:
        rect, cap = self.button.rect, self._key.set(key, theme.MUTED).extent + 10
        room = cap + 6 if key else 0
        self.button.paint(theme.ACCENT if selected else theme.BUTTON)
        self._label.width = rect.width - room - 4
        extent = self._label.set(title, theme.ON_ACCENT if selected else color).extent
        left = (rect.width - extent - room) / 2
        show(self._cap.node, key)
        self._cap.place(Rect(left, rect.height / 2 - 8, cap, 16))
        self._key.move(left + cap / 2, rect.height / 2 + 3.5)
        self._label.move(left + room + extent / 2, self._baseline)


class Page:
    """All the panels and buttons. `run` carries out a named command, and `without` names those that get no button."""

    def __init__(
        self,
        base: ShowBase,
        colors: Theme | None,
        stage: Stage,
        selection: Selection,
        icons: Icons,
        run: Callable[[str], object],
        without: Collection[str],
    ) -> None:
        self.size, self.gamepad = tuple(base.win.size), False
        self.layout = layout = Layout.of(*self.size)
        self.canvas = canvas = Canvas(base, layout.scale, colors)
        self.bar = [name for name in BAR if name not in without]
        self.buttons: dict[str, CommandButton] = {}
        self._selection, self._run, self._button_state = selection, run, object()
        Button(canvas, canvas.root, layout.page, color=None)  # No click gets through to the game.
        Box(canvas, canvas.root, layout.page._replace(height=layout.stage.y), theme.PAGE)
        below = max(layout.stage.bottom, layout.stats.bottom)
        Box(canvas, canvas.root, Rect(0, below, layout.page.width, layout.page.height - below), theme.PAGE)
        self.viewport = Viewport(canvas, layout.stage, stage)
        self._make_header("looks" not in without)
        self.markers = Markers(canvas, layout.stage, selection.pick, selection.text)
        Box(canvas, canvas.root, layout.stats, theme.PANEL)
        self.stats = StatsPanel(canvas, layout.stats, 2 if layout.portrait else 1, selection.explain)
        self.looks = LooksPanel(canvas, layout.stats, 2 if layout.portrait else 1, selection)
        self.tray = Tray(canvas, layout.tray, selection, icons, partial(run, "fit"))
        self._make_bar()
        self.toast = Toast(canvas, layout.stage, layout.tray.y + 30)
        self.menu = Menu(canvas, layout.page)
        canvas.root.stash()

    def show(self) -> None:
        self.viewport.open()
        self.canvas.root.unstash()

    def hide(self) -> None:
        self.menu.close()
        self.toast.update(1e9)
        self.canvas.drag = None
        self.viewport.close()
        self.canvas.root.stash()

    def refresh(self, tabs: Sequence[str], gamepad: bool) -> None:
        """Redraw all but the tray and the markers. `tabs` are those that have a build."""
        selection, editor, looks = self._selection, self._selection.editor, self._selection.option is not None
        self.gamepad = gamepad
        self.title.set(selection.title)
        listed = looks or ("looks" in self.buttons and not selection.stats)  # a pack may have no stats at all
        show(self.stats.node, not listed)
        show(self.looks.node, listed)
        self.looks.refresh() if listed else self.stats.refresh(selection)
        if self._button_state != (state := (tabs, gamepad, editor.tab, looks, len(editor.builds) > 1, editor.can_undo)):
            self._button_state = state
            self._label_buttons(*state)

    def _label_buttons(
        self, tabs: Sequence[str], gamepad: bool, tab: str, looks: bool, several: bool, can_undo: bool
    ) -> None:
        text = self._selection.text
        titles = {name: text(title) for name, title in (BAR | {"close": "Done", "looks": "Looks"}).items()}
        titles |= {name: text.title(name).upper() for name in KINDS} | {"previous_build": "‹", "next_build": "›"}
        shown = dict.fromkeys(KINDS, len(tabs) > 1) | {"previous_build": several, "next_build": several}
        for name, each in self.buttons.items():
            color = theme.MUTED if name in KINDS else theme.FAINT if name == "undo" and not can_undo else theme.TEXT
            each.set(titles[name], _KEY_CAPS[gamepad].get(name, ""), color, name == tab or (name == "looks" and looks))
            show(each.button.node, shown.get(name, True))
        for label, hints in zip(self._hints, _HINTS[gamepad], strict=False):
            label.set("    ".join(map(text, hints)), theme.FAINT)

    def _button(self, name: str, rect: Rect, size: float = 14) -> None:
        self.buttons[name] = CommandButton(self.canvas, rect, partial(self._run, name), size)

    def _make_header(self, looks: bool) -> None:
        header, title = self.layout.header, self.layout.title
        for index, name in enumerate(KINDS):
            self._button(name, Rect(MARGIN + 102 * index, 8, 98, 28), 13)
        if looks:
            self._button("looks", Rect(header.right - MARGIN - 196, 8, 96, 28))
        self._button("close", Rect(header.right - MARGIN - 96, 8, 96, 28))
        self._button("previous_build", Rect(title.x, title.y + 2, 46, 28), 19)
        self._button("next_build", Rect(title.right - 46, title.y + 2, 46, 28), 19)
        at = (title.x + title.width / 2, title.y + 23)
        self.title = Label(self.canvas, self.canvas.root, at, 20, bold=True, align=CENTRE, width=title.width - 100)

    def _make_bar(self) -> None:
        area, room = self.layout.actions, 0.0
        if self.layout.portrait:
            top, bottom = area.cells(1, 2)
            cells = top.cells(3) + bottom.cells(4)
        else:
            cells = area._replace(width=min(area.width, max(756, area.width * 0.66))).cells(len(BAR))
            room = area.right - (cells[len(self.bar) - 1].right if self.bar else area.x)
        places = [(area.right, area.y + 12 + 14 * row) for row in range(2 if room > 175 else 0)]
        self._hints = [Label(self.canvas, self.canvas.root, at, 11.5, align=RIGHT, width=room - 4) for at in places]
        for name, cell in zip(self.bar, cells, strict=False):
            self._button(name, cell, 13.5)
