"""A replica that dials a server."""

from __future__ import annotations

import socket
import ssl
from concurrent.futures import Future
from threading import Thread
from time import monotonic, sleep
from typing import Any

from websockets.client import ClientProtocol
from websockets.exceptions import InvalidURI
from websockets.protocol import State
from websockets.uri import WebSocketURI, parse_uri

from ...weapons.play import WeaponNetComponent, WeaponSubsystem
from ...weapons.play.registry import simulation_of
from ..limits import Limits
from ..messages import NetError
from ..replica import Replica
from .server import DEFAULT_PORT
from .stream import Stream

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
_READ_A_FRAME = 256 * 1024


class Client(Replica):
    """A websocket client, made by `connect`. It reads and writes its socket in `weapons.update`."""

    def __init__(
        self, weapons: WeaponSubsystem, uri: WebSocketURI, tls: ssl.SSLContext | None, timeout: float, **joining: Any
    ) -> None:
        self._stream: Stream | None = None
        super().__init__(weapons, self._write, **joining)
        self.address: str = f"[{uri.host}]:{uri.port}" if ":" in uri.host else f"{uri.host}:{uri.port}"
        """The server's "host:port"."""
        self._uri, self._timeout = uri, timeout
        self._began_at = self._checked_at = monotonic()
        self._dialling: Future[socket.socket] = Future()
        Thread(target=self._dial, args=(tls,), name="attachment-connect", daemon=True).start()
        self._disconnects.append(simulation_of(weapons).before_update.connect(self._poll))

    def wait(self, timeout: float = 10.0) -> WeaponNetComponent:
        """Block until joined, for a loading screen or a script. Raises `NetError` with the reason."""
        deadline = monotonic() + timeout
        while self.player is None and self.closed is None:
            if monotonic() > deadline:
                self.close(f"Cannot join {self.address}: no answer in {timeout:g} seconds.")
            sleep(0.001)
            self.weapons.update(0.0)
        if self.player is None or self.closed is not None:
            raise NetError(self.closed)
        return self.player

    def close(self, reason: str = "You left the game.") -> None:
        if self.closed is not None:
            return
        if self._stream:
            self._stream.hang_up()
            self._stream.close_socket()
        else:
            self._dialling.add_done_callback(lambda dialled: None if dialled.exception() else dialled.result().close())
        super().close(reason)

    def _dial(self, tls: ssl.SSLContext | None) -> None:
        """Looking up a name blocks, hence the thread."""
        try:
            sock = socket.create_connection((self._uri.host, self._uri.port), self._timeout)
            if self._uri.secure:
                sock = (tls or ssl.create_default_context()).wrap_socket(sock, server_hostname=self._uri.host)
            self._dialling.set_result(sock)
        except (OSError, UnicodeError) as error:
            self._dialling.set_exception(error)

    def _poll(self, dt: float) -> None:
        if self._stream is None:
            if not self._dialling.done():
                return
            try:
                protocol = ClientProtocol(self._uri, max_size=MAX_MESSAGE_BYTES)
                self._stream = Stream(self._dialling.result(), protocol, self._timeout)
            except (OSError, UnicodeError) as error:
                self._fail(f"Cannot connect to {self.address}: {error}")
                return
            self._stream.on_message, self._stream.on_lost = self.receive, self._lose
            protocol.send_request(protocol.connect())
            self._began_at = monotonic()
        self._stream.flush()
        self._stream.read(_READ_A_FRAME)
        if (now := monotonic()) - self._checked_at >= min(1.0, self._timeout / 4):
            self._checked_at = now
            self._stream.keep_alive()
            if self.player is None and now - self._began_at > self._timeout:
                self._fail(f"Cannot join {self.address}: no welcome in {self._timeout:g} seconds.")
            elif self._stream.queued_bytes > MAX_MESSAGE_BYTES:
                self._fail("The server has stopped reading.")

    def _lose(self, reason: str) -> None:
        self._fail(reason if self.player else f"Cannot join {self.address}. {reason}")

    def _write(self, data: bytes) -> None:
        if self._stream:
            self._stream.send(data)

    def _flush(self, dt: float) -> None:
        if self._stream and self._stream.protocol.state is State.OPEN:
            super()._flush(dt)


def _parse_address(address: str, secure: bool) -> WebSocketURI:
    """From "host", "host:port" or a ws:// or wss:// address."""
    written = address.strip()
    if "://" not in written:
        has_port = ":" in written.rpartition("]")[2]
        written = f"{'wss' if secure else 'ws'}://{written}" + ("" if has_port else f":{DEFAULT_PORT}")
    try:
        return parse_uri(written)
    except (InvalidURI, ValueError):
        raise NetError(f"{address!r} is not an address. Write it as HOST:PORT, such as localhost:7777.") from None


def connect(
    weapons: WeaponSubsystem,
    address: str,
    *,
    name: str = "Player",
    password: str | None = None,
    token: str | None = None,
    ticket: str | None = None,
    tls: ssl.SSLContext | bool = False,
    timeout: float = Limits.timeout,
) -> Client:
    """Start joining "host", "host:port" or a ws:// or wss:// address, and return at once.

    `token` is a secret by which the server knows this player again, and is never sent.
    `ticket` is sent as it is, for the server's `identify`.
    `tls=True` trusts the system's certificates. `timeout` is how long the server may be silent.
    """
    uri = _parse_address(address, bool(tls))
    if tls and not uri.secure:
        raise NetError(f"{address!r} is not encrypted, but tls was asked for. Write wss:// instead.")
    context = tls if isinstance(tls, ssl.SSLContext) else None
    return Client(weapons, uri, context, timeout, name=name, password=password, token=token, ticket=ticket)
