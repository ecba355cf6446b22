"""Serves a WeaponSubsystem to clients, over any reliable and ordered channel of bytes."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from msgspec import Raw

from ..core.signals import Signal
from ..weapons import rule_hashes
from ..weapons.play import Shot, WeaponCharComponent, WeaponNetComponent, WeaponSubsystem
from ..weapons.play.turn import Refused
from .deltas import Vocabulary
from .handshake import read_hello, rules_difference
from .limits import Limits
from .messages import Answers, Hello, Welcome, encode
from .peer import Peer
from .publisher import EVERYONE, Audience, Publisher

log = logging.getLogger("attachment_runtime")

LOOK_INTERVAL = 0.25
"""How often `sees` is asked about each pair of players, in seconds."""
RECORDS_A_TICK = 48
"""Introductions stop for the tick at this many, some 16 armed players, so that a crowd makes no frame long."""


class Authority:
    """It does its work in `weapons.update`."""

    def __init__(self, weapons: WeaponSubsystem, *, password: str | None = None, limits: Limits | None = None) -> None:
        if not weapons.is_authority:
            raise RuntimeError("This WeaponSubsystem follows a server, so it cannot be one.")
        self.weapons, self.password, self.limits = weapons, password, limits or Limits()
        self.sees: Callable[[WeaponNetComponent, WeaponNetComponent], bool] | None = None
        """`sees(viewer, subject)` says whether the viewer is told about the subject. By default everyone is."""
        self.on_joined: Signal[[WeaponNetComponent]] = Signal()
        self.on_left: Signal[[WeaponNetComponent, str]] = Signal()
        self.peers: dict[int, Peer] = {}
        """Those that have joined, by player id."""
        self.closed = False
        self._joining: dict[Peer, None] = {}
        self._serving = 0
        self._minute = 0.0
        self._wrong_passwords: Counter[str | None] = Counter()  # in that minute, by address
        self._rules = rule_hashes(weapons.catalog)
        self._publisher = Publisher(weapons.state)
        self._disconnects = [
            weapons.after_update.connect(self._tick),
            weapons.before_destroy.connect(self.close),
            weapons.on_shot.connect(self._add_shot),
            weapons.on_character_removed.connect(self._kick),
            weapons.catalog.on_changed.connect(self._follow_catalog),
        ]

    def connect(
        self, send: Callable[[bytes], object], hang_up: Callable[[], object] = lambda: None, address: str | None = None
    ) -> Peer:
        """Take a new connection. `send` must not block; `hang_up` is called once, after the last `send`.

        Connections with the same `address` count against `Limits.per_address`.
        """
        peer = Peer(self, send, hang_up, address)
        self._joining[peer] = None
        if self.closed:
            peer.close("The server has shut down.")
        # The oldest goes, so idle sockets lock nobody out.
        elif len(alike := _from(address, self._joining)) > self.limits.per_address:
            alike[0].close("Too many connections from your address are joining at once. Try again.")
        elif len(self._joining) > max(64, self.limits.players):
            next(iter(self._joining)).close("Too many connections are joining at once. Try again.")
        return peer

    def close(self, reason: str = "The server has shut down.") -> None:
        """Disconnect every client. Local players play on."""
        self.closed = True
        for peer in (*self._joining, *self.peers.values()):
            peer.close(reason)
        for disconnect in self._disconnects:
            disconnect()
        self._publisher.close()

    def greet(self, peer: Peer, data: bytes) -> None:
        hello = self._read_hello(data, peer.address)
        if len(self.peers) >= self.limits.players:
            raise Refused("full", f"The server is full: it takes {self.limits.players} players.")
        if len(_from(peer.address, self.peers.values())) >= self.limits.per_address:
            raise Refused("full", f"The server takes {self.limits.per_address} players from one address.")
        if not self.peers:
            self._publisher.use(self.weapons.catalog.derived(Vocabulary.of))
        del self._joining[peer]
        peer.rules, peer.deadline = hello.rules, None
        peer.player = player = self.weapons.add_player(hello.name, local=False)
        self.peers[player.id] = peer
        if player.id in self.weapons.players:
            self.on_joined.emit(player)
        else:  # a listener has already removed it
            self._kick(player.character)

    def forget(self, peer: Peer, reason: str) -> None:
        self._joining.pop(peer, None)
        if peer.player and self.peers.pop(peer.player.id, None):
            self.weapons.remove_player(peer.player)
            self.on_left.emit(peer.player, reason)

    def compare_rules(self, peer: Peer) -> None:
        """After a hot reload, a client has a while to load the same change."""
        if rules_difference(self._rules, peer.rules) is None:
            peer.deadline = None
        elif peer.deadline is None:
            peer.deadline = self.weapons.time + self.limits.timeout

    def _read_hello(self, data: bytes, address: str | None) -> Hello:
        if self._minute != (minute := self.weapons.time // 60):
            self._minute = minute
            self._wrong_passwords.clear()
        if address is not None and self._wrong_passwords[address] >= self.limits.wrong_passwords:
            raise Refused("password", "Too many wrong passwords have come from your address. Try again in a minute.")
        try:
            return read_hello(data, self.password, self._rules)
        except Refused as refusal:
            if refusal.code == "password":
                self._wrong_passwords[address] += 1
            raise

    def _follow_catalog(self) -> None:
        if self._rules != (rules := rule_hashes(self.weapons.catalog)):
            self._rules = rules
            self._publisher.use(Vocabulary())  # clients now number the names in different ways, so spell them out
            for peer in self.peers.values():
                self.compare_rules(peer)

    def _kick(self, character: WeaponCharComponent) -> None:
        if peer := self.peers.get(character.id):
            peer.close("The server removed you from the game.")

    def _add_shot(self, shot: Shot) -> None:
        asked = shot.character is not None and shot.character.id == self._serving
        self._publisher.add_shot(shot, self._serving if asked else 0)

    def _tick(self, dt: float) -> None:
        answers: dict[int, Answers] = {}
        for peer in (*self._joining, *self.peers.values()):
            if peer.deadline is not None and self.weapons.time > peer.deadline:
                difference = rules_difference(self._rules, peer.rules) if peer.player else None
                peer.close(difference or f"Joining took more than {self.limits.timeout:g} seconds.")
            elif peer.inbox and peer.player:
                self._serving = peer.player.id
                if (answer := peer.serve(dt)).count:
                    answers[self._serving] = answer
        self._serving = 0
        self._send_news(answers)

    def _send_news(self, answers: Mapping[int, Answers]) -> None:
        news = self._publisher.news()
        private = {audience.player: messages for audience, messages in news.items() if audience.private}
        public = {audience.player: messages for audience, messages in news.items() if not audience.private}
        everything = [Raw(encode([each for messages in public.values() for each in messages]))] if public else []
        common, about = encode(everything), cache(lambda player: Raw(encode(public[player])))
        # Who is present is read before anyone is sent to, since a failed send removes a player.
        present = dict(self.weapons.players)
        for id, peer in list(self.peers.items()):
            told = peer.told_about
            batches = everything if told is None else [about(player) for player in public.keys() & told]
            own: list[object] = [*private.get(id, ())] if told is None or id in told else []
            if self.sees or told is not None:
                own += self._look_around(peer, present)
            if id in answers:
                own.append(answers[id])
            if peer.closed is None and (own or batches):
                peer.send(encode([*batches, own]) if own else common if told is None else encode(batches))

    def _look_around(self, peer: Peer, present: Mapping[int, WeaponNetComponent]) -> list[object]:
        """Whom the client has lost or gained sight of. A newcomer is told of itself last, which ends its joining."""
        viewer, now = peer.player, self.weapons.time
        if viewer is None or (self.sees and peer.told_about is not None and now < peer.next_look):
            return []
        known = {EVERYONE.player, *present} if peer.told_about is None else peer.told_about
        seen = {id for id, subject in present.items() if self._sees(viewer, subject)} if self.sees else present
        wanted = {EVERYONE.player, *seen}
        messages: list[object] = [] if known else [Welcome(viewer.id, now, self.limits.message_bytes)]
        messages += [message for id in known - wanted for message in self._publisher.farewell(Audience(id))]
        peer.told_about = told = known & wanted
        for id in sorted(wanted - known, key=lambda id: (id == viewer.id, id)):
            if len(messages) >= RECORDS_A_TICK:
                return messages
            told.add(id)
            messages += self._publisher.introduction(Audience(id))
            if id == viewer.id:
                messages += self._publisher.introduction(Audience(id, private=True))
        peer.told_about = told if self.sees else None
        peer.next_look = now + LOOK_INTERVAL * (1 - viewer.id % 8 / 16)  # uneven, to spread viewers over ticks
        return messages

    def _sees(self, viewer: WeaponNetComponent, subject: WeaponNetComponent) -> bool:
        try:
            return viewer is subject or self.sees is None or self.sees(viewer, subject)
        except Exception:
            log.exception("sees(%r, %r) raised", viewer, subject)
            return False


def _from(address: str | None, peers: Iterable[Peer]) -> list[Peer]:
    return [] if address is None else [peer for peer in peers if peer.address == address]
