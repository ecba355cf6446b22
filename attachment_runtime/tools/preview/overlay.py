"""What is drawn over the model: socket axes and names, the skeleton, the selection and a ground grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from panda3d.core import LColor, LineSegs, LMatrix4, LPoint3, LVector3

from ...core.tags import fold
from ...rig.nodes import Node, own_meshes, own_nodes
from ...rig.skeleton import Rig
from ...studio.exhibit import Stage, mounts_of
from .widgets import INK, PANEL, TEXT, Pen, color

_AXES = ((LVector3.right(), color("ff5252")), (LVector3.forward(), color("69e05a")), (LVector3.up(), color("52a0ff")))
_BONE, _GRID = color("7fe7ff"), color("69717f")
_MAX_LABELS = 200


class Overlay:
    def __init__(self, scene: Node, screen: Node, pen: Pen) -> None:
        self.shows = {"sockets": True, "skeleton": True, "joint names": False}
        self._pen = pen
        self._lines = scene.attach_new_node("overlay")
        self._lines.set_bin("fixed", 0)
        self._lines.set_depth_test(False)
        self._grid = scene.attach_new_node("grid")
        self._screen = screen.attach_new_node("labels")
        self._labels: dict[tuple[str, int], Node] = {}
        self._sockets: list[Node] = []
        self._rigs: list[Rig] = []
        self._in_use: set[str] = set()

    def follow(self, stage: Stage) -> None:
        models = [model for item in stage.shown for model in item.component._models]
        self._rigs = list({rig.character: rig for model in models for rig in model.rigs}.values())
        fragments = [mount.fragment for item in stage.shown for mount in mounts_of(item.component)]
        users = (*fragments, *(item.component for item in stage.shown))
        self._in_use = {fold(getattr(user, "socket", None) or "") for user in users}
        joints = {name for rig in self._rigs for name in rig.skeleton.names}
        self._sockets = [
            node
            for model in models
            for names in [set(model.names()) - joints]
            for node in own_nodes(model.root)
            if node.name in names and not own_meshes(node)
        ]

    def lay_grid(self, radius: float, height: float) -> float:
        """Returns the size of a square."""
        self._grid.children.detach()
        cell = 10.0 ** math.floor(math.log10(radius))
        count, lines = math.ceil(2 * radius / cell), LineSegs()
        for step in range(-count, count + 1):
            at, end = step * cell, count * cell
            _line(lines, LPoint3(at, -end, height), LPoint3(at, end, height), _GRID)
            _line(lines, LPoint3(-end, at, height), LPoint3(end, at, height), _GRID)
        self._grid.attach_new_node(lines.create())
        return cell

    def draw(
        self, selected: Node | None, size: float, project: Callable[[LPoint3], tuple[float, float] | None]
    ) -> None:
        """`size` is the length of an axis, and `project` gives the pixel of a point if that is in view."""
        lines = LineSegs()
        lines.set_thickness(2)
        named: list[tuple[str, LPoint3, LColor]] = []
        for rig in self._rigs:
            rig.character.node().force_update()
        for rig in self._rigs:
            matrices = list(_joint_matrices(rig))
            for name, matrix, parent in zip(rig.skeleton.names, matrices, rig.skeleton.parents, strict=True):
                if self.shows["skeleton"] and parent is not None:
                    _line(lines, _origin(matrices[parent]), _origin(matrix), _BONE)
                is_socket = self.shows["sockets"] and fold(name) in self._in_use
                if is_socket or self.shows["joint names"]:
                    _axes(lines, matrix, size if is_socket else size / 2)
                    named.append((name, _origin(matrix), _BONE))
        for node in self._sockets if self.shows["sockets"] else ():
            _axes(lines, matrix := node.get_net_transform().get_mat(), size)
            named.append((node.name, _origin(matrix), INK))
        if selected is not None:  # the axes that `pos` moves along
            matrix = LMatrix4.translate_mat(selected.get_pos()) * selected.get_parent().get_net_transform().get_mat()
            _axes(lines, matrix, 3 * size)
        self._lines.children.detach()
        self._lines.attach_new_node(lines.create())
        self._label([(name, at, ink) for name, point, ink in named if (at := project(point))][:_MAX_LABELS])

    def _label(self, named: list[tuple[str, tuple[float, float], LColor]]) -> None:
        """A name that would cover another goes below it."""
        self._screen.children.detach()
        placed: list[tuple[float, float, float]] = []
        uses: dict[str, int] = {}
        for name, (x, y), ink in sorted(named, key=lambda item: item[1][1]):
            uses[name] = uses.get(name, 0) + 1
            if (label := self._labels.get((name, uses[name]))) is None:
                label = self._labels[name, uses[name]] = self._pen.write(self._screen, name, 0, 0, ink, 240)
                label.node().set_card_color(LColor(PANEL.xyz, 0.85))
                label.node().set_card_as_margin(0.2, 0.2, 0, 0)
            x, y, right = x + 8, y + 4, x + 12 + label.node().get_width() * TEXT
            for left, end, top in sorted(placed, key=lambda other: other[2]):
                if x < end and left < right and abs(y - top) < TEXT + 2:
                    y = top + TEXT + 2
            placed.append((x, right, y))
            label.reparent_to(self._screen)
            label.set_pos(round(x), 0, -round(y + TEXT))


def _joint_matrices(rig: Rig) -> Iterator[LMatrix4]:
    to_world = rig.character.get_net_transform().get_mat()
    for joint in rig.joints:
        joint.get_net_transform(matrix := LMatrix4())
        yield matrix * to_world


def _origin(matrix: LMatrix4) -> LPoint3:
    return LPoint3(matrix.get_row3(3))


def _axes(lines: LineSegs, matrix: LMatrix4, length: float) -> None:
    for direction, ink in _AXES:
        _line(
            lines, _origin(matrix), _origin(matrix) + LVector3(matrix.xform_vec(direction)).normalized() * length, ink
        )


def _line(lines: LineSegs, start: LPoint3, end: LPoint3, ink: LColor) -> None:
    lines.set_color(ink)
    lines.move_to(start)
    lines.draw_to(end)
