"""What a character wears, as an `Outfit`, also in a pack that has no body.

There every tag of a garment is a slot of one stand-in body, so the same rules judge both.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from types import MappingProxyType

from ...builds.build import Outfit, WeaponBuild
from ...builds.rules.relations import BuildProblem
from ...builds.rules.stats import compute_stats
from ...builds.rules.validation import validate_build
from ...builds.search.generate import default_build
from ...content import BodyDefinition, Catalog, Slot
from ...core.names import find_name
from ...core.tags import fold, matches
from .item import NO_GUID

ANY_BODY = "(any body)"
Held = tuple[WeaponBuild, ...]


def first_outfit(catalog: Catalog) -> Outfit:
    """What a character starts in: the first body, with its defaults. Call it through `catalog.derived`."""
    body = next((definition.id for definition in catalog if definition.kind == "body"), None)
    outfit: Outfit = default_build(body, catalog) if body else Outfit(ANY_BODY)
    return outfit.with_guid(NO_GUID)


def rules_for(outfit: Outfit, catalog: Catalog) -> Catalog:
    """The catalog that knows this outfit's body."""
    return catalog.derived(_with_any_body) if outfit.root == ANY_BODY else catalog


def garment_tags(catalog: Catalog) -> dict[str, str]:
    """Every tag that a garment matches, as first written, by its folded form. Call it through `catalog.derived`."""
    tags: dict[str, str] = {}
    for definition in sorted(catalog, key=lambda definition: fold(definition.id)):
        for steps in (tag.split(".") for tag in definition.tags) if definition.kind == "attachment" else ():
            for tag in (".".join(steps[: count + 1]) for count in range(len(steps))):
                tags.setdefault(fold(tag), tag)
    return tags


def _with_any_body(catalog: Catalog) -> Catalog:
    tags = catalog.derived(garment_tags).values()
    slots = tuple(Slot.model_construct(name=tag, tag=tag, accepts=(tag,)) for tag in tags)
    return Catalog(
        [*catalog, BodyDefinition(id=ANY_BODY, name="You").model_copy(update={"slots": slots})], catalog.stats
    )


def problems_of(outfit: Outfit, held: Held, catalog: Catalog, hints: bool = False) -> tuple[BuildProblem, ...]:
    return catalog.derived(_remembered_problems)(outfit, held, hints)


def stats_of(outfit: Outfit, held: Held, catalog: Catalog) -> Mapping[str, float]:
    return catalog.derived(_remembered_stats)(outfit, held)


def _remembered_problems(catalog: Catalog) -> Callable[[Outfit, Held, bool], tuple[BuildProblem, ...]]:
    @lru_cache(maxsize=1024)
    def problems(outfit: Outfit, held: Held, hints: bool) -> tuple[BuildProblem, ...]:
        return validate_build(outfit, rules_for(outfit, catalog), hints=hints, held=held).problems

    return problems


def _remembered_stats(catalog: Catalog) -> Callable[[Outfit, Held], Mapping[str, float]]:
    @lru_cache(maxsize=1024)
    def stats(outfit: Outfit, held: Held) -> Mapping[str, float]:
        return MappingProxyType(compute_stats(outfit, rules_for(outfit, catalog), held=held))

    return stats


def same_place(first: str, second: str) -> bool:
    """A tag and one nested in it are one place, or one hat could be worn as both "Hat" and "Hat.Wool"."""
    return matches(first, second) or matches(second, first)


def is_for(slot: Slot, tag: str) -> bool:
    return any(same_place(own, tag) for own in (slot.tag, *slot.accepts) if own)


def worn_at(outfit: Outfit, name: str, catalog: Catalog) -> str | None:
    """The path of what is worn at a path, or in the slot of a body that is for a tag."""
    if name in outfit.parts:
        return name
    if path := find_name({path: path for path in outfit.parts}, name):
        return path
    slots = body.slots if (body := catalog.get(outfit.root)) else ()
    paths = (outfit.spelled(slot.name) for slot in slots if is_for(slot, name))
    return next((path for path in paths if path in outfit.parts), None)


class Worn(Mapping[str, str]):
    """Garments by slot path. A slot of a body is also found by a tag that it accepts."""

    def __init__(self, outfit: Outfit, catalog: Catalog) -> None:
        self._outfit, self._catalog = outfit, catalog

    def __getitem__(self, name: str) -> str:
        if not isinstance(name, str) or (path := worn_at(self._outfit, name, self._catalog)) is None:
            raise KeyError(name)
        return self._outfit.parts[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outfit.parts)

    def __len__(self) -> int:
        return len(self._outfit.parts)

    def __repr__(self) -> str:
        return repr(dict(self))
