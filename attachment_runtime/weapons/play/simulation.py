"""The state, its clock, and the one place where requests become state. It knows none of the public classes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from ...builds.rules.validation import validate_build
from ...content import AttachmentError, Catalog
from ...core.signals import Signal, log
from .handling import handling_of
from .requests import FinishReload, Request
from .requests.base import ServerCommand, apply_request
from .requests.spelling import spelled
from .smoothing import Playback
from .state import Address, GameState, PrivateState, Registration, WeaponState, Writes
from .transaction import Policy, Refused, ShotRecord, Transaction
from .values import Note


class Simulation:
    """Holds the game state and the clock, and runs requests on them: on the server, and in a client's prediction."""

    def __init__(self, catalog: Catalog, policy_for: Callable[[int, bool], Policy]) -> None:
        self.catalog, self._policy_for = catalog, policy_for
        self.state = GameState()
        self.time = 0.0
        """Seconds on the server's clock. On a client it jumps when it is corrected."""
        self.uptime = 0.0
        """Seconds on a clock that never jumps."""
        self.server_keys: Collection[str] = ()
        self.playback = Playback()
        self.is_authority = True
        self.followers: dict[Address, Signal[[]]] = {}
        """By record: what the public objects that show it do once it has changed."""
        self.on_committed: Signal[[Iterable[ShotRecord]]] = Signal()
        """A change is complete, so listeners may be told of it and of these shots."""
        self.on_sent: Signal[[int, Note]] = Signal()
        """On the authority: a player sent one of the game's own messages."""
        self.on_told: Signal[[int, Note]] = Signal()
        """The authority sent one of the game's own messages to a player."""
        self.before_update: Signal[[float]] = Signal()
        self.after_update: Signal[[float]] = Signal()
        self.before_destroy: Signal[[]] = Signal()
        self._ticking: dict[Callable[[float], bool], None] = {}
        self._stop_following = catalog.on_changed.connect(self._on_catalog_changed)

    def update(self, dt: float) -> None:
        self.time += dt
        self.uptime += dt
        self.before_update.emit(dt)
        if self._ticking:
            self._tick(dt)
        self.after_update.emit(dt)

    def destroy(self) -> None:
        self.before_destroy.emit()
        self._stop_following()
        self.commit(dict.fromkeys(self.state.records))
        self._ticking.clear()

    @property
    def server_time(self) -> float:
        """The server's clock as its shared values arrive here. Unlike `time`, it runs evenly."""
        return self.time if self.is_authority or self.playback.lag is None else self.uptime - self.playback.lag

    def require_authority(self, message: str) -> None:
        """Raise a `RuntimeError` with this message on a client."""
        if not self.is_authority:
            raise RuntimeError(message)

    def keep_ticking(self, tick: Callable[[float], bool]) -> None:
        """Call `tick(dt)` in each update until it returns False. Nothing else costs time in a frame."""
        self._ticking[tick] = None

    def follow(self, address: Address, listener: Callable[[], object]) -> None:
        """Call `listener` after each change to a record, for as long as the record lasts."""
        self.followers.setdefault(address, Signal()).connect(listener)

    def run(self, player: int, request: Request, at: float, from_client: bool = False) -> Transaction:
        """Work out what a request would change, without changing anything. Never raises."""
        policy = self._policy_for(player, from_client)
        if isinstance(request, ServerCommand):
            policy = policy._replace(veto=None, may_use=None, on_behalf=True)
        tx = Transaction(self.state, self.catalog, policy, player, at)
        try:
            if policy.veto and not isinstance(request, FinishReload) and (reason := policy.veto(spelled(request, tx))):
                raise Refused("vetoed", str(reason))
            apply_request(request, tx)
        except Refused as error:
            tx.abort(error)
        except AttachmentError as error:
            tx.abort(Refused("invalid_build", " ".join(problem.message for problem in error.problems)))
        except Exception:
            log.exception("%s from player %d raised", type(request).__name__, player)
            tx.abort(Refused("error", "The request could not be carried out."))
        return tx

    def commit(self, writes: Writes, fired: ShotRecord | None = None) -> None:
        """Apply writes to the state, and tell listeners."""
        self.state.commit(writes)
        self.on_committed.emit([fired] if fired else ())

    def _tick(self, dt: float) -> None:
        ticking, self._ticking = self._ticking, {}
        for tick in ticking:
            try:
                if tick(dt):
                    self._ticking[tick] = None
            except Exception:
                log.exception("%r raised", tick)

    def _on_catalog_changed(self) -> None:
        """After packs have changed, validate every build again and unload what its magazine no longer holds."""
        writes: Writes = {}
        for address, record in self.state.records.items():
            if isinstance(record, WeaponState | Registration) and record.build:
                record = replace(record, build=validate_build(record.build, self.catalog, hints=False).build)
                if isinstance(record, Registration) and self.is_authority:
                    capacity = handling_of(record.build, self.catalog).most_loaded
                    record = record.holding(record.magazine, record.reserve, capacity)
                writes[address] = record
            elif (
                isinstance(record, PrivateState) and self.is_authority and (build := record.working) and build.validated
            ):
                # Setting `usable` would claim a registration that only the player's request makes, so it is cleared.
                holds = validate_build(build, self.catalog, hints=False).usable == build.usable
                writes[address] = record if holds else replace(record, working=build.with_guid(build.guid))
        self.commit(writes)
