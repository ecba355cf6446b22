"""One client, as the server sees it."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..weapons.play import Result, WeaponNetComponent
from ..weapons.play.turn import Refused
from .messages import (
    CLOCK_LEAD,
    MAX_REASON,
    UNREADABLE,
    Answers,
    Ask,
    Goodbye,
    PackHashes,
    decode_from_client,
    encode,
)

if TYPE_CHECKING:
    from .authority import Authority

log = logging.getLogger("attachment_runtime")

_BYTES_A_REQUEST = 256
_REQUESTS_A_TICK = 8
"""A burst is spread over ticks, so that one client cannot make a tick long for the others."""


class Peer:
    """Made by `Authority.connect`. The transport calls `receive` for each message, and `close` when the link ends."""

    def __init__(
        self, authority: Authority, send: Callable[[bytes], object], hang_up: Callable[[], object], address: str | None
    ) -> None:
        self._authority, self._send, self._hang_up = authority, send, hang_up
        self.address = address
        self.player: WeaponNetComponent | None = None
        self.closed: str | None = None
        """Why it ended, once it has."""
        self.rules: PackHashes = ()
        self.deadline: float | None = authority.weapons.time + authority.limits.timeout
        """By when it must have joined, or have the server's rules again."""
        self.told_about: set[int] | None = set()
        """The audiences that it belongs to, by player; None for all."""
        self.next_look = 0.0
        self.inbox: deque[Ask | None] = deque()
        """None stands for a request past the rate limit."""
        self._allowance = authority.limits.request_burst
        self._counted_at = self._busy_until = authority.weapons.time

    def receive(self, data: bytes) -> None:
        """Take one message from the client. Whatever it holds, this never raises."""
        if self.closed is not None:
            return
        try:
            if len(data) > (limit := self._authority.limits.message_bytes):
                raise Refused("too_large", f"A message may have {limit} bytes, and yours had {len(data)}.")
            if self.player is None:
                self._authority.greet(self, data)
            else:
                self._queue(data)
        except Refused as refusal:
            self.close(refusal.reason)
        except UNREADABLE as error:
            self.close(f"The server could not read your message: {error}")

    def close(self, reason: str = "The connection was closed.") -> None:
        """Tell the client why, if it can still hear, and remove its player."""
        if self.closed is None:
            self.closed = reason = reason[:MAX_REASON]
            self.inbox.clear()
            self.send(encode([[Goodbye(reason)]]))
            try:
                self._hang_up()
            except Exception:
                log.exception("Hanging up raised")
            self._authority.forget(self, reason)

    def send(self, data: bytes) -> None:
        try:
            self._send(data)
        except Exception as error:  # a game's own transport: one broken link must not cost the others their packet
            self.close(f"Sending failed: {error!r}")

    def serve(self, dt: float) -> Answers:
        """Carry out the oldest requests, each at the time that it claims, as far as that is believable."""
        weapons, limits = self._authority.weapons, self._authority.limits
        budget = _REQUESTS_A_TICK + limits.request_rate * dt
        earliest, latest = weapons.time - dt - limits.lag, weapons.time + CLOCK_LEAD
        count, refusals = 0, {}
        while self.inbox and self.player and budget > 0 and self._busy_until <= weapons.time:
            if (ask := self.inbox.popleft()) is None:
                refusals[count] = "rate_limit", f"You may make {limits.request_rate:g} requests a second."
            else:
                budget -= 1
                result = Result(ask.request)
                surcharge = weapons.submit(self.player, result, min(max(ask.at, earliest), latest)) - 1
                self._allowance -= surcharge
                self._busy_until = max(self._busy_until, weapons.time - dt) + max(0, surcharge) / limits.request_rate
                if result.code:
                    refusals[count] = result.code, result.reason[:MAX_REASON]
            count += 1
        return Answers(weapons.time, count, refusals)

    @property
    def allowance(self) -> float:
        """How many requests it could make now."""
        limits, elapsed = self._authority.limits, self._authority.weapons.time - self._counted_at
        return min(limits.request_burst, self._allowance + elapsed * limits.request_rate)

    def _queue(self, data: bytes) -> None:
        limits, messages = self._authority.limits, decode_from_client(data)
        self._allowance, self._counted_at = self.allowance, self._authority.weapons.time
        cost = max(1.0, len(data) / _BYTES_A_REQUEST / len(messages))
        for message in messages:
            self._allowance -= cost
            if isinstance(message, Ask):
                self.inbox.append(message if self._allowance >= 0 else None)
            else:
                self.rules = message.rules
                self._authority.compare_rules(self)
        if self._allowance < -2 * limits.request_burst:
            raise Refused("rate_limit", f"You kept making more than {limits.request_rate:g} requests a second.")
