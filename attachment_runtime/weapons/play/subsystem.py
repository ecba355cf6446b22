"""The weapons, characters and players of one process."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from itertools import count
from typing import Any

from ...content import AttachmentDefinition, Catalog
from ...core.signals import Signal
from .controller import Controller
from .player import WeaponNetComponent
from .registry import Registry
from .requests import Request
from .simulation import Simulation
from .state import Character, Private, Shared
from .transaction import Policy
from .values import MAX_SHARED_KEYS, Note, name_fault


class WeaponSubsystem:
    """Holds every player, character and weapon. It is the authority unless it has joined a server.

    Call `update` every frame. In `on_character_removed` and `on_actor_removed`, the leaver's gear still reads whole.
    """

    def __init__(self, catalog: Catalog, *, max_builds: int = 64, max_actors: int = 16) -> None:
        self.catalog, self.max_builds, self.max_actors = catalog, max_builds, max_actors
        self.veto: Callable[[WeaponNetComponent, Request], str | None] | None = None
        """On the authority: returns a reason to refuse a request, or None."""
        self.may_use: Callable[[WeaponNetComponent, AttachmentDefinition], bool] | None = None
        """On the authority: asked about every weapon, part and garment that a player would gain, by any request."""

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
        self._ids = count(1)
        self.simulation.on_sent.connect(self._hear)
        self.simulation.on_told.connect(self._pass_on)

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
        character = Character(id := next(self._ids), name)
        self.simulation.state.commit({(Character, id): character, (Shared, id): Shared(id), (Private, id): Private(id)})
        return self.registry.admit(Controller(self.simulation, id, local, self.actors, identity=identity))

    def remove_player(self, player: WeaponNetComponent) -> None:
        """Remove a player with their character, actors and builds. A remote player is disconnected."""
        if not self.is_authority:
            raise RuntimeError("Only the server removes players. A client leaves with `client.close()`.")
        if self.players.get(player.id) is player:
            self.simulation.commit(dict.fromkeys(self.simulation.state.owned(player.id)))

    def tell_all(self, kind: str, value: object = None) -> None:
        """On the authority: `tell` every player."""
        for player in list(self.players.values()):
            player.tell(kind, value)

    def update(self, dt: float) -> None:
        """Advance by `dt` seconds: receive, run triggers, reloads and transitions, then send."""
        self.simulation.update(dt)

    def destroy(self) -> None:
        """Leave or shut down any network game, and remove every player."""
        self.simulation.destroy()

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
