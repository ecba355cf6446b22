"""A rigid model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .common import MeshFragment

if TYPE_CHECKING:
    from ..scene import Mount
    from ..scene.preparation import Preparation


class StaticMeshFragment(MeshFragment, type="static_mesh"):
    """Shows a rigid model."""

    def prepare(self, preparation: Preparation) -> Iterator[None]:
        return preparation.model(self.model, self.meshes)

    def apply(self, mount: Mount) -> None:
        mount.show_model(self.model, self.meshes, self.socket, self.pos, self.hpr, self.scale)
