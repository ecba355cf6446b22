"""Keeps one public object for each actor and character in the state, and tells listeners what became of them."""

from __future__ import annotations

from collections import ChainMap, deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from .actor import WeaponActor
from .character import WeaponCharComponent
from .controller import Controller
from .gameplay import show_shot
from .ground import Loot
from .player import WeaponNetComponent
from .simulation import Simulation
from .state import Address, CharacterState, LootState, PrivateState, Registration, SharedState, Stack, WeaponState
from .transaction import ShotRecord

if TYPE_CHECKING:
    from .subsystem import WeaponSubsystem

Notice = Callable[[], object]
"""A call to listeners that waits until the state is whole."""

_registries: WeakValueDictionary[int, Registry] = WeakValueDictionary()
"""By the `id` of their subsystems. A registry keeps its subsystem alive, so no id is reused while it is here."""


def registry_of(weapons: WeaponSubsystem) -> Registry:
    """The inside of a subsystem, for the network and the scene to plug into."""
    return _registries[id(weapons)]


def simulation_of(weapons: WeaponSubsystem) -> Simulation:
    """A subsystem's state, clock and update hooks."""
    return registry_of(weapons).simulation


class Registry:
    """Creates and removes a subsystem's players, characters, actors and loot as their records come and go.

    A removed object leaves the public dictionaries at once, but can be read until every listener has been told.
    """

    def __init__(self, weapons: WeaponSubsystem, simulation: Simulation) -> None:
        self._weapons, self.simulation = weapons, simulation
        self.controllers: dict[int, Controller] = {}
        self.things: Mapping[str, object] = ChainMap[str, Any](weapons.actors, weapons.loot)
        """Every actor and all loot, by GUID."""
        _registries[id(weapons)] = self
        # These two include the leavers, and are how actors and characters find each other.
        self._known_actors: dict[str, WeaponActor] = {}
        self._known_characters: dict[int, WeaponCharComponent] = {}
        self._cleanups: deque[Notice] = deque()
        self._written: dict[Address, None] = {}
        self._notices: deque[Notice] = deque()
        self._depth = 0
        simulation.state.watchers.append(self._written)
        simulation.on_committed.connect(self._announce)

    def admit(self, controller: Controller) -> WeaponNetComponent:
        """Make and announce the player whose records have just been written."""
        self.controllers[controller.id] = controller
        self.register()
        player = self._weapons.players[controller.id]  # a listener may remove it
        self._announce(())
        return player

    def remember_gear(self) -> None:
        """Call it before removing every player, so that each one's loadout can still be saved."""
        for controller in self.controllers.values():
            controller.left_with = dict(controller.records)

    def _announce(self, shots: Iterable[ShotRecord]) -> None:
        """Bring the dictionaries up to date, and only then tell listeners, who may make requests of their own."""
        self.register()
        for fired in shots:
            if actor := self._weapons.actors.get(fired.weapon):
                everyone = self._weapons.on_attack if fired.melee else self._weapons.on_shot
                self._notices.append(partial(show_shot, actor, fired, self.simulation.catalog, everyone))
        self._depth += 1
        try:
            while self._notices:
                self._notices.popleft()()
        finally:
            self._depth -= 1
        if not self._depth:
            self.simulation.state.removed.clear()
            while self._cleanups:
                self._cleanups.popleft()()

    def register(self) -> None:
        """Bring the dictionaries up to date, telling nobody yet."""
        written = sorted(self._written, key=lambda address: address[0] is not WeaponState)  # characters refer to actors
        self._written.clear()
        records, followers = self.simulation.state.records, self.simulation.followers
        departures: list[Notice] = []
        inventories: dict[Address, None] = {}  # each follows all of its stacks, at its player's id
        for address in written:
            (kind, key), record = address, records.get(address)
            if isinstance(key, int):
                if kind is CharacterState and record and key not in self._weapons.characters:
                    self._add_character(key)
                elif kind is CharacterState and not record and key in self._weapons.characters:
                    departures.append(partial(self._weapons.on_character_removed.emit, self._remove_character(key)))
            elif kind is WeaponState:
                if record and key not in self._weapons.actors:
                    self._add_actor(key)
                elif not record and key in self._weapons.actors:
                    departures.append(partial(self._weapons.on_actor_removed.emit, self._remove_actor(key)))
            elif kind is Stack:
                if stack := record or self.simulation.state.removed.get(address):
                    inventories[Stack, stack.owner] = None
            elif kind is LootState:
                self._follow_loot(key, record if isinstance(record, LootState) else None)
            elif isinstance(record, Registration) and record.build:
                self._weapons.builds[key] = record.build
            else:
                self._weapons.builds.pop(key, None)
        self._notices += [followers[address].emit for address in (*written, *inventories) if address in followers]
        self._notices += departures

    def _add_actor(self, guid: str) -> None:
        actor = WeaponActor(self.simulation, guid, self._known_characters, self.controllers)
        self._weapons.actors[guid] = self._known_actors[guid] = actor
        self._notices.append(partial(self._weapons.on_actor_added.emit, actor))

    def _remove_actor(self, guid: str) -> WeaponActor:
        self._cleanups.append(partial(_forget, self._known_actors, self._weapons.actors, guid))
        self._cleanups.append(self.simulation.followers.pop((WeaponState, guid)).emit)  # it now reads as unequipped
        return self._weapons.actors.pop(guid)

    def _follow_loot(self, guid: str, lying: LootState | None) -> None:
        known = self._weapons.loot.get(guid)
        now = (lying.item, lying.count, lying.place) if lying else None
        if known and (known.item, known.count, known.place) != now:
            self._notices.append(partial(self._weapons.on_loot_removed.emit, self._weapons.loot.pop(guid)))
        if lying and lying.item and lying.place and guid not in self._weapons.loot:
            self._weapons.loot[guid] = loot = Loot(guid, lying.item, lying.count, lying.place)
            self._notices.append(partial(self._weapons.on_loot_added.emit, loot))

    def _add_character(self, id: int) -> None:
        controller = self.controllers.get(id)
        character = WeaponCharComponent(self.simulation, id, self._known_actors, bool(controller and controller.local))
        self._weapons.characters[id] = self._known_characters[id] = character
        if controller:
            self._weapons.players[id] = WeaponNetComponent(self.simulation, controller, character)
        self._notices += (
            self.simulation.followers[SharedState, id].emit,
            partial(self._weapons.on_character_added.emit, character),
        )

    def _remove_character(self, id: int) -> WeaponCharComponent:
        for kind in (CharacterState, SharedState, PrivateState, Stack):
            self.simulation.followers.pop((kind, id), None)
        if self._weapons.players.pop(id, None):
            self.controllers.pop(id).present = False
        self._cleanups.append(partial(_forget, self._known_characters, self._weapons.characters, id))
        return self._weapons.characters.pop(id)


def _forget(known: dict[Any, Any], present: dict[Any, Any], key: object) -> None:
    if key not in present:  # a listener may have brought it back
        known.pop(key, None)
