"""The places that a definition offers: slots for parts, and sockets that its models lack."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from ..core.frozen import FrozenDict
from ..core.tags import Tag, fold
from .model import Model, Number, Scale, Vector

MAX_SLOTS = 256
MAX_SLIDE = 1000.0
"""Metres, either way."""


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"write the lower end first: [{ends[1]:g}, {ends[0]:g}]")
    return ends


_End = Annotated[Number, Field(ge=-MAX_SLIDE, le=MAX_SLIDE)]
Interval = Annotated[tuple[_End, _End], AfterValidator(_ordered)]


def refuse_repeats(names: Iterable[str], what: str) -> None:
    """Raise a ValueError if two names are equal apart from letter case."""
    seen = set()
    for name in names:
        if fold(name) in seen:
            raise ValueError(f'two {what} are named "{name}", letter case aside. Rename one')
        seen.add(fold(name))


def is_slot_name(name: str) -> bool:
    """Whether the name can be one step of a slot path."""
    return "/" not in name and "\\" not in name and name == name.strip() and name.isprintable()


def keyed_by_name(what: str) -> AfterValidator:
    """For a table: makes it read-only, and refuses two keys that differ only in letter case."""

    def validate(table: dict[str, object]) -> dict[str, object]:
        refuse_repeats(table, what)
        return FrozenDict(table)

    return AfterValidator(validate)


class Slot(Model):
    """A place for one part."""

    name: str = Field(min_length=1, max_length=100, description="Names the slot in a build's paths.")
    label: str = Field("", description="The name that players see. Defaults to `name`.")
    tag: Tag = Field("", description="Events sent to this tag reach the part in this slot.")
    socket: str | None = Field(None, description="A node or joint in this definition's meshes.")
    pos: Vector = Field((0.0, 0.0, 0.0), description="The part's offset from the socket, in metres.")
    hpr: Vector = Field((0.0, 0.0, 0.0), description="The part's heading, pitch and roll, in degrees.")
    scale: Scale = Field((1.0, 1.0, 1.0), description="The part's scale: one number, or one for each axis.")
    accepts: tuple[Tag, ...] = Field((), description="Parts with any of these tags fit.")
    accepts_parts: tuple[str, ...] = Field((), description="Parts of these names fit.")
    required: bool = Field(False, description="The build is unusable while this slot is empty and not blocked.")
    default: str | None = Field(None, description="The part that this slot comes with.")
    rail: Interval | None = Field(
        None, description="How far the part may slide along the socket's +Y axis: [from, to], in metres."
    )

    @field_validator("name")
    @classmethod
    def _fits_a_path(cls, name: str) -> str:
        if not is_slot_name(name):
            raise ValueError("a slot's name has no slash, no control character and no space at either end")
        return name

    @property
    def title(self) -> str:
        """What to show to players: its `label`, or else its `name`."""
        return self.label or self.name


class SocketDefinition(Model):
    """A named place, as good as an empty in the model."""

    on: str | None = Field(None, min_length=1, description="The node or joint that it is on. By default, the origin.")
    pos: Vector = Field((0.0, 0.0, 0.0), description="Its offset from there, in metres.")
    hpr: Vector = Field((0.0, 0.0, 0.0), description="Its heading, pitch and roll, in degrees.")
    scale: Scale = Field((1.0, 1.0, 1.0), description="One number, or one for each axis.")
