"""One instance's colours and textures, by material."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from panda3d.core import ColorAttrib, ColorScaleAttrib, GeomNode, LVecBase4, RenderState, Texture, TransparencyAttrib

from ..assets.columns import read_column
from ..assets.conventions import source_material
from ..content.look import ALL_MATERIALS
from ..core.names import find_name
from ..rig.nodes import material_name
from .restyle import Paint, with_base_color


@dataclass(frozen=True, eq=False)
class Dye:
    """A layer that replaces base colours. It changes render states only, so no mesh is rebuilt for it."""

    colors: Mapping[str, Sequence[float]]
    textures: Mapping[str, Texture]
    from_linear: Callable[[Sequence[float]], Sequence[float]]

    def __call__(self, state: RenderState, node: GeomNode, index: int) -> RenderState:
        name = material_name(node, index)
        texture = find_name(self.textures, name) or self.textures.get(ALL_MATERIALS)
        if texture is not None:
            state = Paint(None, texture)(state, node, index)
        if (color := find_name(self.colors, name) or self.colors.get(ALL_MATERIALS)) is None:
            return state
        source = source_material(node, index)
        alpha = color[3] if len(color) > 3 else source.color[3] if source else 1.0
        wanted = LVecBase4(*self.from_linear((*color[:3], alpha)))
        if alpha < 1 and len(color) > 3:
            state = state.set_attrib(TransparencyAttrib.make(TransparencyAttrib.M_alpha))
        if source is None:
            return with_base_color(state, node, wanted)
        if texture is not None or not _has_vertex_colors(node, index):
            return state.set_attrib(ColorAttrib.make_flat(wanted))
        # The file's own vertex colours were multiplied by its factor, and must stay.
        scale = [new / max(old, 1e-3) for new, old in zip(wanted, self.from_linear(source.color), strict=True)]
        return state.compose(RenderState.make(ColorScaleAttrib.make(LVecBase4(*scale))))


def _has_vertex_colors(node: GeomNode, index: int) -> bool:
    colors: Any = read_column(node.get_geom(index).get_vertex_data(), "color")
    return bool((colors != colors[:1]).any())
