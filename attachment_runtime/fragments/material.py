"""A colour or a texture on the parent's mesh."""

from typing import ClassVar

from pydantic import Field

from ..content import Fragment, TextureFile
from .common import BuiltInFragment, Color, Mount


class MaterialFragment(BuiltInFragment, type="material"):
    """Tints or re-textures its parent's mesh; at the top level, whatever owns the component."""

    naming_keys: ClassVar[tuple[str, ...]] = ("meshes",)

    color: Color | None = Field(None, description="Multiplies the mesh's colours: red, green, blue, optional alpha.")
    texture: TextureFile | None = Field(None, description="Replaces the base colour.")
    meshes: tuple[str, ...] = Field((), description="Change only the meshes of these names.")

    def apply(self, mount: Mount) -> None:
        mount.restyle(self.meshes, self.color, mount.asset(self.texture) if self.texture else None)

    def without_owner(self, on_owner: bool, has_leader: bool) -> Fragment | None:
        return None if on_owner else self
