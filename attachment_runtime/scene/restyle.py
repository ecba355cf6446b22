"""Looks that several attachments put on one mesh, and take off again in any order.

They go into the states of its geoms, which nothing under the node inherits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from panda3d.core import (
    ColorScaleAttrib,
    ColorWriteAttrib,
    DepthWriteAttrib,
    GeomNode,
    LVecBase4,
    RenderState,
    Texture,
    TextureAttrib,
    TextureStage,
    TransparencyAttrib,
)

from ..rig.nodes import Node

VEIL = RenderState.make(ColorWriteAttrib.make(ColorWriteAttrib.C_off), DepthWriteAttrib.make(DepthWriteAttrib.M_off), 1)
"""Hides a mesh, but not what is mounted under it."""


@dataclass
class _Layers:
    originals: list[RenderState]
    added: dict[object, RenderState] = field(default_factory=dict)

    def show_on(self, node: GeomNode) -> None:
        for index, state in enumerate(self.originals[: node.get_num_geoms()]):
            for layer in self.added.values():
                state = state.compose(layer)
            node.set_geom_state(index, state)


class Restyler:
    def __init__(self) -> None:
        self._meshes: dict[Node, _Layers] = {}

    def add(self, mesh: Node, layer: RenderState) -> Callable[[], None]:
        """Add a layer, and return what removes it."""
        layers = self._meshes.setdefault(mesh, _Layers(list(mesh.node().get_geom_states())))
        key = object()
        layers.added[key] = layer
        layers.show_on(mesh.node())

        def undo() -> None:
            del layers.added[key]
            layers.show_on(mesh.node())
            if not layers.added:
                del self._meshes[mesh]

        return undo

    def __contains__(self, mesh: Node) -> bool:
        return mesh in self._meshes


def paint(mesh: Node, color: Sequence[float] | None, texture: Texture | None) -> RenderState:
    state = RenderState.make_empty()
    if color is not None:
        state = state.set_attrib(ColorScaleAttrib.make(LVecBase4(*color)))
        if color[3] < 1:
            state = state.set_attrib(TransparencyAttrib.make(TransparencyAttrib.M_alpha))
    if texture is not None:
        textures: list[Any] = [
            own.get_attrib(TextureAttrib) for own in (mesh.get_state(), *mesh.node().get_geom_states())
        ]
        stages = {stage for own in textures if own for stage in own.on_stages if stage.mode == TextureStage.M_modulate}
        attrib = TextureAttrib.make()
        for stage in stages or [TextureStage.get_default()]:
            attrib = attrib.add_on_stage(stage, texture, 1)
        state = state.set_attrib(attrib)
    return state
