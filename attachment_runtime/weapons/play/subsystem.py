"""The weapons, characters and players of one process."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from itertools import count
from typing import Any
from uuid import uuid4

import msgspec

from ...builds.build import Build, WeaponBuild
from ...content import AttachmentDefinition, AttachmentError, Catalog
from ...content.definition import Named, name_of
from ...core.signals import Signal
from . import ground
from .actor import WeaponActor
from .character import WeaponCharComponent
from .controller import Controller, Numbers
from .gameplay import Shot
from .ground import Loot
from .inventory import checked_count
from .item import item_of
from .player import WeaponNetComponent
from .registry import Registry
from .requests import Request
from .simulation import Simulation
from .state import CharacterState, PrivateState, SharedState, Writes
from .transaction import Policy, Refused, build_cost
from .values import MAX_SHARED_KEYS, Note, Vector, name_problem
from .wearing import starting_outfit

MayUse = Callable[[WeaponNetComponent, AttachmentDefinition], bool]


class WeaponSubsystem:
    """Holds every player, character and weapon. It is the authority unless it has joined a server.

    Call `update` every frame. In `on_character_removed` and `on_actor_removed`, the leaver's gear still reads whole.
    """

    def __init__(self, catalog: Catalog, *, max_builds: int = 64, max_actors: int = 16, max_loot: int = 256) -> None:
        self.catalog = catalog
        """Where weapons, parts and garments are looked up by name."""
        self.max_builds = max_builds
        """How many builds one player may have registered."""
        self.max_actors = max_actors
        """How many weapon actors one player may have, with as many again in the pool."""
        self.max_loot = max_loot
        """How many things may lie in the world that are no present player's. Past it, the oldest goes."""
        self.veto: Callable[[WeaponNetComponent, Request], str | None] | None = None
        """Set it to a function of the player and the request, which the authority calls before each request. It returns
        a reason to refuse, or None."""
        self._may_use: MayUse | None = None

        self.on_message: Signal[[WeaponNetComponent, str, Any]] = Signal()
        """On the authority: with the player, and the kind and value that they passed to `send`."""

        self.players: dict[int, WeaponNetComponent] = {}
        """The players, by id. A client has only its own."""
        self.characters: dict[int, WeaponCharComponent] = {}
        """The character of each player that this machine knows of, by the player's id."""
        self.actors: dict[str, WeaponActor] = {}
        """Every weapon, carried or on the ground, by GUID."""
        self.builds: dict[str, WeaponBuild] = {}
        """The registered builds, by GUID."""
        self.on_character_added: Signal[[WeaponCharComponent]] = Signal()
        """With each character that appears. Give it a body here."""
        self.on_character_removed: Signal[[WeaponCharComponent]] = Signal()
        """With each character that has left. Its gear can still be read until the listeners return."""
        self.on_actor_added: Signal[[WeaponActor]] = Signal()
        """With each weapon that appears."""
        self.on_actor_removed: Signal[[WeaponActor]] = Signal()
        """With each weapon that has gone. Its build can still be read until the listeners return."""
        self.on_shot: Signal[[Shot]] = Signal()
        """With the `Shot`, for each round that anyone fires. Deal damage from the authority's."""
        self.on_attack: Signal[[Shot]] = Signal()
        """With a `Shot`, when anyone begins a melee attack."""
        self.loot: dict[str, Loot] = {}
        """The items on the ground, by GUID. A weapon that lies there is in `actors`, with a `place`."""
        self.on_loot_added: Signal[[Loot]] = Signal()
        """With the `Loot`, when items are spawned or dropped."""
        self.on_loot_removed: Signal[[Loot]] = Signal()
        """With the `Loot`, when it is picked up or destroyed."""
        self._simulation = Simulation(catalog, self._policy_for)
        self._registry = Registry(self, self._simulation)
        self._ids = count(1)
        self._simulation.on_sent.connect(self._on_sent)
        self._simulation.on_told.connect(self._on_told)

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
        return self._simulation.server_keys

    @server_keys.setter
    def server_keys(self, keys: Collection[str]) -> None:
        if isinstance(keys, str) or len(keys) > MAX_SHARED_KEYS:
            raise ValueError(f'server_keys is a set of up to {MAX_SHARED_KEYS} names, such as {{"health"}}.')
        self._simulation.server_keys = frozenset(keys)

    @property
    def time(self) -> float:
        """Seconds on the server's clock."""
        return self._simulation.time

    @property
    def is_authority(self) -> bool:
        """False while it follows a server."""
        return self._simulation.is_authority

    def add_player(
        self, name: str = "Player", *, body: Named | None = None, local: bool = True, identity: str | None = None
    ) -> WeaponNetComponent:
        """Add a player, or a bot, with a character. `identity` is what the game knows them by from day to day.

        They start in the default outfit of `body`, which is by default the catalog's first body.
        """
        self._simulation.require_authority("Only the server adds players. A client's own is `client.player`.")
        if fault := name_problem(name):
            raise ValueError(fault)
        outfit = self.catalog.derived(starting_outfit) if self.catalog.ready else None
        if body is not None:
            outfit = starting_outfit(self.catalog, name_of(body))
        character = CharacterState(id := next(self._ids), name, outfit=outfit)
        private = PrivateState(id, enforced=not local and self.may_use is None)
        self._simulation.state.commit(
            {(CharacterState, id): character, (SharedState, id): SharedState(id), (PrivateState, id): private}
        )
        return self._registry.admit(Controller(self._simulation, id, local, self._registry.things, identity=identity))

    def remove_player(self, player: WeaponNetComponent) -> None:
        """Remove a player with all that they have not dropped. A remote player is disconnected."""
        self._simulation.require_authority("Only the server removes players. A client leaves with `client.close()`.")
        if self.players.get(player.id) is player:
            self._registry.controllers[player.id].left_with = dict(self._simulation.state.owned(player.id))
            self._change_world(ground.left_behind(self._simulation.state, player.id))

    def spawn(
        self, item: Named | Build, pos: Numbers = (0, 0, 0), hpr: Numbers = (0, 0, 0), count: int = 1
    ) -> WeaponActor | Loot:
        """On the authority: put loot in the world. One weapon lies there as a loaded actor, and all else as `Loot`."""
        self._simulation.require_authority("Only the server spawns loot.")
        if not checked_count(count) or self.max_loot < 1:
            raise ValueError("Loot has a count of at least 1, and needs a `max_loot` of at least 1.")
        try:
            place = msgspec.convert([[float(number) for number in each] for each in (pos, hpr)], tuple[Vector, Vector])
        except (msgspec.ValidationError, TypeError) as error:
            raise ValueError(f"A place is two triples of finite numbers, not {pos} and {hpr}: {error}") from None
        guid, thing = uuid4().hex, item_of(item, self.catalog)
        try:
            build_cost(thing)
        except Refused as refusal:
            raise AttachmentError(refusal.reason) from None
        self._simulation.state.commit(ground.spawned(guid, thing, count, place, self.catalog))
        self._registry.register()
        spawned = self.actors.get(guid) or self.loot[guid]  # a listener may remove it
        self._change_world({})
        return spawned

    def despawn(self, thing: WeaponActor | Loot) -> None:
        """On the authority: destroy something, if it still lies on the ground."""
        self._simulation.require_authority("Only the server removes loot.")
        self._simulation.commit(ground.cleared(self._simulation.state, thing.guid))

    def tell_all(self, kind: str, value: object = None) -> None:
        """On the authority: `tell` every player."""
        for player in list(self.players.values()):
            player.tell(kind, value)

    def update(self, dt: float) -> None:
        """Advance by `dt` seconds: receive, run triggers, reloads and transitions, then send."""
        self._simulation.update(dt)

    def destroy(self) -> None:
        """Leave or shut down any network game, and remove every player."""
        self._registry.remember_gear()
        self._simulation.destroy()

    def _change_world(self, writes: Writes) -> None:
        self._simulation.state.commit(writes)
        self._simulation.commit(ground.overflow(self._simulation.state, self.max_loot))

    def _on_sent(self, id: int, note: Note) -> None:
        if player := self.players.get(id):
            self.on_message.emit(player, note.kind, note.value)

    def _on_told(self, id: int, note: Note) -> None:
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
