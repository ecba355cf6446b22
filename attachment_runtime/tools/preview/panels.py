"""The preview's panels: fragments and stats on the left, animations on the right, the scrubber and keys below."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...content.stats import StatChange
from ...studio import theme
from ...studio.gunsmith.panels.layout import first_visible
from ...studio.theme import ACCENT, MUTED, PANEL, Color
from ...studio.widgets import RIGHT, Box, Button, Canvas, Label, Rect
from ..terminal import describe_change
from .nudges import OffsetKey, SocketFragment
from .player import ClipPlayer
from .session import PreviewSession, TreeRow

TEXT, LINE, PAD = 15, 21, 12
_FRAGMENTS, _ANIMATIONS, _SCRUBBER = 320, 220, 34
_FAULT = theme.rgb("8f2a2a")
_ERROR_LINES = 5
_KEYS = (
    "Drag: orbit · Right drag: pan · Wheel: zoom · F: frame · K: sockets · B: skeleton · J: joint names · Esc: quit",
    "Tab: select · G, R, S: move, rotate, scale · Arrows, PgUp, PgDn: nudge (Shift ×10)"
    " · Ctrl+S: save · Backspace: revert",
)
_OFFSETS: tuple[OffsetKey, ...] = ("pos", "hpr", "scale")


class Panels:
    """The preview's side panels and bottom bar. All are drawn again after each change; only the scrubber moves."""

    def __init__(self, canvas: Canvas, session: PreviewSession, player: ClipPlayer) -> None:
        self._canvas, self._session, self._player = canvas, session, player
        self.changed = True
        """Whether they need to be drawn again."""
        self._scrolls = {name: _Scroll() for name in ("fragments", "stats", "animations")}
        self._stats_top = 0
        self.view = (0, 0, 1, 1)
        """Left, top, right and bottom of what the panels leave free."""
        self.track = (0, 0, 0, 0)
        """Left, top, right and bottom of the scrubber's track."""

    def draw(self, width: int, height: int, mode: OffsetKey, notice: str) -> None:
        self._canvas.clear()
        self.changed = False
        left = min(_FRAGMENTS, width // 3)
        right = width - (min(_ANIMATIONS, width // 4) if self._player.clips else 0)
        top = height - PAD // 2
        for line in reversed(_KEYS):
            keys = self._write(line, 0, 0, MUTED, right - left - 2 * PAD, rows=4)
            top -= keys.rows * (LINE - 3)
            keys.move(left + PAD, top + TEXT - 2)
        bottom = max(1, top - PAD // 2 - (_SCRUBBER if self._player.clips else 0))
        self.view = left, 0, right, bottom
        self._background(Rect(left, bottom, right - left, height - bottom), PANEL)
        self._left_panel(left, height, mode)
        self.track = (0, 0, 0, 0)
        if self._player.clips:
            self._animations(right, width - right, height)
            self._scrubber(left, right, bottom)
        self._messages(left, right - left, bottom, notice)

    def scroll(self, x: float, y: float, notches: int) -> None:
        name = "animations" if x >= self.view[2] else "stats" if y > self._stats_top else "fragments"
        self._scrolls[name].first += 3 * notches
        self.changed = True

    def move_scrubber(self) -> None:
        left, top, right, _ = self.track
        if right > left:
            frame, last = self._player.frame, self._player.last_frame
            self._knob.place(Rect(left - 3 + (right - left) * min(1.0, frame / (last or 1)), top + 8, 6, 18))
            self._counter.set(f"{int(frame)} / {last}", MUTED)

    def _write(self, text: str, x: float, y: float, ink: Color, width: float = 1e6, **options: Any) -> Label:
        """Add a label whose top is at `y`."""
        return Label(self._canvas, self._canvas.root, (x, y + TEXT), TEXT, width=width, **options).set(text, ink)

    def _background(self, rect: Rect, color: Color) -> None:
        Box(self._canvas, self._canvas.root, rect, color).node.reparent_to(self._canvas.root, sort=-1)

    def _row(self, x: int, y: int, width: int, chosen: bool, command: Callable[[], object]) -> None:
        row = Button(self._canvas, self._canvas.root, Rect(x, y, width, LINE), command, theme.CARD if chosen else PANEL)
        row.on_wheel(lambda notches: self.scroll(x, y, notches))

    def _heading(self, title: str, x: int, y: int, width: int, lines: range, count: int) -> None:
        self._write(title.upper(), x + PAD, y, MUTED, width - 2 * PAD)
        if len(lines) < count:
            shown = f"{lines.start + 1}-{lines.stop} of {count}"
            self._write(shown, x + width - PAD, y, MUTED, align=RIGHT)

    def _left_panel(self, width: int, height: int, mode: OffsetKey) -> None:
        session, write = self._session, self._write
        self._background(Rect(0, 0, width, height), PANEL)
        facts, entries = list(session.facts()), session.entries
        room = (height - 2 * PAD) // LINE - 8  # all but the headings and the offset
        stats_room = min(len(facts), max(room // 2, room - len(entries)))
        lines = self._scrolls["fragments"].lines(len(entries), room - stats_room, session.selected)
        self._heading("Fragments", 0, y := PAD, width, lines, len(entries))
        for number in lines:
            entry, y = entries[number], y + LINE
            self._row(0, y, width, number == session.selected, partial(self._select, number))
            nudged = entry.key in session.nudges and session.nudges[entry.key].changes
            x = PAD + 12 * min(entry.depth, 10)
            ink = ACCENT if nudged else MUTED if entry.fragment and not entry.movable else theme.TEXT
            write(_describe(entry) + (" •" if nudged else ""), x, y, ink, width - x - PAD)
        write("OFFSET", PAD, y := y + LINE * 3 // 2, MUTED)
        if nudge := session.nudge_of(session.entry):
            for row, key in enumerate(_OFFSETS, 1):
                write(key, PAD, y + row * LINE, ink := ACCENT if key == mode else theme.TEXT)
                for axis, amount in enumerate(nudge.value(key)):
                    right = width - PAD - (2 - axis) * (width - 70) // 3
                    write(f"{amount:.6g}", right, y + row * LINE, ink, align=RIGHT)
        else:
            write("Select a fragment or a socket.", PAD, y + LINE, MUTED, width - 2 * PAD)
        self._stats_top = y = y + LINE * 9 // 2
        lines = self._scrolls["stats"].lines(len(facts), stats_room)
        self._heading("Stats" if facts else "", 0, y, width, lines, len(facts))
        for name, value in (facts[number] for number in lines):
            write(name, PAD, y := y + LINE, theme.TEXT if value else ACCENT, width * 0.6 if value else width - 2 * PAD)
            write(value, width - PAD, y, theme.TEXT, width * 0.3, align=RIGHT)

    def _animations(self, x: int, width: int, height: int) -> None:
        self._background(Rect(x, 0, width, height), PANEL)
        names = [None, *self._player.clips]
        room = (height - 2 * PAD) // LINE - 1
        lines = self._scrolls["animations"].lines(len(names), room, names.index(self._player.name))
        self._heading("Animation  [  ]", x, y := PAD, width, lines, len(names))
        for name in (names[number] for number in lines):
            self._row(x, y := y + LINE, width, name == self._player.name, partial(self._choose, name))
            self._write(name or "Rest pose", x + PAD, y, theme.TEXT if name else MUTED, width - 2 * PAD)

    def _scrubber(self, left: int, right: int, top: int) -> None:
        play = Button(self._canvas, self._canvas.root, Rect(left + PAD, top + 6, 110, LINE + 2), self.toggle_playing)
        play.label("Space: pause" if self._player.playing else "Space: play")
        start, end = left + 140, max(left + 141, right - 90)
        self.track = start, top, end, top + _SCRUBBER
        Box(self._canvas, self._canvas.root, Rect(start, top + 15, end - start, 4), theme.CARD)
        self._knob = Box(self._canvas, self._canvas.root, Rect(start, top, 0, 0), ACCENT)
        self._counter = self._write("", end + PAD, top + 7, MUTED)

    def _messages(self, x: int, width: int, bottom: int, notice: str) -> None:
        self._write(notice, x + PAD, bottom - LINE - 6, theme.TEXT, width - 2 * PAD)
        if error := self._session.error:
            lines = [str(problem) for problem in error.problems[:_ERROR_LINES]]
            y = PAD // 2
            for line in (*lines, "This is the last good view. Save again to refresh it."):
                y += self._write(line, x + PAD, y, theme.TEXT, width - 2 * PAD, rows=6).rows * (LINE - 3)
            self._background(Rect(x, 0, width, y + PAD), _FAULT)

    def toggle_playing(self) -> None:
        self._player.playing = not self._player.playing
        self.changed = True

    def _select(self, number: int) -> None:
        self._session.selected = number
        self.changed = True

    def _choose(self, name: str | None) -> None:
        self._player.choose(name)
        self.changed = True


class _Scroll:
    """Which lines of a list are in view."""

    def __init__(self) -> None:
        self.first = 0
        self._followed: int | None = None

    def lines(self, count: int, room: int, selected: int | None = None) -> range:
        """The lines to show, of `count`, when there is room for `room`. A new selection is scrolled into view."""
        room = max(room, 1)
        self.first = first_visible(self.first, None if selected == self._followed else selected, room, count)
        self._followed = selected
        return range(self.first, min(count, self.first + room))


def _describe(entry: TreeRow) -> str:
    fragment, shown = entry.fragment, entry.shown
    if fragment is None:
        return f"{shown.path.rpartition('/')[2]}: {shown.definition.id}" if shown.path else shown.definition.id
    if isinstance(fragment, StatChange):
        return f"stat  {fragment.stat} {describe_change(fragment)}"
    socket = getattr(fragment, "socket", None)
    if isinstance(fragment, SocketFragment):
        return f"socket  {fragment.name}" + (f" on {socket}" if socket else "")
    name = fragment.tag or next((ref.name for ref in fragment.soft_refs()), "")
    return f"{fragment.type_name or 'model'}  {name}" + (f" on {socket}" if socket else "")
