"""A dot on the model for each slot, joined to a label at the edge of the stage. Both can be clicked."""

import math
from collections.abc import Callable, Mapping, Sequence

from panda3d.core import LineSegs, PNMImage, SamplerState, Texture, TransparencyAttrib

from ....rig.nodes import Node
from ....weapons import SlotState
from ... import theme
from ...widgets import Box, Button, Canvas, Label, Point, Rect, show
from ..editing.texts import Texts

LABEL_HEIGHT, MAX_LABEL_WIDTH, MIN_LABEL_WIDTH, GAP = 33, 132, 72, 4
DOT = 18


class Marker:
    """The dot and the label of one slot."""

    def __init__(self, canvas: Canvas, parent: Node, dot: Texture, pick: Callable[[str], None]) -> None:
        self.path = ""
        self.dot = Button(canvas, parent, Rect(0, 0, DOT, DOT), lambda: pick(self.path), None)
        self._spot = Box(canvas, self.dot.node, Rect(0, 0, DOT, DOT), theme.WHITE)
        self._spot.node.set_texture(dot)
        self._spot.node.set_transparency(TransparencyAttrib.M_alpha)
        self.label = Button(canvas, parent, Rect(0, 0, MAX_LABEL_WIDTH, LABEL_HEIGHT), lambda: pick(self.path))
        self._slot = Label(canvas, self.label.node, (6, 13), 10.5, bold=True)
        self._part = Label(canvas, self.label.node, (6, 27), 12)

    def describe(self, state: SlotState, selected: bool, width: float, text: Texts) -> None:
        self.path = state.path
        self.label.place(Rect(0, 0, width, LABEL_HEIGHT))
        self.label.paint(theme.ACCENT if selected else theme.PANEL)
        self._spot.paint(theme.ACCENT if selected else theme.BAD if state.blocked_by else theme.WHITE)
        self._slot.width = self._part.width = width - 8
        self._slot.set(text.title(state.slot.title).upper(), theme.ON_ACCENT if selected else theme.MUTED)
        name, color = (state.part.title, theme.TEXT) if state.part else ("Empty", theme.FAINT)
        if state.blocked_by:
            name, color = "Blocked", theme.BAD
        self._part.set(text(name), theme.ON_ACCENT if selected else color)


class Markers:
    """The markers of all slots, and the lines that join dots to labels. A click calls `pick` with the slot's path."""

    def __init__(self, canvas: Canvas, area: Rect, pick: Callable[[str], None], text: Texts) -> None:
        self._canvas, self._area, self._pick, self._text = canvas, area, pick, text
        self._lines: Node = canvas.root.attach_new_node("lines")
        self._lines.set_transparency(TransparencyAttrib.M_alpha)
        self._root: Node = canvas.root.attach_new_node("markers")
        self._dot = _dot_texture()
        self._pool: list[Marker] = []
        self._labelled: list[Marker] = []
        self._selected, self._upright, self._width = "", False, float(MAX_LABEL_WIDTH)
        self.by_path: dict[str, Marker] = {}

    def margin(self, upright: bool) -> Point:
        """The shares of the stage's width and height that labels take."""
        if upright:
            return min(0.6, 2 * MAX_LABEL_WIDTH / self._area.width), 0.04
        return 0.04, min(0.6, 2 * (LABEL_HEIGHT + 16) / self._area.height)

    def set(self, slots: Sequence[SlotState], heights: Mapping[str, float], selected: str, upright: bool) -> None:
        """Labels go above and below a weapon, and to either side of a figure. Those that do not fit are left out."""
        self._selected, self._upright = selected, upright
        slots = [state for state in slots if state.path in heights]
        while len(self._pool) < len(slots):
            self._pool.append(Marker(self._canvas, self._root, self._dot, self._pick))
        for marker in self._pool:
            marker.dot.node.hide()
            marker.label.node.hide()
        self.by_path = {state.path: marker for state, marker in zip(slots, self._pool, strict=False)}
        room = self._area.height / (LABEL_HEIGHT + GAP) if upright else self._area.width / (MIN_LABEL_WIDTH + GAP)
        paths = sorted(self.by_path, key=lambda path: (path != selected, path.count("/")))[: 2 * int(room)]
        order = list(self.by_path)
        paths.sort(key=lambda path: (-round(heights[path], 3), order.index(path)))
        half = (len(paths) + 1) // 2
        self._labelled = [self.by_path[path] for path in paths]
        self._width = MAX_LABEL_WIDTH if upright else min(MAX_LABEL_WIDTH, (self._area.width - 12) / max(half, 1) - GAP)
        for state in slots:
            self.by_path[state.path].describe(state, state.path == selected, self._width, self._text)

    def place(self, shares: Mapping[str, Point]) -> None:
        """Follow the anchors, given from 0 to 1 across and down the stage."""
        area = self._area
        points = {
            path: (area.x + shares[path][0] * area.width, area.y + shares[path][1] * area.height)
            for path in self.by_path
        }
        points = separate_points(points, DOT * 0.72)
        inside = area.inset(DOT / 2, DOT / 2)
        for path, marker in self.by_path.items():
            x, y = points[path]
            marker.dot.move(x - DOT / 2, y - DOT / 2)
            show(marker.dot.node, inside.x < x < inside.right and inside.y < y < inside.bottom)
        lines = LineSegs()
        lines.set_thickness(max(1, round(self._canvas.scale * 0.8)))
        order, half = self._labelled, (len(self._labelled) + 1) // 2
        if self._upright:
            order = sorted(order, key=lambda marker: points[marker.path][0])
        for far, side in enumerate((order[:half], order[half:])):
            for marker, (x, y), (end_x, end_y) in self._arrange(side, points, far):
                marker.label.move(x, y)
                marker.label.node.show()
                if not marker.dot.node.is_hidden():
                    lines.set_color(self._canvas.color(theme.ACCENT if marker.path == self._selected else theme.LINE))
                    lines.move_to(end_x, 0, -end_y)
                    lines.draw_to(points[marker.path][0], 0, -points[marker.path][1])
        self._lines.children.detach()
        self._lines.attach_new_node(lines.create())

    def _arrange(self, side: list[Marker], points: Mapping[str, Point], far: int) -> list[tuple[Marker, Point, Point]]:
        """Each label's corner, and the point at which its line meets it."""
        area, width, along = self._area.inset(8, 8), self._width, int(self._upright)
        side = sorted(side, key=lambda marker: points[marker.path][along])
        wanted = [points[marker.path][along] for marker in side]
        if self._upright:
            reach = min(area.width / 2, area.height * 0.55 + width)
            x = area.x + area.width / 2 + (reach - width if far else -reach)
            tops = spread_labels(wanted, LABEL_HEIGHT, area.y, area.bottom)
            places = [((x, y), (x + width * (not far), y + LABEL_HEIGHT / 2)) for y in tops]
        else:
            y = area.bottom - LABEL_HEIGHT if far else area.y
            lefts = spread_labels(wanted, width, area.x, area.right)
            places = [((x, y), (x + width / 2, y + LABEL_HEIGHT * (not far))) for x in lefts]
        return [(marker, *place) for marker, place in zip(side, places, strict=True)]


def spread_labels(centres: Sequence[float], size: float, low: float, high: float) -> list[float]:
    """The start of each label along one axis: in order, between the limits, not overlapping, and near its centre."""

    def pushed(wanted: Sequence[float], start: float, end: float) -> list[float]:
        starts = []
        for index, centre in enumerate(wanted):
            last = end - size - (len(wanted) - 1 - index) * (size + GAP)
            starts.append(min(max(centre - size / 2, start), last))
            start = starts[-1] + size + GAP
        return starts

    backwards = pushed([-centre for centre in reversed(centres)], -high, -low)
    return [(a - b - size) / 2 for a, b in zip(pushed(centres, low, high), reversed(backwards), strict=True)]


def separate_points(points: Mapping[str, Point], distance: float) -> dict[str, Point]:
    """Moves each point up or down, if it must, until it is clear of those before it."""
    placed: dict[str, Point] = {}
    for path, (x, y) in points.items():
        near = [other for other in placed.values() if abs(other[0] - x) < distance]
        rises = [(other_y, math.sqrt(distance**2 - (other_x - x) ** 2)) for other_x, other_y in near]
        heights = [y, *(other_y + side * rise for other_y, rise in rises for side in (-1, 1))]
        free = (height for height in heights if all(abs(height - other_y) > rise - 0.01 for other_y, rise in rises))
        placed[path] = x, min((abs(height - y), height) for height in free)[1]
    return placed


def _dot_texture() -> Texture:
    """A bright disc in a dark halo. It has no mipmaps, which Panda3D's own renderer would draw speckled."""
    image, halo = PNMImage(32, 32, 4), PNMImage(32, 32, 1)
    image.render_spot((1, 1, 1, 1), (0.05, 0.06, 0.08, 1), 0.4, 0.5)
    halo.render_spot((0.9, 0.9, 0.9, 1), (0, 0, 0, 1), 0.66, 0.8)
    image.copy_channel(halo, 0, 3)
    texture = Texture("dot")
    texture.load(image)
    texture.minfilter, texture.quality_level = SamplerState.FT_linear, Texture.QL_best
    return texture
