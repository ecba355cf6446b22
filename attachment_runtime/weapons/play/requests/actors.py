"""Requests that acquire weapon actors, equip them and pass them around."""

from ..hands import Hands
from ..state import Item, Weapon
from ..turn import Refused, Turn
from ..values import BuildData, Guid, Vector
from .base import Request
from .builds import checked, own_item, received, register, require_permissions, require_room_for_build, working_build


class Acquire(Request, frozen=True, tag=20):
    """`weapon` is an actor in the player's pool, or a fresh GUID. The client picks it, so it need not wait."""

    weapon: Guid
    pooled: bool

    def apply(self, turn: Turn) -> None:
        if (taken := turn.find(Weapon, self.weapon)) and not (taken.in_pool and taken.owner == turn.player):
            raise Refused("in_use", "That GUID belongs to another weapon.")
        _require_room_for_actor(turn)
        turn.put(self.weapon, Weapon(turn.player, self.pooled))
        turn.actor = self.weapon


class Equip(Request, frozen=True, tag=21):
    weapon: Guid
    build_id: Guid | None

    def apply(self, turn: Turn) -> None:
        weapon = turn.own_weapon(self.weapon)
        item, build = own_item(turn, self.build_id or self._working_id(turn))
        if item.actor not in (None, self.weapon):
            raise Refused("in_use", "That build is on another weapon. Register a copy: `build.with_guid()`.")
        build = checked(turn, build)  # the catalog may have changed since it was registered
        if weapon.build:
            turn.put(weapon.build.guid, turn.get(Item, weapon.build.guid), actor=None)
        turn.put(build.guid, item, actor=self.weapon)
        turn.put(self.weapon, Weapon(turn.player, weapon.pooled, build=build))
        _assign(turn, self.weapon)

    @staticmethod
    def _working_id(turn: Turn) -> str:
        if not (build := working_build(turn)).usable:
            raise Refused("unregistered", "The working build has not passed validation since it last changed.")
        return build.guid


class Give(Request, frozen=True, tag=22):
    """Registers a build, acquires an actor and equips it: all or nothing."""

    weapon: Guid
    build: BuildData

    def apply(self, turn: Turn) -> None:
        if turn.find(Item, self.build.guid):
            raise Refused("in_use", "That GUID belongs to another build.")
        register(turn, received(turn, self.build))
        Acquire(self.weapon, True).apply(turn)
        Equip(self.weapon, self.build.guid).apply(turn)


class Unequip(Request, frozen=True, tag=23):
    weapon: Guid

    def apply(self, turn: Turn) -> None:
        weapon = turn.own_weapon(self.weapon)
        _unassign(turn, self.weapon)
        if weapon.build:
            turn.put(weapon.build.guid, turn.get(Item, weapon.build.guid), actor=None)
        if weapon.pooled and sum(other.in_pool for other in turn.owned(Weapon)) < turn.weapons.max_actors:
            turn.put(self.weapon, Weapon(turn.player, in_pool=True))
        else:
            turn.delete(Weapon, self.weapon)


class Release(Request, frozen=True, tag=24):
    """Destroys an actor with its build, also one that the player dropped."""

    weapon: Guid

    def apply(self, turn: Turn) -> None:
        weapon = turn.get(Weapon, self.weapon, "weapon")
        if weapon.owner != turn.player:
            raise Refused("not_yours", "That weapon is not yours.")
        _unassign(turn, self.weapon)
        turn.delete(Weapon, self.weapon)
        if weapon.build:
            turn.delete(Item, weapon.build.guid)


class Switch(Request, frozen=True, tag=25):
    weapon: Guid | None

    def apply(self, turn: Turn) -> None:
        if self.weapon:
            turn.equipped(self.weapon)
        if self.weapon != turn.character.active:
            _activate(turn, self.weapon)


class Drop(Request, frozen=True, tag=26):
    weapon: Guid
    pos: Vector
    hpr: Vector

    def apply(self, turn: Turn) -> None:
        _, weapon, build = turn.equipped(self.weapon)
        turn.weigh(build)  # it is sent whole to its new audience
        _unassign(turn, self.weapon)
        turn.put(self.weapon, weapon, place=(self.pos, self.hpr))


class PickUp(Request, frozen=True, tag=27):
    weapon: Guid

    def apply(self, turn: Turn) -> None:
        weapon = turn.get(Weapon, self.weapon, "weapon")
        if weapon.place is None or weapon.build is None:
            raise Refused("not_dropped", "That weapon is not on the ground.")
        turn.weigh(weapon.build)
        if weapon.owner != turn.player:
            _require_room_for_actor(turn)
            require_room_for_build(turn)
            require_permissions(turn, weapon.build)
        # A client is not told another player's rounds, so it predicts an empty weapon.
        item = turn.find(Item, weapon.build.guid) or Item(turn.player, weapon.build, self.weapon)
        turn.put(weapon.build.guid, item, owner=turn.player)
        turn.put(self.weapon, weapon, owner=turn.player, place=None)
        _assign(turn, self.weapon)


def _require_room_for_actor(turn: Turn) -> None:
    if sum(not weapon.in_pool for weapon in turn.owned(Weapon)) >= (limit := turn.weapons.max_actors):
        raise Refused("too_many_actors", f"A player may have {limit} weapons, dropped ones included.")


def _assign(turn: Turn, guid: str) -> None:
    character = turn.character
    if guid not in character.weapons:
        turn.put(turn.player, character, weapons=(*character.weapons, guid))
    if not character.weapons or character.active == guid:
        _activate(turn, guid)
    turn.actor = guid


def _unassign(turn: Turn, guid: str) -> None:
    if turn.character.active == guid:
        _activate(turn, None)
    if turn.private.hands.weapon == guid:
        turn.put(turn.player, turn.private, hands=Hands())
    turn.put(turn.player, turn.character, weapons=tuple(other for other in turn.character.weapons if other != guid))


def _activate(turn: Turn, guid: str | None) -> None:
    """Start towards another weapon. That ends aiming, and a reload without moving any round."""

    def draw_time(weapon: str | None) -> float:
        return turn.handling(turn.get(Weapon, weapon).build).draw_time if weapon else 0.0

    character, private = turn.character, turn.private
    at = max(turn.at, private.switched_at)
    hands = private.hands.after(at - private.switched_at, character.active, draw_time(character.active))
    drawn_at = at + hands.time_to_draw(guid, draw_time(guid))
    turn.put(turn.player, private, hands=hands, switched_at=at, drawn_at=drawn_at)
    turn.put(turn.player, character, active=guid, aiming=False, reloading=False)
