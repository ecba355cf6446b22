"""One request being carried out: it reads the state, and collects writes that count only if it finishes."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from msgspec.structs import replace

from ...content import AttachmentDefinition
from ...core.problems import suggest
from .. import WeaponBuild
from .handling import Handling, handling_of
from .state import Character, Private, R, Record, Weapon, Writes
from .values import MAX_BUILD_CHARACTERS, MAX_PARTS_IN_PLAY, MAX_PATH_STEPS, BuildData, Vector

if TYPE_CHECKING:
    from .subsystem import WeaponSubsystem

_PARTS_A_REQUEST = 16
_STEPS_A_REQUEST = 64


class Refused(Exception):
    """Ends a request. `code` is for programs, and `reason` is a sentence for players."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


def too_many_parts() -> Refused:
    return Refused("too_many_parts", f"A build in play may have {MAX_PARTS_IN_PLAY} parts.")


class Fired(NamedTuple):
    weapon: str
    time: float
    origin: Vector | None
    direction: Vector | None


class Turn:
    __slots__ = ("actor", "at", "catalog", "fired", "load", "player", "refusal", "value", "weapons", "writes")

    def __init__(self, weapons: WeaponSubsystem, player: int, at: float) -> None:
        self.weapons, self.catalog, self.player, self.at = weapons, weapons.catalog, player, at
        self.writes: Writes = {}
        self.fired: Fired | None = None
        self.refusal: Refused | None = None
        self.value: object = None
        self.actor: str | None = None
        """The GUID of the actor that is the result's value."""
        self.load = 1.0
        """How many ordinary requests this one is worth, for a server's rate limit."""

    def weigh(self, build: WeaponBuild | BuildData) -> None:
        """Count the work on a build, and refuse one that is too large for play."""
        steps = max(_steps(build.parts), _steps(build.positions))
        characters = sum(map(len, (*build.parts, *build.parts.values())))
        self.load = max(self.load, len(build.parts) / _PARTS_A_REQUEST + steps / _STEPS_A_REQUEST)
        if len(build.parts) > MAX_PARTS_IN_PLAY:
            raise too_many_parts()
        if steps > MAX_PATH_STEPS or characters > MAX_BUILD_CHARACTERS:
            raise Refused(
                "too_large",
                f"A build in play may have {MAX_PATH_STEPS} slot names in its paths, and {MAX_BUILD_CHARACTERS} "
                "characters in its paths and names.",
            )

    def find(self, kind: type[R], key: int | str | None) -> R | None:
        if key is not None and (kind, key) in self.writes:
            return cast("R | None", self.writes[kind, key])
        return self.weapons.state.get(kind, key)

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
        return [record for record in self.weapons.state.owned(self.player).values() if isinstance(record, kind)]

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

    @property
    def hints(self) -> bool:
        """Finding the nearest valid names takes milliseconds, which only a player in the authority's process gets."""
        return self.weapons.is_authority and self.weapons.players[self.player].local

    def unknown(self, noun: str, name: str, kind: str) -> Refused:
        names = [each.id for each in self.catalog if each.kind == kind] if self.hints else None
        hint = suggest(name, names, f"{noun.title()}s") if names else ""
        return Refused(f"unknown_{noun}", f'There is no {noun} "{name}".{hint}')

    def handling(self, build: WeaponBuild | None) -> Handling:
        return handling_of(build, self.catalog)

    def require_permission(self, definition: AttachmentDefinition) -> None:
        weapons = self.weapons
        if weapons.is_authority and weapons.may_use and not weapons.may_use(weapons.players[self.player], definition):
            raise Refused("not_allowed", f"You may not use {definition.title}.")


def _steps(paths: Collection[str]) -> int:
    """The slot names in all of the paths."""
    return len(paths) + "".join(paths).replace("\\", "/").count("/")
