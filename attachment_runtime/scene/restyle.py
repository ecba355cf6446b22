"""Tints and textures that several attachments put on one mesh, and take off again in any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from panda3d.core import (
    ColorScaleAttrib,
    LVecBase4,
    RenderState,
    Texture,
    TextureAttrib,
    TextureStage,
    TransparencyAttrib,
)

from .nodes import Node

_RESTYLED = [kind.get_class_slot() for kind in (ColorScaleAttrib, TextureAttrib, TransparencyAttrib)]


@dataclass
class _Layers:
    original: RenderState
    added: dict[object, RenderState] = field(default_factory=dict)


class Restyler:
    def __init__(self) -> None:
        self._meshes: dict[Node, _Layers] = {}

    def add(self, mesh: Node, color: Sequence[float] | None, texture: Texture | None) -> Callable[[], None]:
        """Add a layer, and return what removes it."""
        layers = self._meshes.setdefault(mesh, _Layers(mesh.get_state()))
        key = object()
        layers.added[key] = _layer(mesh, color, texture)
        _show(mesh, layers)

        def undo() -> None:
            del layers.added[key]
            _show(mesh, layers)
            if not layers.added:
                del self._meshes[mesh]

        return undo


def _layer(mesh: Node, color: Sequence[float] | None, texture: Texture | None) -> RenderState:
    state = RenderState.make_empty()
    if color is not None:
        state = state.set_attrib(ColorScaleAttrib.make(LVecBase4(*color)))
        if color[3] < 1:
            state = state.set_attrib(TransparencyAttrib.make(TransparencyAttrib.M_alpha))
    if texture is not None:
        stages = [stage for stage in mesh.find_all_texture_stages() if stage.mode == TextureStage.M_modulate]
        attrib = TextureAttrib.make()
        for stage in stages or [TextureStage.get_default()]:
            attrib = attrib.add_on_stage(stage, texture, 1)
        state = state.set_attrib(attrib)
    return state


def _show(mesh: Node, layers: _Layers) -> None:
    state = layers.original
    for layer in layers.added.values():
        state = state.compose(layer)
    for slot in _RESTYLED:  # the rest of the mesh's state is the game's to change meanwhile
        if state.has_attrib(slot):
            mesh.set_attrib(state.get_attrib(slot), state.get_override(slot))
        else:
            mesh.node().clear_attrib(slot)
