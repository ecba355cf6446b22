"""Requests that acquire weapon actors, equip them and pass them around."""

from typing import Annotated, Self

from msgspec import Meta
from msgspec.structs import replace

from ....builds.build import Build, WeaponBuild
from .. import stock
from ..item import members
from ..state import Lying, Registration, Weapon
from ..transaction import Refused, Transaction
from ..values import MAX_DROPPED_ITEMS, BuildData, Guid, Vector
from . import spelling
from .base import Request
from .builds import checked, own_registration, received, register, require_room_for_build, unregister, working_build
from .drawing import activate, assign, change_in_hand, check_hands, take_in_off_hand, unassign


class Acquire(Request, frozen=True, tag=20):
    """Get an actor with no build."""

    weapon: Guid
    """The GUID of an actor in the player's pool, or a fresh one. The client picks it, so it need not wait."""
    pooled: bool
    """Whether unequipping returns the actor to the pool."""

    def apply(self, tx: Transaction) -> None:
        taken = tx.find(Weapon, self.weapon)
        if tx.find(Lying, self.weapon) or (taken and not (taken.in_pool and taken.owner == tx.player)):
            raise Refused("in_use", "That GUID belongs to another weapon.")
        _require_room_for_actor(tx)
        tx.put(self.weapon, Weapon(tx.player, self.pooled))
        tx.actor = self.weapon


class Equip(Request, frozen=True, tag=21):
    """Put a registered build on an actor."""

    weapon: Guid
    """The actor's GUID."""
    build_id: Guid | None
    """The build's GUID, or None for the working build."""

    def apply(self, tx: Transaction) -> None:
        weapon = tx.own_weapon(self.weapon)
        entry, build = own_registration(tx, self.build_id or self._working_id(tx))
        if entry.actor not in (None, self.weapon):
            raise Refused("in_use", "That build is on another weapon. Register a copy: `build.with_guid()`.")
        build = checked(tx, build)  # the catalog may have changed since it was registered
        handling = tx.handling(build)
        if weapon.build is None:
            if not (entry.supplied or tx.bound):  # the only request that makes rounds: once an `Acquire` or `Give`
                entry = entry.holding(handling.capacity, handling.reserve, handling.capacity)
        elif weapon.build.guid != build.guid:
            old = tx.get(Registration, weapon.build.guid)
            if entry.supplied or (tx.bound and tx.handling(weapon.build).ammo != handling.ammo):
                change_in_hand(tx, self.weapon, handling)
            else:
                entry = entry.holding(old.magazine, old.reserve, handling.most_loaded)
                old = replace(old, magazine=0, reserve=0, supplied=False)
            tx.put(weapon.build.guid, old, actor=None)
        tx.put(build.guid, entry, actor=self.weapon, supplied=True)
        tx.put(self.weapon, Weapon(tx.player, weapon.pooled, build=build))
        assign(tx, self.weapon)

    @staticmethod
    def _working_id(tx: Transaction) -> str:
        if not (build := working_build(tx)).usable:
            raise Refused("unregistered", "The working build has not passed validation since it last changed.")
        return build.guid


class Give(Request, frozen=True, tag=22):
    """Registers a build, acquires an actor and equips it: all or nothing."""

    weapon: Guid
    """The GUID of the actor that is to carry it."""
    build: BuildData
    """The weapon and its parts."""
    item: Guid | None = None
    """The stack to take it from, if the player chose one."""

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, build=spelling.build(tx, self.build))

    def apply(self, tx: Transaction) -> None:
        if tx.find(Registration, self.build.guid):
            raise Refused("in_use", "That GUID belongs to another build.")
        build = received(tx, self.build, WeaponBuild)
        if tx.policy.on_behalf and not self.item:  # a gift, which takes nothing that they had
            require_room_for_build(tx)
            tx.put(build.guid, Registration(tx.player, checked(tx, build), supplied=False))
        else:
            register(tx, build, ("", self.item) if self.item else None)
        Acquire(self.weapon, True).apply(tx)
        Equip(self.weapon, self.build.guid).apply(tx)


class Unequip(Request, frozen=True, tag=23):
    """Take the build off an actor."""

    weapon: Guid
    """The actor's GUID."""

    def apply(self, tx: Transaction) -> None:
        weapon = tx.own_weapon(self.weapon)
        unassign(tx, self.weapon)
        if weapon.build:
            tx.put(weapon.build.guid, tx.get(Registration, weapon.build.guid), actor=None)
        if weapon.pooled and sum(other.in_pool for other in tx.owned(Weapon)) < tx.policy.max_actors:
            tx.put(self.weapon, Weapon(tx.player, in_pool=True))
        else:
            tx.delete(Weapon, self.weapon)


class Release(Request, frozen=True, tag=24):
    """Destroys an actor with its build, also one that the player dropped."""

    weapon: Guid
    """The actor's GUID."""

    def apply(self, tx: Transaction) -> None:
        weapon = tx.get(Weapon, self.weapon, "weapon")
        if weapon.owner != tx.player or (weapon.place and tx.bound):  # that would fetch it from any distance
            raise Refused("not_yours", "That weapon is not yours.")
        unassign(tx, self.weapon)
        tx.delete(Weapon, self.weapon)
        if weapon.build:
            unregister(tx, weapon.build.guid)


class Switch(Request, frozen=True, tag=25):
    """Draw a weapon, or holster one."""

    weapon: Guid | None
    """The GUID of the actor to draw, or None only to holster."""
    off_hand: bool = False
    """Whether it is for the off hand."""

    def apply(self, tx: Transaction) -> None:
        if self.weapon:
            tx.equipped(self.weapon)
        if self.weapon != (tx.character.off_hand if self.off_hand else tx.character.active):
            (take_in_off_hand if self.off_hand else activate)(tx, self.weapon)
            if self.weapon:
                check_hands(tx)


class Drop(Request, frozen=True, tag=26):
    """Leave a weapon on the ground."""

    weapon: Guid
    """The actor's GUID."""
    pos: Vector
    """Where it is to lie."""
    hpr: Vector
    """How it is to be turned."""

    def apply(self, tx: Transaction) -> None:
        _, weapon, build = tx.equipped(self.weapon)
        tx.weigh(build)  # it is sent whole to its new audience
        unassign(tx, self.weapon)
        tx.put(self.weapon, weapon, place=(self.pos, self.hpr))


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

    def apply(self, tx: Transaction) -> None:
        if tx.find(Lying, self.loot) or tx.find(Weapon, self.loot):
            raise Refused("in_use", "That GUID belongs to something else.")
        if len(tx.owned(Lying)) >= MAX_DROPPED_ITEMS:
            raise Refused("too_many_dropped", f"A player may have {MAX_DROPPED_ITEMS} things lying on the ground.")
        tx.weigh(item := stock.take_stack(tx, self.item, self.count))
        tx.put(self.loot, Lying(tx.player, item.with_guid(self.loot), self.count, (self.pos, self.hpr)))
        tx.actor = self.loot


class PickUp(Request, frozen=True, tag=27):
    """Take something from the ground."""

    weapon: Guid
    """Its key in `weapons.actors` or in `weapons.loot`."""

    def apply(self, tx: Transaction) -> None:
        if (lying := tx.find(Lying, self.weapon)) and lying.item:
            tx.weigh(lying.item)
            _require_permissions(tx, lying.item)
            tx.delete(Lying, self.weapon)
            stock.put(tx, lying.item, lying.count)
            stock.require_room(tx)
            return
        weapon = tx.get(Weapon, self.weapon, "thing on the ground")
        if weapon.place is None or weapon.build is None:
            raise Refused("not_dropped", "That weapon is not on the ground.")
        tx.weigh(weapon.build)
        if weapon.owner != tx.player:
            _require_room_for_actor(tx)
            require_room_for_build(tx)
            _require_permissions(tx, weapon.build)
        # A client is not told another player's rounds, so it predicts an empty weapon.
        entry = tx.find(Registration, weapon.build.guid) or Registration(tx.player, weapon.build, self.weapon)
        tx.put(weapon.build.guid, entry, owner=tx.player)
        tx.put(self.weapon, weapon, owner=tx.player, place=None)
        assign(tx, self.weapon)


def _require_permissions(tx: Transaction, build: Build) -> None:
    for definition in filter(None, map(tx.catalog.get, members(build).values())):
        tx.require_permission(definition)


def _require_room_for_actor(tx: Transaction) -> None:
    if sum(not weapon.in_pool for weapon in tx.owned(Weapon)) >= (limit := tx.policy.max_actors):
        raise Refused("too_many_actors", f"A player may have {limit} weapons, dropped ones included.")
