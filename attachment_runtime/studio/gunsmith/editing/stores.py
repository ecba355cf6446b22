"""Where builds are kept: with a player, or in a plain list."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from ....builds.build import Build, Outfit, WeaponBuild
from ....content import Catalog
from ....core.signals import Signal
from ....weapons.play import WeaponNetComponent


class BuildStore(ABC):
    """Where the builds that the screen edits are kept."""

    @abstractmethod
    def builds(self) -> Mapping[Hashable, Build]:
        """Every build, each under a key that stays the same when it is edited."""

    @abstractmethod
    def spare(self) -> Counter[str] | None:
        """The parts that are owned and not fitted, by id. None allows every part."""

    @abstractmethod
    def request(self, key: Hashable, build: Build) -> None:
        """Replace a build with its edited version."""

    def in_hand(self) -> Hashable:
        """The key of the build to start with, if there is one."""
        return None

    def held(self) -> tuple[Build, ...]:
        """The weapons in the owner's hands, which may block slots of the outfit."""
        return ()

    def select(self, key: Hashable) -> None:  # noqa: B027
        """The screen has switched to this build."""


def count_by_id(names: Mapping[str, int], catalog: Catalog) -> Counter[str]:
    """The same counts by each definition's id, however the names were spelt."""
    counts = Counter[str]()
    for name, count in names.items():
        counts[getattr(catalog.get(name), "id", name)] += count
    return counts


def count_parts(build: Build, catalog: Catalog) -> Counter[str]:
    return count_by_id(Counter(build.parts.values()), catalog)


class PlayerStore(BuildStore):
    """A player's weapons and outfit. It keeps no copy: an edit is a request, which the server may refuse."""

    def __init__(self, player: WeaponNetComponent, catalog: Catalog) -> None:
        self._player, self._character, self._catalog = player, player.character, catalog

    def builds(self) -> Mapping[Hashable, Build]:
        carried = {actor.guid: actor.build for actor in self._character.weapons if actor.build}
        return dict[Hashable, Build]([*carried.items(), ("outfit", self._character.outfit_build)])

    def in_hand(self) -> Hashable:
        return self._character.active and self._character.active.guid

    def held(self) -> tuple[Build, ...]:
        hands = self._character.active, self._character.off_hand
        return tuple(actor.build for actor in hands if actor and actor.build)

    def spare(self) -> Counter[str] | None:
        if not self._player.inventory.enforced:
            return None
        counts = Counter[str]()
        for item, count in self._player.inventory.stacks.items():
            for name in (item.root, *item.parts.values()):
                counts[name] += count
        return count_by_id(counts, self._catalog)

    def select(self, key: Hashable) -> None:
        for actor in self._character.weapons:
            if actor.guid == key and actor not in (self._character.active, self._character.off_hand):
                self._player.switch(actor)

    def request(self, key: Hashable, build: Build) -> None:
        if isinstance(build, Outfit):
            self._player.set_outfit(build)
        elif isinstance(build, WeaponBuild):
            self._player.rebuild(next(actor for actor in self._character.weapons if actor.guid == key), build)


class ListStore(BuildStore):
    """Plain builds that the game passed in. `inventory` counts all that is owned, fitted or not."""

    def __init__(
        self,
        builds: Sequence[Build],
        inventory: Mapping[str, int] | None,
        catalog: Catalog,
        on_changed: Signal[[Build]],
    ) -> None:
        self._builds: dict[Hashable, Build] = dict(enumerate(builds))
        self._inventory, self._catalog, self._on_changed = inventory, catalog, on_changed

    def builds(self) -> Mapping[Hashable, Build]:
        return self._builds

    def spare(self) -> Counter[str] | None:
        if self._inventory is None:
            return None
        fitted = sum((count_parts(build, self._catalog) for build in self._builds.values()), Counter[str]())
        return count_by_id(self._inventory, self._catalog) - fitted

    def request(self, key: Hashable, build: Build) -> None:
        old = self._builds[key]
        data = old.with_parts(build.parts, build.positions).data if old.root == build.root else {}
        self._builds[key] = build = build.replace(data=data, guid=old.guid)
        self._on_changed.emit(build)
