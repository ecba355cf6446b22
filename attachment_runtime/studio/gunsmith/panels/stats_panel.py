"""The stats as bars, with what a choice would gain in green and lose in red."""

from collections.abc import Callable

from ....rig.nodes import Node
from ... import theme
from ...widgets import RIGHT, Box, Button, Canvas, Label, Rect, show
from ..editing.selection import Selection
from ..editing.stats import improves, number, stat_ranges, with_unit
from .layout import MARGIN, STAT_ROW


class StatRow:
    """One stat's name, value and bar. Hovering over it calls `explain`."""

    def __init__(self, canvas: Canvas, parent: Node, rect: Rect, explain: Callable[[str | None], None]) -> None:
        self.stat = ""
        self.button = Button(
            canvas, parent, rect, color=None, on_hover=lambda over: explain(self.stat if over else None)
        )
        node = self.button.node
        self._track = Rect(0, 19, rect.width, 4)
        self._gauge = node.attach_new_node("gauge")
        Box(canvas, self._gauge, self._track, theme.CARD)
        self._bar = Box(canvas, self._gauge, self._track, theme.TEXT)
        self._difference = Box(canvas, self._gauge, self._track, theme.GOOD)
        self._name = Label(canvas, node, (0, 14), 13, width=rect.width * 0.46)
        self.value = Label(canvas, node, (rect.width, 14), 13, bold=True, align=RIGHT, width=rect.width * 0.5)
        self.change = Label(canvas, node, (0, 14), 12.5, bold=True, align=RIGHT)

    def set(self, stat: str, selection: Selection) -> None:
        self.stat, rules = stat, selection.rules
        now, then = selection.stats[stat], selection.previewed_stats.get(stat, 0)
        self._gauge.show()
        changed = number(now) != number(then)
        color = theme.TEXT if not changed else theme.GOOD if improves(stat, then - now, rules) else theme.BAD
        self._name.width = self._track.width * 0.46
        self._name.set(selection.text.title(stat), theme.MUTED)
        self.value.set(with_unit(stat, then, rules), color)
        self.change.set(number(then - now, "+") if changed else "", color)
        self.change.move(self._track.width - self.value.extent - 12, 14)
        scale = stat_ranges(selection.build.root, rules)[stat]
        low, high = sorted(scale.share(value) * self._track.width for value in (now, then))
        self._bar.place(self._track._replace(width=low))
        self._difference.place(self._track._replace(x=low, width=max(high - low, 2)))
        self._difference.paint(color)
        show(self._difference.node, changed)

    def note(self, name: str, text: str) -> None:
        """Show faint text in place of a stat."""
        self.stat = ""
        self._gauge.hide()
        self._name.width = self._track.width * (0.46 if text else 1)
        self._name.set(name, theme.FAINT)
        self.value.set(text, theme.FAINT)
        self.change.set("")


class StatsPanel:
    """As many rows of stats as fit in an area."""

    def __init__(self, canvas: Canvas, area: Rect, columns: int, explain: Callable[[str | None], None]) -> None:
        self.node: Node = canvas.root.attach_new_node("stats")
        inner = area.inset(MARGIN + 2, 8)
        rows = min(10, int(inner.height / STAT_ROW + 0.01))
        cells = inner._replace(height=min(inner.height, rows * STAT_ROW * 1.5)).cells(columns, rows, 0)
        gutter = 8 * (columns - 1)
        self.rows = [
            StatRow(
                canvas,
                self.node,
                cell._replace(x=cell.x + gutter * (index % columns), width=cell.width - gutter),
                explain,
            )
            for index, cell in enumerate(cells)
        ]

    def refresh(self, selection: Selection) -> None:
        """Rows that no stat needs list the fitted parts."""
        stats, notes = iter(selection.stats), selection.effects
        for row in self.rows:
            if stat := next(stats, None):
                row.set(stat, selection)
            else:
                row.note(*next(notes, ("", "")))
