"""The choices for one slot or look, as a strip of cards. Only those in view exist, however many there are."""

from collections.abc import Callable
from colorsys import hsv_to_rgb
from functools import partial

from panda3d.core import Texture, TransparencyAttrib

from ....builds.build import Build
from ....weapons.play import Item
from ... import theme
from ...icons import Icons
from ...theme import Color
from ...widgets import CENTRE, RIGHT, Box, Button, Canvas, Label, Point, Rect, show
from ..editing.body_regions import is_worn_behind
from ..editing.selection import Choice, LookChoice, Selection
from .layout import first_visible

CARD_WIDTH, CARD_HEIGHT = 124, 88
ICON_WIDTH, ICON_HEIGHT = 112, 56
FROM_BEHIND = (150, 12)


class Card:
    """One choice: its picture or swatch, its name, how many are spare, and whether it is fitted or refused."""

    def __init__(
        self, canvas: Canvas, rect: Rect, click: Callable[[], object], hover: Callable[[bool], object]
    ) -> None:
        self.button = Button(canvas, canvas.root, rect, click, theme.CARD, hover)
        node, width = self.button.node, rect.width
        self.icon = Box(canvas, node, Rect((width - ICON_WIDTH) / 2, 9, ICON_WIDTH, ICON_HEIGHT), theme.WHITE)
        self.icon.node.set_transparency(TransparencyAttrib.M_alpha)
        self._swatch = Box(canvas, node, Rect(12, 19, width - 24, rect.height - 34), theme.WHITE)
        self._sign = Label(canvas, node, (width / 2, 47), 30, align=CENTRE)
        self.name = Label(canvas, node, (width / 2, 78), 12.5, bold=True, align=CENTRE, width=width - 6)
        self._badge = Label(canvas, node, (5, 13), 10.5, bold=True, width=width - 30)
        self.count = Label(canvas, node, (width - 5, 13), 11, bold=True, align=RIGHT)
        self._edge = Box(canvas, node, Rect(0, rect.height - 3, width, 3), theme.ACCENT)

    def set(self, selection: Selection, index: int, icon: Texture | None) -> None:
        choice, text = selection.choices[index], selection.text
        fits, fitted, focused = not choice.problems, index == selection.fitted, index == selection.focus
        value = choice.value if isinstance(choice, LookChoice) else choice.part
        self.button.paint(theme.HOVER if focused else theme.CARD if fits else theme.REFUSED)
        name = choice.part.title if choice.part else "" if value else "Original" if selection.option else "None"
        self.name.set(text(name), theme.TEXT if fits else theme.MUTED)
        self._sign.set(f"{value:.0%}" if isinstance(value, float) else "" if value else "×", theme.MUTED)
        badge = "Fitted" if fitted and value and not selection.option else "" if fits else "Refused"
        self._badge.set(text(badge).upper(), theme.ACCENT if fitted else theme.BAD)
        spare = selection.spare[choice.part.id] if selection.spare and choice.part and not selection.option else 0
        self.count.set(f"×{spare}" if spare else "", theme.MUTED)
        self._edge.paint(theme.ACCENT if fitted else theme.TEXT if fits else theme.BAD)
        show(self._edge.node, fitted or focused)
        show(self._swatch.node, isinstance(value, tuple))
        if isinstance(value, tuple):
            self._swatch.paint(theme.displayed(value))
        show(self.icon.node, icon)
        if icon:
            self.icon.node.set_texture(icon)
            self.icon.node.set_alpha_scale(1 if fits else 0.4)


class Slider:
    """Moves a part along its rail, or sets a hue or a morph. Dragging previews; letting go commits."""

    def __init__(self, canvas: Canvas, rect: Rect, selection: Selection, commit: Callable[[], object]) -> None:
        self._selection = selection
        self.button = Button(canvas, canvas.root, rect, color=None)
        self.button.on_drag(self._drag, self._drag, commit)
        node, middle = self.button.node, rect.height / 2
        self._track = Rect(8, middle - 2, rect.width - 16, 4)
        Box(canvas, node, self._track, theme.HOVER)
        self._hues = node.attach_new_node("hues")
        for step, cell in enumerate(self._track.inset(0, -2).cells(24, gap=0)):
            Box(canvas, self._hues, cell, theme.displayed(hsv_to_rgb((step + 0.5) / 24, 0.9, 0.6)))
        self._thumb = Box(canvas, node, self._track, theme.ACCENT)
        self._text = Label(canvas, node, (-2, middle + 4), 12, align=RIGHT)

    def refresh(self) -> None:
        selection = self._selection
        show(self.button.node, ends := selection.slider)
        if ends:
            position, option = selection.position, selection.option
            share = min(1, max(0, (position - ends.low) / (ends.high - ends.low)))
            self._thumb.place(Rect(self._track.x + self._track.width * share - 5, self._track.y - 7, 10, 18))
            show(self._hues, hue := option and option.table == "colors")
            rail = selection.text("Rail {} mm", f"{position * 1000:+.0f}".replace("-", "−"))
            self._text.set(selection.text("Hue") if hue else f"{position:.0%}" if option else rail, theme.MUTED)

    def _drag(self, pointer: Point) -> None:
        if ends := self._selection.slider:
            share = (pointer[0] - self.button.rect.x - self._track.x) / self._track.width
            self._selection.slide(ends.low + share * (ends.high - ends.low))


class Tray:
    """The open slot's heading, its slider, its cards, and a line about the focused choice."""

    def __init__(
        self, canvas: Canvas, area: Rect, selection: Selection, icons: Icons, commit: Callable[[], object]
    ) -> None:
        self._selection, self._icons, self._commit = selection, icons, commit
        self._first, self._row = 0, ""
        self._focus: int | None = None
        root = canvas.root
        for index, arrow in enumerate("‹›"):
            step = partial(selection.step_row, 2 * index - 1)
            Button(canvas, root, Rect(area.x + 28 * index, area.y + 2, 24, 24), step).label(arrow, 19)
        slider = Rect(area.right - min(180, area.width / 4), area.y, min(180, area.width / 4), 28)
        self.title = Label(canvas, root, (area.x + 62, area.y + 19), 15, bold=True, width=slider.x - area.x - 140)
        self.slider = Slider(canvas, slider, selection, commit)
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
        opened = selection.row != self._row
        follow = opened or (selection.focus is not None and focus != self._focus)
        self._first = first_visible(0 if opened else self._first, focus if follow else None, count, len(choices))
        self._row, self._focus = selection.row, focus
        subjects = [_subject(selection, choice) for choice in choices[self._first :][:count]]
        view = FROM_BEHIND if selection.build.kind == "body" and is_worn_behind(selection.path) else None
        for index, card in enumerate(self.cards):
            show(card.button.node, index < len(subjects))
            if index < len(subjects):
                subject = subjects[index]
                card.set(selection, self._first + index, self._icons.get(subject, view) if subject else None)
        self._icons.keep_waiting_for(subjects)
        show(self.pagers[0].node, self._first > 0)
        show(self.pagers[1].node, self._first + count < len(choices))
        self.title.set("  ›  ".join(selection.breadcrumb).upper())
        self.slider.refresh()
        self.detail.set(*_detail(selection))

    def _scroll(self, by: int) -> None:
        self._first = first_visible(self._first + by, None, len(self.cards), len(self._selection.choices))
        self._selection.set_focus(None if self._hovered is None else self._first + self._hovered)
        self.refresh()

    def _hover(self, index: int, over: bool) -> None:
        if over:
            self._hovered = index
            self._selection.set_focus(self._first + index)
        elif self._hovered == index:
            self._hovered = None
            if self._selection.focus == self._first + index:  # Otherwise the keys have moved on.
                self._selection.set_focus(None)

    def _click(self, index: int) -> None:
        self._selection.set_focus(self._first + index)
        self._commit()


def _subject(selection: Selection, choice: Choice) -> str | Build | None:
    """What a card pictures: the part, or for a texture what it would cover."""
    if not (choice.part and selection.option):
        return choice.part.id if choice.part else None
    owner, build = selection.option.owner.id, selection.build
    bare = Item(owner).as_build(selection.rules) if selection.path else build.replace(looks={}, positions={})
    return bare.with_texture("", selection.option.name, choice.part.id)


def _detail(selection: Selection) -> tuple[str, Color]:
    """The line under the cards, and its colour."""
    choices, text = selection.choices, selection.text
    if selection.explanation:
        return selection.explanation, theme.TEXT
    if not (choice := selection.focused or (None if selection.fitted is None else choices[selection.fitted])):
        return "", theme.MUTED
    if choice.problems:
        return " ".join(text(problem.message) for problem in choice.problems), theme.BAD
    bare = "You have nothing for this slot." if len(choices) == 1 else "Nothing in this slot."
    about = text(choice.part.description if choice.part else "" if selection.option else bare)
    if lost := selection.titles(choice.dropped):
        return f"{about} {text('Also takes off: {}.', ', '.join(lost))}", theme.ACCENT
    return about, theme.MUTED
