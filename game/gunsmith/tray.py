"""The parts for one slot, as a strip of cards. Only those in view exist, however many parts there are."""

from collections.abc import Callable, Sequence
from functools import partial

from panda3d.core import TransparencyAttrib

from attachment_runtime.studio import theme
from attachment_runtime.studio.icons import Icons
from attachment_runtime.studio.theme import Color
from attachment_runtime.studio.widgets import CENTRE, RIGHT, Box, Button, Canvas, Label, Point, Rect, show
from attachment_runtime.weapons import Candidate

from .selection import Selection

CARD_WIDTH, CARD_HEIGHT = 124, 88
ICON_WIDTH, ICON_HEIGHT = 112, 56
WORN_BEHIND, FROM_BEHIND = "Garment.Back", (150, 12)


class Card:
    def __init__(
        self, canvas: Canvas, rect: Rect, click: Callable[[], object], hover: Callable[[bool], object]
    ) -> None:
        self.button = Button(canvas, canvas.root, rect, click, theme.CARD, hover)
        node, width = self.button.node, rect.width
        self.icon = Box(canvas, node, Rect((width - ICON_WIDTH) / 2, 9, ICON_WIDTH, ICON_HEIGHT), theme.WHITE)
        self.icon.node.set_transparency(TransparencyAttrib.M_alpha)
        self._cross = Label(canvas, node, (width / 2, 47), 34, align=CENTRE)
        self.name = Label(canvas, node, (width / 2, 78), 12.5, bold=True, align=CENTRE, width=width - 6)
        self._badge = Label(canvas, node, (5, 13), 10.5, bold=True)
        self._edge = Box(canvas, node, Rect(0, rect.height - 3, width, 3), theme.ACCENT)

    def set(self, choice: Candidate, fitted: bool, focused: bool, icons: Icons) -> None:
        self.button.paint(theme.HOVER if focused else theme.CARD if choice.fits else theme.REFUSED)
        self.name.set(choice.part.title if choice.part else "None", theme.TEXT if choice.fits else theme.MUTED)
        self._cross.set("" if choice.part else "×", theme.MUTED)
        badge = "FITTED" if fitted and choice.part else "" if choice.fits else "REFUSED"
        self._badge.set(badge, theme.ACCENT if fitted else theme.BAD)
        self._edge.paint(theme.ACCENT if fitted else theme.TEXT if choice.fits else theme.BAD)
        show(self._edge.node, fitted or focused)
        texture = choice.part and icons.get(choice.part.id, FROM_BEHIND if WORN_BEHIND in choice.part.tags else None)
        show(self.icon.node, texture)
        if texture:
            self.icon.node.set_texture(texture)
            self.icon.node.set_alpha_scale(1 if choice.fits else 0.4)


class RailSlider:
    """Moves a part along its rail. Dragging previews; letting go commits."""

    def __init__(self, canvas: Canvas, rect: Rect, selection: Selection, commit: Callable[[], object]) -> None:
        self._selection = selection
        self.button = Button(canvas, canvas.root, rect, color=None)
        self.button.on_drag(self._drag, self._drag, commit)
        node, middle = self.button.node, rect.height / 2
        self._track = Rect(8, middle - 2, rect.width - 16, 4)
        Box(canvas, node, self._track, theme.HOVER)
        self._thumb = Box(canvas, node, self._track, theme.ACCENT)
        self._text = Label(canvas, node, (-2, middle + 4), 12, align=RIGHT)

    def refresh(self) -> None:
        show(self.button.node, rail := self._selection.rail)
        if rail:
            position = self._selection.position
            x = self._track.x + self._track.width * (position - rail[0]) / (rail[1] - rail[0])
            self._thumb.place(Rect(x - 5, self._track.y - 7, 10, 18))
            self._text.set(f"Rail {position * 1000:+.0f} mm".replace("-", "−"), theme.MUTED)

    def _drag(self, pointer: Point) -> None:
        if rail := self._selection.rail:
            share = (pointer[0] - self.button.rect.x - self._track.x) / self._track.width
            self._selection.slide(rail[0] + share * (rail[1] - rail[0]))


class Tray:
    def __init__(
        self, canvas: Canvas, area: Rect, selection: Selection, icons: Icons, commit: Callable[[], object]
    ) -> None:
        self._selection, self._icons, self._commit = selection, icons, commit
        self._first, self._path, self._focus = 0, "", -1
        root = canvas.root
        for index, arrow in enumerate("‹›"):
            step = partial(selection.step_slot, 2 * index - 1)
            Button(canvas, root, Rect(area.x + 28 * index, area.y + 2, 24, 24), step).label(arrow, 19)
        slider = Rect(area.right - min(180, area.width / 4), area.y, min(180, area.width / 4), 28)
        self.title = Label(canvas, root, (area.x + 62, area.y + 19), 15, bold=True, width=slider.x - area.x - 140)
        self.slider = RailSlider(canvas, slider, selection, commit)
        strip = Rect(area.x, area.y + 32, area.width, CARD_HEIGHT)
        cells = strip.cells(max(1, int((strip.width + 6) / (CARD_WIDTH - 6))))
        self.cards = [
            Card(canvas, cell, partial(self._click, index), partial(self._hover, index))
            for index, cell in enumerate(cells)
        ]
        self.pagers = [
            Button(canvas, root, Rect(x, strip.y + 18, 20, 36), partial(self._scroll, by * len(cells)), theme.ACCENT)
            for x, by in ((strip.x - 8, -1), (strip.right - 12, 1))
        ]
        for pager, arrow in zip(self.pagers, "‹›", strict=True):
            pager.label(arrow, 22, theme.ON_ACCENT)
        for button in (*self.pagers, *(card.button for card in self.cards)):
            button.on_wheel(self._scroll)
        rows = 2 if area.width < 700 else 1
        self.detail = Label(
            canvas, root, (area.x, strip.bottom + 26 - 5.5 * rows), 14 - rows / 2, width=area.width, rows=rows
        )
        self._hovered: int | None = None

    def refresh(self) -> None:
        selection = self._selection
        choices, count = selection.choices, len(self.cards)
        focus = selection.fitted if selection.focus is None else selection.focus
        if selection.path != self._path:
            self._first = 0
        if selection.path != self._path or (selection.focus is not None and focus != self._focus):
            self._first = min(max(self._first, focus - count + 1), focus)
        self._path, self._focus = selection.path, focus
        self._first = max(0, min(self._first, len(choices) - count))
        for index, card in enumerate(self.cards, self._first):
            show(card.button.node, index < len(choices))
            if index < len(choices):
                card.set(choices[index], index == selection.fitted, index == selection.focus, self._icons)
        self._icons.keep_waiting_for({choice.part.id for choice in choices[self._first :][:count] if choice.part})
        show(self.pagers[0].node, self._first > 0)
        show(self.pagers[1].node, self._first + count < len(choices))
        self.title.set("  ›  ".join(selection.trail).upper())
        self.slider.refresh()
        self.detail.set(*_detail(selection, choices))

    def _scroll(self, by: int) -> None:
        self._first = max(0, min(self._first + by, len(self._selection.choices) - len(self.cards)))
        self._selection.point_at(None if self._hovered is None else self._first + self._hovered)
        self.refresh()

    def _hover(self, index: int, over: bool) -> None:
        if over:
            self._hovered = index
            self._selection.point_at(self._first + index)
        elif self._hovered == index:
            self._hovered = None
            if self._selection.focus == self._first + index:  # Otherwise the keys have moved on.
                self._selection.point_at(None)

    def _click(self, index: int) -> None:
        self._selection.point_at(self._first + index)
        self._commit()


def _detail(selection: Selection, choices: Sequence[Candidate]) -> tuple[str, Color]:
    if selection.explanation:
        return selection.explanation, theme.TEXT
    if not choices:
        return "", theme.MUTED
    choice = selection.focused or choices[selection.fitted]
    if not choice.fits:
        return " ".join(problem.message for problem in choice.problems), theme.BAD
    text = choice.part.description if choice.part else "Nothing in this slot."
    if lost := selection.titles(choice.dropped):
        return f"{text} Also takes off: {', '.join(lost)}.", theme.ACCENT
    return text, theme.MUTED
