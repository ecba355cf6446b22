"""Unlit, see-through shapes for reticles and beams."""

from __future__ import annotations

from functools import lru_cache
from math import cos, sin, tau

import numpy as np
from panda3d.core import CardMaker, Geom, GeomVertexData, GeomVertexFormat, GeomVertexWriter, TransparencyAttrib

from ..assets.columns import primitive_of
from ..rig.nodes import Node

_SIDES = 32


def glowing_card(name: str, frame: tuple[float, float, float, float]) -> Node:
    """A rectangle (left, right, bottom, top) that faces -Y."""
    return _first_card(name, frame).copy_to(Node())


def glowing_disc(name: str, radius: float = 1.0, share: float = 1.0) -> Node:
    """An unlit circle that faces -Y, with a texture across it: the lower left `share` of its width and height."""
    disc, data = glowing_card(name, (-1, 1, -1, 1)), GeomVertexData(name, GeomVertexFormat.get_v3t2(), Geom.UH_static)
    points, texcoords = GeomVertexWriter(data, "vertex"), GeomVertexWriter(data, "texcoord")
    for x, z in ((cos(tau * side / _SIDES), sin(tau * side / _SIDES)) for side in range(_SIDES)):
        points.add_data3(x * radius, 0, z * radius)
        texcoords.add_data2(share * (1 + x) / 2, share * (1 + z) / 2)
    fan = np.array([(0, side, side + 1) for side in range(1, _SIDES - 1)])
    (geom := Geom(data)).add_primitive(primitive_of(fan))
    disc.node().set_geom(0, geom)
    return disc


def glowing_beam(width: float) -> Node:
    """Two crossed strips of length 1 along +Y, so that it shows from every side."""
    beam: Node = Node("laser")
    for roll in (0, 90):
        strip = _card("beam", (0, 1, -width / 2, width / 2))
        strip.set_hpr(90, roll, 0)
        strip.reparent_to(beam)
    beam.flatten_strong()
    beam.set_two_sided(True)
    return _glow(beam)


@lru_cache(maxsize=256)
def _first_card(name: str, frame: tuple[float, float, float, float]) -> Node:
    return _glow(_card(name, frame))


def _card(name: str, frame: tuple[float, float, float, float]) -> Node:
    maker = CardMaker(name)
    maker.set_frame(*frame)
    return Node(maker.generate())


def _glow(node: Node) -> Node:
    node.set_light_off(1)
    node.set_material_off(1)
    node.set_shader_off(1)
    node.set_transparency(TransparencyAttrib.M_alpha)
    node.set_depth_write(False)
    return node
