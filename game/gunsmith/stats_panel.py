"""The stats as bars, with what a choice would gain in green and lose in red."""

from collections.abc import Callable

from attachment_runtime import Catalog
from attachment_runtime.studio import theme
from attachment_runtime.studio.widgets import RIGHT, Box, Button, Canvas, Label, Rect, show

from .layout import MARGIN, STAT_ROW
from .selection import Selection
from .stat_scale import improves, number, stat_ranges, stat_title, with_unit


class StatRow:
    def __init__(self, canvas: Canvas, rect: Rect, explain: Callable[[str | None], None]) -> None:
        self.stat = ""
        self.button = Button(
            canvas, canvas.root, rect, color=None, on_hover=lambda over: explain(self.stat if over else None)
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

    def set(self, stat: str, now: float, then: float, root: str, rules: Catalog) -> None:
        self.stat = stat
        self._gauge.show()
        changed = number(now) != number(then)
        color = theme.TEXT if not changed else theme.GOOD if improves(stat, then - now, rules) else theme.BAD
        self._name.set(stat_title(stat), theme.MUTED)
        self.value.set(with_unit(stat, then, rules), color)
        self.change.set(number(then - now, "+") if changed else "", color)
        self.change.move(self._track.width - self.value.extent - 12, 14)
        scale = stat_ranges(root, rules)[stat]
        low, high = sorted(scale.share(value) * self._track.width for value in (now, then))
        self._bar.place(self._track._replace(width=low))
        self._difference.place(self._track._replace(x=low, width=max(high - low, 2)))
        self._difference.paint(color)
        show(self._difference.node, changed)

    def note(self, name: str, text: str) -> None:
        self.stat = ""
        self._gauge.hide()
        self._name.set(name, theme.FAINT)
        self.value.set(text, theme.FAINT)
        self.change.set("")


class StatsPanel:
    def __init__(self, canvas: Canvas, area: Rect, columns: int, explain: Callable[[str | None], None]) -> None:
        Box(canvas, canvas.root, area, theme.PANEL)
        inner = area.inset(MARGIN + 2, 8)
        rows = min(10, int(inner.height / STAT_ROW + 0.01))
        cells = inner._replace(height=min(inner.height, rows * STAT_ROW * 1.5)).cells(columns, rows, 0)
        gutter = 8 * (columns - 1)
        self.rows = [
            StatRow(canvas, cell._replace(x=cell.x + gutter * (index % columns), width=cell.width - gutter), explain)
            for index, cell in enumerate(cells)
        ]

    def refresh(self, selection: Selection) -> None:
        """Rows that no stat needs list the fitted parts."""
        stats, notes, then = iter(selection.stats.items()), selection.inventory, selection.shown_stats
        for row in self.rows:
            if stat := next(stats, None):
                row.set(*stat, then.get(stat[0], 0), selection.build.root, selection.bench.catalog)
            else:
                row.note(*next(notes, ("", "")))
