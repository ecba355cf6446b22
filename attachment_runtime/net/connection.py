"""The server's end of one client: its requests, its rate limit and its clock."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress

from ..builds.rules.hashes import rule_hashes
from ..core.signals import log
from ..weapons.play import WeaponNetComponent
from ..weapons.play.controller import Controller, PendingRequest
from ..weapons.play.requests import Share
from ..weapons.play.simulation import Simulation
from ..weapons.play.smoothing import smoothed_lag
from ..weapons.play.transaction import Refused
from . import messages as wire
from .handshake import rules_difference
from .identity import Cipher
from .limits import Limits

_BYTES_A_REQUEST = 256
_REQUESTS_A_TICK = 8
"""A burst is spread over ticks, so that one client cannot make a tick long for the others."""


class Connection:
    """One client on the server, which a game sees as a `Peer`.

    The generator from `handshake` is sent each message until there is a player. `forget` is called once, when the
    connection has closed.
    """

    def __init__(
        self,
        simulation: Simulation,
        limits: Limits,
        address: str | None,
        send: Callable[[bytes], object],
        hang_up: Callable[[], object],
        handshake: Callable[[Connection], Generator[None, bytes, None]],
        forget: Callable[[Connection], None],
    ) -> None:
        self._simulation, self._limits, self.address = simulation, limits, address
        self._send, self._hang_up, self._forget = send, hang_up, forget
        self.cipher: Cipher | None = None
        self.player: WeaponNetComponent | None = None
        self.closed: str | None = None
        """Why it ended, once it has."""
        self.rules: wire.PackHashes = ()
        self.deadline: float | None = simulation.time + limits.timeout
        """By when it must have joined, or have the server's rules again."""
        self.visible: set[int] | None = set()
        """The audiences that it belongs to, by player; None for all."""
        self.next_visibility_check = 0.0
        self.inbox: deque[wire.Ask | None] = deque()
        """None stands for a request past the rate limit."""
        self._allowance = limits.request_burst
        self._counted_at = self._busy_until = simulation.time
        self._clock_lead = 0.0
        self._share_lag: float | None = None
        self._greeting = handshake(self)
        next(self._greeting)

    def receive(self, data: bytes) -> None:
        if self.closed is not None:
            return
        try:
            if self.cipher:
                if (plain := self.cipher.decrypt(data)) is None:
                    raise Refused("token", "A message from you was changed on its way.")
                data = plain
            if len(data) > (limit := self._limits.message_bytes):
                raise Refused("too_large", f"A message may have {limit} bytes, and yours had {len(data)}.")
            if self.player is None:
                with suppress(StopIteration):
                    self._greeting.send(data)
            else:
                self._queue(data)
        except Refused as refusal:
            self.close(refusal.reason)
        except wire.UNREADABLE as error:
            self.close(f"The server could not read your message: {error}")

    def close(self, reason: str = "The connection was closed.") -> None:
        if self.closed is None:
            self.closed = reason = wire.sendable(reason)
            self.inbox.clear()
            with suppress(Exception):  # the link may be what has failed
                self._transmit(wire.encode([[wire.Goodbye(reason)]]))
            try:
                self._hang_up()
            except Exception:
                log.exception("Hanging up raised")
            self._forget(self)
            # These lead back here, and a cycle would keep the leaver's gear until a full garbage collection.
            del self._send, self._hang_up, self._greeting

    def send(self, data: bytes) -> None:
        try:
            if self.closed is None:
                self._transmit(data)
        except Exception as error:  # a game's own transport: one broken link must not cost the others their packet
            self.close(f"Sending failed: {error!r}")

    def _transmit(self, data: bytes) -> None:
        self._send(self.cipher.encrypt(data) if self.cipher else data)

    def compare_rules(self) -> None:
        """After a hot reload, a client has a while to load the same change."""
        if rules_difference(rule_hashes(self._simulation.catalog), self.rules) is None:
            self.deadline = None
        elif self.deadline is None:
            self.deadline = self._simulation.time + self._limits.timeout

    def serve(self, controller: Controller, dt: float) -> wire.Answers:
        """Carry out the oldest requests, each at the time that it claims, as far as that is believable."""
        now, limits = self._simulation.time, self._limits
        budget = _REQUESTS_A_TICK + limits.request_rate * dt
        count, refusals = 0, {}
        while self.inbox and budget > 0 and self._busy_until <= now:
            if (ask := self.inbox.popleft()) is None:
                refusals[count] = "rate_limit", f"You may make {limits.request_rate:g} requests a second."
            else:
                budget -= 1
                # A clock that runs ahead is shifted, not capped, so that later requests keep their spacing.
                if ask.at - self._clock_lead > now + wire.CLOCK_LEAD:
                    self._clock_lead = ask.at - now
                at = min(max(ask.at - self._clock_lead, now - dt - limits.lag), now + wire.CLOCK_LEAD)
                if isinstance(ask.request, Share):  # timed as it arrives, so that all players' values keep one clock
                    self._share_lag = smoothed_lag(self._share_lag, now - at)
                    at += self._share_lag
                surcharge = controller.submit(pending := PendingRequest(ask.request, at, from_client=True)) - 1
                self._allowance -= surcharge
                self._busy_until = max(self._busy_until, now - dt) + max(0, surcharge) / limits.request_rate
                if pending.result.code:
                    refusals[count] = pending.result.code, wire.sendable(pending.result.reason)
            count += 1
        return wire.Answers(now, self._clock_lead, count, refusals)

    @property
    def allowance(self) -> float:
        """How many requests it could make now."""
        limits, elapsed = self._limits, self._simulation.time - self._counted_at
        return min(limits.request_burst, self._allowance + elapsed * limits.request_rate)

    def _queue(self, data: bytes) -> None:
        limits, messages = self._limits, wire.decode_from_client(data)
        self._allowance, self._counted_at = self.allowance, self._simulation.time
        cost = max(1.0, len(data) / _BYTES_A_REQUEST / len(messages))
        for message in messages:
            self._allowance -= cost
            if isinstance(message, wire.Ask):
                self.inbox.append(message if self._allowance >= 0 else None)
            else:
                self.rules = message.rules
                self.compare_rules()
        if self._allowance < -2 * limits.request_burst:
            raise Refused("rate_limit", f"You kept making more than {limits.request_rate:g} requests a second.")
