"""An attachment: an ordered tree of fragments."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from ..core.problems import Problem
from ..core.tags import Tag
from .assets import Asset
from .fragment import AnyFragment, Fragment
from .model import Model
from .toml_file import Location, line_of

MAX_FRAGMENT_DEPTH = 64
MAX_FRAGMENTS = 4096


def walk_fragments(
    fragments: Sequence[Fragment], location: Location = ("fragments",)
) -> Iterator[tuple[Location, Fragment]]:
    """Each fragment with its place in the file, parents before children."""
    for index, fragment in enumerate(fragments):
        yield (*location, index), fragment
        if fragment.children:
            yield from walk_fragments(fragment.children, (*location, index, "children"))


class AttachmentDefinition(Model):
    """What a component mounts."""

    kind: ClassVar[str] = "attachment"

    id: SkipJsonSchema[str] = ""
    """The name of its file, without the ending."""
    source: SkipJsonSchema[str | None] = Field(None, exclude=True, repr=False)
    """The path of its file, or None for a definition made in Python."""
    name: str = Field("", description="The name that players see. Defaults to the file's name.")
    description: str = Field("", description="A sentence for players.")
    tags: tuple[Tag, ...] = Field((), description="What this is, such as Part.Optic.Magnified.")
    fragments: tuple[AnyFragment, ...] = Field((), description="What it shows and does, applied in order.")

    @field_validator("fragments")
    @classmethod
    def _within_limits(cls, fragments: tuple[Fragment, ...]) -> tuple[Fragment, ...]:
        level, count = fragments, 0
        for _ in range(MAX_FRAGMENT_DEPTH):
            if (count := count + len(level)) > MAX_FRAGMENTS:
                raise ValueError(f"more than {MAX_FRAGMENTS} fragments")
            if not (level := tuple(child for fragment in level for child in fragment.children)):
                return fragments
        raise ValueError(f"fragments are nested more than {MAX_FRAGMENT_DEPTH} deep")

    @property
    def title(self) -> str:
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
    def overlaps(self) -> bool:
        return all(fragment.overlaps for _, fragment in walk_fragments(self.fragments))

    def problem(self, message: str, *location: str | int) -> Problem:
        """A problem at a key of this definition's file, such as `"slots", 0, "socket"`."""
        if self.source is None:
            return Problem(message, self.primary_id if self.id else None)
        return Problem(message, self.source, line_of(self.source, location))
