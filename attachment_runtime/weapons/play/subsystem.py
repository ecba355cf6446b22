"""The weapons, characters and players of one process."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from itertools import count
from typing import Any
from uuid import uuid4

import msgspec

from ...builds.build import Build
from ...content import AttachmentDefinition, AttachmentError, Catalog
from ...core.signals import Signal
from . import ground
from .actor import WeaponActor
from .controller import Controller, Numbers
from .ground import Loot
from .inventory import checked_count
from .item import item_of
from .player import WeaponNetComponent
from .registry import Registry
from .requests import Request
from .simulation import Simulation
from .state import Character, Private, Shared, Writes
from .transaction import Policy, Refused, weight_of
from .values import MAX_SHARED_KEYS, Note, Vector, name_fault
from .wearing import first_outfit

MayUse = Callable[[WeaponNetComponent, AttachmentDefinition], bool]


class WeaponSubsystem:
    """Holds every player, character and weapon. It is the authority unless it has joined a server.

    Call `update` every frame. In `on_character_removed` and `on_actor_removed`, the leaver's gear still reads whole.
    """

    def __init__(self, catalog: Catalog, *, max_builds: int = 64, max_actors: int = 16, max_loot: int = 256) -> None:
        self.catalog, self.max_builds, self.max_actors = catalog, max_builds, max_actors
        self.max_loot = max_loot
        """How many things may lie in the world that are no present player's. Past it, the oldest goes."""
        self.veto: Callable[[WeaponNetComponent, Request], str | None] | None = None
        """On the authority: returns a reason to refuse a request, or None."""
        self._may_use: MayUse | None = None

        self.on_message: Signal[[WeaponNetComponent, str, Any]] = Signal()
        """On the authority: with the player, and the kind and value that they passed to `send`."""

        # What the network and the scene plug into. A game needs neither.
        self.simulation = Simulation(catalog, self._policy_for)
        self.registry = registry = Registry(self.simulation)

        self.players, self.characters = registry.players, registry.characters
        self.actors, self.builds = registry.actors, registry.builds
        self.on_character_added, self.on_character_removed = registry.on_character_added, registry.on_character_removed
        self.on_actor_added, self.on_actor_removed = registry.on_actor_added, registry.on_actor_removed
        self.on_shot, self.on_attack = registry.on_shot, registry.on_attack
        self.loot = registry.loot
        self.on_loot_added, self.on_loot_removed = registry.on_loot_added, registry.on_loot_removed
        self._ids = count(1)
        self.simulation.on_sent.connect(self._hear)
        self.simulation.on_told.connect(self._pass_on)

    @property
    def may_use(self) -> MayUse | None:
        """On the authority: asked about every weapon, part and garment that a player would gain, by any request.

        It replaces the default rule, by which a remote player gains only what is in their inventory.
        """
        return self._may_use

    @may_use.setter
    def may_use(self, may_use: MayUse | None) -> None:
        was_default, self._may_use = self._may_use is None, may_use
        for player in list(self.players.values()) if was_default != (may_use is None) else ():
            if not player.local:
                player.inventory.enforced = may_use is None

    @property
    def server_keys(self) -> Collection[str]:
        """The shared values, such as "health", that only the authority may set."""
        return self.simulation.server_keys

    @server_keys.setter
    def server_keys(self, keys: Collection[str]) -> None:
        if isinstance(keys, str) or len(keys) > MAX_SHARED_KEYS:
            raise ValueError(f'server_keys is a set of up to {MAX_SHARED_KEYS} names, such as {{"health"}}.')
        self.simulation.server_keys = frozenset(keys)

    @property
    def time(self) -> float:
        """Seconds on the server's clock."""
        return self.simulation.time

    @property
    def is_authority(self) -> bool:
        """False while it follows a server."""
        return self.simulation.is_authority

    def add_player(
        self, name: str = "Player", *, local: bool = True, identity: str | None = None
    ) -> WeaponNetComponent:
        """Add a player, or a bot, with a character. `identity` is what the game knows them by from day to day."""
        if not self.is_authority:
            raise RuntimeError("Only the server adds players. A client's own is `client.player`.")
        if fault := name_fault(name):
            raise ValueError(fault)
        outfit = self.catalog.derived(first_outfit) if self.catalog.ready else None
        character = Character(id := next(self._ids), name, outfit=outfit)
        private = Private(id, enforced=not local and self.may_use is None)
        self.simulation.state.commit({(Character, id): character, (Shared, id): Shared(id), (Private, id): private})
        return self.registry.admit(Controller(self.simulation, id, local, self.registry.things, identity=identity))

    def remove_player(self, player: WeaponNetComponent) -> None:
        """Remove a player with all that they have not dropped. A remote player is disconnected."""
        if not self.is_authority:
            raise RuntimeError("Only the server removes players. A client leaves with `client.close()`.")
        if self.players.get(player.id) is player:
            self.registry.controllers[player.id].left_with = dict(self.simulation.state.owned(player.id))
            self._change_world(ground.left_behind(self.simulation.state, player.id))

    def spawn(
        self, item: str | Build, pos: Numbers = (0, 0, 0), hpr: Numbers = (0, 0, 0), count: int = 1
    ) -> WeaponActor | Loot:
        """On the authority: put loot in the world. One weapon lies there as a loaded actor, and all else as `Loot`."""
        if not self.is_authority:
            raise RuntimeError("Only the server spawns loot.")
        if not checked_count(count) or self.max_loot < 1:
            raise ValueError("Loot has a count of at least 1, and needs a `max_loot` of at least 1.")
        try:
            place = msgspec.convert([[float(number) for number in each] for each in (pos, hpr)], tuple[Vector, Vector])
        except (msgspec.ValidationError, TypeError) as error:
            raise ValueError(f"A place is two triples of finite numbers, not {pos} and {hpr}: {error}") from None
        guid, thing = uuid4().hex, item_of(item, self.catalog)
        try:
            weight_of(thing)
        except Refused as refusal:
            raise AttachmentError(refusal.reason) from None
        self.simulation.state.commit(ground.spawned(guid, thing, count, place, self.catalog))
        self.registry.register()
        spawned = self.actors.get(guid) or self.loot[guid]  # a listener may remove it
        self._change_world({})
        return spawned

    def despawn(self, thing: WeaponActor | Loot) -> None:
        """On the authority: destroy something, if it still lies on the ground."""
        if not self.is_authority:
            raise RuntimeError("Only the server removes loot.")
        self.simulation.commit(ground.cleared(self.simulation.state, thing.guid))

    def tell_all(self, kind: str, value: object = None) -> None:
        """On the authority: `tell` every player."""
        for player in list(self.players.values()):
            player.tell(kind, value)

    def update(self, dt: float) -> None:
        """Advance by `dt` seconds: receive, run triggers, reloads and transitions, then send."""
        self.simulation.update(dt)

    def destroy(self) -> None:
        """Leave or shut down any network game, and remove every player."""
        self.registry.remember_gear()
        self.simulation.destroy()

    def _change_world(self, writes: Writes) -> None:
        self.simulation.state.commit(writes)
        self.simulation.commit(ground.overflow(self.simulation.state, self.max_loot))

    def _hear(self, id: int, note: Note) -> None:
        if player := self.players.get(id):
            self.on_message.emit(player, note.kind, note.value)

    def _pass_on(self, id: int, note: Note) -> None:
        if (player := self.players.get(id)) and player.local:
            player.on_told.emit(note.kind, note.value)

    def _policy_for(self, id: int, from_client: bool) -> Policy:
        limits = self.max_builds, self.max_actors
        if not self.is_authority:
            return Policy(*limits)
        player, keys = self.players[id], self.server_keys
        if not (player.local or from_client):
            return Policy(*limits, authority=True, on_behalf=True, server_keys=keys)
        veto = partial(self.veto, player) if self.veto else None
        may_use = partial(self.may_use, player) if self.may_use else None
        return Policy(*limits, player.local, veto, may_use, authority=not from_client, server_keys=keys)
