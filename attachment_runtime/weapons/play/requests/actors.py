"""Requests that acquire weapon actors, equip them and pass them around."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ....builds.build import WeaponBuild
from .. import stock
from ..item import members
from ..state import LootState, Registration, WeaponState
from ..transaction import Refused, Transaction
from ..values import MAX_DROPPED_ITEMS, BuildData, Guid, Vector
from .actions import charge_for_new_build
from .base import Request, apply_request
from .builds import checked, own_registration, received, register, require_room_for_build, unregister, working_build
from .drawing import assign, draw, unassign


class Acquire(Request, frozen=True, tag=20):
    """Get an actor with no build."""

    weapon: Guid
    """The GUID of an actor in the player's pool, or a fresh one. The client picks it, so it need not wait."""
    pooled: bool
    """Whether unequipping returns the actor to the pool."""


@apply_request.register
def _apply_acquire(request: Acquire, tx: Transaction) -> None:
    taken = tx.find(WeaponState, request.weapon)
    if tx.find(LootState, request.weapon) or (taken and not (taken.in_pool and taken.owner == tx.player)):
        raise Refused("in_use", "That GUID belongs to another weapon.")
    _require_room_for_actor(tx)
    tx.put(request.weapon, WeaponState(tx.player, request.pooled))
    tx.actor = request.weapon


class _OnActor(Request, frozen=True):
    """Does something to one of the player's actors."""

    weapon: Guid
    """The actor's GUID."""


class Equip(_OnActor, frozen=True, tag=21):
    """Put a registered build on an actor."""

    build_id: Guid | None
    """The build's GUID, or None for the working build."""


@apply_request.register
def _apply_equip(request: Equip, tx: Transaction) -> None:
    weapon = tx.own_weapon(request.weapon)
    entry, build = own_registration(tx, request.build_id or _working_id(tx))
    if entry.actor not in (None, request.weapon):
        raise Refused("in_use", "That build is on another weapon. Register a copy: `build.with_guid()`.")
    build = checked(tx, build)  # the catalog may have changed since it was registered
    handling = tx.handling(build)
    if weapon.build is None:
        if not (entry.supplied or tx.inventory_only):  # the only request that makes rounds: once an `Acquire` or `Give`
            entry = entry.holding(handling.capacity, handling.reserve, handling.capacity)
    elif weapon.build.guid != build.guid:
        old = tx.get(Registration, weapon.build.guid)
        if entry.supplied or (tx.inventory_only and tx.handling(weapon.build).ammo != handling.ammo):
            charge_for_new_build(tx, request.weapon, handling.draw_time)
        else:
            entry = entry.holding(old.magazine, old.reserve, handling.most_loaded)
            old = replace(old, magazine=0, reserve=0, supplied=False)
        tx.put(weapon.build.guid, old, actor=None)
    tx.put(build.guid, entry, actor=request.weapon, supplied=True)
    tx.put(request.weapon, WeaponState(tx.player, weapon.pooled, build=build))
    assign(tx, request.weapon)


class Give(Request, frozen=True, tag=22):
    """Registers a build, acquires an actor and equips it: all or nothing."""

    weapon: Guid
    """The GUID of the actor that is to carry it."""
    build: BuildData
    """The weapon and its parts."""
    item: Guid | None = None
    """The stack to take it from, if the player chose one."""


@apply_request.register
def _apply_give(request: Give, tx: Transaction) -> None:
    if tx.find(Registration, request.build.guid):
        raise Refused("in_use", "That GUID belongs to another build.")
    build = received(tx, request.build, WeaponBuild)
    if tx.policy.on_behalf and not request.item:  # a gift, which takes nothing that they had
        require_room_for_build(tx)
        tx.put(build.guid, Registration(tx.player, checked(tx, build), supplied=False))
    else:
        register(tx, build, ("", request.item) if request.item else None)
    apply_request(Acquire(request.weapon, True), tx)
    apply_request(Equip(request.weapon, request.build.guid), tx)


class Unequip(_OnActor, frozen=True, tag=23):
    """Take the build off an actor."""


@apply_request.register
def _apply_unequip(request: Unequip, tx: Transaction) -> None:
    weapon = tx.own_weapon(request.weapon)
    unassign(tx, request.weapon)
    if weapon.build:
        tx.put(weapon.build.guid, tx.get(Registration, weapon.build.guid), actor=None)
    if weapon.pooled and sum(other.in_pool for other in tx.owned(WeaponState)) < tx.policy.max_actors:
        tx.put(request.weapon, WeaponState(tx.player, in_pool=True))
    else:
        tx.delete(WeaponState, request.weapon)


class Release(_OnActor, frozen=True, tag=24):
    """Destroys an actor with its build, also one that the player dropped."""


@apply_request.register
def _apply_release(request: Release, tx: Transaction) -> None:
    weapon = tx.get(WeaponState, request.weapon, "weapon")
    if weapon.owner != tx.player or (weapon.place and tx.inventory_only):  # that would fetch it from any distance
        raise Refused("not_yours", "That weapon is not yours.")
    unassign(tx, request.weapon)
    tx.delete(WeaponState, request.weapon)
    if weapon.build:
        unregister(tx, weapon.build.guid)


class Switch(Request, frozen=True, tag=25):
    """Draw a weapon, or holster one."""

    weapon: Guid | None
    """The GUID of the actor to draw, or None only to holster."""
    off_hand: bool = False
    """Whether it is for the off hand."""


@apply_request.register
def _apply_switch(request: Switch, tx: Transaction) -> None:
    if request.weapon:
        tx.equipped(request.weapon)
    if request.weapon != (tx.character.off_hand if request.off_hand else tx.character.active):
        draw(tx, request.weapon, request.off_hand)


class Drop(_OnActor, frozen=True, tag=26):
    """Leave a weapon on the ground."""

    pos: Vector
    """Where it is to lie."""
    hpr: Vector
    """How it is to be turned."""


@apply_request.register
def _apply_drop(request: Drop, tx: Transaction) -> None:
    _, weapon, build = tx.equipped(request.weapon)
    tx.check_size(build)  # it is sent whole to its new audience
    unassign(tx, request.weapon)
    tx.put(request.weapon, weapon, place=(request.pos, request.hpr))


class DropItem(Request, frozen=True, tag=28):
    """Leave items from the inventory on the ground."""

    loot: Guid
    """A fresh GUID for what then lies there."""
    item: Guid
    """The GUID of their stack."""
    count: Annotated[int, Meta(ge=1, le=stock.MAX_COUNT)]
    """How many."""
    pos: Vector
    """Where they are to lie."""
    hpr: Vector
    """How they are to be turned."""


@apply_request.register
def _apply_drop_item(request: DropItem, tx: Transaction) -> None:
    if tx.find(LootState, request.loot) or tx.find(WeaponState, request.loot):
        raise Refused("in_use", "That GUID belongs to something else.")
    if len(tx.owned(LootState)) >= MAX_DROPPED_ITEMS:
        raise Refused("too_many_dropped", f"A player may have {MAX_DROPPED_ITEMS} things lying on the ground.")
    tx.check_size(item := stock.take_stack(tx, request.item, request.count))
    tx.put(request.loot, LootState(tx.player, item.with_guid(request.loot), request.count, (request.pos, request.hpr)))
    tx.actor = request.loot


class PickUp(Request, frozen=True, tag=27):
    """Take something from the ground."""

    weapon: Guid
    """Its key in `weapons.actors` or in `weapons.loot`."""


@apply_request.register
def _apply_pick_up(request: PickUp, tx: Transaction) -> None:
    if (lying := tx.find(LootState, request.weapon)) and lying.item:
        tx.check_size(lying.item)
        tx.require_permission(members(lying.item).values())
        tx.delete(LootState, request.weapon)
        stock.put(tx, lying.item, lying.count)
        stock.require_room(tx)
        return
    weapon = tx.get(WeaponState, request.weapon, "thing on the ground")
    if weapon.place is None or weapon.build is None:
        raise Refused("not_dropped", "That weapon is not on the ground.")
    tx.check_size(weapon.build)
    if weapon.owner != tx.player:
        _require_room_for_actor(tx)
        require_room_for_build(tx)
        tx.require_permission(members(weapon.build).values())
    # A client is not told another player's rounds, so it predicts an empty weapon.
    entry = tx.find(Registration, weapon.build.guid) or Registration(tx.player, weapon.build, request.weapon)
    tx.put(weapon.build.guid, entry, owner=tx.player)
    tx.put(request.weapon, weapon, owner=tx.player, place=None)
    assign(tx, request.weapon)


def _require_room_for_actor(tx: Transaction) -> None:
    if sum(not weapon.in_pool for weapon in tx.owned(WeaponState)) >= (limit := tx.policy.max_actors):
        raise Refused("too_many_actors", f"A player may have {limit} weapons, dropped ones included.")


def _working_id(tx: Transaction) -> str:
    if not (build := working_build(tx)).usable:
        raise Refused("unregistered", "The working build has not passed validation since it last changed.")
    return build.guid
