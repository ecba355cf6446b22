"""Everything that is true about weapons and characters, as immutable records.

Records are replaced, never changed. Undoing a request is therefore putting the old records back, and replicating
is comparing two records.
"""

from collections import Counter
from collections.abc import Mapping
from typing import ClassVar, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from ...builds.build import Outfit, WeaponBuild
from .action import BLOCKING_TRACKS, IDLE, Action, Track
from .hands import HandState
from .item import Item
from .values import Count, Guid, Key, Message, Path, Real, SharedValue, Text, Vector, same

WORLD = 0
"""The owner of what lies on the ground and is no player's."""


class StateRecord(Struct, frozen=True):
    """One immutable piece of the game state. `owner` is a player's id, or `WORLD`."""

    private: ClassVar[bool] = False
    """Whether only its owner is told about it."""

    owner: Count


class Reloading(Message, frozen=True):
    """A reload, or one shell of it. `number` counts the player's reloads, so that two in a row can be told apart."""

    number: Count
    weapon: Guid
    seconds: Real
    empty: bool
    shell: bool


class CharacterState(StateRecord, frozen=True):
    """What anyone can see of a player. Found by the player's id."""

    name: Text = ""
    weapons: tuple[Guid, ...] = ()
    active: Guid | None = None
    outfit: Outfit | None = None
    """None stands for the catalog's first, so that a player can be added while that loads."""
    aiming: bool = False
    reload: Reloading | None = None
    reloaded: Count = 0
    """The number of the last reload that was finished."""
    off_hand: Guid | None = None


class SharedState(StateRecord, frozen=True):
    """The game's own values, each with the time at which it was set. Found by the player's id."""

    values: dict[Key, tuple[Real, SharedValue]] = {}


class WeaponState(StateRecord, frozen=True):
    """What anyone can see of a weapon actor. Found by the actor's GUID."""

    pooled: bool = True
    in_pool: bool = False
    build: WeaponBuild | None = None
    place: tuple[Vector, Vector] | None = None
    switched_on: tuple[Text, ...] = ()
    fire_mode: Text = ""
    zoom_level: Count = 0
    sight: Path | None = None


class Registration(StateRecord, frozen=True):
    """A registered build. It holds the rounds, so they outlast any actor. Found by the build's GUID."""

    private = True

    build: WeaponBuild | None = None
    actor: Guid | None = None
    magazine: Count = 0
    reserve: Count = 0
    supplied: bool = True
    """False until it is first equipped: registering a build creates no rounds."""

    def holding(self, magazine: int, reserve: int, capacity: int) -> "Registration":
        """With these rounds. Those that the magazine cannot take go to the reserve."""
        loaded = min(magazine, capacity)
        return replace(self, magazine=loaded, reserve=reserve + magazine - loaded)


class Stack(StateRecord, frozen=True):
    """Equal items in an inventory. Found by `stack_key`, which is also the item's GUID."""

    private = True

    item: Item | None = None
    count: Count = 0


class LootState(StateRecord, frozen=True):
    """Equal items on the ground. Found by the item's GUID."""

    item: Item | None = None
    count: Count = 0
    place: tuple[Vector, Vector] | None = None


class PrivateState(StateRecord, frozen=True):
    """What only a player and the server know: the working build, the actions and the inventory's rules."""

    private = True

    working: WeaponBuild | None = None
    actions: dict[Track, Action] = {}
    """The state of the action state machine: the latest action on each track."""
    hands: HandState = HandState()
    """The main hand as it was when its latest action began."""
    reloads: Count = 0
    """How many reloads the player has begun."""
    stocked: bool = False
    """The inventory has held something. Until then a free player's parts come from nowhere, and go nowhere."""
    enforced: bool = False
    """The player may gain only what is in the inventory."""
    issued: tuple[Path, ...] | None = None
    """The outfit's paths whose garments came with the body, and go with it. None is all: nothing has changed yet."""

    def action(self, track: Track) -> Action:
        """The latest action on a track, which may have ended."""
        return self.actions.get(track, IDLE)

    @property
    def ready_at(self) -> float:
        """When the player is no longer busy, and may fire, attack or begin to reload."""
        return max([self.actions.get(track, IDLE).ends for track in BLOCKING_TRACKS])


BY_PLAYER = (CharacterState, SharedState, PrivateState)
"""The kinds of record whose key is a player's id. The others' is a GUID."""
KINDS: tuple[type[StateRecord], ...] = (*BY_PLAYER, WeaponState, Registration, Stack, LootState)
"""A kind's place here is its number on the wire."""

R = TypeVar("R", bound=StateRecord)
Address = tuple[type[StateRecord], int | str]
Writes = dict[Address, StateRecord | None]
"""None stands for no record."""


def same_record(first: StateRecord | None, second: StateRecord | None) -> bool:
    """Whether two records are equal field by field, builds' GUIDs and flags included."""
    if first is None or second is None:
        return first is second
    return all(map(same, astuple(first), astuple(second)))


class GameState:
    """All records, by their class and key, and also by their owner."""

    def __init__(self) -> None:
        self.records: dict[Address, StateRecord] = {}
        self.removed: dict[Address, StateRecord] = {}
        """The records whose removal listeners have yet to hear of, as they last were."""
        self.watchers: list[dict[Address, None]] = []
        """Each collects the addresses that were written, in order, until its owner clears it."""
        self._by_owner: dict[int, dict[Address, StateRecord]] = {}
        self.unowned: Counter[type[StateRecord]] = Counter()
        """How many records of each kind are the world's."""

    def get(self, kind: type[R], key: int | str | None) -> R | None:
        return self.records.get((kind, key))  # type: ignore[arg-type, return-value]

    def latest(self, kind: type[R], key: int | str | None) -> R | None:
        """As `get`, but it also finds a record that is being removed."""
        return self.records.get(at := (kind, key)) or self.removed.get(at)  # type: ignore[arg-type, return-value]

    def owned(self, owner: int) -> Mapping[Address, StateRecord]:
        return self._by_owner.get(owner, {})

    def commit(self, writes: Writes) -> Writes:
        """Apply the writes, and return those that undo them."""
        undo: Writes = {}
        for address, record in writes.items():
            undo[address] = old = self.records.get(address)
            if old is not None and (record is None or record.owner != old.owner):
                self.removed[address] = old
                del self.records[address], self._by_owner[old.owner][address]
                if not self._by_owner[old.owner]:
                    del self._by_owner[old.owner]
            if record is not None:
                self.records[address] = self._by_owner.setdefault(record.owner, {})[address] = record
            if old is not None and old.owner == WORLD:
                self.unowned[address[0]] -= 1
            if record is not None and record.owner == WORLD:
                self.unowned[address[0]] += 1
            for watcher in self.watchers:
                watcher[address] = None
        return undo
