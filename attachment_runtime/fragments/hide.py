"""Hides parts of the owner, such as hair under a helmet."""

from typing import ClassVar

from pydantic import Field

from ..content import Fragment
from .common import BuiltInFragment, Mount


class HideFragment(BuiltInFragment, type="hide"):
    """Hides named meshes of the owner and of its other attachments, until the last one that hides them goes.

    In a weapon or a body, it hides that definition's own mesh if there is one of that name.
    """

    naming_keys: ClassVar[tuple[str, ...]] = ("meshes",)

    meshes: tuple[str, ...] = Field(min_length=1, description="The names of the meshes to hide.")
    optional: bool = Field(False, description="Accept an owner that has no such mesh at present.")

    def apply(self, mount: Mount) -> None:
        mount.hide(self.meshes, optional=self.optional)

    def for_check(self) -> Fragment | None:
        return self.changed(optional=True)  # what it names may be on another attachment

    def hidden_meshes(self) -> tuple[str, ...]:
        return () if self.optional else self.meshes

    def without_owner(self, on_owner: bool, has_leader: bool) -> Fragment | None:
        return self.changed(optional=True)  # a weapon may still have the mesh itself
