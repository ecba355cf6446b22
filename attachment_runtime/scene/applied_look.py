"""The look of one component, or of an owner's own meshes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from panda3d.core import Character, Texture

from ..content import TextureFile
from ..content.look import NO_LOOK, Look
from ..core.names import find_name
from ..mesh.dye import Dye
from ..rig.garment import Garment
from ..rig.sockets import Sockets
from .requests import Load
from .services import Services


class AppliedLook:
    """Loads the textures of a `Look`, and keeps the previous look until they are in.

    It then calls `on_changed`, so that the owner calls `apply` and paints with `dye`.
    """

    def __init__(self, services: Services, on_changed: Callable[[], object]) -> None:
        self.dye: Dye | None = None
        self._services, self._on_changed = services, on_changed
        self._wanted = self._shown = NO_LOOK
        self._loads: dict[str, Load] = {}
        self._frozen: list[Any] = []

    def set(self, look: Look, preload: Callable[[Load], object]) -> None:
        """Ask for a look. `preload` is given the load of each texture that is not yet held."""
        if look != self._wanted:
            self._wanted = look
            for name in set(look.textures.values()) - self._loads.keys():
                load = self._loads[name] = Load(name, self._services.catalog, self._services.assets)
                load.completion.connect(self._show_if_loaded)
                preload(load)
            self._show_if_loaded()

    def apply(self, models: Iterable[Sockets]) -> None:
        """Set the morph targets. Colours and textures go on through `dye`."""
        while self._frozen:
            self._frozen.pop().clear_forced_channel()
        morphs = self._shown.morphs
        for model in models:
            if isinstance(model, Garment):
                model.set_morphs(morphs)
                continue
            for character in (rig.character.node() for rig in model.rigs) if morphs else ():
                for slider in _sliders(character):
                    if (weight := find_name(morphs, slider.name)) is not None:
                        slider.apply_freeze_scalar(weight)
                        self._frozen.append(slider)
            for rig in model.known_rigs:
                rig.character.node().force_update()

    def release(self) -> None:
        self._wanted = NO_LOOK
        self._show_if_loaded()

    def _show_if_loaded(self) -> None:
        look = self._wanted
        if all(self._loads[name].request.done for name in look.textures.values()):
            for name in self._loads.keys() - look.textures.values():
                self._loads.pop(name).release()
            found = {material: _texture_of(self._loads[name]) for material, name in look.textures.items()}
            textures = {material: texture for material, texture in found.items() if texture}
            from_linear = self._services.assets.colors.from_linear
            self.dye = Dye(look.colors, textures, from_linear) if look.colors or textures else None
            self._shown = look
            self._on_changed()


def _texture_of(load: Load) -> Texture | None:
    """The texture that was loaded, or None if loading failed, which has been logged."""
    textures = (handle.value for asset, handle in load.handles.items() if isinstance(asset, TextureFile))
    return next(textures, None)


def _sliders(character: Character) -> list[Any]:
    """A character's morph targets."""
    parts: list[Any] = list(character.get_bundles())
    for part in parts:
        parts += part.get_children()
    return [part for part in parts if part.get_type().name == "CharacterSlider"]
