"""What is drawn over the model: socket axes and names, the skeleton, the selection and a ground grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from panda3d.core import LineSegs, LMatrix4, LPoint3, LVector3

from ...content.definition import walk_fragments
from ...core.tags import fold
from ...rig.nodes import Node, own_meshes, own_nodes
from ...rig.skeleton import Rig
from ...studio import theme
from ...studio.exhibit import Exhibit
from ...studio.theme import Color, rgb
from ...studio.widgets import Canvas, Label
from .panels import TEXT

_AXES = ((LVector3.right(), rgb("ff5252")), (LVector3.forward(), rgb("69e05a")), (LVector3.up(), rgb("52a0ff")))
_BONE, _GRID, _CARD = rgb("7fe7ff"), rgb("69717f"), rgb("171d25", 0.7)
_MAX_LABELS = 200


class SceneOverlay:
    """Draws axes, bones and labels on top of the model, and a grid under it."""

    def __init__(self, scene: Node, canvas: Canvas) -> None:
        self.shows = {"sockets": True, "skeleton": True, "joint names": False}
        self._canvas = canvas
        self._lines = scene.attach_new_node("overlay")
        self._lines.set_bin("fixed", 0)
        self._lines.set_depth_test(False)
        self._grid = scene.attach_new_node("grid")
        self._labels: dict[tuple[str, int], Label] = {}
        self._sockets: list[Node] = []
        self._skeletons: list[Rig] = []
        self._in_use: set[str] = set()

    def follow(self, exhibit: Exhibit, written: list[Node]) -> None:
        """Find the sockets and skeletons of a new exhibit. `written` are the nodes of the definitions' `[sockets]`."""
        components = [item.component for item in exhibit.shown]
        self._skeletons = exhibit.rigs()
        joints = {name for rig in self._skeletons for name in rig.skeleton.names}
        self._sockets = written + [
            node
            for component in components
            for names in [set(component.sockets) - joints]
            for mount in component.mounts
            for node in (own_nodes(mount.node) if mount.node else ())
            if node.name in names and not own_meshes(node)
        ]
        fragments = [fragment for item in exhibit.shown for _, fragment in walk_fragments(item.definition.fragments)]
        self._in_use = {fold(getattr(user, "socket", None) or "") for user in (*fragments, *components)}

    def lay_grid(self, radius: float, height: float) -> float:
        """Draw a ground grid at this height, to suit a model of this radius. Returns the size of one square."""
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
        named: list[tuple[str, LPoint3, Color]] = []
        for rig in self._skeletons:
            matrices = list(_posed(rig))
            for joint, parent, matrix in zip(rig.joints, rig.skeleton.parents, matrices, strict=True):
                if self.shows["skeleton"] and parent is not None:
                    _line(lines, _origin(matrices[parent]), _origin(matrix), _BONE)
                is_socket = self.shows["sockets"] and fold(joint.name) in self._in_use
                if is_socket or self.shows["joint names"]:
                    _axes(lines, matrix, size if is_socket else size / 2)
                    named.append((joint.name, _origin(matrix), _BONE))
        for node in self._sockets if self.shows["sockets"] else ():
            _axes(lines, matrix := node.get_net_transform().get_mat(), size)
            named.append((node.name, _origin(matrix), theme.TEXT))
        if selected is not None:  # the axes that `pos` moves along
            matrix = LMatrix4.translate_mat(selected.get_pos()) * selected.get_parent().get_net_transform().get_mat()
            _axes(lines, matrix, 3 * size)
        self._lines.children.detach()
        self._lines.attach_new_node(lines.create())
        self._label([(name, at, ink) for name, point, ink in named if (at := project(point))][:_MAX_LABELS])

    def _label(self, named: list[tuple[str, tuple[float, float], Color]]) -> None:
        """A name that would cover another goes below it."""
        self._canvas.clear()
        placed: list[tuple[float, float, float]] = []
        uses: dict[str, int] = {}
        for name, (x, y), ink in sorted(named, key=lambda item: item[1][1]):
            uses[name] = uses.get(name, 0) + 1
            if (label := self._labels.get((name, uses[name]))) is None:
                label = Label(self._canvas, self._canvas.root, (0, 0), TEXT, width=240, card=_CARD).set(name, ink)
                self._labels[name, uses[name]] = label
            x, y, right = x + 8, y + 4, x + 18 + label.extent
            for left, end, top in sorted(placed, key=lambda other: other[2]):
                if x < end and left < right and abs(y - top) < TEXT + 4:
                    y = top + TEXT + 4
            placed.append((x, right, y))
            label.node.reparent_to(self._canvas.root)
            label.move(x, y + TEXT)


def _posed(rig: Rig) -> Iterator[LMatrix4]:
    """Each joint's matrix in the world, in the current pose."""
    rig.character.node().force_update()
    to_world = rig.character.get_net_transform().get_mat()
    for joint in rig.joints:
        joint.get_net_transform(matrix := LMatrix4())
        yield matrix * to_world


def _origin(matrix: LMatrix4) -> LPoint3:
    return LPoint3(matrix.get_row3(3))


def _axes(lines: LineSegs, matrix: LMatrix4, length: float) -> None:
    for direction, ink in _AXES:
        axis = LVector3(matrix.xform_vec(direction)).normalized() * length
        _line(lines, _origin(matrix), _origin(matrix) + axis, ink)


def _line(lines: LineSegs, start: LPoint3, end: LPoint3, ink: Color) -> None:
    lines.set_color(theme.linear(ink))
    lines.move_to(start)
    lines.draw_to(end)
