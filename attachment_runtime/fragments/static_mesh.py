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
        return preparation.model(self.on_body(preparation).model, self.meshes)

    def apply(self, mount: Mount) -> None:
        mesh = self.on_body(mount)
        mount.show_model(mesh.model, mesh.meshes, mesh.socket, mesh.pos, mesh.hpr, mesh.scale)
