"""Plays the gunsmith screen from outside: it reads what is drawn, and sends the events of keys and the mouse."""

from types import SimpleNamespace

import pytest
from panda3d.core import MouseButton, TextNode

from attachment_runtime.studio.gunsmith.panels.layout import Layout
from attachment_runtime.studio.gunsmith.panels.tray import CARD_HEIGHT
from tests.gunsmith.player import settle
from tests.support.offscreen import screenshot


def labels(node):
    """The texts directly on a button or a panel, empty ones too."""
    return [child.node().text for child in node.children if isinstance(child.node(), TextNode)]


def visible(node, pattern):
    """In the order in which they are drawn, which a search does not keep."""
    found = [each for each in node.find_all_matches(pattern) if not each.is_hidden()]
    return sorted(found, key=lambda each: each.parent.node().find_child(each.node()))


class Driver:
    def __init__(self, base, attachments, screen):
        self.base, self.attachments, self.screen = base, attachments, screen

    def send(self, *keys):
        """Presses keys, and lets no frame pass."""
        for key in keys:
            self.base.messenger.send(key)

    def press(self, *keys):
        """Presses keys, and after each waits for the screen to settle. With none it only waits."""
        for key in keys:
            self.send(key)
            settle(self.base, self.screen)
        settle(self.base, self.screen, frames=0 if keys else 2)

    def hover(self, button):
        self.base.messenger.send(button.node().get_enter_event(), [None])

    def click(self, button):
        self.base.messenger.send(button.node().get_click_event(MouseButton.one()), [None])

    def grab(self, button, share):
        """Holds the mouse down, a share of the way across a button."""
        x = self.middle(button, share)[0] / self.base.win.get_x_size() * 2 - 1
        event = SimpleNamespace(get_mouse=lambda: (x, 0))
        self.base.messenger.send(button.node().get_press_event(MouseButton.one()), [event])

    def open_slot(self, title):
        self._press_until("arrow_down", lambda: self.heading.endswith(title.upper()))

    def point_at(self, slot, part):
        """Opens a slot, and hovers over a card. Both go by their titles."""
        self.open_slot(slot)
        self._press_until("arrow_right", lambda: part in self.cards)
        self.hover(self.cards[part])

    def choose(self, title):
        """Clicks an item of the open menu, and lets no frame pass."""
        self._press_until("arrow_down", lambda: title in self.menu)
        self.click(self.menu[title])

    @property
    def canvas(self):
        return self.base.pixel2d.find("canvas")

    @property
    def layout(self):
        return Layout.of(*self.base.win.size)

    @property
    def texts(self):
        return {label.node().text for label in visible(self.canvas, "**/+TextNode")}

    @property
    def title(self):
        return labels(self.canvas)[0]

    @property
    def heading(self):
        """Above the cards."""
        return labels(self.canvas)[1]

    @property
    def detail(self):
        """Below the cards."""
        return labels(self.canvas)[2]

    @property
    def said(self):
        """The last message, however long ago."""
        return labels(self.canvas.find("toast"))[0]

    @property
    def buttons(self):
        """Those of the header and the bottom bar, by title."""
        return {labels(each)[0]: each for each in visible(self.canvas, "+PGButton") if len(labels(each)) == 2}

    @property
    def cards(self):
        cards = (each for each in visible(self.canvas, "+PGButton") if each.node().get_frame()[2] == -CARD_HEIGHT)
        return {labels(card)[1]: card for card in cards}

    @property
    def slider(self):
        """None while it is hidden."""
        return next((each for each in visible(self.canvas, "+PGButton") if each.find("hues")), None)

    @property
    def menu(self):
        return {labels(row)[0]: row for row in visible(self.canvas, "menu/*/+PGButton") if len(labels(row)) == 2}

    @property
    def stats(self):
        """The rows that have a bar, by title. Their labels are the title, the value and the change."""
        return {labels(row)[0]: row for row in visible(self.canvas, "stats/+PGButton") if visible(row, "gauge")}

    @property
    def changes(self):
        return {title: labels(row)[2] for title, row in self.stats.items() if labels(row)[2]}

    @property
    def looks(self):
        """Their labels are the owner, the name and the value."""
        return visible(self.canvas, "looks/+PGButton")

    @property
    def markers(self):
        """For each slot: its title, what is in it, and its dot."""
        buttons = list(self.canvas.find("markers").children)
        pairs = zip(buttons[::2], buttons[1::2], strict=True)
        return [(*labels(label), dot) for dot, label in pairs if not (dot.is_hidden() and label.is_hidden())]

    @property
    def stage(self):
        """The scene that holds the model."""
        tops = (component.owner.get_top() for component in self.attachments.components())
        return next((top for top in tops if top.find("**/turntable")), None)

    @property
    def camera(self):
        return self.stage and self.stage.find("+Camera")

    def middle(self, button, share=0.5):
        """In the window's pixels."""
        _, width, bottom, _ = button.node().get_frame()
        point = self.base.pixel2d.get_relative_point(button, (width * share, 0, bottom / 2))
        return round(point.x), round(-point.z)

    def pixels_in(self, rect, frames=1):
        x, y, right, bottom = (round(each * self.layout.scale) for each in (rect.x, rect.y, rect.right, rect.bottom))
        return screenshot(self.base, frames)[y:bottom, x:right]

    def _press_until(self, key, condition):
        for _ in range(60):
            self.base.task_mgr.step()
            if condition():
                return
            self.send(key)
        pytest.fail(f"{key} never led there. The screen shows {sorted(self.texts)}")
