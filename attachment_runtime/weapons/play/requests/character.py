"""Requests that change what a character wears and shares."""

from typing import Annotated

from msgspec import Meta

from ....content import WeaponMaster, WeaponPart
from ....core.tags import fold, matches
from ..state import Shared
from ..transaction import Refused, Transaction
from ..values import MAX_OUTFIT_SLOTS, MAX_SHARED_KEYS, Key, Note, SharedValue, Text
from .base import Request


class Wear(Request, frozen=True, tag=60):
    """The slot is a tag, and takes the attachments that carry it."""

    slot: Text
    garment: Text | None

    def apply(self, tx: Transaction) -> None:
        worn = tx.character.outfit
        slot = next((place for place in worn if fold(place) == fold(self.slot)), self.slot)
        # A slot and one nested in it are the same place, or one hat could be worn as both "Hat" and "Hat.Wool".
        outfit = {place: name for place, name in worn.items() if not (matches(place, slot) or matches(slot, place))}
        if self.garment is not None:
            garment = tx.catalog.get(self.garment)
            if garment is None or isinstance(garment, WeaponMaster | WeaponPart):
                raise tx.unknown("garment", self.garment, "attachment")
            if not any(matches(tag, slot) for tag in garment.tags):
                raise Refused("not_accepted", f'{garment.title} does not carry the tag "{slot}".')
            tx.require_permission(garment)
            outfit[slot] = garment.id
        if len(outfit) > MAX_OUTFIT_SLOTS:
            raise Refused("too_many_slots", f"An outfit may have {MAX_OUTFIT_SLOTS} slots.")
        tx.put(tx.player, tx.character, outfit=outfit)


class Share(Request, frozen=True, tag=61):
    """A value of None removes its key."""

    values: Annotated[dict[Key, SharedValue | None], Meta(max_length=2 * MAX_SHARED_KEYS)]

    def apply(self, tx: Transaction) -> None:
        shared = tx.get(Shared, tx.player)
        values = dict(shared.values)
        server_keys = tx.policy.server_keys
        for key, value in self.values.items():
            if key in server_keys and not tx.policy.authority:
                tx.refusal = Refused("not_allowed", f'Only the server sets "{key}".')  # not raised: the others count
            elif value is None:
                values.pop(key, None)
            else:
                values[key] = tx.at, value
        if sum(key not in server_keys for key in values) > MAX_SHARED_KEYS and len(values) > len(shared.values):
            raise Refused("too_many_keys", f"A character may share {MAX_SHARED_KEYS} values.")
        tx.put(tx.player, shared, values=values)


class Send(Request, frozen=True, tag=62):
    note: Note

    def apply(self, tx: Transaction) -> None:
        tx.note = self.note
