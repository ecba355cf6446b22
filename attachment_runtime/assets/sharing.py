"""Makes equal materials, textures and texture stages of different models the same object.

Panda3D compares them by identity, so this is what uploads a pack's one atlas once and lets its parts be merged.
The converter marks whatever may be shared with a key that stands for its content.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from panda3d.core import MaterialAttrib, NodePath, RenderState, TexMatrixAttrib, TextureAttrib

from .conventions import KEY_MARK


@dataclass(eq=False)
class Shared:
    """A material, texture or stage. Models that load later get the same one for as long as anyone holds this."""

    value: Any


class SharedMaterials:
    """The materials, textures and stages in use, by their content key."""

    def __init__(self) -> None:
        self._objects: WeakValueDictionary[str, Shared] = WeakValueDictionary()

    def adopt(self, model: NodePath) -> set[Shared]:
        """Rewrites a freshly loaded model, and returns what to hold while it is in use."""
        used: set[Shared] = set()
        states: dict[RenderState, RenderState] = {}
        for path in model.find_all_matches("**/+GeomNode"):
            node: Any = path.node()
            for index, state in enumerate(node.get_geom_states()):
                if state not in states:
                    states[state] = self._shared_state(state, used)
                node.set_geom_state(index, states[state])
        return used

    def _shared(self, thing: Any, used: set[Shared]) -> Any:
        _, mark, key = thing.name.rpartition(KEY_MARK)
        if not mark:
            return thing
        shared = self._objects.setdefault(type(thing).__name__ + key, Shared(thing))
        used.add(shared)
        return shared.value

    def _shared_state(self, state: RenderState, used: set[Shared]) -> RenderState:
        material: Any = state.get_attrib(MaterialAttrib)
        if material is not None and material.material is not None:
            state = state.set_attrib(MaterialAttrib.make(self._shared(material.material, used)))
        textures: Any = state.get_attrib(TextureAttrib)
        if textures is None or not any(KEY_MARK in textures.get_on_texture(s).name for s in textures.on_stages):
            return state
        shared: Any = TextureAttrib.make()  # from nothing, since its history is part of an attribute's identity
        for stage in textures.get_on_stages():
            shared_stage = self._shared(stage, used)
            shared = shared.add_on_stage(shared_stage, self._shared(textures.get_on_texture(stage), used))
            matrices: Any = state.get_attrib(TexMatrixAttrib)
            if matrices is not None and matrices.has_stage(stage):
                transform = matrices.get_transform(stage)
                state = state.set_attrib(matrices.remove_stage(stage).add_stage(shared_stage, transform))
        return state.set_attrib(shared)
