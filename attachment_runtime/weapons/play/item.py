"""One thing that a player can own, and how builds are taken apart into such things."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar

from ...builds.build import Build, WeaponBuild
from ...builds.paths import child_path, parent_path
from ...builds.rules.assembly import assemble
from ...builds.rules.fitting import add_defaults
from ...builds.rules.index import RuleIndex
from ...content import Catalog
from ...content.definition import Named, name_of
from ...core.tags import fold

B = TypeVar("B", bound=Build)

AMMO = "Ammo."
NO_GUID = "0" * 32


class Item(Build):
    """A weapon, a part, a garment or a round, with the parts on it and their looks and data. It is immutable.

    `Item("Robe", {"clasp": "Ruby"}).with_data("", {"durability": 80})` makes one. Equal items stack.
    """

    __slots__ = ()
    kind = "item"

    @property
    def name(self) -> str:
        """The name of its definition, or of its kind of round."""
        return self.root

    def as_build(self, catalog: Catalog) -> Build:
        """The item as a build, for the rules or a `BuildView`. Raises an `AttachmentError` if it is not installed."""
        return converted(self, _BY_KIND[catalog[self.root].kind])


class _PartBuild(Build):
    __slots__ = ()
    kind = "part"


class _GarmentBuild(Build):
    __slots__ = ()
    kind = "attachment"


_BY_KIND: dict[str, type[Build]] = {"weapon": WeaponBuild, "part": _PartBuild, "attachment": _GarmentBuild}


def converted(build: Build, kind: type[B], guid: str | None = None) -> B:
    """The same parts, looks and data as another class of build."""
    return kind(build.root, build.parts, build.positions, guid or build.guid, build.looks, build.data)


def item_of(thing: Named | Build, catalog: Catalog) -> Item:
    """What a game means by a name or a build. A name brings its default parts, and a misspelt one raises."""
    if not isinstance(thing, Named | Build):
        raise ValueError(f"{thing!r} is not a name, an Item or a WeaponBuild.")
    name = thing.root if isinstance(thing, Build) else name_of(thing)
    if fold(name).startswith(fold(AMMO)) and name not in catalog:
        return Item(name)
    if (definition := catalog[name]).kind not in _BY_KIND:
        raise ValueError(f"{definition.title} is a {definition.kind}, which nobody can carry.")
    if isinstance(thing, Build):
        return converted(thing, Item)
    index = catalog.derived(RuleIndex)
    assembly = assemble(Item(definition.id).as_build(catalog), index)
    add_defaults(assembly, "", index, set())
    return Item(definition.id, {path: placed.part.definition.id for path, placed in assembly.items() if path})


def members(build: Build | None) -> dict[str, str]:
    """The name of the root, at "", and of each part by its path, parents first."""
    return {"": build.root, **build.parts} if build else {}


def name_key(name: str, catalog: Catalog) -> str:
    """A key under which every spelling of a definition's name is equal."""
    return fold(definition.id if (definition := catalog.get(name)) else name)


def stack_key(owner: int, item: Build) -> str:
    """The GUID of the stack that holds such items. It is a hash of the content, so a client can predict it."""
    fields = item.to_dict()
    names = {fold(path): fold(name) for path, name in members(item).items()}
    rest = [{fold(path): each for path, each in fields.get(key, {}).items()} for key in ("positions", "looks", "data")]
    return hashlib.sha256(json.dumps([owner, names, rest], sort_keys=True).encode()).hexdigest()[:32]


def chosen(owner: int, thing: Named | Build) -> tuple[str, str | None]:
    """A name, and the key of its stack if it is one particular item."""
    return (thing.root, stack_key(owner, thing)) if isinstance(thing, Build) else (name_of(thing), None)


def taken_apart(build: Build, paths: Collection[str]) -> Iterator[Item]:
    """Split the parts at these paths off a build as items. A part whose parent is among them stays on that."""
    groups: dict[str, dict[str, str]] = {}  # by the path of an item's root: each member's path in the build and in it
    roots: dict[str, str] = {}
    names = members(build)
    for path in names:
        if path in paths:
            roots[path] = root = roots.get(parent_path(path), path) if path else path
            groups.setdefault(root, {})[path] = path[len(root) :].lstrip("/")
    for root, group in groups.items():
        below = {path: own for path, own in group.items() if own}
        parts, positions = _moved(names, below), _moved(build.positions, below)
        yield Item(names[root], parts, positions, NO_GUID, _moved(build.looks, group), _moved(build.data, group))


def fitted(build: B, path: str, item: Item, catalog: Catalog) -> B:
    """The build with an item in a slot. The item brings its own parts instead of defaults.

    Parts that hung on the slot's old part stay where they still fit.
    """
    after = build.with_part(path, item.root, catalog)
    path = after.spelled(path)
    for at in [at for at, name in after.parts.items() if at != path and build.parts.get(at) != name]:
        after = after.without_part(at)
    for own in item.parts:
        after = after.without_part(child_path(path, own)) if "/" not in own else after
    places = {own: child_path(path, own) if own else path for own in members(item)}
    return after.replace(
        parts={**after.parts, **_moved(members(item), places)},
        positions={**after.positions, **_moved(item.positions, places)},
        looks={at: look for at, look in after.looks.items() if at != path} | _moved(item.looks, places),
    )


def _moved(table: Mapping[str, Any], paths: Mapping[str, str]) -> dict[str, Any]:
    """The entries of a table that `paths` names, each under its new path."""
    return {new: table[old] for old, new in paths.items() if old in table}
