"""A rigid model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .common import MeshFragment

if TYPE_CHECKING:
    from ..scene import Mount


class StaticMeshFragment(MeshFragment, type="static_mesh"):
    """Shows a rigid model."""

    def apply(self, mount: Mount) -> None:
        mount.show_model(self.model, self.meshes, self.socket, self.pos, self.hpr, self.scale)
