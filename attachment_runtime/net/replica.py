"""Makes a WeaponSubsystem follow a server, over any reliable and ordered channel of bytes.

The state is always what the server last said, plus the requests that it has yet to answer. For each packet those
requests are undone, the news is applied, and the ones still open are run again. A refused request is simply not run
again, and listeners hear only the net change.
"""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from msgspec import Raw

from ..content import AttachmentError
from ..core.problems import printable
from ..core.signals import Signal
from ..weapons import rule_hashes
from ..weapons.play import Result, WeaponNetComponent, WeaponSubsystem
from ..weapons.play.requests import AnyRequest, Fire
from ..weapons.play.state import Address, Character, Item, Weapon, Writes
from ..weapons.play.turn import Fired, Refused, Turn
from . import messages as wire
from .deltas import KINDS, Vocabulary, patched

log = logging.getLogger("attachment_runtime")

MAX_OPEN_REQUESTS = 1024
MAX_RECORDS = 100_000
_PACKET_HEADER = 3


@dataclass(slots=True)
class _Open:
    result: Result
    at: float
    turn: Turn
    undo: Writes
    shown: bool
    """Whether listeners have heard its shot."""
    refusal: Refused | None = None


class Replica:
    """It sends in `weapons.update`. The transport calls `receive` for each message, and `close` when the link ends."""

    def __init__(
        self,
        weapons: WeaponSubsystem,
        send: Callable[[bytes], object],
        *,
        name: str = "Player",
        password: str | None = None,
    ) -> None:
        if weapons.state.records or not weapons.is_authority:
            raise RuntimeError("A WeaponSubsystem that joins a server must be empty: the server adds the players.")
        self.weapons, self._send = weapons, send
        self.player: WeaponNetComponent | None = None
        self.closed: str | None = None
        """Why it ended, once it has."""
        self.on_joined: Signal[[WeaponNetComponent]] = Signal()
        self.on_closed: Signal[[str]] = Signal()
        """With the reason, also when joining fails. With no listener, a reason other than `close()` is logged."""
        self._vocabulary = weapons.catalog.derived(Vocabulary.of)
        self._rules = rule_hashes(weapons.catalog)
        self._hello: bytes | None = wire.encode((wire.VERSION, wire.Hello(name, password or "", self._rules)))
        self._welcome: wire.Welcome | None = None
        self._outbox: deque[bytes] = deque()
        self._open: deque[_Open] = deque()
        self._addresses: dict[int, Address] = {}
        self._handles: dict[Address, int] = {}
        weapons.upstream = self._submit
        self._disconnects = [
            weapons.after_update.connect(self._flush),
            weapons.before_destroy.connect(self.close),
            weapons.catalog.on_changed.connect(self._follow_catalog),
        ]

    def receive(self, data: bytes) -> None:
        """Take one message from the server. Whatever it holds, this never raises."""
        if self.closed is not None:
            return None
        try:
            news = [message for batch in wire.decode_from_server(data) for message in batch]
            if goodbye := next((message for message in news if isinstance(message, wire.Goodbye)), None):
                return self.fail(goodbye.reason)
            for request in reversed(self._open):
                self.weapons.state.commit(request.undo)
            answered, shots = self._apply(news)
        except (*wire.UNREADABLE, LookupError, AttachmentError) as error:
            return self.fail(f"The server sent something that makes no sense: {error!r}"[: wire.MAX_REASON])
        return self._show(answered, shots)

    def close(self, reason: str = "You left the game.") -> None:
        """Remove everything that the server told of, and refuse the open requests. The subsystem is then its own."""
        if self.closed is not None:
            return
        self.closed, weapons = reason, self.weapons
        for disconnect in self._disconnects:
            disconnect()
        weapons.upstream = None
        weapons.commit(dict.fromkeys(weapons.state.records))
        while self._open and self.player:
            self.player.conclude(self._open.popleft().result, None, Refused("disconnected", reason))
        self.on_closed.emit(reason)

    def fail(self, reason: str) -> None:
        """Close for a reason that the player did not choose, and that may be a stranger's text."""
        if self.closed is None and not self.on_closed:
            log.warning("Disconnected: %s", printable(reason))
        self.close(printable(reason))

    def _submit(self, player: WeaponNetComponent, result: Result, at: float) -> None:
        assert self._welcome is not None
        message, limit = wire.encode(wire.Ask(at, cast(AnyRequest, result.request))), self._welcome.message_bytes
        if len(message) + _PACKET_HEADER > limit:
            return player.conclude(result, None, Refused("too_large", f"A request may have {limit} bytes."))
        if len(self._open) >= MAX_OPEN_REQUESTS:
            return player.conclude(result, None, Refused("busy", "The server is not answering."))
        self._outbox.append(message)  # also if it is refused here: the server knows more, and has the last word
        turn = self.weapons.run(player.id, result.request, at)
        self._open.append(_Open(result, at, turn, self.weapons.state.commit(turn.writes), turn.fired is not None))
        self.weapons.announce([turn.fired] if turn.fired else ())
        return player.predict(result, turn)

    def _flush(self, dt: float) -> None:
        try:
            self._send_outbox()
        except Exception as error:  # a game's own transport: after a lost packet the answers would be out of step
            self.fail(f"Sending failed: {error!r}")

    def _send_outbox(self) -> None:
        if hello := self._hello:
            self._hello = None
            self._send(hello)
        while self._outbox and self._welcome and self.closed is None:
            packet = [Raw(self._outbox.popleft())]
            room = self._welcome.message_bytes - _PACKET_HEADER - len(packet[0])
            while self._outbox and len(self._outbox[0]) <= room and len(packet) < wire.MAX_REQUESTS_IN_PACKET:
                room -= len(self._outbox[0])
                packet.append(Raw(self._outbox.popleft()))
            self._send(wire.encode(packet))

    def _follow_catalog(self) -> None:
        if self._rules != (rules := rule_hashes(self.weapons.catalog)):
            self._rules = rules
            self._outbox.append(wire.encode(wire.RulesChanged(rules)))

    def _apply(self, news: list[wire.ServerMessage]) -> tuple[list[_Open], list[wire.ShotFired]]:
        """Change the state, telling nobody yet. Raises if the news is not something that a server says."""
        state, catalog = self.weapons.state, self.weapons.catalog
        answered: list[_Open] = []
        shots = []
        for message in news:
            match message:
                case wire.Patch(handle, fields):
                    address = self._addresses[handle]
                    state.commit({address: patched(state.records[address], fields, self._vocabulary, catalog)})
                case wire.Put(handle, number, key, fields):
                    address = kind, _ = KINDS[number], key
                    if isinstance(key, str) != (kind in (Weapon, Item)) or len(self._addresses) >= MAX_RECORDS:
                        raise ValueError("a record with the wrong kind of key, or too many records")
                    self._addresses[handle], self._handles[address] = address, handle
                    state.commit({address: patched(kind(0), fields, self._vocabulary, catalog)})
                case wire.Remove(handle):
                    # A record that passes to another player comes again under a new handle, perhaps earlier.
                    if self._handles.get(address := self._addresses.pop(handle)) == handle:
                        del self._handles[address]
                        state.commit({address: None})
                case wire.ShotFired():
                    shots.append(message)
                case wire.Answers():
                    answered = self._settle(message)
                case wire.Welcome() if self._welcome is None:
                    self._welcome, self.weapons.time = message, message.time
        if self._welcome is None or (self.player and state.get(Character, self.player.id) is None):
            raise ValueError("no welcome, or no character for this player")
        return answered, shots

    def _settle(self, answers: wire.Answers) -> list[_Open]:
        if not 0 < answers.count <= len(self._open):
            raise ValueError("answers to requests that were never made")
        answered = [self._open[index] for index in range(answers.count)]
        for index, (code, reason) in answers.refusals.items():
            answered[index].refusal = Refused(code or "refused", printable(reason))
        if self.weapons.time < answers.time or answered[-1].at > answers.time + wire.CLOCK_LEAD:
            self.weapons.time = answers.time
        return answered

    def _show(self, answered: list[_Open], shots: list[wire.ShotFired]) -> None:
        assert self._welcome is not None
        weapons, id = self.weapons, self._welcome.player
        for _ in answered:
            self._open.popleft()
        for request in self._open:
            turn = weapons.run(id, request.result.request, request.at)
            request.undo = weapons.state.commit(turn.writes)
            request.turn = turn if turn.writes else request.turn
        if self.player is None and weapons.state.get(Character, id):  # the server sends that last
            self.player = weapons.seat(id, local=True)
            return self.on_joined.emit(self.player) if self.closed is None else None
        unshown = sum(isinstance(each.result.request, Fire) and not (each.shown or each.refusal) for each in answered)
        fired = []
        for shot in shots:
            if shot.asker == id:
                unshown -= 1
            if (shot.asker != id or unshown >= 0) and (address := self._addresses.get(shot.handle)):
                fired.append(Fired(str(address[1]), shot.time, shot.origin, shot.direction))
        weapons.announce(fired)
        for request in answered:
            assert self.player is not None
            self.player.conclude(request.result, request.turn, request.refusal)
        return None
