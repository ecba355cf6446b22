"""What is written over the game: keys, ammunition, stats, a crosshair, names and notices."""

from collections.abc import Iterable, Sequence
from math import radians, tan
from typing import Any

from direct.showbase.ShowBase import ShowBase
from panda3d.core import LPoint2

from attachment_runtime import WeaponActor
from attachment_runtime.studio import theme
from attachment_runtime.studio.theme import Color
from attachment_runtime.studio.widgets import CENTRE, RIGHT, Box, Canvas, Label, Point, Rect, show

from ..rules.walker import clamp
from .avatar import Avatar
from .shapes import Node, surround

PANEL, FAINT = theme.rgb("12171f", 0.74), theme.rgb("ccd9e6")
MARGIN, PADDING, LINE, SMALL = 11, 10, 15, 12
STATS = {
    "damage": ("Damage", "{:.0f}"),
    "recoil": ("Recoil", "{:.0f}"),
    "spread": ("Spread", "{:.2f}°"),
    "aim_time": ("Aim time", "{:.2f} s"),
    "zoom": ("Zoom", "{:.2g}×"),
    "loudness": ("Loudness", "{:.0f} dB"),
}
NOTICE_SECONDS, MARKER_SECONDS = 2.5, 0.18


class Hud:
    """Laid out in the pixels of a 960x540 window, and again whenever the window's size changes."""

    def __init__(self, base: ShowBase, keys: Sequence[tuple[str, str] | None]) -> None:
        self._base, self._keys = base, keys
        self._visible = self._wants_help = True
        self._notice_for = self._marker_for = 0.0
        self._names: dict[Avatar, Label] = {}
        self._lay_out()

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        show(self._canvas.root, visible)

    def toggle_help(self) -> None:
        self._wants_help = not self._wants_help

    def say(self, notice: str) -> None:
        self._notice.set(notice)
        self._notice_for = NOTICE_SECONDS

    def mark_hit(self) -> None:
        self._marker_for = MARKER_SECONDS

    def update(self, dt: float, spread: float | None, sighted: bool, magnified: bool) -> None:
        """`spread` is the crosshair's width in degrees, or None for no crosshair."""
        if self._base.win and self._size != tuple(self._base.win.size):
            self._canvas.destroy()
            self._lay_out()
        self._notice_for -= dt
        self._marker_for -= dt
        show(self._help, self._wants_help and not sighted)  # The panel would cover a scope's view.
        show(self._eyepiece, magnified)  # Zooming the whole view carries a scope's own rim off the screen.
        show(self._hint.node, not self._wants_help)
        show(self._notice.node, self._notice_for > 0)
        show(self._marker, self._marker_for > 0)
        show(self._crosshair, spread is not None)
        if spread is not None:
            share = tan(radians(spread / 2)) / tan(radians(self._base.camLens.get_min_fov() / 2))
            _spread_cross(self._crosshair, share * self._radius)

    def show_status(self, text: str) -> None:
        self.status.set(text)

    def show_gear(self, weapon: WeaponActor | None, zoom: float, armor: float, load: float) -> None:
        stats = {**weapon.stats, "zoom": zoom} if weapon else {}
        figures = [form.format(stats[stat]) if weapon else "-" for stat, (_, form) in STATS.items()]
        for label, figure in zip(self._stats, (*figures, f"{armor:g}", f"{load:.1f} kg"), strict=True):
            label.set(figure)
        self._weapon.set(weapon.definition.name if weapon and weapon.definition else "Holstered")
        if weapon is None:
            self._rounds.set("")
            self._reserve.set("")
            return
        gameplay = weapon.gameplay
        low = (gameplay.magazine or 0) <= gameplay.capacity / 5
        self._rounds.set(f"{gameplay.magazine}", theme.BAD if low else theme.TEXT)
        reserve = "Reloading" if gameplay.reloading else f"{gameplay.fire_mode}  ·  {gameplay.reserve} spare"
        self._reserve.set(reserve, theme.ACCENT)

    def show_names(self, avatars: Iterable[Avatar]) -> None:
        known, self._names = self._names, {}
        for avatar in avatars:
            label = known.pop(avatar, None) or self._label(self._beneath, (0, 0), 10, align=CENTRE, card=PANEL)
            self._names[avatar] = label.set(avatar.character.name)
            on_film, above = LPoint2(), self._base.cam.get_relative_point(avatar.actor, (0, 0, 2.0))
            show(label.node, self._base.camLens.project(above, on_film))
            label.move(*self._canvas.at(*on_film))
        for label in known.values():
            label.node.remove_node()

    def _lay_out(self) -> None:
        assert self._base.win is not None
        self._size = wide, high = tuple(self._base.win.size)
        # In a narrow window, the panels shrink to stay clear of the player.
        self._canvas = canvas = Canvas(self._base, max(0.1, min(wide, high) / 540 * clamp(wide / high / 1.75, 0.7, 1)))
        root, (width, height) = canvas.root, canvas.at(1, -1)
        self.set_visible(self._visible)
        self._radius = min(width, height) / 2
        self._names = {}
        self._beneath: Node = root.attach_new_node("names")
        middle = root.attach_new_node("middle")
        middle.set_pos(canvas.snap(width / 2), 0, -canvas.snap(height / 2))
        self._eyepiece = surround(0.98).copy_to(middle)
        self._eyepiece.set_scale(self._radius)
        self._eyepiece.set_color(0.01, 0.01, 0.015, 1)
        self._crosshair, self._marker = self._cross(middle, theme.WHITE, 0), self._cross(middle, theme.BAD, 45)
        _spread_cross(self._marker, 10)

        self._help = root.attach_new_node("help")
        Box(canvas, self._help, Rect(MARGIN, MARGIN, 256, 2 * PADDING + LINE * len(self._keys) - 4), PANEL)
        for row, key in enumerate(self._keys):
            for text, x, color in zip(key or (), (0, 98), (theme.ACCENT, theme.TEXT), strict=False):
                self._label(self._help, (MARGIN + PADDING + x, MARGIN + PADDING + 9 + LINE * row)).set(text, color)
        self._help.flatten_strong()
        self._hint = self._label(root, (MARGIN + 5, MARGIN + 13), card=PANEL).set("F1  Keys")
        self.status = self._label(root, (width - MARGIN - 5, MARGIN + 13), align=RIGHT, card=PANEL)
        self._notice = self._label(root, (width / 2, height / 2 - 0.72 * self._radius), 15, align=CENTRE, card=PANEL)

        gear = Rect(width - MARGIN - 160, height - MARGIN - 186, 160, 186)
        titles = root.attach_new_node("titles")
        Box(canvas, titles, gear, PANEL)
        left, right = gear.x + PADDING, gear.right - PADDING
        self._weapon = self._label(root, (left, gear.y + 21), 16, width=right - left)
        self._rounds = self._label(root, (left, gear.y + 51), 31)
        self._reserve = self._label(root, (right, gear.y + 51), align=RIGHT)
        self._stats = []
        for row, title in enumerate((*(title for title, _ in STATS.values()), "Armor", "Load")):
            self._label(titles, (left, y := gear.y + 72 + LINE * row)).set(title, FAINT)
            self._stats.append(self._label(root, (right, y), align=RIGHT))
        titles.flatten_strong()

    def _label(self, parent: Node, at: Point, size: float = SMALL, **options: Any) -> Label:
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
