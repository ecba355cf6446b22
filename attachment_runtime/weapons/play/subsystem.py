"""The weapons, characters and players of one process."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count

from ...content import AttachmentDefinition, Catalog
from .controller import Controller
from .player import WeaponNetComponent
from .registry import Registry
from .requests import Request
from .simulation import Simulation
from .state import Character, Private, Shared
from .transaction import Policy
from .values import name_fault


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

        # What the network and the scene plug into. A game needs neither.
        self.simulation = Simulation(catalog, self._policy_for)
        self.registry = registry = Registry(self.simulation)

        self.players, self.characters = registry.players, registry.characters
        self.actors, self.builds = registry.actors, registry.builds
        self.on_character_added, self.on_character_removed = registry.on_character_added, registry.on_character_removed
        self.on_actor_added, self.on_actor_removed = registry.on_actor_added, registry.on_actor_removed
        self.on_shot = registry.on_shot
        self._ids = count(1)

    @property
    def time(self) -> float:
        """Seconds on the server's clock."""
        return self.simulation.time

    @property
    def is_authority(self) -> bool:
        """False while it follows a server."""
        return self.simulation.is_authority

    def add_player(self, name: str = "Player", *, local: bool = True) -> WeaponNetComponent:
        """Add a player, or a bot, with a character."""
        if not self.is_authority:
            raise RuntimeError("Only the server adds players. A client's own is `client.player`.")
        if fault := name_fault(name):
            raise ValueError(fault)
        character = Character(id := next(self._ids), name)
        self.simulation.state.commit({(Character, id): character, (Shared, id): Shared(id), (Private, id): Private(id)})
        return self.registry.admit(Controller(self.simulation, id, local, self.actors))

    def remove_player(self, player: WeaponNetComponent) -> None:
        """Remove a player with their character, actors and builds. A remote player is disconnected."""
        if not self.is_authority:
            raise RuntimeError("Only the server removes players. A client leaves with `client.close()`.")
        if self.players.get(player.id) is player:
            self.simulation.commit(dict.fromkeys(self.simulation.state.owned(player.id)))

    def update(self, dt: float) -> None:
        """Advance by `dt` seconds: receive, run triggers, reloads and transitions, then send."""
        self.simulation.update(dt)

    def destroy(self) -> None:
        """Leave or shut down any network game, and remove every player."""
        self.simulation.destroy()

    def _policy_for(self, id: int) -> Policy:
        if not self.is_authority:
            return Policy(self.max_builds, self.max_actors)
        player = self.players[id]
        veto = partial(self.veto, player) if self.veto else None
        may_use = partial(self.may_use, player) if self.may_use else None
        return Policy(self.max_builds, self.max_actors, player.local, veto, may_use)
