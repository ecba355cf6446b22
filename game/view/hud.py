"""What is written over the game: keys, ammunition, stats, a crosshair, names and notices."""

from collections.abc import Iterable, Sequence
from math import radians, tan
from typing import Literal

import font_source_sans_pro
from direct.showbase.ShowBase import ShowBase
from panda3d.core import DynamicTextFont, Filename, LPoint2, SamplerState, TextNode, TransparencyAttrib

from attachment_runtime import WeaponActor

from ..rules.walker import clamp
from .avatar import Avatar
from .look import linear
from .shapes import Color, Node, card, surround

PAPER: Color = (1, 1, 1, 1)
FAINT: Color = (0.8, 0.85, 0.9, 1)
ACCENT: Color = (1, 0.76, 0.3, 1)
WARNING: Color = (1, 0.42, 0.34, 1)
PANEL: Color = (0.07, 0.09, 0.12, 0.74)
MARGIN, PADDING, LINE, SMALL = 0.04, 0.035, 0.054, 0.044
STATS = {
    "damage": ("Damage", "{:.0f}"),
    "recoil": ("Recoil", "{:.0f}"),
    "spread": ("Spread", "{:.2f}°"),
    "aim_time": ("Aim time", "{:.2f} s"),
    "zoom": ("Zoom", "{:.2g}×"),
    "loudness": ("Loudness", "{:.0f} dB"),
}
NOTICE_SECONDS, MARKER_SECONDS = 2.5, 0.18


Align = Literal[0, 1, 2]


class Label:
    """Text that is laid out again only when it changes."""

    def __init__(self, parent: Node, font: DynamicTextFont, at: tuple[float, float], size: float, align: Align) -> None:
        self.text = TextNode("label")
        self.text.font, self.text.align = font, align
        self.node = parent.attach_new_node(self.text)
        self.node.set_pos_hpr_scale((at[0], 0, at[1]), (0, 0, 0), (size,) * 3)

    def show(self, text: str) -> None:
        if text != self.text.get_wtext():
            self.text.set_wtext(text)


class Hud:
    def __init__(self, base: ShowBase, keys: Sequence[tuple[str, str] | None]) -> None:
        assert base.win is not None
        self._base = base
        self._srgb = base.win.get_fb_properties().srgb_color
        self._font = _font(LINE / SMALL, sharp=not self._srgb)
        self._roots = [
            anchor.attach_new_node("hud")
            for anchor in (base.a2dTopLeft, base.a2dTopRight, base.a2dBottomRight, base.aspect2d)
        ]
        self._roots.append(base.aspect2d.attach_new_node("beneath the panels", sort=-1))
        top_left, top_right, bottom_right, self._middle, self._beneath = self._roots

        self._eyepiece = surround(0.98)
        self._eyepiece.reparent_to(self._beneath, sort=1)  # Over the names.
        self._eyepiece.set_color(0.01, 0.01, 0.015, 1)

        self._help = top_left.attach_new_node("help")
        self._panel(self._help, MARGIN, MARGIN + 0.93, -MARGIN - 2 * PADDING - LINE * (len(keys) - 0.3), -MARGIN)
        for column, (x, color) in enumerate(((0, ACCENT), (0.36, PAPER))):
            label = self._label(self._help, (MARGIN + PADDING + x, -MARGIN - PADDING - 0.032), SMALL, color)
            label.show("\n".join(row[column] if row else "" for row in keys))
        self._hint = self._tag(top_left, (MARGIN + 0.02, -MARGIN - 0.05), SMALL, TextNode.A_left)
        self._hint.show("F1  Keys")
        self._wants_help = True

        self._gear = bottom_right.attach_new_node("gear")
        left, right = -0.62 + PADDING, -MARGIN - PADDING
        self._panel(self._gear, -0.62, -MARGIN, MARGIN, 0.72)
        self._weapon = self._label(self._gear, (left, 0.645), 0.058, PAPER)
        self._rounds = self._label(self._gear, (left, 0.535), 0.115, PAPER)
        self._reserve = self._label(self._gear, (right, 0.535), SMALL, ACCENT, TextNode.A_right)
        self._label(self._gear, (left, 0.455), SMALL, FAINT).show(
            "\n".join([*(title for title, _ in STATS.values()), "Armor", "Load"])
        )
        self._stats = self._label(self._gear, (right, 0.455), SMALL, PAPER, TextNode.A_right)

        self.status = self._tag(top_right, (-MARGIN - 0.02, -MARGIN - 0.05), SMALL, TextNode.A_right)
        self._notice = self._tag(self._middle, (0, 0.72), 0.056, TextNode.A_center)
        self._notice_for = self._marker_for = 0.0
        self._names: dict[Avatar, Label] = {}
        self._crosshair, self._marker = self._cross(PAPER, 0), self._cross(WARNING, 45)
        self._spread_cross(self._marker, 0.035)

    def set_visible(self, visible: bool) -> None:
        for root in self._roots:
            root.show() if visible else root.hide()

    def toggle_help(self) -> None:
        self._wants_help = not self._wants_help

    def say(self, notice: str) -> None:
        self._notice.show(_plain(notice))
        self._notice_for = NOTICE_SECONDS

    def mark_hit(self) -> None:
        self._marker_for = MARKER_SECONDS

    def update(self, dt: float, spread: float | None, sighted: bool, magnified: bool) -> None:
        """`spread` is the crosshair's width in degrees, or None for no crosshair."""
        for corner in self._roots[:3]:  # In a narrow window, the panels shrink to stay clear of the player.
            corner.set_scale(clamp(self._base.get_aspect_ratio() / 1.75, 0.7, 1))
        self._notice_for -= dt
        self._marker_for -= dt
        helping = self._wants_help and not sighted  # The panel would cover a scope's view.
        for node, shown in (
            (self._help, helping),
            (self._eyepiece, magnified),  # Zooming the whole view carries a scope's own rim off the screen.
            (self._hint.node, not self._wants_help),
            (self._notice.node, self._notice_for > 0),
            (self._marker, self._marker_for > 0),
            (self._crosshair, spread is not None),
        ):
            node.show() if shown else node.hide()
        if spread is not None:
            self._spread_cross(
                self._crosshair, tan(radians(spread / 2)) / tan(radians(self._base.camLens.get_min_fov() / 2))
            )

    def show_gear(self, weapon: WeaponActor | None, zoom: float, armor: float, load: float) -> None:
        stats = {**weapon.stats, "zoom": zoom} if weapon else {}
        figures = [form.format(stats[stat]) if weapon else "-" for stat, (_, form) in STATS.items()]
        self._stats.show("\n".join([*figures, f"{armor:g}", f"{load:.1f} kg"]))
        self._weapon.show(weapon.definition.name if weapon and weapon.definition else "Holstered")
        if weapon is None:
            self._rounds.show("")
            self._reserve.show("")
            return
        gameplay = weapon.gameplay
        self._rounds.show(f"{gameplay.magazine}")
        self._rounds.node.set_color_scale(
            self._color(WARNING if (gameplay.magazine or 0) <= gameplay.capacity / 5 else PAPER)
        )
        self._reserve.show("Reloading" if gameplay.reloading else f"{gameplay.fire_mode}  ·  {gameplay.reserve} spare")

    def show_names(self, avatars: Iterable[Avatar]) -> None:
        known, self._names = self._names, {}
        for avatar in avatars:
            label = known.pop(avatar) if avatar in known else self._tag(self._beneath, (0, 0), 0.036, TextNode.A_center)
            self._names[avatar] = label
            label.show(_plain(avatar.character.name))
            on_film = LPoint2()
            if self._base.camLens.project(self._base.cam.get_relative_point(avatar.actor, (0, 0, 2.0)), on_film):
                label.node.set_pos(self._base.render2d, on_film.x, 0, on_film.y)
                label.node.show()
            else:
                label.node.hide()
        for label in known.values():
            label.node.remove_node()

    def _color(self, color: Color) -> Color:
        return (*linear(color)[:3], 1 - (1 - color[3]) ** 2.2) if self._srgb else color

    def _panel(self, parent: Node, left: float, right: float, bottom: float, top: float, color: Color = PANEL) -> Node:
        panel = card(left, right, bottom, top)
        panel.reparent_to(parent)
        panel.set_color(self._color(color))
        panel.set_transparency(TransparencyAttrib.M_alpha)
        return panel

    def _label(
        self, parent: Node, at: tuple[float, float], size: float, color: Color, align: Align = TextNode.A_left
    ) -> Label:
        label = Label(parent, self._font, at, size, align)
        label.text.set_text_color(self._color(color))
        return label

    def _tag(self, parent: Node, at: tuple[float, float], size: float, align: Align) -> Label:
        """A label on a panel that fits it."""
        label = self._label(parent, at, size, PAPER, align)
        label.text.set_card_as_margin(0.45, 0.45, 0.1, 0.1)
        label.text.set_card_color(self._color(PANEL))
        return label

    def _cross(self, color: Color, roll: float) -> Node:
        cross = self._middle.attach_new_node("cross")
        for quarter in range(4):
            arm = cross.attach_new_node("arm")
            arm.set_r(roll + 90 * quarter)
            tick = arm.attach_new_node("tick")
            self._panel(tick, -0.008, 0.008, -0.004, 0.036, PANEL)
            self._panel(tick, -0.004, 0.004, 0, 0.032, color)
        return cross

    def _spread_cross(self, cross: Node, gap: float) -> None:
        for arm in cross.children:
            arm.get_child(0).set_z(max(gap, 0.01))


def _font(line_height: float, sharp: bool) -> DynamicTextFont:
    font = DynamicTextFont(Filename.from_os_specific(font_source_sans_pro.font_files_ttf["SourceSansProSemibold"]))
    # Panda3D's own renderer picks mipmaps badly, so there the glyphs are made small to begin with.
    font.pixels_per_unit, font.line_height = 48 if sharp else 18, line_height
    font.set_page_size(512, 512)
    font.texture_margin, font.minfilter = 4, SamplerState.FT_linear_mipmap_linear if sharp else SamplerState.FT_linear
    return font


def _plain(text: str) -> str:
    """TextNode gives meanings to control characters, and other players choose their own names."""
    return "".join(letter for letter in text if letter.isprintable())
