"""A rigid model."""

from collections.abc import Iterator

from .common import MeshFragment, Mount, Preparation, adjusted_for_body


class StaticMeshFragment(MeshFragment, type="static_mesh"):
    """Shows a rigid model."""

    def prepare(self, preparation: Preparation) -> Iterator[None]:
        return preparation.model(adjusted_for_body(self, preparation).model, self.meshes)

    def apply(self, mount: Mount) -> None:
        mesh = adjusted_for_body(self, mount)
        mount.show_model(mesh.model, mesh.meshes, mesh.socket, mesh.pos, mesh.hpr, mesh.scale)
