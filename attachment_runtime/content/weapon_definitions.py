"""Definitions that also carry rules: weapons and their parts."""

from typing import ClassVar

from pydantic import Field

from ..tags import Tag, TagFilter
from .definition import AttachmentDefinition
from .model import Model, Number
from .stats import Modifier


class Slot(Model):
    """A place for one part."""

    name: str = Field(description="Names the slot in a build's paths.")
    tag: Tag = Field("", description="Events sent to this tag reach the part in this slot.")
    socket: str | None = Field(None, description="A node or joint in this definition's meshes.")
    accepts: tuple[Tag, ...] = Field((), description="Parts with any of these tags fit.")
    accepts_parts: tuple[str, ...] = Field((), description="Parts of these names fit.")
    required: bool = Field(False, description="The weapon is unusable while this slot is empty.")


class WeaponMaster(AttachmentDefinition):
    """A weapon, before any part is fitted."""

    kind: ClassVar[str] = "weapon"

    stats: dict[str, Number] = Field({}, description="Base values.")
    slots: tuple[Slot, ...] = Field((), description="Where parts go.")


class WeaponPart(AttachmentDefinition):
    """Something that fits a slot."""

    kind: ClassVar[str] = "part"

    slots: tuple[Slot, ...] = Field((), description="Where further parts go.")
    requires: TagFilter | None = Field(None, description="Tags that the build must have.")
    conflicts: tuple[Tag, ...] = Field((), description="Tags that the build must not have.")
    conflicts_parts: tuple[str, ...] = Field((), description="Parts or weapons that this cannot go with.")
    modifiers: tuple[Modifier, ...] = Field((), description="Changes to the weapon's stats.")
