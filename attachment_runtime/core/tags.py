"""Dotted tags and tag filters. A tag matches its descendants, whatever the letter case."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_TAG_LENGTH = 256


def fold(name: str) -> str:
    """A name case-folded for comparison. It is normalised too, since macOS stores accents decomposed."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


@lru_cache(maxsize=16384)
def lineage(tag: str) -> tuple[str, ...]:
    """A tag and its ancestors, case-folded: "Part.Optic" gives ("part", "part.optic")."""
    words = fold(tag).split(".") if tag else []
    return tuple(".".join(words[:length]) for length in range(1, len(words) + 1))


def matches(tag: str, query: str) -> bool:
    """Whether `tag` is `query` or one of its descendants."""
    return fold(query) in lineage(tag)


def expand(tags: Iterable[str]) -> frozenset[str]:
    """All these tags and their ancestors, case-folded: every query that one of them matches."""
    return frozenset(query for tag in tags for query in lineage(tag))


@lru_cache(maxsize=16384)
def _check_tag(tag: str) -> str:
    if not all(word and word == word.strip() for word in tag.split(".")):
        raise ValueError(f'"{tag}" is not a tag: write words joined by single dots, such as "Part.Optic"')
    return tag


Tag = Annotated[str, Field(max_length=MAX_TAG_LENGTH), AfterValidator(_check_tag)]


class TagFilter(BaseModel):
    """A condition on a set of tags. An empty filter always holds."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    all: tuple[Tag, ...] = Field((), description="Every one of these tags must be present.")
    any: tuple[Tag, ...] = Field((), description="At least one of these tags must be present.")
    none: tuple[Tag, ...] = Field((), description="None of these tags may be present.")
