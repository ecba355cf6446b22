"""Changes to a mesh's render state, as layers that several attachments can add, and remove again in any order.

They go into the states of its geoms, so that nothing that is mounted under the node inherits them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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

from ..core.tags import fold
from ..rig.nodes import Node, find_meshes, material_name, own_meshes, picked_material

Layer = Callable[[RenderState, GeomNode, int], RenderState]
"""Gives a geom's new state, from its present one, its node and its index there."""

_UNDRAWN = RenderState.make(ColorWriteAttrib.make(0), DepthWriteAttrib.make(DepthWriteAttrib.M_off), 1)
_LAYERED = (
    *(ColorAttrib, ColorScaleAttrib, ColorWriteAttrib, DepthWriteAttrib),
    *(MaterialAttrib, TextureAttrib, TransparencyAttrib),
)


def veil(state: RenderState, node: GeomNode, index: int) -> RenderState:
    """A layer that hides a mesh without hiding what is mounted under it."""
    return state.compose(_UNDRAWN)


def is_veiled(state: RenderState) -> bool:
    """Whether a geom with this state is hidden by `veil`."""
    return state.compose(_UNDRAWN) == state


@dataclass(frozen=True)
class OnMaterial:
    """A layer that is limited to the geoms of one material."""

    name: str
    layer: Layer

    def __call__(self, state: RenderState, node: GeomNode, index: int) -> RenderState:
        return self.layer(state, node, index) if fold(material_name(node, index)) == self.name else state


def limited_to(layer: Layer, name: str) -> Layer:
    """The layer, limited to one material if this entry of a fragment's `meshes` names one."""
    return layer if (material := picked_material(name)) is None else OnMaterial(material, layer)


@dataclass(frozen=True, eq=False)
class Paint:
    """A colour that multiplies the base colour, and a texture that replaces it."""

    color: Sequence[float] | None
    texture: Texture | None
    from_linear: Callable[[Sequence[float]], Sequence[float]] = tuple

    def __call__(self, state: RenderState, node: GeomNode, index: int) -> RenderState:
        if self.texture is not None:
            own: Any = node.get_state().compose(state).get_attrib(TextureAttrib)
            stages = [stage for stage in (own.on_stages if own else ()) if stage.mode == TextureStage.M_modulate]
            textures: Any = TextureAttrib.make()
            for stage in stages or [TextureStage.get_default()]:
                textures = textures.add_on_stage(stage, self.texture, 1)
            state = with_base_color(state.compose(RenderState.make(textures)), node, LVecBase4(1))
        if self.color is not None:
            state = state.compose(RenderState.make(ColorScaleAttrib.make(LVecBase4(*self.from_linear(self.color)))))
            if self.color[3] < 1:
                state = state.set_attrib(TransparencyAttrib.make(TransparencyAttrib.M_alpha))
        return state


def with_base_color(state: RenderState, node: GeomNode, color: LVecBase4) -> RenderState:
    """The state with another base colour, which is set both as the flat colour and in the material."""
    attrib: Any = node.get_state().compose(state).get_attrib(MaterialAttrib)
    own = attrib and attrib.material
    if own and (own.has_base_color() or own.has_diffuse()):
        material = Material(own)
        if own.has_base_color():
            material.base_color = color
        else:
            material.diffuse = material.ambient = color
        state = state.set_attrib(MaterialAttrib.make(material))
    return state.set_attrib(ColorAttrib.make_flat(color))


class _Layers:
    """The layers on one mesh, and the states that its geoms would have without them."""

    def __init__(self, node: GeomNode) -> None:
        self.added: dict[object, Layer] = {}
        self._node = node
        self._plain = self._shown = list(node.get_geom_states())

    def show(self) -> None:
        node = self._node
        now = list(node.get_geom_states())
        self._plain = [*map(_without_layers, now, self._shown, self._plain), *now[len(self._plain) :]]
        self._shown = []
        for index, state in enumerate(self._plain):
            for layer in self.added.values():
                state = layer(state, node, index)
            self._shown.append(state)
            node.set_geom_state(index, state)


def _without_layers(now: RenderState, shown: RenderState, plain: RenderState) -> RenderState:
    """A geom's state with the layers taken off, but with whatever the game has changed since they went on."""
    if now == shown:
        return plain
    for kind in _LAYERED:
        if shown.get_attrib(kind) != plain.get_attrib(kind):
            now = now.set_attrib(plain.get_attrib(kind)) if plain.has_attrib(kind) else now.remove_attrib(kind)
    return now


class Restyler:
    """The layers on all the meshes of one owner."""

    def __init__(self) -> None:
        self._meshes: dict[GeomNode, _Layers] = {}

    def refresh(self) -> None:
        """Apply every layer again."""
        for layers in self._meshes.values():
            layers.show()

    def paint(self, root: Node, names: Sequence[str], layer: Layer) -> list[Callable[[], None]]:
        """Add a layer to the named meshes of a model, or with no names to all its own. Returns what undoes each."""
        picked = [(mesh, limited_to(layer, name)) for name in names for mesh in find_meshes(root, name, root.name)]
        return [self.add(*each) for each in dict.fromkeys(picked or [(mesh, layer) for mesh in own_meshes(root)])]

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
