"""An attachment: an ordered tree of fragments, and the rules that it brings to a build."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, ValidatorFunctionWrapHandler, WrapValidator, field_validator
from pydantic.json_schema import SkipJsonSchema

from ..core.frozen import EMPTY, FrozenDict, freeze_data
from ..core.problems import Problem
from ..core.tags import Tag, TagFilter
from .assets import Asset, TextureFile
from .fragment import AnyFragment, Fragment
from .model import Color, Model
from .slots import MAX_SLOTS, Interval, Slot, SocketDefinition, keyed_by_name, refuse_repeats
from .stats import Modifier, StatChange
from .toml_file import Location, line_of

MAX_FRAGMENT_DEPTH = 64
MAX_FRAGMENTS = 4096
MAX_DEFINITION_DATA_BYTES = 64 << 10


def _one_error(palette: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(palette)
    except ValueError:
        raise ValueError('expected "any", or a list of colours such as [[1, 0, 0], [0, 0, 1]]') from None


Palette = Annotated[Literal["any"] | tuple[Color, ...], WrapValidator(_one_error)]
GameData = Annotated[dict[str, Any], AfterValidator(lambda data: freeze_data(data, MAX_DEFINITION_DATA_BYTES))]


def walk_fragments(
    fragments: Sequence[Fragment], location: Location = ("fragments",)
) -> Iterator[tuple[Location, Fragment]]:
    """Each fragment with its place in the file, parents before children."""
    for index, fragment in enumerate(fragments):
        yield (*location, index), fragment
        if fragment.children:
            yield from walk_fragments(fragment.children, (*location, index, "children"))


@dataclass(frozen=True)
class Inheritance:
    """Which keys of a definition its own file wrote. The others are in its base, at the same location."""

    base: "AttachmentDefinition"
    written: dict[Location, Location] = field(hash=False)
    """From the location in the definition to that in the file."""

    def in_file(self, location: Location) -> Location | None:
        for length in range(1, len(location) + 1):
            if own := self.written.get(location[:length]):
                return (*own, *location[length:])
        return None


class AttachmentDefinition(Model):
    """What a component mounts, and what a slot holds: a garment, a gem, a lantern."""

    kind: ClassVar[str] = "attachment"
    """What sort of definition it is: "attachment", "weapon", "part" or "body"."""

    id: SkipJsonSchema[str] = ""
    """The name of its file, without the ending."""
    source: SkipJsonSchema[str | None] = Field(None, exclude=True, repr=False)
    """The path of its file, or None for a definition made in Python."""
    inheritance: SkipJsonSchema[Any] = Field(None, exclude=True, repr=False)
    """If its file has `extends`, an object whose `base` is the definition that it extends. Otherwise None."""
    name: str = Field("", description="The name that players see. Defaults to the file's name.")
    description: str = Field("", description="A sentence for players.")
    tags: tuple[Tag, ...] = Field((), description="What this is, such as Part.Optic.Magnified.")
    fragments: tuple[AnyFragment, ...] = Field((), description="What it shows and does, applied in order.")
    slots: tuple[Slot, ...] = Field((), description="Where parts go.")
    capabilities: tuple[Tag, ...] = Field((), description="What this lets the build do, such as FireMode.Auto.")
    requires: TagFilter | None = Field(None, description="A condition on the tags of the rest of the build.")
    requires_parts: tuple[str, ...] = Field((), description="Parts or weapons that must all be in the build.")
    conflicts: tuple[Tag, ...] = Field((), description="Tags that the rest of the build must not have.")
    conflicts_parts: tuple[str, ...] = Field((), description="Parts or weapons that this cannot go with.")
    blocks: tuple[Tag, ...] = Field((), description="Other slots with any of these tags must stay empty.")
    blocks_slots: tuple[str, ...] = Field((), description="Other slots of these names must stay empty.")
    modifiers: tuple[Modifier, ...] = Field((), description="Changes to the build's stats.")
    footprint: Interval | None = Field(
        None, description="The stretch of rail that it takes: [from, to], in metres about its position."
    )
    sockets: dict[str, SocketDefinition] = Field(EMPTY, description="Sockets by name, beside those of its models.")
    dyes: Annotated[dict[str, Palette], keyed_by_name("materials")] | None = Field(
        None, description='The only materials that a look may colour, each with a list of colours or "any".'
    )
    morphs: Annotated[dict[str, Interval], keyed_by_name("morph targets")] = Field(
        EMPTY, description="By morph target, the [least, most] weight that a look may give it. Any other has 0 to 1."
    )
    accepts_textures: tuple[Tag, ...] | None = Field(
        None, description="The only textures that a look may use, by their definitions' tags or names."
    )
    data: GameData = Field(EMPTY, description="The game's own values, such as a price. Never read here.")

    @field_validator("slots")
    @classmethod
    def _distinct_slots(cls, slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
        if len(slots) > MAX_SLOTS:
            raise ValueError(f"more than {MAX_SLOTS} slots")
        if len(slots) > 1:
            refuse_repeats([slot.name for slot in slots], "slots")
        return slots

    @field_validator("sockets")
    @classmethod
    def _distinct_sockets(cls, sockets: dict[str, SocketDefinition]) -> dict[str, SocketDefinition]:
        if len(sockets) > MAX_SLOTS:
            raise ValueError(f"more than {MAX_SLOTS} sockets")
        if not all(name and name.isprintable() for name in sockets):
            raise ValueError("a socket's name is not empty, and has no control character")
        refuse_repeats(sockets, "sockets")
        return FrozenDict(sockets)

    @field_validator("fragments")
    @classmethod
    def _within_limits(cls, fragments: tuple[Fragment, ...]) -> tuple[Fragment, ...]:
        level: Sequence[Fragment] = fragments
        count = 0
        for _ in range(MAX_FRAGMENT_DEPTH):
            if (count := count + len(level)) > MAX_FRAGMENTS:
                raise ValueError(f"more than {MAX_FRAGMENTS} fragments")
            if not (level := [child for fragment in level for child in fragment.children]):
                return fragments
        raise ValueError(f"fragments are nested more than {MAX_FRAGMENT_DEPTH} deep")

    @property
    def title(self) -> str:
        """What to show to players: its `name`, or else its `id`."""
        return self.name or self.id

    @property
    def primary_id(self) -> str:
        """The type and the name, such as "AttachmentDefinition:Scope4x"."""
        return f"{type(self).__name__}:{self.id}"

    @cached_property
    def soft_refs(self) -> tuple[Asset, ...]:
        """Every file that its fragments need, each once."""
        return tuple(dict.fromkeys(ref for _, item in walk_fragments(self.fragments) for ref in item.soft_refs()))

    @cached_property
    def stat_fragments(self) -> dict[Location, StatChange]:
        """Its `stat` fragments, by their place in the file. They change whoever wears or holds it."""
        fragments: dict[Location, object] = dict(walk_fragments(self.fragments))
        return {place: item for place, item in fragments.items() if isinstance(item, StatChange)}

    @cached_property
    def texture(self) -> TextureFile | None:
        """What a look that names this definition shows: the first texture among its `material` fragments."""
        materials = (item for _, item in walk_fragments(self.fragments) if item.type_name == "material")
        return next(filter(None, (getattr(item, "texture", None) for item in materials)), None)

    def problem(self, message: str, *location: str | int) -> Problem:
        """A problem at a key of this definition's file, such as `"slots", 0, "socket"`."""
        definition, location = origin(self, location)
        if definition.source is None:
            return Problem(message, self.primary_id if self.id else None)
        return Problem(message, definition.source, line_of(definition.source, location))


def origin(definition: AttachmentDefinition, location: Location) -> tuple[AttachmentDefinition, Location]:
    """The definition whose file wrote a key, which may be one that this one extends, and the key's place there."""
    if not (location and (inheritance := definition.inheritance)):
        return definition, location
    return (definition, own) if (own := inheritance.in_file(location)) else origin(inheritance.base, location)


Named = str | AttachmentDefinition
"""A definition or its name."""


def name_of(named: Named) -> str:
    return named.id if isinstance(named, AttachmentDefinition) else named
