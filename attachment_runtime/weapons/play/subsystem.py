"""The registries of one process, and the one place where requests become state."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count

from msgspec.structs import replace

from ...content import AttachmentDefinition, AttachmentError, Catalog
from ...core.signals import Signal
from .. import WeaponBuild, validate_build
from .actor import WeaponActor
from .character import WeaponCharComponent
from .gameplay import Shot
from .handling import handling_of
from .player import WeaponNetComponent
from .requests import FinishReload, Request
from .result import Result
from .state import Address, Character, Item, Private, Shared, State, Weapon, Writes
from .turn import Fired, Refused, Turn
from .values import name_fault

log = logging.getLogger("attachment_runtime")

Notice = Callable[[], object]


class WeaponSubsystem:
    """The authority, unless a replica has made it follow a server. Call `update` every frame."""

    def __init__(self, catalog: Catalog, *, max_builds: int = 64, max_actors: int = 16) -> None:
        self.catalog, self.max_builds, self.max_actors = catalog, max_builds, max_actors
        self.time = 0.0
        """Seconds on the server's clock."""
        self.players: dict[int, WeaponNetComponent] = {}
        self.characters: dict[int, WeaponCharComponent] = {}
        self.actors: dict[str, WeaponActor] = {}
        self.builds: dict[str, WeaponBuild] = {}

        self.veto: Callable[[WeaponNetComponent, Request], str | None] | None = None
        """On the authority: returns a reason to refuse a request, or None."""
        self.may_use: Callable[[WeaponNetComponent, AttachmentDefinition], bool] | None = None
        """On the authority: asked about every weapon, part and garment that a player would gain, by any request."""

        self.on_character_added: Signal[[WeaponCharComponent]] = Signal()
        self.on_character_removed: Signal[[WeaponCharComponent]] = Signal()
        self.on_actor_added: Signal[[WeaponActor]] = Signal()
        self.on_actor_removed: Signal[[WeaponActor]] = Signal()
        self.on_shot: Signal[[Shot]] = Signal()

        # What the layers above plug into.
        self.state = State()
        self.before_update: Signal[[float]] = Signal()
        self.after_update: Signal[[float]] = Signal()
        self.before_destroy: Signal[[]] = Signal()
        self.upstream: Callable[[WeaponNetComponent, Result, float], None] | None = None
        self.when_assembled: Callable[[WeaponActor, Notice], object] = lambda actor, then: then()

        self._ids = count(1)
        self._unannounced: dict[Address, None] = {}
        self.state.watchers.append(self._unannounced)
        self._notices: deque[Notice] = deque()
        self._ticking: dict[Callable[[float], bool], None] = {}
        self._stop_following = catalog.on_changed.connect(self._follow_catalog)

    @property
    def is_authority(self) -> bool:
        return self.upstream is None

    def add_player(self, name: str = "Player", *, local: bool = True) -> WeaponNetComponent:
        """Add a player, or a bot, with a character."""
        if not self.is_authority:
            raise RuntimeError("Only the server adds players. A client's own is `client.player`.")
        if fault := name_fault(name):
            raise ValueError(fault)
        character = Character(id := next(self._ids), name)
        self.state.commit({(Character, id): character, (Shared, id): Shared(id), (Private, id): Private(id)})
        return self.seat(id, local)

    def remove_player(self, player: WeaponNetComponent) -> None:
        """Their character, actors and builds go with them. A remote player is disconnected."""
        if not self.is_authority:
            raise RuntimeError("Only the server removes players. A client leaves with `client.close()`.")
        if self.players.get(player.id) is player:
            self.commit(dict.fromkeys(self.state.owned(player.id)))

    def update(self, dt: float) -> None:
        """Advance by `dt` seconds: receive, run triggers, reloads and transitions, then send."""
        self.time += dt
        self.before_update.emit(dt)
        ticking, self._ticking = self._ticking, {}
        for tick in ticking:
            try:
                if tick(dt):
                    self._ticking[tick] = None
            except Exception:
                log.exception("%r raised", tick)
        self.after_update.emit(dt)

    def destroy(self) -> None:
        """Leave or shut down any network game, and remove every player."""
        self.before_destroy.emit()
        self._stop_following()
        self.commit(dict.fromkeys(self.state.records))
        self._ticking.clear()

    def keep_ticking(self, tick: Callable[[float], bool]) -> None:
        """Call `tick(dt)` in each update until it returns False. Nothing else costs time in a frame."""
        self._ticking[tick] = None

    def seat(self, id: int, local: bool) -> WeaponNetComponent:
        """Make the component of a player whose records are in the state but not yet announced."""
        self._register()
        player = self.players[id] = WeaponNetComponent(self, id, local)
        self.announce()
        return player

    def submit(self, player: WeaponNetComponent, result: Result, at: float) -> float:
        """Carry out a request, or pass it to the server. Returns its load: how many ordinary ones it was worth."""
        if self.players.get(player.id) is not player:
            player.conclude(result, None, Refused("disconnected", "You are no longer in the game."))
        elif self.upstream:
            self.upstream(player, result, at)
        else:
            turn = self.run(player.id, result.request, at)
            self.commit(turn.writes, turn.fired)
            player.conclude(result, turn, turn.refusal)
            return turn.load
        return 1.0

    def run(self, player: int, request: Request, at: float) -> Turn:
        """Work out what a request would change, without changing anything. Never raises."""
        turn = Turn(self, player, at)
        try:
            vetoable = self.is_authority and not isinstance(request, FinishReload)
            if vetoable and self.veto and (reason := self.veto(self.players[player], request)):
                raise Refused("vetoed", str(reason))
            request.apply(turn)
        except Refused as error:
            refusal = error
        except AttachmentError as error:
            refusal = Refused("invalid_build", " ".join(problem.message for problem in error.problems))
        except Exception:
            log.exception("%s from player %d raised", type(request).__name__, player)
            refusal = Refused("error", "The request could not be carried out.")
        else:
            return turn
        undone = Turn(self, player, at)
        undone.refusal, undone.load = refusal.with_traceback(None), turn.load
        return undone

    def commit(self, writes: Writes, fired: Fired | None = None) -> None:
        self.state.commit(writes)
        self.announce([fired] if fired else ())

    def announce(self, shots: Iterable[Fired] = ()) -> None:
        """Bring the registries up to date, and only then tell listeners, who may make requests of their own."""
        self._register()
        for fired in shots:
            if actor := self.actors.get(fired.weapon):
                self._notices.append(partial(actor.gameplay.show_shot, fired))
        while self._notices:
            self._notices.popleft()()

    def _register(self) -> None:
        written = sorted(self._unannounced, key=lambda address: address[0] is not Weapon)  # characters refer to actors
        self._unannounced.clear()
        arrivals: list[Notice] = []
        changes: list[Notice] = []
        departures: list[Notice] = []
        for kind, key in written:
            record = self.state.records.get((kind, key))
            if isinstance(key, str):
                if kind is Weapon:
                    self._register_actor(key, record is not None, arrivals, changes, departures)
                elif isinstance(record, Item) and record.build:
                    self.builds[key] = record.build
                else:
                    self.builds.pop(key, None)
            elif kind is Character:
                self._register_character(key, record is not None, arrivals, changes, departures)
            elif kind is Shared and key in self.characters:
                changes.append(self.characters[key].follow_shared)
            if isinstance(key, int) and kind is not Shared and key in self.players:
                changes.append(self.players[key].follow)
        self._notices += arrivals + changes + departures

    def _register_actor(
        self, guid: str, exists: bool, arrivals: list[Notice], changes: list[Notice], departures: list[Notice]
    ) -> None:
        if exists:
            if guid not in self.actors:
                self.actors[guid] = WeaponActor(self, guid)
                arrivals.append(partial(self.on_actor_added.emit, self.actors[guid]))
            changes.append(self.actors[guid].follow)
        elif actor := self.actors.pop(guid, None):
            departures += actor.follow, partial(self.on_actor_removed.emit, actor)

    def _register_character(
        self, id: int, exists: bool, arrivals: list[Notice], changes: list[Notice], departures: list[Notice]
    ) -> None:
        if exists:
            if id not in self.characters:
                character = self.characters[id] = WeaponCharComponent(self, id)
                arrivals += character.follow_shared, partial(self.on_character_added.emit, character)
            changes.append(self.characters[id].follow)
        elif gone := self.characters.pop(id, None):
            self.players.pop(id, None)
            departures.append(partial(self.on_character_removed.emit, gone))

    def _follow_catalog(self) -> None:
        """Stats are computed on demand. What remains is flags, magazines that shrank, and telling listeners."""
        writes: Writes = {}
        for address, record in self.state.records.items():
            if isinstance(record, Weapon | Item) and record.build:
                record = replace(record, build=validate_build(record.build, self.catalog, hints=False).build)
                if isinstance(record, Item) and self.is_authority:
                    capacity = handling_of(record.build, self.catalog).capacity
                    record = record.holding(record.magazine, record.reserve, capacity)
                writes[address] = record
            elif isinstance(record, Private) and self.is_authority and (build := record.working) and build.validated:
                # Setting `usable` would claim a registration that only the player's request makes, so it is cleared.
                holds = validate_build(build, self.catalog, hints=False).usable == build.usable
                writes[address] = record if holds else replace(record, working=build.with_guid(build.guid))
        self.commit(writes)
