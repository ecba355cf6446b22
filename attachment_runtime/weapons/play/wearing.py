"""What a character wears: its starting outfit, that outfit's problems and stats, and finding a slot by a tag."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from types import MappingProxyType

from ...builds.build import Outfit, WeaponBuild
from ...builds.rules.relations import BuildProblem
from ...builds.rules.stats import compute_stats
from ...builds.rules.validation import BuildReport, validate_build
from ...builds.search.generate import default_build
from ...content import AttachmentError, Catalog, Slot
from ...content.generated_body import GENERATED_BODY
from ...core.names import find_name
from ...core.problems import suggest
from ...core.tags import matches
from .item import NO_GUID

Held = tuple[WeaponBuild, ...]


def starting_outfit(catalog: Catalog, body: str | None = None) -> Outfit:
    """A body with its default parts. By default it is the catalog's first body, or the generated one if it has none."""
    bodies = [definition.id for definition in catalog if definition.kind == "body"]
    if body is not None and getattr(catalog.get(body), "kind", None) != "body":
        raise AttachmentError(f'There is no body "{body}".' + suggest(body, bodies, "Bodies"))
    outfit: Outfit = default_build(body or next(iter(bodies), GENERATED_BODY), catalog)
    return outfit.with_guid(NO_GUID)


def outfit_problems(outfit: Outfit, held: Held, catalog: Catalog, hints: bool = False) -> tuple[BuildProblem, ...]:
    """The rules that an outfit breaks while these weapons are in hand. Recent answers are cached."""
    return catalog.derived(_problem_cache)(outfit, held=held, hints=hints).problems


def outfit_stats(outfit: Outfit, held: Held, catalog: Catalog) -> Mapping[str, float]:
    """The stats of an outfit with these weapons in hand. Recent answers are cached."""
    return MappingProxyType(catalog.derived(_stat_cache)(outfit, held=held))


def _problem_cache(catalog: Catalog) -> Callable[..., BuildReport[Outfit]]:
    return lru_cache(maxsize=1024)(partial(validate_build, catalog=catalog))


def _stat_cache(catalog: Catalog) -> Callable[..., Mapping[str, float]]:
    return lru_cache(maxsize=1024)(partial(compute_stats, catalog=catalog))


def same_place(first: str, second: str) -> bool:
    """A tag and one nested in it are one place, or one hat could be worn as both "Hat" and "Hat.Wool"."""
    return matches(first, second) or matches(second, first)


def is_for(slot: Slot, tag: str) -> bool:
    """Whether a slot's own tag, or one that it accepts, is this tag or nests with it."""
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


class GarmentsBySlot(Mapping[str, str]):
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
