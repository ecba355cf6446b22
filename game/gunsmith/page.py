"""Every widget of the screen, laid out for one window size."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from attachment_runtime.studio import theme
from attachment_runtime.studio.icons import Icons
from attachment_runtime.studio.stage import Stage
from attachment_runtime.studio.viewport import Viewport
from attachment_runtime.studio.widgets import CENTRE, RIGHT, Box, Button, Canvas, Label, Rect, show

from .layout import MARGIN, Layout
from .markers import Markers
from .popups import Menu, Toast
from .selection import Selection
from .stats_panel import StatsPanel
from .tray import Tray

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

TABS = ("weapon", "wardrobe")
# The bottom bar: each command's name, and the key that is shown beside it.
BAR = {"undo": "Z", "randomise": "R", "optimise": "O", "save": "F5", "load": "F9", "copy": "C", "paste": "V"}
HINT = ("Drag or WASD: turn    Wheel: zoom", "Arrows, Enter: choose    [ ]: slide")


class Page:
    def __init__(
        self, base: ShowBase, stage: Stage, selection: Selection, icons: Icons, run: Callable[[str], object]
    ) -> None:
        """`run` carries out a named command."""
        self.size = tuple(base.win.size)
        self.layout = layout = Layout.of(*self.size)
        self.canvas = canvas = Canvas(base, layout.scale)
        self.buttons: dict[str, Button] = {}
        self._labels: dict[str, Label] = {}
        self._run = run
        Button(canvas, canvas.root, layout.page, color=None)  # No click gets through to the game.
        Box(canvas, canvas.root, layout.page._replace(height=layout.stage.y), theme.PAGE)
        below = max(layout.stage.bottom, layout.stats.bottom)
        Box(canvas, canvas.root, Rect(0, below, layout.page.width, layout.page.height - below), theme.PAGE)
        self.viewport = Viewport(canvas, layout.stage, stage)
        self.buttons["stage"] = self.viewport.button
        self._make_header()
        self.markers = Markers(canvas, layout.stage, selection.open)
        self.stats = StatsPanel(canvas, layout.stats, 2 if layout.portrait else 1, selection.explain)
        self.tray = Tray(canvas, layout.tray, selection, icons, partial(run, "fit"))
        self._make_bar()
        self.toast = Toast(canvas, layout.stage, layout.tray.y + 30)
        self.menu = Menu(canvas, layout.page)

    def show(self) -> None:
        self.viewport.open()
        self.canvas.root.unstash()

    def hide(self) -> None:
        self.menu.close()
        self.toast.update(1e9)
        self.canvas.drag = None
        self.viewport.close()
        self.canvas.root.stash()

    def set_header(self, tab: str, title: str, several_weapons: bool, can_undo: bool) -> None:
        for name in TABS:
            self.buttons[name].paint(theme.ACCENT if name == tab else theme.BUTTON)
            self._labels[name].set(name.upper(), theme.ON_ACCENT if name == tab else theme.MUTED)
        for name in ("previous_weapon", "next_weapon"):
            show(self.buttons[name].node, several_weapons)
        self._labels["undo"].set("Undo", theme.TEXT if can_undo else theme.FAINT)
        self.title.set(title)

    def _button(self, name: str, rect: Rect, text: str, key: str = "", size: float = 14) -> None:
        button = self.buttons[name] = Button(self.canvas, self.canvas.root, rect, partial(self._run, name))
        label = self._labels[name] = button.label(text, size)
        if key:
            baseline, cap = rect.height / 2 + 4.5, 10 + 5.5 * len(key)
            left = (rect.width - label.extent - cap - 6) / 2
            Box(self.canvas, button.node, Rect(left, rect.height / 2 - 8, cap, 16), theme.PAGE)
            Label(self.canvas, button.node, (left + cap / 2, baseline - 1), 10.5, bold=True, align=CENTRE).set(
                key, theme.MUTED
            )
            label.move(left + cap + 6 + label.extent / 2, baseline)

    def _make_header(self) -> None:
        header, title = self.layout.header, self.layout.title
        for index, name in enumerate(TABS):
            self._button(name, Rect(MARGIN + 102 * index, 8, 98, 28), name.upper(), size=13)
        self._button("close", Rect(header.right - MARGIN - 92, 8, 92, 28), "Done", "Esc")
        self._button("previous_weapon", Rect(title.x, title.y + 2, 44, 28), "‹", "Q", 19)
        self._button("next_weapon", Rect(title.right - 44, title.y + 2, 44, 28), "›", "E", 19)
        at = (title.x + title.width / 2, title.y + 23)
        self.title = Label(self.canvas, self.canvas.root, at, 20, bold=True, align=CENTRE, width=title.width - 100)

    def _make_bar(self) -> None:
        area = self.layout.actions
        if self.layout.portrait:
            top, bottom = area.cells(1, 2)
            cells = top.cells(3) + bottom.cells(4)
        else:
            cells = area._replace(width=min(area.width, max(756, area.width * 0.66))).cells(len(BAR))
            for row, text in enumerate(HINT if area.right - cells[-1].right > 175 else ()):
                at = (area.right, area.y + 12 + 14 * row)
                Label(self.canvas, self.canvas.root, at, 11.5, align=RIGHT).set(text, theme.FAINT)
        for (name, key), cell in zip(BAR.items(), cells, strict=True):
            self._button(name, cell, {"copy": "Copy code", "paste": "Paste code"}.get(name, name.title()), key, 13.5)
