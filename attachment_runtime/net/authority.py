"""Serves a WeaponSubsystem to clients, over any reliable and ordered channel of bytes."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from functools import cache, partial

from msgspec import Raw
from nacl.public import PrivateKey

from ..builds.rules.hashes import rule_hashes
from ..core.signals import Signal, log
from ..weapons.play import Shot, WeaponCharComponent, WeaponNetComponent, WeaponSubsystem
from ..weapons.play.registry import registry_of, simulation_of
from ..weapons.play.transaction import Refused
from ..weapons.play.values import Note
from .build_deltas import Vocabulary
from .connection import Connection
from .handshake import PasswordCheck, check_hello, read_hello, rules_difference
from .identity import account_of, proven_identity
from .limits import Limits
from .messages import Answers, Credentials, GameMessage, Hello, Identify, Welcome, decode_credentials, encode
from .peer import Peer
from .publisher import EVERYONE, Audience, Publisher

VISIBILITY_INTERVAL = 0.25
"""How often `sees` is asked about each pair of players, in seconds."""
RECORDS_A_TICK = 48
"""The most records that a client is newly sent in a tick, some 16 armed players, so that no frame is long."""


class Authority:
    """A server without sockets, for a game's own transport. It does its work in `weapons.update`."""

    def __init__(self, weapons: WeaponSubsystem, *, password: str | None = None, limits: Limits | None = None) -> None:
        if not weapons.is_authority:
            raise RuntimeError("This WeaponSubsystem follows a server, so it cannot be one.")
        self.weapons = weapons
        """The subsystem that it serves."""
        self.limits: Limits = limits or Limits()
        """What it allows each client."""
        self.sees: Callable[[WeaponNetComponent, WeaponNetComponent], bool] | None = None
        """`sees(viewer, subject)` says whether the viewer is told about the subject. By default everyone is."""
        self.identify: Callable[[str, str | None], str | None] | None = None
        """`identify(name, ticket)` returns the joining player's identity, or None to turn them away.

        By default anyone may join, and their identity follows from their token.
        """
        self.on_joined: Signal[[WeaponNetComponent]] = Signal()
        """With the player of a client that has just joined. Hand out their gear here."""
        self.on_left: Signal[[WeaponNetComponent, str]] = Signal()
        """With the player who has left, whose gear can still be read and saved, and the reason."""
        self._joining: list[Connection] = []
        self._joined: dict[int, Connection] = {}
        self.peers: Mapping[int, Peer] = self._joined
        """Those that have joined, by player id."""
        self.closed = False
        """Whether it has shut down."""
        self._notes: dict[int, list[GameMessage]] = {}
        self._serving = 0
        self._password = PasswordCheck(password, self.limits.wrong_passwords) if password else None
        self._rules = rule_hashes(weapons.catalog)
        self._publisher = Publisher(simulation_of(weapons).state)
        self._disconnects = [
            simulation_of(weapons).after_update.connect(self._tick),
            simulation_of(weapons).before_destroy.connect(self.close),
            weapons.on_shot.connect(self._add_shot),
            weapons.on_attack.connect(partial(self._add_shot, melee=True)),
            simulation_of(weapons).on_told.connect(self._add_note),
            weapons.on_character_removed.connect(self._on_player_left),
            weapons.catalog.on_changed.connect(self._on_catalog_changed),
        ]

    def connect(
        self, send: Callable[[bytes], object], hang_up: Callable[[], object] = lambda: None, address: str | None = None
    ) -> Peer:
        """Take a new connection. `send` must not block; `hang_up` is called once, after the last `send`.

        Connections with the same `address` count against `Limits.per_address`.
        """
        connection = Connection(
            simulation_of(self.weapons), self.limits, address, send, hang_up, self._handshake, self._forget
        )
        self._joining.append(connection)
        if self.closed:
            connection.close("The server has shut down.")
        # The oldest goes, so idle sockets lock nobody out.
        elif len(alike := _from(address, self._joining)) > self.limits.per_address:
            alike[0].close("Too many connections from your address are joining at once. Try again.")
        elif len(self._joining) > max(64, self.limits.players):
            self._joining[0].close("Too many connections are joining at once. Try again.")
        return connection

    def close(self, reason: str = "The server has shut down.") -> None:
        """Disconnect every client. Local players play on."""
        self.closed = True
        for connection in (*self._joining, *self._joined.values()):
            connection.close(reason)
        for disconnect in self._disconnects:
            disconnect()
        self._publisher.close()

    def _handshake(self, connection: Connection) -> Generator[None, bytes, None]:
        """Take a client through joining. Each `yield` waits for its next message.

        The password comes before the packs, whose names a stranger must not learn.
        """
        hello = read_hello((yield))
        if self._password:
            connection.send(encode([[challenge := self._password.challenge()]]))
            self._password.verify(challenge, (yield), connection.address, self.weapons.time)
        check_hello(hello, self._rules)
        credentials, identity = Credentials(None), None
        if hello.has_credentials:
            key = PrivateKey.generate()  # for this connection only
            connection.send(encode([[Identify(bytes(key.public_key))]]))
            credentials = decode_credentials((yield))
            if credentials.key:
                identity, connection.cipher = proven_identity(credentials, key)
            check_hello(hello, self._rules)  # the server's may have been reloaded meanwhile
        if self.identify:
            identity = account_of(hello.name, credentials.ticket, self.identify)
        self._admit(connection, hello, identity)

    def _admit(self, connection: Connection, hello: Hello, identity: str | None) -> None:
        for other in list(self._joined.values()):  # it leaves first, so that what the game saves then is up to date
            if identity is not None and other.player and other.player.identity == identity:
                other.close("You have joined again from elsewhere.")
        if connection.closed is not None:
            return
        if len(self.peers) >= self.limits.players:
            raise Refused("full", f"The server is full: it takes {self.limits.players} players.")
        if len(_from(connection.address, self._joined.values())) >= self.limits.per_address:
            raise Refused("full", f"The server takes {self.limits.per_address} players from one address.")
        if not self.peers:
            self._publisher.use(self.weapons.catalog.derived(Vocabulary.of))
        self._joining.remove(connection)
        connection.rules, connection.deadline = hello.rules, None
        connection.player = player = self.weapons.add_player(hello.name, local=False, identity=identity)
        self._joined[player.id] = connection
        if player.id in self.weapons.players:
            self.on_joined.emit(player)
        else:  # a listener has already removed it
            self._on_player_left(player.character)

    def _forget(self, connection: Connection) -> None:
        if connection.player:
            self.weapons.remove_player(connection.player)
        elif connection in self._joining:
            self._joining.remove(connection)

    def _on_player_left(self, character: WeaponCharComponent) -> None:
        if (connection := self._joined.pop(character.id, None)) and connection.player:
            connection.close("The server removed you from the game.")
            self.on_left.emit(connection.player, connection.closed or "")

    def _on_catalog_changed(self) -> None:
        if self._rules != (rules := rule_hashes(self.weapons.catalog)):
            self._rules = rules
            self._publisher.use(Vocabulary())  # clients now number the names in different ways, so spell them out
            for connection in self._joined.values():
                connection.compare_rules()

    def _add_shot(self, shot: Shot, melee: bool = False) -> None:
        asked = shot.character is not None and shot.character.id == self._serving
        self._publisher.add_shot(shot, self._serving if asked else 0, melee)

    def _add_note(self, id: int, note: Note) -> None:
        if id in self.weapons.players and not self.weapons.players[id].local:
            self._notes.setdefault(id, []).append(GameMessage(note))

    def _tick(self, dt: float) -> None:
        answers: dict[int, Answers] = {}
        controllers = registry_of(self.weapons).controllers
        for client in (*self._joining, *self._joined.values()):
            if client.deadline is not None and self.weapons.time > client.deadline:
                difference = rules_difference(self._rules, client.rules) if client.player else None
                client.close(difference or f"Joining took more than {self.limits.timeout:g} seconds.")
            elif client.inbox and client.player and (controller := controllers.get(client.player.id)):
                self._serving = client.player.id
                if (answer := client.serve(controller, dt)).count:
                    answers[self._serving] = answer
        self._serving = 0
        self._send_updates(answers)

    def _send_updates(self, answers: Mapping[int, Answers]) -> None:
        """Send each client one packet with the changes that it may see, and the answers to its requests."""
        news = self._publisher.news()
        private = {audience.player: messages for audience, messages in news.items() if audience.private}
        public = {audience.player: messages for audience, messages in news.items() if not audience.private}
        everything = [Raw(encode([each for messages in public.values() for each in messages]))] if public else []
        common, about = encode(everything), cache(lambda player: Raw(encode(public[player])))
        # Who is present is read before anyone is sent to, since a failed send removes a player.
        present = dict(self.weapons.players)
        self._notes = {id: notes for id, notes in self._notes.items() if id in self._joined}
        for id, client in list(self._joined.items()):
            told = client.visible
            batches = everything if told is None else [about(player) for player in public.keys() & told]
            own: list[object] = [*private.get(id, ())] if told is None or id in told else []
            if self.sees or told is not None:
                own += self._update_visibility(client, present)
            if id in self._notes and (client.visible is None or id in client.visible):  # once it has joined
                own += self._notes.pop(id)
            if id in answers:
                own.append(answers[id])
            if client.closed is None and (own or batches):
                client.send(encode([*batches, own]) if own else common if told is None else encode(batches))

    def _update_visibility(self, client: Connection, present: Mapping[int, WeaponNetComponent]) -> list[object]:
        """The messages that add the players whom a client now sees, and remove those whom it no longer does.

        A newcomer is told of itself last, which ends its joining.
        """
        viewer, now = client.player, self.weapons.time
        if viewer is None or (self.sees and client.visible is not None and now < client.next_visibility_check):
            return []
        known = {EVERYONE.player, *present} if client.visible is None else client.visible
        seen = {id for id, subject in present.items() if self._sees(viewer, subject)} if self.sees else present
        wanted = {EVERYONE.player, *seen}
        limits = self.limits
        messages: list[object] = []
        if not known:
            messages.append(Welcome(viewer.id, now, limits.message_bytes, limits.request_rate, limits.request_burst))
        messages += [message for id in known - wanted for message in self._publisher.removals(Audience(id))]
        client.visible = told = known & wanted
        for id in sorted(wanted - known, key=lambda id: (id == viewer.id, id)):
            if len(messages) >= RECORDS_A_TICK:
                return messages
            told.add(id)
            messages += self._publisher.snapshot(Audience(id))
            if id == viewer.id:
                messages += self._publisher.snapshot(Audience(id, private=True))
        client.visible = told if self.sees else None
        # The intervals are uneven, to spread viewers over ticks.
        client.next_visibility_check = now + VISIBILITY_INTERVAL * (1 - viewer.id % 8 / 16)
        return messages

    def _sees(self, viewer: WeaponNetComponent, subject: WeaponNetComponent) -> bool:
        try:
            return viewer is subject or self.sees is None or self.sees(viewer, subject)
        except Exception:
            log.exception("sees(%r, %r) raised", viewer, subject)
            return False


def _from(address: str | None, clients: Iterable[Connection]) -> list[Connection]:
    """The connections that come from an address. None is no address, and has none."""
    return [] if address is None else [client for client in clients if client.address == address]
