"""Makes equal materials, textures and texture stages of different models the same object.

Panda3D compares them by identity, so this is what uploads a pack's one atlas once and lets its parts be merged.
The converter marks whatever may be shared with a key that stands for its content.
"""

import weakref
from collections import Counter
from typing import Any

from panda3d.core import MaterialAttrib, NodePath, RenderState, TexMatrixAttrib, TextureAttrib

from .conventions import KEY_MARK


class SharedMaterials:
    """The materials, textures and stages in use, by their content key, each with a count of its users."""

    def __init__(self) -> None:
        self._objects: dict[str, Any] = {}
        self._users: Counter[str] = Counter()

    def adopt(self, model: NodePath) -> set[str]:
        """Rewrites a freshly loaded model, and returns the keys to release with it."""
        keys: set[str] = set()
        states: dict[RenderState, RenderState] = {}
        for path in model.find_all_matches("**/+GeomNode"):
            node: Any = path.node()
            for index, state in enumerate(node.get_geom_states()):
                if state not in states:
                    states[state] = self._shared_state(state, keys)
                node.set_geom_state(index, states[state])
        self._users.update(keys)
        return keys

    def keep_while(self, holder: object, keys: set[str]) -> None:
        """Keep the objects with these keys until `holder` is garbage collected."""
        self._users.update(keys)
        weakref.finalize(holder, self.release, keys)

    def release(self, keys: set[str]) -> None:
        for key in keys:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key], self._objects[key]

    def _shared(self, thing: Any, keys: set[str]) -> Any:
        _, mark, key = thing.name.rpartition(KEY_MARK)
        if not mark:
            return thing
        key = type(thing).__name__ + key
        keys.add(key)
        return self._objects.setdefault(key, thing)

    def _shared_state(self, state: RenderState, keys: set[str]) -> RenderState:
        material: Any = state.get_attrib(MaterialAttrib)
        if material is not None and material.material is not None:
            state = state.set_attrib(MaterialAttrib.make(self._shared(material.material, keys)))
        textures: Any = state.get_attrib(TextureAttrib)
        if textures is None or not any(KEY_MARK in textures.get_on_texture(s).name for s in textures.on_stages):
            return state
        shared: Any = TextureAttrib.make()  # from nothing, since its history is part of an attribute's identity
        for stage in textures.get_on_stages():
            shared_stage = self._shared(stage, keys)
            shared = shared.add_on_stage(shared_stage, self._shared(textures.get_on_texture(stage), keys))
            matrices: Any = state.get_attrib(TexMatrixAttrib)
            if matrices is not None and matrices.has_stage(stage):
                transform = matrices.get_transform(stage)
                state = state.set_attrib(matrices.remove_stage(stage).add_stage(shared_stage, transform))
        return state.set_attrib(shared)
