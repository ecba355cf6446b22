"""Requests that make, edit and register builds."""

from uuid import UUID, uuid5

from msgspec.structs import replace

from ....builds.build import Build, WeaponBuild
from ....builds.paths import child_path, parse_path
from ....builds.rules.index import PARTS
from ....builds.rules.validation import BuildReport, validate_build
from ....builds.search.generate import default_build
from ....content import WeaponMaster
from ....core.names import find_name
from .. import stock
from ..item import AMMO, B, Item, converted, fitted
from ..state import Registration, Stack
from ..transaction import Refused, Transaction, unusable
from ..values import BuildData, Guid, Path, Real, Text
from .actions import charge_for_edit
from .base import Request, apply_request
from .drawing import check_hands


class CreateBuild(Request, frozen=True, tag=1):
    """Start a working build with a weapon's default parts."""

    weapon_id: Text
    """The weapon's name."""
    guid: Guid
    """A fresh GUID for the build."""


@apply_request.register
def _apply_create_build(request: CreateBuild, tx: Transaction) -> None:
    if not isinstance(tx.catalog.get(request.weapon_id), WeaponMaster):
        raise tx.unknown("weapon", request.weapon_id, "weapon")
    _work_on(tx, default_build(request.weapon_id, tx.catalog).with_guid(request.guid))


class ImportBuild(Request, frozen=True, tag=2):
    """Replace the working build."""

    build: BuildData
    """The new one."""


@apply_request.register
def _apply_import_build(request: ImportBuild, tx: Transaction) -> None:
    _work_on(tx, received(tx, request.build, WeaponBuild))


class FetchBuild(Request, frozen=True, tag=3):
    """Make a registered build the working build."""

    build_id: Guid
    """The build's GUID."""


@apply_request.register
def _apply_fetch_build(request: FetchBuild, tx: Transaction) -> None:
    _work_on(tx, own_registration(tx, request.build_id)[1])


class ForgetBuild(Request, frozen=True, tag=4):
    """Unregister a build."""

    build_id: Guid
    """The build's GUID."""


@apply_request.register
def _apply_forget_build(request: ForgetBuild, tx: Transaction) -> None:
    if own_registration(tx, request.build_id)[0].actor:
        raise Refused("in_use", "That build is equipped. Unequip it first.")
    unregister(tx, request.build_id)


class _Edit(Request, frozen=True):
    """Changes an equipped weapon, or the working build if `weapon` is None."""

    weapon: Guid | None
    """The GUID of an equipped actor, or None for the working build."""


class SetPart(_Edit, frozen=True, tag=5):
    """Fit a part, or empty a slot."""

    path: Path
    """The slot's path."""
    part: Text | None
    """The part's name, or None to empty the slot."""
    item: Guid | None = None
    """The stack to take it from, if the player chose one."""


@apply_request.register
def _apply_set_part(request: SetPart, tx: Transaction) -> None:
    build = _edited_build(tx, request)
    if request.part is None:
        return _finish_edit(tx, request, build.without_part(request.path))
    if (part := tx.catalog.get(request.part)) is None or part.kind not in PARTS:
        raise tx.unknown("part", request.part, "part")
    chosen = (build.spelled(request.path), request.item) if request.item else None
    return _finish_edit(tx, request, with_item(tx, build, request.path, part.id, request.item), chosen)


class SetPosition(_Edit, frozen=True, tag=6):
    """Slide a part along its rail."""

    path: Path
    """The slot's path."""
    position: Real | None
    """Metres along the rail, or None to put it back."""


@apply_request.register
def _apply_set_position(request: SetPosition, tx: Transaction) -> None:
    _finish_edit(tx, request, _edited_build(tx, request).with_position(request.path, request.position))


class Rebuild(_Edit, frozen=True, tag=7):
    """Give an equipped weapon another build's parts."""

    build: BuildData
    """The build to take them from."""


@apply_request.register
def _apply_rebuild(request: Rebuild, tx: Transaction) -> None:
    _finish_edit(tx, request, received(tx, request.build, WeaponBuild, _edited_build(tx, request).guid))


class ValidateBuild(Request, frozen=True, tag=8):
    """Check the working build, and register it if it is usable."""


@apply_request.register
def _apply_validate_build(request: ValidateBuild, tx: Transaction) -> None:
    build = working_build(tx)
    # Two players may import one file, and must not share a registration.
    while (taken := tx.find(Registration, build.guid)) and taken.owner != tx.player:
        build = build.with_guid(uuid5(UUID(build.guid), str(tx.player)).hex)
    report = validate_build(build, tx.catalog, hints=tx.policy.hints)
    if report.usable:
        report = BuildReport(_store(tx, report.build, stale=True), ())
    else:
        tx.refusal = unusable(report.problems)  # not raised, so that the working build keeps its flags
    _work_on(tx, report.build)
    tx.value = report


def received(tx: Transaction, sent: BuildData, kind: type[B], guid: str | None = None) -> B:
    """The build that a request carries. Its data is kept only if the request was made on the authority."""
    tx.check_size(sent)
    data = sent.data if tx.policy.authority else None
    tx.check_size(build := kind(sent.weapon, sent.parts, sent.positions, guid or sent.guid, sent.looks, data))
    return build


def with_item(tx: Transaction, build: B, path: str, name: str, key: str | None) -> B:
    """The build with a part fitted. One from the inventory brings its own parts; a new one brings its defaults."""
    if key:
        stack = tx.find(Stack, key)
        if stack is None or stack.item is None or stack.owner != tx.player:
            raise Refused("not_found", "You do not have that.")
        return fitted(build, path, stack.item, tx.catalog)
    if tx.private.stocked and build.part_at(path) != name and (found := stock.find(tx, name)):
        return fitted(build, path, stock.piece(*found[1:]), tx.catalog)
    return build.with_part(path, name, tx.catalog)


def working_build(tx: Transaction) -> WeaponBuild:
    if (build := tx.private.working) is None:
        raise Refused("no_build", "There is no working build. Create, import or fetch one first.")
    tx.check_size(build)
    return build


def own_registration(tx: Transaction, build_id: str) -> tuple[Registration, WeaponBuild]:
    entry = tx.find(Registration, build_id)
    if entry is None or entry.build is None or entry.owner != tx.player:
        raise Refused("unregistered", "You have not registered that build. Validate it first.")
    return entry, entry.build


def checked(tx: Transaction, build: WeaponBuild) -> WeaponBuild:
    """The build with its flags set, if it is usable."""
    tx.check_size(build)
    if not (report := validate_build(build, tx.catalog, hints=tx.policy.hints)).usable:
        raise unusable(report.problems)
    return report.build


def register(tx: Transaction, build: WeaponBuild, chosen: tuple[str, str] | None = None) -> WeaponBuild:
    """Validate a build, pay for its new parts and register it. `chosen` is a path and the stack that fills it."""
    return _store(tx, checked(tx, build), chosen)


def unregister(tx: Transaction, build_id: str) -> None:
    """An inventory in use takes the weapon and its rounds back, unless the server is destroying them."""
    entry = tx.get(Registration, build_id)
    tx.delete(Registration, build_id)
    if entry.build and tx.stocked and not tx.policy.on_behalf:
        stock.put(tx, converted(entry.build, Item))
        _unload(tx, entry)
        stock.require_room(tx)


def require_room_for_build(tx: Transaction) -> None:
    if len(tx.owned(Registration)) >= (limit := tx.policy.max_builds):
        raise Refused("too_many_builds", f"A player may have {limit} registered builds. Forget one first.")


def _store(
    tx: Transaction, build: WeaponBuild, chosen: tuple[str, str] | None = None, stale: bool = False
) -> WeaponBuild:
    """Register a usable build. An earlier one of the same GUID hands over its rounds and its actor."""
    entry = tx.find(Registration, build.guid)
    if (paid := stock.exchange(tx, entry.build if entry else None, build, chosen, stale=stale)) is not build:
        build = checked(tx, paid)
    if entry is None:
        require_room_for_build(tx)
        entry = Registration(tx.player, supplied=False)
    elif tx.inventory_only and tx.handling(entry.build).ammo != tx.handling(build).ammo:
        entry = _unload(tx, entry)  # or the rounds would change their kind
        stock.require_room(tx)
    replace_build(tx, entry, build)
    return build


def replace_build(tx: Transaction, entry: Registration, build: WeaponBuild) -> None:
    """Put a changed build in its registration, and on the actor that carries it."""
    if entry.actor:
        tx.put(entry.actor, tx.own_weapon(entry.actor), build=build)
        if entry.actor in (tx.character.active, tx.character.off_hand):
            charge_for_edit(tx, entry.actor)
            check_hands(tx)
    tx.put(build.guid, entry.holding(entry.magazine, entry.reserve, tx.handling(build).most_loaded), build=build)


def _unload(tx: Transaction, entry: Registration) -> Registration:
    """Move a build's rounds to the inventory."""
    if rounds := entry.magazine + entry.reserve:
        assert entry.build is not None
        stock.put(tx, Item(tx.handling(entry.build).ammo or AMMO + entry.build.weapon), rounds)
    return replace(entry, magazine=0, reserve=0)


def _work_on(tx: Transaction, build: WeaponBuild) -> None:
    """Make a build the player's working build."""
    tx.check_size(build)
    tx.put(tx.player, tx.private, working=build)
    tx.value = build


def _edited_build(tx: Transaction, edit: _Edit) -> WeaponBuild:
    """The build that an edit is meant for, before the edit."""
    tx.check_size(build := working_build(tx) if edit.weapon is None else tx.equipped(edit.weapon)[2])
    return build


def _finish_edit(tx: Transaction, edit: _Edit, build: WeaponBuild, chosen: tuple[str, str] | None = None) -> None:
    """Keep an edited build. An equipped weapon must stay usable, and its new parts are paid for."""
    if edit.weapon is None:
        _work_on(tx, build)
    else:
        tx.value = register(tx, build, chosen)


def spelled_path(tx: Transaction, within: Build | None, written: str) -> str:
    """A slot path of a build, with each slot's name in the letter case that its pack gives it."""
    if within is None or not written:
        return written
    at, holder = "", within.root
    for step in parse_path(written)[0].split("/"):
        slots = getattr(tx.catalog.get(holder), "slots", ())
        at = child_path(at, find_name({slot.name: slot.name for slot in slots}, step) or step)
        holder = within.part_at(at) or ""
    return at
