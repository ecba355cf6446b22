"""Saves and restores all that a player has, as JSON. Nothing is validated, so what is not installed is kept."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any
from uuid import uuid4

import msgspec
from msgspec import Meta, Struct

from ...builds.build import Outfit, WeaponBuild
from ...builds.rules.validation import validate_build
from ...content import AttachmentError, Catalog
from ...core.files import FilePath
from ...core.problems import quoted
from . import stock
from .item import Item
from .requests.actions import empty_hands
from .requests.drawing import draw_if_allowed
from .state import Address, CharacterState, PrivateState, Registration, Stack, WeaponState
from .transaction import Refused, Transaction
from .values import MAX_PARTS_IN_PLAY, Count, Path, Text
from .wearing import starting_outfit

FORMAT = 1
MAX_FILE_BYTES = 64 << 20
Rounds = Annotated[int, Meta(ge=0, le=stock.MAX_COUNT)]


class _Saved(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A table of a loadout's JSON."""


class _SavedWeapon(_Saved):
    build: dict[str, Any]
    magazine: Rounds = 0
    reserve: Rounds = 0
    carried: bool = True
    """False for a build that is registered, but on no actor."""
    supplied: bool = True
    switched_on: tuple[Text, ...] = ()
    fire_mode: Text = ""
    zoom_level: Count = 0
    sight: Path | None = None

    def __post_init__(self) -> None:
        if self.magazine + self.reserve > stock.MAX_COUNT:  # play moves rounds from one to the other
            raise ValueError(f"A weapon holds at most {stock.MAX_COUNT:,} rounds, in its magazine and reserve together")


class _SavedStack(_Saved):
    item: str
    count: Rounds = 1
    parts: dict[str, Any] = {}
    positions: dict[str, Any] = {}
    looks: dict[str, Any] = {}
    data: dict[str, Any] = {}


class _SavedLoadout(_Saved):
    format: Annotated[int, Meta(ge=1)]
    weapons: list[_SavedWeapon] = []
    active: Count | None = None
    """A place in `weapons`, like `off_hand`."""
    off_hand: Count | None = None
    outfit: dict[str, Any] | None = None
    issued: Annotated[tuple[Path, ...], Meta(max_length=MAX_PARTS_IN_PLAY)] = ()
    """The outfit's paths whose garments came with the body."""
    inventory: Annotated[list[_SavedStack], Meta(max_length=16 * stock.MAX_STACKS)] = []


def loadout_of(player: int, records: Mapping[Address, Any], catalog: Catalog) -> dict[str, Any]:
    """A player's loadout as plain data. What they dropped belongs to the world, so it is left out."""
    character: CharacterState = records[CharacterState, player]
    outfit, issued = character.outfit or catalog.derived(starting_outfit), records[PrivateState, player].issued
    saved = _SavedLoadout(FORMAT, outfit=outfit.to_dict(), issued=tuple(outfit.parts) if issued is None else issued)
    for place, guid in enumerate(character.weapons):
        weapon = records[WeaponState, guid]
        entry = records[Registration, weapon.build.guid]
        switches = {key: getattr(weapon, key) for key in _SWITCHES}
        saved.weapons.append(_SavedWeapon(weapon.build.to_dict(), entry.magazine, entry.reserve, **switches))
        saved.active = place if guid == character.active else saved.active
        saved.off_hand = place if guid == character.off_hand else saved.off_hand
    for each in records.values():
        if isinstance(each, Registration) and each.build and each.actor is None:
            saved.weapons.append(_SavedWeapon(each.build.to_dict(), each.magazine, each.reserve, False, each.supplied))
        elif isinstance(each, Stack) and each.item:
            fields = {key: value for key, value in each.item.to_dict().items() if key not in ("format", "guid")}
            saved.inventory.append(_SavedStack(count=each.count, **fields))
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(saved))
    return plain


_SWITCHES = ("switched_on", "fire_mode", "zoom_level", "sight")


def read_loadout(path: FilePath) -> object:
    """The JSON in a loadout's file, not yet checked."""
    try:
        with open(path, "rb") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        return json.loads(text)
    except OSError as error:
        raise AttachmentError(f"Cannot read the file: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise AttachmentError(f"This is not a loadout: {error}.") from None


def _require_unicode(value: object, place: str = "$") -> None:
    """JSON can spell half of a character, which neither a file nor a packet can then hold."""
    if isinstance(value, str):
        if re.search("[\ud800-\udfff]", value):
            raise ValueError(f"{quoted(value)} has a lone surrogate, which is half of a character - at `{place}`")
    elif isinstance(value, Mapping):
        for key, each in value.items():
            _require_unicode(key, place)
            _require_unicode(each, f"{place}.{key!s:.80}")
    elif isinstance(value, list | tuple):
        for index, each in enumerate(value):
            _require_unicode(each, f"{place}[{index}]")


def checked_loadout(data: object) -> _SavedLoadout:
    """Plain data as a loadout. Raises an `AttachmentError` if it is not one."""
    if isinstance(data, Mapping) and isinstance(version := data.get("format"), int) and version > FORMAT:
        raise AttachmentError(f"This loadout has format {version}; this version reads up to {FORMAT}. Upgrade it.")
    try:
        _require_unicode(data)
        return msgspec.convert(data, _SavedLoadout)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise AttachmentError(f"This is not a loadout: {error}.") from None


def restore(saved: _SavedLoadout, tx: Transaction) -> None:
    """Replace all that a player has."""
    _clear(tx)
    carried = sum(each.carried for each in saved.weapons)
    if carried > tx.policy.max_actors or len(saved.weapons) > tx.policy.max_builds:
        limits = f"{tx.policy.max_actors} weapons and {tx.policy.max_builds} builds"
        raise Refused("too_many_builds", f"It has more than the {limits} that a player may have.")
    guids = [_add_weapon(tx, each) for each in saved.weapons]
    outfit = Outfit.from_dict(saved.outfit) if saved.outfit else tx.catalog.derived(starting_outfit)
    tx.check_size(outfit)
    weapons = tuple(filter(None, guids))
    tx.put(tx.player, tx.character, weapons=weapons, outfit=outfit.with_guid(tx.outfit.guid))
    tx.put(tx.player, tx.private, issued=saved.issued if saved.outfit else None)
    for each in saved.inventory:
        tx.check_size(item := Item(each.item, each.parts, each.positions, None, each.looks, each.data))
        stock.put(tx, item, each.count)
    for place, off_hand in ((saved.active, False), (saved.off_hand, True)):
        if place is not None and place < len(guids) and (guid := guids[place]):
            draw_if_allowed(tx, guid, off_hand)


def _clear(tx: Transaction) -> None:
    """Delete all that the player has, except what lies on the ground."""
    empty_hands(tx)
    for key, entry in tx.current(Registration).items():
        if not (entry.actor and tx.get(WeaponState, entry.actor).place):
            tx.delete(Registration, key)
    for key, weapon in tx.current(WeaponState).items():
        if not weapon.place:
            tx.delete(WeaponState, key)
    for key in tx.current(Stack):
        tx.delete(Stack, key)


def _add_weapon(tx: Transaction, saved: _SavedWeapon) -> str | None:
    """Register a saved weapon. Returns the GUID of its new actor, or None if it was not carried."""
    tx.check_size(build := WeaponBuild.from_dict(saved.build))
    if tx.find(Registration, build.guid):  # two players may start from one file
        build = build.with_guid()
    build, guid = validate_build(build, tx.catalog, hints=False).build, uuid4().hex if saved.carried else None
    entry = Registration(tx.player, build, guid, supplied=saved.supplied)
    tx.put(build.guid, entry.holding(saved.magazine, saved.reserve, tx.handling(build).most_loaded))
    if guid:
        tx.put(guid, WeaponState(tx.player, build=build), **{key: getattr(saved, key) for key in _SWITCHES})
    return guid
