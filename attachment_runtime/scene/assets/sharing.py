"""Makes equal materials, textures and texture stages of different models the same object.

Panda3D compares them by identity, so this is what uploads a pack's one atlas once and lets its parts be merged.
The converter marks whatever may be shared with a key that stands for its content.
"""

from collections import Counter
from typing import Any

from panda3d.core import MaterialAttrib, NodePath, RenderState, TexMatrixAttrib, TextureAttrib

KEY_MARK = "#shared:"


class SharedLooks:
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
        for stage in textures.get_on_stages() if textures is not None else ():
            own = textures.get_on_texture(stage)
            texture, shared_stage = self._shared(own, keys), self._shared(stage, keys)
            if texture == own and shared_stage == stage:
                continue
            textures = textures.remove_on_stage(stage).add_on_stage(shared_stage, texture)
            state = state.set_attrib(textures)
            matrices: Any = state.get_attrib(TexMatrixAttrib)
            if matrices is not None and matrices.has_stage(stage):
                transform = matrices.get_transform(stage)
                state = state.set_attrib(matrices.remove_stage(stage).add_stage(shared_stage, transform))
        return state
