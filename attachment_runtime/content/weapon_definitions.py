"""Definitions that also carry rules: weapons and their parts."""

from collections.abc import Iterable
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from ..core.tags import Tag, TagFilter, fold
from .definition import AttachmentDefinition
from .model import Model, Number, Vector
from .stats import Amount, Modifier

MAX_SLOTS = 256
MAX_SLIDE = 1000.0
"""Metres, either way."""

RailEnd = Annotated[Number, Field(ge=-MAX_SLIDE, le=MAX_SLIDE)]


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if fold(name) in seen:
            raise ValueError(f'two {what} are named "{name}", letter case aside. Rename one')
        seen.add(fold(name))


class Slot(Model):
    """A place for one part."""

    name: str = Field(min_length=1, max_length=100, description="Names the slot in a build's paths.")
    label: str = Field("", description="The name that players see. Defaults to `name`.")
    tag: Tag = Field("", description="Events sent to this tag reach the part in this slot.")
    socket: str | None = Field(None, description="A node or joint in this definition's meshes.")
    pos: Vector = Field((0.0, 0.0, 0.0), description="The part's offset from the socket, in metres.")
    hpr: Vector = Field((0.0, 0.0, 0.0), description="The part's heading, pitch and roll, in degrees.")
    accepts: tuple[Tag, ...] = Field((), description="Parts with any of these tags fit.")
    accepts_parts: tuple[str, ...] = Field((), description="Parts of these names fit.")
    required: bool = Field(False, description="The weapon is unusable while this slot is empty and not blocked.")
    default: str | None = Field(None, description="The part that this slot comes with.")
    rail: tuple[RailEnd, RailEnd] | None = Field(
        None, description="How far the part may slide along the socket's +Y axis: [from, to], in metres."
    )

    @field_validator("name")
    @classmethod
    def _fits_a_path(cls, name: str) -> str:
        if "/" in name or "\\" in name or name != name.strip() or not name.isprintable():
            raise ValueError("a slot's name has no slash, no control character and no space at either end")
        return name

    @field_validator("rail")
    @classmethod
    def _ordered(cls, rail: tuple[float, float] | None) -> tuple[float, float] | None:
        if rail and rail[0] > rail[1]:
            raise ValueError(f"write the lower end first: [{rail[1]:g}, {rail[0]:g}]")
        return rail

    @property
    def title(self) -> str:
        return self.label or self.name


class WeaponDefinition(AttachmentDefinition):
    """The rules that weapons and parts have in common."""

    slots: tuple[Slot, ...] = Field((), description="Where parts go.")
    capabilities: tuple[Tag, ...] = Field((), description="What this lets the weapon do, such as FireMode.Auto.")
    requires: TagFilter | None = Field(None, description="A condition on the tags of the rest of the build.")
    requires_parts: tuple[str, ...] = Field((), description="Parts or weapons that must all be in the build.")
    conflicts: tuple[Tag, ...] = Field((), description="Tags that the rest of the build must not have.")
    conflicts_parts: tuple[str, ...] = Field((), description="Parts or weapons that this cannot go with.")
    blocks: tuple[Tag, ...] = Field((), description="Other slots with any of these tags must stay empty.")
    blocks_slots: tuple[str, ...] = Field((), description="Other slots of these names must stay empty.")
    modifiers: tuple[Modifier, ...] = Field((), description="Changes to the weapon's stats.")

    @field_validator("slots")
    @classmethod
    def _distinct_slots(cls, slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
        if len(slots) > MAX_SLOTS:
            raise ValueError(f"more than {MAX_SLOTS} slots")
        if len(slots) > 1:
            _refuse_repeats([slot.name for slot in slots], "slots")
        return slots


class WeaponMaster(WeaponDefinition):
    """A weapon, before any part is fitted."""

    kind: ClassVar[str] = "weapon"

    stats: dict[str, Amount] = Field({}, description="Base values. A stat with none starts at 0.")

    @field_validator("stats")
    @classmethod
    def _distinct_stats(cls, stats: dict[str, float]) -> dict[str, float]:
        _refuse_repeats(stats, "stats")
        return stats


class WeaponPart(WeaponDefinition):
    """Something that fits a slot."""

    kind: ClassVar[str] = "part"

    replaces_tags: tuple[Tag, ...] | None = Field(
        None, description="For a conversion kit: other rules see these instead of the weapon's own tags."
    )
    replaces_mesh: bool = Field(
        False, description="For a conversion kit: this part's fragments are shown instead of the weapon's."
    )
