"""Carries one player's requests to the authority and the answers back. It also finishes reloads on time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec

from ...builds.build import WeaponBuild
from ...builds.rules.validation import BuildReport
from ...core.pending import Completion
from ...core.signals import Signal
from .requests import AnyRequest, FetchBuild, FinishReload, Request, Share
from .requests.actions import ROUNDING
from .requests.base import ServerCommand
from .result import Result
from .simulation import Simulation
from .smoothing import SHARE_INTERVAL
from .state import Address, CharacterState, PrivateState, SharedState, StateRecord
from .transaction import Refused, Transaction, too_many_parts
from .values import MAX_PARTS_IN_PLAY, BuildData, plain, same

Numbers = Iterable[float]
Ray = Callable[[], tuple[Numbers, Numbers]]


class PendingRequest:
    """A request with the time at which it was made, and the `Result` that its answer will complete."""

    def __init__(self, request: Request, at: float, from_client: bool = False) -> None:
        self.request, self.at, self.from_client = request, at, from_client
        self.completion = Completion()
        self.result = Result(request, self.completion)


Upstream = Callable[[PendingRequest], None]
"""On a client, what takes requests to the server."""


class Controller:
    """What a player's methods call. It runs each request here or, on a client, passes it to `upstream`."""

    def __init__(
        self,
        simulation: Simulation,
        id: int,
        local: bool,
        actors: Mapping[str, object],
        upstream: Upstream | None = None,
        identity: str | None = None,
    ) -> None:
        self._simulation, self._actors, self._upstream = simulation, actors, upstream
        self.id, self.local, self.identity = id, local, identity
        self.present = True
        self.left_with: Mapping[Address, StateRecord] = {}
        self.ray: Ray | None = None
        self.on_build_validated: Signal[[BuildReport]] = Signal()
        self.on_build_fetched: Signal[[WeaponBuild]] = Signal()
        self.on_refused: Signal[[Result]] = Signal()
        self._unshared: dict[str, Any] = {}
        self._offered_at = 0.0
        self._share_wait = 0.0
        if local:
            simulation.follow((CharacterState, id), self._watch_reload)

    @property
    def private(self) -> PrivateState:
        return self._simulation.state.latest(PrivateState, self.id) or PrivateState(self.id)

    @property
    def records(self) -> Mapping[Address, StateRecord]:
        """What the player has, or had on leaving."""
        return self._simulation.state.owned(self.id) if self.present else self.left_with

    def ask(self, request: Request, at: float | None = None) -> Result:
        """Make a request as of a time, by default now. Raises `ValueError` if an argument is of the wrong kind."""
        at = self._simulation.time if at is None else at
        data: BuildData | None = getattr(request, "build", None)
        if data and len(data.parts) > MAX_PARTS_IN_PLAY:  # a player's file can be this large, so it must not raise
            self.answer(pending := PendingRequest(request, at), None, too_many_parts())
        else:
            self.submit(pending := PendingRequest(_checked(request), at))
        return pending.result

    def command(self, rule: Callable[[Transaction], None]) -> Result:
        """On the authority: carry out a command of the game's, which no hook can refuse."""
        self._simulation.require_authority("Only the server changes what a player has.")
        self.submit(pending := PendingRequest(ServerCommand(rule), self._simulation.time))
        return pending.result

    def submit(self, pending: PendingRequest) -> float:
        """Carry out a request, or pass it to the server. Returns its cost, counted in ordinary requests."""
        if not self.present:
            self.answer(pending, None, Refused("disconnected", "You are no longer in the game."))
        elif self._upstream:
            self._upstream(pending)
        else:
            tx = self._simulation.run(self.id, pending.request, pending.at, pending.from_client)
            self._simulation.commit(tx.writes, tx.fired)
            if tx.note:
                self._simulation.on_sent.emit(self.id, tx.note)
            self.answer(pending, tx, tx.refusal)
            return tx.cost
        return 1.0

    def predict(self, pending: PendingRequest, tx: Transaction) -> None:
        """Give a request's result the value that running it here produced."""
        pending.result.value = self._actors.get(tx.actor, pending.result.value) if tx.actor else tx.value

    def answer(self, pending: PendingRequest, tx: Transaction | None, refusal: Refused | None) -> None:
        """Deliver the authority's answer. `tx` is the latest run of the request in this process."""
        result = pending.result
        if tx:
            self.predict(pending, tx)
        if refusal:
            result.code, result.reason = refusal.code, refusal.reason
            if not (isinstance(result.value, BuildReport) and not result.value.usable):
                result.value = None
        pending.completion.finish()
        if isinstance(result.value, BuildReport):
            self.on_build_validated.emit(result.value)
        elif isinstance(result.request, FetchBuild) and result.value:
            self.on_build_fetched.emit(result.value)
        if refusal:
            self.on_refused.emit(result)

    def aim(self, origin: Numbers | None = None, direction: Numbers | None = None) -> tuple[Any, Any, float]:
        """Where a shot goes, by default along the game's ray, and the moment that the screen shows."""
        if origin is None and direction is None and self.ray:
            origin, direction = self.ray()
        return origin, direction, self._simulation.playback.seen(self._simulation.server_time)

    def finish_reload(self, dt: float) -> bool:
        """Finish a reload whose time is up. Says whether one is still running."""
        now = self._simulation.time
        if self._reloading and (due := self.private.action("reload").ends) <= now + ROUNDING:
            self.ask(FinishReload(), max(due, now - dt))
        return self._reloading

    def share(self, values: dict[str, Any]) -> None:
        """Queue shared values. Those that changed are sent at most once in each `SHARE_INTERVAL`."""
        values = _checked(Share(values)).values
        if self._simulation.is_authority and (owned := values.keys() & self._simulation.server_keys):
            self.ask(Share({key: values.pop(key) for key in owned}))  # at once, so that two hits in a tick both count
        self._unshared.update(values)
        self._offered_at = self._simulation.time
        self._simulation.keep_ticking(self._send_shared)

    @property
    def _reloading(self) -> bool:
        character = self._simulation.state.get(CharacterState, self.id)
        return self.present and character is not None and character.reload is not None

    def _watch_reload(self) -> None:
        if self._reloading:
            self._simulation.keep_ticking(self.finish_reload)

    def _send_shared(self, dt: float) -> bool:
        self._share_wait -= dt
        if self._share_wait > ROUNDING:
            return True
        known = (self._simulation.state.get(SharedState, self.id) or SharedState(self.id)).values
        offered, self._unshared = self._unshared, {}
        changed = {key: value for key, value in offered.items() if not same(known.get(key, (0, None))[1], value)}
        self._share_wait = max(0.0, self._share_wait + SHARE_INTERVAL) if changed else 0.0
        if changed:
            self.ask(Share(changed), min(self._offered_at, self._simulation.time))
        return bool(changed)


_encode = msgspec.msgpack.Encoder(enc_hook=plain).encode
_decode = msgspec.msgpack.Decoder(AnyRequest).decode


def _checked(request: Request) -> Any:
    """The request as a server would receive it, so that a local player meets the same bounds as a remote one."""
    try:
        return _decode(_encode(request))
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"Bad argument in {ascii(request)[:300]}: {error}") from None
