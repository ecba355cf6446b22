"""Hides the built-in clothes of a game's own Actor, when a body's definition shows only some meshes of that file."""

from __future__ import annotations

from contextlib import suppress

from ..fragments.common import BuiltInFragment
from ..rig.nodes import MissingMeshError, find_meshes, own_meshes
from ..scene.mount import Mount


class KeepMeshes(BuiltInFragment):
    """Hides all of the owner's own meshes but those named. Unlike `hide`, it leaves mounted garments alone."""

    meshes: tuple[str, ...]

    def apply(self, mount: Mount) -> None:
        with suppress(MissingMeshError):  # the owner is another model, and stays as it is
            kept = {mesh for name in self.meshes for mesh in find_meshes(mount.owner, name, "")}
            for mesh in own_meshes(mount.owner):
                if not (any(map(mesh.is_ancestor_of, kept)) or mesh.node().is_overall_hidden()):
                    mesh.hide()
                    mount.on_remove(mesh.show)
