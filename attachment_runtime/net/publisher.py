"""Remembers what clients were last told, and turns the state's changes into messages for each audience."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from msgspec import Raw

from ..weapons.play import Shot
from ..weapons.play.state import KINDS, Address, GameState, LootState, StateRecord, WeaponState
from .build_deltas import Vocabulary
from .deltas import difference
from .messages import PatchRecord, PutRecord, RemoveRecord, ServerMessage, ShotFired, encode


class Audience(NamedTuple):
    """Who receives a record: the player alone if `private`, and otherwise all who see that player."""

    player: int
    private: bool = False


EVERYONE = Audience(0)


def audience_of(record: StateRecord) -> Audience:
    on_ground = isinstance(record, WeaponState | LootState) and record.place
    return EVERYONE if on_ground else Audience(record.owner, record.private)


@dataclass(slots=True)
class _Published:
    """A record as clients last heard of it. `whole` caches the message that sends all of it."""

    handle: int
    record: StateRecord
    audience: Audience
    whole: Raw | None = None


class Publisher:
    """Watches the state, and makes the messages that bring each audience up to date."""

    def __init__(self, state: GameState) -> None:
        self._state = state
        self._vocabulary = Vocabulary()
        self._handles = count()
        self._published: dict[Address, _Published] = {}
        self._by_audience: dict[Audience, dict[Address, _Published]] = {}
        self._written = dict.fromkeys(state.records)
        self._shots: list[tuple[Shot, int, bool]] = []
        state.watchers.append(self._written)

    def close(self) -> None:
        self._state.watchers[:] = [watcher for watcher in self._state.watchers if watcher is not self._written]

    def use(self, vocabulary: Vocabulary) -> None:
        """Number names by this vocabulary from now on."""
        if vocabulary is not self._vocabulary:
            self._vocabulary = vocabulary
            for published in self._published.values():
                published.whole = None

    def add_shot(self, shot: Shot, asker: int, melee: bool) -> None:
        self._shots.append((shot, asker, melee))

    def news(self) -> dict[Audience, list[ServerMessage | Raw]]:
        """What has changed since the last call. Several changes to one record come as one."""
        news: dict[Audience, list[ServerMessage | Raw]] = defaultdict(list)
        for address in self._written:
            published, record = self._published.get(address), self._state.records.get(address)
            audience = None if record is None else audience_of(record)
            if published and published.audience != audience:
                news[published.audience].append(RemoveRecord(published.handle))
                self._withdraw(address)
                published = None
            if record is None or audience is None:
                continue
            if published is None:
                published = self._published[address] = _Published(next(self._handles), record, audience)
                self._by_audience.setdefault(audience, {})[address] = published
                news[audience].append(self._whole(address, published))
            elif fields := difference(published.record, record, self._vocabulary):
                published.record, published.whole = record, None
                news[audience].append(PatchRecord(published.handle, fields))
        for shot, asker, melee in self._shots:
            if weapon := self._published.get((WeaponState, shot.weapon.guid)):
                fired = ShotFired(weapon.handle, asker, shot.time, shot.origin, shot.direction, melee)
                news[weapon.audience].append(fired)
        self._written.clear()
        self._shots.clear()
        return news

    def snapshot(self, audience: Audience) -> list[Raw]:
        """Everything that a newcomer to an audience must be told."""
        return [self._whole(address, each) for address, each in self._by_audience.get(audience, {}).items()]

    def removals(self, audience: Audience) -> list[RemoveRecord]:
        """The messages that remove an audience's records from a client that leaves it."""
        return [RemoveRecord(published.handle) for published in self._by_audience.get(audience, {}).values()]

    def _whole(self, address: Address, published: _Published) -> Raw:
        if published.whole is None:
            kind, key = address
            fields = difference(kind(0), published.record, self._vocabulary)
            published.whole = Raw(encode(PutRecord(published.handle, KINDS.index(kind), key, fields)))
        return published.whole

    def _withdraw(self, address: Address) -> None:
        audience = self._published.pop(address).audience
        del self._by_audience[audience][address]
        if not self._by_audience[audience]:
            del self._by_audience[audience]
