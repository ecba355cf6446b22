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
from .state import CharacterState, GameState, PrivateState, R, StateRecord, WeaponState, Writes, same_record
from .values import MAX_LOOK_ENTRIES_IN_PLAY, MAX_PARTS_IN_PLAY, BuildData, Note, Vector
from .wearing import starting_outfit

MAX_BUILD_CHARACTERS = 16 * 1024
MAX_PATH_STEPS = 1024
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
    """The refusal of a build that breaks rules. It quotes the first few problems."""
    reason = " ".join(problem.message for problem in problems[:_LISTED_PROBLEMS])
    if (more := len(problems) - _LISTED_PROBLEMS) > 0:
        reason += f" And {more} more."
    return Refused("invalid_build", reason)


class ShotRecord(NamedTuple):
    """A shot or a melee attack as plain data, from which listeners get a `Shot`."""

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
    """Whether refusals suggest the nearest name. That takes milliseconds, so only local players get it."""
    veto: Callable[[Any], str | None] | None = None
    may_use: Callable[[AttachmentDefinition], bool] | None = None
    authority: bool = False
    """The request was made in the authority's own process."""
    on_behalf: bool = False
    """The server made it for a remote player."""
    server_keys: Collection[str] = ()


class Transaction:
    """One request being run for `player`, as of the time `at`. Reads see its own uncommitted writes."""

    def __init__(self, state: GameState, catalog: Catalog, policy: Policy, player: int, at: float) -> None:
        self._state, self.catalog, self.policy, self.player, self.at = state, catalog, policy, player, at
        self._size_checked: object = None
        self.writes: Writes = {}
        self.fired: ShotRecord | None = None
        self.note: Note | None = None
        self.refusal: Refused | None = None
        self.value: object = None
        self.actor: str | None = None
        """The GUID of the actor or the loot that is the result's value."""
        self.cost = 1.0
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

    def check_size(self, build: Build | BuildData) -> None:
        """Count the work on a build, and refuse one that is too large for play."""
        if build is not self._size_checked:
            self.cost = max(self.cost, len(build.parts) / _PARTS_A_REQUEST)  # also if it is refused
            self.cost, self._size_checked = max(self.cost, build_cost(build)), build

    def find(self, kind: type[R], key: int | str | None) -> R | None:
        """A record, or None if there is none."""
        if key is not None and (kind, key) in self.writes:
            return cast("R | None", self.writes[kind, key])
        return self._state.get(kind, key)

    def get(self, kind: type[R], key: int | str | None, noun: str = "player") -> R:
        """A record. If there is none, the request is refused."""
        if (record := self.find(kind, key)) is None:
            raise Refused("not_found", f"There is no such {noun}.")
        return record

    def put(self, key: int | str, record: StateRecord, **changes: Any) -> None:
        """Write a copy of a record, with these fields changed."""
        self.writes[type(record), key] = replace(record, **changes)

    def delete(self, kind: type[StateRecord], key: int | str) -> None:
        self.writes[kind, key] = None

    def owned(self, kind: type[R]) -> list[R]:
        """The player's records of a kind, as they were before this request."""
        return [record for record in self._state.owned(self.player).values() if isinstance(record, kind)]

    def current(self, kind: type[R]) -> dict[int | str, R]:
        """The player's records of a kind by key, with this request's writes."""
        records = {**self._state.owned(self.player), **self.writes}
        return {key: each for (_, key), each in records.items() if isinstance(each, kind) and each.owner == self.player}

    @property
    def inventory_only(self) -> bool:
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
        """The builds of the weapons in the player's hands."""
        guids = (character := self.character).active, character.off_hand
        return tuple(build for guid in guids if guid and (build := self.get(WeaponState, guid).build))

    @property
    def character(self) -> CharacterState:
        return self.get(CharacterState, self.player)

    @property
    def private(self) -> PrivateState:
        return self.get(PrivateState, self.player)

    def own_weapon(self, guid: str) -> WeaponState:
        """An actor that the player carries. Any other is refused."""
        weapon = self.get(WeaponState, guid, "weapon")
        if weapon.owner != self.player or weapon.place is not None:
            raise Refused("not_yours", "You do not carry that weapon.")
        if weapon.in_pool:
            raise Refused("not_found", "That weapon is back in its pool. Acquire one first.")
        return weapon

    def equipped(self, guid: str | None) -> tuple[str, WeaponState, WeaponBuild]:
        """One of the player's equipped weapons; None means the active one."""
        if (guid := guid or self.character.active) is None:
            raise Refused("no_weapon", "You have no weapon in your hands.")
        weapon = self.own_weapon(guid)
        if weapon.build is None:
            raise Refused("not_equipped", "That weapon has no build. Equip one first.")
        return guid, weapon, weapon.build

    def unknown(self, noun: str, name: str, kind: str) -> Refused:
        """The refusal of a name that no pack has, with the nearest name of that kind if hints are on."""
        names = [each.id for each in self.catalog if each.kind == kind] if self.policy.hints else None
        hint = suggest(name, names, f"{noun.title()}s") if names else ""
        return Refused(f"unknown_{noun}", f'There is no {noun} "{name}".{hint}')

    def handling_of(self, weapon: str | None) -> Handling:
        """The handling of an actor's build, by the actor's GUID."""
        return self.handling(self.get(WeaponState, weapon).build if weapon else None)

    def handling(self, build: WeaponBuild | None) -> Handling:
        return handling_of(build, self.catalog)

    def require_permission(self, names: Iterable[str]) -> None:
        """Refuse unless the game's `may_use` allows each of these definitions."""
        for definition in filter(None, map(self.catalog.get, names)):
            if self.policy.may_use and not self.policy.may_use(definition):
                raise Refused("not_allowed", f"You may not use {definition.title}.")


def build_cost(build: Build | BuildData) -> float:
    """What work on a build costs, counted in ordinary requests. Refuses a build that is too large for play."""
    steps = max(_steps(build.parts), _steps(build.positions))
    characters = sum(map(len, (*build.parts, *build.parts.values())))
    cost = len(build.parts) / _PARTS_A_REQUEST + steps / _STEPS_A_REQUEST
    if build.looks and isinstance(build, Build):
        looks = build.looks.values()
        entries = len(names := [name for look in looks for name in (*look.colors, *look.textures, *look.morphs)])
        characters += sum(map(len, names)) + sum(len(name) for look in looks for name in look.textures.values())
        cost += entries / _LOOK_ENTRIES_A_REQUEST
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
    return cost


def _steps(paths: Collection[str]) -> int:
    """How many slot names all of the paths have together."""
    return len(paths) + "".join(paths).replace("\\", "/").count("/")
