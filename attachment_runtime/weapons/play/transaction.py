"""One request being carried out: it reads the state, and collects writes that count only if it finishes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from ...builds.build import Build, Outfit, WeaponBuild
from ...builds.rules.relations import BuildProblem
from ...content import AttachmentDefinition, Catalog
from ...core.problems import suggest
from .handling import Handling, handling_of
from .state import Character, GameState, Private, R, Record, Weapon, Writes, same_record
from .values import (
    MAX_BUILD_CHARACTERS,
    MAX_LOOK_ENTRIES_IN_PLAY,
    MAX_PARTS_IN_PLAY,
    MAX_PATH_STEPS,
    BuildData,
    Note,
    Vector,
)
from .wearing import starting_outfit

_LISTED_PROBLEMS = 3
_PARTS_A_REQUEST = 16
_STEPS_A_REQUEST = 64
_LOOK_ENTRIES_A_REQUEST = 32


class Refused(Exception):
    """Ends a request. `code` is for programs, and `reason` is a sentence for players."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


def too_many_parts() -> Refused:
    return Refused("too_many_parts", f"A build in play may have {MAX_PARTS_IN_PLAY} parts.")


def unusable(problems: Sequence[BuildProblem]) -> Refused:
    reason = " ".join(problem.message for problem in problems[:_LISTED_PROBLEMS])
    if (more := len(problems) - _LISTED_PROBLEMS) > 0:
        reason += f" And {more} more."
    return Refused("invalid_build", reason)


class Fired(NamedTuple):
    weapon: str
    time: float
    origin: Vector | None
    direction: Vector | None
    melee: bool = False
    seen_at: float | None = None


class Policy(NamedTuple):
    """What the game allows one player."""

    max_builds: int
    max_actors: int
    hints: bool = False
    """Finding the nearest valid names takes milliseconds, which only a player in the authority's process gets."""
    veto: Callable[[Any], str | None] | None = None
    may_use: Callable[[AttachmentDefinition], bool] | None = None
    authority: bool = False
    """The request was made in the authority's own process."""
    on_behalf: bool = False
    """The server made it for a remote player."""
    server_keys: Collection[str] = ()


class Transaction:
    def __init__(self, state: GameState, catalog: Catalog, policy: Policy, player: int, at: float) -> None:
        self._state, self.catalog, self.policy, self.player, self.at = state, catalog, policy, player, at
        self._weighed: object = None
        self.writes: Writes = {}
        self.fired: Fired | None = None
        self.note: Note | None = None
        self.refusal: Refused | None = None
        self.value: object = None
        self.actor: str | None = None
        """The GUID of the actor or the loot that is the result's value."""
        self.load = 1.0
        """How many ordinary requests this one is worth, for a server's rate limit."""

    @property
    def changes_nothing(self) -> bool:
        records = self._state.records
        return self.note is None and all(
            same_record(records.get(address), record) for address, record in self.writes.items()
        )

    def abort(self, refusal: Refused) -> None:
        self.writes, self.fired, self.note, self.value, self.actor = {}, None, None, None, None
        self.refusal = refusal.with_traceback(None)

    def weigh(self, build: Build | BuildData) -> None:
        """Count the work on a build, and refuse one that is too large for play."""
        if build is not self._weighed:
            self.load = max(self.load, len(build.parts) / _PARTS_A_REQUEST)  # also if it is refused
            self.load, self._weighed = max(self.load, weight_of(build)), build

    def find(self, kind: type[R], key: int | str | None) -> R | None:
        if key is not None and (kind, key) in self.writes:
            return cast("R | None", self.writes[kind, key])
        return self._state.get(kind, key)

    def get(self, kind: type[R], key: int | str | None, noun: str = "player") -> R:
        if (record := self.find(kind, key)) is None:
            raise Refused("not_found", f"There is no such {noun}.")
        return record

    def put(self, key: int | str, record: Record, **changes: Any) -> None:
        self.writes[type(record), key] = replace(record, **changes)

    def delete(self, kind: type[Record], key: int | str) -> None:
        self.writes[kind, key] = None

    def owned(self, kind: type[R]) -> list[R]:
        """The player's records of a kind, as they were before this request."""
        return [record for record in self._state.owned(self.player).values() if isinstance(record, kind)]

    def current(self, kind: type[R]) -> dict[int | str, R]:
        """The player's records of a kind by key, with this request's writes."""
        records = {**self._state.owned(self.player), **self.writes}
        return {key: each for (_, key), each in records.items() if isinstance(each, kind) and each.owner == self.player}

    @property
    def bound(self) -> bool:
        """Whether this request may use only what the player has."""
        return self.private.enforced and not self.policy.on_behalf

    @property
    def stocked(self) -> bool:
        """Whether the player's inventory is in use."""
        return (private := self.private).stocked or private.enforced

    @property
    def outfit(self) -> Outfit:
        return self.character.outfit or self.catalog.derived(starting_outfit)

    @property
    def issued(self) -> Collection[str]:
        """The outfit's paths whose garments came with the body, and have never been in the inventory."""
        return self.outfit.parts if (issued := self.private.issued) is None else issued

    @property
    def held(self) -> tuple[WeaponBuild, ...]:
        guids = (character := self.character).active, character.off_hand
        return tuple(build for guid in guids if guid and (build := self.get(Weapon, guid).build))

    @property
    def character(self) -> Character:
        return self.get(Character, self.player)

    @property
    def private(self) -> Private:
        return self.get(Private, self.player)

    def own_weapon(self, guid: str) -> Weapon:
        weapon = self.get(Weapon, guid, "weapon")
        if weapon.owner != self.player or weapon.place is not None:
            raise Refused("not_yours", "You do not carry that weapon.")
        if weapon.in_pool:
            raise Refused("not_found", "That weapon is back in its pool. Acquire one first.")
        return weapon

    def equipped(self, guid: str | None) -> tuple[str, Weapon, WeaponBuild]:
        """One of the player's equipped weapons; None means the active one."""
        if (guid := guid or self.character.active) is None:
            raise Refused("no_weapon", "You have no weapon in your hands.")
        weapon = self.own_weapon(guid)
        if weapon.build is None:
            raise Refused("not_equipped", "That weapon has no build. Equip one first.")
        return guid, weapon, weapon.build

    def unknown(self, noun: str, name: str, kind: str) -> Refused:
        names = [each.id for each in self.catalog if each.kind == kind] if self.policy.hints else None
        hint = suggest(name, names, f"{noun.title()}s") if names else ""
        return Refused(f"unknown_{noun}", f'There is no {noun} "{name}".{hint}')

    def handling_of(self, weapon: str | None) -> Handling:
        """Of an actor's build."""
        return self.handling(self.get(Weapon, weapon).build if weapon else None)

    def handling(self, build: WeaponBuild | None) -> Handling:
        return handling_of(build, self.catalog)

    def require_permission(self, names: Iterable[str]) -> None:
        """Refuse unless the game's `may_use` allows each of these definitions."""
        for definition in filter(None, map(self.catalog.get, names)):
            if self.policy.may_use and not self.policy.may_use(definition):
                raise Refused("not_allowed", f"You may not use {definition.title}.")


def weight_of(build: Build | BuildData) -> float:
    """How many ordinary requests work on a build is worth. Refuses one that is too large for play."""
    steps = max(_steps(build.parts), _steps(build.positions))
    characters = sum(map(len, (*build.parts, *build.parts.values())))
    load = len(build.parts) / _PARTS_A_REQUEST + steps / _STEPS_A_REQUEST
    if build.looks and isinstance(build, Build):
        looks = build.looks.values()
        entries = len(names := [name for look in looks for name in (*look.colors, *look.textures, *look.morphs)])
        characters += sum(map(len, names)) + sum(len(name) for look in looks for name in look.textures.values())
        load += entries / _LOOK_ENTRIES_A_REQUEST
        if entries > MAX_LOOK_ENTRIES_IN_PLAY:
            limit = f"{MAX_LOOK_ENTRIES_IN_PLAY} colours, textures and morphs"
            raise Refused("too_large", f"A build in play may have {limit}.")
    if len(build.parts) > MAX_PARTS_IN_PLAY:
        raise too_many_parts()
    if steps > MAX_PATH_STEPS or characters > MAX_BUILD_CHARACTERS:
        raise Refused(
            "too_large",
            f"A build in play may have {MAX_PATH_STEPS} slot names in its paths, and {MAX_BUILD_CHARACTERS} "
            "characters in its paths and names.",
        )
    return load


def _steps(paths: Collection[str]) -> int:
    """The slot names in all of the paths."""
    return len(paths) + "".join(paths).replace("\\", "/").count("/")
