"""Unlit, see-through shapes for reticles and beams."""

from __future__ import annotations

from functools import lru_cache

from panda3d.core import CardMaker, NodePath, TransparencyAttrib

from ..rig.nodes import Node


def glowing_card(name: str, frame: tuple[float, float, float, float]) -> Node:
    """A rectangle (left, right, bottom, top) that faces -Y."""
    return _first_card(name, frame).copy_to(NodePath())


def glowing_beam(length: float, width: float) -> Node:
    """Two crossed strips along +Y, so that it shows from every side."""
    beam: Node = NodePath("laser")
    for roll in (0, 90):
        strip = _card("beam", (0, length, -width / 2, width / 2))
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
    return NodePath(maker.generate())


def _glow(node: Node) -> Node:
    node.set_light_off(1)
    node.set_material_off(1)
    node.set_shader_off(1)
    node.set_transparency(TransparencyAttrib.M_alpha)
    node.set_depth_write(False)
    return node
