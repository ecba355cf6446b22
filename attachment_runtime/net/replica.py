"""Makes a WeaponSubsystem follow a server, over any reliable and ordered channel of bytes.

The state is always what the server last said, plus the requests that it has yet to answer. For each packet those
requests are undone, the news is applied, and the ones still open are run again. A refused request is simply not run
again, and listeners hear only the net change.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from ..builds.rules.hashes import rule_hashes
from ..content import AttachmentError
from ..core.problems import printable, quoted
from ..core.signals import Signal, log
from ..weapons.play import WeaponNetComponent, WeaponSubsystem
from ..weapons.play.controller import Controller, PendingRequest
from ..weapons.play.registry import registry_of, simulation_of
from ..weapons.play.requests import Attack, Fire
from ..weapons.play.smoothing import Playback
from ..weapons.play.state import BY_PLAYER, KINDS, Address, CharacterState
from ..weapons.play.transaction import Refused, ShotRecord
from ..weapons.play.values import name_problem
from . import messages as wire
from .build_deltas import Vocabulary
from .deltas import patched
from .handshake import prove
from .identity import Cipher, credentials_for
from .outbox import Outbox, Prediction

MAX_OPEN_REQUESTS = 1024
MAX_RECORDS = 100_000


class Replica:
    """A client without sockets, for a game's own transport. It sends in `weapons.update`.

    The transport calls `receive` for each message, and `close` when the link ends.
    """

    def __init__(
        self,
        weapons: WeaponSubsystem,
        send: Callable[[bytes], object],
        *,
        name: str = "Player",
        password: str | None = None,
        token: str | None = None,
        ticket: str | None = None,
    ) -> None:
        if re.search("[\ud800-\udfff]", name):  # it cannot be sent, so the server cannot refuse it
            raise ValueError(f"{name_problem(name)} {printable(quoted(name))} has a lone surrogate.")
        if ticket and (len(ticket) > wire.MAX_TICKET or re.search("[\ud800-\udfff]", ticket)):
            raise ValueError(f"A ticket has up to {wire.MAX_TICKET:,} characters, and no lone surrogate.")
        self._simulation = simulation = simulation_of(weapons)
        if simulation.state.records or not weapons.is_authority:
            raise RuntimeError("A WeaponSubsystem that joins a server must be empty: the server adds the players.")
        self.weapons = weapons
        """The subsystem that follows the server."""
        self._send = send
        self.player: WeaponNetComponent | None = None
        """This machine's own player. It is None until the client has joined."""
        self.closed: str | None = None
        """Why it ended, once it has."""
        self.on_joined: Signal[[WeaponNetComponent]] = Signal()
        """With this machine's own player, once the server has let them in and sent the whole state."""
        self.on_closed: Signal[[str]] = Signal()
        """With the reason, also when joining fails. With no listener, a reason other than `close()` is logged."""
        self._vocabulary = weapons.catalog.derived(Vocabulary.of)
        self._rules = rule_hashes(weapons.catalog)
        self._password, self._token, self._ticket = password, token, ticket
        self._cipher: Cipher | None = None
        self._unasked: list[type] = [wire.Challenge, wire.Identify]
        self._greeting: bytes | None = wire.encode((wire.VERSION, wire.Hello(name, self._rules, bool(token or ticket))))
        self._id = 0
        self._outbox: Outbox | None = None  # from the welcome on
        self._controller: Controller | None = None  # once joined
        self._addresses: dict[int, Address] = {}
        self._handles: dict[Address, int] = {}
        simulation.is_authority, simulation.playback = False, Playback()
        self._disconnects = [
            simulation.after_update.connect(self._flush),
            simulation.before_destroy.connect(self.close),
        ]

    def receive(self, data: bytes) -> None:
        """Take one message from the server. Whatever it holds, this never raises."""
        if self.closed is not None:
            return None
        try:
            news = self._read(data)
            if goodbye := next((message for message in news if isinstance(message, wire.Goodbye)), None):
                return self._fail(goodbye.reason)
            if self._outbox is None and news and isinstance(news[0], wire.Challenge | wire.Identify):
                return self._answer_server(news[0])
            for prediction in reversed(self._outbox.open if self._outbox else ()):
                self._simulation.state.commit(prediction.undo)
            answered, shots = self._apply(news)
        except (*wire.UNREADABLE, LookupError, AttachmentError) as error:
            return self._fail(f"The server sent something that makes no sense: {error!r}"[: wire.MAX_REASON])
        self._show(answered, shots)
        for message in news:
            if isinstance(message, wire.GameMessage) and self.closed is None:
                self._simulation.on_told.emit(self._id, message.note)
        return None

    def close(self, reason: str = "You left the game.") -> None:
        """Remove everything that the server told of, and refuse the open requests. The subsystem is then its own."""
        if self.closed is not None:
            return
        self.closed, simulation = reason, self._simulation
        for disconnect in self._disconnects:
            disconnect()
        simulation.is_authority = True
        registry_of(self.weapons).remember_gear()
        simulation.commit(dict.fromkeys(simulation.state.records))
        while self._outbox and self._outbox.open:
            prediction = self._outbox.open.popleft()
            prediction.refusal, prediction.tx.value = Refused("disconnected", reason), None
            self._answer(prediction)
        self.on_closed.emit(reason)

    def _read(self, data: bytes) -> list[wire.ServerMessage]:
        """Decrypt and decode a packet. One that was tampered with reads as a `Goodbye`."""
        plain = self._cipher.decrypt(data) if self._cipher else data
        if plain is not None:
            return [message for batch in wire.decode_from_server(plain) for message in batch]
        with suppress(*wire.UNREADABLE):
            match wire.decode_from_server(data):
                case [[wire.Goodbye() as goodbye]]:  # a server that has not accepted the proof cannot encrypt
                    return [goodbye]
        return [wire.Goodbye("A message from the server was changed on its way.")]

    def _answer_server(self, question: wire.Challenge | wire.Identify) -> None:
        """Answer a step of the handshake. Each is answered once at most, and the password comes first."""
        if type(question) not in self._unasked:
            raise ValueError("a step of the handshake that is past")
        del self._unasked[: self._unasked.index(type(question)) + 1]
        if isinstance(question, wire.Challenge):
            self._greeting = wire.encode(prove(self._password, question))
        else:
            credentials, self._cipher = credentials_for(question.exchange_key, self._token, self._ticket)
            self._greeting = wire.encode(credentials)

    def _fail(self, reason: str) -> None:
        """Close for a reason that the player did not choose, and that may be a stranger's text."""
        if self.closed is None and not self.on_closed:
            log.warning("Disconnected: %s", printable(reason))
        self.close(printable(reason))

    def _submit(self, pending: PendingRequest) -> None:
        """Predict a request and queue it for the server, or answer it here if sending it would be pointless."""
        simulation, outbox, controller = self._simulation, self._outbox, self._controller
        assert outbox is not None and controller is not None
        if refusal := outbox.too_large(pending):
            return controller.answer(pending, None, refusal)
        if len(outbox.open) >= MAX_OPEN_REQUESTS:
            return controller.answer(pending, None, Refused("busy", "The server is not answering."))
        tx, refusal = simulation.run(self._id, pending.request, pending.at), outbox.recent_refusal(pending.request)
        if (refusal or tx.changes_nothing) and not outbox.may_send_no_op(tx.cost):
            if not (refusal := tx.refusal or refusal) and (twin := outbox.open_duplicate(pending.request)):
                twin.merged.append(pending)
                return controller.predict(pending, tx)
            return controller.answer(pending, tx, refusal)
        outbox.add(Prediction(pending, tx, simulation.state.commit(tx.writes), tx.fired is not None))
        simulation.on_committed.emit([tx.fired] if tx.fired else ())
        return controller.predict(pending, tx)

    def _answer(self, prediction: Prediction) -> None:
        assert self._controller is not None
        for pending in (prediction.pending, *prediction.merged):
            self._controller.answer(pending, prediction.tx, prediction.refusal)

    def _flush(self, dt: float) -> None:
        try:
            if greeting := self._greeting:
                self._greeting = None
                self._send(greeting)
            if self._outbox:
                if self._rules != (rules := rule_hashes(self.weapons.catalog)):
                    self._rules = rules
                    self._outbox.add_rules(rules)
                for packet in self._outbox.packets(dt):
                    if self.closed is None:
                        self._send(self._cipher.encrypt(packet) if self._cipher else packet)
        except Exception as error:  # a game's own transport: after a lost packet the answers would be out of step
            self._fail(f"Sending failed: {error!r}")

    def _apply(self, news: list[wire.ServerMessage]) -> tuple[int, list[wire.ShotFired]]:
        """Change the state, telling nobody yet. Raises if the news is not something that a server says."""
        state, catalog = self._simulation.state, self.weapons.catalog
        answered = 0
        shots = []
        for message in news:
            match message:
                case wire.PatchRecord(handle, fields):
                    address = self._addresses[handle]
                    state.commit({address: patched(state.records[address], fields, self._vocabulary, catalog)})
                case wire.PutRecord(handle, number, key, fields):
                    address = kind, _ = KINDS[number], key
                    if isinstance(key, int) != (kind in BY_PLAYER) or len(self._addresses) >= MAX_RECORDS:
                        raise ValueError("a record with the wrong kind of key, or too many records")
                    self._addresses[handle], self._handles[address] = address, handle
                    state.commit({address: patched(kind(0), fields, self._vocabulary, catalog)})
                case wire.RemoveRecord(handle):
                    # A record that passes to another player comes again under a new handle, perhaps earlier.
                    if self._handles.get(address := self._addresses.pop(handle)) == handle:
                        del self._handles[address]
                        state.commit({address: None})
                case wire.ShotFired():
                    shots.append(message)
                case wire.Answers():
                    answered = self._settle(message)
                case wire.Welcome() if self._outbox is None:
                    self._outbox, self._id, self._simulation.time = Outbox(message), message.player, message.time
        if self._outbox is None or (self.player and state.get(CharacterState, self._id) is None):
            raise ValueError("no welcome, or no character for this player")
        return answered, shots

    def _settle(self, answers: wire.Answers) -> int:
        """Note the server's refusals and correct the clock. Returns how many requests it answered."""
        simulation, outbox = self._simulation, self._outbox
        if outbox is None or not 0 < answers.count <= outbox.awaiting:
            raise ValueError("answers to requests that were never made")
        answered = [outbox.open[index] for index in range(answers.count)]
        for index, (code, reason) in answers.refusals.items():
            answered[index].refusal = Refused(code or "refused", printable(reason))
        setback, outbox.clock_lead = answers.clock_lead - outbox.clock_lead, answers.clock_lead
        simulation.time = max(simulation.time - setback, answers.time)
        for prediction in outbox.open if setback else ():
            prediction.pending.at -= setback
        return answers.count

    def _show(self, count: int, shots: list[wire.ShotFired]) -> None:
        """Predict the open requests again, and then tell listeners of the changes, the shots and the answers."""
        simulation, outbox, id = self._simulation, self._outbox, self._id
        assert outbox is not None
        answered = [outbox.pop() for _ in range(count)]
        for prediction in outbox.open:
            tx = simulation.run(id, prediction.pending.request, prediction.pending.at)
            prediction.undo = simulation.state.commit(tx.writes)
            prediction.tx = tx if tx.writes else prediction.tx
        if self.player is None and simulation.state.get(CharacterState, id):  # the server sends that last
            return self._join()
        unshown = sum(
            isinstance(each.pending.request, Fire | Attack) and not (each.shown or each.refusal) for each in answered
        )
        fired = []
        for shot in shots:
            if shot.asker == id:
                unshown -= 1
            if (shot.asker != id or unshown >= 0) and (address := self._addresses.get(shot.handle)):
                fired.append(ShotRecord(str(address[1]), shot.time, shot.origin, shot.direction, shot.melee))
        simulation.on_committed.emit(fired)
        for prediction in answered:
            self._answer(prediction)
        return None

    def _join(self) -> None:
        registry = registry_of(self.weapons)
        self._controller = Controller(self._simulation, self._id, True, registry.things, self._submit)
        self.player = registry.admit(self._controller)
        if self.closed is None:
            self.on_joined.emit(self.player)
