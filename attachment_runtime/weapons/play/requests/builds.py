"""Requests that make, edit and register builds."""

from collections.abc import Hashable
from typing import Self
from uuid import UUID, uuid5

from msgspec.structs import replace

from ....builds.build import WeaponBuild
from ....builds.rules.validation import BuildReport, validate_build
from ....builds.search.generate import default_build
from ....content import WeaponMaster, WeaponPart
from ..state import Registration, Weapon
from ..transaction import Refused, Transaction
from ..values import BuildData, Guid, Path, Real, Text
from . import spelling
from .base import Request
from .drawing import check_hands, extend_waits

_LISTED_PROBLEMS = 3


class CreateBuild(Request, frozen=True, tag=1):
    weapon_id: Text
    guid: Guid

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, weapon_id=spelling.name(tx, self.weapon_id))

    def apply(self, tx: Transaction) -> None:
        if not isinstance(tx.catalog.get(self.weapon_id), WeaponMaster):
            raise tx.unknown("weapon", self.weapon_id, "weapon")
        _work_on(tx, default_build(self.weapon_id, tx.catalog).with_guid(self.guid))


class ImportBuild(Request, frozen=True, tag=2):
    build: BuildData

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, build=spelling.build(tx, self.build))

    def apply(self, tx: Transaction) -> None:
        _work_on(tx, received(tx, self.build))


class FetchBuild(Request, frozen=True, tag=3):
    build_id: Guid

    def apply(self, tx: Transaction) -> None:
        _work_on(tx, own_registration(tx, self.build_id)[1])


class ForgetBuild(Request, frozen=True, tag=4):
    build_id: Guid

    def apply(self, tx: Transaction) -> None:
        if own_registration(tx, self.build_id)[0].actor:
            raise Refused("in_use", "That build is equipped. Unequip it first.")
        tx.delete(Registration, self.build_id)


class _Edit(Request, frozen=True):
    """Changes an equipped weapon, or the working build if `weapon` is None."""

    weapon: Guid | None

    def edit(self, tx: Transaction, build: WeaponBuild) -> WeaponBuild:
        raise NotImplementedError

    def spelled_path(self, tx: Transaction, path: str) -> str:
        weapon = tx.find(Weapon, self.weapon)
        return spelling.path(tx, weapon.build if weapon else tx.private.working, path)

    def apply(self, tx: Transaction) -> None:
        if self.weapon is None:
            _work_on(tx, self.edit(tx, working_build(tx)))
        else:
            tx.weigh(build := tx.equipped(self.weapon)[2])
            tx.value = register(tx, self.edit(tx, build))


class SetPart(_Edit, frozen=True, tag=5):
    path: Path
    part: Text | None

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, path=self.spelled_path(tx, self.path), part=self.part and spelling.name(tx, self.part))

    def edit(self, tx: Transaction, build: WeaponBuild) -> WeaponBuild:
        if self.part is None:
            return build.without_part(self.path)
        if not isinstance(part := tx.catalog.get(self.part), WeaponPart):
            raise tx.unknown("part", self.part, "part")
        return build.with_part(self.path, part.id, tx.catalog)


class SetPosition(_Edit, frozen=True, tag=6):
    path: Path
    position: Real | None

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, path=self.spelled_path(tx, self.path))

    @property
    def slider(self) -> Hashable:
        return SetPosition, self.weapon, self.path

    def edit(self, tx: Transaction, build: WeaponBuild) -> WeaponBuild:
        return build.with_position(self.path, self.position)


class Rebuild(_Edit, frozen=True, tag=7):
    build: BuildData

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, build=spelling.build(tx, self.build))

    def edit(self, tx: Transaction, build: WeaponBuild) -> WeaponBuild:
        return received(tx, self.build, build.guid)


class ValidateBuild(Request, frozen=True, tag=8):
    def apply(self, tx: Transaction) -> None:
        build = working_build(tx)
        # Two players may import one file, and must not share a registration.
        while (taken := tx.find(Registration, build.guid)) and taken.owner != tx.player:
            build = build.with_guid(uuid5(UUID(build.guid), str(tx.player)).hex)
        report = validate_build(build, tx.catalog, hints=tx.policy.hints)
        if report.usable:
            _store(tx, report.build)
        else:
            tx.refusal = _unusable(report)  # not raised, so that the working build keeps its flags
        _work_on(tx, report.build)
        tx.value = report


def received(tx: Transaction, data: BuildData, guid: str | None = None) -> WeaponBuild:
    tx.weigh(data)
    return WeaponBuild(data.weapon, data.parts, data.positions, guid or data.guid)


def working_build(tx: Transaction) -> WeaponBuild:
    if (build := tx.private.working) is None:
        raise Refused("no_build", "There is no working build. Create, import or fetch one first.")
    tx.weigh(build)
    return build


def own_registration(tx: Transaction, build_id: str) -> tuple[Registration, WeaponBuild]:
    entry = tx.find(Registration, build_id)
    if entry is None or entry.build is None or entry.owner != tx.player:
        raise Refused("unregistered", "You have not registered that build. Validate it first.")
    return entry, entry.build


def checked(tx: Transaction, build: WeaponBuild) -> WeaponBuild:
    """The build with its flags set, if it is usable."""
    tx.weigh(build)
    if not (report := validate_build(build, tx.catalog, hints=tx.policy.hints)).usable:
        raise _unusable(report)
    return report.build


def register(tx: Transaction, build: WeaponBuild) -> WeaponBuild:
    _store(tx, build := checked(tx, build))
    return build


def require_permissions(tx: Transaction, build: WeaponBuild, before: WeaponBuild | None = None) -> None:
    """Ask the game about what is new, so that a weapon with a part forbidden since can still be edited."""
    if tx.policy.may_use:
        had = [before.weapon, *before.parts.values()] if before else []
        for name in (build.weapon, *build.parts.values()):
            if name in had:
                had.remove(name)
            else:
                tx.require_permission(tx.catalog[name])


def require_room_for_build(tx: Transaction) -> None:
    if len(tx.owned(Registration)) >= (limit := tx.policy.max_builds):
        raise Refused("too_many_builds", f"A player may have {limit} registered builds. Forget one first.")


def _store(tx: Transaction, build: WeaponBuild) -> None:
    """Register a usable build. An earlier one of the same GUID hands over its rounds and its actor."""
    handling, entry = tx.handling(build), tx.find(Registration, build.guid)
    require_permissions(tx, build, entry.build if entry else None)
    if entry is None:
        require_room_for_build(tx)
        entry = Registration(tx.player, supplied=False)
    elif entry.actor:
        tx.put(entry.actor, tx.own_weapon(entry.actor), build=build)
        if entry.actor in (tx.character.active, tx.character.off_hand):
            extend_waits(tx, entry.actor)
            check_hands(tx)
    tx.put(build.guid, entry.holding(entry.magazine, entry.reserve, handling.most_loaded), build=build)


def _work_on(tx: Transaction, build: WeaponBuild) -> None:
    tx.weigh(build)
    tx.put(tx.player, tx.private, working=build)
    tx.value = build


def _unusable(report: BuildReport) -> Refused:
    reason = " ".join(problem.message for problem in report.problems[:_LISTED_PROBLEMS])
    if (more := len(report.problems) - _LISTED_PROBLEMS) > 0:
        reason += f" And {more} more."
    return Refused("invalid_build", reason)
