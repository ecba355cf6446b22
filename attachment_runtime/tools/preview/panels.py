"""The preview's panels: fragments and stats on the left, animations on the right, the scrubber and keys below."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...content.stats import StatChange
from ...rig.nodes import Node
from ..terminal import describe_change
from .nudges import Key
from .player import Player
from .session import Entry, Session
from .widgets import ACCENT, DIM, FAULT, INK, LINE, PAD, PANEL, RAISED, TEXT, Pen, Scroll, box

_LEFT, _RIGHT, _SCRUBBER = 320, 220, 34
_ERROR_LINES = 5
_KEYS = (
    "Drag: orbit · Right drag: pan · Wheel: zoom · F: frame · K: sockets · B: skeleton · J: joint names · Esc: quit",
    "Tab: select · G, R, S: move, rotate, scale · Arrows, PgUp, PgDn: nudge (Shift ×10)"
    " · Ctrl+S: save · Backspace: revert",
)
_OFFSETS: tuple[Key, ...] = ("pos", "hpr", "scale")


class Panels:
    """Drawn afresh after each change. Only the scrubber moves in between."""

    def __init__(self, screen: Node, pen: Pen, session: Session, player: Player, changed: Callable[[], None]) -> None:
        self._pen, self._session, self._player, self._changed = pen, session, player, changed
        self._root = screen.attach_new_node("panels")
        self._moving = screen.attach_new_node("scrubber")
        self._boxes: list[Any] = []
        self._scrolls = {name: Scroll() for name in ("fragments", "stats", "animations")}
        self._stats_top = 0
        self._knob: Any = None
        self.view = (0, 0, 1, 1)
        """Left, top, right and bottom of what the panels leave free."""
        self.track = (0, 0, 0, 0)
        """The same for the scrubber."""

    def draw(self, width: int, height: int, mode: Key, notice: str) -> None:
        while self._boxes:
            self._boxes.pop().destroy()
        self._root.children.detach()
        left = min(_LEFT, width // 3)
        right = width - (min(_RIGHT, width // 4) if self._player.clips else 0)
        keys = self._pen.write(self._root, _KEYS, 0, 0, DIM, right - left - 2 * PAD, wrap=True)
        keys_height = round(keys.node().get_height() * TEXT) + PAD
        bottom = max(1, height - keys_height - (_SCRUBBER if self._player.clips else 0))
        self.view = left, 0, right, bottom
        self._box(left, bottom, right - left, height - bottom, PANEL)
        keys.reparent_to(self._root)
        keys.set_pos(left + PAD, 0, keys_height - height - TEXT - 2)
        self._left_panel(left, height, mode)
        self.track = (0, 0, 0, 0)
        if self._player.clips:
            self._animations(right, width - right, height)
            self._scrubber(left, right, bottom)
        self._messages(left, right - left, bottom, notice)

    def scroll(self, x: float, y: float, lines: int) -> None:
        name = "animations" if x >= self.view[2] else "stats" if y > self._stats_top else "fragments"
        self._scrolls[name].first += lines

    def move_scrubber(self) -> None:
        self._moving.children.detach()
        left, top, right, _ = self.track
        if right > left:
            frame, last = self._player.frame, self._player.last_frame
            self._knob.set_x(round((right - left) * min(1.0, frame / (last or 1))))
            self._pen.write(self._moving, f"{int(frame)} / {last}", right + PAD, top + 7, DIM)

    def _box(self, *place: Any) -> Any:
        self._boxes.append(box(self._root, *place))
        return self._boxes[-1]

    def _heading(self, title: str, x: int, y: int, width: int, lines: range, count: int) -> None:
        self._pen.write(self._root, title.upper(), x + PAD, y, DIM, width - 2 * PAD)
        if len(lines) < count:
            shown = f"{lines.start + 1}-{lines.stop} of {count}"
            self._pen.write(self._root, shown, x + width - PAD, y, DIM, right=True)

    def _left_panel(self, width: int, height: int, mode: Key) -> None:
        session, write = self._session, partial(self._pen.write, self._root)
        self._box(0, 0, width, height, PANEL)
        facts, entries = list(session.facts()), session.entries
        room = (height - 2 * PAD) // LINE - 8  # all but the headings and the offset
        stats_room = min(len(facts), max(room // 2, room - len(entries)))
        lines = self._scrolls["fragments"].lines(len(entries), room - stats_room, session.selected)
        self._heading("Fragments", 0, y := PAD, width, lines, len(entries))
        for number in lines:
            entry, y = entries[number], y + LINE
            self._box(0, y, width, LINE, RAISED if number == session.selected else PANEL, partial(self._select, number))
            nudged = entry.key in session.nudges and session.nudges[entry.key].changes
            x, ink = (
                PAD + 12 * min(entry.depth, 10),
                ACCENT if nudged else DIM if entry.fragment and not entry.movable else INK,
            )
            write(_describe(entry) + (" •" if nudged else ""), x, y, ink, width - x - PAD)
        write("OFFSET", PAD, y := y + LINE * 3 // 2, DIM)
        if nudge := session.nudge_of(session.entry):
            for row, key in enumerate(_OFFSETS, 1):
                write(key, PAD, y + row * LINE, ink := ACCENT if key == mode else INK)
                for axis, amount in enumerate(nudge.value(key)):
                    write(
                        f"{amount:.6g}", width - PAD - (2 - axis) * (width - 70) // 3, y + row * LINE, ink, right=True
                    )
        else:
            write("Select a fragment that has an offset.", PAD, y + LINE, DIM, width - 2 * PAD)
        self._stats_top = y = y + LINE * 9 // 2
        lines = self._scrolls["stats"].lines(len(facts), stats_room)
        self._heading("Stats" if facts else "", 0, y, width, lines, len(facts))
        for name, value in (facts[number] for number in lines):
            write(name, PAD, y := y + LINE, INK if value else ACCENT, width * 0.6 if value else width - 2 * PAD)
            write(value, width - PAD, y, INK, width * 0.3, right=True)

    def _animations(self, x: int, width: int, height: int) -> None:
        self._box(x, 0, width, height, PANEL)
        names = [None, *self._player.clips]
        lines = self._scrolls["animations"].lines(
            len(names), (height - 2 * PAD) // LINE - 1, names.index(self._player.name)
        )
        self._heading("Animation  [  ]", x, y := PAD, width, lines, len(names))
        for name in (names[number] for number in lines):
            fill = RAISED if name == self._player.name else PANEL
            self._box(x, y := y + LINE, width, LINE, fill, partial(self._choose, name))
            self._pen.write(self._root, name or "Rest pose", x + PAD, y, INK if name else DIM, width - 2 * PAD)

    def _scrubber(self, left: int, right: int, top: int) -> None:
        self._box(left + PAD, top + 6, 110, LINE + 2, RAISED, self.toggle_playing)
        self._pen.write(self._root, "Space: pause" if self._player.playing else "Space: play", left + 2 * PAD, top + 7)
        start, end = left + 140, max(left + 141, right - 90)
        self.track = start, top, end, top + _SCRUBBER
        self._box(start, top + 15, end - start, 4, RAISED)
        self._knob = self._box(start - 3, top + 8, 6, 18, ACCENT)

    def _messages(self, x: int, width: int, bottom: int, notice: str) -> None:
        self._pen.write(self._root, notice, x + PAD, bottom - LINE - 6, INK, width - 2 * PAD)
        if error := self._session.error:
            lines = [str(problem) for problem in error.problems[:_ERROR_LINES]]
            lines.append("This is the last good view. Save again to refresh it.")
            text = self._pen.write(self._root, lines, x + PAD, PAD // 2, INK, width - 2 * PAD, wrap=True)
            self._box(x, 0, width, text.node().get_height() * TEXT + 3 * PAD // 2, FAULT)
            text.reparent_to(self._root)

    def toggle_playing(self) -> None:
        self._player.playing = not self._player.playing
        self._changed()

    def _select(self, number: int) -> None:
        self._session.selected = number
        self._changed()

    def _choose(self, name: str | None) -> None:
        self._player.choose(name)
        self._changed()


def _describe(entry: Entry) -> str:
    fragment, shown = entry.fragment, entry.shown
    if fragment is None:
        return f"{shown.path.rpartition('/')[2]}: {shown.definition.id}" if shown.path else shown.definition.id
    if isinstance(fragment, StatChange):
        return f"stat  {fragment.stat} {describe_change(fragment)}"
    socket = getattr(fragment, "socket", None)
    name = fragment.tag or next((ref.name for ref in fragment.soft_refs()), "")
    return f"{fragment.type_name or 'model'}  {name}" + (f" on {socket}" if socket else "")
