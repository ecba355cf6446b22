"""The few flat shapes that the demo makes at run time."""

from math import cos, sin, tau
from typing import Any, TypeAlias

from panda3d.core import (
    CardMaker,
    Geom,
    GeomNode,
    GeomTrifans,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexWriter,
    NodePath,
    TransparencyAttrib,
)

Node: TypeAlias = "NodePath[Any]"
Color: TypeAlias = tuple[float, float, float, float]


def card(left: float, right: float, bottom: float, top: float) -> Node:
    """A rectangle that faces -Y."""
    maker = CardMaker("card")
    maker.set_frame(left, right, bottom, top)
    return NodePath(maker.generate())


def disc(radius: float, sides: int = 16) -> Node:
    """A circle that faces -Y, with a whole texture across it."""
    vertices = GeomVertexData("disc", GeomVertexFormat.get_v3t2(), Geom.UH_static)
    points, texcoords = GeomVertexWriter(vertices, "vertex"), GeomVertexWriter(vertices, "texcoord")
    for side in range(sides):
        x, z = cos(tau * side / sides), sin(tau * side / sides)
        points.add_data3(x * radius, 0, z * radius)
        texcoords.add_data2((1 + x) / 2, (1 + z) / 2)
    fan = GeomTrifans(Geom.UH_static)
    fan.add_next_vertices(sides)
    fan.close_primitive()
    geom, node = Geom(vertices), GeomNode("disc")
    geom.add_primitive(fan.decompose())
    node.add_geom(geom)
    return NodePath(node)


def show(node: Node, visible: object) -> None:
    node.show() if visible else node.hide()


def unlit(node: Node, color: Color | None = None, priority: int = 1) -> Node:
    node.set_light_off(priority)
    node.set_material_off(priority)
    node.set_shader_off(priority)
    if color:
        node.set_color(color, priority)
        if color[3] < 1:
            node.set_transparency(TransparencyAttrib.M_alpha, priority)
    return node
