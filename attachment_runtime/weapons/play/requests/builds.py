"""Requests that make, edit and register builds."""

from uuid import UUID, uuid5

from ....content import WeaponMaster, WeaponPart
from ... import BuildReport, WeaponBuild, default_build, validate_build
from ..state import Item
from ..turn import Refused, Turn
from ..values import BuildData, Guid, Path, Real, Text
from .base import Request

_LISTED_PROBLEMS = 3


class CreateBuild(Request, frozen=True, tag=1):
    weapon_id: Text
    guid: Guid

    def apply(self, turn: Turn) -> None:
        if not isinstance(turn.catalog.get(self.weapon_id), WeaponMaster):
            raise turn.unknown("weapon", self.weapon_id, "weapon")
        _work_on(turn, default_build(self.weapon_id, turn.catalog).with_guid(self.guid))


class ImportBuild(Request, frozen=True, tag=2):
    build: BuildData

    def apply(self, turn: Turn) -> None:
        _work_on(turn, received(turn, self.build))


class FetchBuild(Request, frozen=True, tag=3):
    build_id: Guid

    def apply(self, turn: Turn) -> None:
        _work_on(turn, own_item(turn, self.build_id)[1])


class ForgetBuild(Request, frozen=True, tag=4):
    build_id: Guid

    def apply(self, turn: Turn) -> None:
        if own_item(turn, self.build_id)[0].actor:
            raise Refused("in_use", "That build is equipped. Unequip it first.")
        turn.delete(Item, self.build_id)


class _Edit(Request, frozen=True):
    """Changes an equipped weapon, or the working build if `weapon` is None."""

    weapon: Guid | None

    def edit(self, turn: Turn, build: WeaponBuild) -> WeaponBuild:
        raise NotImplementedError

    def apply(self, turn: Turn) -> None:
        if self.weapon is None:
            _work_on(turn, self.edit(turn, working_build(turn)))
        else:
            turn.weigh(build := turn.equipped(self.weapon)[2])
            turn.value = register(turn, self.edit(turn, build))


class SetPart(_Edit, frozen=True, tag=5):
    path: Path
    part: Text | None

    def edit(self, turn: Turn, build: WeaponBuild) -> WeaponBuild:
        if self.part is None:
            return build.without_part(self.path)
        if not isinstance(part := turn.catalog.get(self.part), WeaponPart):
            raise turn.unknown("part", self.part, "part")
        return build.with_part(self.path, part.id, turn.catalog)


class SetPosition(_Edit, frozen=True, tag=6):
    path: Path
    position: Real | None

    def edit(self, turn: Turn, build: WeaponBuild) -> WeaponBuild:
        return build.with_position(self.path, self.position)


class Rebuild(_Edit, frozen=True, tag=7):
    build: BuildData

    def edit(self, turn: Turn, build: WeaponBuild) -> WeaponBuild:
        return received(turn, self.build, build.guid)


class ValidateBuild(Request, frozen=True, tag=8):
    def apply(self, turn: Turn) -> None:
        build = working_build(turn)
        # Two players may import one file, and must not share a registration.
        while (taken := turn.find(Item, build.guid)) and taken.owner != turn.player:
            build = build.with_guid(uuid5(UUID(build.guid), str(turn.player)).hex)
        report = validate_build(build, turn.catalog, hints=turn.hints)
        if report.usable:
            _store(turn, report.build)
        else:
            turn.refusal = _unusable(report)  # not raised, so that the working build keeps its flags
        _work_on(turn, report.build)
        turn.value = report


def received(turn: Turn, data: BuildData, guid: str | None = None) -> WeaponBuild:
    turn.weigh(data)
    return WeaponBuild(data.weapon, data.parts, data.positions, guid or data.guid)


def working_build(turn: Turn) -> WeaponBuild:
    if (build := turn.private.working) is None:
        raise Refused("no_build", "There is no working build. Create, import or fetch one first.")
    turn.weigh(build)
    return build


def own_item(turn: Turn, build_id: str) -> tuple[Item, WeaponBuild]:
    item = turn.find(Item, build_id)
    if item is None or item.build is None or item.owner != turn.player:
        raise Refused("unregistered", "You have not registered that build. Validate it first.")
    return item, item.build


def checked(turn: Turn, build: WeaponBuild) -> WeaponBuild:
    """The build with its flags set, if it is usable."""
    turn.weigh(build)
    if not (report := validate_build(build, turn.catalog, hints=turn.hints)).usable:
        raise _unusable(report)
    return report.build


def register(turn: Turn, build: WeaponBuild) -> WeaponBuild:
    _store(turn, build := checked(turn, build))
    return build


def require_permissions(turn: Turn, build: WeaponBuild, before: WeaponBuild | None = None) -> None:
    """Ask the game about what is new, so that a weapon with a part forbidden since can still be edited."""
    if turn.weapons.may_use:
        had = [before.weapon, *before.parts.values()] if before else []
        for name in (build.weapon, *build.parts.values()):
            if name in had:
                had.remove(name)
            else:
                turn.require_permission(turn.catalog[name])


def require_room_for_build(turn: Turn) -> None:
    if len(turn.owned(Item)) >= (limit := turn.weapons.max_builds):
        raise Refused("too_many_builds", f"A player may have {limit} registered builds. Forget one first.")


def _store(turn: Turn, build: WeaponBuild) -> None:
    """Register a usable build. An earlier one of the same GUID hands over its rounds and its actor."""
    handling, item = turn.handling(build), turn.find(Item, build.guid)
    require_permissions(turn, build, item.build if item else None)
    if item is None:
        require_room_for_build(turn)
        item = Item(turn.player, magazine=handling.capacity, reserve=handling.reserve)
    elif item.actor:
        turn.put(item.actor, turn.own_weapon(item.actor), build=build)
    turn.put(build.guid, item.holding(item.magazine, item.reserve, handling.capacity), build=build)


def _work_on(turn: Turn, build: WeaponBuild) -> None:
    turn.weigh(build)
    turn.put(turn.player, turn.private, working=build)
    turn.value = build


def _unusable(report: BuildReport) -> Refused:
    reason = " ".join(problem.message for problem in report.problems[:_LISTED_PROBLEMS])
    if (more := len(report.problems) - _LISTED_PROBLEMS) > 0:
        reason += f" And {more} more."
    return Refused("invalid_build", reason)
