"""What is written over the game: keys, the mode's texts, ammunition, a crosshair, names and notices."""

from collections.abc import Mapping, Sequence
from math import radians, tan
from typing import Any

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LPoint2, TextNode

from attachment_runtime.studio import theme
from attachment_runtime.studio.widgets import Box, Canvas, Label, Rect

from ..modes import Row, Screen
from ..rules.field import Point, clamp
from ..rules.shooter import Shooter
from .shapes import Color, Node, show

PANEL, FAINT = theme.rgb("12171f", 0.78), theme.rgb("ccd9e6")
MARGIN, PADDING, LINE, SMALL = 11, 10, 16, 13
CENTRE, RIGHT = TextNode.A_center, TextNode.A_right
SECONDS = {"notice": 3.0, "hit": 0.18, "hurt": 0.7}


class Hud:
    """Laid out in the pixels of a 960x540 window, and again whenever the window's size changes."""

    def __init__(self, base: ShowBase, keys: Sequence[Row]) -> None:
        self._base, self._keys = base, keys
        self._visible = self._wants_help = True
        self._signs: dict[object, Label] = {}
        self._left = dict.fromkeys(SECONDS, 0.0)
        self._lay_out()

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        show(self._canvas.root, visible)

    def toggle_help(self) -> None:
        self._wants_help = not self._wants_help

    def say(self, notice: str) -> None:
        self.notice.set(notice)
        self._left["notice"] = SECONDS["notice"]

    def mark_hit(self) -> None:
        self._left["hit"] = SECONDS["hit"]

    def mark_hurt(self, to_the_left: float) -> None:
        """Points to where a shot came from."""
        self._hurt.set_r(-to_the_left)
        self._left["hurt"] = SECONDS["hurt"]

    def update(self, dt: float, screen: Screen, spread: float | None, at_leisure: bool) -> None:
        """`spread` is the crosshair's width in degrees, or None for no crosshair."""
        if self._base.win and self._size != tuple(self._base.win.size):
            self._canvas.destroy()
            self._lay_out()
        for name, node in (("notice", self.notice.node), ("hit", self._hit), ("hurt", self._hurt)):
            self._left[name] -= dt
            show(node, self._left[name] > 0)
        show(self._crosshair, spread is not None and not screen.card)
        if spread is not None:
            share = tan(radians(spread / 2)) / tan(radians(self._base.camLens.get_min_fov() / 2))
            _spread_cross(self._crosshair, share * min(self._width, self._height) / 2)
        self.status.set(screen.status)
        keys = (self._keys if self._wants_help else [("F1", "Keys")]) if at_leisure and not screen.card else ()
        self._panel("corner", screen.corner, MARGIN, MARGIN, 226, 40)
        self._panel(
            "keys", keys, self._width - MARGIN - (width := 274 if self._wants_help else 76), MARGIN, width, width / 2.8
        )
        self._panel("card", screen.card, self._width / 2 - 235, self._height * 0.1, 470, 48, title=22)
        self._show_signs(screen.signs)

    def show_gear(self, shooter: Shooter) -> None:
        character, weapon = shooter.character, shooter.character.active
        self._weapon.set(weapon.definition.name if weapon and weapon.definition else "Empty hands")
        self._body.set(f"Armour {character.stats['armor']:g}  ·  {shooter.load:.1f} kg", FAINT)
        gameplay = weapon.gameplay if weapon and weapon.gameplay.capacity else None
        low = gameplay and (gameplay.magazine or 0) <= gameplay.capacity / 5
        self._rounds.set(f"{gameplay.magazine}" if gameplay else "", theme.BAD if low else theme.TEXT)
        state = "Reloading" if character.reloading else "R reloads" if low else gameplay.fire_mode if gameplay else ""
        self._state.set(state or "", theme.ACCENT)
        health = character.shared.get("health")
        self._health.set("" if health is None else f"Health {health}", theme.GOOD if (health or 0) > 35 else theme.BAD)

    def text_of(self, panel: str) -> str:
        return "\n".join(" ".join(row) for row in self._panels[panel][0])

    def _panel(
        self, name: str, rows: Sequence[Row], x: float, y: float, width: float, tab: float, title: int = 14
    ) -> None:
        """The panel is rebuilt only when its rows change."""
        if name in self._panels and self._panels[name][0] == rows:
            return
        if name in self._panels:
            self._panels[name][1].remove_node()
        root, texts = self._canvas.root.attach_new_node(name), []
        self._panels[name] = rows, root
        box, left, line = Box(self._canvas, root, Rect(x, y, width, 0), PANEL), x + PADDING, y + PADDING - 4
        for number, row in enumerate(rows):
            size = title if number == 0 and len(row) == 1 else SMALL
            line += size + 3
            if len(row) == 1:
                texts.append(self._label(root, (left, line), size, width=width - 2 * PADDING, rows=3).set(row[0]))
                line += (texts[-1].rows - 1) * size * 1.15 + 5
                continue
            self._label(root, (left, line)).set(row[0], theme.ACCENT)
            self._label(root, (left + tab, line), width=width - tab - 2 * PADDING).set(row[1])
            self._label(root, (x + width - PADDING, line), align=RIGHT).set("".join(row[2:]), FAINT)
        box.place(Rect(x, y, width, line - y + PADDING))
        show(root, rows)
        root.flatten_strong()

    def _show_signs(self, signs: Mapping[object, tuple[str, Point]]) -> None:
        for key in self._signs.keys() - signs.keys():
            self._signs.pop(key).node.remove_node()
        for key, (text, place) in signs.items():
            if key not in self._signs:
                self._signs[key] = self._label(self._beneath, (0, 0), 12, align=CENTRE, card=PANEL)
            label = self._signs[key]
            on_film, ahead = LPoint2(), self._base.cam.get_relative_point(self._base.render, place)
            if self._base.camLens.project(ahead, on_film):
                label.set(text, theme.ACCENT if key == "next" else theme.TEXT).move(*self._canvas.at(*on_film))
            else:  # The next target is pointed to from the edge of the screen.
                label.set(("◀ Next" if ahead.x < 0 else "Next ▶") * (key == "next"), theme.ACCENT)
                label.move(*self._canvas.at(-0.9 if ahead.x < 0 else 0.9, 0))

    def _lay_out(self) -> None:
        assert self._base.win is not None
        self._size = wide, high = tuple(self._base.win.size)
        # In a narrow window, the panels shrink to stay clear of each other.
        self._canvas = canvas = Canvas(self._base, max(0.1, min(wide, high) / 540 * clamp(wide / high / 1.75, 0.7, 1)))
        root, (self._width, self._height) = canvas.root, canvas.at(1, -1)
        self.set_visible(self._visible)
        self._panels: dict[str, tuple[Sequence[Row], Node]] = {}
        self._signs = {}
        self._beneath: Node = root.attach_new_node("signs")
        middle = root.attach_new_node("middle")
        middle.set_pos(canvas.snap(self._width / 2), 0, -canvas.snap(self._height / 2))
        self._crosshair, self._hit = self._cross(middle, theme.WHITE, 0), self._cross(middle, theme.BAD, 45)
        _spread_cross(self._hit, 10)
        self._hurt: Node = middle.attach_new_node("hurt")
        Box(canvas, self._hurt, Rect(-40, -110, 80, 9), theme.rgb("ff2a20", 0.85))
        self.status = self._label(root, (self._width / 2, MARGIN + 22), 20, align=CENTRE, card=PANEL)
        self.notice = self._label(root, (self._width / 2, self._height - 56), 15, align=CENTRE, card=PANEL)

        gear = Rect(MARGIN, self._height - MARGIN - 76, 170, 76)
        Box(canvas, root, gear, PANEL)
        left, right = gear.x + PADDING, gear.right - PADDING
        self._weapon = self._label(root, (left, gear.y + 19), 15, width=right - left)
        self._rounds = self._label(root, (left, gear.y + 48), 30)
        self._state = self._label(root, (right, gear.y + 48), align=RIGHT)
        self._body = self._label(root, (left, gear.y + 66))
        self._health = self._label(root, (self._width / 2, self._height - 22), 24, align=CENTRE, card=PANEL)

    def _label(self, parent: Node, at: tuple[float, float], size: float = SMALL, **options: Any) -> Label:
        return Label(self._canvas, parent, at, size, bold=True, **options)

    def _cross(self, parent: Node, color: Color, roll: float) -> Node:
        cross = parent.attach_new_node("cross")
        for quarter in range(4):
            arm = cross.attach_new_node("arm")
            arm.set_r(roll + 90 * quarter)
            tick = arm.attach_new_node("tick")
            Box(self._canvas, tick, Rect(-2, -10, 4, 11), PANEL)
            Box(self._canvas, tick, Rect(-1, -9, 2, 9), color)
        return cross


def _spread_cross(cross: Node, gap: float) -> None:
    for arm in cross.children:
        arm.get_child(0).set_z(max(gap, 3))
