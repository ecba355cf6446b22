"""What fragments can work out before they are applied, a little in each frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..assets import AssetHandle
from ..content import Asset, AttachmentDefinition
from ..content.definition import walk_fragments
from ..core.steps import Steps
from ..rig.fitting import choose_rig, fit_to
from ..rig.prototypes import Prototype, prototype

if TYPE_CHECKING:
    from .component import AttachmentComponent


class Preparation:
    """Only fills caches: applying does whatever is left, and reports any error."""

    def __init__(self, component: AttachmentComponent, handles: dict[Asset, AssetHandle]) -> None:
        self._component, self._handles = component, handles

    def steps(self, definition: AttachmentDefinition) -> Steps[None]:
        try:
            for _, fragment in walk_fragments(definition.fragments):
                yield from fragment.prepare(self)
        except Exception:
            return

    def model(self, model: Asset, meshes: Sequence[str], animated: bool = False) -> Steps[None]:
        source, is_new = self._prototype(model, meshes, animated)
        if is_new:
            yield
            source.copy_ahead()
            yield

    def garment(self, model: Asset, meshes: Sequence[str]) -> Steps[None]:
        source, is_new = self._prototype(model, meshes, animated=False)
        if is_new:
            yield
        rig = choose_rig(source, self._component._leader)
        fit = yield from fit_to(source, rig)
        for mesh in fit.meshes:
            for _, skin, _ in mesh.skins:
                if skin is not None:
                    yield from skin.bind_ahead(rig)

    def _prototype(self, model: Asset, meshes: Sequence[str], animated: bool) -> tuple[Prototype, bool]:
        handle = self._handles[model]
        known = len(handle.derived)
        return prototype(handle, meshes, animated), len(handle.derived) > known
