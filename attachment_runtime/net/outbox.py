"""A client's open requests: which to send, and when. A game may ask in every frame, at any frame rate."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from time import monotonic

from msgspec import Raw

from ..weapons.play.controller import PendingRequest
from ..weapons.play.requests import Attack, Fire, Request, SetLook, SetPosition
from ..weapons.play.state import Writes
from ..weapons.play.transaction import Refused, Transaction
from . import messages as wire

_PACKET_HEADER = 3
_SLIDER_INTERVAL = 0.05
_REFUSAL_SECONDS = 0.2
"""For how many seconds a request that the server refused is expected to be refused again."""
_NO_OP_SHARE = 1 / 8
"""The part of the server's request rate that may go to requests which are expected to change nothing."""


@dataclass(slots=True)
class Prediction:
    """A request that shows here and that the server has yet to answer."""

    pending: PendingRequest
    tx: Transaction
    undo: Writes
    shown: bool
    """Whether listeners have heard its shot."""
    merged: list[PendingRequest] = field(default_factory=list)
    """Requests that were not sent, because this one stands for them. They get its answer."""
    refusal: Refused | None = None


class Outbox:
    """The requests that the server has yet to answer. It merges and paces them to keep within the rate limit."""

    def __init__(self, welcome: wire.Welcome) -> None:
        self._welcome = welcome
        self.open: deque[Prediction] = deque()
        """Oldest first."""
        self.clock_lead = 0.0
        """How far the server has set this client's clock back in all. Requests carry the time without that."""
        self._unsent: deque[bytes] = deque()
        self._held: Prediction | None = None  # the last of `open`, if it is a slider's and not yet in `_unsent`
        self._now, self._slid_at = 0.0, -inf
        self._flushed_at = monotonic()
        self._no_op_allowance = welcome.request_burst * _NO_OP_SHARE
        self._refusals: dict[type[Request], tuple[Request, Refused, float]] = {}

    def too_large(self, pending: PendingRequest) -> Refused | None:
        if len(self._encode(pending)) + _PACKET_HEADER > (limit := self._welcome.message_bytes):
            return Refused("too_large", f"A request may have {limit} bytes.")
        return None

    def recent_refusal(self, request: Request) -> Refused | None:
        """What the server said to the same request a moment ago. All shots count as the same."""
        if (recent := self._refusals.get(type(request))) is None or self._now - recent[2] >= _REFUSAL_SECONDS:
            return None
        return recent[1] if isinstance(request, Fire | Attack) or request == recent[0] else None

    def may_send_no_op(self, cost: float) -> bool:
        """Whether to send a request that is predicted to change nothing.

        The server may know better, so such requests are sent until they have used up their share of the rate limit.
        """
        if affordable := self._no_op_allowance > 0:
            self._no_op_allowance -= max(1.0, cost)
        return affordable

    def open_duplicate(self, request: Request) -> Prediction | None:
        """The latest open request of this kind, if it is the same."""
        latest = next((each for each in reversed(self.open) if type(each.pending.request) is type(request)), None)
        return latest if latest and latest.pending.request == request else None

    def add(self, prediction: Prediction) -> None:
        slider = None if prediction.tx.refusal else _slider(prediction.pending.request)
        if slider is not None and self._held and _slider(self._held.pending.request) == slider:
            replaced = self.open.pop()
            prediction.undo |= replaced.undo
            prediction.merged = [*replaced.merged, replaced.pending]
        else:
            self._release()
        self.open.append(prediction)
        self._held = prediction
        if slider is None:
            self._release()

    def add_rules(self, rules: wire.PackHashes) -> None:
        self._unsent.append(wire.encode(wire.RulesChanged(rules)))

    def pop(self) -> Prediction:
        """Take out the oldest request, which has been answered."""
        prediction = self.open.popleft()
        if prediction.refusal and not prediction.tx.refusal:  # the server knows something that this client does not
            request = prediction.pending.request
            self._refusals[type(request)] = request, prediction.refusal, self._now
        return prediction

    @property
    def awaiting(self) -> int:
        """How many answers the server may give."""
        return len(self.open) - (self._held is not None)

    def packets(self, dt: float) -> Iterator[bytes]:
        """What is due to be sent, `dt` after the last call."""
        welcome, unsent = self._welcome, self._unsent
        last, self._flushed_at = self._flushed_at, monotonic()
        dt = dt or self._flushed_at - last  # a paused game still sends
        self._now += dt
        refilled = self._no_op_allowance + dt * welcome.request_rate * _NO_OP_SHARE
        self._no_op_allowance = min(refilled, welcome.request_burst * _NO_OP_SHARE)
        if self._held and self._now - self._slid_at >= _SLIDER_INTERVAL * self._held.tx.cost:
            self._slid_at = self._now
            self._release()
        while unsent:
            packet = [Raw(unsent.popleft())]
            room = welcome.message_bytes - _PACKET_HEADER - len(packet[0])
            while unsent and len(unsent[0]) <= room and len(packet) < wire.MAX_REQUESTS_IN_PACKET:
                room -= len(unsent[0])
                packet.append(Raw(unsent.popleft()))
            yield wire.encode(packet)

    def _release(self) -> None:
        """Queue the request that was held back in case a later one replaced it."""
        if self._held:
            self._unsent.append(self._encode(self._held.pending))
            self._held = None

    def _encode(self, pending: PendingRequest) -> bytes:
        return wire.encode(wire.Ask(pending.at + self.clock_lead, pending.request))


def _slider(request: Request) -> tuple[str | None, ...] | None:
    """What a request sets, if a player may drag that with a slider. Of a quick run for one, only the last is sent."""
    if isinstance(request, SetLook):
        return request.weapon, request.path, request.table, request.name
    return (request.weapon, request.path) if isinstance(request, SetPosition) else None
