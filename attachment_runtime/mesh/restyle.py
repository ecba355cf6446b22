"""Layers that several attachments put on one mesh, and take off again in any order.

They go into the states of its geoms, which nothing under the node inherits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from panda3d.core import (
    ColorAttrib,
    ColorScaleAttrib,
    ColorWriteAttrib,
    DepthWriteAttrib,
    GeomNode,
    LVecBase4,
    Material,
    MaterialAttrib,
    RenderState,
    Texture,
    TextureAttrib,
    TextureStage,
    TransparencyAttrib,
)

from ..rig.nodes import Node

Layer = Callable[[RenderState, RenderState], RenderState]
"""Gives a geom's new state, from its present one and that of its node."""

_UNDRAWN = RenderState.make(ColorWriteAttrib.make(0), DepthWriteAttrib.make(DepthWriteAttrib.M_off), 1)
_LAYERED = (
    *(ColorAttrib, ColorScaleAttrib, ColorWriteAttrib, DepthWriteAttrib),
    *(MaterialAttrib, TextureAttrib, TransparencyAttrib),
)


def veil(state: RenderState, inherited: RenderState) -> RenderState:
    """Hides a mesh, but not what is mounted under it."""
    return state.compose(_UNDRAWN)


@dataclass(frozen=True, eq=False)
class Paint:
    """A colour that multiplies the base colour, and a texture that replaces it."""

    color: Sequence[float] | None
    texture: Texture | None
    from_linear: Callable[[Sequence[float]], Sequence[float]] = tuple

    def __call__(self, state: RenderState, inherited: RenderState) -> RenderState:
        if self.texture is not None:
            whole = inherited.compose(state)
            own: Any = whole.get_attrib(TextureAttrib)
            stages = [stage for stage in (own.on_stages if own else ()) if stage.mode == TextureStage.M_modulate]
            textures: Any = TextureAttrib.make()
            for stage in stages or [TextureStage.get_default()]:
                textures = textures.add_on_stage(stage, self.texture, 1)
            state = _whitened(state.compose(RenderState.make(textures)), whole)
        if self.color is not None:
            state = state.compose(RenderState.make(ColorScaleAttrib.make(LVecBase4(*self.from_linear(self.color)))))
            if self.color[3] < 1:
                state = state.set_attrib(TransparencyAttrib.make(TransparencyAttrib.M_alpha))
        return state


def _whitened(state: RenderState, whole: RenderState) -> RenderState:
    """The base colour may be in the vertices, or in the material."""
    attrib: Any = whole.get_attrib(MaterialAttrib)
    own = attrib and attrib.material
    if own and (own.has_base_color() or own.has_diffuse()):
        white = Material(own)
        if own.has_base_color():
            white.base_color = LVecBase4(1)
        else:
            white.diffuse = white.ambient = LVecBase4(1)
        state = state.set_attrib(MaterialAttrib.make(white))
    return state.set_attrib(ColorAttrib.make_flat(LVecBase4(1)))


class _Layers:
    def __init__(self, node: GeomNode) -> None:
        self.added: dict[object, Layer] = {}
        self._node = node
        self._plain = self._shown = list(node.get_geom_states())

    def show(self) -> None:
        node, inherited = self._node, self._node.get_state()
        now = list(node.get_geom_states())
        self._plain = [*map(_without_layers, now, self._shown, self._plain), *now[len(self._plain) :]]
        self._shown = [reduce(lambda s, layer: layer(s, inherited), self.added.values(), s) for s in self._plain]
        for index, state in enumerate(self._shown):
            node.set_geom_state(index, state)


def _without_layers(now: RenderState, shown: RenderState, plain: RenderState) -> RenderState:
    """Keeps what the game has changed since the layers went on, such as a material that it replaced."""
    if now == shown:
        return plain
    for kind in _LAYERED:
        if shown.get_attrib(kind) != plain.get_attrib(kind):
            now = now.set_attrib(plain.get_attrib(kind)) if plain.has_attrib(kind) else now.remove_attrib(kind)
    return now


class Restyler:
    def __init__(self) -> None:
        self._meshes: dict[GeomNode, _Layers] = {}

    def refresh(self) -> None:
        """Apply every layer again."""
        for layers in self._meshes.values():
            layers.show()

    def add(self, mesh: Node, layer: Layer) -> Callable[[], None]:
        """Add a layer, and return what removes it."""
        node, key = mesh.node(), object()
        layers = self._meshes[node] = self._meshes.get(node) or _Layers(node)
        layers.added[key] = layer
        layers.show()

        def undo() -> None:
            del layers.added[key]
            layers.show()
            if not layers.added:
                del self._meshes[node]

        return undo
