"""A player's inventory within one request. Every item that enters or leaves a build passes through here."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ...builds.build import Build
from ...builds.paths import child_path, is_within, parent_path
from ...core.tags import fold
from .item import B, Item, members, name_key, stack_key, taken_apart
from .state import Stack
from .transaction import Refused, Transaction

MAX_STACKS = 256
MAX_COUNT = 10**15 - 1
_MEMBERS_A_REQUEST = 512


@lru_cache(maxsize=1024)
def rounds_key(owner: int, ammo: str) -> str:
    """The GUID of a player's stack of one kind of round."""
    return stack_key(owner, Item(ammo))


def put(tx: Transaction, item: Item, count: int = 1) -> None:
    """Add items to the inventory."""
    if definition := tx.catalog.get(item.root):
        item = Item(definition.id, item.parts, item.positions, item.guid, item.looks, item.data)
    if not tx.private.stocked:
        tx.put(tx.player, tx.private, stocked=True)
    key = stack_key(tx.player, item)
    stack = tx.find(Stack, key) or Stack(tx.player, item.with_guid(key))
    if stack.count + count > MAX_COUNT:
        raise Refused("inventory_full", f"A stack may hold {MAX_COUNT:,} items.")
    if count:
        tx.put(key, stack, count=stack.count + count)


def take_stack(tx: Transaction, key: str, count: int = 1) -> Item:
    """Remove items from one stack, and return the item. Refused if there are too few."""
    stack = tx.find(Stack, key)
    if stack is None or stack.item is None or stack.owner != tx.player or stack.count < count:
        raise Refused("not_found", "You do not have that." if count == 1 else f"You do not have {count} of that.")
    if stack.count == count:
        tx.delete(Stack, key)
    else:
        tx.put(key, stack, count=stack.count - count)
    return stack.item


def require_room(tx: Transaction) -> None:
    """Refuse a request that overfills the inventory; call it last. One that is already too full may shrink."""
    if (now := len(tx.current(Stack))) > MAX_STACKS and now > len(tx.owned(Stack)):
        raise Refused("inventory_full", f"An inventory holds {MAX_STACKS} different items.")


def find(tx: Transaction, name: str, like: Build | None = None) -> tuple[Stack, Item, str] | None:
    """Find an item or a fitted part by name: its stack, the stack's item, and its path in that item.

    Loose items are preferred, and then those most like `like`.
    """
    wanted, found, work = name_key(name, tx.catalog), [], 0
    for key, stack in tx.current(Stack).items():
        work += len(names := members(item := stack.item))
        path = next((path for path, own in names.items() if name_key(own, tx.catalog) == wanted), None)
        if item and path is not None:
            unlike = len(item.parts.items() ^ like.parts.items()) if like else len(item.parts)
            styled = (item.looks != like.looks, item.data != like.data) if like else (bool(item.looks), bool(item.data))
            found.append(((bool(path), unlike, styled, key), (stack, item, path)))
    tx.cost += work / _MEMBERS_A_REQUEST
    return min(found)[1] if found else None


def piece(item: Item, path: str) -> Item:
    """What is at a path of an item, with everything on it."""
    return next(taken_apart(item, {at for at in item.parts if is_within(at, path)})) if path else item


def take(tx: Transaction, item: Item, path: str, count: int = 1) -> Item:
    """Take what `find` found. What it was fitted to stays behind."""
    take_stack(tx, item.guid, count)
    if path:
        put(tx, item.without_part(path), count)
    return piece(item, path)


def exchange(
    tx: Transaction,
    before: Build | None,
    after: B,
    chosen: tuple[str, str] | None = None,
    *,
    stale: bool = False,
    reissue: bool = False,
) -> B:
    """Pay for a change of build, and return it with the looks and data of the instances that it now holds.

    `chosen` is a path and the stack that must fill it. `stale` says that `after` may hold outdated data.
    With `reissue`, as for a new body, the garments that came with the old outfit go with it, and those that the player
    does not own come with the new one. So no series of such changes adds to an inventory or takes from it.
    """
    if not (after.kind == "body" or tx.policy.may_use or after.data or (before and before.data) or tx.stocked):
        return after
    catalog, old, new = tx.catalog, members(before), members(after)
    stay = {path: path for path, name in new.items() if old.get(path) == name}  # each with its path in `before`
    if len(stay) < len(new):
        left = {(fold(path), name_key(name, catalog)): path for path, name in old.items() if path not in stay}
        for path in new.keys() - stay.keys() if left else ():
            if (origin := left.get((fold(path), name_key(new[path], catalog)))) is not None:
                stay[path] = origin
    if chosen:
        stay.pop(chosen[0], None)
    lacking = {path: name for path, name in new.items() if path not in stay}
    tx.require_permission(lacking.values())
    looks, data = dict(after.looks), dict(after.data) if tx.policy.authority else {}
    if before and (before.data or data):
        data |= {path: before.data.get(origin, {}) for path, origin in stay.items() if stale or path not in data}
    removed = old.keys() - stay.values()
    if after.kind == "body":  # no item, and the server's to choose
        if lacking.pop("", None) and tx.inventory_only:
            raise Refused("not_allowed", "Only the server changes your body.")
        removed -= {"", *(tx.issued if reissue else ())}
    created = list(lacking)
    if tx.stocked:
        for item in taken_apart(before, removed) if before else ():
            put(tx, item)
        created = _fill(tx, after, lacking, chosen, looks, data)
        require_room(tx)
    if after.kind == "body":
        kept = [path for path in after.parts if stay.get(path) in tx.issued]
        tx.put(tx.player, tx.private, issued=(*kept, *(created if reissue else ())))
    data = {path: table for path, table in data.items() if table}
    return after if looks == after.looks and data == after.data else after.replace(looks=looks, data=data)


def _fill(
    tx: Transaction,
    build: Build,
    lacking: dict[str, str],
    chosen: tuple[str, str] | None,
    looks: dict[str, Any],
    data: dict[str, Any],
) -> list[str]:
    """Take an instance for each lacking path, parents first. Parts that come on it and are not wanted go back.

    Returns the paths whose items were created instead.
    """
    created = []
    while lacking:
        path, name = next(iter(lacking.items()))
        if chosen and chosen[0] == path:
            item = take_stack(tx, chosen[1])
            if name_key(item.root, tx.catalog) != name_key(name, tx.catalog):
                raise Refused("not_found", "You do not have that.")
        elif found := find(tx, name, next(taken_apart(build, lacking))):
            item = take(tx, *found[1:])
        elif tx.inventory_only:
            raise Refused("not_allowed", f"You have no {getattr(tx.catalog.get(name), 'title', name)}.")
        else:
            del lacking[path]
            created.append(path)
            continue
        used: set[str] = set()
        for own, part in members(item).items():
            at = build.spelled(child_path(path, own)) if own else path
            if not own or (
                parent_path(own) in used and name_key(lacking.get(at, ""), tx.catalog) == name_key(part, tx.catalog)
            ):
                used.add(own)
                del lacking[at]
                data[at] = item.data.get(own, {})
                if own in item.looks:
                    looks.setdefault(at, item.looks[own])
        for spare in taken_apart(item, item.parts.keys() - used):
            put(tx, spare)
    return created
